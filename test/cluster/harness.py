"""Throw-away servers and their databases, as the cluster tests see them."""

from __future__ import annotations

import itertools
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

import psycopg2
import psycopg2.extras

ROOT = Path(__file__).resolve().parents[2]

# For listing logs while tests are collected. The server may be unable to read these two paths:
# hand it those of the fixtures `logs` and `shared_logs`.
LOGS = ROOT / "test" / "logs"
SHARED_LOGS = ROOT.parent / "shared" / "logs"

_serial = itertools.count(1)


def wait_until(condition: Callable[[], Any], timeout: float = 30) -> Any:
    """Poll until the condition gives something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {timeout} s")
        time.sleep(0.02)
    return result


class Database:
    """One autocommit session. Parameters are psycopg2's %s; a Path is passed as text."""

    def __init__(self, server: Server, name: str, user: str = "postgres") -> None:
        self.server = server
        self.name = name
        self.connection = psycopg2.connect(
            host=str(server.directory / "socket"),
            port=server.port,
            dbname=name,
            user=user,
            client_encoding="UTF8",
        )
        self.connection.autocommit = True

    def rows(self, sql: str, *parameters: Any) -> list[dict[str, Any]]:
        values = [str(p) if isinstance(p, Path) else p for p in parameters]
        factory = psycopg2.extras.RealDictCursor
        with self.connection.cursor(cursor_factory=factory) as cursor:
            cursor.execute(sql, values or None)
            return [dict(row) for row in cursor] if cursor.description else []

    def execute(self, sql: str, *parameters: Any) -> None:
        self.rows(sql, *parameters)

    def row(self, sql: str, *parameters: Any) -> dict[str, Any]:
        (only,) = self.rows(sql, *parameters)
        return only

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [next(iter(row.values())) for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: Any) -> Any:
        (only,) = self.column(sql, *parameters)
        return only

    def connect(self, user: str = "postgres") -> Database:
        """Another session on the same database."""
        return Database(self.server, self.name, user)

    def psql(self, *arguments: str | Path, **options: Any) -> Result:
        psql = ["psql", "-X", "-v", "ON_ERROR_STOP=1", "-d", self.name]
        return self.server.run(*psql, *arguments, **options)

    def close(self) -> None:
        self.connection.close()


Result = subprocess.CompletedProcess[str]


class Server:
    """A server of scripts/server.sh. It has a database "sparkimpact" with the extension."""

    def __init__(self, *settings: str, port: int = 5432) -> None:
        self.name = f"pytest-{os.getpid()}-{next(_serial)}"
        self.port = port
        self._script("start", f"port={port}", *settings)
        self.directory = Path(self._script("directory").stdout.strip())

    def _script(
        self, *arguments: str | Path, check: bool = True, **options: Any
    ) -> Result:
        command = [f"{ROOT}/scripts/server.sh", "-n", self.name, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        if check and result.returncode != 0:
            raise RuntimeError(f"{arguments} failed:\n{result.stdout}{result.stderr}")
        return result

    def start(self) -> None:
        self._script("start")

    def restart(self, *settings: str) -> None:
        """Restart, keeping the data. Each setting is "name=value", and stays."""
        self._script("restart", *settings)

    def upgrade(self) -> None:
        """Move the data to a new cluster with pg_upgrade."""
        self._script("upgrade")

    def kill(self) -> None:
        """SIGKILL every process of the server. start() then recovers it."""
        pid_file = self.directory / "data" / "postmaster.pid"
        postmaster = int(pid_file.read_text().split()[0])
        os.kill(postmaster, signal.SIGSTOP)
        children = subprocess.run(["pgrep", "-P", str(postmaster)], capture_output=True)
        processes = [postmaster, *map(int, children.stdout.split())]
        for pid in reversed(processes):
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not any(map(_is_alive, processes)))
        # Where nothing reaps orphans, the dead postmaster's id would still look taken.
        pid_file.unlink()
        (self.directory / "socket" / f".s.PGSQL.{self.port}.lock").unlink()

    def stop(self) -> None:
        self._script("stop")

    def run(self, *command: str | Path, **options: Any) -> Result:
        """Run a client such as pg_dump. With check=False, a failure is returned."""
        return self._script("exec", *command, **options)

    def connect(self, name: str = "sparkimpact", user: str = "postgres") -> Database:
        return Database(self, name, user)

    def create_database(self, options: str = "", extension: bool = True) -> Database:
        name = f"test_{next(_serial)}"
        self._administer(f"CREATE DATABASE {name} TEMPLATE template0 {options}")
        database = self.connect(name)
        if extension:
            database.execute("CREATE EXTENSION sparkimpact")
        return database

    def drop_database(self, database: Database) -> None:
        database.close()
        self._administer(f"DROP DATABASE {database.name} WITH (FORCE)")

    def setting(self, name: str) -> str:
        return str(self._administer(f"SHOW {name}")[0])

    def _administer(self, sql: str) -> list[Any]:
        session = self.connect("postgres")
        try:
            return session.column(sql)
        finally:
            session.close()

    def make_directory(self) -> Path:
        """An empty directory that the server can read and write."""
        path = Path(tempfile.mkdtemp(dir=self.directory / "files"))
        path.chmod(0o777)
        return path

    def log(self) -> str:
        return (self.directory / "server.log").read_text(errors="replace")


def _is_alive(pid: int) -> bool:
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True)
    return state.stdout.strip()[:1] not in (b"", b"Z")
