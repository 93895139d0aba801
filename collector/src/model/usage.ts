/** The model calls of an activity, each counted once. docs/cost.md states the rules. */

import type { Call, Root } from './calls.js';
import { keyOf } from './collections.js';
import { isProviderOf } from './frameworks.js';
import type { Observation } from './observations.js';
import { agentOf, type Placed } from './placing.js';
import { listPriceUsd, type ModelName, type ModelTally, type Tokens } from './prices.js';
import { asNumber, asText } from './records.js';

export interface ModelCall {
  span: Observation;
  /** The call or root that it was made for. */
  serves: Call | Root | null;
  agent: string;
  tally: ModelTally;
}

const INPUT = ['gen_ai.usage.input_tokens', 'gen_ai.usage.prompt_tokens', 'llm.token_count.prompt'];
const OUTPUT = ['gen_ai.usage.output_tokens', 'gen_ai.usage.completion_tokens', 'llm.token_count.completion'];
const TOTAL = ['gen_ai.usage.total_tokens', 'llm.usage.total_tokens', 'llm.token_count.total'];
const CACHE_READ = [
  'gen_ai.usage.cache_read.input_tokens',
  'gen_ai.usage.cache_read_input_tokens',
  'llm.token_count.prompt_details.cache_read',
];
const CACHE_WRITE = [
  'gen_ai.usage.cache_write.input_tokens',
  'gen_ai.usage.cache_creation.input_tokens',
  'gen_ai.usage.cache_creation_input_tokens',
  'llm.token_count.prompt_details.cache_write',
];
const MODEL = [
  'gen_ai.response.model',
  'gen_ai.request.model',
  'llm.model_name',
  'embedding.model_name',
  'reranker.model_name',
];
const PROVIDER = ['gen_ai.provider.name', 'gen_ai.system', 'llm.provider', 'llm.system'];
const SIGNS = [
  ...INPUT,
  ...OUTPUT,
  ...TOTAL,
  ...MODEL,
  'gen_ai.operation.name',
  'openinference.span.kind',
  'llm.request.type',
];

/** Far past any model's context. A larger count is a mistake, and would swamp every sum. */
const MAX_TOKENS = 1e9;
const MAX_NAME_LENGTH = 200;

/** A cheap test that spares most traces the placing of their spans. */
export function mayUseModel({ role, attributes }: Observation): boolean {
  return (role === 'work' || role === 'agent' || role === 'other') && SIGNS.some((key) => key in attributes);
}

export function findModelCalls(placed: Placed[]): ModelCall[] {
  const ended = placed.filter(
    ({ span, partOf, isRetold }) => !partOf && !isRetold && span.endMs !== null && mayUseModel(span),
  );
  const tokens = new Map(ended.map((one) => [one, tokensOf(one.span)]));
  const models = ended.filter(({ kind }) => kind === 'model');
  const counted = innermost(models.filter((one) => tokens.get(one)));

  // A copy hangs from its execution, and so is not beneath the agent or chain span that adds it up.
  const accounted = new Set(counted.map(ownerKey));
  const sums = innermost(
    ended.filter((one) => one.kind !== 'model' && tokens.get(one) && !accounted.has(ownerKey(one))),
  );

  const around = spansAround([...counted, ...sums]);
  const within = spansWithin(placed, new Set([...counted, ...sums]));
  const silent = innermost(models.filter((one) => !tokens.get(one) && !around.has(one) && !within.has(one)));

  return [...counted, ...sums, ...silent].map((one) => {
    const { span, serves, agent } = one;
    span.tally ??= tallyOf(span, tokens.get(one));
    return { span, serves, agent: serves ? agentOf(serves) : agent, tally: span.tally };
  });
}

function ownerKey({ serves, span, agent }: Placed): string {
  return serves?.id ?? keyOf(span.traceId, agent);
}

/** The span that could be repeating this one. What a tool or another agent does is no part of the model call around it. */
function wrapperOf({ parent, kind, partOf }: Placed): Placed | null {
  return kind === 'tool' || partOf ? null : parent;
}

function spansAround(inner: Placed[]): Set<Placed> {
  const around = new Set<Placed>();
  for (const one of inner) {
    for (let above = wrapperOf(one); above && !around.has(above); above = wrapperOf(above)) around.add(above);
  }
  return around;
}

/** `placed` has parents first. */
function spansWithin(placed: Placed[], outer: Set<Placed | null>): Set<Placed | null> {
  const within = new Set<Placed | null>();
  for (const one of placed) if (outer.has(wrapperOf(one)) || within.has(wrapperOf(one))) within.add(one);
  return within;
}

function innermost(spans: Placed[]): Placed[] {
  const around = spansAround(spans);
  return spans.filter((one) => !around.has(one));
}

function tokensOf({ attributes }: Observation): Tokens | undefined {
  const count = (keys: string[]): number | undefined => {
    for (const key of keys) {
      const n = asNumber(attributes[key]);
      if (n !== undefined && Number.isInteger(n) && n >= 0 && n <= MAX_TOKENS) return n;
    }
    return undefined;
  };
  const output = count(OUTPUT) ?? 0;
  const cacheRead = count(CACHE_READ) ?? 0;
  const cacheWrite = count(CACHE_WRITE) ?? 0;
  const stated = count(INPUT) ?? Math.max(0, (count(TOTAL) ?? 0) - output);
  // The conventions count cached tokens as input. An emitter that shows more of them than that has not.
  const input = cacheRead + cacheWrite > stated ? stated + cacheRead + cacheWrite : stated;
  return input + output > 0 ? { input, output, cacheRead, cacheWrite } : undefined;
}

function tallyOf(span: Observation, tokens: Tokens | undefined): ModelTally {
  const text = (keys: string[]): string | undefined =>
    keys
      .map((key) => asText(span.attributes[key]))
      .find(Boolean)
      ?.slice(0, MAX_NAME_LENGTH);
  const [model = null, provider] = [text(MODEL), text(PROVIDER)?.toLowerCase()];
  const name: ModelName = { provider: provider && isProviderOf(model, provider) ? provider : null, model };
  const usd = tokens && listPriceUsd(name, tokens, span.startMs);
  return {
    provider: name.provider,
    model,
    input: tokens?.input ?? 0,
    output: tokens?.output ?? 0,
    cacheRead: tokens?.cacheRead ?? 0,
    cacheWrite: tokens?.cacheWrite ?? 0,
    calls: 1,
    // A request that failed is not billed.
    uncounted: Number(!tokens && !span.failed),
    listNanoUsd: Math.round((usd ?? 0) * 1e9),
    unlisted: tokens && usd === undefined ? tokens.input + tokens.output : 0,
  };
}
