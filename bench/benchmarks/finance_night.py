"""What a night's changes to a million lines of BSEG cost SAP, and what proving all of them does."""

import json
import subprocess
from pathlib import Path
from typing import Any

from bench.harness import SPILE, Failure, Report, measure_first_run
from tests.e2e.support.sandbox import Sandbox

LINES = 1_000_000


def cost(sandbox: Sandbox) -> dict[str, int]:
    """Of all tables together, since the last call."""
    tables = sandbox.stats()["tables"].values()
    sandbox.reset_stats()
    names = ("requests", "scanned", "matched", "rows", "cells", "bytes")
    return {name: sum(table[name] for table in tables) for name in names}


def spile(folder: Path, *arguments: str) -> Any:
    done = subprocess.run([SPILE, *arguments, "--json"], cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        raise Failure(f"spile {arguments[0]} failed: {done.stderr}{done.stdout[:500]}")
    return json.loads(done.stdout)["tables"][0]


def show(report: Report, name: str, spent: dict[str, int]) -> None:
    report.ratio(f"{name}: thousand rows that SAP scanned", spent["scanned"] / 1000)
    report.ratio(f"{name}: thousand rows that SAP sent", spent["rows"] / 1000)
    report.ratio(f"{name}: requests", spent["requests"])


def run(report: Report, folder: Path) -> None:
    with Sandbox() as sandbox:
        company = sandbox.found_company(lines=LINES, days=1500)
        project = {
            "sources": {"ecc": sandbox.abap_source()},
            "jobs": {"bench": {"source": "ecc", "tables": {"BSEG": {"mode": "incremental"}}}},
        }
        sandbox.reset_stats()
        measure_first_run(project, folder, runs=1)
        reload = cost(sandbox)
        show(report, "reload", reload)

        sandbox.advance(days=7)
        proof = spile(folder, "run")
        proved = sandbox.usage("BSEG")["bytes"]
        spent = cost(sandbox)
        if proof["compared"] < LINES or proof["missed"] != 0:
            raise Failure(f"the proof reported {proof}")
        show(report, "proof", spent)
        report.at_most("percent of a reload's bytes", 100 * proved / reload["bytes"], 0.1)
        report.ratio(
            "with the run's headers and open items", 100 * spent["bytes"] / reload["bytes"]
        )

        sandbox.advance(days=0.5)
        company.post(1000)
        company.clear(500)
        company.reset(20)
        sandbox.advance(days=0.5)
        sandbox.reset_stats()
        night = spile(folder, "run")
        spent = cost(sandbox)
        show(report, "night", spent)
        report.ratio("night: thousand rows compared", night["compared"] / 1000)
        report.at_most("percent of a reload's cells", 100 * spent["cells"] / reload["cells"], 2)
        spile(folder, "verify", "--rows")
