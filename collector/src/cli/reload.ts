import { unwatchFile, watchFile } from 'node:fs';

/** Polling also follows a file that is replaced, as editors and Kubernetes replace it. */
const POLL_MS = 1000;

/** Calls `reload` when the file changes, or on SIGHUP. Returns a function that stops this. */
export function onConfigurationChange(path: string, reload: () => void): () => void {
  const listener = (): void => reload();
  watchFile(path, { interval: POLL_MS, persistent: false }, (now, before) => {
    if (now.mtimeMs !== before.mtimeMs || now.ino !== before.ino) reload();
  });
  // A terminal that closes sends SIGHUP too, and means it.
  if (!process.stdin.isTTY) process.on('SIGHUP', listener);
  return () => {
    unwatchFile(path);
    process.off('SIGHUP', listener);
  };
}
