"""Changes that no watermark shows arrive by the rolling comparison, within its budget."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from deltalake import DeltaTable
from support.abap_pairings import Abap, fields
from support.destinations.duckdb_file import DuckDbFile
from support.sandbox import Sandbox
from support.truth import assert_mirrors, items, orders

WATERMARK = "LastChangeDateTime"
HOUR = 3600


def load(project, sandbox, **table):
    project.configure(sandbox.url, {"orders": orders(watermark=WATERMARK, **table)})
    project.run()


def status(project, table="sales.orders"):
    rows = json.loads(project.spile("status", "--format", "json").stdout)
    return next(row for row in rows if row["table"] == table)


def age(project):
    return datetime.now(UTC) - datetime.fromisoformat(status(project)["compared_at"])


def test_nothing_is_due_right_after_a_whole_read(project, sandbox):
    load(project, sandbox)
    sandbox.change(silent=3)
    report = project.run()["orders"]
    assert (report["compared"], report["missed"], report["updated"]) == (0, 0, 0)
    assert age(project) < timedelta(minutes=10)


@pytest.mark.parametrize("faults", [{}, {"no_count": True}, {"alpha_keys": True}], ids=str)
def test_a_silent_change_arrives_within_a_day(project, sandbox, faults):
    sandbox.faults(**faults)
    load(project, sandbox)
    sandbox.change(silent=3)
    sandbox.advance(days=1)
    done = project.spile("run", "--json")
    report = json.loads(done.stdout)["tables"][0]
    assert (report["compared"], report["missed"], report["updated"]) == (2000, 3, 3)
    assert "3 changed rows" in done.stderr
    assert_mirrors(project.read("orders"), sandbox)
    assert status(project)["missed"] == 3


def test_a_commit_later_than_the_overlap_arrives(project, sandbox):
    load(project, sandbox)
    sandbox.change(update=1)
    project.run()
    sandbox.change(late=2, late_seconds=1200)
    sandbox.advance(days=1)
    project.run()
    assert_mirrors(project.read("orders"), sandbox)


def test_the_work_is_spread_over_the_period(project):
    with Sandbox(orders=8000) as sandbox:
        load(project, sandbox, sweep_every="8d", columns=["TotalNetAmount", "SoldToParty"])
        compared = []
        for _ in range(8):
            sandbox.advance(days=1)
            compared.append(project.run()["orders"]["compared"])
            assert age(project) <= timedelta(days=8)
        assert sum(compared) >= 8000
        assert 0 < min(compared) <= max(compared) <= 2000


def test_a_miss_makes_the_next_comparison_come_sooner(project, sandbox):
    load(project, sandbox)
    sandbox.advance(days=1)
    project.run()
    sandbox.advance(7 * HOUR)
    assert project.run()["orders"]["compared"] < 2000
    sandbox.change(silent=1)
    sandbox.advance(days=1)
    assert project.run()["orders"]["missed"] == 1
    sandbox.advance(7 * HOUR)
    assert project.run()["orders"]["compared"] == 2000


def test_the_daily_budget_holds_and_status_tells_the_true_age(project, sandbox):
    load(project, sandbox, large_rows=800)
    sandbox.change(
        silent=[row["SalesOrder"] for row in sandbox.rows("A_SalesOrder", "SalesOrder")[::1999]]
    )
    sandbox.advance(days=2)
    done = project.spile("run", "--json")
    report = json.loads(done.stdout)["tables"][0]
    assert (report["compared"], report["missed"]) == (800, 1)
    assert "`large_rows` allows 800 a day" in done.stderr
    assert age(project) >= timedelta(days=2)
    assert "compared" in project.spile("status", "--check", code=3).stdout
    assert project.run()["orders"]["compared"] == 0
    for _ in range(4):
        sandbox.advance(days=1, seconds=60)
        assert project.run()["orders"]["compared"] <= 800
    assert_mirrors(project.read("orders"), sandbox)


@pytest.mark.parametrize("history", [{"write": "append"}, {"deletes": "keep"}], ids=str)
def test_tables_that_keep_history_get_silent_changes_and_lose_nothing(project, sandbox, history):
    load(project, sandbox, **history)
    sandbox.change(silent=[5, 6], delete=[7])
    sandbox.advance(days=1)
    assert project.run()["orders"]["missed"] == 2
    assert len(project.read("orders")) == (2002 if "write" in history else 2000)
    project.spile("verify", "--rows")


def test_a_table_without_a_watermark_is_kept_current_by_comparing(project, sandbox):
    customers = {"object": "API_BUSINESS_PARTNER.A_Customer", "mode": "incremental"}
    project.configure(sandbox.url, {"customers": customers})
    project.run()
    sandbox.update_rows("KNA1", {"KUNNR": sandbox.rows("KNA1")[0]["KUNNR"]}, NAME1="Another name")
    assert project.run()["customers"]["how"] == "incremental"
    project.spile("verify", "--rows")


def test_odata_metadata_gives_the_watermarks(project, sandbox):
    tables = {"orders": orders(mode="incremental"), "items": items(mode="incremental")}
    project.configure(sandbox.url, tables)
    project.run()
    sandbox.change(insert=2, update=3)
    reports = project.run()
    assert reports["orders"]["compared"] == reports["items"]["compared"] == 0
    assert_mirrors(project.read("orders"), sandbox)
    assert_mirrors(project.read("items"), sandbox, "A_SalesOrderItem")


def test_a_feed_that_cannot_be_read_again_says_so(project, sandbox):
    facts = {"object": "ZORDERS_ODP_SRV.FactsOfZORDERS", "mode": "changes"}
    project.configure(sandbox.url, {"facts": facts})
    project.run()
    sandbox.advance(days=9)
    assert project.run()["facts"]["compared"] == 0
    assert "cannot be read again" in project.spile("status", "--check").stdout


def test_a_lost_authorisation_does_not_drain_a_table_range_by_range(project):
    with Sandbox(orders=12_000) as sandbox:
        sandbox.faults(no_count=True)
        load(project, sandbox, sweep_every="12d", columns=["TotalNetAmount"])
        sandbox.change(delete=6000)
        sandbox.advance(days=1, seconds=60)
        assert "of its 12,000 rows" in project.run(code=1)["orders"]["error"]
        assert len(project.read("orders")) == 12_000


class TestDigests:
    @pytest.fixture
    def abap(self, project, sandbox):
        abap = Abap(project, sandbox, "addon-http")
        abap.configure({"VBAP": {"watermark": ["ERDAT", "AEDAT"]}})
        project.run()
        sandbox.advance(days=3)
        project.run()
        return abap

    def compare(self, abap):
        abap.sandbox.advance(days=1)
        abap.sandbox.reset_stats()
        report = abap.project.run()["VBAP"]
        abap.assert_mirrors("VBAP")
        return report, abap.sandbox.usage("VBAP")["rows"]

    def first(self, abap):
        row = abap.sandbox.rows("VBAP", "VBELN", "POSNR", "ARKTX", text=True)[0]
        return {"VBELN": row["VBELN"], "POSNR": row["POSNR"]}, row["ARKTX"]

    def test_only_a_changed_range_is_sent(self, abap):
        abap.sandbox.update_rows("VBAP", self.first(abap)[0], ARKTX="changed")
        report, sent = self.compare(abap)
        assert report["missed"] == 1
        assert sent < report["compared"] / 2

    def test_a_range_that_a_run_has_written_to_is_not_sent_again(self, abap):
        key = self.first(abap)[0]
        abap.sandbox.update_rows("VBAP", key, ARKTX="tab\there \\")
        abap.project.spile("verify", "--rows", "--repair", code=None)
        report, sent = self.compare(abap)
        assert report["compared"] > 2000 and sent < 100

    def test_an_update_in_a_database_is_found(self, request, abap):
        database = DuckDbFile(request)
        database.folder.mkdir()
        abap.project.write({"destinations": {"lake": database.settings()}}, "spile.d/lake.yaml")
        abap.project.run()
        database.execute("UPDATE sales.VBAP SET NETWR = NETWR + 0.01 WHERE VBELN = '0000000001'")
        abap.sandbox.advance(days=1)
        assert abap.project.run()["VBAP"]["updated"] > 0
        total = sum(row["NETWR"] for row in abap.sandbox.rows("VBAP", "NETWR"))
        assert database.execute("SELECT sum(NETWR) FROM sales.VBAP") == [(total,)]

    def test_a_change_and_its_silent_reversal_do_not_hide(self, abap):
        key, text = self.first(abap)
        abap.sandbox.update_rows("VBAP", key, ARKTX="changed")
        abap.project.spile("verify", "--repair", code=None)
        abap.sandbox.update_rows("VBAP", key, ARKTX=text)
        assert self.compare(abap)[0]["missed"] == 1

    def test_what_another_program_wrote_is_not_covered_by_a_digest(self, abap):
        table = DeltaTable(abap.project.path("VBAP"))
        table.update({"ARKTX": "'edited'"}, predicate="\"VBELN\" = '0000000001'")
        assert self.compare(abap)[0]["missed"] > 0


def test_rows_that_were_kept_go_once_they_no_longer_are(project, sandbox):
    rows = [{"ID": f"{n:06}", "AEDAT": f"2020{1 + n // 1100:02}01"} for n in range(12_000)]
    sandbox.define_table("ZT", fields("ID CHAR 6 key", "AEDAT DATS 8"), rows)
    abap = Abap(project, sandbox, "addon-http")
    # The source cannot count by this filter.
    table = {"watermark": "AEDAT", "where": "AEDAT >= '2020-01-01'"}
    abap.configure({"ZT": table | {"deletes": "keep"}})
    project.run()
    sandbox.delete_rows("ZT", {"ID": "000005"})
    sandbox.advance(days=1.1)
    assert project.run()["ZT"]["compared"] > 0
    abap.configure({"ZT": table})
    assert project.run()["ZT"]["deleted"] == 1
