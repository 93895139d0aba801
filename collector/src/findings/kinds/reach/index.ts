import type { Rule } from '../../rule.js';
import { agentUnreachable } from './agent-unreachable.js';
import { authFailure } from './auth-failure.js';
import { cardInvalid } from './card-invalid.js';
import { cardUnreachableUrl } from './card-unreachable-url.js';
import { rateLimited } from './rate-limited.js';
import { retryStorm } from './retry-storm.js';
import { unadvertisedTarget } from './unadvertised-target.js';
import { versionMismatch } from './version-mismatch.js';

export const REACH_RULES: readonly Rule[] = [
  versionMismatch,
  cardInvalid,
  cardUnreachableUrl,
  unadvertisedTarget,
  authFailure,
  rateLimited,
  retryStorm,
  agentUnreachable,
];
