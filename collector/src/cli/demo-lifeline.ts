// Preloaded into each of the demo's processes. Their standard input is a pipe from the demo, which the system closes
// however the demo ends, even by SIGKILL.

import { isMainThread } from 'node:worker_threads';

if (isMainThread) {
  process.stdin.once('close', () => process.kill(process.pid, 'SIGTERM'));
  // Nobody reads the output once the demo is gone, and a failed write must not pass for a crash.
  for (const stream of [process.stdin, process.stdout, process.stderr]) stream.on('error', () => {});
  process.stdin.resume().unref();
}
