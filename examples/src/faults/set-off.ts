// Plays the user whose one request runs into a fault: `node set-off.js deadlock`.

import { setTimeout as sleep } from 'node:timers/promises';
import { TaskState } from '@a2a-js/sdk';
import { request, text, textOf } from '../lib/messages.js';
import { peer } from '../lib/peer.js';

/** An exit waits at most 2 s for telemetry, which on a busy machine is too little for a process this young. */
const LINGER_MS = 4000;

const STORIES = new Map([
  ['deadlock', { to: 'BOOKING_URL', says: 'Book two berths on the night train to Vienna.' }],
  ['loop', { to: 'CONCIERGE_URL', says: 'My train was three hours late. Can I have a refund?' }],
  ['crash', { to: 'TICKETING_URL', says: 'Issue 48 tickets for the school trip to Salzburg.' }],
  ['recovery', { to: 'TICKETING_URL', says: 'Issue 2 tickets to Salzburg for the teachers.' }],
  ['card', { to: 'CONCIERGE_URL', says: 'Find me a hotel near the station in Vienna.' }],
  ['401', { to: 'CONCIERGE_URL', says: 'How many points do I have?' }],
  ['429', { to: 'CONCIERGE_URL', says: 'What is the cheapest fare to Prague on Friday?' }],
  ['overflow', { to: 'CONCIERGE_URL', says: 'Translate the conditions of carriage into German.' }],
]);

const story = STORIES.get(process.argv[2] ?? '');
if (!story) {
  console.error(`Name one of: ${[...STORIES.keys()].join(', ')}`);
  process.exit(2);
}

try {
  const client = await peer(story.to)();
  for await (const { payload } of client.sendMessageStream(request([text(story.says)]))) {
    const status = payload?.$case === 'statusUpdate' ? payload.value.status : undefined;
    if (status) console.log(TaskState[status.state], textOf(status.message?.parts));
  }
} catch (error) {
  console.log(`The call failed: ${(error as Error).message}`);
}
await sleep(LINGER_MS);
