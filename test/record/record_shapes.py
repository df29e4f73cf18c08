"""Record large logs of unusual shapes, for timing the reader.

Usage: python record_shapes.py DIRECTORY [SHAPE...]
"""

# PySpark is installed only where logs are recorded.
# mypy: disable-error-code="import"

import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pyspark
from harness import Settings, application, consume, rows
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F


def block_updates(spark: SparkSession) -> None:
    """Each task stores a block of every cached RDD in a long chain."""
    chain = rows(spark, 1000, 1000)._jdf.rdd().toJavaRDD()
    for _ in range(120):
        chain = chain.sample(False, 1.0, 0).cache()
    chain.count()


def failed_tasks(spark: SparkSession) -> None:
    """A deep chain of RDDs makes a long stack trace."""
    failing = rows(spark, 8, 8, "raise_error(concat('bad row ', id))")
    chain = failing._jdf.rdd().toJavaRDD()
    for _ in range(20):
        chain = chain.sample(False, 1.0, 0)
    for _ in range(20):
        with suppress(Py4JJavaError, PySparkException):
            chain.count()


def wide_plans(spark: SparkSession) -> None:
    columns = [f"id * {n} AS measure_{n}" for n in range(80)]
    table = rows(spark, 100, 1, *columns)
    totals = [F.sum(f"measure_{n}") for n in range(80)]
    for query in range(150):
        consume(table.where(f"id != {query}").groupBy(F.col("id") % 3).agg(*totals))


def streaming(spark: SparkSession) -> None:
    events = spark.readStream.format("rate-micro-batch").option("rowsPerBatch", 50)
    counts = events.load().groupBy(F.col("value") % 10).count()
    with tempfile.TemporaryDirectory() as checkpoint:
        writer = counts.writeStream.option("checkpointLocation", checkpoint)
        query = writer.format("noop").outputMode("update").start()
        while not query.lastProgress or query.lastProgress["batchId"] < 400:
            query.awaitTermination(1)
        query.stop()


SHAPES: dict[str, tuple[Callable[[SparkSession], None], Settings]] = {
    "block_updates": (
        block_updates,
        {"spark.eventLog.logBlockUpdates.enabled": "true"},
    ),
    "failed_tasks": (failed_tasks, {"spark.master": "local[2,50]"}),
    "wide_plans": (wide_plans, {"spark.sql.debug.maxToStringFields": "1000"}),
    "streaming": (streaming, {"spark.sql.shuffle.partitions": "2"}),
}

# A full listener queue would drop events; logging each failure would slow the run.
LOSSLESS = {
    "spark.scheduler.listenerbus.eventqueue.capacity": "1000000",
    "spark.log.level": "OFF",
}


def main(directory: str, *names: str) -> None:
    for name in names or SHAPES:
        job, settings = SHAPES[name]
        log = Path(directory) / f"{name}-{pyspark.__version__}.zstd"
        with application(name, {**LOSSLESS, **settings}, log) as spark:
            job(spark)


if __name__ == "__main__":
    main(*sys.argv[1:])
