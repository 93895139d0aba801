/** Whether this process is up as an agent, and as which. It is known before any call, so a restart shows at once. */
import { type AgentRef, nameOf } from './agents.js';
import { settings } from './settings.js';

const MAX_HOSTED = 1000;

const agentOfHandler = new WeakMap<object, AgentRef>();
const agents: AgentRef[] = [];
let listening = false;

export function noteListening(): void {
  listening = true;
}

export function noteHandler(handler: object, agent: AgentRef): void {
  const known = agentOfHandler.get(handler);
  if (known) Object.assign(known, agent);
  else if (agents.length < MAX_HOSTED) {
    agentOfHandler.set(handler, agent);
    agents.push(agent);
  }
}

/** As their server spans will name them. A fallback name is left out, since a card may yet replace it. */
export function hostedNames(): string[] {
  if (!listening) return [];
  const names = (agents.length > 0 ? agents : [{}]).map((agent) => nameOf({ ...agent, isCallee: true }, '').name);
  return [...new Set(names)].filter(Boolean);
}

/** Whoever starts a server with `a2ascope run` has said that it is an agent. */
export function isUp(): boolean {
  return listening && Boolean(agents.length > 0 || settings().name || process.env.A2ASCOPE_RUN_DIR);
}
