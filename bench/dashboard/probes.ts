/** What runs in the page. It is text, since this code is compiled without the browser's types. */

import type { Page } from 'playwright-core';

/**
 * From the start of navigation to the end of the first frame in which every selector has a match, and of the first
 * such frame in which nothing more is being loaded.
 */
export async function timePaints(
  page: Page,
  url: string,
  selectors: string[],
): Promise<[first: number, whole: number]> {
  await page.addInitScript(`{
    const paintOf = (isThere) => new Promise((resolve) => {
      const look = () => (isThere() ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look));
      requestAnimationFrame(look);
    });
    const hasContent = () => ${JSON.stringify(selectors)}.every((selector) => document.querySelector(selector));
    window.painted = Promise.all([paintOf(hasContent), paintOf(() => hasContent() && !document.querySelector('.partial'))]);
  }`);
  await page.goto(url, { waitUntil: 'commit' });
  await page.waitForFunction('window.painted', undefined, { polling: 1000 });
  return page.evaluate('window.painted');
}

/** The time between frames while an element scrolls a fixed distance in each, turning at its ends. */
export function timeFrames(page: Page, selector: string, frames: number, stepPx: number): Promise<number[]> {
  return page.evaluate(`(async () => {
    const pane = document.querySelector(${JSON.stringify(selector)});
    const frame = () => new Promise(requestAnimationFrame);
    const gaps = [];
    let [last, direction, moved] = [await frame(), 1, 0];
    while (gaps.length < ${frames}) {
      const before = pane.scrollTop;
      pane.scrollTop += direction * ${stepPx};
      if (pane.scrollTop === before) direction = -direction;
      else moved++;
      const now = await frame();
      gaps.push(now - last);
      last = now;
    }
    if (moved < ${frames / 2}) throw new Error('It did not scroll');
    return gaps;
  })()`);
}
