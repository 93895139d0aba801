import { conversationOf } from '../../format/causes.js';
import { inert } from '../../format/inert.js';
import { plural } from '../../format/quantities.js';
import { faultsOf, type Report } from './verdict.js';

interface Case {
  group: string;
  name: string;
  problem?: { element: 'failure' | 'error'; message: string; detail?: string };
  output?: string;
}

/** Each limit is a test, and so is each kind of finding, so that a CI server can follow one from run to run. */
export function toJunit({ checks, kinds, findings }: Report): string {
  const limits = checks.flatMap(({ name, outcome, message }): Case[] => {
    if (name === 'findings') return [];
    if (outcome === 'passed') return [{ group: 'checks', name, output: message }];
    return [{ group: 'checks', name, problem: { element: outcome === 'failed' ? 'failure' : 'error', message } }];
  });
  const faults = kinds.map((kind): Case => {
    const own = faultsOf(findings.filter((finding) => finding.kind === kind));
    const details = own.map(([first, ...others]) => {
      const lines = [
        first.summary,
        `Fix: ${first.fix}`,
        conversationOf(first) && `Conversation: ${conversationOf(first)}`,
      ];
      return [...lines, others.length > 0 && `Seen ${plural(others.length + 1, 'time')}`].filter(Boolean).join('\n');
    });
    const message = own[0]?.[0].summary;
    const problem =
      message === undefined ? undefined : { element: 'failure' as const, message, detail: details.join('\n\n') };
    return { group: 'findings', name: kind, problem };
  });
  const cases = [...limits, ...faults];
  const count = (element: string): number => cases.filter(({ problem }) => problem?.element === element).length;
  const totals = `name="a2ascope" tests="${cases.length}" failures="${count('failure')}" errors="${count('error')}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    `  <testsuite ${totals}>`,
    ...cases.map((one) => `    ${toElement(one)}`),
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n');
}

function toElement({ group, name, problem, output }: Case): string {
  const start = `<testcase classname="a2ascope.${group}" name="${name}"`;
  if (!problem) return output ? `${start}><system-out>${asXml(output)}</system-out></testcase>` : `${start}/>`;
  const { element, message, detail = message } = problem;
  return `${start}><${element} type="${name}" message="${asXml(message)}">${asXml(detail)}</${element}></testcase>`;
}

/** XML cannot hold controls or these two non-characters, even as references. */
function asXml(text: string): string {
  return inert(text)
    .replace(/[\ufffe\uffff]/g, '\ufffd')
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
