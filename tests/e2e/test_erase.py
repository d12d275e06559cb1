"""`spile erase`: the rows leave every file, and no path brings them back."""

import itertools
import shutil

import polars
import pytest
from deltalake import DeltaTable
from support import ariba_server
from support.build import BUILD
from support.destinations import kinds
from support.erasure import (
    BY_NAME,
    CUSTOMER,
    FIELDS,
    ID,
    KEY,
    NAME,
    PEOPLE,
    WHERE,
    change,
    configure,
    customer,
    customers,
    erased,
    keys,
    people,
    traces,
    traces_of_the_name,
)
from support.feed import Feed, counts, output
from support.lake import actions, sql
from support.marker import MARKER, files_below, leaks
from support.project import Project
from support.sandbox import PASSWORD, Sandbox
from support.truth import orders

sap = pytest.fixture(customers)


@pytest.mark.parametrize("kind", kinds(), ids=lambda kind: kind.name)
def test_every_destination(request, project, service, kind, tmp_path):
    feed = Feed(project, service, kind(request))
    method = "merge" if kind.merges else "append"
    feed.load(PEOPLE, people({}), method)
    feed.load(PEOPLE, people(), method)
    rows = people({"N": 2, "Name": f"Renamed {MARKER}"})
    feed.load(PEOPLE, rows, method)
    stored = feed.stored()

    shown = project.spile("erase", "sales.S", *WHERE).stdout
    assert f"K={KEY}" in shown and "Nothing was changed" in shown
    assert feed.stored() == stored

    done = project.spile("erase", "sales.S", *WHERE, "--yes")
    assert MARKER not in done.stdout + done.stderr and "cannot reach" in done.stdout
    assert feed.stored() == people()
    assert not kind.merges or feed.stored("_deleted") == []
    assert not traces(tmp_path)
    if bucket := getattr(feed.destination, "bucket", None):
        assert not leaks({name: bucket.get(name) for name in bucket.names()})

    rows[0]["N"] = 3
    report = feed.load(PEOPLE, rows, method)
    assert report["how"] == "incremental" and sum(counts(report)) == 1
    project.run("--full")
    for options in [], ["--rows"], ["--repair"]:
        [found] = output(project, "verify", *options)["tables"]
        assert (found["agrees"], found["source_rows"], found["erased_rows"]) == (True, 5, 1)
    assert not traces(tmp_path)


@pytest.mark.parametrize(
    ("lake", "table"),
    [
        ({}, {}),
        ({"deletion_vectors": True}, {}),
        ({"deletion_vectors": True}, {"write": "history"}),
    ],
    ids=["plain", "vectors", "history"],
)
def test_no_trace_is_left(project, sap, lake, table):
    models = {
        "Customer": CUSTOMER,
        "Names": {"from": "m.Customer", "columns": {"Upper": "upper(Name)"}},
        "Past": CUSTOMER | {"write": "history"},
    }
    configure(project, sap, lake, models, **table)
    project.run()
    for number in range(11):  # Enough for a checkpoint.
        change(sap, UMSAT=str(number + 2))
        change(sap, "0000000003", NAME1=f"Changed {number}")
        project.run()
    project.spile("verify", "--sum", "UMSAT", "--by", "NAME1")
    project.spile("tag", "close")
    change(sap, NAME1=f"Married {MARKER}")
    project.run()
    project.spile("verify", "--where", f"UMSAT = '{MARKER}'", code=2)
    sap.delete_rows("ZCUST", {"KUNNR": "0000000007"})
    project.run()
    before = set(traces(project.folder))
    for place in (
        "_delta_log/0",
        "checkpoint",
        "tags/close",
        "positions",
        "history.jsonl",
        "lake/m/",
    ):
        assert any(place in name for name in before), place

    # Only the tag, and a history, still have that name.
    report = output(project, "erase", "crm.C", *BY_NAME, "--yes")
    assert erased(report)["crm.C", None] == (13 if table else 1)
    assert erased(report)["crm.C", "close"] == (12 if table else 1)
    assert not traces(project.folder)
    assert len(keys(project)) == (30 if table else 29)
    if not lake:
        assert DeltaTable(project.path("crm.C")).to_pyarrow_table().num_rows == 29
    assert len(project.read("m.Names")) == 29
    assert sql(project, "SELECT count(*) FROM m.Past WHERE Id = '0000000003'") == [["12"]]
    tagged = "SELECT (SELECT count(DISTINCT KUNNR) FROM crm.C), (SELECT count(*) FROM m.Names)"
    assert "30,30" in project.spile("sql", "--as-of", "close", "--format", "csv", tagged).stdout
    assert "an erasure has changed crm.C" in project.spile("tag").stdout
    assert len(project.read("crm.C_erased")) == 1

    change(sap, UMSAT="99")
    change(sap, "0000000004", UMSAT="99")
    report = project.run()["crm.C"]
    assert (report["how"], counts(report)) == ("incremental", (0, 1, 0))
    project.spile("status", "--check")
    project.spile("verify", "--rows")
    project.spile("maintain", "--retain", "0s", "--force")
    assert "30,30" in project.spile("sql", "--as-of", "close", "--format", "csv", tagged).stdout
    assert not traces(project.folder)
    [event] = [line for line in output(project, "history") if line["action"] == "erase"]
    assert event["status"] == "ok" and "by NAME1" in event["detail"]


