"""The API, as the console uses it."""

import csv
import io
import re
from decimal import Decimal

import pytest
from support.server import Server, until

ORDERS = "API_SALES_ORDER_SRV.A_SalesOrder"
JOB = {"source": "s4", "tables": {"orders": {"object": ORDERS, "watermark": "LastChangeDateTime"}}}


@pytest.fixture
def server(project, sandbox):
    """Serves a folder that began empty, and to which the API added the source `s4`."""
    with Server(project.folder) as running:
        running.post("sources/s4", definition=sandbox.source())
        yield running


def test_a_source_is_tested_searched_and_previewed(server, sandbox):
    assert server.post("sources/s4/test")["ok"]
    draft = server.post("sources/other/test", definition=sandbox.source(user="NOBODY"))
    assert (draft["ok"], draft["passed"][0]["step"]) == (False, "settings")
    assert [entry["name"] for entry in server.get("sources")["items"]] == ["s4"]

    found = server.post("sources/s4/search", pattern="API_SALES_ORDER_SRV.*")["objects"]
    assert ORDERS in [entry["name"] for entry in found]
    described = server.post("sources/s4/describe", object=ORDERS)
    assert described["key"] == ["SalesOrder"]
    assert described["advice"]["settings"] == {"mode": "incremental"}
    assert "LastChangeDateTime" in [watermark["value"] for watermark in described["watermarks"]]

    truth = sandbox.rows("A_SalesOrder", "SalesOrder", "TotalNetAmount")
    key, amount = truth[7].values()
    where = f"SalesOrder = '{key}'"
    rows = server.post("sources/s4/preview", object=ORDERS, columns=["TotalNetAmount"], where=where)
    assert (Decimal(rows["rows"][0][0]), rows["truncated"]) == (amount, False)
    assert isinstance(rows["rows"][0][0], str)
    first = server.post("sources/s4/preview", object=ORDERS, limit=3)
    assert (len(first["rows"]), first["truncated"]) == (3, True)
    assert server.post("sources/s4/count", object=ORDERS) == {"count": len(truth)}
    assert "A_SalesOrder" in server.post("sources/s4/describe", 400, object=ORDERS[:-1])


def test_a_job_is_reviewed_saved_run_verified_and_removed(server, project, sandbox):
    job = JOB | {"schedule": "0 2 1 1 * Asia/Tokyo"}
    review = server.post("jobs/sales/review", definition=job)
    assert review["next_runs"][0].endswith("-12-31T17:00:00Z")
    assert not (project.folder / review["file"]).exists()
    saved = server.post("jobs/sales", definition=job)
    assert (project.folder / review["file"]).read_text() == review["yaml"]
    assert saved["definition"] == job | {"destination": "lake"}
    assert server.table("sales.orders")["state"] == "never"

    run = server.run("sales")
    assert (run["status"], run["tables"][0]["report"]["inserted"]) == ("ok", 2000)
    sandbox.change(insert=3, delete=1)
    report = server.run("sales")["tables"][0]["report"]
    assert (report["how"], report["inserted"], report["deleted"]) == ("incremental", 3, 1)
    line = server.table("sales.orders")
    assert (line["state"], line["rows"]) == ("fresh", 2002)
    assert line["next_run"] == review["next_runs"][0]
    overview = server.get("overview")
    assert sum(hour["ok"] for hour in overview["hours"]) == len(overview["recent"]) == 2
    assert server.get("history?table=sales&limit=1")["runs"] == overview["recent"][:1]

    sandbox.change(update=2)
    check = server.run("sales", action="verify", rows=True)["tables"][0]["verification"]
    assert (check["agrees"], check["changed"]) == (False, 2)

    assert "sales" in server.call("DELETE", "sources/s4", status=400)
    server.call("DELETE", "jobs/sales")
    assert server.get("overview")["tables"] == []
    assert len(project.read("orders")) == 2002


def test_the_overview_sees_runs_of_the_command_line(server, project):
    server.post("jobs/sales", definition=JOB)
    assert server.table("sales.orders")["rows"] is None
    project.run()
    until(lambda: server.table("sales.orders")["rows"] == 2000)
    metrics = server.session.get(server.url + "metrics").text
    assert 'spile_table_rows{table="sales.orders"} 2000\n' in metrics
    sample = re.compile(r'# (HELP|TYPE) spile_\w+ .+|spile_\w+(\{(\w+="[\w.]+",?)+\})? \d+')
    assert all(sample.fullmatch(line) for line in metrics.splitlines())


