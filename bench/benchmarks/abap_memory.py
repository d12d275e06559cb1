"""Peak memory for 500,000 rows of 400 columns."""

from pathlib import Path

from bench.documents import copy_items, define
from bench.harness import Report
from tests.e2e.support.sandbox import Sandbox

ROWS, COLUMNS = 500_000, 400


def run(report: Report, folder: Path) -> None:
    with Sandbox() as sandbox:
        define(sandbox, ROWS, COLUMNS)
        for reader in ("addon", "read_table"):
            measurement = copy_items(sandbox, ROWS, folder, runs=1, reader=reader)
            report.figure(reader, measurement, ROWS)
            report.at_most("peak MB", measurement.peak_mb, 600)
