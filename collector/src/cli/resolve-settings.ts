/** Reads settings from where users write them. The flag wins, then the variable, then a2ascope.yaml. */

import { Configuration, UsageError } from './configuration.js';
import type { Setting } from './setting-kinds.js';
import { SECTIONS, SETTINGS, type SettingName, type Settings } from './settings.js';

export function readConfiguration(
  flag: string | undefined,
  environment: NodeJS.ProcessEnv,
  folder: string,
): Configuration {
  const configuration = Configuration.read(flag ?? (environment.A2ASCOPE_CONFIG || undefined), folder, environment);
  configuration.root.fields([...Object.keys(SETTINGS), ...SECTIONS]);
  return configuration;
}

export function variableOf(name: string): string {
  return `A2ASCOPE_${name.toUpperCase().replaceAll('-', '_')}`;
}

/** A value as the user wrote it, and where. */
interface Written {
  text: string;
  where: string;
  folder: string;
}

export function resolveSettings<Name extends SettingName>(
  names: readonly Name[],
  flags: Partial<Record<SettingName, string>>,
  environment: NodeJS.ProcessEnv,
  configuration: Configuration,
  folder: string,
): Pick<Settings, Name> {
  const entries = names.map((name) => {
    const setting: Setting<unknown> = SETTINGS[name];
    const [flag, variable] = [flags[name], environment[variableOf(name)]];
    const entry = configuration.root.get(name);
    const texts = entry.items().map((item) => item.text(setting.expected));
    let written: Written | undefined =
      texts.length > 0 ? { text: texts.join(), where: entry.where, folder: configuration.folder } : undefined;
    // Kubernetes sets A2ASCOPE_PORT=tcp://… beside a service of that name.
    if (variable && !variable.startsWith('tcp://')) written = { text: variable, where: variableOf(name), folder };
    if (flag !== undefined) written = { text: flag, where: `--${name}`, folder };
    if (!written) return [name, setting.fallback];
    const value = setting.parse(written.text, written.folder);
    if (value !== undefined) return [name, value];
    throw new UsageError(
      `${written.where} must be ${setting.expected}${setting.isSecret ? '' : `, not ${JSON.stringify(written.text)}`}`,
    );
  });
  return Object.fromEntries(entries);
}
