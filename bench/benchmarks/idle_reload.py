"""`mode: full` on 100,000 rows of 40 columns that have not changed."""

from pathlib import Path

from bench.harness import Failure, Report
from bench.lines import SERVICE
from bench.runs import files_in, spile, start_project
from tests.e2e.support.sandbox import Sandbox

ROWS = 100_000


def run(report: Report, folder: Path) -> None:
    with Sandbox(bench_rows=ROWS) as sandbox:
        for kind in ("delta", "parquet", "csv"):
            project = {
                "sources": {"s4": sandbox.source(SERVICE)},
                "destinations": {"lake": {"type": kind, "path": "lake"}},
                "jobs": {"bench": {"source": "s4", "tables": {"Lines": {}}}},
            }
            start_project(project, folder)
            load = spile(folder, "run")
            files = files_in(folder / "lake")
            # The first of these reads the table, whose position has no checksum yet.
            reloads = [spile(folder, "run") for _ in range(2)]
            if [(run.total("read"), run.changes) for run in reloads] != [(ROWS, 0)] * 2:
                raise Failure(f"the reloads reported {[run.tables for run in reloads]}")
            for name, reload in zip(("first", "later"), reloads, strict=True):
                label = f"{kind}: {name} reload, times a load's CPU"
                report.ratio(label, reload.cpu_seconds / load.cpu_seconds)
            report.at_most(f"{kind}: new files", len(files_in(folder / "lake") - files), 0)
            spile(folder, "verify", "--rows")
