"""Imported projects, run against the sandbox."""

import csv
import json
import os
import re
import subprocess
from datetime import UTC, datetime
from decimal import Decimal

import polars
import pytest
from deltalake import DeltaTable
from support.factory import PASSWORD, SECURE, Factory, activity, copy, lookup, reference, run_import
from support.odata_server import edmx, page
from support.project import SPILE
from support.sandbox import ARIBA, STANDIN_SDK, V2

ORDERS = f"{V2}/API_SALES_ORDER_SRV/?sap-client=100"


@pytest.fixture
def sdk(tmp_path):
    """The environment in which spile finds the stand-in for SAP's RFC library."""
    (tmp_path / "sdk" / "lib").mkdir(parents=True)
    (tmp_path / "sdk" / "lib" / "libsapnwrfc.so").symlink_to(STANDIN_SDK)
    return {"SAPNWRFC_HOME": str(tmp_path / "sdk")}


@pytest.fixture
def factory(project, sandbox, tmp_path):
    made = Factory(project, tmp_path / "factory")
    made.service("erp", "SapEcc", url=sandbox.url + ORDERS, username="EXTRACT", password=SECURE)
    logon = {"clientId": "100", "userName": "EXTRACT", "password": SECURE}
    made.service("rfc", "SapTable", server=sandbox.rfc_host, systemNumber="00", **logon)
    return made


def types_of(project, table):
    return {
        field.name: field.type.type for field in DeltaTable(project.path(table)).schema().fields
    }


def import_manuals_examples(project, folder, url, entity):
    """The ECC connector's manual shows three pieces: the last has no braces, and no sink."""
    service = {
        "type": "SapEcc",
        "typeProperties": {"url": url, "username": "EXTRACT", "password": SECURE},
    }
    dataset = {"type": "SapEccResource", "typeProperties": {"path": entity}, "schema": []}
    dataset["linkedServiceName"] = reference("Ecc")
    made = activity("CopyFromEcc", "Copy", source={"type": "SapEccSource", "query": "$top=10"})
    made["typeProperties"]["sink"] = {"type": "ParquetSink"}
    made |= {"inputs": [reference("EccDataset")], "outputs": [reference("Output")]}
    folder.mkdir()
    via = {"connectVia": reference("Runtime")}
    (folder / "1.json").write_text(json.dumps({"name": "Ecc", "properties": service} | via))
    (folder / "2.json").write_text(json.dumps({"name": "EccDataset", "properties": dataset}))
    (folder / "3.json").write_text(f'"activities":{json.dumps([made])}')
    return run_import(project, folder)


def test_the_manuals_three_examples_give_ten_rows(project, sandbox, tmp_path):
    done = import_manuals_examples(project, tmp_path / "x", sandbox.url + ORDERS, "A_SalesOrder")
    assert "connectVia is not needed" in done.said("CopyFromEcc")
    assert "SPILE_ECC_PASSWORD" in project.spile("run", code=2).stderr
    project.run(env={"SPILE_ECC_PASSWORD": "sandbox"})
    rows = project.read("CopyFromEcc.A_SalesOrder")
    assert sorted((row["SalesOrder"], row["TotalNetAmount"]) for row in rows) == [
        (row["SalesOrder"], row["TotalNetAmount"]) for row in sandbox.rows("A_SalesOrder")[:10]
    ]
    assert types_of(project, "CopyFromEcc.A_SalesOrder")["CreationDate"] == "timestamp"


