"""What every destination promises, for each way of writing that it offers."""

import itertools
import json
import math
import threading
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow
import pytest
from support import ariba_server
from support.build import BUILD
from support.destinations import kinds
from support.feed import METHODS, PLAIN, Feed, configure, counts, output, plain
from support.history import as_of, check_intervals, current
from support.marker import files_below, leaks, word
from support.masks import KEY, hashed, masked
from support.project import Project
from support.sandbox import Sandbox
from support.truth import orders

TEXT, INTEGER, INSTANT = pyarrow.string(), pyarrow.int32(), pyarrow.timestamp("us", "UTC")
ORDERS = {"SalesOrder": TEXT, "TotalNetAmount": pyarrow.decimal128(16, 3)}


def on(*methods):
    """Runs a test on each destination, with those of `methods` that it offers."""
    return _cases(lambda kind: [m for m in methods if kind.merges or m in ("replace", "append")])


def once(*others):
    """Runs a test once on each destination, merging or else appending, and with `others`."""
    return _cases(lambda kind: ["merge" if kind.merges else "append", *others])


def _cases(methods_of):
    cases = [
        pytest.param(kind, method, id=f"{kind.name}-{method}")
        for kind in kinds()
        for method in methods_of(kind)
    ]
    return pytest.mark.parametrize(("destination", "method"), cases, indirect=["destination"])


@pytest.fixture
def destination(request):
    return request.param(request)


@pytest.fixture
def feed(project, service, destination):
    return Feed(project, service, destination)


@pytest.fixture
def sandbox():
    with Sandbox(orders=40) as running:
        yield running


def exact(rows):
    """Rows in a form that tells -0.0 from 0.0 and 1 from True, and in which NaN equals itself."""
    return [
        {name: repr(cell) if isinstance(cell, float | bool) else cell for name, cell in row.items()}
        for row in rows
    ]


def check_round_trip(feed, method, columns, rows):
    """Loads `rows`, and then again with each one's values moved to the next."""
    first = [row | {"K": key, "N": 1} for key, row in enumerate(rows)]
    second = [row | {"K": key, "N": 2} for key, row in enumerate(rows[-1:] + rows[:-1])]
    # The first row stays as it is, so that the table cannot simply be replaced.
    second[0] = first[0]
    columns = {"K": INTEGER, "N": INTEGER} | columns
    feed.load(columns, first, method)
    assert exact(feed.stored()) == exact(first)
    feed.load(columns, second, method)
    expected = first + second[1:] if method == "append" else second
    assert exact(feed.stored()) == exact(sorted(expected, key=lambda row: row["K"]))
    feed.project.spile("verify", "--rows")


def utc(*fields):
    return datetime(*fields, tzinfo=UTC)


VALUES = {
    TEXT: ["", "0010", " x "],
    pyarrow.bool_(): [False, True, False],
    pyarrow.int8(): [-128, 127, 0],
    pyarrow.int16(): [-(2**15), 2**15 - 1, 0],
    INTEGER: [-(2**31), 2**31 - 1, 0],
    pyarrow.int64(): [-(2**63), 2**63 - 1, 2**53 + 1],
    pyarrow.float32(): [-math.inf, 1.5, 2.0**-140, math.nan],
    pyarrow.float64(): [-0.0, 0.1 + 0.2, 5e-324, 1.7976931348623157e308, math.inf, math.nan],
    pyarrow.decimal128(5, 2): [Decimal(text) for text in ("-999.99", "0.01", "0", "100")],
    pyarrow.decimal128(18, 5): [Decimal(text) for text in ("0.00001", "10000", "-1234567.8")],
    pyarrow.decimal128(38, 0): [Decimal("9" * 38), Decimal("-" + "9" * 38), Decimal(10**20)],
    pyarrow.decimal128(38, 37): [Decimal("9." + "9" * 37), Decimal("-1e-37"), Decimal(1)],
    pyarrow.date32(): [date(1, 1, 1), date(9999, 12, 31), date(1582, 10, 10), date(1969, 12, 31)],
    INSTANT: [utc(1, 1, 1), utc(9999, 12, 31, 23, 59, 59, 999999), utc(1969, 12, 31, 0, 0, 0, 1)],
    pyarrow.binary(): [b"", bytes(range(256)), b"\\x00"],
}


@on(*METHODS)
def test_every_type(feed, method):
    columns = {f"C{index}": arrow_type for index, arrow_type in enumerate(VALUES)}
    cells = itertools.zip_longest(*VALUES.values())
    rows = [dict(zip(columns, row, strict=True)) for row in cells] + [dict.fromkeys(columns)]
    check_round_trip(feed, method, columns, rows)


