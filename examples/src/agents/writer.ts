// Streams its draft a few words at a time, as a model would.

import { TOPICS } from '../data/topics.js';
import { serveAgent } from '../lib/agent.js';
import { dataOf, text } from '../lib/messages.js';
import { askModel } from '../lib/model.js';
import { think } from '../lib/think.js';

const MODEL = { provider: 'anthropic', name: 'claude-sonnet-4-5', instructionTokens: 2400 };
const SEGMENTS_PER_CHUNK = 10;

await serveAgent({
  name: 'writer',
  description: 'Turns research notes into a short draft.',
  async handle(turn) {
    const notes = dataOf<{ title: string; objection?: string }>(turn.parts);
    const topic = TOPICS.find(({ title }) => title === notes?.title);
    if (!topic) return turn.reject('I write only from research notes. Send them as a data part.');

    turn.working();
    const draft = notes?.objection && topic.revision ? `${topic.draft} ${topic.revision.addition}` : topic.draft;
    const segments = [...new Intl.Segmenter(topic.language, { granularity: 'word' }).segment(draft)];
    await askModel(MODEL, notes, async () => {
      await think(350);
      for (let start = 0; start < segments.length && !turn.canceled; start += SEGMENTS_PER_CHUNK) {
        const end = start + SEGMENTS_PER_CHUNK;
        const words = segments.slice(start, end).map(({ segment }) => segment);
        turn.artifact('draft', [text(words.join(''))], { append: start > 0, lastChunk: end >= segments.length });
        await think(90);
      }
      return draft;
    });
    turn.complete();
  },
});
