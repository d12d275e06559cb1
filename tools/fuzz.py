"""Runs the targets of tests/fuzz under libFuzzer, ASan and UBSan, one after another.

What a run learns stays in build/fuzz/corpus, and the next run goes on from there. To make a test of
a finding, copy its file into tests/fuzz/inputs/NAME.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGETS = ROOT / "tests/fuzz"
BUILD = ROOT / "build/fuzz"


def build() -> None:
    subprocess.run(["cmake", "--preset", "fuzz", "--log-level=WARNING"], check=True)
    subprocess.run(["cmake", "--build", "--preset", "fuzz", "--target", "fuzz_test"], check=True)


def survives(name: str, seconds: int) -> bool:
    corpus = BUILD / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    log = BUILD / f"{name}.log"
    command: list[str | Path] = [BUILD / "bin/fuzz_test", corpus, TARGETS / "inputs" / name]
    command += [f"-max_total_time={seconds}", "-timeout=60", "-print_final_stats=1"]
    command += [f"-artifact_prefix={BUILD}/{name}-"]
    # A dictionary serves the targets whose names begin with its own.
    command += [f"-dict={path}" for path in TARGETS.glob(f"words/{name.split('_')[0]}.dict")]
    with tempfile.TemporaryDirectory() as scratch, log.open("w") as output:
        settings = {
            "SPILE_FUZZ": name,
            "TMPDIR": scratch,
            "ASAN_OPTIONS": f"suppressions={ROOT}/tests/unit/asan.supp",
        }
        passed = subprocess.run(command, env=os.environ | settings, stderr=output).returncode == 0
    runs = re.findall(r"number_of_executed_units: (\d+)", log.read_text(errors="replace"))
    outcome = "no finding" if passed else f"FINDING, see {log.relative_to(ROOT)}"
    print(f"{name}: {int(runs[0]) if runs else 0:,} executions, {outcome}", flush=True)
    return passed


def main() -> int:
    known = sorted(path.name for path in (TARGETS / "inputs").iterdir())
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", choices=known, metavar="NAME", help=", ".join(known))
    parser.add_argument("--seconds", type=int, default=120, help="for each target (default: 120)")
    arguments = parser.parse_args()
    build()
    outcomes = [survives(name, arguments.seconds) for name in arguments.names or known]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
