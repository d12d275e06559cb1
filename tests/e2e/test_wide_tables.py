"""A table as wide as ACDOCA can be compared, not only loaded."""

import polars

ROWS, COLUMNS = 70_000, 403


def define(sandbox, columns, rows=ROWS, full=False):
    fields = [{"name": "ID", "type": "CHAR", "length": 10, "key": True}]
    fields += [{"name": "AMOUNT", "type": "CURR", "length": 23, "decimals": 2}]
    fields += [{"name": "DAY", "type": "DATS"}]
    fields += [{"name": f"F{n}", "type": "CHAR", "length": 4} for n in range(columns - len(fields))]
    sandbox.define_table("ZWIDE", fields, rows, full=full)


def test_a_wide_table_is_merged_and_verified(project, sandbox):
    define(sandbox, COLUMNS)
    project.configure(sandbox.url, {"ZWIDE": {"watermark": "DAY", "deletes": "keep"}}, type="abap")
    project.run()
    project.spile("verify", "--rows")
    define(sandbox, COLUMNS, rows=9000, full=True)
    assert project.run("--full")["ZWIDE"]["updated"] > 5000  # Too many to hold in DuckDB.
    stored = polars.scan_delta(str(project.path("ZWIDE"))).select("ID", "AMOUNT").collect()
    assert stored.height == ROWS
    changed = {row["ID"]: row["AMOUNT"] for row in sandbox.rows("ZWIDE", "ID", "AMOUNT")}
    assert dict(stored.filter(polars.col("ID").is_in(list(changed))).rows()) == changed
