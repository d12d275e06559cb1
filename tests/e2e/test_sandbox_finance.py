"""Checks that the sandbox's company, and its controls of any table, leave SAP's traces only."""

from collections import Counter, defaultdict
from datetime import date
from email.utils import parsedate_to_datetime

import pytest
import requests
from support.sandbox import CLIENT, PASSWORD, USER, V2, Sandbox
from test_sandbox_abap import AbortError, addon, call, read, texts

NOW = "2025-03-10T23:30:00Z"
TODAY = "20250311"  # In Berlin.
LEDGER = ("BKPF", "BSEG", "BSID", "BSAD", "BSIK", "BSAK", "BSIS", "BSAS", "CDHDR", "CDPOS")
PURCHASING = ("EKKO", "EKPO", "EKET", "CDHDR")
LINE = ("BUKRS", "BELNR", "GJAHR", "BUZEI")
KEYS = {
    "BKPF": LINE[:3],
    "ACDOCA": ("RBUKRS", "BELNR", "GJAHR", "DOCLN"),
    "CDHDR": ("CHANGENR",),
    "CDPOS": ("CHANGENR", "TABKEY", "FNAME"),
    "EKKO": ("EBELN",),
    "EKPO": ("EBELN", "EBELP"),
    "EKET": ("EBELN", "EBELP", "ETENR"),
    "A_SalesOrder": ("SalesOrder",),
    "A_Customer": ("Customer",),
    "VBAK": ("VBELN",),
}


@pytest.fixture
def sap():
    with Sandbox(orders=30, ariba_records=0) as sandbox:
        sandbox.set_clock(NOW)
        yield sandbox


def found(sap, release="ecc"):
    return sap.found_company(release, lines=500, days=200, purchase_orders=12)


def key_of(row, table="BSEG"):
    return tuple(row[name] for name in KEYS.get(table, LINE))


def contents(sap, tables):
    return {t: {key_of(row, t): row for row in sap.rows(t, text=True)} for t in tables}


def traces(sap, tables, action):
    """The action's reply, and by table and key what differs: "new", "gone" or the new cells."""
    before = contents(sap, tables)
    reply = action()
    differences = defaultdict(dict)
    for table, rows in contents(sap, tables).items():
        for key in rows.keys() | before[table].keys():
            old, new = before[table].get(key), rows.get(key)
            if not old or not new:
                differences[table][key] = "new" if new else "gone"
            elif old != new:
                differences[table][key] = {n: v for n, v in new.items() if v != old[n]}
    return reply, dict(differences)


def outline(differences):
    """By table, how many rows are new or gone, and how many changed in which fields."""
    return {
        table: Counter(d if isinstance(d, str) else " ".join(sorted(d)) for d in rows.values())
        for table, rows in differences.items()
    }


def signed(row, amount):
    return row[amount] * (1 if row["SHKZG"] == "S" else -1)


def assert_consistent(sap):
    lines = sap.rows("BSEG", *LINE, "SHKZG", "DMBTR", "WRBTR", "KOART", "AUGBL", "AUGGJ", "XKRES")
    sums = Counter()
    for line in lines:
        for amount in ("DMBTR", "WRBTR"):
            sums["document", key_of(line, "BKPF"), amount] += signed(line, amount)
            if line["AUGBL"]:
                sums[line["BUKRS"], line["AUGBL"], line["AUGGJ"], amount] += signed(line, amount)
    assert set(sums.values()) == {0}
    for table in LEDGER[2:8]:
        listed = [
            key_of(line)
            for line in lines
            if (line["KOART"], line["XKRES"], bool(line["AUGBL"]))
            == (table[3], "X", table[2] == "A")
        ]
        assert sorted(map(key_of, sap.rows(table, *LINE))) == listed


