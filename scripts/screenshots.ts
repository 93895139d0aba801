// Makes the README's pictures from the running demo: `npm run build && npx tsx scripts/screenshots.ts`.

import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { startDemo } from '../test/browser/demo.js';
import { launchBrowser } from '../test/support/browser.js';
import { repoRoot } from '../test/support/processes.js';

/** One of the demo's opening conversations, in which the coordinator polls, streams and is pushed to. */
async function openConversation(page: Page, url: string) {
  await page.goto(`${url}/conversations?${new URLSearchParams({ q: '"checkout outage"', status: 'completed' })}`);
  await page
    .getByRole('link', { name: /checkout outage/ })
    .last()
    .click();

  const diagram = page.getByRole('region', { name: 'Sequence diagram' });
  await diagram.getByText('article', { exact: true }).waitFor();
  await diagram
    .getByRole('button', { name: /writer to coordinator: Artifact/ })
    .first()
    .click();
}

async function openDeadlock(page: Page, url: string) {
  await page.goto(url);
  const fault = page.getByRole('listitem', { name: 'Deadlock' });
  await fault.getByRole('button').click();
  await fault.getByRole('link', { name: /Diagnosed/ }).click();
  await page.getByRole('region', { name: 'Diagnosis' }).getByText('confirmed', { exact: true }).waitFor();
  await page
    .getByRole('list', { name: 'Ring' })
    .getByText(/^1\d s$/)
    .first()
    .waitFor();
}

/** While the deadlock of the picture before it lasts. */
async function openOverview(page: Page, url: string) {
  await page.goto(`${url}/?range=5m`);
  await page.getByRole('region', { name: 'Agent map' }).getByRole('link', { name: 'billing deadlocked' }).waitFor();
  await page.getByRole('region', { name: 'Needs attention' }).getByText('critical').first().waitFor();
  await page.getByRole('region', { name: 'Cost' }).getByRole('application').waitFor();
}

const PICTURES = [
  { path: 'docs/images/conversation.png', height: 1110, open: openConversation },
  { path: 'docs/images/deadlock.png', height: 1000, open: openDeadlock },
  { path: 'docs/images/overview.png', height: 1360, open: openOverview },
];

const browser = await launchBrowser();
const demo = await startDemo();
try {
  for (const { path, height, open } of PICTURES) {
    const page = await browser.newPage({ viewport: { width: 1440, height }, deviceScaleFactor: 1.5 });
    page.setDefaultTimeout(120_000);
    await open(page, demo.url);
    await page.mouse.move(0, 0);
    await page.screenshot({ path: join(repoRoot, path) });
    await page.close();
    console.log(`Wrote ${path}`);
  }
} finally {
  await browser.close();
  await demo.stop();
}
