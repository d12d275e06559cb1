"""Items follow their headers, or the run says why they cannot."""

import pytest
from support.odata_server import edmx, page
from support.sandbox import C4C, Sandbox
from support.truth import assert_mirrors, items, orders


@pytest.fixture
def sandbox():
    with Sandbox(orders=300) as running:
        yield running


def follow(project, sandbox, join, parent=None, **header):
    tables = {
        "orders": parent or orders(watermark="LastChangeDateTime", **header),
        "items": items(watermark={"parent": "orders", "join": join}),
    }
    project.configure(sandbox.url, tables)


def test_a_header_whose_key_is_retyped(project, sandbox):
    follow(project, sandbox, ["SalesOrder"], types={"SalesOrder": "bigint"})
    project.run()
    sandbox.change(update=10)
    assert project.run()["items"]["updated"] == 10
    assert_mirrors(project.read("items"), sandbox, "A_SalesOrderItem")


@pytest.mark.parametrize("reader", ["addon", "read_table"])
def test_an_abap_header_whose_key_is_retyped(project, sandbox, reader):
    tables = {
        "VBAK": {"watermark": ["ERDAT", "AEDAT"], "types": {"VBELN": "bigint"}},
        "VBAP": {"watermark": {"parent": "VBAK", "join": ["VBELN"]}},
    }
    project.configure(sandbox.url, tables, type="abap", reader=reader)
    project.run()
    sandbox.change(update=10)
    assert project.run()["VBAP"]["updated"] >= 10
    project.spile("verify", "--rows")


def test_a_join_that_matches_no_row_stops_the_first_run(project, sandbox):
    tables = {
        "VBAK": {"watermark": ["ERDAT", "AEDAT"]},
        "LIPS": {"watermark": {"parent": "VBAK", "join": ["VBELN"]}},
    }
    project.configure(sandbox.url, tables, type="abap")
    error = project.run(code=1)["LIPS"]["error"]
    assert "the join to the parent VBAK does not match the data" in error
    assert not project.path("LIPS").exists()


def test_an_adopted_tables_join_is_checked_too(project, sandbox):
    follow(project, sandbox, {"Material": "SalesOrder"})
    project.spile("position", "set", "sales.items", "2024-12-01")
    assert "does not match the data" in project.run(code=1)["items"]["error"]


def test_a_changed_join_needs_a_reload(project, sandbox):
    follow(project, sandbox, ["TransactionCurrency"])
    project.run()
    follow(project, sandbox, ["SalesOrder"])
    assert "its parent changed" in project.run(code=1)["items"]["error"]
    project.run("--full")


@pytest.mark.parametrize(
    ("join", "code"),
    [({"ParentObjectID": "ObjectID"}, 0), (["ParentObjectID"], 0), (["ObjectID"], 1)],
    ids=str,
)
def test_columns_of_different_names(project, sandbox, join, code):
    tables = {
        "SalesOrderCollection": {"watermark": "EntityLastChangedOn"},
        "SalesOrderItemCollection": {"watermark": {"parent": "SalesOrderCollection", "join": join}},
    }
    project.configure(sandbox.url + C4C, tables, type="c4c", client=None)
    project.run(code=code)
    sandbox.change(update=10)
    report = project.run(code=code)["SalesOrderItemCollection"]
    if code == 0:
        assert (report["how"], report["updated"] >= 10) == ("incremental", True)
        project.spile("verify", "--rows")
    else:
        assert "does not match" in report["error"]


def test_items_that_come_only_for_a_named_header(project, service):
    items_set = '<EntitySet Name="Items" EntityType="N.T"/>'
    rows = [{"K": key, "N": 1} for key in "abc"]

    def answer(request):
        if request.name == "S":
            return page(rows[int(request.query.get("$skip", 0)) :])
        named = [row for row in rows if f"K eq '{row['K']}'" in request.query.get("$filter", "")]
        return page(named[int(request.query.get("$skip", 0)) :])

    service.serve(edmx({"K": "String", "N": "Int32"}, entries=items_set), answer)
    tables = {"S": {"watermark": "N"}, "Items": {"watermark": {"parent": "S", "join": ["K"]}}}
    project.configure(service.url, tables)
    assert "only when" in project.run(code=1)["Items"]["error"]
