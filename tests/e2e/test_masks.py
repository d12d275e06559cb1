"""A masked value shows in no file and no output, and the table stays true all the same."""

import itertools
import json

import pyarrow
import pyarrow.parquet
import pytest
from deltalake import DeltaTable
from support import ariba_server
from support.abap_pairings import PAIRINGS, Abap, fields
from support.build import BUILD
from support.destinations.cloud_delta import DeltaOnMinio
from support.destinations.local_delta import LocalDelta
from support.destinations.postgres_database import PostgresDatabase
from support.feed import PLAIN, Feed, configure, counts, plain
from support.marker import MARKER, files_below, leaks
from support.masks import KEY, hashed, masked
from support.odata_server import Reply, edmx, page
from support.sandbox import PASSWORD, Sandbox
from support.server import Server
from support.truth import orders

PEOPLE = fields("ID CHAR 20 key", "TAX CHAR 20", "PHONE CHAR 20", "BORN DATS", "AEDAT DATS")
MASK = {"TAX": "hash", "PHONE": "blank", "BORN": "hash"}
NO_DATE = "19871345"


def person(number):
    return {
        "ID": f"{MARKER}{number:05}",
        "TAX": f"{MARKER}T{number}",
        "PHONE": f"{MARKER}P{number}",
        "BORN": "19870102" if number else NO_DATE,
        "AEDAT": "20200101",
    }


@pytest.fixture
def sandbox():
    with Sandbox(orders=40) as running:
        yield running


@pytest.fixture
def feed(request, project, service):
    made = Feed(project, service, LocalDelta(request))
    made.source = {"mask_key": KEY}
    return made


@pytest.fixture
def traces(project, tmp_path, monkeypatch):
    """Finds the marker, and other values, in every file and in all that spile has said."""
    said, run = [], project.spile

    def record(*args, **options):
        done = run(*args, **options)
        said.append(done.stdout + done.stderr)
        return done

    def find(*values):
        output = {"output": "\n".join(said).encode()}
        return leaks(files_below(tmp_path) | output, *values)

    monkeypatch.setattr(project, "spile", record)
    return find


def stored_people(project, table="t"):
    return sorted((row["ID"], row["TAX"], row["PHONE"]) for row in project.read(table))


def masked_people(sandbox):
    return sorted((hashed(r["ID"]), hashed(r["TAX"]), None) for r in sandbox.rows("ZPEOPLE"))


@pytest.mark.parametrize("pairing", PAIRINGS)
def test_a_masked_key_shows_nowhere_and_changes_still_arrive(project, sandbox, traces, pairing):
    sandbox.define_table("ZPEOPLE", PEOPLE, [person(number) for number in range(300)])
    abap = Abap(project, sandbox, pairing)
    table = {"object": "ZPEOPLE", "watermark": "AEDAT", "mask": MASK | {"id": "hash"}}
    abap.configure({"t": table | {"sweep_every": "1h"}}, mask_key=KEY, page_size=50, retries=0)
    sandbox.faults(fail_after_rows=150, fail_status=503)
    project.run(code=1)
    assert traces(NO_DATE, KEY).keys() == {"project/spile.yaml"}
    sandbox.clear_faults()
    project.run()
    rescued = [json.loads(row["_rescued"]) for row in project.read("t") if row["_rescued"]]
    assert rescued == [{"BORN": hashed(NO_DATE)}]
    assert {row["BORN"] for row in project.read("t")} == {hashed("1987-01-02"), None}

    sandbox.insert_rows("ZPEOPLE", person(300) | {"AEDAT": "20100101"})
    sandbox.delete_rows("ZPEOPLE", {"ID": person(7)["ID"]})
    sandbox.update_rows("ZPEOPLE", {"ID": person(8)["ID"]}, TAX=f"{MARKER}new")
    sandbox.advance(7200)
    assert counts(project.run()["t"]) == (1, 1, 1)
    assert stored_people(project) == masked_people(sandbox)
    assert [row["ID"] for row in project.read("t_deleted")] == [hashed(person(7)["ID"])]

    sandbox.delete_rows("ZPEOPLE", {"ID": person(9)["ID"]})
    sandbox.update_rows("ZPEOPLE", {"ID": person(10)["ID"]}, TAX=f"{MARKER}newer")
    assert hashed(person(10)["ID"]) in project.spile("verify", "--rows", "--json", code=3).stdout
    project.spile("verify", "--repair", "--where", "AEDAT = '2020-01-01'", code=None)
    assert stored_people(project) == masked_people(sandbox)
    for command in ["status"], ["history"], ["run", "--dry-run"], ["position", "show", "sales.t"]:
        project.spile(*command, "--json")
    [shown] = abap.lookup("SELECT ID, TAX, PHONE FROM zpeople LIMIT 1")
    assert tuple(shown.values()) in masked_people(sandbox)
    assert traces(NO_DATE, "1987-01-02") == {}


