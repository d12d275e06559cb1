"""300,000 rows of 40 columns from OData to Parquet, beside three scripts."""

from pathlib import Path

import polars

from bench.harness import Report, measure_baseline
from bench.lines import SERVICE, check_equal, copied_lines, copy_lines
from tests.e2e.support.sandbox import Sandbox

ROWS = 300_000


def run(report: Report, folder: Path) -> None:
    with Sandbox(bench_rows=ROWS) as sandbox:
        url = sandbox.url + SERVICE
        download = measure_baseline("download", url, folder / "download")
        report.figure("download only", download, ROWS)
        pandas = measure_baseline("with_pandas", url, folder / "pandas")
        report.figure("requests + pandas", pandas, ROWS)
        duckdb = measure_baseline("with_duckdb", url, folder / "duckdb")
        report.figure("download + DuckDB", duckdb, ROWS)

        expected = polars.read_parquet(folder / "duckdb/lines.parquet").sort("ID")
        check_equal(
            "pandas and DuckDB", polars.scan_parquet(folder / "pandas/lines.parquet"), expected
        )
        spile = copy_lines(sandbox, ROWS, folder / "spile")
        check_equal("spile and DuckDB", copied_lines(folder / "spile"), expected)

    report.figure("spile", spile, ROWS)
    report.ratio("times as long as the download", spile.seconds / download.seconds)
    report.ratio("times as fast as pandas", pandas.seconds / spile.seconds)
    report.at_least("times as fast as DuckDB", duckdb.seconds / spile.seconds, 6.5)
