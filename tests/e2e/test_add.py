"""`spile add`, and the advice that it shares with `spile describe`."""

import json

import pytest
import yaml
from support.abap_pairings import fields

AUTO = {"mode": "incremental"}
BY_HAND = """\
# Ours.
jobs:
    erp:
        source: ecc   # the old one
        tables:
            KNA1: {}    # customers

            KNVV:
                where: VKORG = '1010'
                # columns: [KUNNR]
{new}        # Nightly.
        schedule: 0 2 * * *
"""


@pytest.fixture
def connected(project, sandbox):
    sources = {"ecc": sandbox.abap_source(), "s4": sandbox.source(), "buy": sandbox.ariba_source()}
    project.write({"sources": sources}, "spile.d/sources.yaml")
    return project


def add(project, *args):
    return json.loads(project.spile("add", *args, "--json").stdout)


def job_in(project, file, job):
    return yaml.safe_load((project.folder / file).read_text())["jobs"][job]


def files(project):
    return {path: path.read_bytes() for path in project.folder.rglob("*.yaml")}


def test_added_tables_follow_a_clearing(connected, sandbox):
    company = sandbox.found_company()
    said = connected.spile("add", "ecc", "BKPF", "BSEG", "--job", "finance").stdout
    assert "Added finance.BSEG to spile.d/finance.yaml" in said
    assert "class BELEG" in said and "open items" in said
    assert "`spile run finance.BKPF finance.BSEG`" in said
    job = job_in(connected, "spile.d/finance.yaml", "finance")
    assert job == {"source": "ecc", "tables": {"BKPF": AUTO, "BSEG": AUTO}}
    connected.run()
    company.clear(2)
    assert connected.run()["finance.BSEG"]["updated"] == 2


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_a_persons_file_only_gains_lines(connected, newline):
    def text(new):
        return BY_HAND.replace("{new}", new).replace("\n", newline)

    connected.write(text(""))
    file = connected.folder / "spile.yaml"
    file.chmod(0o600)
    assert add(connected, "ecc", "T077X")["file"] == "spile.yaml"
    assert file.read_bytes().decode() == text("            T077X: {mode: incremental}\n")
    assert file.stat().st_mode & 0o777 == 0o600


def test_nothing_is_added_if_one_object_does_not_exist(connected):
    connected.write(BY_HAND.replace("{new}", ""))
    before = files(connected)
    said = connected.spile("add", "ecc", "T077X", "NOSUCH", code=2).stderr
    assert "nothing was added" in said and "NOSUCH" in said
    assert files(connected) == before


def test_a_table_that_is_there_is_skipped(connected):
    connected.write(BY_HAND.replace("{new}", ""))
    before = files(connected)
    assert add(connected, "ecc", "kna1") == {"file": None, "added": [], "skipped": ["erp.KNA1"]}
    assert files(connected) == before
    done = add(connected, "ecc", "KNA1", "TCURX", "TCURX")
    assert [table["table"] for table in done["added"]] == ["erp.TCURX"]


@pytest.mark.parametrize(
    "jobs",
    [
        "  erp: {source: ecc, tables: {KNA1: {}}}\n",
        "  erp:\n    source: ecc\n    tables: &all\n      KNA1: {}\n"
        "  again: {source: ecc, tables: *all}\n",
    ],
    ids=["braces", "anchor"],
)
def test_a_job_that_cannot_take_lines_is_left_alone(connected, jobs):
    connected.write("jobs:\n" + jobs)
    assert "--job" in connected.spile("add", "ecc", "TCURX", "--job", "erp", code=2).stderr
    assert add(connected, "ecc", "TCURX")["file"] == "spile.d/ecc.yaml"
    assert add(connected, "ecc", "T077X")["file"] == "spile.d/ecc.yaml"
    assert list(job_in(connected, "spile.d/ecc.yaml", "ecc")["tables"]) == ["TCURX", "T077X"]
    assert (connected.folder / "spile.yaml").read_text() == "jobs:\n" + jobs


def test_the_job_must_be_clear_and_read_the_source(connected):
    connected.write({"jobs": {name: {"source": "ecc", "tables": {"KNA1": {}}} for name in "ab"}})
    assert "a, b" in connected.spile("add", "ecc", "TCURX", code=2).stderr
    assert "copies from ecc" in connected.spile("add", "s4", "X.Y", "--job", "a", code=2).stderr
    assert "did you mean ecc?" in connected.spile("add", "eccc", "TCURX", code=2).stderr
    assert "cannot name" in connected.spile("add", "ecc", "TCURX", "--job", "../up", code=2).stderr


def test_the_jobs_default_service_is_heeded(connected):
    job = {"source": "s4", "defaults": {"service": "API_SALES_ORDER_SRV"}, "tables": {}}
    connected.write({"jobs": {"sales": job}})
    others = ["API_BUSINESS_PARTNER.A_Customer", "ZORDERS_ODP_SRV.FactsOfZORDERS"]
    add(connected, "s4", "A_SalesOrder", *others)
    assert job_in(connected, "spile.yaml", "sales")["tables"] == {
        "A_SalesOrder": AUTO,
        "A_Customer": {"service": "API_BUSINESS_PARTNER"} | AUTO,
        "FactsOfZORDERS": {"service": "ZORDERS_ODP_SRV", "mode": "changes"},
    }
    assert len(connected.run()) == 3


def test_a_destination_that_cannot_merge_gets_full_copies(connected):
    connected.write({"destinations": {"export": {"type": "parquet", "path": "export"}}})
    [table] = add(connected, "ecc", "TCURX")["added"]
    assert table["settings"] == {"mode": "full"}
    assert "cannot merge" in table["how"][0]
    connected.run()


def test_a_table_without_a_key_is_copied_in_full(connected):
    job = {"source": "ecc", "defaults": {"key": []}, "tables": {}}
    connected.write({"jobs": {"erp": job}})
    [table] = add(connected, "ecc", "TCURX")["added"]
    assert table["settings"] == {"mode": "full"}
    assert "no key" in table["how"][0]


def test_ariba_needs_a_first_day(connected, sandbox):
    sandbox.faults(ariba_second_ms=0)
    view = "RequestFactSystemView"
    assert "--from" in connected.spile("add", "buy", view, code=2).stderr
    add(connected, "buy", view, "--from", "2024-07-01")
    table = job_in(connected, "spile.d/buy.yaml", "buy")["tables"][view]
    assert (table["mode"], str(table["from"])) == ("incremental", "2024-07-01")


def test_describe_gives_the_same_advice(connected, sandbox):
    sandbox.found_company()
    sandbox.define_table("ZPLAIN", fields("ID CHAR 4 key", "TEXT CHAR 9"), 3)
    words = {"EKKO": "class EINKBELEG", "BSID": "Mass deletes", "ZPLAIN": "only by comparing"}
    added = add(connected, "ecc", *words)["added"]
    for table, (name, expected) in zip(added, words.items(), strict=True):
        described = json.loads(connected.spile("describe", "ecc", name, "--json").stdout)
        assert described["advice"] == {"settings": AUTO, "how": table["how"]}
        assert expected in " ".join(table["how"])
    shown = connected.spile("describe", "ecc", "EKKO").stdout
    assert "Recommended: `mode: incremental`" in shown
    assert "AEDAT" in shown.partition("new rows, but no changes:")[2]
