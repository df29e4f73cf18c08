"""The promises of the throw-away server, which the demo and all other tests rely on."""

import psycopg2
import pytest


def test_server_has_no_tcp_and_a_private_socket(db):
    assert db.value("SHOW listen_addresses") == ""
    assert (db.server.directory / "socket").stat().st_mode & 0o077 == 0


def test_server_reads_the_logs_and_files_that_tests_write(db, logs, server_dir):
    (server_dir / "note").write_text("hello")
    assert db.value("SELECT pg_read_file(%s)", server_dir / "note") == "hello"
    assert "recorded" in db.column("SELECT pg_ls_dir(%s)", logs)


def test_killed_server_recovers_what_was_committed(own_server):
    own_server.restart("work_mem=5MB")
    session = own_server.connect()
    session.execute("CREATE TABLE kept AS SELECT 7")
    own_server.kill()
    with pytest.raises(psycopg2.OperationalError):
        session.execute("SELECT")
    own_server.start()
    assert own_server.connect().value("TABLE kept") == 7
    assert own_server.setting("work_mem") == "5MB"
