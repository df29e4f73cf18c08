"""A log as people hand it over gives the same rows as the log that Spark wrote."""

import gzip
import io
import json
import subprocess
import zipfile

import psycopg2
import pytest
from harness import LOGS

# How the log was written down, which is all that may differ.
CONDITION = "'{source,decoded_bytes,skipped_lines}'::text[]"
ANALYSIS = f"""
    SELECT (SELECT to_jsonb(s) - {CONDITION} FROM sparkimpact.log_summary(log) s) AS totals,
           (SELECT jsonb_agg(s) FROM sparkimpact.log_stages(log) s) AS stages,
           (SELECT jsonb_agg(q) FROM sparkimpact.log_queries(log) q) AS queries,
           (SELECT jsonb_agg(f) FROM sparkimpact.diagnose(log) f) AS findings
    FROM (SELECT %s::bytea) AS given (log)"""
SUMMARY = "SELECT * FROM sparkimpact.log_summary(%s)"
JUNK = [
    b"24/01/01 INFO Done",
    b"[1, 2]",
    b'"Event"',
    b'{"Event":"Spark',
    b"\0\xff",
    b"{}",
]


def zstd(content, *options):
    command = ["zstd", "-cq", *options]
    return subprocess.run(
        command, input=content, capture_output=True, check=True
    ).stdout


@pytest.fixture(scope="module")
def clean():
    return zstd((LOGS / "recorded/pairs/skew_join.before.zstd").read_bytes(), "-d")


@pytest.fixture(scope="module")
def expected(module_db, clean):
    analysis = module_db.row(ANALYSIS, clean)
    assert analysis["findings"] and analysis["queries"]
    return analysis


def rewritten(log, number=int, **options):
    events = (json.loads(line, parse_int=number) for line in log.splitlines())
    return "\n".join(json.dumps(event, **options) for event in events).encode()


def zipped(entries):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in entries.items():
            writer.writestr(name, content)
    return archive.getvalue()


def in_pieces(log, compress):
    size = len(log) // 3 + 1
    return b"".join(compress(log[at:][:size]) for at in range(0, len(log), size))


def with_junk(log):
    return log.replace(b"\n", b"\n" + b"\n".join(JUNK) + b"\n")


VARIANTS = {
    "CRLF": lambda log: log.replace(b"\n", b"\r\n"),
    "byte-order mark": lambda log: b"\xef\xbb\xbf" + log,
    "blank lines": lambda log: b"\n" + log.replace(b"\n", b"\n\n \t\r\n"),
    "no last newline": lambda log: log.rstrip(),
    "sorted keys": lambda log: rewritten(log, sort_keys=True),
    "spaces everywhere": lambda log: rewritten(log, separators=(" , ", " : ")),
    "integers as floats": lambda log: rewritten(log, number=float),
    "escaped slashes": lambda log: log.replace(b"/", b"\\/"),
    "escaped for HTML": lambda log: log.replace(b"=", b"\\u003d"),
    "junk lines": with_junk,
    "gzip members": lambda log: in_pieces(log, gzip.compress),
    "zstd frames": lambda log: in_pieces(log, zstd),
    "zip with litter": lambda log: zipped(
        {
            "logs/": "",
            "logs/.DS_Store": b"\0\0\0\1Bud1",
            "logs/app-1.gz": gzip.compress(log),
            "logs/notes.txt": "slow since Monday",
            "__MACOSX/logs/._app-1.gz": b"\0\5\x16\7",
        }
    ),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_same_rows_come_out(module_db, clean, expected, variant):
    changed = VARIANTS[variant](clean)
    assert changed != clean
    assert module_db.row(ANALYSIS, changed) == expected


def test_junk_is_counted_and_blank_lines_are_not(module_db, clean):
    junk = module_db.row(SUMMARY, with_junk(clean))
    assert junk["skipped_lines"] == len(JUNK) * clean.count(b"\n")
    assert module_db.row(SUMMARY, VARIANTS["blank lines"](clean))["skipped_lines"] == 0


@pytest.mark.parametrize("odd", [b"\xe9", b"\\u0000", b"\\ud83d", b"\\udd25", b"\0"])
def test_what_text_cannot_hold_is_replaced(db, clean, expected, odd):
    def with_in_texts(character):
        log = clean
        for key in (b"App Name", b"Stage Name", b"description", b"Details", b"Host"):
            log = log.replace(b'"%s":"' % key, b'"%s":"%s ' % (key, character))
        return log

    analysis = db.row(ANALYSIS, with_in_texts(odd))
    assert analysis == db.row(ANALYSIS, with_in_texts("\ufffd".encode()))
    assert analysis["totals"] | {"app_name": ""} == expected["totals"] | {
        "app_name": ""
    }
    db.execute("SELECT sparkimpact.ingest(%s)", with_in_texts(odd))


def test_each_attempt_in_a_zip_is_a_run(db, clean, expected):
    attempts = {
        f"app_{n}": clean.replace(b'"App ID":', b'"App Attempt ID":"%d","App ID":' % n)
        for n in (1, 2)
    }
    db.execute("SELECT sparkimpact.ingest(%s)", zipped(attempts))
    runs = db.rows(
        """SELECT app_attempt_id, task_time_ms, array_agg(finding_key ORDER BY rank) AS keys
           FROM sparkimpact.runs JOIN sparkimpact.findings USING (run_id)
           GROUP BY 1, 2 ORDER BY 1"""
    )
    keys = [finding["finding_key"] for finding in expected["findings"]]
    task_time_ms = expected["totals"]["task_time_ms"]
    assert [tuple(run.values()) for run in runs] == [
        (n, task_time_ms, keys) for n in "12"
    ]


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII", "EUC_JP"])
def test_the_encoding_of_the_database_changes_no_finding(
    server, module_db, clean, encoding
):
    query = "SELECT finding_key, expected_saving_ms FROM sparkimpact.diagnose(%s)"
    log = clean.replace(b'"Stage Name":"', '"Stage Name":"é日🔥 '.encode())
    db = server.create_database(f"ENCODING '{encoding}' LOCALE 'C'")

    assert db.rows(query, log) == module_db.rows(query, log)
    run_id = db.value("SELECT run_id FROM sparkimpact.ingest(%s)", log)
    assert "skew" in db.value("SELECT sparkimpact.report(%s, 'html')", run_id)
    server.drop_database(db)


@pytest.mark.parametrize(
    "path", sorted(LOGS.glob("formats/*.*")), ids=lambda p: p.suffix
)
def test_a_cut_keeps_whole_lines_or_says_so(module_db, path):
    content = path.read_bytes()
    counts = []
    for length in range(1, len(content), len(content) // 40):
        try:
            summary = module_db.row(SUMMARY, content[:length])
        except psycopg2.errors.InvalidParameterValue as error:
            assert not counts and (length == 1 or "cut" in error.pgerror)
            continue
        assert summary["truncated"] and summary["skipped_lines"] == 0
        counts.append(summary["event_count"])
    assert counts == sorted(counts) and counts[0] < counts[-1]
