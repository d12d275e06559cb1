"""`write: append` keeps every version of a row, in order."""

import pytest
from support.destinations import kinds
from support.feed import PLAIN, Feed, output, plain

APPEND = {"write": "append"}


@pytest.fixture(params=kinds(), ids=lambda kind: kind.name)
def anywhere(request, project, service):
    return Feed(project, service, request.param(request))


@pytest.fixture(params=[kind for kind in kinds() if kind.name == "delta"], ids=["delta"])
def feed(request, project, service):
    return Feed(project, service, request.param(request))


def history(project):
    rows = output(project, "sql", "SELECT K, V, _loaded_at FROM sales.S ORDER BY K, _loaded_at")
    assert all(row["_loaded_at"] for row in rows)
    assert len({(row["K"], row["_loaded_at"]) for row in rows}) == len(rows)
    return [(row["K"], row["V"]) for row in rows]


def test_a_row_that_changes_back_is_a_version(anywhere):
    for value in "ABAA":
        anywhere.load(PLAIN, plain((1, 0, value), (2, 0, "same")), **APPEND)
    assert history(anywhere.project) == [(1, "A"), (1, "B"), (1, "A"), (2, "same")]
    assert sorted(row["V"] for row in anywhere.stored()) == ["A", "A", "B", "same"]


def test_verify_compares_the_newest_version(feed):
    for value in "AB":
        feed.load(PLAIN, plain((1, 0, value)), **APPEND)
    feed.offer(PLAIN, plain((1, 0, "A")), **APPEND)
    assert "V" in feed.project.spile("verify", "--rows", code=3).stdout
    feed.project.spile("verify", "--repair", code=None)
    assert history(feed.project) == [(1, "A"), (1, "B"), (1, "A")]
    feed.project.spile("verify", "--rows")


def test_equal_rows_without_a_key_all_count(feed):
    for rows, inserted in ((2, 2), (2, 0), (3, 1), (1, 0)):
        report = feed.load(PLAIN, plain(*[(1, 0, "A")] * rows), key=[], **APPEND)
        assert report["inserted"] == inserted
