-- All of this is derived, like the runs' other columns after the fingerprint.
ALTER TABLE runs ADD COLUMN tasks INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN core_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN skew_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN skew_core_ms INTEGER NOT NULL DEFAULT 0;

-- These hold all that filters and totals read, so that those never touch the wide rows.
DROP INDEX runs_by_start;
DROP INDEX runs_by_pipeline;
CREATE INDEX runs_by_start ON runs
  (start_ms, run_id, end_ms, outcome, severity, cause, recoverable_ms, core_ms, skew_ms, skew_core_ms, user);
CREATE INDEX runs_by_pipeline ON runs
  (pipeline, start_ms, run_id, end_ms, outcome, severity, cause, recoverable_ms, core_ms, skew_ms, skew_core_ms, user);
CREATE INDEX runs_by_end ON runs (iif(completed, end_ms, -1), start_ms);

-- Each row repeats its run's start, pipeline and user, so that filtering needs no join.
CREATE TABLE findings (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  start_ms INTEGER NOT NULL,
  pipeline TEXT NOT NULL,
  user TEXT NOT NULL,
  remedy_id INTEGER,  -- a hash of the pipeline, step, rule and fix; null when no saving is predicted
  rule TEXT NOT NULL,
  severity INTEGER NOT NULL,
  cause INTEGER,
  stage_id INTEGER,
  stage_attempt_id INTEGER,
  step TEXT NOT NULL,
  title TEXT NOT NULL,
  keys TEXT NOT NULL,
  hot_key TEXT,
  lost_ms INTEGER NOT NULL,
  fix TEXT NOT NULL,
  fix_title TEXT NOT NULL,
  saving_ms INTEGER
) STRICT;
CREATE INDEX findings_by_run ON findings (run_id);
CREATE INDEX findings_by_start ON findings (start_ms, severity, cause, lost_ms, saving_ms, rule, user);
CREATE INDEX findings_by_pipeline ON findings (pipeline, start_ms);
CREATE INDEX findings_by_remedy ON findings (remedy_id, start_ms, saving_ms, severity, user) WHERE remedy_id NOT NULL;

CREATE TABLE uneven_stages (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  start_ms INTEGER NOT NULL,
  pipeline TEXT NOT NULL,
  user TEXT NOT NULL,
  stage_id INTEGER NOT NULL,
  stage_attempt_id INTEGER NOT NULL,
  step TEXT NOT NULL,
  label TEXT NOT NULL,
  tasks INTEGER NOT NULL,
  duration_ms INTEGER NOT NULL,
  largest_task_ms INTEGER NOT NULL,
  median_task_ms INTEGER NOT NULL,
  rows_read INTEGER NOT NULL,
  largest_share REAL NOT NULL,
  row_skew REAL NOT NULL,
  time_skew REAL NOT NULL,
  spill_bytes INTEGER NOT NULL,
  failed_tasks INTEGER NOT NULL,
  cause INTEGER,
  severity INTEGER,
  skew_join INTEGER NOT NULL
) STRICT;
CREATE INDEX uneven_stages_by_run ON uneven_stages (run_id);
CREATE INDEX uneven_stages_by_pipeline ON uneven_stages (pipeline, start_ms);
CREATE INDEX uneven_stages_by_skew ON uneven_stages
  (time_skew, start_ms, severity, cause, row_skew, largest_share, largest_task_ms, spill_bytes, user);
