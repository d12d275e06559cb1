"""A read is whole or it fails, whatever a service does with its pages."""

import re

import pytest
from support.odata_server import SAMPLE_ROWS, Reply, edmx, page
from support.sandbox import Sandbox
from support.truth import assert_mirrors, items, orders

UNFILTERABLE_KEY = {"K": 'String sap:filterable="false"'}


def keys(project, table="S"):
    return sorted(row["K"] for row in project.read(table))


def rows_of(names):
    return [{"K": name} for name in names]


def window(rows, request, cap=None):
    skip = int(request.query.get("$skip", 0))
    return rows[skip : skip + int(request.query.get("$top", len(rows)))][:cap]


@pytest.mark.parametrize(
    "link",
    ["S?$skiptoken=1", "//other.invalid/S?$skiptoken=1", "http://inner:8000/b/S?$skiptoken=1"],
)
def test_next_links_stay_on_the_configured_origin(project, service, link):
    def answer(request):
        if request.name != "S":
            return None
        return (
            page(rows_of("2")) if "$skiptoken" in request.query else page(rows_of("1"), next=link)
        )

    service.serve(edmx({"K": "String"}), answer)
    project.configure(service.url, {"S": {}})
    project.run()
    assert keys(project) == ["1", "2"]
    assert all(request.query["sap-client"] == "100" for request in service.requests)


def test_links_that_circle_fail(project, service):
    service.serve(edmx({"K": "String"}), page(rows_of("1"), next="S?$skiptoken=1"))
    project.configure(service.url, {"S": {}})
    assert "circle" in project.run(code=1)["S"]["error"]


def test_rows_repeated_across_pages_land_once(project, service):
    pages = {None: page(rows_of("12"), next="S?$skiptoken=2"), "2": page(rows_of("23"))}
    service.serve(edmx({"K": "String"}), lambda r: pages[r.query.get("$skiptoken")], count=3)
    project.configure(service.url, {"S": {}})
    project.run()
    assert keys(project) == ["1", "2", "3"]


@pytest.mark.parametrize("sortable", [True, False])
@pytest.mark.parametrize("count", [4, None])
def test_unordered_offsets(project, service, sortable, count):
    def answer(request):
        steady = "$orderby" in request.query or "$skip" not in request.query
        return page(window(rows_of("1234" if steady else "3142"), request, cap=2))

    kind = f'String sap:filterable="false" sap:sortable="{str(sortable).lower()}"'
    service.serve(edmx({"K": kind}), answer, count)
    project.configure(service.url, {"S": {}})
    code = project.spile("run", code=0 if sortable else None).returncode
    assert code == 1 or keys(project) == ["1", "2", "3", "4"]


@pytest.mark.parametrize(("rows", "count"), [(2, 5), (100, None)])
def test_a_cap_that_cannot_be_passed_fails(project, service, rows, count):
    service.serve(edmx({"K": "String"}), page(rows_of(map(str, range(rows)))), count)
    project.configure(service.url, {"S": {}})
    assert str(rows) in project.run(code=1)["S"]["error"]
    assert list(project.folder.glob("lake/**/*.*")) == []


@pytest.mark.parametrize("deleted_each_time", [1, 15, 60])
def test_offsets_survive_deletes_behind_the_reader(project, service, deleted_each_time):
    rows = rows_of(f"{n:04}" for n in range(1010))

    def answer(request):
        reply = page(window(rows, request))
        if len(service.reads()) in (2, 4, 5):
            del rows[:deleted_each_time]
        return reply

    service.serve(edmx(UNFILTERABLE_KEY), answer, count=lambda request: len(rows))
    project.configure(service.url, {"S": {}}, page_size=100)
    project.run()
    assert keys(project) == [f"{n:04}" for n in range(1010)]


def serve_links(service, rows, *, counted, after_page=lambda number: None, **first_load):
    """A set that offers nothing but next links, which are offsets, to pages of two rows."""

    def answer(request):
        start = int(request.query.get("$skiptoken", 0))
        select = f"&$select={request.query['$select']}" if "$select" in request.query else ""
        more = {"next": f"S?$skiptoken={start + 2}{select}"}
        reply = page(rows[start : start + 2], **more if start + 2 < len(rows) else first_load)
        if request in service.reads():
            reply = after_page(len(service.reads())) or reply
        return Reply(reply, headers={"Preference-Applied": "odata.track-changes"})

    metadata = edmx(UNFILTERABLE_KEY | {"V": "String"}, set_attributes='sap:pageable="false"')
    service.serve(metadata, answer, count=lambda request: len(rows) if counted else None)


