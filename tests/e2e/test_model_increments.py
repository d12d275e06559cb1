"""A build that follows changes gives the rows of a whole one."""

import random
from decimal import Decimal

import duckdb
import polars
import pytest
from deltalake import write_deltalake
from support.business import init
from support.sandbox import Sandbox

# Each query, its key, and the sources whose changes it can follow.
QUERIES = {
    "Filtered": ("SELECT doc, line, v FROM item WHERE v % 3 > 0", "doc line", "item"),
    "Chained": (
        """SELECT i.doc, i.line, i.v + coalesce(c.v, 0) AS v, h.customer FROM item i
        LEFT JOIN head h ON h.doc = i.doc LEFT JOIN customer c ON c.id = h.customer""",
        "doc line",
        "item head customer",
    ),
    "Summed": (
        """SELECT h.doc::VARCHAR AS doc, coalesce(s.v, 0) AS v FROM head h
        LEFT JOIN (SELECT doc, sum(v) AS v FROM item GROUP BY doc) s USING (doc)""",
        "doc",
        "item head",
    ),
    "ByCustomer": (
        "SELECT customer, sum(i.v) AS v FROM item i JOIN head h USING (doc) "
        "WHERE customer IS NOT NULL GROUP BY ALL",
        "customer",
        "item head",
    ),
    "Running": (
        "SELECT doc, line, sum(v) OVER (PARTITION BY doc ORDER BY line) AS v FROM item",
        "doc line",
        "item",
    ),
    "Stacked": (
        "SELECT doc, line, v FROM item UNION ALL SELECT doc, -1, v FROM head",
        "doc line",
        "item head",
    ),
    "Childless": (
        "SELECT doc FROM head ANTI JOIN (FROM item WHERE v > 500) USING (doc)",
        "doc",
        "item head",
    ),
    "Neighbours": (
        "SELECT a.doc, b.v FROM head a JOIN head b ON b.doc = a.customer JOIN item i "
        "ON i.doc = a.doc AND i.line = 0",
        "doc",
        "item head",
    ),
    "Latest": (
        "SELECT h.doc, i.line FROM head h ASOF LEFT JOIN (SELECT doc, v, min(line) AS line "
        "FROM item GROUP BY ALL) i ON i.doc = h.doc AND h.v >= i.v",
        "doc",
        "head",
    ),
    "Named": (
        """WITH s AS (SELECT doc, sum(v) AS v FROM item GROUP BY doc)
        SELECT doc, line, i.v - s.v AS v FROM item i JOIN s USING (doc)""",
        "doc line",
        "item",
    ),
    "Flipped": (
        "SELECT h.doc, count(i.v) AS v FROM item i RIGHT JOIN head h ON h.doc = i.doc GROUP BY ALL",
        "doc",
        "item head",
    ),
    # In these, a row bears on others in ways that no key tells.
    "Share": (
        "SELECT doc, line, v - (SELECT max(v) + count(*) FROM item) AS v FROM item",
        "doc line",
        "",
    ),
    "Ranked": ("SELECT doc, line, rank() OVER (ORDER BY v) AS v FROM item", "doc line", ""),
    "Top": ("SELECT doc, line FROM item ORDER BY v, doc, line LIMIT 5000", "doc line", ""),
    "Rolled": (
        "SELECT coalesce(doc, -1) AS doc, sum(v) AS v FROM item GROUP BY ROLLUP (doc)",
        "doc",
        "",
    ),
    "Shifted": ("SELECT doc + 1 AS doc, line, v FROM item", "doc line", ""),
    "Unlisted": (
        "SELECT doc, line FROM item WHERE doc NOT IN (SELECT customer FROM head)",
        "doc line",
        "",
    ),
    "Either": (
        "SELECT coalesce(h.doc, s.doc) AS doc, h.v, s.n FROM head h "
        "FULL JOIN (SELECT doc, count(*) AS n FROM item GROUP BY doc) s ON s.doc = h.doc",
        "doc",
        "",
    ),
    "Correlated": (
        "SELECT doc, (SELECT count(*) FROM item i WHERE i.v = h.v) AS v FROM head h",
        "doc",
        "",
    ),
}
DOCUMENTS = 5000


