"""With recipes, what SAP does not date arrives in the next run."""

from datetime import timedelta

import pytest
from support.abap_pairings import Abap, fields

AUTO = {"mode": "incremental"}
READERS = ["addon-http", "read_table-http"]
SOME = ["DMBTR", "AUGBL", "AUGDT", "ZLSPR", "MANST"]


def begin(project, sandbox, tables, pairing="addon-http", release="ecc"):
    company = sandbox.found_company(release=release)
    abap = Abap(project, sandbox, pairing)
    abap.configure(tables)
    project.run()
    return abap, company


def run_and_check(abap, *tables):
    """Runs, and requires that no comparison was needed for the tables to be right."""
    reports = abap.project.run()
    for table in tables:
        abap.assert_mirrors(table)
        assert reports[table]["how"] == "incremental"
        assert reports[table]["compared"] == 0
    return reports


@pytest.mark.parametrize("pairing", READERS)
@pytest.mark.parametrize("release", ["ecc", "s4"])
def test_a_clearing_a_reset_and_a_block_arrive_in_the_next_run(project, sandbox, pairing, release):
    abap, company = begin(project, sandbox, {"BSEG": AUTO}, pairing, release)
    company.post(3)
    company.clear(3, backdated_days=40)
    company.reset(2)
    company.block(2, by="program")
    company.block(1)
    company.dun(2)
    assert run_and_check(abap, "BSEG")["BSEG"]["read"] < 400


def test_an_item_that_is_reset_and_cleared_again_between_runs(project, sandbox):
    abap, company = begin(project, sandbox, {"BSEG": AUTO | {"columns": SOME}})
    item = company.clear(1)["BSEG"]["updated"][0]
    sandbox.advance(days=0.2)
    project.run()
    company.reset(item)
    company.clear(item)
    run_and_check(abap, "BSEG")


@pytest.mark.parametrize("release", ["s4_early", "s4"])
def test_acdoca(project, sandbox, release):
    abap, company = begin(project, sandbox, {"ACDOCA": AUTO}, release=release)
    company.post(2)
    company.clear(3)
    company.reset(2)
    run_and_check(abap, "ACDOCA")


def test_open_items_back_up_a_watermark_and_keep_versions(project, sandbox):
    lines = {"watermark": {"parent": "BKPF", "join": ["BUKRS", "BELNR", "GJAHR"]}}
    tables = {"BKPF": {"watermark": "CPUDT"}, "BSEG": lines}
    tables["versions"] = lines | {"object": "BSEG", "write": "append"}
    abap, company = begin(project, sandbox, tables)
    company.clear(2)
    company.block(2)
    run_and_check(abap, "BKPF", "BSEG")
    project.spile("verify", "sales.versions", "--rows")


def test_a_payment_run_is_routine_for_the_item_tables(project, sandbox):
    names = ["BSID", "BSIK", "BSIS", "BSAD", "BSAK", "BSAS"]
    tables = dict.fromkeys(names, AUTO) | {"whole": {"object": "BSID"}}
    abap, company = begin(project, sandbox, tables)
    company.payment_run(0.9)
    company.reset(2)
    assert project.run()["whole"]["deleted"] > 20
    for name in names:
        abap.assert_mirrors(name)
    abap.assert_mirrors("whole", "BSID")


@pytest.mark.parametrize("pairing", READERS)
@pytest.mark.parametrize("header", [AUTO, {"watermark": "AEDAT"}], ids=["recipe", "blind"])
def test_a_changed_purchase_order_arrives_in_the_next_run(project, sandbox, pairing, header):
    abap, company = begin(project, sandbox, {"EKKO": header, "EKPO": AUTO}, pairing)
    company.create_orders(2)
    company.change_order(2)
    company.change_order_item(2)
    company.delete_order_item(1, physically=True)
    assert run_and_check(abap, "EKKO", "EKPO")["EKPO"]["deleted"] == 1


