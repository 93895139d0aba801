/** Speaks to one ClickHouse server, or through it to a cluster. */

import { Agent } from 'node:https';
import { type ClickHouseClient, ClickHouseLogLevel, createClient } from '@clickhouse/client';
import { codeOf } from '../faults.js';
import { ClickHouseFault, describeError, wrongSetUp } from './errors.js';
import type { Quorum } from './quorum.js';
import { NAME, name, type Sql, sql, wellFormed } from './sql.js';

export interface ClickHouseSettings {
  /** `http(s)://user:password@host:port/database`, of which only the host is needed. */
  url: string;
  /** These two win over the URL's. */
  user?: string;
  password?: string;
  /** The PEM text of a private authority. */
  ca?: string;
  cluster?: string;
  /** The URL of every server in the cluster. Without them, tables are made and purged ON CLUSTER, which needs a Keeper. Replicas need them too. */
  nodes?: string[];
  timeoutMs?: number;
}

const TIMEOUT_MS = 30_000;
const MAX_SOCKETS = 32;

/** A longer query may pass the server's default limits, which are then raised for it. */
const SHORT_QUERY_CHARACTERS = 20_000;

type Settings = Record<string, string | number>;

const ALWAYS: Settings = {
  // So that a failure half way through an answer is an error, and not a short answer.
  wait_end_of_query: 1,
  output_format_json_quote_64bit_integers: 0,
  insert_distributed_sync: 1,
  skip_unavailable_shards: 0,
};

interface Server {
  host: string;
  client: ClickHouseClient;
}

/** A node's place in a cluster that has replicas. */
export interface Seat {
  shard: number;
  replica: string;
}

export class Connection {
  readonly database: string;
  readonly cluster: string | undefined;
  /** Sent with every request. Those that only some versions know are added once the version is known. */
  readonly settings: Settings = { ...ALWAYS };
  /** Where the tables have replicas. `seats` are in the order of the nodes. */
  replication: { seats: Seat[]; quorum: Quorum } | undefined;
  readonly #front: Server;
  readonly #nodes: Server[];
  readonly #timeoutMs: number;
  readonly #inFlight = new Set<(reason: string) => void>();
  #isClosed = false;

  constructor(settings: ClickHouseSettings) {
    const url = readUrl(settings.url);
    this.database = decode(url.pathname).replace(/^\/|\/$/g, '') || 'a2ascope';
    this.cluster = settings.cluster;
    for (const [what, text] of Object.entries({ database: this.database, cluster: this.cluster ?? 'none' }))
      if (!NAME.test(text))
        throw wrongSetUp(`the name of the ClickHouse ${what} may have only letters, digits, _ and -`);
    this.#timeoutMs = settings.timeoutMs ?? TIMEOUT_MS;
    const connect = ({ origin, host, protocol }: URL): Server => ({
      host,
      client: createClient({
        url: origin,
        username: settings.user ?? (decode(url.username) || 'default'),
        password: settings.password ?? decode(url.password),
        // The client's own `tls` option sends the password in a header that cannot hold every character.
        ...(settings.ca &&
          protocol === 'https:' && {
            http_agent: new Agent({ ca: settings.ca, keepAlive: true, maxSockets: MAX_SOCKETS }),
          }),
        application: 'a2ascope',
        // The client times only silence on the socket, so each request has a timer of ours, which comes first.
        request_timeout: 2 * this.#timeoutMs,
        max_open_connections: MAX_SOCKETS,
        keep_alive: { idle_socket_ttl: 2000, eagerly_destroy_stale_sockets: true },
        log: { level: ClickHouseLogLevel.OFF },
      }),
    });
    this.#front = connect(url);
    this.#nodes = (settings.cluster ? (settings.nodes ?? []) : []).map(readUrl).map(connect);
  }

  /** All of its rows, on whichever shard. */
  table(table: string): Sql {
    return sql`${name(this.database)}.${name(table)}`;
  }

  /** The rows on the shard that runs the statement. A subquery may use it where both tables are sharded alike. */
  local(table: string): Sql {
    return this.table(this.localName(table));
  }

  localName(table: string): string {
    return this.cluster ? `${table}_local` : table;
  }

  /** One of ClickHouse's own tables, from one server of every shard. */
  system(table: string): Sql {
    return this.cluster ? sql`cluster(${this.cluster}, 'system', ${table})` : sql`system.${name(table)}`;
  }

  select<Row>(query: Sql): Promise<Row[]> {
    return this.#select(this.#front, query);
  }

