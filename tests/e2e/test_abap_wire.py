"""The real ABAP code, run by the transpiler, keeps to docs/reference/abap-wire-format.md."""

import operator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from support.abap_server import HTTP_DOOR, PASSWORD, RFC_DOOR, USER, AbapServer, AddOnError
from support.abap_tables import AWKWARD_TEXTS, HALF_SURROGATE, Table, column

ITEMS = "/ACME/ITEMS"
READ_ID = [("columns", "ID"), ("limit", 10)]
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]


@pytest.fixture(scope="module")
def sap():
    with AbapServer() as server:
        yield server


def where(*nodes):
    return [("where", *node) for node in nodes]


def values(rows, name):
    return [row[name] for row in rows]


def test_hello_tells_system_clock_and_zone(sap):
    before = datetime.now(UTC) - timedelta(seconds=1)
    told = {tag: fields for tag, *fields in sap.ask("hello", client="200").lines}
    clock = datetime.strptime(told.pop("clock")[0], "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    assert before <= clock <= datetime.now(UTC)
    offset = int(clock.astimezone(ZoneInfo("CET")).utcoffset().total_seconds())
    assert told == {
        "system": ["DEV"],
        "client": ["200"],
        "release": ["750"],
        "user": ["EXTRACT"],
        "can": ["digest", "groups", "aged", "extras"],
        "limits": ["0", "0", "0", "0"],
        "zone": ["CET", str(offset), "3600", "7200"],
    }


def test_only_post_is_served(sap):
    assert sap.session.get(sap.url + HTTP_DOOR, auth=(USER, PASSWORD)).status_code == 405


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("%deLIVery%", [[ITEMS, "table"], ["ZI_ROUTE", "cds"], ["ZV_PLANTS", "view"]]),
        ("zv\\_%", [["ZV_PLANTS", "view"], ["ZV_REPEATS", "view"]]),
        ("z_ool", [["ZPOOL", "pool"]]),
        ("zstructure", []),
        ("' OR '1' = '1", []),
        ("", [["ACMDCLSRC", "table"]]),
    ],
)
def test_search_tries_names_and_descriptions(sap, pattern, found):
    reply = sap.ask("search", ("pattern", pattern), ("limit", 3 if pattern else 1))
    assert [line[:2] for line in reply.all("object")] == found
    assert (reply.count, reply.more) == (len(found), not pattern)


def test_describe_gives_the_dictionary_entry(sap):
    reply = sap.ask("describe", ("object", "/acme/items"))
    assert reply.lines[:2] == [["object", ITEMS, "table", "Delivery Items"], ["client", "MANDT"]]
    columns = reply.all("column")
    assert reply.count == len(columns) == 6
    assert columns[1] == ["VBELN", "CHAR", "10", "0", "1", "VBELN", "ALPHA", "", "", "Delivery"]
    assert columns[4][1:] == ["CURR", "15", "2", "0", "", "", "T001", "WAERS", "Net\tvalue"]


def test_an_sql_view_stands_for_its_entity(sap):
    reply = sap.ask("describe", ("object", "ZVROUTE"))
    assert reply.lines[0] == ["object", "ZI_ROUTE", "cds", "DELIVERY ROUTES"]
    assert [line[1] for line in reply.lines[1:]] == ["ID", "NUMBER"]
    assert values(sap.ask("read", ("object", "ZVROUTE"), *READ_ID).rows(), "ID") == list("ABC")


@pytest.mark.parametrize("door", [HTTP_DOOR, RFC_DOOR])
@pytest.mark.parametrize("limit", [1, 7])
def test_pages_hold_every_row_exactly(sap, door, limit):
    for name in ["ZTYPES", "ZDATES", "ZPOOL", "ZCLUSTER", "ZV_PLANTS", "ZI_ROUTE", "ZI_ENTITY"]:
        assert sap.read(name, limit=limit, door=door) == sap.tables[name].rows
    rows = sap.read("ZTEXTS", limit=limit, door=door)
    assert values(rows, "NAME") == values(rows, "NOTE") == sorted(AWKWARD_TEXTS)


