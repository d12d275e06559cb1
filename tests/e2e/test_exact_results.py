"""Values and results that a database or its driver would change without a word."""

import duckdb
import pyarrow
import pytest
from support.destinations.duckdb_file import DuckDbFile
from support.destinations.postgres_database import PostgresDatabase
from support.destinations.snowflake_standin import SnowflakeStandIn
from support.feed import PLAIN, Feed, plain
from support.lake import sql

FLOATS = {
    "K": pyarrow.int32(),
    "N": pyarrow.int32(),
    "D": pyarrow.float64(),
    "F": pyarrow.float32(),
}


def on(*kinds):
    return pytest.mark.parametrize("feed", kinds, ids=[kind.name for kind in kinds], indirect=True)


@pytest.fixture
def feed(project, service, request):
    return Feed(project, service, request.param(request))


def floats(version, values):
    return [{"K": key, "N": version, "D": value, "F": value} for key, value in enumerate(values)]


def signed(rows):
    return [(repr(row["D"]), repr(row["F"])) for row in rows]


@on(DuckDbFile, PostgresDatabase, SnowflakeStandIn)
@pytest.mark.parametrize("rest", [[], [1.5], [0.0] * 300 + [1.5] * 300], ids=len)
def test_a_zero_keeps_its_sign(feed, rest):
    for version, zero in enumerate([0.0, -0.0, 0.0], 1):
        rows = floats(version, [zero]) + floats(1, [zero, *rest])[1:]
        feed.load(FLOATS, rows, "merge")
        assert signed(feed.stored()) == signed(rows)


@on(DuckDbFile)
def test_a_sign_that_duckdb_cannot_store_stops_the_run(feed):
    feed.load(FLOATS, floats(1, [0.0, 0.0]), "merge")
    error = feed.load(FLOATS, floats(2, [0.0, -0.0]), "merge", code=1)["error"]
    assert "-0.0 in D at K=1" in error
    assert feed.stored() == floats(1, [0.0, 0.0])


@on(PostgresDatabase)
@pytest.mark.parametrize("method", ["replace", "merge"])
def test_a_row_that_is_too_big_for_postgres_is_named(feed, method):
    texts = {f"T{number}": f"{number:020}" for number in range(475)}
    columns = PLAIN | dict.fromkeys(texts, pyarrow.string())
    rows = plain((1, 1, "a"), (2, 1, "b" * 9000), (3, 1, "c"), (4, 1, "d"))
    feed.load(columns, rows, method)
    rows[2] |= texts | {"N": 2}
    error = feed.load(columns, rows, method, code=1)["error"]
    assert "K=3" in error and "fewer `columns`" in error


@on(SnowflakeStandIn)
@pytest.mark.parametrize(("marker", "kept"), [('"C0"', 2), ('"C0"', 0), ("ordinal_position", 0)])
def test_a_result_that_snowflakes_driver_cuts_short(feed, marker, kept):
    feed.load(PLAIN, plain((1, 1, "a"), (2, 1, "b"), (3, 1, "c")), "append")
    feed.destination.account.most_rows = lambda statement: (
        kept if marker in statement and "count(*)" not in statement else None
    )
    for command in (["sql", "FROM sales.S"], ["run", "--full"]):
        assert "cut a result short" in feed.project.spile(*command, code=1).stderr
    assert len(feed.stored()) == 3


def test_sql_prints_every_type_as_its_value(project):
    project.write("sources: {}")
    values = [
        f"{2**128 - 1}::UHUGEINT",
        f"{2**127}::UHUGEINT",
        f"'{-(2**127)}'::HUGEINT",
        f"{2**127 - 1}::HUGEINT",
        f"{2**64 - 1}::UBIGINT",
        f"'{10**50}'::BIGNUM",
        "'10110'::BIT",
        f"[{2**128 - 1}::UHUGEINT]",
        "'12:00:00+05:30'::TIMETZ",
        "DATE '100000-01-02'",
        "INTERVAL 14 MONTH",
        "'b'::ENUM('a', 'b')",
        "[1.50]::DECIMAL(5,2)[]",
    ]
    [expected] = duckdb.sql(
        f"SELECT {', '.join(f'({value})::TEXT' for value in values)}"
    ).fetchall()
    assert sql(project, f"SELECT {', '.join(values)}") == [list(expected)]
