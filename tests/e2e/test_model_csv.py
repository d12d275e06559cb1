"""CSV inputs as people save them: the rows of the clean file, or a message that names the cause."""

import gzip
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from support.models import problems, told

CLEAN = "ID;NAME;MENGE\n007;Müller – 5 €;1.5\n008;Ash, Elm;\n009;Birke;-2\n"
ROWS = [("007", "Müller – 5 €", "1.5"), ("008", "Ash, Elm", None), ("009", "Birke", "-2")]
HEADER, FIRST, SECOND, THIRD = CLEAN.splitlines(keepends=True)
TEXT = {name: name for name in ("ID", "NAME", "MENGE")}
SAP_LIST = """01.02.2024      Dynamic List Display      1
Table: ZLAGER
------------------------------
| |ID |NAME        |MENGE|
|----------------------------|
| |007|Müller – 5 €|  1.5|
| |008|Ash, Elm    |     |
------------------------------
\f01.02.2024      Dynamic List Display      2
------------------------------
| |ID |NAME        |MENGE|
------------------------------
| |009|Birke       |   -2|
------------------------------
"""


def configure(project, cases, columns=TEXT, **table):
    """Each case is a file's content, or that and its settings. It gets an input and a table."""
    inputs, tables = {}, {}
    for name, case in cases.items():
        content, settings = case if isinstance(case, tuple) else (case, {})
        inputs[f"in_{name}"] = {"type": "csv", "path": f"{name}.csv"} | settings
        path = project.folder / inputs[f"in_{name}"]["path"]
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        tables[name] = {"from": f"in_{name}", "columns": columns} | table
    project.write({"models": {"m": {"inputs": inputs, "tables": tables}}})


def built(project, cases, columns=TEXT, **table):
    configure(project, cases, columns, **table)
    project.run()
    return {n: sorted(tuple(row.values()) for row in project.read(f"m.{n}")) for n in cases}


def test_every_way_of_saving_gives_the_rows_of_the_clean_file(project):
    quoted = '"ID","NAME","MENGE"\n"007","Müller – 5 €" ,"1.5"\n"008","Ash, Elm",\n009,Birke,-2'
    cases = {
        "clean": CLEAN,
        "sep": "\ufeffsep=;\r\n" + CLEAN,
        "mixed": HEADER + FIRST.strip() + "\r\n" + SECOND.strip() + "\r" + THIRD,
        "blank": f"\n \n{HEADER}\t\n{FIRST};;\n\u00a0\u2003\r\n{SECOND}\n\n{THIRD} ; ;\n\x1a",
        "title": "Bestand, Werk 1000\n\n" + CLEAN,
        "details": "Bestand;;\nExportiert;01.02.2024;\n;;\n" + CLEAN,
        "wide": "Felder:;3 von 3;Spalten:;1;Breite 250\n" + CLEAN,
        "boxed": "------\n|Data statistics|Number of|\n|Records passed|3|\n" + SAP_LIST,
        "groups": ("Stamm;Stamm;Lager\n" + CLEAN, {"header_line": 2}),
        "repeated": HEADER + FIRST + "\ufeff" + HEADER + SECOND + THIRD,
        "listed": SAP_LIST,
        "quoted": quoted,
        "spaced": 'ID, NAME, MENGE\n007, Müller – 5 €, 1.5\n008, "Ash, Elm", \n009,Birke,-2\n',
        "trailing": HEADER + "".join(line.strip() + ";\n" for line in (FIRST, SECOND, THIRD)),
        "section": (CLEAN.replace(";", "§"), {"delimiter": "§"}),
        "excel": (CLEAN.encode("cp1252"), {"encoding": "windows-1252"}),
        "unicode": (CLEAN.replace(";", "\t").encode("utf-16"), {"encoding": "utf-16"}),
        "packed": (gzip.compress(CLEAN.encode()), {"path": "packed.csv.gz"}),
        "summed": (CLEAN + "Summe;;-0.5\n", {"total_rows": "skip"}),
    }
    assert built(project, cases) == dict.fromkeys(cases, ROWS)


