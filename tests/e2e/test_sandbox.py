"""Checks the sandbox itself, with a client that is not spile."""

import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from email.utils import parsedate_to_datetime
from urllib.parse import quote, urlencode, urlsplit
from xml.etree import ElementTree

import pytest
import requests
from support.sandbox import C4C, CLIENT, PASSWORD, PROGRAM, TOKEN, USER, V2, V4, Sandbox

SALES = f"{V2}/API_SALES_ORDER_SRV"
ORDERS = f"{SALES}/A_SalesOrder"
ITEMS = f"{SALES}/A_SalesOrderItem"
CUSTOMERS = f"{V2}/API_BUSINESS_PARTNER/A_Customer"
FACTS = f"{V2}/ZORDERS_ODP_SRV/FactsOfZORDERS"
TRACK = {"Prefer": "odata.track-changes,odata.maxpagesize=150"}
DELIVERIES = f"{V2}/API_OUTBOUND_DELIVERY_SRV;v=0002"


class Client(requests.Session):
    def __init__(self, sandbox):
        super().__init__()
        self.sandbox = sandbox
        self.trust_env = False
        self.auth = (USER, PASSWORD)
        self.headers.update({"Accept": "application/json", "sap-client": CLIENT})

    def ask(self, link, headers=None, **options):
        """Requests a path or link from the sandbox, whatever host the link names."""
        parts = urlsplit(link)
        query = urlencode({f"${k}": v for k, v in options.items()}, quote_via=quote)
        return self.get(f"{self.sandbox.url}{parts.path}?{parts.query}&{query}", headers=headers)

    def pages(self, link, headers=None, **options):
        while link:
            reply = self.ask(link, headers, **options)
            assert reply.ok, reply.text
            page = reply.json(parse_float=Decimal)
            page = page.get("d", page)
            yield page
            link, options = page.get("__next") or page.get("@odata.nextLink"), {}

    def rows(self, link, **options):
        return [row for page in self.pages(link, **options) for row in rows_of(page)]

    def changes(self, link, **options):
        """The rows of a tracked read, and its delta link."""
        pages = list(self.pages(link, TRACK, **options))
        link = pages[-1].get("__delta") or pages[-1].get("@odata.deltaLink")
        return [row for page in pages for row in rows_of(page)], link

    def keys(self, link=ORDERS, **options):
        return [row["SalesOrder"] for row in self.rows(link, **options)]


def rows_of(page):
    return page["results"] if "results" in page else page["value"]


def keys_of(rows):
    return [row["SalesOrder"] for row in rows]


@pytest.fixture
def sandbox():
    with Sandbox(orders=400) as running:
        yield running


@pytest.fixture
def client(sandbox):
    with Client(sandbox) as session:
        yield session


def test_the_seed_decides_the_data(sandbox):
    with Sandbox(orders=400) as same, Sandbox(orders=400, seed=2) as other:
        assert same.rows("A_SalesOrder") == sandbox.rows("A_SalesOrder")
        assert other.rows("A_SalesOrder") != sandbox.rows("A_SalesOrder")
        assert same.change(update=5, insert=5) == sandbox.change(update=5, insert=5)


def test_a_taken_port_is_refused(sandbox):
    port = str(urlsplit(sandbox.url).port)
    second = subprocess.run([PROGRAM, "--port", port], capture_output=True, text=True, timeout=20)
    assert (second.returncode, second.stdout) == (1, "")
    assert port in second.stderr


