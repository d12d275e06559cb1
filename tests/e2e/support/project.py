"""A project folder, and the real program working in it."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import polars
import yaml
from deltalake import DeltaTable

from .build import BUILD

CHECKOUT = Path(__file__).resolve().parents[3]
SPILE = BUILD / "bin/spile"
TIMEOUT_SECONDS = 120
SANDBOX_LOGON = {"client": "100", "user": "EXTRACT", "password": "sandbox"}


class Project:
    """A `table` is `JOB.TABLE`, or the name of a table of the job `sales`."""

    def __init__(self, folder):
        self.folder = folder
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            with process:
                process.kill()

    def write(self, content, name="spile.yaml"):
        """Writes a file of the project from text, or from a dict as YAML."""
        if not isinstance(content, str):
            content = yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8", newline="")

    def configure(self, url, tables, **source_settings):
        """Writes the source `s4` and the job `sales`. A setting of None is left out."""
        source = {"type": "odata", "url": url} | SANDBOX_LOGON | source_settings
        source = {key: value for key, value in source.items() if value is not None}
        self.write(
            {"sources": {"s4": source}, "jobs": {"sales": {"source": "s4", "tables": tables}}}
        )

    def spile(self, *args, code=0, env=None):
        """Runs the program to its end, and checks its exit code unless `code` is None."""
        done = subprocess.run(
            **self._invocation(args, env), capture_output=True, timeout=TIMEOUT_SECONDS
        )
        assert code in (None, done.returncode), (
            f"spile {' '.join(map(str, args))} exited {done.returncode}, not {code}:\n"
            f"{done.stderr}{done.stdout[:2000]}"
        )
        return done

    def start(self, *args, env=None):
        """Starts the program with its output piped. It is killed when the test ends."""
        process = subprocess.Popen(
            **self._invocation(args, env), stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        self._started.append(process)
        return process

    def run(self, *args, code=0, env=None):
        """The tables of `run --json` by name. Those of `sales` also answer to their short name."""
        done = self.spile("run", "--json", *args, code=code, env=env)
        return _Tables((entry["table"], entry) for entry in json.loads(done.stdout)["tables"])

    def path(self, table):
        return self.folder.joinpath("lake", *_full_name(table).split("."))

    def read(self, table):
        return polars.read_delta(str(self.path(table))).to_dicts()

    def saved_rows(self):
        """How many rows the slices of an unfinished load have saved."""
        rows = 0
        for path in self.folder.rglob("slice-*.json"):
            with contextlib.suppress(FileNotFoundError):
                rows += sum(part["rows"] for part in json.loads(path.read_text())["parts"])
        return rows

    def version(self, table):
        return DeltaTable(self.path(table)).version()

    def _invocation(self, args, env):
        return {
            "args": [SPILE, *map(str, args)],
            "cwd": self.folder,
            "env": os.environ | (env or {}),
            "stdin": subprocess.DEVNULL,
            "encoding": "utf-8",
        }


class _Tables(dict):
    def __missing__(self, table):
        if "." in table:
            raise KeyError(table)
        return self[_full_name(table)]


def _full_name(table):
    return table if "." in table else f"sales.{table}"
