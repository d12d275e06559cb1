"""Settings that change between runs never lose a stored value, or mix two meanings of one."""

from collections import Counter

import pytest
from support.feed import output
from support.sandbox import Sandbox
from support.truth import assert_mirrors, orders, truth

DROPPED = "PurchaseOrderByCustomer"
SWAP = {"SoldToParty": "TransactionCurrency", "TransactionCurrency": "SoldToParty"}


@pytest.fixture
def sandbox():
    with Sandbox(orders=300) as running:
        yield running


@pytest.fixture
def configure(project, sandbox):
    def write(source=None, **table):
        table = {"watermark": "LastChangeDateTime"} | table
        table = orders(**{key: value for key, value in table.items() if value is not None})
        project.configure(sandbox.url, {"orders": table}, **(source or {}))

    return write


def renamed_back(rows, rename):
    sources = {name: source for source, name in rename.items()}
    return [{sources.get(name, name): value for name, value in row.items()} for row in rows]


def by_order(rows, column):
    return {row["SalesOrder"]: row[column] for row in rows}


def stops(project, *options):
    version = project.version("orders")
    error = project.run(*options, code=1)["orders"]["error"]
    assert project.version("orders") == version
    return error


@pytest.mark.parametrize("history", [{"deletes": "keep"}, {"write": "append"}], ids=str)
@pytest.mark.parametrize("rename", [{"SalesOrder": "Id"}, SWAP], ids=["key", "swap"])
def test_history_follows_a_renamed_column(project, sandbox, configure, history, rename):
    configure(**history)
    project.run()
    before = project.read("orders")
    sandbox.change(delete=5)
    configure(rename=rename, **history)
    assert "--full" in stops(project)
    project.run("--full")
    after = renamed_back(project.read("orders"), rename)
    assert Counter(map(str, map(sorted, map(dict.items, after)))) == Counter(
        map(str, map(sorted, map(dict.items, before)))
    )
    verified = output(project, "verify", "--rows")["tables"][0]
    assert (verified["source_rows"], verified["copy_rows"]) == (295, 300)


@pytest.mark.parametrize(
    "change",
    [
        {"rename": {"SalesOrder": "Id"}},
        {"types": {"SalesOrder": "bigint"}},
        {"types": {"SalesOrder": "bigint"}, "rename": {"SalesOrder": "Id"}},
        {"key": ["SalesOrder", "CreationDate"]},
        {"key": ["ChangeCounter"]},
    ],
    ids=str,
)
@pytest.mark.parametrize("watermark", ["LastChangeDateTime", None])
def test_a_changed_key_still_tells_vanished_rows(project, sandbox, configure, change, watermark):
    configure(watermark=watermark)
    project.run()
    earlier = sandbox.change(delete=1)["deleted"]
    project.run()
    gone = sandbox.change(delete=5, update=5)["deleted"]
    configure(watermark=watermark, **change)
    assert project.run("--full")["orders"]["deleted"] == 5
    assert len(project.read("orders")) == 294
    saved = renamed_back(project.read("orders_deleted"), change.get("rename", {}))
    assert sorted(row["SalesOrder"] for row in saved) == sorted(earlier + gone)


def test_a_key_that_goes_back_to_text_finds_its_rows(project, sandbox, configure):
    configure(types={"SalesOrder": "bigint"})
    project.run()
    gone = sandbox.change(delete=2)["deleted"]
    configure()
    project.run("--full")
    assert_mirrors(project.read("orders"), sandbox)
    assert sorted(row["SalesOrder"] for row in project.read("orders_deleted")) == sorted(
        map(int, gone)
    )


def test_kept_rows_keep_a_column_that_the_source_lost(project, sandbox, configure):
    configure(deletes="keep")
    project.run()
    before = by_order(project.read("orders"), DROPPED)
    sandbox.faults(drop_column=True)
    sandbox.change(update=200, delete=3)
    project.run("--full")
    assert by_order(project.read("orders"), DROPPED) == before
    sandbox.change(update=5)
    assert project.run()["orders"]["updated"] == 5
    assert by_order(project.read("orders"), DROPPED) == before


def test_a_lost_column_makes_no_versions(project, sandbox, configure):
    configure(write="append")
    project.run()
    sandbox.faults(drop_column=True)
    sandbox.change(update=4)
    assert project.run("--full")["orders"]["inserted"] == 4
    assert project.run("--full")["orders"]["inserted"] == 0


@pytest.mark.parametrize("history", [{"deletes": "keep"}, {"write": "append"}], ids=str)
def test_a_column_that_comes_back_is_filled(project, sandbox, configure, history):
    configure(columns=["SoldToParty", "TotalNetAmount"], **history)
    project.run()
    configure(columns=["SoldToParty"], **history)
    sandbox.change(insert=5, update=5)
    project.run("--full")
    sandbox.advance(7200)
    sandbox.change(update=1)
    project.run()
    configure(columns=["SoldToParty", "TotalNetAmount"], **history)
    project.run()
    rows = sorted(project.read("orders"), key=lambda row: row["LastChangeDateTime"])
    amounts = by_order(truth(sandbox, "A_SalesOrder"), "TotalNetAmount")
    assert by_order(rows, "TotalNetAmount") == amounts
    assert len(rows) == (311 if "write" in history else 305)


