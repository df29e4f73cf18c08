"""The events of a tiny run, for tests that need a log with something particular in it."""

from __future__ import annotations

import json
from typing import Any

Event = dict[str, Any]
START = 1_700_000_000_000


def small_log(
    app_id: str | None = "app-20240101000000-0001",
    name: str = "tiny",
    properties: dict[str, str] | None = None,
    command: str = "",
    stack: str = "",
) -> list[Event]:
    """One job of one stage, whose two tasks take a second each. The run takes three."""
    stage = {
        "Stage ID": 0,
        "Stage Attempt ID": 0,
        "Stage Name": "count at Job.scala:1",
        "Number of Tasks": 2,
        "Details": stack,
        "Submission Time": START + 1000,
    }
    return [
        _event("LogStart", {"Spark Version": "3.5.1"}),
        _event(
            "EnvironmentUpdate",
            {
                "Spark Properties": properties or {},
                "System Properties": {"sun.java.command": command},
            },
        ),
        _event(
            "ApplicationStart",
            {"App Name": name, "Timestamp": START, "User": "etl"}
            | ({"App ID": app_id} if app_id else {}),
        ),
        _event(
            "JobStart", {"Job ID": 0, "Submission Time": START + 1000, "Stage IDs": [0]}
        ),
        _event("StageSubmitted", {"Stage Info": stage}),
        _task_end(0),
        _task_end(1),
        _event(
            "StageCompleted", {"Stage Info": stage | {"Completion Time": START + 2000}}
        ),
        _event(
            "JobEnd",
            {
                "Job ID": 0,
                "Completion Time": START + 2000,
                "Job Result": {"Result": "JobSucceeded"},
            },
        ),
        _event("ApplicationEnd", {"Timestamp": START + 3000}),
    ]


def as_bytes(events: list[Event]) -> bytes:
    return "".join(json.dumps(event) + "\n" for event in events).encode()


def _event(kind: str, fields: Event) -> Event:
    return {"Event": f"SparkListener{kind}"} | fields


def _task_end(index: int) -> Event:
    return _event(
        "TaskEnd",
        {
            "Stage ID": 0,
            "Stage Attempt ID": 0,
            "Task End Reason": {"Reason": "Success"},
            "Task Info": {
                "Task ID": index,
                "Index": index,
                "Attempt": 0,
                "Launch Time": START + 1000,
                "Finish Time": START + 2000,
                "Executor ID": "1",
                "Host": "worker",
            },
            "Task Metrics": {"Executor Run Time": 900, "Executor Deserialize Time": 40},
        },
    )
