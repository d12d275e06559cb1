"""Work that is left to a database, or spared: it must change no answer and hide no harm."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import batched

import duckdb
import pyarrow
import pytest
from support.destinations.duckdb_file import DuckDbFile
from support.destinations.postgres_database import PostgresDatabase
from support.destinations.snowflake_standin import SnowflakeStandIn
from support.feed import PLAIN, Feed, configure, counts, output, plain
from support.relay import Relay
from support.sandbox import Sandbox
from support.server import Server, until
from support.truth import orders

COLUMNS = PLAIN | {
    "Plain": pyarrow.string(),
    "Sum": pyarrow.decimal128(5, 2),
    "Ratio": pyarrow.float64(),
    "Flag": pyarrow.bool_(),
    "Day": pyarrow.date32(),
    "Seen": pyarrow.timestamp("us", "UTC"),
}
TEXTS = ["a!", "B", "a\0", None, "a ", "it's \\", "a\u2400", "ä", "a%", "a"]
ROWS = [
    {"K": k, "N": k % 3, "V": text, "Plain": "bAaB_%\\éZ"[k] if k < 9 else None}
    | {"Sum": Decimal(k) / 2 if k else None, "Ratio": k / 10, "Flag": [True, False, None][k % 3]}
    | {"Day": date(2024, 1, k + 1) if k != 4 else None, "Seen": datetime(2024, 1, 1, k, tzinfo=UTC)}
    for k, text in enumerate(TEXTS)
]

CONDITIONS = [
    "true",
    "K > 99",
    "N = 1 OR Sum >= 3.505",
    "K = '1.5'",
    "Sum = '0.504'",
    "V < 'a!'",
    "V LIKE 'a_' AND K > 1",
    "V <> 'a\u2400'",
    "Plain > 'Z' AND Plain NOT LIKE '\\'",
    "contains(Plain, '%') OR Plain LIKE 'a'",
    "Ratio > 0.3",
    "NOT Flag",
    "Day IS NULL OR Day < '2024-01-03'",
    "Day < '2024-01-03 10:00'",
    "Seen >= '2024-01-01T07:00:00Z'",
    "N = 2 AND length(V) = 2",
]
QUERIES = [
    *(f"SELECT count(*) FROM sales.S WHERE {condition}" for condition in CONDITIONS),
    *(
        f"SELECT K FROM sales.S WHERE {condition} ORDER BY K DESC LIMIT 2"
        for condition in CONDITIONS
    ),
    *(f"SELECT K FROM sales.S ORDER BY {by}, K LIMIT 3" for by in ("V", "Plain", "Sum DESC")),
    "SELECT K FROM sales.S ORDER BY Ratio DESC LIMIT 2 OFFSET 3",
    "SELECT K FROM sales.S ORDER BY Day NULLS FIRST LIMIT 2",
    "SELECT -K AS K FROM sales.S ORDER BY K LIMIT 2",
    "SELECT K FROM (SELECT * REPLACE (-K AS K) FROM sales.S ORDER BY K LIMIT 2)",
    "SELECT count(*) FROM (FROM sales.S WHERE V < 'a!' LIMIT 3)",
    "SELECT count(*) FROM (FROM sales.S LIMIT 0)",
    "SELECT count(*) FROM (SELECT DISTINCT N // 2 FROM sales.S LIMIT 2)",
    "SELECT sum(K)::INT FROM sales.S LIMIT 1",
    "SELECT count(*) OVER () FROM sales.S LIMIT 1",
    "SELECT count(Sum) FROM sales.S",
    "SELECT count(*) FROM sales.S GROUP BY N ORDER BY N",
    "SELECT count(*) FROM sales.S HAVING max(K) = 9",
]


def on(*kinds):
    return pytest.mark.parametrize("database", kinds, ids=[k.name for k in kinds], indirect=True)


@pytest.fixture
def database(request):
    kind = request.param(request)
    kind.folder.mkdir()
    return kind


@pytest.fixture
def feed(project, service, database):
    return Feed(project, service, database)


@on(SnowflakeStandIn)
def test_snowflake_takes_a_limit_and_a_count(feed, database):
    feed.load(COLUMNS, ROWS)
    query = "SELECT K FROM sales.S WHERE V LIKE 'a_' ORDER BY Sum DESC LIMIT 2"
    assert output(feed.project, "sql", query) == [{"K": 8}, {"K": 6}]
    assert any(text.endswith("NULLS LAST LIMIT 2") for text in database.account.statements)
    assert output(feed.project, "sql", "SELECT count(*) n FROM sales.S WHERE Flag") == [{"n": 4}]


@on(PostgresDatabase, DuckDbFile)
def test_limits_and_counts_give_what_duckdb_gives_on_all_rows(feed):
    # A query that names a table twice fetches it whole. With several tables, fewer commands do.
    tables = {f"sales.t{number}": {"object": "S"} for number in range(6)}
    source = {"type": "odata", "url": feed.service.url, "user": "u", "password": "s3cret"}
    feed.offer(COLUMNS, ROWS)
    configure(feed.project, source, feed.destination, tables)
    feed.project.run()
    found = {}
    for some in batched(QUERIES, len(tables)):
        queries = (
            query.replace("sales.S", name) for query, name in zip(some, tables, strict=False)
        )
        lists = ", ".join(f"(SELECT list(n)::TEXT FROM ({query}) q(n))" for query in queries)
        (row,) = output(feed.project, "sql", f"SELECT {lists}")
        found.update(zip(some, (json.loads(text or "[]") for text in row.values()), strict=True))

    truth = duckdb.connect()
    truth.register("rows", pyarrow.Table.from_pylist(ROWS, pyarrow.schema(COLUMNS)))
    truth.execute("SET TimeZone = 'UTC'; CREATE SCHEMA sales; CREATE TABLE sales.S AS FROM rows")
    expected = {query: [n for (n,) in truth.execute(query).fetchall()] for query in QUERIES}
    assert found == expected


@on(PostgresDatabase)
def test_little_is_fetched_for_a_limit_a_count_or_a_few_changes(project, database):
    with Sandbox(orders=20_000) as sandbox, Relay(database.server.port) as relay:
        database.settings().update(port=relay.port, sslmode="disable")
        tables = {"sales.orders": orders(watermark="LastChangeDateTime")}
        configure(project, sandbox.source(), database, tables)
        project.run()
        keys = [row["SalesOrder"] for row in sandbox.rows("A_SalesOrder", "SalesOrder")]
        relay.bytes = 0
        last = output(project, "sql", "FROM sales.orders ORDER BY SalesOrder DESC LIMIT 2")
        assert [row["SalesOrder"] for row in last] == [keys[-1], keys[-2]]
        count = "SELECT count(*) AS n FROM sales.orders WHERE SalesOrder LIKE '00%'"
        assert output(project, "sql", count) == [{"n": len(keys)}]
        with Server(project.folder) as server:
            shown = server.post("sql", sql="FROM sales.orders", limit=3)
        assert (len(shown["rows"]), shown["truncated"]) == (3, True)
        sandbox.change(insert=2, update=3)
        assert counts(project.run()["orders"]) == (2, 3, 0)
        assert relay.bytes < len("".join(keys)) / 2


@on(PostgresDatabase)
def test_a_large_table_is_counted_only_on_a_sign_of_change_or_after_a_day(project, database):
    def settle():
        """A session's statistics are complete when it has ended."""
        others = (
            "SELECT 1 FROM pg_stat_activity WHERE application_name = 'spile' AND usename = user"
        )
        until(lambda: not database.execute(others))

    def rows():
        settle()
        return output(project, "status")[0]["rows"]

    def age_the_count():
        aged = "jsonb_set(state::jsonb, '{last_count,at}', '0')"
        database.execute(f"UPDATE sales._spile_tables SET state = {aged}")

    def delete_one(unseen=False):
        with database.server.connect(database.unique) as admin:
            admin.execute(f"SET track_counts = {not unseen}")
            admin.execute(
                "DELETE FROM sales.orders WHERE ctid = (SELECT min(ctid) FROM sales.orders)"
            )
            admin.execute("SELECT pg_stat_force_next_flush()")

    with Sandbox(orders=12_000) as sandbox:
        table = orders(watermark="LastChangeDateTime", columns=["SalesOrder", "LastChangeDateTime"])
        configure(project, sandbox.source(), database, {"sales.orders": table})
        project.run()
        sandbox.change(insert=5, delete=2)
        settle()
        project.run()
        delete_one(unseen=True)
        assert rows() == 12_003
        age_the_count()
        assert rows() == 12_002
        assert "--full" in project.run(code=1)["orders"]["error"]

        project.run("--full")
        settle()
        delete_one()
        assert rows() == 12_002
        assert "--full" in project.run(code=1)["orders"]["error"]

        project.run("--full")
        database.execute("TRUNCATE sales.orders")
        assert rows() == 0
        assert "--full" in project.run(code=1)["orders"]["error"]


