"""Long texts, CDS views with parameters and functions as tables like any other, in the sandbox."""

import json
from datetime import date

import pytest
from support.abap_pairings import Abap
from support.sandbox import Sandbox

CUSTOMERS = "BAPI_CUSTOMER_GETLIST.ADDRESSDATA"
EVERYONE = {"IDRANGE": "*"}


@pytest.fixture
def sandbox():
    with Sandbox(orders=300) as running:
        yield running


@pytest.fixture(params=["addon-http", "addon-rfc"])
def abap(request, project, sandbox):
    return Abap(project, sandbox, request.param)


@pytest.fixture
def http(project, sandbox):
    return Abap(project, sandbox, "addon-http")


def pairs(rows, *names):
    return sorted(tuple(row[name] for name in names) for row in rows)


def notes(sandbox):
    text = "Deliver to the gate of customer {KUNNR}.\nInsured for {NETWR}"
    orders = sandbox.rows("VBAK")
    return sorted((o["VBELN"], text.format(**o) if int(o["VBELN"]) % 50 else "") for o in orders)


def middle_day(sandbox):
    days = sorted(order["ERDAT"] for order in sandbox.rows("VBAK"))
    assert days[0] < days[len(days) // 2]
    return days[len(days) // 2]


def orders_since(sandbox, day):
    return pairs([o for o in sandbox.rows("VBAK") if o["ERDAT"] >= day], "VBELN", "KUNNR", "AEDAT")


def customers(sandbox, keep=lambda row: True):
    return pairs(filter(keep, sandbox.rows("KNA1")), "KUNNR", "NAME1")


def test_they_are_listed_described_and_added(http, project, sandbox):
    http.configure({})
    for pattern, name in [
        ("long t", "LONG_TEXTS"),
        ("bapi_c*", CUSTOMERS),
        ("since", "ZI_ORDERS_SINCE"),
    ]:
        found = json.loads(project.spile("list", "ecc", pattern, "--format", "json").stdout)
        assert [entry["name"] for entry in found] == [name]
    described = project.spile("describe", "ecc", CUSTOMERS)
    assert "MAXROWS (INT4(10)), IDRANGE (selection)" in described.stdout + described.stderr

    day = middle_day(sandbox)
    assert "TDLDATE" in project.spile("add", "ecc", "LONG_TEXTS", "--job", "sales").stdout
    project.spile("add", "ecc", "ZI_ORDERS_SINCE", "--param", f"P_DATE={day}")
    project.spile("add", "ecc", CUSTOMERS, "--param", "IDRANGE=*")
    project.run("--dry-run")
    assert not http.calls(" call ")
    project.run()
    assert pairs(project.read("LONG_TEXTS"), "TDNAME", "TEXT") == notes(sandbox)
    assert len(project.read("ZI_ORDERS_SINCE")) == len(orders_since(sandbox, day))
    assert pairs(project.read("ADDRESSDATA"), "CUSTOMER", "NAME") == customers(sandbox)
    project.spile("verify")
    project.spile("verify", "--rows")


@pytest.mark.parametrize(
    "table", [{}, {"mode": "incremental"}, {"watermark": ["TDFDATE", "TDLDATE"]}]
)
def test_texts_follow_changes(abap, project, sandbox, table):
    abap.copy("LONG_TEXTS", table=table, page_size=70)
    before = notes(sandbox)
    assert pairs(project.read("t"), "TDNAME", "TEXT") == before
    sandbox.change(insert=3, update=20, delete=2)
    project.run()
    assert pairs(project.read("t"), "TDNAME", "TEXT") == notes(sandbox) != before
    project.spile("verify", "--rows")


def test_texts_take_conditions_and_masks(http, project, sandbox):
    where = "TDOBJECT = 'VBBK' AND TEXT_ERROR = '' AND TEXT LIKE '%5'"
    http.copy("LONG_TEXTS", table={"where": where})
    wanted = [note for note in notes(sandbox) if note[1].endswith("5")]
    assert wanted and pairs(project.read("t"), "TDNAME", "TEXT") == wanted
    assert all("TDOBJECT" in line for line in http.calls(" read "))
    http.configure({"hidden": {"object": "LONG_TEXTS", "mask": {"TEXT": "blank"}}})
    project.run()
    assert {row["TEXT"] for row in project.read("hidden")} == {None}


@pytest.mark.parametrize("table", [{}, {"mode": "incremental"}, {"watermark": ["ERDAT", "AEDAT"]}])
def test_a_view_with_parameters_follows_changes(abap, project, sandbox, table):
    day = middle_day(sandbox)
    abap.copy("ZI_ORDERS_SINCE", table=table | {"parameters": {"P_DATE": str(day)}}, page_size=40)
    before = orders_since(sandbox, day)
    assert pairs(project.read("t"), "VBELN", "KUNNR", "AEDAT") == before
    sandbox.change(insert=3, update=20, delete=6)
    project.run()
    assert (
        pairs(project.read("t"), "VBELN", "KUNNR", "AEDAT") == orders_since(sandbox, day) != before
    )
    project.spile("verify", "--rows")


def test_another_argument_needs_a_reload(http, project, sandbox):
    table = {"mode": "incremental", "parameters": {"P_DATE": str(middle_day(sandbox))}}
    http.copy("ZI_ORDERS_SINCE", table=table)
    earlier = table | {"parameters": {"P_DATE": "19990101"}}
    assert "its filter changed" in http.copy("ZI_ORDERS_SINCE", 1, earlier)["error"]
    project.run("--full")
    assert pairs(project.read("t"), "VBELN", "KUNNR", "AEDAT") == orders_since(sandbox, date.min)


@pytest.mark.parametrize(
    "table",
    [
        {},
        {"key": ["CUSTOMER"]},
        {"key": ["CUSTOMER"], "mode": "incremental"},
        {"key": ["CUSTOMER"], "write": "history"},
    ],
)
def test_a_function_follows_changes(abap, project, sandbox, table):
    abap.copy(CUSTOMERS, table=table | {"parameters": EVERYONE})
    assert len(abap.calls(" call ")) == 1
    first, second = (row["KUNNR"] for row in sandbox.rows("KNA1")[:2])
    sandbox.update_rows("KNA1", {"KUNNR": first}, NAME1="Renamed")
    sandbox.delete_rows("KNA1", {"KUNNR": second})
    project.run()
    current = [row for row in project.read("t") if row.get("_valid_to") is None]
    assert pairs(current, "CUSTOMER", "NAME") == customers(sandbox)
    project.spile("verify", "--rows")


def test_a_function_takes_selections_conditions_and_masks(http, project, sandbox):
    numbers = [row["KUNNR"] for row in sandbox.rows("KNA1")]
    given = {"IDRANGE": f"{numbers[1]}..{numbers[-3]}, {numbers[-1]}"}
    table = {"parameters": given, "where": "COUNTRY <> 'DE'", "mask": {"CITY": "blank"}}
    http.copy(CUSTOMERS, table=table)
    chosen = {*numbers[1:-2], numbers[-1]}
    wanted = customers(sandbox, lambda row: row["KUNNR"] in chosen and row["LAND1"] != "DE")
    assert 0 < len(wanted) < len(chosen)
    assert pairs(project.read("t"), "CUSTOMER", "NAME") == wanted
    assert {row["CITY"] for row in project.read("t")} == {None}

    select = f"SELECT CUSTOMER, CITY FROM {CUSTOMERS} ORDER BY CUSTOMER DESC LIMIT 2"
    shown = project.spile("lookup", "ecc", select, "--param", "IDRANGE=*", "--format", "json")
    assert json.loads(shown.stdout) == [
        {"CUSTOMER": n, "CITY": None} for n in sorted(numbers)[:-3:-1]
    ]


def test_a_capped_function_serves_a_trial_only(http, project):
    table = {"parameters": EVERYONE | {"MAXROWS": 5}}
    assert "MAXROWS allows 5" in http.copy(CUSTOMERS, code=1, table=table)["error"]
    http.copy(CUSTOMERS, table=table | {"max_rows": 5})
    assert len(project.read("t")) == 5


@pytest.mark.parametrize(
    ("name", "given", "code", "words"),
    [
        ("ZI_ORDERS_SINCE", {}, 2, "needs a value in `parameters` for P_DATE (DATS(8))"),
        ("ZI_ORDERS_SINCE", {"P_DATE": "2024-02-30"}, 2, "P_DATE: it takes a date such as"),
        ("ZI_ORDERS_SINCE", {"P_DAT": "20240101"}, 2, "did you mean P_DATE?"),
        ("KNA1", {"P_DATE": "20240101"}, 2, "KNA1 has no parameter P_DATE"),
        (CUSTOMERS, {"IDRANGE": "1..", "MAXROWS": "1"}, 2, "takes values, intervals and patterns"),
        (CUSTOMERS, {"IDRANGE-SIGN": "I"}, 2, "write it like IDRANGE-1-SIGN"),
        (CUSTOMERS, {"IDRANGE": "1", "IDRANGE-1-SIGN": "E"}, 2, "another key sets it too"),
        (CUSTOMERS, {"IDRANGE": "NOBODY"}, 1, "returned E F2 718 No customers were found"),
        (CUSTOMERS, {"IDRANGE": "x" * 11}, 1, "does not fit LOW"),
        ("BAPI_CUSTOMER_GETLIST", {}, 2, f"Name one result of BAPI_CUSTOMER_GETLIST: {CUSTOMERS}"),
    ],
)
def test_bad_parameters_are_named(http, name, given, code, words):
    assert words in http.copy(name, code=code, table={"parameters": given})["error"]


def test_add_refuses_a_view_without_its_required_parameter(http, project):
    http.configure({})
    assert "for P_DATE" in project.spile("add", "ecc", "ZI_ORDERS_SINCE", code=2).stderr
    assert not (project.folder / "spile.d").exists()
    assert "P_DATE" in project.spile("describe", "ecc", "ZI_ORDERS_SINCE").stdout


def test_check_finds_a_missing_argument_and_an_unlisted_function(http, project, sandbox):
    tables = {"texts": {"object": "LONG_TEXTS"}, "customers": {"object": CUSTOMERS}}
    http.configure(tables)
    project.spile("check")
    http.configure(tables | {"ZI_ORDERS_SINCE": {}})
    sandbox.faults(basis={"no_functions": True})
    checked = json.loads(project.spile("check", "--json", code=None).stdout)
    errors = {entry["table"]: entry["error"] for entry in checked["tables"]}
    assert errors["sales.texts"] is None and "P_DATE" in errors["sales.ZI_ORDERS_SINCE"]
    [missing] = checked["missing_authorizations"]["ecc"]
    assert "BAPI_CUSTOMER_GETLIST" in missing and "ZSPILE_FUNCTIONS" in missing


def test_a_function_that_is_unlisted_or_too_slow_says_what_to_do(abap, sandbox):
    table = {"parameters": EVERYONE}
    sandbox.faults(basis={"no_functions": True})
    assert "ZSPILE_FUNCTIONS in transaction STVARV" in abap.copy(CUSTOMERS, 1, table)["error"]
    sandbox.faults(basis=None, timeout_above=3)
    assert "select less with `parameters`" in abap.copy(CUSTOMERS, 1, table)["error"]


@pytest.mark.parametrize(
    ("pairing", "advice"),
    [("addon-http", "install the one that came with"), ("read_table-http", "set `reader: addon`")],
)
def test_a_reader_that_lacks_them_says_so(project, sandbox, pairing, advice):
    sandbox.faults(old_addon=True)
    abap = Abap(project, sandbox, pairing)
    views = ("ZI_ORDERS_SINCE", {"parameters": {"P_DATE": "20240101"}})
    for name, table in [("LONG_TEXTS", {}), (CUSTOMERS, {}), views]:
        assert advice in abap.copy(name, code=2, table=table)["error"]
    assert "KNA1" in project.spile("list", "ecc", "customer").stdout
