"""`${cmd:...}` fetches a secret, and only from a file that a person wrote."""

import json
import re

import pytest
import yaml
from deltalake import DeltaTable
from support.factory import Factory, copy
from support.odata_server import edmx, page
from support.sandbox import Sandbox
from support.truth import orders

PASSWORD = "from the 'vault'"
TOUCH = "${cmd:touch ran}"


@pytest.fixture
def sandbox():
    with Sandbox(orders=30) as running:
        running.set_password(PASSWORD)
        yield running


@pytest.fixture
def vault(project):
    project.write(f'#!/bin/sh\nprintf "[%s]" "$@" >> calls\necho "{PASSWORD}"\n', "vault")
    (project.folder / "vault").chmod(0o755)
    return project.folder / "calls"


def test_it_runs_once_in_the_project_without_a_shell(project, sandbox, vault, tmp_path):
    command = """${cmd:./vault get 'sap/a b' "$HOME;x" *}"""
    project.configure(sandbox.url, {"a": orders(), "b": orders()}, password=command)
    project.spile("status")
    assert not vault.exists()
    folder, project.folder = project.folder, tmp_path
    done = project.spile("check", "--verbose", "--project", folder)
    assert vault.read_text() == "[get][sap/a b][$HOME;x][*]"
    assert PASSWORD not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("no-such-vault get", "cannot start no-such-vault: No such file"),
        (
            "sh -c 'echo hidden-part; echo hidden-part >&2; exit 3'",
            "needs the command sh, which ended with exit code 3",
        ),
        ("cat", "which printed nothing"),
        ("yes", "prints more than 1 MiB"),
        ("echo 'open", "never closed"),
        ("sleep 100", "took longer than 30s"),
    ],
)
def test_a_command_that_fails_sends_no_password(project, sandbox, command, words):
    project.configure(sandbox.url, {"t": orders()}, password=f"${{cmd:{command}}}")
    done = project.spile("run", code=None)
    stderr = done.stderr
    assert done.returncode == (1 if "which" in stderr else 2)
    assert words in stderr and "hidden-part" not in stderr
    assert sandbox.stats()["requests"] == 0


def test_a_vault_that_is_down_fails_only_its_own_tables(project, sandbox):
    sources = {
        "eu": sandbox.source(password=PASSWORD),
        "us": sandbox.source(password="${cmd:cat pw}"),
    }
    project.write(
        {"sources": sources, "jobs": {"j": {"source": ["eu", "us"], "tables": {"t": orders()}}}}
    )
    project.write(PASSWORD, "pw")
    project.run()
    (project.folder / "pw").unlink()
    assert [entry["status"] for entry in project.run(code=1).values()] == ["ok", "failed"]
    assert "needs the command cat" in project.spile("status", "--check", code=3).stdout
    project.write(PASSWORD, "pw")
    assert list(project.run("--failed")) == ["j_us.t"]


def test_work_needs_leave_to_run_one(project, sandbox, vault):
    project.configure(sandbox.url, {"t": orders()}, password="${cmd:./vault}")
    project.spile("plan", "--plan", "p.json")
    assert PASSWORD not in (project.folder / "p.json").read_text()
    vault.unlink()
    assert "--allow-commands" in project.spile("work", "1", "--plan", "p.json", code=2).stderr
    assert not vault.exists()
    project.spile("work", "1", "--plan", "p.json", "--allow-commands")
    project.spile("commit", "--plan", "p.json")
    assert len(project.read("t")) == 30


def test_a_file_of_the_console_cannot_hold_one(project, sandbox):
    project.configure(sandbox.url, {"t": orders()}, password=TOUCH)
    project.write("# Written by the console\n" + (project.folder / "spile.yaml").read_text())
    assert "a person wrote" in project.spile("run", code=2).stderr
    assert not (project.folder / "ran").exists()


@pytest.mark.parametrize("spelling", [TOUCH, TOUCH.replace("c", "\\x63", 1)])
def test_a_template_cannot_hold_one(project, sandbox, spelling):
    project.write({"sources": {"ecc": sandbox.abap_source(password=PASSWORD)}})
    copy = f'copy:\n  VBAK: {{where: "{spelling}"}}\n'
    project.write(
        copy + "tables:\n  T: {from: sap.VBAK, columns: {Id: VBELN}}\n", "templates/own.yaml"
    )
    assert "a person wrote" in project.spile("model", "init", "own", code=2).stderr
    assert sorted(file.name for file in project.folder.iterdir()) == ["spile.yaml", "templates"]


FOREIGN = TOUCH + "${env:HOME}${file:spile.yaml}"


def references(path):
    """The kinds of reference in a file's values, but for the importer's own variables."""
    values = re.sub(r'"(?:[^"\\]|\\.)*": ', "", json.dumps(yaml.safe_load(path.read_text())))
    assert "$${cmd:touch ran}" in values
    return re.findall(r"(?<!\$)\$\{(?!env:SPILE_)\w+", values)


def test_an_imported_definition_brings_no_reference(project, tmp_path):
    factory = Factory(project, tmp_path / "factory")
    factory.service("erp", "SapEcc", url=f"https://erp.invalid/{FOREIGN}", username=FOREIGN)
    factory.service("disk", "FileServer", host=f"/out/{FOREIGN}")
    place = {"type": "FileServerLocation", "folderPath": f"{FOREIGN}/x"}
    factory.dataset("files", "DelimitedText", "disk", location=place, nullValue=FOREIGN)
    mapping = {"source": {"name": FOREIGN}, "sink": {"name": f"To{FOREIGN}"}}
    joined = "@concat(pipeline().parameters.Left, pipeline().parameters.Right)"
    done = factory.translate(
        copy({"query": f"$filter=A eq '{FOREIGN}'"}, name=FOREIGN, entity=FOREIGN),
        copy(name="Mapped", translator={"type": "TabularTranslator", "mappings": [mapping]}),
        copy({"rfcTableOptions": joined}, name="Joined", read="table"),
        Left="A EQ '$",
        Right="{cmd:touch ran}'",
    )
    assert len(done.status) == 3 and len(set(done.status.values())) == 1
    assert references(project.folder / done.report["path"]) == []


def test_a_mapping_sheet_brings_no_reference(project):
    project.write("{}")
    lines = [
        "Table name in Lake Database,Column name in Lake database table,Data type,SAP Table,"
        "SAP Field Name,Key,Description",
        ",".join([FOREIGN] * 5 + ["X", FOREIGN]),
        f"{FOREIGN},Other,,B{FOREIGN},{FOREIGN},,",
        "left table,column name,right table,column name",
        f"{FOREIGN},{FOREIGN},B{FOREIGN},C{FOREIGN}",
    ]
    project.write("\n".join(lines), "mapping.csv")
    project.spile("model", "import", "mapping.csv", "--name", "m")
    assert references(project.folder / "spile.d/m.yaml") == []


def test_a_sources_labels_bring_no_reference(project, service):
    label = f'sap:label="{FOREIGN}"'
    metadata = edmx({"K": f"String {label}"}, set_attributes=label)
    service.serve(metadata, page([{"K": "1"}]))
    project.configure(service.url, {"t": {"object": "S"}})
    project.spile("model", "init", "readable", "--name", "m")
    assert references(project.folder / "spile.d/m.yaml") == []
    project.run()
    assert DeltaTable(project.path("m.t")).metadata().description == FOREIGN
