"""PostgreSQL: living among its users' objects, logging on, and losing the server."""

import signal
import socket
import time
from datetime import date
from decimal import Decimal

import pyarrow
import pytest
from support.destinations.postgres_database import PostgresDatabase
from support.feed import PLAIN, Feed, configure, counts, output, plain
from support.postgres import PASSWORD
from support.relay import Relay
from support.sandbox import Sandbox
from support.truth import orders

OLD = plain((1, 1, "a"), (2, 1, "b"))
NEW = plain((1, 1, "a"), (2, 2, "B"), (3, 2, "c"))


@pytest.fixture
def database(request):
    return PostgresDatabase(request)


@pytest.fixture
def feed(project, service, database):
    return Feed(project, service, database)


@pytest.fixture
def relay(database):
    with Relay(database.server.port) as running:
        database.settings().update(port=running.port, sslmode="disable")
        yield running


def as_admin(database, statement):
    with database.server.connect(database.unique) as admin:
        admin.execute(statement)


def waiting(database):
    return database.execute(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
        " AND wait_event_type = 'Lock'"
    )[0][0]


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_views_grants_and_indexes_survive_a_full_load(feed, database):
    feed.load(PLAIN, OLD)
    database.execute(
        "CREATE VIEW mine AS SELECT K, V FROM Sales.S; CREATE INDEX by_n ON sales.s (n);"
        "GRANT SELECT ON sales.s TO PUBLIC"
    )
    columns = PLAIN | {"N": pyarrow.decimal128(9, 1), "Day": pyarrow.date32()}
    rows = [{"K": 5, "N": Decimal("0.5"), "V": "e", "Day": date(2024, 1, 1)}]
    feed.load(columns, rows, "replace", "--allow-mass-delete")
    assert database.execute("SELECT * FROM mine") == [(5, "e")]
    assert database.execute("SELECT has_table_privilege('public', 'sales.s', 'SELECT')") == [
        (True,)
    ]
    indexes = database.execute("SELECT indexname FROM pg_indexes WHERE tablename = 's' ORDER BY 1")
    assert indexes == [("by_n",), ("s_k_idx",)]

    error = feed.load(columns | {"V": pyarrow.int32()}, [rows[0] | {"V": 7}], code=1)["error"]
    assert "view mine" in error and "nothing was changed" in error
    assert database.execute("SELECT * FROM mine") == [(5, "e")]
    database.execute("DROP VIEW mine")
    assert "resuming" in feed.project.spile("run").stderr
    assert database.execute("SELECT v FROM sales.s") == [(7,)]


def test_a_column_that_a_user_narrowed_never_rounds(feed, database):
    columns = PLAIN | {"Sum": pyarrow.decimal128(9, 2)}
    rows = [OLD[0] | {"Sum": Decimal("1.25")}]
    feed.load(columns, rows, "merge")
    database.execute("ALTER TABLE sales.s ALTER sum TYPE numeric(9, 0)")
    assert "--full" in feed.project.run(code=1)["S"]["error"]
    feed.project.run("--full")
    assert feed.stored() == rows


def test_a_shortened_name_is_reported(feed):
    feed.offer(PLAIN | {"L" * 70: pyarrow.string()}, OLD)
    assert f"stored as {feed.destination.column('L' * 70)}" in feed.project.spile("run").stderr


def test_an_older_transaction_never_finds_the_table_empty(feed, database):
    feed.load(PLAIN, OLD)
    database.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    feed.load(PLAIN, NEW)
    assert feed.stored() in (OLD, NEW)


def test_a_small_merge_moves_little(project, database, relay):
    with Sandbox(orders=3000) as sandbox:
        table = orders(watermark="LastChangeDateTime", deletes="keep")
        configure(project, sandbox.source(), database, {"sales.orders": table})
        project.run()
        whole, relay.bytes = relay.bytes, 0
        sandbox.change(insert=2, update=3)
        assert counts(project.run()["orders"]) == (2, 3, 0)
    query = "SELECT SalesOrder FROM sales.orders WHERE SalesOrder <= '0000000002'"
    assert len(output(project, "sql", query)) == 2
    assert relay.bytes < whole / 10


@pytest.mark.parametrize(
    ("cut_at", "delivers", "stays_down", "said", "after"),
    [
        (b"PGCOPY", False, False, "connection to PostgreSQL was lost", OLD),
        (b"COMMIT", False, False, "nothing was changed", OLD),
        (b"COMMIT", True, False, None, NEW),
        (b"COMMIT", True, True, "may or may not have happened", NEW),
    ],
    ids=["copy", "commit", "reply", "reply-and-server"],
)
def test_a_lost_connection(feed, relay, cut_at, delivers, stays_down, said, after):
    feed.load(PLAIN, OLD, "append")
    relay.cut_at, relay.delivers, relay.stays_down = cut_at, delivers, stays_down
    error = feed.load(PLAIN, NEW, "append", code=1 if said else 0)["error"]
    assert relay.cut_at is None
    assert said in error if said else error is None
    history = OLD + NEW[1:]
    assert feed.stored() == (OLD if after == OLD else history)
    relay.down = False
    feed.project.run()
    assert feed.stored() == history


