-- One row per application attempt. Times are milliseconds since the epoch.
CREATE TABLE runs (
  run_id INTEGER PRIMARY KEY AUTOINCREMENT,
  app_id TEXT NOT NULL,
  attempt_id TEXT NOT NULL,  -- empty when Spark gave none
  revision INTEGER NOT NULL DEFAULT 1,  -- rises when a more complete log replaces the facts
  name TEXT NOT NULL,
  user TEXT NOT NULL,
  spark_version TEXT NOT NULL,
  completed INTEGER NOT NULL,
  event_count INTEGER NOT NULL,
  start_ms INTEGER NOT NULL,
  end_ms INTEGER NOT NULL,
  stored_ms INTEGER NOT NULL,
  -- The rest is derived from the facts, under the rules and thresholds that the fingerprint names.
  fingerprint TEXT NOT NULL DEFAULT '',
  outcome INTEGER NOT NULL DEFAULT 0,
  verdict TEXT NOT NULL DEFAULT '',
  cause INTEGER,
  severity INTEGER,
  recoverable_ms INTEGER NOT NULL DEFAULT 0,
  UNIQUE (app_id, attempt_id)
) STRICT;
CREATE INDEX runs_by_start ON runs (start_ms);

-- Apart from the runs, so that listing those reads few pages.
CREATE TABLE run_facts (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  digest BLOB NOT NULL
) STRICT;

-- A scan does not bring these back. An upload does.
CREATE TABLE deleted_runs (
  app_id TEXT NOT NULL,
  attempt_id TEXT NOT NULL,
  PRIMARY KEY (app_id, attempt_id)
) STRICT, WITHOUT ROWID;

-- The queue, its history, and what the last scan of each watched directory saw.
CREATE TABLE imports (
  import_id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL,
  watch BLOB,  -- the watched directory; null for an upload
  path BLOB NOT NULL,  -- a watched file or folder of rolled parts, or an upload's file name
  rolled_run TEXT NOT NULL,
  signature TEXT NOT NULL,  -- changes whenever a watched log does
  bytes INTEGER NOT NULL,
  modified_ms INTEGER NOT NULL,
  backfill INTEGER NOT NULL,  -- old, so no alert is sent
  status INTEGER NOT NULL DEFAULT 0,  -- queued, running, done, failed
  crashes INTEGER NOT NULL DEFAULT 0,  -- how often the process died while reading it
  not_before_ms INTEGER NOT NULL DEFAULT 0,
  error TEXT,
  created_ms INTEGER NOT NULL,
  finished_ms INTEGER
) STRICT;
CREATE UNIQUE INDEX imports_by_place ON imports (watch, path, rolled_run);
CREATE INDEX imports_by_status ON imports (status, watch);
CREATE INDEX imports_in_turn ON imports (watch IS NOT NULL, iif(watch IS NULL, import_id, -modified_ms))
  WHERE status = 0;

CREATE TABLE import_applications (
  import_id INTEGER NOT NULL REFERENCES imports ON DELETE CASCADE,
  app_id TEXT NOT NULL,
  attempt_id TEXT NOT NULL,
  name TEXT NOT NULL,
  UNIQUE (import_id, app_id, attempt_id)
) STRICT;

CREATE TABLE import_refusals (
  import_id INTEGER NOT NULL REFERENCES imports ON DELETE CASCADE,
  name TEXT NOT NULL,
  message TEXT NOT NULL
) STRICT;
CREATE INDEX import_refusals_by_import ON import_refusals (import_id);

-- The directories that have been scanned at least once.
CREATE TABLE watches (path BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;