def test_tables_appear_on_request_and_follow_the_seed(sap):
    assert addon(sap, "describe", "object BSEG")[0][:2] == ["error", "unknown_object"]
    with pytest.raises(ValueError, match="no company"):
        sap._post("finance/post", {})
    found(sap)
    for seed in (1, 2):
        with Sandbox(orders=30, ariba_records=0, seed=seed) as other:
            other.set_clock(NOW)
            found(other)
            assert (contents(other, ["BSEG"]) == contents(sap, ["BSEG"])) == (seed == 1)


def test_history_is_a_plausible_ledger(sap):
    sap.found_company()
    assert_consistent(sap)
    assert 1900 < len(sap.rows("BSEG", "BUZEI")) < 2100
    headers = sap.rows("BKPF", "BELNR", "BUKRS", "CPUDT", "BUDAT", "WAERS")
    assert max(row["CPUDT"] for row in headers) < date(2025, 3, 11)
    assert any(row["BUDAT"] < row["CPUDT"] for row in headers)
    assert {row["WAERS"] for row in headers} == {"EUR", "USD", "JPY"}
    assert len({(row["BUKRS"], row["BELNR"]) for row in headers}) < len(headers)
    still_open = sap.rows("BSID") + sap.rows("BSIK")
    recent = sum(row["BUDAT"] > date(2025, 1, 5) for row in still_open)
    assert len(still_open) * 0.6 < recent < len(still_open) < len(sap.rows("BSAD", "BELNR")) / 4
    for field, master in [
        ("KUNNR", "KNA1"),
        ("KUNNR", "KNB1"),
        ("LIFNR", "LFA1"),
        ("BUKRS", "T001"),
    ]:
        used = {row[field] for row in sap.rows("BSEG", field)} - {""}
        assert used and used <= {row[field] for row in sap.rows(master, field)}
    managed = {row["SAKNR"] for row in sap.rows("SKB1") if row["XOPVW"]}
    assert {row["HKONT"] for row in sap.rows("BSAS")} == managed
    assert {row["HKONT"] for row in sap.rows("BSIS")} > managed


@pytest.mark.parametrize("release", ["ecc", "s4_early", "s4"])
def test_dictionary_is_that_of_the_release(sap, release):
    found(sap, release)
    kinds = {row["TABNAME"]: (row["TABCLASS"], row["SQLTAB"]) for row in sap.rows("DD02L")}
    fields = {(row["TABNAME"], row["FIELDNAME"]): row for row in sap.rows("DD03L")}
    assert [kinds.get(name) for name in ("BSEG", "CDPOS", "BSID", "ACDOCA")] == (
        [("CLUSTER", "RFBLG"), ("CLUSTER", "CDCLS"), ("TRANSP", ""), None]
        if release == "ecc"
        else [("TRANSP", ""), ("TRANSP", ""), ("VIEW", ""), ("TRANSP", "")]
    )
    assert (("ACDOCA", "LAST_CHANGE_DATETIME") in fields) == (release == "s4")
    for (table, _), field in fields.items():
        if table in (*LEDGER, *PURCHASING, "ACDOCA") and field["DATATYPE"] in ("CURR", "QUAN"):
            assert fields[field["REFTABLE"], field["REFFIELD"]]["DATATYPE"] in ("CUKY", "UNIT")


@pytest.mark.parametrize("table", ["BSEG", "BSAD", "ACDOCA", "CDHDR"])
def test_both_readers_give_the_truth_in_key_order(sap, table):
    company = found(sap, "s4")
    company.post(5)
    company.clear(5)
    keys = [c[1] for c in addon(sap, "describe", f"object {table}") if c[5:6] == ["1"]][1:]
    truth = [tuple(row.values()) for row in sap.rows(table, *keys, text=True)]
    assert truth == sorted(set(truth))
    *values, _, _ = addon(sap, "read", f"object {table}", "columns " + " ".join(keys), "limit 999")
    assert list(zip(*(line[2:] for line in values), strict=True)) == truth
    lines = read(sap, table, " ".join(keys), DELIMITER="|")
    assert sorted(tuple(cell.rstrip() for cell in line.split("|")) for line in lines) == truth