def test_the_tables_of_a_class_share_one_read_of_it(project, sandbox):
    def reads(tables):
        abap.configure(tables)
        project.run()
        company.change_order(1)
        sandbox.reset_stats()
        project.run()
        return sandbox.usage("CDHDR")["scanned"]

    abap, company = begin(project, sandbox, {"EKKO": AUTO})
    alone = reads({"EKKO": AUTO})
    assert reads({"EKKO": AUTO, "EKPO": AUTO, "EKET": AUTO}) < 2 * alone


@pytest.mark.parametrize("pairing", READERS)
def test_without_its_extra_tables_a_recipe_goes_on_by_comparing(project, sandbox, pairing):
    abap, company = begin(project, sandbox, {"EKKO": AUTO, "BSEG": AUTO}, pairing)
    sandbox.forbid("CDHDR")
    sandbox.forbid("BSID")
    company.change_order(2)
    company.clear(2)
    notes = project.spile("run").stderr
    assert "cannot follow change documents" in notes
    assert "cannot follow open items" in notes
    abap.assert_mirrors("EKKO")
    abap.assert_mirrors("BSEG")


def test_open_items_of_ones_own(project, sandbox):
    rows = [{"DOC": f"{n:06}", "ERDAT": f"202001{1 + n // 4:02}"} for n in range(100)]
    sandbox.define_table("ZC", fields("DOC CHAR 6 key", "ERDAT DATS 8", "PAID DATS 8"), rows)
    lists = [{"table": "ZC", "where": "PAID IS NULL"}, {"table": "ZC", "cleared_on": "PAID"}]
    items = {"where": "PAID IS NULL", "item": ["DOC"], "document": ["DOC"], "lists": lists}
    recipe = {"created": "ERDAT", "open_items": items | {"columns": ["PAID"]}}
    abap = Abap(project, sandbox, "addon-http")
    abap.configure({"ZC": AUTO})
    project.write({"recipes": {"ZC": recipe}}, "spile.d/recipes.yaml")
    project.run()
    sandbox.update_rows("ZC", {"DOC": "000005"}, PAID=f"{sandbox.now():%Y%m%d}")
    assert project.run()["ZC"]["updated"] == 1


def test_a_restore_shows_in_the_change_documents(project, sandbox):
    abap, company = begin(project, sandbox, {"EKKO": AUTO})
    sandbox.snapshot()
    company.change_order(2)
    project.run()
    sandbox.restore()
    project.run()
    abap.assert_mirrors("EKKO")


@pytest.mark.parametrize("lead", ["", "100"], ids=["plain", "with client"])
def test_change_documents_as_a_watermark_of_ones_own(project, sandbox, lead):
    sandbox.found_company()
    rows = [{"ID": f"{n:06}", "ITEM": f"{i:02}", "TEXT": "old"} for n in range(50) for i in (1, 2)]
    sandbox.define_table("ZORDER", fields("ID CHAR 6 key", "ITEM NUMC 2 key", "TEXT CHAR 9"), rows)
    abap = Abap(project, sandbox, "addon-http")
    abap.configure({"ZORDER": {"watermark": {"change_documents": "zOrder"}}})
    project.run()
    sandbox.update_rows("ZORDER", {"ID": "000007", "ITEM": "01"}, TEXT="new")
    sandbox.delete_rows("ZORDER", {"ID": "000007", "ITEM": "02"})
    sandbox.change_document("ZORDER", f"{lead}000007")
    assert run_and_check(abap, "ZORDER")["ZORDER"]["read"] == 1
    sandbox.forbid("CDHDR")
    assert "CDHDR" in project.run(code=1)["ZORDER"]["error"]


def test_archiving_is_told_from_deletion(project, sandbox):
    _, company = begin(project, sandbox, {"BKPF": AUTO})
    company.archive(sandbox.now().date() - timedelta(days=200))
    assert "archived FI_DOCUMNT" in project.run(code=1)["BKPF"]["error"]


def test_data_aging_is_named(project, sandbox):
    begin(project, sandbox, {"BKPF": AUTO}, release="s4")
    sandbox.age_rows("BKPF", "BUKRS = '1010'")
    assert "aged" in project.run(code=1)["BKPF"]["error"]
