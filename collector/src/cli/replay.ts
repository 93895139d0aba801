import { createInterface } from 'node:readline/promises';
import { setTimeout as pause } from 'node:timers/promises';
import type { Conversation } from '../api/schemas/conversations.js';
import type { Session } from '../api/schemas/session.js';
import type { Trace, TraceSummary } from '../api/schemas/traces.js';
import { Client } from '../client/client.js';
import { getConversation } from '../client/conversations.js';
import { plural } from '../format/quantities.js';
import { ReplayAttr } from '../model/replays.js';
import { CannotReplay, findChosen, findEntries } from '../replay/entries.js';
import { planTurns, type Turn } from '../replay/plan.js';
import { type Result, runTurns } from '../replay/run.js';
import { REPLAY_CALLER, Sender } from '../replay/sender.js';
import { Screen } from '../terminal/screen.js';
import { bold, dim, red, truncate, yellow } from '../terminal/text.js';
import type { Invocation } from './add-command.js';
import { UsageError } from './configuration.js';
import { type ServeFlags, serveRecording } from './replay-serve.js';

interface SendFlags {
  call?: string;
  to?: string;
  header?: string[];
  pushTo?: string;
  allowIncomplete?: boolean;
  timeout?: number;
  yes?: boolean;
  dryRun?: boolean;
}

const SEND_ONLY = ['call', 'to', 'header', 'pushTo', 'timeout', 'dryRun'] as const;
const SERVE_ONLY = ['port', 'exact', 'pace'] as const;

const TURN_TIMEOUT_MS = 120_000;
const SHOWN_COLUMNS = 300;
const SHOWN_LOSSES = 3;

export async function replayCommand(invocation: Invocation<SendFlags & ServeFlags>): Promise<void> {
  const { options } = invocation;
  const isServing = options.serve !== undefined;
  const misplaced = (isServing ? SEND_ONLY : SERVE_ONLY).find((name) => options[name] !== undefined);
  if (misplaced) {
    const flag = misplaced.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`);
    throw new UsageError(`--${flag} ${isServing ? 'does not go with' : 'needs'} --serve`);
  }
  try {
    await (isServing ? serveRecording(invocation) : sendAgain(invocation));
  } catch (error) {
    throw error instanceof CannotReplay ? new UsageError(error.message) : error;
  }
}

async function sendAgain({ client, args: [id], options }: Invocation<SendFlags>): Promise<void> {
  if (id === undefined) throw new UsageError('Give the id of a conversation, or --serve and an agent');
  const headers = Object.fromEntries((options.header ?? []).map(parseHeader));
  const choices = { headers, to: parseUrl('--to', options.to), pushTo: parseUrl('--push-to', options.pushTo) };
  const original = await getConversation(client, id);
  // A call's own id begins with its trace's, and chooses that call.
  const chosen = options.call ?? /^[\da-f]{32}-[\da-f]+$/i.exec(id)?.[0];
  const { entries, notes } =
    chosen === undefined
      ? await findEntries(client, original)
      : { entries: [await findChosen(client, original, chosen)], notes: [] };
  const turns = planTurns(original, entries, choices);

  const out = new Screen();
  const screen = options.json ? new Screen(process.stderr) : out;
  showPlan(screen, original.id, turns, notes, Object.keys(headers));
  if (options.dryRun) {
    if (options.json) out.json({ replayOf: original.id, id: null, turns: turns.map((turn) => toJson({ turn })) });
    return;
  }
  if (!options.allowIncomplete && turns.some(({ losses }) => losses.length > 0)) {
    throw new UsageError('Nothing was sent: the recording is incomplete. To send it as it is, add --allow-incomplete');
  }
  const token = await ingestTokenFor(client);
  if (!options.yes) await confirm();

  const sender = new Sender({ endpoint: client.endpoint, token }, original.id, Object.keys(headers));
  const results: Result[] = [];
  try {
    for await (const result of runTurns(turns, sender, options.timeout ?? TURN_TIMEOUT_MS)) {
      results.push(result);
      const outcome = outcomeOf(result);
      const was = dim(` (recorded: ${result.turn.recorded.outcome})`);
      screen.paragraph([result.answer?.failure ? red(outcome) : outcome, was], `${results.length}. `);
    }
    await whenDelivered(client, results);
  } finally {
    await sender.close();
  }
  if (results.some(({ answer }) => answer?.failure)) process.exitCode = 1;

  const replay = await whenRecorded(client, results[0]?.answer?.traceId ?? '');
  if (options.json) out.json({ replayOf: original.id, id: replay?.id ?? null, turns: results.map(toJson) });
  else if (!replay)
    screen.paragraph(`No conversation came of it at ${client.endpoint}. "a2ascope doctor" may say why.`);
  else {
    screen.paragraph(['The replay is ', bold(replay.id), `: ${client.endpoint}/conversations/${replay.id}`]);
    screen.paragraph(dim(`To compare: a2ascope diff ${original.id.slice(0, 12)} ${replay.id.slice(0, 12)}`));
  }
}

/** A mistake is not repeated back, since it may be a credential. */
function parseHeader(text: string): [string, string] {
  const [, name, value] = /^([\w!#$%&'*+.^`|~-]+):[ \t]*([ -~]*)$/.exec(text) ?? [];
  if (!name || !value) throw new UsageError('--header must be "Name: value", in printable ASCII');
  return [name.toLowerCase(), value.trim()];
}

