import { test } from 'vitest';
import { execution, message, statusUpdate, task } from '../support/telemetry.js';
import { ask, checksFor, planner, poll, stream } from './delivery.js';

const { finds, notes, passes } = checksFor('artifact-corrupt');

const FIRST = 'Lyon lies where the Rhône meets the Saône. ';
const SECOND = 'Its old town is known for covered passages.';
const ANSWER = FIRST + SECOND;

const artifact = (text: string, artifactId = 'answer', part = {}) => ({ artifactId, parts: [{ text, ...part }] });
const put = (text: string, { id = 'answer', part = {}, ...flags } = {}) => ({
  artifactUpdate: { taskId: 't1', artifact: artifact(text, id, part), ...flags },
});
const add = (text: string, options = {}) => put(text, { append: true, ...options });
const streamed = (events: unknown[], spec = {}) =>
  stream([task('t1', 'working'), ...events, statusUpdate('t1', 'completed')], { state: 'completed', ...spec }).spans;
const stored = (...artifacts: object[]) => poll(500, 'completed', { reply: task('t1', 'completed', { artifacts }) });
const answered = (text: string, { taskId = 't1', ...spec } = {}) =>
  ask({ taskId, state: 'completed', reply: task(taskId, 'completed', { artifacts: [artifact(text)] }), ...spec });
const hidden = { part: { 'a2ascope.omitted': 'hidden' } };

test.each([
  ['a full copy that is appended', streamed([put(FIRST), add(SECOND), add(ANSWER)]), 'repeats all the text before it'],
  [
    'chunks that each hold all so far',
    streamed([put('Lyon'), add(FIRST), add(ANSWER)], { seenBy: 'client' }),
    'repeats all the text',
  ],
  [
    'chunks that are sent twice',
    streamed([put(FIRST), add(SECOND), add(FIRST), add(SECOND)]),
    'the same passage twice',
  ],
  ['a doubled reply', answered(`${ANSWER}\n\n${ANSWER}`).spans, 'the same passage twice'],
  ['an id listed twice', stored(artifact(FIRST), artifact(SECOND)), 'more than once'],
  ['a chunk after the last', streamed([put(FIRST, { lastChunk: true }), add(SECOND)]), 'marked as the last'],
  ['a stored task that lost a chunk', [streamed([put(FIRST), add(SECOND)]), stored(artifact(SECOND))], 'lacks content'],
  [
    'appends that the store dropped, with content off',
    [streamed([add('', hidden), add('', hidden)]), stored()],
    'lacks content',
  ],
  ['ids that keep changing', streamed([add(FIRST, { id: 'a' }), add(SECOND, { id: 'b' })]), 'new artifact ids'],
  [
    'pieces that replace each other',
    streamed(['Lyon lies ', 'on two ', 'rivers.'].map((text) => put(text))),
    'only the last is kept',
  ],
])('%s is found', (_, traffic, words) => finds(traffic, words, { agent: 'writer' }));

test('an artifact that its first append creates is a note', () =>
  notes(streamed([add(FIRST), add(SECOND)]), 'without creating it'));

test('an answer that is also in the status is a note', () => {
  const reply = task('t1', 'completed', { artifacts: [artifact(ANSWER)], says: message('m', ANSWER) });
  return notes(ask({ state: 'completed', reply }).spans, 'both the artifact and the status message');
});

/** The planner answers with `text`, having had these answers from the writer. */
function relayed(text: string, ...answers: string[]) {
  const outer = answered(text, { from: { name: 'app' }, to: planner, taskId: 't0', tookMs: 900 });
  const inner = answers.map(
    (answer, n) =>
      answered(answer, { at: 100 + n * 200, taskId: `t${n + 1}`, text: `part ${n}`, under: outer.server }).spans,
  );
  return [outer.spans, ...inner];
}

test('a caller that doubles a clean answer is blamed', () =>
  finds(relayed(`Here it is: ${ANSWER} ${ANSWER}`, ANSWER), "planner passed writer's answer on twice", {
    agent: 'planner',
  }));

test('a caller that passes a doubled answer on is not', () =>
  finds(relayed(ANSWER + ANSWER, ANSWER + ANSWER), 'the same passage twice', { agent: 'writer' }));

const clean = [put(FIRST), add(SECOND)];
const everywhere = streamed(clean);
test.each(
  Object.entries({
    'a full copy that replaces the chunks': streamed([
      put(FIRST),
      add(SECOND, { lastChunk: true }),
      put(ANSWER, { lastChunk: true }),
    ]),
    'a snapshot at the end': [
      streamed([...clean, task('t1', 'completed', { artifacts: [artifact(ANSWER)] })]),
      stored(artifact(ANSWER)),
    ],
    'a bare snapshot at the end': streamed([...clean, task('t1', 'completed')]),
    'a subscription that begins in the middle': streamed([add(FIRST, { id: 'a' }), add(SECOND, { id: 'b' })], {
      method: 'SubscribeToTask',
    }),
    'short repeated tokens': streamed([put('ha '), add('ha '), add('ha ha ')]),
    'filler and equal lines': [
      streamed([
        put('-'.repeat(80)),
        add('-'.repeat(80)),
        put(FIRST, { id: 'log' }),
        add(FIRST, { id: 'log' }),
        add(FIRST, { id: 'log' }),
      ]),
    ],
    'an empty closing chunk': streamed([put(ANSWER, { lastChunk: true }), add('', { lastChunk: true })]),
    'drafts that grow': streamed(['Lyon ', 'Lyon lies ', 'Lyon lies south '].map((text) => put(text))),
    'one stream at three vantage points': [everywhere, execution(everywhere[1], clean)],
    'a snapshot that was cut': [streamed(clean), stored(artifact(FIRST, 'answer', { 'a2ascope.omitted': 'cut' }))],
    'an echo': answered(ANSWER + ANSWER, { text: ANSWER + ANSWER }).spans,
    'two equal answers that are joined': relayed(`${ANSWER}\n${ANSWER}`, ANSWER, ANSWER),
  }),
)('nothing is found in %s', (_, traffic) => passes(traffic));
