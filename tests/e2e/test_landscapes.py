"""Hundreds of tables, and one job for several systems."""

import json

import pytest
from support.abap_pairings import fields
from support.sandbox import Sandbox
from support.truth import items, orders


@pytest.fixture
def sandbox():
    with Sandbox(orders=60) as running:
        yield running


@pytest.fixture
def clients(project, sandbox):
    sources = {"de": sandbox.abap_source(), "us": sandbox.abap_source(client="200")}
    project.write({"sources": sources})
    project.write(
        "jobs:\n  erp:\n    source: [de, us]\n    tables:\n      VBAK: {}\n", "spile.d/erp.yaml"
    )
    return project


def sql(project, query):
    return [tuple(row.values()) for row in json.loads(project.spile("sql", query, "--json").stdout)]


def statuses(project, *selectors):
    return [
        row["table"] for row in json.loads(project.spile("status", "--json", *selectors).stdout)
    ]


def test_five_commands_copy_300_tables_from_an_empty_folder(project, sandbox):
    columns = [
        {"name": "ID", "type": "NUMC", "length": 8, "key": True},
        {"name": "V", "type": "INT4"},
    ]
    for number in range(300):
        sandbox.define_table(f"ZT{number:03}", columns, number % 7 + 1)
    project.spile("init")
    project.write({"sources": {"ecc": sandbox.abap_source()}})
    added = project.spile("add", "ecc", "ZT???").stdout
    assert added.count("Added ") == 300 and added.endswith("Next, run `spile run ecc`.\n")
    assert project.spile("check").stdout.count("ok  table") == 300
    assert [entry["inserted"] for entry in project.run().values()] == [
        n % 7 + 1 for n in range(300)
    ]


def test_add_matches_names_of_sets_and_refuses_a_pattern_that_cannot_be_whole(project, sandbox):
    project.write({"sources": {"s4": sandbox.source(), "ecc": sandbox.abap_source()}})
    added = json.loads(project.spile("add", "s4", "API_SALES_ORDER_SRV.A_*", "--json").stdout)[
        "added"
    ]
    assert [entry["table"] for entry in added] == ["s4.A_SalesOrder", "s4.A_SalesOrderItem"]
    assert "name each service" in project.spile("add", "s4", "API_*.A_Customer", code=2).stderr
    assert (
        "no object's name matches" in project.spile("add", "ecc", "*Delivery item*", code=2).stderr
    )
    sandbox.faults(extra_tables=1200)
    assert "narrow the pattern" in project.spile("add", "ecc", "Y*", code=2).stderr


def test_patterns_select_tables_but_never_one_of_several(project, sandbox):
    project.configure(sandbox.url, {"orders": orders(), "order_items": items(), "more": orders()})
    assert statuses(project, "*.ORDER*") == ["sales.orders", "sales.order_items"]
    assert statuses(project, "s?les.m*") == ["sales.more"]
    assert list(project.run("sa*.*s")) == ["sales.orders", "sales.order_items"]
    assert "no table 'sales.x*'" in project.spile("verify", "sales.x*", code=2).stderr
    for command in (["position", "reset"], ["erase", "--where", "SalesOrder = '1'", "--yes"]):
        assert "name one table" in project.spile(*command, "sales.order*", code=2).stderr


def test_run_failed_runs_only_what_did_not_end_well(project, sandbox):
    project.write({"sources": {"ecc": sandbox.abap_source()}})
    project.spile("add", "ecc", "VBAK", "LIKP", "KNA1")
    sandbox.forbid("LIKP")
    project.run("ecc.VBAK", "ecc.LIKP", code=1)
    sandbox.forbid("LIKP", False)
    assert list(project.run("--failed", "*.L*", "--dry-run")) == ["ecc.LIKP"]
    assert list(project.run("--failed")) == ["ecc.LIKP", "ecc.KNA1"]
    assert project.run("--failed") == {}


def test_one_job_copies_several_clients_and_sql_sees_them_as_one(clients, sandbox):
    clients.run("erp_de")
    assert "erp_us.VBAK has not been copied" in clients.spile("sql", "FROM erp.VBAK", code=1).stderr
    assert list(clients.run("erp")) == ["erp_de.VBAK", "erp_us.VBAK"]
    expected = [
        (source, row["VBELN"], row["NETWR"])
        for source, client in [("de", "100"), ("us", "200")]
        for row in sandbox.rows("VBAK", "VBELN", "NETWR", client=client, text=True)
    ]
    assert sql(clients, "SELECT _source, VBELN, NETWR FROM erp.vbak ORDER BY ALL") == expected
    assert sql(clients, "SELECT count(*) FROM erp.VBAK WHERE _source = 'us'") == [(40,)]
    # The filter on one part must not narrow the whole.
    both = "SELECT (SELECT count(*) FROM erp.VBAK), count(*) FROM erp_de.VBAK"
    both += " WHERE VBELN < '0000000003'"
    assert sql(clients, both) == [(100, 2)]
    clients.spile("verify", "erp.VBAK", "--rows")
    assert "name one table" in clients.spile("position", "reset", "erp.VBAK", code=2).stderr


def test_one_table_of_all_systems_is_exact_or_refused(project, sandbox):
    def define(system, kind, length, decimals, value):
        amount = {"name": "A", "type": kind, "length": length, "decimals": decimals}
        system.define_table(
            "ZL",
            [{"name": "K", "type": "CHAR", "length": 1, "key": True}, amount],
            [{"K": "x", "A": value}],
        )

    with Sandbox(orders=1) as other:
        sources = {"de": sandbox.abap_source(), "us": other.abap_source()}
        project.write(
            {"sources": sources, "jobs": {"erp": {"source": ["de", "us"], "tables": {"ZL": {}}}}}
        )
        define(sandbox, "DEC", 31, 14, "0.12345678901234")
        define(other, "DEC", 20, 2, "123456789012345678.91")
        project.run()
        assert sql(project, "SELECT sum(A) FROM erp.ZL") == [("123456789012345679.03345678901234",)]
        define(other, "DEC", 31, 0, "1")
        project.run("--full")
        assert "no type holds both exactly" in project.spile("sql", "FROM erp.ZL", code=2).stderr


