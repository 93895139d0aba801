/** Who may connect, and how: the part of `serve`'s settings that is about tokens and TLS. */

import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import type { AccessSettings } from '../api/access/gate.js';
import { isLoopback } from '../api/access/sites.js';
import type { Certificate } from '../api/app.js';
import { UsageError } from './configuration.js';
import { variableOf } from './resolve-settings.js';
import type { SERVE_SETTINGS, Settings } from './settings.js';

type ServeSettings = Pick<Settings, (typeof SERVE_SETTINGS)[number]>;

/** `host` is where it listens, which a reload does not change. */
export function readAccess(settings: ServeSettings, host: string): AccessSettings {
  const tokens = { ingest: settings['ingest-token'], read: settings['read-token'], admin: settings['admin-token'] };
  const listensOnLoopback = isLoopback(host);
  if (!listensOnLoopback && Object.values(tokens).flat().length === 0 && !settings['allow-anonymous']) {
    const variables = Object.keys(tokens).map((role) => variableOf(`${role}-token`));
    throw new UsageError(
      `On ${host}, whoever can reach the port could read every conversation. Set ${variables.join(', ')}, or pass --allow-anonymous if the network is already closed`,
    );
  }
  return { tokens, listensOnLoopback, publicUrl: settings['public-url'] };
}

export function readCertificate({ 'tls-cert': certPath, 'tls-key': keyPath }: ServeSettings): Certificate | undefined {
  if (!certPath && !keyPath) return undefined;
  if (!certPath || !keyPath) throw new UsageError('--tls-cert and --tls-key go together');
  try {
    const certificate = { cert: readFileSync(certPath), key: readFileSync(keyPath) };
    createSecureContext(certificate);
    return certificate;
  } catch (error) {
    throw new UsageError(
      `Cannot use ${certPath} and ${keyPath} as a PEM certificate and its key: ${(error as Error).message}`,
    );
  }
}
