/** One healthy conversation: a few turns, each up to three hops deep, by blocking sends, streams and polls. */

import type { Agent } from './traffic-fleet.js';
import type { Random } from './traffic-random.js';
import { type Call, type Chunk, type Place, Recorder, type Span, wireState } from './traffic-spans.js';
import { Author } from './traffic-text.js';

/** What a reader could ask for to find one conversation. */
export interface Sample {
  traceId: string;
  messageId: string;
  planner: string;
  rareWord: string;
  phrase: string;
}

interface Task {
  id: string;
  contextId: string;
  history: object[];
}

interface Send {
  text: string;
  contextId?: string;
  /** The task that is waiting for this message. */
  continues?: Task;
  /** The callee asks for more, in place of an answer. */
  asksBack?: boolean;
}

interface Run {
  events: Chunk[];
  endMs: number;
  state: string;
  /** What the settled task holds besides its ids and history. */
  result: object;
}

const POLL_EVERY_MS = 2000;

export function conversation(
  random: Random,
  front: Agent,
  startMs: number,
  longestPauseMs: number,
): { spans: Span[]; sample: Sample } {
  const author = new Author(random);
  const recorder = new Recorder(random);

  const message = (role: string, text: string, task?: Partial<Task>) => {
    return { messageId: random.uuid(), contextId: task?.contextId, taskId: task?.id, role, parts: [{ text }] };
  };
  const idsOf = (task: Task) => ({ 'a2a.task.id': task.id, 'gen_ai.conversation.id': task.contextId });

  function fetchCard(from: Place, to: Agent, atMs: number): number {
    if (from.agent.knows.has(to) && !random.chance(0.05)) return atMs;
    from.agent.knows.add(to);
    const call = recorder.request(from, to, 'GetAgentCard', atMs);
    return recorder.reply(call, call.server.startMs + recorder.delay(), to.card) + 1;
  }

  function replyWithTask(call: Call, atMs: number, task: Task, state: string, settled?: object): number {
    const { id, contextId, history } = task;
    const shown = { id, contextId, status: { state: wireState(state) }, ...settled, history };
    const result = call.client.name === 'GetTask' ? shown : { task: shown };
    const known = { ...idsOf(task), 'a2ascope.task.state': state, 'a2a.task.state': wireState(state) };
    return recorder.reply(call, atMs, { jsonrpc: '2.0', id: call.rpcId, result }, known);
  }

  function poll(from: Place, to: Agent, task: Task, run: Run, sinceMs: number): number {
    for (let atMs = sinceMs; ; ) {
      const known = { 'a2ascope.request.task_id': task.id, 'a2a.task.id': task.id };
      const call = recorder.request(from, to, 'GetTask', atMs + POLL_EVERY_MS, { id: task.id }, known);
      const readMs = call.server.startMs + 1;
      if (readMs > run.endMs) return replyWithTask(call, readMs, task, run.state, run.result);
      atMs = replyWithTask(call, readMs, task, 'working');
    }
  }

  function send(from: Place, to: Agent, atMs: number, what: Send): { task: Task; endMs: number; call: Call } {
    const { text, contextId, continues } = what;
    const style = continues ? 'block' : random.pick(from.depth === 0 ? USER_STYLES : AGENT_STYLES);
    const sent = message('ROLE_USER', text, continues ?? { contextId });
    const params = { message: sent, configuration: style === 'poll' ? { returnImmediately: true } : {} };
    const method = style === 'stream' ? 'SendStreamingMessage' : 'SendMessage';
    const call = recorder.request(from, to, method, fetchCard(from, to, atMs), params, {
      'a2a.message.id': sent.messageId,
      'a2a.operation.return_immediately': style === 'poll',
      ...(contextId && { 'gen_ai.conversation.id': contextId }),
      ...(continues && { 'a2ascope.request.task_id': continues.id, 'a2a.task.id': continues.id }),
    });
    const task = continues ?? { id: random.uuid(), contextId: contextId ?? random.uuid(), history: [] };
    task.history.push(sent);
    const serving = { agent: to, under: call.server, depth: from.depth + 1 };
    const run = execute(serving, task, sent.messageId, what, style === 'stream');
    const finish = {
      block: () => replyWithTask(call, run.endMs + 0.5, task, run.state, run.result),
      poll: () => poll(from, to, task, run, replyWithTask(call, call.server.startMs + 1.2, task, 'submitted')),
      stream() {
        // The handler adds the history to the task that the executor published.
        const [first, ...rest] = run.events as [Chunk, ...Chunk[]];
        const body = JSON.stringify({ task: { ...JSON.parse(first.body).task, history: [sent] } });
        return recorder.stream(call, [{ ...first, body }, ...rest], idsOf(task));
      },
    };
    return { task, call, endMs: finish[style]() };
  }

  /** Tools, and sends to the tier below. Returns when all have ended. */
  function gather(place: Place, prompt: string, startMs: number): number {
    const { tier, peers } = place.agent;
    let atMs = tier === 1 ? recorder.model(place, startMs, prompt, author.text(150)) : startMs;
    for (let tools = random.integer(0, tier - 1); tools > 0; tools--) {
      atMs = recorder.tool(place, atMs + 1, author.text(1), author.text(random.skewed(100, 900)));
    }
    const sends = tier === 1 ? random.integer(1, 3) : tier === 2 ? random.pick([0, 0, 1, 1, 2]) : 0;
    const callees = new Set(Array.from({ length: sends }, () => random.pick(peers)));
    const [fanOutMs, isFanOut] = [atMs, random.chance(0.5)];
    for (const callee of callees) {
      atMs = Math.max(atMs, send(place, callee, (isFanOut ? fanOutMs : atMs) + 1, { text: author.message() }).endMs);
    }
    return atMs;
  }

  function execute(serving: Place, task: Task, messageId: string, what: Send, isStreamed: boolean): Run {
    const startMs = (serving.under as Span).startMs + 0.8;
    const opening = { 'a2ascope.kind': 'execution', 'a2a.message.id': messageId, ...idsOf(task) };
    const span = recorder.open(serving, 'execute', 'internal', startMs, opening);
    const place = { ...serving, under: span };
    const { id: taskId, contextId } = task;
    const publish = (atMs: number, state: string, event: object) =>
      span.chunks.push({ atMs, state, body: JSON.stringify(event) });
    const enter = (atMs: number, state: string, says?: object) =>
      publish(atMs, state, { statusUpdate: { taskId, contextId, status: { state: wireState(state), message: says } } });
    const settle = (atMs: number, state: string, result: object, says?: object): Run => {
      enter(atMs, state, says);
      span.endMs = atMs + 0.1;
      return { events: span.chunks, endMs: span.endMs, state, result };
    };

    const submitted = { task: { id: taskId, contextId, status: { state: wireState('submitted') } } };
    if (!what.continues) publish(startMs + 0.1, 'submitted', submitted);
    enter(startMs + 0.6, 'working');
    const answer = author.message();
    const writingMs = what.asksBack ? startMs + 1 : gather(place, what.text, startMs + 1) + 1;
    const writtenMs = recorder.model(place, writingMs, what.text, answer);
    if (what.asksBack) {
      const question = message('ROLE_AGENT', answer, task);
      const status = { state: wireState('input-required'), message: question };
      return settle(writtenMs + 1, 'input-required', { status }, question);
    }

    const artifactId = random.uuid();
    const artifact = (text: string) => ({ artifactId, parts: [{ text }] });
    const pieces = isStreamed ? cut(answer, random.integer(4, 20)) : [answer];
    for (const [index, piece] of pieces.entries()) {
      const flags = { append: index > 0 || undefined, lastChunk: index === pieces.length - 1 || undefined };
      const atMs = writingMs + ((writtenMs - writingMs) * (index + 1)) / pieces.length;
      publish(atMs, 'working', { artifactUpdate: { taskId, contextId, artifact: artifact(piece), ...flags } });
    }
    return settle(writtenMs + 1, 'completed', { artifacts: [artifact(answer)] });
  }

  /** The chat serves each turn as a request of its own, and names the conversation. The mail intake just calls. */
  const session = front.name === 'web-chat' ? random.uuid() : undefined;
  function openRoot(atMs: number): Span {
    const url = `http://${front.host}:${front.port}/prompt`;
    const opening = { 'a2ascope.kind': 'root', 'http.request.method': 'POST', 'url.full': url };
    const root = recorder.open({ agent: front, depth: 0 }, 'POST /prompt', 'server', atMs, opening);
    root.closing = { 'http.response.status_code': 200 };
    return root;
  }

  const planner = random.pick(front.peers);
  const rareWord = author.rareWord();
  const opener = `${author.message()} See ${rareWord}.`;
  const phrase = /(?<= )[a-z]+ [a-z]+ [a-z]+(?= )/.exec(opener)?.[0] ?? `See ${rareWord}`;
  let first: Span | undefined;
  let next: Send = { text: opener };
  for (let [left, atMs] = [random.pick([1, 1, 1, 2, 2, 3, 5]), startMs]; left > 0; left--) {
    const root = session ? openRoot(atMs) : undefined;
    const asksBack = left > 1 && !next.continues && random.chance(0.3);
    const from = { agent: front, under: root, depth: 0, session };
    const { task, call, endMs } = send(from, planner, atMs + 2, { ...next, asksBack });
    if (root) root.endMs = endMs + 1;
    first ??= call.client;
    if (left > 1) next = { text: author.message(), contextId: task.contextId, continues: asksBack ? task : undefined };
    atMs = endMs + random.skewed(longestPauseMs / 20, longestPauseMs);
  }
  const { traceId, opening } = first as Span;
  const messageId = opening['a2a.message.id'] as string;
  return { spans: recorder.spans, sample: { traceId, messageId, planner: planner.name, rareWord, phrase } };
}

const styles = (block: number, stream: number, poll: number) =>
  Object.entries({ block, stream, poll }).flatMap(([style, share]) =>
    Array<'block' | 'stream' | 'poll'>(share).fill(style as 'block'),
  );
const USER_STYLES = styles(4, 5, 1);
const AGENT_STYLES = styles(6, 3, 1);

/** Into about `count` pieces, between words. */
function cut(text: string, count: number): string[] {
  const pieces: string[] = [];
  for (let start = 0; start < text.length; ) {
    const space = text.indexOf(' ', start + Math.ceil(text.length / count));
    const end = space < 0 ? text.length : space;
    pieces.push(text.slice(start, end));
    start = end;
  }
  return pieces;
}
