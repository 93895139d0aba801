// Plays the users: asks the travel agent and the coordinator for things, until it is stopped.

import { setTimeout as sleep } from 'node:timers/promises';
import { type Task, TaskState } from '@a2a-js/sdk';
import { EVERYDAY_VISITS, OPENING_VISITS, type Visit } from './data/visits.js';
import { requireUrl } from './lib/listen.js';
import { asTask, request, text } from './lib/messages.js';
import { peer } from './lib/peer.js';
import { think } from './lib/think.js';

const OPENING_GAP_MS = 700;
const EVERYDAY_GAP_MS = 4000;

const travelUrl = requireUrl('TRAVEL_URL');
const coordinator = peer('COORDINATOR_URL');

async function askTravel(prompt: string): Promise<string> {
  const response = await fetch(`${travelUrl}/prompt`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ prompt }),
  });
  return response.text();
}

async function askCoordinator({ brief, answer, cancels }: Visit & { to: 'coordinator' }): Promise<string> {
  const client = await coordinator();
  if (cancels) {
    const started = asTask(
      await client.sendMessage(request([text(brief)], { configuration: { returnImmediately: true } })),
    );
    await think(300);
    await client.cancelTask({ tenant: '', id: started.id, metadata: undefined });
    return 'canceled';
  }

  let task: Task | undefined;
  let state = TaskState.TASK_STATE_UNSPECIFIED;
  const say = async (words: string) => {
    for await (const { payload } of client.sendMessageStream(request([text(words)], { task }))) {
      if (payload?.$case === 'task') task = payload.value;
      if (payload?.$case === 'statusUpdate') state = payload.value.status?.state ?? state;
    }
    return state;
  };
  if ((await say(brief)) === TaskState.TASK_STATE_INPUT_REQUIRED && answer) {
    await think(1500);
    await say(answer);
  }
  return TaskState[state];
}

/** Returns at once, so that visits overlap as real ones do. */
function play(visit: Visit): void {
  const outcome = visit.to === 'travel' ? askTravel(visit.prompt) : askCoordinator(visit);
  outcome.then(
    (result) => console.log(`${visit.to}: ${result}`),
    (error) => console.error(`${visit.to}: ${error.message}`),
  );
}

for (const visit of OPENING_VISITS) {
  play(visit);
  await sleep(OPENING_GAP_MS);
}
for (;;) {
  await think(EVERYDAY_GAP_MS);
  const visits = Math.random() < 0.2 ? OPENING_VISITS : EVERYDAY_VISITS;
  play(visits[Math.floor(Math.random() * visits.length)] as Visit);
}
