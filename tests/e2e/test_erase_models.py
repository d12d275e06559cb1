"""`spile erase` reaches the models that were built from the rows."""

import pytest
from deltalake import DeltaTable
from support.erasure import (
    BY_NAME,
    CUSTOMER,
    ID,
    NAME,
    change,
    configure,
    customer,
    customers,
    erased,
    keys,
    traces,
    traces_of_the_name,
)
from support.feed import output

sap = pytest.fixture(customers)


def test_a_model_that_cannot_be_built_as_it_was_leaves_the_tag(project, sap):
    configure(project, sap, models={"Customer": CUSTOMER})
    project.run()
    project.spile("tag", "close")
    configure(project, sap, models={"Customer": CUSTOMER | {"where": "LAND1 = 'DE'"}})
    assert "ITS PLACE IN THE TAG" in project.spile("erase", "crm.C", *BY_NAME).stdout
    project.spile("erase", "crm.C", *BY_NAME, "--yes")
    assert "lacks m.Customer" in project.spile("tag").stdout
    assert not traces(project.folder)


def test_a_model_that_fails_leaves_the_erasure_unfinished(project, sap):
    configure(project, sap, models={"Customer": CUSTOMER})
    project.run()
    configure(project, sap, models={"Customer": CUSTOMER | {"where": "NOTHING = 1"}})
    said = project.spile("erase", "crm.C", *BY_NAME, "--yes", code=1).stderr
    assert "m.Customer still holds the rows" in said and "not finished" in said
    assert {name.split("/")[1] for name in traces(project.folder)} == {"m"}
    assert output(project, "history")[0]["status"] == "failed"
    configure(project, sap, models={"Customer": CUSTOMER})
    project.spile("erase", "crm.C", "--yes")
    assert not traces(project.folder)


def test_no_run_hides_rows_from_an_unfinished_erasure(project, sap):
    past = CUSTOMER | {"write": "history"}
    configure(project, sap, models={"Past": past})
    project.run()
    # It fails only once the row is gone.
    full = "SELECT KUNNR AS Id, if(count(*) OVER () = 31, NAME1, error('short')) AS Name FROM crm.C"
    configure(project, sap, models={"Past": {"sql": full, "key": "Id", "write": "history"}})
    assert "not finished" in project.spile("erase", "crm.C", *BY_NAME, "--yes", code=1).stderr
    configure(project, sap, models={"Past": past})
    assert "repeat `spile erase crm.C`" in project.run(code=1)["m.Past"]["error"]
    assert "crm.C may still hold" in project.spile("status", "crm.C", "--check", code=3).stdout
    project.spile("erase", "crm.C", *BY_NAME, "--yes")
    project.run()
    project.spile("status", "--check")
    assert len(project.read("m.Past")) == 30 and not traces(project.folder)


def test_versions_that_ended_earlier_are_erased_from_the_models_history(project, sap):
    configure(project, sap, models={"Past": CUSTOMER | {"write": "history"}, "Now": CUSTOMER})
    project.run()
    where = ("--where", f"Name = '{NAME}'")
    assert "are current" in project.spile("erase", "m.Past", *where, "--yes", code=2).stderr
    assert "crm.C" in project.spile("erase", "m.Now", *where, "--yes", code=2).stderr
    sap.delete_rows("ZCUST", {"KUNNR": ID})
    project.run()
    assert "spile erase m.Past" in project.spile("erase", "crm.C", *BY_NAME, "--yes").stdout
    project.spile("erase", "m.Past", *where, "--yes")
    project.run()
    assert len(project.read("m.Past")) == 30 and not traces(project.folder)


def test_a_tag_with_a_hash_where_the_table_is_now_clear(project, sap, monkeypatch):
    monkeypatch.setenv("MASK_KEY", "a key of more than thirty-two letters")
    keyed = {"mask_key": "${env:MASK_KEY}"}
    configure(project, sap, source=keyed, mask={"KUNNR": "hash"})
    project.run()
    project.spile("tag", "close")
    configure(project, sap)
    project.run("--full")
    where = ("--where", f"KUNNR = '{ID}'", "--yes")
    said = project.spile("erase", "crm.C", *where, code=1).stderr
    assert "cannot be found in crm.C at the tag close" in said and ID in keys(project)
    configure(project, sap, source=keyed)
    report = output(project, "erase", "crm.C", *where)
    assert erased(report)["crm.C", "close"] == 1 and not traces(project.folder)
    assert any("at the tag close" in place for place in report["beyond_reach"])


