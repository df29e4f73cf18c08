"""Who may read which file or large object."""

import os

import psycopg2
import pytest
from psycopg2 import errorcodes
from small_log import as_bytes, small_log

LOG = as_bytes(small_log())


@pytest.fixture(scope="module", autouse=True)
def roles(module_db):
    module_db.execute(
        """CREATE ROLE plain_loader IN ROLE sparkimpact_loader;
           CREATE ROLE plain_reader IN ROLE sparkimpact_reader;
           CREATE ROLE file_loader IN ROLE sparkimpact_loader, pg_read_server_files"""
    )


@pytest.fixture
def outcome(module_db, server_dir):
    """What a role gets for a log, where only server_dir/allowed is a log directory."""
    for folder in ("allowed/deep", "allowed-not", "private"):
        (server_dir / folder).mkdir(parents=True)
        (server_dir / folder / "log").write_bytes(LOG)
    module_db.execute("SET sparkimpact.log_directories = %s", f"{server_dir}/allowed/")

    def run(log, role="plain_loader", function="log_summary"):
        module_db.execute(f"SET ROLE {role}")
        try:
            argument = f"{server_dir}/{log}" if isinstance(log, str) else log
            query = f"SELECT app_name FROM sparkimpact.{function}(%s)"
            return module_db.value(query, argument)
        except psycopg2.Error as error:
            return errorcodes.lookup(error.pgcode).lower()
        finally:
            module_db.execute("RESET ROLE")

    return run


@pytest.mark.parametrize(
    "path, expected",
    [
        ("allowed/deep/log", "tiny"),
        ("allowed//deep/../deep/./log", "tiny"),
        ("allowed/missing", "undefined_file"),
        ("allowed-not/log", "insufficient_privilege"),
        ("private/log", "insufficient_privilege"),
        ("private/missing", "insufficient_privilege"),
        ("allowed/../private/log", "insufficient_privilege"),
        # Whether a directory outside exists makes no difference.
        ("private/../allowed/deep/log", "tiny"),
        ("missing/../allowed/deep/log", "tiny"),
    ],
)
def test_paths(outcome, path, expected):
    assert outcome(path) == expected


@pytest.mark.parametrize(
    "target, rest, expected",
    [
        ("log", "", "tiny"),
        ("../deep", "/log", "tiny"),
        ("{root}/allowed/deep/log", "", "tiny"),
        ("../../private/log", "", "insufficient_privilege"),
        ("{root}/private", "/log", "insufficient_privilege"),
        ("{root}/private/missing", "", "insufficient_privilege"),
        ("link", "", "wrong_object_type"),
    ],
)
def test_links(outcome, server_dir, target, rest, expected):
    (server_dir / "allowed/deep/link").symlink_to(target.format(root=server_dir))
    assert outcome("allowed/deep/link" + rest) == expected


def test_a_part_of_a_rolling_log_cannot_lead_outside(outcome, server_dir):
    rolling = server_dir / "allowed/eventlog_v2_app"
    rolling.mkdir()
    (rolling / "events_1_app").symlink_to(server_dir / "private/log")

    assert outcome("allowed/eventlog_v2_app") == "insufficient_privilege"
    assert outcome("allowed/eventlog_v2_app", "file_loader") == "tiny"


def test_a_fifo_does_not_block(outcome, server_dir):
    os.mkfifo(server_dir / "allowed/fifo")
    assert outcome("allowed/fifo") == "invalid_parameter_value"


def test_only_a_loader_reads_or_stores_logs(outcome):
    for function in ("log_summary", "ingest"):
        assert outcome(LOG, "plain_loader", function) == "tiny"
        assert outcome(LOG, "plain_reader", function) == "insufficient_privilege"


def test_a_large_object_needs_its_own_privilege(outcome, module_db):
    large_object = module_db.value("SELECT lo_from_bytea(0, %s)", LOG)
    assert outcome(large_object) == "insufficient_privilege"
    module_db.execute(f"GRANT SELECT ON LARGE OBJECT {large_object} TO plain_loader")
    assert outcome(large_object) == "tiny"


def test_a_setting_made_before_the_library_loads_is_discarded(db, server_dir):
    (server_dir / "log").write_bytes(LOG)
    fresh = db.connect()
    fresh.execute("SET ROLE plain_loader")
    fresh.execute("SET sparkimpact.log_directories = %s", server_dir)
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        fresh.execute("SELECT sparkimpact.log_summary(%s)", server_dir / "log")
