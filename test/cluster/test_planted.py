"""Every problem that was planted in a recorded run is found, and no healthy run is alarming."""

import json

import pytest
from harness import LOGS

TRUTH = json.loads((LOGS / "recorded" / "truth.json").read_text())
RUNS = TRUTH["planted"] + TRUTH["pairs"]

# The recordings last seconds.
LOWERED_FLOORS = {
    "coldStart": {"gap_seconds": 1},
    "stageSlowness": {"info_min": 0.1},
    "pythonUdf": {"min_stage_ms": 1000},
}


def findings(db, logs, run, thresholds):
    log = logs / "recorded" / run.get("file", f"pairs/{run['name']}.before.zstd")
    sql = "SELECT type, severity FROM sparkimpact.diagnose(%s, %s)"
    return db.rows(sql, log, json.dumps(thresholds))


@pytest.mark.parametrize(
    "run", [r for r in RUNS if r["types"]], ids=lambda r: r["name"]
)
def test_a_planted_problem_is_found(module_db, logs, run):
    planted = {name.replace("cartesianJoin", "nestedLoopJoin") for name in run["types"]}
    assert planted <= {
        f["type"] for f in findings(module_db, logs, run, LOWERED_FLOORS)
    }


@pytest.mark.parametrize(
    "run", [r for r in RUNS if not r["types"]], ids=lambda r: r["name"]
)
def test_a_healthy_run_has_no_finding(module_db, logs, run):
    assert findings(module_db, logs, run, {}) == []
