"""Starts spile-sandbox and drives its control API, which docs/sandbox.md describes."""

import csv
import re
import subprocess
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

import requests

from .server import until

PROGRAM = Path(__file__).resolve().parents[3] / "build/release/bin/spile-sandbox"
STANDIN_SDK = PROGRAM.parents[1] / "lib/libsapnwrfc-standin.so"

V2 = "/sap/opu/odata/sap"
V4 = "/sap/opu/odata4/sap/api_sales/srvd_a2x/sap/api_sales/0001"
C4C = "/sap/c4c/odata/v1/c4codataapi"
TOKEN = "/sap/bc/sec/oauth2/token"

USER, PASSWORD, CLIENT = "EXTRACT", "sandbox", "100"
ARIBA = {
    "realm": "ACME",
    "client_id": "acme-reporting",
    "client_secret": "ariba-secret",
    "api_key": "ariba-key",
}


def _abap(layout: str, part: Callable[[datetime], Any]) -> Callable[[str], Any]:
    """Parses ABAP's dates and times to the microsecond; initial or impossible ones are None."""

    def parse(text: str) -> Any:
        whole, _, fraction = text.partition(".")
        try:
            moment = datetime.strptime(whole, layout)
        except ValueError:
            return None
        return part(moment.replace(microsecond=int(fraction[:6] or 0), tzinfo=UTC))

    return parse


_PARSERS: dict[str, Callable[[str], Any]] = {
    "string": str,
    "boolean": lambda text: text == "true",
    "integer": int,
    "decimal": Decimal,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "datetime": datetime.fromisoformat,
    "timestamp": datetime.fromisoformat,
    "float": float,
    "binary": bytes.fromhex,
    "dats": _abap("%Y%m%d", datetime.date),
    "tims": lambda text: (
        time.fromisoformat(text) if re.fullmatch(r"([01]\d|2[0-3])([0-5]\d){2}", text) else None
    ),
    "stamp": _abap("%Y%m%d%H%M%S", lambda moment: moment),
    "utclong": _abap("%Y-%m-%dT%H:%M:%S", lambda moment: moment),
}

Orders = int | Sequence[str | int]


def dictionary_fields(file: Path) -> list[dict[str, Any]]:
    """Fields for `define_table`, from a CSV file of name, key, type, length and decimals."""
    with file.open(newline="") as lines:
        return [
            row | {"key": bool(row["key"])} | {n: int(row[n]) for n in ("length", "decimals")}
            for row in csv.DictReader(lines)
        ]


