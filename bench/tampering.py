"""Puts a cent on some of the copied lines behind spile's back, and checks that it finds them."""

import json
from pathlib import Path
from typing import Any

import polars
from deltalake import DeltaTable

from bench.harness import SPILE, Failure, Measurement, measure
from bench.lines import copied_lines

KEYS = [f"{number:010}" for number in range(1, 100_000, 1000)]
AMOUNT = "TaxAmount"
DIFFERS = 3  # The exit code.


class TamperedLines:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.true_rows = self._rows()

    def tamper(self) -> None:
        DeltaTable(self.folder / "lake/bench/Lines").update(
            {AMOUNT: f"`{AMOUNT}` + CAST(0.01 AS DECIMAL(3, 2))"},
            predicate=f"`ID` BETWEEN '{KEYS[0]}' AND '{KEYS[-1]}' AND `ID` IN {tuple(KEYS)}",
        )

    def measure(
        self, *command: str, runs: int = 1, exit_code: int = 0
    ) -> tuple[Measurement, dict[str, Any]]:
        """Measures a command, and returns what it reports of the table too."""
        words = [*command, "--json", "--project", str(self.folder)]
        measurement = measure([SPILE, *words], lambda: None, runs, exit_code)
        output = measurement.output
        reported, _ = json.JSONDecoder().raw_decode(output, output.index("{"))
        return measurement, reported["tables"][0]

    def verify(self) -> Measurement:
        """Measures `verify --rows`, which must name just the wrong cells."""
        measurement, found = self.measure("verify", "--rows", exit_code=DIFFERS)
        named = [(row["key"]["ID"], row["columns"]) for row in found["differences"]]
        if named != [(key, [AMOUNT]) for key in KEYS]:
            raise Failure(f"verify named {named}")
        return measurement

    def mend(self) -> Measurement:
        """Measures a run, which must correct just the wrong rows."""
        measurement, done = self.measure("run")
        changes = done["inserted"], done["updated"], done["deleted"]
        if changes != (0, len(KEYS), 0) or not self._rows().equals(self.true_rows):
            raise Failure(f"the run did not restore the table: {done}")
        return measurement

    def _rows(self) -> polars.DataFrame:
        return copied_lines(self.folder).filter(polars.col("ID").is_in(KEYS)).sort("ID").collect()
