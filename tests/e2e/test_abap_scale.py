"""Large tables are divided, counted and read at a cost that follows their rows."""

import re
import zlib

import pyarrow.parquet as pq
import pytest
from support.abap_pairings import Abap, fields
from support.abap_server import AbapServer
from support.front import Front, Reply
from support.sandbox import Sandbox

JOURNAL = fields("BUKRS CHAR 4 key", "BELNR CHAR 10 key", "BUZEI NUMC 3 key", "N INT4")


@pytest.fixture
def sandbox():
    with Sandbox(orders=20) as running:
        yield running


@pytest.fixture(params=["addon-http", "addon-rfc"])
def either(request, project, sandbox):
    return Abap(project, sandbox, request.param)


@pytest.fixture
def addon(project, sandbox):
    return Abap(project, sandbox, "addon-http")


def journal(documents, companies=("1000",)):
    return [
        {"BUKRS": company, "BELNR": f"{number:010}", "BUZEI": line, "N": str(number)}
        for company in companies
        for number in range(documents)
        for line in ("001", "002")
    ]


def slice_sizes(project):
    return [pq.read_metadata(file).num_rows for file in project.path("t").rglob("*.parquet")]


def test_the_real_addon_divides_a_table_by_grouped_counts(project):
    ranges = {("1000", 100000000): 900, ("1000", 1900000000): 1500, ("2000", 1): 100}
    with AbapServer() as sap:
        sap.fill_journal("ZJOURNAL", ranges)
        jobs = {"sales": {"source": "ecc", "tables": {"t": {"object": "ZJOURNAL"}}}}
        with Front(sap) as front:
            source = sap.source(url=front.url, page_size=1000)
            project.write({"sources": {"ecc": source}, "jobs": jobs})
            assert project.run()["t"]["inserted"] == 10_000
    operations = {request.body.split()[2].decode() for request in front.seen}
    assert operations == {"hello", "describe", "count", "groups", "extent", "read"}
    sizes = slice_sizes(project)
    assert len(sizes) == 4 and all(1600 < size < 3400 for size in sizes), sizes


def test_keys_that_are_no_numbers_are_divided_too(addon):
    rows = [row | {"BELNR": "X" + row["BELNR"][1:]} for row in journal(3000)]
    addon.sandbox.define_table("ZNAMES", JOURNAL, rows)
    addon.copy("ZNAMES", page_size=500)
    addon.assert_mirrors("t", "ZNAMES")
    assert addon.calls(" extent ") and sorted(
        size // 2000 for size in slice_sizes(addon.project)
    ) == [1, 1]


def test_the_first_release_of_the_addon_still_serves(either):
    either.sandbox.faults(old_addon=True)
    either.sandbox.define_table("ZLONG", JOURNAL, journal(3000))
    either.copy("ZLONG", page_size=500)
    either.assert_mirrors("t", "ZLONG")
    assert slice_sizes(either.project) == [3000, 3000]


@pytest.mark.parametrize("header_allowed", [True, False])
def test_a_cluster_table_is_never_counted_whole(addon, header_allowed):
    addon.sandbox.found_company(lines=1000)
    addon.sandbox.forbid("BKPF", not header_allowed)
    addon.copy("BSEG", table={"columns": ["WRBTR"]}, page_size=20)
    addon.assert_mirrors("t", "BSEG")
    assert len(slice_sizes(addon.project)) > 2
    counts = addon.calls(" count object=BSEG")
    assert counts and all("after=" in line and "upto=" in line for line in counts)
    assert bool(addon.calls(" groups object=BKPF")) == header_allowed
    assert bool(addon.calls(" boundary object=BSEG limit=200")) != header_allowed


def test_a_cluster_table_that_is_cut_short_is_not_committed(addon):
    def end_early(request):
        if b"\tread\n" not in request.body or b"after\t1000\t0000000009" not in request.body:
            return None
        lines = "".join(f"values\t{field['name']}\n" for field in JOURNAL) + "end\t0\t0\n"
        return Reply(200, b"spile\t1\t%d\n" % len(lines) + zlib.compress(lines.encode(), wbits=-15))

    addon.sandbox.define_table("ZCLUSTER", JOURNAL, journal(50), category="CLUSTER")
    with Front(addon.sandbox, end_early) as front:
        error = addon.copy("ZCLUSTER", code=1, url=front.url, page_size=20)["error"]
    assert "has 100 rows" in error


@pytest.mark.parametrize("where", [None, "N >= 1400"])
def test_a_timeout_narrows_the_range_and_is_not_repeated(either, where):
    either.sandbox.define_table("ZSLOW", JOURNAL, journal(1500))
    either.sandbox.faults(timeout_above=150)
    either.copy("ZSLOW", table={"where": where} if where else {}, page_size=100)
    either.assert_mirrors("t", "ZSLOW", lambda row: not where or row["N"] >= 1400)
    reads = either.calls(" read ")
    assert len([line for line in reads if "upto=" not in line]) == 1
    # The count times out, and then the first search for the end of a slice.
    sizes = [int(size) for size in re.findall(r"limit=(\d+)", "".join(either.calls()))]
    assert [size for size in sizes if size > 150] == [1000]
    assert (
        len(
            [
                line
                for line in either.calls(" count ")
                if "after=" not in line and "upto=" not in line
            ]
        )
        == 1
    )


def test_pages_are_sized_by_their_bytes(addon):
    flags = fields("ID INT4 key", *(f"F{n} CHAR 1" for n in range(398)))
    addon.sandbox.define_table("ZFLAGS", flags, 3000)
    assert addon.copy("ZFLAGS", limits={"connections": 1})["inserted"] == 3000
    first, second = (int(re.search(r"limit=(\d+)", line)[1]) for line in addon.calls(" read "))
    assert first == 1000 and second > 4000


def test_read_table_fixes_the_company_code_in_its_conditions(project, sandbox):
    classic = Abap(project, sandbox, "read_table-http")
    sandbox.faults(rows_in_order=True)
    sandbox.define_table("ZLONG", JOURNAL, journal(400, ("1000", "2000")))
    with Front(sandbox) as front:
        classic.copy("ZLONG", url=front.url, page_size=20)
    classic.assert_mirrors("t", "ZLONG")
    texts = [" ".join(re.findall("<TEXT>(.*?)</TEXT>", seen.body.decode())) for seen in front.seen]
    # Only a range that crosses into the next company code, or ends the table, may scan a whole one.
    assert len([text for text in texts if "BUKRS = " in text]) > 80
    assert len([text for text in texts if "BUKRS &gt;=" in text and "BUKRS = " not in text]) < 8


@pytest.mark.parametrize("pairing", ["read_table-rfc", "read_table-http", "addon-rfc"])
def test_a_watermark_goes_by_the_clock_of_sap(project, sandbox, pairing):
    abap = Abap(project, sandbox, pairing)
    sandbox.set_clock("2020-07-01T10:00:00Z")
    table = fields("ID INT4 key", "AT DEC 15 TZNTSTMPS")
    rows = [{"ID": "1", "AT": "20200701110000"}]  # A stamp from SAP's future.
    sandbox.define_table("ZSTAMPS", table, rows)
    abap.copy("ZSTAMPS", table={"watermark": "AT"})
    sandbox.define_table("ZSTAMPS", table, [*rows, {"ID": "2", "AT": "20200701100500"}])
    assert project.run()["t"]["inserted"] == 1
