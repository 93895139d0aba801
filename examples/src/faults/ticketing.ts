// Dies in the middle of a large order, as it would at the hands of the out-of-memory killer.

import { setTimeout as sleep } from 'node:timers/promises';
import { serveAgent } from '../lib/agent.js';
import { text, textOf } from '../lib/messages.js';

const MOST_IT_SURVIVES = 10;
const PRINT_MS = 600;

await serveAgent({
  name: 'ticketing',
  description: 'Issues tickets.',
  async handle(turn) {
    const count = Number(/\d+/.exec(textOf(turn.parts))?.[0] ?? 1);
    turn.working(`Issuing ${count} tickets.`);
    for (let seat = 1; seat <= count; seat++) {
      if (seat > MOST_IT_SURVIVES) process.kill(process.pid, 'SIGKILL');
      turn.artifact('tickets', [text(`Coach 7, seat ${seat}\n`)], { append: seat > 1, lastChunk: seat === count });
      await sleep(PRINT_MS);
    }
    turn.complete();
  },
});
