"""Secrets within values, and what references give. test_secrets_everywhere.py searches for all."""

import json

import pytest
from support.front import Front
from support.marker import ECHOES, echo, files_below, leaks, secret, word
from support.sandbox import STANDIN_SDK, V4, Sandbox
from support.server import Server
from support.truth import assert_mirrors, orders

REFERRED = {"password": "${env:PASSWORD}"}
ENV = {"PASSWORD": "sandbox"}
WATERMARK = {"watermark": "LastChangeDateTime"}


@pytest.fixture
def sandbox():
    with Sandbox(orders=120) as running:
        yield running


def written_files(project):
    return {name: file for name, file in files_below(project.folder).items() if ".yaml" not in name}


@pytest.mark.parametrize(
    ("source", "table", "key"),
    [
        ({"url": "URL?sap-password=" + word("a")}, {}, "url"),
        ({"url": "URL?sap-client=100&gate=" + word("a")}, {}, "url"),
        ({"params": {"tenant": word("a")}}, {}, "tenant"),
        ({}, {"query": "$filter=SalesOrder gt '0'&apikey=" + word("a")}, "query"),
    ],
)
def test_a_plan_refuses_a_secret_within_a_value(project, sandbox, source, table, key):
    url = source.get("url", "URL").replace("URL", sandbox.url)
    project.configure(url, {"orders": orders(**table)}, params=source.get("params"), **REFERRED)
    error = project.spile("plan", code=2, env=ENV).stderr
    assert f"'{key}'" in error and "is written out" in error
    assert leaks(written_files(project) | {"error": error.encode()}) == {}


def test_a_plan_leaves_out_the_secrets_that_no_worker_needs(project, sandbox):
    rfc = {"type": "abap", "via": "rfc", "ashost": "erp", "sysnr": "00", "client": "100"}
    rfc |= {"user": "U", "library": str(STANDIN_SDK), "saprouter": "/H/r/S/3299/W/" + word("a")}
    gentle = sandbox.source(f"?sap-password={word('b')}", limits={"connections": 1})
    database = {"type": "postgres", "host": "db", "user": "u"}
    database["database"] = f"dbname=sap password={word('c')}"
    other = {"sources": {"rfc": rfc, "gentle": gentle}}
    other["destinations"] = {"lake": {"path": "lake"}, "db": database}
    project.write(other, "spile.d/other.yaml")
    view = {"P_CreatedFrom": "2023-01-01T00:00:00", "P_Currency": "EUR"}
    tables = {"view": {"object": "API_SALES_ORDER_SRV.C_SalesOrdersSince", "parameters": view}}
    tables["orders"] = orders(rename={"SoldToParty": "password"}, query="page=1")
    project.configure(sandbox.url, tables, params={"saml2": "disabled"}, **REFERRED)
    sandbox.faults(latency_ms=20)
    for step in ["plan"], ["work", 1]:
        project.spile(*step, env=ENV)
    assert leaks(written_files(project)) == {}
    assert sandbox.stats()["peak_concurrent"] == 1
    project.spile("commit", env=ENV)
    assert len(project.read("orders")) == 120


@pytest.mark.parametrize("mode", ["incremental", "changes"])
def test_a_rotated_key_is_neither_stored_nor_a_reason_to_reload(project, sandbox, mode):
    table = {"object": "SalesOrder", "query": "apikey=${env:K}", "mode": mode}
    table["where"] = "PurchaseOrderByCustomer <> '${env:OTHER}'"
    env = {"OTHER": word("po")}
    with Front(sandbox) as front:
        project.configure(front.url + V4, {"t": table | (WATERMARK if mode != "changes" else {})})
        project.run(env=env | {"K": word("old")})
        sandbox.change(update=3)
        front.seen.clear()
        done = project.spile("run", "--json", env=env | {"K": word("new")})
    (report,) = json.loads(done.stdout)["tables"]
    assert report["how"] == mode and report["read"] < 10
    reads = [request for request in front.seen if "SalesOrder" in request.path]
    assert {key for request in reads for key in request.query["apikey"]} == {word("new")}
    named = [
        row for row in sandbox.rows("A_SalesOrder") if row["PurchaseOrderByCustomer"] is not None
    ]
    assert sorted(row["ChangeCounter"] for row in project.read("t")) == sorted(
        row["ChangeCounter"] for row in named
    )
    assert leaks(written_files(project) | {"output": (done.stdout + done.stderr).encode()}) == {}


@pytest.mark.parametrize(
    "table",
    [
        {"where": "PurchaseOrderByCustomer <> '${env:V}'"},
        {"query": "$filter=PurchaseOrderByCustomer ne '${env:V}'"},
        {"query": "code=${env:V}"},
    ],
)
def test_a_changed_filter_stops_the_table_without_being_shown(project, sandbox, table):
    project.configure(sandbox.url, {"orders": orders(**WATERMARK, **table)})
    project.run(env={"V": word("old")})
    error = project.spile("run", code=1, env={"V": word("new")}).stderr
    assert "its filter changed" in error and "--full" in error
    assert leaks(written_files(project) | {"error": error.encode()}) == {}


