"""What the tests of the manual's examples share.

A page that has examples has a test, which must ask for each of them. One that cannot be run is
listed in `NOT_RUN`.
"""

import pytest
from support.manual import PAGES
from support.manual_reader import Reader, parse
from support.sandbox import Sandbox

# By page and a text that only the block holds. Their `spile` commands and options must still exist.
NOT_RUN = {
    ("cluster", "spile_spark.run"): "test_spark.py runs it",
    ("architecture", "playwright"): "`./dev test` runs it",
    ("install", "tar -x"): "test_package.py runs it",
    ("install", "rattler-build"): "It compiles everything again",
    ("production", "useradd"): "It needs root and systemd",
    ("fabric", "OPENROWSET"): "It needs Synapse",
}
# Blocks that are nothing to run: diagrams and messages, and the shapes of the API.
NOT_EXAMPLES = ("", "mermaid", "ts")


def follows(page):
    """Gives a test the `reader` of that page. test_manual.py looks for these lines."""
    return pytest.mark.parametrize("reader", [page], indirect=True)


def to_run(page, blocks):
    """The places of those blocks that are neither listed nor mere text."""
    marks = [mark for name, mark in NOT_RUN if name == page.name]
    return [
        f"{page.path.name}:{block.line}"
        for block in blocks
        if block.language not in NOT_EXAMPLES and not any(mark in block.text for mark in marks)
    ]


@pytest.fixture
def sandbox():
    with Sandbox(orders=200, ariba_records=200) as running:
        running.faults(ariba_second_ms=0, ariba_job_ms=0)
        yield running


@pytest.fixture
def reader(request, project, sandbox):
    failures = request.session.testsfailed
    with Reader(PAGES[request.param], project, sandbox) as made:
        yield made
    if request.session.testsfailed == failures:
        assert not to_run(made.page, made.unread), "these blocks are neither run nor listed"


def first_project(page):
    return parse(next(block for block in PAGES[page].blocks if block.language == "yaml").text)


# What fragments and commands take for granted: the source `s4` with the job `sales`, and `ecc` with
# `deliveries`.
SALES, DELIVERIES = first_project("README"), first_project("abap")
NO_TABLES = {"sources": SALES["sources"], "jobs": {"sales": {"source": "s4"}}}


def rows(output):
    """Of a printed table, without its header."""
    return [line.split() for line in output.splitlines()[1:] if not line.startswith("--")]


def shape(document):
    """A JSON document with the types of its values in their place."""
    if isinstance(document, dict):
        return {key: shape(value) for key, value in document.items()}
    return [shape(document[0])] if isinstance(document, list) else type(document)


def totals(sandbox):
    """The sales of each currency."""
    sums = {}
    for order in sandbox.rows("A_SalesOrder"):
        currency = order["TransactionCurrency"]
        sums[currency] = sums.get(currency, 0) + order["TotalNetAmount"]
    return sums
