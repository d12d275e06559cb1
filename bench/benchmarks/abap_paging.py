"""The add-on's real code, on SQLite: pages at both ends of a million rows in one company code."""

import time
from pathlib import Path

from bench.harness import Failure, Report
from tests.e2e.support.abap_server import AbapServer

DOCUMENTS, PAGE_ROWS, ROUNDS = 250_000, 1000, 15


def time_page(sap: AbapServer, document: int) -> tuple[float, float]:
    """The seconds of the page that follows a document: for the request, and in the database."""
    after = ("after", "1000", f"{document:010}", "2024", "004")
    sap.trace()
    start = time.perf_counter()
    page = sap.ask("read", ("object", "BSEG"), ("positions", "1-6"), ("limit", PAGE_ROWS), after)
    seconds = time.perf_counter() - start
    if page.count != PAGE_ROWS or page.rows()[0]["BELNR"] != f"{document + 1:010}":
        raise Failure(f"the page after document {document} has the wrong rows")
    return seconds, sum(statement["seconds"] for statement in sap.trace())


def run(report: Report, _: Path) -> None:
    with AbapServer() as sap:
        sap.fill_journal("BSEG", {("1000", 1): DOCUMENTS})
        ends = (0, DOCUMENTS - PAGE_ROWS // 4)
        rounds = [[time_page(sap, document) for document in ends] for _round in range(ROUNDS)]
    for index, part in enumerate(("request", "SQL")):
        first, last = (min(times[end][index] for times in rounds) for end in range(2))
        report.ratio(f"{part} of the first page, in ms", 1000 * first)
        report.at_most(f"{part} of the last page, against that", last / first, 2)
