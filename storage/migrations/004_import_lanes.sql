-- Small logs have threads of their own, which must find their next one without passing a backlog of large ones.
ALTER TABLE imports ADD COLUMN large INTEGER NOT NULL DEFAULT 0;
DROP INDEX imports_in_turn;
CREATE INDEX imports_in_turn ON imports (watch, large, modified_ms) WHERE status = 0;

CREATE INDEX imports_by_time ON imports (modified_ms, import_id, status);

-- How many times in a row a watched log's bytes could not be had. Such a log is tried again.
ALTER TABLE imports ADD COLUMN misses INTEGER NOT NULL DEFAULT 0;
CREATE INDEX imports_missed ON imports (watch, finished_ms, misses) WHERE status = 3 AND misses > 0;