def test_no_path_brings_the_rows_back(project, sap, monkeypatch):
    monkeypatch.setenv("ECC_PASSWORD", PASSWORD)
    source = {"password": "${env:ECC_PASSWORD}"}
    configure(project, sap, source=source, columns=["NAME1"])
    project.run()
    project.spile("plan", "--full")
    project.spile("work", 1)
    project.spile("erase", "crm.C", *BY_NAME, "--yes")
    assert "plan again" in project.spile("commit", code=1).stderr

    def check():
        assert len(keys(project)) == 30 and not traces(project.folder)

    for command in ["plan", "--full"], ["work", 1]:
        project.spile(*command)
        assert not traces_of_the_name(project)
        assert all("/_spile_work/slice-" in name for name in traces(project.folder))
    for command in ["commit"], ["verify", "--repair"]:
        project.spile(*command)
        check()
    sap.advance(days=2)
    assert project.run()["crm.C"]["compared"] > 0
    check()
    configure(project, sap, source=source, rename={"NAME1": "Name"})
    project.run("--full", "--backfill")
    check()
    project.spile("position", "reset", "crm.C")
    project.run()
    check()
    for lost in project.path("crm.C") / "_spile", project.path("crm.C"), project.folder / ".spile":
        shutil.rmtree(lost)
        project.run("--full")
        check()

    configure(project, sap, source=source, types={"KUNNR": "string"})
    assert "would come back" in project.run("--full", code=1)["crm.C"]["error"]
    configure(project, sap, source=source, rename={"NAME1": "Name"})
    shutil.rmtree(project.path("crm.C_erased"))
    assert "C_erased is gone" in project.run(code=1)["crm.C"]["error"]
    check()
    project.run("--full")
    assert ID in keys(project)


def test_counts_settle_without_a_sweep_and_still_find_deletes(project):
    with Sandbox(orders=600) as sandbox:
        project.configure(sandbox.url, {"orders": orders(watermark="LastChangeDateTime")})
        project.run()
        all_keys = [row["SalesOrder"] for row in sandbox.rows("A_SalesOrder")]
        project.spile("erase", "sales.orders", "--where", f"SalesOrder = '{all_keys[10]}'", "--yes")

        def rows_sent():
            sandbox.reset_stats()
            project.run()
            project.spile("verify")
            return sum(table["rows"] for table in sandbox.stats()["tables"].values())

        assert rows_sent() < 100
        # The first lies beside the erased row, whose surplus hides it in a count of their range.
        for gone in all_keys[11], all_keys[500], all_keys[10]:
            sandbox.change(delete=[gone])
            project.run()
            truth = {row["SalesOrder"] for row in sandbox.rows("A_SalesOrder")}
            assert keys(project, "orders", "SalesOrder") == truth - {all_keys[10]}
            assert rows_sent() < 100


