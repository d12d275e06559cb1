"""A load that the mass-delete guard or a lost race stopped is kept, and reused only when safe."""

import pytest
from deltalake import DeltaTable
from support.truth import assert_mirrors, orders

RESUMED = "resuming an unfinished load"
RELOADS = {"full": ({}, []), "reload": ({"watermark": "LastChangeDateTime"}, ["--full"])}


def stop_at_the_guard(project, sandbox, kind):
    table, flags = RELOADS[kind]
    project.configure(sandbox.url, {"orders": orders(**table)})
    project.run()
    sandbox.change(delete=500)
    assert "--allow-mass-delete" in project.run(*flags, code=1)["orders"]["error"]
    assert project.saved_rows() == 1500
    return flags


@pytest.mark.parametrize("kind", RELOADS)
def test_consent_commits_the_rows_that_were_read(project, sandbox, kind):
    flags = stop_at_the_guard(project, sandbox, kind)
    assert "resumes" not in project.spile("status").stdout
    assert RESUMED in project.spile("run", "--allow-mass-delete", *flags).stderr
    assert_mirrors(project.read("orders"), sandbox)
    assert len(project.read("orders_deleted")) == 500


@pytest.mark.parametrize("kind", RELOADS)
def test_without_consent_the_source_is_read_again(project, sandbox, kind):
    flags = stop_at_the_guard(project, sandbox, kind)
    assert RESUMED not in project.spile("run", *flags, code=1).stderr
    parts = list(project.path("orders").glob("*.parquet"))
    assert len(parts) == len(DeltaTable(project.path("orders")).file_uris()) + 1


@pytest.mark.parametrize("kind", RELOADS)
def test_consent_does_not_reuse_a_load_once_rows_are_back(project, sandbox, kind):
    flags = stop_at_the_guard(project, sandbox, kind)
    sandbox.change(insert=100)
    assert RESUMED not in project.spile("run", "--allow-mass-delete", *flags).stderr
    assert_mirrors(project.read("orders"), sandbox)


def test_a_load_that_lost_a_race_is_reused_while_the_position_holds(project, sandbox):
    project.configure(sandbox.url, {"orders": orders()})
    project.run()
    sandbox.change(update=5)
    sandbox.hold("$count")
    loser = project.start("run")
    sandbox.await_held()
    DeltaTable(project.path("orders")).delete("\"SalesOrder\" = '0000000001'")
    sandbox.release()
    assert loser.wait() == 1
    assert RESUMED in project.spile("run").stderr
    assert_mirrors(project.read("orders"), sandbox)
