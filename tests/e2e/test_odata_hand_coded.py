"""Services as customers code them: they do part of what is asked, and their counts agree."""

import operator
import random
import re
import shutil

import pytest
from support.odata_server import Reply, edmx, page
from support.sandbox import Sandbox
from support.truth import assert_mirrors, items, orders, truth

ITEMS = "A_SalesOrderItem"
FOLLOWING = {
    "orders": orders(watermark="LastChangeDateTime"),
    "items": items(watermark={"parent": "orders", "join": ["SalesOrder"]}),
}
MISTAKES = [
    {"only_of_or": "first"},
    {"only_of_or": "last"},
    {"only_of_and": "first"},
    {"only_of_and": "last"},
    {"run_as": {"ge": "eq"}},
    {"run_as": {"ge": "gt", "le": "lt"}},
    {"run_as": {"gt": "ge"}},
    {"run_as": {"gt": "eq", "lt": "eq", "le": "eq", "ge": "eq", "ne": "eq"}, "only_of_or": "first"},
    {"up_to_rows": 100},
    {"up_to_rows": 37, "only_of_or": "first", "alpha_keys": True},
    {"dump_on_key_range": True},
    {"sort_loses": 7},
    {"sort_loses": 7, "no_count": True},
]


@pytest.fixture
def sandbox():
    with Sandbox(orders=300) as running:
        yield running


@pytest.mark.parametrize("faults", MISTAKES, ids=str)
def test_where_holds(project, sandbox, faults):
    sandbox.faults(**faults)
    first, *_, last = sorted({row["ProductionPlant"] for row in sandbox.rows(ITEMS)})
    conditions = {
        f"ProductionPlant IN ('{first}', '{last}')": lambda r: (
            r["ProductionPlant"] in (first, last)
        ),
        "NetAmount BETWEEN 500 AND 9000": lambda r: 500 <= r["NetAmount"] <= 9000,
        f"NetAmount > 500 AND ProductionPlant <> '{last}'": (
            lambda r: r["NetAmount"] > 500 and r["ProductionPlant"] != last
        ),
        f"NetAmount < 500 OR ProductionPlant = '{last}'": (
            lambda r: r["NetAmount"] < 500 or r["ProductionPlant"] == last
        ),
    }
    tables = {f"t{n}": items(where=where) for n, where in enumerate(conditions)}
    project.configure(sandbox.url, tables)
    project.run()
    for name, holds in zip(tables, conditions.values(), strict=True):
        assert_mirrors(project.read(name), sandbox, ITEMS, holds)
    project.spile("verify")


@pytest.mark.parametrize("faults", MISTAKES, ids=str)
def test_changes_and_deletes_are_followed(project, sandbox, faults):
    sandbox.faults(**faults)
    project.configure(sandbox.url, FOLLOWING, page_size=250)
    project.run()
    for change in ({"update": 50, "insert": 3, "delete": 5}, {"update": 3, "delete": 2}):
        sandbox.advance(3600)
        sandbox.change(**change)
        project.run()
        assert_mirrors(project.read("orders"), sandbox)
        assert_mirrors(project.read("items"), sandbox, ITEMS)
    project.spile("verify", "--rows")


@pytest.mark.parametrize("faults", [{"only_of_or": "first"}, {"run_as": {"ge": "eq"}}], ids=str)
def test_a_raw_filter_holds_or_stops(project, sandbox, faults):
    sandbox.faults(**faults)
    raw = "$filter=NumberOfItems eq 1 or NumberOfItems ge 4"
    project.configure(sandbox.url, {"orders": orders(query=raw)})
    project.run()
    assert_mirrors(project.read("orders"), sandbox, where=lambda r: r["NumberOfItems"] in (1, 4, 5))
    shutil.rmtree(project.folder / ".spile/proofs")
    project.spile("verify")
    project.configure(sandbox.url, {"some": orders(query=raw + "&$top=200")})
    assert "write it as `where`" in project.run(code=1)["some"]["error"]


@pytest.mark.parametrize("cap", [7, 100, 299])
@pytest.mark.parametrize("counted", [True, False])
def test_a_cap_is_passed_though_the_key_is_called_unfilterable(project, sandbox, cap, counted):
    sandbox.faults(up_to_rows=cap, unfilterable="SalesOrder", no_count=not counted)
    project.configure(sandbox.url, {"orders": orders()})
    project.run()
    assert_mirrors(project.read("orders"), sandbox)
    project.spile("verify")


def test_a_cap_is_passed_though_the_key_has_another_type(project, sandbox):
    sandbox.faults(up_to_rows=100)
    project.configure(sandbox.url, {"orders": orders(types={"SalesOrder": "bigint"})})
    assert project.run()["orders"]["inserted"] == 300