def test_posting_adds_only_new_rows_and_may_commit_late(sap):
    company = found(sap)
    reply, seen = traces(sap, LEDGER, lambda: company.post(3, account_type="K", late_seconds=3600))
    lines = list(map(key_of, reply["BSEG"]["inserted"]))
    assert seen["BSEG"] == dict.fromkeys(lines, "new")
    assert outline(seen) == {"BKPF": {"new": 3}, "BSEG": {"new": len(lines)}, "BSIK": {"new": 3}}
    headers = contents(sap, ["BKPF"])["BKPF"]
    assert {(headers[k]["CPUDT"], headers[k]["CPUTM"][:2]) for k in seen["BKPF"]} == {
        ("20250310", "23")
    }


def test_clearing_and_its_reset_date_nothing_in_the_header(sap):
    company = found(sap)
    item = {name: sap.rows("BSID")[0][name] for name in LINE}
    reply, seen = traces(sap, LEDGER, lambda: company.clear(item, backdated_days=2))
    (payment,) = reply["BKPF"]["inserted"]
    bank, offset = map(key_of, reply["BSEG"]["inserted"])
    cells = {"AUGDT": "20250309", "AUGCP": TODAY, "AUGBL": payment["BELNR"], "AUGGJ": "2025"}
    assert reply["BSEG"]["updated"] == [item]
    assert seen == {
        "BKPF": {key_of(payment, "BKPF"): "new"},
        "BSEG": {key_of(item): cells, bank: "new", offset: "new"},
        "BSID": {key_of(item): "gone"},
        "BSAD": {key_of(item): "new", offset: "new"},
        "BSIS": {bank: "new"},
    }
    with pytest.raises(ValueError, match="Only 0"):
        company.clear(item)

    reply, seen = traces(sap, LEDGER, lambda: company.reset(item))
    both = [key_of(item), offset]
    empty = {"AUGDT": "00000000", "AUGCP": "00000000", "AUGBL": "", "AUGGJ": "0000"}
    assert list(map(key_of, reply["BSEG"]["updated"])) == both
    assert seen == {
        "BSEG": dict.fromkeys(both, empty),
        "BSID": dict.fromkeys(both, "new"),
        "BSAD": dict.fromkeys(both, "gone"),
    }
    company.payment_run(1, where=reply["BSEG"]["updated"])
    assert [row["BSTAT"] for row in sap.rows("BKPF") if row["BLART"] == "ZP"] == ["A"]


@pytest.mark.parametrize(("release", "stamp"), [("s4_early", ""), ("s4", " LAST_CHANGE_DATETIME")])
def test_universal_journal_follows(sap, release, stamp):
    company = found(sap, release)
    _, seen = traces(sap, ["ACDOCA"], lambda: company.clear(3))
    assert outline(seen) == {"ACDOCA": {"new": 6, "AUGBL AUGDT AUGGJ" + stamp: 3}}
    _, seen = traces(sap, ["ACDOCA"], lambda: company.reset(4))
    assert outline(seen) == {"ACDOCA": {"AUGBL AUGDT AUGGJ": 8}}
    company.archive(date(2024, 12, 1))
    assert {
        (row["RBUKRS"], row["BELNR"], row["GJAHR"], row["BUZEI"]): (row["HSL"], row["AUGBL"])
        for row in sap.rows("ACDOCA")
    } == {key_of(row): (signed(row, "DMBTR"), row["AUGBL"]) for row in sap.rows("BSEG")}


def test_payment_run_clears_most_but_nothing_blocked(sap):
    company = found(sap)
    company.post(100)
    company.reset(5)
    blocked = set(map(key_of, company.block(4)["BSEG"]["updated"]))
    before = len(sap.rows("BSID") + sap.rows("BSIK"))
    reply = company.payment_run()
    left = set(map(key_of, sap.rows("BSID") + sap.rows("BSIK")))
    assert blocked < left and len(left) < before / 5
    assert len(reply["BKPF"]["inserted"]) < len(reply["BSEG"]["updated"]) == before - len(left)
    assert_consistent(sap)


