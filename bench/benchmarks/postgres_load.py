"""A million staged rows of 40 columns into PostgreSQL, beside `psql \\copy` of a ready CSV file."""

import json
import subprocess
from pathlib import Path

from bench.harness import SPILE, Command, Failure, Report, measure
from bench.lines import SERVICE
from tests.e2e.support.postgres import HOST, PASSWORD, Postgres
from tests.e2e.support.sandbox import Sandbox

ROWS = 1_000_000
NAME = "bench"

# Stops a run just before it loads, which leaves all rows staged for the next.
BAR = "CREATE TRIGGER bar BEFORE TRUNCATE ON bench.lines EXECUTE FUNCTION refuse()"
REFUSE = (
    "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''barred''; END'"
)


def run(report: Report, folder: Path) -> None:
    with Postgres(durable=True) as server, Sandbox(bench_rows=ROWS) as sandbox:
        project = {
            "sources": {"s4": sandbox.source(SERVICE)},
            "destinations": {"db": server.create(NAME)},
            "jobs": {"bench": {"source": "s4", "tables": {"Lines": {}}}},
        }
        (folder / "spile.yaml").write_text(json.dumps(project))
        # Without `--full`, a run that finds the same rows writes nothing.
        spile: Command = [SPILE, "run", "--full", "--project", folder]
        psql: Command = ["/usr/bin/env", f"PGPASSWORD={PASSWORD}", "psql", "-X", "-h", HOST]
        psql = [*psql, "-p", str(server.port), NAME, NAME, "-c"]
        file = folder / "lines.csv"
        with server.connect(NAME) as admin, server.connect(NAME, NAME) as user:

            def stage() -> None:
                user.execute(BAR)
                if "barred" not in subprocess.run(spile, capture_output=True, text=True).stderr:
                    raise Failure("the run did not stop before its commit")
                user.execute("DROP TRIGGER bar ON bench.lines")
                admin.execute("CHECKPOINT")
                sandbox.reset_stats()

            def empty() -> None:
                user.execute("TRUNCATE twin")
                admin.execute("CHECKPOINT")

            measure(spile, lambda: user.execute(REFUSE), runs=1)
            user.execute("CREATE TABLE twin (LIKE bench.lines INCLUDING INDEXES)")
            measure([*psql, f"\\copy bench.lines TO '{file}' CSV"], lambda: None, runs=1)
            copied = measure([*psql, f"\\copy twin FROM '{file}' CSV"], empty, runs=2)
            loaded = measure(spile, stage, runs=2)
            if sandbox.stats()["rows"] > ROWS // 100:
                raise Failure("the timed run read the source again")
            digest = "SELECT count(*), sum(hashtext(t::text)) FROM {} t"
            ours, theirs = (
                user.execute(digest.format(t)).fetchall() for t in ("bench.lines", "twin")
            )
            if ours != theirs or ours[0][0] != ROWS:
                raise Failure(f"spile loaded {ours}, and psql {theirs}")
    report.figure("psql \\copy", copied, ROWS)
    report.figure("spile", loaded, ROWS)
    report.at_most("times as long as psql", loaded.seconds / copied.seconds, 1.3)