@pytest.mark.parametrize("client", ["100", "200", "300"])
def test_only_the_logon_client_is_read(sap, client):
    expected = sap.tables[ITEMS].in_client(client)
    assert sap.read(ITEMS, limit=50, client=client) == expected
    assert sap.ask("count", ("object", ITEMS), client=client).count == len(expected)


def test_a_client_column_can_be_an_ordinary_key(sap):
    rows = [{"MANDT": client} for client in ["000", "100", "200"]]
    sap.put(Table("T000", [column("*MANDT", "CLNT")], rows, traits={"crossClient": True}))
    assert sap.read("T000", limit=1) == rows


def test_a_long_field_can_be_read_alone(sap):
    reply = sap.ask("read", ("object", "ZTYPES"), ("columns", "lchr"), ("limit", 1))
    assert reply.lines == [["values", "LCHR", "long"], ["last", "0"]]


def test_every_comparable_type_finds_its_own_value(sap):
    table = sap.tables["ZTYPES"]
    for name in set(table.names) - {"MANDT", "STRG", "RSTR", "LCHR", "SSTR"}:
        for row in table.rows:
            assert sap.read("ZTYPES", *where(("eq", name, row[name]))) == [row], name
        if name != "ID":
            assert values(sap.read("ZTYPES", *where(("initial", name))), "ID") == ["1"], name


@pytest.mark.parametrize("comparison", COMPARISONS)
def test_conditions_nest_and_compare_numbers(sap, comparison):
    nodes = [("or", 2), ("eq", "POSNR", "000030"), ("and", 2), ("notinitial", "WERKS")]
    nodes.append((comparison, "/ACME/AMOUNT", "-4.01"))
    holds = getattr(operator, comparison)
    assert sap.read(ITEMS, *where(*nodes), limit=64) == [
        row
        for row in sap.tables[ITEMS].in_client()
        if row["POSNR"] == "000030"
        or (row["WERKS"] and holds(Decimal(row["/ACME/AMOUNT"]), Decimal("-4.01")))
    ]


def test_a_null_matches_as_the_initial_value_does(sap):
    columns = [column("*ID", "CHAR", 9), column("C", "CHAR", 3), column("N", "NUMC", 2)]
    rows = [
        {"ID": "initial", "C": "", "N": "00", "P": "0"},
        {"ID": "null", "C": None, "N": None, "P": None},
    ]
    sap.put(Table("ZNULLS", [*columns, column("P", "DEC", 3)], rows))
    constants = [("C", ""), ("C", "X"), ("N", "00"), ("N", "01"), ("P", "-1"), ("P", "0")]
    patterns = [("C", "%"), ("C", "_%"), *(("N", text) for text in ["0", "0_", "0%", "%1", "___"])]
    nodes = [(name, *constant) for name in COMPARISONS for constant in constants]
    nodes += [(name, *pattern) for name in ["like", "notlike"] for pattern in patterns]
    nodes += [(name, column) for name in ["initial", "notinitial"] for column in "CNP"]
    counts = {node: sap.ask("count", ("object", "ZNULLS"), *where(node)).count for node in nodes}
    assert set(counts.values()) == {0, 2}, counts


def test_blank_dates_are_initial_too(sap):
    assert set(values(sap.read("ZDATES", *where(("initial", "DUE"))), "DUE")) == {"", "00000000"}
    assert len(sap.read("ZDATES", *where(("notinitial", "DUE")))) == 12


@pytest.mark.parametrize("text", AWKWARD_TEXTS)
def test_a_constant_stays_text(sap, text):
    assert values(sap.read("ZTEXTS", *where(("eq", "NAME", text))), "NAME") == [text]


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("%\\%\\_#", ["100%_#"]),
        ("%#", ["100%_#"]),
        ("O'H_ra%", ['O\'Hara; "x" `y`']),
        ("o'h%", []),
        ("%\\\\", ["back\\slash\\t\\"]),
    ],
)
def test_patterns(sap, pattern, found):
    assert values(sap.read("ZTEXTS", *where(("like", "NAME", pattern))), "NAME") == found


def test_a_pool_table_takes_a_plain_pattern(sap):
    assert values(sap.read("ZPOOL", *where(("like", "ID", "B%"))), "ID") == ["B"]
    assert sap.read("ZPOOL", *where(("like", "ID", "%#"))) == []


