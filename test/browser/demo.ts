import { cliPath, launch, tempDir } from '../support/processes.js';

export type Demo = Awaited<ReturnType<typeof startDemo>>;

/** A real `a2ascope demo` on a free port. It resolves once the collector listens; the agents follow. */
export async function startDemo(...args: string[]) {
  const data = tempDir();
  const running = launch(process.execPath, [cliPath, 'demo', '--port', '0', '--data', data.path, ...args], {
    cwd: data.path,
  });
  const [url] = await running.waitFor(/http:\/\/127\.0\.0\.1:\d+(?=\s)/);
  return {
    url,
    async stop() {
      await running.stop();
      data.remove();
    },
  };
}
