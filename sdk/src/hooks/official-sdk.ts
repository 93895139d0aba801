/**
 * Finds each copy of @a2a-js/sdk's server module that the process loads, under any name and as ESM or CommonJS, and
 * hooks its request handler. Loader hooks could too, but they cost every process a thread, and come too late when the
 * preload is an `import` in the agent's own file.
 */
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { guard } from '../record/guard.js';
import { attempt } from '../wire/json.js';
import { watchEarlyMounts } from './early-mounts.js';
import { hookHandler } from './handler.js';

const SERVER_MODULE = /[\\/]node_modules[\\/].*a2a.*[\\/]dist[\\/]server[\\/]index\.c?js(\?.*)?$/;
/** Start-up needs a handful. Code that names the global in a loop should not pay for a stack each time. */
const MAX_WATCHED_READS = 500;

const appRequire = () => createRequire(resolve(process.argv[1] ?? join(process.cwd(), 'index.js')));

let found = false;

/** The module's event bus extends the global `EventTarget`, so the module names itself by reading that as it loads. */
export function watchForOfficialSdk(): void {
  // The module may have been loaded already, by the file that now starts the SDK.
  setImmediate(watchEarlyMounts()).unref();
  const original = Object.getOwnPropertyDescriptor(globalThis, 'EventTarget');
  if (!original?.configurable || !original.value) return;
  let reads = 0;
  const restore = (value: unknown) => Object.defineProperty(globalThis, 'EventTarget', { ...original, value });
  function get() {
    if (++reads >= MAX_WATCHED_READS) restore(original?.value);
    const file = attempt(() => callerFile(get));
    if (file && SERVER_MODULE.test(file)) {
      const stopWatching = watchEarlyMounts();
      // By the next microtask the module has run to its end.
      queueMicrotask(() => void Promise.resolve(guard(() => hookModule(file))).then(stopWatching));
    }
    return original?.value;
  }
  Object.defineProperty(globalThis, 'EventTarget', { configurable: true, enumerable: false, get, set: restore });
}

/** For a module that was loaded before the watch began, or is so old that its bus is an EventEmitter. */
export function lookForOfficialSdk(): void {
  if (found) return;
  const require = appRequire();
  for (const file of Object.keys(require.cache)) if (SERVER_MODULE.test(file)) hookModule(file);
  const commonJs = found ? undefined : attempt(() => require.resolve('@a2a-js/sdk/server'));
  if (commonJs) hookModule(pathToFileURL(commonJs.replace(/\.cjs$/, '.js')).href);
}

function callerFile(callee: () => unknown): string | undefined {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.stackTraceLimit = 1;
    Error.prepareStackTrace = (_, frames) => frames[0]?.getFileName();
    const holder: { stack?: string } = {};
    Error.captureStackTrace(holder, callee);
    return holder.stack;
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** `file` is a URL for ESM, and a path for CommonJS. */
function hookModule(file: string): Promise<void> | undefined {
  found = true;
  const required = appRequire().cache[file.startsWith('file:') ? fileURLToPath(file) : file];
  if (required) {
    hookExports(required.exports);
    return undefined;
  }
  return import(/* webpackIgnore: true */ /* @vite-ignore */ file).then(hookExports).catch(() => {
    // Calls are still recorded from HTTP, without their executions.
  });
}

function hookExports(exports: { DefaultRequestHandler?: { prototype: object } }): void {
  if (exports.DefaultRequestHandler) hookHandler(exports.DefaultRequestHandler.prototype);
}
