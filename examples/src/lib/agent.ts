import { AGENT_CARD_PATH, AgentCard, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import { AgentEvent, type AgentExecutor, DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express, { type Express } from 'express';
import { listen, listenPrivately } from './listen.js';
import { Turn } from './turn.js';

export interface AgentOptions {
  name: string;
  description: string;
  /** The binding that the card lists first, and so the one that clients pick. Both are served. */
  prefers?: 'JSONRPC' | 'HTTP+JSON';
  /** An app that has routes of its own. */
  app?: Express;
  /** For an agent that only its own process calls. */
  isPrivate?: boolean;
  /** The address in the card, where that is not the one that the agent listens on. */
  advertises?: string;
  /** Further fields of the card, in their wire form. */
  cardFields?: object;
  /** `url` is this agent's own. What the handler throws fails the task. */
  handle(turn: Turn, url: string): Promise<void>;
}

/** Returns the agent's URL. */
export async function serveAgent(agent: AgentOptions): Promise<string> {
  const { name, description, prefers, app = express(), handle } = agent;
  // The card has to hold the URL, which is known only once the port is.
  const url = await (agent.isPrivate ? listenPrivately(app) : listen(app));
  const advertised = agent.advertises ?? url;
  const interfaces = [
    { url: `${advertised}/a2a`, protocolBinding: 'JSONRPC', protocolVersion: '1.0' },
    { url: `${advertised}/rest`, protocolBinding: 'HTTP+JSON', protocolVersion: '1.0' },
  ];
  const card = AgentCard.fromJSON({
    name,
    description,
    version: '1.0.0',
    supportedInterfaces: prefers === 'HTTP+JSON' ? interfaces.toReversed() : interfaces,
    capabilities: { streaming: true, pushNotifications: true },
    defaultInputModes: ['text/plain', 'application/json', 'text/markdown'],
    defaultOutputModes: ['text/plain', 'application/json', 'text/markdown'],
    skills: [{ id: name, name, description, tags: ['demo'] }],
    ...agent.cardFields,
  });

  const running = new Map<string, Turn>();
  const executor: AgentExecutor = {
    async execute(context, bus) {
      const turn = new Turn(context, bus);
      running.set(context.taskId, turn);
      try {
        await handle(turn, url);
      } finally {
        running.delete(context.taskId);
      }
    },
    async cancelTask(taskId, bus) {
      const turn = running.get(taskId);
      if (turn) return turn.cancel();
      // A task that waits for input has no turn running.
      const status = { state: 'TASK_STATE_CANCELED', timestamp: new Date().toISOString() };
      bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ taskId, status })));
    },
  };

  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
  const options = { requestHandler, userBuilder: UserBuilder.noAuthentication };
  app.use(`/${AGENT_CARD_PATH}`, agentCardHandler({ agentCardProvider: requestHandler }));
  app.use('/a2a', jsonRpcHandler(options));
  app.use('/rest', restHandler(options));
  return url;
}