def test_totals_add_up_after_changes(sandbox):
    before = {row["SalesOrder"]: row for row in sandbox.rows("A_SalesOrder")}
    touched = sandbox.change(insert=30, update=40, delete=20, late=5)
    orders = {row["SalesOrder"]: row for row in sandbox.rows("A_SalesOrder")}

    assert len(orders) == 410
    assert orders.keys() - before.keys() == set(touched["inserted"])
    assert before.keys() - orders.keys() == set(touched["deleted"])
    changed = {key for key in orders.keys() & before.keys() if orders[key] != before[key]}
    assert changed == {*touched["updated"], *touched["late"]}
    on_time, late = (orders[touched[kind][0]]["LastChangeDateTime"] for kind in ("updated", "late"))
    assert on_time - late == timedelta(minutes=5)

    totals = Counter()
    for item in sandbox.rows("A_SalesOrderItem"):
        totals[item["SalesOrder"]] += item["NetAmount"]
    assert dict(totals) == {key: row["TotalNetAmount"] for key, row in orders.items()}
    customers = [row["Customer"] for row in sandbox.rows("A_Customer")]
    assert customers == sorted(set(customers))
    assert {row["SoldToParty"] for row in orders.values()} <= set(customers)
    assert {row["ReferenceSDDocument"] for row in sandbox.rows("A_OutbDeliveryItem")} < set(orders)


def test_a_refused_control_request_changes_nothing(sandbox, client):
    with pytest.raises(ValueError, match="Order 20 does not exist"):
        sandbox.change(delete=[1, 20])
    with pytest.raises(ValueError, match="Unknown name 'latency'"):
        sandbox.faults(logon_page=True, latency=1)
    with pytest.raises(ValueError, match="share"):
        sandbox.faults(drop=5)
    assert len(client.keys()) == 400


def test_stamps_follow_the_clock_and_the_zone(sandbox, client):
    sandbox.set_clock("2025-10-26T00:30:00Z")
    sandbox.change(update=[1])
    sandbox.advance(3600)
    sandbox.change(update=[2])
    summer, winter = sandbox.rows("A_SalesOrder", text=True)[:2]
    for row, stamp in ((summer, "202510260030"), (winter, "202510260130")):
        assert row["LastChangeLocalDateTime"].startswith("2025-10-26T02:30")
        assert row["LastChangeStamp"].startswith(stamp)
    assert int(winter["ChangeCounter"]) == int(summer["ChangeCounter"]) + 1 > 2**53
    assert parsedate_to_datetime(client.ask(SALES).headers["Date"]).date() == date(2025, 10, 26)


def test_five_wrong_passwords_lock_the_user(sandbox, client):
    assert all(client.ask(SALES).ok for _ in range(3))
    assert sandbox.stats()["logons"] == 1
    client.cookies.clear()
    for password in ["wrong"] * 5 + [PASSWORD]:
        client.auth = (USER, password)
        assert client.ask(SALES).status_code == 401
    assert sandbox.stats()["locked"]
    sandbox.set_password()
    assert client.ask(SALES).ok


def test_tokens_expire(sandbox, client):
    form = {"grant_type": "client_credentials"}
    assert client.post(sandbox.url + TOKEN, form, auth=("spile", "wrong")).status_code == 401
    token = client.post(sandbox.url + TOKEN, form, auth=("spile", "sandbox")).json()
    client.auth = None
    bearer = {"Authorization": f"Bearer {token['access_token']}"}
    assert client.ask(SALES, bearer).ok
    sandbox.advance(token["expires_in"])
    assert client.ask(SALES, bearer).status_code == 401


def test_another_client_has_no_data(client):
    del client.headers["sap-client"]
    assert client.rows(ORDERS) == []
    assert len(client.rows(f"{ORDERS}?sap-client=100")) == 400


def test_json_and_atom_carry_the_truth(sandbox, client):
    truth = sandbox.rows("A_Customer", text=True)
    rows = client.rows(CUSTOMERS)
    assert [r["Address"]["CityName"] for r in rows] == [t["Address_CityName"] for t in truth]
    assert rows[1]["ValidityStartDate"] == "/Date(-62135769600000)/"
    assert rows[1]["ValidityEndDate"] == "/Date(253402214400000)/"
    assert "'" in rows[-1]["Customer"]
    for row in rows:
        assert client.ask(row["__metadata"]["uri"]).json()["d"] == row

    reply = client.ask(CUSTOMERS, {"Accept": "*/*"})
    assert reply.headers["Content-Encoding"] == "gzip"
    names = ElementTree.fromstring(reply.content).findall(".//{*}CustomerName")
    assert [name.text for name in names] == [t["CustomerName"] for t in truth]


