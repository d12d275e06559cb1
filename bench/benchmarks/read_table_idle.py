"""What 400,000 rows cost SAP through RFC_READ_TABLE: when nothing has changed, and in a sweep."""

from pathlib import Path

from bench.filtered import ROWS, TABLE, WHERE, define, project
from bench.harness import Failure, Report
from bench.runs import spile, start_project
from tests.e2e.support.sandbox import Sandbox


def cost(sandbox: Sandbox, folder: Path, deleted: int) -> float:
    """The rows that SAP sends for a run, as a share of the table."""
    sandbox.reset_stats()
    done = spile(folder, "run")
    if (done.changes, done.total("deleted")) != (deleted, deleted):
        raise Failure(f"the run reported {done.tables}")
    return sandbox.usage(TABLE)["rows"] / ROWS


def run(report: Report, folder: Path) -> None:
    with Sandbox() as sandbox:
        define(sandbox)
        # Each run reads the rows that have no watermark.
        sandbox.update_rows(TABLE, "CHANGED = 0", CHANGED="20220101000000")
        start_project(project(sandbox, watermark="CHANGED", where=WHERE), folder)
        spile(folder, "run")
        report.at_most("percent of the rows, nothing changed", 100 * cost(sandbox, folder, 0), 2)

        # Only a table without a `where` can be counted, so that a delete starts a sweep.
        start_project(project(sandbox, watermark="CHANGED"), folder)
        spile(folder, "run")
        sandbox.delete_rows(TABLE, "ID = '0000123456'")
        report.at_most("times that a sweep fetches a key", cost(sandbox, folder, 1), 1.02)
