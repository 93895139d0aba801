import type { Command } from 'commander';
import { addCommand } from '../add-command.js';
import { UsageError } from '../configuration.js';
import { variableOf } from '../resolve-settings.js';
import { PROXY_SETTINGS, SERVE_SETTINGS, STORE_SETTINGS } from '../settings.js';

/** The commands that keep a process running, and those that copy what they record. */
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
    SERVE_SETTINGS.filter((name) => name !== 'role'),
    async (load) => {
      const [{ serve }, { startFleet }] = await Promise.all([import('../serve.js'), import('../demo.js')]);
      const loadAsFull = () => {
        const { settings, configuration } = load();
        return { configuration, settings: { ...settings, role: 'all' as const } };
      };
      await serve(loadAsFull, startFleet);
    },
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

  const proxy = addCommand(
    program,
    'proxy',
    {
      description: 'observe an agent in any language from in front of it',
      example: 'proxy --target http://127.0.0.1:9999 --port 8000',
    },
    PROXY_SETTINGS,
    async (load) => {
      const { settings, configuration } = load();
      // The default port is the collector's.
      const hasPort =
        proxy.getOptionValue('port') !== undefined ||
        /^\s*\d/.test(process.env[variableOf('port')] ?? '') ||
        configuration.root.get('port').items().length > 0;
      if (!hasPort) throw new UsageError('proxy needs --port, the port that callers will use');
      await (await import('../proxy.js')).runProxy(settings);
    },
  );
  const port = proxy.options.find((option) => option.name() === 'port');
  if (port) port.description = `the port that callers use; 0 takes a free one (${variableOf('port')})`;

  const backup: Command = addCommand(
    program,
    'backup <file>',
    { description: 'copy the store, which may be in use', example: 'backup --data ./telemetry monday.db' },
    ['data', 'clickhouse'],
    async (load, [file]) => {
      const { data, clickhouse } = load().settings;
      // A folder that is named outright may be the store from before the switch.
      if (clickhouse && (backup.opts().clickhouse || !backup.opts().data)) {
        throw new UsageError(
          "backup copies a SQLite store, and this one is in ClickHouse. Use ClickHouse's own backups, or name a SQLite store with --data",
        );
      }
      (await import('../backup.js')).runBackup(data, file as string, backup.opts().force === true);
    },
  ).option('--force', 'replace the file if it exists');
  backup.options.find((option) => option.name() === 'clickhouse')?.hideHelp();

  addCommand(
    program,
    'copy',
    {
      description: 'copy a SQLite store into ClickHouse; run it again to go on after an interruption',
      example: 'copy --data ./telemetry --clickhouse http://127.0.0.1:8123/a2ascope',
    },
    STORE_SETTINGS,
    async (load) => (await import('../copy.js')).runCopy(load().settings),
  );
}