NEW_YEAR = datetime(2024, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (ORDERS, "SalesOrder gt '0000000100'", lambda r: r["SalesOrder"] > "0000000100"),
        (ORDERS, "not (TotalNetAmount ge 99.5M)", lambda r: r["TotalNetAmount"] < 99.5),
        (ORDERS, "LastChangeDate eq null", lambda r: r["LastChangeDate"] is None),
        (ORDERS, "ChangeCounter lt 9007199254740995L", lambda r: r["ChangeCounter"] < 2**53 + 3),
        (ORDERS, "substringof('''',SoldToParty)", lambda r: "'" in r["SoldToParty"]),
        (
            ORDERS,
            "LastChangeDateTime ge datetimeoffset'2024-01-01T01:00:00+01:00'",
            lambda r: r["LastChangeDateTime"] >= NEW_YEAR,
        ),
        (
            ITEMS,
            "SalesOrder gt '0000000007'"
            " or SalesOrder eq '0000000007' and SalesOrderItem gt '000010'",
            lambda r: (r["SalesOrder"], r["SalesOrderItem"]) > ("0000000007", "000010"),
        ),
        (
            f"{V4}/SalesOrder",
            "CreationDate lt 2024-01-01 and startswith(SoldToParty,'000')",
            lambda r: r["CreationDate"].year < 2024 and r["SoldToParty"].startswith("000"),
        ),
    ],
)
def test_filters(sandbox, client, path, text, expected):
    truth = sandbox.rows(path.rsplit("/", 1)[1])
    wanted = keys_of(filter(expected, truth))
    assert 0 < len(wanted) < len(truth)
    assert client.keys(path, filter=text) == wanted
    assert client.ask(f"{path}/$count", filter=text).text == str(len(wanted))


@pytest.mark.parametrize(
    ("path", "options", "status"),
    [
        (ORDERS, {"filter": "TotalNetAmount gt 1.5"}, 400),
        (ORDERS, {"filter": "SalesOrder eq 1"}, 400),
        (ORDERS, {"filter": "SalesOrder eq '12345678901'"}, 400),
        (ORDERS, {"filter": "CreationDate gt datetime'2023-02-30T00:00'"}, 400),
        (ORDERS, {"filter": "LastChangeDateTime gt datetime'2023-01-01T00:00'"}, 400),
        (ORDERS, {"filter": "(" * 500}, 400),
        (ORDERS, {"count": "true"}, 400),
        (ORDERS, {"top": "-1"}, 400),
        (ORDERS, {"select": "Nothing"}, 404),
        (f"{ORDERS}('0000000020')", {}, 404),
        (f"{SALES}/C_SalesOrdersSince", {}, 400),
        (f"{V2}/API_OUTBOUND_DELIVERY_SRV/A_OutbDeliveryHeader", {}, 403),
        (f"{V4}/SalesOrder", {"filter": "TotalNetAmount gt 1M"}, 400),
        (f"{C4C}/SalesOrderCollection", {"filter": "ID eq '1' or CurrencyCode eq 'EUR'"}, 400),
        (f"{C4C}/SalesOrderCollection", {"filter": "ETag eq null"}, 400),
        (f"{C4C}/SalesOrderCollection?$filter=ID+eq+'1'", {}, 400),
    ],
)
def test_refusals_have_saps_shape(client, path, options, status):
    reply = client.ask(path, **options)
    assert reply.status_code == status
    assert len(reply.json()["error"]["innererror"]["transactionid"]) == 32


def test_ordering_and_windows(sandbox, client):
    truth = sandbox.rows("A_SalesOrder")
    by_amount = sorted(truth, key=lambda row: -row["TotalNetAmount"])
    assert client.keys(orderby="TotalNetAmount desc", skip=3, top=9) == keys_of(by_amount[3:12])
    assert client.keys(orderby="SalesOrder desc", skip=1, top=2) == keys_of(truth[-2:-4:-1])
    [page] = client.pages(ORDERS, top=1, inlinecount="allpages", select="SalesOrder")
    assert (page["__count"], list(page["results"][0])) == ("400", ["__metadata", "SalesOrder"])


