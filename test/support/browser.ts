import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';

export const HOW_TO_GET_CHROMIUM =
  'Chromium was not found. Install it (`apt-get install chromium` on Debian), or set A2ASCOPE_TEST_CHROMIUM to the ' +
  'path of a Chromium or Chrome executable.';

/** Keeps the browser from contacting anything but the pages that it is sent to. */
const QUIET_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
];

export function findChromium(): string | undefined {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
  return process.env.A2ASCOPE_TEST_CHROMIUM || onPath.find((path) => existsSync(path));
}

export async function launchBrowser(): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) throw new Error(HOW_TO_GET_CHROMIUM);
  return chromium.launch({ executablePath, args: QUIET_FLAGS });
}
