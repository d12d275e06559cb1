"""Users' own recipes, and spile's against SAP's field lists."""

import csv
import re

import pytest
import yaml
from support.abap_pairings import Abap, fields
from support.project import CHECKOUT

RECIPES = yaml.safe_load((CHECKOUT / "recipes/sap-tables.yaml").read_text())
# The field lists are ECC's, or of an early S/4HANA.
ONLY_IN_S4HANA = {
    "ACDOCA-LAST_CHANGE_DATETIME",
    "EKKO-LASTCHANGEDATETIME",
    "RBKP-LASTCHANGEDATETIME",
    "SKA1-LAST_CHANGED_TS",
    "SKB1-LAST_CHANGED_TS",
    "VBRK-CHANGED_ON",
}
WITHOUT_A_LIST = "AFKO AFPO ANLA AUFK BSET BUT000 COBK COEP KONH KONP MVKE VBKD"


def test_a_users_recipe_finds_changes(project, sandbox):
    sandbox.found_company()
    rows = [{"ID": f"{n:06}", "TEXT": "old"} for n in range(50)]
    sandbox.define_table("ZCLAIM", fields("ID CHAR 6 key", "TEXT CHAR 9"), rows)
    abap = Abap(project, sandbox, "addon-http")
    abap.configure({"ZCLAIM": {"mode": "incremental"}})
    recipe = {"change_documents": "ZCLAIM", "key": ["ID"]}
    project.write({"recipes": {"zclaim": recipe}}, "spile.d/recipes.yaml")
    assert "class ZCLAIM" in project.spile("describe", "ecc", "ZCLAIM").stdout
    project.run()
    sandbox.update_rows("ZCLAIM", {"ID": "000007"}, TEXT="new")
    sandbox.change_document("ZCLAIM", "000007")
    report = project.run()["ZCLAIM"]
    assert (report["read"], report["updated"], report["compared"]) == (1, 1, 0)
    abap.assert_mirrors("ZCLAIM")


def test_a_users_recipe_replaces_spiles(project, sandbox):
    Abap(project, sandbox, "addon-http").configure({})
    assert "class DEBI" in project.spile("describe", "ecc", "KNA1").stdout
    project.write({"recipes": {"KNA1": {"always_compare": True}}}, "spile.d/recipes.yaml")
    shown = project.spile("describe", "ecc", "KNA1").stdout
    assert "each run compares them all" in shown and "DEBI" not in shown


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ("{chagned: AEDAT}", "did you mean changed?"),
        ("{parents: {ZHEAD: []}}", "a parent needs the columns"),
        ("{created: {date: ERDAT}}", "time"),
    ],
)
def test_a_faulty_recipe_is_named_with_its_place(project, recipe, message):
    project.write(f"recipes:\n  ZCLAIM: {recipe}\n")
    said = project.spile("status", code=2).stderr
    assert "spile.yaml:2" in said and message in said


def test_a_users_recipe_must_fit_its_table(project, sandbox):
    columns = fields("ID CHAR 6 key", "AEDAT DATS", "AEZET TIMS", "TEXT CHAR 9")
    sandbox.define_table("ZCLAIM", columns, 3)
    Abap(project, sandbox, "addon-http").configure({"ZCLAIM": {"mode": "incremental"}})
    items = {"item": "ID", "document": "ID", "columns": "TEXT", "lists": [{"table": "ZCLAIM"}]}
    for recipe, words in [
        ({"changed": "AEDTA"}, "no column AEDTA"),
        ({"changed": "TEXT"}, "TEXT is no date or timestamp"),
        ({"created": {"date": "AEDAT", "time": "AEZT"}}, "did you mean AEZET?"),
        ({"parents": {"VBAK": ["VBELN"]}}, "no column VBELN"),
        ({"change_documents": "ZCLAIM", "key": [3, "NR"]}, "no column NR"),
        ({"open_items": items | {"where": "TEXT = ''", "columns": "TXET"}}, "no column TXET"),
        ({"open_items": items | {"where": "TXT = ''"}}, "no column TXT"),
    ]:
        project.write({"recipes": {"ZCLAIM": recipe}}, "spile.d/recipes.yaml")
        error = project.run(code=2)["ZCLAIM"]["error"]
        assert "the recipe for ZCLAIM at spile.d/recipes.yaml:" in error and words in error
    assert "no column TXT" in project.spile("check", code=2).stderr


def columns_in(condition):
    return set(re.findall(r"\w+", re.sub(r"'[^']*'", "", condition))) - {"AND", "OR", "IN"}


def columns_of(table, recipe):
    """Yields each table that a recipe reads, with columns that it must have."""
    for dates in recipe.get("created", []), recipe.get("changed", []):
        for date in dates if isinstance(dates, list) else [dates]:
            yield table, date.values() if isinstance(date, dict) else [date]
    yield table, [part for part in recipe.get("key", []) if isinstance(part, str)]
    for parent, join in recipe.get("parents", {}).items():
        yield table, join
        yield parent, join
    if items := recipe.get("open_items"):
        yield table, {*items["item"], *items["columns"], *columns_in(items["where"])}
        for listed in items["lists"]:
            named = columns_in(listed.get("where", "")) | columns_in(listed.get("cleared_on", ""))
            yield listed["table"], {*items["item"], *named}


def test_every_column_of_spiles_recipes_is_in_saps_field_lists(samples):
    lists = {
        file.stem: {row["name"] for row in csv.DictReader(file.read_text().splitlines())}
        for file in (samples / "dictionary").glob("*.csv")
    }
    lists["LONG_TEXTS"] = lists["STXH"]  # The add-on gives that table's columns.
    used = {
        (table, column)
        for name, recipe in RECIPES.items()
        for table, columns in columns_of(name, recipe)
        for column in columns
    }
    assert {table for table, _ in used} - lists.keys() == set(WITHOUT_A_LIST.split())
    absent = {f"{t}-{column}" for t, column in used if t in lists and column not in lists[t]}
    assert absent == ONLY_IN_S4HANA


def test_every_parent_has_a_recipe():
    parents = {parent for recipe in RECIPES.values() for parent in recipe.get("parents", {})}
    assert parents <= RECIPES.keys()
