/** Takes what the monitor derives from format 1 to format 2. No trace has to be derived again. */

import { packLatencies } from '../../../model/latencies.js';
import type { Database } from '../database.js';

const KEYS = `
  -- keys.ts says why there are two tables. key_lists has each trace's keys as a JSON array.
  CREATE TABLE recent_keys (key INTEGER NOT NULL, trace INTEGER NOT NULL, PRIMARY KEY (key, trace)) STRICT, WITHOUT ROWID;
  CREATE TABLE key_lists (trace INTEGER PRIMARY KEY, keys TEXT NOT NULL) STRICT;
  INSERT INTO key_lists SELECT trace, json_group_array(key) FROM trace_keys GROUP BY trace;
  DROP INDEX keys_by_trace;`;

const CONVERSATIONS = `
  CREATE INDEX conversations_by_status ON conversations (status, start_ms) WHERE status <> 'completed';
  CREATE INDEX conversations_with_errors ON conversations (start_ms) WHERE error_count > 0;
  CREATE INDEX conversations_by_length ON conversations (length(CAST(last_ms - start_ms AS INTEGER)), start_ms);
  CREATE TABLE conversation_agents (
    agent TEXT NOT NULL, start_ms REAL NOT NULL, conversation INTEGER NOT NULL, PRIMARY KEY (agent, start_ms, conversation)
  ) STRICT, WITHOUT ROWID;
  INSERT OR IGNORE INTO conversation_agents SELECT value, start_ms, c.id FROM conversations c, json_each(agents);
  CREATE TRIGGER conversation_removed AFTER DELETE ON conversations BEGIN
    DELETE FROM conversation_agents
    WHERE agent IN (SELECT value FROM json_each(old.agents)) AND start_ms = old.start_ms AND conversation = old.id;
  END;`;

const SEARCH = `
  ALTER TABLE search_links RENAME TO old_links;
  DROP INDEX search_links_by_entry;
  -- entry is search_words.rowid. head is the digest of the text's first piece, and null in that piece itself.
  -- spans lists those that the text can be read from: span ids, with a trace id before each that is in another trace.
  CREATE TABLE search_links (
    trace INTEGER NOT NULL, entry INTEGER NOT NULL, digest INTEGER NOT NULL, head INTEGER, spans TEXT NOT NULL,
    PRIMARY KEY (trace, entry)
  ) STRICT, WITHOUT ROWID;
  -- No text has a negative digest, so these are indexed afresh if their trace is ever derived again.
  INSERT INTO search_links SELECT trace, entry, -entry, NULL, spans FROM old_links;

  -- Each text with CJK gets a second piece, with the marked characters that search-words.ts describes.
  CREATE VIRTUAL TABLE old_words USING fts5vocab (search_words, instance);
  CREATE TABLE marks (text INTEGER PRIMARY KEY, entry INTEGER NOT NULL, words TEXT NOT NULL);
  INSERT INTO marks
    SELECT doc, doc + (SELECT max(id) FROM search_entries), group_concat(DISTINCT '·' || substr(term, 1, 1))
    FROM old_words WHERE term >= char(0x1100) AND doc IN (SELECT id FROM search_entries) GROUP BY doc;
  DROP TABLE old_words;
  INSERT INTO search_words (rowid, words) SELECT entry, words FROM marks;
  INSERT INTO search_links
    SELECT trace, marks.entry, -marks.entry, -text, spans FROM old_links CROSS JOIN marks ON text = old_links.entry;
  DROP TABLE marks;
  DROP TABLE old_links;
  DROP TABLE search_entries;
  CREATE INDEX search_links_by_entry ON search_links (entry);

  -- Bounds on the starts of the conversations that have entries in a zone. search-index.ts gives the two sizes.
  CREATE TABLE search_zones (
    zone INTEGER NOT NULL, period_ms INTEGER NOT NULL, first_ms REAL NOT NULL, last_ms REAL NOT NULL,
    PRIMARY KEY (zone, period_ms)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX zones_by_time ON search_zones (last_ms, first_ms);
  INSERT INTO search_zones
    SELECT entry / 512, floor(c.start_ms / 3600000) * 3600000, min(c.start_ms), max(c.start_ms)
    FROM search_links CROSS JOIN trace_summaries USING (trace) CROSS JOIN conversations c ON c.id = conversation
    GROUP BY 1, 2;

  -- A step's words stay in memory until it commits, and are merged few times over, sixteen segments at once.
  INSERT INTO search_words (search_words, rank) VALUES ('hashsize', 8388608), ('automerge', 16), ('crisismerge', 48);`;

