"""`plan`, `work` and `commit`, with workers that share nothing but the staging."""

import json
import os
import shutil
import signal
import time

import duckdb
import pytest
from support.project import Project
from support.sandbox import PASSWORD, Sandbox
from support.server import until
from support.truth import assert_mirrors, items, orders

ORDERS = 10_000
COLUMNS = ["SoldToParty", "TotalNetAmount", "LastChangeDateTime"]
ORDERS_TABLE = orders(columns=COLUMNS, watermark="LastChangeDateTime")


@pytest.fixture
def sandbox(monkeypatch):
    monkeypatch.setenv("S4_PASSWORD", PASSWORD)
    with Sandbox(orders=ORDERS) as running:
        yield running


def configure(project, sandbox, tables=None, destinations=None, **source):
    source = sandbox.source(**{"password": "${env:S4_PASSWORD}", **source})
    job = {"source": "s4", "tables": tables or {"orders": ORDERS_TABLE}}
    content = {"sources": {"s4": source}, "jobs": {"sales": job}}
    if destinations:
        content["destinations"] = destinations
        job["destination"] = next(iter(destinations))
    project.write(content)


def step(project, *args, **how):
    done = project.spile(*args, "--json", **how)
    return {entry["table"].partition(".")[2]: entry for entry in json.loads(done.stdout)["tables"]}


def plan_of(project):
    return json.loads((project.folder / ".spile/plan.json").read_text())


def work_all(project):
    started = [project.start("work", n + 1) for n in range(plan_of(project)["workers"])]
    for worker in started:
        assert worker.communicate(timeout=60) and worker.returncode == 0


def run_steps(project, *options):
    project.spile("plan", *options)
    work_all(project)
    return step(project, "commit")


def files(folder):
    records = {"_delta_log", "_spile"}
    return [p for p in folder.rglob("*") if p.is_file() and records.isdisjoint(p.parts)]


def test_three_steps_equal_a_run_and_keep_a_table_current(project, sandbox):
    parent = {"parent": "orders", "join": ["SalesOrder"]}
    configure(project, sandbox, {"orders": ORDERS_TABLE, "items": items(watermark=parent)})
    assert run_steps(project, "--workers", 3)["orders"]["inserted"] == ORDERS
    assert plan_of(project)["workers"] == 3
    assert len(files(project.path("orders"))) == 4

    sandbox.advance(3600)
    sandbox.change(insert=5, update=20, delete=3)
    report = run_steps(project)["orders"]
    assert [report[k] for k in ("how", "inserted", "deleted")] == ["incremental", 5, 3]
    assert_mirrors(project.read("orders"), sandbox)
    assert_mirrors(project.read("items"), sandbox, "A_SalesOrderItem")
    assert project.run()["orders"]["updated"] == 0
    assert len(json.loads(project.spile("history", "--json").stdout)) == 6


def test_workers_need_only_the_plan_and_the_store(project, sandbox, bucket, tmp_path, monkeypatch):
    store = bucket.settings()
    key = "account_key" if "account_key" in store else "secret_access_key"
    monkeypatch.setenv("LAKE_KEY", store[key])
    configure(project, sandbox, destinations={"lake": store | {key: "${env:LAKE_KEY}"}})
    plan = tmp_path / "plan.json"
    project.spile("plan", "--workers", 2, "--plan", plan)
    away = project.folder.rename(tmp_path / "away")
    for number in (1, 2):
        Project(tmp_path).spile("work", number, "--plan", plan)
    assert not project.folder.exists()

    shutil.rmtree(away / ".spile")
    Project(tmp_path).spile("commit", "--plan", plan, "--project", away)
    assert_mirrors(bucket.read_delta("lake/sales/orders").to_dicts(), sandbox)
    assert len(bucket.names()) == 6


