"""Record before/after pairs and enter what each fix saved in truth.json.

Usage: python record_pairs.py DIRECTORY NAME...
"""

import json
import shutil
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import real_pairs
import sleep_pairs
from harness import (
    DATA,
    STANDALONE,
    Pair,
    application,
    read_events,
    run_ms,
    standalone_cluster,
)

PAIRS = {pair.name: pair for pair in real_pairs.PAIRS + sleep_pairs.PAIRS}

# A pair is refused when its two recordings differ by more than this share of the run.
MAX_NOISE = 0.1

Take = dict[str, Path]


def run(pair: Pair, half: str, log: Path | None = None) -> None:
    fixed = half == "after"
    settings = {**pair.settings, **(pair.fix if fixed else {})}
    with application(pair.name, settings, log) as spark:
        # The previous run's garbage must not be charged to this one.
        spark._jvm.System.gc()
        pair.job(spark, fixed)


def record(pair: Pair, scratch: Path, *halves: str) -> Take:
    take = {half: scratch / f"{half}.zstd" for half in halves}
    for half, log in take.items():
        run(pair, half, log)
    return take


def timings(take: Take) -> dict[str, int]:
    before, after = run_ms(take["before"]), run_ms(take["after"])
    return {"before_ms": before, "after_ms": after, "saved_ms": before - after}


def evidence(log: Path, stage_ids: list[int]) -> dict[str, int]:
    ends = [e for e in read_events(log, "TaskEnd") if e["Stage ID"] in stage_ids]
    infos = [end["Task Info"] for end in ends]
    durations = [info["Finish Time"] - info["Launch Time"] for info in infos]
    metrics = [end["Task Metrics"] for end in ends if "Task Metrics" in end]
    return {
        "tasks": len(ends),
        "all_attempts_ms": sum(durations),
        "longest_task_ms": max(durations),
        "gc_ms": sum(task["JVM GC Time"] for task in metrics),
        "disk_spill_bytes": sum(task["Disk Bytes Spilled"] for task in metrics),
    }


def truth_entry(pair: Pair, kept: Take, repeat: Take) -> dict[str, Any]:
    first, second = timings(kept), timings(repeat)
    if any(abs(first[k] - second[k]) > MAX_NOISE * first["before_ms"] for k in first):
        sys.exit(f"{pair.name} does not repeat: {first}, then {second}")
    return {
        "name": pair.name,
        "types": pair.types,
        "related_types": pair.related_types,
        "stage_ids": pair.stage_ids,
        "contended": pair.contended,
        **first,
        "what": pair.what,
        "work": pair.work,
        "evidence": {pair.types[0]: evidence(kept["before"], pair.stage_ids)},
        "repeat": second,
    }


def publish(directory: Path, pair: Pair, kept: Take, repeat: Take) -> None:
    entry = truth_entry(pair, kept, repeat)
    for half, log in kept.items():
        shutil.copyfile(log, directory / "pairs" / f"{pair.name}.{half}.zstd")
    path = directory / "truth.json"
    truth = json.loads(path.read_text())
    entries = {known["name"]: known for known in truth["pairs"]}
    truth["pairs"] = list({**entries, pair.name: entry}.values())
    path.write_text(json.dumps(truth, indent=1) + "\n")


def main(directory: str, *names: str) -> None:
    DATA.mkdir(parents=True, exist_ok=True)
    for pair in (PAIRS[name] for name in names):
        standalone = pair.settings.get("spark.master") == STANDALONE
        cluster = standalone_cluster() if standalone else nullcontext()
        with cluster, tempfile.TemporaryDirectory() as scratch:
            if pair.prepare:
                with application(pair.name, {}) as spark:
                    pair.prepare(spark)
            for warm_up in ("before", "after"):
                run(pair, warm_up)
            kept = record(pair, Path(scratch, "kept"), "before", "after")
            repeat = record(pair, Path(scratch, "repeat"), "after", "before")
            publish(Path(directory), pair, kept, repeat)


if __name__ == "__main__":
    main(*sys.argv[1:])
