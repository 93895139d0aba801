import { type Static, Type } from 'typebox';

export const ROLES = ['ingest', 'read', 'admin'] as const;
export type Role = (typeof ROLES)[number];

export const Session = Type.Object({
  tokenRequired: Type.Boolean({ description: 'False when the collector has no tokens' }),
  roles: Type.Array(Type.Enum(ROLES), { description: "What this request's token or cookie may do" }),
});
export type Session = Static<typeof Session>;

export const Login = Type.Object({ token: Type.String({ maxLength: 4096 }) }, { additionalProperties: false });
