"""`spile verify` on the child tables of a flattened table."""

import json
import shutil

import pytest
from deltalake import DeltaTable
from support.ariba_server import page, typed

SHAPE = {"Id": "string", "Tags": ["string"], "Lines": [{"Net": "number", "Tax": ["number"]}]}


def record(key, tags=("x",), tax=(7, 19)):
    return {"Id": key, "Tags": tags, "Lines": [{"Net": 1, "Tax": tax}, {"Net": None, "Tax": []}]}


def verify(project, *options, code):
    done = project.spile("verify", "--rows", "--spend-quota", "--json", *options, code=code)
    (table,) = json.loads(done.stdout)["tables"]
    return [(one["kind"], one["key"]["Id"], *one["columns"]) for one in table["differences"]]


@pytest.fixture(autouse=True)
def copied(project, realm):
    realm.schema = typed(SHAPE)
    realm.pages = [page([record("a"), record("b"), record("c", tags=None)])]
    table = {"from": "2024-01-01", "to": "2024-06-30", "flatten": True}
    job = {"source": "buying", "tables": {"V": table}}
    project.write({"sources": {"buying": realm.source()}, "jobs": {"spend": job}})
    project.run()


def test_an_element_that_changed_in_the_source_is_found(project, realm):
    assert verify(project, code=0) == []
    realm.pages = [page([record("a", tax=(19, 7)), record("b", tags=[]), record("c")])]
    assert verify(project, code=3) == [
        ("changed", "a", "spend.V_Lines_Tax"),
        ("changed", "b", "spend.V_Tags"),
        ("changed", "c", "spend.V_Tags"),
    ]


def test_an_element_without_its_parent_is_found(project):
    DeltaTable(project.path("spend.V_Tags")).update(
        new_values={"Id": "z"}, predicate="\"Id\" = 'a'"
    )
    assert verify(project, code=3) == [("changed", "a", "spend.V_Tags"), ("extra", "z")]
    assert verify(project, "--where", "Id = 'b'", code=0) == []


def test_a_child_that_was_removed_is_found_without_spending_quota(project, realm):
    jobs = len(realm.seen("submit"))
    assert "only --rows compares" in project.spile("verify").stderr
    shutil.rmtree(project.path("spend.V_Tags"))
    assert "removed or overwritten spend.V_Tags" in project.spile("verify", code=3).stderr
    assert len(realm.seen("submit")) == jobs
    assert verify(project, code=3) == [("changed", key, "spend.V_Tags") for key in "ab"]
