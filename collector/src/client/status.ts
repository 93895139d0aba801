import type { Status } from '../api/schemas/status.js';
import type { Client } from './client.js';

/** `clockMs` is the collector's time, rounded down to the second. */
export async function getStatus(client: Client): Promise<Status & { clockMs: number }> {
  const response = await client.request('/api/v1/status');
  const status = await client.json<Status>(response);
  if (typeof status?.backlog !== 'number') throw client.notACollector();
  return { ...status, clockMs: Date.parse(response.headers.get('date') ?? '') || Date.now() };
}
