"""`spile dbt`, and the manual's examples for dbt and Airflow.

Both run in environments of their own. dbt compiles with a stand-in adapter, and its SQL runs here.
"""

import json
import os
import re
import subprocess
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest
import yaml
from deltalake import DeltaTable
from support.abap_pairings import fields
from support.destinations.duckdb_file import DuckDbFile
from support.destinations.postgres_database import PostgresDatabase
from support.destinations.snowflake_standin import SnowflakeStandIn
from support.manual_examples import follows
from support.manual_examples import reader as reader
from support.project import CHECKOUT, TIMEOUT_SECONDS
from support.sandbox import Sandbox

ENVIRONMENTS = Path(os.environ["SPILE_CACHE"])
ORDERS = {"object": "API_SALES_ORDER_SRV.A_SalesOrder"}
LABELS = ["{{ 1 + 1 }} {{{ {% raw %} {# a #}", 'a: "b" \\ #c\n- d\tä', "2024", "no"]
TEXTS = ["", "NULL", " 007", 'a;"b"\\', "c\r\nd\ne"]


@pytest.fixture
def sandbox():
    with Sandbox(orders=20) as running:
        yield running


def configure(project, sandbox, destination, tables=None):
    project.write(
        {
            "sources": {"s4": sandbox.source()},
            "destinations": {"lake": destination},
            "jobs": {"sales": {"source": "s4", "tables": tables or {"A_SalesOrder": ORDERS}}},
        }
    )


