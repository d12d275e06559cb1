"""An incremental run misses no change, and reads little else."""

import json
import re
import shutil
import time
from datetime import timedelta

import pytest
from deltalake import DeltaTable
from support.odata_server import edmx, page
from support.sandbox import C4C
from support.truth import assert_mirrors, items, orders

FORMS = [
    "LastChangeDateTime",
    "LastChangeLocalDateTime",
    "LastChangeStamp",
    "ChangeCounter",
    ["CreationDate", "LastChangeDate"],
]


def configure(project, sandbox, watermark="LastChangeDateTime", timezone="Europe/Berlin", **table):
    # Looking for deletes would also find missed inserts, and hide a fault in the watermark.
    table = orders(watermark=watermark, **({"deletes": "keep"} | table))
    table = {key: value for key, value in table.items() if value is not None}
    project.configure(sandbox.url, {"orders": table}, timezone=timezone)


@pytest.mark.parametrize("timezone", ["Europe/Berlin", None])
@pytest.mark.parametrize("watermark", FORMS, ids=str)
def test_every_form(project, sandbox, watermark, timezone):
    configure(project, sandbox, watermark, timezone)
    project.run()
    for _ in range(2):
        sandbox.change(insert=3, update=7)
        report = project.run()["orders"]
        assert (report["inserted"], report["updated"]) == (3, 7)
        assert report["read"] < 60
        assert_mirrors(project.read("orders"), sandbox)
        sandbox.advance(3 * 86_400)


@pytest.mark.parametrize(
    "watermark",
    [
        {"date": "LastChangeDate", "time": "LastChangeTime"},
        [
            {"date": "CreationDate", "time": "CreationTime"},
            {"date": "LastChangeDate", "time": "LastChangeTime"},
        ],
    ],
    ids=["with empty dates", "list"],
)
def test_date_and_time_pairs(project, sandbox, watermark):
    table = {"service": "API_BUSINESS_PARTNER", "watermark": watermark, "deletes": "keep"}
    project.configure(sandbox.url, {"A_Customer": table}, timezone="Europe/Berlin")
    sandbox.set_clock("2030-01-01T22:55:00Z")
    project.run()
    for _ in range(3):
        sandbox.change(insert=30, update=5, late=3)
        assert project.run()["A_Customer"]["updated"] > 0
        assert_mirrors(project.read("A_Customer"), sandbox, "A_Customer")
        sandbox.advance(240)


def test_a_changed_header_brings_its_items(project, sandbox):
    tables = {
        "orders": orders(watermark="LastChangeDateTime", where="TransactionCurrency = 'EUR'"),
        "items": items(watermark={"parent": "orders", "join": ["SalesOrder"]}),
    }
    project.configure(sandbox.url, tables)
    project.run()
    sandbox.change(insert=10, update=90, delete=3)
    project.run("sales.orders")
    assert project.run("sales.items")["items"]["read"] < 500
    assert_mirrors(project.read("items"), sandbox, "A_SalesOrderItem")


@pytest.mark.parametrize("watermark", FORMS[:3])
def test_late_commits_and_future_dates(project, sandbox, watermark):
    configure(project, sandbox, watermark)
    sandbox.change(update=1)
    sandbox.change(late=1, late_seconds=-10 * 86_400)
    project.run()
    sandbox.change(late=5, late_seconds=600)
    assert project.run()["orders"]["updated"] == 5


@pytest.mark.parametrize("write", ["merge", "append"])
def test_a_number_drawn_before_the_first_load_and_committed_after(project, service, write):
    rows = {"a": 1, "b": 2, "c": 3, "d": 9}

    def answer(request):
        condition = request.query.get("$filter", "")
        if "N lt 1" in condition:
            return page([])
        least = re.search(r"N ge (\d+)", condition)
        return page([{"K": k, "N": n} for k, n in rows.items() if not least or n >= int(least[1])])

    metadata = edmx({"K": "String", "N": "Int32"}, set_attributes='sap:pageable="false"')
    service.serve(metadata, answer)
    table = {"watermark": "N", "write": write} | ({"deletes": "keep"} if write == "merge" else {})
    project.configure(service.url, {"S": table})
    project.run()
    rows["a"] = 7
    time.sleep(1)  # The overlap passes, even on a clock that tells only seconds.
    project.configure(service.url, {"S": table | {"overlap": "0"}})
    assert project.run()["S"]["read"] == 2
    assert ("a", 7) in [(row["K"], row["N"]) for row in project.read("S")]
    assert project.run()["S"]["read"] == 1


