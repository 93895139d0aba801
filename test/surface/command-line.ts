/** Commands, flags, variables, the configuration file, and the tools of `mcp`. */

import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Client as McpClient } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { Command } from 'commander';
import { DEFAULT_RULES } from '../../collector/src/alerts/rules.js';
import { configurationSchema } from '../../collector/src/cli/configuration-schema.js';
import { variableOf } from '../../collector/src/cli/resolve-settings.js';
import { SETTINGS } from '../../collector/src/cli/settings.js';
import { createMcpServer } from '../../collector/src/mcp/server.js';
import { cliPath, repoRoot } from '../support/processes.js';
import { burden, inputFacts, positionalFacts, promise } from './facts.js';

function factsOf(parent: string, command: Command): string[] {
  const subject = `${parent} ${command.name()}`;
  const parameters = command.registeredArguments.map(({ required, variadic }) => {
    return { type: variadic ? 'words' : 'a word', isRequired: required };
  });
  const flags = command.options
    .filter(({ hidden }) => !hidden)
    .flatMap(({ long, short, required, mandatory, description }) => [
      promise(`${subject} ${long}`, required ? 'takes a value' : 'switch'),
      ...[short, /A2ASCOPE_\w+(?=\)$)/.exec(description)?.[0]].flatMap((other) =>
        other ? [promise(`${subject} ${long}`, `also ${other}`)] : [],
      ),
      ...(mandatory ? [burden(subject, `requires ${long}`)] : []),
    ]);
  return [
    promise(subject, 'command'),
    ...positionalFacts(subject, parameters),
    ...flags,
    ...command.commands.flatMap((inner) => factsOf(subject, inner)),
  ];
}

export async function commandFacts(): Promise<string[]> {
  // Importing main.ts would run it, so its parts are put together again, and kept where its help lists them.
  const program = new Command().enablePositionalOptions();
  const folder = join(repoRoot, 'collector/src/cli/commands');
  for (const file of readdirSync(folder)) {
    for (const [name, add] of Object.entries(await import(join(folder, file))))
      if (/^add\w+Commands$/.test(name)) add(program);
  }
  const help = execFileSync(process.execPath, [cliPath, '--help'], { encoding: 'utf8' });
  const listed = program.commands.filter((command) => help.includes(`\n  ${command.name()} `));
  const settings = Object.entries(SETTINGS).flatMap(([name, { fallback }]) => [
    promise(variableOf(name), 'variable'),
    ...(String(fallback ?? '') ? [promise(variableOf(name), `by default ${fallback}`)] : []),
  ]);
  return [...listed.flatMap((command) => factsOf('a2ascope', command)), ...settings];
}

export function configurationFacts(): string[] {
  return [
    ...inputFacts('a2ascope.yaml', configurationSchema()),
    ...DEFAULT_RULES.map(({ name }) => promise('default rules', name)),
  ];
}

export async function mcpFacts(): Promise<string[]> {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const assistant = new McpClient({ name: 'surface', version: '0' });
  // Listing the tools asks no collector.
  await Promise.all([createMcpServer(undefined, '0').connect(far), assistant.connect(near)]);
  const { tools } = await assistant.listTools();
  await assistant.close();
  return tools.flatMap(({ name, inputSchema, annotations }) => [
    ...inputFacts(name, inputSchema),
    ...(annotations?.readOnlyHint ? [promise(name, 'only reads')] : []),
  ]);
}
