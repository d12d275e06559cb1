"""The manual's pages as data, and the programs' help to hold them against."""

import functools
import re
import shlex
import subprocess
from dataclasses import dataclass

from support.project import CHECKOUT, SPILE

_FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


@dataclass(frozen=True)
class Block:
    line: int
    language: str
    text: str

    def commands(self):
        """Those of a shell block. In a `console` block they follow a prompt."""
        if self.language == "console":
            return re.findall(r"^\$ (.*)", self.text, re.M)
        commands, pending = [], ""
        for line in self.text.replace("\\\n", "").splitlines(keepends=True):
            pending += line
            try:
                if words(pending):
                    commands.append(pending.strip())
                pending = ""
            except ValueError:
                continue  # A quotation goes on in the next line.
        assert not pending, f"a quotation does not end: {pending}"
        return commands


class Page:
    def __init__(self, path):
        self.path = path
        self.name = "index" if path == CHECKOUT / "docs/README.md" else path.stem
        self.text = path.read_text()
        self.prose = _FENCED.sub("", self.text)
        self.blocks = [
            Block(self.text.count("\n", 0, found.start()) + 1, found[2], found[3])
            for found in _FENCED.finditer(self.text)
        ]

    def spans(self):
        """What stands in backticks."""
        return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", self.prose)]

    def links(self):
        return re.findall(r"\]\(([^)]+)\)", self.prose)

    def anchors(self):
        """As GitHub derives them from headings."""
        headings = re.findall(r"^#+ (.*)", self.prose, re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


_FILES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]
PAGES = {page.name: page for page in map(Page, _FILES)}
assert len(PAGES) == len(_FILES), "two pages have the same name"


def words(command):
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    return list(lexer)


@functools.cache
def options_by_command():
    """From `--help`: `spile`, `spile model`, `spile model init` and so on, and `spile-sandbox`."""

    def explore(program, *command):
        call = [SPILE.with_name(program), *command, "--help"]
        text = subprocess.run(call, check=True, capture_output=True, text=True).stdout
        yield (
            " ".join([program, *command]),
            set(re.findall(r"^ +(?:-\w, +)?(--[\w-]+)", text, re.M)),
        )
        listed = text.partition("COMMANDS:")[2].partition("EXAMPLES:")[0]
        for name in re.findall(r"^  ([\w-]+)", listed, re.M):
            yield from explore(program, *command, name)

    return dict([*explore("spile"), *explore("spile-sandbox")])
