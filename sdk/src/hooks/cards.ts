import { type Card, decodeCard } from '../wire/card.js';
import { objectField } from '../wire/json.js';

const decoded = new WeakMap<object, Card | undefined>();

/** The card that an official client or handler holds. */
export function heldCard(holder: object): Card | undefined {
  const card = objectField(holder, 'agentCard');
  if (card && !decoded.has(card)) decoded.set(card, decodeCard(card));
  return card && decoded.get(card);
}
