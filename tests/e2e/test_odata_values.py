"""Values arrive unchanged, or the run stops and says which."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from support.odata_server import V4_METADATA, Reply, edmx, page


def utc(*fields):
    return datetime(*fields, tzinfo=UTC)


def serve_value(project, service, kind, value, **table):
    service.serve(edmx({"K": "String", "V": kind}), page([{"K": "k1", "V": value}]), count=1)
    project.configure(service.url, {"S": table})


DATE = 'DateTime sap:display-format="Date"'


@pytest.mark.parametrize(
    ("kind", "sent", "stored"),
    [
        ("DateTimeOffset", "/Date(1000)/", utc(1970, 1, 1, 0, 0, 1)),
        ("DateTimeOffset", "/Date(3600000+0060)/", utc(1970, 1, 1)),
        ("DateTimeOffset", "2024-01-01T00:00:00.1234567Z", utc(2024, 1, 1, 0, 0, 0, 123456)),
        ("DateTimeOffset", None, None),
        ("DateTimeOffset", "0000-00-00T00:00:00", None),
        ("DateTime", "/Date(-62135769600000)/", utc(1, 1, 1)),
        ("DateTime", "/Date(-1)/", utc(1969, 12, 31, 23, 59, 59, 999000)),
        (DATE, "/Date(-62135769600000)/", date(1, 1, 1)),
        (DATE, "/Date(-12219379200000)/", date(1582, 10, 4)),
        (DATE, "/Date(253402214400000)/", date(9999, 12, 31)),
        ("Time", "PT24H00M00S", "24:00:00"),
        ("Time", "PT7H5M0.25S", "07:05:00.250000"),
        ("Int64", 9007199254740993, 9007199254740993),
        ("Int64", "-9223372036854775808", -(2**63)),
        ('Decimal Precision="18"', "19.99", Decimal("19.99")),
        ('Decimal Precision="5" Scale="2"', "15.2-", Decimal("-15.20")),
        ('Decimal Precision="5" Scale="2"', "1.5E+2", Decimal(150)),
        ('Decimal Precision="42" Scale="2"', "9" * 36 + ".01", Decimal("9" * 36 + ".01")),
        ("Binary", "yv4", b"\xca\xfe"),
        ("String", 'a\x00"\\\n\U0001f600 ', 'a\x00"\\\n\U0001f600 '),
        ("String", "/Date(0)/", "/Date(0)/"),
    ],
)
def test_value(project, service, kind, sent, stored):
    serve_value(project, service, kind, sent)
    assert project.run()["S"]["rescued"] == 0
    assert project.read("S") == [{"K": "k1", "V": stored, "_rescued": None}]


@pytest.mark.parametrize(
    ("kind", "sent"),
    [
        ("DateTime", "2023-02-30T00:00:00"),
        ("DateTime", "/Date(99999999999999999999)/"),
        ("Time", "PT25H61M00S"),
        ("DateTime", "/Date(NaN)/"),
        ("DateTimeOffset", "/Date(NaN+0000)/"),
        ("Time", "PTNaNHNaNMNaNS"),
    ],
)
def test_impossible_dates_are_rescued(project, service, kind, sent):
    serve_value(project, service, kind, sent)
    assert project.run()["S"]["rescued"] == 1
    [row] = project.read("S")
    assert (row["V"], json.loads(row["_rescued"])) == (None, {"V": sent})


@pytest.mark.parametrize(
    ("kind", "sent"),
    [
        ('Decimal Precision="18" Scale="18"', "490.0"),
        ('Decimal Precision="5" Scale="2"', "1.005"),
        ('Decimal Precision="5" Scale="2"', "NaN"),
        ("Int32", "2147483648"),
        ("Boolean", "X"),
        (DATE, "/Date(1000)/"),
        ("DateTime", "yesterday"),
    ],
)
def test_a_value_that_would_change_stops_the_run(project, service, kind, sent):
    serve_value(project, service, kind, sent)
    error = project.run(code=1)["S"]["error"]
    assert all(part in error for part in ["column V", "K=k1", sent])
    assert not project.path("S").joinpath("_delta_log").exists()


@pytest.mark.parametrize(
    ("kind", "sent", "override", "stored"),
    [
        ('Decimal Precision="18" Scale="18"', "490.0", "decimal(18,6)", Decimal(490)),
        ('Decimal Precision="42" Scale="0"', "1" * 42, "string", "1" * 42),
        ("String", "0010", "integer", 10),
        ("String", "20240131", "date", date(2024, 1, 31)),
        ("Decimal", "20240131235959.0000000", "timestamp", utc(2024, 1, 31, 23, 59, 59)),
    ],
)
def test_types_override(project, service, kind, sent, override, stored):
    serve_value(project, service, kind, sent, types={"V": override})
    project.run()
    assert project.read("S")[0]["V"] == stored


@pytest.mark.parametrize(
    "keys",
    [
        ["2024-01-01T00:00:00.1234567", "2024-01-01T00:00:00.1234568"],
        ["2023-02-30T00:00:00", "2023-02-31T00:00:00"],
    ],
)
def test_two_keys_never_become_one(project, service, keys):
    service.serve(edmx({"K": "DateTime"}), page([{"K": key} for key in keys]))
    project.configure(service.url, {"S": {}})
    assert "column K" in project.run(code=1)["S"]["error"]
    project.configure(service.url, {"S": {"types": {"K": "string"}}})
    project.run()
    assert [row["K"] for row in project.read("S")] == keys


def in_json(rows):
    """Rows that are alike, and not the last, take the quick way through the decoder."""
    return page(rows)


def in_bare_json(rows):
    return json.dumps(page(rows), ensure_ascii=False).encode(errors="surrogatepass")


def in_atom(rows):
    def cell(name, text):
        units = memoryview(text.encode("utf-16-le", "surrogatepass")).cast("H")
        return f"<{name}>{''.join(f'&#x{unit:X};' for unit in units)}</{name}>"

    entries = ("".join(cell(*item) for item in row.items()) for row in rows)
    return (
        f"<feed>{''.join(f'<entry><properties>{e}</properties></entry>' for e in entries)}</feed>"
    )


@pytest.mark.parametrize("spell", [in_json, in_bare_json, in_atom])
def test_half_a_surrogate_pair_is_rescued(project, service, spell):
    texts = ["Danke \ud83d", "\ude00 x", "\U0001f600", "\ud83d\u00e4\U0001f600"]
    rows = [{"K": str(n), "V": text} for n, text in enumerate(texts)]
    service.serve(edmx({"K": "String", "V": "String"}), spell(rows), count=4)
    project.configure(service.url, {"S": {}})
    assert project.run()["S"]["rescued"] == 3
    assert [(r["V"], json.loads(r["_rescued"] or "{}").get("V")) for r in project.read("S")] == [
        (None, r"Danke \ud83d"),
        (None, r"\ude00 x"),
        ("\U0001f600", None),
        (None, "\\ud83d\u00e4\U0001f600"),
    ]


@pytest.mark.parametrize("spell", [in_json, in_bare_json, in_atom])
def test_keys_with_half_a_surrogate_pair_stay_apart(project, service, spell):
    keys = ["a\ud83d", "a\ud83e"]
    service.serve(edmx({"K": "String"}), spell([{"K": key} for key in keys]), count=2)
    project.configure(service.url, {"S": {}})
    assert r"column K holds 'a\ud83d'" in project.run(code=1)["S"]["error"]
    project.configure(service.url, {"S": {"types": {"K": "binary"}}})
    project.run()
    assert [row["K"].decode(errors="surrogatepass") for row in project.read("S")] == keys


def test_keys_that_an_override_would_merge_stop_the_run(project, service):
    def answer(request):
        if "$skiptoken" in request.query:
            return page([{"K": "1"}])
        return page([{"K": "01"}], next="S?$skiptoken=1")

    service.serve(edmx({"K": "String"}), answer)
    project.configure(service.url, {"S": {"types": {"K": "integer"}}})
    assert "K" in project.spile("run", code=2).stderr


def test_atom_keeps_blanks_nulls_and_fine_times(project, service):
    feed = """<feed xmlns:m="urn:m" xmlns:d="urn:d"><entry><content><m:properties>
      <d:K> a &amp;\r\nb </d:K><d:B> </d:B><d:N m:null="true"/>
      <d:T>2024-01-01T00:00:00.1234567Z</d:T></m:properties></content></entry></feed>"""
    columns = {"K": "String", "B": "String", "N": "Int32", "T": "DateTimeOffset"}
    service.serve(edmx(columns), feed, count=1)
    project.configure(service.url, {"S": {}})
    project.run()
    moment = utc(2024, 1, 1, 0, 0, 0, 123456)
    assert project.read("S") == [
        {"K": " a &\r\nb ", "B": " ", "N": None, "T": moment, "_rescued": None}
    ]


def test_complex_and_derived_types(project, service):
    types = """<ComplexType Name="Place"><Property Name="City" Type="Edm.String"/>
      <Property Name="Geo" Type="N.Geo"/></ComplexType>
      <ComplexType Name="Geo"><Property Name="Zone" Type="Edm.Int16"/></ComplexType>
      <EntityType Name="Boss" BaseType="N.T"><Property Name="Staff" Type="Edm.Int32"/>
      </EntityType>"""
    rows = [
        {"At": {"__metadata": {}, "Geo": {"Zone": 3}, "City": "Ulm"}, "K": "1", "Staff": 7},
        {"K": "2", "At": None},
    ]
    service.serve(edmx({"K": "String", "At": "N.Place"}, types=types), page(rows), count=2)
    project.configure(service.url, {"S": {}})
    project.run()
    assert project.read("S") == [
        {"K": "1", "At_City": "Ulm", "At_Geo_Zone": 3, "Staff": 7, "_rescued": None},
        {"K": "2", "At_City": None, "At_Geo_Zone": None, "Staff": None, "_rescued": None},
    ]


V4_ROWS = """{"value": [{"K": "005056a5-09b1-1ee1-ab80-c4b5c0d1e2f3", "Day": "2024-02-29",
  "At": "13:05:09.5", "For": "P1DT2H", "Sum": 12345678901234567890.1234567891, "Fee": 0.1,
  "Tone": "Red", "Raw": "-_8=", "Far": "-INF", "Tags": ["a", "b"], "Spot": {"type": "Point"}}]}"""


def test_v4_types_and_capabilities(project, service):
    service.serve(V4_METADATA, V4_ROWS, count=1)
    project.configure(service.url, {"S": {"where": "Day = '2024-02-29' AND Tone = 'Red'"}})
    project.run()
    assert project.read("S") == [
        {
            "K": "005056a5-09b1-1ee1-ab80-c4b5c0d1e2f3",
            "Day": date(2024, 2, 29),
            "At": "13:05:09.500000",
            "For": "P1DT2H",
            "Sum": Decimal("12345678901234567890.1234567891"),
            "Fee": Decimal("0.10"),
            "Tone": "Red",
            "Raw": b"\xfb\xff",
            "Far": float("-inf"),
            "Tags": '["a","b"]',
            "Spot": '{"type":"Point"}',
            "_rescued": None,
        }
    ]
    assert service.reads()[0].query["$filter"] == "Tone eq com.n.Tone'Red'"


def test_v4_view_and_function(project, service):
    replies = {"V(Year=2024)/Set": V4_ROWS, "Top(Who='O''N/eil')": {"value": "9007199254740993"}}
    service.serve(V4_METADATA, lambda request: replies.get(request.name))
    tables = {"V": {"parameters": {"Year": 2024}}, "Top": {"parameters": {"Who": "O'N/eil"}}}
    project.configure(service.url, tables)
    project.run()
    assert project.read("V")[0]["Fee"] == Decimal("0.10")
    assert project.read("Top")[0]["value"] == 9007199254740993


@pytest.mark.parametrize(
    ("returns", "reply", "rows"),
    [
        ("Edm.Int32", {"d": {"F": 7}}, [{"value": 7}]),
        ("Collection(Edm.String)", page(["a", None]), [{"value": "a"}, {"value": None}]),
        ("N.R", {"d": {"F": {"Text": "x"}}}, [{"Text": "x"}]),
        ("N.R", "<F><Text>x</Text></F>", [{"Text": "x"}]),
        ("Collection(N.R)", {"d": [{"Text": "x"}] * 2}, [{"Text": "x"}] * 2),
        ("N.T", {"d": {"K": "1"}}, [{"K": "1"}]),
        ("N.T", Reply(status=204), []),
    ],
)
def test_function_results(project, service, returns, reply, rows):
    metadata = edmx(
        {"K": "String"},
        types='<ComplexType Name="R"><Property Name="Text" Type="Edm.String"/></ComplexType>',
        entries=f"""<FunctionImport Name="F" ReturnType="{returns}" m:HttpMethod="GET">
          <Parameter Name="Day" Type="Edm.DateTime" Mode="In"/></FunctionImport>""",
    )
    service.serve(metadata, reply)
    project.configure(service.url, {"F": {"parameters": {"Day": "2024-05-01"}}})
    project.run()
    assert project.read("F") == [row | {"_rescued": None} for row in rows]
    [call] = service.data_requests()
    assert call.query["Day"] == "datetime'2024-05-01T00:00:00'"


def test_functions_that_may_change_data_are_never_called(project, service):
    entries = """<FunctionImport Name="Book" ReturnType="N.T" m:HttpMethod="POST"/>
      <FunctionImport Name="TerminateDeltasForS" ReturnType="N.T" m:HttpMethod="GET"/>"""
    service.serve(edmx({"K": "String"}, entries=entries), page([]))
    for function in ["Book", "TerminateDeltasForS"]:
        project.configure(service.url, {function: {}})
        project.spile("run", code=2)
    assert service.data_requests() == []


@pytest.mark.parametrize(
    "body",
    [
        '{"d":{"results":[{"K":"1"},{"K":"2"}',
        '{"d":{"results":[{"K":"1"}]}',
        '{"d":{"results":[{"K":"1"}]}}{"error":{}}',
        '{"d":{"results":[{"K":"1","K":"2"}]}}',
        '{"d":{"results":[{"V":"no key"}]}}',
        '{"d":{"results":[{"K":"\\ud800"}]}}',
        b'{"d":{"results":[{"K":"\xff"}]}}',
        '{"d":{"results":[{"K":' + "[" * 100_000 + "]" * 100_000 + "}]}}",
        '{"d":{}}',
        "",
        "<feed><entry></entry>",
        '{"error":{"code":"X/1","message":{"value":"Dump after 200"}}}',
    ],
    ids=range(12),
)
def test_a_malformed_reply_changes_nothing(project, service, body):
    service.serve(edmx({"K": "String", "V": "String"}), page([{"K": "old"}]))
    project.configure(service.url, {"S": {}}, retries=0)
    project.run()
    service.answer = lambda request: body
    assert project.run(code=1)["S"]["error"]
    assert (project.version("S"), project.read("S")[0]["K"]) == (0, "old")


def test_an_error_in_the_message_header_is_a_failure(project, service):
    message = json.dumps({"code": "Z/7", "message": "Plant is locked", "severity": "error"})
    service.serve(edmx({"K": "String"}), Reply(page([]), headers={"sap-message": message}))
    project.configure(service.url, {"S": {}})
    assert "Plant is locked" in project.run(code=1)["S"]["error"]


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        ("<edmx:Edmx><a>", "not well-formed"),
        ("<feed/>", "no schema"),
        (edmx({"K": "String"}).replace('Name="T"', 'Name="T" BaseType="N.T"'), "inheritance"),
        (edmx({"K": "String"}, key=["X"]), "no property"),
    ],
)
def test_broken_metadata_is_named(project, service, metadata, cause):
    service.serve(metadata, page([]))
    project.configure(service.url, {"S": {}})
    assert cause in project.run(code=1)["S"]["error"]
