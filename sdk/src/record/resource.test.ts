import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { describeProcess, SDK_VERSION } from './resource.js';

const manifest = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
const here = fileURLToPath(import.meta.url);

test("the version is the package's", () => {
  expect(SDK_VERSION).toBe(manifest.version);
});

test.each([
  [{ OTEL_SERVICE_NAME: 'named', OTEL_RESOURCE_ATTRIBUTES: 'service.name=listed' }, here, 'named'],
  [{ OTEL_RESOURCE_ATTRIBUTES: 'broken, service.name=100%' }, here, '100%'],
  [{}, here, manifest.name],
  [{}, '/no/such/folder/weather.mjs', 'weather'],
])('with %j, %s is named %s', (env, script, name) => {
  expect(describeProcess('id', env, script)['service.name']).toBe(name);
});

test('replicas that declare one instance id still get their own', () => {
  const env = { OTEL_RESOURCE_ATTRIBUTES: 'service.instance.id=shared' };
  expect(describeProcess('own', env, here)['service.instance.id']).toBe('own');
});