class Sandbox:
    """A running sandbox. It ends with the `with` block, or with this process."""

    def __init__(
        self,
        orders: int = 2000,
        seed: int = 1,
        bench_rows: int = 0,
        bench_step: int = 1,
        ariba_records: int = 2000,
    ) -> None:
        options = [f"--orders={orders}", f"--seed={seed}", f"--bench-rows={bench_rows}"]
        options += [f"--bench-step={bench_step}", f"--ariba-records={ariba_records}"]
        self._process = subprocess.Popen(
            [PROGRAM, "--exit-with-stdin", *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        assert self._process.stdout
        self.url: str = self._process.stdout.readline().strip()
        if not self.url:
            raise RuntimeError(f"{PROGRAM} ended with code {self._process.wait()}")
        self._session = requests.Session()
        self._session.trust_env = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._session.close()
        self._process.communicate()

    def source(self, path: str = "", **settings: Any) -> dict[str, Any]:
        """The settings of a source in spile.yaml that reads from here."""
        return {
            "type": "odata",
            "url": self.url + path,
            "client": CLIENT,
            "user": USER,
            "password": PASSWORD,
            **settings,
        }

    def abap_source(self, **settings: Any) -> dict[str, Any]:
        """The same for its ABAP tables, over HTTP."""
        return self.source(type="abap", **settings)

    @property
    def rfc_host(self) -> str:
        """The ASHOST or MSHOST by which the stand-in SDK finds this sandbox."""
        return "sandbox-" + self.url.rpartition(":")[2]

    def define_table(
        self,
        name: str,
        fields: Sequence[dict[str, Any]],
        rows: int | Sequence[dict[str, str]],
        **settings: Any,
    ) -> None:
        """Adds or replaces an ABAP table, with so many generated rows or the given ones."""
        self._call("POST", "table", json={"name": name, "fields": fields, "rows": rows, **settings})

    def rows(
        self, name: str, *columns: str, text: bool = False, client: str = CLIENT
    ) -> list[dict[str, Any]]:
        """The truth about a set or table, in key order: Python values, or their exact `text`.

        ABAP's dates and times stay text in a key.
        """
        query = {"set": name, "columns": ",".join(columns) or None, "client": client}
        reply = self._call("GET", "rows", params=query)
        parsers = {
            c["name"]: str
            if text or (c["key"] and c["type"] in ("dats", "tims"))
            else _PARSERS[c["type"]]
            for c in reply["columns"]
        }
        return [
            {
                column: None if value is None else parse(value)
                for (column, parse), value in zip(parsers.items(), row, strict=True)
            }
            for row in reply["rows"]
        ]

    def change(
        self,
        *,
        insert: Orders = 0,
        update: Orders = 0,
        delete: Orders = 0,
        late: Orders = 0,
        late_seconds: float = 300,
    ) -> dict[str, Any]:
        """Changes so many orders, or the named ones, and returns the keys that it touched."""
        orders = {"insert": insert, "update": update, "delete": delete, "late": late}
        return self._call("POST", "change", json={**orders, "late_seconds": late_seconds})

    def ariba_source(self, **settings: Any) -> dict[str, Any]:
        """The settings of a source that reads the realm. `ariba_second_ms=0` spares the waits."""
        return {"type": "ariba", "url": self.url, "token_url": self.url, **ARIBA, **settings}

    def ariba_records(
        self, template: str, *columns: str, environment: str = "prod"
    ) -> list[dict[str, Any]]:
        """The truth about a view template, as on the wire, with fractions as Decimal."""
        query = {
            "template": template,
            "columns": ",".join(columns) or None,
            "environment": environment,
        }
        return list(self._call("GET", "ariba/records", Decimal, params=query)["records"])

    def ariba_change(self, **counts: int) -> dict[str, Any]:
        """Takes `insert`, `update`, `delete`, `late` and `late_seconds`; returns RequestIds."""
        return self._call("POST", "ariba/change", json=counts)

    def faults(self, **knobs: Any) -> None:
        """Sets these knobs and leaves the others. None turns one off."""
        self._call("POST", "faults", json=knobs)

    def clear_faults(self) -> None:
        self._call("DELETE", "faults")

    def hold(self, matching: str = "", after: int = 0) -> None:
        """Keeps back the answers to requests whose line holds that text, but for the first few."""
        self.faults(hold_matching=matching, hold_after=after)

    def await_held(self, count: int = 1) -> None:
        until(lambda: self.stats()["held"] >= count)

    def release(self, once_held: int = 0) -> None:
        """Lets answers go again, as soon as so many are kept back."""
        self.await_held(once_held)
        self.faults(hold_after=None)
        until(lambda: self.stats()["held"] == 0)

    def stats(self) -> dict[str, Any]:
        return self._call("GET", "stats")

    def reset_stats(self) -> None:
        self._call("DELETE", "stats")

    def now(self) -> datetime:
        return datetime.fromisoformat(self._call("GET", "clock")["now"])

    def advance(self, seconds: float) -> None:
        self._call("POST", "clock", json={"advance": seconds})

    def set_clock(self, timestamp: str) -> None:
        self._call("POST", "clock", json={"set": timestamp})

    def set_password(self, password: str = PASSWORD) -> None:
        """Also unlocks the user, and ends all sessions and tokens."""
        self._call("POST", "password", json={"password": password})

    def _call(
        self, method: str, path: str, fraction: type = float, **arguments: Any
    ) -> dict[str, Any]:
        reply = self._session.request(method, f"{self.url}/sandbox/{path}", **arguments)
        document: dict[str, Any] = reply.json(parse_float=fraction)
        if not reply.ok:
            raise ValueError(document["error"])
        return document
