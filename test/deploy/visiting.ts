/** What a user does with a deployment. */

import { expect } from 'vitest';
import { bearer } from '../access/tokens.js';

export async function read(url: string, path: string, token?: string) {
  const reply = await fetch(`${url}/api/v1${path}`, { headers: token ? bearer(token) : {} });
  return reply.ok ? reply.json() : { refused: reply.status };
}

export async function askTravel(url: string, city: string): Promise<void> {
  const body = JSON.stringify({ prompt: `What should I pack for ${city}?` });
  const reply = await fetch(`${url}/prompt`, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
  expect(await reply.json()).toEqual({ answer: expect.stringContaining(city) });
}

/** Waits until travel's call to weather about the city is there, from both sides and with no finding. */
export async function expectVisit(url: string, city: string, seenBy: string[], token?: string): Promise<void> {
  const visit = async () => {
    const [{ id }] = (await read(url, `/conversations?q=${city}&agent=travel`, token)).items;
    const { status, calls, findings } = await read(url, `/conversations/${id}`, token);
    return { status, findings, sends: calls.filter(({ method }) => method === 'SendMessage') };
  };
  await expect.poll(visit, { timeout: 60_000, interval: 250 }).toMatchObject({
    status: 'completed',
    sends: [{ caller: 'travel', callee: 'weather', state: 'completed', seenBy }],
    findings: [],
  });
}

export async function expectDashboard(url: string): Promise<void> {
  const [, script] = /<script [^>]*src="([^"]+)"/.exec(await (await fetch(`${url}/conversations`)).text());
  expect((await fetch(new URL(script, url))).headers.get('content-type')).toContain('javascript');
}