def test_of_two_commits_at_one_moment_one_wins(feed, database, tmp_path):
    feed.load(PLAIN, OLD)
    feed.offer(PLAIN, NEW)
    (tmp_path / "other").mkdir()
    (tmp_path / "other/spile.yaml").write_text((feed.project.folder / "spile.yaml").read_text())
    with database.server.connect(database.unique) as admin, admin.transaction():
        admin.execute("SELECT FROM sales._spile_tables FOR UPDATE")
        runs = [feed.project.start("run", "--project", where) for where in (".", "../other")]
        until(lambda: waiting(database) == 2)
    assert sorted(run.wait() for run in runs) == [0, 1]
    assert feed.stored() == NEW


def test_a_wait_for_a_reader_ends_on_request_or_in_time(feed, database):
    feed.load(PLAIN, OLD)
    feed.offer(PLAIN, NEW)
    with database.server.connect(database.unique) as reader, reader.transaction():
        reader.execute("SELECT FROM sales.s")
        run = feed.project.start("run")
        until(lambda: waiting(database) == 1)
        run.send_signal(signal.SIGINT)
        assert run.wait(30) == 130
        until(lambda: waiting(database) == 0)
        database.execute(f"ALTER ROLE {database.unique} SET lock_timeout = '50ms'")
        assert "another session" in feed.project.run(code=75)["S"]["error"]
    assert feed.stored() == OLD
    feed.project.run()
    assert feed.stored() == NEW


def test_a_schema_of_its_own_is_all_that_the_user_needs(feed, database):
    as_admin(database, f"ALTER DATABASE {database.unique} OWNER TO admin")
    feed.offer(PLAIN, OLD, "merge")
    for command in ["check", "there"], ["run"]:
        said = feed.project.spile(*command, code=1)
        assert "permission denied" in said.stderr and "needs CREATE" in said.stderr
    as_admin(database, f"CREATE SCHEMA sales AUTHORIZATION {database.unique}")
    feed.project.spile("check", "there")
    assert "resuming" in feed.project.spile("run").stderr
    assert counts(feed.load(PLAIN, NEW, "merge")) == (1, 1, 0)


def check(feed, code, env=None, **changes):
    feed.destination.settings().update(changes)
    feed.offer(PLAIN, OLD)
    return feed.project.spile("check", "there", code=code, env=env).stderr


def test_a_server_that_cannot_be_used_is_named(feed, database):
    said = check(feed, 77, password="mistaken")
    assert "check `user` and `password`" in said and "mistaken" not in said
    old = f"{database.unique}_ascii"
    as_admin(
        database,
        f"CREATE DATABASE {old} ENCODING SQL_ASCII LOCALE_PROVIDER libc TEMPLATE template0",
    )
    assert "ENCODING 'UTF8'" in check(feed, 1, password=PASSWORD, database=old)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "Connection refused" in check(feed, 1, port=closed.getsockname()[1])
        feed.project.run(code=1)
    assert feed.service.data_requests() == []


def test_tls_is_verified_unless_the_host_is_plainly_this_machine(feed, database):
    # The resolver knows this spelling of 127.0.0.1, and spile does not.
    lax = {"PGSSLMODE": "disable", "PGSSLROOTCERT": str(database.server.certificate)}
    assert "certificate verify failed" in check(feed, 1, lax, host="127.1")
    assert "does not match" in check(feed, 1, ca_file=str(database.server.certificate))
    check(feed, 0, host="localhost")


def test_the_environment_redirects_nothing(feed, database, tmp_path):
    with Relay(database.server.port) as elsewhere:
        home = tmp_path / "home"
        home.mkdir()
        (home / ".pg_service.conf").write_text(f"[x]\nport={elsewhere.port}\nsslmode=verify-full\n")
        (home / ".pgpass").write_text("*:*:*:*:" + PASSWORD.replace("\\", "\\\\"))
        (home / ".pgpass").chmod(0o600)
        env = {
            "HOME": str(home),
            "PGSERVICE": "x",
            "PGHOSTADDR": "no address",
            "PGPORT": str(elsewhere.port),
            "PGOPTIONS": "-c default_transaction_read_only=on",
            "PGTARGETSESSIONATTRS": "standby",
            "PGCLIENTENCODING": "LATIN1",
            "PGPASSWORD": PASSWORD,
        }
        feed.offer(PLAIN, plain((1, 1, "漢")))
        feed.project.run(env=env)
        del database.settings()["password"]
        assert "no password supplied" in check(feed, 77, env)
        assert (elsewhere.bytes, feed.stored()) == (0, plain((1, 1, "漢")))
