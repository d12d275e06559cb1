"""Peak memory for merging, reloading and verifying 300,000 rows of 400 columns."""

import json
import subprocess
from pathlib import Path
from typing import Any

import polars

from bench.documents import TABLE, copied_items, define
from bench.harness import SPILE, Failure, Report, empty_folder, measure
from tests.e2e.support.sandbox import Sandbox

ROWS, COLUMNS = 300_000, 400
CHANGED = ROWS // 3
DATE = "F16"
MAX_MB = 1000


class WideTable:
    def __init__(self, report: Report, folder: Path, write: str) -> None:
        self.report, self.folder, self.write = report, folder, write
        empty_folder(folder)

    def point_at(self, sandbox: Sandbox, **settings: Any) -> None:
        table = {"watermark": DATE, "write": self.write, **settings}
        project = {
            "sources": {"ecc": sandbox.abap_source()},
            "jobs": {"bench": {"source": "ecc", "tables": {TABLE: table}}},
        }
        (self.folder / "spile.yaml").write_text(json.dumps(project))

    def rewind(self) -> None:
        command = [str(SPILE), "position", "set", f"bench.{TABLE}", "1900-01-02"]
        subprocess.run(command, cwd=self.folder, capture_output=True, check=True)

    def step(self, label: str, rows: int, *command: str) -> None:
        """Measures a command, after which the table must have `rows` rows."""
        measurement = measure([SPILE, *command, "--project", self.folder], lambda: None, runs=1)
        stored = copied_items(self.folder).select(polars.len()).collect().item()
        if stored != rows:
            raise Failure(f"{label} left {stored} rows, not {rows}")
        self.report.figure(f"{self.write}: {label}", measurement, ROWS)
        self.report.at_most("peak MB", measurement.peak_mb, MAX_MB)


def run(report: Report, folder: Path) -> None:
    for write in "merge", "append":
        table = WideTable(report, folder, write)
        versions = CHANGED if write == "append" else 0
        with Sandbox() as sandbox:
            define(sandbox, ROWS, COLUMNS)
            table.point_at(sandbox)
            table.step("first load", ROWS, "run")
            table.rewind()
            table.step("every row read again", ROWS, "run")
            define(sandbox, CHANGED, COLUMNS, full=True)
            table.point_at(sandbox, **({"deletes": "keep"} if write == "merge" else {}))
            table.rewind()
            table.step("a third changed", ROWS + versions, "run")
            define(sandbox, ROWS, COLUMNS)
            table.point_at(sandbox)
            table.step("--full, a third changed", ROWS + 2 * versions, "run", "--full")
            define(sandbox, ROWS, COLUMNS + 1)
            table.step("a new column", ROWS + 2 * versions, "run")
            table.step("verify --rows", ROWS + 2 * versions, "verify", "--rows")
