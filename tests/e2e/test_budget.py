"""Tables share one budget of memory and threads."""

import json
import os

import polars
import pytest
import yaml
from test_wide_tables import define

SETTINGS = "SELECT current_setting('threads') AS threads, current_setting('memory_limit') AS memory"


def set_budget(project, budget):
    content = yaml.safe_load((project.folder / "spile.yaml").read_text())
    project.write(content | {"budget": budget})


def duckdb_settings(project, **env):
    return json.loads(project.spile("sql", SETTINGS, "--format", "json", env=env).stdout)[0]


def peak_megabytes(project, *args):
    process = project.start(*args)
    said = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, said
    return usage.ru_maxrss >> 10


def test_the_environment_overrides_the_project(project):
    project.write({"budget": {"memory": "3GB", "threads": 5}})
    assert duckdb_settings(project) == {"threads": 5, "memory": "2.0 GiB"}
    assert duckdb_settings(project, SPILE_THREADS="3") == {"threads": 3, "memory": "2.0 GiB"}
    assert duckdb_settings(project, SPILE_MEMORY="6GB") == {"threads": 5, "memory": "4.0 GiB"}


@pytest.mark.parametrize(
    ("budget", "env", "named"),
    [
        ({"memory": "lots"}, {}, "memory"),
        ({"threads": 0}, {}, "threads"),
        ({}, {"SPILE_MEMORY": "4"}, "SPILE_MEMORY"),
        ({}, {"SPILE_THREADS": "-1"}, "SPILE_THREADS"),
    ],
)
def test_a_wrong_budget_is_refused(project, budget, env, named):
    project.write({"budget": budget})
    assert named in project.spile("sql", "SELECT 1", code=2, env=env).stderr


def test_many_wide_tables_keep_within_the_budget(project, sandbox):
    rows, names = 3000, [f"t{number}" for number in range(6)]
    define(sandbox, 403, rows)
    table = {"object": "ZWIDE", "watermark": "DAY"}
    project.configure(
        sandbox.url, dict.fromkeys(names, table), type="abap", limits={"connections": 8}
    )
    set_budget(project, {"memory": "384MB", "threads": 8})
    assert peak_megabytes(project, "run") < 384
    define(sandbox, 403, rows, full=True)
    assert peak_megabytes(project, "run", "--full") < 384
    truth = {row["ID"]: row["AMOUNT"] for row in sandbox.rows("ZWIDE", "ID", "AMOUNT")}
    for name in names:
        stored = polars.scan_delta(str(project.path(name))).select("ID", "AMOUNT").collect()
        assert dict(stored.rows()) == truth
