"""Ten rows and a count from a million in PostgreSQL and DuckDB, beside each one's own client."""

from pathlib import Path

from bench.databases import ROWS, Database, loaded_databases
from bench.harness import Failure, Report, measure, output_of

QUERIES = {
    "LIMIT 10": "SELECT * FROM bench.Lines LIMIT 10",
    "count": "SELECT count(*) FROM bench.Lines WHERE NetAmountInLocalCurrency > 100",
}


def run(report: Report, folder: Path) -> None:
    for database in loaded_databases(folder):
        for name, query in QUERIES.items():
            compare(report, database, f"{database.name}, {name}", query)


def compare(report: Report, database: Database, label: str, query: str) -> None:
    ours = database.spile("sql", query, "--format", "csv")
    theirs = database.client(query)
    found, expected = first_column(output_of(ours))[1:], first_column(output_of(theirs))
    if not found or found != expected:
        raise Failure(f"{label}: spile gives {found}, and the client {expected}")
    client, spile = (measure(command, lambda: None, runs=5) for command in (theirs, ours))
    report.figure(f"{label}: its client", client, ROWS)
    report.figure(f"{label}: spile", spile, ROWS)
    ratio = spile.seconds / client.seconds
    if label == "PostgreSQL, LIMIT 10":
        # psql has ended before spile's libraries are loaded.
        report.ratio("times as long as psql (the aim is 2)", ratio)
        report.at_most("times spile's own start", spile.seconds / database.start().seconds, 1.5)
    else:
        report.at_most("times as long as the client", ratio, 2)
    report.at_most("peak memory, MB", spile.peak_mb, 200)


def first_column(lines: str) -> list[str]:
    return [line.partition(",")[0] for line in lines.splitlines()]