  /** Each node's own answer. */
  selectOnNodes<Row>(query: Sql): Promise<Row[][]> {
    return Promise.all(this.#nodes.map((node) => this.#select<Row>(node, query)));
  }

  /** A query of one of ClickHouse's own tables that leaves out no replica. */
  async selectEverywhere<Row>(table: string, query: (from: Sql) => Sql): Promise<Row[]> {
    if (!this.replication) return this.select(query(this.system(table)));
    return (await this.selectOnNodes<Row>(query(sql`system.${name(table)}`))).flat();
  }

  /** The first column of each row. */
  async values<Value = string>(query: Sql): Promise<Value[]> {
    return (await this.select<object>(query)).map((row) => Object.values(row)[0]);
  }

  /** Resolves once every shard has its rows. After a failure, some shards may have them. */
  async insert(table: string, rows: object[]): Promise<void> {
    if (rows.length === 0) return;
    const values = rows.map(wellFormedRow);
    const send = (settings?: Settings): Promise<unknown> =>
      this.#request(this.#front, (client, abort_signal) =>
        client.insert({
          ...{ table: this.table(table).text, values, format: 'JSONEachRow' },
          ...{ clickhouse_settings: { ...this.settings, ...settings }, abort_signal },
        }),
      );
    await (this.replication ? this.replication.quorum.insert(table, send) : send());
  }

  /** For an INSERT of a SELECT, which must do no harm when it is repeated. */
  run(statement: Sql): Promise<void> {
    const send = (): Promise<void> => this.#command(this.#front, statement);
    return this.replication ? this.replication.quorum.retry(send) : send();
  }

  /** For a statement that each server has to run on its own tables. `onCluster` goes after the name in it. */
  async runEverywhere(statement: (onCluster: Sql, seat?: Seat) => Sql): Promise<void> {
    if (this.#nodes.length > 0) {
      const seats = this.replication?.seats;
      await Promise.all(this.#nodes.map((node, index) => this.#command(node, statement(sql``, seats?.[index]))));
      return;
    }
    const onCluster = this.cluster ? sql`ON CLUSTER ${name(this.cluster)}` : sql``;
    await this.#command(this.#front, statement(onCluster));
  }

  /** `runEverywhere`, for a statement that a replica passes on to the others. */
  async runOnEachShard(statement: (onCluster: Sql) => Sql): Promise<void> {
    if (!this.replication) return this.runEverywhere(statement);
    const { seats, quorum } = this.replication;
    const byShard = new Map(this.#nodes.map((node, index) => [seats[index]?.shard, node]));
    await Promise.all([...byShard.values()].map((node) => quorum.retry(() => this.#command(node, statement(sql``)))));
  }

  /** What is in flight fails. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (const abort of this.#inFlight) abort('was closed');
    await Promise.all([this.#front, ...this.#nodes].map(({ client }) => client.close()));
  }

  #select<Row>(server: Server, { text: query }: Sql): Promise<Row[]> {
    return this.#request(server, async (client, abort_signal) => {
      const clickhouse_settings = this.#settingsFor(query);
      const ask = async (): Promise<Row[]> =>
        (await client.query({ query, format: 'JSONEachRow', clickhouse_settings, abort_signal })).json<Row>();
      // The server may have closed an idle connection just as it was taken up.
      return ask().catch((error) => (codeOf(error) === 'ECONNRESET' ? ask() : Promise.reject(error)));
    });
  }

  async #command(server: Server, { text: query }: Sql): Promise<void> {
    await this.#request(server, (client, abort_signal) =>
      client.command({ query, clickhouse_settings: this.#settingsFor(query), abort_signal }),
    );
  }

  #settingsFor({ length }: string): Settings {
    if (length <= SHORT_QUERY_CHARACTERS) return this.settings;
    // A shard is sent the query written out afresh, which is longer.
    const room = 500_000 + 4 * length;
    return { ...this.settings, max_query_size: room, max_ast_elements: room, max_expanded_ast_elements: room };
  }

  #request<Result>(
    { host, client }: Server,
    send: (client: ClickHouseClient, signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    return new Promise((resolve, reject) => {
      const controller = new AbortController();
      const forget = (): void => {
        clearTimeout(timer);
        this.#inFlight.delete(abort);
      };
      const abort = (reason: string): void => {
        forget();
        reject(new ClickHouseFault(`the connection to ClickHouse at ${host} ${reason}`, 'CLICKHOUSE_UNREACHABLE'));
        controller.abort();
      };
      const timer = setTimeout(abort, this.#timeoutMs, `brought no answer in ${this.#timeoutMs / 1000} s`);
      if (this.#isClosed) return abort('was closed');
      this.#inFlight.add(abort);
      send(client, controller.signal)
        .then(resolve, (error) => reject(describeError(error, host)))
        .finally(forget);
    });
  }
}

function readUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // The text is not repeated, as it may hold a password.
  if (!url || !/^https?:$/.test(url.protocol))
    throw wrongSetUp('the URL of ClickHouse must begin with http:// or https://');
  return url;
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw wrongSetUp('a % in the URL of ClickHouse must be written as %25');
  }
}

function wellFormedRow(row: object): object {
  const mend = (value: unknown): unknown =>
    typeof value === 'string' ? wellFormed(value) : Array.isArray(value) ? value.map(mend) : value;
  return Object.fromEntries(Object.entries(row).map(([column, value]) => [column, mend(value)]));
}
