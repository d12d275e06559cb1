"""spile copies from the real ABAP add-on, which the transpiler runs."""

import json
import zlib
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest
from support.abap_server import AbapServer
from support.abap_tables import AWKWARD_TEXTS, HALF_SURROGATE, Table, column, item
from support.front import Front, Reply

ITEMS = "/ACME/ITEMS"
END_OF_TIME = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)
NOON = datetime(2024, 1, 1, 12, tzinfo=UTC)

# What the rows of ZTYPES become.
TYPED = {
    "MANDT": ["100"] * 3,
    "ID": ["0", "1", "2"],
    "CHAR": ["0000004711", "", " a\tb\\"],
    "NUMC": ["0" * 18 + "10", "0" * 20, "9" * 20],
    "CUKY": ["EUR", "", "JPY"],
    "UNIT": ["ST", "", "KG"],
    "LANG": ["D", "", "1"],
    "ACCP": ["202401", "000000", "999912"],
    "DATS": [date(2024, 2, 29), None, date.max],
    "TIMS": ["13:45:01", "00:00:00", "24:00:00"],
    "INT1": [7, 0, 255],
    "INT2": [-7, 0, -(2**15)],
    "INT4": [70000, 0, -(2**31)],
    "INT8": [2**53 + 1, 0, -(2**63)],
    "DEC": [Decimal("-2.5"), 0, Decimal("9" * 17 + "." + "9" * 14)],
    "CURR": [Decimal("12.30"), 0, Decimal("-0.01")],
    "QUAN": [10, 0, Decimal("-99.9")],
    "STAMP": [NOON, None, END_OF_TIME],
    "STAMPL": [NOON.replace(microsecond=123456), None, END_OF_TIME.replace(microsecond=999999)],
    "UTCL": [NOON.replace(microsecond=123456), None, END_OF_TIME.replace(microsecond=999999)],
    "FLTP": [0.1 + 0.2, 0, -2.2250738585072014e-308],
    "D16D": [Decimal("-12.3"), 0, Decimal("9999999999999.99")],
    "D34R": ["0.5", "0", "1234567890123456789012345678.901234"],
    "RAW": [b"\xca\xfe" * 8, bytes(16), bytes(15) + b"\n"],
    "RSTR": [b"\xca\xfe", b"", b"\0\n\t\\" * 500],
    "SSTR": ["short", "", "x" * 300],
    "STRG": ["ends in blanks  ", "", "long\n" * 2000],
    "/BEV1/LENGTH": [4, 0, 400],
    "LCHR": ["long", "", "y" * 400],
    "_rescued": [None] * 3,
}


@pytest.fixture(scope="module")
def sap():
    with AbapServer() as server:
        yield server


@pytest.fixture
def items(sap):
    """A copy of /ACME/ITEMS that a test may change, and then `put`."""
    table = replace(sap.tables[ITEMS], name="ZITEMS", rows=list(sap.tables[ITEMS].rows))
    sap.put(table)
    return table


def configure(project, sap, tables, **settings):
    jobs = {"sales": {"source": "ecc", "tables": tables}}
    project.write({"sources": {"ecc": sap.source(**settings)}, "jobs": jobs})


def values(rows, *names):
    return sorted(tuple(row[name] for name in names) for row in rows)


def amounts(rows):
    """The same for rows of the source and of the copy."""
    names = ("MANDT", "VBELN", "POSNR", "WERKS", "/ACME/AMOUNT")
    return sorted(tuple(str(row[name]) for name in names) for row in rows)


def stamp(moment):
    return moment.strftime("%Y%m%d%H%M%S.%f0")


def test_check_list_and_describe(project, sap):
    configure(project, sap, {ITEMS: {}})
    assert "DEV" in project.spile("check").stdout
    found = json.loads(project.spile("list", "ecc", "delivery", "--format", "json").stdout)
    assert values(found, "name") == [(ITEMS,), ("ZI_ROUTE",), ("ZV_PLANTS",)]
    described = project.spile("describe", "ecc", "/acme/items").stdout
    assert "/ACME/AMOUNT" in described and "CURR(15,2)" in described