@pytest.mark.parametrize("large", [False, True])
def test_items_are_read_again_once_below_a_parents_first_number(project, sandbox, large):
    parent = {"parent": "orders", "join": ["SalesOrder"]}
    limit = {"large_rows": 100} if large else {}
    tables = {
        "orders": orders(watermark="ChangeCounter"),
        "items": items(watermark=parent, **limit),
    }
    project.configure(sandbox.url, tables)
    everything = project.run()["items"]["read"]
    sandbox.advance(3600)
    sandbox.change(update=3)
    assert (project.run()["items"]["read"] >= everything - 3) != large
    assert_mirrors(project.read("items"), sandbox, "A_SalesOrderItem")
    assert project.run()["items"]["read"] < 100


def test_without_the_overlap_a_late_commit_is_missed(project, sandbox):
    configure(project, sandbox, overlap="0")
    sandbox.change(update=1)
    project.run()
    sandbox.change(late=5, late_seconds=600)
    assert project.run()["orders"]["updated"] == 0


@pytest.mark.parametrize("timezone", ["Europe/Berlin", None])
@pytest.mark.parametrize(
    ("first", "then", "late_seconds"),
    [
        ("2030-10-27T00:55:00Z", "2030-10-27T01:05:00Z", 0),
        ("2031-03-30T01:02:00Z", "2031-03-30T01:03:00Z", 600),
    ],
    ids=["autumn", "spring"],
)
def test_a_change_of_clocks(project, sandbox, timezone, first, then, late_seconds):
    configure(project, sandbox, "LastChangeLocalDateTime", timezone)
    sandbox.set_clock(first)
    sandbox.change(update=[1])
    project.run()
    sandbox.set_clock(then)
    sandbox.change(late=[2], late_seconds=late_seconds)
    assert project.run()["orders"]["updated"] == 1


def test_a_row_that_changes_behind_the_reader(project, sandbox):
    table = orders(watermark="LastChangeDateTime", overlap="0", deletes="keep")
    project.configure(sandbox.url, {"orders": table}, page_size=100)
    sandbox.faults(churn={"every": 1, "insert": 0, "update": 3, "delete": 0, "late": 0})
    project.run()
    sandbox.clear_faults()
    assert project.run()["orders"]["updated"] > 0
    assert_mirrors(project.read("orders"), sandbox)


def test_nothing_new_rewrites_nothing_and_needs_no_state(project, sandbox):
    configure(project, sandbox, deletes=None)
    project.run()
    files = DeltaTable(project.path("orders")).file_uris()
    shutil.rmtree(project.folder / ".spile")
    report = project.run()["orders"]
    assert (report["how"], report["inserted"], report["updated"]) == ("incremental", 0, 0)
    assert DeltaTable(project.path("orders")).file_uris() == files


def test_append_holds_each_version_once_even_through_a_reload(project, sandbox):
    configure(project, sandbox, write="append", deletes=None)
    project.run()
    sandbox.change(update=[1, 2], delete=[3])
    project.run()
    project.run()
    sandbox.change(update=[1])
    project.run("--full")
    numbers = [int(row["SalesOrder"]) for row in project.read("orders")]
    assert (len(numbers), [numbers.count(n) for n in (1, 2, 3, 4)]) == (2003, [3, 2, 1, 1])


@pytest.mark.parametrize(
    ("table", "source", "named"),
    [
        ({"where": "SalesOrder > '0000000005'"}, {}, "filter"),
        ({"key": ["SalesOrder", "SoldToParty"]}, {}, "key"),
        ({"watermark": "LastChangeStamp"}, {}, "watermark"),
        ({}, {"client": "200"}, "client"),
    ],
)
def test_a_changed_definition_stops_the_table(project, sandbox, table, source, named):
    configure(project, sandbox, deletes=None)
    project.run()
    changed = orders(watermark="LastChangeDateTime") | table
    project.configure(sandbox.url, {"orders": changed}, **source)
    error = project.run(code=1)["orders"]["error"]
    assert named in error and "--full" in error
    assert project.version("orders") == 0
    if not source:
        project.run("--full")
        assert project.run()["orders"]["how"] == "incremental"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (orders(watermark="SoldToPatry"), "SoldToParty?"),
        (orders(watermark="TransactionCurrency"), "cannot serve"),
        (orders(watermark="LastChangeDateTime", key=[]), "no key"),
        (orders(watermark={"date": "CreationDate", "time": "ChangeCounter"}), "time of day"),
    ],
    ids=range(4),
)
def test_watermarks_that_cannot_serve(project, sandbox, table, cause):
    project.configure(sandbox.url, {"orders": table})
    assert cause in project.spile("run", code=2).stderr


