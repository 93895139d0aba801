// Usage: npm run bench:scaling [-- --only open|long] [--rounds N] [--shape WORD]
// What a real collector pays for ten times the open calls, and for a conversation ten times as long.

import { cpus, loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { printTargets } from '../support/figures.js';
import { measureLongConversations } from './long-conversations.js';
import { measureOpenCalls } from './open-calls.js';

const { values } = parseArgs({
  options: {
    only: { type: 'string' },
    rounds: { type: 'string', default: '2' },
    shape: { type: 'string', default: '' },
  },
});
const rounds = Number(values.rounds);
if (![undefined, 'open', 'long'].includes(values.only) || !Number.isInteger(rounds) || rounds < 1) {
  console.error('--only takes open or long, and --rounds a whole number from 1');
  process.exit(2);
}

console.log(
  `${cpus().length} cores of ${cpus()[0]?.model.trim()}, Node ${process.versions.node}, load ${loadavg()[0]?.toFixed(1)}\n`,
);
printTargets([
  ...(values.only === 'long' ? [] : await measureOpenCalls(rounds)),
  ...(values.only === 'open' ? [] : await measureLongConversations(values.shape)),
]);
