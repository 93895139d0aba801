// `npm start`: set-up, then `a2ascope demo` with any further flags.

import './setup.js';

// npm passes a signal only to the shell that it started, and some shells die without passing it on.
const shell = process.ppid;
const watch = setInterval(() => {
  if (process.ppid === shell) return;
  clearInterval(watch);
  process.kill(process.pid, 'SIGTERM');
}, 500).unref();

process.argv.splice(2, 0, 'demo');
await import('../collector/bin/a2ascope.js');
