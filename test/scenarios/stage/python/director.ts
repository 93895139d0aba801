/**
 * Runs a scenario's functions for a Python process. They run here, in the test's own process, which is not observed.
 * All that they send, fetch or publish is done over there, by the executor or script on whose behalf they run.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Running } from '../../../support/processes.js';

const snakeCase = (args: object) =>
  Object.fromEntries(
    Object.entries(args).map(([name, value]) => [name.replace(/[A-Z]/g, (c) => `_${c.toLowerCase()}`), value]),
  );

export const never = () => new Promise<never>(() => {});

export type Director = ReturnType<typeof createDirector>;

/** A *scene* is one call of `play` in direction.py, which gives a *cue* to say what should run in it. */
export function createDirector({ child, exited }: Running) {
  const currentScene = new AsyncLocalStorage<number>();
  const openScenes = new Set<number>();
  const cues = new Map<string, (details) => unknown>();
  const calls = new Map<number, (reply) => void>();
  let count = 0;

  const command = (name: string, args: object, call?: number, scene = currentScene.getStore()) =>
    void child.stdin.write(`${JSON.stringify({ scene, name, call, args: snakeCase(args) })}\n`);

  async function play(cue: string, details: object) {
    try {
      command('return', { value: await cues.get(cue)(details) });
    } catch (error) {
      command('throw', { name: error.name, message: error.message, call: error.call });
    }
  }

  createInterface({ input: child.stdout }).on('line', (line) => {
    if (!line.startsWith('stage ')) return;
    const { cue, scene, details, ended, call, ...reply } = JSON.parse(line.slice('stage '.length));
    openScenes.delete(ended);
    calls.get(call)?.(reply);
    if (!cue) return;
    openScenes.add(scene);
    currentScene.run(scene, play, cue, details);
  });
  // A scenario may kill the process in mid-scene.
  child.stdin.on('error', () => {});
  void exited.then(() => openScenes.clear());

  return {
    /** Has something done in the current scene, after all that was asked for before it. */
    act: (name: string, args: object) => command(name, args),

    call(name: string, args: object, signal?: AbortSignal) {
      const [call, scene] = [++count, currentScene.getStore()];
      command(name, args, call);
      return new Promise((resolve, reject) => {
        calls.set(call, ({ value, error }) =>
          error ? reject(Object.assign(new Error(), error, { call })) : resolve(value),
        );
        signal?.addEventListener('abort', () => {
          command('abort', {}, call, scene);
          reject(signal.reason);
        });
      });
    },

    /** Says what runs on a cue, and returns the cue's name. */
    on(cue: string | undefined, run: (details) => unknown) {
      const name = cue ?? `cue ${++count}`;
      cues.set(name, run);
      return name;
    },

    /** Never ends in a scene that has, as when Python has cancelled the executor. */
    async pause(ms: number, value?: unknown) {
      await sleep(ms);
      return openScenes.has(currentScene.getStore()) ? value : never();
    },
  };
}
