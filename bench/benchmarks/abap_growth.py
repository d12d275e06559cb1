"""500,000 rows of 22 columns from pre-rendered replies, and ten times as many."""

from pathlib import Path
from typing import Any

from bench.documents import TABLE, copied_items, define
from bench.harness import Failure, Measurement, Report, measure_first_run
from tests.e2e.support.sandbox import Sandbox

# The key, and each type of the mix once. Fewer rows so narrow end before the queues of pages fill.
ROWS, COLUMNS = 500_000, 22

WAYS: dict[str, tuple[str, dict[str, Any]]] = {
    "addon": ("addon", {}),
    "read_table": ("read_table", {}),
    # It cannot count under a condition, so this is one slice.
    "read_table with where": ("read_table", {"where": "ID <> 'none'"}),
}


def copy(sandbox: Sandbox, way: str, folder: Path, runs: int) -> Measurement:
    reader, table = WAYS[way]
    project = {
        "sources": {"ecc": sandbox.abap_source(reader=reader)},
        "jobs": {"bench": {"source": "ecc", "tables": {TABLE: table}}},
    }
    return measure_first_run(project, folder, runs)


def digest(folder: Path, rows: int) -> int:
    """Checks that each key arrived once, and sums up every cell."""
    items = copied_items(folder).collect()
    if (items.height, items["ID"].n_unique()) != (rows, rows):
        raise Failure(f"spile copied {items.height} rows, or some twice, of {rows}")
    return int((items.hash_rows() // rows).sum())


def run(report: Report, folder: Path) -> None:
    measured: dict[str, list[Measurement]] = {way: [] for way in WAYS}
    for rows, runs in ((ROWS, 3), (10 * ROWS, 2)):  # The first run renders the replies.
        digests = set()
        with Sandbox() as sandbox:
            define(sandbox, rows, COLUMNS)
            sandbox.faults(cache_replies=True)
            for way, measurements in measured.items():
                measurements.append(copy(sandbox, way, folder, runs))
                digests.add(digest(folder, rows))
        if len(digests) > 1:
            raise Failure(f"the readers' copies of {rows} rows differ")

    for way, (small, large) in measured.items():
        report.figure(f"{way}, {ROWS:,} rows", small, ROWS)
        report.figure(f"{way}, {10 * ROWS:,} rows", large, 10 * ROWS)
        report.growth(small, large)
