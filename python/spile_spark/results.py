"""What a run gives back."""

from dataclasses import dataclass, fields
from typing import Any

from spile_spark.program import Reply

# As on the command line, the first of these that occurred stands for all.
CODES_BY_RANK = (77, 1, 2, 75)


@dataclass(frozen=True)
class Table:
    """An entry of `spile run --json`."""

    table: str
    status: str
    how: str | None
    read: int
    inserted: int
    updated: int
    deleted: int
    rescued: int
    version: int | None
    error: str | None


class SpileError(Exception):
    """Something failed. `code` is spile's exit code; `tables` also holds those that succeeded."""

    def __init__(self, message: str, code: int, tables: list[Table]) -> None:
        super().__init__(message)
        self.code = code
        self.tables = tables


def failure(replies: list[Reply], tables: list[Table]) -> SpileError:
    """Tells the first cause for each table, since later steps only report its effects."""
    causes: dict[str, str] = {}
    for reply in replies:
        if reply.error:
            causes.setdefault(reply.error, reply.error)
        for entry in reply.tables:
            if entry["error"]:
                causes.setdefault(entry["table"], f"{entry['table']}: {entry['error']}")
    code = next(code for code in CODES_BY_RANK if any(reply.code == code for reply in replies))
    return SpileError("\n".join(causes.values()), code, tables)


def table_of(entry: dict[str, Any]) -> Table:
    return Table(**{field.name: entry[field.name] for field in fields(Table)})
