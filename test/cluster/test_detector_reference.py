"""docs/detectors.md says what the library does."""

from harness import ROOT


def test_the_page_is_current(db):
    printed = db.psql("-f", ROOT / "scripts" / "detector_reference.sql").stdout
    assert (ROOT / "docs" / "detectors.md").read_text() == printed, 'run "make docs"'
