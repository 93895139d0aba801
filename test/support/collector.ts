import { vi } from 'vitest';
import { cliPath, launch, tempDir } from './processes.js';

export type Collector = Awaited<ReturnType<typeof startCollector>>;

/** A real `a2ascope serve` on a free port. Its data is removed on `stop`, unless `data` names the folder. */
export async function startCollector(
  options: { data?: string; port?: number; args?: string[]; env?: Record<string, string> } = {},
) {
  const scratch = tempDir();
  const flags = ['--port', String(options.port ?? 0), '--data', options.data ?? scratch.path, ...(options.args ?? [])];
  const running = launch(process.execPath, [cliPath, 'serve', ...flags], { cwd: scratch.path, env: options.env });
  const [url] = await running.waitFor(/https?:\/\/127\.0\.0\.1:\d+(?=\s)/);

  /** Reads a path under /api/v1. */
  async function get(path: string) {
    const response = await fetch(`${url}/api/v1${path}`);
    if (!response.ok) throw new Error(`GET ${path}: ${response.status} ${await response.text()}`);
    return response.json();
  }

  return {
    url,
    running,
    get,
    /** Resolves once the monitor has read all that has arrived. */
    caughtUp: () => vi.waitUntil(async () => (await get('/status')).backlog === 0, { timeout: 30_000 }),
    async stop(signal?: NodeJS.Signals) {
      await running.stop(signal);
      scratch.remove();
    },
  };
}
