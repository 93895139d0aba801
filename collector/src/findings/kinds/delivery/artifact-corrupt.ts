import { type Item, isSend, isSettled } from '#sdk/wire/model';
import { Attr, Mark } from '#sdk/wire/telemetry';
import { type Call, callAttribute } from '../../../model/calls.js';
import { flatMap, groupBy, unique } from '../../../model/collections.js';
import type { Activity } from '../../../model/conversation.js';
import { sourcesOf } from '../../../model/sightings.js';
import type { Turn } from '../../../model/tasks.js';
import { requestText } from '../../failures.js';
import { defineRule } from '../../rule.js';
import { callerName, plural, quote } from '../../wording.js';
import { type Assembly, assemble, overwritesItself, repeatsItself, scattered } from './artifact-chunks.js';
import { doubledByCallers, timesAnswered } from './artifact-forwarded.js';
import { type Fault, foldPassedOn, foldRepeats } from './faults.js';
import { doubledPassage, holdsTwice, wholeText } from './passages.js';

const CHUNK_FIX =
  'Use one artifact id for an answer: create it with append false, append only new text, and mark the last chunk. Send a final full copy with append false.';

/** An answer that is doubled, scattered or lost on its way from chunks to the whole. */
export const artifactCorrupt = defineRule({
  kind: 'artifact-corrupt',
  incidental: true,
  thresholds: { passageChars: 40 },
  judge({ activity }, { passageChars }) {
    const forwarded = doubledByCallers(activity, passageChars);
    const explained = new Set(flatMap(forwarded, (fault) => fault.evidence.slice(1)));
    const own = flatMap(activity.tasks, (task) =>
      task.turns
        .filter((turn) => !explained.has(turn.call))
        .flatMap((turn) => judgeTurn(activity, turn, turn === task.turns.at(-1), passageChars) ?? []),
    );
    return foldRepeats([...foldPassedOn(own), ...forwarded]);
  },
});