def test_a_run_shows_progress_and_is_cancelled_and_resumed(server, project, sandbox):
    server.put("sources/s4", definition=sandbox.source(page_size=50))
    server.post("jobs/sales", definition=JOB)
    sandbox.hold("$top=50", after=5)
    run = server.post("runs", job="sales")
    assert "running already" in server.post("runs", 409, job="SALES")
    table = until(lambda: [t for t in server.get(f"runs/{run['id']}")["tables"] if t["rows"]])[0]
    assert (table["status"], table["expected"]) == ("running", 2000)
    assert table["step"] and table["rows_per_second"] > 0
    server.post(f"runs/{run['id']}/cancel")
    assert server.ended(run)["status"] == "cancelled"
    assert server.table("sales.orders")["rows"] is None

    sandbox.clear_faults()
    resumed = server.ended(server.post(f"runs/{run['id']}/resume"))
    assert (resumed["status"], len(project.read("orders"))) == ("ok", 2000)
    assert "nothing undone" in server.post(f"runs/{resumed['id']}/resume", 400)


def test_sql_gives_exact_text_and_a_safe_download(server, sandbox):
    server.post("jobs/sales", definition=JOB)
    server.run("sales")
    (table,) = server.get("sql/schema")["tables"]
    assert (table["table"], table["rows"]) == ("sales.orders", 2000)
    assert {"name": "TotalNetAmount", "type": "decimal(16,3)"} in table["columns"]

    total = sum(row["TotalNetAmount"] for row in sandbox.rows("A_SalesOrder", "TotalNetAmount"))
    sql = "SELECT sum(TotalNetAmount), 9007199254740993, NULL FROM sales.orders"
    assert server.post("sql", sql=sql)["rows"] == [[f"{total:.3f}", "9007199254740993", None]]
    many = server.post("sql", sql="FROM sales.orders")
    assert (len(many["rows"]), many["truncated"]) == (1000, True)
    assert "nowhere" in server.post("sql", 400, sql="FROM sales.nowhere")

    def download(sql):
        return server.session.post(server.url + "api/sql/csv", json={"sql": sql})

    sql = """SELECT '=1+1' AS "@a", -5 AS b, 'x,"y' AS c FROM sales.orders"""
    lines = list(csv.reader(io.StringIO(download(sql).text)))
    assert lines == [["'@a", "b", "c"]] + [["'=1+1", "-5", 'x,"y']] * 2000
    late = (
        "SELECT if(row_number() OVER () < 50000, 1, error('no')) FROM sales.orders, sales.orders b"
    )
    assert not download(late).ok


def test_rescued_values_are_shown(server, sandbox):
    fields = [
        {"name": "ID", "type": "CHAR", "length": 2, "key": True},
        {"name": "DAY", "type": "DATS"},
    ]
    rows = [{"ID": "1", "DAY": "20240230"}, {"ID": "2", "DAY": "20240229"}]
    sandbox.define_table("ZDAYS", fields, rows)
    server.post("sources/ecc", definition=sandbox.abap_source())
    server.post("jobs/raw", definition={"source": "ecc", "tables": {"ZDAYS": None}})
    assert server.run("raw")["tables"][0]["report"]["rescued"] == 1
    ((rescued, *others),) = server.get("tables/raw.ZDAYS/rescued")["rows"]
    assert "20240230" in rescued and others == ["1", None]


def test_a_first_destination_moves_no_job(server, project):
    server.post("jobs/sales", definition=JOB)
    files = {"type": "parquet", "path": "out/files"}
    assert server.post("destinations/files/test", definition=files)["ok"]
    server.post("destinations/files", definition=files)
    assert [entry["name"] for entry in server.get("destinations")["items"]] == ["files", "lake"]
    server.run("sales")
    assert len(project.read("orders")) == 2000