def test_each_system_has_its_own_decimals(project, sandbox):
    amounts = fields("WAERK CUKY 5 key", "NETWR CURR 15 2")
    rows = [{"MANDT": "100", "WAERK": name, "NETWR": "12.34"} for name in ("HUF", "JPY")]

    def totals(function, table, where="true"):
        return f"SELECT sum({function}(NETWR, WAERK)) FROM {table} WHERE {where}"

    def refusal(query):
        return project.spile("sql", query, code=2).stderr

    with Sandbox(orders=1) as other:
        for system, without_decimals in (sandbox, ["JPY"]), (other, ["JPY", "HUF"]):
            system.define_table("ZL", amounts, rows)
            system.define_table(
                "TCURX",
                fields("CURRKEY CUKY 5 key", "CURRDEC INT1")[1:],
                [{"CURRKEY": name, "CURRDEC": "0"} for name in without_decimals],
            )
        sources = {"de": sandbox.abap_source(), "us": other.abap_source()}
        jobs = {"erp": {"source": ["de", "us"], "tables": {"ZL": {}, "TCURX": {}}}}
        project.write({"sources": sources, "jobs": jobs})
        project.run()
    assert sql(project, totals("true_amount", "erp_de.ZL")) == [("1246.34000",)]
    assert sql(project, totals("true_amount", "erp_us.ZL")) == [("2468.00000",)]
    for function in "true_amount", "erp.true_amount", "erp_de.true_amount":
        assert sql(project, totals(function, "erp.ZL", "WAERK = 'JPY'")) == [("2468.00000",)]
        assert "de, us give different results" in refusal(totals(function, "erp.ZL"))

    del jobs["erp"]["tables"]["TCURX"]
    jobs["fx"] = {"source": "de", "tables": {"TCURX": {}}}
    project.write({"sources": sources, "jobs": jobs})
    project.run("fx")
    assert sql(project, totals("true_amount", "erp_de.ZL")) == [("1246.34000",)]
    assert "from the source us" in refusal(totals("true_amount", "erp_us.ZL"))


def test_a_column_cannot_hide_which_system_a_row_is_from(clients):
    text = (clients.folder / "spile.d/erp.yaml").read_text()
    clients.write(text.replace("{}", "{rename: {WAERK: _Source}}"), "spile.d/erp.yaml")
    clients.run()
    assert "another with `rename`" in clients.spile("sql", "FROM erp.VBAK", code=2).stderr


def test_the_vanished_rows_of_all_systems_are_one_table_too(clients, sandbox):
    clients.run()
    assert sql(clients, "SELECT _source, _deleted_at FROM erp.VBAK_deleted") == []
    sandbox.change(delete=["0000000005"])
    clients.run()
    assert sql(clients, "SELECT _source, VBELN FROM erp.VBAK_deleted") == [("de", "0000000005")]


def test_add_gives_a_table_to_every_system(clients):
    assert clients.spile("add", "us", "VBAP").stdout.endswith("run erp_us.VBAP erp_de.VBAP`.\n")
    clients.spile("add", "de", "KNA1", "--job", "erp")
    assert statuses(clients, "erp_us") == ["erp_us.VBAK", "erp_us.VBAP", "erp_us.KNA1"]
    assert len(clients.run()) == 6
    assert (
        "part of the job erp"
        in clients.spile("add", "us", "LIKP", "--job", "erp_us", code=2).stderr
    )


def test_add_refuses_a_table_that_one_system_lacks(project, sandbox):
    with Sandbox(orders=1) as other:
        other.define_table("ZL", fields("K CHAR 1 key"), 1)
        project.write({"sources": {"de": sandbox.abap_source(), "us": other.abap_source()}})
        job = "jobs:\n  erp:\n    source: [de, us]\n    tables:\n      VBAK: {}\n"
        project.write(job, "spile.d/erp.yaml")
        assert "nothing was added: erp_de.ZL" in project.spile("add", "us", "ZL", code=2).stderr
        assert (project.folder / "spile.d/erp.yaml").read_text() == job


def test_renaming_the_folder_keeps_a_table_when_its_job_gains_systems(clients):
    text = (clients.folder / "spile.d/erp.yaml").read_text()
    clients.write(text.replace("[de, us]", "de"), "spile.d/erp.yaml")
    clients.run()
    clients.write(text, "spile.d/erp.yaml")
    (clients.folder / "lake/erp").rename(clients.folder / "lake/erp_de")
    assert [entry["inserted"] for entry in clients.run().values()] == [0, 40]


@pytest.mark.parametrize(
    ("job", "words"),
    [
        ({"erp_de": {"source": "de", "tables": {"T": {}}}}, "would both be called erp_de"),
        ({"ERP": {"source": "de", "tables": {"T": {}}}}, "several sources is called erp too"),
        ({"x": {"source": [], "tables": {"T": {}}}}, "empty list"),
        ({"x": {"source": ["de", "fr"], "tables": {"T": {}}}}, "no source 'fr'"),
    ],
)
def test_a_faulty_landscape_is_refused(clients, job, words):
    clients.write({"jobs": job}, "spile.d/more.yaml")
    assert words in clients.spile("status", code=2).stderr
