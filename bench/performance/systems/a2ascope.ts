import { execFileSync } from 'node:child_process';
import type { Status } from '../../../collector/src/api/schemas/status.js';
import { startClickHouse } from '../../../test/support/clickhouse.js';
import { cliPath, freePort } from '../../../test/support/processes.js';
import { diskBytes } from '../usage.js';
import {
  fetchJson,
  iso,
  type Question,
  queryString,
  type Server,
  type System,
  startProgram,
  waitUntil,
} from './system.js';

async function serve(folder: string, args: string[] = [], env?: Record<string, string>) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const command = [cliPath, 'serve', '--port', `${port}`, '--data', folder, ...args];
  return {
    url,
    ...(await startProgram([process.execPath, ...command], { cwd: folder, readyUrl: `${url}/healthz`, env })),
  };
}

/** What the dashboard asks for. A page has loaded when all of its requests, made at once, have been answered. */
function readerOf(url: string): Pick<Server, 'caughtUp' | 'finished' | 'count' | 'queries'> {
  type Params = Parameters<typeof queryString>[0];
  const get = <Body>(path: string, params: Params = {}) =>
    fetchJson<Body>(`${url}/api/v1/${path}?${queryString(params)}`);
  const list = async (path: string, params?: Params) => (await get<{ items: unknown[] }>(path, params)).items.length;
  const status = () => get<Status>('status');
  const rangeOf = ({ fromMs, nowMs }: Question) => ({ from: iso(fromMs), to: iso(nowMs) });
  const all = { limit: 1000 };
  const open = { status: 'open', imported: false };
  const latest = { limit: 8 };

  return {
    caughtUp: () => waitUntil('the backlog to empty', async () => (await status()).backlog === 0),
    async finished() {
      await waitUntil('the last verdicts', () => status().then(({ backlog, judging }) => backlog + judging === 0));
      const { items } = await get<{ items: { kind: string }[] }>('findings');
      if (items.length > 0) throw new Error(`Healthy traffic raised ${items.map(({ kind }) => kind).join(', ')}`);
      const { setAside } = await status();
      if (setAside.length > 0) throw new Error(`The monitor set traces aside: ${setAside[0]?.reason}`);
    },
    count: async () => (await status()).spans,
    queries: {
      list: () => list('conversations'),
      rareWord: ({ rareWord }) => list('conversations', { q: rareWord }),
      commonWord: ({ commonWord }) => list('conversations', { q: commonWord }),
      phrase: ({ phrase }) => list('conversations', { q: `"${phrase}"` }),
      async conversation({ traceId }) {
        const path = `conversations/${traceId}`;
        const opening = await get<{ calls: unknown[]; partial?: boolean }>(path, { opening: true });
        return (opening.partial ? await get<typeof opening>(path) : opening).calls.length;
      },
      async overview(question) {
        const range = rangeOf(question);
        const [pairs] = await Promise.all([
          list('pairs', { ...all, ...range }),
          get('agents', { ...all, ...range }),
          get('series', range),
          get('conversations', latest),
          get('findings', open),
          get('findings', { ...open, kind: 'deadlock' }),
          get('alerts', { ...all, status: 'firing' }),
          status(),
        ]);
        return pairs;
      },
      async agent(question) {
        const [agent, range] = [question.planner, rangeOf(question)];
        const [pairs] = await Promise.all([
          list('pairs', { agent, ...all, ...range }),
          ...['', '/history', '/errors'].map((part) => get(`agents/${agent}${part}`, range)),
          get(`agents/${agent}/cards`),
          get('series', { callee: agent, ...range }),
          get('metrics', { service: agent, limit: 100, ...range }),
          get('conversations', { agent, ...latest }),
          get('findings', { agent, ...open }),
          get('alerts', { agent }),
        ]);
        return pairs;
      },
    },
  };
}

const version = async () => execFileSync(process.execPath, [cliPath, '--version'], { encoding: 'utf8' }).trim();

export const a2ascope: System = {
  name: 'a2ascope',
  version,
  async start(folder) {
    const { url, pid, stop } = await serve(folder);
    return { url, pids: { collector: pid }, ...readerOf(url), stop: () => stop().then(() => diskBytes(folder)) };
  },
};

const MOST_BEHIND = 2000;

/** An ingest collector can run far ahead of the monitor, and a time budget would then bound nothing. */
function keepInStep(url: string): Server['hasRoom'] {
  const isClose = async () => (await fetchJson<Status>(`${url}/api/v1/status`)).backlog < MOST_BEHIND;
  let [checkedAt, checking] = [0, Promise.resolve()];
  return (sentSpans) => {
    if (sentSpans - checkedAt > MOST_BEHIND) {
      [checkedAt, checking] = [sentSpans, waitUntil('the monitor to catch up', isClose, 250)];
    }
    return checking;
  };
}

/** As it is deployed: one collector only ingests, and another monitors and answers. */
export const a2ascopeOnClickHouse: System = {
  name: 'a2ascope on ClickHouse',
  async version() {
    const clickHouse = await startClickHouse();
    return `ClickHouse ${await clickHouse.query('SELECT version()').finally(clickHouse.stop)}`;
  },
  async start(folder) {
    const clickHouse = await startClickHouse();
    process.prependOnceListener('exit', clickHouse.stop);
    const stopServer = () => clickHouse.stop().then(() => process.off('exit', clickHouse.stop));
    try {
      const env = clickHouse.environment('bench');
      const full = await serve(folder, [], env);
      const ingest = await serve(folder, ['--role', 'ingest'], env);
      const server = clickHouse.servers[0]?.pid() as number;
      return {
        url: ingest.url,
        pids: { 'ingest collector': ingest.pid, 'full collector': full.pid, 'ClickHouse server': server },
        ...readerOf(full.url),
        hasRoom: keepInStep(full.url),
        async stop() {
          await Promise.all([ingest.stop(), full.stop()]);
          // Parts that a merge has replaced stay on disk for some minutes more.
          const parts = clickHouse.query('SELECT sum(bytes_on_disk) FROM system.parts WHERE active');
          return Number(await parts.finally(stopServer)) + diskBytes(folder);
        },
      };
    } catch (error) {
      await stopServer();
      throw error;
    }
  },
};
