"""Time and peak memory for 300,000 rows and for ten times as many. The sandbox needs 5 GB."""

from pathlib import Path

from bench.harness import Report
from bench.lines import copy_lines
from tests.e2e.support.sandbox import Sandbox


def run(report: Report, folder: Path) -> None:
    measurements = []
    for rows in (300_000, 3_000_000):
        with Sandbox(bench_rows=rows) as sandbox:
            measurement = copy_lines(sandbox, rows, folder)
        report.figure(f"spile, {rows:,} rows", measurement, rows)
        measurements.append(measurement)
    small, large = measurements
    report.at_most("peak MB", small.peak_mb, 400)
    report.growth(small, large)
