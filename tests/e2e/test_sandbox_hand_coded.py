"""The sandbox's hand-coded services make the mistakes that docs/reference/sandbox.md describes."""

import pytest
from test_sandbox import ORDERS, SALES, Client

LIST = "SalesOrder eq '0000000002' or SalesOrder eq '0000000004'"
RANGE = "SalesOrder ge '0000000002' and SalesOrder le '0000000004'"


@pytest.mark.parametrize(
    ("faults", "condition", "numbers"),
    [
        ({"only_of_or": "first"}, LIST, [2]),
        ({"only_of_or": "last"}, LIST, [4]),
        ({"only_of_and": "last"}, RANGE, [1, 2, 3, 4]),
        ({"run_as": {"ge": "eq"}}, RANGE, [2]),
        ({"run_as": {"ge": "gt", "le": "lt"}}, RANGE, [3]),
        ({"up_to_rows": 2}, RANGE, [2, 3]),
        ({"required_filter": "SoldToParty"}, RANGE, []),
        ({"required_filter": "SalesOrder", "unfilterable": "SalesOrder"}, RANGE, [2, 3, 4]),
        ({"no_null_test": True}, "LastChangeDate eq null", []),
    ],
    ids=str,
)
def test_rows_and_count_share_the_mistake(sandbox, faults, condition, numbers):
    sandbox.faults(**faults)
    with Client(sandbox) as client:
        assert list(map(int, client.keys(filter=condition))) == numbers
        assert client.ask(f"{ORDERS}/$count", filter=condition).json() == len(numbers)


def test_dumps_losses_and_metadata(sandbox):
    sandbox.faults(dump_on_key_range=True, sort_loses=10, unfilterable="SoldToParty,CreationDate")
    with Client(sandbox) as client:
        assert client.ask(ORDERS, filter=RANGE).status_code == 500
        assert client.ask(ORDERS, filter=LIST).ok
        assert (len(client.keys()), len(client.keys(orderby="SalesOrder"))) == (2000, 1800)
        metadata = client.ask(f"{SALES}/$metadata").text
        assert '"SoldToParty" Type="Edm.String" MaxLength="10" sap:filterable="false"' in metadata
