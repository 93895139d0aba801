import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { repoRoot } from './processes.js';

export interface Exchange {
  role: 'a2a' | 'webhook';
  /** A body is parsed JSON, or a string when it was not JSON. */
  request: { method: string; url: string; headers: Record<string, string>; body?: unknown };
  response?: { status: number; headers: Record<string, string>; body?: unknown; sse?: string };
}

export interface WireRecording {
  name: string;
  client: string;
  binding: 'jsonrpc' | 'rest';
  case: string;
  /** What the client that made the recording saw. */
  clientOutcome: string;
  exchanges: Exchange[];
}

export function wireRecordings(): WireRecording[] {
  const folder = join(repoRoot, 'test/fixtures/wire');
  return readdirSync(folder).map((file) => ({
    ...JSON.parse(readFileSync(join(folder, file), 'utf8')),
    name: file.replace(/\.json$/, ''),
  }));
}

export function bodyText(body: unknown): string {
  return typeof body === 'string' ? body : body === undefined || body === null ? '' : JSON.stringify(body);
}
