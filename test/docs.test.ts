import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { DEFAULT_RULES } from '../collector/src/alerts/rules.js';
import { RuleSpec } from '../collector/src/api/schemas/rules.js';
import { readAlertingSections } from '../collector/src/cli/alerting-sections.js';
import { Configuration } from '../collector/src/cli/configuration.js';
import { configurationSchema } from '../collector/src/cli/configuration-schema.js';
import { readFindingSections, thresholdKey } from '../collector/src/cli/finding-sections.js';
import { variableOf } from '../collector/src/cli/resolve-settings.js';
import { SERVE_SETTINGS, SETTINGS } from '../collector/src/cli/settings.js';
import { RULES } from '../collector/src/findings/catalogue.js';
import { KINDS, LIVE_KINDS } from '../collector/src/findings/finding.js';
import { parseDuration } from '../collector/src/model/durations.js';
import { repoRoot } from './support/processes.js';
import { readRepoFile } from './support/repo-file.js';

const list = (folder: string, ending: string) =>
  readdirSync(join(repoRoot, folder)).flatMap((name) => (name.endsWith(ending) ? `${folder}/${name}` : []));
const sections = new Map(
  [...readRepoFile('docs/findings.md').matchAll(/^### `(\S+)`\n([\s\S]*?)(?=^##)/gm)].map(([, kind, text]) => [
    kind,
    text,
  ]),
);

test('every kind of finding has a rule, an explanation and a scenario', () => {
  expect([...LIVE_KINDS, ...RULES.map(({ kind }) => kind)].sort()).toEqual(KINDS.toSorted());
  expect([...sections.keys()].sort()).toEqual(KINDS.toSorted());
  const scenarios = list('test/scenarios', '.test.ts').map(readRepoFile).join();
  expect(KINDS.filter((kind) => !scenarios.includes(`'${kind}'`))).toEqual([]);
});

test.each(RULES)('the thresholds of $kind are documented with their defaults', ({ kind, thresholds }) => {
  const paragraph = /\*\*Thresholds\*\*([\s\S]*?)(\n\n|$)/.exec(sections.get(kind))?.[1] ?? '';
  const documented = [...paragraph.matchAll(/`([a-z-]+)`\s`(\d[\w.]*)`/g)].map(([, key, value]) => [
    key,
    parseDuration(value) ?? Number(value),
  ]);
  expect(Object.fromEntries(documented)).toEqual(
    Object.fromEntries(Object.entries(thresholds).map(([name, value]) => [thresholdKey(name), value])),
  );
});

test('every flag of serve, default rule, and type and key of a rule is documented', () => {
  expect(
    SERVE_SETTINGS.filter(
      (name) =>
        !readRepoFile('docs/collector.md').includes(
          `| \`${SETTINGS[name].hasNoFlag ? variableOf(name) : `--${name}`}\` |`,
        ),
    ),
  ).toEqual([]);
  const names = [
    ...DEFAULT_RULES.map(({ name }) => name),
    ...RuleSpec.properties.type.enum,
    ...Object.keys(RuleSpec.properties),
  ];
  expect(names.filter((name) => name !== 'name' && !readRepoFile('docs/alerts.md').includes(`\`${name}`))).toEqual([]);
});

test('the JSON Schema is current: `npm run schema` writes it', () => {
  expect(JSON.parse(readRepoFile('docs/a2ascope.schema.json'))).toEqual(
    JSON.parse(JSON.stringify(configurationSchema())),
  );
});

test('each a2ascope.yaml in the docs is accepted by the collector and by the schema', () => {
  const examples = list('docs', '.md').flatMap((path) =>
    [...readRepoFile(path).matchAll(/```yaml\n([\s\S]*?)```/g)].map(([, text]) => text),
  );
  const ours = examples.filter((text) => /^(rules|channels|thresholds|prices):/m.test(text));
  expect(ours.length).toBeGreaterThan(2);
  const validate = new Ajv({ allowUnionTypes: true }).compile(configurationSchema());
  const environment = new Proxy(
    {},
    { get: (_, name) => (/URL|HOOK/.test(String(name)) ? 'http://127.0.0.1:9' : 'secret') },
  );
  for (const text of ours) {
    const configuration = new Configuration('a2ascope.yaml', text, environment);
    expect(() => [readFindingSections(configuration), readAlertingSections(configuration, [])], text).not.toThrow();
    expect(validate(parse(text)) || validate.errors, text).toBe(true);
  }
  expect(validate({ rules: [{ name: 'a', type: 'calls', abvoe: 1 }] })).toBe(false);
});

test('the README lists every page, and no link between pages is broken', () => {
  const pages = list('docs', '.md');
  expect(pages.filter((page) => !readRepoFile('README.md').includes(`(${page})`))).toEqual([]);
  const links = ['README.md', ...pages].flatMap((page) =>
    [...readRepoFile(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => join(dirname(page), target)),
  );
  expect(links.filter((target) => !existsSync(join(repoRoot, target)))).toEqual([]);
});
