/** What judging needs besides findings: facts, mutes, and the traces whose verdict is still to come. */

import type { Mute } from '../../findings/finding.js';
import type { Fact } from '../../findings/memory.js';
import type { MuteSource } from '../store.js';
import type { Database } from './database.js';

export function saveFact(database: Database, { shelf, key, value }: Fact): void {
  if (value === undefined) database.run('DELETE FROM facts WHERE shelf = ? AND key = ?', shelf, key);
  else database.run('INSERT OR REPLACE INTO facts VALUES (?, ?, ?, ?)', shelf, key, Date.now(), JSON.stringify(value));
}

export function getFacts(database: Database, shelf: string | undefined): Fact[] {
  const rows =
    shelf === undefined
      ? database.all<Fact>('SELECT shelf, key, value FROM facts')
      : database.all<Fact>('SELECT shelf, key, value FROM facts WHERE shelf = ?', shelf);
  return rows.map((row) => ({ ...row, value: JSON.parse(row.value as string) }));
}

export function beginJudging(database: Database, trace: number): void {
  database.run('INSERT OR IGNORE INTO judging VALUES (?)', trace);
}

export function endJudging(database: Database, traceId: string): void {
  database.run('DELETE FROM judging WHERE trace = (SELECT id FROM traces WHERE trace_id = unhex(?))', traceId);
}

export function getMutes(database: Database): (Mute & { source: MuteSource })[] {
  return database.all('SELECT * FROM mutes');
}

export function saveMutes(database: Database, source: MuteSource, mutes: Mute[]): void {
  database.run('DELETE FROM mutes WHERE source = ?', source);
  for (const { kind, agent } of mutes)
    database.run('INSERT OR IGNORE INTO mutes VALUES (?, ?, ?)', kind, agent, source);
}
