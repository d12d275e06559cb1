"""1,000 changed rows into a million in PostgreSQL and DuckDB, beside each one's own MERGE."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

from bench.databases import ROWS, Database, loaded_databases
from bench.harness import Command, Failure, Measurement, Report, measure, output_of
from tests.e2e.support.sandbox import Sandbox

CHANGED, STEP = 1000, 200
DIGESTS = {
    "PostgreSQL": "SELECT count(*), sum(hashtext(t::text)) FROM bench.Lines t",
    "DuckDB": "SELECT count(*), sum(hash(t)) FROM bench.Lines t",
}


def run(report: Report, folder: Path) -> None:
    for database in loaded_databases(folder):
        client, spile = compare(database)
        report.figure(f"{database.name}: its MERGE of a CSV file", client, CHANGED)
        report.figure(f"{database.name}: all of spile run", spile, CHANGED)
        ratio = spile.seconds / client.seconds
        if database.name == "DuckDB":
            report.at_most("times as long", ratio, 1.3)
        else:
            # Starting spile takes nearly three times as long as psql's whole merge.
            report.ratio("times as long (the aim is 3)", ratio)
            report.at_most("times spile's own start", spile.seconds / database.start().seconds, 3)


def compare(database: Database) -> tuple[Measurement, Measurement]:
    """Each makes the same changes to the same rows."""
    digest = database.client(DIGESTS[database.name])
    # Under another seed, the same keys have other values.
    with Sandbox(seed=2, bench_rows=CHANGED, bench_step=STEP) as sandbox:
        offer(database, sandbox)
        keys = ", ".join(f"'{key}'" for key in changed_keys(database))
        rows = f"(SELECT * FROM bench.Lines WHERE ID IN ({keys}))"
        restore = restorer(database, rows)

        def prepare() -> None:
            restore()
            offer(database, sandbox)

        spile = measure(database.spile("run"), prepare)
    last = json.loads(output_of(database.spile("history", "--limit", "1", "--json")))[0]
    if last["updated"] != CHANGED:
        raise Failure(f"spile updated {last['updated']} rows in {database.name}")
    ours = output_of(digest)
    output_of(database.client(copy(database, rows, "TO", "new")))
    client = measure(merge(database, "new"), restore)
    if output_of(digest) != ours or not ours.startswith(f"{ROWS},"):
        raise Failure(f"spile and {database.name}'s MERGE leave different tables")
    return client, spile


def restorer(database: Database, rows: str) -> Callable[[], object]:
    """Returns what puts `rows` back as they are now."""
    if database.name == "DuckDB":
        # A merge moves rows, and where they lie decides the cost of the next.
        file = database.settings["path"]
        saved = shutil.copy(file, f"{file}.saved")
        return lambda: shutil.copy(saved, file)
    output_of(database.client(copy(database, rows, "TO", "old")))
    return lambda: output_of(merge(database, "old"))


def offer(database: Database, sandbox: Sandbox) -> None:
    """Makes the next run read all that the sandbox has."""
    database.read_from(sandbox)
    output_of(database.spile("position", "set", "bench.Lines", "2000-01-01T00:00:00Z"))


def changed_keys(database: Database) -> list[str]:
    lookup = database.spile("lookup", "s4", "SELECT ID FROM Lines", "--json")
    return [row["ID"] for row in json.loads(output_of(lookup))]


def copy(database: Database, table: str, direction: str, name: str) -> str:
    file = f"'{database.folder}/{name}.csv'"
    if database.name == "DuckDB":
        return f"COPY {table} {direction} {file} (HEADER, NULL '\\N')"
    return f"\\copy {table} {direction} {file} CSV"


def merge(database: Database, name: str) -> Command:
    """The client's command that merges a file which `copy` wrote."""
    header = output_of(database.spile("sql", "FROM bench.Lines LIMIT 0", "--format", "csv"))
    columns = header.strip().split(",")
    updates = ", ".join(f"{column} = c.{column}" for column in columns if column != "ID")
    values = ", ".join(f"c.{column}" for column in columns)
    return database.client(
        "CREATE TEMP TABLE c AS SELECT * FROM bench.Lines LIMIT 0",
        copy(database, "c", "FROM", name),
        f"MERGE INTO bench.Lines s USING c ON s.ID = c.ID WHEN MATCHED THEN UPDATE SET {updates} "
        f"WHEN NOT MATCHED THEN INSERT VALUES ({values})",
    )
