"""What the contract suite needs of a destination."""

import json
import uuid
from contextlib import ExitStack
from datetime import date, datetime
from decimal import Decimal

import pyarrow
import pytest
from pyarrow import types

_RUNNING = pytest.StashKey[dict]()


def shared(request, server):
    """The one instance of the context manager `server()`, which lasts until the tests end."""
    running = request.config.stash.setdefault(_RUNNING, {})
    if server not in running:
        stack = ExitStack()
        request.config.add_cleanup(stack.close)
        running[server] = stack.enter_context(server())
    return running[server]


class Kind:
    """An empty destination for one test. Several projects may write to it.

    A kind that needs a server gets it in its `__init__`, from `shared` or from a fixture.
    """

    name = ""
    merges = True
    retypes = True  # Whether a column can take another type, or more decimals.

    def __init__(self, request):
        self.folder = request.getfixturevalue("tmp_path") / "destination"
        self.unique = f"t{uuid.uuid4().hex[:12]}"  # For a bucket, a container or a database.

    def settings(self):
        """Its entry under `destinations`."""
        raise NotImplementedError

    def fetch(self, job, table):
        """A table's rows as dicts, read by a client that shares no code with spile."""
        raise NotImplementedError

    def has(self, job, table):
        """Whether there is a table to `fetch`. Only the simulation asks."""
        raise NotImplementedError

    def column(self, name):
        """What `fetch` calls a column."""
        return name

    def decode(self, value, arrow_type):
        """The Python value that a fetched one, not None, stands for. See `from_text`."""
        return value

    def read(self, table, columns):
        """`columns`, a dict of Arrow types, of the table `JOB.TABLE`."""

        def cell(row, name):
            value = row[self.column(name)]
            return None if value is None else self.decode(value, columns[name])

        return [
            {name: cell(row, name) for name in columns} for row in self.fetch(*table.split("."))
        ]


def from_text(text, arrow_type):
    """Parses plain digits, `true`, ISO 8601, hex, or for nested values JSON that holds those."""
    nested = types.is_nested(arrow_type)
    return _typed(json.loads(text, parse_float=str, parse_int=str) if nested else text, arrow_type)


def _typed(value, arrow_type):
    if value is None or isinstance(value, bool):
        return value
    if types.is_struct(arrow_type):
        return {field.name: _typed(value.get(field.name), field.type) for field in arrow_type}
    if types.is_list(arrow_type):
        return [_typed(element, arrow_type.value_type) for element in value]
    parsers = {
        types.is_string: str,
        types.is_boolean: {"true": True, "false": False}.__getitem__,
        types.is_integer: int,
        types.is_floating: lambda text: pyarrow.scalar(float(text), arrow_type).as_py(),
        types.is_decimal: Decimal,
        types.is_date: date.fromisoformat,
        types.is_timestamp: datetime.fromisoformat,
        types.is_binary: bytes.fromhex,
    }
    return next(parse for fits, parse in parsers.items() if fits(arrow_type))(value)
