"""Finding 100 wrong rows among 300,000 and among ten times as many. The sandbox needs 5 GB."""

from pathlib import Path

from bench.harness import Failure, Measurement, Report, measure_first_run
from bench.lines import watermarked
from bench.tampering import TamperedLines
from tests.e2e.support.sandbox import Sandbox

SMALL, LARGE = 300_000, 3_000_000


def compare(rows: int, folder: Path) -> dict[str, Measurement]:
    with Sandbox(bench_rows=rows) as sandbox:
        load = measure_first_run(watermarked(sandbox), folder, runs=1)
        lines = TamperedLines(folder)
        # The rolling comparison takes a week to cover a table of this size.
        sandbox.advance(days=1)
        share, done = lines.measure("run")
        if not rows / 8 < done["compared"] < rows / 6 or done["updated"]:
            raise Failure(f"a day's comparison of an unchanged table gave {done}")
        lines.tamper()
        verify = lines.verify()
        sandbox.advance(days=7)
        whole = lines.mend()
    return {"load": load, "verify": verify, "a day's share": share, "all due": whole}


def run(report: Report, folder: Path) -> None:
    small, large = compare(SMALL, folder), compare(LARGE, folder)
    for name in "verify", "all due", "a day's share":
        report.figure(f"{name}, {SMALL:,} rows", small[name], SMALL)
        report.figure(f"{name}, {LARGE:,} rows", large[name], LARGE)
        if name != "a day's share":
            report.growth(small[name], large[name])
    # The join on a share's keys takes memory for each, so this one grows with the rows compared.
    few, many = small["a day's share"], large["a day's share"]
    report.at_most("time for a row at 10 times the rows", many.seconds / 10 / few.seconds, 1.25)
    report.ratio("memory at 10 times the rows", many.peak_mb / few.peak_mb)
    report.at_most("memory against the load's", many.peak_mb / large["load"].peak_mb, 1.25)
