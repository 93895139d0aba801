/** The ways to start one agent: bare, under stock OpenTelemetry as its documents say, and under a2ascope. */
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cliPath, repoRoot } from '../../test/support/processes.js';

export interface Setup {
  label: string;
  /** Each setup of a2ascope is held against `stock`. An `aside` is only shown. */
  role: 'bare' | 'stock' | 'aside' | 'a2ascope';
  command: string[];
  env(endpoint: string): Record<string, string>;
  /** It differs from another only in how it starts. */
  isLauncher?: boolean;
}

export interface Language {
  name: string;
  versions: string;
  bare: Setup;
  setups: Setup[];
  /** How many sends make a turn of a second or so, and how many turns the runtime needs to reach its speed. */
  sendsPerTurn: number;
  warmUpTurns: number;
}

const PACKAGES = join(repoRoot, 'bench/overhead/packages');
const AGENTS = join(repoRoot, 'bench/overhead/agents');

const output = (command: string, args: string[], cwd = repoRoot): string =>
  execFileSync(command, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim();
const readJson = (path: string) => JSON.parse(readFileSync(path, 'utf8'));

const ourEnv = (endpoint: string) => ({ A2ASCOPE_ENDPOINT: endpoint });
const stockEnv = (endpoint: string) => ({
  OTEL_SERVICE_NAME: 'agent',
  OTEL_EXPORTER_OTLP_ENDPOINT: endpoint,
  OTEL_EXPORTER_OTLP_PROTOCOL: 'http/protobuf',
  // The others would ask a cloud's metadata service. Python's defaults ask none.
  OTEL_NODE_RESOURCE_DETECTORS: 'env,host,os,process',
});

function versionIn(folder: string, name: string): string | undefined {
  const manifest = join(folder, 'node_modules', name, 'package.json');
  return existsSync(manifest) ? readJson(manifest).version : undefined;
}

export function prepareNode(): Language {
  const pinned = Object.entries(readJson(join(PACKAGES, 'package.json')).dependencies);
  if (pinned.some(([name, version]) => versionIn(PACKAGES, name) !== version)) {
    output('npm', ['install', '--no-package-lock', '--ignore-scripts', '--no-audit', '--no-fund'], PACKAGES);
  }
  const stock = '@opentelemetry/auto-instrumentations-node';
  const [node, agent] = [process.execPath, join(AGENTS, 'agent.cjs')];
  const bare: Setup = { label: 'Bare', role: 'bare', command: [node, agent], env: () => ({}) };
  return {
    name: 'Node',
    versions: `Node ${process.versions.node}, @a2a-js/sdk ${versionIn(repoRoot, '@a2a-js/sdk')}, ${stock} ${versionIn(PACKAGES, stock)}`,
    sendsPerTurn: 300,
    warmUpTurns: 6,
    bare,
    setups: [
      bare,
      {
        label: 'Stock',
        role: 'stock',
        command: [node, '--require', `${stock}/register`, agent],
        env: (endpoint) => ({ ...stockEnv(endpoint), NODE_PATH: join(PACKAGES, 'node_modules') }),
      },
      { label: 'a2ascope', role: 'a2ascope', command: [node, '--require', 'a2ascope/register', agent], env: ourEnv },
      {
        label: '`a2ascope run`',
        role: 'a2ascope',
        command: [node, cliPath, 'run', '--', node, agent],
        env: ourEnv,
        isLauncher: true,
      },
    ],
  };
}

export function preparePython(): Language {
  const [plain, stock] = ['agent', 'stock'].map((name) =>
    join(output(process.execPath, ['scripts/python.js', 'env', join(PACKAGES, `overhead-${name}.txt`)]), 'bin'),
  ) as [string, string];
  const pins = readFileSync(join(PACKAGES, 'overhead-stock.txt'), 'utf8');
  const picks = output(join(stock, 'opentelemetry-bootstrap'), []).split('\n');
  const missing = picks.filter((pick) => !pins.includes(pick));
  if (missing.length > 0) throw new Error(`overhead-stock.in lacks what the bootstrap picks: ${missing.join(', ')}`);

  // Otherwise each start would compile all that it imports.
  const common = { PYTHONDONTWRITEBYTECODE: '' };
  const agent = join(AGENTS, 'agent.py');
  const bare: Setup = { label: 'Bare', role: 'bare', command: [join(plain, 'python'), agent], env: () => common };
  const instrumented = [join(stock, 'opentelemetry-instrument'), join(stock, 'python'), agent];
  const pinOf = (name: string) => `${name} ${new RegExp(`^${name}==(\\S+)`, 'm').exec(pins)?.[1]}`;
  return {
    name: 'Python',
    versions: [output(join(plain, 'python'), ['-V']), pinOf('a2a-sdk'), pinOf('opentelemetry-distro')].join(', '),
    sendsPerTurn: 48,
    warmUpTurns: 1,
    bare,
    setups: [
      bare,
      { label: 'Stock', role: 'stock', command: instrumented, env: (to) => ({ ...common, ...stockEnv(to) }) },
      {
        label: "Stock, a2a-sdk's own spans off",
        role: 'aside',
        command: instrumented,
        env: (to) => ({ ...common, ...stockEnv(to), OTEL_INSTRUMENTATION_A2A_SDK_ENABLED: 'false' }),
      },
      {
        label: 'a2ascope',
        role: 'a2ascope',
        command: [join(plain, 'a2ascope-run'), '--', ...bare.command],
        env: (to) => ({ ...common, ...ourEnv(to) }),
      },
    ],
  };
}

/** It takes the place of an agent that calls another. */
export const PROXY: Setup = {
  label: 'Proxy',
  role: 'a2ascope',
  command: [process.execPath, cliPath, 'proxy'],
  env: ourEnv,
};
