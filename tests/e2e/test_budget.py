"""Tables share one budget of memory and threads."""

import fcntl
import json
import subprocess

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


def test_a_run_waits_while_another_process_has_the_memory(project, sandbox):
    define(sandbox, 5, 10)
    project.configure(sandbox.url, {"ZWIDE": {}}, type="abap")
    project.run()
    with (project.folder / ".spile/locks/memory").open("w") as reservations:
        fcntl.lockf(reservations, fcntl.LOCK_EX)
        waiting = project.start("run")
        with pytest.raises(subprocess.TimeoutExpired):
            waiting.wait(2)
        assert project.version("ZWIDE") == 0
    assert waiting.wait(120) == 0


def test_many_wide_tables_take_turns_in_a_small_budget(project, sandbox):
    rows, names = 500, [f"t{number}" for number in range(6)]
    define(sandbox, 403, rows)
    table = {"object": "ZWIDE", "watermark": "DAY"}
    project.configure(
        sandbox.url, dict.fromkeys(names, table), type="abap", limits={"connections": 8}
    )
    set_budget(project, {"memory": "384MB", "threads": 8})
    project.run()
    define(sandbox, 403, rows, full=True)
    project.run("--full")
    truth = {row["ID"]: row["AMOUNT"] for row in sandbox.rows("ZWIDE", "ID", "AMOUNT")}
    for name in names:
        stored = polars.scan_delta(str(project.path(name))).select("ID", "AMOUNT").collect()
        assert dict(stored.rows()) == truth
