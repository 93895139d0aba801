import type { ClientOptions } from './hooks/client.js';
import type { ExecutorOptions } from './hooks/executor.js';
import type { TraceCallOptions } from './hooks/hand-off.js';
import type { HandlerOptions } from './hooks/handler.js';
import { sdk } from './hooks/sdk.js';
import type { Plan, PlanOptions, PlanStep } from './record/plan.js';
import type { StartOptions } from './record/settings.js';

export type {
  ClientOptions,
  ExecutorOptions,
  HandlerOptions,
  Plan,
  PlanOptions,
  PlanStep,
  StartOptions,
  TraceCallOptions,
};

/** Starts recording this process's A2A calls. Calling it again, or after the preload, only applies the options. */
export function start(options?: StartOptions): void {
  sdk().start(options);
}

/** Sends what is left, within 2 s, and stops recording. A process that simply ends has no need of it. */
export function shutdown(): Promise<void> {
  return sdk().shutdown();
}

/** Records the calls of an @a2a-js/sdk client, on any transport. Returns the same client. */
export function wrapClient<Client extends object>(client: Client, options?: ClientOptions): Client {
  return sdk().wrapClient(client, options);
}

/** Records the calls that an @a2a-js/sdk request handler serves, and its executor's runs. Returns the same handler. */
export function wrapHandler<Handler extends object>(handler: Handler, options?: HandlerOptions): Handler {
  return sdk().wrapHandler(handler, options);
}

/** Records each run of an executor: what it publishes and what it throws. Returns the same executor. */
export function wrapExecutor<Executor extends object>(executor: Executor, options?: ExecutorOptions): Executor {
  return sdk().wrapExecutor(executor, options);
}

/** Puts the calls that `run` makes, and the request around them, in the conversation with this id. */
export function withConversation<Result>(id: string, run: () => Result): Result {
  return sdk().withConversation(id, run);
}

/** Records `run` as a call to another agent, with its result as the reply. */
export function traceCall<Result>(options: TraceCallOptions, run: () => Result): Result {
  return sdk().traceCall(options, run);
}

/** Records the steps that an orchestrator means to take, so that a circular or missing dependency can be named. */
export function declarePlan(steps: PlanStep[], options?: PlanOptions): Plan {
  return sdk().declarePlan(steps, options);
}
