import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { freePort } from '../../../test/support/processes.js';
import { sum } from '../../support/figures.js';
import { FRONT_ENDS } from '../traffic-fleet.js';
import { diskBytes } from '../usage.js';
import { fetchJson, type Question, queryString, type System, startProgram } from './system.js';

/** With no batch processor it answers once it has written, and holds no queue in memory. */
function configure(data: string, [otlp, http, grpc]: string[]): object {
  return {
    service: {
      extensions: ['jaeger_storage', 'jaeger_query'],
      pipelines: { traces: { receivers: ['otlp'], exporters: ['jaeger_storage_exporter'] } },
      telemetry: { metrics: { level: 'none' }, logs: { level: 'warn' } },
    },
    extensions: {
      jaeger_storage: {
        backends: { main: { badger: { directories: { keys: data, values: data }, ephemeral: false } } },
      },
      jaeger_query: { storage: { traces: 'main' }, http: { endpoint: http }, grpc: { endpoint: grpc } },
    },
    receivers: { otlp: { protocols: { http: { endpoint: otlp } } } },
    exporters: { jaeger_storage_exporter: { trace_storage: 'main' } },
  };
}

interface Trace {
  traceID: string;
  spans: unknown[];
}

/** The size of a page in its UI. */
const PAGE = 20;
const READ_BACK_MS = 600_000;

export const jaeger = (program: string): System => ({
  name: 'Jaeger',
  async version() {
    const { gitVersion } = JSON.parse(execFileSync(program, ['version'], { encoding: 'utf8', stdio: 'pipe' }));
    // A plain `go build` sets no version, but records the module's.
    const built = () => /github\.com\/jaegertracing\/jaeger\t(v[\w.-]+)/.exec(readFileSync(program, 'latin1'))?.[1];
    return gitVersion || `v2, from Go module ${built() ?? 'of unknown version'}`;
  },
  async start(folder) {
    const ports = new Set<number>();
    while (ports.size < 3) ports.add(await freePort());
    const endpoints = [...ports].map((port) => `127.0.0.1:${port}`);
    const [data, config, api] = [join(folder, 'data'), join(folder, 'config.yaml'), `http://${endpoints[1]}/api`];
    writeFileSync(config, stringify(configure(data, endpoints)));
    const { pid, stop } = await startProgram([program, '--config', config], {
      cwd: folder,
      readyUrl: `${api}/services`,
    });

    const get = async <Item>(path: string, params = {}) =>
      (await fetchJson<{ data: Item[] | null }>(`${api}/${path}?${queryString(params)}`)).data ?? [];
    const between = (fromMs: number, toMs: number) => ({
      start: Math.floor(fromMs) * 1000,
      end: Math.ceil(toMs) * 1000,
    });
    async function find({ planner, firstMs, nowMs }: Question, tags = {}): Promise<number> {
      const filters = { service: planner, tags: JSON.stringify(tags), ...between(firstMs - READ_BACK_MS, nowMs) };
      return (await get('traces', { ...filters, limit: PAGE })).length;
    }

    return {
      url: `http://${endpoints[0]}`,
      pids: { jaeger: pid },
      caughtUp: async () => {},
      async count(firstMs, lastMs) {
        const sizes = new Map<string, number>();
        for (let fromMs = firstMs - READ_BACK_MS; fromMs < lastMs; fromMs += READ_BACK_MS) {
          // Every trace begins at a front end.
          for (const service of FRONT_ENDS) {
            const range = between(fromMs, fromMs + READ_BACK_MS);
            for (const { traceID, spans } of await get<Trace>('traces', { service, ...range, limit: 1e5, raw: true })) {
              sizes.set(traceID, spans.length);
            }
          }
        }
        return sum([...sizes.values()]);
      },
      // It searches only for whole values of tags, and its charts of a service need a separate store of metrics.
      queries: {
        list: (question) => find(question),
        rareWord: (question) => find(question, { 'a2a.message.id': question.messageId }),
        commonWord: (question) => find(question, { 'a2a.method.name': 'SendMessage' }),
        conversation: async ({ traceId }) => (await get<Trace>(`traces/${traceId}`))[0]?.spans.length ?? 0,
        async overview({ fromMs, nowMs }) {
          return (await get('dependencies', { endTs: Math.ceil(nowMs), lookback: Math.ceil(nowMs - fromMs) })).length;
        },
      },
      stop: () => stop().then(() => diskBytes(data)),
    };
  },
});
