#!/usr/bin/env python3
"""Times logs in a real S3 server on loopback, beside the same logs on disk. Run it with `scripts/test-s3 --bench`."""
import os
import subprocess
import tempfile
from pathlib import Path

from seaweedfs import store_with_bucket, variables_for

from large_logs import run_of, write_log
from service import ROOT, command_ms, serving, wait_until


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, store_with_bucket() as (port, client):
        folder = Path(scratch)
        os.environ.update(variables_for(port))
        plain = write_log(folder / "plain", run_of(60, 400))
        subprocess.run(["zstd", "-q1", plain, "-o", folder / "zstd"], check=True)
        print("| Log | MB | `analyze` of the file, ms | Of the object | Watch |\n|---|--:|--:|--:|--:|")
        for log in (plain, folder / "zstd", ROOT / "fixtures/labelled/null-key.zstd"):
            client.put_object(Bucket="logs", Key=f"{log.name}/log", Body=log.read_bytes())
            address = f"s3://logs/{log.name}/"
            file_ms, object_ms = (command_ms("analyze", "--format", "json", path, rounds=5) for path in (log, address))
            with serving(folder / f"{log.name}.db", "--watch", address) as service:
                wait_until(lambda: service.ask("imports")["total"])
                state = service.imported(1)
            print(f"| {log.name} | {log.stat().st_size / 1e6:.1f} | {file_ms:,.0f} | {object_ms:,.0f} | "
                  f"{state['finishedEpoch'] - state['createdEpoch']:,} |", flush=True)


if __name__ == "__main__":
    main()
