"""The examples of the how-to pages, run as they stand."""

import json
import re
import sys
import zipfile
from decimal import Decimal
from unittest.mock import MagicMock

import openpyxl
import polars
from support import factory
from support.abap_pairings import fields
from support.entra import service_principal
from support.front import Front, Reply, openssl
from support.manual_examples import DELIVERIES, SALES, follows, rows
from support.manual_examples import reader as reader
from support.manual_examples import sandbox as sandbox
from support.manual_reader import parse
from support.project import CHECKOUT
from support.sandbox import V2
from support.snowflake import Snowflake


@follows("install")
def test_install(reader, project):
    [write] = [span for span in reader.page.spans() if span.startswith("spile schema >")]
    reader.shell(write)
    file = reader.block("yaml-language-server").text.partition("$schema=")[2].strip()
    assert "sources" in json.loads((project.folder / file).read_text())["properties"]


@follows("first-system")
def test_first_system(reader, project, sandbox):
    example = reader.load("max_rows")
    reader.write(example)
    *_, answer = reader.run("spile run trial")
    assert len(rows(answer)) == 5

    reader.write({"sources": example["sources"]})
    _, estimate, _, verified = reader.run("spile add")
    assert "requests" in estimate and verified.count("values agree") == 2
    assert len(project.read("sales.VBAK")) == len(sandbox.rows("VBAK"))


@follows("abap-basis")
def test_abap_basis(reader, tmp_path):
    [command] = [span for span in reader.page.spans() if span.startswith("git archive")]
    archive = tmp_path / "spile-addon.zip"
    reader.shell(f"cd {CHECKOUT} && " + command.replace(archive.name, str(archive)))
    assert ".abapgit.xml" in zipfile.ZipFile(archive).namelist()


@follows("migration")
def test_migration(reader, project, sandbox):
    export = factory.Factory(project, project.folder.parent / "factory")
    url = f"{sandbox.url}{V2}/API_SALES_ORDER_SRV/?sap-client=100"
    export.service("erp", "SapEcc", url=url, username="EXTRACT", password=factory.SECURE)
    export.pipeline(factory.copy(entity="A_SalesOrder"))
    planned, *_ = reader.run("--dry-run")
    assert "SPILE_ERP_PASSWORD" in planned
    assert len(polars.read_parquet(export.out / "p/A_SalesOrder")) == 200

    each = factory.copy(read="table", entity="@item().name")
    items = {"value": "@pipeline().parameters.Tables", "type": "Expression"}
    export.pipeline(factory.activity("All", "ForEach", items=items, activities=[each]), Tables=[])
    (project.folder / "spile.yaml").unlink()
    reader.run("--param")
    [job] = parse((project.folder / "spile.yaml").read_text())["jobs"].values()
    assert list(job["tables"]) == ["KNA1", "LIKP"]


@follows("landscapes")
def test_landscapes(reader, project):
    reader.write({"sources": DELIVERIES["sources"]})
    _, checked, estimate, ran = reader.run("spile add")
    assert "sales.LIPS" in checked and "requests" in estimate and "sales.VBRP" in ran
    status, again = reader.run("--failed")
    assert "sales.VBAK" in status and "LIPS" not in status and again == "No table has failed.\n"

    (project.folder / "spile.d/sales.yaml").unlink()
    reader.write(reader.load("americas:"))
    assert sorted(rows(reader.run("_source")[1])) == [["americas", "40"], ["europe", "200"]]


@follows("finance-tables")
def test_finance_tables(reader, project, sandbox):
    company = sandbox.found_company(lines=300)
    reader.write({"sources": DELIVERIES["sources"]})
    *_, verdict = reader.run("spile model init")
    assert verdict == "No problems.\n"
    reader.run("ageing.xlsx")
    assert openpyxl.load_workbook(project.folder / "ageing.xlsx").active.max_row > 1
    [differences] = reader.run("TrialBalanceDifference")
    assert "Confirmed" in differences and not rows(differences)

    added, _ = reader.run("spile add")
    assert reader.block("Added accounting.BSEG").text.strip() in added
    company.clear(2)
    assert project.run("accounting", env=reader.env)["accounting.BSEG"]["updated"] == 2


@follows("month-end")
def test_month_end(reader, project, sandbox):
    def debits():
        sums = {}
        for row in project.read("finance.TrialBalance"):
            sums[row["CompanyId"]] = sums.get(row["CompanyId"], 0) + row["Debit"]
        return sums

    company = sandbox.found_company(lines=300)
    reader.write({"sources": DELIVERIES["sources"]})
    reader.shell("spile model init finance --name finance")
    reader.run("--report")
    closed = debits()
    assert "DMBTR" in (project.folder / "close-2025-12.txt").read_text()

    company.post(3)
    [repair] = [span for span in reader.page.spans() if "--repair" in span]
    reader.shell(f"{repair} && spile run finance")
    assert debits() != closed
    [answer] = reader.run("--as-of")
    assert {name: Decimal(total) for name, total in rows(answer)} == closed
    reader.run("--remove")
    assert "close-2025-12" not in reader.shell("spile tag")