@pytest.mark.parametrize("table", [{}, {"key": []}, {"mode": "changes"}], ids=str)
@pytest.mark.parametrize("counted", [True, False])
@pytest.mark.parametrize("inserted", ["", "g"])
def test_links_that_are_offsets_survive_a_delete(project, service, table, counted, inserted):
    rows = rows_of("abcdef")

    def change(page_number):
        if page_number == 1:
            rows[:] = rows[1:] + rows_of(inserted)

    serve_links(service, rows, counted=counted, after_page=change, delta="S?!deltatoken=1")
    project.configure(service.url, {"S": table})
    project.run()
    assert [key for key in keys(project) if key != "a"] == list("bcdef" + inserted)
    assert not any({"$skip", "$top"} & r.query.keys() for r in service.reads() if counted)


def test_links_through_a_quiet_set_cost_one_more_read_of_keys(project, service):
    serve_links(service, rows_of("abcdef"), counted=True)
    project.configure(service.url, {"S": {}})
    project.run()
    assert [r.query.get("$select") for r in service.reads()] == [None] * 3 + ["K"] * 2


def test_a_read_by_links_resumes_and_notices_a_delete_in_the_pause(project, service):
    rows = rows_of("abcdef")
    serve_links(service, rows, counted=True, after_page=lambda n: n == 2 and {"error": {}})
    project.configure(service.url, {"S": {}})
    project.run(code=1)
    rows[:] = rows_of("bcdefg")
    project.run()
    assert service.reads()[2].query["$skiptoken"] == "2"
    assert set(keys(project)) >= set("bcdefg")


def twins(second="y"):
    """The key b ends one page of two rows, and begins the next."""
    return [{"K": k, "V": v} for k, v in zip("abbc", f"xx{second}x", strict=True)]


@pytest.mark.parametrize("way", ["key", "key with $skip", "offset", "links"])
def test_a_key_that_spans_two_pages_stops_a_run_without_a_count(project, service, way):
    def answer(request):
        after = re.search(r"K gt '(.)'", request.query.get("$filter", ""))
        return page(window([r for r in twins() if not after or r["K"] > after[1]], request, cap=2))

    columns = (UNFILTERABLE_KEY if way == "offset" else {"K": "String"}) | {"V": "String"}
    limits = 'sap:pageable="false" sap:topable="true"' if way == "key" else ""
    service.serve(edmx(columns, set_attributes=limits), answer)
    if way == "links":
        serve_links(service, twins(), counted=False)
    project.configure(service.url, {"S": {}})
    assert "not unique: several rows have K=b" in project.run(code=1)["S"]["error"]


@pytest.mark.parametrize("updated_after", [0, 1, 6])
def test_a_row_that_is_sent_again_is_no_second_row(project, service, updated_after):
    rows = twins(second="x")

    def update(page_number):
        if page_number == updated_after:
            rows[1:3] = [{"K": "b", "V": "new"}] * 2

    serve_links(service, rows, counted=False, after_page=update)
    project.configure(service.url, {"S": {}})
    project.run()
    assert keys(project) == list("abc")


def test_a_users_top_hides_no_second_row_of_a_key(project, service):
    service.serve(edmx({"K": "String", "V": "String"}), page(twins()), count=4)
    project.configure(service.url, {"S": {"query": "$top=3"}})
    assert "not unique" in project.run(code=1)["S"]["error"]


def test_a_service_that_refuses_key_ranges_is_paged_by_offset(project, service):
    def answer(request):
        if "$filter" in request.query:
            return Reply(status=400)
        return page(window(rows_of("abcdefg"), request, cap=3))

    service.serve(edmx({"K": "String"}), answer, count=7)
    project.configure(service.url, {"S": {}})
    project.run()
    assert keys(project) == list("abcdefg")


def test_null_keys_lie_in_no_range_but_arrive(project, service):
    rows = rows_of([*range(6000), None])

    def matching(request):
        found = rows
        for op, bound in re.findall(r"K (gt|le) (\d+)", request.query.get("$filter", "")):
            found = [
                r for r in found if r["K"] is not None and (r["K"] > int(bound)) == (op == "gt")
            ]
        return found

    service.serve(
        edmx({"K": "Int32"}), lambda r: page(window(matching(r), r)), lambda r: len(matching(r))
    )
    project.configure(service.url, {"S": {}})
    assert project.run()["S"]["inserted"] == 6001


def test_a_key_that_is_not_unique_stops_the_run(project, service):
    rows = [{"K": "1", "V": "a"}, {"K": "1", "V": "b"}]
    service.serve(edmx({"K": "String", "V": "String"}), page(rows), count=2)
    project.configure(service.url, {"S": {}})
    assert "not unique" in project.run(code=1)["S"]["error"]
    project.configure(service.url, {"S": {"key": []}})
    project.run()
    assert keys(project) == ["1", "1"]


@pytest.mark.parametrize("table", [{"where": "Plant = 'A'"}, {"query": "$filter=Plant eq 'A'"}])
@pytest.mark.parametrize("plant", ["String", 'String sap:filterable="false"'])
def test_an_ignored_filter_is_applied_by_us(project, service, table, plant):
    rows = [{"K": "1", "Plant": "A"}, {"K": "2", "Plant": "B"}, {"K": "3", "Plant": None}]
    service.serve(edmx({"K": "String", "Plant": plant}), page(rows), count=3)
    project.configure(service.url, {"S": table | {"columns": ["K"]}})
    project.run()
    assert project.read("S") == [{"K": "1", "_rescued": None}]


