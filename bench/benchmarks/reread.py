"""`verify --rows` and `run --full` on 1 million rows of 40 columns, beside their first load."""

from pathlib import Path

from bench.harness import Failure, Report, measure_first_run
from bench.lines import watermarked
from bench.tampering import TamperedLines
from tests.e2e.support.sandbox import Sandbox

ROWS = 1_000_000


def run(report: Report, folder: Path) -> None:
    with Sandbox(bench_rows=ROWS) as sandbox:
        load = measure_first_run(watermarked(sandbox), folder)
        lines = TamperedLines(folder)
        verify, verified = lines.measure("verify", "--rows", runs=2)
        reload, reloaded = lines.measure("run", "--full", runs=2)
        if (verified["source_rows"], reloaded["read"], reloaded["updated"]) != (ROWS, ROWS, 0):
            raise Failure(f"an unchanged table gave {verified} and {reloaded}")
        lines.tamper()
        naming = lines.verify()

    report.figure("first load", load, ROWS)
    for name, measurement in ("verify --rows", verify), ("run --full", reload):
        report.figure(name, measurement, ROWS)
        report.at_most("times the load's CPU", measurement.cpu_seconds / load.cpu_seconds, 1.5)
        report.at_most("peak MB", measurement.peak_mb, 400)
    report.figure("verify --rows, naming 100 rows", naming, ROWS)
    report.ratio("times the load's CPU", naming.cpu_seconds / load.cpu_seconds)
    report.at_most("peak MB", naming.peak_mb, 400)
