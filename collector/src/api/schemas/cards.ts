import { type Static, Type } from 'typebox';
import { Nullable, Time } from './common.js';

export const CardVersion = Type.Object(
  {
    id: Type.String(),
    fetchedFrom: Type.String(),
    firstSeenAt: Time,
    lastSeenAt: Time,
    current: Type.Boolean({ description: 'Whether it is the latest at that address' }),
    protocolVersion: Type.String(),
    version: Nullable(Type.String({ description: "The agent's own release" })),
    endpoints: Type.Array(Type.Object({ url: Type.String(), binding: Type.String(), protocolVersion: Type.String() })),
    problems: Type.Array(Type.Object({ level: Type.Enum(['error', 'warning', 'note']), message: Type.String() })),
    changes: Type.Array(
      Type.Object({ path: Type.String(), before: Nullable(Type.String()), after: Nullable(Type.String()) }),
      { description: 'Against the version before it at that address, as JSON; null where the field was absent' },
    ),
    card: Type.Unknown(),
  },
  { description: 'One card, for as long as an address served it unchanged' },
);
export type CardVersion = Static<typeof CardVersion>;
