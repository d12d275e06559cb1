"""The examples of the reference pages, run as they stand."""

import json
import re
import shlex
from datetime import UTC, datetime
from decimal import Decimal
from urllib.parse import urlsplit

import openpyxl
import polars
from support import postgres
from support.abap_pairings import fields
from support.abap_server import AbapServer
from support.destinations.kind import shared
from support.front import Authority, Front, Reply
from support.iceberg import TOKEN, PyIceberg
from support.manual_examples import (
    DELIVERIES,
    NO_TABLES,
    SALES,
    first_project,
    follows,
    rows,
    shape,
    totals,
)
from support.manual_examples import reader as reader
from support.manual_examples import sandbox as sandbox
from support.manual_reader import merged, parse
from support.sandbox import STANDIN_SDK
from support.server import until


def deliver(job, *destinations):
    """A job for each destination, named after it."""
    return {"jobs": {f"to_{name}": job | {"destination": name} for name in destinations}}


def in_bucket(store, bucket):
    """The keys that lead an example's store to a bucket on loopback."""
    local = {
        key: value for key, value in bucket.settings().items() if key in ("endpoint", "account")
    }
    return local | {"path": re.sub(r"(?<=://)[\w-]+", bucket.name, store["path"])}


@follows("history")
def test_history(reader, project, sandbox):
    reader.write(reader.load("object:", NO_TABLES, "jobs.sales"))
    reader.shell("spile run")
    before = totals(sandbox)
    reader.swaps["2026-12-31 23:59:59+01"] = datetime.now(UTC).isoformat()
    sandbox.change(update=[7], delete=[8])
    _, now, then, versions = reader.run("ORDER BY _valid_from")
    assert {currency: Decimal(total) for currency, total in rows(now)} == totals(sandbox)
    assert {currency: Decimal(total) for currency, total in rows(then)} == before
    assert len(rows(versions)) == 2

    project.write(reader.block("models:").text, "spile.d/models.yaml")
    report = project.run(env=reader.env)
    assert report["business.OrderVersions"]["inserted"] == 200
    assert report["business.Sales"]["inserted"] == len(totals(sandbox))


@follows("project-file")
def test_project_file(reader, project, sandbox):
    example = reader.load("erp.example.com")
    reader.copy(example)
    plants = [row["ProductionPlant"] for row in sandbox.rows("A_SalesOrderItem")]
    assert len(project.read("items")) == plants.count("1010") > 0

    reader.load("qa.example.com", over=example)
    reader.write(parse(reader.block("qa.example.com").text), name="spile.qa.yaml")
    reader.shell("spile run --profile qa")
    assert (project.folder / "lake-qa/sales/items").is_dir()
    assert (project.folder / ".spile/profiles/qa").is_dir()


@follows("commands")
def test_commands(reader, sandbox):
    reader.write(SALES)
    report = json.loads(reader.shell("spile run --json"))
    assert shape(report) == shape(json.loads(reader.block('{"tables"').text))

    [added] = reader.run("spile add")
    assert "Added sales.A_Customer to spile.yaml" in added

    [verified] = reader.run("spile verify")
    assert all(str(total) in verified for total in totals(sandbox).values())

    [found] = reader.run("spile lookup")
    euros = [row for row in sandbox.rows("A_SalesOrder") if row["TransactionCurrency"] == "EUR"]
    greatest = sorted((row["TotalNetAmount"] for row in euros), reverse=True)[:10]
    assert [Decimal(amount) for _, amount in rows(found)] == greatest


@follows("keeping-current")
def test_keeping_current(reader, sandbox):
    project = reader.load("mode: changes", over=NO_TABLES, under="jobs.sales")
    reader.write(project)
    reader.shell("spile run")
    sandbox.change(update=1)
    tables = json.loads(reader.shell("spile run --json"))["tables"]
    assert [table["how"] for table in tables] == ["full", "incremental", "incremental", "changes"]

    appended = {"jobs": {"sales": {"tables": {"orders": {"write": "append"}}}}}
    reader.write(merged(project, appended))
    sandbox.change(update=3)
    reader.shell("spile run sales.orders")
    newest = json.loads(reader.shell(f'spile sql --json "{reader.block("QUALIFY").text}"'))
    assert sum(row["_loaded_at"] is not None for row in newest) == 3
    assert len(newest) == len(sandbox.rows("A_SalesOrder"))


