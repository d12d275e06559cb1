"""Starts spile-sandbox and drives its control API, which docs/reference/sandbox.md describes."""

import csv
import re
import subprocess
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

import requests

from .build import BUILD
from .company import Company, Touched, Where, condition
from .server import until

PROGRAM = BUILD / "bin/spile-sandbox"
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
        replay: Path | None = None,
    ) -> None:
        options = [f"--orders={orders}", f"--seed={seed}", f"--bench-rows={bench_rows}"]
        options += [f"--bench-step={bench_step}", f"--ariba-records={ariba_records}"]
        options += [f"--replay={replay}"] if replay else []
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

    @property
    def other_url(self) -> str:
        """The same system under another host name."""
        return self.url.replace("127.0.0.1", "localhost")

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
        silent: Orders = 0,
        late_seconds: float = 300,
        change_documents: bool = False,
    ) -> dict[str, Any]:
        """Changes so many orders, or the named ones, and returns the keys that it touched."""
        orders = {"insert": insert, "update": update, "delete": delete, "late": late}
        options = {"late_seconds": late_seconds, "change_documents": change_documents}
        return self._post("change", {**orders, "silent": silent, **options})

    def found_company(self, release: str = "ecc", **sizes: int) -> Company:
        """Adds finance and purchasing as on "ecc", "s4_early" or "s4".

        Takes `lines` (of BSEG), `purchase_orders` and `days` of history.
        """
        self._post("finance", {"release": release, **sizes})
        return Company(self._post)

    def insert_rows(self, table: str, *rows: dict[str, str]) -> Touched:
        """This and the next two change an ABAP table and nothing else. Values are stored texts."""
        return self._post("rows/insert", {"table": table, "rows": rows})

    def update_rows(self, table: str, where: Where, **values: str) -> Touched:
        return self._post("rows/update", {"table": table, "where": condition(where), "set": values})

    def delete_rows(self, table: str, where: Where) -> Touched:
        return self._post("rows/delete", {"table": table, "where": condition(where)})

    def archive_rows(self, table: str, where: Where, archiving_object: str) -> Touched:
        """Deletes rows, and records a run in ADMI_RUN."""
        body = {"table": table, "where": condition(where), "object": archiving_object}
        return self._post("rows/archive", body)

    def age_rows(self, table: str, where: Where) -> Touched:
        """Hides rows of a table that has the field _DATAAGING."""
        return self._post("rows/age", {"table": table, "where": condition(where)})

    def change_document(self, object_class: str, object_id: str, **options: Any) -> Touched:
        """Takes `kind`, `transaction`, `late_seconds`; `table`, `key`, `field`, `old`, `new`."""
        return self._post("change-document", {"class": object_class, "id": object_id, **options})

    def forbid(self, table: str, forbidden: bool = True) -> None:
        self._post("authorization", {"table": table, "forbidden": forbidden})

    def snapshot(self, name: str = "") -> None:
        self._post("snapshot", {"name": name})

    def restore(self, name: str = "") -> None:
        """Brings back the data of a snapshot. The clock goes on."""
        self._post("restore", {"name": name})

    def set_system_id(self, system_id: str) -> None:
        """Puts a copy of the system, under another SID, behind the same address."""
        self._post("system", {"id": system_id})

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

    def usage(self, table: str) -> dict[str, int]:
        """What reading a table or set has cost since `reset_stats`."""
        none = dict.fromkeys(("requests", "scanned", "matched", "rows", "cells", "bytes"), 0)
        return dict(self.stats()["tables"].get(table, none))

    def reset_stats(self) -> None:
        self._call("DELETE", "stats")

    def now(self) -> datetime:
        return datetime.fromisoformat(self._call("GET", "clock")["now"])

    def advance(self, seconds: float = 0, *, days: float = 0) -> None:
        """A negative span puts the clock back."""
        self._call("POST", "clock", json={"advance": seconds + days * 86_400})

    def set_clock(self, timestamp: str) -> None:
        self._call("POST", "clock", json={"set": timestamp})

    def set_password(self, password: str = PASSWORD) -> None:
        """Also unlocks the user, and ends all sessions and tokens."""
        self._call("POST", "password", json={"password": password})

    def _post(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        return self._call("POST", path, json=body)

    def _call(
        self, method: str, path: str, fraction: type = float, **arguments: Any
    ) -> dict[str, Any]:
        reply = self._session.request(method, f"{self.url}/sandbox/{path}", **arguments)
        document: dict[str, Any] = reply.json(parse_float=fraction)
        if not reply.ok:
            raise ValueError(document["error"])
        return document