def test_only_a_block_by_transaction_leaves_a_trace(sap):
    company = found(sap)
    _, seen = traces(sap, LEDGER, lambda: company.block(2, where="KOART = 'K'", by="program"))
    assert outline(seen) == {"BSEG": {"ZLSPR": 2}, "BSIK": {"ZLSPR": 2}}
    _, seen = traces(sap, LEDGER, lambda: company.dun(2))
    assert outline(seen) == {"BSEG": {"MADAT MANST": 2}, "BSID": {"MADAT MANST": 2}}

    reply, seen = traces(sap, LEDGER, lambda: company.block(1, where="KOART = 'K'", key="R"))
    (line,) = map(key_of, reply["BSEG"]["updated"])
    (number,) = (key["CHANGENR"] for key in reply["CDHDR"]["inserted"])
    assert seen == {
        "BSEG": {line: {"ZLSPR": "R"}},
        "BSIK": {line: {"ZLSPR": "R"}},
        "BKPF": {line[:3]: {"AEDAT": TODAY}},
        "CDHDR": {(number,): "new"},
        "CDPOS": {(number, CLIENT + "".join(line), "ZLSPR"): "new"},
    }
    header = contents(sap, ["CDHDR"])["CDHDR"][number,]
    assert (header["OBJECTCLAS"], header["OBJECTID"]) == ("BELEG", CLIENT + "".join(line[:3]))
    assert (header["UDATE"], header["UTIME"][:2]) == (TODAY, "00")


def test_purchase_orders_change_without_a_date(sap):
    company = found(sap)
    document = {"CDHDR": {"new": 1}}
    for action, expected in [
        (company.change_order, {"EKKO": {"EKGRP": 1}, **document}),
        (company.change_order_item, {"EKPO": {"NETPR NETWR": 1}, **document}),
        (company.delete_order_item, {"EKPO": {"LOEKZ": 1}, **document}),
        (company.receive_goods, {"EKET": {"WEMNG": 1}}),
        (
            lambda: company.change_order_item(dated=True),
            {"EKPO": {"AEDAT NETPR NETWR": 1}, **document},
        ),
    ]:
        assert outline(traces(sap, PURCHASING, action)[1]) == expected

    reply, seen = traces(sap, PURCHASING, lambda: company.delete_order_item(physically=True))
    (item,) = reply["EKPO"]["deleted"]
    gone = {"gone": len(reply["EKET"]["deleted"])}
    assert outline(seen) == {"EKPO": {"gone": 1}, "EKET": gone, **document}
    assert reply["CDHDR"]["inserted"][0]["OBJECTID"] == item["EBELN"]
    assert key_of(item, "EKPO") not in {key_of(row, "EKPO") for row in sap.rows("EKET")}

    (order,) = company.create_orders()["EKKO"]["inserted"]
    assert sap.rows("EKKO", "EBELN", "AEDAT", text=True)[-1] == {**order, "AEDAT": TODAY}


def test_archiving_spares_open_documents_and_records_a_run(sap):
    company = found(sap)
    company.reset(5, where="AUGDT < '20241201'")
    reply, seen = traces(sap, LEDGER, lambda: company.archive(date(2024, 12, 1)))
    assert {how for rows in seen.values() for how in rows.values()} == {"gone"}
    assert not seen.keys() & {"BSID", "BSIK", "CDHDR"}
    assert set(map(key_of, reply["BSEG"]["deleted"])) == seen["BSEG"].keys()
    assert {key[:3] for key in seen["BSEG"]} == seen["BKPF"].keys()
    assert_consistent(sap)
    sap.archive_rows("VBAK", "VBELN < '0000000004'", "SD_VBAK")
    assert sap.rows("VBAK")[0]["VBELN"] == "0000000004"
    assert [
        tuple(row.values()) for row in sap.rows("ADMI_RUN", "OBJECT", "CREAT_DATE", text=True)
    ] == [
        ("FI_DOCUMNT", TODAY),
        ("SD_VBAK", TODAY),
    ]


