"""Pairs whose cost is real: CPU, garbage collection, spill, shuffle and files."""

# PySpark is installed only where logs are recorded.
# mypy: disable-error-code="import"

import tempfile

from harness import DATA, JVM_OPTIONS, Job, Pair, Settings, consume, rows
from pyspark import StorageLevel
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

NO_ADAPTIVE = {"spark.sql.adaptive.enabled": "false"}
LITTLE_MEMORY = {"spark.memory.fraction": "0.08"}
NO_BROADCAST = {"spark.sql.autoBroadcastJoinThreshold": "-1"}


def executor_heap(size: str) -> Settings:
    options = f"{JVM_OPTIONS} -Xms{size} -XX:+UseParallelGC"
    return {
        "spark.master": "local-cluster[1,2,4096]",
        "spark.cores.max": "2",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.executor.memory": size,
        "spark.executor.extraJavaOptions": options,
    }


def digest(column: str, rounds: int) -> str:
    """A SQL expression that costs CPU in proportion to `rounds`."""
    return "sha2(" * rounds + f"cast({column} AS string)" + ", 256)" * rounds


def sort_rows(spark: SparkSession, fixed: bool) -> None:
    text = "concat(xxhash64(id), repeat(hex(hash(id)), 12)) AS text"
    frame = rows(spark, 7_000_000, 8, "xxhash64(id, 1) AS rank", text)
    consume(frame.repartition("id").sortWithinPartitions("rank"))


def aggregate_rows(spark: SparkSession, fixed: bool) -> None:
    frame = rows(spark, 12_000_000, 4, "pmod(xxhash64(id), 500000) AS customer")
    totals = [F.sum("id"), F.max("id"), F.min("id"), F.count("id")]
    consume(frame.groupBy("customer").agg(*totals))


def cache_objects(spark: SparkSession, fixed: bool) -> None:
    columns = [f"cast(id + {n} AS string) AS c{n}" for n in range(4)]
    objects = rows(spark, 3_000_000, 16, *columns)._jdf.rdd()
    level = StorageLevel(False, True, False, True)
    objects.persist(spark.sparkContext._getJavaStorageLevel(level)).count()
    consume(rows(spark, 2_000_000, 16, digest("id", 2)))


def join_with(facts: int, dimensions: int, rounds: int) -> Job:
    def job(spark: SparkSession, fixed: bool) -> None:
        key = f"pmod(xxhash64(id), {dimensions}) AS product"
        sales = rows(spark, facts, 8, key, f"{digest('id', rounds)} AS receipt")
        products = rows(spark, dimensions, 2, "id % 40 AS shelf")
        joined = sales.join(products.withColumnRenamed("id", "product"), "product")
        consume(joined.groupBy("shelf").agg(F.sum(F.length("receipt")), F.sum("id")))

    return job


def write_json(spark: SparkSession) -> None:
    for files in (5000, 4):
        folder = DATA / f"json-{files}"
        folder.mkdir(parents=True, exist_ok=True)
        for part in range(files):
            ids = range(part, 2_500_000, files)
            lines = (f'{{"id": {n}, "text": "page-{n % 977}"}}\n' for n in ids)
            (folder / f"part-{part}.json").write_text("".join(lines))


