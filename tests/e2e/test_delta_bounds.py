"""Filters of readers that trust a Delta table's statistics."""

import json
import math
import operator
from datetime import UTC, date, datetime
from decimal import Decimal

import polars
import pyarrow
import pyarrow.compute
import pytest
from deltalake import DeltaTable
from support import ariba_server
from support.destinations.local_delta import LocalDelta
from support.feed import Feed, configure

INTEGER, TEXT, DOUBLE = pyarrow.int32(), pyarrow.string(), pyarrow.float64()
COMPARISONS = {"=": operator.eq, ">": operator.gt, "<": operator.lt, ">=": operator.ge}
END = datetime(9999, 12, 31, 23, 59, 59, 999999, UTC)

BOUNDED = {
    "Double": (DOUBLE, [0.5, 4.0, 8.5]),
    "Extremes": (DOUBLE, [-1.7976931348623157e308, 5e-324, 0.1 + 0.2]),
    "Zero": (DOUBLE, [0.0, 0.0, None]),
    "Float": (pyarrow.float32(), [pyarrow.scalar(0.1, "float32").as_py(), 1.5, 2.0**100]),
    "Until": (
        pyarrow.timestamp("us", "UTC"),
        [END.replace(2024), END.replace(microsecond=999001), END],
    ),
    "Day": (pyarrow.date32(), [date(1, 1, 1), None, date(9999, 12, 31)]),
    "Long": (TEXT, ["a" * 5000, "m", "ü" * 5000]),
    "Wide": (pyarrow.decimal128(38, 2), [Decimal("-0.01"), None, Decimal("9" * 36 + ".01")]),
    "Empty": (DOUBLE, [None, None, None]),
}


@pytest.fixture
def feed(project, service, request):
    return Feed(project, service, LocalDelta(request))


def load(feed, cases, count):
    columns = {"K": INTEGER, "N": INTEGER} | {name: kind for name, (kind, _) in cases.items()}
    rows = [
        {"K": key, "N": key} | {name: values[key] for name, (_, values) in cases.items()}
        for key in range(count)
    ]
    feed.load(columns, rows, "merge")
    return rows


def check_filters(feed, rows):
    path = feed.destination.folder / "sales/S"
    table = DeltaTable(path)
    for name in rows[0]:
        present = [row for row in rows if row[name] is not None]
        for value in (row[name] for row in present if row[name] == row[name]):
            for sign, holds in COMPARISONS.items():
                found = table.to_pyarrow_table(filters=[(name, sign, value)])["K"].to_pylist()
                expected = [row["K"] for row in present if holds(row[name], value)]
                assert sorted(found) == expected, (name, sign, str(value)[:40])
            found = polars.scan_delta(str(path)).filter(polars.col(name) == value).collect()
            assert len(found) == sum(row[name] == value for row in present), name
    return table


def test_floats_the_end_of_time_and_long_text_have_bounds(feed):
    check_filters(feed, load(feed, BOUNDED, 2))
    table = check_filters(feed, load(feed, BOUNDED, 3))
    files = pyarrow.table(table.get_add_actions(flatten=True))
    assert max(files["max.Double"].to_pylist()) == 8.5


@pytest.mark.parametrize("odd", [math.nan, math.inf, -math.inf])
def test_a_file_with_a_value_beyond_bounds_has_none(feed, odd):
    cases = {"Double": (DOUBLE, [0.5, odd, 8.5])}
    check_filters(feed, load(feed, cases, 2))
    check_filters(feed, load(feed, cases, 3))


def test_a_null_struct_is_found(project, realm, request):
    lake = LocalDelta(request)
    realm.schema = ariba_server.typed({"Id": "string", "Sum": {"Unit": "string"}})
    realm.pages = [ariba_server.page([{"Id": "1", "Sum": {"Unit": "EUR"}}, {"Id": "2"}])]
    table = {"mode": "incremental", "from": "2024-01-01", "to": "2024-02-01"}
    configure(project, realm.source(), lake, {"spend.V": table})
    project.run()
    field = pyarrow.compute.field
    for test, found in (field("Sum").is_null(), "2"), (field("Sum", "Unit") == "EUR", "1"):
        rows = DeltaTable(lake.folder / "spend/V").to_pyarrow_table(filters=test)
        assert rows["Id"].to_pylist() == [found]


def test_maintain_gives_bounds_to_files_that_lack_some(feed):
    rows = load(feed, {"Double": BOUNDED["Double"]}, 3)
    commit = feed.destination.folder / f"sales/S/_delta_log/{0:020}.json"
    lines = [json.loads(line) for line in commit.read_text().splitlines()]
    [add] = [line["add"] for line in lines if "add" in line]
    statistics = json.loads(add["stats"])
    for end in ("minValues", "maxValues"):
        statistics[end].pop("Double", None)
    add["stats"] = json.dumps(statistics)
    commit.write_text("\n".join(map(json.dumps, lines)))
    feed.project.spile("maintain")
    feed.project.spile("maintain")
    assert check_filters(feed, rows).version() == 1
