// Hands a brief to three agents, and follows each in a different way: by polling, by stream and by push.

import { setTimeout as sleep } from 'node:timers/promises';
import { TaskState, type TaskStatus } from '@a2a-js/sdk';
import express from 'express';
import { serveAgent } from '../lib/agent.js';
import { createInbox } from '../lib/inbox.js';
import { asTask, data, dataOf, file, isRunning, request, text, textOf } from '../lib/messages.js';
import { peer } from '../lib/peer.js';
import type { Turn } from '../lib/turn.js';

const POLL_INTERVAL_MS = 600;
const MAX_DRAFTS = 2;

const researcher = peer('RESEARCHER_URL');
const writer = peer('WRITER_URL');
const reviewer = peer('REVIEWER_URL');
const inbox = createInbox();

interface Notes {
  title: string;
  facts: string[];
}

/** A peer's task did not complete. That is an outcome to report, where any other error is a fault. */
class Setback extends Error {}

function expectCompleted(agent: string, status: TaskStatus | undefined): void {
  if (status?.state === TaskState.TASK_STATE_COMPLETED) return;
  throw new Setback(`The ${agent} stopped: ${textOf(status?.message?.parts) || 'no reason given'}`);
}

async function research(brief: string, turn: Turn): Promise<Notes> {
  const client = await researcher();
  const question = request([text(`Find the facts for this brief: ${brief}`)], {
    configuration: { returnImmediately: true },
  });
  let task = asTask(await client.sendMessage(question));
  while (isRunning(task.status)) {
    await sleep(POLL_INTERVAL_MS);
    task = await client.getTask({ tenant: '', id: task.id });
    if (turn.canceled && isRunning(task.status)) {
      task = await client.cancelTask({ tenant: '', id: task.id, metadata: undefined });
    }
  }
  expectCompleted('researcher', task.status);
  const notes = dataOf<Notes>(task.artifacts[0]?.parts);
  if (!notes) throw new Setback('The researcher sent no notes.');
  return notes;
}

async function write(brief: string, notes: Notes, objection?: string): Promise<string> {
  const client = await writer();
  const parts = [text(objection ? `Please revise the draft. ${objection}` : brief), data({ ...notes, objection })];
  let draft = '';
  let status: TaskStatus | undefined;
  for await (const { payload } of client.sendMessageStream(request(parts))) {
    if (payload?.$case === 'artifactUpdate') draft += textOf(payload.value.artifact?.parts);
    if (payload?.$case === 'statusUpdate') status = payload.value.status;
  }
  expectCompleted('writer', status);
  return draft;
}

async function review(markdown: string, webhookUrl: string): Promise<string> {
  const client = await reviewer();
  const parts = [text('Is this ready to publish?'), file('draft.md', 'text/markdown', markdown)];
  const status = await inbox.outcomeOf((token) => {
    const configuration = { returnImmediately: true, taskPushNotificationConfig: { url: webhookUrl, token } };
    return client.sendMessage(request(parts, { configuration }));
  });
  expectCompleted('reviewer', status);
  return textOf(status.message?.parts);
}

async function produce(brief: string, turn: Turn, webhookUrl: string): Promise<void> {
  turn.working('Gathering the facts.');
  const notes = await research(brief, turn);
  let objection: string | undefined;
  for (let drafts = 0; drafts < MAX_DRAFTS && !turn.canceled; drafts++) {
    turn.working(objection ? 'Revising the draft.' : 'Writing a draft.');
    const draft = await write(brief, notes, objection);
    const markdown = `# ${notes.title}\n\n${draft}\n`;
    const verdict = await review(markdown, webhookUrl);
    if (verdict.startsWith('Approved')) {
      turn.artifact('article', [text(draft), file('article.md', 'text/markdown', markdown)]);
      return turn.complete();
    }
    objection = verdict.replace('Changes needed. ', '');
  }
  turn.fail(`The reviewer still objects: ${objection}`);
}

await serveAgent({
  name: 'coordinator',
  description: 'Gets a short piece researched, written and reviewed.',
  app: express().use('/pushes', inbox.router),
  async handle(turn, url) {
    const brief = textOf(turn.openingParts);
    const namesAudience = /\b(for|pour)\b|向け/.test(brief);
    if (!namesAudience && !turn.isAnswer) return turn.ask('Happy to. Who will be reading it?');
    try {
      await produce(turn.isAnswer ? `${brief} Readers: ${textOf(turn.parts)}` : brief, turn, `${url}/pushes`);
    } catch (error) {
      if (!(error instanceof Setback)) throw error;
      turn.fail(error.message);
    }
  },
});
