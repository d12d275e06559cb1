"""`mode: changes`: ODP over OData, and v4 delta links."""

import json
import threading

import pytest
import requests
from support.odata_server import V4_METADATA, Reply, edmx, page
from support.sandbox import PASSWORD, USER, V2, V4
from support.truth import assert_mirrors

ODP = {"object": "ZORDERS_ODP_SRV.FactsOfZORDERS", "mode": "changes"}
FEEDS = {"odp": ODP, "v4": {"service": V4, "object": "SalesOrder", "mode": "changes"}}
TRACKED = 'sap:change-tracking="true"'
APPLIED = {"Preference-Applied": "odata.track-changes"}


def token(project, table="S"):
    shown = project.spile("position", "show", f"sales.{table}", "--json").stdout
    return json.loads(shown)["marks"].get("changes")


def subscribed(sandbox):
    url = (
        f"{sandbox.url}{V2}/ZORDERS_ODP_SRV/SubscribedToFactsOfZORDERS?sap-client=100&$format=json"
    )
    return "true" in requests.get(url, auth=(USER, PASSWORD)).text


@pytest.mark.parametrize(
    ("feed", "source", "faults"),
    [
        ("odp", {}, {}),
        ("odp", {"format": "atom"}, {}),
        ("odp", {}, {"odp_no_delta_link": True}),
        ("v4", {}, {}),
    ],
    ids=["odp", "atom", "no link", "v4"],
)
def test_a_feed_keeps_a_mirror(project, sandbox, feed, source, faults):
    sandbox.faults(**faults)
    table = FEEDS[feed] | {"columns": ["TotalNetAmount", "SoldToParty"]}
    project.configure(sandbox.url, {"orders": table}, page_size=300, **source)
    project.run()
    for _ in range(2):
        sandbox.change(insert=100, update=200, delete=20)
        sandbox.change(update=50)
        assert project.run()["orders"]["read"] < 400
        assert_mirrors(project.read("orders"), sandbox)
    assert len(project.read("orders_deleted")) == 40
    assert project.run()["orders"]["read"] == 0


@pytest.mark.parametrize("feed", FEEDS)
def test_a_row_that_leaves_the_condition_goes(project, sandbox, feed):
    project.configure(sandbox.url, {"orders": FEEDS[feed] | {"where": "TotalNetAmount < 20000"}})
    project.run()
    sandbox.change(update=400)
    assert project.run()["orders"]["deleted"] > 0
    assert_mirrors(project.read("orders"), sandbox, where=lambda r: r["TotalNetAmount"] < 20000)


def test_a_declared_key_with_measures_is_overridden(project, sandbox):
    key = ["SalesOrder", "SalesOrderItem"]
    table = {"object": "ZITEMS_ODP_SRV.FactsOfZITEMS", "mode": "changes", "key": key}
    project.configure(sandbox.url, {"items": table})
    project.run()
    sandbox.change(insert=5, update=30, delete=5)
    project.run()
    assert_mirrors(project.read("items"), sandbox, "A_SalesOrderItem")


def test_additive_images_are_appended_but_never_merged(project, sandbox):
    sandbox.faults(odp_additive=True)
    project.configure(sandbox.url, {"orders": ODP})
    project.run()
    sandbox.change(update=3)
    assert "additive" in project.run(code=1)["orders"]["error"]
    assert project.version("orders") == 0

    project.configure(sandbox.url, {"log": ODP | {"write": "append"}})
    project.run()
    sandbox.change(insert=2, update=3)
    project.run()
    total = sum(row["TotalNetAmount"] for row in project.read("log"))
    assert total == sum(row["TotalNetAmount"] for row in sandbox.rows("A_SalesOrder"))
    assert "twice" in project.run("--full", code=1)["log"]["error"]


@pytest.mark.parametrize("feed", FEEDS)
def test_an_expired_token_is_named(project, sandbox, feed):
    project.configure(sandbox.url, {"orders": FEEDS[feed]})
    project.run()
    sandbox.advance(40 * 86_400)
    sandbox.change(update=2, delete=2)
    assert "expired" in project.run(code=1)["orders"]["error"]
    assert project.run("--full")["orders"]["deleted"] == 2
    assert project.run()["orders"]["how"] == "changes"


