// Makes the README's picture from the running demo: `npm run build && npx tsx scripts/screenshots.ts`.

import { join } from 'node:path';
import { startDemo } from '../test/browser/demo.js';
import { launchBrowser } from '../test/support/browser.js';
import { repoRoot } from '../test/support/processes.js';

const PICTURE = 'docs/images/conversation.png';

/** One of the demo's opening conversations, in which the coordinator polls, streams and is pushed to. */
const CONVERSATION = new URLSearchParams({ q: '"checkout outage"', status: 'completed' });

const browser = await launchBrowser();
const demo = await startDemo();
try {
  const page = await browser.newPage({ viewport: { width: 1440, height: 1110 }, deviceScaleFactor: 1.5 });
  page.setDefaultTimeout(120_000);
  await page.goto(`${demo.url}/conversations?${CONVERSATION}`);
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
  await page.mouse.move(0, 0);
  await page.screenshot({ path: join(repoRoot, PICTURE) });
  console.log(`Wrote ${PICTURE}`);
} finally {
  await browser.close();
  await demo.stop();
}
