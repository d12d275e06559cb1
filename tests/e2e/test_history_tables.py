"""`write: history` with the rest of spile. test_destinations.py has what each destination keeps."""

from datetime import UTC, datetime

import pyarrow
import pytest
from deltalake import DeltaTable
from support import ariba_server, models
from support.destinations.files import ParquetFolder
from support.destinations.local_delta import LocalDelta
from support.feed import PLAIN, Feed, configure, counts, output, plain
from support.history import as_of, check_intervals, current
from support.sandbox import PASSWORD, Sandbox
from support.truth import assert_mirrors, orders

FIRST = plain((1, 1, "a"), (2, 1, "b"), (3, 1, "c"))
SECOND = plain((1, 1, "a"), (2, 2, "B"), (3, 1, "c"))
TEXT = pyarrow.string()


@pytest.fixture
def feed(project, service, request):
    """A history in which the key 2 has two versions."""
    made = Feed(project, service, LocalDelta(request))
    for rows in FIRST, SECOND:
        made.load(PLAIN, rows, "history")
    return made


def story(versions, *columns):
    """Each version's values, and whether it is current."""
    return [(*(row[c] for c in columns), row["_valid_to"] is None) for row in versions]


def folder(feed):
    return feed.destination.folder / "sales/S"


@pytest.mark.parametrize(
    "table",
    [
        orders(),
        orders(watermark="LastChangeDateTime"),
        {"object": "ZORDERS_ODP_SRV.FactsOfZORDERS", "mode": "changes"},
    ],
    ids=["full", "incremental", "changes"],
)
def test_every_mode(project, table):
    with Sandbox(orders=60) as sandbox:
        project.configure(sandbox.url, {"orders": table | {"write": "history"}})
        project.run()
        first, between = current(project.read("orders")), datetime.now(UTC)
        sandbox.change(insert=2, update=[3, 4, 5], delete=[7, 8])
        assert counts(project.run()["orders"]) == (2, 3, 2)
        version = project.version("orders")
        assert counts(project.run()["orders"]) == (0, 0, 0)
        assert project.version("orders") == version
        assert counts(project.run("--full")["orders"]) == (0, 0, 0)
        versions = project.read("orders")
        assert_mirrors(current(versions), sandbox)
        assert sorted(map(str, as_of(versions, between))) == sorted(map(str, first))
        assert len(versions) == 65 and not project.path("orders_deleted").exists()
        project.spile("verify", "--rows", "--sum", "TotalNetAmount")


def test_a_load_on_several_machines(project, monkeypatch):
    monkeypatch.setenv("S4_PASSWORD", PASSWORD)
    with Sandbox(orders=60) as sandbox:
        table = orders(write="history")
        project.configure(sandbox.url, {"orders": table}, password="${env:S4_PASSWORD}")
        for _ in range(2):
            sandbox.change(update=[3, 4])
            for command in ["plan"], ["work", 1], ["commit"]:
                project.spile(*command)
        assert_mirrors(current(project.read("orders")), sandbox)
        assert len(project.read("orders")) == 62


def test_children_are_histories_with_the_times_of_their_parent(project, realm, request):
    lake = LocalDelta(request)
    realm.schema = ariba_server.typed({"Id": "string", "V": "string", "Lines": [{"T": "string"}]})
    table = {"mode": "incremental", "flatten": True, "from": "2024-01-01", "write": "history"}
    for to, records in ("2024-02-01", {"1": "ab", "2": "c"}), ("2024-03-01", {"1": "d"}):
        page = [{"Id": k, "V": v, "Lines": [{"T": t} for t in v]} for k, v in records.items()]
        realm.pages = [ariba_server.page(page)]
        configure(project, realm.source(), lake, {"spend.V": table | {"to": to}})
        project.run()
    parents, lines = lake.fetch("spend", "V"), lake.fetch("spend", "V_Lines")
    assert sorted(story(parents, "V")) == [("ab", False), ("c", True), ("d", True)]
    assert sorted(story(lines, "T")) == [("a", False), ("b", False), ("c", True), ("d", True)]
    assert {row["_valid_from"] for row in lines} == {row["_valid_from"] for row in parents}


