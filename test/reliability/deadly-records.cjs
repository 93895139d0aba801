// Preloaded into a collector. It stands in for a defect: a worker dies on one request, and its monitor on one message.
const { isMainThread } = require('node:worker_threads');

const { parse } = JSON;
const isInMonitor = () => /[\\/]monitor[\\/]/.test(new Error().stack);

if (!isMainThread) {
  Error.stackTraceLimit = 100;
  JSON.parse = (text, reviver) => {
    if (/"deadlyRequest"/.test(text) || (/"messageId":"deadly"/.test(text) && isInMonitor())) process.exit(7);
    return parse(text, reviver);
  };
}
