// A preload that sets this process's wall clock BENCH_SKEW_MS ahead, as on a machine whose clock is wrong.
import { syncBuiltinESMExports } from 'node:module';
import threads from 'node:worker_threads';

function shiftClock(skewMs) {
  const realNow = Date.now;
  Date.now = () => realNow() + skewMs;
  globalThis.Date = new Proxy(Date, {
    construct: (target, args, subclass) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], subclass),
  });
  Object.defineProperty(performance, 'timeOrigin', { value: performance.timeOrigin + skewMs });
}

const skewMs = Number(process.env.BENCH_SKEW_MS);
shiftClock(skewMs);

// The SDK's delivery thread runs no preloads, and has to share its process's clock.
threads.Worker = class extends threads.Worker {
  constructor(source, options) {
    super(options?.eval ? `(${shiftClock})(${skewMs});${source}` : source, options);
  }
};
syncBuiltinESMExports();
