/** npm run bench:kills -- [--kills 100] [--seed 1]. Exits 1 if a kill changed anything. */

import { isDeepStrictEqual, parseArgs } from 'node:util';
import { runKills } from './kill-run.js';

const { values } = parseArgs({
  options: { kills: { type: 'string', default: '100' }, seed: { type: 'string', default: '1' } },
});
const run = await runKills(Number(values.kills), Number(values.seed), (count) => {
  if (count % 10 === 0) console.error(`${count} kills`);
});

const stored = new Set(run.stored);
const lost = run.acknowledged.filter((id) => !stored.has(id)).length;
const surplus = run.stored.length - (run.acknowledged.length - lost);
console.log(`${values.kills} kills; ${run.requests} requests, of which ${run.retried} had to be sent again`);
console.log(
  `${run.acknowledged.length} spans acknowledged, ${lost} lost, ${surplus} surplus. The file is ${run.integrity}`,
);
let isSame = lost === 0 && surplus === 0 && run.integrity === 'ok';
for (const part of Object.keys(run.expected) as (keyof typeof run.expected)[]) {
  const [expected, actual] = [run.expected[part], run.actual[part]];
  const same = isDeepStrictEqual(expected, actual);
  const count = (value: typeof actual): number => (typeof value === 'number' ? value : value.length);
  console.log(`${part}: ${count(actual)} with kills, ${count(expected)} without; ${same ? 'the same' : 'DIFFERENT'}`);
  isSame &&= same;
  if (same) continue;
  const lines = (value: typeof actual) => new Set([value].flat().map((item) => JSON.stringify(item)));
  const [wanted, got] = [lines(expected), lines(actual)];
  for (const line of [...wanted].filter((one) => !got.has(one)).slice(0, 3)) console.log(`  missing: ${line}`);
  for (const line of [...got].filter((one) => !wanted.has(one)).slice(0, 3)) console.log(`  extra: ${line}`);
}
process.exitCode = isSame ? 0 : 1;