@pytest.mark.parametrize("key", ["clear", "hashed"])
def test_workers_mask_what_they_stage(project, sandbox, traces, monkeypatch, key):
    monkeypatch.setenv("MASK_KEY", KEY)
    monkeypatch.setenv("ECC_PASSWORD", PASSWORD)
    people = [person(n) | ({"ID": f"{n:05}"} if key == "clear" else {}) for n in range(6000)]
    sandbox.define_table("ZPEOPLE", PEOPLE, people)
    mask = MASK | ({"ID": "hash"} if key == "hashed" else {})
    Abap(project, sandbox, "addon-http").configure(
        {"t": {"object": "ZPEOPLE", "watermark": "AEDAT", "mask": mask}},
        mask_key="${env:MASK_KEY}",
        password="${env:ECC_PASSWORD}",
    )
    project.spile("plan")
    workers = json.loads((project.folder / ".spile/plan.json").read_text())["workers"]
    assert workers == (2 if key == "clear" else 1)
    assert "plan again" in project.spile("work", 1, code=1, env={"MASK_KEY": "another"}).stderr
    for worker in range(workers):
        project.spile("work", worker + 1)
    assert traces(KEY) == {}
    project.spile("commit")
    assert {row["TAX"] for row in project.read("t")} == {hashed(row["TAX"]) for row in people}
    assert traces(KEY) == {}


@pytest.mark.parametrize("key", ["k", "ü" * 32, "long " * 30 + "key"])
def test_the_hash_is_hmac_sha256_of_the_exact_text(feed, key):
    feed.source = {"mask_key": key}
    texts = ["", None, "a", "a", " a", "é漢\U0001f600", *("x" * n for n in (55, 56, 64, 500))]
    columns = PLAIN | {"I": pyarrow.int64()}
    rows = [{"K": at, "N": 1, "V": text, "I": -at} for at, text in enumerate(texts)]
    mask = {"V": "hash", "I": "hash"}
    feed.load(columns, rows, mask=mask)
    assert feed.stored() == masked(rows, mask, key)


def test_a_feed_deletes_by_a_hashed_key(project, sandbox):
    mask = {"SalesOrder": "hash", "SoldToParty": "blank"}
    table = {"object": "ZORDERS_ODP_SRV.FactsOfZORDERS", "mode": "changes", "mask": mask}
    project.configure(sandbox.url, {"orders": table}, mask_key=KEY)
    project.run()
    sandbox.change(insert=2, update=3, delete=4)
    assert counts(project.run()["orders"]) == (2, 3, 4)
    assert {(row["SalesOrder"], row["SoldToParty"]) for row in project.read("orders")} == {
        (hashed(row["SalesOrder"]), None) for row in sandbox.rows("A_SalesOrder")
    }


def test_what_recipes_read_is_masked_or_left_out(project, sandbox):
    company = sandbox.found_company()
    auto = {"mode": "incremental", "mask": {"KUNNR": "hash"}}
    lines = auto | {"mask": {"KUNNR": "hash", "ZUONR": "blank"}}
    abap = Abap(project, sandbox, "addon-http")
    abap.configure({"KNA1": auto, "BSEG": lines}, mask_key=KEY)
    assert "KUNNR of KNA1 is masked" in project.spile("run").stderr
    company.clear(3)
    company.block(2, by="program")
    report = project.run()["BSEG"]
    assert report["updated"] >= 5 and report["read"] < 400 and report["compared"] == 0
    project.spile("verify", "--rows")
    join = "SELECT count(*) AS n FROM sales.BSEG JOIN sales.KNA1 USING (KUNNR)"
    customers = [row["KUNNR"] for row in sandbox.rows("BSEG", "KUNNR") if row["KUNNR"]]
    assert json.loads(project.spile("sql", join, "--json").stdout) == [{"n": len(customers)}]

    # A list of open items lies in the state folder for a moment. A kill would leave it there.
    env = {"LD_PRELOAD": BUILD / "lib/libstorage_faults.so", "STORAGE_FAULT": "kill"}
    for step in itertools.count(1):
        project.spile("run", "sales.BSEG", code=-9, env=env | {"STORAGE_FAULT_AT": str(step)})
        records = project.folder.glob(".spile/open-items/*/slice-*.json")
        if parts := [
            r.parent / p["path"] for r in records for p in json.loads(r.read_text())["parts"]
        ]:
            break
    listed = set(pyarrow.parquet.read_table(parts[0])["KUNNR"].to_pylist())
    assert listed and listed <= set(map(hashed, customers))


