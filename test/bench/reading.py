"""The stateless functions, by shape of log, by interface and by codec."""

from __future__ import annotations

import subprocess
from pathlib import Path

from harness import LOGS
from measure import (
    DIAGNOSE,
    TOOLS,
    Bench,
    Timer,
    best,
    library,
    private_mb,
    query,
    timer,
)

SMALL_LOG = LOGS / "formats" / "local-1798887539759.zstd"


def _window(log: Path) -> str:
    """What the compressor chose, and any decoder must hold in memory."""
    listing = subprocess.run(
        ["zstd", "-lv", log], capture_output=True, text=True
    ).stdout
    return listing.partition("Window Size: ")[2].partition(" (")[0]


def diagnose(bench: Bench) -> None:
    for log in bench.logs:
        db = bench.server.connect()
        bench.compare(
            f"{log.stem} / libzstd",
            query(db, DIAGNOSE, log),
            library("zstd", log),
            2,
            rounds=15,
        )
        bench.report(
            f"{log.stem}, private memory",
            private_mb(db),
            "MB",
            f"zstd window {_window(log)}",
            64,
        )


def interfaces(bench: Bench) -> None:
    db = bench.server.create_database()
    db.execute("CREATE TABLE staged (path text, log bytea)")
    db.execute("ALTER TABLE staged ALTER log SET STORAGE EXTERNAL")
    for log in bench.logs:
        by_path = query(db, DIAGNOSE, log)
        db.execute("INSERT INTO staged VALUES (%s, pg_read_binary_file(%s))", log, log)
        by_bytea = query(
            db,
            "SELECT count(*) FROM staged, sparkimpact.diagnose(log) WHERE path = %s",
            log,
        )
        by_oid = query(db, DIAGNOSE, db.value("SELECT lo_import(%s)", log))
        bench.compare(f"{log.stem}, bytea / path", by_bytea, by_path, 1.2)
        bench.compare(f"{log.stem}, large object / path", by_oid, by_path, 1.2)

    small = bench.files / SMALL_LOG.name
    small.write_bytes(SMALL_LOG.read_bytes())
    (small_ms,) = best(query(db, DIAGNOSE, small), rounds=50)
    bench.report("a 500 kB log", small_ms, "ms", at_most=2)

    count = "SELECT count(*) FROM sparkimpact.log_tasks(%s)"
    rows, log = max((db.value(count, log), log) for log in bench.logs)
    with_rows, parse = best(
        query(db, count, log), query(db, "SELECT sparkimpact.log_executors(%s)", log)
    )
    bench.report(
        f"log_tasks on {log.stem}", rows / with_rows / 1000, "M rows/s", at_least=1
    )
    bench.report(
        "the same, less the time to read the log",
        rows / (with_rows - parse) / 1000,
        "M rows/s",
    )


def codecs(bench: Bench) -> None:
    db = bench.server.connect()
    for log in bench.logs:
        plain = bench.plain(log)
        bench.compare(
            f"{log.stem}, plain / zstd",
            query(db, DIAGNOSE, plain),
            query(db, DIAGNOSE, log),
            1,
        )
        for codec in ["lz4", "snappy", "lzf", "gzip", "zip"]:
            encoded = log.with_suffix(f".{codec}")
            subprocess.run(
                [TOOLS / "codec", "write", codec, plain, encoded], check=True
            )
            bench.compare(
                f"{log.stem}, {codec} / its library",
                query(db, DIAGNOSE, encoded),
                library(codec, encoded),
                2,
                rounds=3,
            )
            encoded.unlink()


def _serverless(log: Path, *options: str) -> Timer:
    return timer(lambda: subprocess.check_output([TOOLS / "diagnose", *options, log]))


def cursor(bench: Bench) -> None:
    for log in bench.logs:
        bench.compare(
            f"{log.stem}, portable / vector",
            _serverless(log, "-p"),
            _serverless(log),
            None,
            rounds=3,
        )
