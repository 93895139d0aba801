/** Each second of an alert's timeline is some twenty queries. So these use one server, and leave out the long `defaults`. */

import { runOnClickHouse } from '../store/suite.js';

runOnClickHouse(
  ['rules', 'usage', 'outbox'].map((name) => `alerts/${name}`),
  'single',
);
