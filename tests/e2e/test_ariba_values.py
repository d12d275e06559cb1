"""What Ariba's records become, from recorded files and from a scripted realm."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from deltalake import DeltaTable
from support.ariba_server import Page, Reply, page, typed, zipped

TABLE = "spend.V"


def configure(project, realm, job=None, **table):
    table = {"from": "2024-01-01", "to": "2024-06-30"} | table
    job = {"source": "buying", "tables": {"V": table}} | (job or {})
    project.write({"sources": {"buying": realm.source()}, "jobs": {"spend": job}})


def copy(project, realm, shape, records, **table):
    """Loads records, given as dicts or as text, and returns the rows in the order of their keys."""
    realm.schema = typed({"Id": "string"} | shape)
    count = len(json.loads(records) if isinstance(records, str) else records)
    realm.pages = [Page([zipped(records)], count)]
    configure(project, realm, **table)
    project.run()
    return rows(project)


def rows(project, table=TABLE, *order):
    found = sorted(project.read(table), key=lambda row: [row[name] for name in order or ["Id"]])
    return [
        row | {"_rescued": json.loads(row["_rescued"])} if row.get("_rescued") else row
        for row in found
    ]


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def shape_of(value, name=""):
    """The types that a recorded value suggests, where its schema was not recorded."""
    if isinstance(value, dict):
        return {member: shape_of(inner, member) for member, inner in value.items()}
    if isinstance(value, list):
        return [shape_of(value[0].get(name, value[0]))]
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int | float) or name == "BaselineSpend":
        return "number"
    return "date" if name == "Day" or name.startswith(("Time", "Load")) else "string"


def serve_wire_record(realm, samples):
    folder = samples / "ariba" / "plugin"
    text = (folder / "SourcingProjectFact-wire-record.json").read_text()
    realm.schema = typed(shape_of(json.loads(text)))
    recorded = json.loads((folder / "metadata-jsonschema.json").read_text())
    realm.schema["properties"] |= recorded["properties"]
    realm.dimensions = {"Organization": typed({"OrganizationId": "string", "Name": "string"})}
    realm.key = ["ProjectId"]
    realm.pages = [Page([zipped(f"[{text}]")], 1)]


def test_the_recorded_analytical_record(project, realm, samples):
    serve_wire_record(realm, samples)
    configure(project, realm)
    project.run()
    (row,) = rows(project, TABLE, "ProjectId")
    expected = {
        "ProjectId": "WS13213262",
        "IsTestProject": False,
        "BaselineSpend": Decimal("1000000000000000000"),
        "Duration": Decimal("6.286053"),
        "AclId": 49,
        "Status": "",
        "Origin": None,
        "BeginDate": at("2022-03-09"),
        "DueDate": None,
        "LoadUpdateTime": at("2022-03-15T11:24:20"),
        "Region": [{"RegionId": "USA"}],
        "Organization": [{"OrganizationId": "", "Name": None}],
        "EventType": {"EventType": "2"},
        "Owner": {"SourceSystem": "ASM", "UserId": "puser1"},
        "_rescued": {"Owner.PasswordAdapter": "PasswordAdapter1"},
    }
    assert {name: row[name] for name in expected} == expected


def test_data_fusion_mapping_gives_the_plugins_recorded_rows(project, realm, samples):
    lines = (samples / "ariba/plugin/SourcingProjectFact-plugin-output.jsonl").read_text()
    wanted = ["ProjectId", "AclId", "Duration", "IsTestProject", "DueDate", "BeginDate", "Region"]
    output = [{name: json.loads(line)[name] for name in wanted} for line in lines.splitlines()]
    realm.schema = typed(shape_of(output[0]))
    realm.key = []
    wire = [row | {"Region": [{"Region": region} for region in row["Region"]]} for row in output]
    realm.pages = [page(wire)]
    configure(project, realm, {"type_mapping": "data-fusion"})
    project.run()
    for row in output:
        row |= {name: {"Day": at(row[name]["Day"])} for name in ("DueDate", "BeginDate")}
    assert project.read(TABLE) == [row | {"_rescued": None} for row in output]
    types = {f.name: f.type for f in DeltaTable(project.path(TABLE)).schema().fields}
    assert (types["AclId"].type, types["Region"].type) == ("double", "array")


def test_the_recorded_array_schema(project, realm, samples):
    realm.schema = json.loads((samples / "ariba/plugin/metadata-jsonschema-array.json").read_text())
    realm.key = []
    realm.pages = [page([{"Client": [{"Client": {"DepartmentID": "D1"}}]}])]
    configure(project, realm)
    project.run()
    assert project.read(TABLE)[0]["Client"] == [{"DepartmentID": "D1", "Description": None}]


def test_the_recorded_job_and_its_archive(project, realm, samples):
    folder = samples / "ariba" / "recorded"
    records = json.loads((folder / "Fkmkh87x2.json").read_text())
    completed = json.loads((folder / "job-completed.json").read_text())
    realm.schema = typed(shape_of(records[2]))
    realm.filters = completed["filterExpressionsSnap"]
    replies = {
        "count": Reply({"TotalRecords": 3}),
        "submit": Reply((folder / "job-pending.json").read_bytes()),
        "status": Reply(completed),
        "file": Reply((folder / "Fkmkh87x2.zip").read_bytes()),
    }
    realm.intercept = lambda call: replies.get(call.kind)
    configure(project, realm)
    assert "announced 418 records, but its files hold 3" in project.spile("run", code=1).stderr

    completed |= {"currentPageRecordsCount": 3, "totalNumOfRecords": 3}
    project.run()
    for record in records:
        record |= {name: at(record[name]) for name in record if name.startswith("Time")}
    assert rows(project) == [record | {"_rescued": None} for record in records]
    assert list(realm.seen("submit")[0].body["filters"]) == ["updatedDateFrom", "updatedDateTo"]


def test_the_recorded_templates_are_cut_by_their_filters(project, realm, samples):
    configure(project, realm)
    paths = sorted((samples / "ariba" / "view-templates").glob("*.json"))
    assert paths
    for path in paths:
        recorded = Reply(path.read_bytes())
        realm.intercept = lambda call, reply=recorded: reply if call.kind == "template" else None
        project.run("--dry-run")
        assert json.loads(realm.seen("count")[-1].query["filters"]) == {
            "updatedDateFrom": "2023-12-31T23:59:59Z",
            "updatedDateTo": "2024-06-30T23:59:59Z",
        }


def test_numbers_keep_their_digits_or_their_text(project, realm):
    cases = [
        ("1234567890123456789012345678.0123456789", "1234567890123456789012345678.0123456789"),
        ("1.25E7", "12500000"),
        ('"-19.99"', "-19.99"),
        ("0.30000000000000004", "0.3"),
        ("-0.00000000005", "-0.0000000001"),
        ("1e30", None),
        ('"n/a"', None),
    ]
    text = ",".join(f'{{"Id":"{n}","N":{case[0]} }}' for n, case in enumerate(cases))
    found = copy(project, realm, {"N": "number"}, f"[{text}]")
    assert [row["N"] for row in found] == [value and Decimal(value) for _, value in cases]
    rescued = [None] * 3 + [{"N": text.strip('"')} for text, _ in cases[3:]]
    assert [row["_rescued"] for row in found] == rescued


def test_fields_that_change_shape_lose_nothing(project, realm):
    shape = {"T": "string", "D": "date", "L": [{"A": "number"}], "S": {"A": "string"}, "X": "blob"}
    records = [
        {
            "Id": "1",
            "T": 7,
            "D": {"Day": "2024-07-01T00:00:00Z"},
            "L": {"A": 1},
            "X": [1, {"b": 2}],
        },
        {"Id": "2", "T": ["a"], "D": "2024-02-30T00:00:00Z", "L": [None, {"A": "x", "B": 2}]},
        {"Id": "3", "S": "text", "L": [], "X": "plain", "cus_New": {"a": 1}},
    ]
    none = dict.fromkeys([*shape, "_rescued"])
    second = {"T": '["a"]', "D": "2024-02-30T00:00:00Z", "L[2].A": "x", "L[2].B": "2"}
    assert copy(project, realm, shape, records) == [
        none | {"Id": "1", "T": "7", "D": at("2024-07-01"), "L": [{"A": 1}], "X": '[1,{"b":2}]'},
        none | {"Id": "2", "L": [None, {"A": None}], "_rescued": second},
        none | {"Id": "3", "L": [], "X": "plain", "_rescued": {"S": "text", "cus_New": '{"a":1}'}},
    ]


def test_fields_that_were_left_out_are_not_rescued(project, realm):
    shape = {"S": {"A": "string", "B": "string"}, "Secret": "string"}
    records = [{"Id": "1", "S": {"A": "a", "B": "b", "C": "c"}, "Secret": "s", "cus_New": "n"}]
    found = copy(project, realm, shape, records, flatten=True, columns=["S_A"])
    assert found == [{"Id": "1", "S_A": "a", "_rescued": None}]


def test_a_key_within_a_struct_gets_a_column(project, realm):
    realm.key = ["Id", "System.Code"]
    records = [{"Id": "1", "System": {"Code": code}} for code in "AB"]
    found = copy(project, realm, {"System": {"Code": "string"}}, records, mode="incremental")
    assert sorted(row["System_Code"] for row in found) == ["A", "B"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [(["1", "1"], "several rows have Id=1"), (["1.00000000001", "1"], "column Id holds")],
)
def test_two_records_never_become_one(project, realm, keys, words):
    realm.schema = typed({"Id": "number", "N": "number"})
    realm.pages = [page(*([{"Id": key, "N": n}] for n, key in enumerate(keys)))]
    configure(project, realm)
    for _ in range(2):
        assert words in project.spile("run", code=1).stderr
    assert len(realm.seen("submit")) == 1


def test_a_struct_gains_a_member(project, realm):
    old = {"Id": "1", "S": {"B": "b"}, "L": [{"B": 1}]}
    copy(project, realm, {"S": {"B": "string"}, "L": [{"B": "number"}]}, [old], mode="incremental")
    shape = {"S": {"A": "string", "B": "string"}, "L": [{"A": "date", "B": "number"}]}
    new = {"Id": "2", "S": {"A": "x", "B": "y"}, "L": [{"A": "2024-01-01T00:00:00Z", "B": 2}]}
    found = copy(project, realm, shape, [new], mode="incremental")
    assert [(row["S"], row["L"]) for row in found] == [
        ({"A": None, "B": "b"}, [{"A": None, "B": 1}]),
        ({"A": "x", "B": "y"}, [{"A": at("2024-01-01"), "B": 2}]),
    ]
    assert "old rows until `spile run --backfill`: L.A, S.A" in project.spile("status").stdout
    assert project.run()[TABLE]["updated"] == 0


def test_append_keeps_each_version_of_a_nested_row(project, realm):
    for tags in (["x"], ["x"], ["x", "y"]):
        records = [{"Id": "1", "Tags": tags}]
        found = copy(
            project, realm, {"Tags": ["string"]}, records, mode="incremental", write="append"
        )
    assert sorted(row["Tags"] for row in found) == [["x"], ["x", "y"]]


def test_a_table_is_flattened_by_a_reload(project, realm):
    shape = {"S": {"A": "number"}, "Tags": ["string"]}
    records = [{"Id": key, "S": {"A": 1}, "Tags": [key]} for key in "12"]
    copy(project, realm, shape, records, mode="incremental")
    configure(project, realm, mode="incremental", flatten=True)
    assert "--full" in project.spile("run", code=1).stderr
    realm.pages = [page(records[:1])]
    project.run("--full")
    assert rows(project) == [{"Id": "1", "S_A": 1, "_rescued": None}]
    assert project.read("spend.V_Tags") == [{"Id": "1", "_index": 1, "Tags": "1"}]
    assert project.read("spend.V_deleted")[0]["Tags"] == ["2"]


def test_child_tables_follow_their_parent(project, realm):
    shape = {"Kind": "string", "Tags": ["string"], "Lines": [{"Id": "string", "Tax": ["number"]}]}

    def load(*records):
        copy(
            project,
            realm,
            shape,
            list(records),
            mode="incremental",
            flatten=True,
            where="Kind = 'a'",
        )
        names = ["V_Tags", "V_Lines", "V_Lines_Tax"]
        return [sorted(tuple(row.values()) for row in project.read(f"spend.{n}")) for n in names]

    lines = [{"Id": "p", "Tax": [7, 19]}, {"Id": "q", "Tax": [1]}]
    assert load(*({"Id": key, "Kind": "a", "Tags": ["x"], "Lines": lines} for key in "123")) == [
        [(key, 1, "x") for key in "123"],
        [(key, *line) for key in "123" for line in [(1, "p"), (2, "q")]],
        [(key, *tax) for key in "123" for tax in [(1, 1, 7), (1, 2, 19), (2, 1, 1)]],
    ]
    assert list(project.read("spend.V_Lines")[0]) == ["Id", "_index", "Lines_Id"]
    assert list(project.read(TABLE)[0]) == ["Id", "Kind", "_rescued"]

    shrunk = {"Id": "1", "Kind": "a", "Tags": None, "Lines": lines[1:]}
    assert load(shrunk, {"Id": "2", "Kind": "b", "Tags": ["x"]}) == [
        [("3", 1, "x")],
        [("1", 1, "q"), ("3", 1, "p"), ("3", 2, "q")],
        [("1", 1, 1, 1), ("3", 1, 1, 7), ("3", 1, 2, 19), ("3", 2, 1, 1)],
    ]
    realm.schema = typed({"Id": "string"} | shape | {"Lines": [{"Tax": ["number"]}]})
    assert "column Lines_Id of V_Lines is gone" in project.spile("run", code=1).stderr

    project.spile("maintain", "--retain", "0", "--force")
    assert len(list(project.path("spend.V_Lines").glob("*.parquet"))) == 1


def test_a_refused_load_leaves_the_children_alone(project, realm):
    copy(project, realm, {"Tags": ["string"]}, [{"Id": "1", "Tags": ["x"]}], flatten=True)
    realm.pages = []
    assert "--allow-mass-delete" in project.spile("run", code=1).stderr
    assert len(project.read("spend.V_Tags")) == 1
    project.run("--allow-mass-delete")
    assert project.read("spend.V_Tags") == []


def test_a_child_never_overwrites_another_table(project, realm):
    realm.schema = typed({"Id": "string", "Tags": ["string"]})
    realm.pages = [page([{"Id": "1", "Tags": ["x"]}])]
    tables = {"V": {"flatten": True}, "V_Tags": {"object": "V"}}
    defaults = {"from": "2024-01-01", "to": "2024-06-30"}
    configure(project, realm, {"tables": tables, "defaults": defaults})
    project.run("spend.V_Tags")
    assert "another table has that name" in project.spile("run", "spend.V", code=None).stderr
    assert project.read("spend.V_Tags")[0]["Tags"] == ["x"]
