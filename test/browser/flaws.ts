import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { AxeResults } from 'axe-core';
import type { Page } from 'playwright-core';
import { overflowOf } from './harness.js';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

const SCREENS = [
  { width: 1440, height: 900 },
  { width: 390, height: 800 },
];

/** In both themes, on both screens. */
export async function findFlaws(page: Page): Promise<string[]> {
  await page.evaluate(AXE);
  const flaws: string[] = [];
  for (const screen of SCREENS) {
    await page.setViewportSize(screen);
    for (const colorScheme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme });
      // Whatever measures itself is drawn again a frame later.
      await page.evaluate('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))');
      // A theme changes nothing but colours.
      const options = {
        resultTypes: ['violations'],
        ...(colorScheme === 'dark' && { runOnly: ['color-contrast', 'link-in-text-block'] }),
      };
      const { violations }: AxeResults = await page.evaluate(`axe.run(${JSON.stringify(options)})`);
      for (const { id, impact, nodes } of violations) {
        if (impact !== 'serious' && impact !== 'critical') continue;
        for (const { html, failureSummary } of nodes.slice(0, 5))
          flaws.push(`${screen.width} px, ${colorScheme}: ${id}: ${html} ${failureSummary}`);
      }
    }
    const overflow = await overflowOf(page);
    if (overflow > 0) flaws.push(`${screen.width} px: ${overflow} px too wide`);
  }
  return flaws;
}