def test_boundaries_divide_a_table(sap):
    rows, after, sizes = [], [], []
    while True:
        found = sap.ask("boundary", ("object", ITEMS), ("limit", 128), *after)
        bounds = [("object", ITEMS), *after, ("upto", *found.all("last")[0])]
        assert sap.ask("count", *bounds).count == found.count
        rows += sap.ask("read", *bounds, ("columns", "CHANGED", "POSNR"), ("limit", 999)).rows()
        sizes.append(found.count)
        after = [("after", *found.all("last")[0])]
        if not found.more:
            break
    assert sizes == [128, 128, 44]
    assert rows == [
        {"CHANGED": row["CHANGED"], "POSNR": row["POSNR"]} for row in sap.tables[ITEMS].in_client()
    ]
    assert sap.ask("boundary", ("object", ITEMS), ("limit", 1), *after).lines == []


def test_a_boundary_may_lie_several_selects_away(sap):
    rows = [{"ID": f"{number:06}"} for number in range(100_010)]
    sap.put(Table("ZMANY", [column("*ID", "NUMC", 6)], rows))
    found = sap.ask("boundary", ("object", "ZMANY"), ("limit", 100_005))
    assert (found.all("last"), found.count, found.more) == ([["100004"]], 100_005, True)


def test_pages_of_long_values_are_short(sap):
    rows = [{"ID": str(number), "NOTE": "x"} for number in range(1001)]
    sap.put(Table("ZNOTES", [column("*ID", "INT4"), column("NOTE", "STRG")], rows))
    page = sap.ask("read", ("object", "ZNOTES"), ("columns", "NOTE"), ("limit", 5000))
    assert (page.count, page.more) == (1000, True)


def test_a_page_never_ends_inside_a_repeated_key(sap):
    rows = sap.read("ZV_REPEATS", limit=3)
    assert sorted(values(rows, "NUMBER")) == list("0123456")
    with pytest.raises(AddOnError, match=r"^repeated_key: "):
        sap.read("ZV_REPEATS", limit=2)
    assert values(sap.read("ZV_REPEATS", ("key", "NUMBER"), limit=1), "NUMBER") == list("0123456")


def test_an_order_gives_the_first_rows(sap):
    order = [("order", "/ACME/AMOUNT", "desc"), ("order", "VBELN", "asc")]
    page = sap.ask("read", ("object", ITEMS), ("columns", "POSNR"), ("limit", 2), *order)
    assert (page.lines, page.more) == ([["values", "POSNR", "000030", "000020"]], True)


def test_half_a_character_is_sent_as_it_is_among_whole_ones(sap):
    texts = ["😀" * n + HALF_SURROGATE * m + " 😀" * n for n in range(4) for m in range(3)]
    rows = [{"ID": f"{n:02}", "NAME": text} for n, text in enumerate(texts)]
    sap.put(Table("ZCUT", [column("*ID", "CHAR", 2), column("NAME", "CHAR", 20)], rows))
    expected = [text.replace(HALF_SURROGATE, "\ud83d") for text in texts]
    for limit in (1, 100):
        assert [row["NAME"] for row in sap.read("ZCUT", limit=limit)] == expected


def test_bytes_that_are_no_character_stop_a_read_without_unicode(sap):
    rows = [{"ID": "A", "NAME": "fine"}, {"ID": "B", "NAME": f"cut {HALF_SURROGATE}"}]
    sap.put(Table("ZCUT", [column("*ID", "CHAR", 1), column("NAME", "CHAR", 5)], rows))
    with sap.being(unicode=False), pytest.raises(AddOnError, match=r"^unreadable: NAME .* ID = B$"):
        sap.read("ZCUT")


@pytest.mark.parametrize("name", ["ZI_ROUTE", "ZVROUTE"])
@pytest.mark.parametrize(("operation", "lines"), [("count", []), ("read", READ_ID)])
def test_release_740_refuses_an_entity_that_a_role_guards(sap, name, operation, lines):
    with sap.being("740"), pytest.raises(AddOnError, match="access control ZROUTES, which release"):
        sap.ask(operation, ("object", name), *lines)


def test_a_database_fault_is_reported(sap):
    sap.put(Table("ZBROKEN", [column("*ID", "CHAR", 1)], traits={"broken": "Out of memory"}))
    with pytest.raises(AddOnError, match=r"^database: Out of memory$"):
        sap.read("ZBROKEN")


