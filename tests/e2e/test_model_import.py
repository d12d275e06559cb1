"""`spile model import`, with sheets as people save them."""

import zipfile

import openpyxl
import pytest
import yaml
from support.models import problems, write_input

HEADER = [
    "Table name in Lake Database",
    "Column name in Lake database table",
    "Data type",
    "SAP Table",
    "SAP Field Name",
    "Key",
]
MAPPING = [
    HEADER,
    ["Item", "ShipmentId", "string", "LIPS", "VBELN", "X"],
    ["Item", "Line", "integer", "LIPS", "POSNR", "X"],
    ["Item", "Empfänger", "string", "KNA1", "/BEV1/NAME", ""],
    ["Customer", "CustomerId", "string", "KNA1", "KUNNR", "x"],
]
JOINS = [
    ["left table", "column name", "right table", "column name"],
    ["LIPS", "VBELN", "LIKP", "VBELN"],
    ["KNA1", "KUNNR", "LIKP", "KUNAG"],
]


def text(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


def untidy(rows):
    """A title, blank rows, a margin, stray blanks, other letter case and a merged cell."""
    body = [[c.lower() if c.isupper() else c for c in row] for row in rows[1:]]
    if rows is MAPPING:
        body[1][0] = ""
        body[1][2] = "Integer"
    lines = [["Mapping, draft 3"], [], [cell.upper() for cell in rows[0]], body[0], [""] * 5]
    return [["", *(f" {cell}\u00a0" for cell in row)] for row in lines + body[1:]]


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    book.active.append(["Read me", 1.5])
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)


def with_shared_strings(path, rows):
    """As Excel keeps text: once each, perhaps in runs of different fonts."""
    strings = sorted({cell for row in rows for cell in row})
    items = "".join(f"<si><r><t>{s[:2]}</t></r><r><rPr/><t>{s[2:]}</t></r></si>" for s in strings)
    lines = [
        "".join(
            f'<c r="{c}{n}" t="s"><v>{strings.index(s)}</v></c>'
            for c, s in zip("BCDEFH", row, strict=False)
        )
        for n, row in enumerate(rows, 1)
    ]
    sheet = "".join(f"<row>{line}</row>" for line in lines)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", f"<sst>{items}</sst>")
        book.writestr("xl/worksheets/sheet1.xml", f"<w><sheetData>{sheet}</sheetData></w>")


@pytest.fixture
def raw(project):
    project.write("{}")
    write_input(project, "LIPS", VBELN=["1", "1"], POSNR=["000010", "000020"])
    write_input(project, "likp", VBELN=["1"], KUNAG=["A"])
    project.write("KUNNR,/BEV1/NAME\nA,Ash\n", "raw/KNA1.csv")
    return project


def imported(project, *args, code=0):
    command = ["model", "import", *args, "--name", "m", "--files", "raw", "--replace"]
    done = project.spile(*command, code=code)
    return done.stderr if code else (project.folder / "spile.d/m.yaml").read_text()


def test_a_sheet_becomes_a_model_that_builds(raw):
    raw.write(text(MAPPING), "mapping.csv")
    raw.write(text(JOINS), "joins.csv")
    imported(raw, "mapping.csv", "--joins", "joins.csv")
    assert problems(raw, code=0) == []
    raw.run()
    assert sorted(tuple(row.items()) for row in raw.read("m.Item")) == [
        (("ShipmentId", "1"), ("Line", line), ("Empfänger", "Ash")) for line in (10, 20)
    ]


def test_every_way_of_saving_a_sheet_gives_the_same_model(raw):
    raw.write(text(MAPPING + JOINS), "clean.csv")
    clean = imported(raw, "clean.csv")
    raw.write("\ufeff" + text(MAPPING + JOINS, ";", "\r\n"), "marked.csv")
    raw.write("sep=;\r\n" + text(untidy(MAPPING) + untidy(JOINS), ";", "\r\n"), "untidy.CSV")
    raw.write(text([[f'"{c}"' for c in row] for row in MAPPING + JOINS], "\t").strip(), "tabs.txt")
    raw.write(text([row[::-1] for row in MAPPING] + JOINS), "reversed.csv")
    workbook(raw.folder / "book.xlsx", untidy(MAPPING), JOINS)
    with_shared_strings(raw.folder / "excel.xlsx", MAPPING + JOINS)
    for name in "marked.csv", "untidy.CSV", "tabs.txt", "reversed.csv", "book.xlsx", "excel.xlsx":
        assert imported(raw, name) == clean, name


def test_a_sheets_text_stays_text(raw):
    rows = [HEADER, ["My table", "a: b", "${env:HOME}", "LIPS", "x'); --${env:HOME}", ""]]
    raw.write(text(rows), "mapping.csv")
    model = yaml.safe_load(imported(raw, "mapping.csv"))["models"]["m"]
    assert list(model["tables"]["My_table"]["columns"]) == ["a:_b"]
    messages = " ".join(problem["message"] for problem in problems(raw))
    assert "unknown type '${env:home}'" in messages
    assert "LIPS has no field X'); --${ENV:HOME}" in messages


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.csv", b"", "has no header"),
        ("m.csv", b"a,b\n1,2\n", "has no header"),
        ("m.csv", text([HEADER]).encode(), "maps no column"),
        ("m.csv", text(MAPPING + MAPPING[1:2]).encode(), "Item.ShipmentId twice"),
        ("m.csv", text(MAPPING).encode("cp1252"), "CSV UTF-8"),
        ("m.xlsx", b"not a workbook", "xlsx workbook"),
        ("m.csv", 9 * 2**20, "larger than 8 MiB"),
    ],
    ids=range(7),
)
def test_a_sheet_that_cannot_serve_is_refused(raw, name, content, message):
    (raw.folder / name).write_bytes(bytes(content))
    assert message in imported(raw, name, code=2)
    assert not (raw.folder / "spile.d").exists()