@pytest.mark.parametrize(("workers", "planned"), [(2, 2), (9, 3)])
def test_workers_together_keep_to_the_limits(project, sandbox, workers, planned):
    tables = {"orders": ORDERS_TABLE, "again": ORDERS_TABLE}
    configure(project, sandbox, tables, limits={"connections": 3}, page_size=200)
    project.spile("plan", "--workers", workers)
    assert plan_of(project)["workers"] == planned
    sandbox.faults(latency_ms=100)
    sandbox.reset_stats()
    sandbox.hold("$top=200", after=2 * planned)
    with_duplicates = [project.start("work", n % planned + 1) for n in range(2 * planned)]
    sandbox.release(once_held=3)
    assert [worker.wait(timeout=60) for worker in with_duplicates] == [0] * 2 * planned
    assert sandbox.stats()["peak_concurrent"] == 3
    assert sandbox.stats()["rows"] < 2 * ORDERS * 1.01
    sandbox.clear_faults()
    assert step(project, "commit")["again"]["inserted"] == ORDERS


def test_a_timetable_bounds_the_workers(project, sandbox):
    window = {"days": "sun", "from": "03:00", "to": "03:05", "connections": 2}
    configure(project, sandbox, limits={"connections": 4, "timezone": "UTC", "timetable": [window]})
    project.spile("plan")
    assert plan_of(project)["workers"] == 2
    assert "nothing for worker 3" in project.spile("work", 3).stderr


