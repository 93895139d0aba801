// Half of a deadlock: it keeps its only worker while it calls billing, which calls back.

import { serveAgent } from '../lib/agent.js';
import { consult } from '../lib/consult.js';
import { data, text, textOf } from '../lib/messages.js';
import { peer } from '../lib/peer.js';
import { think } from '../lib/think.js';
import { createWorker } from '../lib/worker.js';

/** Longer than billing's, so that billing is the one that gives up. */
const TIMEOUT_MS = 150_000;

const billing = peer('BILLING_URL');
const worker = createWorker();

await serveAgent({
  name: 'booking',
  description: 'Reserves seats and berths.',
  handle: (turn, url) =>
    worker(async () => {
      const isQuestion = textOf(turn.parts).endsWith('?');
      turn.working(isQuestion ? undefined : 'Holding berths 41 and 42.');
      await think(300);
      if (isQuestion) return turn.complete('Booking NT-204 is at the Saver fare.');
      const receipt = await consult(billing, [text('Charge booking NT-204.'), data({ bookedBy: url })], TIMEOUT_MS);
      turn.complete(`Berths 41 and 42 are yours. ${receipt}`);
    }),
});