def test_every_type_arrives_exactly(project, sap):
    configure(project, sap, {"ZTYPES": {}}, page_size=2)
    project.run()
    rows = sorted(project.read("ZTYPES"), key=lambda row: row["ID"])
    assert {name: [row[name] for row in rows] for name in rows[0]} == TYPED
    project.spile("verify")


def test_awkward_texts_are_keys_and_values(project, sap):
    configure(project, sap, {"ZTEXTS": {}}, page_size=1)
    project.run()
    assert values(project.read("ZTEXTS"), "NAME", "NOTE") == sorted((t, t) for t in AWKWARD_TEXTS)
    project.spile("verify")


def test_impossible_dates_are_rescued_and_stay_text_in_a_key(project, sap):
    configure(project, sap, {"ZDATES": {}}, page_size=1)
    project.run()
    rows = project.read("ZDATES")
    assert values(rows, "DAY", "LINE") == values(sap.tables["ZDATES"].rows, "DAY", "LINE")
    assert {
        row["DAY"]: (row["DUE"], row["AT"], row["_rescued"] and json.loads(row["_rescued"]))
        for row in rows
    } == {
        "": (None, None, None),
        "00000000": (None, "00:00:00", None),
        "20240229": (date(2024, 2, 29), "24:00:00", None),
        "20240230": (None, None, {"DUE": "20240230", "AT": "256100"}),
        "unknown": (None, None, {"DUE": "unknown", "AT": "noon"}),
    }
    project.spile("verify")


@pytest.mark.parametrize("client", ["100", "200"])
def test_a_name_with_slashes_in_either_client(project, sap, client):
    configure(project, sap, {ITEMS: {}}, client=client, page_size=7)
    project.run()
    assert amounts(project.read("ACME_ITEMS")) == amounts(sap.tables[ITEMS].in_client(client))


def test_every_kind_of_object(project, sap):
    names = ["ZPOOL", "ZCLUSTER", "ZV_PLANTS", "ZI_ROUTE", "ZI_ENTITY"]
    configure(project, sap, {name: {} for name in [*names, "ZVROUTE"]}, page_size=2)
    project.run()
    for name in names:
        assert values(project.read(name), "ID") == values(sap.tables[name].rows, "ID")
    assert values(project.read("ZVROUTE"), "ID") == values(sap.tables["ZI_ROUTE"].rows, "ID")
    project.spile("verify")


def test_a_view_whose_keys_repeat_loses_no_row(project, sap):
    configure(project, sap, {"ZV_REPEATS": {"key": ["NUMBER"]}}, page_size=3)
    project.run()
    assert values(project.read("ZV_REPEATS"), "NUMBER") == [(number,) for number in range(7)]


def test_a_large_table_arrives_whole(project, sap):
    rows = [item(delivery, position) for delivery in range(20_000) for position in range(1, 4)]
    sap.put(replace(sap.tables[ITEMS], name="ZLARGE", rows=rows))
    configure(project, sap, {"ZLARGE": {}})
    project.run()
    assert amounts(project.read("ZLARGE")) == amounts(rows)


def test_an_incremental_run_reads_only_what_changed(project, sap, items):
    configure(project, sap, {"ZITEMS": {"watermark": "CHANGED"}})
    assert project.run()["ZITEMS"]["inserted"] == 300
    now = stamp(datetime.now(UTC) - timedelta(seconds=1))
    items.rows[0] = item(0, 1, CHANGED=now, WERKS="1020")
    items.rows += [item(500, 1, CHANGED=now), item(501, 1, "200", CHANGED=now)]
    sap.put(items)

    outcome = project.run()["ZITEMS"]
    assert (outcome["inserted"], outcome["updated"]) == (1, 1)
    assert outcome["read"] < 20
    again = project.run()["ZITEMS"]
    assert (again["inserted"], again["updated"], again["deleted"]) == (0, 0, 0)
    assert amounts(project.read("ZITEMS")) == amounts(items.in_client())