def test_a_repair_adds_versions(feed):
    feed.offer(PLAIN, plain((1, 1, "silent"), (2, 2, "B")), "history")
    [found] = output(feed.project, "verify", "--repair")["tables"]
    assert (found["missing"], found["changed"], found["extra"]) == (0, 1, 1)
    wanted = [("a", False), ("silent", True), ("b", False), ("B", True), ("c", False)]
    assert story(feed.versions(), "V") == wanted
    feed.project.spile("verify", "--rows")


def test_the_guard_counts_current_rows(feed):
    before = feed.versions()
    assert "all of its 3 rows" in feed.load(PLAIN, [], "history", code=1)["error"]
    assert feed.versions() == before
    feed.project.run("--allow-mass-delete")
    assert (feed.stored(), len(feed.versions())) == ([], 4)
    assert counts(feed.load(PLAIN, SECOND, "history", "--full")) == (3, 0, 0)
    assert len(feed.versions()) == 7


def test_a_new_column_makes_no_version_and_a_lost_one_stays(feed):
    wide = [row | {"X": f"x{row['K']}"} for row in SECOND]
    assert counts(feed.load(PLAIN | {"X": TEXT}, wide, "history")) == (0, 3, 0)
    filled = [("x1", True), (None, False), ("x2", True), ("x3", True)]
    assert story(feed.versions(), "X") == filled

    rows = plain((1, 3, "A"), (2, 2, "B"), (3, 1, "c"))
    assert "X is gone" in feed.load(PLAIN, rows, "history", code=1)["error"]
    assert counts(feed.load(PLAIN, rows, "history", "--full")) == (0, 1, 0)
    assert story(feed.versions(X=TEXT), "X") == [("x1", False), (None, True), *filled[1:]]


def test_a_new_filter_ends_versions_and_a_trial_does_not(feed):
    assert counts(feed.load(PLAIN, SECOND, "replace", write="history", max_rows=1)) == (0, 0, 0)
    assert counts(feed.load(PLAIN, SECOND, "history", "--full", where="K > 1")) == (0, 0, 1)
    assert story(feed.versions(), "V") == [("a", False), ("b", False), ("B", True), ("c", True)]


def test_a_new_key_must_fit_the_old_versions(feed):
    before = feed.versions()
    assert counts(feed.load(PLAIN, SECOND, "history", "--full", key=["V"])) == (0, 0, 0)
    rows = plain((1, 1, "a"), (2, 2, "B"))
    error = feed.load(PLAIN, rows, "history", "--full", key=["N"], code=1)["error"]
    assert "does not fit its new key" in error
    assert feed.versions() == before


@pytest.mark.parametrize("write", ["merge", "history"])
def test_kept_rows_must_have_the_columns_of_a_new_key(project, service, request, write):
    feed = Feed(project, service, LocalDelta(request))
    table = {"write": write, "deletes": "keep"}
    narrow = [{"K": row["K"], "N": row["N"]} for row in FIRST]
    feed.load({"K": PLAIN["K"], "N": PLAIN["N"]}, narrow, "merge", **table)
    report = feed.load(PLAIN, FIRST[1:], "merge", "--full", key=["K", "V"], code=1, **table)
    assert "have no V" in report["error"]


def test_versions_that_others_removed_or_dated_are_noticed(feed):
    table = DeltaTable(folder(feed))
    table.delete('"K" = 3')
    table.update({"_valid_from": "'2099-01-01T00:00:00Z'"}, predicate='"K" = 1')
    assert output(feed.project, "status")[0]["rows"] == 2
    feed.offer(PLAIN, plain((1, 3, "A"), (2, 2, "B"), (3, 1, "c")), "history")
    assert "clock is behind" in feed.project.spile("run").stderr
    check_intervals(feed.versions(), ["K"])
    assert [row["V"] for row in feed.stored()] == ["A", "B", "c"]


def test_a_lost_file_is_given_up_only_if_asked(feed):
    for file in folder(feed).glob("*.parquet"):
        file.unlink()
    assert "put it back" in feed.load(PLAIN, SECOND, "replace", write="history", code=1)["error"]
    assert "gaps in the history" in feed.project.spile("run", "--full").stderr
    assert story(feed.versions(), "V") == [("a", True), ("B", True), ("c", True)]