def test_data_factorys_type_table(project, service, tmp_path):
    instant = datetime(1970, 1, 2, tzinfo=UTC)
    guid = "00000000-0000-0000-0000-00000000000a"
    table = {
        "Binary": ("AP8=", "string", "AP8="),
        "Boolean": (True, "boolean", True),
        "Byte": (255, "string", "255"),
        'DateTime sap:display-format="Date"': ("/Date(86400000)/", "timestamp", instant),
        'Decimal Precision="5" Scale="2"': ("1.05", "decimal(5,2)", Decimal("1.05")),
        "Double": ("0.1", "double", 0.1),
        "Single": ("0.5", "float", 0.5),
        "Guid": (guid, "string", guid),
        "Int16": (-2, "short", -2),
        "Int32": (3, "integer", 3),
        "Int64": (str(2**63 - 1), "long", 2**63 - 1),
        "SByte": (-128, "short", -128),
        "String": ("007", "string", "007"),
        "Time": ("PT13H05M09S", "string", "13:05:09"),
        "DateTimeOffset": ("/Date(86400000+0000)/", "timestamp", instant),
    }
    names = {edm: edm.split()[0] for edm in table}
    row = {"K": "1"} | {names[edm]: sent for edm, (sent, _, _) in table.items()}
    metadata = edmx({"K": "String"} | {name: edm for edm, name in names.items()})
    service.serve(metadata, lambda request: page([row]), count=1)
    import_manuals_examples(project, tmp_path / "x", service.url, "S")
    env = {"SPILE_ECC_PASSWORD": "any-password"}
    project.run(env=env)
    types, (copied,) = types_of(project, "CopyFromEcc.S"), project.read("CopyFromEcc.S")
    for edm, (_, kind, value) in table.items():
        assert (types[names[edm]], copied[names[edm]]) == (kind, value)

    row["SByte"] = 40000
    assert "SByte" in project.run(env=env, code=1)["CopyFromEcc.S"]["error"]


def test_a_raw_filter_on_a_number_that_became_text_loses_no_row(project, service, tmp_path):
    service.serve(edmx({"K": "String", "B": "Byte"}), page([{"K": "1", "B": 10}]), count=1)
    factory = Factory(project, tmp_path / "factory")
    factory.service("erp", "SapEcc", url=service.url)
    factory.translate(copy({"query": "$filter=B gt 9"}, write="none"))
    project.run()
    assert [row["B"] for row in project.read("p.S")] == ["10"]


def test_a_table_copy_has_the_rows_types_and_column_order_of_before(factory, sandbox, sdk):
    source = {"rfcTableOptions": "POSNR EQ 10 AND ERDAT GE 20240601"}
    mapping = {"columnMappings": "ERDAT: created, LFIMG: LFIMG, POSNR: POSNR"}
    factory.translate(copy(source, read="table", entity="LIPS", translator=mapping))
    factory.project.run(env=sdk | {"SPILE_RFC_PASSWORD": "sandbox"})
    copied = polars.read_parquet(factory.out / "p" / "LIPS" / "*.parquet")
    assert copied.columns == ["created", "LFIMG", "POSNR", "MANDT", "VBELN", "_rescued"]
    expected = [
        (row["VBELN"], row["ERDAT"])
        for row in sandbox.rows("LIPS", text=True)
        if row["POSNR"] == "000010" and row["ERDAT"] >= "20240601"
    ]
    assert expected and sorted(copied.select("VBELN", "created").rows()) == expected


def test_the_table_connectors_types(factory, sandbox, sdk):
    kinds = {"D": "DATS", "T": "TIMS", "X": "RAW", "I": "INT2", "S": "DEC"}
    fields = [{"name": "K", "type": "CHAR", "length": 1, "key": True}]
    fields += [{"name": name, "type": kind} for name, kind in kinds.items()]
    fields[3]["length"] = 2
    fields[5] |= {"length": 15, "domain": "TZNTSTMPS"}
    row = {"K": "1", "D": "00000000", "T": "240000", "X": "AB00", "I": "7", "S": "20240101120000"}
    sandbox.define_table("ZMAPPED", fields, [row])
    factory.translate(copy(read="table", entity="ZMAPPED", write="none"))
    factory.project.run(env=sdk | {"SPILE_RFC_PASSWORD": "sandbox"})
    expected = row | {"I": 7, "S": Decimal(row["S"]), "_rescued": None}
    assert factory.project.read("p.ZMAPPED") == [expected]
    assert types_of(factory.project, "p.ZMAPPED")["I"] == "integer"


