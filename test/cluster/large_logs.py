"""Logs that are large in one way each. A shape takes a count and yields the lines in the middle."""

from __future__ import annotations

import json
from typing import Any, Callable, Iterator

from small_log import START, Event

Lines = Iterator[str]
Shape = Callable[[int], Lines]
SQL = "org.apache.spark.sql.execution.ui.SparkListenerSQL"
TASK = (
    '{"Event":"SparkListenerTaskEnd","Stage ID":%d,"Stage Attempt ID":%d,'
    '"Task End Reason":%s,"Task Info":{"Index":%d,"Launch Time":%d,"Finish Time":%d,'
    '"Executor ID":"%d","Host":"host%d"},"Task Metrics":{"Executor Run Time":%d,'
    '"JVM GC Time":%d,"Disk Bytes Spilled":9000000000,"Memory Bytes Spilled":9000000000,'
    '"Shuffle Read Metrics":{"Remote Bytes Read":%d}}}'
)
SUCCESS = '{"Reason":"Success"}'


def large_log(shape: Shape, count: int) -> bytes:
    lines = [
        line("LogStart", {"Spark Version": "3.5.1"}),
        line("ApplicationStart", {"App ID": shape.__name__, "Timestamp": START}),
        executor(0),
        *shape(count),
        line("ApplicationEnd", {"Timestamp": START + count * 20_000}),
    ]
    return "\n".join(lines).encode() + b"\n"


def line(kind: str, members: Event) -> str:
    name = kind if kind.startswith(SQL) else f"SparkListener{kind}"
    return json.dumps({"Event": name} | members, separators=(",", ":"))


def word(number: int) -> str:
    """Names that differ only in their digits are taken for repeats of one name."""
    return str(number).translate(str.maketrans("0123456789", "ghijklmnop"))


def executor(number: int, at: int = 0) -> str:
    members = {"Executor ID": str(number), "Executor Info": {"Total Cores": 4}}
    return line("ExecutorAdded", members | {"Timestamp": START + at})


