"""Services that are right about most things, and wrong about one."""

import operator
import random
import re
from datetime import UTC, datetime

import pytest
from support.odata_server import Reply, edmx, page

COMPARISON = re.compile(r"(\w+) (eq|ne|gt|ge|lt|le) '?([\w.]+?)[LM']?(?=[ )]|$)")


def matching(rows, request, ignored):
    """Runs a filter of comparisons that are joined by `and`, or else all by `or`."""
    text = request.query.get("$filter", "")
    tests = [test for test in COMPARISON.findall(text) if not ignored(*test[:2])]

    def holds(row, column, op, literal):
        if literal == "null":
            return op == "ne"
        return getattr(operator, op)(row[column], type(row[column])(literal))

    join = any if tests and " or " in text else all
    return [row for row in rows if join(holds(row, *test) for test in tests)]


def serve(service, columns, rows, *, ignored=lambda column, op: False, sorts=True, **metadata):
    def answer(request):
        found = matching(rows, request, ignored)
        column, _, direction = request.query.get("$orderby", "K").split(",")[0].partition(" ")
        if sorts:
            found.sort(key=lambda row: row[column], reverse=direction == "desc")
        skip = int(request.query.get("$skip", 0))
        return page(found[skip : skip + int(request.query.get("$top", len(found)))])

    metadata = edmx({"K": "String"} | columns, **metadata)
    service.serve(metadata, answer, lambda request: len(matching(rows, request, ignored)))


def numbered(count, **columns):
    return [{"K": f"{n:05}"} | {name: of(n) for name, of in columns.items()} for n in range(count)]


STAMP = 'Decimal Precision="15" Scale="0"'


@pytest.mark.parametrize(
    ("kind", "old", "stray"),
    [
        (STAMP, 20240101100000, 99999999999999),
        (STAMP, 20240101100000, 20991399000000),
        ("Int32", 20240101, 99991231),
        ("Int32", 20240101, 20990101),
        ("String", "20240101", "20240231"),
    ],
)
def test_a_stray_value_does_not_lift_the_position(project, service, kind, old, stray):
    rows = [{"K": "1", "W": old}, {"K": "2", "W": stray}]
    serve(service, {"W": kind}, rows)
    project.configure(service.url, {"S": {"watermark": "W"}})
    project.run()
    rows[0]["W"] = type(old)(datetime.now(UTC).strftime("%Y%m%d%H%M%S")[: len(str(old))])
    assert project.run()["S"]["updated"] == 1


def test_a_position_with_a_zone_is_set_in_the_sources_time(project, service):
    service.serve(edmx({"K": "String", "W": "DateTime"}), page([]))
    project.configure(service.url, {"S": {"watermark": "W"}}, timezone="America/New_York")
    project.spile("position", "set", "sales.S", "2024-05-01T14:00:00Z")
    assert "2024-05-01T10:00:00" in project.spile("position", "show", "sales.S").stdout


@pytest.mark.parametrize(
    ("kind", "table", "sorts"),
    [
        ('Int32 sap:filter-restriction="interval"', {"where": "W >= 5"}, True),
        ('Int32 sap:required-in-filter="true"', {}, True),
        ("Int32", {}, False),
    ],
    ids=["interval", "required", "unsorted"],
)
def test_later_runs_read_little(project, service, kind, table, sorts):
    serve(service, {"W": kind}, numbered(300, W=lambda n: n + 1), sorts=sorts)
    project.configure(service.url, {"S": {"watermark": "W"} | table})
    project.run()
    assert project.run()["S"]["read"] == 1


def test_items_whose_filter_is_ignored_are_read_once(project, service):
    serve(service, {"W": "Int32"}, numbered(130, W=lambda n: 1), ignored=lambda c, op: c == "K")
    parent = {"parent": "S", "join": ["K"]}
    project.configure(
        service.url, {"S": {"watermark": "W"}, "I": {"object": "S", "watermark": parent}}
    )
    project.run()
    assert project.run()["I"]["read"] == 130


def test_a_set_whose_upper_bounds_are_ignored_is_not_split(project, service):
    serve(service, {}, numbered(5100), ignored=lambda column, op: op == "le")
    project.configure(service.url, {"S": {}})
    assert project.run()["S"]["inserted"] == 5100


def test_shuffling_without_offsets_ends(project, service):
    rows, shuffler = numbered(37), random.Random(1)
    service.serve(edmx({"K": "String"}), lambda request: page(shuffler.sample(rows, 37)))
    project.configure(service.url, {"S": {}})
    project.spile("run", code=None)
    assert len(service.requests) < 40


@pytest.mark.parametrize("count", [100, None])
def test_a_default_top_is_no_end(project, service, count):
    rows = numbered(777)
    service.serve(
        edmx({"K": "String"}), lambda r: page(rows[: int(r.query.get("$top", 100))]), count
    )
    project.configure(service.url, {"S": {}}, page_size=300)
    assert project.run()["S"]["inserted"] == 777


@pytest.mark.parametrize("table", [{"where": "V = 'a'"}, {"query": "$filter=V eq 'a'"}], ids=str)
@pytest.mark.parametrize(("cap", "code"), [(100, 1), (None, 0)])
def test_a_count_that_ignores_filters_hides_no_cap(project, service, table, cap, code):
    rows = numbered(402, V=lambda n: "ab"[n % 2])

    def answer(request):
        if " ne " in request.query.get("$filter", ""):
            return page([])
        return page(matching(rows, request, lambda column, op: False)[:cap])

    columns = {"K": "String", "V": "String"}
    unpaged = 'sap:pageable="false" sap:topable="false"'
    service.serve(edmx(columns, set_attributes=unpaged), answer, len(rows))
    project.configure(service.url, {"S": table})
    project.run(code=code)


def test_a_saved_link_that_has_died_starts_the_read_over(project, service):
    live = []

    def answer(request):
        token = request.query.get("$skiptoken")
        if token is None:
            return page([{"K": "1"}], next=f"S?$skiptoken={len(live)}")
        return page([{"K": "2"}]) if token in live else Reply(status=500)

    service.serve(
        edmx({"K": "String"}, set_attributes='sap:pageable="false" sap:topable="false"'), answer, 2
    )
    project.configure(service.url, {"S": {}}, retries=0)
    project.run(code=1)
    live.append("1")
    assert project.run()["S"]["inserted"] == 2


@pytest.mark.parametrize("ignores_keys", [False, True], ids=["by key", "by offset"])
def test_a_table_that_grows_between_all_requests_is_not_chased(project, service, ignores_keys):
    rows = numbered(300)
    serve(service, {}, rows, ignored=lambda column, op: ignores_keys)
    answer = service.answer

    def grow_and_answer(request):
        rows.append({"K": f"{len(rows):05}"})
        return answer(request)

    service.answer = grow_and_answer
    project.configure(service.url, {"S": {}}, page_size=100)
    assert project.run()["S"]["inserted"] >= 300
