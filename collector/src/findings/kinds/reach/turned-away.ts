import type { Call } from '../../../model/calls.js';
import type { Scene } from '../../rule.js';
import { isRefused } from './auth-failure.js';
import { mismatchOf } from './version-mismatch.js';

/** Refused at the door, so that no task failed. The kinds here judge it, and know of retries in other conversations. */
export function wasTurnedAway(scene: Scene, call: Call): boolean {
  return !call.execution && (isRefused(call) || call.httpStatus === 429 || mismatchOf(scene, call) !== undefined);
}
