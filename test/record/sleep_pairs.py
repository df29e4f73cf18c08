"""Pairs about scheduling. Tasks sleep, so a small machine can offer many slots."""

# PySpark is installed only where logs are recorded.
# mypy: disable-error-code="import"

import time
from concurrent.futures import ThreadPoolExecutor

from harness import STANDALONE, Pair, consume, rows
from pyspark.sql import SparkSession

THREE_HOSTS = {
    "spark.master": STANDALONE,
    "spark.cores.max": "6",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
}

# A standalone executor's working directory is named after its id.
ON_EXECUTOR_1 = "reflect('java.lang.System', 'getProperty', 'user.dir') LIKE '%/1'"


def sleep_tasks(spark: SparkSession, tasks: int, milliseconds: str) -> None:
    """One job; each task sleeps for a SQL expression of its index, `id`."""
    sleep = f"reflect('java.lang.Thread', 'sleep', bigint({milliseconds}))"
    consume(rows(spark, tasks, tasks, sleep))


def share_pools(spark: SparkSession, fixed: bool) -> None:
    def reports() -> None:
        spark.sparkContext.setLocalProperty("spark.scheduler.pool", "reports")
        time.sleep(1)
        sleep_tasks(spark, 16, "600" if fixed else "if(id = 13, 7000, 600)")
        sleep_tasks(spark, 16, "600")

    with ThreadPoolExecutor() as pool:
        other = pool.submit(reports)
        spark.sparkContext.setLocalProperty("spark.scheduler.pool", "batch")
        sleep_tasks(spark, 64, "700 + id % 5 * 50")
        other.result()


def speculate_in_vain(spark: SparkSession, fixed: bool) -> None:
    sleep_tasks(spark, 6, "500")
    with ThreadPoolExecutor() as pool:
        other = pool.submit(sleep_tasks, spark, 12, "if(id IN (0, 1, 2), 10000, 500)")
        time.sleep(4.5)
        sleep_tasks(spark, 18, "900")
        other.result()


def run_on_slow_executor(spark: SparkSession, fixed: bool) -> None:
    for tasks in (36, 24):
        sleep_tasks(spark, tasks, "800" if fixed else f"if({ON_EXECUTOR_1}, 2800, 800)")


def start_late(spark: SparkSession, fixed: bool) -> None:
    time.sleep(10)
    for tasks in (48, 36):
        sleep_tasks(spark, tasks, "1000")


PAIRS = [
    Pair(
        "straggler_fair_pools",
        ["straggler"],
        [1],
        "8 slots, two FAIR pools; a task stalls 7 s in the first of one pool's two "
        "jobs while the other pool runs a long job. Fix: no stall.",
        share_pools,
        {"spark.master": "local[8]", "spark.scheduler.mode": "FAIR"},
        contended=True,
        work="sleep",
    ),
    Pair(
        "speculation_blocks_job",
        ["speculationWaste"],
        [1],
        "3 hosts x 2 cores; copies of three long tasks lose, and hold the slots that "
        "a second job needs. Fix: speculation off.",
        speculate_in_vain,
        {
            **THREE_HOSTS,
            "spark.speculation": "true",
            "spark.speculation.quantile": "0.5",
            "spark.speculation.efficiency.enabled": "false",
        },
        {"spark.speculation": "false"},
        related_types=["straggler"],
        contended=True,
        work="sleep",
    ),
    Pair(
        "slow_host",
        ["slowHost"],
        [0, 1],
        "3 hosts x 2 cores; executor 1 takes 3.5 times as long. Fix: it keeps pace.",
        run_on_slow_executor,
        THREE_HOSTS,
        related_types=["straggler"],
        work="sleep",
    ),
    Pair(
        "cold_start_wait",
        ["coldStart"],
        [0],
        "3 hosts x 2 cores; dynamic allocation from zero asks for executors 30 s "
        "into the first job. Fix: three initial executors.",
        start_late,
        {
            "spark.master": STANDALONE,
            "spark.executor.cores": "2",
            "spark.dynamicAllocation.enabled": "true",
            "spark.dynamicAllocation.shuffleTracking.enabled": "true",
            "spark.dynamicAllocation.schedulerBacklogTimeout": "30s",
            "spark.dynamicAllocation.sustainedSchedulerBacklogTimeout": "1s",
        },
        {"spark.dynamicAllocation.initialExecutors": "3"},
        work="sleep",
    ),
]
