"""ALTER EXTENSION UPDATE from any release gives what a new installation gives."""

import pytest
import workload
from harness import ROOT

CURRENT = (
    (ROOT / "sparkimpact.control")
    .read_text()
    .split("default_version = '")[1]
    .split("'")[0]
)

# The install script of each release is kept in test/releases. The start of an update has to be one.
RELEASES = ROOT / "test" / "releases"
SCRIPTS = [*RELEASES.glob("*.sql"), *(ROOT / "sql" / "upgrade").glob("*.sql")]
EARLIER = sorted({script.stem.split("--")[1] for script in SCRIPTS} - {CURRENT})

CATALOG = """
    WITH members AS (
        SELECT d.classid, d.objid, i.type || ' ' || i.identity AS name
        FROM pg_extension AS e JOIN pg_depend AS d ON d.refobjid = e.oid AND d.deptype = 'e',
             pg_identify_object(d.classid, d.objid, 0) AS i
        WHERE e.extname = 'sparkimpact'
    ), relations AS (
        SELECT * FROM pg_class WHERE relnamespace = 'sparkimpact'::regnamespace
    )
    SELECT (name, obj_description(objid, classid::regclass::name))::text FROM members
    UNION ALL
    SELECT (p.oid::regprocedure, proacl, proparallel, a,
            CASE WHEN prokind <> 'a' THEN pg_get_functiondef(p.oid) END)::text
    FROM pg_proc AS p LEFT JOIN pg_aggregate AS a ON a.aggfnoid = p.oid
    WHERE pronamespace = 'sparkimpact'::regnamespace
    UNION ALL
    SELECT (relname, relacl, reloptions, pg_get_viewdef(oid), pg_get_indexdef(oid),
            oid IN (SELECT unnest(extconfig) FROM pg_extension))::text
    FROM relations
    UNION ALL
    SELECT (relname, attname, format_type(atttypid, atttypmod), attnotnull, attacl, attstorage,
            attcollation, pg_get_expr(adbin, adrelid), col_description(r.oid, attnum))::text
    FROM relations AS r
    JOIN pg_attribute ON attrelid = r.oid AND attnum > 0 AND NOT attisdropped
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    UNION ALL
    SELECT (conrelid::regclass, conname, pg_get_constraintdef(oid))::text
    FROM pg_constraint WHERE connamespace = 'sparkimpact'::regnamespace"""

# A made-up change, of a column that the library fills.
COLUMN = "sparkimpact.queries.description"
WITHOUT_COLUMN = "ALTER TABLE sparkimpact.queries DROP description;"
WITH_COLUMN = f"""ALTER TABLE sparkimpact.queries ADD description text;
                  COMMENT ON COLUMN {COLUMN} IS 'New.';"""


@pytest.fixture
def add_script(server):
    """Puts a script where the server looks for them, for the length of a test."""
    (control,) = (server.directory / "install").rglob("sparkimpact.control")
    current = control.with_name(f"sparkimpact--{CURRENT}.sql").read_text()
    added = []

    def add(versions, text, after_current=False):
        added.append(control.with_name(f"sparkimpact--{versions}.sql"))
        added[-1].write_text(current + text if after_current else text)

    yield add
    for script in added:
        script.unlink()


@pytest.fixture
def install(server):
    databases = []

    def create(version):
        databases.append(server.create_database(extension=False))
        databases[-1].execute("CREATE EXTENSION sparkimpact VERSION %s", version)
        return databases[-1]

    yield create
    for db in databases:
        server.drop_database(db)


def assert_holds(rows, earlier):
    """The same rows, in the columns that there were."""
    for table, earlier_rows in earlier.items():
        assert earlier_rows and len(rows[table]) == len(earlier_rows), table
        for row, earlier_row in zip(rows[table], earlier_rows):
            assert row | earlier_row == row, table


def check_update(install, logs, old, new):
    updated, fresh = install(old), install(new)

    # The library is replaced first, so it has to serve the old catalog.
    pair = workload.load_pair(updated, logs)
    workload.answers(updated, workload.stateless_reads(updated, logs))
    rows = workload.run_rows(updated)
    counts = {table: len(held) for table, held in workload.contents(updated).items()}

    updated.execute("ALTER EXTENSION sparkimpact UPDATE TO %s", new)
    assert set(updated.column(CATALOG)) ^ set(fresh.column(CATALOG)) == set()
    assert_holds(workload.run_rows(updated), rows)
    now_held = workload.contents(updated)
    assert {table: len(now_held[table]) for table in counts} == counts
    workload.answers(updated, workload.stored_reads(updated, *pair))

    # The session that loaded before the update can load after it, and fills what is new.
    workload.load_pair(fresh, logs)
    for db in (updated, fresh):
        for name in workload.PAIR:
            db.execute("SELECT sparkimpact.ingest(%s, job => 'again')", logs / name)
    assert workload.run_rows(updated) == workload.run_rows(fresh)


@pytest.mark.parametrize("version", [*EARLIER, CURRENT])
def test_from_each_release(add_script, install, logs, version):
    if version != CURRENT:
        add_script(version, (RELEASES / f"sparkimpact--{version}.sql").read_text())
    check_update(install, logs, version, CURRENT)


def test_from_a_made_up_release_to_the_next(add_script, install, logs):
    add_script("old", WITHOUT_COLUMN, after_current=True)
    add_script("next", f"COMMENT ON COLUMN {COLUMN} IS 'New.';", after_current=True)
    add_script("old--next", WITH_COLUMN)
    check_update(install, logs, "old", "next")


def test_what_an_update_script_forgets_shows_in_the_catalog(db):
    complete = set(db.column(CATALOG))
    for omission in (
        WITHOUT_COLUMN,
        "GRANT EXECUTE ON FUNCTION sparkimpact.store_run TO PUBLIC",
        "ALTER FUNCTION sparkimpact.store_run RESET search_path",
        "REVOKE SELECT ON sparkimpact.jobs FROM sparkimpact_reader",
        "DROP INDEX sparkimpact.run_facts_by_time",
        "ALTER TABLE sparkimpact.prices DROP CONSTRAINT prices_dates_in_order",
    ):
        db.execute(f"BEGIN; {omission}")
        assert set(db.column(CATALOG)) != complete, omission
        db.execute("ROLLBACK")
