"""A Citus coordinator and two workers, on loopback."""

from __future__ import annotations

import socket

from harness import Database, Server

HOST = "127.0.0.1"
SETTINGS = [
    f"listen_addresses={HOST}",
    "shared_preload_libraries=citus,sparkimpact",
    "sparkimpact.database=",
    "citus.enable_statistics_collection=off",
    f"citus.local_hostname={HOST}",
    "citus.node_conninfo=sslmode=disable",
    "citus.node_connection_timeout=2s",
    "citus.shard_count=4",
]


def start_node() -> Server:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        port = probe.getsockname()[1]
    return Server(*SETTINGS, port=port)


def form_cluster(coordinator: Database, workers: list[Server]) -> None:
    """The workers start with no extension of ours: it has to reach them through Citus."""
    coordinator.execute("CREATE EXTENSION citus")
    coordinator.execute(
        "SELECT citus_set_coordinator_host(%s, %s)", HOST, coordinator.server.port
    )
    for worker in workers:
        session = worker.connect()
        session.execute("DROP SCHEMA sparkimpact CASCADE")
        session.execute(
            "DROP ROLE sparkimpact_admin, sparkimpact_loader, sparkimpact_reader"
        )
        session.execute("CREATE EXTENSION citus")
        session.close()
        coordinator.execute("SELECT citus_add_node(%s, %s)", HOST, worker.port)
