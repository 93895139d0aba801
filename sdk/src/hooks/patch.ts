// biome-ignore lint/suspicious/noExplicitAny: a patch passes on whatever it is given
export type AnyFunction = (this: any, ...args: any[]) => any;

/** Replaces a method, own or inherited, in a way that listing or copying the object's properties does not show. */
export function patch(holder: object, name: string, wrap: (original: AnyFunction) => AnyFunction): void {
  const original = Reflect.get(holder, name);
  if (typeof original !== 'function') return;
  const enumerable = Object.getOwnPropertyDescriptor(holder, name)?.enumerable ?? false;
  Object.defineProperty(holder, name, { value: wrap(original), enumerable, writable: true, configurable: true });
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';
}
