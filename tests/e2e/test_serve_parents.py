"""The headers that the console may propose: those that are known, and none that merely fit."""

import pytest
from support.odata_server import edmx, page
from support.server import Server

C4C = "/sap/c4c/odata/v1/c4codataapi"


@pytest.fixture
def server(project):
    with Server(project.folder) as running:
        yield running


def parents(server, name):
    described = server.post("sources/s/describe", object=name)
    return {parent["object"].split(".")[-1]: parent["join"] for parent in described["parents"]}


def scripted(server, service, metadata):
    service.serve(metadata, page([]))
    server.post("sources/s", definition={"type": "odata", "url": service.url})


def test_each_sap_item_table_has_its_own_header(server, sandbox):
    server.post("sources/s", definition=sandbox.abap_source())
    for header, item in [("VBAK", "VBAP"), ("LIKP", "LIPS"), ("VBRK", "VBRP")]:
        assert parents(server, item) == {header: ["VBELN"]}
        assert parents(server, header) == {}
    assert parents(server, "KNVV") == {}


def test_c4c_items_follow_the_join_that_is_proposed(server, project, sandbox):
    server.post("sources/s", definition=sandbox.source(C4C, type="c4c", client=None))
    join = parents(server, "SalesOrderItemCollection")["SalesOrderCollection"]
    assert join == {"ParentObjectID": "ObjectID"}
    assert parents(server, "SalesOrderCollection") == {}
    items = {"watermark": {"parent": "SalesOrderCollection", "join": join}}
    orders = {"watermark": "EntityLastChangedOn"}
    tables = {"SalesOrderCollection": orders, "SalesOrderItemCollection": items}
    saved = server.post("jobs/sales", definition={"source": "s", "tables": tables})
    assert saved["definition"]["tables"] == tables
    project.run()
    sandbox.change(update=20)
    assert project.run()["SalesOrderItemCollection"]["updated"] > 0
    project.spile("verify", "--rows")


def leading_to_s(name, key, held_in=None, cascade=False):
    """The type and the set of something that leads to many rows of S."""
    rule = '<OnDelete Action="Cascade"/>' if cascade else ""
    constraint = f"""<ReferentialConstraint>
      <Principal Role="One"><PropertyRef Name="{key}"/></Principal>
      <Dependent Role="Many"><PropertyRef Name="{held_in}"/></Dependent></ReferentialConstraint>"""
    types = f"""<EntityType Name="{name}"><Key><PropertyRef Name="{key}"/></Key>
      <Property Name="{key}" Type="Edm.String"/>
      <NavigationProperty Name="to" Relationship="N.{name}S" FromRole="One" ToRole="Many"/>
      </EntityType><Association Name="{name}S">
      <End Type="N.{name}" Multiplicity="1" Role="One">{rule}</End>
      <End Type="N.T" Multiplicity="*" Role="Many"/>{constraint if held_in else ""}</Association>"""
    return types, f'<EntitySet Name="{name}" EntityType="N.{name}"/>'


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([("Head", "A")], {"Head": ["A"]}),
        ([("Head", "Id", "A"), ("Customer", "C", "C")], {"Head": {"A": "Id"}}),
        ([("Head", "Id", "C", True)], {"Head": {"C": "Id"}}),
        ([("Customer", "A", "C")], {}),
        ([("Material", "A"), ("Plant", "B")], {}),
        ([("Material", "A", "A", True), ("Plant", "B", "B")], {"Material": ["A"]}),
    ],
)
def test_a_services_metadata_names_the_header(server, service, others, expected):
    types, entries = map("".join, zip(*(leading_to_s(*other) for other in others), strict=True))
    columns = dict.fromkeys("ABC", "String")
    scripted(server, service, edmx(columns, key="AB", types=types, entries=entries))
    assert parents(server, "S") == expected


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (
            "c4c_c4codata",
            {
                "OpportunityItemCollection": {"OpportunityCollection"},
                "ContractItemPartyCollection": {"ContractItemCollection"},
                "OpportunityCollection": set(),
            },
        ),
        ("s4_sales_order", {"A_SalesOrderItem": {"A_SalesOrder"}, "A_SalesOrder": set()}),
        ("gwsample_basic", {"SalesOrderLineItemSet": {"SalesOrderSet"}, "SalesOrderSet": set()}),
        ("s4_v4_variable_scale", {"SalesOrderItem": {"SalesOrderManage"}, "Plant": set()}),
    ],
)
def test_the_headers_of_real_services(server, service, samples, file, expected):
    scripted(server, service, (samples / f"odata/{file}.edmx").read_text())
    assert {name: set(parents(server, name)) for name in expected} == expected
