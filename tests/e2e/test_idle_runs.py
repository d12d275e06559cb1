"""What a run costs when nothing has changed, and that the short way overlooks no change."""

import json
import time

import pytest
from deltalake import DeltaTable
from support.abap_pairings import Abap, fields
from support.build import BUILD
from support.feed import counts
from support.sandbox import Sandbox
from support.truth import assert_mirrors, orders

WATERMARK = "LastChangeDateTime"
TRACE = {
    "LD_PRELOAD": str(BUILD / "lib/libstorage_faults.so"),
    "STORAGE_FAULT": "trace",
    "STORAGE_FAULT_AT": "0",
}


def settle(project, sandbox, **table):
    """Loads the orders, and runs once more, which proves the service's filters."""
    project.configure(sandbox.url, {"orders": orders(**{"watermark": WATERMARK} | table)})
    project.run()
    project.run()
    sandbox.reset_stats()


def requests(sandbox, name="A_SalesOrder"):
    """For rows and for counts."""
    return sum(f"/{name}" in request for request in sandbox.stats()["recent"])


@pytest.mark.parametrize(
    "table",
    [
        {},
        {"watermark": "ChangeCounter"},
        {"watermark": "LastChangeStamp", "rename": {"LastChangeStamp": "At", "SalesOrder": "Id"}},
        {"where": "TransactionCurrency = 'EUR'", "columns": ["TotalNetAmount"]},
        {"write": "append"},
        {"deletes": "keep"},
    ],
    ids=json.dumps,
)
def test_three_requests_and_two_fsyncs_show_that_a_table_is_current(project, sandbox, table):
    settle(project, sandbox, **table)
    before = json.loads(project.spile("status", "--json").stdout)
    # Nothing may open the table's rows.
    for path in project.path("orders").glob("*.parquet"):
        path.write_bytes(bytes(path.stat().st_size - 4) + b"PAR1")

    time.sleep(1)  # `status` tells whole seconds.
    assert project.spile("run", env=TRACE).stderr.count("storage call fsync") == 2
    assert requests(sandbox) == 3
    assert project.version("orders") == 0
    assert json.loads(project.spile("status", "--json").stdout) != before


def test_the_requests_go_side_by_side(project, sandbox):
    settle(project, sandbox)
    sandbox.hold("A_SalesOrder")
    process = project.start("run")
    sandbox.release(once_held=3)
    assert process.wait(120) == 0


@pytest.mark.parametrize("change", ["insert", "update", "delete", "late"])
def test_a_change_after_an_idle_run_arrives_and_the_next_run_is_short(project, sandbox, change):
    sandbox.change(update=3)
    settle(project, sandbox)
    sandbox.change(**{change: 1})
    assert sum(counts(project.run()["orders"])) == 1
    assert_mirrors(project.read("orders"), sandbox)
    sandbox.reset_stats()
    project.run()
    assert requests(sandbox) == 3


def test_a_row_that_changes_and_keeps_its_recent_watermark_arrives(project, sandbox):
    abap = Abap(project, sandbox, "addon-http")
    rows = [{"ID": "1", "AEDAT": "20200101"}, {"ID": "2", "AEDAT": "20240101"}]
    rows.append({"ID": "3", "AEDAT": "00000000"})
    sandbox.define_table("ZT", fields("ID CHAR 1 key", "AEDAT DATS 8", "V CHAR 1"), rows)
    abap.copy("ZT", table={"watermark": "AEDAT"})
    for key in "23":
        sandbox.reset_stats()
        project.run()
        assert len(abap.calls("read object=ZT") + abap.calls("count object=ZT")) == 3
        sandbox.update_rows("ZT", f"ID = '{key}'", V="x")
        assert counts(project.run()["t"]) == (0, 1, 0)
    abap.assert_mirrors("t", "ZT")


def test_a_restore_of_only_the_newest_change_is_seen(project, sandbox):
    sandbox.snapshot()
    sandbox.change(update=1)
    settle(project, sandbox)
    sandbox.restore()
    assert "gone back" in project.spile("run").stderr
    assert_mirrors(project.read("orders"), sandbox)


def test_idle_runs_do_not_put_off_the_comparison(project, sandbox):
    settle(project, sandbox, sweep_every="1h")
    sandbox.change(silent=1)
    sandbox.advance(3600)
    assert project.run()["orders"]["compared"] > 0


def test_a_recent_row_that_another_program_changed_is_read_again(project, sandbox):
    (key,) = sandbox.change(update=1)["updated"]
    settle(project, sandbox)
    DeltaTable(project.path("orders")).update(
        {"TransactionCurrency": "'XXX'"}, predicate=f"\"SalesOrder\" = '{key}'"
    )
    assert counts(project.run()["orders"]) == (0, 1, 0)


def test_a_set_of_recent_rows_that_grows_into_a_cap_is_read_past_it(project):
    with Sandbox(orders=37) as sandbox:
        settle(project, sandbox, overlap="36500d")
        assert project.run()["orders"]["read"] == 37
        assert requests(sandbox) == 6  # The short check, and three that rule out a cap.
        sandbox.faults(up_to_rows=37)
        sandbox.change(insert=["0000009999"])
        project.run()
        assert_mirrors(project.read("orders"), sandbox)


def test_a_page_that_the_service_cuts_short_hides_no_change(project, sandbox):
    sandbox.change(update=["0000000001", "0000000002"])
    sandbox.faults(page_cap=2, no_next_link=True)
    settle(project, sandbox, where="SalesOrder < '0000000010'")
    sandbox.change(update=["0000000003"])
    assert counts(project.run()["orders"]) == (0, 1, 0)


class TestReadTable:
    ROWS = 3000

    @pytest.fixture
    def abap(self, project, sandbox):
        columns = fields("ID CHAR 10 key", "KIND CHAR 4", "CHANGED DEC 15 TZNTSTMPS")
        rows = [
            {"ID": f"{n:010}", "KIND": "A", "CHANGED": "20200101000000"} for n in range(self.ROWS)
        ]
        sandbox.define_table("ZT", columns, rows)
        return Abap(project, sandbox, "read_table-http")

    @pytest.mark.parametrize("in_order", [False, True])
    def test_a_small_table_is_swept_in_each_run_and_a_key_fetched_once(self, abap, in_order):
        abap.sandbox.faults(rows_in_order=in_order)
        abap.copy("ZT", table={"watermark": "CHANGED", "where": "KIND = 'A'"}, page_size=500)
        abap.sandbox.delete_rows("ZT", "ID = '0000000099'")  # A bound of the sweep's pages.
        abap.sandbox.reset_stats()
        assert counts(abap.project.run()["t"]) == (0, 0, 1)
        assert self.ROWS - 1 <= abap.sandbox.usage("ZT")["rows"] <= self.ROWS + 10

    def test_a_sweep_finds_more_rows_in_a_range_than_the_copy_has(self, abap):
        abap.copy("ZT", table={"watermark": "CHANGED", "where": "KIND = 'A'"}, page_size=500)
        old = {"KIND": "A", "CHANGED": "20190101000000"}
        abap.sandbox.insert_rows("ZT", *({"ID": f"0000000{n:02}X"} | old for n in range(100)))
        abap.sandbox.insert_rows("ZT", *({"ID": f"X{n}"} | old for n in range(600)))
        assert counts(abap.project.run()["t"]) == (700, 0, 0)
        abap.assert_mirrors("t", "ZT")
