"""Tags, queries of the past, the auditor's report, and events in the history."""

import itertools
import json
import os
import shutil
import time
from datetime import UTC, datetime
from decimal import Decimal

import polars
import pytest
from deltalake import DeltaTable
from support.build import BUILD
from support.feed import output
from support.lake import sql
from support.project import Project
from support.sandbox import Sandbox
from support.server import Server, until
from support.truth import items, orders

TOTAL = "SELECT count(*), sum(TotalNetAmount) FROM sales.orders"
MODEL = {
    "from": "sales.orders",
    "key": "Id",
    "columns": {"Id": "SalesOrder", "Net": "TotalNetAmount"},
}


@pytest.fixture
def sandbox():
    with Sandbox(orders=60) as running:
        yield running


def configure(project, sandbox, lake=None, **more):
    tables = {"orders": orders(watermark="LastChangeDateTime"), "items": items()}
    project.write(
        {
            "sources": {"s4": sandbox.source()},
            "destinations": {"lake": {"type": "delta", "path": "lake"} | (lake or {})},
            "jobs": {"sales": {"source": "s4", "destination": "lake", "tables": tables}},
            "models": {"m": {"destination": "lake", "tables": {"Net": MODEL}}},
        }
        | more
    )


@pytest.fixture
def copied(project, sandbox):
    configure(project, sandbox)
    project.run()
    return project


def as_of(project, moment, query=TOTAL):
    done = project.spile("sql", "--format", "csv", "--as-of", moment, query)
    return [line.split(",") for line in done.stdout.splitlines()[1:]]


def tags(project):
    return {tag["name"]: tag for tag in output(project, "tag")["tags"]}


def age(folder, days):
    then = time.time() - days * 86_400
    for file in folder.rglob("*"):
        os.utime(file, (then, then))


def test_a_tag_gives_the_same_totals_after_200_runs_and_maintenance(project, sandbox, tmp_path):
    configure(project, sandbox, {"deletion_vectors": True})
    project.run()
    sandbox.change(update=2, delete=2)
    project.run()
    queries = [
        TOTAL,
        "SELECT count(*), sum(Net) FROM m.Net",
        "SELECT count(*), sum(TotalNetAmount) FROM sales.orders_deleted",
    ]
    before = [sql(project, query) for query in queries]
    truth = sum(row["TotalNetAmount"] for row in sandbox.rows("A_SalesOrder"))
    assert Decimal(before[0][0][1]) == truth
    project.spile("tag", "close")
    version = project.version("orders")

    for run in range(200):
        sandbox.change(update=1, insert=run % 2, delete=int(run % 50 == 0))
        project.run(*([] if run % 50 == 0 else ["sales.orders"]))
    project.run("--full")
    age(project.folder / "lake", 400)
    # Another machine has the project's file, and nothing of its state.
    elsewhere = Project(tmp_path / "elsewhere")
    configure(elsewhere, sandbox, {"path": str(project.folder / "lake")})
    elsewhere.spile("maintain", "--retain", "0s", "--force")

    assert len(list(project.path("orders").glob("_delta_log/*.json"))) < 30
    assert len(list(project.path("orders").glob("*.parquet"))) < 10
    assert [as_of(elsewhere, "close", query) for query in queries] == before
    assert sql(project, TOTAL) != before[0]
    then = polars.read_delta(str(project.path("orders")), version=version)
    assert then["TotalNetAmount"].sum() == truth

    kept = len(list(project.path("orders").glob("*.parquet")))
    project.spile("tag", "close", "--remove")
    project.spile("maintain", "--retain", "0s", "--force")
    assert len(list(project.path("orders").glob("*.parquet"))) < kept