def compile_dbt(project, env):
    """The manifest of the dbt project in `analytics`."""
    project.write({"name": "analytics", "profile": "test"}, "analytics/dbt_project.yml")
    target = {"type": "standin", "database": "unused", "schema": "unused"}
    project.write({"test": {"outputs": {"default": target}}}, "analytics/profiles.yml")
    settings = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    settings |= {"PYTHONPATH": str(CHECKOUT / "tests/dbt/adapter")}
    done = subprocess.run(
        [ENVIRONMENTS / "dbt/bin/dbt", "compile", "--warn-error", "--no-populate-cache"],
        cwd=project.folder / "analytics",
        env=env | settings,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads((project.folder / "analytics/target/manifest.json").read_text())


def on_files(query):
    """DuckDB's extension for Delta cannot be installed here, so delta-rs reads those tables."""
    with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as database:
        if scan := re.search(r"delta_scan\('((?:[^']|'')*)'\)", query):
            database.register("delta", DeltaTable(scan[1].replace("''", "'")).to_pyarrow_table())
            query = query.replace(scan[0], "delta")
        return database.execute(query).fetchall()


@follows("dbt")
def test_dbt_reads_every_kind_of_destination(reader, project, sandbox, request):
    """All in one dbt project, since dbt takes seconds to start."""
    databases = [kind(request) for kind in (PostgresDatabase, DuckDbFile, SnowflakeStandIn)]
    folder = "it's [a] {{lake}} {x}/env=prod"
    style = {"delimiter": ";", "escape": "\\", "null_value": "NULL", "line_end": "crlf"}
    destinations = {kind.name: kind.settings() for kind in databases} | {
        "delta": {"type": "delta", "path": "${env:LAKE}"},
        "parquet": {"type": "parquet", "path": f"{folder}/parquet"},
        "csv": {"type": "csv", "path": f"{folder}/csv"},
        "styled": {"type": "csv", "path": "styled", "header": False} | style,
    }
    execute = dict.fromkeys(destinations, on_files) | {k.name: k.execute for k in databases}
    # The stand-in has schemas, but no database.
    execute["snowflake"] = lambda query: databases[-1].execute(query.replace('SAP."', '"'))
    rows = [{"ID": f"{at:03}", "TEXT": text} for at, text in enumerate(TEXTS)]
    sandbox.define_table("ZTEXT", fields("ID CHAR 3 key", "TEXT STRG"), rows)
    texts = {"source": "ecc", "tables": {"ZTEXT": {"rename": {"ID": "Order"}}, "KNA1": {}}}
    columns = {f"C{at}": {"value": "'a'", "description": label} for at, label in enumerate(LABELS)}
    labelled = {"from": "sales.A_SalesOrder", "description": LABELS[0], "key": ["Id"]}
    labelled["columns"] = {"Id": "A_SalesOrder.SalesOrder"} | columns
    past = {"source": "s4", "tables": {"Orders": ORDERS | {"write": "history"}}}
    commented = ["delta", "duckdb", "parquet"]
    business = {"tables": {"Order": labelled}}
    sales = {"source": "s4", "tables": {"A_SalesOrder": ORDERS}}
    project.write(
        {
            "sources": {"s4": sandbox.source(), "ecc": sandbox.abap_source()},
            "destinations": destinations,
            "jobs": {f"to_{name}": sales | {"destination": name} for name in destinations}
            | {f"texts_{name}": texts | {"destination": name} for name in ("csv", "styled")}
            | {"sales": sales | {"destination": "parquet"}}
            | {"past": past | {"destination": "postgres"}},
            "models": {f"in_{name}": business | {"destination": name} for name in commented},
        }
    )

    reader.env["LAKE"] = str(project.folder / "lake")
    model = reader.block("source('sales'").text
    project.write(model, "analytics/models/turnover.sql")
    reader.shell("spile run past")
    sandbox.change(update=2)
    reader.run("spile dbt")
    for job in [f"to_{name}" for name in destinations]:
        project.write(model.replace("'sales'", f"'{job}'"), f"analytics/models/{job}.sql")
        reader.shell(f"spile dbt {job} > analytics/models/{job}.yml")
    reader.shell("spile dbt 'texts_*' 'in_*' > analytics/models/more.yml")
    reader.shell("spile dbt past --json > analytics/models/past.yml")
    assert "needs" in project.spile("dbt", code=2, env=reader.env).stderr
    assert reader.env["LAKE"] not in (project.folder / "analytics/models/more.yml").read_text()
    manifest = compile_dbt(project, reader.env)

    totals = {}
    for order in sandbox.rows("A_SalesOrder"):
        currency = order["TransactionCurrency"]
        totals[currency] = totals.get(currency, Decimal()) + order["TotalNetAmount"]
    nodes = manifest["nodes"]
    assert dict(on_files(nodes["model.analytics.turnover"]["compiled_code"])) == totals
    sources = {(each["source_name"], each["name"]): each for each in manifest["sources"].values()}
    for name, run in execute.items():
        assert dict(run(nodes[f"model.analytics.to_{name}"]["compiled_code"])) == totals, name

    execute["past"] = execute["postgres"]
    tests = [node for node in nodes.values() if node["resource_type"] == "test"]
    assert len(tests) == 2 * len(sources)  # On a key of one column, or on each of two.
    for test in tests:
        run = execute.get(test["sources"][0][0].split("_")[-1], on_files)
        assert run(test["compiled_code"]) == [], test["name"]
    assert execute["past"]("SELECT count(*) FROM past.orders") == [(22,)]

    for job in "texts_csv", "texts_styled":
        read = on_files(f'SELECT "Order", TEXT FROM {sources[job, "ZTEXT"]["relation_name"]}')
        assert read == [(row["ID"], row["TEXT"]) for row in rows], job
    for order in (sources[f"in_{name}", "Order"] for name in commented):
        assert order["description"] == LABELS[0]
        assert [order["columns"][name]["description"] for name in columns] == LABELS
    in_snowflake = sources["to_snowflake", "A_SalesOrder"]["relation_name"]
    assert in_snowflake == 'SAP."TO_SNOWFLAKE"."A_SALESORDER"'
    amount = sources["to_postgres", "A_SalesOrder"]["columns"]["totalnetamount"]
    assert amount["data_type"].startswith("numeric(")
    customers = sources["texts_csv", "KNA1"]
    assert customers["description"] and customers["columns"]["NAME1"]["description"]


def test_only_a_key_that_cannot_repeat_is_tested_as_unique(project, sandbox):
    items = {"object": "API_SALES_ORDER_SRV.A_SalesOrderItem"}
    tables = {"orders": ORDERS, "items": items, "log": ORDERS | {"write": "append"}}
    configure(project, sandbox, {"path": "lake"}, tables | {"later": ORDERS})
    project.run("sales.orders", "sales.items", "sales.log")
    sandbox.change(delete=1)
    project.run("sales.orders")
    done = project.spile("dbt")
    assert "sales.later has never been written" in done.stderr
    [source] = yaml.safe_load(done.stdout)["sources"]
    assert {
        table["name"]: {c["name"]: c["data_tests"] for c in table["columns"] if "data_tests" in c}
        for table in source["tables"]
    } == {
        "orders": {"SalesOrder": ["not_null", "unique"]},
        "orders_deleted": {},
        "items": {"SalesOrder": ["not_null"], "SalesOrderItem": ["not_null"]},
        "log": {"SalesOrder": ["not_null"]},
    }


def test_sources_that_would_be_wrong_are_refused(project, sandbox):
    csv = {"type": "csv", "path": "${file:place}"}
    project.write("a-secret-place", "place")
    configure(project, sandbox, csv)
    assert "Run `spile run` first" in project.spile("dbt", code=2).stderr
    project.run()
    said = project.spile("dbt", "--output", "sap.yml", code=2).stderr
    assert "may hold a secret" in said and "a-secret-place" not in said
    assert not (project.folder / "sap.yml").exists()
    configure(project, sandbox, csv | {"escape_formulas": True})
    assert "former format" in project.spile("dbt", code=2).stderr
    project.run()
    assert "changes the values" in project.spile("dbt", code=2).stderr


@follows("orchestrate")
def test_airflow_copies_and_does_not_repeat_a_rejected_logon(reader, project, sandbox):
    configure(project, sandbox, {"path": "lake"})
    dag = reader.block("with DAG").text.replace("/srv/erp", str(project.folder))
    project.write(dag, "airflow/dags/sap_sales.py")
    reader.env |= {
        "PATH": f"{reader.env['PATH']}:{ENVIRONMENTS / 'airflow/bin'}",
        "AIRFLOW_HOME": str(project.folder / "airflow"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "DO_NOT_TRACK": "1",
    }
    reader.shell("airflow db migrate")
    [command] = reader.block("airflow dags test").commands()
    assert "A_SalesOrder" in reader.shell(command)
    assert len(project.read("A_SalesOrder")) == 20

    sandbox.change(insert=1)
    reader.swaps = {"/srv/erp": str(project.folder), "/etc/spile/secrets": "./secrets"}
    reader.swaps["/opt/spile/bin/"] = ""
    project.write(f"S4_PASSWORD={reader.env['S4_PASSWORD']}\n", "secrets")
    reader.shell("unset S4_PASSWORD; " + reader.block("set -a").text.split(maxsplit=5)[5])
    assert len(project.read("A_SalesOrder")) == 21

    # A retry would wait for ten minutes.
    sandbox.set_password("changed")
    assert "AirflowFailException: SAP rejected" in reader.shell(f"{command} 2>&1", code=1)
