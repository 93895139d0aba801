import type { Rule } from '../../rule.js';
import { abandonedWork } from './abandoned-work.js';
import { artifactCorrupt } from './artifact-corrupt.js';
import { cancelIgnored } from './cancel-ignored.js';
import { pushUndelivered } from './push-undelivered.js';
import { streamBroken } from './stream-broken.js';
import { streamBuffered } from './stream-buffered.js';

export const DELIVERY_RULES: readonly Rule[] = [
  streamBuffered,
  streamBroken,
  abandonedWork,
  cancelIgnored,
  pushUndelivered,
  artifactCorrupt,
];
