"""Copies a generated ABAP table, with the types of a sales document's items, with spile."""

from itertools import cycle, islice
from pathlib import Path
from typing import Any

import polars

from bench.harness import Failure, Measurement, measure_first_run
from tests.e2e.support.sandbox import Sandbox

TABLE = "ZITEMS"

# Type, length and decimals, in about the proportions of LIPS and VBAP.
_MIX = [("CHAR", length, 0) for length in (1, 4, 1, 10, 2, 3, 1, 18, 4, 1, 10, 3, 35, 2)]
_MIX += [("NUMC", 6, 0), ("NUMC", 2, 0), ("DATS", 8, 0), ("TIMS", 6, 0)]
_MIX += [("CURR", 15, 2), ("QUAN", 13, 3)]


def define(sandbox: Sandbox, rows: int, columns: int, full: bool = False) -> None:
    """With `full`, the same keys have numbers that use every digit."""
    fields: list[dict[str, Any]] = [
        {"name": "MANDT", "type": "CLNT", "key": True},
        {"name": "ID", "type": "CHAR", "length": 10, "key": True},
    ]
    for number, (kind, length, decimals) in enumerate(islice(cycle(_MIX), columns - len(fields))):
        fields.append({"name": f"F{number}", "type": kind, "length": length, "decimals": decimals})
    sandbox.define_table(TABLE, fields, rows, full=full)


def copy_items(
    sandbox: Sandbox, rows: int, folder: Path, runs: int = 3, **source_settings: Any
) -> Measurement:
    """Measures a full load, and checks that each of the `rows` keys arrived once."""
    project = {
        "sources": {"ecc": sandbox.abap_source(**source_settings)},
        "jobs": {"bench": {"source": "ecc", "tables": {TABLE: {}}}},
    }
    measurement = measure_first_run(project, folder, runs)
    keys = copied_items(folder).select("ID").collect()["ID"]
    if (keys.len(), keys.n_unique()) != (rows, rows):
        raise Failure(f"spile copied {keys.len()} rows with {keys.n_unique()} keys, not {rows}")
    return measurement


def copied_items(folder: Path) -> polars.LazyFrame:
    return polars.scan_delta(str(folder / "lake/bench" / TABLE))
