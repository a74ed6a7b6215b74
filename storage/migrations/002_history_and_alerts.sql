-- Derived, like the runs' other columns after the fingerprint.
ALTER TABLE runs ADD COLUMN pipeline TEXT NOT NULL DEFAULT '';
CREATE INDEX runs_by_pipeline ON runs (pipeline, start_ms);

ALTER TABLE import_applications ADD COLUMN already_known INTEGER NOT NULL DEFAULT 0;

CREATE TABLE run_outlines (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  digest BLOB NOT NULL
) STRICT;

-- Runs whose logs are still being written, or were when their driver died.
CREATE TABLE live_runs (
  run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
  watch BLOB NOT NULL,
  import_id INTEGER REFERENCES imports ON DELETE SET NULL,
  heard_ms INTEGER NOT NULL,  -- when the log last gained an event, by the service's clock
  backfill INTEGER NOT NULL,  -- it has not grown since the first scan of its directory found it
  abandoned INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX live_runs_by_import ON live_runs (import_id);

CREATE TABLE incidents (
  incident_id INTEGER PRIMARY KEY AUTOINCREMENT,
  pipeline TEXT NOT NULL,
  step TEXT NOT NULL,
  topic TEXT NOT NULL,
  firing INTEGER NOT NULL,
  live INTEGER NOT NULL,  -- raised while its run was still going on
  severity INTEGER NOT NULL,
  headline TEXT NOT NULL,
  summary TEXT NOT NULL,
  context TEXT NOT NULL,
  advice TEXT NOT NULL,
  finding TEXT NOT NULL,  -- JSON
  app_id TEXT NOT NULL,
  attempt_id TEXT NOT NULL,
  -- How bad it was when last announced. Worsening is judged against these.
  told_severity INTEGER NOT NULL,
  told_lost_ms INTEGER NOT NULL,
  first_seen_ms INTEGER NOT NULL,
  last_seen_ms INTEGER NOT NULL,
  resolved_ms INTEGER,
  acknowledged INTEGER NOT NULL,
  muted_until_ms INTEGER,
  UNIQUE (pipeline, step, topic)
) STRICT;

-- The outbox. A message is written in the transaction that stores its run, and sent afterwards.
CREATE TABLE deliveries (
  delivery_id INTEGER PRIMARY KEY AUTOINCREMENT,
  alert_id TEXT NOT NULL,
  incident_id INTEGER REFERENCES incidents ON DELETE CASCADE,  -- null for a test
  destination TEXT NOT NULL,
  event INTEGER NOT NULL,  -- onset, worsening, update, recovery, test
  subject TEXT NOT NULL,
  body TEXT NOT NULL,
  status INTEGER NOT NULL DEFAULT 0,  -- pending, sent, failed
  attempts INTEGER NOT NULL DEFAULT 0,
  next_attempt_ms INTEGER NOT NULL DEFAULT 0,
  error TEXT,
  created_ms INTEGER NOT NULL,
  sent_ms INTEGER
) STRICT;
CREATE INDEX deliveries_by_destination ON deliveries (destination, status);
CREATE INDEX deliveries_by_incident ON deliveries (incident_id, destination);

-- The latest census of each table's key.
CREATE TABLE censuses (
  pipeline TEXT NOT NULL,
  subject TEXT NOT NULL,
  digest BLOB NOT NULL,
  PRIMARY KEY (pipeline, subject)
) STRICT;