@pytest.mark.parametrize("busy", [False, True])
def test_an_erased_key_that_returns_hides_no_delete(project, sap, busy):
    configure(project, sap)
    project.run()
    sap.delete_rows("ZCUST", {"KUNNR": ID})
    project.run()
    project.spile("erase", "crm.C", *BY_NAME, "--yes")
    project.run()
    sap.insert_rows("ZCUST", customer(ID, NAME) | {"AEDAT": f"{sap.now():%Y%m%d}"})
    sap.delete_rows("ZCUST", {"KUNNR": "0000000007"})
    if busy:
        change(sap, "0000000009", UMSAT="2")
    assert project.run()["crm.C"]["deleted"] == 1


def test_a_feed_does_not_bring_a_changed_row_back(project):
    with Sandbox(orders=30) as sandbox:
        table = {"object": "ZORDERS_ODP_SRV.FactsOfZORDERS", "mode": "changes"}
        project.configure(sandbox.url, {"orders": table})
        project.run()
        key, other = sorted(keys(project, "orders", "SalesOrder"))[:2]
        project.spile("erase", "sales.orders", "--where", f"SalesOrder = '{key}'", "--yes")
        sandbox.change(update=[key, other])
        report = project.run()["orders"]
        assert (report["how"], counts(report)) == ("changes", (0, 1, 0))
        assert key not in keys(project, "orders", "SalesOrder")


def test_change_documents_leave_no_key_in_the_position(project, sap):
    sap.found_company()
    configure(project, sap, watermark={"change_documents": "ZCUST"})
    project.run()
    sap.change_document("ZCUST", ID)
    project.run()
    assert any("positions" in name for name in traces(project.folder))
    project.spile("erase", "crm.C", *BY_NAME, "--yes")
    sap.change_document("ZCUST", ID)
    project.run()
    assert not traces(project.folder)


def test_killed_at_every_step_it_is_finished_by_the_same_command(project, sap, tmp_path):
    configure(project, sap, {"deletion_vectors": True})
    project.run()
    change(sap, UMSAT="2")
    project.run()
    project.spile("tag", "close")
    for step in itertools.count(1):
        trial = Project(shutil.copytree(project.folder, tmp_path / str(step)))
        env = {"STORAGE_FAULT": "kill", "STORAGE_FAULT_AT": str(step)}
        env["LD_PRELOAD"] = BUILD / "lib/libstorage_faults.so"
        if trial.spile("erase", "crm.C", *BY_NAME, "--yes", code=None, env=env).returncode == 0:
            break
        assert len(keys(trial)) in (30, 31), step
        trial.spile("erase", "crm.C", *BY_NAME, "--yes")
        assert len(keys(trial)) == 30 and not traces(trial.folder), step
        assert len(trial.read("crm.C_erased")) == 1, step
    assert step > 30


def test_without_a_condition_it_repeats_earlier_erasures(project, sap, tmp_path):
    configure(project, sap)
    project.run()
    assert "--where" in project.spile("erase", "crm.C", "--yes", code=2).stderr
    backup = shutil.copytree(project.path("crm.C"), tmp_path / "backup")
    project.spile("erase", "crm.C", *BY_NAME, "--yes")
    shutil.rmtree(project.path("crm.C"))
    shutil.move(backup, project.path("crm.C"))
    project.spile("erase", "crm.C", "--yes")
    assert not traces(project.folder)


@pytest.mark.parametrize("write", ["merge", "history"])
@pytest.mark.parametrize("name", [NAME, f"Married {MARKER}"], ids=["former", "present"])
def test_rows_from_before_the_key_gained_a_column_go_too(project, sap, write, name):
    table = {"write": write, "max_delete": "100%"}
    configure(project, sap, columns=["NAME1"], **table)
    project.run()
    project.spile("tag", "close")
    sap.delete_rows("ZCUST", {"KUNNR": ID})
    sap.delete_rows("ZCUST", {"KUNNR": "0000000007"})
    project.run()
    sap.insert_rows("ZCUST", customer(ID, f"Married {MARKER}"))
    configure(project, sap, columns=["NAME1"], key=["MANDT", "KUNNR", "LAND1"], **table)
    project.run("--full")
    report = output(project, "erase", "crm.C", "--where", f"NAME1 = '{name}'", "--yes")
    assert report["keys"] == 1 and sum(erased(report).values()) == 3
    assert not [place for place in report["beyond_reach"] if place.startswith("rows in")]
    project.run("--full")
    assert not traces(project.folder)
    assert "0000000007" in keys(project, "crm.C" if write == "history" else "crm.C_deleted")