def test_a_workbook_that_unpacks_to_too_much_is_refused(raw):
    with zipfile.ZipFile(raw.folder / "m.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet1.xml", bytes(65 * 2**20))
    assert "over 64 MiB" in imported(raw, "m.xlsx", code=2)


def test_what_a_sheet_leaves_open_is_noted(project):
    project.write("{}")
    project.write(text([*MAPPING, ["Item", "Later", "string", "", "", ""]]), "mapping.csv")
    notes = project.spile("model", "import", "mapping.csv", "--name", "m").stderr
    assert "Item.Later is left out" in notes
    assert "no join connects them" in notes
    assert "nothing holds LIPS yet" in notes


def test_a_join_that_a_misspelling_leaves_out_is_noted(project):
    project.write("{}")
    project.write(text(MAPPING), "mapping.csv")
    project.write(text([*JOINS, ["LIPS.", "MANDT", "LIKP", "MANDT"]]), "joins.csv")
    said = project.spile("model", "import", "mapping.csv", "--joins", "joins.csv", "--name", "m")
    assert "no table needs the joins with LIPS.;" in said.stderr


def test_a_csv_sheet_is_read_as_an_input_is(raw):
    rows = [[cell.replace("Empfänger", "Müller–5€") for cell in row] for row in MAPPING]
    raw.write(text(rows + JOINS), "clean.csv")
    clean = imported(raw, "clean.csv")
    assert "Müller–5€" in clean
    (raw.folder / "excel.csv").write_bytes(text(rows + JOINS, ";").encode("cp1252"))
    assert imported(raw, "excel.csv", "--encoding", "windows-1252") == clean
    assert "--encoding: Excel saves CSV as windows-1252" in imported(raw, "excel.csv", code=2)
    raw.write(text(rows[:2], end="\r") + " \n" + text(rows[2:], end="\r\n") + text(JOINS), "a.csv")
    rule = "-" * 40 + "\n"
    listed = [f"|{'|'.join(f'{cell:12}' for cell in row)}|\n" for row in rows + JOINS]
    raw.write("Mapping\n" + rule + rule.join(listed), "list.txt")
    assert imported(raw, "a.csv") == imported(raw, "list.txt") == clean


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Item,Price,decimal(15,2),LIPS,NETWR,", "line 6 (Item,Price,decimal(15,2),LIPS,NETWR,) "),
        ('Item,"Rohr3/4\\"x",string,LIPS,ARKTX,', "a backslash escapes a quote"),
    ],
)
def test_a_row_of_a_sheet_that_could_be_misread_is_named(raw, row, cause):
    raw.write(text(MAPPING) + row, "mapping.csv")
    assert cause in imported(raw, "mapping.csv", code=2)


def test_a_merged_cell_holds_for_each_of_its_rows(raw):
    rows = [*MAPPING[:2], ["Item", "Line", "string", "LIPS", "POSNR", "X"], *MAPPING[3:]]
    raw.write(text(rows), "clean.csv")
    clean = imported(raw, "clean.csv")
    book = openpyxl.Workbook()
    for row in [["Mapping"], [], *rows, ["Checked in March"]]:
        book.active.append(row)
    for cells in "A1:F1", "A4:A6", "C4:C7", "D4:D5", "F4:F5", "A8:F8":
        book.active.merge_cells(cells)
    book.save(raw.folder / "merged.xlsx")
    assert imported(raw, "merged.xlsx") == clean
    rows[2] = ["", "Line", "string", "", "POSNR", "X"]
    raw.write(text(rows), "saved.csv")
    assert imported(raw, "saved.csv") == clean


def test_names_that_would_become_one_stay_apart(project):
    project.write("{}")
    names = {"T顧客": "Z顧客", "T注文": "Z注文", "T__": "Z-1", "明細": "Z_1"}
    for source in names.values():
        project.write(f"K\n{source}\n", f"raw/{source}.csv")
    rows = [[table, "K", "", source, "K", "X"] for table, source in names.items()]
    project.write(text([HEADER, *rows]), "mapping.csv")
    done = project.spile("model", "import", "mapping.csv", "--name", "m", "--files", "raw")
    assert "T顧客 is called T___2" in done.stderr
    assert {table: project.read(table)[0]["K"] for table in project.run()} == {
        "m.T___2": "Z顧客",
        "m.T___3": "Z注文",
        "m.T__": "Z-1",
        "m.table": "Z_1",
    }
    rows = [["T", column, "", "Z_1", "K", ""] for column in ("a_b", "a b")]
    project.write(text([HEADER, *rows]), "mapping.csv")
    assert "T.a_b twice, once as T.a b" in imported(project, "mapping.csv", code=2)
