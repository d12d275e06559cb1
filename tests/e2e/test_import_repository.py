"""What `spile import` takes of a factory's repository, which holds more than the factory runs."""

import json
import shutil

import pytest
from support.factory import SECURE, Factory, copy, run_import


@pytest.fixture
def factory(project, tmp_path):
    return Factory(project, tmp_path / "factory")


def publish(factory, path):
    """Writes the git folder, as it stands, as an ARM template."""
    resources = [
        {
            "name": f"[concat(parameters('factoryName'), '/{file.stem}')]",
            "type": f"Microsoft.DataFactory/factories/{kind}s",
            "properties": json.loads(file.read_text())["properties"],
        }
        for kind in ("linkedService", "dataset", "pipeline")
        for file in (factory.folder / kind).glob("*.json")
    ]
    parameters = {"factoryName": {"type": "string", "defaultValue": "f"}}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"parameters": parameters, "resources": resources}))


def with_a_past(factory, keep):
    """Calls `keep` while the factory has another host and a pipeline that is then deleted."""
    factory.pipeline(copy(entity="Live"))
    gone = factory.pipeline(copy(entity="Gone"), name="deleted")
    factory.service("erp", "SapEcc", url="https://old.invalid", username="U", password=SECURE)
    keep()
    gone.unlink()
    factory.service("erp", "SapEcc", url="https://new.invalid", username="U", password=SECURE)


def assert_only_live(done):
    assert {name: list(job["tables"]) for name, job in done.file["jobs"].items()} == {"p": ["Live"]}
    assert done.only("sources")["url"] == "https://new.invalid"


@pytest.mark.parametrize(
    "old", ["PartialArmTemplates/ArmTemplate_0.json", "ARMTemplateForFactory - Copy.json"]
)
def test_a_published_factory_comes_without_what_it_once_published(factory, tmp_path, old):
    branch = tmp_path / "adf_publish"
    with_a_past(factory, lambda: publish(factory, branch / "f" / old))
    publish(factory, branch / "f/ARMTemplateForFactory.json")
    assert_only_live(run_import(factory.project, branch))


def test_leftovers_neither_come_back_nor_hide_live_definitions(factory, tmp_path):
    root = factory.folder

    def keep():
        shutil.copytree(root, tmp_path / "copy")
        shutil.move(tmp_path / "copy", root / "backup")
        for name in "f/ARMTemplateForFactory", "pipeline/old/export", "../build/ArmTemplate":
            publish(factory, root / f"{name}.json")
        shutil.copy(root / "linkedService/erp.json", root / "linkedService/erp - Copy.json")
        (root / "backup/cut.json").write_text('{"name": ')

    with_a_past(factory, keep)
    done = run_import(factory.project, tmp_path, "--dry-run")
    assert_only_live(done)
    assert "The factory does not run" in done.output
    named = run_import(factory.project, root, root / "backup/pipeline/deleted.json", "--dry-run")
    assert sorted(named.file["jobs"]) == ["deleted", "p"]


def test_a_pipeline_is_no_repeat_if_it_reads_another_system(factory, tmp_path):
    with_a_past(factory, lambda: shutil.copytree(factory.folder, tmp_path / "all/a"))
    shutil.copytree(factory.folder, tmp_path / "all/b")
    shutil.copytree(factory.folder, tmp_path / "all/c")
    done = run_import(factory.project, tmp_path / "all")
    sources = done.file["sources"]
    urls = {name: sources[job["source"]]["url"] for name, job in done.file["jobs"].items()}
    old, new = "https://old.invalid", "https://new.invalid"
    assert urls == {"deleted": old, "p": old, "p_2": new}


def test_names_that_would_become_one_stay_apart(factory):
    names = ["T顧客", "T注文"]
    for name in names:
        url = f"https://{names.index(name)}.invalid"
        factory.service(name, "SapEcc", url=url, username="U", password=SECURE)
        factory.dataset(name, "SapEccResource", name, path="@dataset().entity")
        factory.pipeline(*(copy(name=n, read=name, entity=n) for n in names), name=name)
    done = factory.translate()
    assert len(done.file["sources"]) == len(done.variables) == len(done.file["jobs"]) == 2
    for job in done.file["jobs"].values():
        assert [table["object"] for table in job["tables"].values()] == names


def copy_job(folder, method):
    written = {"writeBehavior": method, "upsertSettings": {"keys": ["VBELN"]}}
    own = {
        "source": {"datasetSettings": {"tableName": "LIKP"}},
        "destination": {"datasetSettings": {"table": "deliveries"}} | written,
    }
    ends = {"source": {"type": "SapTable"}, "destination": {"type": "LakehouseTable"}}
    job = {"properties": {"jobMode": "Batch"} | ends, "activities": [{"properties": own}]}
    (folder / "job.json").write_text(json.dumps(job))
    return folder / "job.json"


def test_a_copy_job_that_writes_in_another_way_is_no_append(project, tmp_path):
    done = run_import(project, copy_job(tmp_path, "Shred"), code=1)
    assert done.file == {} and "is Shred" in done.said("deliveries")


def test_scd2_becomes_a_history(project, tmp_path):
    done = run_import(project, copy_job(tmp_path, "SCD2"))
    assert done.tables == {"deliveries": {"object": "LIKP", "key": ["VBELN"], "write": "history"}}
    assert "_valid_to IS NULL" in done.said("deliveries")


def test_a_row_count_becomes_max_rows(factory):
    counts = {"A": 100, "B": "@pipeline().parameters.Rows", "C": 0}
    copies = [copy({"rowCount": n}, name=t, read="table", entity=t) for t, n in counts.items()]
    done = factory.translate(*copies, Rows="25")
    assert done.tables == {"A": {"max_rows": "100"}, "B": {"max_rows": "25"}, "C": {}}
    assert "only some of SAP's rows" in done.said("A")