def test_a_cap_that_comes_later_deletes_nothing(project, sandbox):
    sandbox.faults(unfilterable="SalesOrder")
    project.configure(sandbox.url, {"orders": FOLLOWING["orders"]})
    project.run()
    sandbox.faults(up_to_rows=290)
    assert project.run()["orders"]["deleted"] == 0


def test_a_cap_that_no_range_passes_stops_the_run(project, sandbox):
    sandbox.faults(up_to_rows=120, unfilterable="SalesOrder", run_as={"le": "eq"})
    project.configure(sandbox.url, {"orders": orders()})
    assert "stops at 120" in project.run(code=1)["orders"]["error"]


def serve_select(
    service, rows, *, cap=None, default=None, heeds="K L Plant", demands="", misread=list
):
    """Runs the comparisons of a filter as a SELECT without ORDER BY does, and sorts afterwards.

    Of a list it takes the first value. `misread` changes the comparisons.
    """

    def select(request):
        firsts = re.sub(r" or \w+ eq '\w+'", "", request.query.get("$filter", ""))
        tests = misread([t for t in re.findall(r"(\w+) (\w\w) '(\w+)'", firsts) if t[0] in heeds])
        named = {column for column, *_ in tests}
        if not named.issuperset(demands.split()):
            return []
        if default and default[0] not in named:
            tests.append(default)
        return [r for r in rows if all(getattr(operator, op)(r[c], v) for c, op, v in tests)][:cap]

    def answer(request):
        found, skip = select(request), int(request.query.get("$skip", 0))
        if "$orderby" in request.query:
            found.sort(key=lambda row: (row["K"], row["L"]))
        return page(found[skip : skip + int(request.query.get("$top", len(found)))])

    columns = dict.fromkeys(["K", "L", "Plant"], 'String sap:filterable="false"')
    service.serve(edmx(columns, key=("K", "L")), answer, lambda request: len(select(request)))


def lines(count):
    return [{"K": f"{n // 130}", "L": f"{n % 130:03}", "Plant": "AB"[n % 2]} for n in range(count)]


def test_a_cap_that_lets_any_rows_through_is_passed(project, service):
    serve_select(service, random.Random(1).sample(lines(333), 333), cap=100)
    project.configure(service.url, {"S": {}})
    project.run()
    copied = sorted((row["K"], row["L"]) for row in project.read("S"))
    assert copied == [(row["K"], row["L"]) for row in lines(333)]


def test_a_service_that_has_a_default_for_a_column_gets_the_where(project, service):
    serve_select(service, lines(60), default=("Plant", "eq", "A"))
    project.configure(service.url, {"S": {"where": "Plant = 'B'"}})
    project.run()
    assert [row["Plant"] for row in project.read("S")] == ["B"] * 30


