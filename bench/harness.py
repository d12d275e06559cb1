"""Measures programs and holds the figures against targets."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parent.parent
SPILE = CHECKOUT / "build/release/bin/spile"

Command = Sequence[str | Path]


class Failure(Exception):
    """A program failed or gave a wrong result, so its figures mean nothing."""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_mb: float
    cpu_seconds: float = 0
    output: str = ""  # Of the last run.


def measure(
    command: Command, prepare: Callable[[], object], runs: int = 3, exit_code: int = 0
) -> Measurement:
    """The best time and the worst peak memory of several runs. `prepare` precedes each, untimed."""
    if not Path(command[0]).exists():
        raise Failure(f"{command[0]} does not exist")
    launcher: Command = [sys.executable, "-S", "-m", "bench.launcher"]
    times, peaks, cpu_times = [], [], []
    for _ in range(runs):
        prepare()
        done = subprocess.run([*launcher, *command], cwd=CHECKOUT, capture_output=True, text=True)
        if done.returncode != exit_code:
            words = " ".join(map(str, command))
            raise Failure(f"{words} exited with {done.returncode}:\n{done.stderr[-2000:]}")
        seconds, peak_bytes, cpu_seconds = map(float, done.stdout.split())
        times.append(seconds)
        peaks.append(peak_bytes / 1e6)
        cpu_times.append(cpu_seconds)
    return Measurement(min(times), max(peaks), min(cpu_times), done.stderr)


def output_of(command: Command) -> str:
    """Runs a program untimed."""
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    if done.returncode != 0:
        raise Failure(f"{command[0]} exited with {done.returncode}:\n{done.stderr[-2000:]}")
    return done.stdout


def empty_folder(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)


def measure_baseline(name: str, url: str, folder: Path) -> Measurement:
    """Runs a module of `bench.baselines`, which writes into a fresh `folder`."""
    command: Command = [sys.executable, "-m", f"bench.baselines.{name}", url, folder]
    return measure(command, lambda: empty_folder(folder))


def measure_first_run(project: dict[str, Any], folder: Path, runs: int = 3) -> Measurement:
    """Runs spile in a fresh `folder` that holds only this project file."""

    def prepare() -> None:
        empty_folder(folder)
        (folder / "spile.yaml").write_text(json.dumps(project))  # JSON is YAML.

    return measure([SPILE, "run", "--project", folder], prepare, runs)


class Report:
    """Prints figures as they come, and counts misses and failures."""

    def __init__(self) -> None:
        self.problems = 0

    def figure(self, label: str, measurement: Measurement, rows: int) -> None:
        seconds, peak = measurement.seconds, measurement.peak_mb
        self._line(label, f"{seconds:8.2f} s {rows / seconds:11,.0f} rows/s {peak:7,.0f} MB")

    def ratio(self, label: str, value: float) -> None:
        self._line(label, f"{value:8.2f}")

    def at_least(self, label: str, value: float, target: float) -> None:
        self._judge(label, value, f"at least {target:g}", value >= target)

    def at_most(self, label: str, value: float, target: float) -> None:
        self._judge(label, value, f"at most {target:g}", value <= target)

    def growth(self, small: Measurement, large: Measurement, times: int = 10) -> None:
        """`large` had `times` the rows of `small`: time must grow in step, and memory stay flat."""
        rows = f"at {times} times the rows"
        self.at_most(f"time for a row {rows}", large.seconds / times / small.seconds, 1.25)
        self.at_most(f"memory {rows}", large.peak_mb / small.peak_mb, 1.25)

    def fail(self, message: str) -> None:
        self.problems += 1
        print(f"  FAILED: {message}", flush=True)

    def _judge(self, label: str, value: float, target: str, met: bool) -> None:
        self.problems += not met
        self._line(label, f"{value:8.2f}   target {target}: {'met' if met else 'MISSED'}")

    def _line(self, label: str, text: str) -> None:
        print(f"  {label:<42}{text}", flush=True)
