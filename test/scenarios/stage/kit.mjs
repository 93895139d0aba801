// What a scenario's functions are handed, on the version of the official SDK that STAGE_SDK names.
import { setTimeout as pause } from 'node:timers/promises';
import { v1, v03 } from '../../agents/dialects.mjs';
import { createLock } from '../../agents/script.mjs';

export const isOld = process.env.STAGE_SDK === '0.3';
export const sdkName = isOld ? 'a2a-sdk-0.3' : '@a2a-js/sdk';
export const dialect = isOld ? v03 : v1;

const { ClientFactory } = await import(`${sdkName}/client`);

const STATES = [
  'unknown',
  'submitted',
  'working',
  'completed',
  'failed',
  'canceled',
  'input-required',
  'rejected',
  'auth-required',
];
export const toState = (name) => (isOld ? name : STATES.indexOf(name));

/** A message, task or stream event of either version, as `{ taskId, contextId, state, text }`. */
function plain(result) {
  const item = result.payload?.value ?? result;
  const parts = item.parts ?? item.artifact?.parts ?? item.artifacts?.flatMap((artifact) => artifact.parts) ?? [];
  const state = item.status?.state;
  return {
    taskId: item.id || item.taskId || undefined,
    contextId: item.contextId,
    state: STATES[state] ?? state,
    text: dialect.textOf(parts.length > 0 ? parts : (item.status?.message?.parts ?? [])),
  };
}

/** Fetches the card, as agents do. Options: `taskId`, `contextId`, `messageId`, `wait: false`, `push`, `signal`, `headers`. */
async function connect(url) {
  const client = await new ClientFactory().createFromUrl(url);
  const request = (text, { wait = true, push, signal, headers, ...ids } = {}) => {
    const configuration = {
      acceptedOutputModes: [],
      ...(isOld && { blocking: true }),
      ...(!wait && dialect.doNotWait),
      ...(push && dialect.pushTo(push.url, push.token)),
    };
    return [
      { message: dialect.message('user', text, ids), configuration },
      { signal, serviceParameters: headers },
    ];
  };
  async function* events(stream) {
    for await (const event of stream) yield plain(event);
  }
  return {
    client,
    send: async (text, options) => plain(await client.sendMessage(...request(text, options))),
    stream: (text, options) => events(client.sendMessageStream(...request(text, options))),
    subscribe: (id) => events(client.resubscribeTask({ id })),
    get: async (id) => plain(await client.getTask({ id })),
    cancel: async (id) => plain(await client.cancelTask({ id })),
  };
}

export const kit = {
  ...{ isOld, dialect, connect, createLock },
  /** Stands for an agent's own slowness. */
  pause,
  /** Holds up the event loop. */
  block: (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms),
  never: () => new Promise(() => {}),
  /** a2ascope's own functions, for what traffic alone cannot show. */
  loadSdk: () => import('a2ascope'),
  /** The scenario's values. `set` on the test's side changes them while the process runs. */
  params: JSON.parse(process.env.STAGE_PARAMS),
  /** For whatever the functions want to keep between calls. */
  memo: {},
};

/** The scenario's functions, whose text the test passed in. */
export const script = Object.fromEntries(
  Object.entries(JSON.parse(process.env.STAGE_SCRIPT)).map(([name, text]) => [name, new Function(`return ${text}`)()]),
);