def test_a_destination_is_refused_if_it_would_move_a_persons_job(server, project):
    project.write({"jobs": {"sales": JOB}})
    project.write({"destinations": {"own": {"type": "delta", "path": "own"}}}, "spile.d/own.yaml")
    message = server.post("destinations/lake", 400, definition={"type": "csv", "path": "out"})
    assert "spile.yaml" in message and "'destination'" in message


def test_a_mapping_is_checked_previewed_saved_and_built_after_its_job(server, sandbox):
    server.post("jobs/sales", definition=JOB)
    server.run("sales")
    columns = {"Id": "orders.SalesOrder", "Amount": "orders.TotalNetAmont"}
    model = {"tables": {"Order": {"from": "sales.orders", "key": ["Id"], "columns": columns}}}
    (problem,) = server.post("models/business/check", definition=model)["problems"]
    assert (problem["table"], problem["column"]) == ("business.Order", "Amount")
    assert "TotalNetAmount" in problem["message"] + problem["fix"]
    asked = {"definition": model, "table": "Order"}
    best = server.post("models/business/suggest", **asked, column="TotalNetAmount")["suggestions"]
    columns["Amount"] = best[0]["value"]
    preview = server.post("models/business/preview", **asked, limit=2)
    assert (len(preview["rows"]), preview["truncated"], preview["problems"]) == (2, True, [])
    assert server.post("models/business/sources", definition=model)["tables"][0]["columns"]

    server.post("models/business", definition=model)
    lineage = server.post("models/business/lineage")["columns"][1]
    assert lineage["from"] == [{"table": "sales.orders", "column": "TotalNetAmount"}]
    assert server.run("business")["status"] == "ok"
    sandbox.change(insert=1)
    tables = server.run("sales")["tables"]
    assert [(t["table"], t["status"]) for t in tables][1:] == [("business.Order", "ok")]
    line = server.table("business.Order")
    assert (line["kind"], line["state"], line["rows"]) == ("model", "fresh", 2001)
    assert server.post("sql", sql='SELECT count(*) FROM business."Order"')["rows"] == [["2001"]]


def test_a_template_gives_a_model_that_can_be_saved_and_built(server, sandbox):
    assert "customer-delivery" in [one["name"] for one in server.get("templates")["templates"]]
    server.post("sources/ecc", definition=sandbox.abap_source())
    assert "KNA1" in server.post("templates/customer-delivery", 400)
    tables = dict.fromkeys(["KNA1", "KNVV", "LIKP", "LIPS", "TCURX"])
    server.post("jobs/raw", definition={"source": "ecc", "tables": tables})
    draft = server.post("templates/customer-delivery")
    server.post("models/business", definition=draft["definition"])
    assert server.run("raw")["status"] == "ok"
    assert server.table("business.Shipment")["rows"] == server.table("raw.LIKP")["rows"]


def test_faulty_requests_are_explained_and_change_nothing(server, project):
    before = sorted(project.folder.glob("spile.d/*"))
    assert "did you mean watermark" in server.post(
        "jobs/j", 400, definition={"source": "s4", "tables": {"t": {"watermak": "A"}}}
    )
    assert "an hour" in server.post("jobs/j", 400, definition=JOB | {"schedule": "0 24 * * *"})
    assert "time zone" in server.post("schedule", 400, schedule="every 1d Mars/Olympus")
    assert "did you mean definition" in server.post("jobs/j", 400, definiton=JOB)
    assert "taken" in server.post("sources/s4", 409, definition={})
    server.put("jobs/j", 404, definition=JOB)
    server.post("runs", 404, job="j")
    server.get("runs/unknown", 404)
    server.get("nothing", 404)
    server.get("history?limit=0", 400)
    for body in ["[]", "{", '{"sql": "a", "sql": "b"}', '{"sql": "\\u0000"}', "[" * 100_000]:
        assert server.session.post(server.url + "api/sql", data=body).status_code == 400
    assert sorted(project.folder.glob("spile.d/*")) == before


def test_text_survives_being_saved(server):
    where = "Name = 'a: b # c \"d\" \\ \u00e4\U0001f600 ''\n- [x]'"
    job = {"source": "s4", "destination": "lake", "tables": {"/BIC/A": {"where": where}}}
    server.post("jobs/odd", definition=job)
    assert server.get("jobs/odd")["definition"] == job
