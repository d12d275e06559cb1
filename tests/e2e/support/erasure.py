"""A person to erase, in a feed and in an ABAP table, and the search for traces."""

import pyarrow
from support.marker import MARKER, files_below, leaks
from support.sandbox import Sandbox

TEXT = pyarrow.string()
PEOPLE = {"K": TEXT, "N": pyarrow.int32(), "Name": TEXT}
# Both are the greatest of their columns, and so are bounds in the log.
KEY, NAME = f"zz{MARKER}", f"Zed {MARKER}"
WHERE = ("--where", f"Name = '{NAME}'")


def people(*changes, others=5):
    """The person with each of these changes, or not at all, after some others."""
    rows = [{"K": f"k{n}", "N": 1, "Name": f"Other {n}"} for n in range(others)]
    return rows + [{"K": KEY, "N": 1, "Name": NAME} | change for change in changes]


def traces(*folders):
    """Where the marker shows, in any file's bytes or in its decoded rows."""
    return [name for folder in folders for name in leaks(files_below(folder))]


def traces_of_the_name(project):
    """For where the key may stay."""
    return list(leaks(files_below(project.folder), marker=NAME))


def erased(report):
    return {(row["table"], row["tag"]): row["rows"] for row in report["rows"]}


FIELDS = [
    {"name": "MANDT", "key": True, "type": "CLNT", "length": 3},
    {"name": "KUNNR", "key": True, "type": "CHAR", "length": 10},
    {"name": "NAME1", "type": "CHAR", "length": 35},
    {"name": "LAND1", "type": "CHAR", "length": 3},
    {"name": "UMSAT", "type": "INT4", "length": 10},
    {"name": "AEDAT", "type": "DATS", "length": 8},
]
ID = f"ZZ{MARKER}"
BY_NAME = ("--where", f"NAME1 = '{NAME}'")
CUSTOMER = {"from": "crm.C", "key": "Id", "columns": {"Id": "KUNNR", "Name": "NAME1"}}


def customer(key, name):
    return {"MANDT": "100", "KUNNR": key, "NAME1": name, "LAND1": "DE", "UMSAT": "1"} | {
        "AEDAT": "20200101"
    }


def customers():
    with Sandbox(orders=10) as running:
        rows = [customer(f"{n:010}", f"Other {n}") for n in range(30)] + [customer(ID, NAME)]
        running.define_table("ZCUST", FIELDS, rows)
        yield running


def configure(project, sap, lake=None, models=None, source=None, **table):
    table = {"object": "ZCUST", "watermark": "AEDAT"} | table
    table = {key: value for key, value in table.items() if value is not None}
    project.write(
        {
            "sources": {"ecc": sap.abap_source(**source or {})},
            "destinations": {"lake": {"type": "delta", "path": "lake"} | (lake or {})},
            "jobs": {"crm": {"source": "ecc", "tables": {"C": table}}},
            "models": {"m": {"tables": models}} if models else {},
        }
    )


def change(sap, key=ID, **values):
    sap.update_rows("ZCUST", {"KUNNR": key}, AEDAT=f"{sap.now():%Y%m%d}", **values)


def keys(project, table="crm.C", column="KUNNR"):
    return {row[column] for row in project.read(table)}
