"""SAP stores 1,234 yen as 12.34, and a model must not take that for the amount."""

from decimal import Decimal

import pytest
from support.models import define, problems, told, write_input
from support.server import Server

FEES = [
    {"name": "ID", "type": "CHAR", "length": 4, "key": True},
    {"name": "FEE", "type": "CURR", "length": 11, "decimals": 2},
    {"name": "SHARE", "type": "DEC", "length": 5, "decimals": 2},
]


def table(source, key, columns, **more):
    return {"from": source, "key": ["Id"], "columns": {"Id": key} | columns} | more


def amounts(found):
    return {(p["table"], p["part"]) for p in found if p["kind"] == "amount"}


@pytest.fixture
def copied(project, sandbox):
    """Writes models over some copied tables, of which `invoices` has renamed columns."""
    sandbox.define_table("ZFEES", FEES, [{"ID": "A", "FEE": "12.34", "SHARE": "1.50"}])
    some = {"where": "VBELN LIKE '%00'"}
    invoices = {"object": "VBRK", "rename": {"NETWR": "Net", "WAERK": "Money"}}
    tables = {"LIKP": {}, "LIPS": some, "TCURX": {}, "ZFEES": {}, "invoices": invoices | some}
    jobs = {"erp": {"source": "ecc", "tables": tables}}
    project.write({"sources": {"ecc": sandbox.abap_source()}, "jobs": jobs})
    project.run()
    return lambda **models: project.write(
        {"models": {name: {"tables": tables} for name, tables in models.items()}}, "spile.d/m.yaml"
    )


def test_an_amount_is_followed_through_expressions_joins_and_models(project, copied):
    wrong = {
        "Plain": "LIKP.NETWR",
        "Bare": "netwr",
        "Rounded": "round(coalesce(NETWR, 0) * 2, 1)",
        "Text": "NETWR::VARCHAR",
        "Large": "CASE WHEN NETWR > 1000 THEN 'yes' END",
        "Half": "true_amount(NETWR, WAERK) + NETWR",
        "Share": "quotient(NETWR * NETWR, NETWR)",
        "Running": "sum(NETWR) OVER (ORDER BY VBELN)",
    }
    right = {
        "True": "true_amount(NETWR, WAERK)",
        "Positive": "NETWR > 0",
        "Missing": "NETWR IS NULL",
        "Ratio": "quotient(NETWR, nullif(NETWR, 0))",
        "Allowed": {"value": "NETWR", "allow": ["unscaled"]},
        "Currency": "WAERK",
    }
    head = {"head": {"table": "erp.LIKP", "using": ["MANDT", "VBELN"]}}
    onward = {"Again": "Plain", "Fine": '"True"', "Mended": "true_amount(Plain, Currency)"}
    copied(
        m={
            "Head": table("erp.LIKP", "VBELN", wrong | right),
            "Item": table("erp.LIPS", "LIPS.VBELN || POSNR", {"Total": "head.NETWR"}, joins=head),
            "Big": table("erp.LIKP", "VBELN", {}, where="NETWR >= 1000"),
            "Fee": table("erp.ZFEES", "ID", {"Fee": "FEE", "Share": "SHARE"}),
            "Invoice": table("erp.invoices", "VBELN", {"Value": "Net"}),
            "Next": table("m.Head", "Id", onward),
        },
        n={"Last": table("m.Next", "Id", {"Still": "Again", "Good": "Mended"})},
    )
    done = project.spile("run", "m", "n")
    found = problems(project, code=0)
    expected = {("m.Head", name) for name in wrong} | {
        ("m.Item", "Total"),
        ("m.Big", ""),
        ("m.Fee", "Fee"),
        ("m.Invoice", "Value"),
        ("m.Next", "Again"),
        ("n.Last", "Still"),
    }
    assert amounts(found) == expected
    assert done.stderr.count("without its currency's decimals") == len(expected)
    assert "warning amount" in told(found, "Item", "Total")
    assert "true_amount(head.NETWR, head.WAERK)" in told(found, "Item", "Total")
    assert "true_amount(invoices.Net, invoices.Money)" in told(found, "Invoice", "Value")
    assert "true_amount(Head.Plain, Head.Currency)" in told(found, "Next", "Again")
    assert "erp.LIKP.NETWR" in told(found, "Last", "Still")


def test_the_first_suggestion_gives_the_true_amount(project, sandbox, copied):
    head = {"head": {"table": "erp.LIKP", "using": ["MANDT", "VBELN"]}}
    tables = {
        "Head": table("erp.LIKP", "VBELN", {"Currency": "WAERK", "Stored": "NETWR"}),
        "Item": table("erp.LIPS", "LIPS.VBELN", {}, joins=head),
        "Alone": table("erp.LIPS", "VBELN", {}),
    }
    with Server(project.folder) as server:

        def offered(name, column):
            asked = {"definition": {"tables": tables}, "table": name, "column": column}
            return server.post("models/m/suggest", **asked)["suggestions"]

        assert offered("Item", "NETWR")[0]["value"] == "true_amount(LIPS.NETWR, head.WAERK)"
        assert offered("Alone", "NetAmount")[0]["reason"] == "it needs a source with LIKP.WAERK"
        first = offered("Head", "NetAmount")[0]["value"]
    tables["Head"]["columns"]["NetAmount"] = first
    copied(m={"Head": tables["Head"]})
    project.run("m")
    yen = [row for row in project.read("m.Head") if row["Currency"] == "JPY" and row["Stored"]]
    assert yen and all(row["NetAmount"] == 100 * row["Stored"] for row in yen)


def test_an_amount_in_a_file_goes_by_its_name(project):
    write_input(project, "BSID", BELNR=["1"], DMBTR=["12.34"], WAERS=["USD"], N=[Decimal("1.00")])
    define(project, T=table("BSID", "BELNR", {"Local": "DMBTR", "Other": "N"}))
    found = problems(project, code=0)
    assert amounts(found) == {("m.T", "Local")}
    assert "true_amount(BSID.DMBTR::DECIMAL(31,2), T001.WAERS)" in told(found, "T", "Local")


def test_an_odata_amount_has_its_decimals(project, sandbox):
    orders = {"object": "API_SALES_ORDER_SRV.A_SalesOrder", "rename": {"TotalNetAmount": "NETWR"}}
    project.configure(sandbox.url, {"orders": orders})
    project.run()
    model = {"tables": {"T": table("sales.orders", "SalesOrder", {"Net": "NETWR"})}}
    project.write({"models": {"m": model}}, "spile.d/m.yaml")
    assert problems(project, code=0) == []