def test_a_lost_position_loses_no_version(feed):
    before = feed.versions()
    for file in folder(feed).glob("_spile/positions/*"):
        file.unlink()
    assert "it is a history" in feed.load(PLAIN, SECOND, "merge", "--full", code=1)["error"]
    assert counts(feed.load(PLAIN, SECOND, "history", "--full")) == (0, 0, 0)
    feed.project.spile("position", "reset", "sales.S")
    assert counts(feed.project.run()["S"]) == (0, 0, 0)
    assert feed.versions() == before


def test_what_cannot_be_a_history(project, service, request):
    feed = Feed(project, service, LocalDelta(request))
    full = {"write": "history", "code": 2}
    assert "has no key" in feed.load(PLAIN, FIRST, key=[], **full)["error"]
    assert "is taken" in feed.load(PLAIN, FIRST, rename={"V": "_Valid_To"}, **full)["error"]
    feed.load(PLAIN, FIRST, "append")
    assert "new table" in feed.load(PLAIN, FIRST, "history", "--full", code=1)["error"]
    Feed(project, service, ParquetFolder(request)).offer(PLAIN, FIRST, "history")
    assert "cannot keep" in project.spile("run", code=2).stderr


def define(project, **tables):
    project.write({"models": {"m": {"tables": tables}}}, "spile.d/m.yaml")


def test_a_model_reads_current_rows_unless_it_asks_for_all(feed):
    total = {"from": "sales.S", "aggregate": True, "columns": {"Sum": "sum(S.N)"}}
    join = {"table": "sales.S", "versions": "all", "using": ["K"], "allow": "multiply"}
    both = {"from": "sales.S", "joins": {"old": join}, "where": "old._valid_to IS NOT NULL"}
    both["columns"] = {"Was": "old.V", "Is": "S.V"}
    define(feed.project, Now=total, Ever=total | {"versions": "all"}, Both=both)
    feed.project.run()
    read = feed.destination.fetch
    assert (read("m", "Now"), read("m", "Ever")) == ([{"Sum": 4}], [{"Sum": 5}])
    assert read("m", "Both") == [{"Was": "b", "Is": "B"}]

    wrong = {"from": "m.Now", "versions": "all", "columns": {"Sum": "Sum"}}
    times = {"from": "sales.S", "columns": {"At": "_valid_to"}}
    define(feed.project, Now=total, Wrong=wrong, Times=times)
    found = models.problems(feed.project)
    assert "is no history" in models.told(found, "Wrong")
    assert any("with `versions: all`" in problem["fix"] for problem in found)


def test_a_model_writes_a_history(feed):
    project = feed.project
    names = {"from": "sales.S", "key": ["K"], "columns": {"K": "S.K", "V": "lower(S.V)"}}
    ended = {"from": "m.Names", "versions": "all", "key": ["K", "At"]}
    ended |= {"where": "_valid_to IS NOT NULL", "columns": {"K": "K", "At": "_valid_to"}}
    define(project, Names=names)
    project.run()
    define(project, Names=names | {"write": "history"}, Ended=ended)
    assert models.problems(project, code=0) == []
    feed.offer(PLAIN, plain((1, 3, "z"), (2, 3, "b"), (4, 3, "d")), "history")
    assert counts(project.run()["m.Names"]) == (1, 1, 1)
    wanted = [("a", False), ("b", True), ("c", False), ("d", True), ("z", True)]
    assert sorted(story(feed.destination.fetch("m", "Names"), "V")) == wanted
    assert sorted(row["K"] for row in feed.destination.fetch("m", "Ended")) == [1, 3]
    assert output(project, "status", "m.Names")[0]["rows"] == 3

    for change, reason in [
        ({}, "lose its old versions"),
        ({"write": "history", "key": []}, "needs a key"),
        ({"write": "history", "columns": {"K": "S.K", "V": "S.N"}}, "lose stored values"),
    ]:
        define(project, Names=names | change)
        assert reason in project.run("m", "--full", code=1)["m.Names"]["error"]
    assert sorted(story(feed.destination.fetch("m", "Names"), "V")) == wanted