def task(
    stage_id: int,
    index: int = 0,
    at: int = 0,
    ms: int = 1000,
    on: int = 0,
    attempt: int = 0,
    reason: str = SUCCESS,
) -> str:
    times = (START + at, START + at + ms)
    metrics = (ms, ms // 2, ms * 1_000_000)
    return TASK % (stage_id, attempt, reason, index, *times, on, on, *metrics)


def stage(number: int, at: int = 0, ms: int = 1000, more: Event | None = None) -> str:
    info = {
        "Stage ID": number,
        "Stage Name": f"run at {word(number)}.scala:1",
        "Submission Time": START + at,
        "Completion Time": START + at + ms,
    } | (more or {})
    kinds = ("StageSubmitted", "StageCompleted")
    return "\n".join(line(kind, {"Stage Info": info}) for kind in kinds)


def job(number: int, stage_ids: list[int], at: int = 0, query: int = -1) -> str:
    members = {"Job ID": number, "Submission Time": START + at, "Stage IDs": stage_ids}
    properties = {"spark.sql.execution.id": str(query)} if query >= 0 else {}
    return line("JobStart", members | {"Properties": properties})


def node(name: str, detail: str = "", *children: Event, metric: int = 1) -> Event:
    rows = {"name": "number of output rows", "accumulatorId": metric}
    return {
        "nodeName": name,
        "simpleString": f"{name} {detail}",
        "children": children,
        "metrics": [rows],
    }


def values(ids: Any) -> Event:
    return {"Accumulables": [{"ID": i, "Value": "9", "Metadata": "sql"} for i in ids]}


def query(number: int, plan: Event, more: Event | None = None, at: int = 0) -> Lines:
    """With one job of one stage, all three of the same number."""
    members = {"executionId": number, "time": START + at, "sparkPlanInfo": plan}
    yield line(SQL + "ExecutionStart", members | (more or {}))
    yield job(number, [number], at, number)
    yield task(number, at=at, ms=60_000)
    yield stage(number, at, 60_000, values([1]))


def scan(number: int) -> Event:
    return node("Scan parquet", f"db.{word(number)}[id#1]", metric=number)


def join(left: Event, right: Event) -> Event:
    sides = [
        node("Sort", "[id#1]", node("Exchange", "hashpartitioning(id#1, 200)", side))
        for side in (left, right)
    ]
    return node("SortMergeJoin", "[cast(id#1 as double)], [id#2], Inner", *sides)


def chained_stages(count: int) -> Lines:
    yield job(0, list(range(count)))
    for i in range(count):
        yield task(i, at=i * 1000)
        yield stage(i, i * 1000, more={"Parent IDs": [i - 1]})


def concurrent_stages(count: int) -> Lines:
    for i in range(count):
        yield job(i, [i], i)
        yield executor(i, i)
        yield task(i, at=i, ms=9_000_000, on=i)
        yield stage(i, i, 9_000_000)


def looping_stages(count: int) -> Lines:
    for i in range(count):
        yield task(i, at=i * 1000)
        yield stage(i, i * 1000, more={"Stage Name": "fit at Model.scala:1"})


def stage_attempts(count: int) -> Lines:
    yield from query(0, scan(1))
    for i in range(count):
        failed = {"Stage Attempt ID": i, "Failure Reason": "lost", "Parent IDs": [0]}
        for number in (0, 1):
            reason = '{"Reason":"FetchFailed"}' if i % 2 else SUCCESS
            yield task(number, at=i * 1000, attempt=i, reason=reason)
            yield stage(number, i * 1000, more=failed | values([1]))


def task_attempts(count: int) -> Lines:
    for i in range(count):
        failure = '{"Reason":"ExceptionFailure","Description":"%s"}' % word(i)
        reason = (failure, SUCCESS, '{"Reason":"Resubmitted"}')[i % 3]
        yield task(0, at=i * 1000, reason=reason)
    yield stage(0, ms=count * 1000)


def jobs_sharing_stages(count: int) -> Lines:
    yield from query(0, scan(1))
    for i in range(count):
        yield job(i + 1, [0, 1, 1, 2], i, 0)
        yield stage(1, i, more={"Stage Attempt ID": i})
        result = {"Job Result": {"Result": "JobFailed"}, "Completion Time": START + i}
        yield line("JobEnd", {"Job ID": i + 1} | result)


def many_parents(count: int) -> Lines:
    rdds = [{"RDD ID": i, "Storage Level": {"Use Memory": True}} for i in range(count)]
    for i in range(count):
        yield task(i)
        yield stage(i)
    more = {"Parent IDs": [*range(count), *[0] * count], "RDD Info": rdds}
    yield stage(count, 1000, more=more)


def many_executors(count: int) -> Lines:
    for i in range(count):
        yield executor(i + 1, i)
        yield task(0, i, i, 90_000 if i % 5 == 0 else 1000, on=i + 1)
        removal = {"Executor ID": str(i + 1), "Timestamp": START + i + 90_000}
        yield line("ExecutorRemoved", removal | {"Removed Reason": word(i)})
    yield stage(0, ms=count + 90_000)


def many_queries(count: int) -> Lines:
    for i in range(count // 4):
        more = {"description": word(i), "modifiedConfigs": {"spark.a": word(i)}}
        yield from query(i, join(scan(1), scan(i // 2)), more, i * 60_000)


def many_properties(count: int) -> Lines:
    properties = {f"spark.{word(i)}": "1" for i in range(count)}
    tags = json.dumps([{"key": word(i), "value": "1"} for i in range(count)])
    properties["spark.databricks.clusterUsageTags.clusterAllTags"] = tags
    yield line("EnvironmentUpdate", {"Spark Properties": properties})
    yield from query(0, scan(1), {"modifiedConfigs": properties})


def wide_plan(count: int) -> Lines:
    branches = [join(scan(i // 4), scan(i)) for i in range(count // 7)]
    yield from query(0, node("Union", "", *branches))
    yield job(1, list(range(count // 7)), query=0)
    for i in range(1, count // 7):
        yield task(i)
        yield stage(i, more=values([i]))


def stages_sharing_a_plan(count: int) -> Lines:
    yield from query(0, node("Union", "", *[scan(1)] * (count // 4)))
    yield job(1, list(range(count // 4)), query=0)
    for i in range(1, count // 4):
        yield task(i)
        yield stage(i, more=values([1]))


def deep_plans(count: int) -> Lines:
    plan = scan(0)
    for i in range(60):
        plan = join(plan, scan(i))
    for i in range(count // 1000):
        yield from query(i, node("Union", "", plan, plan))


def many_metrics(count: int) -> Lines:
    metrics = [{"name": word(i), "accumulatorId": i} for i in range(count)]
    yield from query(0, scan(1) | {"metrics": metrics})
    yield job(1, list(range(count)), query=0)
    for i in range(1, count):
        yield task(i)
        yield stage(i, more=values([i]))


def findings_sharing_attempts(count: int) -> Lines:
    branches = [join(scan(i), scan(i)) for i in range(count // 20)]
    yield from query(0, node("Union", "", *branches))
    for i in range(1, count // 4):
        yield task(0, at=i * 1000, attempt=i)
        yield stage(0, i * 1000, more={"Stage Attempt ID": i} | values([i]))


def stages_sharing_long_texts(count: int) -> Lines:
    text = "a#1, " * count * 3
    keys = ("sql.shuffle.partitions", "executor.memory", "sql.adaptive.enabled")
    settings = {f"spark.{key}": "0" * count * 15 for key in keys}
    yield line("EnvironmentUpdate", {"Spark Properties": settings})
    shuffle = node("Exchange", f"hashpartitioning({text}200)", scan(1))
    plan = node("SortMergeJoin", f"[{text}], [{text}], Inner", shuffle, shuffle)
    yield from query(0, node("HashAggregate", text, plan))
    yield job(1, list(range(count // 4)), query=0)
    for i in range(1, count // 4):
        yield from (task(i, j, i * 1000, 900 if j else 90_000) for j in range(4))
        yield stage(i, i * 1000, 90_000, values([1]))


def long_texts(count: int, piece: str = "f(a#1, b://c/d) \n") -> Lines:
    """The same text in every place that can hold a long one."""
    text = piece * (count * 600 // len(piece))
    scanned = node("Scan parquet", text) | {"metadata": {"Location": text}}
    plan = node(
        "BroadcastNestedLoopJoin", f"BuildLeft, Inner, {text}", scanned, scan(1)
    )
    described = ("description", "details", "physicalPlanDescription")
    failure = dict.fromkeys(("Description", "Full Stack Trace"), text)
    yield line(
        "EnvironmentUpdate",
        {
            "Spark Properties": {"spark.a": text, text: "1"},
            "System Properties": {"sun.java.command": text},
        },
    )
    yield from query(0, plan, dict.fromkeys(described, text))
    yield task(1, reason=json.dumps({"Reason": "ExceptionFailure"} | failure))
    yield stage(1, more=dict.fromkeys(("Details", "Failure Reason"), text))


SHAPES: list[Shape] = [
    chained_stages,
    concurrent_stages,
    looping_stages,
    stage_attempts,
    task_attempts,
    jobs_sharing_stages,
    many_parents,
    many_executors,
    many_queries,
    many_properties,
    wide_plan,
    stages_sharing_a_plan,
    deep_plans,
    many_metrics,
    findings_sharing_attempts,
    stages_sharing_long_texts,
    long_texts,
]
