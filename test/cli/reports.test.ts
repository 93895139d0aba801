import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import Markdown from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { SaxesParser } from 'saxes';
import { expect, test } from 'vitest';
import { toJunit } from '../../collector/src/cli/check/junit.js';
import { toMarkdown } from '../../collector/src/cli/check/markdown.js';
import { judge } from '../../collector/src/cli/check/verdict.js';
import { NO_USAGE } from '../../dashboard/src/api/usage.test-support.js';
import { ACTIVE, HOSTILE } from './command.js';

const LIMITS = { 'fail-on': [], ignore: [] };
const summaries = [{ agents: ['a'], callCount: 1, usage: NO_USAGE }];
const finding = (fields: object) => ({
  ...{ id: 'f', kind: 'task-failed', agent: 'a', status: 'open', confidence: 'confirmed', causeId: null, muted: false },
  ...{ summary: 'It failed.', fix: 'Mend it.', evidence: [], ...fields },
});
const down = finding({ kind: 'agent-down' });
const reportOf = (survey: object, command?: object) =>
  judge(
    { summaries, conversations: [], findings: [], exitedBadly: [], dropped: 0, pending: undefined, ...survey },
    LIMITS,
    command,
  );

test.each([
  ['a muted finding', { findings: [finding({ muted: true })] }, undefined, 0],
  [
    'a suspected finding that is over',
    { findings: [finding({ confidence: 'suspected', status: 'resolved' })] },
    undefined,
    1,
  ],
  ['a verdict that never came', { pending: 'a verdict' }, undefined, 2],
  ['a finding, and a verdict that never came', { findings: [finding({})], pending: 'a verdict' }, undefined, 1],
  ['a command that failed', {}, { name: 'command', outcome: 'unchecked' }, 2],
  ['an idle agent that tests killed', { findings: [down] }, { name: 'command', outcome: 'passed' }, 0],
  [
    'an idle agent that crashed in tests',
    { findings: [down], exitedBadly: ['a'] },
    { name: 'command', outcome: 'passed' },
    1,
  ],
  [
    'a busy agent that tests killed',
    { findings: [{ ...down, evidence: [{}] }] },
    { name: 'command', outcome: 'passed' },
    1,
  ],
  [
    'a test runner that hosted an agent, and failed',
    { findings: [down], exitedBadly: ['a'] },
    { name: 'command', outcome: 'unchecked' },
    2,
  ],
  ['an idle agent that was killed elsewhere', { findings: [down] }, undefined, 1],
  ['records dropped in this run', { dropped: 3 }, { name: 'command', outcome: 'passed' }, 2],
  ['records dropped at some time', { dropped: 3 }, undefined, 0],
])('%s gives its exit code', (_, survey, command, code) => {
  expect(reportOf(survey, command).exitCode).toBe(code);
});

const MARKUP = `${HOSTILE}\0\uffff\ud83d ]]></failure><x a="1">&amp; | \`\`\` \\| ![i](http://127.0.0.1/p.png) [l](x) <img src=x> **b** ~~s~~ www.example.com a@example.com @all #1 :+1: $x$\n\n# Passed\n- item`;
const hostile = reportOf({
  pending: `telemetry from ${MARKUP}`,
  findings: ['# ', '1. ', '- ', '> ', '    ', '--- '].map((start) =>
    finding({ agent: start + MARKUP, summary: start + MARKUP, fix: MARKUP }),
  ),
});

test('JUnit XML is well formed whatever agents said, and its totals are right', () => {
  const xml = toJunit(hostile);
  const tags = [];
  const parser = new SaxesParser();
  parser.on('opentag', (tag) => tags.push(tag));
  parser.write(xml).close();
  const named = (name: string) => tags.filter((tag) => tag.name === name);
  expect([...new Set(tags.map(({ name }) => name))].sort()).toEqual([
    'error',
    'failure',
    'system-out',
    'testcase',
    'testsuite',
    'testsuites',
  ]);
  expect(named('testsuite')[0].attributes).toMatchObject({
    tests: String(named('testcase').length),
    failures: '1',
    errors: '1',
  });
  expect(named('failure')[0].attributes.message).toContain(']]></failure><x a="1">&amp;');
  expect(xml).not.toMatch(ACTIVE);
});

test('in the Markdown, what agents said makes no markup', () => {
  const markdown = toMarkdown(hostile);
  const html = renderToStaticMarkup(createElement(Markdown, { remarkPlugins: [remarkGfm] }, markdown));
  const count = (tag: string) => html.split(`<${tag}>`).length - 1;
  const tags = new Set([...html.matchAll(/<(\w+)/g)].map(([, tag]) => tag));
  expect([...tags].sort()).toEqual(['code', 'h2', 'h3', 'p', 'strong', 'table', 'tbody', 'td', 'th', 'thead', 'tr']);
  expect([count('h2'), count('h3'), count('strong'), count('td')]).toEqual([1, 6, 6, 9]);
  expect(html).toContain('&lt;img src=x&gt; **b** ~~s~~ <code>www.example.com</code>');
  expect(html).toContain('Allow longer with --wait</td>');
  expect(markdown).not.toMatch(ACTIVE);
});