@pytest.mark.parametrize(
    ("before", "after", "named"),
    [
        ({}, {"rename": SWAP}, "SoldToParty is now called TransactionCurrency"),
        (
            {"columns": ["SoldToParty"], "rename": {"SoldToParty": "X"}},
            {"columns": ["SalesOrderType"], "rename": {"SalesOrderType": "X"}},
            "X now comes from SalesOrderType, not SoldToParty",
        ),
        ({"types": {"NumberOfItems": "float"}}, {"types": {"NumberOfItems": "double"}}, "`types`"),
        ({"source": {"language": "DE"}}, {"source": {"language": "EN"}}, "`language`"),
        ({}, {"source": {"params": {"sap-language": "EN"}}}, "`language`"),
    ],
    ids=["swap", "other column", "types", "language", "parameter"],
)
def test_another_meaning_needs_a_reload(project, sandbox, configure, before, after, named):
    configure(**before)
    project.run()
    sandbox.change(update=3)
    configure(**after)
    assert named in stops(project)
    project.spile("position", "set", "sales.orders", "2024-01-01")
    assert named in stops(project)
    assert named in project.spile("verify", "--repair", code=1).stderr
    project.run("--full")
    assert_mirrors(renamed_back(project.read("orders"), after.get("rename", {})), sandbox)
    assert project.run()["orders"]["how"] == "incremental"


def test_a_type_that_spells_text_otherwise(project, sandbox):
    def configure(**table):
        tables = {"VBAK": {"watermark": ["ERDAT", "AEDAT"], **table}}
        project.configure(sandbox.url, tables, type="abap")

    configure(deletes="keep")
    project.run()
    configure(deletes="keep", types={"ERZET": "string"})
    assert "copy to a new table" in project.run("--full", code=1)["VBAK"]["error"]
    configure(types={"ERZET": "string"})
    assert "ERZET" in project.run(code=1)["VBAK"]["error"]
    project.run("--full")
    assert {len(row["ERZET"]) for row in project.read("VBAK")} == {6}


def test_a_wider_number_needs_no_reload(project, sandbox, configure):
    configure()
    project.run()
    configure(types={"TotalNetAmount": "decimal(25,5)"})
    assert project.run()["orders"]["how"] == "incremental"
    assert_mirrors(project.read("orders"), sandbox)


@pytest.mark.parametrize("watermark", ["LastChangeDateTime", None])
def test_versions_outlive_write_append(project, sandbox, configure, watermark):
    configure(write="append", watermark=watermark)
    project.run()
    changed = sandbox.change(update=4, delete=2)
    project.run()
    configure(watermark=watermark)
    assert "`write: append`" in stops(project)
    project.spile("position", "reset", "sales.orders")
    assert "`write: append`" in stops(project)
    project.run("--full")
    assert_mirrors(project.read("orders"), sandbox)
    saved = sorted(row["SalesOrder"] for row in project.read("orders_deleted"))
    assert saved == sorted(changed["updated"] + changed["deleted"])


def test_a_feed_that_stops_keeping_deletes_is_reloaded(project, sandbox):
    feed = {"object": "ZORDERS_ODP_SRV.FactsOfZORDERS", "mode": "changes"}
    project.configure(sandbox.url, {"orders": feed | {"deletes": "keep"}})
    project.run()
    sandbox.change(delete=3)
    project.run()
    project.configure(sandbox.url, {"orders": feed})
    assert "--full" in stops(project)
    assert project.run("--full")["orders"]["deleted"] == 3


def test_keeping_deletes_needs_a_key(project, configure):
    configure(watermark=None, key=[], deletes="keep")
    assert "has no key" in project.spile("run", code=None).stderr


@pytest.mark.parametrize("deletes", [None, "move", "remove"])
def test_a_full_read_guards_and_saves_vanished_keys(project, sandbox, configure, deletes):
    configure(watermark=None, deletes=deletes)
    project.run()
    before = {row["SalesOrder"] for row in project.read("orders")}
    sandbox.change(insert=180)
    sandbox.change(delete=sorted(before)[:180])
    assert "would lose 180 of its 300 rows" in stops(project)
    assert project.run("--allow-mass-delete")["orders"]["deleted"] == 180
    assert_mirrors(project.read("orders"), sandbox)
    if deletes == "remove":
        assert not project.path("orders_deleted").exists()
    else:
        assert (
            sorted(row["SalesOrder"] for row in project.read("orders_deleted"))
            == sorted(before)[:180]
        )