HOSTILE_TEXT = [
    "",
    None,
    "NULL",
    "\\N",
    "\\.",
    "a\0b",
    "a\u2400b",
    "a\u241b\u2400b\u241b",
    "'); DROP TABLE S; --",
    'say "no", \\',
    "one\r\ntwo\nthree\r\tfour",
    "=1+1",
    " padded ",
    "\ufeffÄß漢\U0001f600",
    "long " * 20_000,
]
HOSTILE_NAMES = [
    "select",
    "/BIC/ZFIELD",
    'a"b',
    "a'b\\",
    "a.b",
    "Größe",
    "xmin",
    "rowid",
    "c0",
    "1$%",
]
LONG = "AVeryLongNameThatGoesOn" * 3


@once()
def test_hostile_names_and_text(project, service, destination, method):
    feed = Feed(project, service, destination, f"Order.{LONG}")
    columns = dict.fromkeys([*HOSTILE_NAMES, f"{LONG}1", f"{LONG}2", "é" * 40], TEXT)
    rows = [
        {name: HOSTILE_TEXT[(row + at) % len(HOSTILE_TEXT)] for at, name in enumerate(columns)}
        for row in range(len(HOSTILE_TEXT))
    ]
    check_round_trip(feed, method, columns, rows)
    [row] = output(project, "sql", f'FROM "Order".{LONG} WHERE K = 0')
    assert (row.pop("_loaded_at", None) is not None) == (method == "append")
    assert row == {"K": 0, "N": 1, **rows[0], "_rescued": None}


@once()
def test_nested_values(project, realm, destination, method):
    money = {"Amount": "number", "Unit": "string"}
    shape = {"Id": "string", "Sum": money, "Lines": [{"At": "date", "Ok": "boolean", "Fee": money}]}
    amount = pyarrow.struct({"Amount": pyarrow.decimal128(38, 10), "Unit": TEXT})
    line = pyarrow.struct({"At": INSTANT, "Ok": pyarrow.bool_(), "Fee": amount})
    columns = {"Id": TEXT, "Sum": amount, "Lines": pyarrow.list_(line)}
    large = {"Amount": Decimal("12345678901234567890.0000000001"), "Unit": 'a\0"\\\n\u2400 1.5'}
    blank = {"At": None, "Ok": None, "Fee": None}
    rows = [
        {"Id": "1", "Sum": large, "Lines": [{"At": utc(2024, 2, 29, 1), "Ok": True, "Fee": large}]},
        {"Id": "2", "Sum": {"Amount": None, "Unit": ""}, "Lines": []},
        {"Id": "3", "Sum": None, "Lines": None},
        {"Id": "4", "Sum": None, "Lines": [blank, blank | {"Ok": False}]},
    ]

    def load(records):
        text = json.dumps(records, default=lambda value: str(value).replace(" ", "T"))
        realm.pages = [ariba_server.Page([ariba_server.zipped(text)], len(records))]
        report = project.run("--full")["spend.V"]
        return report, sorted(destination.read("spend.V", columns), key=lambda row: row["Id"])

    realm.schema = ariba_server.typed(shape)
    table = {"mode": "incremental", "write": method, "from": "2024-01-01", "to": "2024-06-30"}
    configure(project, realm.source(), destination, {"spend.V": table})
    assert load(rows)[1] == rows
    rows.append(rows[0] | {"Id": "5"})
    report, stored = load(rows)
    assert (counts(report), stored) == ((1, 0, 0), rows)
    query = "SELECT Lines[1].Fee.Amount AS a FROM spend.V WHERE Id = '5'"
    assert Decimal(output(project, "sql", query)[0]["a"]) == large["Amount"]


@on("merge")
def test_child_tables_follow_their_parent(project, realm, destination, method):
    realm.schema = ariba_server.typed({"Id": "string", "Lines": [{"Text": "string"}]})
    table = {"mode": "incremental", "flatten": True, "from": "2024-01-01"}
    for to, records in ("2024-02-01", {"1": "ab", "2": "c"}), ("2024-03-01", {"1": "d"}):
        lines = {key: [{"Text": text} for text in texts] for key, texts in records.items()}
        realm.pages = [ariba_server.page([{"Id": key, "Lines": lines[key]} for key in lines])]
        configure(project, realm.source(), destination, {"spend.V": table | {"to": to}})
        project.run()
    rows = destination.read("spend.V_Lines", {"Id": TEXT, "Text": TEXT})
    assert sorted((row["Id"], row["Text"]) for row in rows) == [("1", "d"), ("2", "c")]


