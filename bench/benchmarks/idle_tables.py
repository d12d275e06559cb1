"""200 OData tables with a watermark, in which nothing has changed and no comparison is due."""

from pathlib import Path

from bench.harness import SPILE, Failure, Report
from bench.runs import files_in, spile, start_project
from tests.e2e.support.sandbox import Sandbox

TABLES, ROWS = 200, 200
TRACE = {
    "LD_PRELOAD": str(SPILE.parents[1] / "lib/libstorage_faults.so"),
    "STORAGE_FAULT": "trace",
    "STORAGE_FAULT_AT": "0",
}


def run(report: Report, folder: Path) -> None:
    table = {"object": "API_SALES_ORDER_SRV.A_SalesOrder", "watermark": "LastChangeDateTime"}
    tables = {f"t{number}": table for number in range(TABLES)}
    with Sandbox(orders=ROWS) as sandbox:
        jobs = {"bench": {"source": "s4", "tables": tables}}
        start_project({"sources": {"s4": sandbox.source()}, "jobs": jobs}, folder)
        load = spile(folder, "run")
        files = files_in(folder / "lake")
        idle = spile(folder, "run")

        # By now the service's filters are proven, which takes a few requests once a week.
        sandbox.reset_stats()
        traced = spile(folder, "run", env=TRACE)
        requests = sandbox.stats()["requests"] - 1  # All tables share one of $metadata.
        new_files = files_in(folder / "lake") - files

        sandbox.reset_stats()
        sandbox.faults(latency_ms=200)
        spile(folder, "run", "bench.t0")
        at_once = sandbox.stats()["peak_concurrent"]
        sandbox.clear_faults()

        sandbox.change(update=1, delete=1)
        busy = spile(folder, "run", "bench.t0", "bench.t1")
        spile(folder, "verify", "--rows", "bench.t0", "bench.t1")

    if (load.changes, idle.changes, traced.changes, busy.changes) != (TABLES * ROWS, 0, 0, 4):
        raise Failure("the runs reported other changes than the source had")
    report.ratio("first load, CPU seconds", load.cpu_seconds)
    report.ratio("nothing changed, CPU seconds", idle.cpu_seconds)
    report.at_most("times the first load's CPU", idle.cpu_seconds / load.cpu_seconds, 1)
    report.at_most("requests a table", requests / TABLES, 3)
    report.at_least("requests of one table at once", at_once, 3)
    report.at_most("new files in the lake, commits included", len(new_files), 0)
    report.at_most("fsyncs a table", traced.stderr.count("storage call fsync") / TABLES, 2)
