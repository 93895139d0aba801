/** The executor of either official SDK, or anything with the same `execute(context, bus)`. */
import { Execution } from '../record/execution.js';
import { guard } from '../record/guard.js';
import type { Recording } from '../record/recording.js';
import { isRecording } from '../record/reporter.js';
import { currentScope, enterScope, runInScope } from '../record/scope.js';
import { field, stringField } from '../wire/json.js';
import { lookForHostTracer } from './host-tracer.js';
import { observeOutcome } from './outcome.js';
import { patch } from './patch.js';

export interface ExecutorOptions {
  /** The agent's name, in place of its card's. */
  name?: string;
}

interface Bus {
  on?(event: string, listener: (event: unknown) => void): unknown;
  off?(event: string, listener: (event: unknown) => void): unknown;
}

const optionsOf = new WeakMap<object, ExecutorOptions>();
const byContext = new WeakMap<object, Execution>();
const byRecording = new WeakMap<Recording, { execution: Execution; bus: Bus }>();

export function hookExecutor(executor: object, options: ExecutorOptions = {}): void {
  const known = optionsOf.get(executor);
  optionsOf.set(executor, { ...known, ...options });
  if (known) return;
  patch(
    executor,
    'execute',
    (execute) =>
      function (...args) {
        const [context, bus] = args;
        const run = () => execute.apply(this, args);
        const { name } = optionsOf.get(executor) ?? {};
        // One executor may hand its request to another, perhaps through a queue. That is still one execution.
        const outer = byContext.get(context);
        if (outer) {
          if (name) outer.scope.agent.name = name;
          return runInScope(outer.scope, run);
        }
        const execution = guard(() => (isRecording() ? begin(context, bus, name) : undefined));
        if (!execution) return run();
        return observeOutcome(() => runInScope(execution.scope, run), {
          returned: () => execution.returned(),
          threw: (thrown) => execution.threw(thrown),
        });
      },
  );
}

function begin(context: object, bus: Bus, name: string | undefined): Execution {
  const ids = {
    messageId: stringField(field(context, 'userMessage'), 'messageId'),
    taskId: stringField(context, 'taskId'),
    contextId: stringField(context, 'contextId'),
  };
  guard(lookForHostTracer);
  const execution = new Execution(ids, name);
  byContext.set(context, execution);
  byRecording.set(execution.recording, { execution, bus });

  const onEvent = (event: unknown) =>
    guard(() => {
      // Two messages to one running task share its bus.
      const publisher = runningExecution();
      if (publisher?.bus === bus && publisher.execution !== execution && !publisher.execution.recording.ended) return;
      if (execution.published(event) === 'working') reclaimContext(execution, true);
    });
  const onFinished = () => guard(() => execution.busFinished());
  bus.on?.('event', onEvent);
  bus.on?.('finished', onFinished);
  const onStripped = () => {
    onFinished();
    if (!execution.recording.ended) bus.on?.('event', onEvent);
  };
  stripWatchersOf(bus).add(onStripped);
  execution.onEnd = () => {
    // The recording is remembered for long, and the bus need not be.
    byRecording.delete(execution.recording);
    stripWatchersOf(bus).delete(onStripped);
    bus.off?.('event', onEvent);
    bus.off?.('finished', onFinished);
  };
  watchMessageReads(context, () => guard(() => reclaimContext(execution, false)));
  return execution;
}

const stripWatchers = new WeakMap<Bus, Set<() => void>>();

/** 0.3 removes a bus's listeners once its task is canceled, and an executor that ignores the cancel publishes on. */
function stripWatchersOf(bus: Bus): Set<() => void> {
  const known = stripWatchers.get(bus);
  if (known) return known;
  const watchers = new Set<() => void>();
  stripWatchers.set(bus, watchers);
  guard(() =>
    patch(
      bus,
      'removeAllListeners',
      (removeAll) =>
        function (...args) {
          const result = removeAll.apply(this, args);
          if (args[0] === undefined) for (const watcher of watchers) guard(watcher);
          return result;
        },
    ),
  );
  return watchers;
}

function runningExecution() {
  const owner = currentScope().owner?.();
  return owner && byRecording.get(owner);
}

/**
 * A lock that calls the next job from the end of the last one runs it in the last one's async context. The job gives
 * itself away when it reads its own message or publishes `working` on its own bus, and from there on the context is its own.
 */
function reclaimContext(execution: Execution, isStartingWork: boolean): void {
  if (execution.answered || execution.recording.ended) return;
  const owner = currentScope().owner?.();
  const other = owner && byRecording.get(owner)?.execution;
  if (other === execution) return;
  const isLeftOver = !owner || owner.ended || (other !== undefined && (other.answered || isStartingWork));
  if (isLeftOver) enterScope(execution.scope);
}

function watchMessageReads(context: object, onRead: () => void): void {
  const own = Object.getOwnPropertyDescriptor(context, 'userMessage');
  if (!Object.isExtensible(context) || (own && !own.writable)) return;
  // 0.3 has a field, and 1.x a getter on the prototype.
  let message = own?.value;
  Object.defineProperty(context, 'userMessage', {
    configurable: true,
    enumerable: own?.enumerable ?? false,
    get() {
      onRead();
      return own ? message : Reflect.get(Object.getPrototypeOf(context), 'userMessage', context);
    },
    set: own && ((value) => (message = value)),
  });
}
