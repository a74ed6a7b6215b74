-- Both tables are derived, and hold exactly the runs that have a fingerprint: see storage/run_index.h.
UPDATE runs SET fingerprint = '';

-- Lower case is applied beforehand, so that it finds what any_contains() finds.
CREATE VIRTUAL TABLE run_search USING fts5
  (name, app_id, user, verdict, content = '', tokenize = 'trigram case_sensitive 1');

-- The runs that started in one period, added up: by day for all pipelines together, and by longer periods for each.
CREATE TABLE run_sums (
  period_ms INTEGER NOT NULL,
  start_ms INTEGER NOT NULL,
  pipeline TEXT NOT NULL,
  user TEXT NOT NULL,
  severity INTEGER NOT NULL,  -- -1 for runs without findings
  runs INTEGER NOT NULL,
  failed_runs INTEGER NOT NULL,
  skewed_runs INTEGER NOT NULL,
  duration_ms REAL NOT NULL,
  recoverable_ms REAL NOT NULL,
  skew_ms REAL NOT NULL,
  core_ms REAL NOT NULL,
  skew_core_ms REAL NOT NULL,
  PRIMARY KEY (period_ms, start_ms, pipeline, user, severity)
) STRICT, WITHOUT ROWID;
