"""400,000 rows through RFC_READ_TABLE at 200 ms a call, with a `where` and without."""

from pathlib import Path

import polars

from bench.filtered import ROWS, TABLE, WHERE, define, project
from bench.harness import Failure, Report, measure_first_run
from tests.e2e.support.sandbox import Sandbox


def run(report: Report, folder: Path) -> None:
    seconds = []
    with Sandbox() as sandbox:
        define(sandbox)
        sandbox.faults(latency_ms=200)
        for label, settings in (("without", {}), ("with", {"where": WHERE})):
            # Waiting takes the same time in every run, so one is enough.
            measurement = measure_first_run(project(sandbox, **settings), folder, runs=1)
            keys = polars.read_delta(str(folder / "lake/bench" / TABLE), columns=["ID"])["ID"]
            if (keys.len(), keys.n_unique()) != (ROWS, ROWS):
                raise Failure(f"spile copied {keys.len()} rows with {keys.n_unique()} keys")
            report.figure(f"spile, {label} a where", measurement, ROWS)
            seconds.append(measurement.seconds)
    report.at_most("times as long with it", seconds[1] / seconds[0], 1.2)