def test_a_watermark_that_cannot_be_filtered_is_refused_at_planning(project, service):
    metadata = edmx({"K": "String", "ETag": 'DateTimeOffset sap:filterable="false"'})
    service.serve(metadata, page([]))
    project.configure(service.url, {"S": {"watermark": "ETag"}}, type="c4c")
    error = project.spile("run", code=2).stderr
    assert all(advice in error for advice in ["ETag", "parent", "mode: full"])
    assert service.data_requests() == []


def test_dry_run_and_position(project, sandbox):
    configure(project, sandbox)
    assert "first load" in project.spile("run", "--dry-run").stdout
    assert not project.path("orders").exists()
    sandbox.change(late=4, late_seconds=7200)
    sandbox.change(update=1)
    project.run()
    preview = project.spile("run", "--dry-run").stdout
    assert "OData v2" in preview and "LastChangeDateTime" in preview
    assert project.run()["orders"]["read"] == 1

    earlier = sandbox.now() - timedelta(hours=3)
    project.spile("position", "set", "sales.orders", earlier.strftime("%Y-%m-%d %H:%M:%S"))
    shown = json.loads(project.spile("position", "show", "sales.orders", "--json").stdout)
    assert shown["marks"] == {"LastChangeDateTime": earlier.strftime("%Y-%m-%dT%H:%M:%SZ")}
    assert project.run()["orders"]["read"] == 5
    for wrong in ["tomorrow", "2999-01-01"]:
        project.spile("position", "set", "sales.orders", wrong, code=2)

    project.spile("position", "reset", "sales.orders")
    assert project.run()["orders"]["read"] == 2000


def test_c4c(project, sandbox):
    parent = {"parent": "SalesOrderCollection", "join": ["ParentObjectID"]}
    tables = {
        "SalesOrderCollection": {"watermark": "EntityLastChangedOn"},
        "SalesOrderItemCollection": {"watermark": parent},
    }
    project.configure(sandbox.url + C4C, tables, type="c4c", client=None)
    project.run()
    sandbox.change(insert=4, update=6, delete=2)
    report = project.run()
    assert [report["SalesOrderCollection"][n] for n in ("inserted", "updated", "deleted")] == [
        4,
        6,
        2,
    ]
    assert len(project.read("SalesOrderItemCollection")) == len(sandbox.rows("A_SalesOrderItem"))
    project.spile("verify", "--rows")

    def count(where):
        statement = f"SELECT count(*) FROM SalesOrderCollection WHERE {where}"
        return int(project.spile("lookup", "s4", statement, "--format", "csv").stdout.split()[1])

    assert count("\"EntityLastChangedOn\" > '2022-12-01 01:16:48.666'") == 2002
    assert count("ObjectID = '*'") == 0
    assert count("ObjectID LIKE '%G%' OR EntityLastChangedOn > '2025-06-01 00:00:00+02:00'") == 10


def test_c4c_steers_away_from_analytics(project, service):
    service.serve(edmx({"K": "String"}), page([]))
    project.configure(service.url + "/cc_home_analytics.svc", {"S": {}}, type="c4c")
    assert "collections" in project.spile("run", code=2).stderr


@pytest.mark.parametrize(
    ("kind", "first"),
    [("INT4", 20240310), ("INT8", 20240315103000), ("NUMC", 20240310), ("NUMC", 10000190)],
)
def test_a_counter_that_looks_like_a_time(project, sandbox, kind, first):
    fields = [
        {"name": "ID", "type": "CHAR", "length": 4, "key": True},
        {"name": "SEQ", "type": kind} | ({"length": 8} if kind == "NUMC" else {}),
    ]
    table = {"watermark": "SEQ", "deletes": "keep"}
    project.configure(sandbox.url, {"ZSEQ": table}, type="abap")
    step = 2000 if kind == "INT8" else 5
    numbers = {"A": first - step, "B": first - step}
    # B's number is drawn before A's last one, and committed after the run that sees A's.
    for change in {}, {"A": first}, {"A": first + step}, {"B": first + 1}:
        numbers |= change
        rows = [{"ID": key, "SEQ": str(number)} for key, number in numbers.items()]
        sandbox.define_table("ZSEQ", fields, rows)
        project.run()
        sandbox.advance(60 if "A" in change else 3600)
    assert {row["ID"]: int(row["SEQ"]) for row in project.read("ZSEQ")} == numbers
