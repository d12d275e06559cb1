"""Runs clang-tidy on the C++ code that it has not already passed in its present form.

It takes each folder as one unit, as the build does, since headers take most of the time.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/sanitize"
INCLUDE_ROOTS = [ROOT / "src", ROOT / "tests/unit", ROOT, ROOT / "sandbox"]
PASSED = Path(os.environ["SPILE_CACHE"]) / "tidy"


def collect_includes(file: Path, found: set[Path]) -> set[Path]:
    if file not in found:
        found.add(file)
        for name in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE):
            for root in [file.parent, *INCLUDE_ROOTS]:
                if (root / name).is_file():
                    collect_includes(root / name, found)
    return found


def fingerprint(file: Path, command: str) -> str:
    """Covers all that a verdict depends on; environment.yml stands for the system headers."""
    digest = hashlib.sha256(command.replace(str(ROOT), "").encode())
    for path in sorted(collect_includes(file, {ROOT / ".clang-tidy", ROOT / "environment.yml"})):
        digest.update(path.read_text().replace(str(ROOT), "").encode())
    return digest.hexdigest()


def passes(file: Path, command: str) -> bool:
    marker = PASSED / fingerprint(file, command)
    if marker.exists():
        return True
    tidy = subprocess.run(
        ["clang-tidy", "--quiet", "-p", BUILD, file], capture_output=True, text=True
    )
    if tidy.returncode != 0:
        print(tidy.stdout + tidy.stderr, flush=True)
        return False
    marker.touch()
    return True


def lies_in(unit: Path, folders: list[Path]) -> bool:
    sources = [path for path in collect_includes(unit, set()) if path.suffix == ".cc"]
    return any(source.is_relative_to(folder) for source in sources for folder in folders)


def main(paths: list[str]) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    wanted = [Path(path).resolve() for path in paths] or [ROOT]
    commands = {
        Path(entry["file"]): entry["command"]
        for entry in json.loads((BUILD / "compile_commands.json").read_text())
        if lies_in(Path(entry["file"]), wanted)
    }
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(passes, commands, commands.values())).count(False)
    print(f"clang-tidy: {len(commands)} units, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
