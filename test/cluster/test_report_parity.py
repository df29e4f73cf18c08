"""diagnose(), the findings table and every format of report() agree on every sample log."""

import json
import re

import pytest
from report_reading import parse_part, render_markdown, report, text_of

WRITTEN_OUT = 20
MS = {"ms": 1, "s": 1000, "min": 60_000, "h": 3_600_000}
DURATION = r"([\d.,]+) (ms|s|min|h)\b"
VERBS = {"increase": "Raise", "decrease": "Lower", "set": "Set"}


def assert_durations(text, pattern, *expected):
    """What the pattern captures shows each figure, rounded; with no figure it is absent."""
    found = re.search(pattern, text)
    if None in expected:
        assert not found, text
        return
    shown = re.findall(DURATION, found.group(1))
    for (number, unit), ms in zip((shown[0], shown[-1]), (expected[0], expected[-1])):
        step = 1 if unit == "ms" else MS[unit] / 10
        assert abs(float(number.replace(",", "")) * MS[unit] - ms) <= step * 0.5001


def assert_tells(text, finding):
    assert " ".join(finding["advice"].split()) in text
    for step in finding["remediation"]:
        if step["kind"] == "code":
            assert step["hint"] in text
        elif step["suggested"] is None:
            assert f"{VERBS[step['direction']]} {step['key']}." in text
        else:
            value = json.dumps(step["suggested"]).strip('"')
            assert f"--conf {step['key']}={value}" in text


def assert_details(text, finding):
    assert_tells(text, finding)
    assert (finding["location"] or "") in text
    assert_durations(
        text,
        rf"Stage time at stake[:≈ ]*({DURATION}( to {DURATION})?)",
        finding["wall_clock_low_ms"],
        finding["wall_clock_high_ms"],
    )
    assert_durations(text, rf"Busy core time:? ({DURATION})", finding["core_time_ms"])
    if finding["raw_waste_unit"] in ("ms", "coreMs", "coreHours"):
        scale = MS["h"] if finding["raw_waste_unit"] == "coreHours" else 1
        label = "Idle capacity" if finding["raw_waste_idle"] else "Waste"
        waste = finding["raw_waste_value"] * scale
        assert_durations(text, rf"{label}[:≈ ]*({DURATION})", waste)


def check_html(page, fixes, notes):
    page = re.sub("</d[td]>", r" \g<0>", page)
    articles = re.findall("<article.*?</article>", page, re.DOTALL)
    assert len(articles) == len(fixes)
    for article, fix in zip(articles, fixes):
        text = text_of(parse_part(article))
        assert_details(text, fix)
        assert_durations(text, rf"saves ≈ ({DURATION})", fix["expected_saving_ms"])
        assert fix["severity"] in text
    limits = re.findall('<ul class="card limits">.*?</section>', page, re.DOTALL)
    for note in notes:
        assert_tells(text_of(parse_part("<section>".join(["", *limits]))), note)


def check_markdown(source, fixes, notes):
    page = render_markdown(source)
    rows = re.findall(r"^\| \d+ \|.*", source.partition("## Fixes")[2], re.MULTILINE)
    sections = re.findall("<h3>.*?(?=<h[23]>)", page, re.DOTALL)
    assert len(rows) == len(sections) == len(fixes)
    for row, section, fix in zip(rows, sections, fixes):
        assert_details(text_of(parse_part(section)), fix)
        assert_durations(row, rf"({DURATION}) \(est\.\)", fix["expected_saving_ms"])
        assert fix["severity"] in row
    for note in notes:
        assert_tells(text_of(parse_part(page)), note)


def check_run(db, run_id, stored):
    summary = db.row(
        "SELECT run_ms, expected_saving_ms, core_hours, checks_not_run"
        " FROM sparkimpact.runs WHERE run_id = %s",
        run_id,
    )
    document = json.loads(report(db, run_id, "json"), parse_int=float)
    assert summary.items() <= document["run"].items()
    for row, finding in zip(stored, document["findings"], strict=True):
        assert row.items() <= finding.items()

    fixes = [f for f in stored if f["actionable"]][:WRITTEN_OUT]
    notes = [f for f in stored if not f["actionable"]]
    page, source = report(db, run_id, "html"), report(db, run_id, "markdown")
    check_html(page, fixes, notes)
    check_markdown(source, fixes, notes)

    saving = summary["expected_saving_ms"]
    assert_durations(page, rf"all fixes</dt><dd><span [^>]*>\D*({DURATION})", saving)
    assert_durations(source, rf"(?m)^\|[^|]*\| ({DURATION}) \(est", saving)
    for check in document["checks_not_run"]:
        assert summary["checks_not_run"].pop(check["type"]) == check["reason"]
        assert check["title"] in page and check["title"] in source
    assert not summary["checks_not_run"]


def check_log(db, path):
    """Gives the number of findings that were compared."""
    # Some samples are copies of one run, which would not replace each other.
    db.execute("BEGIN")
    try:
        (run_id,) = db.column("SELECT run_id FROM sparkimpact.ingest(%s)", path)
        diagnosed = db.rows("SELECT * FROM sparkimpact.diagnose(%s)", path)
        stored = db.rows(
            "SELECT * FROM sparkimpact.findings WHERE run_id = %s ORDER BY rank", run_id
        )
        for finding, row in zip(diagnosed, stored, strict=True):
            del row["run_id"]
            assert finding.items() <= row.items()
        check_run(db, run_id, stored)
        return len(stored)
    except AssertionError as error:
        raise AssertionError(f"in {path}") from error
    finally:
        db.execute("ROLLBACK")


@pytest.mark.parametrize("pattern", ["recorded/*/*", "formats/*", "compacted/*"])
def test_own_logs(module_db, logs, pattern):
    paths = sorted(logs.glob(pattern))
    assert paths
    compared = sum(check_log(module_db, path) for path in paths)
    assert compared > 0 or not pattern.startswith("recorded")


def test_public_logs(module_db, shared_logs):
    paths = sorted((shared_logs / "public").iterdir())
    paths = [path for path in paths if "no-app-start" not in path.name]
    assert sum(check_log(module_db, path) for path in paths) > len(paths)
