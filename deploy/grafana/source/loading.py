"""Loading: whether the other dashboards can be trusted to be up to date."""

import fields as f
from parts import RANGE, Field, Panel, dashboard

THROUGHPUT = f"sparkimpact.load_throughput({RANGE})"
NOTHING_LOADED = "No directory was loaded in this time range"
BY_HOUR = (
    "Logs count in the hour when they were last read; those given to `ingest()` do not."
)


def age(column: str, label: str) -> Field:
    sql = f"1000 * extract(epoch FROM now() - {column}_at) AS since_{column}_ms"
    return Field(sql, label, config={"noValue": "never"})


status = Panel(
    "Freshness and space",
    "How long ago logs last came in, how many are waiting to be repaired, and what the"
    " extension's tables and indexes take on disk. The time range does not apply.",
    [
        age("last_ingested", "Since a run was stored"),
        age("newest_run", "Since the newest run started"),
        age("last_pass", "Since a directory was read"),
        Field("failed_logs", "Logs that failed"),
        Field("runs", "Runs stored"),
        Field("stored_bytes", "Space"),
    ],
    "sparkimpact.ingest_status",
)

logs = Panel(
    "Logs an hour",
    f"How many logs were loaded, and how many failed. {BY_HOUR}",
    [
        f.TIME,
        Field("loaded_logs", "Loaded", "blue"),
        Field("failed_logs", "Failed", "red"),
    ],
    THROUGHPUT,
    NOTHING_LOADED,
)

volume = Panel(
    "Volume an hour",
    f"The size on disk of the logs that were loaded. {BY_HOUR}",
    [f.TIME, Field("bytes", "Loaded", "blue")],
    THROUGHPUT,
    NOTHING_LOADED,
)

speed = Panel(
    "Speed",
    "How fast one worker read and stored logs, by their size on disk, which for"
    f" compressed logs is a fraction of their text. {BY_HOUR}",
    [f.TIME, Field("bytes_per_second", "Per worker", "green")],
    THROUGHPUT,
    NOTHING_LOADED,
)

failures = Panel(
    "Logs that failed",
    "The last 200 logs that could not be loaded, whatever the time range. A row goes when"
    " its log loads or is removed.",
    [
        f.time("read_at", "Last tried"),
        f.prose("path", "Log", 300),
        f.prose("error", "Why"),
        f.prose("hint", "What may help", 240),
        Field("bytes", "Size", width=100),
        f.flag("retry", "Next load", "tries again", "blue"),
    ],
    "sparkimpact.ingest_log WHERE status = 'failed' ORDER BY read_at DESC LIMIT 200",
    empty="No log has failed",
)

directories = Panel(
    "Directories",
    "The latest pass over each directory, whatever the time range. One that has not"
    " finished is under way or was interrupted.",
    [
        f.prose("path", "Directory", 300),
        f.flag("watched", "Read by", "the watcher", "blue"),
        f.time("started_at", "Started"),
        f.time("finished_at", "Finished"),
        Field("loaded AS loaded_logs", "Loaded"),
        Field("failed AS failed_logs", "Failed"),
        Field("unchanged AS unchanged_logs", "Unchanged"),
        Field("waiting AS waiting_logs", "Left for later"),
        f.prose("error", "Error", 240),
    ],
    "sparkimpact.ingest_passes ORDER BY started_at DESC LIMIT 200",
    empty="No directory has been loaded",
)

DASHBOARD = dashboard(
    "loading",
    "Whether logs are coming in, which of them fail, and what keeping them takes.",
    [
        (4, [status.figures()]),
        (8, [logs.series("bars"), volume.series("bars"), speed.series("points")]),
        (10, [failures.table()]),
        (7, [directories.table()]),
    ],
)
