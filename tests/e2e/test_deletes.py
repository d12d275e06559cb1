"""Rows that vanish at the source are found, at little cost, and saved."""

import duckdb
import pytest
from deltalake import DeltaTable
from support.sandbox import Sandbox
from support.truth import assert_mirrors, items, orders

WATERMARK = "LastChangeDateTime"


def load(project, sandbox, **table):
    project.configure(sandbox.url, {"orders": orders(watermark=WATERMARK, **table)})
    project.run()


def numbers(rows):
    return sorted(row["SalesOrder"] for row in rows)


@pytest.mark.parametrize(
    "faults",
    [{}, {"alpha_keys": True}, {"no_count": True}, {"ignore_filter": True}],
    ids=lambda faults: "+".join(faults),
)
def test_vanished_rows_move(project, sandbox, faults):
    sandbox.faults(**faults)
    load(project, sandbox)
    before = {row["SalesOrder"]: row for row in project.read("orders")}
    sandbox.change(insert=7, delete=7)
    assert project.run()["orders"]["deleted"] == 7
    assert_mirrors(project.read("orders"), sandbox)
    saved = project.read("orders_deleted")
    assert len(saved) == 7
    for row in saved:
        assert row.pop("_deleted_at") is not None
        assert row == before[row["SalesOrder"]]


@pytest.mark.parametrize("full", [[], ["--full"]], ids=["incremental", "reload"])
@pytest.mark.parametrize(
    ("deletes", "left", "saved"),
    [("move", 1995, True), ("remove", 1995, False), ("keep", 2000, False)],
)
def test_the_three_policies(project, sandbox, deletes, left, saved, full):
    load(project, sandbox, deletes=deletes)
    sandbox.change(delete=5)
    project.run(*full)
    assert len(project.read("orders")) == left
    assert project.path("orders_deleted").exists() == saved


def test_a_few_deletes_cost_few_requests(project):
    with Sandbox(orders=20_000) as sandbox:
        parent = {"parent": "orders", "join": ["SalesOrder"]}
        tables = {
            "orders": orders(watermark=WATERMARK),
            "items": items(watermark=parent, columns=["NetAmount"]),
        }
        project.configure(sandbox.url, tables)
        total = project.run("sales.items")["items"]["inserted"]
        gone = sandbox.change(delete=3)["deleted"]
        sandbox.reset_stats()
        project.run("sales.items")
        assert sandbox.stats()["rows"] < total * 0.02
        assert sandbox.stats()["requests"] < 60
        assert set(numbers(project.read("items_deleted"))) == set(gone)
        assert len(project.read("items")) == len(sandbox.rows("A_SalesOrderItem", "SalesOrder"))


def test_a_row_that_leaves_the_condition_goes(project, sandbox):
    load(project, sandbox, where="LastChangeDate IS NULL")
    unchanged = numbers(project.read("orders"))[:3]
    sandbox.change(update=unchanged)
    project.run()
    assert numbers(project.read("orders_deleted")) == unchanged


def test_a_lost_authorisation_moves_neither_rows_nor_position(project, sandbox):
    load(project, sandbox)
    sandbox.change(update=3, delete=500)
    assert "--allow-mass-delete" in project.run(code=1)["orders"]["error"]
    assert project.version("orders") == 0
    assert not project.path("orders_deleted").joinpath("_delta_log").exists()
    project.run("--allow-mass-delete")
    assert_mirrors(project.read("orders"), sandbox)


def test_rows_that_the_table_lacks_are_fetched(project, sandbox):
    load(project, sandbox)
    DeltaTable(project.path("orders")).delete("\"SalesOrder\" < '0000000004'")
    assert project.run()["orders"]["inserted"] == 3
    assert_mirrors(project.read("orders"), sandbox)


def test_the_periodic_sweep_sees_what_counts_cannot(project, sandbox):
    def run(**settings):
        tables = {"orders": orders(watermark=WATERMARK, **settings)}
        project.write(
            {
                "sources": {"s4": sandbox.source()},
                "destinations": {"db": {"type": "duckdb", "path": "db.duckdb"}},
                "jobs": {"sales": {"source": "s4", "destination": "db", "tables": tables}},
            }
        )
        report = project.run()["orders"]
        return report["inserted"], report["deleted"]

    run()
    # Unlike a Delta table, a database does not show that another program has done this.
    with duckdb.connect(project.folder / "db.duckdb") as database:
        database.sql(
            "UPDATE sales.orders SET SalesOrder = '000000000X' WHERE SalesOrder = '0000000009'"
        )
    assert run() == (0, 0)
    assert run(sweep_every="1ms") == (1, 1)


def test_a_large_table_without_counts_is_swept_only_when_due(project, sandbox):
    sandbox.faults(no_count=True)
    load(project, sandbox, large_rows=1000)
    checked = project.spile("status", "--format", "csv").stdout.splitlines()[1].split(",")[6]
    sandbox.change(delete=2)
    assert "sweep" in project.spile("run").stderr
    assert len(project.read("orders")) == 2000
    assert checked in project.spile("status", "--format", "csv").stdout
    load(project, sandbox, large_rows=1000, sweep_every="1ms")
    assert len(project.read("orders")) == 1998


def test_a_sweep_resumes(project, sandbox):
    sandbox.faults(no_count=True)
    project.configure(
        sandbox.url, {"orders": orders(watermark=WATERMARK)}, page_size=100, retries=0
    )
    project.run()
    sandbox.change(delete=2)
    sandbox.faults(fail_after_rows=1600, fail_status=503)
    project.run(code=1)
    sandbox.faults(fail_after_rows=None)
    sandbox.reset_stats()
    assert project.run()["orders"]["deleted"] == 2
    assert sandbox.stats()["rows"] < 700