def test_a_count_that_ignores_the_filter_is_found_out(project, service):
    def answer(request):
        condition = request.query.get("$filter", "")
        return page([] if " ne " in condition or " gt " in condition else rows_of("1"))

    metadata = edmx({"K": "String"}, set_attributes='sap:pageable="false"')
    service.serve(metadata, answer, count=9)
    project.configure(service.url, {"S": {"where": "K = '1'"}})
    project.run()
    assert keys(project) == ["1"]


@pytest.mark.parametrize(
    "faults",
    [
        {"page_cap": 300},
        {"page_cap": 300, "no_next_link": True},
        {"page_cap": 300, "no_next_link": True, "no_count": True},
        {"page_cap": 300, "repeat_rows": 5, "ignore_filter": True, "ignore_skip": True},
        {"page_cap": 300, "no_next_link": True, "ignore_filter": True},
        {"page_cap": 300, "ignore_skip": True},
        {"page_cap": 300, "ignore_filter": True, "ignore_skip": True, "declare_limits": True},
        {"unordered": True},
        {"unordered": True, "ignore_orderby": True},
        {"alpha_keys": True},
        {"timeout_above": 400},
        {"cut": 0.15, "drop": 0.05, "error_503": 0.05},
    ],
    ids=lambda faults: "+".join(faults),
)
def test_awkward_services(project, sandbox, faults):
    sandbox.faults(**faults)
    project.configure(sandbox.url, {"orders": orders(), "items": items()}, page_size=1000)
    # Shuffled pages cannot be joined, so a set that needs several only arrives by luck.
    error = project.run(code=None if faults.get("ignore_orderby") else 0)["items"]["error"]
    if error:
        assert "shuffles" in error
    else:
        assert_mirrors(project.read("items"), sandbox, "A_SalesOrderItem")
    assert_mirrors(project.read("orders"), sandbox)


@pytest.mark.parametrize("faults", [{}, {"ignore_filter": True}], ids=["by key", "by offset"])
def test_a_table_that_changes_during_the_read(project, sandbox, faults):
    before = {row["SalesOrder"] for row in sandbox.rows("A_SalesOrder", "SalesOrder")}
    sandbox.faults(churn={"every": 1, "insert": 2, "update": 2, "delete": 3}, **faults)
    project.configure(sandbox.url, {"orders": orders()}, page_size=100)
    project.run()
    after = {row["SalesOrder"] for row in sandbox.rows("A_SalesOrder", "SalesOrder")}
    copied = [row["SalesOrder"] for row in project.read("orders")]
    assert before != after
    assert set(copied) >= before & after
    assert len(copied) == len(set(copied))


def test_large_sets_are_read_in_parallel_within_the_limit(project):
    with Sandbox(orders=12_000) as sandbox:
        sandbox.faults(latency_ms=30)
        project.configure(
            sandbox.url, {"orders": orders()}, limits={"connections": 3}, page_size=2000
        )
        sandbox.hold("$top=2000")
        running = project.start("run")
        sandbox.release(once_held=3)
        assert running.wait() == 0
        assert sandbox.stats()["peak_concurrent"] == 3
        assert sandbox.stats()["rows"] < 12_000 + 10 * SAMPLE_ROWS
        assert_mirrors(project.read("orders"), sandbox)


@pytest.mark.parametrize(
    ("query", "pick"),
    [
        ("$top=10", lambda numbers: numbers[:10]),
        ("$top=0", lambda numbers: []),
        ("$top=750&$select=SoldToParty", lambda numbers: numbers[:750]),
        ("$skip=20&$top=400", lambda numbers: numbers[20:420]),
        ("$orderby=SalesOrder%20desc&$top=350", lambda numbers: numbers[-350:]),
        ("$top=99999", lambda numbers: numbers),
    ],
    ids=range(6),
)
def test_a_users_top_defines_the_whole_result(project, sandbox, query, pick):
    sandbox.faults(page_cap=300)
    project.configure(sandbox.url, {"orders": orders(query=query)})
    project.run()
    numbers = [row["SalesOrder"] for row in sandbox.rows("A_SalesOrder", "SalesOrder")]
    assert sorted(row["SalesOrder"] for row in project.read("orders")) == pick(numbers)


@pytest.mark.parametrize(("lost", "stops"), [(100, False), (200, False), (201, True), (2000, True)])
def test_losing_much_of_a_table_needs_consent(project, sandbox, lost, stops):
    project.configure(sandbox.url, {"orders": orders()})
    project.run()
    sandbox.change(delete=lost)
    if stops:
        assert "--allow-mass-delete" in project.run(code=1)["orders"]["error"]
        assert len(project.read("orders")) == 2000
    project.run(*["--allow-mass-delete"] * stops)
    assert len(project.read("orders")) == 2000 - lost
