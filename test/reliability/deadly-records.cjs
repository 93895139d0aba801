// Preloaded into a collector. It stands in for a defect: a worker dies on one request, its monitor on one message,
// and the whole process on another.
const { isMainThread } = require('node:worker_threads');

const { parse } = JSON;
const isInMonitor = () => /[\\/]monitor[\\/]/.test(new Error().stack);

if (!isMainThread) {
  Error.stackTraceLimit = 100;
  JSON.parse = (text, reviver) => {
    if (/"deadlyRequest"/.test(text) || (/"messageId":"deadly"/.test(text) && isInMonitor())) process.exit(7);
    if (/"messageId":"lethal"/.test(text) && isInMonitor()) process.kill(process.pid, 'SIGKILL');
    return parse(text, reviver);
  };
}
