"""Runs spile again and again in one project, and tells what each run cost."""

import json
import os
import resource
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.harness import SPILE, Failure, empty_folder


@dataclass(frozen=True)
class Run:
    tables: list[dict[str, Any]]
    seconds: float
    cpu_seconds: float
    stderr: str

    def total(self, *counts: str) -> int:
        return sum(table[count] for table in self.tables for count in counts)

    @property
    def changes(self) -> int:
        return self.total("inserted", "updated", "deleted")


def start_project(project: dict[str, Any], folder: Path) -> None:
    empty_folder(folder)
    (folder / "spile.yaml").write_text(json.dumps(project))  # JSON is YAML.


def spile(folder: Path, *arguments: str, env: dict[str, str] | None = None) -> Run:
    """Runs a command that reports on tables. It must succeed."""
    cpu, start = _cpu_of_children(), time.perf_counter()
    done = subprocess.run(
        [SPILE, *arguments, "--json"],
        cwd=folder,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise Failure(f"spile {arguments[0]} failed: {done.stderr[-2000:]}{done.stdout[:500]}")
    return Run(json.loads(done.stdout)["tables"], seconds, _cpu_of_children() - cpu, done.stderr)


def files_in(folder: Path) -> set[Path]:
    return {path for path in folder.rglob("*") if path.is_file()}


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
