/** The SDK behind the public functions. Where two copies are loaded, the first one serves both. */
import { boundedId } from '../record/call.js';
import { guard, warnOnce } from '../record/guard.js';
import { noteListening } from '../record/hosting.js';
import { type Plan, type PlanOptions, type PlanStep, recordPlan } from '../record/plan.js';
import { announceIfUp, close, resume } from '../record/reporter.js';
import { runInScope, scopeOfConversation } from '../record/scope.js';
import { configure, type StartOptions } from '../record/settings.js';
import { hookClient } from './client.js';
import { hookExecutor } from './executor.js';
import { hookFetch } from './fetch.js';
import { recordHandOff, type TraceCallOptions } from './hand-off.js';
import { type HandlerOptions, hookHandler, hostHandler } from './handler.js';
import { hookHttpClients } from './http-client.js';
import { hookHttpServers } from './http-server.js';
import { lookForOfficialSdk, watchForOfficialSdk } from './official-sdk.js';
import { hookUndici } from './undici.js';

let hooked = false;

function onListening(): void {
  noteListening();
  announceIfUp();
  lookForOfficialSdk();
}

function installHooks(): void {
  if (hooked) return;
  hooked = true;
  const hookServers = () => hookHttpServers(onListening);
  for (const hook of [hookFetch, hookUndici, hookHttpClients, hookServers, watchForOfficialSdk]) guard(hook);
}

function wrapper<Options>(name: string, hook: (target: object, options?: Options) => void) {
  return <T extends object>(target: T, options?: Options): T => {
    installHooks();
    try {
      hook(target, options);
    } catch (error) {
      warnOnce(name, `${name} left its argument as it was: ${error}`);
    }
    return target;
  };
}

const thisCopy = {
  start(options?: StartOptions): void {
    guard(() => configure(options));
    resume();
    installHooks();
    guard(announceIfUp);
  },
  shutdown: (): Promise<void> => close().catch(() => {}),
  wrapClient: wrapper('wrapClient', hookClient),
  wrapHandler: wrapper('wrapHandler', (handler, options?: HandlerOptions) => {
    hookHandler(handler, options);
    hostHandler(handler);
  }),
  wrapExecutor: wrapper('wrapExecutor', hookExecutor),
  withConversation<T>(id: string, run: () => T): T {
    installHooks();
    const session = guard(() => boundedId(String(id ?? '')));
    const scope = session && guard(() => scopeOfConversation(session));
    return scope ? runInScope(scope, run) : run();
  },
  traceCall<T>(options: TraceCallOptions, run: () => T): T {
    installHooks();
    return recordHandOff(options, run);
  },
  declarePlan(steps: PlanStep[], options?: PlanOptions): Plan {
    installHooks();
    return recordPlan(steps, options);
  },
};

const SHARED = Symbol.for('a2ascope.sdk.1');

export function sdk(): typeof thisCopy {
  const shared = globalThis as { [SHARED]?: typeof thisCopy };
  if (!shared[SHARED]) Object.defineProperty(globalThis, SHARED, { value: thisCopy });
  return shared[SHARED] ?? thisCopy;
}