const ROLLUPS = `
  ALTER TABLE rollups RENAME TO old_rollups;
  DROP INDEX rollups_by_arrival;
  -- errors and outcomes are pairs of a name and a count: a JSON array without its brackets. model/latencies.ts gives the
  -- format of latencies, the rest of which are in the row of folded_latencies that folded names. In the narrowest buckets,
  -- removed_first_ms and removed_last_ms bound the starts of the calls that are gone.
  CREATE TABLE rollups (
    width_ms INTEGER NOT NULL, start_ms INTEGER NOT NULL, callee TEXT NOT NULL, caller TEXT NOT NULL,
    imported INTEGER NOT NULL, first_ms INTEGER NOT NULL, last_ms INTEGER NOT NULL, calls INTEGER NOT NULL,
    sends INTEGER NOT NULL, failed_sends INTEGER NOT NULL, messages INTEGER NOT NULL, errors TEXT, outcomes TEXT,
    latencies BLOB NOT NULL, folded INTEGER, arrived_ms INTEGER NOT NULL, removed_first_ms INTEGER, removed_last_ms INTEGER,
    PRIMARY KEY (width_ms, start_ms, callee, caller, imported)
  ) STRICT, WITHOUT ROWID;
  -- With an equals sign here, SQLite would compile each statement that binds a width again every time it ran.
  CREATE INDEX rollups_by_arrival ON rollups (arrived_ms) WHERE width_ms >= 7200000 AND NOT imported;
  CREATE TABLE folded_latencies (id INTEGER PRIMARY KEY, latencies BLOB NOT NULL) STRICT;
  CREATE TRIGGER rollup_removed AFTER DELETE ON rollups WHEN old.folded IS NOT NULL BEGIN
    DELETE FROM folded_latencies WHERE id = old.folded;
  END;
  INSERT INTO rollups
    SELECT width_ms, start_ms, callee, caller, imported, first_ms, last_ms, tally ->> 'calls', tally ->> 'sends',
      tally ->> 'failedSends', tally ->> 'messages',
      nullif(substr(tally -> 'errorsByType', 2, length(tally -> 'errorsByType') - 2), ''),
      nullif(substr(tally -> 'taskOutcomes', 2, length(tally -> 'taskOutcomes') - 2), ''),
      x'', iif(tally -> 'latenciesMs' = '[]', NULL, rowid), arrived_ms,
      iif(removed = '', first_ms, removed ->> 'firstMs'), iif(removed = '', last_ms, removed ->> 'lastMs')
    FROM old_rollups;`;

