/** What runs in the page. It is text, since this code is compiled without the browser's types. */

import type { Page } from 'playwright-core';

/** From the start of navigation to the end of the first frame in which every selector has a match. */
export async function timeFirstPaint(page: Page, url: string, selectors: string[]): Promise<number> {
  await page.addInitScript(`
    window.painted = new Promise((resolve) => {
      const look = () => {
        if (!${JSON.stringify(selectors)}.every((selector) => document.querySelector(selector))) requestAnimationFrame(look);
        else setTimeout(() => resolve(performance.now()));
      };
      requestAnimationFrame(look);
    });`);
  await page.goto(url, { waitUntil: 'commit' });
  await page
    .locator(selectors[0] ?? 'body')
    .first()
    .waitFor();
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
