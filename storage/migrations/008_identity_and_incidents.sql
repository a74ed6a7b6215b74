-- A run's RunOrigin, which tells it from another with the same id. Null matches any.
ALTER TABLE runs ADD COLUMN origin_ms INTEGER;
ALTER TABLE runs ADD COLUMN origin_driver INTEGER;
UPDATE runs SET origin_ms = start_ms WHERE user != '';
ALTER TABLE deleted_runs ADD COLUMN origin_ms INTEGER;
ALTER TABLE deleted_runs ADD COLUMN origin_driver INTEGER;

-- Derived: hashes of the automatic name that the run's pipeline comes from, and of what its job does.
ALTER TABLE runs ADD COLUMN family INTEGER;
ALTER TABLE run_outlines ADD COLUMN traits BLOB NOT NULL DEFAULT x'';
CREATE INDEX runs_by_family ON runs (family, pipeline, start_ms) WHERE family NOT NULL;

-- Logs that are being written have threads of their own.
ALTER TABLE imports ADD COLUMN growing INTEGER NOT NULL DEFAULT 0;
CREATE INDEX imports_growing ON imports (watch, modified_ms) WHERE status = 0 AND growing;

-- The key identifies the step, and follows the analysis. The name is what receivers were told.
ALTER TABLE incidents RENAME COLUMN step TO step_key;
ALTER TABLE incidents ADD COLUMN step TEXT NOT NULL DEFAULT '';
-- The rest of IncidentState.
ALTER TABLE incidents ADD COLUMN diagnosed INTEGER NOT NULL DEFAULT 1;
ALTER TABLE incidents ADD COLUMN told_fatal INTEGER NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD COLUMN as_of_ms INTEGER NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD COLUMN absences INTEGER NOT NULL DEFAULT 0;
ALTER TABLE incidents ADD COLUMN resolution INTEGER;  -- recovered, deleted, by hand, lapsed, superseded
UPDATE incidents SET step = step_key, diagnosed = NOT live, told_fatal = headline LIKE 'failed after%',
  resolution = iif(firing, NULL, 0),
  as_of_ms = coalesce((SELECT min(end_ms, stored_ms) FROM runs
                       WHERE app_id = incidents.app_id AND attempt_id = incidents.attempt_id), 0);
CREATE INDEX incidents_by_run ON incidents (app_id, attempt_id);

-- The runs that have shown an incident since its onset. It is closed when the last of them goes.
CREATE TABLE sightings (
  incident_id INTEGER NOT NULL REFERENCES incidents ON DELETE CASCADE,
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  PRIMARY KEY (incident_id, run_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX sightings_by_run ON sightings (run_id);
INSERT INTO sightings SELECT incident_id, run_id FROM incidents JOIN runs USING (app_id, attempt_id) WHERE firing;

UPDATE incidents SET firing = 0, live = 0, resolution = 1, resolved_ms = unixepoch() * 1000,
  headline = 'has an incident closed', context = 'Its runs were deleted. Whether the trouble is over is not known.'
  WHERE firing AND app_id != '' AND incident_id NOT IN (SELECT incident_id FROM sightings);
UPDATE incidents SET app_id = '', attempt_id = ''
  WHERE NOT EXISTS (SELECT 1 FROM runs WHERE app_id = incidents.app_id AND attempt_id = incidents.attempt_id);

CREATE TABLE stuck_stages (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  stage_id INTEGER NOT NULL,
  stage_attempt_id INTEGER NOT NULL,
  complete_tasks INTEGER NOT NULL,
  since_ms INTEGER NOT NULL,  -- by the service's clock
  until_ms INTEGER,  -- when its log was abandoned
  incident_id INTEGER REFERENCES incidents ON DELETE SET NULL,
  PRIMARY KEY (run_id, stage_id, stage_attempt_id)
) STRICT, WITHOUT ROWID;
