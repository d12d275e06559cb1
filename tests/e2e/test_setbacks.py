"""A source that went back, moved, or turned out to be another system."""

import pytest
from support.abap_pairings import Abap
from support.truth import assert_mirrors, items, orders

WATERMARK = "LastChangeDateTime"
PARENT = {"parent": "orders", "join": ["SalesOrder"]}


def configure(project, url, **table):
    tables = {"orders": orders(watermark=WATERMARK, **table), "items": items(watermark=PARENT)}
    project.configure(url, tables)


def lose_changes(project, sandbox):
    sandbox.snapshot()
    sandbox.advance(3600)
    sandbox.change(update=250, insert=3)
    sandbox.advance(3600)
    project.run()
    sandbox.restore()
    sandbox.advance(600)


@pytest.mark.parametrize("busy", [False, True], ids=["idle", "busy since"])
def test_after_a_restore_the_tables_catch_up(project, sandbox, busy):
    configure(project, sandbox.url)
    project.run()
    lose_changes(project, sandbox)
    if busy:
        sandbox.change(update=10, insert=8)
    assert "gone back" in project.spile("run").stderr
    assert_mirrors(project.read("orders"), sandbox)
    assert_mirrors(project.read("items"), sandbox, "A_SalesOrderItem")
    sandbox.change(update=2)
    assert project.run()["orders"]["compared"] == 0
    assert_mirrors(project.read("orders"), sandbox)


@pytest.mark.parametrize("pairing", ["addon-http", "read_table-http"])
def test_abap_tables_catch_up_too(project, sandbox, pairing):
    abap = Abap(project, sandbox, pairing)
    parent = {"parent": "VBAK", "join": ["VBELN"]}
    abap.configure({"VBAK": {"watermark": ["ERDAT", "AEDAT"]}, "VBAP": {"watermark": parent}})
    sandbox.snapshot()
    sandbox.change(update=100)
    project.run()
    sandbox.restore()
    project.run()
    abap.assert_mirrors("VBAK")
    abap.assert_mirrors("VBAP")


@pytest.mark.parametrize("pairing", ["addon-http", "read_table-http"])
@pytest.mark.parametrize("days", [0, 2, 30])
def test_change_documents_show_a_restore(project, sandbox, pairing, days):
    company = sandbox.found_company(lines=500)
    sandbox.advance(3600)
    sandbox.snapshot()
    company.change_order(6)
    sandbox.advance(days=days)
    abap = Abap(project, sandbox, pairing)
    large = {"object": "EKKO", "mode": "incremental", "large_rows": 30}
    abap.configure({"EKKO": {"mode": "incremental"}, "large": large})
    project.run()
    sandbox.restore()
    assert "gone back" in project.run(code=1)["large"]["error"]
    abap.assert_mirrors("EKKO")


def test_a_comparison_that_the_budget_puts_off_stays_due(project, sandbox):
    project.configure(sandbox.url, {"orders": orders(watermark=WATERMARK, large_rows=2010)})
    project.run()
    sandbox.advance(days=1.1)
    newest = sandbox.change(insert=1)["inserted"]
    assert project.run()["orders"]["compared"] > 2000
    sandbox.change(delete=newest)
    assert "`large_rows` allows" in project.spile("run").stderr
    project.spile("status", "--check", code=3)


@pytest.mark.parametrize("table", [{}, {"where": "SalesOrder > '0000000001'"}], ids=["", "where"])
def test_a_large_table_stops_once_its_newest_rows_are_all_gone(project, sandbox, table):
    large = orders(watermark=WATERMARK, large_rows=1000, **table)
    project.configure(sandbox.url, {"orders": large})
    project.run()
    sandbox.snapshot()
    sandbox.advance(3600)
    sandbox.change(insert=5)
    project.run()
    sandbox.restore()
    assert "gone back" in project.run(code=1)["orders"]["error"]


def test_a_large_table_stops_until_its_user_decides(project, sandbox):
    project.configure(sandbox.url, {"orders": orders(watermark=WATERMARK, large_rows=1000)})
    project.run()
    lose_changes(project, sandbox)
    version = project.version("orders")
    assert "gone back" in project.run(code=1)["orders"]["error"]
    assert project.version("orders") == version
    project.spile("position", "set", "sales.orders", sandbox.now().isoformat())
    project.run()


def test_deleting_the_newest_row_does_not_stop_a_large_table(project, sandbox):
    project.configure(sandbox.url, {"orders": orders(watermark=WATERMARK, large_rows=1000)})
    project.run()
    newest = sandbox.change(insert=1)["inserted"]
    project.run()
    sandbox.change(delete=newest)
    assert project.run()["orders"]["deleted"] == 1


@pytest.mark.parametrize("large_rows", [1000, 1_000_000])
def test_changes_arrive_after_the_source_clock_is_put_right(project, sandbox, large_rows):
    project.configure(sandbox.url, {"orders": orders(watermark=WATERMARK, large_rows=large_rows)})
    sandbox.advance(days=3)
    sandbox.change(update=[1])
    project.run()
    sandbox.advance(days=-3)
    sandbox.change(update=[2, 3, 4])
    project.run()
    assert_mirrors(project.read("orders"), sandbox)


@pytest.mark.parametrize("kind", ["odata", "abap"])
def test_a_new_address_needs_no_reload_but_another_system_does(project, sandbox, kind):
    table = (
        orders(watermark=WATERMARK) if kind == "odata" else {"object": "VBAK", "watermark": "ERDAT"}
    )
    project.configure(sandbox.url, {"orders": table}, type=kind)
    project.run()
    project.configure(sandbox.other_url, {"orders": table}, type=kind)
    assert project.run()["orders"]["how"] == "incremental"
    sandbox.set_system_id("QAS")
    assert "to QAS/100" in project.run(code=1)["orders"]["error"]