def test_members_of_records_and_child_tables(request, project, realm, traces):
    user = {"Name": "string", "Team": "string"}
    realm.schema = ariba_server.typed(
        {"Id": "string", "By": user, "Lines": [{"Text": "string", "For": user}]}
    )
    by, lake = {"Name": f"{MARKER}by", "Team": "a"}, LocalDelta(request)
    line = {"Text": "t", "For": {"Name": f"{MARKER}for", "Team": "b"}}
    odd = {"Id": f"{MARKER}2", "By": f"{MARKER}odd", "Lines": [{"For": {"Name": [MARKER]}}]}
    realm.pages = [ariba_server.page([{"Id": f"{MARKER}1", "By": by, "Lines": [line]}, odd])]
    mask = {"Id": "hash", "By.Name": "blank", "Lines.For.Name": "hash"}
    table = {"object": "V", "from": "2024-01-01", "to": "2024-02-01", "mask": mask}
    tables = {"spend.flat": table | {"flatten": True}, "spend.nested": table}
    configure(project, realm.source(mask_key=KEY), lake, tables)
    project.run()

    def first(table):
        return next(row for row in lake.fetch("spend", table) if row["Id"] == hashed(f"{MARKER}1"))

    assert (first("flat")["By_Name"], first("flat")["By_Team"]) == (None, "a")
    assert first("flat_Lines")["For_Name"] == hashed(f"{MARKER}for")
    assert first("nested")["By"] == {"Name": None, "Team": "a"}
    assert first("nested")["Lines"][0]["For"] == {"Name": hashed(f"{MARKER}for"), "Team": "b"}
    assert traces() == {}


def test_a_new_mask_reaches_child_tables(request, project, realm, traces):
    realm.schema = ariba_server.typed({"Id": "string", "Lines": [{"Name": "string"}]})
    realm.pages = [ariba_server.page([{"Id": "1", "Lines": [{"Name": MARKER}]}])]
    lake, table = LocalDelta(request), {"from": "2024-01-01", "to": "2024-02-01", "flatten": True}
    configure(project, realm.source(), lake, {"spend.V": table})
    project.run()
    configure(project, realm.source(), lake, {"spend.V": table | {"mask": {"Lines.Name": "blank"}}})
    project.run("--full")
    assert lake.fetch("spend", "V_Lines") == [{"Id": "1", "_index": 1, "Name": None}]
    assert traces() == {}


def test_errors_withhold_what_may_be_masked(project, service, traces):
    def fails(answer, mask):
        service.serve(edmx({"K": "String", "N": "Int32", "V": "Int32"}), answer)
        table = {"object": "S", "mask": dict.fromkeys(mask, "hash")}
        project.configure(service.url, {"t": table}, mask_key=KEY, retries=0)
        return project.run(code=1)["t"]["error"]

    bad = page([{"K": "7", "N": 1, "V": MARKER}])
    assert "at K=7, column V holds '***'" in fails(bad, "V")
    bad = page([{"K": MARKER, "N": "many", "V": 1}])
    assert "at K=***" in (error := fails(bad, "K")) and "column N holds 'many'" in error
    twice = page([{"K": MARKER, "N": 1, "V": 1}, {"K": MARKER, "N": 2, "V": 1}])
    assert "the key is not unique" in fails(twice, "K")
    said = {"message": {"value": f"{MARKER} is no number"}, "innererror": {"transactionid": "AB12"}}
    error = fails(Reply({"error": said}, 400), "V")
    assert "HTTP 400" in error and "transaction id AB12" in error
    project.spile("history")
    assert traces() == {}