def test_a_printed_lookup_runs_in_a_shell_and_its_text_stays_text(factory, sandbox):
    odd = "$(touch hit)`x`\"''"
    query = (
        "$select=SalesOrder&$orderby=SalesOrder desc&$top=2"
        f"&$filter=PurchaseOrderByCustomer ne '{odd}'"
        " and TransactionCurrency eq '@{pipeline().parameters.c}' and TotalNetAmount gt 0M"
    )
    done = factory.translate(
        lookup({"query": query}, entity="A_SalesOrder", firstRowOnly=False),
        lookup(name="Count", entity="A_SalesOrder/$count"),
        c=None,
    )
    env = {"PATH": f"{SPILE.parent}:{os.environ['PATH']}", "SPILE_ERP_PASSWORD": "sandbox"}

    def answer(name):
        (command,) = done.entry(name)["commands"]
        shell = ["sh", "-c", f"{command} --format csv"]
        folder = factory.project.folder
        return subprocess.check_output(
            shell, cwd=folder, env=env | {"SPILE_P_C": "EUR"}, text=True
        ).split()[1:]

    orders = sandbox.rows("A_SalesOrder")
    euros = [row["SalesOrder"] for row in orders if row["TransactionCurrency"] == "EUR"]
    assert answer("Look") == euros[:-3:-1]
    assert answer("Count") == [str(len(orders))]
    assert "SPILE_P_C" in done.variables and not (factory.project.folder / "hit").exists()


def test_the_gallerys_incremental_table_template(project, sandbox, samples, sdk, tmp_path):
    done = run_import(project, samples / "data-factory/gallery/incremental-sap-table.json")
    assert list(done.status.values()) == ["not needed", "translated", "not needed"]
    values = {
        "SAP_TABLE_NAME": "ZSTAMPS",
        "DATE_COLUMN": "CHANGED_ON",
        "ASHOST": sandbox.rfc_host,
        "SYSNR": "00",
        "CLIENT": "100",
        "USER": "EXTRACT",
        "PASSWORD": "sandbox",
        "PATH": str(tmp_path / "out"),
    }
    env = sdk | {
        name: next(value for end, value in values.items() if name.endswith(end))
        for name in done.variables
    }
    (first,) = project.run(env=env).values()
    assert first["inserted"] == len(sandbox.rows("ZSTAMPS"))
    sandbox.change(insert=2, update=3)
    (second,) = project.run(env=env).values()
    assert second["inserted"] == 5 and second["read"] < 50

    lines = []
    for path in (tmp_path / "out").joinpath(*first["table"].split(".")).glob("*.csv"):
        assert re.search(rb",\\N,[-0-9T:.]+Z\r\n$", path.read_bytes())  # _rescued and _loaded_at
        lines += csv.reader(path.read_text().splitlines())
    assert len(lines) == first["inserted"] + 5
    written = {tuple(line[:-2]) for line in lines}
    assert all(tuple(row.values()) in written for row in sandbox.rows("ZSTAMPS", text=True))


def test_the_synapse_sample_with_the_rows_of_its_control_table(project, sandbox, samples, tmp_path):
    def row(service, entity, kind, **more):
        shared = {"Host": f"{sandbox.url}{V2}/", "Batch": "1000", "Select": "", "Filter": ""}
        return shared | {"PartitionKey": service, "RowKey": entity, "ExtractionType": kind} | more

    watermark = {"Watermark": "2024-01-01T00:00:00Z", "WatermarkField": "LastChangeDateTime"}
    euros = "TransactionCurrency eq 'EUR'"
    rows = [
        row("API_BUSINESS_PARTNER", "A_Customer", "Full", Select="Customer"),
        row("API_SALES_ORDER_SRV", "A_SalesOrder", "Delta", Filter=euros, **watermark),
        row("ZORDERS_ODP_SRV", "FactsOfZORDERS", "Deltatoken"),
    ]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    given = f"l_metadata={tmp_path / 'rows.json'}"
    done = run_import(project, samples / "data-factory/synapse-odata", "--param-file", given)
    assert "not translated" not in {entry["status"] for entry in done.report["activities"]}
    assert "looks faulty" in done.output
    assert [job["tables"] for job in done.file["jobs"].values()] == [
        {"A_Customer": {"query": "$select=Customer"}},
        {
            "A_SalesOrder": {
                "watermark": "LastChangeDateTime",
                "query": f"$filter={euros}",
                "write": "append",
            }
        },
        {"FactsOfZORDERS": {"mode": "changes", "write": "append"}},
    ]

    logon = {"user": "EXTRACT", "client": "100"}
    local = {name: {"path": "out"} for name in done.file["destinations"]}
    trial = {"sources": dict.fromkeys(done.file["sources"], logon), "destinations": local}
    project.write(trial, "spile.trial.yaml")
    tables = project.run("--profile", "trial", env={"SPILE_LS_ODATA_SAP_PASSWORD": "sandbox"})
    orders = sandbox.rows("A_SalesOrder")
    assert [table["inserted"] for table in tables.values()] == [
        len(sandbox.rows("A_Customer")),
        sum(order["TransactionCurrency"] == "EUR" for order in orders),
        len(orders),
    ]


