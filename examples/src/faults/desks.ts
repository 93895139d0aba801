// The agents behind the concierge, each with one thing wrong. They share its process, and their cards name them.

import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import express from 'express';
import { type AgentOptions, serveAgent } from '../lib/agent.js';
import { consult } from '../lib/consult.js';
import { textOf } from '../lib/messages.js';
import { peerAt } from '../lib/peer.js';
import { think } from '../lib/think.js';

const CONTEXT_TOKENS = 4096;
const CHARACTERS_PER_TOKEN = 4;
/** Ends the loop where no depth guard does. */
const MOST_CASES_IN_HAND = 20;

const serveDesk = async (desk: AgentOptions) => peerAt(await serveAgent({ ...desk, isPrivate: true }));

/** An app that answers every A2A call this way. Its card can still be fetched. */
const refusing = (status: number, headers: Record<string, string>, error: string) =>
  express().use(['/a2a', '/rest'], (_, res) => void res.status(status).set(headers).json({ error }));

/** A loopback address that refuses connections. One is left open on it, so that no other program is given its port. */
async function closedAddress(): Promise<string> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  connect(port, '127.0.0.1');
  await once(server, 'connection');
  server.close();
  return `http://127.0.0.1:${port}`;
}

function passingOn(remark: string, other: () => ReturnType<typeof peerAt>): AgentOptions['handle'] {
  let inHand = 0;
  return async (turn) => {
    if (inHand >= MOST_CASES_IN_HAND) return turn.fail('I have too many cases in hand.');
    inHand++;
    try {
      turn.working(remark);
      await think(300);
      turn.complete(await consult(other(), turn.parts));
    } catch (error) {
      turn.fail((error as Error).message);
    } finally {
      inHand--;
    }
  };
}

export const support: ReturnType<typeof peerAt> = await serveDesk({
  name: 'support',
  description: 'Helps with anything but money.',
  handle: passingOn('This is about money, so it is one for claims.', () => claims),
});

const claims = await serveDesk({
  name: 'claims',
  description: 'Pays compensation, once support has confirmed the case.',
  handle: passingOn('Support has to confirm this first.', () => support),
});

export const hotels = await serveDesk({
  name: 'hotels',
  description: 'Finds a room near the station.',
  advertises: await closedAddress(),
  handle: async (turn) => turn.complete('The Hotel Wandl has a double room.'),
});

export const loyalty = await serveDesk({
  name: 'loyalty',
  description: "Looks up a member's points.",
  cardFields: {
    securitySchemes: { member: { httpAuthSecurityScheme: { scheme: 'Bearer' } } },
    securityRequirements: [{ schemes: { member: { list: [] } } }],
  },
  app: refusing(401, { 'www-authenticate': 'Bearer realm="loyalty"' }, 'A member token is required'),
  handle: async (turn) => turn.complete('You have 12,400 points.'),
});

export const fares = await serveDesk({
  name: 'fares',
  description: 'Quotes the cheapest fare.',
  app: refusing(429, { 'retry-after': '30' }, 'Rate limit exceeded: 60 requests a minute'),
  handle: async (turn) => turn.complete('The cheapest fare is €39.'),
});

export const translator = await serveDesk({
  name: 'translator',
  description: 'Translates a text with a small model.',
  async handle(turn) {
    turn.working();
    await think(300);
    const tokens = Math.ceil(textOf(turn.parts).length / CHARACTERS_PER_TOKEN);
    if (tokens <= CONTEXT_TOKENS) return turn.complete('Die Übersetzung ist fertig.');
    turn.fail(
      `This model's maximum context length is ${CONTEXT_TOKENS} tokens. However, your messages resulted in ${tokens} tokens.`,
    );
  },
});