@follows("recipes")
def test_recipes(reader, sandbox):
    reader.write(reader.load("recipes:", over={"sources": DELIVERIES["sources"]}))
    sandbox.define_table("ZCLAIM_ITEM", fields("CLAIM CHAR 10 key", "ITEM NUMC 3 key"), 1)
    assert "its parent in ZCLAIM" in reader.shell("spile describe ecc ZCLAIM_ITEM")


@follows("connections")
def test_connections(reader, sandbox):
    example = merged(SALES, reader.load("saml2"))
    reader.env["PROXY_PASSWORD"] = "open-sesame"
    proxied = reader.load("proxy:", over=example, under="sources.s4")
    with Front(sandbox) as proxy:
        url = re.sub("(?<=@).*", urlsplit(proxy.url).netloc, proxied["sources"]["s4"]["proxy"])
        reader.copy(proxied, {"sources": {"s4": {"proxy": url, "insecure_http": "true"}}})
    assert proxy.seen
    for request in proxy.seen:
        assert request.headers["Proxy-Authorization"]
        assert request.query["saml2"] == ["disabled"] and request.query["sap-language"] == ["EN"]

    for limits in "# the default", "timetable:":
        reader.write(reader.load(limits, over=example, under="sources.s4"))
        reader.shell("spile run")


@follows("odata")
def test_odata(reader, project, sandbox):
    reader.copy(reader.load("parameters:", over=NO_TABLES, under="jobs.sales"))
    assert {row["TransactionCurrency"] for row in project.read("recent")} == {"EUR"}

    services, sets, described = reader.run("spile list")
    assert "API_SALES_ORDER_SRV" in services and "API_BUSINESS_PARTNER" not in services
    assert all(name in sets for name in ("A_SalesOrderItem", "C_SalesOrdersSince", "GetCustomer"))
    assert "LastChangeDateTime" in described

    c4c = {"sources": {"c4c": sandbox.source(type="c4c")}, "jobs": {"crm": {"source": "c4c"}}}
    reader.copy(reader.load("SalesOrderCollection", over=c4c, under="jobs.crm"))


@follows("abap")
def test_abap(reader, sandbox, azurite):
    reader.copy(reader.load("deliveries:"))
    answer = reader.shell("spile sql " + shlex.quote(reader.block("true_amount").text))
    yen = sum(row["NETWR"] for row in sandbox.rows("LIKP") if row["WAERK"] == "JPY")
    assert Decimal(dict(rows(answer))["JPY"]) == yen * 100 > 0

    local = {"ashost": sandbox.rfc_host, "library": str(STANDIN_SDK)}
    job = {"source": "ecc", "tables": {"KNA1": {}}}
    reader.copy(reader.load("via: rfc"), {"sources": {"ecc": local}, "jobs": {"rfc": job}})

    # The sandbox does not push, so the add-on's own code stands in for SAP.
    with AbapServer() as sap:
        sap.allow_pushes(azurite.url)
        reader.env |= {"ECC_PASSWORD": sap.source()["password"], "STAGING_KEY": azurite.KEY}
        pushing = reader.load("push: true")
        staging = in_bucket(pushing["sources"]["ecc"]["staging"], azurite.bucket())
        job = {"source": "ecc", "tables": {"ZTYPES": {}}}
        here = {"sources": {"ecc": {"url": sap.url, "staging": staging}}, "jobs": {"pushed": job}}
        reader.write(pushing, here)
        assert "a reply came by way of" in reader.shell("spile check ecc && spile run")


@follows("abap-texts-and-functions")
def test_abap_texts_and_functions(reader, project, sandbox):
    reader.copy(reader.load("LONG_TEXTS", {"sources": DELIVERIES["sources"]}))
    assert len(project.read("extras.order_notes")) == len(sandbox.rows("VBAK"))
    numbered = [row for row in sandbox.rows("KNA1") if row["KUNNR"].isdigit()]
    assert len(project.read("extras.customers")) == len(numbered) > 0