def documents(count, size=1):
    """Documents of `size` items each, in plants A, B and C in turn."""
    return [
        {"K": f"{n // size:04}", "L": f"{n % size:02}", "Plant": "ABC"[n * 3 // count]}
        for n in range(count)
    ]


def low_value(tests):
    return [(c, "eq", v) for c, (_, v) in {c: (op, v) for c, op, v in reversed(tests)}.items()]


@pytest.mark.parametrize(
    ("table", "default", "plants"),
    [
        ({"where": "Plant >= 'A'"}, "C", "ABC"),
        ({"where": "Plant >= 'C'"}, "A", "C"),
        ({"where": "Plant < 'B'"}, "C", "A"),
        ({"where": "Plant BETWEEN 'A' AND 'B'"}, "C", "AB"),
        ({"where": "Plant IN ('A', 'B')", "key": []}, "A", "AB"),
        ({"where": "L IN ('00', '01') AND Plant IN ('A', 'B')"}, "A", "AB"),
    ],
    ids=str,
)
def test_a_where_that_lifts_a_default_is_sent(project, service, table, default, plants):
    serve_select(service, documents(66, 2), default=("Plant", "eq", default))
    project.configure(service.url, {"S": table})
    for _ in range(2):
        project.run()
        assert sorted(row["Plant"] for row in project.read("S")) == sorted(plants * 22)


@pytest.mark.parametrize("where", ["Plant >= 'B'", "Plant BETWEEN 'A' AND 'B'"])
def test_a_default_that_only_a_misread_range_lifts_stops_the_run(project, service, where):
    serve_select(service, documents(66), default=("Plant", "eq", "A"), misread=low_value)
    project.configure(service.url, {"S": {"where": where}})
    assert "hides rows unless it is filtered by Plant" in project.run(code=1)["S"]["error"]


@pytest.mark.parametrize(
    ("rows", "heeds"),
    [(documents(336, 12), "K"), ([r | {"K": r["L"], "L": r["K"]} for r in documents(336, 2)], "L")],
    ids=["long documents", "first column ignored"],
)
def test_a_cap_is_passed_by_whichever_key_column_is_heeded(project, service, rows, heeds):
    serve_select(service, rows, cap=100, heeds=heeds)
    project.configure(service.url, {"S": {}})
    assert project.run()["S"]["inserted"] == 336


@pytest.mark.parametrize(
    "code", [{"heeds": "Plant"}, {"heeds": "K", "misread": low_value}], ids=["Plant", "K"]
)
def test_a_cap_that_another_filter_shows_stops_the_run(project, service, code):
    serve_select(service, documents(333), cap=100, **code)
    project.configure(service.url, {"S": {}})
    error = project.run(code=1)["S"]["error"]
    assert f"a filter on {code['heeds']} shows, but stops at 100" in error


@pytest.mark.parametrize("heeds", ["", "Plant", "K L Plant"])
def test_a_round_total_that_is_whole_is_copied(project, service, heeds):
    serve_select(service, documents(100), heeds=heeds)
    project.configure(service.url, {"S": {}})
    assert ("exactly 100 rows" in project.spile("run").stderr) == ("K" not in heeds)
    assert len(project.read("S")) == 100
    assert len(service.requests) <= 25


def test_a_filter_that_a_range_displaces_is_no_cap(project, service):
    serve_select(service, documents(333), misread=lambda tests: tests[-1:])
    project.configure(service.url, {"S": {"where": "Plant = 'B'"}})
    assert project.run()["S"]["inserted"] == 111


def test_two_lists_that_the_service_demands_are_both_split(project, service):
    serve_select(service, documents(66, 2), demands="L Plant")
    where = "Plant IN ('A', 'B') AND L IN ('99', '00', '01')"
    project.configure(service.url, {"S": {"where": where}})
    assert project.run()["S"]["inserted"] == 44


def test_a_demanded_range_that_is_run_as_its_empty_low_value_stops(project, service):
    serve_select(service, documents(66), demands="Plant", misread=low_value)
    project.configure(service.url, {"S": {"where": "Plant BETWEEN '0' AND 'C'"}})
    assert "cannot be shown" in project.run(code=1)["S"]["error"]


@pytest.mark.parametrize("values", [1, 2])
@pytest.mark.parametrize("faults", [{}, {"only_of_or": "first", "run_as": {"ge": "eq"}}], ids=str)
def test_a_filter_that_the_service_demands_is_sent(project, sandbox, values, faults):
    wanted = sorted({row["SalesOrganization"] for row in truth(sandbox, "A_SalesOrder")})[:values]
    sandbox.faults(required_filter="SalesOrganization", unfilterable="SalesOrganization", **faults)
    where = f"SalesOrganization IN ({', '.join(map(repr, wanted))})"
    project.configure(sandbox.url, {"orders": FOLLOWING["orders"] | {"where": where}})
    for _ in range(2):
        project.run()
        assert_mirrors(
            project.read("orders"), sandbox, where=lambda r: r["SalesOrganization"] in wanted
        )
        sandbox.change(update=20, delete=5)


def test_a_parent_that_demands_a_filter_stops_its_items(project, sandbox):
    organization = sandbox.rows("A_SalesOrder")[0]["SalesOrganization"]
    sandbox.faults(required_filter="SalesOrganization")
    where = {"where": f"SalesOrganization = '{organization}'"}
    project.configure(sandbox.url, FOLLOWING | {"orders": FOLLOWING["orders"] | where})
    project.run("sales.orders")
    assert "only when filtered by SalesOrganization" in project.run(code=1)["items"]["error"]


@pytest.mark.parametrize("runs_ge_as", ["ge", "eq"])
def test_a_range_that_the_service_demands_is_proven_or_stops(project, sandbox, runs_ge_as):
    sandbox.faults(required_filter="NumberOfItems", run_as={"ge": runs_ge_as})
    project.configure(sandbox.url, {"orders": orders(where="NumberOfItems >= 2")})
    if runs_ge_as == "eq":
        assert "cannot be shown" in project.run(code=1)["orders"]["error"]
    else:
        project.run()
        assert_mirrors(project.read("orders"), sandbox, where=lambda r: r["NumberOfItems"] >= 2)


def test_a_test_for_null_that_finds_nothing(project, sandbox):
    sandbox.change(update=100)
    sandbox.faults(no_null_test=True)
    project.configure(sandbox.url, {"orders": orders(where="LastChangeDate IS NULL")})
    project.run()
    assert_mirrors(project.read("orders"), sandbox, where=lambda r: r["LastChangeDate"] is None)


@pytest.mark.parametrize("table", [orders(), items()], ids=["one key column", "two"])
def test_key_ranges_that_dump_are_tried_once(project, table):
    with Sandbox(orders=6000 if table == orders() else 2000) as sandbox:
        sandbox.faults(dump_on_key_range=True)
        project.configure(sandbox.url, {"t": table})
        for most_dumps in (4, 0):
            sandbox.reset_stats()
            project.run()
            asked = sandbox.stats()["recent"]
            assert sum(line.endswith(" 500") for line in asked) <= most_dumps
            assert len(asked) <= 40
        assert_mirrors(project.read("t"), sandbox, table["object"].partition(".")[2])


@pytest.mark.parametrize("count", [115, None])
def test_a_service_that_loses_rows_when_it_sorts_is_read_unsorted(project, service, count):
    def answer(request):
        found = [{"K": f"{n:03}"} for n in range(99 if "$orderby" in request.query else 115)]
        skip = int(request.query.get("$skip", 0))
        return page(found[skip : skip + int(request.query.get("$top", 115))])

    service.serve(edmx({"K": "String"}), answer, count)
    project.configure(service.url, {"S": {}})
    assert project.run()["S"]["inserted"] == 115


def test_two_sorted_reads_that_lose_rows_do_not_make_up_a_count(project, service):
    reads = 0

    def answer(request):
        nonlocal reads
        skip, top = int(request.query.get("$skip", 0)), int(request.query.get("$top", 115))
        found = [{"K": f"{n:03}"} for n in range(115)]
        if "$orderby" in request.query:
            reads += skip == 0 and top > 1000 and "$filter" not in request.query
            # Each read loses the first row and nine others, and has one that is new.
            found = [*found[1 : 9 * reads], *found[9 * reads + 9 :], {"K": f"9{reads}"}]
        return page(found[skip : skip + top])

    service.serve(edmx({"K": 'String sap:filterable="false"'}), answer, 115)
    project.configure(service.url, {"S": {}})
    project.run()
    assert "000" in {row["K"] for row in project.read("S")}


def test_a_set_that_lost_rows_by_sorting_is_read_unsorted_from_then_on(project, sandbox):
    sandbox.faults(sort_loses=7)
    project.configure(sandbox.url, {"orders": orders(watermark="LastChangeDateTime")})
    project.run()
    sandbox.change(update=20)
    sandbox.reset_stats()
    project.run()
    reads = [line for line in sandbox.stats()["recent"] if "top=5000" in line]
    assert reads and not any("orderby" in line for line in reads)
    assert_mirrors(project.read("orders"), sandbox)


def test_a_proof_on_too_few_rows_is_not_remembered(project):
    with Sandbox(orders=1) as sandbox:
        sandbox.faults(run_as={"ge": "eq"}, only_of_or="first")
        project.configure(sandbox.url, FOLLOWING)
        project.run()
        for change in ({"insert": 30}, {"update": 10}):
            sandbox.advance(3600)
            sandbox.change(**change)
            project.run()
            assert_mirrors(project.read("orders"), sandbox)
            assert_mirrors(project.read("items"), sandbox, ITEMS)


@pytest.mark.parametrize("spoilt", ["", '{"version": 99, "verdicts": 1}', None])
def test_verdicts_are_remembered_and_may_be_lost(project, sandbox, spoilt):
    def requests_of_a_run():
        sandbox.reset_stats()
        assert project.run()["orders"]["read"] < 10
        return sandbox.stats()["requests"]

    project.configure(sandbox.url, {"orders": FOLLOWING["orders"]})
    project.run()
    sandbox.change(update=2)
    requests_of_a_run()
    usual = requests_of_a_run()
    assert usual <= 12
    [file] = project.folder.glob(".spile/proofs/*.json")
    file.unlink() if spoilt is None else file.write_text(spoilt)
    assert requests_of_a_run() > usual == requests_of_a_run()


def test_a_filter_that_is_refused_against_the_metadata_is_left_to_us(project, service):
    def answer(request):
        return Reply(status=400) if "$filter" in request.query else page(lines(20))

    columns = dict.fromkeys(["K", "L", "Plant"], 'String sap:filterable="false"')
    service.serve(edmx(columns, key=("K", "L")), answer, 20)
    project.configure(service.url, {"S": {"where": "Plant = 'B'"}})
    assert project.run()["S"]["inserted"] == 10
    service.requests.clear()
    project.run()
    assert not any("$filter" in request.query for request in service.requests)


@pytest.mark.parametrize(
    "table", [orders(), orders(where="NumberOfItems = 2")], ids=["all", "some"]
)
def test_a_source_without_a_client_is_told_so(project, sandbox, table):
    project.configure(sandbox.url, {"orders": table}, client=None)
    assert "no `client`" in project.spile("check").stdout
    assert "no `client`" in project.spile("run").stderr
    project.configure(sandbox.url, {"others": table})
    assert "`client`" not in project.spile("check").stdout + project.spile("run").stderr
