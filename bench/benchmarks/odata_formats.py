"""300,000 rows of 40 columns as Atom and as gzip-compressed JSON, against plain JSON."""

from pathlib import Path

from bench.harness import Measurement, Report
from bench.lines import SERVICE, check_equal, copied_lines, copy_lines
from bench.replay import Replay
from tests.e2e.support.sandbox import Sandbox

ROWS = 300_000


def run(report: Report, folder: Path) -> None:
    def copy(name: str, wire_format: str, compress: bool = False) -> Measurement:
        with Replay(sandbox.url, compress) as replay:
            # The first of the runs records the pages.
            measurement = copy_lines(
                sandbox, ROWS, folder / name, 4, url=replay.url + SERVICE, format=wire_format
            )
        report.figure(name, measurement, ROWS)
        return measurement

    with Sandbox(bench_rows=ROWS) as sandbox:
        plain = copy("JSON", "json")
        atom = copy("Atom", "atom")
        packed = copy("gzip", "json", compress=True)

    expected = copied_lines(folder / "JSON").sort("ID").collect()
    for name in ("Atom", "gzip"):
        check_equal(f"{name} and JSON", copied_lines(folder / name), expected)
    report.at_most("Atom, times as long as JSON", atom.seconds / plain.seconds, 1.6)
    report.at_most("gzip, times as long as JSON", packed.seconds / plain.seconds, 1.2)
