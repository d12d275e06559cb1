"""The sandbox's services: formats, conditions, views, functions and lookups."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from support.odata_server import SAMPLE_ROWS, Reply, edmx, page
from support.sandbox import V4
from support.truth import SALES, assert_mirrors, items, orders, truth


@pytest.mark.parametrize("wire", ["json", "atom"])
def test_v2_sets_arrive_exactly(project, sandbox, wire):
    delivery = "API_OUTBOUND_DELIVERY_SRV;v=0002"
    tables = {
        "A_Customer": {"service": "API_BUSINESS_PARTNER"},
        "A_SalesOrder": {"service": SALES},
        "A_SalesOrderItem": {"service": f"/sap/opu/odata/sap/{SALES}"},
        "A_OutbDeliveryHeader": {"service": delivery},
    }
    project.configure(sandbox.url, tables, format=wire)
    project.run()
    for name in tables:
        rows = project.read(name)
        assert list(rows[0]) == [*sandbox.rows(name)[0], "_rescued"]
        if wire == "atom":  # Atom shows the microseconds that the truth leaves out.
            for row in rows:
                for column, value in row.items():
                    if isinstance(value, datetime):
                        row[column] = value.replace(microsecond=value.microsecond // 1000 * 1000)
        assert_mirrors(rows, sandbox, name)


@pytest.mark.parametrize(("path", "service"), [(V4, None), ("", "API_SALES"), ("", V4)])
def test_v4_by_url_catalog_name_or_path(project, sandbox, path, service):
    table = {"columns": ["NetAmount", "Material"]} | ({"service": service} if service else {})
    project.configure(sandbox.url + path, {"SalesOrderItem": table})
    project.run()
    assert_mirrors(project.read("SalesOrderItem"), sandbox, "A_SalesOrderItem")


@pytest.mark.parametrize(
    ("where", "matches"),
    [
        ("TransactionCurrency IN ('JPY', 'USD')", lambda r: r["TransactionCurrency"] in "JPY USD"),
        ("NOT (TotalNetAmount <= 20000.0005)", lambda r: r["TotalNetAmount"] > 20000),
        (
            "creationdate BETWEEN '2023-03-01' AND DATE '2023-04-01'",
            lambda r: date(2023, 3, 1) <= r["CreationDate"] <= date(2023, 4, 1),
        ),
        (
            "LastChangeDateTime > '2024-06-01 02:00:00+02:00'",
            lambda r: r["LastChangeDateTime"] > datetime(2024, 6, 1, tzinfo=UTC),
        ),
        ("LastChangeDate IS NULL", lambda r: r["LastChangeDate"] is None),
        (
            "LastChangeDate <> '2020-01-01' OR SalesOrder = '0000000001'",
            lambda r: r["LastChangeDate"] is not None or r["SalesOrder"] == "0000000001",
        ),
        ("SalesOrder LIKE '%1_'", lambda r: r["SalesOrder"][-2] == "1"),
        ("SalesOrder LIKE '00000001%'", lambda r: r["SalesOrder"].startswith("00000001")),
        ("SoldToParty <> 'a''&b=#+%' AND ChangeCounter > 9.5", lambda r: r["ChangeCounter"] > 9),
    ],
    ids=range(9),
)
def test_where(project, sandbox, where, matches):
    project.configure(sandbox.url, {"orders": orders(where=where)})
    project.run()
    assert_mirrors(project.read("orders"), sandbox, where=matches)


def test_the_source_runs_the_condition_and_the_projection(project, sandbox):
    table = items(
        where="ProductionPlant = '1010'", columns=["netamount"], rename={"NetAmount": "Net"}
    )
    project.configure(sandbox.url, {"items": table})
    copied = project.run()["items"]["inserted"]
    assert list(project.read("items")[0]) == ["SalesOrder", "SalesOrderItem", "Net", "_rescued"]
    assert 0 < copied <= sandbox.stats()["rows"] < copied + 10 * SAMPLE_ROWS
    assert not any("Material" in line for line in sandbox.stats()["recent"])


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"object": f"{SALES}.A_SalesOrdr"}, "A_SalesOrder?"),
        ({"object": "API_SALES_ORDER_SVR.A_SalesOrder"}, f"{SALES}?"),
        ({"object": "A_SalesOrder"}, "name the service"),
        ({"object": f"{SALES}.C_SalesOrdersSince"}, "P_CreatedFrom"),
        (orders(columns=["SoldToPatry"]), "SoldToParty?"),
        (orders(where="SalesOrder = 0000000001"), "quotes"),
        (orders(where="CreationDate > '2023-02-30'"), "2023-02-30"),
        (orders(where="upper(SoldToParty) = 'A'"), "upper"),
        (orders(query="$expand=to_Item"), "$expand"),
        (orders(query="$top=ten"), "ten"),
        (orders(query="$top=5", where="SoldToParty = 'A'"), "$top"),
        (orders(types={"Amount": "string"}), "Amount"),
        (orders(rename={"SoldToParty": "salesorder"}), "taken"),
    ],
    ids=range(13),
)
def test_mistakes_are_named_before_any_row_is_read(project, sandbox, table, cause):
    project.configure(sandbox.url, {"t": table})
    assert cause in project.spile("run", code=2).stderr
    assert not project.path("t").exists()
    assert not any("/A_SalesOrder" in line for line in sandbox.stats()["recent"])


def test_view_and_function(project, sandbox):
    everything = truth(sandbox, "A_SalesOrder")
    customer = everything[0]["SoldToParty"]
    since = {"P_CreatedFrom": "2024-07-01", "P_Currency": "EUR"}
    tables = {
        "view": {"object": f"{SALES}.C_SalesOrdersSince", "parameters": since},
        "call": {"object": f"{SALES}.GetCustomerOrders", "parameters": {"Customer": customer}},
    }
    project.configure(sandbox.url, tables, page_size=50)
    project.run()
    assert_mirrors(
        project.read("view"),
        sandbox,
        where=lambda r: r["CreationDate"] >= date(2024, 7, 1) and r["TransactionCurrency"] == "EUR",
    )
    assert_mirrors(project.read("call"), sandbox, where=lambda r: r["SoldToParty"] == customer)


def test_filter_restrictions_decide_what_is_sent(project, service):
    columns = {
        "K": "String",
        "One": 'String sap:filter-restriction="single-value"',
        "Span": 'Int32 sap:filter-restriction="interval"',
    }
    rows = [{"K": str(n), "One": "ab"[n % 2], "Span": n} for n in range(6)]
    service.serve(edmx(columns), page(rows), count=6)
    where = "One IN ('a', 'c') AND Span >= 1 AND Span < 4"
    project.configure(service.url, {"S": {"where": where}})
    project.run()
    assert [row["K"] for row in project.read("S")] == ["2"]
    assert service.reads()[0].query["$filter"] == "Span ge 1"


@pytest.mark.parametrize("reply", [Reply(status=400), page([])], ids=["refused", "empty"])
def test_a_required_filter_is_explained(project, service, reply):
    service.serve(edmx({"K": "String", "Year": 'String sap:required-in-filter="true"'}), reply)
    project.configure(service.url, {"S": {}})
    assert "`where` on Year" in project.spile("run", code=2).stderr


def lookup(project, statement):
    return json.loads(
        project.spile("lookup", "s4", statement, "--format", "json").stdout, parse_float=Decimal
    )


@pytest.mark.parametrize("faults", [{}, {"ignore_filter": True}, {"no_count": True}])
def test_lookup(project, sandbox, faults):
    project.configure(sandbox.url, {"orders": orders()})
    sandbox.faults(**faults)
    yen = [row for row in sandbox.rows("A_SalesOrder") if row["TransactionCurrency"] == "JPY"]
    source = f"FROM {SALES}.A_SalesOrder WHERE TransactionCurrency = 'JPY'"
    [count] = lookup(project, f"SELECT count(*) {source}")
    assert list(count.values()) == [len(yen)]
    largest = sorted(yen, key=lambda row: -row["TotalNetAmount"])[:3]
    assert lookup(project, f"SELECT SalesOrder {source} ORDER BY TotalNetAmount DESC LIMIT 3") == [
        {"SalesOrder": row["SalesOrder"]} for row in largest
    ]
    assert len(lookup(project, f"SELECT * {source} LIMIT 9999")) == len(yen)


def test_lookup_notices_an_ignored_order(project, sandbox):
    project.configure(sandbox.url, {"orders": orders()})
    sandbox.faults(ignore_orderby=True)
    statement = f"SELECT * FROM {SALES}.A_SalesOrder ORDER BY TotalNetAmount DESC LIMIT 1"
    assert "ignores the order" in project.spile("lookup", "s4", statement, code=1).stderr
