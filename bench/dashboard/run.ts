/**
 * Times the dashboard on its largest data, in Chromium against a real collector. Exits 1 if a target is missed.
 * Each load is in a new browser context, so nothing comes from the browser's cache.
 */
import { cpus } from 'node:os';
import { setTimeout as pause } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import { exportSpans, type PreparedSpan } from '../../test/browser/telemetry.js';
import { launchBrowser } from '../../test/support/browser.js';
import { cliPath, launch, tempDir } from '../../test/support/processes.js';
import { percentile } from '../support/figures.js';
import { AGENTS, CALLS, longConversation, longMessage, MESSAGE_BYTES, manyAgents } from './data.js';
import { timeFrames, timePaints } from './probes.js';

const LOADS = 5;
const [FRAMES, STEP_PX] = [240, 60];
const FIRST_PAINT_TARGET_MS = 1000;
/** Smooth: 19 frames in 20 come no more than one refresh late, at 60 Hz. */
const FRAME_TARGET_MS = 34;
const SPANS_PER_EXPORT = 1000;
/** For a new window to finish opening, and the collector to finish with the last one. */
const SETTLE_MS = 2000;
const PATIENCE_MS = 300_000;

interface Case {
  name: string;
  path: string;
  /** What has to be on the page. */
  content: string[];
  /** The elements to scroll, by name. */
  panes: Record<string, string>;
  prepare?(page: Page): Promise<void>;
}

const browser = await launchBrowser();
const paints: object[] = [];
const scrolls: object[] = [];
let missed = false;

async function measure(url: string, { name, path, content, panes, prepare }: Case) {
  const times: number[] = [];
  const wholes: number[] = [];
  for (let load = 1; load <= LOADS; load++) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.setDefaultTimeout(PATIENCE_MS);
    await pause(SETTLE_MS);
    const [first, whole] = await timePaints(page, url + path, content);
    times.push(Math.round(first));
    wholes.push(Math.round(whole));
    if (load === LOADS) {
      await prepare?.(page);
      for (const [pane, selector] of Object.entries(panes)) {
        const gaps = await timeFrames(page, selector, FRAMES, STEP_PX);
        const [median, p95 = 0, worst] = [0.5, 0.95, 1].map((share) => Number(percentile(gaps, share).toFixed(1)));
        scrolls.push({ page: name, pane, median, p95, worst });
        missed ||= p95 > FRAME_TARGET_MS;
      }
    }
    await page.close();
  }
  paints.push({
    page: name,
    'first load': times[0],
    median: percentile(times, 0.5),
    worst: Math.max(...times),
    'whole, first load': wholes[0],
    'whole, median': percentile(wholes, 0.5),
  });
  missed ||= percentile(times, 0.5) > FIRST_PAINT_TARGET_MS;
}

/** Gives a new collector the spans, checks that it has made of them what was meant, and measures the cases. */
async function withCollector(spans: PreparedSpan[], isWhole: (get: Get) => Promise<boolean>, cases: Case[]) {
  const data = tempDir();
  const collector = launch(process.execPath, [cliPath, 'serve', '--port', '0', '--data', data.path], {
    cwd: data.path,
  });
  try {
    const [url = ''] = await collector.waitFor(/http:\/\/127\.0\.0\.1:\d+(?=\s)/);
    const get: Get = async (path) => (await fetch(`${url}/api/v1/${path}`)).json() as never;
    for (let sent = 0; sent < spans.length; sent += SPANS_PER_EXPORT) {
      await exportSpans(url, ...spans.slice(sent, sent + SPANS_PER_EXPORT));
    }
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      const { backlog, judging } = await get<{ backlog: number; judging: number }>('status');
      if (backlog + judging === 0) break;
      if (Date.now() > deadline) throw new Error('The collector did not catch up.');
      await pause(250);
    }
    for (const one of cases) await measure(url, one);
    // Afterwards, so that the first load is the first time that anyone asks.
    if (!(await isWhole(get))) throw new Error(`The collector does not hold the data of "${cases[0]?.name}".`);
  } finally {
    await collector.stop();
    data.remove();
  }
}

type Get = <Body>(path: string) => Promise<Body>;

try {
  const long = longConversation();
  const path = `/conversations/${long.traceId}`;
  await withCollector(long.spans, async (get) => (await get<{ calls: [] }>(path.slice(1))).calls.length >= CALLS, [
    {
      name: '5,000 calls',
      path,
      content: ['.sequence-row', '.passage'],
      panes: { diagram: '.sequence', transcript: '.transcript' },
    },
    {
      name: '5,000 calls, waterfall',
      path: `${path}?view=waterfall`,
      content: ['.waterfall-row', '.passage'],
      panes: { waterfall: '.waterfall' },
    },
  ]);

  const message = longMessage();
  const messagePath = `/conversations/${message.traceId}`;
  await withCollector(
    [message],
    async (get) => JSON.stringify(await get(messagePath.slice(1))).length > MESSAGE_BYTES,
    [
      {
        name: '1 MB message',
        path: messagePath,
        content: ['.sequence-row', '.message-more'],
        panes: { 'whole text': '.long-text' },
        prepare: (page) => page.getByRole('button', { name: /^Show all/ }).click(),
      },
    ],
  );

  await withCollector(
    manyAgents(),
    async (get) => (await get<{ items: [] }>('agents?limit=1000')).items.length >= AGENTS,
    [
      {
        name: 'Map of 100 agents',
        path: '/',
        content: [`[aria-label="Agent map"] a[href$="focus=agent-${AGENTS}"]`],
        panes: { page: 'html' },
      },
    ],
  );

  console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}, Chromium ${browser.version()}`);
  console.log(`\nFirst paint of the content, in ms, over ${LOADS} loads. Target: a median of ${FIRST_PAINT_TARGET_MS}`);
  console.table(paints);
  console.log(
    `\nTime between frames, in ms, over ${FRAMES} frames of ${STEP_PX} px. Target: a p95 of ${FRAME_TARGET_MS}`,
  );
  console.table(scrolls);
  console.log(missed ? 'A target was missed.' : 'Every target was met.');
  process.exitCode = missed ? 1 : 0;
} finally {
  await browser.close();
}
