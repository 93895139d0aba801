import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { freePort } from '../../../test/support/processes.js';
import { diskBytes } from '../usage.js';
import { fetchJson, type System, startProgram } from './system.js';

const SERVER = fileURLToPath(new URL('baseline-server.mjs', import.meta.url));

export const baseline: System = {
  name: 'Bare baseline',
  version: async () => '',
  async start(folder) {
    const port = await freePort();
    const url = `http://127.0.0.1:${port}`;
    const { pid, stop } = await startProgram([process.execPath, SERVER, `${port}`, join(folder, 'spans.db')], {
      cwd: folder,
      readyUrl: `${url}/count`,
    });
    return {
      url,
      pids: { baseline: pid },
      // It answers after the commit.
      caughtUp: async () => {},
      async count() {
        const { spans, texts } = await fetchJson<{ spans: number; texts: number }>(`${url}/count`);
        if (texts === 0) throw new Error('It indexed no text, so it is no measure of anything');
        return spans;
      },
      queries: {},
      stop: () => stop().then(() => diskBytes(folder)),
    };
  },
};