def test_aged_rows_leave_reads_and_counts(sap):
    found(sap, "s4")
    current = sum(row["GJAHR"] == "2025" for row in sap.rows("ACDOCA", "GJAHR"))
    assert sap.age_rows("ACDOCA", {"GJAHR": "2024"})["ACDOCA"]["deleted"]
    assert addon(sap, "count", "object ACDOCA")[0][1] == str(current)
    assert read(sap, "ACDOCA", "GJAHR") == ["2025"] * current
    assert not sap.rows("ADMI_RUN")
    with pytest.raises(ValueError, match="_DATAAGING"):
        sap.age_rows("EKKO", "")


def test_change_documents_for_any_class_are_numbered_out_of_order(sap):
    replies = [sap.change_document("ZTHING", f"{n:02}", table="ZTHINGS") for n in range(12)]
    numbers = [reply["CDHDR"]["inserted"][0]["CHANGENR"] for reply in replies]
    assert numbers != sorted(numbers) and len(set(numbers)) == 12
    assert {"OBJECT": "ZTHING", "TABNAME": "ZTHINGS"} in sap.rows("TCDOB", "OBJECT", "TABNAME")
    touched = sap.change(update=5, insert=8, change_documents=True)
    documents = [row for row in sap.rows("CDHDR") if row["OBJECTCLAS"] == "DEBI"]
    assert [row["OBJECTID"] for row in documents] == sorted(touched["customers"])
    assert {row["CHANGE_IND"] for row in documents} == {"I", "U"}


def test_a_table_can_be_refused(sap):
    found(sap)
    sap.forbid("CDHDR")
    assert addon(sap, "count", "object CDHDR")[0][:2] == ["error", "not_authorized"]
    with pytest.raises(AbortError, match="NOT_AUTHORIZED"):
        read(sap, "CDHDR", "UDATE")
    sap.forbid("CDHDR", False)
    assert len(read(sap, "CDHDR", "UDATE")) == 12


def test_silent_changes_move_no_stamp(sap):
    _, seen = traces(sap, ["A_SalesOrder", "A_Customer", "VBAK"], lambda: sap.change(silent=[3]))
    assert seen["VBAK"]["0000000003",].keys() == {"NETWR", "VDATU"}
    for table in ("A_SalesOrder", "A_Customer"):
        (cells,) = seen[table].values()
        assert cells and not [name for name in cells if "Change" in name]
    order = {"VBELN": "0000000005"}
    reply, seen = traces(sap, ["VBAK"], lambda: sap.update_rows("VBAK", order, NETWR="1.5"))
    assert seen == {"VBAK": {("0000000005",): {"NETWR": "1.50"}}}
    assert reply["VBAK"]["updated"] == [order]


def test_rows_of_a_custom_table_can_be_edited(sap):
    fields = [
        {"name": "ID", "type": "INT4", "key": True},
        {"name": "T", "type": "CHAR", "length": 3},
    ]
    sap.define_table("ZT", fields, [{"ID": "2"}, {"ID": "10"}, {"ID": "30"}])
    sap.update_rows("ZT", {"ID": "2"}, T="a'b")
    sap.delete_rows("ZT", "ID > 10")
    assert sap.insert_rows("ZT", {"ID": "9"}, {"ID": "-1"})["ZT"]["inserted"] == [
        {"ID": "9"},
        {"ID": "-1"},
    ]
    sap.update_rows("ZT", {"T": "a'b"}, T="c")
    for message, refused in [
        ("exists already", lambda: sap.insert_rows("ZT", {"ID": "7"}, {"ID": "9"})),
        ("does not fit", lambda: sap.update_rows("ZT", "", T="long")),
        ("part of the key", lambda: sap.update_rows("ZT", "", ID="1")),
        ("no condition", lambda: sap.delete_rows("ZT", "NOPE = 1")),
        ("No row", lambda: sap.delete_rows("ZT", "ID = 77")),
        ("derived", lambda: sap.insert_rows("VBAK", {"VBELN": "X"})),
    ]:
        with pytest.raises(ValueError, match=message):
            refused()
    assert [tuple(row.values()) for row in sap.rows("ZT")] == [
        (-1, ""),
        (2, "c"),
        (9, ""),
        (10, ""),
    ]


