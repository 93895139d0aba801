// Passes each request to the desk that it is for. All that goes wrong there reaches the user as a bare apology.

import { serveAgent } from '../lib/agent.js';
import { consult } from '../lib/consult.js';
import { text, textOf } from '../lib/messages.js';
import { think } from '../lib/think.js';
import { fares, hotels, loyalty, support, translator } from './desks.js';

const CONDITIONS = Array.from(
  { length: 240 },
  (_, index) =>
    `Article ${index + 1}. A ticket for route ${100 + index} is valid only on the day and train shown on it.`,
).join('\n');

function delegate(question: string): Promise<string> {
  if (/hotel/i.test(question)) return consult(hotels, [text(question)]);
  if (/points/i.test(question)) return consult(loyalty, [text(question)]);
  if (/fare/i.test(question)) return consult(fares, [text(question)]);
  if (/translate/i.test(question)) return consult(translator, [text(`${question}\n\n${CONDITIONS}`)]);
  return consult(support, [text(question)]);
}

await serveAgent({
  name: 'concierge',
  description: "Answers a traveller's questions with the help of other agents.",
  async handle(turn) {
    turn.working();
    await think(200);
    try {
      turn.complete(await delegate(textOf(turn.parts)));
    } catch {
      turn.fail('Sorry, something went wrong. Please try again later.');
    }
  },
});