@follows("fabric")
def test_fabric(reader, azurite, tmp_path):
    example, bucket = reader.load("onelake", over=SALES), azurite.bucket()
    lake = example["destinations"]["lake"]
    with service_principal(azurite, bucket, tmp_path) as local:
        reader.env["FABRIC_CLIENT"] = local["client_id"]
        reader.env["FABRIC_SECRET"] = local["client_secret"]
        lake |= {key: local[key] for key in ("endpoint", "tenant_id", "authority_url", "ca_file")}
        lake["path"] = lake["path"].replace("Finance@", f"{bucket.name}@")
        reader.write(example)
        reader.run("spile check")
    assert len(bucket.read_delta("Sap.Lakehouse/Tables/sales/A_SalesOrder")) == 200


@follows("snowflake")
def test_snowflake(reader, project):
    example = reader.load("type: snowflake", over=SALES)
    warehouse = example["destinations"]["warehouse"]
    key = project.folder / warehouse["private_key_file"]
    key.parent.mkdir()
    openssl("genpkey", "-algorithm", "RSA", "-out", key)
    with Snowflake() as snowflake:
        warehouse |= {name: snowflake.settings()[name] for name in ("account", "driver")}
        reader.write(example)
        *_, verified = reader.run("spile check")
        assert "values agree" in verified
        orders = snowflake.database.execute("SELECT SALESORDER FROM SALES.A_SALESORDER")
        assert len(orders.fetchall()) == 200


@follows("personal-data")
def test_personal_data(reader, project, sandbox):
    reader.env["MASK_KEY"] = "a long random text"
    sandbox.define_table(
        "KNA1",
        fields("KUNNR CHAR 10 key", "NAME1 CHAR 35", "STCD1 CHAR 16", "TELF1 CHAR 16"),
        [
            {"KUNNR": "0000000001", "NAME1": "Acme Ltd", "STCD1": "7", "TELF1": "8"},
            {"KUNNR": "0000004711", "NAME1": "Other Ltd", "STCD1": "9", "TELF1": "6"},
        ],
    )
    reader.copy(reader.load("mask_key"))
    [printed] = reader.run("openssl dgst")
    assert printed.split()[-1] in {row["NAME1"] for row in project.read("master.KNA1")}
    reader.env["MASK_KEY"] = "another long text"
    reader.shell("spile run", code=1)
    reader.run("--full")

    shown, done = reader.run("spile erase")
    assert "KUNNR=" in shown and "cannot reach" in done
    reader.shell("spile run && spile verify --rows")
    assert [row["KUNNR"] for row in project.read("master.KNA1")] == ["0000000001"]


@follows("production")
def test_production(reader, sandbox):
    reader.write(reader.load("webhook:", over=SALES))
    [check] = reader.block("--check").commands()
    with Front(sandbox, lambda request: Reply(200)) as webhook:
        reader.env["ALERT_URL"] = webhook.url
        reader.shell(check, code=3)
        reader.shell("spile run")
        reader.shell(check)
        url, _, token = reader.shell("spile serve").partition("#token=")
        overview = reader.shell(f"curl -sf -H 'Authorization: Bearer {token}' {url}api/overview")
        assert all(job["next_run"] for job in json.loads(overview)["jobs"])
        reader.stop_server()


def airflow_commands(dag, monkeypatch):
    """Airflow is not installed, so this shows only what the tasks would run."""
    airflow = MagicMock()
    for module in re.findall(r"^from (\S+) import", dag, re.M):
        monkeypatch.setitem(sys.modules, module, airflow)
    exec(dag, {})
    return [task.kwargs["bash_command"] for task in airflow.BashOperator.call_args_list]


@follows("cluster")
def test_cluster(reader, project, sandbox, monkeypatch):
    reader.write(SALES)
    reader.run("spile work 2")
    assert len(project.read("A_SalesOrder")) == 200

    reader.swaps = {"/srv/erp": str(project.folder)}
    sandbox.change(insert=1)
    for command in airflow_commands(reader.block("BashOperator").text, monkeypatch):
        reader.shell(command)
    assert len(project.read("A_SalesOrder")) == 201


@follows("troubleshooting")
def test_troubleshooting(reader, project):
    reader.copy(SALES)
    reader.run("support-bundle")
    assert "positions.json" in zipfile.ZipFile(project.folder / "fault.zip").namelist()