def test_a_tag_holds_positions_and_the_last_verification(copied):
    copied.spile("verify", "sales.orders", "--sum", "TotalNetAmount")
    [tag] = output(copied, "tag", "close")["tags"]
    tables = {table["table"]: table for table in tag["tables"]}
    assert set(tables) == {"sales.orders", "sales.items", "m.Net"}
    own = tables["sales.orders"]
    assert (own["version"], own["rows"]) == (0, 60)
    assert own["marks"] == output(copied, "position", "show", "sales.orders")["marks"] != {}
    assert own["verification"]["totals"][0]["copy"] == sql(copied, TOTAL)[0][1]
    assert tables["sales.items"]["verification"] is None
    assert "totals agree at version 0" in copied.spile("tag", "close", "--show").stdout
    assert copied.spile("__complete", "sql", "--as-of", "cl").stdout.split() == ["close"]


def test_a_tag_never_moves(copied, sandbox):
    copied.spile("tag", "close", "sales.orders")
    sandbox.change(update=1)
    copied.run()
    assert "never moves" in copied.spile("tag", "close", code=2).stderr
    assert [table["table"] for table in tags(copied)["close"]["tables"]] == ["sales.orders"]
    refused = copied.spile("sql", "--as-of", "close", "FROM sales.items", code=None)
    assert refused.returncode != 0 and "no tag close" in refused.stderr
    assert as_of(copied, "close", "SELECT count(*) FROM sales.orders_deleted") == [["0"]]


@pytest.mark.parametrize(
    "words",
    [["../x"], ["2025-12-31"], [""], ["a" * 65], ["--remove"], ["none", "--show"]]
    + [["none", "--remove"], ["a", "--show", "--remove"], ["a", "nothing"]],
    ids=str,
)
def test_bad_input_tags_nothing(copied, words):
    copied.spile("tag", *words, code=2)
    assert not list(copied.folder.rglob("*/_spile/tags/*"))


def test_a_table_that_cannot_be_tagged_is_named(project, sandbox):
    lake = {"type": "delta", "path": "lake"}
    jobs = {
        job: {"source": "s4", "destination": place, "tables": {"orders": orders()}}
        for job, place in {"sales": "lake", "plain": "files", "later": "lake"}.items()
    }
    places = {"lake": lake, "files": {"type": "parquet", "path": "files"}}
    configure(project, sandbox, destinations=places, jobs=jobs, models={})
    project.run("sales", "plain")
    for job, why in {"plain": "not a Delta table", "later": "never been written"}.items():
        assert why in project.spile("tag", "close", "sales", job, code=2).stderr
    assert tags(project) == {}
    said = project.spile("tag", "close").stderr
    assert "plain.orders is not a Delta table" in said and "later.orders has never" in said


@pytest.mark.parametrize("fault", ["kill", "fail"])
def test_a_half_tag_says_so_and_is_finished(copied, tmp_path, fault):
    halves = 0
    for step in itertools.count(1):
        trial = Project(shutil.copytree(copied.folder, tmp_path / str(step)))
        env = {"STORAGE_FAULT": fault, "STORAGE_FAULT_AT": str(step)}
        env["LD_PRELOAD"] = BUILD / "lib/libstorage_faults.so"
        broken = trial.spile("tag", "close", code=None, env=env)
        if "storage fault" not in broken.stderr:
            break
        if tag := tags(trial).get("close"):
            assert len(tag["tables"]) + len(tag["lacking"]) == 3
            if tag["lacking"]:
                halves += 1
                assert "INCOMPLETE" in trial.spile("tag", "close", "--show", code=3).stdout
                assert len(output(trial, "tag", "close")["tags"][0]["tables"]) == 3
        assert tag or broken.returncode != 0
    assert step > 10 and bool(halves) == (fault == "kill")


def test_another_engines_vacuum_is_reported(copied, sandbox):
    copied.spile("tag", "close")
    sandbox.change(update=5)
    copied.run()
    table = DeltaTable(copied.path("orders"))
    table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False)
    assert "VACUUM" in copied.spile("sql", "--as-of", "close", TOTAL, code=1).stderr