const USAGE = `
  ALTER TABLE usage_rollups RENAME TO old_usage;
  DROP INDEX usage_by_arrival;
  -- The figures are whole numbers, in columns that no sum can overflow. An empty name is an unknown one.
  CREATE TABLE usage_rollups (
    width_ms INTEGER NOT NULL, start_ms INTEGER NOT NULL, agent TEXT NOT NULL, in_call INTEGER NOT NULL,
    caller TEXT NOT NULL, provider TEXT NOT NULL, model TEXT NOT NULL, imported INTEGER NOT NULL,
    calls REAL NOT NULL, uncounted REAL NOT NULL, input REAL NOT NULL, output REAL NOT NULL, cache_read REAL NOT NULL,
    cache_write REAL NOT NULL, list_nano_usd REAL NOT NULL, unlisted REAL NOT NULL, arrived_ms INTEGER NOT NULL,
    PRIMARY KEY (width_ms, start_ms, agent, in_call, caller, provider, model, imported)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX usage_by_arrival ON usage_rollups (arrived_ms) WHERE width_ms >= 7200000 AND NOT imported;
  INSERT INTO usage_rollups SELECT * FROM old_usage;
  DROP TABLE old_usage;
  UPDATE trace_usage SET shares = (
    SELECT json_group_array(json_array(
      value -> 'startMs', value -> 'agent', value ->> 'inCall', coalesce(value ->> 'caller', ''),
      coalesce(value ->> '$.tally.provider', ''), coalesce(value ->> '$.tally.model', ''),
      value -> '$.tally.calls', value -> '$.tally.uncounted', value -> '$.tally.input', value -> '$.tally.output',
      value -> '$.tally.cacheRead', value -> '$.tally.cacheWrite', value -> '$.tally.listNanoUsd', value -> '$.tally.unlisted'))
    FROM json_each(shares));

  -- stamps.ts says what these are for.
  CREATE TABLE bucket_stamps (
    width_ms INTEGER NOT NULL, start_ms INTEGER NOT NULL, stamp INTEGER NOT NULL, PRIMARY KEY (width_ms, start_ms)
  ) STRICT, WITHOUT ROWID;
  INSERT INTO bucket_stamps SELECT width_ms, start_ms, 1 FROM rollups UNION SELECT width_ms, start_ms, 1 FROM usage_rollups;`;

const isCounted = (row: string): string =>
  `NOT ${row}.is_note AND NOT ${row}.imported AND ${row}.status <> 'withdrawn'`;
const sortOf = (row: string): string =>
  `${row}.kind, json_quote(${row}.agent), ${row}.status, ${row}.finding ->> 'confidence'`;
const count = (row: string, times: number): string => `
    INSERT INTO finding_counts SELECT ${sortOf(row)}, ${times} WHERE ${isCounted(row)}
      ON CONFLICT DO UPDATE SET count = count + excluded.count;
    DELETE FROM finding_counts WHERE (kind, agent, status, confidence) = (${sortOf(row)}) AND count = 0;`;

const FINDINGS = `
  CREATE INDEX findings_by_end ON findings (ended_ms, status, signature, raised_ms, imported, kind, agent) WHERE NOT is_note;
  -- agent is JSON, since it may be null.
  CREATE TABLE finding_counts (
    kind TEXT NOT NULL, agent TEXT NOT NULL, status TEXT NOT NULL, confidence TEXT NOT NULL, count INTEGER NOT NULL,
    PRIMARY KEY (kind, agent, status, confidence)
  ) STRICT, WITHOUT ROWID;
  INSERT INTO finding_counts SELECT ${sortOf('f')}, count(*) FROM findings f WHERE ${isCounted('f')} GROUP BY 1, 2, 3, 4;
  DROP INDEX findings_to_count;
  CREATE TRIGGER finding_added AFTER INSERT ON findings BEGIN ${count('new', 1)} END;
  CREATE TRIGGER finding_changed AFTER UPDATE ON findings BEGIN ${count('new', 1)} ${count('old', -1)} END;
  CREATE TRIGGER finding_removed AFTER DELETE ON findings BEGIN ${count('old', -1)} END;`;

export function migrateDerived(database: Database): void {
  for (const step of [KEYS, CONVERSATIONS, SEARCH, ROLLUPS, USAGE, FINDINGS]) database.exec(step);
  for (let after = 0; ; ) {
    const rows = database.all<{ id: number; latencies: string }>(
      `SELECT rowid AS id, tally -> 'latenciesMs' AS latencies FROM old_rollups
       WHERE rowid > ? AND latencies <> '[]' ORDER BY rowid LIMIT 1000`,
      after,
    );
    if (rows.length === 0) break;
    for (const { id, latencies } of rows) {
      database.run('INSERT INTO folded_latencies VALUES (?, ?)', id, packLatencies(JSON.parse(latencies)));
      after = id;
    }
  }
  database.exec('DROP TABLE old_rollups');
}