def test_a_value_may_move_into_a_reference_and_back(project, sandbox):
    where = "PurchaseOrderByCustomer <> 'not of any order'"
    env = {"URL": sandbox.url, "WHERE": where}
    hows = []
    for url, text in (sandbox.url, where), ("${env:URL}", "${env:WHERE}"), (sandbox.url, where):
        project.configure(url, {"orders": orders(**WATERMARK, where=text)})
        hows.append(project.run(env=env)["orders"]["how"])
    assert hows == ["full", "incremental", "incremental"]


def test_a_feed_keeps_the_constants_of_its_filter_out_of_its_link(project, sandbox):
    where = "SalesOrder >= '${env:FIRST}' AND SoldToParty NOT LIKE '%${env:PART}%'"
    project.configure(sandbox.url + V4, {"SalesOrder": {"mode": "changes", "where": where}})
    env = {"FIRST": "0000000050", "PART": "Zq7Xv9Kw"}
    project.run(env=env)
    sandbox.change(update=[10, 61])
    report = project.run(env=env)["SalesOrder"]
    assert (report["how"], report["read"], report["updated"]) == ("changes", 1, 1)
    link = project.spile("position", "show", "sales.SalesOrder", env=env).stdout
    assert "filter" in link and not any(value in link for value in env.values())


def test_a_load_resumes_from_a_link_that_held_a_key(project, sandbox):
    table = {"object": "SalesOrder", "query": "apikey=${env:K}", "mode": "changes"}
    project.configure(sandbox.url + V4, {"t": table}, page_size=20, retries=0)
    sandbox.faults(fail_after_rows=50, fail_status=403)
    project.run(code=1, env={"K": word("old")})
    assert leaks(written_files(project)) == {}
    sandbox.clear_faults()
    sandbox.reset_stats()
    project.run(env={"K": word("new")})
    assert sandbox.stats()["requests"] > 0 and len(project.read("t")) == 120
    assert any("skiptoken" in line for line in sandbox.stats()["recent"][:3])


@pytest.mark.parametrize("how", ECHOES)
def test_an_echoed_url_shows_no_parameter(project, sandbox, how):
    with Front(sandbox, lambda request: echo(request, ECHOES[how])) as front:
        params = {"tenant": secret("a"), "apikey": secret("b")}
        project.configure(f"{front.url}?gate={word('c')}", {"orders": orders()}, params=params)
        error = project.spile("run", code=1).stderr
    assert "HTTP 400" in error and "***" in error
    assert leaks(written_files(project) | {"error": error.encode()}) == {}


def test_a_message_names_the_reference_and_keeps_short_values(project, sandbox):
    env = {"CLIENT": "100", "LANGUAGE": "EN", "SERVICE": "API_OF_NOBODY"}
    with Front(sandbox, echo) as front:
        settings = {"client": "${env:CLIENT}", "language": "${env:LANGUAGE}"}
        settings["params"] = {"saml2": "disabled", "pin": "4711"}
        project.configure(front.url, {"t": {"object": "${env:SERVICE}.Set"}}, **settings)
        error = project.spile("run", code=1, env=env).stderr
    assert (
        "/${env:SERVICE}/$metadata?sap-client=100&sap-language=EN&saml2=disabled&pin=***" in error
    )


def test_short_values_of_references_garble_no_data(project, sandbox):
    table = orders(**WATERMARK, where="SalesOrder >= '${env:FIRST}'")
    project.configure(sandbox.url, {"orders": table}, client="${env:CLIENT}")
    env = {"CLIENT": "100", "FIRST": "0000000001"}
    project.run(env=env)
    assert_mirrors(project.read("orders"), sandbox)
    assert (
        "0000000001"
        in project.spile("sql", "SELECT min(SalesOrder) FROM sales.orders", env=env).stdout
    )


@pytest.mark.parametrize(
    "keys",
    [
        "password: ab,REST",
        "password: ab, REST",
        "password: ab,REST: cd",
        "password: ab,REST,REST",
        "password: ab,REST=d",
        "password REST",
        "password:REST, password:REST",
        "proxy: http://gate:ab,REST@proxy",
        "token_url: http://127.0.0.1?secret=ab,REST",
        "params: {apikey: ab,REST}",
        "params: {apikey:REST}",
        "auth: Bearer REST",
        "ca_file: '-----BEGIN REST'",
    ],
)
def test_a_fault_in_the_file_shows_no_part_of_a_secret(project, keys):
    project.write(f"sources:\n  s4: {{type: odata, url: 'http://127.0.0.1:1', {keys}}}\n")
    error = project.spile("status", code=2).stderr
    assert "spile.yaml:2: " in error and "REST" not in error


def test_the_console_neither_shows_nor_saves_a_secret_within_a_job(project, sandbox):
    table = orders(query=f"$top=5&apikey={word('a')}")
    project.configure(sandbox.url, {"orders": table})
    with Server(project.folder) as server:
        shown = server.get("jobs/sales")["definition"]["tables"]["orders"]
        assert shown["query"] == "$top=5&apikey=***"
        job = {"source": "s4", "tables": {"orders": table}}
        assert "a password within" in server.post("jobs/new", 403, definition=job)
