"""An error's remedy is a command on the command line, and a field in the API."""

import pytest
from support.server import Server, until
from support.truth import assert_mirrors, orders


def configure(project, sandbox, **table):
    tables = {"orders": orders(watermark="LastChangeDateTime", **table)}
    job = {"source": "s4", "tables": tables}
    project.write({"sources": {"s4": sandbox.source()}, "jobs": {"sales": job}})


@pytest.fixture
def server(project, sandbox):
    configure(project, sandbox, columns=["LastChangeDateTime"], large_rows=10)
    project.run()
    with Server(project.folder) as running:
        yield running


def test_the_command_line_names_the_command_and_the_api_the_remedy(server, project, sandbox):
    configure(project, sandbox, where="SalesOrder > '0000000005'")
    advice = "reload it with `spile run --full sales.orders`"
    assert project.run(code=1)["orders"]["error"].endswith(advice)
    assert advice in project.spile("history").stdout
    assert advice in project.spile("status").stdout
    until(lambda: advice in server.log())
    until(lambda: server.table("sales.orders")["remedy"] == "reload")
    for failure in server.get("history")["runs"][0], server.run("sales")["tables"][0]:
        assert failure["remedy"] == "reload" and failure["error"].endswith("reload it")
    assert server.run("sales", full=True)["tables"][0]["remedy"] is None
    assert server.table("sales.orders")["remedy"] is None


def test_a_load_that_the_guard_stopped_is_not_read_again(server, project, sandbox):
    sandbox.change(delete=len(project.read("orders")) // 2)
    stopped = server.run("sales", full=True)
    assert stopped["tables"][0]["remedy"] == "allow_mass_delete"
    assert server.get("history")["runs"][0]["full"]
    allowed = server.run(**stopped["request"] | {"allow_mass_delete": True})["tables"][0]
    assert allowed["status"] == "ok" and any("resum" in note for note in allowed["notes"])
    assert_mirrors(project.read("orders"), sandbox)


def test_a_run_can_reset_the_position_of_named_tables(server):
    assert "needs 'tables'" in server.post("runs", 400, job="sales", reset_position=True)
    run = server.run("sales", tables=["sales.orders"], reset_position=True)
    assert run["tables"][0]["report"]["how"] == "full"


def test_a_run_can_backfill(server, project, sandbox):
    configure(project, sandbox, columns=["LastChangeDateTime", "SoldToParty"], large_rows=10)
    server.run("sales")
    assert server.table("sales.orders")["awaiting_backfill"] == ["SoldToParty"]
    server.run("sales", backfill=True)
    assert server.table("sales.orders")["awaiting_backfill"] == []
    assert_mirrors(project.read("orders"), sandbox)
