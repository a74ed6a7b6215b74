#!/usr/bin/env python3
"""Times `analyze` on a log that Spark's own codecs have compressed, beside the plain log.

Usage: PATH=$(scripts/spark-env)/bin:$PATH bench/compressed.py [PLAIN_LOG]
"""
import statistics
import sys
import tempfile
import time
from pathlib import Path

from pyspark.java_gateway import launch_gateway

from large_logs import run_of, write_log
from service import command_ms

CODECS = ["zstd", "lz4", "snappy", "lzf"]


def compress(plain: Path, folder: Path) -> None:
    jvm = launch_gateway().jvm
    for codec in CODECS:
        file = jvm.java.io.BufferedOutputStream(jvm.java.io.FileOutputStream(str(folder / codec)))
        stream = (jvm.org.apache.spark.io.CompressionCodec.createCodec(jvm.org.apache.spark.SparkConf(), codec)
                  .compressedContinuousOutputStream(file))
        jvm.java.io.FileInputStream(str(plain)).transferTo(stream)
        stream.close()


def reading_ms(path: Path) -> float:
    started, buffer = time.monotonic(), bytearray(256 << 10)
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
    return (time.monotonic() - started) * 1000


def time_codec(plain: Path, packed: Path) -> list[float]:
    """On one thread, decoding takes the place of reading the plain file, and all else stays the same."""
    def analyze_ms(*arguments: object) -> float:
        return command_ms("analyze", "--format", "json", *arguments, rounds=1)

    plain_ms, packed_ms = analyze_ms(plain), analyze_ms(packed)
    decoding_ms = analyze_ms("--threads", 1, packed) - analyze_ms("--threads", 1, plain) + reading_ms(plain)
    return [plain_ms, decoding_ms, packed_ms, packed_ms / (plain_ms + decoding_ms)]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        plain = Path(sys.argv[1]) if sys.argv[1:] else write_log(folder / "plain", run_of(290, 400))
        compress(plain, folder)
        print("| Codec | Plain, ms | Decoding, ms | Compressed, ms | Of plain plus decoding |\n|---|--:|--:|--:|--:|")
        for codec in CODECS:
            *times, ratio = map(statistics.median, zip(*(time_codec(plain, folder / codec) for _ in range(5))))
            print(f"| {codec} | {' | '.join(f'{ms:,.0f}' for ms in times)} | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()
