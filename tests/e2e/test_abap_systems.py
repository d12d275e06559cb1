"""Systems that differ from a Unicode ECC, and texts that SAP has cut within a character."""

import json
from decimal import Decimal

import pytest
from support.abap_pairings import PAIRINGS, Abap, fields
from support.abap_tables import HALF_SURROGATE
from support.sandbox import Sandbox


@pytest.fixture
def sandbox():
    with Sandbox(orders=5) as running:
        yield running


@pytest.fixture(params=PAIRINGS)
def abap(request, project, sandbox):
    return Abap(project, sandbox, request.param)


@pytest.fixture(params=["read_table-http", "read_table-rfc"])
def classic(request, project, sandbox):
    return Abap(project, sandbox, request.param)


def define(abap, columns, *rows, name="ZT"):
    names = [column.split()[0] for column in columns]
    named = [dict(zip(names, row, strict=True)) for row in rows]
    abap.sandbox.define_table(name, fields(*columns), named)


def copied(abap):
    """The rows of `t` without the client, `_rescued` as a dict."""
    rows = [tuple(row.values()) for row in abap.project.read("t")]
    return sorted((*row[1:-1], json.loads(row[-1] or "{}")) for row in rows)


@pytest.mark.parametrize("forbidden", [False, True])
def test_tables_that_s4hana_leaves_empty_are_refused(abap, forbidden):
    successors = {"KONV": "PRCD_ELEMENTS", "VBUK": "VBAK, LIKP and VBRK", "VBUP": "VBAP and LIPS"}
    for name in successors:
        define(abap, ["ID CHAR 10 key"], name=name)
    abap.sandbox.define_table("PRCD_ELEMENTS", fields("ID CHAR 10 key"), 1, forbidden=forbidden)
    abap.configure({name.lower(): {} for name in successors} | {"TCURX": {}})
    ran = abap.project.run(code=1)
    for name, successor in successors.items():
        error = ran[name.lower()]["error"]
        assert f"S/4HANA leaves {name} empty" in error and successor in error
        assert not abap.project.path(name.lower()).joinpath("_delta_log").exists()
    assert ran["TCURX"]["inserted"] == 6


def test_such_a_table_is_copied_on_ecc_and_where_it_has_rows(abap):
    define(abap, ["ID CHAR 10 key"], name="VBUK")
    assert abap.copy("VBUK")["status"] == "ok"
    define(abap, ["ID CHAR 10 key"], name="PRCD_ELEMENTS")
    define(abap, ["ID CHAR 10 key"], ["1"], name="VBUK")
    assert abap.copy("VBUK")["inserted"] == 1
    assert abap.lookup("SELECT ID FROM VBUK WHERE ID = '2'") == []


ADDRESS = ["NAME CHAR 10 key", "CITY CHAR 6", "LAND CHAR 3"]


@pytest.mark.parametrize(
    ("code_page", "names"),
    [
        (8000, ["山田商事", "ﾔﾏﾀﾞ商事", "25°C", "五文字の名"]),
        (8400, ["北京公司", "Café"]),
        (8500, ["한국"]),
        (1100, ["Müller"]),
        (8600, ["บริษัท"]),
        (4103, ["山田商事", "😀"]),
    ],
)
def test_lines_are_cut_as_the_code_page_lays_them_out(classic, code_page, names):
    classic.sandbox.faults(code_page=code_page)
    define(classic, ADDRESS, *([name, "OSAKA", "JP"] for name in names))
    classic.copy("ZT")
    assert copied(classic) == sorted((name, "OSAKA", "JP", {}) for name in names)
    assert len(classic.calls("RFC_SYSTEM_INFO")) == 1


