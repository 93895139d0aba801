/** Chunks are timed as they are read, so a caller whose event loop is held up sees a stream arrive in one burst. */

import { isStreaming } from '../wire/model.js';
import { Attr } from '../wire/telemetry.js';
import { now, type Recording } from './recording.js';

const WORTH_NOTING_MS = 500;

/** Marks the streams that were being read while a timer ran `lateMs` late. */
export function noteBlocked(recordings: Iterable<Recording>, lateMs: number): void {
  if (lateMs < WORTH_NOTING_MS) return;
  for (const recording of recordings) {
    if (recording.side !== 'client' || !isStreaming(recording.attributes[Attr.method])) continue;
    const blockedMs = Math.round(Math.min(lateMs, now() - recording.startTime));
    const longestMs = Number(recording.attributes[Attr.blockedMs] ?? WORTH_NOTING_MS);
    if (blockedMs >= longestMs) recording.set({ [Attr.blockedMs]: blockedMs });
  }
}
