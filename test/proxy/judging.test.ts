// Prepared spans, for what a proxy's records mean in orders and on addresses that loopback cannot stage.
import { expect, test } from 'vitest';
import { openPipeline } from '../collector/pipeline.js';
import { type CallSpec, call } from '../support/telemetry.js';

const [caller, weather] = [{ name: 'caller' }, { name: 'weather', instance: 'proxy-1' }];
const FRONT = 'http://front.corp.net:8000';
const TARGET = 'http://weather.corp.net:9999';

const cardAt = (origin: string) => ({
  ...{ name: 'weather', description: 'Forecasts', version: '1', protocolVersion: '0.3.0', url: `${origin}/rpc` },
  ...{ capabilities: {}, defaultInputModes: ['text'], defaultOutputModes: ['text'], skills: [] },
});

function proxied(path: string, httpMethod: string, spec: Partial<CallSpec>) {
  const place = { 'url.full': FRONT + path, 'server.address': 'front.corp.net', 'server.port': 8000 };
  const attributes = { ...place, 'http.request.method': httpMethod, 'a2ascope.binding': 'JSONRPC' };
  const sides = call({ from: caller, to: weather, at: 0, attributes, ...spec });
  Object.assign(sides.server.attributes, { 'a2ascope.proxy': true, 'a2ascope.proxy.target': `${TARGET}/` });
  return sides;
}

function fetchOf(served: string, spec: Partial<CallSpec> = {}) {
  const sides = proxied('/.well-known/agent-card.json', 'GET', {
    method: 'GetAgentCard',
    reply: cardAt(FRONT),
    ...spec,
  });
  Object.assign(sides.server.attributes, {
    'a2ascope.response.body': JSON.stringify(cardAt(served)),
    'a2ascope.proxy.endpoints': JSON.stringify({ [`${served}/rpc`]: `${FRONT}/rpc` }),
  });
  return sides;
}

test("a card's history has only what the agent served, though the caller's view came first", async () => {
  const pipeline = openPipeline();
  const fetches = [0, 1000, 2000].map((at) => fetchOf(TARGET, { at }));
  await pipeline.send(fetches[0].spans);
  for (const side of ['client', 'server'] as const) {
    await pipeline.send(fetches.slice(1).map((sides) => sides[side]));
    await pipeline.verdicts();
  }
  expect(await pipeline.verdicts()).toEqual({ findings: [], notes: [] });
  expect((await pipeline.query('findCards', 'weather')).items).toMatchObject([{ card: cardAt(TARGET), problems: [] }]);
});

test('a bad address in the card is named, though the proxy replaced it', async () => {
  const pipeline = openPipeline();
  await pipeline.send(fetchOf('http://0.0.0.0:9999').spans, proxied('/rpc', 'POST', { at: 200 }).spans);
  expect(await pipeline.verdicts()).toMatchObject({
    findings: [],
    notes: [{ kind: 'card-unreachable-url', summary: expect.stringContaining('advertises http://0.0.0.0:9999/rpc') }],
  });
});

test('a caller that finds the proxy gone did not make its address up', async () => {
  const pipeline = openPipeline();
  const refused = proxied('/rpc', 'POST', { at: 200, error: { layer: 'connection', type: 'ECONNREFUSED' } });
  await pipeline.send(fetchOf(TARGET).spans, refused.spans);
  expect((await pipeline.verdicts()).findings).toMatchObject([{ kind: 'agent-unreachable', agent: 'weather' }]);
});
