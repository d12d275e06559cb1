"""The packagings that `spile import` reads, bad ones, and the project that it writes into."""

import json

import pytest
from support.factory import PASSWORD, Factory, activity, copy, reference, run_import


@pytest.fixture
def factory(project, tmp_path):
    return Factory(project, tmp_path / "factory")


def arm_export(factory, **variables):
    """The factory as it is published, with its URL and password as parameters."""
    factory.pipeline(copy({"query": "[[x]=1&a=[b]"}))
    factory.service("erp", "SapEcc", url="[variables('url')]", username="[parameters('user')]")
    resources = [
        {
            "name": f"[concat(parameters('factoryName'), '/{path.stem}')]",
            "type": f"Microsoft.DataFactory/factories/{path.parent.name}s",
            "properties": json.loads(path.read_text())["properties"],
        }
        for path in factory.folder.glob("*/*.json")
    ]
    parameters = {
        "factoryName": {"type": "string"},
        "host": {"type": "string", "defaultValue": "dev.invalid"},
        "user": {"type": "secureString", "defaultValue": PASSWORD},
    }
    variables = {"url": "[concat('https://', parameters('host'), '/svc')]"} | variables
    return {"parameters": parameters, "variables": variables, "resources": resources}


def test_an_arm_export_takes_its_parameter_file_and_is_read_once(factory, project, tmp_path):
    template = json.dumps(arm_export(factory))
    folder = tmp_path / "adf_publish"
    (folder / "linkedTemplates").mkdir(parents=True)
    (folder / "ARMTemplateForFactory.json").write_text(template)
    (folder / "linkedTemplates" / "ArmTemplate_0.json").write_text(template.replace("a=", "c="))
    values = json.dumps({"contentVersion": "1", "parameters": {"host": {"value": "prd.invalid"}}})
    (folder / "ARMTemplateParametersForFactory.json").write_text(values)
    done = run_import(project, folder)
    assert done.only("sources")["url"] == "https://prd.invalid/svc"
    assert done.only("sources")["user"] == "${env:SPILE_USER}"
    assert done.table == {"query": "[x]=1&a=[b]"}

    (folder / "qa.json").write_text(values.replace("prd", "qa"))
    assert "'host' different values" in project.spile("import", folder, code=2).stderr


