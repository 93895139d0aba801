import type { Backend } from '../api/backend.js';
import type { Role } from '../api/schemas/status.js';
import { Hub } from './hub.js';
import type { BackendSettings } from './settings.js';
import { tuneV8 } from './tune-v8.js';

export interface RunningBackend extends Backend {
  configure(settings: BackendSettings): Promise<void>;
  close(): Promise<void>;
}

/** The part that depends on the store. */
export type Engine = Omit<RunningBackend, 'backlog' | 'fault' | 'announce' | 'onChange'>;

export async function startBackend(
  settings: BackendSettings,
  warn: (message: string) => void,
  role: Role = 'all',
): Promise<RunningBackend> {
  tuneV8();
  const hub = new Hub(warn);
  const engine = settings.clickHouse
    ? await (await import('./shared/engine.js')).startSharedEngine(settings, hub, role)
    : await (await import('./local-engine.js')).startLocalEngine(settings, hub);
  return {
    ...engine,
    async ingest(request) {
      const result = await engine.ingest(request);
      if (result.outcome === 'stored') hub.backlog += result.backlogAdded;
      return result;
    },
    backlog: () => hub.backlog,
    fault: () => hub.fault,
    announce: () => hub.changed([]),
    onChange: (listener) => hub.onChange(listener),
  };
}
