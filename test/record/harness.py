"""Start Spark applications that write one event log each, and read the logs back."""

# PySpark is installed only where logs are recorded.
# mypy: disable-error-code="import"

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession

Settings = Mapping[str, str]
Event = dict[str, Any]
Job = Callable[[SparkSession, bool], None]

DATA = Path("/tmp/spark-recordings/data")
STANDALONE_PORT = 17077
STANDALONE = f"spark://localhost:{STANDALONE_PORT}"

# The optimising compiler would compete with the tasks for a small machine's cores.
JVM_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"

DEFAULTS = {
    "spark.master": "local[2]",
    "spark.driver.host": "localhost",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "3g",
    "spark.driver.extraJavaOptions": f"{JVM_OPTIONS} -Xms3g",
    "spark.executor.extraJavaOptions": JVM_OPTIONS,
    "spark.master.rest.enabled": "false",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    "spark.sql.shuffle.partitions": "8",
    "spark.eventLog.compress": "true",
    "spark.eventLog.compression.codec": "zstd",
    "spark.eventLog.rolling.enabled": "false",
}


@dataclass(frozen=True)
class Pair:
    """A job with a problem. Its fix is `fix`, or what `job` does when told `fixed`."""

    name: str
    types: list[str]
    stage_ids: list[int]
    what: str
    job: Job
    settings: Settings = field(default_factory=dict)
    fix: Settings = field(default_factory=dict)
    prepare: Callable[[SparkSession], None] | None = None
    related_types: list[str] = field(default_factory=list)
    contended: bool = False
    work: str = "real"


@cache
def start_jvm() -> None:
    """Settings given at launch stay for every later application: give no others."""
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["SPARK_LOCAL_HOSTNAME"] = "localhost"
    SparkSession.Builder().config(map={**DEFAULTS}).getOrCreate().stop()


@contextmanager
def application(
    name: str, settings: Settings, log: Path | None = None
) -> Iterator[SparkSession]:
    """Run one application in this process's JVM; keep its event log at `log`."""
    start_jvm()
    with tempfile.TemporaryDirectory(prefix="events-") as events:
        logging = {
            "spark.eventLog.enabled": "true" if log else "false",
            "spark.eventLog.dir": events,
        }
        builder = SparkSession.Builder().appName(name)
        spark = builder.config(map={**DEFAULTS, **settings, **logging}).getOrCreate()
        try:
            yield spark
        finally:
            spark.stop()
        if log:
            log.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(next(Path(events).glob("*.zstd")), log)


@contextmanager
def daemon(main_class: str, host: str, *arguments: str) -> Iterator[None]:
    command = ["spark-class", f"org.apache.spark.deploy.{main_class}", *arguments]
    environment = {
        **os.environ,
        "SPARK_LOCAL_IP": host,
        "SPARK_LOCAL_HOSTNAME": host,
        "SPARK_DAEMON_JAVA_OPTS": f"{JVM_OPTIONS} -Dspark.master.rest.enabled=false",
    }
    with subprocess.Popen(
        [*command, "--host", host, "--webui-port", "0"], env=environment
    ) as process:
        try:
            yield
        finally:
            process.terminate()


@contextmanager
def standalone_cluster() -> Iterator[None]:
    """Three 2-core hosts on loopback: Spark never speculates within one host."""
    with ExitStack() as stack:
        port = str(STANDALONE_PORT)
        stack.enter_context(daemon("master.Master", "localhost", "--port", port))
        time.sleep(5)
        for host in ("127.0.0.2", "127.0.0.3", "127.0.0.4"):
            arguments = ["--cores", "2", "--work-dir", str(DATA / host), STANDALONE]
            stack.enter_context(daemon("worker.Worker", host, *arguments))
        yield


def rows(spark: SparkSession, count: int, tasks: int, *columns: str) -> DataFrame:
    return spark.range(0, count, 1, tasks).selectExpr("id", *columns)


def consume(frame: DataFrame) -> None:
    frame.write.format("noop").mode("overwrite").save()


def read_events(log: Path, kind: str) -> list[Event]:
    text = subprocess.check_output(["zstd", "-dcq", log])
    events = map(json.loads, text.splitlines())
    return [event for event in events if event["Event"].endswith(kind)]


def run_ms(log: Path) -> int:
    """First job submission to last job end."""
    start: int = min(e["Submission Time"] for e in read_events(log, "JobStart"))
    end: int = max(e["Completion Time"] for e in read_events(log, "JobEnd"))
    return end - start
