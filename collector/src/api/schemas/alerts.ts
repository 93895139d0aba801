import { Type } from 'typebox';
import { Nullable } from './common.js';

export const Alert = Type.Object({ id: Type.String(), agent: Nullable(Type.String()), summary: Type.String() });
