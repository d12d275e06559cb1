"""What every source promises, as far as reading alone can show it.

It runs on the sandbox, and on the system that SPILE_LIVE_SAP names: docs/how-to/live-tests.md.
"""

import json

import polars
import pytest
from support.destinations.live import given
from support.sandbox import V2, Sandbox

SYSTEMS = ["odata", "addon", "read_table", *(["live"] if given("SAP") else [])]


@pytest.fixture(params=SYSTEMS)
def copy(request, project):
    """Copies the table under a name, with more settings, and returns its rows."""
    with Sandbox(orders=60) as sandbox:
        system = {
            "odata": {
                "source": sandbox.source(f"{V2}/API_SALES_ORDER_SRV"),
                "table": "A_SalesOrder",
            },
            "addon": {"source": sandbox.abap_source(), "table": "VBAP"},
            "read_table": {"source": sandbox.abap_source(reader="read_table"), "table": "VBAP"},
            "live": given("SAP"),
        }[request.param]

        def run(name, source=None, **table):
            job = {"source": "sap", "tables": {name: {"object": system["table"]} | table}}
            sources = {"sap": system["source"] | (source or {})}
            project.write({"sources": sources, "jobs": {"sales": job}})
            project.run()
            rows = polars.read_delta(str(project.path(name)))
            return rows.sort(rows.columns)

        yield run


def key_of(project, table):
    log = min(project.path(table).glob("_delta_log/*.json")).read_text().splitlines()
    [metadata] = (line["metaData"] for line in map(json.loads, log) if "metaData" in line)
    return metadata["configuration"]["spile.key"].split(",")


def test_a_copy_has_each_key_once_and_is_verified(project, copy):
    rows = copy("whole")
    assert len(rows) > 20, "name a table with more rows"
    assert rows.select(key_of(project, "whole")).is_unique().all()
    project.spile("check", "sap")
    project.spile("verify", "--rows")


def test_small_pages_give_the_same_rows(copy):
    rows = copy("whole")
    assert copy("paged", {"page_size": len(rows) // 7 + 1}).equals(rows)


def test_a_condition_loses_no_row(project, copy):
    rows = copy("whole")
    column = max(key_of(project, "whole"), key=lambda name: rows[name].n_unique())
    middle = rows[column].sort()[len(rows) // 2]
    literal = "'{}'".format(str(middle).replace("'", "''"))
    halves = [
        copy(name, where=f"{column} {sign} {literal}")
        for name, sign in (("low", "<"), ("high", ">="))
    ]
    assert all(len(half) > 0 for half in halves)
    assert polars.concat(halves).sort(rows.columns).equals(rows)
