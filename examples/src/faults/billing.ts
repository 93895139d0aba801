// The other half: it keeps its only worker while it asks booking, whose worker is waiting for it.

import { serveAgent } from '../lib/agent.js';
import { consult } from '../lib/consult.js';
import { dataOf, text } from '../lib/messages.js';
import { peerAt } from '../lib/peer.js';
import { think } from '../lib/think.js';
import { createWorker } from '../lib/worker.js';

/** What ends the deadlock if nobody breaks it. */
const TIMEOUT_MS = 120_000;

const worker = createWorker();

await serveAgent({
  name: 'billing',
  description: 'Takes payment for a booking.',
  handle: (turn) =>
    worker(async () => {
      const bookedBy = dataOf<{ bookedBy?: string }>(turn.parts)?.bookedBy;
      if (!bookedBy) return turn.reject('Say which agent holds the booking.');
      turn.working('Checking the fare before I charge the card.');
      await think(300);
      try {
        const fare = await consult(peerAt(bookedBy), [text('Which fare is booking NT-204 at?')], TIMEOUT_MS);
        turn.complete(`Paid. ${fare}`);
      } catch {
        turn.complete('I could not confirm the fare, so you will pay on board.');
      }
    }),
});
