"""Completion in a shell."""

import os
import subprocess

import pytest
from support.project import SPILE

PROJECT = """
sources:
  s4: {type: odata, url: "https://erp.invalid", user: U, password: "${env:UNSET}"}
  "x $(touch ran)": {type: odata, url: "https://erp.invalid"}
jobs:
  sales: {source: s4, tables: {orders: {}, /BIC/AZ1: {}}}
models:
  business: {tables: {Sale: {from: sales.orders}}}
"""


@pytest.fixture(autouse=True)
def files(project):
    project.write(PROJECT)
    project.write("jobs: {trial: {source: s4, tables: {}}}", "spile.qa.yaml")
    project.write("sources: {ecc: {type: c4c, url: 'https://erp.invalid'}}", "other/spile.yaml")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ver", "verify"),
        ("--project other ver", "verify"),
        ("position ", "reset set show"),
        ("run --d", "--dry-run"),
        ("run sales --pro", "--profile --project"),
        ("run --v", ""),
        ("run ", "business business.Sale sales sales.BIC_AZ1 sales.orders"),
        ("run --full business sales.o", "sales.orders"),
        ("position show ", "sales.BIC_AZ1 sales.orders"),
        ("position show sales.orders ", ""),
        ("model preview ", "business.Sale"),
        ("status --format ", "csv json table"),
        ("status --format=c", "--format=csv"),
        ("run --profile ", "qa"),
        ("model init --profile qa --job ", "sales trial"),
        ("--project=other check ", "ecc lake"),
        ("list --project other ", "ecc"),
        ("list --project absent ", ""),
        ("completion z", "zsh"),
    ],
)
def test_what_is_offered(project, line, expected):
    done = project.spile("__complete", *line.split(" "))
    assert [offer.split("\t")[0] for offer in done.stdout.splitlines()] == expected.split()
    assert done.stderr == ""


@pytest.mark.parametrize("line", ["run --project ", "import a ", "serve --tls-key="])
def test_paths_are_left_to_the_shell(project, line):
    assert project.spile("__complete", *line.split(" "), code=1).stdout == ""


def test_bash_quotes_what_it_offers(project):
    script = """
        source <(spile completion bash)
        COMP_WORDS=(spile list --project = . "") COMP_CWORD=5
        _spile spile "" .
        printf '%s\\n' "${COMPREPLY[@]}"
    """
    env = os.environ | {"PATH": f"{SPILE.parent}:{os.environ['PATH']}"}
    offers = subprocess.check_output(["bash", "-c", script], cwd=project.folder, env=env, text=True)
    assert offers.splitlines() == ["s4", r"x\ \$\(touch\ ran\)"]
    assert not (project.folder / "ran").exists()


def test_another_shell_is_refused(project):
    assert "bash, zsh or fish" in project.spile("completion", "csh", code=2).stderr
