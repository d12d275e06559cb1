"""Writes the parts of the manual that come from spile itself. Each ends at `<!-- end -->`.

`<!-- keys: MAP -->` begins a table of keys, where MAP is a definition of spile's JSON Schema.
`MAP except OTHER` leaves out the keys that OTHER has too, with the same description.
`<!-- help: COMMAND -->` begins what `spile COMMAND --help` says.
Run it after a build: ./dev exec python tools/docs.py
"""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

DOCS = Path(__file__).resolve().parents[1] / "docs"
TABLE = re.compile(r"(<!-- keys: (\w+)(?: except (\w+))? -->\n).*?(?=<!-- end -->)", re.S)
HELP = re.compile(r"(<!-- help: ([a-z -]+) -->\n).*?(?=<!-- end -->)", re.S)
# The page of commands explains these once.
OF_EVERY_COMMAND = {"--help", "--project", "--profile", "--verbose", "--json"}
OF_EVERY_FORMAT = {"--format", "--escape-formulas"}
HELP_COLUMN = 30  # Where `--help` begins to describe an option.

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


def options(text: str) -> dict[str, str]:
    """Those of a help text, as in `--limit N`, with their meanings."""
    listed = text.partition("OPTIONS:\n")[2].partition("\n\n")[0]
    found = {}
    for entry in re.split(r"\n(?= {2,10}-)", listed):
        wraps = re.match(r" +--\S+( [A-Z=|]+)? \n", entry)
        end = wraps.end() if wraps else HELP_COLUMN
        found[entry[entry.index("--") : end].strip()] = " ".join(entry[end:].split())
    return found


def usage(spile: str | Path, command: str) -> str:
    text = subprocess.check_output([spile, *command.split(), "--help"], text=True)
    summary = text.partition("\n")[0]
    call = f"spile {command}" + text.partition("[OPTIONS]")[2].partition("\n")[0]
    own = options(text)
    if "--format FORMAT" in own:
        call += " [--format FORMAT]"
    rows = [
        f"| {code(option).replace('|', r'\|')} | {meaning} |\n"
        for option, meaning in own.items()
        if option.split()[0] not in OF_EVERY_COMMAND | OF_EVERY_FORMAT
    ]
    head = "\n| Option | Meaning |\n|---|---|\n" if rows else ""
    return f"{code(call)}: {summary}.\n{head}{''.join(rows)}"


def with_paths(text: str, page: Path) -> str:
    """The schema links to a page by its name alone, whichever folder it is in."""

    def path(found: re.Match[str]) -> str:
        [target] = DOCS.rglob(found[0])
        return os.path.relpath(target, page.parent)

    return re.sub(r"(?<=\]\()[\w-]+\.md", path, text)


def refreshed(page: Path, spile: str | Path, definitions: dict[str, Rule]) -> str:
    text = TABLE.sub(
        lambda found: found[1] + with_paths(table(definitions, found[2], found[3]), page),
        page.read_text(),
    )
    return HELP.sub(lambda found: found[1] + usage(spile, found[2]), text)


def stale_pages(spile: str | Path) -> dict[Path, str]:
    """The pages that differ from the program's keys or help, with the text they should have."""
    definitions = json.loads(subprocess.check_output([spile, "schema"]))["definitions"]
    fresh = {page: refreshed(page, spile, definitions) for page in DOCS.rglob("*.md")}
    return {page: text for page, text in fresh.items() if text != page.read_text()}


if __name__ == "__main__":
    for path, content in stale_pages(DOCS.parent / "build/release/bin/spile").items():
        path.write_text(content)
        print(f"Rewrote {path.name}")
