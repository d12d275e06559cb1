"""The JSON Schema of the project file says what the program's own readers do."""

import json
import re
import runpy
import subprocess

import jsonschema
import pytest
import yaml
from support.project import CHECKOUT, SPILE

NONSENSE = "zzzzzzzzzzzzzzzz"

# A valid project with a map of every kind.
PROJECT = """
sources:
  odata:
    type: odata
    url: https://erp.invalid
    limits: {timezone: UTC, timetable: [{connections: 1}]}
  c4c: {type: c4c, url: "https://c4c.invalid"}
  abap_http: {type: abap, client: 100, url: "https://erp.invalid"}
  abap:
    {type: abap, client: 100, via: rfc, ashost: erp.invalid, sysnr: "00", snc: {partner: p},
     push: true, staging: {path: "s3://bucket", access_key_id: a, secret_access_key: b,
                           endpoint: "http://store.invalid", insecure_http: true}}
  ariba:
    {type: ariba, url: "https://a.invalid", token_url: "https://a.invalid", realm: R, client_id: c}
destinations:
  lake:
    {type: delta, path: "s3://b/lake", auth: platform, iceberg: true, catalog: {url: "https://c"}}
  parquet: {type: parquet, path: "s3://b/parquet", auth: platform}
  csv: {type: csv, path: "s3://b/csv", auth: platform}
  duckdb: {type: duckdb, path: a.duckdb}
  postgres: {type: postgres, host: db.invalid, database: d, user: u}
  snowflake: {type: snowflake, account: a, database: d, user: u, password: p}
jobs:
  job:
    source: odata
    destination: lake
    tables: {table: {watermark: {date: D, time: T}}}
  spend: {source: ariba, destination: lake, tables: {table: {}}}
models:
  model:
    destination: lake
    inputs:
      csv: {type: csv, path: "s3://b/a.csv", auth: platform}
      parquet: {type: parquet, path: "s3://b/a.parquet", auth: platform}
      delta: {type: delta, path: "s3://b/a", auth: platform}
    tables:
      table:
        from: job.table
        joins: {join: {table: csv, using: K}}
        columns: {column: {value: K}}
        relationships: {table: {columns: K}}
recipes:
  ZITEM:
    created: {date: D, time: T}
    open_items: {where: A = '', item: [K], document: [K], columns: [A], lists: [{table: ZOPEN}]}
serve: {query_limits: {time: 1m}}
budget: {threads: 2}
"""

# Where it holds the map that each of the schema's definitions describes.
PLACES = {
    "": "",
    **{kind: f"sources.{kind}" for kind in ("odata", "c4c", "abap", "ariba")},
    "limits": "sources.odata.limits",
    "window": "sources.odata.limits.timetable.0",
    "snc": "sources.abap.snc",
    "store": "sources.abap.staging",
    "delta": "destinations.lake",
    "catalog": "destinations.lake.catalog",
    **{k: f"destinations.{k}" for k in ("parquet", "csv", "duckdb", "postgres", "snowflake")},
    "job": "jobs.job",
    "table": "jobs.job.tables.table",
    "watermark": "jobs.job.tables.table.watermark",
    "model": "models.model",
    **{f"{k}_input": f"models.model.inputs.{k}" for k in ("csv", "parquet", "delta")},
    "model_table": "models.model.tables.table",
    "join": "models.model.tables.table.joins.join",
    "column": "models.model.tables.table.columns.column",
    "relationship": "models.model.tables.table.relationships.table",
    "recipe": "recipes.ZITEM",
    "date_and_time": "recipes.ZITEM.created",
    "open_items": "recipes.ZITEM.open_items",
    "item_list": "recipes.ZITEM.open_items.lists.0",
    "budget": "budget",
    "serve": "serve",
    "sql_limits": "serve.query_limits",
}


class EditorLoader(yaml.SafeLoader):
    """Editors read YAML 1.2, in which dates, `on` and `no` are text."""

    def construct_flag(self, node):
        return {"true": True, "false": False}.get(node.value.lower(), node.value)


