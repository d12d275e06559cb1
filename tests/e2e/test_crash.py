"""Whichever storage step goes wrong, readers see a whole table and the same command mends it."""

import itertools
import shutil

import pytest
from support.aging import age
from support.build import BUILD
from support.history import check_intervals, current
from support.marker import files_below, leaks
from support.masks import KEY, masked
from support.project import Project
from support.sandbox import PASSWORD, Sandbox
from support.truth import assert_mirrors, orders

PRELOAD = BUILD / "lib/libstorage_faults.so"
COLUMNS = ["SalesOrder", "TotalNetAmount"]
LOADS = {
    "full": orders(columns=COLUMNS),
    "merge": orders(columns=COLUMNS, watermark="LastChangeDateTime"),
    "vectors": orders(columns=COLUMNS, watermark="LastChangeDateTime"),
    "history": orders(columns=COLUMNS, watermark="LastChangeDateTime", write="history"),
    "changes": {"object": "ZORDERS_ODP_SRV.FactsOfZORDERS", "mode": "changes", "columns": COLUMNS},
}
VECTORS = {"destinations": {"lake": {"type": "delta", "path": "lake", "deletion_vectors": True}}}


def amounts(rows):
    return sorted((row["SalesOrder"], row["TotalNetAmount"]) for row in current(rows))


@pytest.mark.parametrize(
    ("load", "fault"),
    [*itertools.product(LOADS, ["kill", "fail"]), ("merge", "lose"), ("merge", "fill")],
)
def test_every_storage_step(project, tmp_path, load, fault):
    with Sandbox(orders=40) as sandbox:
        project.configure(sandbox.url, {"orders": LOADS[load]})
        if load == "vectors":
            project.write(VECTORS, "spile.d/lake.yaml")
        project.run()
        old = amounts(project.read("orders"))
        gone = sandbox.change(insert=2, update=3, delete=2)["deleted"]
        new = amounts(sandbox.rows("A_SalesOrder"))
        seen = set()
        for step in itertools.count(1):
            trial = Project(shutil.copytree(project.folder, tmp_path / str(step)))
            env = {"LD_PRELOAD": PRELOAD, "STORAGE_FAULT": fault, "STORAGE_FAULT_AT": str(step)}
            broken = trial.spile("run", code=None, env=env)
            if "storage fault" not in broken.stderr:
                break
            assert broken.returncode in ([-9] if fault == "kill" else [0, 1]), broken.stderr
            after = amounts(trial.read("orders"))
            assert after in ([new] if broken.returncode == 0 else [old, new]), step
            seen.add(after == new)

            trial.run()
            assert amounts(trial.read("orders")) == new, step
            if load == "history":
                versions = trial.read("orders")
                check_intervals(versions, ["SalesOrder"])
                assert len(versions) == len(old) + 2 + 3, step
            elif load != "full":
                saved = [row["SalesOrder"] for row in trial.read("orders_deleted")]
                assert sorted(saved) == sorted(gone), step
        assert step > 15
        assert seen == {False, True}
        assert any(trial.path("orders").glob("deletion_vector_*")) == (load == "vectors")


@pytest.mark.parametrize("fault", ["kill", "fail"])
def test_every_storage_step_of_automatic_maintenance(project, tmp_path, fault):
    with Sandbox(orders=40) as sandbox:
        project.configure(sandbox.url, {"orders": LOADS["vectors"]})
        project.write(VECTORS, "spile.d/lake.yaml")
        for order in range(1, 12):
            sandbox.change(update=[order])
            project.run()
        rows = amounts(sandbox.rows("A_SalesOrder"))
        age(project.folder, days=40)
        told = 0
        # The later steps are removals, which are all alike.
        for step in itertools.chain(range(1, 50), itertools.count(50, 7)):
            trial = Project(shutil.copytree(project.folder, tmp_path / str(step)))
            env = {"LD_PRELOAD": PRELOAD, "STORAGE_FAULT": fault, "STORAGE_FAULT_AT": str(step)}
            broken = trial.spile("run", code=None, env=env)
            if "storage fault" not in broken.stderr:
                break
            if "maintenance failed" in broken.stderr:
                told += 1
                assert broken.returncode == 0, broken.stderr
            assert amounts(trial.read("orders")) == rows, step

            age(trial.folder, days=40)
            assert trial.run()["orders"]["how"] == "incremental", step
            assert amounts(trial.read("orders")) == rows, step
            assert not (trial.path("orders") / f"_delta_log/{9:020}.json").exists(), step
            assert len(list(trial.path("orders").glob("deletion_vector_*"))) <= 1, step
        assert step > 50
        assert (told > 5) == (fault == "fail")


