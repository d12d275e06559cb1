"""A table of 400,000 rows that RFC_READ_TABLE reads, with a `where` or without."""

from typing import Any

from tests.e2e.support.sandbox import Sandbox

TABLE, ROWS = "ZPOSTINGS", 400_000
WHERE = "KIND <> 'none'"  # It holds for every row, so that the loads are alike.


def define(sandbox: Sandbox) -> None:
    fields: list[dict[str, Any]] = [
        {"name": "MANDT", "type": "CLNT", "key": True},
        {"name": "ID", "type": "CHAR", "length": 10, "key": True},
        {"name": "KIND", "type": "CHAR", "length": 4},
        {"name": "AMOUNT", "type": "CURR", "length": 15, "decimals": 2},
        {"name": "CHANGED", "type": "DEC", "length": 15, "domain": "TZNTSTMPS"},
    ]
    sandbox.define_table(TABLE, fields, ROWS)


def project(sandbox: Sandbox, **settings: Any) -> dict[str, Any]:
    return {
        "sources": {"ecc": sandbox.abap_source(reader="read_table")},
        "jobs": {"bench": {"source": "ecc", "tables": {TABLE: settings}}},
    }
