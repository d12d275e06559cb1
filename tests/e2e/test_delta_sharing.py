"""Tables that other engines wrote, or work on between spile's runs."""

import json

import pyarrow
import pyarrow.parquet
import pytest
from deltalake import DeltaTable, write_deltalake
from support.lake import Source, actions, copy_sample, sql
from support.truth import assert_mirrors, orders


@pytest.fixture
def path(project, sandbox):
    """The folder of a table of orders after a first load and a merge."""
    project.configure(sandbox.url, {"orders": orders(watermark="LastChangeDateTime")})
    project.run()
    catch_up(project, sandbox)
    return project.path("orders")


def catch_up(project, sandbox):
    sandbox.advance(3600)
    sandbox.change(insert=3, update=5, delete=1)
    sandbox.advance(3600)
    report = project.run()["orders"]
    assert report["read"] < 100
    assert_mirrors(project.read("orders"), sandbox)


def position(project):
    return project.spile("position", "show", "sales.orders", "--json").stdout


def test_runs_go_on_after_a_foreign_compaction_checkpoint_and_cleanup(project, sandbox, path):
    table = DeltaTable(path)
    row = table.to_pyarrow_table().slice(0, 1)
    table.delete(f""" "SalesOrder" = '{row["SalesOrder"][0]}' """)
    write_deltalake(table, row, mode="append")
    assert table.optimize.compact()["numFilesRemoved"] > 1
    table.alter.set_table_properties({"delta.logRetentionDuration": "interval 0 seconds"})
    table.create_checkpoint()
    table.cleanup_metadata()
    table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False)
    assert not (path / "_delta_log/00000000000000000001.json").exists()
    catch_up(project, sandbox)
    assert "delta.logRetentionDuration" in DeltaTable(path).metadata().configuration


def test_the_next_run_undoes_what_another_program_did_to_old_rows(project, sandbox, path):
    DeltaTable(path).alter.set_table_properties({"delta.checkpointInterval": "20"})
    assert project.run()["orders"]["compared"] == 0
    DeltaTable(path).update({"TransactionCurrency": "'XXX'"}, predicate='"TotalNetAmount" > 0')
    project.run()
    assert_mirrors(project.read("orders"), sandbox)


def test_a_checkpoint_in_parts_is_read_and_an_incomplete_one_ignored(project, sandbox, path):
    DeltaTable(path).create_checkpoint()
    log = path / "_delta_log"
    rows = pyarrow.parquet.read_table(log / f"{1:020}.checkpoint.parquet")
    for file in log.iterdir():
        if file.name != f"{1:020}.json":
            file.unlink()
    for part, total, some in (1, 2, rows[:2]), (2, 2, rows[2:]), (1, 3, rows[:1]):
        name = f"{1:020}.checkpoint.{part:010}.{total:010}.parquet"
        pyarrow.parquet.write_table(some, log / name)
    assert sql(project, "SELECT count(*) FROM sales.orders") == [["2002"]]
    (log / name).unlink()
    catch_up(project, sandbox)


def test_a_restore_takes_the_position_back_with_the_rows(project, sandbox, path):
    marks = json.loads(position(project))
    catch_up(project, sandbox)
    assert json.loads(position(project)) != marks
    DeltaTable(path).restore(1)
    assert json.loads(position(project)) | {"version": 1} == marks
    catch_up(project, sandbox)
    saved = [row["SalesOrder"] for row in project.read("orders_deleted")]
    assert len(saved) == len(set(saved)) == 3


def test_a_foreign_overwrite_stops_the_table_until_it_is_reloaded(project, sandbox, path):
    write_deltalake(path, DeltaTable(path).to_pyarrow_table().slice(0, 5), mode="overwrite")
    assert "overwritten" in project.run(code=1)["orders"]["error"]
    project.run("--full")
    catch_up(project, sandbox)


def test_a_duty_that_spile_cannot_honour_is_named(project, sandbox, path):
    DeltaTable(path).alter.add_constraint({"counted": '"ChangeCounter" >= 0'})
    sandbox.change(update=1)
    assert "checkConstraints" in project.run(code=1)["orders"]["error"]
    assert project.version("orders") == 2
    assert sql(project, "SELECT count(*) FROM sales.orders") == [["2002"]]


def test_maintain_compacts_and_then_vacuums(project):
    with Source(project) as source:
        for key in range(1, 5):
            source.merge({"K": "Int32"}, [{"K": key}], watermark="K")
    path = project.path("S")
    before = project.version("S")
    project.spile("maintain")
    assert [remove["dataChange"] for remove in actions(path, "remove")] == [False] * 4
    assert DeltaTable(path, version=before).to_pyarrow_table().num_rows == 4
    project.spile("maintain", "--retain", "0", "--force")
    assert len(list(path.glob("*.parquet"))) == 1
    assert [row["K"] for row in project.read("S")] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("name", "query", "result"),
    [
        ("basic-with-inserts-deletes-checkpoint", "count(*), sum(id)", ["41", "1470"]),
        ("basic-with-inserts-merge", "count(*)", ["140"]),
        ("data-skipping-basic-stats-all-types", "as_timestamp", ["2000-01-01T08:00:00Z"]),
        ("dv-partitioned-with-checkpoint", "count(*), sum(col1)", ["35", "1015"]),
        ("table-with-columnmapping-mode-name", "count(*), max(nested_struct.ac.aca)", ["6", "4"]),
        ("delta-0.8.0-special-partition", "min(x), max(x)", ["A/A", "B B"]),
    ],
)
def test_sparks_tables_are_read(project, samples, name, query, result):
    copy_sample(project, samples, name)
    assert sql(project, f"SELECT {query} FROM sales.S") == [result]


def test_deleted_rows_stay_deleted_through_merges_and_a_checkpoint(project, samples):
    copy_sample(project, samples, "dv-partitioned-with-checkpoint")
    expected = {row["col1"]: (row["part"], row["col2"]) for row in project.read("S")}
    with Source(project) as source:
        for key, part in (48, 8), (38, 3), (28, 0):
            columns = {"part": "Int32", "col1": "Int32", "col2": "String"}
            source.merge(columns, [{"part": part, "col1": key, "col2": "new"}], "col1", "col1")
            expected[key] = (part, "new")
    for commit in sorted(project.path("S").glob("_delta_log/*.json"))[:20]:
        commit.unlink()
    rows = project.read("S")
    assert {row["col1"]: (row["part"], row["col2"]) for row in rows} == expected
    assert len(rows) == 36
