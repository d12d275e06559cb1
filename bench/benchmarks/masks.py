"""Loads a million rows of 40 columns from OData, with three columns hashed and with none."""

from pathlib import Path
from typing import Any

from bench.harness import Failure, Measurement, Report, measure_first_run
from bench.lines import SERVICE, copied_lines
from tests.e2e.support.masks import KEY, masked
from tests.e2e.support.sandbox import Sandbox

ROWS = 1_000_000
ROUNDS = 3
MASK = dict.fromkeys(["BusinessPartnerName", "Customer", "Batch"], "hash")


def load(sandbox: Sandbox, table: dict[str, Any], folder: Path) -> Measurement:
    project = {
        "sources": {"s4": sandbox.source(SERVICE, mask_key=KEY)},
        "jobs": {"bench": {"source": "s4", "tables": {"Lines": table}}},
    }
    return measure_first_run(project, folder, runs=1)


def run(report: Report, folder: Path) -> None:
    with Sandbox(bench_rows=ROWS) as sandbox:
        # They take turns, so that both meet the same load on the machine.
        rounds = [
            (load(sandbox, {}, folder / "clear"), load(sandbox, {"mask": MASK}, folder / "hashed"))
            for _ in range(ROUNDS)
        ]
    clear, hashed = (min(runs, key=lambda one: one.seconds) for runs in zip(*rounds, strict=True))
    before, after = (
        copied_lines(folder / name).select("ID", *MASK).sort("ID").collect()
        for name in ("clear", "hashed")
    )
    sample = masked(before.gather_every(100).to_dicts(), MASK)
    if after.height != ROWS or after.gather_every(100).to_dicts() != sample:
        raise Failure("the hashed table is not the clear one under its masks")

    report.figure("no mask", clear, ROWS)
    report.figure("three columns hashed", hashed, ROWS)
    report.at_most("times as long with masks", hashed.seconds / clear.seconds, 1.25)