def write_orc(spark: SparkSession) -> None:
    for files in (1000, 4):
        frame = rows(spark, 6_000_000, 4, "concat('page-', id % 977) AS text")
        writer = frame.write.option("maxRecordsPerFile", 6_000_000 // files)
        writer.mode("ignore").orc(str(DATA / f"orc-{files}"))


def read_files(file_format: str, files: int) -> Job:
    def job(spark: SparkSession, fixed: bool) -> None:
        reader = spark.read.format(file_format).schema("id long, text string")
        frame = reader.load(str(DATA / f"{file_format}-{4 if fixed else files}"))
        consume(frame.groupBy("text").agg(F.sum(F.expr(f"crc32({digest('id', 1)})"))))

    return job


def write_days(spark: SparkSession, fixed: bool) -> None:
    frame = rows(spark, 2_000_000, 50, "id % 12 AS day", f"{digest('id', 1)} AS text")
    if fixed:
        frame = frame.repartition("day")
    with tempfile.TemporaryDirectory(dir=DATA) as folder:
        frame.write.partitionBy("day").parquet(f"{folder}/days")


def write_orders(spark: SparkSession) -> None:
    columns = ["id % 50 AS shop", "id % 31 AS day", "hash(id) / 100 AS amount"]
    frame = rows(spark, 2_000_000, 4, *columns, "hex(xxhash64(id)) AS note")
    frame.write.mode("ignore").csv(str(DATA / "orders"))


def report_orders(spark: SparkSession, fixed: bool) -> None:
    schema = "id long, shop long, day long, amount double, note string"
    orders = spark.read.schema(schema).csv(str(DATA / "orders"))
    if fixed:
        orders = orders.cache()
    for key in ("shop", "day", "id % 7", "length(note)"):
        orders.groupBy(F.expr(key)).agg(F.sum("amount")).collect()


def union_branches(spark: SparkSession, fixed: bool) -> None:
    scores = rows(spark, 1_000_000, 8, f"crc32({digest('id', 4)}) AS score")
    if fixed:
        scores.cache().count()
    branches = [
        scores.groupBy((F.col("id") % size).alias("bucket")).agg(F.sum("score"))
        for size in (10, 100, 1000)
    ]
    consume(branches[0].union(branches[1]).union(branches[2]))


def hash_hot_key(spark: SparkSession, fixed: bool) -> None:
    frame = rows(spark, 2_200_000, 4, "if(id % 10 < 7, 0, id) AS account")
    keys = ["account", "id"] if fixed else ["account"]
    consume(frame.repartition(12, *keys).selectExpr(digest("id", 4)))


def hash_shuffled(spark: SparkSession, fixed: bool) -> None:
    consume(rows(spark, 1_500_000, 4).repartition("id").selectExpr(digest("id", 4)))


def count_rdd(spark: SparkSession, fixed: bool) -> None:
    frame = rows(spark, 3_000_000, 8 if fixed else 2800, digest("id", 2))
    frame._jdf.rdd().count()


def aggregate_shuffled(spark: SparkSession, fixed: bool) -> None:
    frame = rows(spark, 2_000_000, 2, "id % 400000 AS visitor")
    visits = frame.groupBy("visitor").agg(F.sum("id").alias("total"))
    consume(visits.selectExpr(digest("total", 12)))


PAIRS = [
    Pair(
        "spill_sort_partitions",
        ["spill"],
        [1],
        "2 slots; 7M rows are sorted in 2 partitions and spill. Fix: 24 partitions.",
        sort_rows,
        {**NO_ADAPTIVE, **LITTLE_MEMORY, "spark.sql.shuffle.partitions": "2"},
        {"spark.sql.shuffle.partitions": "24"},
    ),
    Pair(
        "spill_aggregate",
        ["spill"],
        [0],
        "2 slots; a hash aggregation spills. Fix: a larger spark.memory.fraction.",
        aggregate_rows,
        {**NO_ADAPTIVE, "spark.memory.fraction": "0.02", "spark.buffer.pageSize": "1m"},
        {"spark.memory.fraction": "0.6"},
    ),
    Pair(
        "broadcast_small",
        ["underBroadcast"],
        [0, 1, 4],
        "2 slots; 5M wide rows are sort-merge joined with 60k. Fix: broadcast on.",
        join_with(5_000_000, 60_000, 1),
        NO_BROADCAST,
        {"spark.sql.autoBroadcastJoinThreshold": "10m"},
    ),
    Pair(
        "broadcast_large",
        ["underBroadcast"],
        [0, 1, 4],
        "2 slots; 14M narrow rows are sort-merge joined with 400k. Fix: broadcast on.",
        join_with(14_000_000, 400_000, 0),
        {**NO_BROADCAST, "spark.memory.fraction": "0.9"},
        {"spark.sql.autoBroadcastJoinThreshold": "10m"},
    ),
    Pair(
        "small_files_json",
        ["smallFiles"],
        [0],
        "2 slots; 5000 local JSON files. Fix: the same rows in 4 files.",
        read_files("json", 5000),
        prepare=write_json,
    ),
    Pair(
        "small_files_orc",
        ["smallFiles"],
        [0],
        "2 slots; 1000 local ORC files. Fix: the same rows in 4 files.",
        read_files("orc", 1000),
        prepare=write_orc,
    ),
    Pair(
        "small_files_write",
        ["smallFiles"],
        [0],
        "2 slots; 50 tasks write 600 Parquet files. Fix: repartition by day, 12 files.",
        write_days,
    ),
    Pair(
        "repeated_input_csv",
        ["cachingOpportunity"],
        [0, 2, 4, 6],
        "2 slots; four queries each parse the same CSV files. Fix: cache the table.",
        report_orders,
        {**NO_ADAPTIVE, **LITTLE_MEMORY},
        prepare=write_orders,
    ),
    Pair(
        "repeated_subtree_cpu",
        ["duplicatePlanSubtree"],
        [0, 1, 2],
        "2 slots; three branches of a union hash the same rows. Fix: cache them first.",
        union_branches,
        contended=True,
    ),
    Pair(
        "skew_cpu",
        ["skew"],
        [2],
        "2 slots; 70% of the rows to hash share a key. Fix: salting.",
        hash_hot_key,
    ),
    Pair(
        "one_partition_cpu",
        ["stageSlowness"],
        [1],
        "2 slots; one task hashes every row, spark.sql.shuffle.partitions=1. Fix: 8.",
        hash_shuffled,
        {**NO_ADAPTIVE, "spark.sql.shuffle.partitions": "1"},
        {"spark.sql.shuffle.partitions": "8"},
        related_types=["stageShape"],
    ),
    Pair(
        "tiny_tasks_rdd",
        ["tinyTask"],
        [0],
        "2 slots; an RDD of 2800 partitions is counted. Fix: 8 partitions.",
        count_rdd,
    ),
    Pair(
        "tiny_tasks_shuffle",
        ["tinyTask"],
        [1],
        "2 slots; an aggregation with spark.sql.shuffle.partitions=1400. Fix: 8.",
        aggregate_shuffled,
        {**NO_ADAPTIVE, **LITTLE_MEMORY, "spark.sql.shuffle.partitions": "1400"},
        {"spark.sql.shuffle.partitions": "8"},
    ),
    Pair(
        "gc_cached_objects",
        ["gc"],
        [0, 1],
        "1 executor, 2 cores; cached objects fill a 1.2 GB heap (Parallel). Fix: 4 GB.",
        cache_objects,
        {**executor_heap("1200m"), "spark.memory.fraction": "0.95"},
        executor_heap("4g"),
    ),
]