@follows("ariba")
def test_ariba(reader, project, sandbox):
    reader.write(reader.load("type: ariba"))
    _, listed, described, planned, _ = reader.run("spile check")
    assert "RequestFactSystemView" in listed and "RequestId" in described
    assert re.search(r"\d+ jobs?\b.*\bdays?\b", planned, re.S)
    copied = project.read("spend.RequestFactSystemView")
    assert len(copied) == len(sandbox.ariba_records("RequestFactSystemView", "RequestId"))


@follows("destinations")
def test_destinations(reader, project):
    appending = {"jobs": {"sales": {"defaults": {"write": "append"}}}}
    reader.copy(SALES, appending, reader.load("type: csv"))
    file = project.folder / "export/sales/A_SalesOrder/part-0000000000.csv"
    assert file.name in reader.page.spans()
    assert len(polars.read_csv(file, separator=";", infer_schema=False)["SalesOrder"]) == 200


@follows("delta")
def test_delta(reader):
    reader.copy(SALES, reader.load("type: delta"))
    assert all("sales.A_SalesOrder" in output for output in reader.run("spile maintain"))


@follows("cloud-stores")
def test_cloud_stores(reader, minio, azurite):
    reader.env |= {"LAKE_KEY_ID": minio.KEY_ID, "LAKE_SECRET": minio.SECRET}
    reader.env |= {"LAKE_KEY": azurite.KEY}
    stores = reader.load("s3://")["destinations"]
    buckets = {"aws": minio.bucket(), "azure": azurite.bucket()}
    stores = {name: store | in_bucket(store, buckets[name]) for name, store in stores.items()}
    job = SALES["jobs"]["sales"]
    reader.copy({"sources": SALES["sources"], "destinations": stores}, deliver(job, *stores))
    for name, bucket in buckets.items():
        assert len(bucket.read_delta(f"sap/to_{name}/A_SalesOrder")) == 200


@follows("databases")
def test_databases(reader):
    databases = reader.load("type: postgres")["destinations"]
    reader.env["WAREHOUSE_PASSWORD"] = postgres.PASSWORD
    with postgres.Postgres() as server:
        local = server.create(databases["warehouse"]["user"])
        databases["warehouse"] |= {key: local[key] for key in ("host", "port", "database")}
        jobs = deliver(SALES["jobs"]["sales"], *databases)
        reader.copy({"sources": SALES["sources"], "destinations": databases}, jobs)
        with server.connect(local["database"]) as connection:
            orders = connection.execute("SELECT SalesOrder FROM to_warehouse.A_SalesOrder")
            assert orders.rowcount == 200


@follows("models")
def test_models(reader, project, sandbox):
    reader.write(DELIVERIES)
    *_, answer = reader.run("spile model init")
    assert sum(int(row[-1]) for row in rows(answer)) == len(sandbox.rows("LIKP"))

    model = project.folder / "spile.d/business.yaml"
    model.write_text(
        model.read_text().replace("CustomerId: KNA1.KUNNR", "CustomerId: KNA1.KUNRR", 1)
    )
    shown = reader.block("KUNRR").text.partition(" ")[2]
    assert shown in reader.shell("spile model check", code=3)

    plants = {row["WERKS"] for row in sandbox.rows("LIPS")}
    project.write("WERKS,NAME1\n" + "".join(f"{p},Plant {p}\n" for p in plants), "raw/plants.csv")
    reader.load("plants.csv", over=DELIVERIES)
    model.write_text(reader.block("plants.csv").text)
    reader.shell("spile model check && spile run business")
    kept = {row["VBELN"] for row in sandbox.rows("LIKP") if row["LFART"] != "LR"}
    assert {row["ShipmentId"] for row in project.read("business.ShipmentItem")} == kept

    model.unlink()
    mapping, joins = (
        re.findall(r"`(.*?)`", re.search(rf"^\| {sheet} \|[^;\n]*", reader.page.text, re.M)[0])
        for sheet in ("Mapping", "Joins")
    )
    book = openpyxl.Workbook()
    for row in mapping, ["Line", "Item", "LIPS", "POSNR"], ["Line", "Buyer", "LIKP", "KUNAG"]:
        book.active.append(row)
    book.save(project.folder / "mapping.xlsx")
    project.write(",".join(joins) + "\nLIPS,VBELN,LIKP,VBELN\n", "joins.csv")
    reader.run("--joins")
    reader.shell("spile run business")
    assert len(project.read("business.Line")) == len(sandbox.rows("LIPS"))

    model.unlink()
    sandbox.found_company()
    job = {"source": next(iter(DELIVERIES["sources"])), "tables": {"BKPF": {}}}
    reader.copy(DELIVERIES, {"jobs": {"ledger": job}}, parse(reader.block("Turnover").text))
    documents = sum(row["Documents"] for row in project.read("books.Turnover"))
    assert documents == len(sandbox.rows("BKPF"))


