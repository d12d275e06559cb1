"""The commands that copy tables and report on them."""

import contextlib
import json
import os
import pty
import shutil
import signal
import subprocess

import pytest
from deltalake import DeltaTable
from support.project import SPILE

ORDERS = {"object": "API_SALES_ORDER_SRV.A_SalesOrder", "watermark": "LastChangeDateTime"}
CUSTOMERS = {"object": "API_BUSINESS_PARTNER.A_Customer"}
FEED = {"object": "ZORDERS_ODP_SRV.FactsOfZORDERS", "mode": "changes"}


@pytest.fixture
def orders(project, sandbox):
    project.configure(sandbox.url, {"orders": ORDERS})
    return project


def as_json(project, *args, code=0):
    return json.loads(project.spile(*args, "--json", code=code).stdout)


def start_slow_run(project, sandbox):
    """Returns once the run has the table and is reading it."""
    project.configure(sandbox.url, {"orders": ORDERS}, page_size=100)
    sandbox.hold("$top=100", after=2)
    process = project.start("run", "--json")
    sandbox.await_held()
    return process


def test_run_reports_what_it_did(orders, sandbox):
    counts = {"read": 2000, "inserted": 2000, "updated": 0, "deleted": 0, "rescued": 0}
    counts |= {"compared": 0, "missed": 0}
    entry = {"table": "sales.orders", "status": "ok", "how": "full", "version": 0, "error": None}
    assert as_json(orders, "run") == {"tables": [entry | counts]}
    assert (orders.folder / ".spile/.gitignore").read_text() == "*\n"

    sandbox.change(insert=3, delete=1)
    line = orders.spile("run", "SALES.Orders").stdout.splitlines()[2].split()
    assert line[:3] + line[4:7] == ["sales.orders", "ok", "incremental", "3", "0", "1"]
    history = as_json(orders, "history", "sales")
    assert [(run["how"], run["inserted"]) for run in history] == [
        ("incremental", 3),
        ("full", 2000),
    ]
    assert as_json(orders, "history", "--limit", "1") == history[:1]
    assert len(as_json(orders, "sql", "FROM sales.orders_deleted")) == 1


def test_run_carries_on_past_a_failed_table(project, sandbox):
    typo = {"object": "API_SALES_ORDER_SRV.A_SalesOrdr"}
    project.configure(sandbox.url, {"typo": typo, "orders": ORDERS})
    tables = project.run(code=1)
    assert tables["typo"]["status"] == "failed"
    assert "A_SalesOrdr" in tables["typo"]["error"]
    assert len(project.read("orders")) == 2000
    assert "error: sales.typo: " in project.spile("run", "sales.typo", code=2).stderr


def test_a_run_that_cannot_start_still_prints_a_document(orders):
    document = as_json(orders, "run", "nothing", code=2)
    assert document["tables"] == []
    assert "nothing" in document["error"]


def test_tables_run_at_once_within_the_smallest_limit(project, sandbox):
    sources = {"a": sandbox.source(), "b": sandbox.source(limits={"connections": 2})}
    tables = {f"t{index}": CUSTOMERS for index in range(6)}
    project.write({"sources": sources, "jobs": {"sales": {"source": "a", "tables": tables}}})
    sandbox.faults(latency_ms=100)
    sandbox.hold("$orderby")
    running = project.start("run")
    sandbox.release(once_held=2)
    assert running.wait() == 0
    assert sandbox.stats()["peak_concurrent"] == 2


def test_a_dry_run_writes_nothing(orders):
    preview = orders.run("--dry-run")["orders"]
    assert (preview["how"], preview["interface"], preview["rows"]) == ("full", "OData v2", 2000)
    assert not orders.path("orders").exists()
    assert as_json(orders, "history") == []
    orders.run()
    assert "LastChangeDateTime" in orders.spile("run", "--dry-run").stdout


def test_two_tables_cannot_share_a_subscription(project, sandbox):
    project.configure(sandbox.url, {"first": FEED, "second": FEED})
    for selectors in ([], ["sales.second"]):
        assert "sales.first and sales.second" in project.spile("run", *selectors, code=2).stderr
    assert sandbox.stats()["rows"] == 0