@on("replace")
def test_a_full_load_replaces_rows_and_shape(feed, method):
    feed.load(PLAIN | {"Gone": TEXT}, plain((1, 1, "a"), (2, 1, "b"), (3, 1, "c")))
    kind, value = (pyarrow.int64(), 7) if feed.destination.retypes else (TEXT, "7")
    columns = {"K": INTEGER, "New": pyarrow.date32(), "N": INTEGER, "V": kind}
    rows = [{"K": key, "New": date(2024, 1, key), "N": 2, "V": value} for key in (2, 4)]
    feed.load(columns, rows)
    assert feed.stored() == rows
    assert feed.destination.column("Gone") not in feed.destination.fetch("sales", "S")[0]

    assert "would lose" in feed.load(columns, [], code=1)["error"]
    feed.project.run("--allow-mass-delete")
    assert feed.stored() == []
    assert output(feed.project, "sql", "SELECT count(New) AS n FROM sales.S") == [{"n": 0}]


@on("append")
def test_an_append_keeps_each_version_once(feed, method):
    feed.load(PLAIN, plain((1, 1, "a"), (2, 1, "b")), method)
    assert counts(feed.load(PLAIN, plain((2, 2, "B"), (3, 2, "c")), method)) == (2, 0, 0)
    assert counts(feed.project.run("--full")["S"]) == (0, 0, 0)
    assert feed.stored() == plain((1, 1, "a"), (2, 1, "b"), (2, 2, "B"), (3, 2, "c"))


@on(*METHODS)
def test_masks_hold_from_the_first_load(feed, method, tmp_path):
    feed.source = {"mask_key": KEY}
    mask = {"V": "hash", "W": "blank"}
    first, second = (
        [{"K": key, "N": n, "V": word(key * n), "W": word(n)} for key in keys]
        for n, keys in ((1, (1, 2, 3)), (2, (2, 3, 4)))
    )
    feed.load(PLAIN | {"W": TEXT}, first, method, mask=mask)
    feed.load(PLAIN | {"W": TEXT}, second, method, mask=mask)
    expected = sorted(first + second, key=lambda row: row["K"]) if method == "append" else second
    assert feed.stored() == masked(expected, mask)
    feed.project.spile("verify", "--rows")
    assert leaks(files_below(tmp_path)) == {}


@on(*METHODS)
def test_a_new_mask_takes_a_reload_that_removes_the_old_values(feed, method, tmp_path):
    feed.source = {"mask_key": KEY}
    feed.load(PLAIN, plain(*((key, 1, word(key)) for key in (1, 2, 3))), method)
    feed.load(PLAIN, plain((2, 1, word(2)), (3, 2, word(4))), method)
    rows = plain((3, 2, word(4)))
    refusal = feed.load(PLAIN, rows, method, code=1, mask={"V": "hash"})["error"]
    assert "its column V is now masked" in refusal and "--full" in refusal

    feed.project.run("--full")
    gone = plain((1, 1, hashed(word(1))), (2, 1, hashed(word(2))))
    kept = gone + plain((3, 1, hashed(word(3)))) if method == "append" else []
    assert feed.stored() == kept + plain((3, 2, hashed(word(4))))
    if method == "history":
        assert [row["V"] for row in feed.versions()] == [hashed(word(n)) for n in (1, 2, 3, 4)]
    elif method != "append":
        assert feed.stored("_deleted") == gone
    assert leaks(files_below(tmp_path)) == {}
    assert (feed.project.run()["S"]["how"] == "full") == (method == "replace")


@on("history")
def test_a_history_shows_the_table_as_of_each_run(feed, method):
    states = [
        plain((1, 1, "a"), (2, 1, "b"), (3, 1, None), (4, 1, "d")),
        plain((1, 1, "a"), (2, 2, "B"), (4, 1, "d"), (5, 2, "e")),
        plain((1, 1, "a"), (2, 3, "b"), (3, 3, None), (4, 1, "d"), (5, 2, "e")),
    ]
    reports, times = [], []
    for rows in states:
        reports.append(counts(feed.load(PLAIN, rows, method)))
        times.append(datetime.now(UTC))
    assert reports == [(4, 0, 0), (1, 1, 1), (1, 1, 0)]
    versions = feed.versions()
    assert [row["K"] for row in versions] == [1, 2, 2, 2, 3, 3, 4, 5]
    assert [as_of(versions, time) for time in times] == states
    check_intervals(versions, ["K"])
    assert versions[1]["_valid_to"] == versions[2]["_valid_from"] == versions[4]["_valid_to"]
    assert output(feed.project, "status")[0]["rows"] == 5

    # A reload writes every version again, to give them the new name.
    assert counts(feed.load(PLAIN, states[-1], method, "--full", rename={"V": "W"})) == (0, 0, 0)
    feed.columns = {"K": INTEGER, "N": INTEGER, "W": TEXT}
    assert [list(row.values()) for row in feed.versions()] == [[*r.values()] for r in versions]


