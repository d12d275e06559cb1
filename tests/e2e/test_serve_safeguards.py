"""The console neither locks a user nor overwrites what it promised to keep."""

import pytest
from support.postgres_door import PostgresDoor
from support.server import Server

MODEL = {"tables": {"T": {"from": "erp.TCURX", "columns": {"Id": "CURRKEY"}}}}


def job(*tables, **more):
    return {"source": "ecc", "tables": {name: {"object": "TCURX"} for name in tables}} | more


@pytest.fixture
def server(project):
    with Server(project.folder) as running:
        yield running


@pytest.mark.parametrize("kind", ["source", "abap_source"])
def test_a_rejected_password_is_sent_again_only_when_asked(server, project, sandbox, kind):
    def tested(password=None, **more):
        typed = {"definition": getattr(sandbox, kind)(password=password)} if password else {}
        return server.post("sources/s/test", **typed, **more)

    server.post("sources/s", definition=getattr(sandbox, kind)(password="first-guess"))
    results = [tested(), tested(), tested("first-guess"), tested()]
    server.post("sources/s/search", 502)
    assert sandbox.stats()["failed_logons"] == 1
    assert all(result["rejected"] and "1 try has failed" in result["error"] for result in results)

    assert "2 tries have failed" in tested("second-guess")["error"]
    assert "2 tries have failed" in tested()["error"]
    assert sandbox.stats()["failed_logons"] == 2

    sandbox.set_password("first-guess")
    assert not tested()["ok"]
    assert tested(resend=True)["ok"]
    sandbox.set_password()
    assert "1 try has failed" in tested()["error"]
    assert "2 tries have failed" in project.spile("check", "s", code=77).stderr
    assert tested("sandbox")["ok"]


def test_a_block_that_names_no_secret_holds_back_any(server, project, sandbox):
    server.post("sources/s", definition=sandbox.source(password="first-guess"))
    server.post("sources/s/test")
    (block,) = project.folder.glob(".spile/logons/*.rejected")
    block.write_text("version: 1\naccount: user extract\nrejected: 2026-01-01T00:00:00Z\n")
    assert "1 try has failed" in server.post("sources/s/test")["error"]
    assert "2 tries have failed" in server.post("sources/s/test", resend=True)["error"]
    assert sandbox.stats()["failed_logons"] == 2


@pytest.fixture
def erp(server, sandbox):
    """The job `erp` has copied TCURX and `other`."""
    server.post("sources/ecc", definition=sandbox.abap_source())
    server.post("jobs/erp", definition=job("TCURX", "other"))
    assert server.run("erp")["status"] == "ok"


@pytest.mark.usefixtures("erp")
def test_a_removed_jobs_name_is_taken_only_when_asked(server, project):
    assert server.get("kept")["tables"] == []
    server.call("DELETE", "jobs/erp")
    (project.folder / ".spile/history.jsonl").unlink()
    assert "erp.TCURX" in server.post("jobs/erp", 409, definition=job("TCURX"))
    assert "erp.TCURX" in server.post("jobs/ERP", 409, definition=job("third"))
    assert "erp.TCURX" in server.post("models/erp", 409, definition=MODEL)
    assert [kept["table"] for kept in server.get("kept")["tables"]] == ["erp.TCURX", "erp.other"]
    server.post("jobs/erp_2", definition=job("TCURX"))
    server.post("jobs/erp", definition=job("TCURX"), take_over=True)


@pytest.mark.usefixtures("erp")
def test_so_is_a_removed_tables_or_models(server):
    server.put("jobs/erp", definition=job("TCURX"))
    assert "erp.other" in server.put("jobs/erp", 409, definition=job("TCURX", "Other"))
    server.put("jobs/erp", definition=job("TCURX", "third"))

    server.post("models/m", definition=MODEL)
    assert server.run("m")["status"] == "ok"
    server.put("models/m", definition={"tables": {"U": MODEL["tables"]["T"]}})
    assert "m.T" in server.put("models/m", 409, definition=MODEL)
    server.call("DELETE", "models/m")
    assert "m.T" in server.post("models/m", 409, definition=MODEL)

    server.post("destinations/second", definition={"type": "delta", "path": "second"})
    server.put("jobs/erp", definition=job("TCURX", destination="second"))
    assert "erp.TCURX" in server.put("jobs/erp", 409, definition=job("TCURX", destination="lake"))


@pytest.mark.usefixtures("erp")
def test_the_history_stands_in_for_a_destination_that_does_not_answer(server, project):
    server.call("DELETE", "jobs/erp")
    with PostgresDoor() as door:
        project.write({"destinations": {"lake": door.settings()}})
        assert "erp.TCURX" in server.post("jobs/erp", 409, definition=job("TCURX"))
        server.post("jobs/erp_2", definition=job("TCURX"))
        assert door.logons == 1
