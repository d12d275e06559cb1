"""The customer-delivery template when nothing has changed, and after its project has moved."""

from pathlib import Path

from bench.harness import Failure, Report
from bench.runs import Run, spile, start_project
from tests.e2e.support.sandbox import Sandbox

MODEL_TABLES = 12


def built(run: Run) -> list[str]:
    return [table["table"] for table in run.tables if table["how"] == "model"]


def run(report: Report, folder: Path) -> None:
    here, there = folder / "here", folder / "there"
    with Sandbox() as sandbox:
        start_project({"sources": {"ecc": sandbox.abap_source()}}, here)
        spile(here, "model", "init", "customer-delivery")
        first = spile(here, "run")
        idle = spile(here, "run")
        here.rename(there)
        moved = spile(there, "run")
        sandbox.change(insert=5)
        busy = spile(there, "run")

    if len(built(first)) != MODEL_TABLES or "business.Order" not in built(busy):
        raise Failure(f"the first run built {built(first)}, and one with new orders {built(busy)}")
    report.ratio("first run, CPU seconds", first.cpu_seconds)
    report.ratio("nothing changed, CPU seconds", idle.cpu_seconds)
    report.at_most("tables built when nothing changed", len(built(idle)), 0)
    report.at_most("tables built after the move", len(built(moved)), 0)
