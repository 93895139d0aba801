import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import { unique } from '../../model/collections.js';
import { ask, type Backend, Unavailable } from '../backend.js';
import type { Intake } from '../intake/intake.js';
import { Status } from '../schemas/status.js';

const SHOWN_SENDERS = 20;

export interface Installation {
  version: string;
  /** How to start the command line from any folder. */
  command: string;
  dashboardFolder: string;
  /** Why the latest reload was refused. */
  configurationError: string | null;
}

export const statusRoutes: FastifyPluginAsyncTypebox<{
  backend: Backend;
  intake: Intake;
  installation: Installation;
}> = async (app, { backend, intake, installation }) => {
  let stored: Pick<Status, 'spans' | 'backlog' | 'judging' | 'setAside'> = {
    ...{ spans: 0, backlog: 0, judging: 0 },
    setAside: [],
  };
  app.get('/api/v1/status', { schema: { summary: 'What is stored', response: { 200: Status } } }, async () => {
    try {
      stored = { ...(await ask(backend, 'getStatus')), setAside: await ask(backend, 'findSetAside') };
    } catch (error) {
      // This is where the dashboard learns of the fault, so the last figures have to do.
      if (!(error instanceof Unavailable && backend.fault())) throw error;
    }
    const { collectors = [], refusing = [], warnings = [] } = backend.company?.() ?? {};
    return {
      ...stored,
      fault: backend.fault(),
      refusing: unique([...intake.refusing, ...refusing]).slice(0, SHOWN_SENDERS),
      collectors,
      warnings,
      version: installation.version,
      command: installation.command,
      configurationError: installation.configurationError,
    };
  });
};