def test_deleted_rows_are_found(project, sap, items):
    configure(project, sap, {"ZITEMS": {"watermark": "CHANGED"}})
    project.run()
    gone = [items.rows.pop(index) for index in (299, 150, 0)]
    sap.put(items)
    project.spile("verify", code=3)

    assert project.run()["ZITEMS"]["deleted"] == 3
    assert amounts(project.read("ZITEMS")) == amounts(items.in_client())
    assert amounts(project.read("ZITEMS_deleted")) == amounts(gone)
    project.spile("verify")


def test_a_refused_table_fails_alone(project, sap):
    configure(project, sap, {"PA0008": {}, "ZVSALARY": {}, "ZPOOL": {}})
    tables = project.run(code=1)
    for name in ["PA0008", "ZVSALARY"]:
        assert "S_TABU_NAM" in tables[name]["error"]
        assert not project.path(name).exists()
    assert len(project.read("ZPOOL")) == 5


def test_a_user_without_the_add_on_is_told_what_is_missing(project, sap):
    configure(project, sap, {"ZPOOL": {}}, user="CLERK")
    assert "S_RFC" in project.run(code=1)["ZPOOL"]["error"]


def test_hostile_text_in_a_condition_stays_text(project, sap):
    absent = ["x' OR NAME <> 'x", "' OR 1 = 1 \"", "x\nwhere\tinitial\tNAME", "x` ) OR ( `1"]
    texts = [text for text in AWKWARD_TEXTS if "\0" not in text] + absent
    conditions = ["NAME = '{}'".format(text.replace("'", "''")) for text in texts]
    tables = {f"t{n}": {"object": "ZTEXTS", "where": where} for n, where in enumerate(conditions)}
    configure(project, sap, tables)
    project.run()
    for name, text in zip(tables, texts, strict=True):
        assert values(project.read(name), "NAME") == ([] if text in absent else [(text,)])


def test_a_lookup_filters_and_sorts(project, sap):
    configure(project, sap, {ITEMS: {}})
    query = f"""SELECT VBELN, POSNR FROM "{ITEMS}" WHERE WERKS LIKE '17%' AND "/ACME/AMOUNT" < 0
                ORDER BY "/ACME/AMOUNT" DESC LIMIT 2"""
    assert json.loads(project.spile("lookup", "ecc", query, "--format", "json").stdout) == [
        {"VBELN": "0080000019", "POSNR": "000010"},
        {"VBELN": "0080000019", "POSNR": "000020"},
    ]


@pytest.mark.parametrize("key", ["*ID", "ID"])
def test_half_a_character_is_rescued(project, sap, key):
    """A view without a key is paged by all its columns, and so by the text."""
    rows = [{"ID": "1", "NAME": "a"}, {"ID": "2", "NAME": f"Danke {HALF_SURROGATE}"}]
    rows += [{"ID": "3", "NAME": "😀"}, {"ID": "4", "NAME": "d"}]
    columns = [column(key, "CHAR", 1), column("NAME", "CHAR", 7)]
    sap.put(Table("ZCUT", columns, rows, "view", traits={"viewClass": "D"}))
    configure(project, sap, {"ZCUT": {}}, page_size=2)
    assert project.run()["ZCUT"]["rescued"] == 1
    assert values(project.read("ZCUT"), "ID", "NAME", "_rescued") == [
        ("1", "a", None),
        ("2", None, r'{"NAME":"Danke \\ud83d"}'),
        ("3", "😀", None),
        ("4", "d", None),
    ]


