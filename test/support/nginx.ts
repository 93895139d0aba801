import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { launch, type Running } from './processes.js';

/** One process, which writes only to `folder`. `http` is what goes in that block. */
export function launchNginx(folder: string, http: string): Running {
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; ${process.getuid?.() === 0 ? 'user root;' : ''} events {}
    http { access_log off; ${paths.join(' ')} ${http} }`,
  );
  return launch('nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr']);
}
