import { writeFileSync } from 'node:fs';
import { configurationSchema } from '../collector/src/cli/configuration-schema.js';

writeFileSync(
  new URL('../docs/a2ascope.schema.json', import.meta.url),
  `${JSON.stringify(configurationSchema(), null, 2)}\n`,
);
