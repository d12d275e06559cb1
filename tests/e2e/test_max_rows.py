"""`max_rows`: a trial reads little, and never passes for the whole table."""

import json

import pytest
from support.abap_pairings import PAIRINGS, Abap
from support.sandbox import Sandbox
from support.server import Server, until
from support.truth import assert_mirrors, orders


def trial(project, sandbox, source=None, **table):
    project.configure(sandbox.url, {"orders": orders(**table)}, **source or {})


def keys(project):
    return sorted(row["SalesOrder"] for row in project.read("orders"))


def all_keys(sandbox):
    return sorted(row["SalesOrder"] for row in sandbox.rows("A_SalesOrder", "SalesOrder"))


def position(project):
    return json.loads(project.spile("position", "show", "sales.orders", "--json").stdout)


def test_a_trial_stops_early_and_says_so(project, sandbox):
    trial(project, sandbox, max_rows=25)
    assert project.run("--dry-run")["orders"]["rows"] == 25
    sandbox.reset_stats()
    assert "`max_rows` ended the read at 25 rows" in project.spile("run").stderr
    assert keys(project) == all_keys(sandbox)[:25]
    assert sandbox.stats()["rows"] < 100
    assert position(project)["cut_at"] == 25 and position(project)["deletes_checked_at"] is None
    assert "no whole copy" in project.spile("status").stdout

    verified = project.spile("verify", code=3)
    assert "DIFFER" in verified.stdout and "`max_rows`" in verified.stderr
    project.spile("verify", "--rows", "--where", f"SalesOrder <= '{keys(project)[-1]}'")
    assert "`max_rows`" in project.spile("verify", "--repair", code=None).stderr
    assert len(keys(project)) == 25

    trial(project, sandbox, watermark="LastChangeDateTime")
    refused = project.spile("position", "set", "sales.orders", "2024-01-01", code=2)
    assert "`max_rows`" in refused.stderr
    project.run()
    assert_mirrors(project.read("orders"), sandbox)
    assert position(project)["cut_at"] is None


@pytest.mark.parametrize("faults", [{}, {"ignore_filter": True}, {"page_cap": 7}])
def test_it_counts_the_rows_that_match(project, sandbox, faults):
    sandbox.faults(**faults)
    wanted = all_keys(sandbox)[500:]
    trial(project, sandbox, max_rows=30, where=f"SalesOrder >= '{wanted[0]}'")
    project.run()
    assert keys(project) == wanted[:30]


def test_fewer_rows_than_allowed_must_be_all_there_are(project, sandbox):
    trial(project, sandbox, max_rows=1_000_000)
    assert "max_rows" not in project.spile("run").stderr
    assert_mirrors(project.read("orders"), sandbox)
    assert position(project)["cut_at"] is None
    sandbox.faults(page_cap=70, no_next_link=True, ignore_filter=True, ignore_skip=True)
    project.run(code=1)
    assert_mirrors(project.read("orders"), sandbox)


def test_rows_that_were_not_read_are_neither_lost_unasked_nor_deletes(project, sandbox):
    trial(project, sandbox)
    project.run()
    trial(project, sandbox, max_rows=1990)
    assert "--allow-mass-delete" in project.run(code=1)["orders"]["error"]
    assert_mirrors(project.read("orders"), sandbox)
    project.run("--allow-mass-delete")
    trial(project, sandbox, max_rows=10)
    project.run()
    assert keys(project) == all_keys(sandbox)[:10]
    assert not project.path("orders_deleted").exists()


@pytest.mark.parametrize("history", [{"deletes": "keep"}, {"write": "append"}])
def test_a_table_of_history_keeps_its_rows(project, sandbox, history):
    trial(project, sandbox, max_rows=20, **history)
    project.run()
    trial(project, sandbox, max_rows=10, **history)
    project.run()
    assert keys(project) == all_keys(sandbox)[:20]


def test_a_trial_resumes(project, sandbox):
    trial(project, sandbox, {"page_size": 100, "retries": 0}, max_rows=950)
    sandbox.faults(fail_after_rows=700, fail_status=503)
    project.run(code=1)
    sandbox.clear_faults()
    sandbox.reset_stats()
    project.run()
    assert keys(project) == all_keys(sandbox)[:950]
    assert sandbox.stats()["rows"] < 500


def test_an_unfinished_trial_is_not_taken_for_a_whole_read(project, sandbox):
    trial(project, sandbox, {"page_size": 100, "retries": 0}, max_rows=950)
    sandbox.faults(fail_after_rows=700, fail_status=503)
    project.run(code=1)
    sandbox.clear_faults()
    trial(project, sandbox)
    project.run()
    assert_mirrors(project.read("orders"), sandbox)


def test_a_cluster_reads_no_more(project, monkeypatch):
    monkeypatch.setenv("S4_PASSWORD", "sandbox")
    with Sandbox(orders=6000) as sandbox:
        trial(project, sandbox, {"password": "${env:S4_PASSWORD}"}, max_rows=40)
        project.spile("plan", "--workers", 2)
        project.spile("work", 1)
        project.spile("commit")
        assert keys(project) == all_keys(sandbox)[:40]
        assert sandbox.stats()["rows"] < 100
    assert position(project)["cut_at"] == 40


@pytest.mark.parametrize("pairing", PAIRINGS[1:3])
def test_an_abap_table(project, sandbox, pairing):
    abap = Abap(project, sandbox, pairing)
    assert abap.copy("VBAP", table={"max_rows": 30, "where": "POSNR = '000020'"})["read"] == 30
    copied = {(row["VBELN"], row["POSNR"]) for row in project.read("t")}
    truth = {(row["VBELN"], row["POSNR"]) for row in sandbox.rows("VBAP", "VBELN", "POSNR")}
    assert len(copied) == 30 and copied < {key for key in truth if key[1] == "000020"}
    assert sandbox.stats()["rows"] < 500


def test_ariba_spends_no_job_on_rows_that_are_not_wanted(project, sandbox):
    sandbox.faults(ariba_second_ms=0, ariba_job_records=100, ariba_file_records=50)
    table = {"object": "RequestFactSystemView", "from": "2022-01-01", "max_rows": 120}
    job = {"source": "buying", "tables": {"t": table}}
    project.write({"sources": {"buying": sandbox.ariba_source()}, "jobs": {"sales": job}})
    project.run()
    assert len(project.read("t")) == 120
    assert sandbox.stats()["ariba"]["submissions"] == 2


def test_it_is_only_for_full_reads(project, sandbox):
    trial(project, sandbox, max_rows=5, watermark="LastChangeDateTime")
    assert "'max_rows' is only for `mode: full`" in project.spile("run", code=2).stderr
    trial(project, sandbox, max_rows=0)
    assert "from 1 to" in project.spile("run", code=2).stderr


def test_the_console_takes_a_trial_and_shows_it_as_one(project, sandbox):
    with Server(project.folder) as server:
        server.post("sources/s4", definition=sandbox.source())
        server.post("jobs/sales", definition={"source": "s4", "tables": {"o": orders(max_rows=5)}})
        server.run("sales")
        assert until(lambda: server.table("sales.o")["cut_at"]) == 5
