import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Database from 'better-sqlite3';
import { freePort } from '../../../test/support/processes.js';
import { diskBytes } from '../usage.js';
import { fetchJson, iso, type Question, type System, startProgram, waitUntil } from './system.js';

const SETTINGS = {
  PHOENIX_ALLOW_EXTERNAL_RESOURCES: 'false',
  PHOENIX_TELEMETRY_ENABLED: 'false',
  PHOENIX_DISABLE_AGENT_ASSISTANT: 'true',
  PHOENIX_ENABLE_MCP_SERVER: 'false',
  PHOENIX_ALLOWED_SANDBOX_PROVIDERS: 'NONE',
  PHOENIX_GRPC_INTERCEPTOR_PATHS: `${fileURLToPath(new URL('phoenix_without_grpc.py', import.meta.url))}:PassThrough`,
};

/** It would queue 20,000 in memory and then refuse. Stopping well short spares it that memory, and the refusals. */
const MOST_QUEUED_SPANS = 1500;
const HOUR_MS = 3_600_000;

/** A subset of what its own pages ask for. */
const SPAN_FIELDS = 'edges { node { spanId parentId name spanKind statusCode startTime latencyMs } }';

type Spans = { spans: { edges: unknown[] } };
type Series = { series: { data: unknown[] } };

export function phoenix(program: string): System {
  let version = '';
  return {
    name: 'Phoenix',
    version: async () => version,
    async start(folder) {
      // The user's own settings might name a real database.
      for (const name of Object.keys(process.env)) if (name.startsWith('PHOENIX_')) delete process.env[name];
      const port = await freePort();
      const url = `http://127.0.0.1:${port}`;
      const file = join(folder, 'phoenix.db');
      const flags = ['--host', '127.0.0.1', '--port', `${port}`, '--database-url', `sqlite:///${file}`];
      const { pid, stop } = await startProgram([program, 'serve', ...flags], {
        cwd: folder,
        readyUrl: `${url}/healthz`,
        env: { ...SETTINGS, PHOENIX_WORKING_DIR: folder },
      });
      version = await (await fetch(`${url}/arize_phoenix_version`)).text();

      // Its file is read directly, so that watching costs it nothing.
      const db = new Database(file, { readonly: true });
      const numberFrom = (sql: string) => Number(db.prepare(sql).pluck().get());
      const stored = (spans: number) =>
        waitUntil('Phoenix to store its queue', () => numberFrom('SELECT max(id) FROM spans') >= spans);

      async function ask<Answer>(selection: string): Promise<Answer> {
        const body = JSON.stringify({ query: `{ project: getProjectByName(name: "default") { ${selection} } }` });
        const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body };
        const { data, errors } = await fetchJson<{ data: { project: Answer }; errors?: [] }>(`${url}/graphql`, init);
        if (errors) throw new Error(`Phoenix: ${JSON.stringify(errors)}`);
        return data.project;
      }
      async function find(condition: string): Promise<number> {
        const args = `first: 30, sort: { col: startTime, dir: desc }, filterCondition: ${JSON.stringify(condition)}`;
        return (await ask<Spans>(`spans(${args}) { ${SPAN_FIELDS} }`)).spans.edges.length;
      }
      const search = (text: string) => find(`'${text}' in a2ascope.request.body`);
      const binsOf = ({ fromMs, nowMs }: Question) =>
        `timeRange: { start: "${iso(fromMs)}", end: "${iso(nowMs)}" },
         timeBinConfig: { scale: ${nowMs - fromMs > HOUR_MS ? 'HOUR' : 'MINUTE'}, utcOffsetMinutes: 0 }`;

      return {
        url,
        pids: { phoenix: pid },
        hasRoom: (sentSpans) => stored(sentSpans - MOST_QUEUED_SPANS),
        caughtUp: stored,
        count: async () => numberFrom('SELECT count(*) FROM spans'),
        queries: {
          list: () => find('parent_id is None'),
          rareWord: ({ rareWord }) => search(rareWord),
          commonWord: ({ commonWord }) => search(commonWord),
          phrase: ({ phrase }) => search(phrase),
          async conversation({ traceId }) {
            const tree = `trace(traceId: "${traceId}") { spans(first: 1000) { ${SPAN_FIELDS} } }`;
            return (await ask<{ trace: Spans }>(tree)).trace.spans.edges.length;
          },
          async overview(question) {
            const { series } = await ask<Series>(`
              series: traceCountByStatusTimeSeries(${binsOf(question)}) { data { timestamp okCount errorCount } }
              traceLatencyMsPercentileTimeSeries(${binsOf(question)}) { data { timestamp p50 p95 p99 } }`);
            return series.data.length;
          },
          async agent(question) {
            const args = `${binsOf(question)}, filterCondition: "a2ascope.agent.name == '${question.planner}'"`;
            const { series } = await ask<Series>(
              `series: spanCountTimeSeries(${args}) { data { timestamp totalCount } }`,
            );
            return series.data.length;
          },
        },
        async stop() {
          db.close();
          await stop();
          return diskBytes(folder);
        },
      };
    },
  };
}