def test_restore_brings_back_all_data_and_the_number_ranges(sap):
    company = found(sap)
    tables = (*LEDGER, "EKKO", "VBAK", "A_SalesOrder")
    before = contents(sap, tables)
    sap.snapshot()
    replies = []
    for _ in range(2):
        replies.append([company.post(3), company.clear(2), company.block(), company.change_order()])
        sap.change(insert=2, update=2, delete=2)
        sap.delete_rows("VBAK", "VBELN < '0000000009'")
        assert contents(sap, ["BSID", "BSIK"]) != {t: before[t] for t in ("BSID", "BSIK")}
        sap.restore()
        assert contents(sap, tables) == before
    assert replies[0] == replies[1]
    with pytest.raises(ValueError, match="no such snapshot"):
        sap.restore("other")


def test_identity_address_and_clock_can_change(sap):
    sap.set_system_id("QAS")
    sap.advance(days=-3)
    hello = {line[0]: line[1] for line in addon(sap, "hello")}
    assert (hello["system"], hello["clock"][:8]) == ("QAS", "20250307")
    assert texts(call(sap, "RFC_SYSTEM_INFO"), "RFCSYSID") == ["QAS"]
    with requests.Session() as session:
        session.trust_env = False
        reply = session.get(
            f"{sap.other_url}{V2}/API_SALES_ORDER_SRV/A_SalesOrder",
            params={"sap-client": CLIENT, "$select": "SalesOrder,SoldToParty", "$top": 7},
            auth=(USER, PASSWORD),
        )
    assert "SAP_SESSIONID_QAS_100" in reply.headers["Set-Cookie"]
    assert parsedate_to_datetime(reply.headers["Date"]).date() == date(2025, 3, 7)
    usage = sap.usage("A_SalesOrder")
    assert (usage["rows"], usage["cells"], usage["bytes"]) == (7, 14, len(reply.content))


def test_usage_tells_a_read_by_key_from_a_scan(sap):
    found(sap)
    lines = sap.rows("BSEG", *LINE, "KOART")
    document = lines[len(lines) // 2]
    size = sum(key_of(line, "BKPF") == key_of(document, "BKPF") for line in lines)
    vendors = sum(line["KOART"] == "K" for line in lines)

    def cost(action):
        sap.reset_stats()
        action()
        usage = sap.usage("BSEG")
        assert usage["requests"] == 1 and usage["bytes"] > 0
        return [usage[name] for name in ("scanned", "matched", "rows", "cells")]

    by_key = " AND ".join(f"{name} = '{document[name]}'" for name in LINE[:3])
    assert cost(lambda: read(sap, "BSEG", "BUZEI DMBTR", by_key)) == [size, size, size, 2 * size]
    count = ("count", "object BSEG", "where eq KOART K")
    assert cost(lambda: addon(sap, *count)) == [len(lines), vendors, 0, 0]
    after = "after " + " ".join(key_of(document))
    page = ("read", "object BSEG", "columns DMBTR", "limit 10", after)
    assert cost(lambda: addon(sap, *page)) == [11, 11, 10, 10]
    wanted = sorted({key_of(line, "BKPF") for line in lines})[::9]
    size = sum(key_of(line, "BKPF") in wanted for line in lines)
    any_of = [f"where or {len(wanted)}"]
    for key in wanted:
        any_of += ["where and 3", *map("where eq {} {}".format, LINE, key)]
    assert cost(lambda: addon(sap, "count", "object BSEG", *any_of)) == [size, size, 0, 0]
