import { type Static, Type } from 'typebox';
import { Nullable } from './common.js';

export const Finding = Type.Object({
  id: Type.String(),
  kind: Type.String(),
  status: Type.Enum(['open', 'resolved', 'withdrawn']),
  confidence: Type.Enum(['confirmed', 'suspected']),
  causeId: Nullable(Type.String()),
  agent: Nullable(Type.String()),
  summary: Type.String(),
  fix: Type.String(),
});
export type Finding = Static<typeof Finding>;
