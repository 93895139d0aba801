/** Long conversations, each as the requests in which it arrives. */

import { chat, copied, inside } from '../../test/collector/host-spans.js';
import { type Export, progressExport, spansExport } from '../../test/support/otlp-json.js';
import {
  artifactUpdate,
  type CallSpec,
  call,
  execution,
  newSpanId,
  root,
  span,
  statusUpdate,
  type TestSpan,
  task,
} from '../../test/support/telemetry.js';
import { together } from './open-fleet.js';

export interface Shape {
  name: string;
  /** Of the short one. */
  length: number;
  /** `traceId` opens it. */
  make(length: number, pieces: number): { traceId: string; requests: Export[] };
}

const [planner, worker] = [{ name: 'planner' }, { name: 'worker' }];

function inPieces(spans: TestSpan[], pieces: number): ReturnType<Shape['make']> {
  const at = (piece: number): number => Math.round((piece * spans.length) / pieces);
  const requests = Array.from({ length: pieces }, (_, piece) => spansExport(spans.slice(at(piece), at(piece + 1))));
  return { traceId: (spans[0] as TestSpan).traceId, requests };
}

const inOrder = (length: number) => Array.from({ length }, (_, index) => index);

/** `more` gives the spans that follow from a call's server side. */
function underRoot(
  specOf: (index: number, id: string) => Partial<CallSpec>,
  more: (server: TestSpan, taskId: string) => TestSpan[] = () => [],
): Shape['make'] {
  return (length, pieces) => {
    const under = root(planner, 0, length * 10 + 100);
    const spans = inOrder(length).flatMap((index) => {
      const spec = { taskId: under.spanId, ...specOf(index, under.spanId) };
      const made = call({
        from: planner,
        to: worker,
        at: index * 10 + 1,
        tookMs: 8,
        under,
        text: `job ${index}`,
        ...spec,
      });
      return [...made.spans, ...more(made.server, spec.taskId)];
    });
    return inPieces([under, ...spans], pieces);
  };
}

export const SHAPES: Shape[] = [
  {
    name: 'Turns, each in its own trace',
    length: 500,
    make(length, pieces) {
      const contextId = newSpanId();
      const turn = (index: number) =>
        call({ from: planner, to: worker, at: index * 200, contextId, taskId: newSpanId(), state: 'completed' }).spans;
      return inPieces(inOrder(length).flatMap(turn), pieces);
    },
  },
  {
    name: 'Tasks with a model call each',
    length: 300,
    make: underRoot(
      (index, id) => ({ taskId: `${id}-${index}`, state: 'completed' }),
      (server, taskId) => {
        const executed = execution(server, [task(taskId, 'working'), statusUpdate(taskId, 'completed')]);
        return [executed, inside(executed, copied(chat('gpt-4o', 100, 5)))];
      },
    ),
  },
  {
    name: 'Polls of one task',
    length: 500,
    make: underRoot((index) => ({ method: index ? 'GetTask' : 'SendMessage', state: 'working' })),
  },
  {
    name: 'Turns of one task',
    length: 500,
    make: underRoot((index) => ({ continues: index > 0, state: 'input-required' })),
  },
  {
    name: 'Calls, each inside the last',
    length: 500,
    make(length, pieces) {
      let under: TestSpan | undefined;
      const spans = inOrder(length).flatMap((index) => {
        const [from, to] = index % 2 ? [worker, planner] : [planner, worker];
        const times = { at: index * 2, tookMs: (length - index) * 4 + 10 };
        const link = call({ from, to, under, ...times, taskId: newSpanId(), state: 'completed' });
        under = link.server;
        return link.spans;
      });
      return inPieces(spans, pieces);
    },
  },
  {
    name: 'Chunks of one stream',
    length: 2000,
    make(length, pieces) {
      const taskId = newSpanId();
      const words = inOrder(length).map((index) => artifactUpdate(taskId, `word${index % 997} `, index > 0));
      const chunks = [task(taskId, 'working'), ...words.slice(1)];
      const streamed = { method: 'SendStreamingMessage', tookMs: length * 20 };
      const { client, spans } = call({ from: planner, to: worker, at: 0, taskId, chunks, ...streamed });
      const each = length / pieces;
      const requests = inOrder(pieces).map((piece) =>
        together(spans.map((side) => progressExport(side, piece, [piece * each, (piece + 1) * each]))),
      );
      return { traceId: client.traceId, requests };
    },
  },
  {
    name: 'Ordinary spans beside one call',
    length: 5000,
    make(length, pieces) {
      const { server, spans } = call({ from: planner, to: worker, at: 0, tookMs: length + 100 });
      const { traceId, spanId: parentSpanId, startMs } = server;
      const steps = inOrder(length).map((index) => span(worker, { traceId, parentSpanId, startMs: startMs + index }));
      return inPieces([...spans, ...steps], pieces);
    },
  },
];