def test_tables_with_subscriptions_of_their_own_both_run(project, sandbox):
    items = {"object": "ZITEMS_ODP_SRV.FactsOfZITEMS", "key": ["SalesOrder", "SalesOrderItem"]}
    project.configure(sandbox.url, {"first": FEED, "second": FEED | items})
    assert [table["status"] for table in project.run().values()] == ["ok", "ok"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_run_in_good_order(project, sandbox, number):
    process = start_slow_run(project, sandbox)
    process.send_signal(number)
    output, _ = process.communicate(timeout=60)
    assert process.returncode == 130
    assert json.loads(output)["tables"][0]["status"] == "interrupted"
    sandbox.clear_faults()
    project.run()
    assert len(project.read("orders")) == 2000


def test_history_tells_running_locked_and_killed_apart(project, sandbox):
    process = start_slow_run(project, sandbox)
    assert project.run(code=75)["orders"]["status"] == "locked"
    assert [run["status"] for run in as_json(project, "history")] == ["locked", "running"]
    assert as_json(project, "status")[0]["running"]
    process.kill()
    process.wait()
    assert [run["status"] for run in as_json(project, "history")] == ["locked", "killed"]
    assert "the last run was killed" in project.spile("status", "--check", code=3).stdout


def test_a_history_that_cannot_be_written_fails_no_copy(orders):
    (orders.folder / ".spile/history.jsonl").mkdir(parents=True)
    assert orders.spile("run").stderr.count("missing from the history") == 1
    assert len(orders.read("orders")) == 2000


def test_a_closed_pipe_does_not_harm_a_run(orders):
    process = orders.start("run")
    process.stdout.close()
    process.stderr.close()
    assert process.wait(timeout=60) == 0
    assert len(orders.read("orders")) == 2000


def test_a_terminal_shows_a_bar_and_a_pipe_does_not(orders, sandbox):
    orders.configure(sandbox.url, {"orders": ORDERS}, page_size=200)
    sandbox.faults(latency_ms=250)
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm"}
    shown = b""
    with subprocess.Popen([SPILE, "run"], cwd=orders.folder, env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError):  # Reading fails once the program has gone.
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert "█" in shown.decode()
    assert "of 2,000 rows" in shown.decode()
    assert "\x1b" not in orders.spile("run", env=env).stderr


def test_status_check_finds_missing_failed_and_old_tables(orders, sandbox):
    assert "never copied" in orders.spile("status", "--check", code=3).stdout
    orders.spile("status")
    orders.run()
    [status] = as_json(orders, "status", "--check", "--max-age", "1h")
    assert (status["rows"], status["last_run"], status["problem"]) == (2000, "ok", None)
    assert "older than" in orders.spile("status", "--check", "--max-age", "1ms", code=3).stdout

    sandbox.faults(drop_column=True)
    orders.run(code=1)
    assert "PurchaseOrderByCustomer" in as_json(orders, "status", "--check", code=3)[0]["problem"]
    sandbox.clear_faults()
    orders.run()
    assert as_json(orders, "status", "--check")[0]["deletes_checked_at"]
    shutil.rmtree(orders.folder / ".spile")
    orders.spile("status", "--check", "--max-age", "1h")


def test_status_names_columns_that_await_backfill(project, sandbox):
    project.configure(sandbox.url, {"orders": ORDERS | {"large_rows": 100}})
    project.run()
    sandbox.faults(add_column=True)
    project.run()
    assert "--backfill`: CustomerGroup" in project.spile("status").stdout
    project.run("--backfill")
    assert as_json(project, "status")[0]["awaiting_backfill"] is None


def test_verify_names_differences_and_repairs_them(orders, sandbox):
    orders.run()
    DeltaTable(orders.path("orders")).update(
        {"TotalNetAmount": "TotalNetAmount + 1"}, predicate="SalesOrder = '0000000007'"
    )
    assert "counts agree" in orders.spile("verify").stdout
    assert (
        "SalesOrder=0000000007: TotalNetAmount" in orders.spile("verify", "--rows", code=3).stdout
    )
    orders.spile("verify", "--rows", "--where", "SalesOrder > '0000000007'")

    totals = ("verify", "--sum", "TotalNetAmount", "--by", "TransactionCurrency")
    assert orders.spile(*totals, code=3).stdout.count("DIFFERENT") == 1
    [repaired] = as_json(orders, "verify", "--repair")["tables"]
    assert repaired["repaired_version"] == orders.version("orders")
    assert repaired["differences"] == [
        {"kind": "changed", "key": {"SalesOrder": "0000000007"}, "columns": ["TotalNetAmount"]}
    ]
    rows = sandbox.rows("A_SalesOrder")
    euros = str(sum(row["TotalNetAmount"] for row in rows if row["TransactionCurrency"] == "EUR"))
    total = {"column": "TotalNetAmount", "source": euros, "copy": euros}
    found = as_json(orders, *totals)["tables"][0]["totals"]
    assert {"group": {"TransactionCurrency": "EUR"}} | total in found


def test_a_position_can_be_shown_rewound_and_forgotten(orders):
    orders.run()
    assert "LastChangeDateTime" in orders.spile("position", "show", "sales.orders").stdout
    rewound = as_json(orders, "position", "set", "sales.orders", "2024-06-01T00:00:00Z")
    assert rewound["marks"] == {"LastChangeDateTime": "2024-06-01T00:00:00Z"}
    assert 100 < orders.run()["orders"]["read"] < 2000
    assert as_json(orders, "position", "reset", "sales.orders")["marks"] == {}
    assert orders.run()["orders"]["read"] == 2000


def test_maintain_removes_files_only_when_told_to(project, sandbox):
    project.configure(sandbox.url, {"customers": CUSTOMERS})
    project.run()
    sandbox.change(update=5)
    project.run()
    rows = project.read("customers")

    def removed(*options):
        before = len(list(project.path("customers").rglob("*.*")))
        [table] = as_json(project, "maintain", *options)["tables"]
        return table["files_removed"], before - len(list(project.path("customers").rglob("*.*")))

    assert removed() == (0, 0)
    planned, gone = removed("--retain", "0", "--force", "--dry-run")
    assert planned > gone == 0
    assert removed("--retain", "0", "--force") == (planned, planned)
    assert project.read("customers") == rows
