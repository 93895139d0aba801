/** The image that the Dockerfile describes, as a folder. No engine is needed, and its build stage is the checkout. */

import { cpSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { repoRoot } from '../support/processes.js';
import { readRepoFile } from '../support/repo-file.js';

const lastStage = readRepoFile('Dockerfile')
  .split(/^FROM /m)
  .at(-1)
  .replaceAll('\\\n', '');
const argumentsOf = (instruction: string) =>
  [...lastStage.matchAll(new RegExp(`^${instruction} (.*)`, 'gm'))].map(([, text]) => text);

export const IMAGE = {
  entrypoint: JSON.parse(argumentsOf('ENTRYPOINT')[0]) as string[],
  command: JSON.parse(argumentsOf('CMD')[0]) as string[],
  healthCheck: JSON.parse(argumentsOf('HEALTHCHECK')[0].split(' CMD ')[1]) as string[],
  env: Object.fromEntries(argumentsOf('ENV').flatMap((line) => line.split(' ').map((pair) => pair.split('=')))),
  user: argumentsOf('USER')[0],
  volumes: argumentsOf('VOLUME'),
};

/** Fills the folder as the image's /app. Returns the script that the image has on its PATH as `a2ascope`. */
export function layOutImage(app: string): string {
  for (const line of argumentsOf('COPY --from=build')) {
    const sources = line.split(' ');
    const target = sources.pop();
    for (const source of sources) {
      const from = source.replace('/app', repoRoot);
      const to = join(app, target, target.endsWith('/') ? basename(source) : '');
      if (basename(source) === 'node_modules') symlinkSync(from, to);
      else cpSync(from, to, { recursive: true });
    }
  }
  return join(app, /ln -s \/app\/(\S+) \/usr\/local\/bin\/a2ascope/.exec(lastStage)[1]);
}
