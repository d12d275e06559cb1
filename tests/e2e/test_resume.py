"""A load that dies reads only the rest when it runs again."""

import shutil
import signal

import pytest
from support.sandbox import Sandbox
from support.server import until
from support.truth import assert_mirrors, orders

ORDERS = 6000
WATERMARK = {"watermark": "LastChangeDateTime"}


@pytest.fixture
def sandbox():
    with Sandbox(orders=ORDERS) as running:
        yield running


def fail_at_80_percent(project, sandbox, table, **faults):
    project.configure(sandbox.url, {"orders": table}, page_size=200, retries=0)
    sandbox.faults(fail_after_rows=ORDERS * 8 // 10, fail_status=503, **faults)
    project.run(code=1)
    sandbox.faults(fail_after_rows=None)
    sandbox.reset_stats()


@pytest.mark.parametrize(
    ("table", "faults"),
    [
        (orders(), {}),
        (orders(**WATERMARK), {}),
        (orders(), {"ignore_filter": True}),
        (orders(), {"ignore_filter": True, "ignore_skip": True, "page_cap": 200}),
        ({"object": "ZORDERS_ODP_SRV.FactsOfZORDERS", "mode": "changes"}, {}),
    ],
    ids=["key", "watermark", "offset", "links", "odp"],
)
def test_only_the_rest_is_read(project, sandbox, table, faults):
    fail_at_80_percent(project, sandbox, table, **faults)
    assert project.run()["orders"]["inserted"] == ORDERS
    keys_checked = ORDERS if faults.get("ignore_skip") else 0  # As after any read by links.
    assert sandbox.stats()["rows"] - keys_checked < ORDERS * 0.4
    assert_mirrors(project.read("orders"), sandbox)
    assert len(list(project.path("orders").glob("*.parquet"))) <= 2


@pytest.mark.parametrize(("how", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_stopped_load_resumes(project, sandbox, how, code):
    project.configure(sandbox.url, {"orders": orders(columns=["SoldToParty"])}, page_size=50)
    sandbox.hold("$top=50", after=int(ORDERS * 0.8) // 50)
    run = project.start("run")
    until(lambda: project.saved_rows() > ORDERS / 2)
    run.send_signal(how)
    assert run.wait(timeout=30) == code
    sandbox.clear_faults()
    sandbox.reset_stats()
    project.run()
    assert sandbox.stats()["rows"] < ORDERS * 0.7
    assert_mirrors(project.read("orders"), sandbox)


def test_the_first_attempts_position_is_kept(project, sandbox):
    fail_at_80_percent(project, sandbox, orders(**WATERMARK))
    sandbox.change(update=[1], delete=[2])
    sandbox.advance(7200)
    sandbox.change(update=[ORDERS - 1])
    project.run()
    project.run()
    assert_mirrors(project.read("orders"), sandbox)


@pytest.mark.parametrize("damage", ["part", "definition", "state"])
def test_a_load_starts_over_where_it_must(project, sandbox, damage):
    fail_at_80_percent(project, sandbox, orders(**WATERMARK))
    if damage == "part":
        next(project.path("orders").glob("*.parquet")).unlink()
    elif damage == "state":
        shutil.rmtree(project.folder / ".spile")
    else:
        project.configure(sandbox.url, {"orders": orders(columns=["SoldToParty"], **WATERMARK)})
    project.run()
    assert sandbox.stats()["rows"] > ORDERS * 0.5
    assert_mirrors(project.read("orders"), sandbox)


def test_maintain_spares_an_unfinished_load(project, sandbox):
    project.configure(sandbox.url, {"orders": orders()})
    project.run()
    fail_at_80_percent(project, sandbox, orders())
    assert "unfinished" in project.spile("status").stdout
    project.spile("maintain", "--retain", "0", "--force")
    project.run()
    assert sandbox.stats()["rows"] < ORDERS * 0.4
    assert_mirrors(project.read("orders"), sandbox)


@pytest.mark.parametrize(
    "table",
    [orders(**WATERMARK), {"object": "ZORDERS_ODP_SRV.FactsOfZORDERS", "mode": "changes"}],
    ids=["watermark", "odp"],
)
def test_a_resumed_run_ends_current(project, sandbox, table):
    fail_at_80_percent(project, sandbox, table)
    sandbox.change(update=[1], delete=[2], insert=1)
    project.run()
    assert_mirrors(project.read("orders"), sandbox)
