"""The real ABAP code's key ranges, totals, digests and data aging."""

import hashlib
import itertools

import pytest
from support.abap_server import AbapServer, AddOnError
from support.abap_tables import Table, column

JOURNAL = ("object", "ZJOURNAL")
COLUMNS = ("columns", "SGTXT")
FIRST, LAST = ("1000", "0000000110", "2024", "002"), ("2000", "0000000105", "2024", "003")


@pytest.fixture(scope="module")
def sap():
    with AbapServer() as server:
        server.fill_journal("ZJOURNAL", {("1000", 100): 50, ("2000", 100): 10, ("3000", 100): 1})
        yield server


def digest_of(reply):
    lines = "".join("\t".join(line) + "\n" for line in reply.lines if line[0] == "values")
    return hashlib.sha256(f"spile\t1\n{lines}".encode()).hexdigest()[:32].upper()


@pytest.mark.parametrize("kind", ["table", "cluster"])
def test_every_pair_of_bounds_gives_the_rows_between(sap, kind):
    keys = list(itertools.product("AB", "AB", ["1.0", "2.0"]))
    columns = [column("*A", "CHAR", 1), column("*B", "CHAR", 1), column("*C", "DEC", 3, 1)]
    sap.put(Table("ZCUBE", columns, [dict(zip("ABC", key, strict=True)) for key in keys], kind))
    for after, upto in itertools.product([None, *keys], repeat=2):
        bounds = [("after", *after)] if after else []
        bounds += [("upto", *upto[:2], upto[2][0])] if upto else []  # The same number, shorter.
        between = [key for key in keys if (not after or key > after) and (not upto or key <= upto)]
        assert [tuple(row.values()) for row in sap.read("ZCUBE", *bounds)] == between
        assert sap.ask("count", ("object", "ZCUBE"), *bounds).count == len(between)


@pytest.mark.parametrize(
    ("operation", "lines"),
    [("read", [COLUMNS, ("limit", 999)]), ("boundary", [("limit", 999)]), ("count", [])],
)
def test_each_select_starts_in_the_index_at_its_first_row(sap, operation, lines):
    sap.trace()
    assert sap.ask(operation, JOURNAL, ("after", *FIRST), ("upto", *LAST), *lines).count == 181
    trace = sap.trace()
    assert [statement["plan"].partition("(MANDT=? AND ")[2] for statement in trace] == [
        "BUKRS=? AND BELNR=? AND GJAHR=? AND BUZEI>?)",
        "BUKRS=? AND BELNR=? AND GJAHR>?)",
        "BUKRS=? AND BELNR>?)",
        "BUKRS>? AND BUKRS<?)",
        "BUKRS=? AND BELNR<?)",
        "BUKRS=? AND BELNR=? AND GJAHR<?)",
        "BUKRS=? AND BELNR=? AND GJAHR=? AND BUZEI<?)",
    ]
    assert operation == "count" or all("ORDER BY PRIMARY KEY" in s["select"] for s in trace)


def test_a_full_page_ends_the_staircase(sap):
    sap.trace()
    bounds = [("after", *FIRST), ("upto", "1000", "0000000140", "2024", "001")]
    assert sap.ask("read", JOURNAL, COLUMNS, ("limit", 10), *bounds).count == 10
    _, _, last = sap.trace()
    assert last["plan"].endswith("BUKRS=? AND BELNR>? AND BELNR<?)")


def test_an_order_spans_all_steps_of_a_range(sap):
    lines = [("after", *FIRST), ("upto", *LAST), ("order", "SGTXT", "asc"), ("limit", 2)]
    rows = sap.ask("read", JOURNAL, COLUMNS, ("where", "ne", "SGTXT", "Line 1"), *lines).rows()
    assert rows == [{"SGTXT": "Line 0"}, {"SGTXT": "Line 10"}]


def test_groups_and_extents_count_in_the_database(sap):
    groups = sap.ask("groups", JOURNAL, ("column", "BUKRS"), ("limit", 2))
    assert (groups.all("group"), groups.more) == ([["1000", "200"], ["2000", "40"]], True)
    company = ("where", "eq", "BUKRS", "2000")
    groups = sap.ask("groups", JOURNAL, company, ("column", "GJAHR"), ("limit", 1))
    assert (groups.all("group"), groups.more) == ([["2024", "40"]], False)
    extent = sap.ask("extent", JOURNAL, company, ("column", "BELNR"))
    assert (extent.all("extent"), extent.count) == ([["0000000100", "0000000109"]], 40)
    assert sap.ask("extent", JOURNAL, ("where", "initial", "BUKRS"), ("column", "BUZEI")).count == 0
    amounts = sap.ask("extent", ("object", "/ACME/ITEMS"), ("column", "/ACME/AMOUNT"))
    assert amounts.all("extent") == [["-20.03", "79.03"]]


@pytest.mark.parametrize(("operation", "lines"), [("groups", [("limit", 1)]), ("extent", [])])
@pytest.mark.parametrize(
    ("kind", "name", "field"),
    [
        ("not_authorized", "PA0008", "ID"),
        ("unsupported", "ZCLUSTER", "ID"),
        ("unsupported", "ZJOURNAL", "MANDT"),
        ("unknown_column", "ZJOURNAL", "BUKRS, SGTXT"),
    ],
)
def test_totals_are_refused_like_reads(sap, operation, lines, kind, name, field):
    with pytest.raises(AddOnError, match=f"^{kind}: "):
        sap.ask(operation, ("object", name), ("column", field), *lines)


def test_a_known_digest_gets_same_or_the_rows(sap):
    request = [JOURNAL, ("positions", "6-6", "2-3"), ("after", *FIRST), ("limit", 20)]
    page = sap.ask("read", *request)
    assert [line[0] for line in page.all("values")] == ["SGTXT", "BUKRS", "BELNR"]
    known, upto = ("digest", digest_of(page)), ("upto", *page.all("last")[0])
    assert sap.ask("read", *request, upto, known).lines == []
    assert sap.ask("read", *request, upto, ("digest", "0" * 32)).rows() == page.rows()
    # The first page is as it was, but the range has more rows.
    assert sap.ask("read", *request, known).lines == page.lines


@pytest.mark.parametrize("runs", [["0-1"], ["1-7"], ["3-2"], ["1"], ["1-6", "1-1"]])
def test_positions_must_be_the_tables(sap, runs):
    with pytest.raises(AddOnError, match=r"^bad_request: "):
        sap.ask("read", JOURNAL, ("positions", *runs), ("limit", 1))


def test_aged_rows_are_read_only_on_request(sap):
    rows = [{"ID": "A", "_DATAAGING": "20190101"}, {"ID": "B", "_DATAAGING": "00000000"}]
    sap.put(Table("ZAGING", [column("*ID", "CHAR", 1), column("_DATAAGING", "DATS")], rows))
    assert sap.read("ZAGING", ("aged", 1)) == rows
    assert sap.ask("count", ("object", "ZAGING"), ("aged", 1)).count == 2
    assert sap.read("ZAGING") == rows[1:]
    with sap.being("740"):  # It lacks the class.
        assert sap.ask("count", JOURNAL, ("aged", 1)).count == 244
