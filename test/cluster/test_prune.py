"""CALL prune(), and that what it deletes stays deleted."""

import json
import time

import pytest
from log_files import load, statuses, whole_runs, write_log
from psycopg2 import errors
from small_log import START, as_bytes, small_log

DAY_MS = 86_400_000
TUNE = "INSERT INTO sparkimpact.thresholds VALUES ('coldStart', 'gap_seconds', '10')"


def write_run(directory, days_ago):
    """The run "app-DAYS", with a configuration and a call stack of its own."""
    shift = int(time.time() * 1000) - START - days_ago * DAY_MS
    events = small_log(
        f"app-{days_ago}",
        properties={"spark.sql.shuffle.partitions": str(days_ago)},
        stack=f"com.acme.Job.run(Job.scala:{days_ago})",
    )
    moved = json.loads(
        json.dumps(events), parse_int=lambda n: int(n) + shift * (int(n) >= START)
    )
    (directory / f"app-{days_ago}").write_bytes(as_bytes(moved))


def count(db, table):
    return db.value(f"SELECT count(*) FROM sparkimpact.{table}")


@pytest.fixture
def history(db, server_dir):
    for days_ago in (1, 40, 400):
        write_run(server_dir, days_ago)
    load(db, server_dir)
    return server_dir


@pytest.mark.parametrize("arguments", ["", "'-1 day'", "max_size => '0'"])
def test_refuses_without_a_sound_criterion(module_db, arguments):
    with pytest.raises(errors.InvalidParameterValue):
        module_db.execute(f"CALL sparkimpact.prune({arguments})")


def test_drops_old_runs_and_sooner_their_stages(db, history):
    db.execute("SET ROLE sparkimpact_admin")
    db.execute("CALL sparkimpact.prune('1 year', stages_older_than => '30 days')")

    assert whole_runs(db) == [1, 40]
    assert (count(db, "run_facts"), count(db, "stages")) == (2, 1)
    assert count(db, "configurations") == 2
    assert db.column("SELECT frames[1] FROM sparkimpact.call_stacks ORDER BY 1") == [
        "com.acme.Job.run(Job.scala:1)",
        "com.acme.Job.run(Job.scala:40)",
    ]
    assert statuses(db)["app-400"] == "pruned"


def test_what_was_pruned_comes_back_only_when_asked_for(db, history):
    db.execute("CALL sparkimpact.prune('1 year', stages_older_than => '30 days')")
    db.execute(TUNE)
    (history / "copy").write_bytes((history / "app-400").read_bytes())

    assert "2 loaded, 0 failed, 1 ignored, 1 unchanged" in load(db, history)
    assert (whole_runs(db), count(db, "stages")) == ([1, 40], 1)

    db.execute("SELECT sparkimpact.ingest(%s)", history / "app-400")
    assert whole_runs(db) == [1, 40, 400]


def test_by_size_keeps_the_newest_and_then_deletes_no_more(db, server_dir):
    for days_ago in range(700):
        write_run(server_dir, days_ago)
    load(db, server_dir, workers=2)
    db.execute("CALL sparkimpact.prune(max_size => '1 GB')")
    assert count(db, "runs") == 700

    db.execute("CALL sparkimpact.prune(max_size => '200 kB')")
    kept = whole_runs(db)
    assert kept == list(range(len(kept)))
    assert 20 < len(kept) < 200  # such a run takes between 1 and 10 kB

    db.execute("CALL sparkimpact.prune(max_size => '200 kB')")
    assert whole_runs(db) == kept


def test_by_size_keeps_some_of_the_runs_that_ended_together(db, server_dir):
    for number in range(100):
        write_log(server_dir / f"app-{number}", number)
    load(db, server_dir)
    db.execute("CALL sparkimpact.prune(max_size => '100 kB')")
    assert 10 < count(db, "runs") < 100


def test_forgets_a_directory_that_is_no_longer_loaded(db, server_dir):
    for number, name in enumerate(("abandoned", "current")):
        load(db, write_log(server_dir / name / name, number).parent)
    db.execute(
        "UPDATE sparkimpact.ingest_log SET read_at = '2020-01-01';"
        "UPDATE sparkimpact.ingest_passes SET started_at = '2020-01-01'"
    )
    load(db, server_dir / "current")
    db.execute("CALL sparkimpact.prune('100 years')")
    assert (statuses(db), whole_runs(db)) == ({"current": "loaded"}, [0, 1])
