"""A million rows of 40 columns from Delta to CSV and JSON files, beside DuckDB's COPY."""

import sys
from pathlib import Path

import duckdb

from bench.harness import SPILE, Command, Failure, Report, measure
from bench.lines import copy_lines
from tests.e2e.support.sandbox import Sandbox

ROWS = 1_000_000
OPTIONS = {"csv": "FORMAT csv", "json": "FORMAT json, ARRAY"}


def run(report: Report, folder: Path) -> None:
    project, file = folder / "spile", folder / "export"
    with Sandbox(bench_rows=ROWS) as sandbox:
        copy_lines(sandbox, ROWS, project, runs=1)
    table = f"'{project}/lake/bench/Lines/*.parquet'"
    types = {row[0]: row[1] for row in duckdb.sql(f"DESCRIBE FROM {table}").fetchall()}
    readers = {
        "csv": f"read_csv('{file}', columns = {types}, header = true, allow_quoted_nulls = false)",
        "json": f"read_json('{file}', columns = {types}, format = 'array')",
    }
    expected = digest(table)
    for name, options in OPTIONS.items():
        copy = f"COPY (FROM {table}) TO '{file}' ({options})"
        theirs: Command = [sys.executable, "-m", "bench.baselines.duckdb_client", ":memory:", copy]
        into_file: Command = ["/bin/sh", "-c", 'exec "$@" > "$0"', file]
        ours = [
            *into_file,
            SPILE,
            "sql",
            "FROM bench.Lines",
            "--format",
            name,
            "--project",
            project,
        ]
        baseline, spile = (
            measure(command, lambda: file.unlink(missing_ok=True), runs=1)
            for command in (theirs, ours)
        )
        if digest(readers[name]) != expected:
            raise Failure(f"the {name} export differs from the table")
        report.figure(f"{name}: DuckDB", baseline, ROWS)
        report.figure(f"{name}: spile", spile, ROWS)
        report.at_least("times as fast as DuckDB", baseline.seconds / spile.seconds, 1)


def digest(rows: str) -> object:
    """The count and a checksum that does not depend on the order of the rows."""
    return duckdb.sql(f"SELECT count(*), sum(hash(t)) FROM {rows} t").fetchall()