def test_a_view_and_a_function(sandbox, client):
    truth = sandbox.rows("A_SalesOrder")
    view = f"{SALES}/C_SalesOrdersSince(P_CreatedFrom=datetime'2024-01-01T00:00',P_Currency='EUR')"
    assert client.keys(f"{view}/Set") == keys_of(
        r for r in truth if r["CreationDate"].year >= 2024 and r["TransactionCurrency"] == "EUR"
    )
    buyer = next(row["SoldToParty"] for row in truth if row["SoldToParty"].isdigit())
    assert client.keys(f"{SALES}/GetCustomerOrders?Customer='{buyer}'") == keys_of(
        row for row in truth if row["SoldToParty"] == buyer
    )


def test_catalogs_lead_to_metadata_and_rows(client):
    v2 = client.rows("/sap/opu/odata/IWFND/CATALOGSERVICE;v=2/ServiceCollection")
    v4 = client.rows(
        "/sap/opu/odata4/iwfnd/config/default/iwfnd/catalog/0002/ServiceGroups",
        expand="DefaultSystem($expand=Services)",
    )
    listed = v2 + v4[-1]["DefaultSystem"]["Services"]
    roots = {urlsplit(service["ServiceUrl"]).path.rstrip("/") for service in listed}
    assert {SALES, DELIVERIES, V4} < roots
    for root in roots | {C4C}:
        schema = ElementTree.fromstring(client.ask(f"{root}/$metadata").content)
        first = schema.find(".//{*}EntitySet")
        kind = schema.find(f".//{{*}}EntityType[@Name='{first.get('EntityType').split('.')[-1]}']")
        [row] = client.rows(f"{root}/{first.get('Name')}", top=1)
        declared = {member.get("Name") for member in kind} - {None}
        assert row.keys() - {"__metadata"} == declared


def test_page_sizes_and_links():
    with Sandbox(orders=5100) as sandbox, Client(sandbox) as client:

        def sizes(path, **options):
            return [len(rows_of(page)) for page in client.pages(path, **options)]

        assert sizes(ORDERS, select="SalesOrder") == [5000, 100]
        assert ".invalid" in next(client.pages(ORDERS))["__next"]
        assert sizes(f"{V4}/SalesOrder", skip=4850) == [100, 100, 50]
        assert sizes(f"{V4}/SalesOrder", top=5050) == [5000, 50]
        assert sizes(f"{C4C}/SalesOrderCollection", top=2500) == [1000, 1000, 500]
        assert next(client.pages(f"{C4C}/SalesOrderCollection"))["__next"].endswith("token=1001")
        assert sizes(f"{C4C}/SalesOrderCollection", filter="ID eq '000000001*'") == [10]


def test_v4_quotes_numbers_on_request(client):
    [bare] = client.rows(f"{V4}/SalesOrder", top=1)
    client.headers["Accept"] = "application/json;IEEE754Compatible=true"
    [quoted] = client.rows(f"{V4}/SalesOrder", top=1)
    assert (bare["ChangeCounter"], quoted["ChangeCounter"]) == (2**53 + 1, str(2**53 + 1))
    assert bare["TotalNetAmount"] == Decimal(quoted["TotalNetAmount"])


def test_paging_faults(sandbox, client):
    truth = client.keys()
    sandbox.faults(page_cap=150, repeat_rows=2)
    assert client.keys() == truth[:150] + truth[148:300] + truth[298:]
    sandbox.faults(no_next_link=True, ignore_skip=True, ignore_filter=True)
    assert client.keys(skip=5, filter="SalesOrder eq ''") == truth[:150]
    sandbox.clear_faults()

    sandbox.faults(unordered=True, no_count=True)
    assert client.keys() != client.keys()
    assert sorted(client.keys()) == client.keys(orderby="SalesOrder") == truth
    assert client.ask(f"{ORDERS}/$count").status_code == 501
    sandbox.faults(timeout_above=10)
    assert [client.ask(ORDERS, top=top).status_code for top in (10, 11)] == [200, 504]


