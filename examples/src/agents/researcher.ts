// Slow work over the REST binding. The coordinator polls it.

import { topicOf } from '../data/topics.js';
import { serveAgent } from '../lib/agent.js';
import { data, textOf } from '../lib/messages.js';
import { askModel } from '../lib/model.js';
import { think } from '../lib/think.js';

const MODEL = { provider: 'gcp.gemini', name: 'gemini-2.5-flash', instructionTokens: 5200 };

await serveAgent({
  name: 'researcher',
  description: 'Finds the facts for a piece of writing in the company archive.',
  prefers: 'HTTP+JSON',
  async handle(turn) {
    turn.working('Searching the archive.');
    await think(700);
    const topic = topicOf(textOf(turn.parts));
    if (!topic) return turn.fail('The archive has nothing on this subject, and I will not make it up.');

    turn.working(`Checking ${topic.facts.length} facts against their sources.`);
    await askModel(MODEL, topic.facts, () => think(600).then(() => topic.facts));
    turn.artifact('notes', [data({ title: topic.title, facts: topic.facts })]);
    turn.complete();
  },
});
