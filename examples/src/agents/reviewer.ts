// Takes a draft as a file. The coordinator hears its verdict by push notification.

import { TOPICS } from '../data/topics.js';
import { serveAgent } from '../lib/agent.js';
import { askModel } from '../lib/model.js';
import { think } from '../lib/think.js';

const MODEL = { provider: 'openai', name: 'gpt-4o', instructionTokens: 1500 };

const APPROVAL = {
  en: 'Approved. Every figure matches the notes.',
  fr: 'Approved. Les chiffres correspondent aux notes et le ton est juste.',
  ja: 'Approved. 数字は資料と一致しており、敬語も適切です。',
};

await serveAgent({
  name: 'reviewer',
  description: 'Checks a draft for accuracy and for claims that cannot be backed up.',
  async handle(turn) {
    const [bytes] = turn.parts.flatMap(({ content }) => (content?.$case === 'raw' ? [content.value] : []));
    if (!bytes) return turn.reject('Attach the draft as a file.');
    // Typed as a Buffer, but the SDK hands over a plain Uint8Array.
    const draft = new TextDecoder().decode(bytes);

    turn.working();
    await askModel(MODEL, draft, () => think(700).then(() => APPROVAL.en));
    if (draft.includes('guaranteed')) {
      return turn.reject('"Guaranteed to be the most generous" is a claim that nothing in the notes supports.');
    }
    const topic = TOPICS.find(({ title }) => draft.includes(title));
    const needsWork = topic?.revision && !draft.includes(topic.revision.addition);
    turn.complete(needsWork ? `Changes needed. ${topic.revision?.objection}` : APPROVAL[topic?.language ?? 'en']);
  },
});