@pytest.mark.parametrize("name", ["BSID", "BSAK", "BSIS", "FAGLFLEXT", "GLT0", "COSP"])
def test_a_compatibility_view_keeps_its_client_and_key(project, sap, name):
    columns = [column("*MANDT", "CLNT"), column("*BELNR", "CHAR", 10), column("*BUZEI", "NUMC", 3)]
    rows = [{"MANDT": m, "BELNR": "1", "BUZEI": n} for m in ("100", "200") for n in ("001", "002")]
    sap.put(Table(name, columns, rows, "view", traits={"viewClass": "D"}))
    entity = [columns[1], column("BUZEI", "NUMC", 3)]
    sap.put(Table(f"{name}_DDL", entity, rows[:2], "cds", traits={"sqlView": name}))
    configure(project, sap, {name: {}})
    project.run()
    assert values(project.read(name), *rows[0]) == [("100", "1", "001"), ("100", "1", "002")]
    described = sap.ask("describe", ("object", name)).all("column")
    assert [line[0] for line in described if line[4] == "1"] == ["MANDT", "BELNR", "BUZEI"]
    found = sap.ask("search", ("pattern", name), ("limit", 9)).all("object")
    assert [line[:2] for line in found] == [[name, "view"]]


def test_release_740_copies_only_entities_without_access_control(project, sap):
    sap.put(replace(sap.tables["ZI_ENTITY"], name="ZI_ROUT"))
    configure(project, sap, {"ZI_ROUTE": {}, "ZI_ROUT": {}})
    with sap.being("740"):
        ran = project.run(code=1)
    assert "has the access control ZROUTES, which release 740 does not" in ran["ZI_ROUTE"]["error"]
    assert values(project.read("ZI_ROUT"), "ID") == [("A",), ("B",)]


@pytest.mark.parametrize(("name", "release"), [("BSID", "755"), ("ZI_ROUTE", "740")])
def test_an_earlier_addon_that_would_misread_a_view_is_stopped(project, sap, name, release):
    def earlier(request):
        if b"describe" not in request.body:
            return None
        lines = b"object\tENTITY\tcds\t\ncolumn\tID\tCHAR\t4\t0\t1\nend\t1\t0\n"
        return Reply(200, b"spile\t1\t%d\n" % len(lines) + zlib.compress(lines, wbits=-15))

    with sap.being(release), Front(sap, earlier) as front:
        configure(project, sap, {name: {}}, url=front.url)
        assert "install the add-on that came with" in project.run(code=1)[name]["error"]


def test_null_keys_of_a_view_never_give_a_short_copy(project, sap):
    rows = [{"A": None, "B": str(number)} for number in range(5)] + [{"A": "X", "B": "0"}]
    columns = [column("*A", "CHAR", 1), column("*B", "INT4")]
    sap.put(Table("ZV_OUTER", columns, rows, "view", traits={"viewClass": "D"}))
    configure(project, sap, {"ZV_OUTER": {}}, page_size=2)
    assert "has 6 rows" in project.run(code=1)["ZV_OUTER"]["error"]
    assert not project.path("ZV_OUTER").joinpath("_delta_log").exists()


def test_items_follow_many_changed_headers(project, sap):
    headers = replace(sap.tables[ITEMS], name="ZHEADS", rows=[item(n, 1) for n in range(3000)])
    lines = replace(headers, name="ZLINES", rows=[item(n, 2) for n in range(3000)])
    sap.put(headers)
    sap.put(lines)
    parent = {"parent": "ZHEADS", "join": ["VBELN"]}
    configure(project, sap, {"ZHEADS": {"watermark": "CHANGED"}, "ZLINES": {"watermark": parent}})
    project.run()

    now = stamp(datetime.now(UTC) - timedelta(seconds=1))
    for number in range(0, 3000, 5):
        headers.rows[number] = item(number, 1, CHANGED=now)
        lines.rows[number] = item(number, 2, WERKS="1020")
    sap.put(headers)
    sap.put(lines)
    assert project.run()["ZLINES"]["updated"] == 600
    assert amounts(project.read("ZLINES")) == amounts(lines.rows)


def test_conditions_that_sap_would_refuse_are_tested_by_spile(project, sap):
    many = ", ".join(f"'{n}'" for n in range(2500))
    tables = {
        "long": {"object": "ZPOOL", "where": f"ID IN ('B', {many})"},
        "escaped": {"object": "ZPOOL", "where": "ID NOT LIKE 'A!%' ESCAPE '!' AND ID = 'B'"},
    }
    configure(project, sap, tables)
    project.run()
    assert [values(project.read(name), "ID") for name in tables] == [[("B",)], [("B",)]]