@pytest.mark.parametrize("killed", range(3), ids=["plan", "work", "commit"])
def test_every_storage_step_of_a_divided_run(project, tmp_path, monkeypatch, killed):
    monkeypatch.setenv("S4_PASSWORD", PASSWORD)
    commands = [["plan"], ["work", 1], ["commit"]]
    with Sandbox(orders=40) as sandbox:
        project.configure(sandbox.url, {"orders": LOADS["full"]}, password="${env:S4_PASSWORD}")
        project.run()
        old = amounts(project.read("orders"))
        sandbox.change(insert=2, update=3, delete=2)
        new = amounts(sandbox.rows("A_SalesOrder"))
        start = shutil.copytree(project.folder, tmp_path / "start")
        for step in itertools.count(1):
            shutil.rmtree(project.folder)
            shutil.copytree(start, project.folder)
            for command in commands[:killed]:
                project.spile(*command)
            env = {"LD_PRELOAD": PRELOAD, "STORAGE_FAULT": "kill", "STORAGE_FAULT_AT": str(step)}
            env["TMPDIR"] = str(tmp_path)
            if project.spile(*commands[killed], code=None, env=env).returncode != -9:
                break
            assert amounts(project.read("orders")) in (old, new), step
            # Spares the wait for a dead worker's silence.
            for lock in project.path("orders").glob("_spile_work/*.0"):
                lock.write_text("released")
            for command in commands[killed:]:
                project.spile(*command)
            assert (amounts(project.read("orders")), project.version("orders")) == (new, 1), step
        assert step > 5


@pytest.mark.parametrize("write", ["merge", "append"])
def test_every_storage_step_of_a_change_of_masks(project, tmp_path, write):
    column, mask = "PurchaseOrderByCustomer", {"PurchaseOrderByCustomer": "hash"}
    table = orders(columns=["SalesOrder", column], watermark="LastChangeDateTime", write=write)

    def values(trial):
        """Those of every row that the table has ever had."""
        names = ["orders"] if write == "append" else ["orders", "orders_deleted"]
        return {(row["SalesOrder"], row[column]) for name in names for row in trial.read(name)}

    with Sandbox(orders=20) as sandbox:
        project.configure(sandbox.url, {"orders": table})
        project.run()
        rows = sandbox.rows("A_SalesOrder", "SalesOrder", column)
        sandbox.change(delete=2)
        project.run()
        sandbox.change(delete=2)
        clear, hidden = ({tuple(row.values()) for row in of} for of in (rows, masked(rows, mask)))
        telling = [value for _, value in clear if len(value or "") > 6]
        assert leaks(files_below(project.folder), *telling)
        project.configure(sandbox.url, {"orders": table | {"mask": mask}}, mask_key=KEY)
        for step in itertools.count(1):
            trial = Project(shutil.copytree(project.folder, tmp_path / str(step)))
            env = {"LD_PRELOAD": PRELOAD, "STORAGE_FAULT": "kill", "STORAGE_FAULT_AT": str(step)}
            if trial.spile("run", "--full", code=None, env=env).returncode != -9:
                break
            assert values(trial) <= clear | hidden, step
            # A run is green only once the old values are gone, with or without the flag.
            if trial.spile("run", code=None).returncode != 0:
                trial.run("--full")
            assert values(trial) == hidden, step
            assert leaks(files_below(trial.folder), *telling) == {}, step
        assert step > 30


def test_of_two_racing_runs_one_commits(project, sandbox, tmp_path):
    project.configure(sandbox.url, {"orders": LOADS["merge"]})
    project.run()
    # Another machine has its own locks, but the same lake.
    (tmp_path / "other").mkdir()
    with Project(tmp_path / "other") as other:
        for racer in (project, other):
            racer.configure(sandbox.url, {"orders": LOADS["merge"]}, limits={"connections": 1})
        (other.folder / "lake").symlink_to(project.folder / "lake")
        gone = sandbox.change(insert=5, update=5, delete=5)["deleted"]
        sandbox.hold("$filter")
        runs = [project.start("run"), other.start("run")]
        sandbox.release(once_held=2)
        assert sorted(run.wait() == 0 for run in runs) == [False, True]
    assert project.version("orders") == 1
    assert_mirrors(project.read("orders"), sandbox)
    assert sorted(row["SalesOrder"] for row in project.read("orders_deleted")) == sorted(gone)


def test_a_second_run_of_a_table_exits_75(project, sandbox):
    project.configure(sandbox.url, {"orders": orders()})
    sandbox.hold()
    first = project.start("run")
    sandbox.await_held()
    assert project.run(code=75)["orders"]["status"] == "locked"
    sandbox.release()
    assert first.wait() == 0
