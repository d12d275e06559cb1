"""How many rows a run may remove."""

import pytest
from support.sandbox import Sandbox
from support.truth import orders


@pytest.mark.parametrize("mode", [{}, {"watermark": "LastChangeDateTime"}], ids=["full", "merge"])
@pytest.mark.parametrize(
    ("limit", "lost", "allowed"),
    [
        (None, 40, True),
        (None, 41, False),
        ("25%", 100, True),
        ("25%", 101, False),
        (5, 5, True),
        (5, 6, False),
        ("100%", 400, True),
    ],
)
def test_the_limit(project, mode, limit, lost, allowed):
    with Sandbox(orders=400) as sandbox:
        table = orders(columns=["SoldToParty"], **mode) | ({"max_delete": limit} if limit else {})
        project.configure(sandbox.url, {"orders": table})
        project.run()
        sandbox.change(delete=lost)
        project.run(code=0 if allowed else 1)
        assert len(project.read("orders")) == (400 - lost if allowed else 400)


@pytest.mark.parametrize("limit", ["-1", "101%", "a lot", "1.5"])
def test_a_limit_that_makes_no_sense_is_refused(project, sandbox, limit):
    project.configure(sandbox.url, {"orders": orders(max_delete=limit)})
    assert "max_delete" in project.spile("run", code=2).stderr
