"""A running `spile serve`, and its API."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import requests

from .build import BUILD

PROGRAM = BUILD / "bin/spile"


def until[T](probe: Callable[[], T], seconds: float = 60) -> T:
    """The first true value of `probe`."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


class Server:
    """Listens on a free port of 127.0.0.1, and ends with the `with` block."""

    def __init__(
        self, folder: Path, *options: str, env: dict[str, str] | None = None, port: int = 0
    ) -> None:
        variables = {name: value for name, value in os.environ.items() if name != "SPILE_TOKEN"}
        variables.update(env or {})
        self._log = folder.parent / "serve.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [PROGRAM, "serve", "--project", folder, "--port", str(port), *options],
                env=variables,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        assert self.process.stdout
        self.printed: str = self.process.stdout.readline().strip()
        assert self.printed, self.log()
        self.url, _, self.token = self.printed.partition("#token=")
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = f"Bearer {self.token}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.session.close()
        self.process.terminate()
        self.process.communicate()

    def log(self) -> str:
        return self._log.read_text()

    def children(self) -> list[int]:
        """The ids of its child processes."""
        found = []
        for file in Path("/proc").glob("[0-9]*/stat"):
            try:
                parent = file.read_text().rpartition(")")[2].split()[1]
            except OSError:
                continue
            if int(parent) == self.process.pid:
                found.append(int(file.parent.name))
        return found

    def call(self, method: str, path: str, body: Any = None, status: int = 200) -> Any:
        """The reply's JSON, or the message of the error that `status` expects."""
        reply = self.session.request(method, f"{self.url}api/{path}", json=body, timeout=120)
        assert reply.status_code == status, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if status == 200 else reply.json()["error"]["message"]

    def get(self, path: str, status: int = 200) -> Any:
        return self.call("GET", path, None, status)

    def post(self, path: str, status: int = 200, **body: Any) -> Any:
        return self.call("POST", path, body, status)

    def put(self, path: str, status: int = 200, **body: Any) -> Any:
        return self.call("PUT", path, body, status)

    def ended(self, run: dict[str, Any]) -> Any:
        def probe() -> Any:
            now = self.get(f"runs/{run['id']}")
            return now["status"] not in ("queued", "running", "cancelling") and now

        return until(probe)

    def run(self, job: str, **options: Any) -> Any:
        return self.ended(self.post("runs", job=job, **options))

    def runs(self, *statuses: str) -> list[Any]:
        """Oldest first."""
        runs = reversed(self.get("runs")["runs"])
        return [run for run in runs if not statuses or run["status"] in statuses]

    def table(self, name: str) -> Any:
        """Its line of the overview, once that has loaded."""

        def probe() -> Any:
            tables = self.get("overview")["tables"]
            return [t for t in tables if t["table"] == name and t["state"] != "loading"]

        return until(probe)[0]