@on("history")
def test_a_merged_table_becomes_a_history(feed, method):
    old, new = plain((1, 1, "a"), (2, 1, "b")), plain((1, 1, "a"), (2, 2, "B"))
    feed.load(PLAIN, old, "merge")
    between = datetime.now(UTC)
    report = feed.load(PLAIN, new, method)
    assert (report["how"], counts(report)) == ("incremental", (0, 1, 0))
    versions = feed.versions()
    assert (as_of(versions, between), current(versions), len(versions)) == (old, new, 3)

    assert "lose its old versions" in feed.load(PLAIN, new, "merge", "--full", code=1)["error"]
    assert feed.versions() == versions


def amounts(rows):
    return sorted((row["SalesOrder"], row["TotalNetAmount"]) for row in rows)


def configure_orders(project, sandbox, destination, method, **source):
    table = {"watermark": "LastChangeDateTime", "write": method} if method != "replace" else {}
    table = orders(columns=list(ORDERS), **table)
    configure(project, sandbox.source(**source), destination, {"sales.orders": table})


@on("merge")
def test_a_merge_follows_changes_and_deletes(project, sandbox, destination, method):
    configure_orders(project, sandbox, destination, method)
    project.run()
    gone = sandbox.change(insert=2, update=[3, 4, 5], delete=[7, 8])["deleted"]
    assert counts(project.run()["orders"]) == (2, 3, 2)
    stored = destination.read("sales.orders", ORDERS)
    assert amounts(stored) == amounts(sandbox.rows("A_SalesOrder"))
    saved = destination.read("sales.orders_deleted", ORDERS | {"_deleted_at": INSTANT})
    assert sorted(row["SalesOrder"] for row in saved if row["_deleted_at"]) == sorted(gone)

    sandbox.change(update=[9], delete=[11])
    [found] = output(project, "verify", "--repair", "--where", "SalesOrder > '0000000005'")[
        "tables"
    ]
    assert (found["missing"], found["changed"], found["extra"]) == (0, 1, 1)
    stored = destination.read("sales.orders", ORDERS)
    assert amounts(stored) == amounts(sandbox.rows("A_SalesOrder"))


@on("merge", "history")
def test_keys_match_only_themselves(feed, method):
    names = [None, "", " ", "a", "A", "a ", "a\0", "a\u2400", "\u00e9", "e\u0301"]
    rows = plain(*[(key, 1, name) for key, name in enumerate(names)])
    feed.load(PLAIN, rows, method, key=["V"])
    for changed in (0, 3, 6):
        rows[changed]["N"] = 2
    assert counts(feed.load(PLAIN, rows, method, key=["V"])) == (0, 3, 0)
    assert counts(feed.load(PLAIN, rows[1:], method, "--full", key=["V"])) == (0, 0, 1)
    assert feed.stored() == rows[1:]
    if method == "history":
        assert [row["K"] for row in feed.versions() if row["_valid_to"]] == [0, 0, 3, 6]
    else:
        assert feed.stored("_deleted") == rows[:1]


@on("append", "merge", "history")
def test_columns_are_added_and_widened(feed, method):
    narrow = {"K": INTEGER, "N": INTEGER, "Sum": pyarrow.decimal128(5, 2)}
    old = [{"K": key, "N": 1, "Sum": Decimal("1.25")} for key in (1, 2)]
    feed.load(narrow, old, method)
    scale = 4 if feed.destination.retypes else 2
    wide = narrow | {"K": pyarrow.int64(), "Sum": pyarrow.decimal128(20, scale), "V": TEXT}
    rows = [row | {"V": "filled"} for row in old]
    rows.append({"K": 2**40, "N": 2, "Sum": 10**15 + Decimal(10) ** -scale, "V": None})
    feed.load(wide, rows, method)
    assert feed.stored() == rows

    assert "V" in feed.load(wide | {"V": INTEGER}, [], method, code=1)["error"]
    feed.columns = wide
    assert feed.stored() == rows


