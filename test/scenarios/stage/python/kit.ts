/** What a scenario's functions are handed when a Python process acts for them. It matches ../kit.mjs. */
import { AsyncResource } from 'node:async_hooks';
import { EventEmitter, on } from 'node:events';
import { v1, v03 } from '../../../agents/dialects.mjs';
import { type Director, never } from './director.js';

/** A message, task or stream event in either version's JSON, as `{ taskId, contextId, state, text }`. */
function plain(item) {
  const parts = item.parts ?? item.artifact?.parts ?? item.artifacts?.flatMap((artifact) => artifact.parts) ?? [];
  return {
    taskId: item.id ?? item.taskId,
    contextId: item.contextId,
    state: item.status?.state.replace('TASK_STATE_', '').toLowerCase().replace('_', '-'),
    text: v03.textOf(parts.length > 0 ? parts : (item.status?.message?.parts ?? [])),
  };
}

export function createKit(director: Director, isOld: boolean, params: object) {
  const log = (text: string) => director.act('log', { text });

  /** Python reads the next event only once this one has been taken. */
  async function* events(name: string, args: object, signal?: AbortSignal) {
    const arrivals = new EventEmitter();
    const arrived = on(arrivals, 'arrival');
    const reader = director.on(
      undefined,
      ({ event }) => new Promise((goOn) => arrivals.emit('arrival', { event, goOn })),
    );
    director.call(name, { ...args, reader }, signal).then(
      () => arrivals.emit('arrival', {}),
      (error) => arrivals.emit('arrival', { error }),
    );
    for await (const [{ event, goOn, error }] of arrived) {
      if (error) throw error;
      if (!event) return;
      let wantsMore = false;
      try {
        yield plain(event);
        wantsMore = true;
      } finally {
        goOn(wantsMore);
      }
    }
  }

  async function connect(url: string) {
    const peer = await director.call('connect', { url });
    const request = (text: string, { signal, ...options } = {}) =>
      [
        { peer, text, ...options, timeout: signal?.seconds },
        signal instanceof AbortSignal ? signal : undefined,
      ] as const;
    return {
      send: async (text, options) => plain(await director.call('send', ...request(text, options))),
      stream: (text, options) => events('stream', ...request(text, options)),
      subscribe: (taskId) => events('subscribe', { peer, taskId }),
      get: async (taskId) => plain(await director.call('get', { peer, taskId })),
      cancel: async (taskId) => plain(await director.call('cancel', { peer, taskId })),
    };
  }

  /** Each job runs in the scene that queued it, as under an asyncio.Lock. */
  function createLock() {
    let last = Promise.resolve();
    let holders = 0;
    return (job) => {
      if (holders++ > 0) log(`${holders - 1} queued`);
      const result = last.then(AsyncResource.bind(job)).finally(() => holders--);
      last = result.catch(() => {});
      return result;
    };
  }

  let plans = 0;
  function declarePlan(steps: object[], options = {}) {
    const plan = plans++;
    director.act('declare_plan', { steps, ...options });
    return { step: (stepId, run) => director.call('step', { plan, stepId, body: director.on(undefined, run) }) };
  }

  const kit = {
    ...{ isOld, dialect: isOld ? v03 : v1, connect, createLock, never, params, memo: {} },
    pause: director.pause,
    block: (ms: number) => director.act('block', { seconds: ms / 1000 }),
    loadSdk: async () => ({ declarePlan }),
  };

  /** These stand in for the globals of the same names. */
  const globals = {
    console: { log },
    // In Python a time limit is a setting of the HTTP client.
    AbortSignal: { timeout: (ms: number) => ({ seconds: ms / 1000 }) },
    async fetch(url: string, options = {}) {
      const { body, url: finalUrl, ...head } = await director.call('fetch', { url, ...options });
      return Object.defineProperty(new Response(body || null, head), 'url', { value: finalUrl });
    },
  };
  return {
    kit,
    compile: (text: string) => new Function(...Object.keys(globals), `return ${text}`)(...Object.values(globals)),
  };
}