@follows("iceberg")
def test_iceberg(reader, project, request):
    iceberg = shared(request, PyIceberg)
    reader.env["CATALOG_TOKEN"] = TOKEN
    lake = reader.load("iceberg: true", over=DELIVERIES)
    lake["destinations"]["lake"]["catalog"]["url"] = iceberg.url
    reader.copy(lake)
    assert len(iceberg.rows(["sap", "deliveries.LIKP"])) == len(project.read("deliveries.LIKP"))


@follows("serve")
def test_serve(reader, project, sandbox):
    [address] = reader.run("$ spile serve")
    shown = reader.block("$ spile serve").text.splitlines()[1]
    assert re.fullmatch(shown.replace("7745", r"\d+").replace("5c1f...", r"\w+"), address)
    reader.stop_server()

    Authority(project.folder).issue("chain")
    (project.folder / "chain.key").rename(project.folder / "key.pem")
    reader.swaps = {"0.0.0.0": "127.0.0.1", "spile.example.com": "localhost"}
    for command in reader.block("--tls-cert").commands():
        assert reader.shell(command).startswith("https://localhost")
        reader.stop_server()

    scheduled = reader.load("schedule:", over=merged(SALES, DELIVERIES))
    with Front(sandbox, lambda request: Reply(200)) as webhook:
        reader.write(scheduled, {"serve": {"webhook": webhook.url}})
        sandbox.set_password("changed")
        url, _, token = reader.shell("spile serve").partition("#token=")
        curl = f"curl -sf -H 'Authorization: Bearer {token}' {url}api"
        assert all(job["next_run"] for job in json.loads(reader.shell(f"{curl}/overview"))["jobs"])
        reader.shell(f"""{curl}/runs -d '{{"job": "sales"}}'""")
        alert = json.loads(until(lambda: webhook.seen)[0].body)
    assert shape(alert) == shape(json.loads(reader.block('"event"').text))


@follows("api")
def test_api(reader, project):
    reader.write(SALES)
    reader.env["SPILE_TOKEN"] = "a-token-of-16-letters"
    url = reader.shell("spile serve")
    [started] = reader.run("curl")
    curl = f'curl -sf -H "Authorization: Bearer $SPILE_TOKEN" {url}api'
    poll = f"{curl}/runs/{json.loads(started)['id']}"
    until(lambda: json.loads(reader.shell(poll))["status"] == "ok")

    reader.shell(f"{curl}/jobs/added -d " + shlex.quote(reader.block('"definition"').text))
    reader.shell("spile run added")
    assert "TotalNetAmount" in project.read("added.A_SalesOrder")[0]


@follows("sandbox")
def test_sandbox(reader, project):
    [url] = reader.run("spile-sandbox")
    reader.write(first_project("tutorial"), {"sources": {"s4": {"url": url}}})
    *_, again, _ = reader.run("sandbox/faults")
    assert rows(again)[0][4:7] == ["5", "20", "2"]
    assert json.loads(reader.shell(f"curl {url}/sandbox/stats"))["faults"] > 0

    reader.shell(f"curl -X DELETE {url}/sandbox/faults")
    [page] = reader.run("curl -u")
    assert len(json.loads(page)["d"]["results"]) == 1