def test_alpha_keys_sort_unlike_their_bytes(sandbox, client):
    sandbox.faults(alpha_keys=True)
    assert client.keys(filter="SalesOrder gt '8'", orderby="SalesOrder", top=2) == ["9", "10"]
    assert sandbox.change(delete=["9"])["deleted"] == ["9"]


def test_schema_changes(sandbox, client):
    [old] = client.rows(ORDERS, top=1)
    sandbox.faults(add_column=True, drop_column=True, widen_column=True)
    [new] = client.rows(ORDERS, top=1)
    assert old.keys() ^ new.keys() == {"CustomerGroup", "PurchaseOrderByCustomer"}
    assert new["TotalNetAmount"] == old["TotalNetAmount"] + "00"


def test_transport_faults(sandbox, client):
    def outcome():
        try:
            reply = client.ask(ORDERS, top=5)
            return len(reply.json()["d"]["results"]) if reply.ok else reply.status_code
        except requests.RequestException as error:
            return type(error).__name__

    sandbox.faults(error_429=0.1, error_500=0.1, error_503=0.1, drop=0.1, cut=0.3)
    outcomes = Counter(outcome() for _ in range(100))
    broken = {"ConnectionError", "ChunkedEncodingError", "JSONDecodeError"}
    assert outcomes.keys() == {5, 429, 500, 503, *broken}
    assert sandbox.stats()["faults"] == 100 - outcomes[5]

    sandbox.clear_faults()
    sandbox.faults(fail_after_rows=8)
    assert [outcome() for _ in range(4)] == [5, 5, 500, 500]
    sandbox.faults(fail_after_rows=None, logon_page=True)
    reply = client.ask(ORDERS)
    assert (reply.status_code, reply.headers["sap-err-id"]) == (200, "ICFLOGONREQUIRED")


def test_churn_and_statistics(sandbox, client):
    sandbox.faults(churn={"every": 2, "insert": 3, "delete": 1})
    assert [client.ask(f"{ORDERS}/$count").text for _ in range(4)] == ["400", "402", "402", "404"]

    sandbox.reset_stats()
    sandbox.faults(churn=None, hold_after=0)
    with ThreadPoolExecutor(3) as pool:
        asked = pool.map(lambda _: Client(sandbox).ask(ORDERS, top=2), range(3))
        sandbox.release(once_held=3)
        list(asked)
    stats = sandbox.stats()
    assert (stats["requests"], stats["rows"], stats["peak_concurrent"]) == (3, 6, 3)
    assert stats["recent"] == [f"GET {ORDERS}?$top=2 200"] * 3


def amounts(rows):
    return {row["SalesOrder"]: Decimal(row["TotalNetAmount"]) for row in rows}


def test_odp_images_rebuild_the_source(sandbox, client):
    sandbox.faults(churn={"every": 1, "insert": 30, "update": 60, "delete": 20})
    initial, link = client.changes(FACTS)
    sandbox.clear_faults()
    delta, link = client.changes(link)
    images = {(row["ODQ_CHANGEMODE"], row["ODQ_ENTITYCNTR"]) for row in delta}
    assert images == {("C", "1"), ("U", "1"), ("U", "-1"), ("D", "0"), ("D", "-1")}

    copy = amounts(initial)
    for row in delta:
        if row["ODQ_CHANGEMODE"] == "D":
            del copy[row["SalesOrder"]]
        elif row["ODQ_ENTITYCNTR"] == "1":
            copy |= amounts([row])
        else:
            assert Decimal(row["TotalNetAmount"]) == -copy[row["SalesOrder"]]
    assert copy == amounts(sandbox.rows("A_SalesOrder"))
    assert client.changes(link) == ([], link)


