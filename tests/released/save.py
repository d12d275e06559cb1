"""Saves a project as a release leaves it, for tests/e2e/test_released.py to open ever after.

    ./dev exec python tests/released/save.py NAME [FOLDER]

writes NAME.tar.xz beside this file. FOLDER holds the release's `spile` and `spile-sandbox`; by
default they are this checkout's. The archive has `project/`, `postgres.sql`, and in `answers.json`
what the release said about them.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

import support.project
import support.sandbox
import support.server
from support import released
from support.postgres import Postgres
from support.released import RELEASED, ask

COMMITS_TO_A_CHECKPOINT = 10


def use_programs(folder):
    support.project.SPILE = support.server.PROGRAM = folder / "spile"
    support.sandbox.PROGRAM = folder / "spile-sandbox"


def use_console(project, sandbox, env):
    source = sandbox.source(url=released.URL, insecure_http=True)
    columns = ["SalesOrder", "TotalNetAmount", "ChangeCounter"]
    orders = {"object": "API_SALES_ORDER_SRV.A_SalesOrder", "columns": columns}
    job = {"source": "typed", "destination": "shelf", "schedule": "0 2 29 2 *"}
    job["tables"] = {"orders": orders | {"watermark": "LastChangeDateTime"}}
    sale = {"from": "clicked.orders", "key": ["SalesOrder"], "columns": {c: c for c in columns}}
    with support.server.Server(project.folder, env=env) as server:
        server.post("sources/typed", definition=source)
        server.post("destinations/shelf", definition={"type": "delta", "path": "shelf"})
        server.post("jobs/clicked", definition=job)
        server.post("models/mapped", definition={"destination": "shelf", "tables": {"Sale": sale}})
        assert server.run("clicked")["status"] == "ok"


def answers(project, env):
    listed = ask(project, env, "sql", "SHOW ALL TABLES")
    tables = [f"{table['schema']}.{table['name']}" for table in listed if table["schema"] != "main"]
    rows = {table: ask(project, env, "sql", f"FROM {table} ORDER BY ALL") for table in tables}
    return {
        "status": ask(project, env, "status"),
        "history": ask(project, env, "history", "--limit", 1000),
        "marks": ask(project, env, "position", "show", "sales.facts")["marks"],
        "rows": rows,
    }


def fill(folder):
    project = support.project.Project(folder / "project")
    project.write((RELEASED / "spile.yaml").read_text())
    with released.system() as (sandbox, proxy), Postgres() as server:
        postgres = server.create("released")
        env = released.environment(proxy, postgres)
        use_console(project, sandbox, env)
        project.run(env=env)
        for _ in range(COMMITS_TO_A_CHECKPOINT):
            project.run("sales.orders", env=env)
        released.change_before_saving(sandbox)
        project.run(env=env)
        project.spile("position", "reset", "sales.reset", env=env)
        (folder / "answers.json").write_text(json.dumps(answers(project, env)))
        dump = ["pg_dump", "--no-owner", "--file", folder / "postgres.sql"]
        subprocess.run(dump, env=os.environ | released.postgres_client(postgres), check=True)
    (folder / "serve.log").unlink()
    shutil.rmtree(project.folder / ".spile" / "cache", ignore_errors=True)
    assert list(project.path("orders").glob("_delta_log/*.checkpoint.parquet"))


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def pack(folder, archive):
    for file in folder.rglob("*"):
        assert not file.is_file() or bytes(folder) not in file.read_bytes(), f"{file} holds a path"
    with tarfile.open(archive, "w:xz") as tar:
        for entry in sorted(folder.iterdir()):
            tar.add(entry, entry.name, filter=without_owner)


if __name__ == "__main__":
    name, *programs = sys.argv[1:]
    if programs:
        use_programs(Path(programs[0]).resolve())
    with tempfile.TemporaryDirectory() as scratch:
        fill(Path(scratch))
        pack(Path(scratch), RELEASED / f"{name}.tar.xz")
