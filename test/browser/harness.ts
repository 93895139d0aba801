import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { findChromium, HOW_TO_GET_CHROMIUM, launchBrowser } from '../support/browser.js';

interface OpenOptions extends BrowserContextOptions {
  /** Console errors that the test causes on purpose. */
  expected?: RegExp;
}

export type Open = (url: string, options?: OpenOptions) => Promise<Page>;

/**
 * A suite with a browser. Its tests fail on a console error, an uncaught exception, a Content-Security-Policy
 * violation, a dialog or a request to another origin. Without Chromium it is skipped, except in CI.
 */
export function describeInBrowser(name: string, define: (open: Open) => void) {
  const skipped = !findChromium() && process.env.CI !== 'true';
  if (skipped) process.stderr.write(`Skipping "${name}". ${HOW_TO_GET_CHROMIUM}\n`);

  describe.skipIf(skipped)(name, () => {
    let browser: Browser;
    beforeAll(async () => {
      browser = await launchBrowser();
    });
    afterAll(() => browser?.close());

    define(async (url, { expected, ...options } = {}) => {
      const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options });
      context.setDefaultTimeout(45_000);
      const page = await context.newPage();
      const problems = await watch(page, new URL(url).origin);
      onTestFinished(async () => {
        await context.close();
        expect(problems.filter((problem) => !expected?.test(problem))).toEqual([]);
      });
      await page.goto(url);
      return page;
    });
  });
}

async function watch(page: Page, origin: string): Promise<string[]> {
  const problems: string[] = [];
  page.on('pageerror', (error) => problems.push(String(error)));
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
  page.on('dialog', (dialog) => {
    problems.push(`A dialog opened: ${dialog.message()}`);
    return dialog.dismiss();
  });
  page.on('request', (request) => {
    if (new URL(request.url()).origin !== origin) problems.push(`Requested ${request.url()}`);
  });
  await page.addInitScript(
    `addEventListener('securitypolicyviolation', (event) => console.error('CSP violation:', event.violatedDirective))`,
  );
  return problems;
}

export const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });

export const rowsOf = (page: Page, table: string) =>
  page.getByRole('table', { name: table, exact: true }).locator('tbody tr');

/** How far the page reaches past the window's right edge. */
export const overflowOf = (page: Page) => page.locator('html').evaluate((html) => html.scrollWidth - html.clientWidth);
