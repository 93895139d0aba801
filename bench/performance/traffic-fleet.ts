/** Fifty agents in four tiers. Each calls only the tiers below its own, so no chain of calls is a loop. */

import type { Attributes } from '@opentelemetry/api';
import type { Random } from './traffic-random.js';
import { Author } from './traffic-text.js';

export interface Agent {
  name: string;
  /** 0 is a front end, which serves no A2A. */
  tier: number;
  host: string;
  ip: string;
  port: number;
  resource: Attributes;
  card: { name: string; description: string; version: string };
  model: { provider: string; name: string; host: string };
  /** Whether its model instrumentation records prompts and answers. */
  recordsPrompts: boolean;
  peers: Agent[];
  /** The peers whose card it has fetched. */
  knows: Set<Agent>;
  lastRpcId: number;
}

const DOMAINS = ['travel', 'billing', 'support', 'legal', 'sales', 'research'];
const inEachDomain = (...roles: string[]) => roles.flatMap((role) => DOMAINS.map((domain) => `${domain}-${role}`));
export const FRONT_ENDS = ['web-chat', 'mail-intake'];
const TIERS = [
  FRONT_ENDS,
  inEachDomain('planner'),
  inEachDomain('analyst', 'writer', 'reviewer'),
  inEachDomain('search', 'records', 'translator', 'checker'),
];

/** The hosts are data, and are never dialled. */
const MODELS = [
  { provider: 'openai', name: 'gpt-4o-mini', host: 'openai.gateway.example' },
  { provider: 'openai', name: 'gpt-4o', host: 'openai.gateway.example' },
  { provider: 'anthropic', name: 'claude-sonnet-4-5', host: 'anthropic.gateway.example' },
];

export function createFleet(random: Random): Agent[] {
  const fleet = TIERS.flatMap((names, tier) => names.map((name, index) => createAgent(random, name, tier, index)));
  for (const agent of fleet) {
    const below = fleet.filter(({ tier }) => tier === agent.tier + 1);
    const own = below.filter(({ name }) => name.split('-')[0] === agent.name.split('-')[0]);
    // A peer that is listed twice is called twice as often.
    agent.peers = own.length > 0 ? [...own, ...own, random.pick(below)] : [...below, ...below.slice(0, 2)];
  }
  return fleet;
}

function createAgent(random: Random, name: string, tier: number, index: number): Agent {
  const author = new Author(random);
  const [host, port] = [`${name}.agents.example`, 8080];
  const card = {
    name,
    description: author.text(40),
    version: `1.${random.integer(0, 9)}.0`,
    capabilities: { streaming: true, pushNotifications: false, extensions: [] },
    defaultInputModes: ['text/plain'],
    defaultOutputModes: ['text/plain'],
    skills: ['answer', 'summarise'].map((id) => ({ id, name: id, description: author.text(80), tags: [id] })),
    supportedInterfaces: [{ url: `http://${host}:${port}/rpc`, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
  };
  const resource = {
    'host.name': `${name}-${random.hex(3)}`,
    'service.name': name,
    'service.instance.id': random.uuid(),
    'a2ascope.telemetry.version': 1,
    'a2ascope.sdk.version': '0.1.0',
    'process.pid': random.integer(7, 30_000),
  };
  return {
    ...{ name, tier, host, port, resource, card },
    ip: `192.0.2.${tier * 50 + index + 1}`,
    model: random.pick(MODELS),
    recordsPrompts: index % 3 === 1,
    peers: [],
    knows: new Set(),
    lastRpcId: 0,
  };
}
