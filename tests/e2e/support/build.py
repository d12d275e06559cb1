"""The build whose programs are tested: the optimised one, unless SPILE_PRESET names another."""

import os
from pathlib import Path

BUILD = Path(__file__).resolve().parents[3] / "build" / os.environ.get("SPILE_PRESET", "release")