@pytest.mark.parametrize("door", [HTTP_DOOR, RFC_DOOR])
@pytest.mark.parametrize(
    ("operation", "lines"),
    [("describe", []), ("count", []), ("boundary", [("limit", 1)]), ("read", READ_ID)],
)
def test_authorisation_is_checked_on_every_request(sap, door, operation, lines):
    for name in ["PA0008", "pa0008", "ZI_SALARY", "ZVSALARY"]:
        with pytest.raises(AddOnError, match=r"^not_authorized: .*S_TABU_NAM"):
            sap.ask(operation, ("object", name), *lines, door=door)
    with pytest.raises(AddOnError, match=r"^not_authorized: .*S_RFC"):
        sap.ask(operation, ("object", "ZPOOL"), *lines, door=door, user="CLERK")


@pytest.mark.parametrize(
    ("kind", "name", "lines"),
    [
        ("unknown_object", "", []),
        ("unknown_object", "ZPOOL UNION SELECT * FROM PA0008", []),
        ("unknown_object", "ZPOOL".ljust(30) + "X", []),
        ("unknown_column", "ZPOOL", where(("eq", "1 = 1 OR ID", "A"))),
        ("unknown_column", "ZPOOL", [("key", "ID".ljust(30) + "X")]),
        ("unknown_column", "ZV_PLANTS", [("order", "ID DESCENDING", "asc")]),
        ("unsupported", "ZSTRUCTURE", []),
        ("unsupported", "ZV_MAINTAIN", []),
        ("bad_request", "ZI_ON_DATE", []),
        ("unsupported", "ZPOOL", [("order", "NUMBER", "asc")]),
        ("unsupported", "ZCLUSTER", [("key", "NUMBER")]),
        ("unsupported", "ZPOOL", where(("eq", "MANDT", "200"))),
        ("unsupported", "ZPOOL", where(("like", "NUMBER", "1%"))),
        ("unsupported", "ZTYPES", where(("eq", "STRG", "x"))),
        ("bad_request", "ZV_PLANTS", [("order", "ID", "asc, NUMBER")]),
        ("bad_request", "ZPOOL", where(("<> 'A' OR ID =", "ID", "A"))),
        ("bad_request", "ZPOOL", where(("eq", "NUMBER", "1 OR 1 = 1"))),
        ("bad_request", "ZTYPES", where(("eq", "QUAN", "100"))),
        ("bad_request", "ZPOOL", where(("eq", "ID", "ABCDE"))),
        ("bad_request", "ZPOOL", where(("like", "ID", "%" * 9))),
        ("bad_request", "ZPOOL", where(("or", 0))),
        ("bad_request", "ZPOOL", where(("or", 2), ("initial", "ID"))),
        ("bad_request", "ZPOOL", where(("initial", "ID"), ("initial", "ID"))),
        ("bad_request", "ZPOOL", where(*[("and", 1)] * 32, ("initial", "ID"))),
        ("bad_request", "ZPOOL", where(("or", 2000), *[("initial", "ID")] * 2000)),
        ("bad_request", "ZPOOL", [("after", "A", "B")]),
        ("bad_request", "ZPOOL", [("offset", 1)]),
    ],
)
def test_refusals_have_a_kind(sap, kind, name, lines):
    with pytest.raises(AddOnError, match=f"^{kind}: "):
        sap.ask("read", ("object", name), *READ_ID, *lines)


@pytest.mark.parametrize(
    ("request_bytes", "error"),
    [
        (b"spile\t2\thello\nend\n", "version: "),
        (b"spile\t1\tdelete\nend\n", "bad_request: .*delete"),
        (b"spile\t1\thello\n\xff\nend\n", "bad_request: .*UTF-8"),
        (b"spile\t1\tsearch\npattern\t%\nlimit\t10001\nend\n", "bad_request: .*10000"),
        (b"x" * 1_000_001, "bad_request: .*bytes"),
    ],
    ids=range(5),
)
def test_bad_requests_are_refused(sap, request_bytes, error):
    with pytest.raises(AddOnError, match=f"^{error}"):
        sap.send(request_bytes)
