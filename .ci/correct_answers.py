"""correct_answers.py LOGS FOLDER: mirrors the reference logs into the folder, with two wrong answers corrected.

The History Server 4.1.2 fails on Databricks' own types of SQL metric, and then shows the execution and its last job as
running for ever (docs/history-server-api.md). Each of these logs holds that job's success and the execution's end.
"""
import gzip
import json
import shutil
import sys
from pathlib import Path

FINISHED_EXECUTIONS = {"databricks-nested-executions.zstd": 8, "databricks-photon-tpcds-q88.zstd": 26}


def correct(path: Path, execution_id: int) -> None:
    answer = json.loads(gzip.decompress(path.read_bytes()))
    [executions] = [reply for request, reply in answer["replies"].items() if request.startswith("/sql?")]
    [execution] = [each for each in executions if each["id"] == execution_id]
    execution.update(status="COMPLETED", runningJobIds=[],
                     successJobIds=execution["successJobIds"] + execution["runningJobIds"])
    del execution["duration"]  # timed against the day of the recording
    path.write_bytes(gzip.compress(json.dumps(answer).encode()))


def main(logs: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "answers").mkdir(parents=True)
    for name in ("labelled", "public"):
        (folder / name).symlink_to((logs / name).resolve())
    for answer in (logs / "answers").iterdir():
        shutil.copyfile(answer, folder / "answers" / answer.name)
    for log, execution_id in FINISHED_EXECUTIONS.items():
        correct(folder / "answers" / f"{log}.json.gz", execution_id)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
