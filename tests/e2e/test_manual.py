"""The manual's links, and its commands, options and keys, checked against the programs.

The files beside this one run the examples of each part.
"""

import json
import re

from support.manual import OPTION, PAGES, Page, options_by_command
from support.manual_examples import NOT_RUN, to_run
from support.project import CHECKOUT

OPTIONS_OF_OTHER_PROGRAMS = {"--env-isolation"}


def test_every_link_leads_somewhere():
    broken, reached = [], set()
    for page in [*PAGES.values(), *map(Page, CHECKOUT.glob("*.md"))]:
        for link in (link for link in page.links() if not link.startswith("https://")):
            file, _, anchor = link.partition("#")
            target = (page.path.parent / file).resolve() if file else page.path
            if not target.exists() or (anchor and anchor not in Page(target).anchors()):
                broken.append(f"{page.path.name}: {link}")
            if page.name == "index":
                reached.add(target.stem)
    assert not broken
    assert not PAGES.keys() - reached - {"README", "index"}, "docs/README.md does not list these"


def test_every_command_and_option_is_in_the_manual():
    """tools/docs.py fills in each command that the page of commands has a place for."""
    known, page = options_by_command(), PAGES["commands"].text
    groups = {name.rpartition(" ")[0] for name in known}
    placed = {f"spile {name}" for name in re.findall(r"<!-- help: (.*) -->", page)}
    assert placed == known.keys() - groups - {"spile-sandbox"}
    for command, options in known.items():
        text = PAGES["sandbox"].text if command == "spile-sandbox" else page
        assert not options - set(OPTION.findall(text)) - {"--help"}, command


def test_every_key_of_the_project_file_is_in_the_manual(project):
    def keys(schema):
        if isinstance(schema, dict):
            yield from schema.get("properties", {})
            schema = list(schema.values())
        if isinstance(schema, list):
            yield from (key for part in schema for key in keys(part))

    spans = " ".join(span for page in PAGES.values() for span in page.spans())
    known = set(keys(json.loads(project.spile("schema").stdout)))
    assert "watermark" in known
    assert not known - set(re.findall(r"\w+", spans))


def unknown_words(call):
    """Of the words from a program's name on, the command or options that its help lacks."""
    known, (command, *rest) = options_by_command(), call
    while rest and any(name.startswith(command + " ") for name in known):
        if not re.fullmatch(r"[a-z][a-z-]*", rest[0]):
            break
        command += " " + rest.pop(0)
    if command not in known:
        return [command]
    options = {word.partition("=")[0] for word in rest if OPTION.match(word)}
    return [f"{command} {option}" for option in options - known[command]]


def test_the_manual_names_no_other_command_or_option():
    every_option = set().union(*options_by_command().values(), OPTIONS_OF_OTHER_PROGRAMS)
    commands = {name.split()[1] for name in options_by_command() if " " in name}
    usage = re.findall(r"^  ([a-z]+) .*  [A-Z]", (CHECKOUT / "dev").read_text(), re.M)
    unknown = []
    for page in PAGES.values():
        lines = page.spans() + [line for block in page.blocks for line in block.text.splitlines()]
        for line in (re.sub(r'".*?"|#.*', "", line) for line in lines):
            if line.startswith("--"):
                unknown += set(OPTION.findall(line)) - every_option
            if " --" in line and line.split()[0] in commands:
                line = "spile " + line
            for call in re.findall(r"(?:^|[&|$] |\()(spile(?:-sandbox)? [^&|;)]*)", line):
                unknown += unknown_words(call.split())
            unknown += set(re.findall(r"\./dev (\w+)", line)) - set(usage)
    assert not unknown


def test_every_example_is_run_or_listed():
    tests = "".join(file.read_text() for file in CHECKOUT.glob("tests/e2e/test_*.py"))
    followed = re.findall(r'^@follows\("(.*)"\)', tests, re.M)
    others = [page for name, page in PAGES.items() if name not in followed]
    assert not [place for page in others for place in to_run(page, page.blocks)]
    for name, mark in NOT_RUN:
        assert sum(mark in block.text for block in PAGES[name].blocks) == 1, (name, mark)