ORDER = {"from": "crm.O", "key": "Id", "columns": {"Id": "KUNNR", "Land": "LAND1"}}


def with_second_table(project, sap, models, inputs=None, **customers):
    """`crm.O` has the customers' keys, but not their names."""
    tables = {
        "C": {"object": "ZCUST", "watermark": "AEDAT"} | customers,
        "O": {"object": "ZCUST", "columns": ["MANDT", "KUNNR", "LAND1"]},
    }
    project.write(
        {
            "sources": {"ecc": sap.abap_source()},
            "jobs": {"crm": {"source": "ecc", "tables": tables}},
            "models": {"m": {"tables": models} | ({"inputs": inputs} if inputs else {})},
        }
    )


@pytest.mark.parametrize("now", [ORDER, ORDER | {"from": "crm.C"}], ids=["table", "column"])
@pytest.mark.parametrize("how", ["erase", "mask"])
def test_a_model_that_once_read_the_values_loses_them(project, sap, now, how):
    with_second_table(project, sap, {"M": CUSTOMER})
    project.run()
    with_second_table(project, sap, {"M": now})
    project.run()
    if how == "erase":
        project.spile("erase", "crm.C", *BY_NAME, "--yes")
    else:
        with_second_table(project, sap, {"M": now}, mask={"NAME1": "blank"})
        project.spile("run", "crm.C", "--full")
        project.run()
    assert not traces_of_the_name(project)


def test_a_model_that_reads_the_tables_folder_loses_the_rows(project, sap):
    with_second_table(project, sap, {"O": ORDER})
    project.run()
    inputs = {"files": {"type": "delta", "path": "./lake/crm/C/"}}
    with_second_table(project, sap, {"M": CUSTOMER | {"from": "files"}}, inputs)
    project.run()
    project.spile("erase", "crm.C", *BY_NAME, "--yes")
    assert not traces_of_the_name(project)


def test_related_tables_are_erased_in_any_order(project, sap):
    related = ORDER | {"relationships": {"Customer": {"columns": ["Id"]}}}
    models = {"Customer": CUSTOMER, "Order": related, "Past": CUSTOMER | {"write": "history"}}
    with_second_table(project, sap, models)
    project.run()
    assert "erase them too" in project.spile("erase", "crm.C", *BY_NAME, "--yes").stderr
    assert not traces_of_the_name(project)
    assert "lacks the key" in project.spile("run", code=1).stderr
    project.spile("erase", "crm.O", "--where", f"KUNNR = '{ID}'", "--yes")
    project.run()
    assert not traces(project.folder)


def test_a_model_that_fails_keeps_the_rows_in_no_other(project, sap):
    models = {"A": CUSTOMER, "Z": CUSTOMER}
    configure(project, sap, models=models)
    project.run()
    configure(project, sap, models=models | {"A": CUSTOMER | {"where": "NOTHING = 1"}})
    project.spile("erase", "crm.C", *BY_NAME, "--yes", code=1)
    assert {name.split("/")[2] for name in traces(project.folder)} == {"A"}


@pytest.mark.parametrize("vectors", [False, True])
def test_compaction_leaves_models_up_to_date_and_in_their_tags(project, sap, vectors):
    configure(project, sap, {"deletion_vectors": vectors}, {"Customer": CUSTOMER})
    project.run()
    sap.insert_rows("ZCUST", customer("ZZZ", "New") | {"AEDAT": f"{sap.now():%Y%m%d}"})
    project.run()
    change(sap, UMSAT="2")
    project.run()
    built = DeltaTable(project.folder / "lake/m/Customer").version()
    project.spile("maintain", "crm.C")
    assert DeltaTable(project.folder / "lake/crm/C").history()[0]["operation"] == "OPTIMIZE"
    project.run()
    assert DeltaTable(project.folder / "lake/m/Customer").version() == built
    project.spile("tag", "close")
    report = output(project, "erase", "crm.C", *BY_NAME, "--yes")
    assert {model["action"] for model in report["models"]} == {"build"}
    assert not traces(project.folder)
