"""100 changed rows into 3 million of 40 columns, with `deletion_vectors: true`."""

import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import polars

from bench.harness import SPILE, Failure, Report, empty_folder
from bench.lines import SERVICE, copied_lines, copy_lines
from tests.e2e.support.sandbox import Sandbox

ROWS = 3_000_000
CHANGED = 100


def run(report: Report, folder: Path) -> None:
    with Sandbox(bench_rows=ROWS) as sandbox:
        copy_lines(sandbox, ROWS, folder / "stored", runs=1)
    seconds = {}
    for name, step in ("neighbouring", 1), ("scattered", ROWS // CHANGED):
        # Under another seed, the same keys have other values.
        with Sandbox(seed=2, bench_rows=CHANGED, bench_step=step) as sandbox:
            copy_lines(sandbox, CHANGED, folder / "changes", runs=1)
            seconds[name] = min(merge(sandbox, folder / "stored", folder / name) for _ in range(3))
        check(copied_lines(folder / name), copied_lines(folder / "changes").collect())
        written = size(folder / name / "lake") - size(folder / "stored/lake")
        report.ratio(f"{name} keys: CPU seconds", seconds[name])
        report.at_most(f"{name} keys: MB written", written / 1e6, 5)
    report.at_most(
        "CPU, scattered to neighbouring", seconds["scattered"] / seconds["neighbouring"], 2
    )


def merge(sandbox: Sandbox, stored: Path, folder: Path) -> float:
    """The CPU seconds of an incremental `spile run`. The source has only the changed rows."""
    table = {"watermark": "LastChangeDateTime", "deletes": "keep"}
    project = {
        "sources": {"s4": sandbox.source(SERVICE)},
        "destinations": {"lake": {"type": "delta", "path": "lake", "deletion_vectors": True}},
        "jobs": {"bench": {"source": "s4", "tables": {"Lines": table}}},
    }
    empty_folder(folder)
    shutil.copytree(stored / "lake", folder / "lake", copy_function=os.link)
    (folder / "spile.yaml").write_text(json.dumps(project))
    cpu_seconds(folder, "position", "set", "bench.Lines", "2000-01-01T00:00:00Z")
    return cpu_seconds(folder, "run")


def cpu_seconds(folder: Path, *arguments: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([SPILE, *arguments], cwd=folder, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != 0:
        raise Failure(done.stderr)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def check(table: polars.LazyFrame, changes: polars.DataFrame) -> None:
    keys = table.select("ID").collect()["ID"]
    changed = table.filter(polars.col("ID").is_in(changes["ID"].implode())).collect()
    if (keys.len(), keys.n_unique()) != (ROWS, ROWS):
        raise Failure(f"the table has {keys.len()} rows with {keys.n_unique()} keys, not {ROWS}")
    if not changed.sort("ID").equals(changes.sort("ID")):
        raise Failure("the changed rows differ from the source's")


def size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