def test_only_a_run_touches_the_subscription_and_reset_ends_it(project, sandbox):
    def look():
        project.spile("check")
        project.spile("describe", "s4", ODP["object"])
        project.spile("lookup", "s4", f"SELECT * FROM {ODP['object']} LIMIT 3")
        project.spile("run", "--dry-run")

    project.configure(sandbox.url, {"orders": ODP})
    look()
    assert not subscribed(sandbox)
    project.run()
    sandbox.change(update=4)
    look()
    project.spile("verify", "--rows", code=3)
    assert project.run()["orders"]["updated"] == 4
    project.spile("verify", "--rows")
    assert subscribed(sandbox)
    project.spile("position", "reset", "sales.orders")
    assert not subscribed(sandbox)


@pytest.mark.parametrize("only", [[], ["sales.second"]])
def test_a_second_table_on_one_subscription_is_refused(project, sandbox, only):
    project.configure(sandbox.url, {"first": ODP, "second": ODP})
    assert "subscription" in project.spile("run", *only, code=2).stderr
    assert not subscribed(sandbox)


def three_pages(prefix, link):
    def answer(request):
        n = int(request.query.get("$skiptoken", f"{prefix}0")[1])
        ending = {"delta": link} if n == 2 else {"next": f"S?$skiptoken={prefix}{n + 1}"}
        return Reply(page([{"K": f"{prefix}{n}"}], **ending), headers=APPLIED)

    return answer


def test_every_page_of_a_load_and_of_a_delta_arrives(project, service):
    metadata = edmx({"K": "String"}, set_attributes=TRACKED)
    project.configure(service.url, {"S": {"mode": "changes"}})
    for prefix, name in [("a", "D1"), ("b", "D2")]:
        service.serve(metadata, three_pages(prefix, f"S?!deltatoken='{name}'"))
        assert project.run()["S"]["inserted"] == 3
        assert name in token(project)
    tokens = [request.query.get("!deltatoken") for request in service.data_requests()]
    assert tokens[-3:] == ["'D1'", None, None]
    assert "odata.maxpagesize=" in service.data_requests()[-1].headers["Prefer"]


def test_a_token_is_saved_only_with_its_rows(project, service):
    metadata = edmx({"K": "String"}, set_attributes=TRACKED)
    service.serve(metadata, page([], delta="S?!deltatoken='D1'"))
    project.configure(service.url, {"S": {"mode": "changes"}})
    project.run()
    killed = threading.Event()

    def kill_after_first_page(request):
        if "$skiptoken" not in request.query:
            return page([{"K": "1"}], next="S?$skiptoken=1")
        if not killed.is_set():
            killed.set()
            run.kill()
        return page([], delta="S?!deltatoken='D2'")

    service.answer = kill_after_first_page
    run = project.start("run")
    assert run.wait() == -9
    assert "D1" in token(project)
    project.run()
    assert ("D2" in token(project), len(project.read("S"))) == (True, 1)


LINKS = """<EntityType Name="L"><Key><PropertyRef Name="DeltaToken"/></Key>
  <Property Name="DeltaToken" Type="Edm.String"/><Property Name="CreatedAt" Type="Edm.DateTime"/>
  <Property Name="IsInitialLoad" Type="Edm.Boolean"/></EntityType>"""


@pytest.mark.parametrize(
    ("initial", "count", "error"),
    [(True, 1, None), (False, 1, "no delta token"), (True, 5, "of 5")],
)
def test_an_initial_load_without_a_link(project, service, initial, count, error):
    entries = '<EntitySet Name="DeltaLinksOfS" EntityType="N.L"/>'
    links = [
        {"DeltaToken": "D7", "CreatedAt": "/Date(2000)/", "IsInitialLoad": initial},
        {"DeltaToken": "D9", "CreatedAt": "/Date(1000)/", "IsInitialLoad": True},
    ]
    service.serve(
        edmx({"K": "String"}, set_attributes=TRACKED, types=LINKS, entries=entries),
        lambda r: Reply(page([{"K": "1"}] if r.name == "S" else links), headers=APPLIED),
        count,
    )
    project.configure(service.url, {"S": {"mode": "changes"}})
    report = project.run(code=1 if error else 0)["S"]
    assert error in report["error"] if error else token(project) == "D7"


