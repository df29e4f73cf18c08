"""Tiny logs on disk, in the layouts that Spark and Databricks write."""

from __future__ import annotations

import gzip
from pathlib import Path
from typing import Any

from harness import Database
from small_log import as_bytes, small_log


def write_log(
    path: Path, number: int, events: int | None = None, **content: Any
) -> Path:
    """The run "app-NUMBER", or its first events."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(small_log(f"app-{number}", **content)[:events]))
    return path


def write_rolling(parent: Path, number: int, marker_suffix: str = "") -> Path:
    events = small_log(f"app-{number}")
    folder = parent / f"eventlog_v2_app-{number}"
    folder.mkdir(parents=True)
    (folder / f"events_1_app-{number}").write_bytes(as_bytes(events[:5]))
    (folder / f"events_2_app-{number}").write_bytes(as_bytes(events[5:]))
    (folder / f"appstatus_app-{number}{marker_suffix}").touch()
    return folder


def write_databricks(cluster: Path, number: int) -> Path:
    events = small_log(f"app-{number}")
    folder = cluster / "eventlog" / "cluster_10_0_0_1" / "42"
    folder.mkdir(parents=True)
    older = gzip.compress(as_bytes(events[:5]))
    (folder / "eventlog-2024-01-01--10-00.gz").write_bytes(older)
    (folder / "eventlog").write_bytes(as_bytes(events[5:]))
    write_log(cluster / "driver" / "copy", 999)
    return folder


def write_mixed_tree(root: Path) -> None:
    """The whole runs 1 to 5, and litter."""
    write_log(root / "2024" / "01" / "app-1", 1)
    write_log(root / """it's "odd" `x` $HOME \\ :name\n""" / "app-2", 2)
    write_log(root / "not-utf8-\udcff\udcfe", 3)
    write_rolling(root / "rolling", 4)
    write_databricks(root / "cluster", 5)
    write_log(root / "_temporary" / "app-6", 6)
    (root / "README.md").write_text("Logs of the billing team.\n")
    (root / "truth.json").write_text('{"answer": 42}\n')
    (root / "app-7.inprogress").touch()


def whole_runs(db: Database) -> list[int]:
    return db.column(
        "SELECT substr(app_id, 5)::int FROM sparkimpact.runs"
        " WHERE complete AND task_count = 2 ORDER BY 1"
    )


def statuses(db: Database) -> dict[str, str]:
    """From ingest_log, by the last name in the path."""
    rows = db.rows("SELECT path, status FROM sparkimpact.ingest_log")
    return {row["path"].rsplit("/", 1)[1]: row["status"] for row in rows}


def load(db: Database, path: Path, workers: int = 1, labels: str = "{}") -> str:
    """Returns what the call said."""
    db.connection.notices.clear()
    db.execute("CALL sparkimpact.ingest_directory(%s, %s, %s)", path, workers, labels)
    return "".join(db.connection.notices)


def create_loader(db: Database, options: str = "LOGIN") -> str:
    """A new role that may load, and has no right to any file."""
    role = f"loader_of_{db.name}"
    db.execute(f"CREATE ROLE {role} {options} IN ROLE sparkimpact_loader")
    return role
