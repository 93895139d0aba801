import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { tempDir } from '../../../test/support/processes.js';
import * as resolving from './resolve-settings.js';

function resolveSettings(names, { config, ...flags }, environment, folder) {
  return resolving.resolveSettings(
    names,
    flags,
    environment,
    resolving.readConfiguration(config, environment, folder),
    folder,
  );
}

function folderWith(configuration?: string | Buffer) {
  const folder = tempDir();
  onTestFinished(folder.remove);
  if (configuration) writeFileSync(join(folder.path, 'a2ascope.yaml'), configuration);
  return folder.path;
}

test('a flag beats a variable, which beats the file, which beats the default', () => {
  const folder = folderWith('port: 1\n');
  const port = (flags, environment, where = folder) => resolveSettings(['port'], flags, environment, where).port;
  expect(port({ port: '3' }, { A2ASCOPE_PORT: '2' })).toBe(3);
  expect(port({}, { A2ASCOPE_PORT: '2' })).toBe(2);
  expect(port({}, {})).toBe(1);
  expect(port({}, {}, folderWith())).toBe(4318);
  expect(port({}, { A2ASCOPE_PORT: 'tcp://10.0.0.1:4318' })).toBe(1);
});

test('a path in the file starts from the file', () => {
  const folder = folderWith('data: store\ncapture-route: [/prompt, /ask]\n');
  const flags = { config: join(folder, 'a2ascope.yaml') };
  expect(resolveSettings(['data', 'capture-route'], flags, {}, folderWith())).toEqual({
    data: join(folder, 'store'),
    'capture-route': ['/prompt', '/ask'],
  });
});

test.each(['utf8', 'utf16le'] as const)('a file saved on Windows as %s is read', (encoding) => {
  const folder = folderWith(Buffer.from('\ufeffname: météo\r\nport: 5\r\n', encoding));
  expect(resolveSettings(['name', 'port'], {}, {}, folder)).toEqual({ name: 'météo', port: 5 });
});

test('a lone CR ends a line, and so a comment', () => {
  expect(resolveSettings(['port'], {}, {}, folderWith('# note\rport: 5\r'))).toEqual({ port: 5 });
});

test.each([
  [{ port: 'many' }, undefined, /--port must be a port from 0 to 65535, not "many"/],
  [{ endpoint: 'localhost:4318' }, undefined, /--endpoint must be a URL/],
  [{ config: 'missing.yaml' }, undefined, /Cannot read .*missing.yaml/],
  [{}, '# note\nport: 70000\n', /a2ascope.yaml:2: port must be a port/],
  [{}, 'port: 1\nprot: 2\n', /a2ascope.yaml:2: prot is not a key here. Did you mean port\?/],
  [{}, 'port: { a: 1 }\n', /a2ascope.yaml:1: port must be/],
  [{}, 'port: 1\nport: 2\n', /a2ascope.yaml:2: Map keys must be unique/],
  [{}, '- port\n', /expected keys and values/],
])('%j with the file %j is refused, saying where', (flags, file, reason) => {
  expect(() => resolveSettings(['port', 'endpoint'], flags, {}, folderWith(file))).toThrow(reason);
});