EditorLoader.add_constructor("tag:yaml.org,2002:bool", EditorLoader.construct_flag)
EditorLoader.add_constructor("tag:yaml.org,2002:timestamp", EditorLoader.construct_scalar)


@pytest.fixture(scope="module")
def editor():
    schema = json.loads(subprocess.check_output([SPILE, "schema"]))
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def load(text):
    return yaml.load(text, EditorLoader)


def with_value(place, key, value):
    document = node = load(PROJECT)
    for step in filter(None, place.split(".")):
        node = node[int(step) if step.isdigit() else step]
    node[key] = value
    return document


def complaint(project, document):
    """No job has this name, so a project that loads is still not acted on."""
    project.write(document)
    return project.spile("status", "absent", code=2).stderr


def keys_of(editor, definition):
    return (editor.schema["definitions"][definition] if definition else editor.schema)["properties"]


def test_the_example_is_valid_and_holds_every_kind_of_map(project, editor):
    editor.validate(load(PROJECT))
    assert "has no job 'absent'" in complaint(project, load(PROJECT))
    maps = {name for name, rule in editor.schema["definitions"].items() if "properties" in rule}
    assert maps | {""} == set(PLACES)


@pytest.mark.parametrize("definition", PLACES)
def test_both_know_the_same_keys(project, editor, definition):
    document = with_value(PLACES[definition], NONSENSE, "1")
    assert not editor.is_valid(document)
    known = re.search(r"the keys here are (.*)", complaint(project, document))[1]
    assert set(keys_of(editor, definition)) == set(known.split(", "))


@pytest.mark.parametrize("definition", PLACES)
def test_both_take_the_same_choices_numbers_flags_and_durations(project, editor, definition):
    for key, rule in keys_of(editor, definition).items():
        assert rule["description"]
        places = [PLACES[definition]]
        if definition in ("job", "table"):  # Some of their keys and choices are Ariba's.
            places.append(PLACES[definition].replace("jobs.job", "jobs.spend"))
        if definition == "abap":  # Some of its keys are read only over HTTP.
            places.insert(0, "sources.abap_http")
        said = "".join(complaint(project, with_value(place, key, NONSENSE)) for place in places)

        choices = ", ".join(re.findall(r"is not one of ([^;\n]*)", said))
        listed = rule.get("anyOf", [{}])[0].get("enum", [""])
        assert set(map(str, listed)) == set(choices.split(", ")), key
        numbers = re.search(r"whole number from (\d+) to (\d+)", said)
        bounds = tuple(map(int, numbers.groups())) if numbers else (None, None)
        assert (rule.get("minimum"), rule.get("maximum")) == bounds, key
        flag, duration = "neither true nor false" in said, "is not a duration" in said
        assert flag == (rule.get("$ref") == "#/definitions/boolean"), key
        assert duration == (rule.get("$ref") == "#/definitions/duration"), key
        if choices or numbers or flag or duration:
            assert not editor.is_valid(with_value(places[0], key, NONSENSE)), key
            editor.validate(with_value(places[0], key, "${env:LATER}"))


def test_it_accepts_the_projects_that_spile_writes(project, editor):
    project.spile("init")
    project.spile("demo")
    files = list(project.folder.rglob("*.yaml"))
    assert len(files) == 4
    for file in files:
        editor.validate(load(file.read_text()))


def test_it_accepts_the_project_files_and_profiles_in_the_manual(editor):
    pages = [CHECKOUT / "README.md", *CHECKOUT.glob("docs/**/*.md")]
    text = "".join(page.read_text() for page in pages)
    blocks = [load(block) for block in re.findall(r"^```yaml[^\n]*\n(.*?)^```", text, re.M | re.S)]
    whole = [block for block in blocks if set(block) & set(keys_of(editor, ""))]
    assert len(whole) > 10
    for block in whole:
        editor.validate(block)


def test_the_manuals_generated_parts_are_current():
    stale = runpy.run_path(CHECKOUT / "tools/docs.py")["stale_pages"](SPILE)
    assert not [page.name for page in stale], "run ./dev exec python tools/docs.py"
