"""Settings that change between runs never lose a stored value, or mix two meanings of one."""

from collections import Counter

import pytest
from deltalake import DeltaTable
from support.feed import output
from support.sandbox import Sandbox
from support.truth import assert_mirrors, orders, truth

DROPPED = "PurchaseOrderByCustomer"
ODP = {"object": "ZORDERS_ODP_SRV.FactsOfZORDERS", "mode": "changes"}
ARIBA = {"object": "RequestFactSystemView", "mode": "incremental", "from": "2024-12-01"}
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
    project.configure(sandbox.url, {"orders": ODP | {"deletes": "keep"}})
    project.run()
    sandbox.change(delete=3)
    project.run()
    project.configure(sandbox.url, {"orders": ODP})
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


@pytest.mark.parametrize("history", [{"deletes": "keep"}, {"write": "append"}], ids=str)
def test_a_full_read_does_not_mix_clients_in_a_history(project, sandbox, history):
    tables = {"orders": {"object": "VBAK", "key": ["VBELN"], **history}}
    project.configure(sandbox.url, tables, type="abap")
    project.run()
    project.configure(sandbox.url, tables, type="abap", client="200")
    assert "system or client changed" in stops(project)


def test_a_repair_does_not_vouch_for_a_stale_position(project, sandbox):
    project.configure(sandbox.url, {"orders": ODP})
    project.run()
    project.configure(sandbox.url, {"orders": ODP | {"where": "TotalNetAmount > 1000"}})
    repair = ["verify", "--repair", "--allow-mass-delete"]
    assert "filter changed" in project.spile(*repair, code=1).stderr
    project.configure(sandbox.url, {"orders": ODP})
    DeltaTable(project.path("orders")).delete()
    assert (
        "overwritten" in project.spile(*repair, "--where", "TotalNetAmount > 1000", code=1).stderr
    )
    assert "overwritten" in stops(project)


@pytest.mark.parametrize(
    ("before", "after"),
    [({"write": "append"}, {"write": "append", "mode": "full"}), ({}, {"write": "append"})],
    ids=["from a log", "to a log"],
)
def test_a_log_and_other_rows_never_mix(project, sandbox, before, after):
    project.configure(sandbox.url, {"orders": ODP | {"large_rows": 10} | before})
    project.run()
    sandbox.change(update=3)
    project.configure(sandbox.url, {"orders": ODP | {"large_rows": 10} | after})
    assert "another name" in stops(project)
    assert "another name" in stops(project, "--full")


def test_a_trial_leaves_a_new_column_to_be_filled(project, sandbox, configure):
    configure(watermark=None, write="append")
    project.run()
    sandbox.faults(add_column=True)
    for max_rows in 5, None:
        configure(watermark=None, write="append", max_rows=max_rows)
        project.run()
    assert_mirrors(project.read("orders"), sandbox)


def configure_ariba(project, sandbox, **table):
    sandbox.faults(ariba_second_ms=0)
    tables = {"orders": ARIBA | {"flatten": True} | table}
    job = {"source": "buying", "tables": tables}
    project.write({"sources": {"buying": sandbox.ariba_source()}, "jobs": {"sales": job}})


def test_kept_children_hold_on_to_their_parents_key(project, sandbox):
    sandbox.set_clock("2025-01-02T00:00:00Z")
    configure_ariba(project, sandbox, deletes="keep")
    project.run()
    configure_ariba(project, sandbox, deletes="keep", rename={"RequestId": "Id"})
    assert "copy to a new table" in stops(project, "--full")


@pytest.mark.parametrize("damage", ["restored", "overwritten"])
def test_a_child_table_that_fell_behind_stops_the_run(project, sandbox, damage):
    sandbox.set_clock("2025-01-02T00:00:00Z")
    configure_ariba(project, sandbox)
    project.run()
    sandbox.ariba_change(insert=5)
    sandbox.advance(3600)
    project.run()
    rows = len(project.read("orders_Region"))
    child = DeltaTable(project.path("orders_Region"))
    child.restore(0) if damage == "restored" else child.delete()
    assert f"has {damage} sales.orders_Region" in stops(project)
    project.run("--full")
    assert len(project.read("orders_Region")) == rows
