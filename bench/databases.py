"""The benchmark's journal lines in PostgreSQL and in a DuckDB file, and each one's own client."""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.harness import SPILE, Command, Measurement, empty_folder, measure, output_of
from bench.lines import SERVICE
from tests.e2e.support.postgres import HOST, PASSWORD, Postgres
from tests.e2e.support.sandbox import Sandbox

ROWS = 1_000_000
_NAME = "bench"


@dataclass(frozen=True)
class Database:
    """It holds `bench.Lines`, which the project in `folder` keeps."""

    name: str
    folder: Path
    settings: dict[str, Any]

    def read_from(self, sandbox: Sandbox) -> None:
        table = {"watermark": "LastChangeDateTime", "deletes": "keep"}
        project = {
            "sources": {"s4": sandbox.source(SERVICE)},
            "destinations": {"db": self.settings},
            "jobs": {"bench": {"source": "s4", "tables": {"Lines": table}}},
        }
        (self.folder / "spile.yaml").write_text(json.dumps(project))

    def spile(self, *arguments: str) -> Command:
        return [SPILE, *arguments, "--project", self.folder]

    def start(self) -> Measurement:
        """The least that a command with SQL takes: loading spile, and starting its DuckDB."""
        return measure(self.spile("sql", "SELECT 1"), lambda: None, runs=5)

    def client(self, *statements: str) -> Command:
        """Runs them in psql, or in DuckDB's Python client. Rows are printed with commas."""
        if self.name == "DuckDB":
            module = "bench.baselines.duckdb_client"
            return [sys.executable, "-m", module, self.settings["path"], *statements]
        psql = ["/usr/bin/env", f"PGPASSWORD={PASSWORD}", "psql", "-XAtqF,", "-vON_ERROR_STOP=1"]
        address = ["-h", HOST, "-p", str(self.settings["port"]), _NAME, _NAME]
        return [*psql, *address, *(f"--command={statement}" for statement in statements)]


def loaded_databases(folder: Path) -> Iterator[Database]:
    with Postgres(durable=True) as server:
        file = {"type": "duckdb", "path": str(folder / "sap.duckdb")}
        postgres = Database("PostgreSQL", folder / "postgres", server.create(_NAME))
        databases = postgres, Database("DuckDB", folder / "duckdb", file)
        with Sandbox(bench_rows=ROWS) as sandbox:
            for database in databases:
                empty_folder(database.folder)
                database.read_from(sandbox)
                output_of(database.spile("run"))
        # Otherwise the server does both while it is timed.
        with server.connect(_NAME) as admin:
            admin.execute("ANALYZE")
            admin.execute("CHECKPOINT")
        yield from databases