def test_a_value_arrives_as_it_is_written(project):
    long = "ü\r\n" * 40_000
    cases = {
        "doubled": f'ID,NAME\n1,"Rohr 3/4"" ver,zinkt"\n2, C:\\x 3/4" \n3,""\n4,"{long}"\n5,---\n',
        "escaped": ('ID,NAME\n1,"Rohr 3/4\\" verzinkt"\n2,"C:\\\\"\n', {"escape": "\\"}),
        "kept": ("ID,NAME\nTotal,5\n", {"total_rows": "keep"}),
        "listed": '------\n|ID|NAME |\n------\n|1 |"Ash |\n',
        "lines": 'ID,NAME\n1,"a\nb;c\nd;e\nf;g\nh"\n',
        "framed": 'ID,NAME\n1,"a\n|b|c|\n|---|---|\nd"\n',
    }
    assert built(project, cases, {"ID": "ID", "NAME": "NAME"}) == {
        "doubled": [
            ("1", 'Rohr 3/4" ver,zinkt'),
            ("2", ' C:\\x 3/4" '),
            ("3", ""),
            ("4", long),
            ("5", "---"),
        ],
        "escaped": [("1", 'Rohr 3/4" verzinkt'), ("2", "C:\\")],
        "kept": [("Total", "5")],
        "listed": [("1", '"Ash')],
        "lines": [("1", "a\nb;c\nd;e\nf;g\nh")],
        "framed": [("1", "a\n|b|c|\n|---|---|\nd")],
    }


def test_a_file_that_could_be_misread_names_its_line_and_cause(project):
    late = "ID;NAME\n" + '1;"a\nb"\r\n' * 300
    cases = {
        "long": ("ID;NAME\n1;Ahorn\n2;Birke\n3;Eibe;Bonn\n", "line 4 (3;Eibe;Bonn) has 3 values"),
        "short": (late + "2\n", "line 602 (2) has 1 value, but the header in line 1 has 2"),
        "pushed": ("ID,NAME,X\n1,a,\n2,Ash, Elm,\n", "line 3 (2,Ash, Elm,) has 4 values"),
        "all_long": ("ID,X\n1,2,5\n2,7,5\n", "line 2 (1,2,5) has 3 values"),
        "two_tables": ("ID;A\nx;y\nID;A;B\nx;y;z\nu;v;w\n", "line 3 (ID;A;B) has 3 values"),
        "reordered": ("ID;A\n1;2\nA;ID\n3;4\n", "line 3 (A;ID) looks like the header again"),
        "escaped": ('ID,NAME\n1,"Rohr 3/4\\" verzinkt"\n', "give the input `escape: '\\'`"),
        "escaped_end": ('ID,NAME\n1,"3/4\\""\n2,"b"\n', "a backslash escapes a quote"),
        "unclosed": ('ID,NAME\n1,"a\n2,b\n', 'line 2 (1,"a) opens a quote that is never closed'),
        "stray": ('ID,NAME\n1,"a\n2,"b"\n', "has a stray quote"),
        "excel": (CLEAN.encode("cp1252"), "line 2 is not utf-8 text"),
        "unicode": (CLEAN.encode("utf-16"), "windows-1252, and Unicode text as utf-16"),
        "summed": (CLEAN + "Total;;-0.5\n", "line 5 (Total;;-0.5) looks like a total"),
        "unlabelled": (CLEAN + ";;-0.5\n", "line 5 (;;-0.5) looks like a total"),
        "starred": (SAP_LIST + "|*|   |   | -0.5|\n", "looks like a total"),
        "barred": (SAP_LIST.replace("Birke", "Bi|ke"), "line 13"),
        "blank": (" \n\n", "all of its lines are blank"),
    }
    configure(project, {name: content for name, (content, _) in cases.items()}, {"ID": "ID"})
    found = problems(project)
    for name, (_, cause) in cases.items():
        assert f"{name}.csv: " in told(found, name) and cause in told(found, name), name


def test_a_title_that_passes_for_the_header_is_named(project):
    configure(project, {"T": "Stamm;Stamm;Lager\n" + CLEAN})
    said = told(problems(project), "T", "MENGE")
    assert "from line 1 of T.csv" in said and "`header_line`" in said


