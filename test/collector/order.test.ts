import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Export, progressExport, spansExport } from '../support/otlp-json.js';
import {
  artifactUpdate,
  call,
  type Emitter,
  execution,
  root,
  statusUpdate,
  type TestSpan,
  task,
} from '../support/telemetry.js';
import { openPipeline, type Pipeline } from './pipeline.js';

const user: Emitter = { name: 'user' };
const AGENTS: Emitter[] = [
  { name: 'planner', card: 'Planner Agent' },
  { name: 'Writer', source: 'card', card: 'Writer', skewMs: 7000 },
  { name: 'server', source: 'fallback', card: 'Reviewer', skewMs: -3000 },
];

const hop = fc.record({
  agent: fc.constantFrom(...AGENTS),
  style: fc.constantFrom('blocking', 'stream', 'poll', 'push', 'retry', 'question'),
  state: fc.constantFrom('completed', 'completed', 'failed'),
  view: fc.constantFrom({}, {}, { seenBy: 'client' }, { contextLost: true }, { knowsCard: false }),
});
const turn = fc.record({ entry: hop, below: fc.array(hop, { maxLength: 2 }) });
const story = fc.record({
  opening: fc.constantFrom('context', 'session'),
  turns: fc.array(turn, { minLength: 1, maxLength: 2 }),
});

/** The spans of one delegation, and the one under which the callee works. */
function delegate({ agent, style, state, view }, from: Emitter, at: number, tookMs: number, more: object) {
  const taskId = `task${at}`;
  const about = { from, to: agent, taskId, text: `word${at}`, tookMs: 10, ...view, ...more };
  const items = [
    task(taskId, 'working'),
    artifactUpdate(taskId, 'one '),
    artifactUpdate(taskId, `two${at}`, true),
    statusUpdate(taskId, state),
  ];
  const later = { ...about, at: at + tookMs - 10, state, under: undefined };
  const refusal = { taskId: undefined, error: { layer: 'connection', type: 'ECONNREFUSED' } };
  const [first, ...rest] = {
    blocking: () => [call({ ...about, at, tookMs, state })],
    stream: () => [call({ ...about, at, tookMs, state, method: 'SendStreamingMessage', chunks: items })],
    poll: () => [call({ ...about, at, state: 'working' }), call({ ...later, method: 'GetTask' })],
    push: () => [
      call({ ...about, at, state: 'working' }),
      call({ ...later, from: agent, to: from, method: 'PushNotification', seenBy: 'server', knowsCard: false }),
    ],
    retry: () => [
      call({ ...about, at: at + 20, tookMs: tookMs - 20, state, messageId: `m${at}` }),
      call({ ...about, at, messageId: `m${at}`, ...refusal }),
    ],
    question: () => [call({ ...about, at, state: 'input-required' }), call({ ...later, continues: true })],
  }[style]();
  const seen = first.spans.includes(first.server);
  const executed = seen && style === 'stream' ? [execution(first.server, items)] : [];
  return {
    spans: [first, ...rest].flatMap((call) => call.spans).concat(executed),
    serving: seen && (executed[0] ?? first.server),
  };
}

function spansOf(stories): TestSpan[] {
  return stories.flatMap(({ opening, turns }, storyIndex) =>
    turns.flatMap(({ entry, below }, turnIndex) => {
      const at = storyIndex * 100_000 + turnIndex * 20_000;
      const prompt = opening === 'session' ? root(user, at - 5, 3000, { 'session.id': `s${storyIndex}` }) : undefined;
      const top = delegate({ ...entry, agent: turns[0].entry.agent }, user, at, 2000, {
        contextId: `c${storyIndex}`,
        under: prompt,
      });
      const lower = (top.serving ? below : []).flatMap((hop, index) => {
        const more = { contextId: 'one for all users', under: top.serving };
        // A continuation in a trace of its own is an entry, whose context does join.
        const safe = hop.style === 'question' ? { ...more, contextId: `own${at}${index}` } : more;
        return delegate(hop, turns[0].entry.agent, at + 100 + index * 500, 400, safe).spans;
      });
      return [...(prompt ? [prompt] : []), ...top.spans, ...lower];
    }),
  );
}

/** All that the API tells. Health is left out, since it depends on the time. */
async function everything(pipeline: Pipeline, spans: TestSpan[]) {
  const words = new Set(JSON.stringify(spans).match(/word\d+|two\d+|ECONNREFUSED|Reviewer/g));
  const traces = (await pipeline.query('findTraces', { limit: 1000 })).items;
  return {
    conversations: await pipeline.conversations(),
    agents: (await pipeline.query('findAgents', {})).items.map(({ name, served, made }) => ({ name, served, made })),
    pairs: (await pipeline.query('findPairs', {})).items,
    traces: traces.sort((a, b) => a.id.localeCompare(b.id)),
    found: await Promise.all([...words].map(pipeline.search)),
    status: await pipeline.query('getStatus'),
    warnings: pipeline.warnings,
  };
}

test('shuffled, split and repeated telemetry gives the same conversations, figures and search results', {
  timeout: 180_000,
}, async () => {
  const property = fc.asyncProperty(
    fc.array(story, { minLength: 1, maxLength: 3 }),
    fc.gen(),
    async (stories, draw) => {
      const spans = spansOf(stories);
      const [orderly, chaotic] = [openPipeline(), openPipeline()];
      await orderly.send(spans);

      const repeats = draw(fc.subarray, spans);
      const pieces = draw(fc.shuffledSubarray, [...spans, ...repeats], { minLength: spans.length + repeats.length });
      const exports: Export[] = [];
      while (pieces.length > 0) exports.push(spansExport(pieces.splice(0, draw(fc.integer, { min: 1, max: 5 }))));
      for (const span of draw(fc.subarray, spans))
        exports.push(progressExport(span, 0, [0, 1]), progressExport(span, 1, [1, 3]));
      for (const request of draw(fc.shuffledSubarray, exports, { minLength: exports.length })) {
        await chaotic.ingest(request);
        const next = draw(fc.constantFrom, 'step', 'step', 'step', 'lag', 'restart');
        if (next === 'restart') await chaotic.restartMonitor();
        if (next === 'step') await chaotic.catchUp();
      }
      await chaotic.catchUp();

      const expected = await everything(orderly, spans);
      expect(expected.conversations).toHaveLength(stories.length);
      expect(expected).toMatchObject({ status: { spans: spans.length, backlog: 0 }, warnings: [] });
      expect(await everything(chaotic, spans)).toEqual(expected);
      await Promise.all([orderly.close(), chaotic.close()]);
    },
  );
  await fc.assert(property, {
    seed: Number(process.env.TEST_SEED ?? 1),
    numRuns: Number(process.env.TEST_RUNS ?? 50),
    endOnFailure: true,
  });
});