@once("replace")
def test_a_killed_run_leaves_a_whole_table(project, sandbox, destination, method):
    configure_orders(project, sandbox, destination, method)
    project.run()
    old = amounts(destination.read("sales.orders", ORDERS))
    sandbox.change(insert=2, update=3, delete=2)
    new = amounts(sandbox.rows("A_SalesOrder"))
    if method == "append":
        new = sorted({*old, *new})
    # Each run gets further than the last, and finds what that one left behind.
    env = {"LD_PRELOAD": BUILD / "lib/libstorage_faults.so"}
    for step in itertools.count(4, 5):
        fault = {"STORAGE_FAULT": "kill", "STORAGE_FAULT_AT": str(step)}
        run = project.spile("run", code=None, env=env | fault)
        stored = amounts(destination.read("sales.orders", ORDERS))
        if run.returncode != -9:
            break
        assert stored in (old, new), step
    assert (run.returncode, stored) == (0, new), run.stderr
    assert step > 4


@once()
def test_an_unfinished_load_resumes(project, destination, method):
    with Sandbox(orders=1000) as sandbox:
        configure_orders(project, sandbox, destination, method, page_size=50, retries=0)
        sandbox.faults(fail_after_rows=800, fail_status=503)
        project.run(code=1)
        sandbox.clear_faults()
        sandbox.reset_stats()
        project.spile("maintain", "--retain", "0", "--force")
        assert project.run()["orders"]["inserted"] == 1000
        assert sandbox.stats()["rows"] < 500
        stored = destination.read("sales.orders", ORDERS)
        assert amounts(stored) == amounts(sandbox.rows("A_SalesOrder"))


@once("replace")
def test_of_two_racing_runs_the_later_commits_nothing(feed, tmp_path, method):
    if method == "merge":
        feed.load(PLAIN, plain((1, 0, "old")), method)
    service, late = feed.service, plain((1, 2, "late"), (2, 2, "late"))
    # Another machine has its own locks.
    (tmp_path / "other").mkdir()
    with Project(tmp_path / "other") as other:
        rival = Feed(other, service, feed.destination)
        rival.offer(PLAIN, late, method)
        answer, reading, overtaken = service.answer, threading.Event(), threading.Event()

        def held(request):
            reading.set()
            overtaken.wait(60)
            return answer(request)

        service.answer = held
        run = other.start("run")
        assert reading.wait(30)
        feed.load(PLAIN, plain((1, 1, "first")), method)
        rival.offer(PLAIN, late, method)
        overtaken.set()
        assert run.wait(60) == 1
        assert "another" in run.stderr.read()
    assert feed.stored() == plain((1, 1, "first"))


@once()
def test_the_commands_that_look_after_a_table(feed, method):
    project = feed.project
    feed.offer(PLAIN, plain((1, 5, "a"), (2, 6, "b")), method)
    [checked] = output(project, "check", "there")["destinations"]
    assert "write" in [passed["step"] for passed in checked["passed"]]
    assert output(project, "status")[0]["problem"] == "never copied"
    project.run()
    [status] = output(project, "status")
    assert (status["version"], status["rows"], status["problem"]) == (0, 2, None)
    assert output(project, "sql", "SHOW TABLES") == [{"name": "S"}]

    moved = output(project, "position", "set", "sales.S", "3")
    assert (moved["marks"], moved["rows"]) == ({"N": "3"}, 2)
    rows = plain((1, 5, "a"), (2, 6, "b"), (3, 4, "c"))
    feed.offer(PLAIN, rows, method)
    project.spile("verify", code=3)
    assert counts(project.run()["S"]) == (1, 0, 0)
    project.spile("maintain", "--retain", "0", "--force")
    assert feed.stored() == rows
    assert output(project, "sql", "SELECT sum(N) AS n FROM sales.S WHERE V > 'a'") == [{"n": 10}]


@on("merge")
def test_a_model_reads_and_writes_there(feed, method):
    feed.offer(PLAIN, plain((1, 1, "a"), (2, 1, "b")), method)
    names = {"from": "sales.S", "key": ["K"], "columns": {"K": "S.K", "V": "upper(S.V)"}}
    feed.project.write({"models": {"business": {"tables": {"Names": names}}}}, "spile.d/m.yaml")
    feed.project.run()
    rows = feed.destination.read("business.Names", {"K": INTEGER, "V": TEXT})
    assert sorted((row["K"], row["V"]) for row in rows) == [(1, "A"), (2, "B")]