def test_a_new_mask_removes_the_errors_that_quoted_clear_values(project, service):
    service.serve(edmx({"K": "String", "V": "Int32"}), page([{"K": MARKER, "V": "many"}]))
    project.configure(service.url, {"t": {"object": "S"}})
    assert MARKER in project.run(code=1)["t"]["error"]
    project.configure(service.url, {"t": {"object": "S", "mask": {"K": "hash"}}}, mask_key=KEY)
    for _ in range(2):
        project.run(code=1)
    assert not leaks(files_below(project.folder))
    assert project.spile("history", "--json").stdout.count("column V holds 'many'") == 2


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"watermark": "LastChangeDateTime", "mask": {"lastchangedatetime": "hash"}}, "position"),
        ({"where": "SoldToParty = '1'", "mask": {"SoldToParty": "blank"}}, "`where` would store"),
        ({"query": "$filter=SoldToParty eq '1'", "mask": {"SoldToParty": "hash"}}, "$filter"),
        ({"mask": {"SalesOrder": "blank"}}, "many keys one"),
        ({"mask": {"SoldToPart": "hash"}}, "did you mean SoldToParty"),
        ({"mask": {"SoldToParty": "hash", "SOLDTOPARTY": "blank"}}, "two masks"),
        (
            {"watermark": {"parent": "p", "join": ["SalesOrder"]}, "mask": {"SalesOrder": "hash"}},
            "a join would store",
        ),
    ],
)
def test_what_cannot_be_made_safe_is_refused(project, sandbox, table, cause):
    tables = {"t": orders(**table), "p": orders(watermark="LastChangeDateTime")}
    project.configure(sandbox.url, tables, mask_key=KEY)
    assert cause in project.spile("run", "sales.t", code=None).stderr
    assert not project.path("t").exists()


def test_the_project_is_checked_without_the_source(project, sandbox):
    def refusal(mask, *command, **source):
        Abap(project, sandbox, "addon-http").configure({"KNA1": {"mask": mask}}, **source)
        done = project.spile(*command or ["status"], code=None)
        return done.stderr + done.stdout if done.returncode else None

    assert "needs a 'mask_key'" in refusal({"STCD1": "hash"})
    assert "hash" in refusal({"STCD1": "hide"})
    assert "`hash` or `blank`" in refusal({"STCD1": None})
    staging = {"path": "s3://b/p", "endpoint": sandbox.url}
    staging |= {"access_key_id": "an-id", "secret_access_key": "its-secret"}
    assert "`push`" in refusal({"STCD1": "blank"}, push=True, staging=staging)
    assert "is empty" in refusal({"STCD1": "hash"}, "run", mask_key="")
    assert "NO_KEY" in refusal({"STCD1": "hash"}, "check", mask_key="${env:NO_KEY}")
    assert refusal({"STCD1": "hash"}, mask_key="${env:NO_KEY}") is None
    assert refusal({"STCD1": "blank"}, "run") is None


@pytest.mark.parametrize("method", ["merge", "append"])
def test_another_key_or_no_mask_takes_a_reload(feed, traces, method):
    columns, mask = PLAIN | {"V": pyarrow.int32()}, {"V": "hash"}
    feed.load(columns, plain((1, 1, 11), (2, 1, 22)), method, mask=mask)
    feed.source = {"mask_key": "another key"}
    rows = plain((2, 1, 22))
    assert "`mask_key` changed" in feed.load(columns, rows, method, code=1, mask=mask)["error"]
    assert "`mask_key` changed" in feed.project.spile("verify", code=1).stderr
    feed.project.run("--full", "--dry-run")
    feed.project.run("--full")
    kept = plain((1, 1, None), (2, 1, None)) if method == "append" else []
    assert sorted(feed.stored(), key=lambda row: bool(row["V"])) == kept + masked(
        rows, mask, "another key"
    )
    assert traces(hashed(11), hashed(22)) == {}

    assert "no longer masked" in feed.load(columns, rows, method, code=1)["error"]
    feed.project.run("--full")
    assert [row["V"] for row in feed.stored() if row["V"]] == [22]
    assert traces(hashed(22, "another key")) == {}


@pytest.mark.parametrize("settings", [{}, {"deletes": "keep"}], ids=["mirror", "keep"])
def test_a_key_column_gets_a_mask(project, sandbox, traces, settings):
    sandbox.define_table("ZPEOPLE", PEOPLE, [person(number) for number in range(50)])
    abap, table = Abap(project, sandbox, "addon-http"), {"watermark": "AEDAT"} | settings
    abap.copy("ZPEOPLE", table=table)
    everyone = masked_people(sandbox)
    sandbox.delete_rows("ZPEOPLE", {"ID": person(0)["ID"]})
    project.run()
    assert traces()
    table["mask"] = MASK | {"ID": "hash"}
    abap.configure({"t": table | {"object": "ZPEOPLE"}}, mask_key=KEY)
    project.run("--full")
    gone = [] if settings else stored_people(project, "t_deleted")
    assert sorted(stored_people(project) + gone) == everyone
    assert traces(NO_DATE) == {}
    assert project.run()["t"]["how"] == "incremental"

    abap.configure({"t": table | {"object": "ZPEOPLE"}}, mask_key="another key")
    report = project.run("--full", code=1 if settings else 0)["t"]
    assert ("new table" in (report["error"] or "")) == bool(settings)


