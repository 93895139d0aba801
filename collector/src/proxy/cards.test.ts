import { expect, test } from 'vitest';
import { rewriteCard } from './cards.js';

const PROXY = 'http://proxy:8000';

test.each([
  ['a bind address', '', ['http://0.0.0.0:9999/'], [`${PROXY}/`]],
  ['a port that is mapped', '', ['http://localhost:80/a?id=1'], [`${PROXY}/a?id=1`]],
  ["another server's endpoint", '', ['http://agent:9999', 'http://agent:7000/rest'], [PROXY, 'http://agent:7000/rest']],
  [
    'paths within and outside the base',
    '/a',
    ['http://agent:9999/a/rpc', 'http://agent:9999/ab'],
    [`${PROXY}/rpc`, 'http://agent:9999/ab'],
  ],
  ["the proxy's own address", '', [`${PROXY}/rpc`], [`${PROXY}/rpc`]],
  ['what is no URL', '', ['/rpc', 'agent:50051'], ['/rpc', 'agent:50051']],
])('%s', (_, base, urls, expected) => {
  const card = JSON.stringify({ name: 'a', supportedInterfaces: urls.map((url) => ({ url })) });
  const { text = card } = rewriteCard(card, { base, port: 9999 }, PROXY);
  expect(JSON.parse(text).supportedInterfaces).toEqual(expected.map((url) => ({ url })));
});

test('gRPC is left alone, with a warning', () => {
  const card = { name: 'a', skills: [], url: 'http://agent:9999', preferredTransport: 'GRPC' };
  expect(rewriteCard(JSON.stringify(card), { base: '', port: 9999 }, PROXY)).toEqual({
    moved: {},
    warnings: [expect.stringContaining('gRPC')],
  });
});
