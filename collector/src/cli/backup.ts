import { resolve } from 'node:path';
import { plural } from '../findings/wording.js';
import { explainFault } from '../store/faults.js';
import { backUp } from '../store/sqlite/backup.js';
import { UsageError } from './configuration.js';

export function runBackup(data: string, file: string, overwrite: boolean): void {
  const target = resolve(file);
  try {
    const { spans, bytes } = backUp(resolve(data), target, overwrite);
    console.log(`${target} holds ${plural(spans, 'span')} in ${(bytes / 1e6).toFixed(1)} MB`);
  } catch (error) {
    throw new UsageError(`Cannot back up to ${target}: ${explainFault(error)}`);
  }
}
