/**
 * Most agents mount their request handler in the turn that loads the official SDK, before its prototype can be hooked.
 * For that long, the call of `agentCardHandler` that shows the handler is caught in `Function.prototype.bind`.
 */
import { guard } from '../record/guard.js';
import { isObject } from '../wire/json.js';
import { hostHandler } from './handler.js';
import { type AnyFunction, patch } from './patch.js';

let watchers = 0;
let restore = () => {};

/** Returns the way to stop watching, which is to be used once. */
export function watchEarlyMounts(): () => void {
  if (watchers === 0) restore = guard(patchBind) ?? restore;
  watchers++;
  return () => {
    if (--watchers === 0) guard(restore);
  };
}

function patchBind(): (() => void) | undefined {
  const descriptor = Object.getOwnPropertyDescriptor(Function.prototype, 'bind');
  if (!descriptor?.configurable) return undefined;
  const original: AnyFunction = descriptor.value;
  function bind(this: AnyFunction, ...args: unknown[]) {
    // A module that is loaded meanwhile may keep this function for good.
    if (watchers > 0) guard(() => noticeMount(this, args[0]));
    return Reflect.apply(original, this, args);
  }
  patch(Function.prototype, 'bind', () => bind);
  return () => {
    if (Function.prototype.bind === bind) Object.defineProperty(Function.prototype, 'bind', descriptor);
  };
}

function noticeMount(method: AnyFunction | undefined, holder: unknown): void {
  if (method?.name === 'getAgentCard' && isObject(holder) && 'agentExecutor' in holder) hostHandler(holder);
}