function judgeTurn(activity: Activity, turn: Turn, isLast: boolean, passageChars: number): Fault | undefined {
  const { call } = turn;
  const { callee } = call;
  const fault = (variant: string, level: Fault['level'], summary: string, ...more: Call[]): Fault => ({
    ...{ variant, level, summary, agent: callee, fix: CHUNK_FIX },
    evidence: unique([call, ...more]) as Fault['evidence'],
  });
  const sources = flatMap([call, ...turn.followUps], (each) => sourcesOf(each, activity.clock));
  // The vantage points repeat each other, so one is read: the closest to the executor that missed nothing.
  const stream = sources.find(
    (source) =>
      source.whole &&
      source.sightings.some(({ item }) => item.kind === 'artifact') &&
      source.call.method !== 'PushNotification',
  );
  const items = stream?.sightings.map(({ item }) => item) ?? [];
  const assemblies = assemble(items);
  const isOver = items.some((item) => item.kind === 'status' && isSettled(item.status.state));
  const named = ({ id }: Pick<Assembly, 'id'>): string => `the artifact ${quote(id, 40)}`;

  const repeating = assemblies.find((each) => repeatsItself(each, isOver || each.closed, passageChars));
  if (repeating && !askedForRepeat(call, repeating.chunks?.join('') ?? '', passageChars)) {
    return fault(
      'doubled',
      'confirmed',
      `${callee} appended a chunk to ${named(repeating)} that repeats all the text before it, so ${callerName(call.caller)} gets that text twice.`,
    );
  }
  const late = assemblies.find((each) => each.appendedAfterClose);
  if (late)
    return fault(
      'after last chunk',
      'confirmed',
      `${callee} appended to ${named(late)} after the chunk that it had marked as the last.`,
    );

  // 0.1 numbers its artifacts, and lists the chunks of one under the same number.
  for (const source of callAttribute(call, Attr.protocolVersion) === '0.1' ? [] : sources) {
    const id = source.sightings.map(({ item }) => idListedTwice(item)).find((each) => each !== undefined);
    if (id !== undefined)
      return fault('listed twice', 'confirmed', `${callee}'s task lists ${named({ id })} more than once.`, source.call);
  }

  // A snapshot on a stream may leave out what the stream has already carried.
  const stored = sources.findLast(
    ({ from, call: { method, state } }) =>
      from === 'wire' && state === 'completed' && (method === 'GetTask' || method === 'SendMessage'),
  );
  const lost = isLast && isOver && stored ? missingFrom(stored.call, stored.sightings[0]?.item, assemblies) : undefined;
  if (lost && stored)
    return fault(
      'lost',
      'confirmed',
      `${callee}'s finished task lacks content of ${named(lost)} that it had published.`,
      stored.call,
    );

  // A later turn or a subscription may add to what was created before it.
  const isFromStart = stream?.call === call && isSend(call.method) && call.requestTaskId === null;
  const strays = isFromStart ? scattered(assemblies) : [];
  if (strays.length > 0)
    return fault(
      'scattered',
      'confirmed',
      `${callee} appended its chunks to new artifact ids that it had never created, so its answer cannot be put together.`,
    );
  const overwritten = isOver ? assemblies.find(overwritesItself) : undefined;
  if (overwritten)
    return fault(
      'overwritten',
      'suspected',
      `${callee} sent ${plural(overwritten.versions.length, 'piece')} of ${named(overwritten)} with append false, so only the last is kept.`,
    );

  const answers = isSettled(turn.state)
    ? flatMap(turn.news, (news) =>
        news.kind === 'artifact' ? [{ id: news.artifactId, text: wholeText(news.parts) ?? '' }] : [],
      )
    : [];
  for (const { id, text } of answers) {
    const passage = doubledPassage(text, passageChars);
    if (!passage || askedForRepeat(call, text, passageChars) || timesAnswered(activity, call, passage) > 1) continue;
    const wasAssembled = (assemblies.find((each) => each.id === id)?.chunks?.length ?? 0) > 1;
    return fault(
      'doubled',
      wasAssembled ? 'confirmed' : 'suspected',
      `${callee}'s artifact ${quote(id, 40)} is the same passage twice: ${quote(passage, 80)}.`,
    );
  }

  const orphan = isFromStart ? assemblies.find((each) => each.orphan) : undefined;
  if (orphan)
    return fault(
      'never created',
      'note',
      `${callee} appended to ${named(orphan)} without creating it first, and some SDKs drop such chunks.`,
    );
  const said = turn.news.findLast((news) => news.kind === 'message' && news.state === 'completed');
  const saidText = said?.kind === 'message' ? wholeText(said.parts) : undefined;
  if (!answers.some(({ text }) => text.length >= passageChars && text === saidText)) return undefined;
  return {
    ...fault('said twice', 'note', `${callee} put its whole answer in both the artifact and the status message.`),
    fix: 'Callers should read the artifacts, and the status message only when there are none; never join the two.',
  };
}

function idListedTwice(item: Item): string | undefined {
  if (item.kind !== 'task' || item.artifacts.length < 2) return undefined;
  return [...groupBy(item.artifacts, (artifact) => artifact.artifactId)].find(([, same]) => same.length > 1)?.[0];
}

function missingFrom(
  { client, server }: Call,
  snapshot: Item | undefined,
  assemblies: Assembly[],
): Assembly | undefined {
  if (snapshot?.kind !== 'task') return undefined;
  const texts = new Map(snapshot.artifacts.map(({ artifactId, parts }) => [artifactId, wholeText(parts)]));
  const letters = (text: string): string => text.replace(/\s+/g, '');
  const missing = assemblies.find(({ id, chunks }) => {
    const [whole, kept] = [chunks?.join('') ?? '', texts.get(id)];
    if (kept === whole) return false;
    const streamed = letters(whole);
    if (texts.has(id)) return kept !== undefined && letters(kept).length < streamed.length;
    // A store may give it another id.
    const others = [...texts.values()];
    if (streamed === '' || others.includes(undefined)) return others.length === 0;
    return !letters(others.join('')).includes(streamed);
  });
  const wasCut = (side: Call['client']): boolean =>
    String(side?.attributes[Attr.responseBody]).includes(`"${Mark.omitted}":"cut"`);
  return missing && ![client, server].some(wasCut) ? missing : undefined;
}

/** An echo of a request that was itself doubled, or one that asks for a repeat. */
function askedForRepeat(call: Call, answer: string, passageChars: number): boolean {
  const request = requestText(call);
  const passage = doubledPassage(answer, passageChars);
  return (
    passage !== undefined &&
    (holdsTwice(request, passage) || (request.includes(passage) && /\b(twice|repeat)\b/i.test(request)))
  );
}