def fusion_pipeline(path, properties, *between):
    source = {"name": "Ariba", "type": "batchsource", "properties": properties}
    plugins = [source, *between, {"name": "BigQueryTable", "type": "batchsink"}]
    names = [plugin["name"] for plugin in plugins]
    config = {
        "stages": [{"name": plugin["name"], "plugin": plugin} for plugin in plugins],
        "connections": [{"from": a, "to": b} for a, b in zip(names, names[1:], strict=False)],
        "schedule": "0 * * * *",
    }
    path.write_text(json.dumps({"name": "spend", "config": config}))
    return path


def test_a_data_fusion_pipeline(project, sandbox, tmp_path):
    properties = {
        "referenceName": "requests",
        "useConnection": "false",
        "tokenURL": sandbox.url,
        "baseURL": sandbox.url,
        "clientId": ARIBA["client_id"],
        "clientSecret": PASSWORD,
        "apiKey": "${secure(ariba-key)}",
        "realm": "${realm}",
        "systemType": "prod",
        "viewTemplateName": "RequestFactSystemView",
        "fromDate": "2021-12-01T00:00:00Z",
        "toDate": "2022-03-29T00:00:00Z",
        "maxRetryCount": "3",
    }
    done = run_import(project, fusion_pipeline(tmp_path / "spend.json", properties))
    assert "not to BigQueryTable" in done.said("Ariba") and "# schedule: 0 * * * *" in done.text
    sandbox.faults(ariba_second_ms=0)
    env = {
        "SPILE_SPEND_REALM": ARIBA["realm"],
        "SPILE_ARIBA_CLIENT_SECRET": ARIBA["client_secret"],
        "SPILE_ARIBA_API_KEY": ARIBA["api_key"],
    }
    assert done.variables == list(env)
    project.run(env=env)
    records = sandbox.ariba_records("RequestFactSystemView", "RequestId", "TimeUpdated")
    expected = [r["RequestId"] for r in records if r["TimeUpdated"] <= properties["toDate"]]
    rows = project.read("spend.RequestFactSystemView")
    assert expected and sorted(row["RequestId"] for row in rows) == sorted(expected)
    assert isinstance(rows[0]["Amount"], float)


def test_data_fusion_connections_moving_dates_and_transforms(project, tmp_path):
    properties = {
        "useConnection": "true",
        "connection": "${conn(acme)}",
        "viewTemplateName": "V",
        "fromDate": "${logicalStartTime(yyyy-MM-dd,1d)}T00:00:00Z",
        "toDate": "${logicalStartTime(yyyy-MM-dd)}T00:00:00Z",
    }
    wrangler = {"name": "Wrangler", "type": "transform"}
    done = run_import(project, fusion_pipeline(tmp_path / "a.json", properties, wrangler), code=1)
    assert set(done.status.values()) == {"not translated"} and "Wrangler" in done.said("Ariba")
    done = run_import(project, fusion_pipeline(tmp_path / "a.json", properties))
    assert done.table == {"mode": "incremental", "from": "${env:SPILE_ARIBA_FROM}"}
    assert len(done.variables) == 8
