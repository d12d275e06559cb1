"""Writes the manual's tables of keys from the JSON Schema that spile prints.

A table stands between `<!-- keys: MAP -->` and `<!-- end -->`, where MAP is one of the schema's
definitions. `MAP except OTHER` leaves out the keys that OTHER has too, with the same description.
Run it after a build: ./dev exec python tools/docs.py
"""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

DOCS = Path(__file__).resolve().parents[1] / "docs"
TABLE = re.compile(r"(<!-- keys: (\w+)(?: except (\w+))? -->\n).*?(?=<!-- end -->)", re.S)

Rule = dict[str, Any]


def code(text: str) -> str:
    return f"`{text}`"


def row(key: str, rule: Rule) -> str:
    usual = code(rule["default"]) if "default" in rule else ""
    if rule.get("x-required") and not rule.get("x-console", {}).get("when"):
        usual = "required"
    meaning = rule["description"]
    choices = [code(c) for c in rule.get("anyOf", [{}])[0].get("enum", []) if isinstance(c, str)]
    if not all(choice in meaning for choice in choices):
        meaning = f"{', '.join(choices[:-1])} or {choices[-1]}. {meaning}"
    return f"| `{key}` | {usual} | {meaning.removesuffix('.')} |\n".replace("|  |", "| |")


def table(definitions: dict[str, Rule], name: str, other: str | None) -> str:
    shared = definitions[other]["properties"] if other else {}
    rows = [
        row(key, rule)
        for key, rule in definitions[name]["properties"].items()
        if rule["description"] != shared.get(key, {}).get("description")
    ]
    return "| Key | Default | Meaning |\n|---|---|---|\n" + "".join(rows)


def stale_pages(spile: str | Path) -> dict[Path, str]:
    """The pages whose tables differ from the program's keys, with the text they should have."""
    definitions = json.loads(subprocess.check_output([spile, "schema"]))["definitions"]
    stale = {}
    for page in DOCS.rglob("*.md"):
        text = page.read_text()
        fresh = TABLE.sub(lambda found: found[1] + table(definitions, found[2], found[3]), text)
        if fresh != text:
            stale[page] = fresh
    return stale


if __name__ == "__main__":
    for path, content in stale_pages(DOCS.parent / "build/release/bin/spile").items():
        path.write_text(content)
        print(f"Rewrote {path.name}")
