-- Each run's time account, in the order of TimeKind. It is derived, and zero until the run is analysed again.
ALTER TABLE runs ADD COLUMN driver_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN executor_wait_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN queued_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN few_tasks_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN tail_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN wasted_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN work_ms INTEGER NOT NULL DEFAULT 0;

ALTER TABLE run_sums ADD COLUMN driver_ms REAL NOT NULL DEFAULT 0.0;
ALTER TABLE run_sums ADD COLUMN executor_wait_ms REAL NOT NULL DEFAULT 0.0;
ALTER TABLE run_sums ADD COLUMN queued_ms REAL NOT NULL DEFAULT 0.0;
ALTER TABLE run_sums ADD COLUMN few_tasks_ms REAL NOT NULL DEFAULT 0.0;
ALTER TABLE run_sums ADD COLUMN tail_ms REAL NOT NULL DEFAULT 0.0;
ALTER TABLE run_sums ADD COLUMN wasted_ms REAL NOT NULL DEFAULT 0.0;
ALTER TABLE run_sums ADD COLUMN work_ms REAL NOT NULL DEFAULT 0.0;

-- These still hold all that totals read.
DROP INDEX runs_by_start;
DROP INDEX runs_by_pipeline;
CREATE INDEX runs_by_start ON runs
  (start_ms, run_id, end_ms, outcome, severity, cause, recoverable_ms, core_ms, skew_ms, skew_core_ms, user,
   driver_ms, executor_wait_ms, queued_ms, few_tasks_ms, tail_ms, wasted_ms, work_ms);
CREATE INDEX runs_by_pipeline ON runs
  (pipeline, start_ms, run_id, end_ms, outcome, severity, cause, recoverable_ms, core_ms, skew_ms, skew_core_ms, user,
   driver_ms, executor_wait_ms, queued_ms, few_tasks_ms, tail_ms, wasted_ms, work_ms);
