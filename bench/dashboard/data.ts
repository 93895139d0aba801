import { script } from '../../test/browser/script.js';
import { send } from '../../test/browser/telemetry.js';
import { seeded } from '../false-alarms/random.js';

export const CALLS = 5000;
export const MESSAGE_BYTES = 1_000_000;
export const AGENTS = 100;

const WORKERS = ['search', 'billing', 'stock', 'shipping', 'fraud', 'pricing', 'support'];
const WORDS = 'order parcel refund invoice customer warehouse late paid address courier stock total'.split(' ');

const random = seeded(1, 'dashboard');
const pick = <Item>(items: Item[]) => items[Math.floor(random(0, items.length))] as Item;
const sentence = (words: number) => `${Array.from({ length: words }, () => pick(WORDS)).join(' ')}.`;

/** A supervisor and its workers, in an order with few repeats, so that the diagram can fold next to nothing. */
export function longConversation() {
  const { traceId, spans, actor } = script();
  const supervisor = actor('user').asks('supervisor', [0, CALLS * 50], 'Check every order of today.');
  for (let call = 1; call < CALLS; call++) {
    const reply = [
      [{ text: sentence(30) }],
      [{ text: `**Order ${call}**\n\n- ${sentence(6)}\n- ${sentence(9)}` }],
      [{ data: { order: call, lines: [sentence(2), sentence(3)], paid: true } }],
    ][call % 3];
    supervisor.asks(pick(WORKERS), [call * 50 - 40, 40], `Check order ${call}: ${sentence(8)}`, reply);
  }
  return { traceId, spans };
}

export function longMessage() {
  let text = '';
  while (text.length < MESSAGE_BYTES) text += `${sentence(60)}\n\n`;
  return send({ parts: [{ text: 'Send the whole report.' }], reply: [{ text: text.slice(0, MESSAGE_BYTES) }] });
}

/** Each agent is called by up to two earlier ones. */
export function manyAgents() {
  const names = Array.from({ length: AGENTS }, (_, index) => `agent-${index + 1}`);
  return names.slice(1).flatMap((callee, index) =>
    [...new Set([names[Math.floor(index / 3)], pick(names.slice(0, index + 1))])].flatMap((caller) => {
      const { spans, actor } = script(Date.now() - 1000);
      actor(caller as string).asks(callee, [0, 40], sentence(8));
      return spans;
    }),
  );
}
