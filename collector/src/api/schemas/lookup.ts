import { type Static, Type } from 'typebox';
import { ConversationSummary } from './conversations.js';

export const LookupQuery = Type.Object({
  id: Type.String({
    minLength: 1,
    maxLength: 1000,
    description:
      "A trace, task, context, message or session id, or the start of one; a call or finding id; a `traceparent`; or the address of a conversation's page",
  }),
});

export const Lookup = Type.Object({
  items: Type.Array(ConversationSummary, {
    description: 'Up to 10, newest first. Those with the whole id or, if there are none, those with its start',
  }),
  cutShort: Type.Boolean({ description: 'There may be others' }),
});
export type Lookup = Static<typeof Lookup>;
