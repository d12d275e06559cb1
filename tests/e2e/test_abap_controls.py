"""The Basis team's controls: in the real ABAP code, and as spile meets them."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from support.abap_pairings import Abap
from support.abap_server import HTTP_DOOR, RFC_DOOR, AbapServer, AddOnError
from support.sandbox import Sandbox
from support.server import until

ITEMS = "/ACME/ITEMS"
COUNT = ("count", ("object", ITEMS))
CDS_TABLES = ["DD10B", "DDLDEPENDENCY", "DDDDLSRCT"]


@pytest.fixture(scope="module")
def system():
    with AbapServer() as server:
        yield server


@pytest.fixture
def sap(system):
    system.set_variables()
    system.services()
    return system


@pytest.fixture(params=["addon-http", "addon-rfc"])
def abap(request, project):
    with Sandbox(orders=2000) as sandbox:
        yield Abap(project, sandbox, request.param)


def configure(project, sap, **settings):
    jobs = {"sales": {"source": "ecc", "tables": {"t": {"object": ITEMS}}}}
    project.write({"sources": {"ecc": sap.source(**settings)}, "jobs": jobs})


def test_nothing_is_locked_or_written_unless_it_is_turned_on(sap):
    assert len(sap.read(ITEMS, limit=100)) == 300
    assert sap.services() == {"taken": [], "saved": [], "held": [], "unsaved": 0}


@pytest.mark.parametrize("door", [HTTP_DOOR, RFC_DOOR])
def test_the_off_switch_refuses_every_request(sap, door):
    sap.set_variables(ZSPILE_OFF="Upgrade until noon")
    sap.trace()
    for request in [("hello",), COUNT, ("nonsense",)]:
        with pytest.raises(
            AddOnError, match=r"switched_off: .*'Upgrade until noon' for ZSPILE_OFF"
        ):
            sap.ask(*request, door=door)
    assert sap.trace() == []
    sap.set_variables(ZSPILE_OFF="")
    assert sap.ask(*COUNT, door=door).count == 300


@pytest.mark.parametrize("name", ["MAX_CALLS", "MAX_SECONDS", "MIN_FREE", "LOG_DAYS"])
@pytest.mark.parametrize("value", ["four", "-1", "2.5", "10000"])
def test_a_mistyped_limit_does_not_pass_for_none(sap, name, value):
    sap.set_variables(**{f"ZSPILE_{name}": value})
    with pytest.raises(AddOnError, match=f"bad_setting: .*'{value}'.* ZSPILE_{name} in .*STVARV"):
        sap.ask(*COUNT)


def test_each_call_takes_a_free_slot_and_gives_it_back(sap):
    sap.set_variables(ZSPILE_MAX_CALLS="2")
    sap.services(foreignLocks=["ZSPILE_CALLS 1"])
    assert sap.ask(*COUNT).count == 300
    with pytest.raises(AddOnError, match="not_authorized"):
        sap.ask("count", ("object", "PA0008"))
    record = sap.services(foreignLocks=["ZSPILE_CALLS 1", "ZSPILE_CALLS 2"])
    assert (record["taken"], record["held"]) == (["ZSPILE_CALLS 2"] * 2, [])

    sap.trace()
    with pytest.raises(AddOnError, match=r"busy: All 2 calls .*SM12"):
        sap.ask(*COUNT)
    assert sap.trace() == []
    assert sap.ask("hello").all("limits") == [["2", "0", "0", "0"]]


@pytest.mark.parametrize(("free", "served"), [(0, False), (2, False), (3, True)])
def test_work_processes_are_kept_free(sap, free, served):
    sap.set_variables(ZSPILE_MIN_FREE="3", ZSPILE_SERVER_GROUP="batch")
    sap.services(freeProcesses=free, serverGroups=["batch"])
    for _ in range(2):  # The second call finds its session initialised.
        if served:
            assert sap.ask(*COUNT).count == 300
        else:
            with pytest.raises(AddOnError, match=r"busy: Fewer than 3 .*SM66"):
                sap.ask(*COUNT)


def test_an_unknown_server_group_is_named(sap):
    sap.set_variables(ZSPILE_MIN_FREE="3", ZSPILE_SERVER_GROUP="bach")
    with pytest.raises(AddOnError, match=r"bad_setting: .*'bach'.*RZ12"):
        sap.ask(*COUNT)


def test_a_spent_budget_ends_a_page_where_the_next_can_go_on(sap):
    whole = sap.read(ITEMS)
    after = ("after", "0080000010", "000010")
    page = ("object", ITEMS), ("columns", "POSNR"), ("limit", 999), after
    sap.services(seconds=6)
    assert sap.ask("read", *page).count == 269

    sap.set_variables(ZSPILE_MAX_SECONDS="5")
    sap.trace()
    reply = sap.ask("read", *page)
    assert (reply.count, reply.more, len(sap.trace())) == (2, True, 1)
    assert reply.all("last") == [["0080000010", "000030"]]
    assert 6000 <= int(reply.all("late")[0][0]) < 9000
    assert sap.read(ITEMS, limit=7) == whole
    cut = sap.ask("boundary", ("object", ITEMS), ("limit", 999), after)
    assert (cut.count, cut.more, cut.all("last")) == (2, True, reply.all("last"))

    sap.services(seconds=1)
    reply = sap.ask("read", *page)
    assert (reply.count, reply.all("late")) == (269, [])


def test_the_log_records_each_request_without_its_values(sap):
    sap.set_variables(ZSPILE_LOG_DAYS="30")
    sap.read(ITEMS, ("where", "eq", "VBELN", "0080000007"))
    for request in [
        [("object", "pa0008")],
        [("object", ITEMS), ("where", "eq", "WERKS", "SECRET")],
    ]:
        with pytest.raises(AddOnError):
            sap.ask("count", *request)
    record = sap.services()
    entries = [(e["type"], e["id"], re.sub(r"\d+ ms$", "", e["text"])) for e in record["saved"]]
    assert entries == [
        ("S", ITEMS, f"read {ITEMS}: count 3, "),
        ("E", "PA0008", "count PA0008: not_authorized, "),
        ("E", ITEMS, f"count {ITEMS}: bad_request, "),
    ]
    expires = datetime.strptime(record["saved"][0]["expires"], "%Y%m%d").replace(tzinfo=UTC)
    assert timedelta(days=28) < expires - datetime.now(UTC) <= timedelta(days=30)
    assert record["unsaved"] == 0


def test_no_row_leaves_while_the_log_cannot_be_written(sap):
    sap.set_variables(ZSPILE_LOG_DAYS="30")
    sap.services(logObjects=[])
    with pytest.raises(AddOnError, match=r"bad_setting: .*object ZSPILE in transaction SLG0"):
        sap.read(ITEMS)


@pytest.mark.parametrize("lacks", [[name] for name in CDS_TABLES] + [CDS_TABLES])
def test_a_system_may_lack_the_tables_of_the_cds_dictionary(sap, lacks):
    with sap.being(release="740", lacks=lacks):
        found = sap.ask("search", ("pattern", "%deliver%"), ("limit", 99)).all("object")
        assert {ITEMS, "ZV_PLANTS"} <= {name for name, *_ in found}
        assert sap.ask(*COUNT).count == 300
        if "DDLDEPENDENCY" in lacks:
            with pytest.raises(AddOnError, match="unknown_object"):
                sap.read("ZI_ENTITY")
        else:
            assert len(sap.read("ZI_ENTITY")) == 2


def test_spile_copies_under_all_controls_at_once(project, sap):
    limits = {"MAX_CALLS": "2", "MAX_SECONDS": "5", "MIN_FREE": "3", "LOG_DAYS": "30"}
    sap.set_variables(**{f"ZSPILE_{name}": value for name, value in limits.items()})
    sap.services(seconds=6)
    configure(project, sap, page_size=40)
    shown = "at most 2 parallel calls, 5s for each call, keeps 3 work processes free, logs calls"
    assert shown in project.spile("check").stdout
    project.run()
    copied = sorted((row["VBELN"], row["POSNR"]) for row in project.read("t"))
    assert copied == [(row["VBELN"], row["POSNR"]) for row in sap.tables[ITEMS].in_client()]
    project.spile("verify", "--rows")
    assert sap.services()["held"] == []


def test_spile_names_the_setting_that_stops_it(project, sap):
    configure(project, sap)
    sap.set_variables(ZSPILE_MAX_CALLS="two")
    error = project.run(code=1)["t"]["error"]
    assert "change 'two' to a number" in error and "read_table" not in error
    sap.set_variables(ZSPILE_OFF="Upgrade until noon")
    error = project.run(code=75)["t"]["error"]
    assert "'Upgrade until noon' for ZSPILE_OFF in transaction STVARV" in error


def test_spile_keeps_to_the_cap_on_parallel_calls(abap):
    tables = {name: {} for name in ["VBAK", "VBAP", "LIKP", "LIPS"]}
    abap.configure(tables, page_size=500, limits={"connections": 4})
    abap.sandbox.faults(latency_ms=20, basis={"max_calls": 2})
    abap.project.run()
    assert abap.sandbox.stats()["peak_concurrent"] == 2
    abap.assert_mirrors("LIPS")


def test_spile_waits_while_sap_is_busy(abap):
    abap.configure({"VBAK": {}})
    abap.sandbox.faults(basis={"busy": 1.0})
    with ThreadPoolExecutor() as pool:
        run = pool.submit(abap.project.spile, "run")
        until(lambda: len(abap.calls(" describe ")) >= 3)
        abap.sandbox.clear_faults()
        assert "SAP is busy, so spile waits" in run.result().stderr
    assert len(abap.calls(" describe ")) <= 5
    abap.assert_mirrors("VBAK")


def test_spile_gives_up_for_now_if_sap_stays_busy(abap):
    abap.configure(
        {name: {} for name in ["VBAK", "VBAP", "LIKP", "LIPS"]},
        timeout="2s",
        limits={"connections": 1},
    )
    abap.sandbox.faults(basis={"busy": 1.0})
    for entry in abap.project.run(code=75).values():
        assert "SM66" in entry["error"] and "run again later" in entry["error"]
    # Only the first table waits.
    assert len(abap.calls(" describe ")) <= 5 + 3


def test_a_run_that_is_switched_off_leaves_the_table_and_the_next_finishes(abap):
    abap.configure({"VBAP": {}}, page_size=200, limits={"connections": 1})
    abap.sandbox.hold(after=8)
    process = abap.project.start("run", "--json")
    abap.sandbox.await_held()
    abap.sandbox.faults(basis={"off": True})
    abap.sandbox.release()
    assert "ZSPILE_OFF" in json.loads(process.communicate()[0])["tables"][0]["error"]
    assert process.returncode == 75
    assert not abap.project.path("VBAP").joinpath("_delta_log").exists()
    abap.sandbox.clear_faults()
    abap.project.run()
    abap.assert_mirrors("VBAP")


def test_status_shows_that_the_add_on_is_switched_off(abap):
    abap.copy("TCURX")
    abap.sandbox.faults(basis={"off": True})
    abap.project.run(code=75)
    [status] = json.loads(abap.project.spile("status", "--check", "--json", code=3).stdout)
    assert status["last_run"] == "locked" and "ZSPILE_OFF" in status["problem"]
    abap.sandbox.clear_faults()
    abap.project.run()
    abap.project.spile("status", "--check")


def test_spile_asks_for_less_after_a_late_reply(abap):
    abap.sandbox.faults(basis={"late_above": 1000})
    abap.copy("VBAP", table={"columns": ["MATNR"]}, page_size=2000, limits={"connections": 1})
    abap.assert_mirrors("t", "VBAP")
    limits = [int(re.search(r"limit=(\d+)", line)[1]) for line in abap.calls(" read ")]
    assert limits[0] == 2000 and len(limits) > 2 and max(limits[1:]) <= 1000
