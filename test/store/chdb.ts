/** A current ClickHouse engine, through chDB. It has no server, so this gives it the HTTP interface that the store uses. */

import { once } from 'node:events';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { tempDir } from '../support/processes.js';

/** These belong to HTTP, and are no settings of the engine. */
const OF_HTTP = ['query', 'query_id', 'database', 'default_format', 'wait_end_of_query'];

export async function startChdb() {
  // scripts/chdb.js installs it there.
  const { Session } = createRequire(new URL('../../.chdb/', import.meta.url))('chdb');
  const folder = tempDir();
  const session = new Session(folder.path);
  // It would otherwise keep a dropped table's files for minutes.
  session.query('SET database_atomic_wait_for_drop_and_detach_synchronously = 1');

  async function answer(parameters: URLSearchParams, body: Buffer): Promise<string> {
    const settings = [...parameters].filter(([name]) => !OF_HTTP.includes(name));
    if (settings.length > 0)
      session.query(`SET ${settings.map(([name, value]) => `${name} = ${Number(value)}`).join()}`);
    const table = /^INSERT INTO (\S+)/.exec(parameters.get('query') ?? '')?.[1];
    if (!table) return session.query(body.toString(), 'JSONEachRow');
    await session.insert({ table: table.replaceAll('`', ''), values: body, format: 'JSONEachRow' });
    return '';
  }

  // A session runs one statement at a time.
  let last: Promise<unknown> = Promise.resolve();
  function inTurn(parameters: URLSearchParams, body: Buffer): Promise<string> {
    const result = last.then(() => answer(parameters, body));
    last = result.catch(() => {});
    return result;
  }

  const server = createServer(async (request, response) => {
    try {
      response.end(await inTurn(new URL(request.url, 'http://127.0.0.1').searchParams, await buffer(request)));
    } catch (error) {
      response.writeHead(500).end(error.message);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const query = (sql: string) => inTurn(new URLSearchParams(), Buffer.from(sql));
  return {
    servers: [{ url, dataFolder: folder.path, query }],
    async stop() {
      server.close();
      server.closeAllConnections();
      await last;
      session.close();
      folder.remove();
    },
  };
}