def test_an_old_row_that_may_be_anothers_stays_and_is_reported(project, sap):
    configure(project, sap, columns=["NAME1"])
    project.run()
    project.spile("tag", "close")
    wider = [*FIELDS[:2], FIELDS[3] | {"key": True}, FIELDS[2], *FIELDS[4:]]
    heirs = [customer("0000000001", name) | {"LAND1": name[0]} for name in ("Ann", "Bob")]
    sap.define_table("ZCUST", wider, heirs)
    configure(project, sap, columns=["NAME1"])
    project.run("--full", "--allow-mass-delete")
    report = output(project, "erase", "crm.C", "--where", "NAME1 = 'Ann'", "--yes")
    assert (erased(report)["crm.C", None], erased(report)["crm.C", "close"]) == (1, 0)
    assert any("tag close" in place and "whose" in place for place in report["beyond_reach"])


def test_a_table_without_a_key(project, sap):
    configure(project, sap, watermark=None, key=[])
    project.run()
    assert "has no key" in project.spile("erase", "crm.C", *BY_NAME).stdout
    project.spile("erase", "crm.C", *BY_NAME, "--yes")
    change(sap, UMSAT="5")
    project.run()
    project.spile("verify", "--rows")
    assert len(keys(project)) == 30 and not traces(project.folder)


@pytest.mark.parametrize("column", ["NAME1", "KUNNR"])
def test_masked_columns(project, sap, monkeypatch, column):
    monkeypatch.setenv("MASK_KEY", "a key of more than thirty-two letters")
    configure(project, sap, source={"mask_key": "${env:MASK_KEY}"}, mask={column: "hash"})
    project.run()
    before = keys(project)
    where = f"{column} = '{NAME if column == 'NAME1' else ID}'"
    assert output(project, "erase", "crm.C", "--where", where)["keys"] == 1
    [(stored,)] = sql(
        project, f"SELECT {column} FROM crm.C WHERE KUNNR = '{ID}' OR NAME1 = '{NAME}'"
    )
    with monkeypatch.context() as keyless:
        keyless.delenv("MASK_KEY")
        project.spile("erase", "crm.C", "--where", f"{column} LIKE 'Z%'", code=2)
        project.spile("erase", "crm.C", "--where", f"{column} = '{stored}'", "--yes")
    project.run("--full")
    assert len(before - keys(project)) == 1
    assert not leaks(files_below(project.folder), stored)


def test_a_new_mask_waits_for_the_tags_that_hold_clear_values(project, sap):
    configure(project, sap, models={"Customer": CUSTOMER})
    project.run()
    project.spile("tag", "close")
    configure(project, sap, models={"Customer": CUSTOMER}, mask={"NAME1": "blank"})
    assert "the tag close holds the clear" in project.spile("run", "--full", code=1).stderr
    assert NAME in project.spile("sql", "--as-of", "close", "FROM crm.C").stdout
    project.spile("tag", "close", "crm.C", "--remove")
    assert "the tag close holds values" in project.spile("run", "--full", code=1).stderr
    project.spile("tag", "close", "--remove")
    project.run()
    assert not traces_of_the_name(project)


def test_a_new_mask_stops_only_the_histories_of_models_that_read_the_column(project, sap):
    past = CUSTOMER | {"write": "history", "columns": {"Id": "KUNNR", "Name": "Renamed"}}
    models = {"Past": past, "Lands": past | {"columns": {"Id": "KUNNR", "Land": "LAND1"}}}
    configure(project, sap, models=models, rename={"NAME1": "Renamed"})
    project.run()
    change(sap, NAME1="Other", LAND1="FR")
    project.run()
    configure(project, sap, models=models, rename={"NAME1": "Renamed"}, mask={"NAME1": "blank"})
    assert "spile run --full m.Past" in project.spile("run", "--full", code=1).stderr
    project.spile("run", "m.Past", "--full")
    assert (len(project.read("m.Past")), len(project.read("m.Lands"))) == (31, 32)
    assert not traces_of_the_name(project)


