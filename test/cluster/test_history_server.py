"""Identity, run length and the sums of each stage equal what Spark's History Server reports."""

import json

import pytest
from harness import LOGS, SHARED_LOGS

SUMMARY = """
    SELECT app_id, app_attempt_id AS attempt_id, app_name AS name, complete AS completed,
           spark_version, run_ms,
           (extract(epoch FROM start_time) * 1000)::bigint AS start_ms,
           (extract(epoch FROM end_time) * 1000)::bigint AS end_ms
    FROM sparkimpact.log_summary(%s)"""

SUMS = {
    "executor_run_time_ms": "run_time",
    "executor_cpu_time_ns": "cpu_time",
    "jvm_gc_time_ms": "gc_time",
    "input_bytes": "input_bytes",
    "output_bytes": "output_bytes",
    "shuffle_read_bytes": "shuffle_read",
    "shuffle_write_bytes": "shuffle_write",
    "fetch_wait_ms": "fetch_wait",
    "memory_spilled_bytes": "memory_spilled",
    "disk_spilled_bytes": "disk_spilled",
}

STAGES = f"""
    SELECT stage_id, stage_attempt, s.status,
           count(*) FILTER (WHERE t.outcome = 'success') AS complete_tasks,
           count(*) FILTER (WHERE t.outcome = 'failed') AS failed_tasks,
           count(*) FILTER (WHERE t.outcome = 'killed') AS killed_tasks,
           count(*) FILTER (WHERE t.outcome = 'lost') AS lost,
           {", ".join(f"coalesce(sum(t.{c}), 0) AS {name}" for name, c in SUMS.items())}
    FROM sparkimpact.log_stages(%s) AS s
    LEFT JOIN sparkimpact.log_tasks(%s) AS t USING (stage_id, stage_attempt)
    GROUP BY 1, 2, 3"""


def expected_files(root):
    return sorted(str(p.relative_to(root)) for p in root.glob("*.expected/*.json"))


def check_identity(db, log, expected):
    found = db.row(SUMMARY, log)
    same = ["app_id", "attempt_id", "name", "start_ms", "completed"]
    # The History Server does not read the version from the header that Databricks writes.
    same += ["spark_version"] if expected["spark_version"] else []
    assert {k: found[k] for k in same} == {k: expected[k] for k in same}
    if expected["completed"]:
        assert found["end_ms"] == expected["end_ms"]
        assert found["run_ms"] == expected["end_ms"] - expected["start_ms"]


def check_stages(db, log, expected):
    found = {(s["stage_id"], s["stage_attempt"]): s for s in db.rows(STAGES, log, log)}
    for stage in expected["stages"]:
        ours = found.pop((stage["stage_id"], stage["attempt"]), None)
        if ours is None:
            assert stage["status"] == "PENDING"
            continue
        assert ours["status"] == stage["status"].lower().replace("active", "open")
        # The History Server counts a resubmitted task a second time.
        if ours["lost"] == 0:
            same = [*SUMS, "complete_tasks", "failed_tasks", "killed_tasks"]
            assert {k: ours[k] for k in same} == {k: stage[k] for k in same}, stage
    assert not found


def check(db, root, name):
    expected = json.loads((root / name).read_text())
    log = root / name.replace(".expected/", "/").removesuffix(".json")
    check_identity(db, log, expected)
    check_stages(db, log, expected)


@pytest.mark.parametrize("name", expected_files(LOGS))
def test_own_logs(module_db, logs, name):
    check(module_db, logs, name)


@pytest.mark.parametrize("name", expected_files(SHARED_LOGS) or ["none"])
def test_shared_logs(module_db, shared_logs, name):
    check(module_db, shared_logs, name)
