import fc from 'fast-check';
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import Markdown from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { expect, test } from 'vitest';
import { csvLine } from '../../collector/src/export/csv.js';
import { replayCommand } from '../../dashboard/src/sharing/replay-command.js';
import { openPipeline } from '../collector/pipeline.js';
import { launch } from '../support/processes.js';
import { call, message, task } from '../support/telemetry.js';

const HOSTILE =
  '```\n# Heading\n<img src=x> ![i](http://example.invalid) @all ````` \x1b[2J\u202e\n```mermaid\n%%{init}%%';

test("in Markdown and Mermaid, an agent's words and its name stay text", async () => {
  const pipeline = openPipeline();
  const reply = task('t', 'failed', { says: message('m', HOSTILE) });
  const from = { name: '`` [a](http://example.invalid) <b>' };
  const { spans, client } = call({
    from,
    to: { name: HOSTILE },
    at: 0,
    text: HOSTILE,
    taskId: 't',
    state: 'failed',
    reply,
  });
  await pipeline.send(spans);
  expect((await pipeline.verdicts()).findings).toHaveLength(1);
  const { text } = await pipeline.query('exportConversation', client.traceId, { format: 'markdown' });

  const html = renderToStaticMarkup(createElement(Markdown, { remarkPlugins: [remarkGfm] }, text));
  const outsideCode = html.replace(/<code[^>]*>[^<]*<\/code>/g, '');
  expect(outsideCode).not.toMatch(/Heading|img|example|@all|<a\b|&lt;/);
  expect(html).toContain('# Heading\n&lt;img src=x&gt;');
  expect(text).not.toMatch(/[^\P{Cc}\n]|\p{Bidi_Control}/u);
  const diagrams = [...html.matchAll(/<code class="language-mermaid">([^<]*)/g)];
  expect(diagrams).toHaveLength(1);
  const [, ...statements] = diagrams[0][1].trim().split('\n');
  expect(
    statements.filter((line) => !/^ {2}(participant a\d as |Note over a\d: |a\d[-x&gt;]+a\d: )[^%]*$/.test(line)),
  ).toEqual([]);
});

/** As a spreadsheet reads a line: a quote counts only at the start of a cell. */
function cellsOf(line: string, separator: string): string[] {
  const cell = new RegExp(`(?:^|${separator})(?:"((?:[^"]|"")*)")?([^${separator}]*)`, 'g');
  return [...line.matchAll(cell)].map(([, quoted = '', rest]) => quoted.replaceAll('""', '"') + rest);
}

test('no cell of a CSV line can become a formula, whichever separator it is opened with', () => {
  const text = fc.string({ unit: fc.constantFrom(...'=+-@＝,;"\t\r\n a1\ufeff\u200b') });
  fc.assert(
    fc.property(fc.array(text, { minLength: 1 }), (cells) => {
      const line = csvLine(['id', ...cells]).slice(0, -2);
      expect(line).not.toMatch(/[\t\r\n]/);
      expect(cellsOf(line, ',')).toHaveLength(cells.length + 1);
      const read = [...cellsOf(line, ','), ...cellsOf(line, ';')];
      expect(read.filter((one) => /^[\s\u200b]*[=+\-@＝]/.test(one))).toEqual([]);
    }),
    { numRuns: 2000 },
  );
  expect(csvLine(['=1+1', 'a, "b"', '東京', -1.5, null])).toBe(`'=1+1,"a, ""b""",東京,-1.5,\r\n`);
});

test("the dashboard's replay command gives a shell each value as one word", async () => {
  const serve = "it's $(echo no) `echo no`; \n!";
  const command = replayCommand('printf "[%s]"', 'http://127.0.0.1:9/a b', 'abc', { serve, to: '' });
  const shell = launch('bash', ['-c', command]);
  await shell.exited;
  expect(shell.output()).toBe(`[replay][abc][--serve][${serve}][--endpoint][http://127.0.0.1:9/a b]`);
});
