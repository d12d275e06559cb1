"""Copies the sandbox's benchmark set, 40 columns of journal lines, with spile."""

from pathlib import Path
from typing import Any

import polars

from bench.harness import Failure, Measurement, measure_first_run
from tests.e2e.support.sandbox import V2, Sandbox

SERVICE = f"{V2}/ZBENCH_SRV"


def copy_lines(
    sandbox: Sandbox, rows: int, folder: Path, runs: int = 3, **source_settings: Any
) -> Measurement:
    """Measures a full load, and checks that each of the `rows` keys arrived once."""
    project = {
        "sources": {"s4": sandbox.source(SERVICE, **source_settings)},
        "jobs": {"bench": {"source": "s4", "tables": {"Lines": {}}}},
    }
    measurement = measure_first_run(project, folder, runs)
    keys = copied_lines(folder).select("ID").collect()["ID"]
    if (keys.len(), keys.n_unique()) != (rows, rows):
        raise Failure(f"spile copied {keys.len()} rows with {keys.n_unique()} keys, not {rows}")
    return measurement


def watermarked(sandbox: Sandbox) -> dict[str, Any]:
    """A project that keeps the lines current."""
    table = {"watermark": "LastChangeDateTime"}
    return {
        "sources": {"s4": sandbox.source(SERVICE)},
        "jobs": {"bench": {"source": "s4", "tables": {"Lines": table}}},
    }


def copied_lines(folder: Path) -> polars.LazyFrame:
    return polars.scan_delta(str(folder / "lake/bench/Lines"))


def check_equal(names: str, result: polars.LazyFrame, expected: polars.DataFrame) -> None:
    """`expected` is sorted by its key."""
    actual = result.sort("ID").collect()
    wrong = [c.name for c in expected if c.name not in actual or not c.equals(actual[c.name])]
    if wrong:
        raise Failure(f"{names} differ in {', '.join(wrong)}")