class Lake:
    """Three Delta tables that another program writes."""

    def __init__(self, folder, dice):
        self.folder, self.dice = folder, dice
        self.rows = {"item": {}, "head": {}, "customer": {}}
        for name, count in {"item": 3 * DOCUMENTS, "head": 2 * DOCUMENTS, "customer": 900}.items():
            self.change(name, count)

    def change(self, name, count):
        dice, rows = self.dice, self.rows[name]
        for _ in range(count):
            doc = dice.randrange(DOCUMENTS)
            key = {"item": {"doc": doc, "line": dice.randrange(8)}, "head": {"doc": doc}}.get(
                name, {"id": doc % 1000}
            )
            row = key | {"v": dice.randrange(1000)}
            if name == "head":
                row["customer"] = dice.choice([None, *[dice.randrange(1000)] * 3000])
            rows[tuple(key.values())] = row
        for key in dice.sample(sorted(rows), min(count, 30) // 3):
            del rows[key]
        write_deltalake(self.folder / name, polars.DataFrame(list(rows.values())), mode="overwrite")


def frame(project, table):
    rows = polars.read_delta(str(project.path(table)))
    return rows.sort(rows.columns)


@pytest.mark.parametrize("seed", range(2))
def test_following_changes_gives_the_rows_of_a_whole_build(project, seed):
    dice = random.Random(seed)
    lake = Lake(project.folder, dice)
    tables = {
        name: {"sql": sql, "key": key.split(), "max_delete": "100%"}
        for name, (sql, key, _) in QUERIES.items()
    }
    tables["Again"] = {
        "sql": "SELECT doc, sum(v) AS v FROM MODEL.Chained GROUP BY doc",
        "key": ["doc"],
    }
    tables["Kept"] = tables["Filtered"] | {"write": "history"}
    tables["FromKept"] = {
        "sql": "SELECT doc, line, v FROM MODEL.Kept JOIN head USING (doc, v)",
        "key": ["doc", "line"],
        "max_delete": "100%",
    }
    inputs = {name: {"type": "delta", "path": name} for name in lake.rows}
    text = str({"inputs": inputs, "tables": tables}).replace("\\n", " ")
    models = ", ".join(f"{m}: {text.replace('MODEL', m)}" for m in ("step", "whole"))
    project.write(f"models: {{{models}}}")
    project.run()
    for changed in [["item"], ["head"], ["customer"], ["item", "head", "customer"]]:
        for name in changed:
            lake.change(name, dice.randrange(3, 12))
        built = project.run("step")
        project.run("whole", "--full")
        for name in tables:
            step, whole = (
                frame(project, f"{m}.{name}").drop("^_valid_.*$") for m in ("step", "whole")
            )
            assert step.equals(whole), (name, changed)
        for name, (_, _, followed) in QUERIES.items():
            if set(changed) <= set(followed.split()):
                assert built[f"step.{name}"]["read"] < len(frame(project, f"step.{name}")) / 10, (
                    name
                )


# Each query and its key. For the first three, added rows alone are enough.
SUMS = {
    "Summed": ("SELECT org, year, sum(v) v, count(*) n FROM line GROUP BY ALL", "org year"),
    "Computed": (
        "SELECT count(v) n, doc // 1000 k, sum(v * 2) FILTER (v > 5) v FROM line WHERE org <> 'b' "
        "GROUP BY ALL",
        "k",
    ),
    "Whole": ("SELECT org, sum(doc) AS v FROM line GROUP BY ALL", "org"),
    "Having": ("SELECT org, doc, sum(v) v FROM line GROUP BY ALL HAVING sum(v) > 9", "org doc"),
    "Unique": ("SELECT org, count(DISTINCT v) n FROM line GROUP BY ALL", "org"),
    "Greatest": ("SELECT org, max(v) v, sum(v) + 1 w FROM line GROUP BY ALL", "org"),
    "Hidden": ("SELECT org, sum(v) v FROM line GROUP BY org, doc < 0", "org"),
    "Twice": ("SELECT org, sum(v) v FROM (SELECT DISTINCT org, v FROM line) GROUP BY 1", "org"),
    "Unused": (
        "WITH h AS MATERIALIZED (FROM head) SELECT org, sum(v) v FROM line GROUP BY ALL",
        "org",
    ),
    "Joined": (
        "SELECT org, year::INTEGER AS year, doc, sum(v) v FROM line JOIN head USING (org, doc) "
        "GROUP BY ALL",
        "org year doc",
    ),
}


def test_added_rows_and_many_files_give_the_rows_of_a_whole_build(project):
    dice = random.Random(7)

    def lines(docs):
        years = ["2025", "02025", " 2025", "2026"]
        rows = [
            (dice.choice("abc"), dice.choice(years), doc, dice.randrange(-3, 9)) for doc in docs
        ]
        rows = polars.DataFrame(rows + rows[:3], ["org", "year", "doc", "v"], orient="row")
        return rows.with_columns(polars.col("v").replace(0, None).cast(polars.Decimal(15, 2)))

    def heads(docs):
        return polars.DataFrame([(o, d) for d in docs for o in "abc"], ["org", "doc"], orient="row")

    def add(name, rows, **options):
        write_deltalake(project.folder / name, rows, **{"mode": "append"} | options)

    for first in range(0, 12_000, 3000):
        add("line", lines(range(first, first + 3000)))
        add("head", heads(range(first, first + 3000, 2)))
    tables = {name: {"sql": sql, "key": key.split()} for name, (sql, key) in SUMS.items()}
    inputs = {name: {"type": "delta", "path": name} for name in ("line", "head")}
    project.write(
        {"models": dict.fromkeys(["step", "whole"], {"inputs": inputs, "tables": tables})}
    )
    project.run("step")

    def rewrite_with_more():
        rows = polars.concat(
            [polars.read_delta(str(project.folder / "line")), lines([5, 5, 20_000])]
        )
        add("line", rows, mode="overwrite")

    for change in [
        lambda: add("line", lines([*dice.sample(range(12_000), 40), 15_000])),
        lambda: add("head", heads([1, 7001, 15_000])),
        lambda: add("line", lines([3001, 3001]), mode="overwrite", predicate="doc = 3001"),
        rewrite_with_more,
    ]:
        change()
        built = project.run("step")
        project.run("whole", "--full")
        for name in tables:
            assert frame(project, f"step.{name}").equals(frame(project, f"whole.{name}")), name
        assert built["step.Joined"]["read"] < 200
    # No column of its key passes through, so it was added to.
    assert built["step.Computed"]["read"] <= 2 < len(frame(project, "step.Computed"))


def define(project, tables):
    """The model `m` on the Delta table `a`."""
    inputs = {"a": {"type": "delta", "path": "a"}}
    project.write({"models": {"m": {"inputs": inputs, "tables": tables}}})


def test_nan_is_found_though_no_bound_shows_it(project):
    nan = float("nan")
    first = polars.DataFrame({"id": range(12_000), "f": [nan, *map(float, range(11_999))]})
    tables = {
        "ByFloat": {"sql": "SELECT f, max(id) - min(id) span FROM a GROUP BY f", "key": ["f"]},
        "Large": {"sql": "SELECT id FROM a WHERE f > 1e9", "key": ["id"]},
    }
    define(project, tables)
    for rows in first, polars.DataFrame({"id": [20_000], "f": [nan]}):
        write_deltalake(project.folder / "a", rows, mode="append")
        project.run()
    assert frame(project, "m.ByFloat").filter(polars.col("f").is_nan())["span"].to_list() == [
        20_000
    ]
    assert frame(project, "m.Large")["id"].to_list() == [0, 20_000]


def test_a_sum_of_over_38_digits_stops_the_build(project):
    huge = polars.DataFrame(
        {"k": [1], "v": [Decimal("6e37")]}, {"k": int, "v": polars.Decimal(38, 0)}
    )
    write_deltalake(project.folder / "a", polars.concat([huge, huge]))
    tables = {"Sum": {"sql": "SELECT k, sum(v) v FROM a GROUP BY k", "key": ["k"]}}
    define(project, tables)
    assert "v has over 38 digits" in project.run(code=1)["m.Sum"]["error"]


def test_a_change_in_other_columns_computes_no_row(project):
    tables = {
        "Top": {"sql": "SELECT id FROM a ORDER BY id LIMIT 2", "key": ["id"]},
        "Sum": {"sql": "SELECT id % 2 AS odd, sum(v) v FROM a GROUP BY ALL", "key": ["odd"]},
    }
    define(project, tables)
    for last in 1, 4:
        rows = polars.DataFrame({"id": range(1, 12_001), "v": [1] * 11_999 + [last]})
        write_deltalake(project.folder / "a", rows, mode="overwrite")
        built = project.run()
    assert (built["m.Top"]["read"], built["m.Top"]["inserted"]) == (0, 0)
    assert frame(project, "m.Top")["id"].to_list() == [1, 2]
    assert frame(project, "m.Sum").rows() == [(0, 6003), (1, 6000)]


def test_a_database_gets_a_changed_key_summed_anew(project):
    write_deltalake(project.folder / "a", polars.DataFrame({"k": [1, 2] * 6000, "v": 1}))
    tables = {"Sum": {"sql": "SELECT k, count(v) n FROM a GROUP BY k", "key": ["k"]}}
    model = {"inputs": {"a": {"type": "delta", "path": "a"}}, "tables": tables, "destination": "db"}
    project.write(
        {"destinations": {"db": {"type": "duckdb", "path": "db.duckdb"}}, "models": {"m": model}}
    )
    project.run()
    with duckdb.connect(project.folder / "db.duckdb") as database:
        database.sql("UPDATE m.Sum SET n = 0 WHERE k = 1")
    write_deltalake(project.folder / "a", polars.DataFrame({"k": [1], "v": 1}), mode="append")
    project.run()
    with duckdb.connect(project.folder / "db.duckdb") as database:
        assert database.sql("FROM m.Sum ORDER BY k").fetchall() == [(1, 6001), (2, 6000)]


def test_a_new_row_that_breaks_the_key_stops_the_build(project):
    lake = Lake(project.folder, random.Random(0))
    tables = {
        "Head": {"sql": "SELECT doc FROM item GROUP BY doc", "key": ["doc"]},
        "Item": {"sql": "FROM item", "key": ["doc", "line"]},
    }
    tables["Item"]["relationships"] = {"Head": {"columns": ["doc"]}}
    inputs = {name: {"type": "delta", "path": name} for name in lake.rows}
    project.write({"models": {"m": {"inputs": inputs, "tables": tables}}})
    project.run()
    before = frame(project, "m.Item")
    write_deltalake(project.folder / "item", before.head(1), mode="append")
    assert "duplicate key" in project.run(code=1)["m.Item"]["error"]
    assert frame(project, "m.Item").equals(before)


def test_the_sales_template_follows_changed_orders(project):
    with Sandbox(orders=20_000) as sandbox:
        project.write({"sources": {"ecc": sandbox.abap_source()}})
        init(project, "customer-delivery", "--name", "step")
        project.run()
        sandbox.change(insert=10, update=80, delete=10, change_documents=True)
        built = project.run()
    init(project, "customer-delivery", "--name", "whole")
    for name in project.run("whole"):
        assert frame(project, name).equals(frame(project, name.replace("whole", "step"))), name
    for name in "Order", "OrderLine", "Shipment", "ShipmentItem", "Invoice":
        assert built[f"step.{name}"]["read"] < len(frame(project, f"step.{name}")) / 5, name


@pytest.mark.parametrize(
    ("sql", "row"),
    [
        ("SELECT x.k COLLATE NOCASE AS k, y.id FROM a x JOIN a y USING (id)", (5, "K6", 0.0)),
        ("SELECT k, z::VARCHAR AS z FROM a", (5, "k5", -0.0)),
    ],
)
def test_values_that_only_compare_equal_are_changes(project, sql, row):
    rows = [(number, f"k{number}", 0.0) for number in range(12_000)]
    tables = dict.fromkeys(["step", "whole"], {"sql": sql, "key": ["k"]})
    define(project, tables)
    for version in rows, [*rows[:5], row, *rows[6:]]:
        content = polars.DataFrame(version, ["id", "k", "z"], orient="row")
        content.write_delta(project.folder / "a", mode="overwrite")
        project.run("m.step")
    project.run("m.whole")
    assert frame(project, "m.step").equals(frame(project, "m.whole"))