def test_the_files_of_a_folder_may_each_be_saved_another_way(project):
    project.write(HEADER + FIRST, "in/1.csv")
    project.write('Titel\nmenge,id,name\n,008,"Ash, Elm"\n-2,009,Birke', "in/2.csv")
    table = {"from": "X", "columns": TEXT}
    inputs = {"X": {"type": "csv", "path": "in"}}
    project.write({"models": {"m": {"inputs": inputs, "tables": {"T": table}}}})
    project.run()
    assert sorted(tuple(row.values()) for row in project.read("m.T")) == ROWS
    project.write("ID,NAME\n1,a\n", "in/3.csv")
    assert "3.csv: the header in line 1 (ID,NAME) lacks MENGE" in told(problems(project), "T")


NUMBERS = {
    "Whole": {"value": "MENGE", "type": "integer"},
    "Exact": {"value": "nullif(MENGE, 'n/a')", "type": "decimal(15,2)"},
    "Cast": "2 * MENGE::DECIMAL(15,3)",
    "Text": "MENGE",
}


def test_a_point_that_may_group_thousands_needs_a_setting(project):
    grouped = "ID;MENGE\n1;98.000\n2;500\n"
    cases = {"semicolons": grouped, "commas": grouped.replace(";", ",")}
    configure(project, cases, NUMBERS)
    found = problems(project)
    for table in cases:
        for column in "Whole", "Exact", "Cast":
            said = told(found, table, column)
            assert "'98.000'" in said and "decimal_separator" in said

    cases = {
        "german": (grouped, {"decimal_separator": ","}),
        "english": (grouped, {"decimal_separator": "."}),
        "shown": "ID;MENGE\n1;98.000\n2;500.0\n",
        "usual": "ID,MENGE\n1,98.000\n2,500.000\n",
    }
    rows = built(project, cases, NUMBERS, where="MENGE::INTEGER <> 500")
    german = {"german": [(98000, 98000, 196000, "98.000")]}
    assert rows == dict.fromkeys(cases, [(98, 98, 196, "98.000")]) | german  # noqa: RUF024


def test_german_numbers_and_dates_are_read_by_a_setting(project):
    german = "N;D;T\n1.234.567,89-;31.01.2024;1.2.2024 13:05:09\n 1\u00a0000,5;00.00.0000;\n"
    english = 'N,D,T\n"-1,234,567.89",1/31/2024,02/01/2024 13:05:09\n1\'000.5,,\n'
    settings = {"decimal_separator": ",", "date_order": "dmy"}
    columns = {
        "N": {"value": "N", "type": "decimal(15,2)"},
        "D": {"value": "D", "type": "date"},
        "T": {"value": "T", "type": "timestamp"},
        "Month": "month(T::TIMESTAMP)",
    }
    cases = {
        "german": (german, settings),
        "english": (english, {"decimal_separator": ".", "date_order": "mdy"}),
    }
    rows = [
        (Decimal("-1234567.89"), date(2024, 1, 31), datetime(2024, 2, 1, 13, 5, 9, tzinfo=UTC), 2),
        (Decimal("1000.5"), None, None, None),
    ]
    assert built(project, cases, columns) == dict.fromkeys(cases, rows)

    configure(project, {"unset": german, "wrong": ("N;D;T\n1.5;;\n", settings)}, columns)
    found = problems(project)
    assert "`decimal_separator`" in told(found, "unset", "N")
    assert "`date_order: dmy`" in told(found, "unset", "D")
    assert "'1.5 (no decimal comma)'" in told(found, "wrong", "N")


@pytest.mark.parametrize("settings", [{}, {"decimal_separator": ","}])
def test_an_expression_may_see_to_the_separators_itself(project, settings):
    columns = {"N": "replace(replace(N, '.', ''), ',', '.')::DECIMAL(15,3)"}
    rows = built(project, {"T": ("N;X\n98.000;\n1,500;\n", settings)}, columns)
    assert rows == {"T": [(1.5,), (98000,)]}
