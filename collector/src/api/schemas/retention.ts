import { type Static, Type } from 'typebox';
import { Nullable, Time } from './common.js';

const Limit = (description: string) => Nullable(Type.Number({ description: `${description}; null when it is off` }));

export const Retention = Type.Object({
  retentionMs: Limit('How long conversations, traces, logs and metric points are kept'),
  historyRetentionMs: Limit('How long figures, findings and alerts are kept'),
  abandonAfterMs: Limit('How long a silent conversation counts as open'),
  maxBytes: Limit("The cap on the store's size"),
  bytes: Type.Integer({ description: "What the store's files take on the disk" }),
  overCap: Type.Boolean({ description: 'Pinned and open conversations keep the store over its cap' }),
  erasing: Type.Boolean({ description: 'The files may still hold remnants of a deleted conversation' }),
});
export type Retention = Static<typeof Retention>;

export const RemovalReason = Type.Enum(['expired', 'deleted'], { description: 'Why the records are gone' });

export const Keeping = Type.Object({
  id: Type.String(),
  pinned: Type.Boolean({ description: 'Retention leaves it alone' }),
  removed: Nullable(Type.Object({ reason: RemovalReason, at: Time })),
});
export type Keeping = Static<typeof Keeping>;

export const Deletion = Type.Object({
  id: Type.String(),
  traceIds: Type.Array(Type.String()),
  erased: Type.Boolean({
    description: 'No file holds a remnant of it. If false, that is so once `erasing` of /retention is false',
  }),
});
export type Deletion = Static<typeof Deletion>;
