"""Usage, and the commands that explore a source."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

ORDER_SET = "API_SALES_ORDER_SRV.A_SalesOrder"
COMMANDS = (
    "demo init check list describe add lookup run verify sql status history position maintain"
)


@pytest.fixture
def connected(project, sandbox):
    project.configure(sandbox.url, {"orders": {"object": ORDER_SET}})
    return project


def as_json(project, *args, code=0):
    return json.loads(project.spile(*args, "--json", code=code).stdout)


def test_every_command_has_help_with_examples(project):
    overview = project.spile("--help").stdout
    for command in [*COMMANDS.split(), "position set"]:
        assert f"  {command.split()[0]} " in overview
        examples = project.spile(*command.split(), "--help").stdout.split("EXAMPLES:")[1]
        assert f"spile {command}" in examples
    assert project.spile(code=2).stderr.strip() == overview.strip()
    assert re.fullmatch(r"spile \d+\.\d+\.\d+\n", project.spile("--version").stdout)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rnu", "did you mean run?"),
        ("run --ful", "did you mean --full?"),
        ("run slaes", "did you mean sales?"),
        ("run sales.odrers", "did you mean sales.orders?"),
        ("run orders", "did you mean sales.orders?"),
        ("position shwo sales.orders", "did you mean show?"),
        ("position show sales", "name one table"),
        ("list s5", "did you mean s4?"),
        ("list s4 --format cvs", "did you mean csv?"),
        ("list s4 --format csv --json", "contradicts"),
        ("describe s4", "OBJECT is required"),
        ("describe s4 X --param P", "NAME=VALUE"),
        ("sql SELECT 1", "needs quotes"),
        ("status --max-age soon", "a duration"),
        ("history --limit 0", "--limit"),
        ("verify --by Plant", "--sum"),
        ("maintain --retain 6d", "--force"),
    ],
)
def test_bad_usage_is_named(project, words, message):
    project.configure("http://127.0.0.1:1", {"orders": {}})
    done = project.spile(*words.split(), code=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_the_project_may_be_named_before_or_after_the_command(project):
    project.spile("init", "--project", "erp")
    before = project.spile("--project", "erp", "status").stdout
    assert "sales.A_SalesOrder" in before
    assert project.spile("status", "--project", "erp").stdout == before


def test_check_lifts_the_block_after_a_rejected_logon(connected, sandbox):
    sandbox.set_password("changed")
    [failed] = as_json(connected, "check", code=77)["sources"]
    assert (failed["source"], failed["status"]) == ("s4", "failed")
    assert failed["passed"][0]["step"] == "settings"
    sandbox.set_password()
    connected.run(code=77)
    assert "s4: ok" in connected.spile("check", "s4").stdout
    connected.run()


def test_list_finds_services_and_their_sets(connected):
    services = {row["name"]: row["kind"] for row in as_json(connected, "list", "s4")}
    assert services["API_SALES_ORDER_SRV"] == "service (v2)"
    sets = connected.spile("list", "s4", "API_SALES_ORDER_SRV.*", "--format", "csv").stdout
    assert sets.startswith("name,kind,label\n")
    assert f"\n{ORDER_SET},entity set," in sets


def test_describe_shows_key_types_and_watermarks(connected):
    described = as_json(connected, "describe", "s4", ORDER_SET)
    assert described["key"] == ["SalesOrder"]
    marks = described["watermarks"]
    assert marks.index("LastChangeDateTime") < marks.index("CreationDate")
    types = {column["name"]: column["type"] for column in described["columns"]}
    assert types["TotalNetAmount"] == "decimal(16,3)"
    shown = connected.spile("describe", "s4", ORDER_SET).stdout
    assert re.search(r"^SalesOrder +string +Edm.String +key", shown, re.M)
    assert "\n  LastChangeDateTime\n" in shown


def test_lookup_reads_the_live_source(connected, sandbox):
    euros = [row for row in sandbox.rows("A_SalesOrder") if row["TransactionCurrency"] == "EUR"]
    rest = f"FROM {ORDER_SET} WHERE TransactionCurrency = 'EUR'"
    assert as_json(connected, "lookup", "s4", f"SELECT count(*) {rest}") == [{"count": len(euros)}]

    select = f"SELECT TotalNetAmount, CreationDate {rest} ORDER BY SalesOrder DESC LIMIT 3"
    wanted = [
        {name: str(row[name]) for name in ("TotalNetAmount", "CreationDate")}
        for row in euros[:-4:-1]
    ]
    assert as_json(connected, "lookup", "s4", select) == wanted
    assert as_json(connected, "lookup", "s4", select, "--first-row") == wanted[:1]
    assert not (connected.folder / "lake").exists()


def test_lookup_passes_parameters(connected, sandbox):
    orders = sandbox.rows("A_SalesOrder")
    customer = orders[0]["SoldToParty"]
    select = "SELECT SalesOrder FROM API_SALES_ORDER_SRV.GetCustomerOrders"
    found = as_json(connected, "lookup", "s4", "--param", f"Customer={customer}", select)
    assert found == [
        {"SalesOrder": o["SalesOrder"]} for o in orders if o["SoldToParty"] == customer
    ]


class ImpossibleDate(BaseHTTPRequestHandler):
    """A service of one row, whose date no calendar has."""

    METADATA = """<edmx:Edmx Version="4.0" xmlns:edmx="http://docs.oasis-open.org/odata/ns/edmx">
      <edmx:DataServices><Schema Namespace="n" xmlns="http://docs.oasis-open.org/odata/ns/edm">
        <EntityType Name="T"><Key><PropertyRef Name="Id"/></Key>
          <Property Name="Id" Type="Edm.String"/><Property Name="Due" Type="Edm.Date"/>
        </EntityType>
        <EntityContainer Name="C"><EntitySet Name="Bills" EntityType="n.T"/></EntityContainer>
      </Schema></edmx:DataServices></edmx:Edmx>"""
    PAGE = '{"value": [{"Id": "1", "Due": "2023-02-30"}]}'

    def do_GET(self):
        metadata = "metadata" in self.path
        self.send_response(200)
        self.send_header("Content-Type", "application/xml" if metadata else "application/json")
        self.end_headers()
        self.wfile.write((self.METADATA if metadata else self.PAGE).encode())


def test_lookup_shows_a_rescued_date(project):
    with HTTPServer(("127.0.0.1", 0), ImpossibleDate) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        project.configure(f"http://127.0.0.1:{server.server_port}/bills", {})
        [row] = as_json(project, "lookup", "s4", "SELECT * FROM Bills LIMIT 1")
        server.shutdown()
    assert row["Due"] is None
    assert json.loads(row["_rescued"]) == {"Due": "2023-02-30"}
