"""Gives a project's table chosen rows, through a scripted OData service."""

import base64
import json
import math
from datetime import date, datetime
from decimal import Decimal

import pyarrow
from pyarrow import types
from support.history import TIMES, current
from support.odata_server import edmx, page

_EDM = {
    pyarrow.string(): "String",
    pyarrow.bool_(): "Boolean",
    pyarrow.int8(): "Int16",
    pyarrow.int16(): "Int16",
    pyarrow.int32(): "Int32",
    pyarrow.int64(): "Int64",
    pyarrow.float32(): "Single",
    pyarrow.float64(): "Double",
    pyarrow.binary(): "Binary",
    pyarrow.date32(): 'DateTime sap:display-format="Date"',
    pyarrow.timestamp("us", "UTC"): "DateTimeOffset",
}

# The table's settings for each way of writing. Rows count their changes in N.
METHODS = {
    "replace": {},
    "append": {"watermark": "N", "write": "append"},
    "merge": {"watermark": "N"},
    "history": {"watermark": "N", "write": "history"},
}


PLAIN = {"K": pyarrow.int32(), "N": pyarrow.int32(), "V": pyarrow.string()}


def plain(*rows):
    """Rows of the columns `PLAIN`, from tuples."""
    return [dict(zip(PLAIN, row, strict=True)) for row in rows]


def counts(report):
    return report["inserted"], report["updated"], report["deleted"]


def output(project, *command, code=0):
    """What a command prints as JSON."""
    return json.loads(project.spile(*command, "--json", code=code).stdout)


def _edm(arrow_type):
    if types.is_decimal(arrow_type):
        return f'Decimal Precision="{arrow_type.precision}" Scale="{arrow_type.scale}"'
    return _EDM[arrow_type]


def _wire(value):
    match value:
        case bytes():
            return base64.b64encode(value).decode()
        case datetime():
            return value.isoformat()
        case date():
            return f"{value.isoformat()}T00:00:00"
        case Decimal():
            return f"{value:f}"
        case float() if not math.isfinite(value):
            return "NaN" if math.isnan(value) else "INF" if value > 0 else "-INF"
    return value


def _escaped(name):
    return name.replace("&", "&amp;").replace("<", "&lt;").replace('"', "&quot;")


class Feed:
    """Feeds `table` of a destination. The service ignores filters, so spile tests them itself."""

    def __init__(self, project, service, destination, table="sales.S"):
        self.project, self.service, self.destination = project, service, destination
        self.table = table
        self.columns = {}
        self.source = {}  # More settings of the source.
        self.is_history = False

    def offer(self, columns, rows, method="replace", **settings):
        """`columns` maps names to Arrow types. K is the key, and `rows` are in its order."""
        wire = [{name: _wire(row.get(name)) for name in columns} for row in rows]

        def answer(request):
            some = wire[int(request.query.get("$skip", 0)) :]
            return page(some[: int(request.query.get("$top", len(wire)))])

        properties = {_escaped(name): _edm(arrow_type) for name, arrow_type in columns.items()}
        self.service.serve(edmx(properties), answer, len(rows))
        self.columns = columns
        tiny = {name: "tinyint" for name in columns if columns[name] == pyarrow.int8()}
        table = {"object": "S"} | METHODS[method] | ({"types": tiny} if tiny else {}) | settings
        self.is_history = table.get("write") == "history"
        source = {"type": "odata", "url": self.service.url, "user": "u", "password": "s3cret"}
        configure(self.project, source | self.source, self.destination, {self.table: table})

    def load(self, columns, rows, method="replace", *options, code=0, **settings):
        """Offers the rows and runs. Returns the table's report."""
        self.offer(columns, rows, method, **settings)
        return self.project.run(*options, code=code)[self.table]

    def stored(self, suffix=""):
        """The current rows as another program reads them, in the order of K and N."""
        if self.is_history and not suffix:
            rows = current(self.versions())
        else:
            rows = self.destination.read(self.table + suffix, self.columns)
        return sorted(rows, key=lambda row: (row["K"], row.get("N")))

    def versions(self, **more_columns):
        """All rows of a history with their times, in the order of K and time."""
        times = dict.fromkeys(TIMES, pyarrow.timestamp("us", "UTC"))
        rows = self.destination.read(self.table, self.columns | more_columns | times)
        return sorted(rows, key=lambda row: (row["K"], row["_valid_from"]))


def configure(project, source, destination, tables):
    """Writes a project whose `tables`, by `JOB.TABLE`, go from the source `s` to `destination`."""
    jobs = {}
    for name, settings in tables.items():
        job, table = name.split(".")
        jobs.setdefault(job, {"source": "s", "tables": {}})["tables"][table] = settings
    destinations = {"there": destination.settings()}
    project.write({"sources": {"s": source}, "destinations": destinations, "jobs": jobs})