@pytest.mark.parametrize(
    ("knobs", "words"),
    [
        ({"code_page": 8100}, "code page 8100"),
        ({"code_page": 8000, "no_system_info": True}, "let the user call RFC_SYSTEM_INFO"),
    ],
)
def test_a_layout_that_is_not_known_stops_the_run(classic, knobs, words):
    classic.sandbox.faults(**knobs)
    define(classic, ADDRESS, ["山田商事", "OSAKA", "JP"])
    assert words in classic.copy("ZT", code=1)["error"]
    classic.sandbox.faults(code_page=None)
    classic.copy("ZT")
    assert copied(classic) == [("山田商事", "OSAKA", "JP", {})]


@pytest.mark.parametrize("zones", ["readable", "barred"])
@pytest.mark.parametrize("where", [{}, {"where": "N > 0"}])
def test_rows_that_come_only_if_asked_for_et_data(classic, zones, where):
    classic.sandbox.faults(et_data_on_request=True)
    if zones == "barred":
        classic.sandbox.define_table("TTZCU", fields("TZONESYS CHAR 6"), [], forbidden=True)
    define(classic, ["ID CHAR 1 key", "N INT4"], ["A", "98000"])
    classic.copy("ZT", table=where)
    assert copied(classic) == [("A", 98000, {})]


@pytest.mark.parametrize("knobs", [{}, {"patched_read_table": True}, {"et_data_on_request": True}])
def test_an_empty_table_or_selection_is_still_copied(classic, knobs):
    classic.sandbox.faults(**knobs)
    define(classic, ["ID CHAR 1 key"])
    assert classic.copy("ZT")["status"] == "ok"
    define(classic, ["ID CHAR 1 key"], ["A"])
    assert classic.lookup("SELECT ID FROM ZT WHERE ID = 'B'") == []


NUMBERS = ["INT4", "INT8", "DEC 9 0", "QUAN 13 3", "FLTP", "D16R", "D34N", "D34D 20 3"]


@pytest.mark.parametrize("english", [False, True])
@pytest.mark.parametrize("number", ["98000", "-98.125"])
def test_grouped_digits_are_told_from_decimals(classic, english, number):
    classic.sandbox.faults(et_data_only=True, bare_numbers=True, english_numbers=english)
    types = NUMBERS[3:] if "." in number else NUMBERS
    columns = [f"N{n} {kind}" for n, kind in enumerate(types)]
    define(classic, ["ID CHAR 1 key", *columns], ["A", *[number] * len(types)])
    classic.copy("ZT")
    ((_, *cells, _),) = copied(classic)
    assert [Decimal(cell) for cell in cells] == [Decimal(number)] * len(types)


def test_an_amount_without_its_decimals_stops_the_run(classic):
    classic.sandbox.faults(et_data_only=True, bare_numbers=True)
    define(classic, ["ID CHAR 1 key", "NETWR CURR 15 2"], ["A", "98000"])
    assert "column NETWR comes as '98.000'" in classic.copy("ZT", code=1)["error"]


@pytest.mark.parametrize("et_data", [False, True])
def test_half_a_character_is_rescued(abap, et_data):
    abap.sandbox.faults(et_data_only=et_data)
    columns = ["ID CHAR 1 key", "NOTE CHAR 7", "CITY CHAR 4"]
    define(abap, columns, ["1", f"Danke {HALF_SURROGATE}", "Bonn"], ["2", "힣😀", "Köln"])
    assert abap.copy("ZT")["rescued"] == 1
    assert copied(abap) == [
        ("1", None, "Bonn", {"NOTE": r"Danke \ud83d"}),
        ("2", "힣😀", "Köln", {}),
    ]
    abap.project.spile("verify", "--rows")


def test_half_a_character_never_makes_two_keys_one(abap):
    keys = [f"{n:02}{end}" for n in range(15) for end in ("", "\\ud83d", HALF_SURROGATE)]
    define(abap, ["ID CHAR 8 key"], *([key] for key in keys))
    error = abap.copy("ZT", code=1)["error"]
    assert r"\ud83d', with half a character" in error and "column ID" in error
    page_size = 10 if abap.reader == "read_table" else None
    ran = abap.copy("ZT", table={"key": []}, page_size=page_size)
    assert (ran["inserted"], ran["rescued"]) == (45, 15)