def test_child_tables(project, realm):
    realm.schema = ariba_server.typed({"Id": "string", "Lines": [{"Text": "string"}]})
    records = [
        {"Id": key, "Lines": [{"Text": text}] * 2} for key, text in [("a", "x"), (KEY, NAME)]
    ]
    realm.pages = [ariba_server.page(records)]
    table = {"from": "2024-01-01", "to": "2024-06-30", "flatten": True}
    job = {"source": "buying", "tables": {"V": table}}
    project.write({"sources": {"buying": realm.source()}, "jobs": {"spend": job}})
    project.run()
    project.spile("tag", "close")
    report = output(project, "erase", "spend.V", "--where", f"Id = '{KEY}'", "--yes")
    assert erased(report)["spend.V_Lines", None] == erased(report)["spend.V_Lines", "close"] == 2
    assert not traces(project.folder)
    project.spile("verify")
    project.run("--full")
    assert keys(project, "spend.V_Lines", "Id") == {"a"} and not traces(project.folder)


def test_a_new_mask_removes_what_verify_had_found(project, sap):
    configure(project, sap)
    project.run()
    sap.delete_rows("ZCUST", {"KUNNR": ID})
    project.spile("verify", "--rows", code=3)
    configure(project, sap, mask={"NAME1": "blank"})
    project.run("--full")
    assert not list((project.folder / ".spile").glob("verified/*/*"))


def test_a_tag_without_the_column_does_not_hold_up_its_mask(project, sap):
    configure(project, sap, columns=["MANDT", "KUNNR", "AEDAT"])
    project.run()
    project.spile("tag", "close")
    configure(project, sap, mask={"NAME1": "blank"})
    project.run("--full")
    assert {row["NAME1"] for row in project.read("crm.C")} == {None}


def test_a_run_that_began_before_an_erasure_elsewhere_commits_nothing(project, sap, tmp_path):
    configure(project, sap)
    project.run()
    elsewhere = Project(tmp_path / "elsewhere")
    configure(elsewhere, sap, {"path": str(project.folder / "lake")})
    change(sap, UMSAT="2")
    sap.hold()
    running = project.start("run")
    sap.await_held()
    elsewhere.spile("erase", "crm.C", *BY_NAME, "--yes")
    sap.release()
    assert running.wait(timeout=120) == 1
    project.run()
    assert len(keys(project)) == 30
    project.spile("erase", "crm.C", "--yes")
    assert not traces(project.folder)


def test_partition_folders_go_too(project, sap):
    configure(project, sap)
    project.run()
    rows = polars.read_delta(str(project.path("crm.C")))
    shutil.rmtree(project.path("crm.C"))
    rows.write_delta(project.path("crm.C"), delta_write_options={"partition_by": ["KUNNR"]})
    project.spile("position", "set", "crm.C", "2020-01-01")
    project.spile("erase", "crm.C", *BY_NAME, "--yes")
    project.run()
    assert len(keys(project)) == 30 and not traces(project.folder)


@pytest.mark.parametrize("where", ["", "true", "NAME = 'x'", "UMSAT = 'x'", "_rescued IS NULL"])
def test_a_bad_condition_changes_nothing(project, sap, where):
    configure(project, sap)
    project.run()
    before = files_below(project.folder / "lake")
    project.spile("erase", "crm.C", "--where", where, "--yes", code=2)
    assert files_below(project.folder / "lake") == before


def test_only_the_listed_columns_get_statistics(project, sap):
    configure(project, sap)
    project.run()
    table = DeltaTable(project.path("crm.C"))
    table.alter.set_table_properties({"delta.dataSkippingStatsColumns": "`umsat`, AEDAT"})
    change(sap, UMSAT="2")
    project.run()
    [added] = actions(project.path("crm.C"), "add")
    assert '"maxValues":{"UMSAT":2,"AEDAT":' in added["stats"] and MARKER not in added["stats"]
    found = DeltaTable(project.path("crm.C")).to_pyarrow_table(filters=[("NAME1", "=", NAME)])
    assert found.num_rows == 1
    assert output(project, "maintain")["tables"][0]["files_compacted"] == 0