def test_a_frozen_worker_is_replaced_and_harms_nothing_when_it_wakes(project, sandbox):
    configure(project, sandbox, limits={"connections": 1}, page_size=200)
    project.spile("plan")
    sandbox.hold("$top=200", after=ORDERS // 2 // 200)
    frozen = project.start("work", 1)
    until(lambda: project.saved_rows() > ORDERS / 4)
    frozen.send_signal(signal.SIGSTOP)
    sandbox.clear_faults()
    sandbox.reset_stats()

    project.spile("work", 1)
    assert sandbox.stats()["rows"] < ORDERS * 0.9
    project.spile("commit")
    frozen.send_signal(signal.SIGCONT)
    assert frozen.wait(timeout=60) in (1, 75)
    assert_mirrors(project.read("orders"), sandbox)


def test_commit_waits_for_every_slice_and_plan_resumes(project, sandbox):
    configure(project, sandbox)
    project.spile("plan", "--workers", 2)
    project.spile("work", 1)
    assert "2 of its 4 slices" in step(project, "commit", code=75)["orders"]["error"]
    assert not (project.path("orders") / "_delta_log").exists()

    assert step(project, "plan")["orders"]["unread"] == 2
    sandbox.reset_stats()
    work_all(project)
    assert sandbox.stats()["rows"] < ORDERS * 0.6
    project.spile("commit")
    assert_mirrors(project.read("orders"), sandbox)


def test_planning_again_stops_the_earlier_workers(project, sandbox):
    configure(project, sandbox, page_size=10)
    project.spile("plan", "--workers", 1)
    sandbox.faults(latency_ms=200)
    sandbox.reset_stats()
    earlier = project.start("work", 1)
    until(lambda: sandbox.stats()["rows"] > 0)
    project.spile("plan")
    assert "replaced" in earlier.communicate(timeout=30)[1]
    assert earlier.returncode == 1


def test_a_full_load_does_not_go_on_after_a_long_pause(project, sandbox):
    configure(project, sandbox, {"orders": orders(columns=COLUMNS)})
    project.spile("plan", "--workers", 2)
    project.spile("work", 1)
    for file in files(project.path("orders")):
        os.utime(file, (time.time() - 13 * 3600,) * 2)
    assert "12 hours" in project.spile("work", 2, code=1).stderr
    assert step(project, "plan")["orders"]["unread"] == 4


def test_a_mass_delete_needs_consent(project, sandbox):
    configure(project, sandbox, {"orders": orders(columns=COLUMNS)})
    project.run()
    sandbox.change(delete=ORDERS // 5)
    project.spile("plan")
    work_all(project)
    for _ in range(2):
        assert "again with --allow-mass-delete" in project.spile("commit", code=1).stderr
    project.spile("commit", "--allow-mass-delete")
    assert_mirrors(project.read("orders"), sandbox)


def test_a_plan_that_the_guard_stopped_can_be_replaced(project, sandbox):
    configure(project, sandbox, {"orders": orders(columns=COLUMNS)})
    project.run()
    sandbox.change(delete=ORDERS // 5)
    project.spile("plan")
    work_all(project)
    project.spile("commit", code=1)
    sandbox.change(insert=7)
    assert "plan again" in project.spile("commit", "--allow-mass-delete", code=1).stderr
    project.spile("plan")
    work_all(project)
    project.spile("commit", "--allow-mass-delete")
    assert_mirrors(project.read("orders"), sandbox)


def test_repeating_a_step_after_the_commit_changes_nothing(project, sandbox):
    configure(project, sandbox)
    run_steps(project)
    before = files(project.folder / "lake")
    assert "committed or replaced" in project.spile("work", 1, code=1).stderr
    assert step(project, "commit")["orders"]["inserted"] == 0
    assert (project.version("orders"), files(project.folder / "lake")) == (0, before)


def test_a_run_that_comes_between_wins(project, sandbox):
    configure(project, sandbox)
    project.spile("plan")
    work_all(project)
    sandbox.change(update=5)
    project.run()
    assert "no longer holds" in step(project, "commit", code=1)["orders"]["error"]
    project.spile("plan")
    assert len(list(project.path("orders").glob("*.parquet"))) == 4
    assert_mirrors(project.read("orders"), sandbox)


def test_of_two_committers_one_commits(project, sandbox, tmp_path):
    configure(project, sandbox, destinations={"lake": {"path": str(project.folder / "lake")}})
    project.spile("plan")
    work_all(project)
    with Project(shutil.copytree(project.folder, tmp_path / "other")) as other:
        racers = [project.start("commit"), other.start("commit")]
        assert 0 in [racer.wait(timeout=60) for racer in racers]
    assert project.version("orders") == 0
    assert_mirrors(project.read("orders"), sandbox)


def test_commit_reads_again_what_was_lost(project, sandbox):
    configure(project, sandbox)
    project.spile("plan")
    work_all(project)
    next(project.path("orders").glob("*.parquet")).unlink()
    project.spile("commit")
    assert_mirrors(project.read("orders"), sandbox)


def test_a_wrong_password_on_the_workers_is_sent_once(project, sandbox):
    configure(project, sandbox)
    project.spile("plan")
    wrong = [project.start("work", n % 4 + 1, env={"S4_PASSWORD": "wrong"}) for n in range(6)]
    assert [worker.wait(timeout=60) for worker in wrong] == [77] * 6
    assert sandbox.stats()["failed_logons"] == 1
    assert run_steps(project)["orders"]["inserted"] == ORDERS


def test_a_plan_holds_no_secret(project, sandbox, monkeypatch):
    configure(project, sandbox, password=PASSWORD)
    assert "spile.yaml:7: 'password' is written out" in project.spile("plan", code=2).stderr
    assert not (project.folder / ".spile/plan.json").exists()

    sandbox.set_password("resolved-value")
    monkeypatch.setenv("S4_PASSWORD", "resolved-value")
    configure(project, sandbox)
    project.write(
        "# password: in-a-comment\n"
        "sources:\n  other: {type: odata, url: 'https://erp.example.com', user: U,\n"
        "    password: of-another, proxy: 'http://gate:in-a-url@${env:GATE}',\n"
        "    params: {apikey: in-a-query}}\n",
        "spile.d/other.yaml",
    )
    project.spile("plan")
    work_all(project)
    stored = b"".join(f.read_bytes() for f in files(project.folder) if f.suffix != ".yaml")
    assert b"${env:S4_PASSWORD}" in stored
    for secret in (b"resolved-value", b"in-a-comment", b"of-another", b"in-a-url", b"in-a-query"):
        assert secret not in stored


def test_a_worker_that_sees_another_system_or_folder_reads_nothing(project, sandbox, tmp_path):
    configure(project, sandbox, url="${env:S4_URL}")
    project.spile("plan", env={"S4_URL": sandbox.url})
    with Sandbox() as other:
        assert (
            "not as it was planned"
            in project.spile("work", 1, env={"S4_URL": other.url}, code=1).stderr
        )
        assert other.stats()["rows"] == 0
    assert "spile.yaml:4: 'url' needs" in project.spile("work", 1, code=2).stderr
    elsewhere = ["--plan", ".spile/plan.json", "--project", tmp_path]
    done = project.spile("work", 1, *elsewhere, env={"S4_URL": sandbox.url}, code=1)
    assert "does not see the folder" in done.stderr


def test_commit_reads_feeds_and_quotas_itself_and_builds_models(project, sandbox):
    sandbox.faults(ariba_second_ms=0)
    feed = {"object": "ZORDERS_ODP_SRV.FactsOfZORDERS", "mode": "changes"}
    configure(project, sandbox, {"orders": ORDERS_TABLE, "feed": feed})
    model = {"from": "sales.orders", "key": ["Id"], "columns": {"Id": "orders.SalesOrder"}}
    more = {
        "sources": {"buying": sandbox.ariba_source()},
        "jobs": {"spend": {"source": "buying", "tables": {"Regions": {}}}},
        "models": {"business": {"tables": {"Orders": model}}},
    }
    project.write(more, "spile.d/more.yaml")
    planned = step(project, "plan")
    assert [name for name, table in planned.items() if table["why_alone"]] == ["feed", "Regions"]
    work_all(project)
    inserted = {name: table["inserted"] for name, table in step(project, "commit").items()}
    assert inserted == {"orders": ORDERS, "feed": ORDERS, "Regions": 3, "Orders": ORDERS}


def test_a_database_is_loaded_through_other_staging(project, sandbox):
    destinations = {"db": {"type": "duckdb", "path": "sap.duckdb"}, "hop": {"path": "hop"}}
    configure(project, sandbox, destinations=destinations)
    assert "--staging" in step(project, "plan")["orders"]["why_alone"]
    assert "db is a database" in project.spile("plan", "--staging", "db", code=2).stderr
    assert run_steps(project, "--staging", "hop")["orders"]["inserted"] == ORDERS
    assert plan_of(project)["workers"] == 4
    with duckdb.connect(project.folder / "sap.duckdb", read_only=True) as database:
        assert_mirrors(database.sql("FROM sales.orders").pl().to_dicts(), sandbox)
    assert files(project.folder / "hop") == []


@pytest.mark.parametrize("reader", ["addon", "read_table"])
def test_abap_tables_under_a_profile(project, sandbox, reader):
    configure(project, sandbox, {"VBAK": None}, type="abap", url="http://127.0.0.1:9")
    project.write({"sources": {"s4": {"url": sandbox.url, "reader": reader}}}, "spile.qa.yaml")
    project.spile("plan", "--profile", "qa", "--plan", "qa.json", "--workers", 2)
    for number in (1, 2):
        project.spile("work", number, "--plan", "qa.json")
    assert step(project, "commit", "--plan", "qa.json")["VBAK"]["inserted"] == ORDERS
    project.spile("verify", "--rows", "--profile", "qa")


def test_workers_keep_the_columns_that_a_table_of_history_has_retired(project, sandbox):
    configure(project, sandbox, {"orders": orders(deletes="keep", watermark="LastChangeDateTime")})
    project.run()
    before = {row["SalesOrder"]: row["PurchaseOrderByCustomer"] for row in project.read("orders")}
    sandbox.faults(drop_column=True)
    sandbox.change(update=5)
    run_steps(project, "--full")
    after = {row["SalesOrder"]: row["PurchaseOrderByCustomer"] for row in project.read("orders")}
    assert after == before


def test_a_table_that_cannot_be_planned_spares_the_others(project, sandbox):
    configure(project, sandbox, {"gone": {"object": "NO_SRV.Set"}, "orders": ORDERS_TABLE})
    project.spile("plan", code=1)
    work_all(project)
    committed = step(project, "commit", code=1)
    assert "could not be planned" in committed["gone"]["error"]
    assert committed["orders"]["inserted"] == ORDERS


@pytest.mark.parametrize(
    ("content", "complaint"),
    [(None, "`spile plan` writes it"), ("{}", "not a file that"), ('{"format": 2}', "version")],
)
def test_a_bad_plan_is_named(project, content, complaint):
    if content:
        project.write(content, "plan.json")
    assert complaint in project.spile("work", 1, "--plan", "plan.json", code=2).stderr
