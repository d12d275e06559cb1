"""Passwords as editors and browsers leave them."""

import pytest
from support.abap_pairings import Abap
from support.truth import orders


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        ("sandbox \n", "ends in a blank"),
        ("\tsandbox", "begins with a blank"),
        ("sandbox\u00a0\r\n", "holds an invisible character"),
        ("sand\u200bbox", "holds an invisible character"),
        ("sandbox\n# for the test system\n", "holds a line break"),
        ('"sandbox"\n', "is in quotes"),
    ],
)
def test_a_rejected_password_says_what_may_have_slipped_into_it(project, sandbox, content, hint):
    project.write(content, "pw.txt")
    project.configure(sandbox.url, {"orders": orders()}, password="${file:pw.txt}")
    said = project.spile("run", code=None).stderr
    assert "logon failed" in said and f"The secret {hint}" in said
    assert "sandbox" not in said.replace("spile-sandbox", "")


def test_the_hint_comes_over_rfc_too_and_only_with_cause(project, sandbox):
    abap = Abap(project, sandbox, "addon-rfc")
    abap.configure({}, password=" sandbox")
    assert "The secret begins with a blank" in project.spile("check", code=None).stderr
    abap.configure({}, password="a wrong one")
    said = project.spile("check", code=None).stderr
    assert "logon failed" in said and "The secret" not in said


def test_blank_lines_after_a_password_are_no_part_of_it(project, sandbox):
    sandbox.set_password("ends in a blank ")
    project.write("\ufeffends in a blank \r\n  \r\n\n", "pw.txt")
    project.configure(sandbox.url, {"orders": orders()}, password="${file:pw.txt}")
    project.spile("check")
