import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { runScript, startEcho } from '../sdk/harness.js';
import { startCollector } from '../support/collector.js';
import { launchNginx } from '../support/nginx.js';
import { cliPath, freePort, launch, repoRoot, tempDir } from '../support/processes.js';
import { hasProgram } from '../support/programs.js';
import { bearer, call, open, statusOf, TOKEN_ENV, TOKENS } from './tokens.js';

describe.runIf(hasProgram('openssl'))('TLS', () => {
  const folder = tempDir();
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(folder.path, name));
  const ca = () => readFileSync(cert);
  function issue() {
    const how =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
    execFileSync('openssl', [...how.split(' '), '-out', cert, '-keyout', key], { stdio: 'ignore' });
  }
  beforeAll(issue);
  afterAll(folder.remove);

  async function sendOneCall(endpoint: string) {
    const env = { A2ASCOPE_TOKEN: TOKENS.ingest, NODE_EXTRA_CA_CERTS: cert };
    await runScript(`await (await post('${(await startEcho()).url}', 'Over TLS')).text()`, { endpoint, env });
  }

  test('by flag: an agent reports, the cookie is secure, and SIGHUP takes a renewed certificate', async () => {
    const collector = await startCollector({ args: ['--tls-cert', cert, '--tls-key', key], env: TOKEN_ENV });
    onTestFinished(() => collector.stop());
    await sendOneCall(collector.url);
    const list = () => call(`${collector.url}/api/v1/conversations`, { ca: ca(), headers: bearer(TOKENS.read) });
    await expect.poll(async () => (await list()).text).toContain('Over TLS');
    const login = await call(`${collector.url}/api/v1/session`, { ca: ca(), body: { token: TOKENS.read } });
    expect(login.headers['set-cookie'][0]).toMatch(/; Secure$/);

    const stranger = launch(process.execPath, [cliPath, 'ls', '--endpoint', collector.url], { cwd: folder.path });
    await stranger.exited;
    expect(stranger.output()).toContain('set NODE_EXTRA_CA_CERTS');

    issue();
    await expect(list()).rejects.toThrow(/certificate/);
    collector.running.child.kill('SIGHUP');
    await collector.running.waitFor(/reloaded/);
    expect((await list()).status).toBe(200);
  });

  test.each([
    [['--tls-cert', cert], 'go together'],
    [['--tls-cert', key, '--tls-key', key], 'as a PEM certificate and its key'],
  ])('%o is refused', async (flags, words) => {
    const running = launch(process.execPath, [cliPath, 'serve', '--port', '0', ...flags], { cwd: folder.path });
    expect([(await running.exited).code, running.output()]).toEqual([1, expect.stringContaining(words)]);
  });

  test.runIf(hasProgram('nginx', 'nginx-light'))('behind nginx, as the docs set it up, with live updates', async () => {
    const collector = await startCollector({ env: TOKEN_ENV });
    onTestFinished(() => collector.stop());
    const [, location] = /```nginx\n([\s\S]*?)```/.exec(readFileSync(join(repoRoot, 'docs/access.md'), 'utf8'));
    const port = await freePort();
    const nginx = launchNginx(
      folder.path,
      `server { listen 127.0.0.1:${port} ssl; ssl_certificate ${cert}; ssl_certificate_key ${key};
        ${location.replace('http://127.0.0.1:4318', collector.url)} }`,
    );
    onTestFinished(() => nginx.stop());
    const url = `https://127.0.0.1:${port}/a2ascope`;
    await expect.poll(() => statusOf(`${url}/healthz`, { ca: ca() }).catch(nginx.output)).toBe(200);

    const origin = new URL(url).origin;
    const login = await call(`${url}/api/v1/session`, { ca: ca(), body: { token: TOKENS.read }, headers: { origin } });
    const [cookie] = login.headers['set-cookie'];
    expect(cookie).toMatch(/; Secure$/);
    const events = await open(`${url}/api/v1/events`, { ca: ca(), headers: { cookie: cookie.split(';')[0] } });
    onTestFinished(() => void events.destroy());
    let heard = '';
    events
      .on('error', () => {})
      .on('data', (bytes) => {
        heard += bytes;
      });
    await sendOneCall(url);
    await expect.poll(() => heard).toMatch(/event: change\ndata: {"traceIds":\["/);
  });
});
