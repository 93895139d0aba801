// Usage: npm run bench:limits [-- WORD]    Tries each limit on a new collector, which is killed past a cap on memory or time.

import { execFileSync } from 'node:child_process';
import { setTimeout as pause } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { cliPath, launch, tempDir } from '../../test/support/processes.js';
import { CASES, type Case } from './cases.js';

const CAP_MIB = 1536;
const CAP_MS = 120_000;

async function attempt({ name, requests, says, reads = [], isPaced }: Case): Promise<void> {
  const folder = tempDir();
  const collector = launch(process.execPath, [cliPath, 'serve', '--port', '0', '--data', 'data'], { cwd: folder.path });
  const [url] = await collector.waitFor(/http:\/\/127\.0\.0\.1:\d+(?=\s)/);
  const startMs = Date.now();
  let [peakMiB, slowestMs, said] = [0, 0, ''];
  const measure = (): void => {
    const kib = execFileSync('ps', ['-o', 'rss=', '-p', String(collector.child.pid)], { encoding: 'utf8' });
    peakMiB = Math.max(peakMiB, Math.round(Number(kib) / 1024));
    if (peakMiB > CAP_MIB || Date.now() - startMs > CAP_MS) collector.child.kill('SIGKILL');
  };
  const guard = setInterval(measure, 200);
  collector.child.on('exit', () => clearInterval(guard));
  const read = async (path: string): Promise<string> => {
    const response = await fetch(`${url}/api/v1${path}`);
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
    return response.text();
  };
  const analysed = async (): Promise<void> => {
    while (JSON.parse(await read('/status')).backlog > 0) await pause(200);
  };
  try {
    for (const [signal, type, plain] of requests()) {
      const headers = { 'content-type': `application/${type}`, 'content-encoding': 'gzip' };
      const body = gzipSync(plain, { level: 1 });
      for (let isAnswered = false; !isAnswered; ) {
        const sentMs = Date.now();
        const response = await fetch(`${url}/v1/${signal}`, { method: 'POST', headers, body });
        said = `${response.status} ${await response.text()}`;
        slowestMs = Math.max(slowestMs, Date.now() - sentMs);
        isAnswered = !response.headers.has('retry-after');
        if (!isAnswered) await pause(200);
      }
      if (isPaced) await analysed();
    }
    await analysed();
    for (const path of reads) await read(path);
    measure();
    const log = collector.output();
    if (!says.test(said + log) || /could not|set aside/.test(log)) throw new Error(`${said}\n${log}`);
    const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;
    console.log(`| ${name} | ${seconds(slowestMs)} | ${seconds(Date.now() - startMs)} | ${peakMiB} MiB |`);
  } catch (error) {
    console.error(`${name} FAILED after ${Date.now() - startMs} ms, at ${peakMiB} MiB: ${error}`);
    process.exitCode = 1;
  } finally {
    clearInterval(guard);
    await collector.stop('SIGKILL');
    folder.remove();
  }
}

console.log('| Sent | Slowest reply | Until analysed and read | Peak memory |\n|---|---|---|---|');
for (const one of CASES.filter(({ name }) => new RegExp(process.argv[2] ?? '').test(name))) await attempt(one);
