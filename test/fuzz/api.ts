// Usage: npm run fuzz:api [-- ARG…]    Runs Schemathesis against a collector of its own, and passes it the arguments.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pythonEnvironment } from '../../scripts/python-environments.js';
import { ODD_CASES } from '../limits/odd-input.js';
import { post } from '../support/otlp-json.js';
import { cliPath, launch, tempDir } from '../support/processes.js';

const { bin } = await pythonEnvironment('test/fuzz/schemathesis.txt');
const folder = tempDir();
// The folder has no a2ascope.yaml, so there is no channel that a request could make it call.
const collector = launch(process.execPath, [cliPath, 'serve', '--port', '0', '--data', 'data'], { cwd: folder.path });
try {
  const [url] = await collector.waitFor(/http:\/\/127\.0\.0\.1:\d+(?=\s)/);
  for (const sent of ODD_CASES.flatMap(({ exports }) => exports)) await post(url, sent);
  // Made-up ids would give little but 404s. The first conversation is left to the routes that delete.
  const { traceId, spanId } = ODD_CASES[1].first;
  const known = { 'path.id': traceId, traceId, spanId, callId: `${traceId}-${spanId}`, a: traceId, b: traceId };
  const parameters = Object.entries(known).map(([name, value]) => `"${name}" = "${value}"`);
  const configuration = `[[operations]]
include-method = "GET"
include-path-regex = "/(conversations/|traces/|diff)"
parameters = { ${parameters.join(', ')} }
`;
  writeFileSync(join(folder.path, 'schemathesis.toml'), configuration);
  const flags = [
    ...['--url', url, '--checks', 'not_a_server_error', '--max-redirects', '0', '--warnings', 'off'],
    // A stream has no end to wait for.
    ...['--exclude-path', '/api/v1/events'],
  ];
  const args = ['run', `${url}/api/v1/openapi.json`, ...flags, ...process.argv.slice(2)];
  [process.exitCode] = await once(spawn(bin('schemathesis'), args, { cwd: folder.path, stdio: 'inherit' }), 'close');
} finally {
  await collector.stop();
  folder.remove();
}
