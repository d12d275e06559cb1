"""Loading and merging 300,000 rows and ten times as many. The sandbox needs 5 GB."""

from pathlib import Path

import polars

from bench.benchmarks.merge import digest, merge
from bench.harness import Failure, Measurement, Report
from bench.lines import copied_lines, copy_lines
from tests.e2e.support.sandbox import Sandbox

SMALL, LARGE = 300_000, 3_000_000
CHANGE_EVERY = 200


def run(report: Report, folder: Path) -> None:
    loads, merges = [], []
    for rows, runs in (SMALL, 3), (LARGE, 2):
        with Sandbox(bench_rows=rows) as sandbox:
            loads.append(copy_lines(sandbox, rows, folder / "stored", runs))
        merges.append(merge_scattered(rows // CHANGE_EVERY, folder))
    report.at_most("peak MB of the small load", loads[0].peak_mb, 400)
    for name, (small, large) in ("load", loads), ("merge", merges):
        report.figure(f"{name}, {SMALL:,} rows", small, SMALL)
        report.figure(f"{name}, {LARGE:,} rows", large, LARGE)
        report.growth(small, large)


def merge_scattered(changed: int, folder: Path) -> Measurement:
    # Under another seed, the same keys have other values.
    with Sandbox(seed=2, bench_rows=changed, bench_step=CHANGE_EVERY) as sandbox:
        copy_lines(sandbox, changed, folder / "changes", runs=1)
        measurement = merge(sandbox, folder / "stored", folder / "merged")
    changes = copied_lines(folder / "changes")
    kept = copied_lines(folder / "stored").join(changes, on="ID", how="anti")
    if digest(copied_lines(folder / "merged")) != digest(polars.concat([kept, changes])):
        raise Failure(f"merging {changed} rows left other rows than Polars does")
    return measurement
