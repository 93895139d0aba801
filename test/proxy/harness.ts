import { cliPath, launch } from '../support/processes.js';

export type RunningProxy = Awaited<ReturnType<typeof startProxy>>;

/** A real `a2ascope proxy` on a free port. */
export async function startProxy(
  target: string,
  endpoint: string,
  flags: string[] = [],
  env: Record<string, string> = {},
) {
  const args = [cliPath, 'proxy', '--target', target, '--port', '0', '--endpoint', endpoint, ...flags];
  const running = launch(process.execPath, args, { env });
  const [, url, port] = await running.waitFor(/is at (\S+:(\d+)) /);
  return { url, port: Number(port), running, stop: () => running.stop('SIGKILL') };
}
