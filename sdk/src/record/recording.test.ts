import { expect, test } from 'vitest';
import { Recording } from './recording.js';
import { newSpanIds } from './trace-context.js';

const stream = () => new Recording('call', 'client', 'SendStreamingMessage', { ids: newSpanIds(), agent: {} });

test('news is what has changed since it was last taken', () => {
  const recording = stream();
  recording.set({ same: 1, changed: 1 });
  recording.takeNews();
  recording.set({ same: 1, changed: 2, absent: undefined });
  expect(recording.takeNews()).toEqual({ attributes: { changed: 2 }, chunks: [] });
});

test('an endless stream is counted in full, but only its states are still kept', () => {
  const recording = stream();
  const megabyte = 'x'.repeat(1024 * 1024);
  for (let n = 0; n < 50; n++) recording.addChunk(() => megabyte, false);
  recording.addChunk(() => 'completed', true);
  const { attributes, chunks } = recording.takeNews();
  expect(attributes['a2ascope.chunk.count']).toBe(51);
  expect(chunks.map((chunk) => chunk.index)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 50]);
});
