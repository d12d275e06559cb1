"""`spile check` tries each table."""

import json
import subprocess

import pytest
from support.abap_pairings import PAIRINGS, Abap, fields
from support.project import SPILE
from support.sandbox import Sandbox
from support.truth import orders


@pytest.fixture
def sandbox():
    with Sandbox(orders=200, ariba_records=100) as running:
        yield running


def check(project, code=0):
    return json.loads(project.spile("check", "--json", code=code).stdout)


def test_it_names_the_fault_of_every_table_and_writes_none(project, sandbox):
    faults = {
        "gone": ({"object": "API_SALES_ORDER_SRV.A_Nothing"}, "A_Nothing"),
        "column": (orders(columns=["SalesOrder", "Colour"]), "no column Colour"),
        "filter": (orders(where="Weight > 3"), "no column Weight"),
        "constant": (orders(where="SoldToParty = 'Far too long a number'"), "HTTP 400"),
        "watermark": (orders(watermark="ChangedOn"), "no column ChangedOn"),
        "variable": (orders(where="${env:NOT_SET}"), "NOT_SET"),
    }
    tables = {name: table for name, (table, _) in faults.items()}
    project.configure(sandbox.url, tables | {"good": orders(watermark="LastChangeDateTime")})
    errors = {entry["table"]: entry["error"] for entry in check(project, code=1)["tables"]}
    assert errors.pop("sales.good") is None
    assert all(words in errors[f"sales.{name}"] for name, (_, words) in faults.items())
    assert sandbox.stats()["rows"] <= 20  # The first row, and samples that try the filter.
    assert not (project.folder / "lake/sales").exists()


def test_a_watermark_of_text_must_hold_dates(project, sandbox):
    rows = [{"ID": "1", "DAY": "20240131", "SHOWN": "31.01.2024"}]
    sandbox.define_table("ZT", fields("ID CHAR 1 key", "DAY CHAR 8", "SHOWN CHAR 10"), rows)
    tables = {column: {"object": "ZT", "watermark": column} for column in ("DAY", "SHOWN")}
    Abap(project, sandbox, "addon-http").configure(tables)
    good, bad = (entry["error"] for entry in check(project, code=2)["tables"])
    assert good is None and "SHOWN holds '31.01.2024', which is neither" in bad


@pytest.mark.parametrize("pairing", PAIRINGS)
def test_it_lists_the_missing_authorisations_in_one_go(project, sandbox, pairing):
    sandbox.forbid("LIKP")
    Abap(project, sandbox, pairing).configure({"PA0008": {}, "VBAK": {}, "LIKP": {}})
    listed = project.spile("check", code=None).stdout.partition("for the Basis team")[2]
    lines = [line for line in listed.splitlines() if line.startswith("  ")]
    assert len(lines) == 2 and all("S_TABU_NAM" in line for line in lines)
    assert "PA0008" in lines[0] and "LIKP" in lines[1]


def test_a_service_that_is_refused_is_listed_once(project, sandbox):
    project.configure(sandbox.url, {"a": orders(), "b": orders()})
    sandbox.faults(fail_after_rows=0, fail_status=403)
    [line] = check(project, code=1)["missing_authorizations"]["s4"]
    assert line.startswith("S_SERVICE for /sap/opu/odata/sap/API_SALES_ORDER_SRV,")


def test_it_touches_no_subscription_and_spends_no_job(project, sandbox):
    sandbox.faults(ariba_second_ms=0)
    feed = {"object": "ZORDERS_ODP_SRV.FactsOfZORDERS", "mode": "changes"}
    view = {"object": "RequestFactSystemView", "from": "2024-01-01"}
    jobs = {
        "sales": {"source": "s4", "tables": {"t": feed}},
        "spend": {"source": "ariba", "tables": {"t": view}},
    }
    project.write(
        {"sources": {"s4": sandbox.source(), "ariba": sandbox.ariba_source()}, "jobs": jobs}
    )
    assert [entry["status"] for entry in check(project)["tables"]] == ["ok", "ok"]
    stats = sandbox.stats()
    assert stats["ariba"]["submissions"] == stats["ariba"]["pages"] == 0
    assert not [line for line in stats["recent"] if "FactsOf" in line]


def test_a_good_logon_lifts_the_block_though_a_table_fails(project, sandbox):
    project.configure(sandbox.url, {"good": orders()}, password="wrong-one")
    project.run(code=77)
    project.configure(sandbox.url, {"good": orders(), "bad": orders(where="${env:NOT_SET}")})
    project.spile("check", code=2)
    assert project.run("sales.good")["good"]["inserted"] == 200


def test_it_takes_the_password_from_a_pipe(project, sandbox):
    project.configure(sandbox.url, {"t": orders()}, password="${file:/dev/stdin}")
    for command in ("check", "run"):
        subprocess.run([SPILE, command], cwd=project.folder, input=b"sandbox\n", check=True)
    assert sandbox.stats()["failed_logons"] == 0