def test_a_token_from_the_user_is_used_first(project, service):
    feed = """<feed><entry><content><properties><K>1</K></properties></content></entry>
      <link rel="delta" href="S?&amp;!deltatoken='D3'"/></feed>"""
    service.serve(edmx({"K": "String"}, set_attributes=TRACKED), feed)
    project.configure(service.url, {"S": {"mode": "changes"}})
    project.spile("position", "set", "sales.S", "D5")
    project.run()
    project.run()
    # The other requests compare the table, and must not begin a subscription.
    tracked = [r for r in service.data_requests() if "track" in r.headers.get("Prefer", "")]
    assert [r.query["!deltatoken"] for r in tracked] == ["'D5'", "'D3'"]


def test_an_ignored_filter_is_applied_by_us(project, service):
    rows = [{"K": "1", "Plant": "A"}, {"K": "2", "Plant": "B"}]
    metadata = edmx({"K": "String", "Plant": "String"}, set_attributes=TRACKED)
    service.serve(metadata, page(rows, delta="S?!deltatoken='D1'"))
    project.configure(service.url, {"S": {"mode": "changes", "where": "Plant = 'A'"}})
    for _ in range(2):
        project.run()
        assert [row["K"] for row in project.read("S")] == ["1"]


def test_a_set_that_tracks_nothing_is_refused(project, service):
    service.serve(edmx({"K": "String"}), page([{"K": "1"}]))
    project.configure(service.url, {"S": {"mode": "changes"}})
    assert "does not track changes" in project.spile("run", code=2).stderr


def test_a_v4_delta_that_holds_only_what_changed(project, service):
    first, second = (f"00000000-0000-0000-0000-00000000000{n}" for n in (1, 2))
    row = {"K": first, "Day": "2024-01-01", "Fee": "1.00"}

    def answer(request):
        if "$deltatoken" in request.query:
            changes = [{"K": first, "Fee": "2.00"}, {"@removed": {}, "@id": f"S({second})"}]
            return {"value": changes, "@odata.deltaLink": "S?$deltatoken=2"}
        if "$filter" in request.query:
            return {"value": [] if " gt " in request.query["$filter"] else [row | {"Fee": "2.00"}]}
        return {"value": [row, row | {"K": second}], "@odata.deltaLink": "S?$deltatoken=1"}

    service.serve(V4_METADATA, answer)
    project.configure(service.url, {"S": {"mode": "changes", "columns": ["Day", "Fee"]}})
    project.run()
    project.run()
    [copied] = project.read("S")
    assert (copied["K"], str(copied["Day"]), str(copied["Fee"])) == (first, "2024-01-01", "2.00")


def test_a_next_link_with_a_token_and_an_offset_is_followed(project, service):
    def answer(request):
        if "$skip" in request.query:
            return page([{"K": "2"}], delta="S?!deltatoken='D2'")
        return page([{"K": "1"}], next="S?!deltatoken='D1'&$skip=1")

    service.serve(edmx({"K": "String"}, set_attributes=TRACKED), answer)
    project.configure(service.url, {"S": {"mode": "changes"}})
    assert project.run()["S"]["inserted"] == 2


def test_a_resumed_load_that_ends_without_a_link_is_not_trusted(project, service):
    entries = '<EntitySet Name="DeltaLinksOfS" EntityType="N.L"/>'
    second_pages = [page([]), Reply(status=400)]

    def answer(request):
        if request.name != "S":
            return page([{"DeltaToken": "D7", "CreatedAt": "/Date(0)/", "IsInitialLoad": True}])
        if "$skiptoken" in request.query:
            return second_pages.pop()
        return Reply(page([{"K": "1"}], next="S?$skiptoken=1"), headers=APPLIED)

    service.serve(
        edmx({"K": "String"}, set_attributes=TRACKED, types=LINKS, entries=entries), answer
    )
    project.configure(service.url, {"S": {"mode": "changes"}})
    project.run(code=1)
    assert "without a delta link" in project.run(code=1)["S"]["error"]


def test_a_raw_filter_on_a_v2_feed_is_refused(project, sandbox):
    project.configure(sandbox.url, {"orders": ODP | {"query": "$filter=SoldToParty eq '1'"}})
    assert "`where`" in project.spile("run", code=2).stderr