function parseUrl(flag: string, text: string | undefined): URL | undefined {
  if (text === undefined) return undefined;
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UsageError(`${flag} must be a URL such as http://127.0.0.1:8002`);
  if (url.username || url.password) throw new UsageError(`${flag} may hold no password. Use --header`);
  return url;
}

function showPlan(screen: Screen, id: string, turns: Turn[], notes: string[], headerNames: string[]): void {
  screen.paragraph(`Replaying ${id} sends ${plural(turns.length, 'message')}, with fresh ids:`);
  for (const [index, { recorded, httpMethod, url, losses, notes }] of turns.entries()) {
    const lead = `${index + 1}. `;
    const indent = ' '.repeat(lead.length);
    screen.paragraph([recorded.method, ' to ', bold(recorded.callee), `: ${httpMethod} ${url}`], lead);
    if (recorded.request) screen.paragraph(truncate(recorded.request, SHOWN_COLUMNS), `${indent}> `);
    const more = losses.length > SHOWN_LOSSES ? `, and ${losses.length - SHOWN_LOSSES} more` : '';
    if (losses.length > 0)
      screen.paragraph(yellow(`Incomplete: ${losses.slice(0, SHOWN_LOSSES).join(', ')}${more}.`), indent);
    for (const note of notes) screen.paragraph(yellow(note), indent);
  }
  for (const note of notes) screen.paragraph(yellow(note));
  if (headerNames.length > 0) screen.paragraph(`With your header ${headerNames.join(' and ')}.`);
}

/** A replay reads its original with one token, and records itself as an agent does, with another. */
async function ingestTokenFor({ endpoint }: Client): Promise<string | undefined> {
  const token = process.env.A2ASCOPE_INGEST_TOKEN?.split(',')[0]?.trim() || process.env.A2ASCOPE_TOKEN;
  const { tokenRequired, roles } = await new Client(endpoint, token).get<Session>('/session');
  if (!tokenRequired || roles.includes('ingest')) return token;
  throw new UsageError('Nothing was sent: to record the replay, set A2ASCOPE_INGEST_TOKEN to the ingest token');
}

async function confirm(): Promise<void> {
  if (!process.stdin.isTTY) throw new UsageError('Nothing was sent: there is no terminal to ask on. Add --yes');
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    prompt.once('close', () => resolve(''));
    prompt.question('The agent will act on this for real. Send it? [y/N] ').then(resolve, () => resolve(''));
  });
  prompt.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new UsageError('Nothing was sent');
}

function outcomeOf({ turn, answer, skipped }: Result): string {
  if (!answer) return skipped ? `not sent: ${skipped}` : 'not sent';
  if (answer.failure) return `no answer: ${answer.failure}`;
  return answer.error ?? answer.state ?? (turn.recorded.call ? 'replied' : `HTTP ${answer.httpStatus}`);
}

function toJson(result: Result): object {
  const { recorded, url, losses, notes } = result.turn;
  const { taskId = null, contextId = null, state = null } = result.answer ?? {};
  return {
    ...{ callId: recorded.id, agent: recorded.callee, method: recorded.method, url, incomplete: losses, notes },
    ...{ sent: result.answer !== undefined, outcome: outcomeOf(result), taskId, contextId, state },
  };
}

/** The SDK reports twice a second. An agent that has not by then is taken to be unobserved. */
const SIDES_MS = 3000;
const VERDICTS_MS = 10_000;
const POLL_MS = 100;

/** The SDK's last flush waits only 2 s, and without the replay's own spans there is no link to the original. */
async function whenDelivered(client: Client, results: Result[]): Promise<void> {
  const untilMs = Date.now() + VERDICTS_MS;
  for (const traceId of results.flatMap(({ answer }) => answer?.traceId ?? [])) {
    const hasIt = async (): Promise<boolean | undefined> =>
      (await client.find<Trace>(`/traces/${traceId}`))?.spans.some(({ attributes }) => ReplayAttr.of in attributes);
    while (Date.now() < untilMs && !(await hasIt())) await pause(POLL_MS);
  }
}

/** Waits for the agents' own sides and for the verdicts, so that a `diff` or `check` that follows sees them. */
async function whenRecorded(client: Client, traceId: string): Promise<Conversation | null> {
  const startMs = Date.now();
  for (; ; await pause(POLL_MS)) {
    const replay = await client.find<Conversation>(`/conversations/${traceId}`);
    const isWhole = replay?.status !== 'active' && replay?.calls.every(({ seenBy }) => seenBy.includes('server'));
    if (!isWhole && Date.now() - startMs < SIDES_MS) continue;
    const { items } = await client.list<TraceSummary>('/traces', { service: REPLAY_CALLER }, 100);
    const own = items.filter(({ id }) => (replay?.traceIds ?? [traceId]).includes(id));
    if ((own.length > 0 && !own.some(({ judging }) => judging)) || Date.now() - startMs > VERDICTS_MS) return replay;
  }
}
