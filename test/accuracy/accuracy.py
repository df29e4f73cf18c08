"""Print how far the predictions are from recorded reruns, as Markdown tables.

Run by `make accuracy`. Exits with 1 if a figure misses its target. Errors are percent
of the run's length, from its first job's submission to its last job's end.
"""

import json
import math
import sys
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from statistics import mean, median
from typing import Any, Iterable

import psycopg2

# The replay alone decides these. The other kinds also need the cost of their cause.
SCHEDULING_TYPES = {"skew", "straggler", "retryWaste", "stageSlowness", "tinyTask"}

# The recordings last seconds, so floors in minutes are lowered until the finding shows.
LOWERED_FLOORS = {
    "stageSlowness": {"info_min": 0.05},
    "gc": {"min_run_time_ms": 1000},
}


class Server:
    def __init__(self) -> None:
        self.connection = psycopg2.connect("")
        self.connection.autocommit = True

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        with self.connection.cursor() as cursor:
            cursor.execute(sql, parameters)
            return [row[0] for row in cursor]

    def value(self, sql: str, *parameters: Any) -> Any:
        return self.column(sql, *parameters)[0]

    def summary(self, log: Path, column: str) -> Any:
        return self.value(f"SELECT {column} FROM sparkimpact.log_summary(%s)", str(log))


@dataclass
class Pair:
    truth: dict[str, Any]
    own_ms: float  # by the findings of the planted types
    joint_ms: float  # by all findings under the default thresholds

    def error(self, expected_ms: float) -> float:
        return percent(expected_ms - self.truth["saved_ms"], self.truth["before_ms"])


@dataclass
class Measure:
    name: str
    figure: float
    target: float | None = None


def percent(difference: float, whole: float) -> float:
    return 100 * abs(difference) / whole


def print_table(header: str, rows: Iterable[Iterable[object]]) -> None:
    print(f"| {header} |")
    print("|" + "---|" * (header.count("|") + 1))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |")
    print()


def predict_pair(server: Server, recorded: Path, truth: dict[str, Any]) -> Pair:
    log = recorded / "pairs" / f"{truth['name']}.before.zstd"
    # Findings on the same stages are alternatives, and a missing one predicts 0.
    savings = server.column(
        """
        SELECT max(expected_saving_ms) FROM sparkimpact.diagnose(%s, %s)
        WHERE type = ANY (%s) AND (stage_ids && %s OR coalesce(stage_ids, '{}') = '{}')
        GROUP BY stage_ids
        """,
        str(log),
        json.dumps(LOWERED_FLOORS),
        truth["types"],
        truth["stage_ids"],
    )
    own_ms = sum(saving or 0 for saving in savings)
    return Pair(truth, own_ms, server.summary(log, "expected_saving_ms") or 0)


def measure_pairs(pairs: list[Pair]) -> list[Measure]:
    print_table(
        "Pair | Work | Run, ms | Saved, ms | Expected, ms | Error, % | Joint error, %",
        (
            (
                pair.truth["name"],
                pair.truth["work"],
                pair.truth["before_ms"],
                pair.truth["saved_ms"],
                round(pair.own_ms),
                f"{pair.error(pair.own_ms):.1f}",
                f"{pair.error(pair.joint_ms):.1f}",
            )
            for pair in pairs
        ),
    )
    scheduling = [p for p in pairs if set(p.truth["types"]) <= SCHEDULING_TYPES]
    return [
        Measure(
            f"mean of {len(scheduling)} skew, straggler, retry, partition-count and "
            "tiny-task pairs",
            mean(pair.error(pair.own_ms) for pair in scheduling),
            3,
        ),
        Measure(
            f"mean of all {len(pairs)} pairs",
            mean(pair.error(pair.own_ms) for pair in pairs),
            8,
        ),
        Measure(
            "the same by the run's joint saving, under default thresholds",
            mean(pair.error(pair.joint_ms) for pair in pairs),
        ),
    ]


def what_if_errors(
    server: Server, recorded: Path, series: dict[str, Any]
) -> list[float]:
    errors = []
    runs = series["runs"]
    for observed, other in permutations(runs, 2):
        log = recorded / "scaling" / f"{series['name']}.{observed}.zstd"
        whole_ms = server.value(
            "SELECT predicted_ms FROM sparkimpact.what_if(%s, %s)",
            str(log),
            [int(other)],
        )
        outside_jobs_ms = server.summary(log, "run_ms") - runs[observed]
        errors.append(percent(whole_ms - outside_jobs_ms - runs[other], runs[other]))
    return errors


def measure_what_if(errors: dict[str, list[float]]) -> Measure:
    print_table(
        "What-if series | Predictions | Mean error, % | Worst error, %",
        (
            (name, len(each), f"{mean(each):.1f}", f"{max(each):.1f}")
            for name, each in errors.items()
        ),
    )
    every = [error for each in errors.values() for error in each]
    return Measure(f"what-if, mean of {len(every)} predictions", mean(every), 4)


def measure_unchanged(server: Server, logs: list[Path], name: str) -> list[Measure]:
    found = (server.summary(log, "replay_error_pct") for log in logs)
    errors = sorted(error for error in found if error is not None)
    name = f"unchanged replay of {len(errors)} {name} logs"
    return [
        Measure(f"{name}, median", median(errors), 2),
        Measure(
            f"{name}, nine in ten within", errors[math.ceil(0.9 * len(errors)) - 1], 10
        ),
        Measure(f"{name}, worst", errors[-1]),
    ]


def public_logs(shared: Path) -> list[Path]:
    """Those that Spark's History Server reads as an application."""
    answers = sorted((shared / "public.expected").glob("*.json"))
    return [shared / "public" / answer.stem for answer in answers]


def main() -> int:
    server = Server()
    recorded = Path(server.value("SHOW test.logs")) / "recorded"
    shared = server.value("SHOW test.shared_logs")
    truth = json.loads((recorded / "truth.json").read_text())

    measures = measure_pairs(
        [predict_pair(server, recorded, pair) for pair in truth["pairs"]]
    )
    measures.append(
        measure_what_if(
            {s["name"]: what_if_errors(server, recorded, s) for s in truth["scaling"]}
        )
    )
    measures += measure_unchanged(server, list(recorded.glob("*/*.zstd")), "recorded")
    if shared:
        measures += measure_unchanged(server, public_logs(Path(shared)), "public")
    else:
        print("No ../shared/logs, so the public logs are left out.\n")
    print_table(
        "Measure | Error, % | Target, %",
        ((m.name, f"{m.figure:.2f}", m.target or "") for m in measures),
    )
    return int(any(m.target and m.figure > m.target for m in measures))


if __name__ == "__main__":
    sys.exit(main())