def test_a_damaged_tag_stops_maintenance_until_it_is_removed(copied):
    copied.spile("tag", "close")
    file = copied.path("orders") / "_spile/tags/close.jsonl"
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:-1]))
    assert "damaged" in copied.spile("maintain", code=1).stderr
    copied.spile("tag", "close", "--remove")
    copied.spile("maintain")


def test_as_of_a_time(copied, sandbox):
    totals = {}
    for _ in range(3):
        totals[datetime.now(UTC).isoformat()] = sql(copied, TOTAL)
        sandbox.change(insert=1)
        copied.run()
    age(copied.folder / "lake", 0)  # As when the lake is copied.
    assert {moment: as_of(copied, moment) for moment in totals} == totals
    for moment, why in {
        "2001-01-01": "did not exist",
        "2999-01-01": "future",
        "1 2": "neither",
    }.items():
        refused = copied.spile("sql", "--as-of", moment, TOTAL, code=None)
        assert refused.returncode != 0 and why in refused.stderr
    copied.run("--full")
    copied.spile("maintain", "--retain", "0s", "--force")
    assert "only a tag" in copied.spile("sql", "--as-of", min(totals), TOTAL, code=1).stderr


def test_the_report_has_totals_versions_times_and_failures(copied, sandbox):
    options = ["--sum", "TotalNetAmount", "--by", "TransactionCurrency", "--report"]
    copied.spile("verify", "sales.orders", *options, "audit.json")
    report = json.loads((copied.folder / "audit.json").read_text())
    [table] = report["tables"]
    assert report["agrees"] and (table["version"], table["source_rows"]) == (0, 60)
    assert table["started"] <= table["ended"] <= report["written"]
    truth = sum(row["TotalNetAmount"] for row in sandbox.rows("A_SalesOrder"))
    assert sum(Decimal(total["source"]) for total in table["totals"]) == truth

    sandbox.change(insert=1)
    copied.spile("verify", *options, "audit.txt", code=1)  # The items have no such column.
    text = (copied.folder / "audit.txt").read_text()
    for part in "NOT every table agrees", "totals DIFFER at version 0", "DIFFERENT", "NOT COMPARED":
        assert part in text
    copied.spile("verify", "--report", "nowhere/audit.txt", code=2)


def test_events_are_in_the_history_and_upset_nothing(copied, sandbox):
    with Server(copied.folder) as server:
        assert server.table("sales.orders")["rows"] == 60
        status = output(copied, "status")
        copied.spile("verify", "sales.orders", "--sum", "Nothing", code=2)
        copied.spile("tag", "close", "sales.orders")
        assert output(copied, "status", "--check") == status
        sandbox.change(insert=1)
        copied.spile("verify", "sales.orders", "--repair")
        copied.spile("position", "set", "sales.orders", "2024-01-01")
        copied.spile("position", "reset", "sales.orders")

        lines = output(copied, "history", "sales.orders")
        assert [(line["action"], line["status"], line["detail"]) for line in lines] == [
            ("position reset", "ok", None),
            ("position set", "ok", "to 2024-01-01"),
            ("repair", "ok", "values DIFFER at version 0, repaired in version 1"),
            ("tag", "ok", "close"),
            ("verify", "failed", None),
            ("run", "ok", None),
        ]
        assert output(copied, "history", "sales.orders", "--runs") == lines[-1:]
        until(lambda: server.table("sales.orders")["rows"] == 61)
        assert server.get("overview")["recent"] == server.get("history")["runs"]
        assert sum(hour["failed"] for hour in server.get("overview")["hours"]) == 0
        assert len(server.get("history?table=sales.orders&events=true")["runs"]) == 6
        assert "failed" not in server.log()

        count = "SELECT count(*) FROM sales.orders"
        assert server.post("sql", sql=count, as_of="close")["rows"] == [["60"]]
        assert server.post("sql", sql=count)["rows"] == [["61"]]
        assert "neither" in server.post("sql", 400, sql=count, as_of="../x")
        assert server.get("tags")["tags"] == list(tags(copied).values())
