"""10,000 changed rows into a history of a million of 40 columns, beside a plain merge."""

from pathlib import Path

import polars

from bench.benchmarks.merge import digest, merge
from bench.harness import Failure, Report
from bench.lines import copied_lines, copy_lines
from tests.e2e.support.sandbox import Sandbox

ROWS = 1_000_000
CHANGED = 10_000


def run(report: Report, folder: Path) -> None:
    with Sandbox(bench_rows=ROWS) as sandbox:
        copy_lines(sandbox, ROWS, folder / "merge", runs=1)
    with Sandbox(bench_rows=1) as sandbox:
        converted = merge(sandbox, folder / "merge", folder / "history", "history", runs=1)
    report.figure("becoming a history", converted, ROWS)
    for name, step in ("neighbouring", 1), ("scattered", ROWS // CHANGED):
        # Under another seed, the same keys have other values.
        with Sandbox(seed=2, bench_rows=CHANGED, bench_step=step) as sandbox:
            plain = merge(sandbox, folder / "merge", folder / "plain")
            history = merge(sandbox, folder / "history", folder / "versions", write="history")
        versions = copied_lines(folder / "versions")
        current = versions.filter(polars.col("_valid_to").is_null()).drop("^_valid_.*$")
        if versions.select(polars.len()).collect().item() != ROWS + CHANGED:
            raise Failure(f"merging {name} keys did not add one version for each")
        if digest(current) != digest(copied_lines(folder / "plain")):
            raise Failure(f"the current rows are not the plain table's after merging {name} keys")
        report.figure(f"{name} keys: merge", plain, CHANGED)
        report.figure(f"{name} keys: history", history, CHANGED)
        report.at_most("times the cost of a merge", history.seconds / plain.seconds, 1.3)
