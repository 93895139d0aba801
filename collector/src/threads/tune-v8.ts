import { setFlagsFromString } from 'node:v8';

/** For the whole process. Call it before the workers start. */
export function tuneV8(): void {
  // Where memory is plentiful, V8 lets a busy heap grow to four times what is in use.
  setFlagsFromString('--heap-growing-percent=100');
  // Each full collection drops the optimised code of callbacks, and Node 20 compiles it again at too great a cost.
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--max-inlined-bytecode-size-cumulative=250');
}