@on(PostgresDatabase, DuckDbFile)
def test_a_merge_keeps_the_values_of_a_users_column(feed, database):
    feed.load(PLAIN, plain((1, 1, "a"), (2, 1, "b")), "merge")
    database.execute("ALTER TABLE sales.S ADD COLUMN mine INT")
    database.execute("UPDATE sales.S SET mine = 7")
    assert counts(feed.load(PLAIN, plain((1, 2, "A"), (2, 1, "b")), "merge")) == (0, 1, 0)
    assert database.execute("SELECT V, mine FROM sales.S ORDER BY K") == [("A", 7), ("b", 7)]


@on(DuckDbFile)
def test_a_merge_passes_a_users_unique_index(feed, database):
    feed.load(PLAIN, plain((1, 1, "a"), (2, 1, "b")), "merge")
    database.execute("CREATE UNIQUE INDEX i ON sales.S (K)")
    rows = plain((1, 2, "A"), (2, 1, "b"), (3, 2, "c"))
    assert counts(feed.load(PLAIN, rows, "merge")) == (1, 1, 0)
    assert feed.stored() == rows


@on(PostgresDatabase)
def test_a_connection_that_the_server_ended_meanwhile_is_replaced(feed, database):
    feed.offer(PLAIN, plain((1, 1, "a")))
    answer, ended = feed.service.answer, []
    end = (
        "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity"
        " WHERE application_name = 'spile' AND usename = user"
    )
    feed.service.answer = lambda request: (ended.extend(database.execute(end)), answer(request))[1]
    feed.project.run()
    assert (ended, feed.stored()) == ([(True,)], plain((1, 1, "a")))