def test_additive_images_sum_to_the_source(sandbox, client):
    sandbox.faults(odp_additive=True)
    items = f"{V2}/ZITEMS_ODP_SRV/FactsOfZITEMS"
    initial, link = client.changes(items, filter="ProductionPlant eq '1010'")
    sandbox.change(insert=20, update=50, delete=20)
    delta, _ = client.changes(link)
    assert ("U", "0") in {(row["ODQ_CHANGEMODE"], row["ODQ_ENTITYCNTR"]) for row in delta}
    truth = [row for row in sandbox.rows("A_SalesOrderItem") if row["ProductionPlant"] == "1010"]
    assert sum(Decimal(r["NetAmount"]) for r in initial + delta) == sum(
        r["NetAmount"] for r in truth
    )
    assert sum(int(row["ODQ_ENTITYCNTR"]) for row in initial + delta) == len(truth)


def test_odp_keeps_one_subscription(client):
    def call(prefix):
        [result] = client.ask(FACTS.replace("Facts", f"{prefix}Facts")).json()["d"].values()
        return result.get("SubscribedFlag", result.get("ResultFlag"))

    assert {row["ODQ_CHANGEMODE"] for row in client.rows(FACTS)} == {""}
    assert call("SubscribedTo") is False
    _, first = client.changes(FACTS)
    reply = client.ask(FACTS, TRACK)
    assert reply.headers["Preference-Applied"] == TRACK["Prefer"]
    assert client.ask(first).status_code == 400
    assert call("SubscribedTo") is call("TerminateDeltasFor") is True
    assert call("SubscribedTo") is False
    assert client.ask(reply.json()["d"]["__next"]).status_code == 400


def test_odp_tokens_are_listed_replayed_and_expire(sandbox, client):
    links = FACTS.replace("Facts", "DeltaLinksOfFacts")
    sandbox.faults(odp_no_delta_link=True)
    assert client.changes(FACTS)[1] is None
    [token] = client.rows(links)
    assert token["IsInitialLoad"]
    assert client.ask(links, orderby="CreatedAt").status_code == 400

    after = f"{links}('{token['DeltaToken']}')/ChangesAfter"
    sandbox.change(update=[1])
    first, _ = client.changes(after)
    sandbox.change(delete=[2])
    again, newest = client.changes(after)
    assert (len(first), again[:2], keys_of(again[2:])) == (2, first, ["0000000002"])
    feed = ElementTree.fromstring(client.ask(newest, {"Accept": "*/*"}).content)
    assert feed.find("{*}link[@rel='delta']").get("href") == newest

    sandbox.advance(25 * 3600)
    assert (client.ask(after).status_code, client.ask(newest).status_code) == (400, 200)
    sandbox.advance(32 * 86400)
    assert "expired" in client.ask(newest).text


def test_v4_delta_links(sandbox, client):
    initial, link = client.changes(f"{V4}/SalesOrder", select="SalesOrder,TotalNetAmount")
    sandbox.change(insert=100, update=100, delete=30)
    delta, link = client.changes(link)
    copy = amounts(initial)
    for row in delta:
        if row.get("@odata.context", "").endswith("/$deletedEntity"):
            del copy[row["id"].split("'")[1]]
        else:
            assert list(row) == ["SalesOrder", "TotalNetAmount"]
            copy |= amounts([row])
    assert (len(delta), copy) == (230, amounts(sandbox.rows("SalesOrder")))
    assert client.changes(link)[0] == []
    sandbox.advance(32 * 86400)
    assert client.ask(link).status_code == 410
    assert client.changes(f"{V4}/Customer")[1] is None


def test_prerendered_rows_equal_rendered_ones():
    with Sandbox(bench_rows=5200) as sandbox, Client(sandbox) as client:
        lines = f"{V2}/ZBENCH_SRV/Lines"
        reply = client.ask(lines)
        assert "Content-Encoding" not in reply.headers
        assert reply.json()["d"]["__next"].startswith(sandbox.url)
        assert 1300 < len(reply.content) / 5000 < 1500

        sliced = client.rows(lines, filter="ID gt '0000000100'")
        rendered = client.rows(lines, filter="ID gt '0000000100'", orderby="ID desc")
        for row in sliced + rendered:
            del row["__metadata"]
        assert (len(sliced), len(sliced[0])) == (5100, 40)
        assert sliced == rendered[::-1]
