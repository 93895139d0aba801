import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cliPath, freePort, launch, repoRoot, tempDir } from './support/processes.js';
import { descendantsOf, hasProgram, stillAlive } from './support/programs.js';

const PORTS = /\b(4318|4319|800\d)\b/g;
const STEP = '--- the next block ---';

test.runIf(hasProgram('bash') && hasProgram('curl'))(
  'the commands of the walk-through work, and print what it shows',
  { timeout: 240_000 },
  async () => {
    const written = readFileSync(join(repoRoot, 'docs/walkthrough.md'), 'utf8');
    const ports = new Map<string, number>();
    for (const port of new Set(written.match(PORTS))) ports.set(port, await freePort());
    const page = written.replace(PORTS, (port) => String(ports.get(port)));
    const blocks = [...page.matchAll(/```sh\n([\s\S]*?)```(?:\s*```text\n([\s\S]*?)```)?/g)];
    expect(blocks.length).toBeGreaterThan(6);

    const folder = tempDir();
    writeFileSync(join(folder.path, 'a2ascope'), `#!/bin/sh\nexec "${process.execPath}" "${cliPath}" "$@"\n`, {
      mode: 0o755,
    });
    const script = ['exec 2>&1', ...blocks.map(([, commands]) => `${commands}echo '${STEP}'`)].join('\n');
    const env = {
      PATH: folder.path + delimiter + process.env.PATH,
      TMPDIR: folder.path,
      A2ASCOPE_ENDPOINT: `http://127.0.0.1:${ports.get('4318')}`,
    };
    // When a command fails, what it has left running would keep the pipes open.
    const shell = launch(
      'bash',
      ['-e', '-o', 'pipefail', '-c', `trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n${script}`],
      { env },
    );
    onTestFinished(async () => {
      for (const pid of stillAlive(descendantsOf(shell.child.pid))) process.kill(pid);
      await shell.stop();
      folder.remove();
    });

    expect((await shell.exited).code, shell.output()).toBe(0);
    const printed = shell.output().split(STEP);
    for (const [index, [, , shown = '']] of blocks.entries()) {
      for (const line of shown.split('\n').filter(Boolean)) {
        const pieces = line.split('…').map((piece) => piece.replace(/[^\w ]/g, '\\$&'));
        expect(printed[index]).toMatch(new RegExp(pieces.join('.*')));
      }
    }
  },
);
