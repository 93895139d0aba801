/** Tables refer to a trace by its small, growing `traces.id`, so that only one index is in random order. */
export const FORMAT_1 = `
  -- Raw telemetry. packing.ts gives the format of the packed columns.
  -- Evidence outlives its trace, so an id is never used twice. arrived_ms is that of the latest record.
  CREATE TABLE traces (
    id INTEGER PRIMARY KEY AUTOINCREMENT, trace_id BLOB NOT NULL UNIQUE, arrived_ms INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX traces_by_arrival ON traces (arrived_ms);
  CREATE TABLE resources (
    id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, service TEXT NOT NULL, instance TEXT NOT NULL,
    attributes TEXT NOT NULL
  ) STRICT;
  CREATE INDEX resources_by_instance ON resources (instance);
  CREATE TABLE origins (
    id INTEGER PRIMARY KEY, resource INTEGER NOT NULL, scope TEXT NOT NULL, UNIQUE (resource, scope)
  ) STRICT;
  CREATE TABLE trace_origins (
    trace INTEGER NOT NULL, origin INTEGER NOT NULL, PRIMARY KEY (trace, origin)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX traces_by_origin ON trace_origins (origin);
  CREATE TABLE spans (
    id INTEGER PRIMARY KEY, trace INTEGER NOT NULL, span_id BLOB NOT NULL, origin INTEGER NOT NULL,
    arrived_ms INTEGER NOT NULL, packed BLOB NOT NULL, UNIQUE (trace, span_id)
  ) STRICT;
  CREATE TABLE span_bundles (
    id INTEGER PRIMARY KEY, trace INTEGER NOT NULL, origin INTEGER NOT NULL, arrived_ms INTEGER NOT NULL,
    span_ids BLOB NOT NULL, packed BLOB NOT NULL
  ) STRICT;
  CREATE INDEX bundles_by_trace ON span_bundles (trace);
  -- Trace 0 holds the log records that are in no trace. They have no bodies, so that each can be removed alone.
  CREATE TABLE logs (
    id INTEGER PRIMARY KEY, trace INTEGER NOT NULL, digest BLOB NOT NULL, origin INTEGER NOT NULL,
    arrived_ms INTEGER NOT NULL, is_progress INTEGER NOT NULL, span_id BLOB, packed BLOB NOT NULL,
    UNIQUE (trace, digest)
  ) STRICT;
  CREATE INDEX ordinary_logs ON logs (id) WHERE NOT is_progress;
  CREATE INDEX loose_logs ON logs (arrived_ms) WHERE trace = 0;
  CREATE INDEX loose_logs_by_origin ON logs (origin) WHERE trace = 0;
  CREATE TABLE bodies (
    id INTEGER PRIMARY KEY, trace INTEGER NOT NULL, digest BLOB NOT NULL, packed BLOB NOT NULL, UNIQUE (trace, digest)
  ) STRICT;
  CREATE TABLE metric_series (
    id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, origin INTEGER NOT NULL, name TEXT NOT NULL,
    series TEXT NOT NULL
  ) STRICT;
  CREATE INDEX series_by_origin ON metric_series (origin);
  CREATE TABLE metric_points (
    series INTEGER NOT NULL, time_nano TEXT NOT NULL, start_nano TEXT NOT NULL, arrived_ms INTEGER NOT NULL,
    point TEXT NOT NULL, PRIMARY KEY (series, time_nano, start_nano)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX points_by_arrival ON metric_points (arrived_ms);
  CREATE TABLE instances (
    id TEXT PRIMARY KEY, alive INTEGER NOT NULL, heard_ms INTEGER NOT NULL, instance TEXT NOT NULL
  ) STRICT;
  CREATE INDEX instances_by_life ON instances (alive, heard_ms);
  CREATE TABLE feed (position INTEGER PRIMARY KEY AUTOINCREMENT, trace INTEGER NOT NULL, records INTEGER NOT NULL) STRICT;
  CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT;
  INSERT INTO counters VALUES ('spans', 0);
  CREATE TABLE imported_traces (trace INTEGER PRIMARY KEY, imported_ms INTEGER NOT NULL, snapshot TEXT) STRICT;
  CREATE INDEX traces_by_snapshot ON imported_traces (snapshot) WHERE snapshot IS NOT NULL;
  CREATE TABLE snapshots (id TEXT PRIMARY KEY, snapshot TEXT NOT NULL) STRICT;
  CREATE TABLE pins (trace INTEGER PRIMARY KEY) STRICT;
  -- The traces that are gone, where their conversation was deleted or is cited. The keys are those that they had.
  CREATE TABLE removals (
    trace INTEGER PRIMARY KEY, trace_id BLOB NOT NULL, conversation INTEGER NOT NULL, reason TEXT NOT NULL,
    removed_ms INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX removals_by_id ON removals (trace_id);
  CREATE INDEX removals_by_conversation ON removals (conversation);
  CREATE INDEX removals_by_time ON removals (removed_ms);

  -- Derived by the monitor. A conversation is keyed by its earliest trace.
  CREATE TABLE trace_summaries (
    trace INTEGER PRIMARY KEY, conversation INTEGER, unfinished INTEGER NOT NULL, name TEXT NOT NULL,
    services TEXT NOT NULL, start_ms INTEGER NOT NULL, duration_ms REAL NOT NULL, span_count INTEGER NOT NULL,
    error_count INTEGER NOT NULL, replay_of TEXT
  ) STRICT;
  CREATE INDEX replays ON trace_summaries (replay_of) WHERE replay_of IS NOT NULL;
  CREATE INDEX traces_by_start ON trace_summaries (start_ms);
  CREATE INDEX traces_by_conversation ON trace_summaries (conversation) WHERE conversation IS NOT NULL;
  CREATE INDEX unfinished_traces ON trace_summaries (trace) WHERE unfinished;
  CREATE TABLE trace_keys (key INTEGER NOT NULL, trace INTEGER NOT NULL, PRIMARY KEY (key, trace)) STRICT, WITHOUT ROWID;
  CREATE INDEX keys_by_trace ON trace_keys (trace);
  CREATE TABLE conversations (
    id INTEGER PRIMARY KEY, status TEXT NOT NULL, agents TEXT NOT NULL, title TEXT NOT NULL, start_ms REAL NOT NULL,
    last_ms REAL NOT NULL, call_count INTEGER NOT NULL, error_count INTEGER NOT NULL, models TEXT NOT NULL
  ) STRICT;
  CREATE INDEX conversations_by_start ON conversations (start_ms);
  CREATE TABLE claims (key TEXT PRIMARY KEY, claim TEXT NOT NULL, changed_ms INTEGER NOT NULL) STRICT;
  -- In calls and rollups, an empty caller is an unknown one.
  CREATE TABLE calls (
    trace INTEGER NOT NULL, span_id BLOB NOT NULL, start_ms INTEGER NOT NULL, caller TEXT NOT NULL, callee TEXT NOT NULL,
    is_send INTEGER NOT NULL, duration_ms REAL, error_type TEXT, task_outcome TEXT, messages INTEGER NOT NULL,
    error_message TEXT, imported INTEGER NOT NULL, PRIMARY KEY (trace, span_id)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX calls_by_pair ON calls (callee, caller, imported, start_ms);
  CREATE INDEX failed_calls ON calls (callee, start_ms) WHERE error_type IS NOT NULL;
  -- In the narrowest buckets, removed is the part that came from calls which are gone: null for none, empty for all.
  CREATE TABLE rollups (
    width_ms INTEGER NOT NULL, start_ms INTEGER NOT NULL, callee TEXT NOT NULL, caller TEXT NOT NULL,
    imported INTEGER NOT NULL, first_ms INTEGER NOT NULL, last_ms INTEGER NOT NULL, tally TEXT NOT NULL, removed TEXT,
    arrived_ms INTEGER NOT NULL, PRIMARY KEY (width_ms, start_ms, callee, caller, imported)
  ) STRICT;
  CREATE INDEX rollups_by_arrival ON rollups (arrived_ms) WHERE width_ms = 7200000 AND NOT imported;
  CREATE TABLE trace_usage (trace INTEGER PRIMARY KEY, shares TEXT NOT NULL) STRICT;
  -- The figures are whole numbers, in columns that no sum can overflow. An empty name is an unknown one.
  CREATE TABLE usage_rollups (
    width_ms INTEGER NOT NULL, start_ms INTEGER NOT NULL, agent TEXT NOT NULL, in_call INTEGER NOT NULL,
    caller TEXT NOT NULL, provider TEXT NOT NULL, model TEXT NOT NULL, imported INTEGER NOT NULL,
    calls REAL NOT NULL, uncounted REAL NOT NULL, input REAL NOT NULL, output REAL NOT NULL, cache_read REAL NOT NULL,
    cache_write REAL NOT NULL, list_nano_usd REAL NOT NULL, unlisted REAL NOT NULL, arrived_ms INTEGER NOT NULL,
    PRIMARY KEY (width_ms, start_ms, agent, in_call, caller, provider, model, imported)
  ) STRICT;
  CREATE INDEX usage_by_arrival ON usage_rollups (arrived_ms) WHERE NOT imported;

  -- Judged by the monitor. These depend on time, and cannot be derived again.
  CREATE TABLE findings (
    key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, finding TEXT NOT NULL,
    kind TEXT AS (finding ->> 'kind') STORED, is_note INTEGER AS (finding ->> 'isNote') STORED,
    status TEXT AS (finding ->> 'status') STORED, agent TEXT AS (finding ->> 'agent') STORED,
    signature TEXT AS (finding ->> 'signature') STORED, raised_ms INTEGER AS (finding ->> 'raisedMs') STORED,
    ended_ms INTEGER AS (coalesce(finding ->> 'endedMs', 9007199254740991)) STORED,
    active_ms INTEGER AS (max(finding ->> 'raisedMs', coalesce(finding ->> '$.clearedBy.afterMs', 0))) STORED,
    cleared_by TEXT AS (finding ->> '$.clearedBy.callee') STORED,
    imported INTEGER AS (finding -> 'imported' IS NOT NULL) STORED,
    news_ms INTEGER AS (coalesce(finding ->> '$.imported.importedMs', max(active_ms, coalesce(finding ->> 'endedMs', 0)))) STORED
  ) STRICT;
  CREATE INDEX findings_by_news ON findings (news_ms);
  CREATE INDEX findings_by_time ON findings (raised_ms) WHERE NOT is_note;
  CREATE INDEX findings_by_signature ON findings (signature, raised_ms);
  CREATE INDEX findings_by_kind ON findings (kind, ended_ms, active_ms);
  CREATE INDEX findings_to_count ON findings (agent, kind, status, finding ->> 'confidence')
    WHERE NOT is_note AND NOT imported;
  CREATE INDEX clearable_findings ON findings (cleared_by) WHERE status = 'open';
  CREATE TABLE evidence (
    position INTEGER PRIMARY KEY, finding INTEGER NOT NULL, trace INTEGER NOT NULL, id TEXT NOT NULL, caller TEXT,
    callee TEXT, lost INTEGER NOT NULL, UNIQUE (finding, id)
  ) STRICT;
  CREATE INDEX evidence_by_finding ON evidence (finding);
  CREATE INDEX evidence_by_trace ON evidence (trace);
  CREATE TABLE judging (trace INTEGER PRIMARY KEY) STRICT;
  CREATE TABLE facts (
    shelf TEXT NOT NULL, key TEXT NOT NULL, changed_ms INTEGER NOT NULL, value TEXT NOT NULL, PRIMARY KEY (shelf, key)
  ) STRICT;
  CREATE INDEX facts_by_change ON facts (shelf, changed_ms);
  CREATE TABLE mutes (kind TEXT NOT NULL, agent TEXT NOT NULL, source TEXT NOT NULL, PRIMARY KEY (kind, agent, source)) STRICT;

  CREATE TABLE alerts (
    key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, record TEXT NOT NULL,
    status TEXT AS (record ->> 'status') STORED, archived INTEGER AS (record ->> 'archived') STORED,
    resolved_ms INTEGER AS (record ->> 'resolvedMs') STORED
  ) STRICT;
  CREATE INDEX archived_alerts ON alerts (resolved_ms) WHERE archived;
  CREATE INDEX alerts_by_status ON alerts (status);
  CREATE INDEX current_alerts ON alerts (key) WHERE NOT archived;
  CREATE TABLE deliveries (
    key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, record TEXT NOT NULL, status TEXT AS (record ->> 'status') STORED,
    finished_ms INTEGER AS (record ->> 'finishedMs') STORED
  ) STRICT;
  CREATE INDEX deliveries_by_end ON deliveries (finished_ms);
  CREATE INDEX waiting_deliveries ON deliveries (key) WHERE status = 'waiting';

  -- A text is indexed once, however many traces hold it. search_words.rowid is search_entries.id.
  CREATE TABLE search_entries (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE) STRICT;
  -- spans lists those that the text can be read from: span ids, with a trace id before each that is in another trace.
  CREATE TABLE search_links (
    trace INTEGER NOT NULL, entry INTEGER NOT NULL, spans TEXT NOT NULL, PRIMARY KEY (trace, entry)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX search_links_by_entry ON search_links (entry);
  CREATE VIRTUAL TABLE search_words USING fts5 (words, content = '', contentless_delete = 1, tokenize = 'ascii');
  -- So that a merge which was asked for goes on to its end, whatever is added meanwhile.
  INSERT INTO search_words (search_words, rank) VALUES ('usermerge', 2);
  `;
