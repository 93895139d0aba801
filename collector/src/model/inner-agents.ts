/** The agents inside one process, such as a crew's members. docs/inner-agents.md states the rules. */

import { innerAgentName } from '#sdk/wire/gen-ai';
import { Attr } from '#sdk/wire/telemetry';
import { type Call, callAttribute, isCall } from './calls.js';
import { addTo, byStart, groupBy, keyOf } from './collections.js';
import { type Observation, textAttribute } from './observations.js';
import type { Placed } from './placing.js';

/** One stretch of an inner agent's work. */
export interface Run {
  place: Placed;
  name: string;
  /** The run of another inner agent that started it. */
  parent: Run | null;
}

export interface InnerAgents {
  /** Each agent's runs. Both are in the order of their starts. */
  agents: [Run, ...Run[]][];
  /** The innermost run that each span is, or lies in. */
  runOf: Map<Observation | undefined, Run>;
}

const MAX_NAME_LENGTH = 200;
/** What frameworks call an agent that was given no name, as `comparable` leaves it. */
const UNNAMED = ['', 'strands', 'langgraph', 'root'];

export function innerNameOf(span: Observation): string | undefined {
  if (span.role !== 'agent' && span.role !== 'other') return undefined;
  const name = textAttribute(span, Attr.innerAgent) ?? innerAgentName(span.name, (key) => span.attributes[key]);
  return name?.slice(0, MAX_NAME_LENGTH);
}

/** `placed` has parents first. */
export function findInnerAgents(placed: Placed[]): InnerAgents {
  const names = new Map<Placed, string>();
  for (const place of placed) {
    const name = place.isRetold ? undefined : innerNameOf(place.span);
    if (name !== undefined && !repeatsHost(name, place)) names.set(place, name);
  }
  const contents = new Map<Run, Placed[]>();
  const candidates = findRuns(placed, names);
  for (const place of placed) {
    const run = candidates.get(place.span);
    if (run) addTo(contents, run, place);
  }
  for (const [run, inside] of contents) if (standsForCallee(run, inside)) names.delete(run.place);

  const runOf = findRuns(placed, names);
  const runs = [...new Set(runOf.values())].sort((a, b) => byStart(a.place.span, b.place.span));
  const agents = [...groupBy(runs, ({ place, name }) => keyOf(place.agent, name)).values()];
  return { agents: agents as InnerAgents['agents'], runOf };
}

function findRuns(placed: Placed[], names: Map<Placed, string>): InnerAgents['runOf'] {
  const runOf: InnerAgents['runOf'] = new Map();
  for (const place of placed) {
    const { span, parent } = place;
    const isHandedOn = parent?.span.role === 'client' || span.role === 'server' || parent?.agent !== place.agent;
    const around = isHandedOn ? undefined : runOf.get(parent?.span);
    const name = names.get(place);
    // Two instrumentations may each describe one run.
    const run = name === undefined || name === around?.name ? around : { place, name, parent: around ?? null };
    if (run) runOf.set(span, run);
  }
  return runOf;
}

/** `Weather Agent`, `weather_agent` and `weather` are one name. */
function comparable(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\p{S}]/gu, '')
    .replace(/agents?$/, '');
}

function namesOfCallee(call: Call): string[] {
  return [call.callee, callAttribute(call, Attr.cardName) ?? ''].map(comparable);
}

function repeatsHost(name: string, { agent, serves }: Placed): boolean {
  const hostNames = serves && isCall(serves) ? namesOfCallee(serves) : [];
  return [...UNNAMED, comparable(agent), ...hostNames].includes(comparable(name));
}

/** A framework's local stand-in for a remote agent does nothing but call it. */
function standsForCallee({ name }: Run, inside: Placed[]): boolean {
  const callsIt = inside.some(({ carries }) => carries && namesOfCallee(carries).includes(comparable(name)));
  return callsIt && !inside.some(({ kind }) => kind === 'model');
}
