"""Runs statements on a DuckDB file, and prints the rows of the last with commas."""

import sys

import duckdb

file, *statements = sys.argv[1:]
with duckdb.connect(file) as connection:
    for statement in statements:
        result = connection.sql(statement)
    if result is not None:
        for row in result.select("COLUMNS(*)::VARCHAR").fetchall():
            print(*row, sep=",")
