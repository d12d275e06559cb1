"""Calls the spile program, on the driver or in a task."""

import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyspark import SparkFiles

INTERRUPTED = 130
UNPACKED = "spile-package"  # The folder into which Spark unpacks the archive.


@dataclass(frozen=True)
class Reply:
    """A command's exit code and JSON document."""

    code: int
    tables: list[dict[str, Any]]
    error: str | None


@dataclass(frozen=True)
class Program:
    """The command `path`, or else the program in the archive that Spark has unpacked."""

    path: str | None
    env: Mapping[str, str]

    def call(self, arguments: Sequence[str], scratch: str) -> Reply:
        """Raises if the program did not run to its end, so that Spark tries a task again."""
        done = subprocess.run(
            [self._locate(), arguments[0], "--json", *arguments[1:]],
            env={**os.environ, **self.env, "TMPDIR": scratch},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            check=False,
        )
        if done.returncode == INTERRUPTED or not done.stdout:
            raise RuntimeError(f"spile {arguments[0]} ended with {done.returncode}; see its stderr")
        document = json.loads(done.stdout)
        return Reply(done.returncode, document.get("tables", []), document.get("error"))

    def _locate(self) -> str:
        if self.path is not None:
            return self.path
        (program,) = Path(SparkFiles.get(UNPACKED)).glob("*/bin/spile")
        return str(program)
