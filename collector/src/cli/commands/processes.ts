import type { Command } from 'commander';
import { addCommand } from '../add-command.js';
import { SERVE_SETTINGS } from '../settings.js';

/** The commands that keep a process running. */
export function addProcessCommands(program: Command): void {
  addCommand(
    program,
    'serve',
    { description: 'take OTLP, and serve the API and the dashboard', example: 'serve --port 4318 --data ./telemetry' },
    SERVE_SETTINGS,
    async (load) => (await import('../serve.js')).serve(load),
  );

  addCommand(
    program,
    'demo',
    { description: 'serve, with a fleet of real agents and live traffic', example: 'demo --port 5000' },
    SERVE_SETTINGS,
    async (load) => (await import('../serve.js')).serve(load, (await import('../demo.js')).startFleet),
  );

  addCommand(
    program,
    'run <command...>',
    {
      description: 'run a Node agent instrumented, with no change to its code',
      example: 'run --name weather -- npm start',
    },
    ['name', 'endpoint', 'capture-route', 'break-deadlocks', 'max-depth'],
    async (load, args) => {
      const {
        name,
        endpoint,
        'capture-route': captureRoute,
        'break-deadlocks': breakDeadlocks,
        'max-depth': maxDepth,
      } = load().settings;
      await (await import('../run.js')).runAgent(args, { name, endpoint, captureRoute, breakDeadlocks, maxDepth });
    },
  ).passThroughOptions();
}