def test_files_as_people_save_them_give_the_same_project(factory, project, tmp_path):
    def body(imported):
        return imported.text.split("\n", 1)[1]

    clean = body(factory.translate(copy(), args=["--dry-run"]))
    assert not list(project.folder.iterdir())
    definitions = []
    for i, path in enumerate(sorted(factory.folder.glob("*/*.json"))):
        text = path.read_text()
        definitions.append(json.loads(text))
        moved = tmp_path.joinpath("odd", *"abc"[: i % 4], f"{i} x.JSON")
        moved.parent.mkdir(parents=True, exist_ok=True)
        moved.write_text("// saved by hand\n" + text, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "odd" / "package.json").write_text('{"name": "tools"}')
    (tmp_path / "listed.json").write_text(json.dumps({"value": definitions}))
    odd = run_import(project, tmp_path / "odd", "--dry-run")
    assert body(odd) == clean and "package.json" in odd.report["notes"][0]
    assert body(run_import(project, tmp_path / "listed.json", "--dry-run")) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f'{{\n "a": 1,\n "password": "{PASSWORD}\n}}'.encode(), "bad.json:4:0: not valid JSON"),
        (b'{\n "a": [1,]}', "bad.json:2:10: not valid JSON"),
        (b'{"a": 1,\n"a": 2}', "bad.json:2: 'a' is given twice"),
        (b'{"a": "\xe4"}', "bad.json:1:9: not valid JSON"),
        ("{}".encode("utf-16"), "bad.json is not UTF-8"),
        (b"", "bad.json:1:1: not valid JSON"),
        (b"[" * 100_000, "deeper than the limit of 64"),
        (b"[" + b"0," * 3_000_000 + b"0]", "more values than the limit"),
        (b" " * (33 << 20), "larger than the limit of 32 MiB"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_named_and_nothing_is_written(factory, project, content, message):
    factory.pipeline(copy())
    (factory.folder / "bad.json").write_bytes(content)
    done = project.spile("import", factory.folder, code=2)
    assert message in done.stderr and PASSWORD not in done.stderr
    assert not list(project.folder.iterdir())


def test_a_dangling_reference_is_named_with_its_file_and_line(factory):
    def place(path, text):
        lines = path.read_text().splitlines()
        return f"{path}:{next(i for i, line in enumerate(lines, 1) if text in line)}"

    dataset = factory.dataset("loose", "SapEccResource", "erq", path="S")
    call = activity("c", "ExecutePipeline", ["nothing"], pipeline=reference("absent"))
    made = [copy(name="a", read="sett"), copy(name="b", read="loose"), call, copy(write="gone")]
    pipeline = factory.pipeline(*made)
    done = factory.translate(code=1)
    assert (
        done.said("a")
        == f"{place(pipeline, 'sett')}: the export has no dataset 'sett'; did you mean set?"
    )
    assert f"{place(dataset, 'erq')}: the export has no linked service 'erq'" in done.said("b")
    assert f"{place(pipeline, 'absent')}: the export has no pipeline 'absent'" in done.said("c")
    assert f"{place(pipeline, 'gone')}: the export has no dataset 'gone'" in done.said()
    assert "no activity 'nothing'" in done.report["notes"][0]
    assert done.only("jobs")["destination"] == "lake"


def test_expansion_is_limited(factory, project, tmp_path):
    def refusal(path=factory.folder):
        return project.spile("import", path, code=2).stderr

    doubled = {f"v{i}": f"[concat({', '.join([f"variables('v{i + 1}')"] * 9)})]" for i in range(12)}
    bomb = arm_export(factory, **doubled, v12="x", url="[variables('v0')]")
    (tmp_path / "bomb.json").write_text(json.dumps(bomb))
    assert "expands past the limit" in refusal(tmp_path / "bomb.json")

    factory = Factory(project, factory.folder)
    loops = activity("w", "Wait")
    for level in range(4):
        loops = activity(f"l{level}", "ForEach", items="@range(0, 1000)", activities=[loops])
    factory.pipeline(loops)
    assert "expands past the limit" in refusal()
    many = [copy({"rowSkips": 1}, read="table")]
    factory.pipeline(activity("l", "ForEach", items="@range(0, 5001)", activities=many))
    assert "limit of 5,000 tables" in refusal()

    itself = activity("again", "ExecutePipeline", pipeline=reference("p"))
    deep = copy(entity="@" + "string(" * 5000 + "1" + ")" * 5000)
    done = factory.translate(itself, deep, code=1)
    assert "circle" in done.said("again") and "cannot be read" in done.said()


def test_bad_usage(factory, project, tmp_path):
    assert "holds no pipeline" in project.spile("import", factory.folder, code=2).stderr
    assert "cannot be read" in project.spile("import", tmp_path / "absent", code=2).stderr
    factory.pipeline(copy(), Plant=None)
    done = project.spile("import", factory.folder, "--param", "Plamt=1", code=2)
    assert "did you mean Plant?" in done.stderr


def test_an_existing_project_gains_a_file_and_keeps_its_own(factory, project):
    source = {"type": "odata", "url": "https://a.invalid", "user": "${env:SPILE_ERP_PASSWORD}"}
    project.write({"sources": {"erp": source}, "jobs": {"P": {"source": "erp", "tables": {}}}})
    before = (project.folder / "spile.yaml").read_text()
    first, second = factory.translate(copy()), factory.translate()
    assert (project.folder / "spile.yaml").read_text() == before
    assert (project.folder / "spile.d" / "factory.yaml").read_text() == first.text
    assert second.report["path"].endswith("spile.d/factory_2.yaml")
    assert [*first.file["jobs"], *second.file["jobs"]] == ["p_2", "p_3"]
    assert first.file["destinations"]["lake"] == {"type": "delta", "path": "lake"}
    assert first.variables + second.variables == [f"SPILE_ERP_PASSWORD_{n}" for n in (2, 3)]


def test_foreign_names_stay_text(factory, project):
    name = "x\n  evil: ${env:HOME} \x1b[2J\u2028'\""
    factory.write("pipeline", "p", {"activities": [copy(name=name, read="table", entity=name)]})
    done = factory.translate()
    assert done.table == {"object": name.replace("${", "$${")}
    assert list(done.file) == ["sources", "destinations", "jobs"]
    printed = project.spile("import", factory.folder, "--dry-run").stdout
    assert "\x1b" not in printed and "\n  evil" not in printed


def test_a_fabric_copy_job_and_pipeline(project, tmp_path):
    lakehouse = {"workspaceId": "w", "artifactId": "a", "rootFolder": "Tables"}
    connection = {"type": "Lakehouse", "typeProperties": lakehouse}
    changes = {"readMethod": "SnapshotPlusIncremental", "columns": [{"name": "AEDAT"}]}
    upsert = {"writeBehavior": "Upsert", "upsertSettings": {"keys": ["VBELN"]}}
    own = {
        "source": {"datasetSettings": {"tableName": "LIKP"}, "changeDataSettings": changes},
        "destination": {"datasetSettings": {"table": "deliveries"}} | upsert,
    }
    shared = {
        "jobMode": "CDC",
        "source": {"type": "SapTable", "connectionSettings": {"externalReferences": {}}},
        "destination": {"type": "LakehouseTable", "connectionSettings": connection},
    }
    job = {"properties": shared, "activities": [{"id": "1", "properties": own}]}
    table = {"type": "SapTableResource", "typeProperties": {"tableName": "KNA1"}}
    target = {"type": "LakehouseTable", "typeProperties": {"table": "customers"}}
    target["linkedService"] = {"name": "house", "properties": connection}
    sink = {"tableActionOption": "Overwrite", "datasetSettings": target}
    inline = activity("Copy", "Copy", source={"datasetSettings": table}, sink=sink)
    for path, content in {
        "Ship.CopyJob/copyjob-content.json": job,
        "Master.DataPipeline/pipeline-content.json": {"properties": {"activities": [inline]}},
    }.items():
        (tmp_path / "fabric" / path).parent.mkdir(parents=True)
        (tmp_path / "fabric" / path).write_text(json.dumps(content))
    done = run_import(project, tmp_path / "fabric")
    merged = {"object": "LIKP", "watermark": "AEDAT", "key": ["VBELN"], "deletes": "keep"}
    assert {name: job["tables"] for name, job in done.file["jobs"].items()} == {
        "Master": {"customers": {"object": "KNA1"}},
        "Ship": {"deliveries": merged},
    }
    assert "SPILE_SAP_TABLE_ASHOST" in done.variables


@pytest.mark.parametrize(
    ("sample", "name", "reason"),
    [
        ("gallery/hana-multi-table.json", "Copy table data from SAP to parquet", "SAP HANA"),
        ("gallery/bw-openhub-incremental.json", "CopyFromSAPBWOpenHub", "Open Hub"),
        ("gallery/sap-cdc-to-lakehouse.json", "SAPtoFabric", "ODP over RFC"),
        ("fabric-copyjob", "__parquet", "reads Parquet on AzureBlobStorage"),
        ("synapse-odata", "cd_odata_sap", "--param l_metadata="),
    ],
)
def test_a_sample_that_cannot_be_translated_says_why(project, samples, sample, name, reason):
    done = run_import(project, samples / "data-factory" / sample, code=1)
    assert done.status[name] == "not translated" and reason in done.said(name)
    assert not list(project.folder.iterdir())


def test_the_schema_is_no_export(project, samples):
    done = project.spile("import", samples / "data-factory" / "schema", code=2)
    assert "holds no pipeline" in done.stderr