def test_a_load_that_began_without_the_mask_leaves_nothing(project, sandbox, traces):
    sandbox.define_table("ZPEOPLE", PEOPLE, [person(n) | {"ID": str(n)} for n in range(300)])
    abap = Abap(project, sandbox, "addon-http")
    sandbox.faults(fail_after_rows=150, fail_status=503)
    abap.copy("ZPEOPLE", code=1, page_size=50, retries=0)
    # As after a kill, no record names the parts.
    for record in project.folder.glob(".spile/loads/*/slice-*"):
        record.unlink()
    assert traces()
    sandbox.clear_faults()
    abap.copy("ZPEOPLE", table={"mask": MASK}, mask_key=KEY)
    assert traces() == {}


def test_a_lost_position_hashes_nothing_twice(feed):
    rows, mask = plain((1, 1, "a"), (2, 1, "b")), {"V": "hash"}
    feed.load(PLAIN, rows, "append", mask=mask)
    for file in feed.destination.folder.glob("sales/S/_spile/positions/*"):
        file.unlink()
    feed.load(PLAIN, rows[1:], "append", "--full", mask=mask)
    assert feed.stored() == masked(rows, mask)


def test_models_forget_the_old_values_too(project, feed, traces):
    def table(source):
        return {"from": source, "columns": {"K": "K", "V": "V"}}

    models = {"m": {"tables": {"a": table("sales.S"), "b": table("m.a")}}}
    project.write({"models": models}, "spile.d/m.yaml")
    rows = plain((1, 1, MARKER))
    feed.load(PLAIN, rows, "merge")
    feed.load(PLAIN, rows, "merge", "--full", "sales.S", mask={"V": "hash"})
    assert feed.destination.fetch("m", "b") == [{"K": 1, "V": hashed(MARKER)}]
    assert traces() == {}
    feed.load(PLAIN, plain((1, 2, "next")), "merge", mask={"V": "hash"})
    # Only a change of masks costs a table its old versions.
    assert len(DeltaTable(feed.destination.folder / "m/b").history()) == 2


def test_old_values_leave_a_store_and_its_cache(request, project, service, traces):
    feed = Feed(project, service, DeltaOnMinio(request))
    for n in range(1, 13):  # Past a checkpoint.
        feed.load(PLAIN, plain((1, 1, MARKER), (2, n, f"{MARKER}{n}")), "merge")
    feed.load(PLAIN, plain((1, 1, MARKER)), "merge", "--full", mask={"V": "blank"})
    assert feed.stored() == plain((1, 1, None))
    bucket = feed.destination.bucket
    assert leaks({name: bucket.get(name) for name in bucket.names()}) == {}
    assert traces() == {}


def test_postgres_forgets_dead_rows_and_statistics(request, project, service):
    database = PostgresDatabase(request)
    feed = Feed(project, service, database)
    feed.load(PLAIN, plain(*((key, 1, MARKER) for key in range(9))), "merge")
    database.execute("ANALYZE sales.s")
    samples = "SELECT most_common_vals::text FROM pg_stats WHERE schemaname = 'sales'"
    assert MARKER in repr(database.execute(samples))
    feed.load(PLAIN, plain((1, 1, MARKER)), "merge", "--full", mask={"V": "blank"})
    assert MARKER not in repr(database.execute(samples))


def test_describe_and_the_console_know_of_masks(project, sandbox):
    mask = {"TELF1": "hash"}
    Abap(project, sandbox, "addon-http").configure({"KNA1": {"mask": mask}}, mask_key=KEY)
    described = json.loads(project.spile("describe", "ecc", "KNA1", "--json").stdout)
    personal = {column["name"] for column in described["columns"] if column["personal"]}
    assert {"NAME1", "STRAS", "TELF1", "STCD1"} <= personal and not {"LAND1", "ERDAT"} & personal
    refused = project.spile("lookup", "ecc", "SELECT KUNNR FROM KNA1 WHERE TELF1 = '1'", code=2)
    assert "TELF1 of KNA1 is masked" in refused.stderr

    first = sandbox.rows("KNA1")[0]
    with Server(project.folder) as server:
        asked = {"columns": ["TELF1", "NAME1", "LAND1"], "limit": 1, "mask": {"NAME1": "blank"}}
        shown = server.post("sources/ecc/preview", object="KNA1", **asked)
    assert shown["rows"] == [[hashed(first["TELF1"]), None, first["LAND1"], None]]
