"""What `spile import` makes of activities, expressions, sinks and triggers."""

import pytest
from support.factory import PASSWORD, SECURE, Factory, activity, copy, lookup, reference

STORED = "activity('LastWatermark').output.firstRow.W"
READ_STATE = lookup(name="LastWatermark", read="state")
TODAY = "@{formatDateTime(utcNow(), 'yyyyMMdd')}"


@pytest.fixture
def factory(project, tmp_path):
    return Factory(project, tmp_path / "factory")


def abap(options, **settings):
    return copy({"rfcTableOptions": options}, read="table", entity="LIKP", **settings)


def test_an_odata_source_keeps_its_settings_and_loses_its_secrets(factory):
    vault = {"type": "AzureKeyVaultSecret", "store": reference("kv"), "secretName": "sap-logon"}
    url = f"http://u:{PASSWORD}@erp.invalid/sap/?sap-client=010&saml2=disabled&apikey={PASSWORD}"
    factory.service("erp", "SapEcc", url=url, username="U", password=vault)
    source = {
        "query": "?$select=A&$filter=A eq 'x%25'&$format=json",
        "httpRequestTimeout": "01:00:30",
    }
    done = factory.translate(copy(source | {"maxConcurrentConnections": 2}, entity="SRV/Orders"))
    assert done.only("sources") == {
        "type": "odata",
        "url": "http://erp.invalid/sap/SRV",
        "client": "010",
        "params": {"saml2": "disabled", "apikey": "${env:SPILE_ERP_APIKEY}"},
        "user": "U",
        "password": "${env:SPILE_ERP_PASSWORD}",
        "timeout": "3630s",
        "limits": {"connections": "2"},
    }
    assert done.tables == {"Orders": {"query": "$select=A&$filter=A eq 'x%25'"}}
    assert done.only("jobs")["type_mapping"] == "data-factory"
    assert "# insecure_http: true" in done.text and "plain HTTP" in done.said()
    assert done.variables == ["SPILE_ERP_APIKEY", "SPILE_ERP_PASSWORD"]
    assert "sap-logon" in done.report["variables"][1]["purpose"]


def test_cloud_for_customer_with_only_an_encrypted_credential(factory):
    factory.service(
        "erp", "SapCloudForCustomer", url="https://c.invalid", encryptedCredential=PASSWORD
    )
    factory.dataset("set", "SapCloudForCustomerResource", "erp", path="Accounts")
    done = factory.translate(copy())
    assert done.only("sources")["type"] == "c4c"
    assert done.variables == ["SPILE_ERP_USER", "SPILE_ERP_PASSWORD"]


def test_a_table_source_with_a_message_server_snc_and_hints(factory):
    route = {"messageServer": "/H/router/S/3299/H/ms", "systemId": "PRD", "logonGroup": "G"}
    snc = {"sncMode": "1", "sncPartnerName": "p:CN=PRD", "sncLibraryPath": "C:\\sapcrypto.dll"}
    factory.service("rfc", "SapTable", clientId=1, **route, **snc)
    source = {
        "rfcTableFields": "VBELN, ERDAT",
        "customRfcReadTableFunctionModule": "Z_READ_TABLE",
        "sapDataColumnDelimiter": "|",
        "partitionOption": "PartitionOnInt",
        "partitionSettings": {"partitionColumnName": "VBELN", "partitionLowerBound": "1"},
    }
    done = factory.translate(copy(source, read="table", entity="/BIC/AZ1"))
    assert done.only("sources") == {
        "type": "abap",
        "reader": "read_table",
        "via": "rfc",
        "saprouter": "/H/router/S/3299",
        "mshost": "ms",
        "sysid": "PRD",
        "group": "G",
        "client": "001",
        "snc": {"partner": "p:CN=PRD", "library": "${env:SPILE_RFC_SNC_LIBRARY}"},
        "function": "Z_READ_TABLE",
    }
    assert done.tables == {"BIC_AZ1": {"object": "/BIC/AZ1", "columns": ["VBELN", "ERDAT"]}}
    for hint in ("sapDataColumnDelimiter", "partitionOption", "partitionSettings"):
        assert f"{hint} is not needed" in done.said()
    assert "outside the partitions' bounds" in done.said()


def test_abap_conditions_become_sql(factory):
    expected = {
        "ERDAT GE 20240101 and LOEKZ eq ' '": "ERDAT >= '20240101' AND LOEKZ = ''",
        "( A NE 'it''s' OR B<=5 ) AND C EQ SPACE": "(A <> 'it''s' OR B <= '5') AND C = ''",
        "A IN ('1','2') AND NOT B LIKE 'x%'": "A IN ('1', '2') AND NOT B LIKE 'x%'",
        "/BIC/Z BETWEEN 1 AND 2 AND END GT -1": "\"/BIC/Z\" BETWEEN '1' AND '2' AND \"END\" > '-1'",
        "A EQ '${env:HOME}\n# x'": "A = '$${env:HOME}\n# x'",
        "WERKS EQ '@{pipeline().parameters.Plant}'": "WERKS = '${env:SPILE_P_PLANT}'",
    }
    copies = [abap(options, name=f"c{i}") for i, options in enumerate(expected)]
    done = factory.translate(*copies, Plant=None)
    assert [table["where"] for table in done.tables.values()] == list(expected.values())


def test_what_cannot_be_translated_never_becomes_an_unfiltered_copy(factory):
    fails = [{"activity": "fine", "dependencyConditions": ["Failed"]}]
    cases = [
        (abap("ERDAT EQ AEDAT"), "AEDAT"),
        (abap("A EQ 'open"), "quote"),
        (abap("A EQ 1; DROP TABLE x"), "cannot translate"),
        (abap("A EQ"), "cannot be written"),
        (abap(f"ERDAT GE {TODAY}"), "moves with the time"),
        (abap(f"ERDAT LE {TODAY}"), "moves with the time"),
        (abap(f"WERKS EQ '@{{{STORED}}}'"), "Lookup LastWatermark"),
        (abap(f"ERDAT GE @{{{STORED}}} OR WERKS EQ '1'"), "Lookup LastWatermark"),
        (abap(f"NOT ERDAT GE @{{{STORED}}}"), "Lookup LastWatermark"),
        (abap(f"ERDAT GE @{{{STORED}}} AND AEDAT LE {TODAY}"), "moves with the time"),
        (abap("@concat('A EQ ', rand(1, 9))"), "rand()"),
        (abap("@concat('A EQ 1'"), "cannot be read"),
        (abap("@pipeline().parameters.Nope"), "'Nope', which is not defined"),
        (abap("@if(empty(pipeline().parameters.Open), '', 'A EQ 1')"), "--param Open="),
        (abap(["A EQ 1"]), "not text"),
        (copy({"rowCount": 10, "rowSkips": 5}, read="table"), "rowSkips"),
        (copy({"newKindOfFilter": "A"}), "newKindOfFilter"),
        (copy({"query": "$expand=Items"}), "$expand"),
        (copy({"query": "$filter=A eq '@{activity('Gone').output.x}'"}), "'Gone'"),
        (copy({"query": "@variables('v')"}), "variable 'v'"),
        (copy({"query": "$filter=A eq '%FF0%FE'"}), "UTF-8"),
        (copy(entity="Orders('1')/Items"), "by key"),
        (copy(translator={"mappings": [{"source": {"ordinal": 1}}]}), "source column"),
        (copy({"customRfcReadTableFunctionModule": "A B"}, read="table"), "function module"),
        (copy() | {"typeProperties": None, "source": {"query": "$top=1"}}, "typeProperties"),
        (copy() | {"dependsOn": fails}, "only if fine fails"),
    ]
    copies = [made | {"name": f"c{i}"} for i, (made, _) in enumerate(cases)]
    done = factory.translate(READ_STATE, copy(name="fine"), *copies, code=1, Open=None)
    assert done.tables == {"S": {}}
    for i, (_, reason) in enumerate(cases):
        assert done.status[f"c{i}"] == "not translated"
        assert reason in done.said(f"c{i}")
        assert f"# Not translated: c{i} of p\n" in done.text


def test_expressions(factory):
    expected = {
        "@{toUpper(trim(' a '))}@{toLower('B')}@@{c}": "Ab@{c}",
        "@@x": "@x",
        "@concat('it''s', string(add(mul(2, 3), div(9, int('4')))), mod(7, sub(5, 1))) ": "it's83",
        "@last(split(replace('a-b.c', '-', '.'), '.'))": "c",
        "@substring('abcdef', 1, length(createArray(1, 2)))": "bc",
        '@json(\'{"a": [{"b": "x"}]}\').a[0][toLower(\'B\')]': "x",
        "@coalesce(null, json('{}')?.a, 'y')": "y",
        "@IF(and(greater(10, 9), not(equals('a', 'A'))), join(range(1, 3), '_'), rand())": "1_2_3",
        "@formatDateTime(addDays('2024-03-01T15:04Z', -1), 'yy.M.dd''T''HH-mm')": "24.2.29T15-04",
        "@{pipeline().parameters.given}@{pipeline().globalParameters.g}": "12",
    }
    factory.write("factory", "f", {"globalParameters": {"g": {"type": "int", "value": 2}}})
    copies = [copy(name=f"c{i}", read="table", entity=text) for i, text in enumerate(expected)]
    done = factory.translate(*copies, args=["--param", "given=1"], given="0")
    objects = [table.get("object", name) for name, table in done.tables.items()]
    assert objects == list(expected.values())


def test_loops_branches_and_called_pipelines_become_tables(factory):
    each = copy(
        {"rfcTableOptions": "@pipeline().parameters.f"}, read="table", entity="@variables('v')"
    )
    name = activity("Name", "SetVariable", variableName="v", value="@pipeline().parameters.t")
    factory.pipeline(each | {"dependsOn": [{"activity": "Name"}]}, name, name="child", t=None, f="")
    given = {"t": "@item().t", "f": "@item().f"}
    call = activity("Call", "ExecutePipeline", pipeline=reference("child"), parameters=given)
    cases = [{"value": "x", "activities": [copy(name="Never")]}]
    choose = activity("Choose", "Switch", on="@item().t", cases=cases, defaultActivities=[call])
    items = "@activity('Active').output.value"
    done = factory.translate(
        activity("Each", "ForEach", ["Active"], items=items, activities=[choose]),
        activity("Active", "Filter", items="@pipeline().parameters.all", condition="@item().on"),
        copy(name="Off") | {"state": "Inactive"},
        activity("Mail", "WebActivity", url=f"https://mail.invalid/?sig={PASSWORD}"),
        all=[
            {"t": "KNA1", "f": "", "on": True},
            {"t": "T000", "f": "", "on": False},
            {"t": "LIKP", "f": "VKORG EQ '1010'", "on": True},
        ],
    )
    assert done.tables == {"KNA1": {}, "LIKP": {"where": "VKORG = '1010'"}}
    assert done.entry()["tables"] == ["p.KNA1", "p.LIKP"]
    assert done.status == {
        **dict.fromkeys(["Each", "Choose", "Call", "Copy"], "translated"),
        **dict.fromkeys(["Active", "Never", "Name", "Off"], "not needed"),
        "Mail": "not translated",
    }


def test_a_list_that_is_read_at_run_time_needs_its_rows(factory):
    items = "@activity('Tables').output.value"
    each = activity("Each", "ForEach", items=items, activities=[copy(entity="@item().name")])
    done = factory.translate(lookup(name="Tables", read="state"), each, code=1)
    assert done.report["path"] is None and "--param Tables=" in done.said()
    done = factory.translate(args=["--param", 'Tables=[{"name": "A"}, {"name": "B"}]'])
    assert done.tables == {"A": {}, "B": {}}


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        (
            abap(f"VKORG EQ '1' AND ERDAT BETWEEN @{{{STORED}}} AND {TODAY}"),
            {"watermark": "ERDAT", "where": "VKORG = '1'"},
        ),
        (
            abap(f"( ERDAT GE '@{{addDays({STORED}, -3)}}' OR AEDAT GE '@{{{STORED}}}' )"),
            {"watermark": ["ERDAT", "AEDAT"], "overlap": "3d"},
        ),
        (
            copy({"query": f"$filter=(A eq 1 or B eq 2)%20and At gt datetime'@{{{STORED}}}'"}),
            {"watermark": "At", "query": "$filter=(A eq 1 or B eq 2)"},
        ),
    ],
)
def test_a_lookup_then_copy_becomes_a_watermark(factory, made, expected):
    store = activity("UpdateWatermark", "SqlServerStoredProcedure", ["Copy"])
    done = factory.translate(
        store, made | {"dependsOn": [{"activity": "LastWatermark"}]}, READ_STATE
    )
    assert done.table == expected | {"write": "append"}
    assert done.status["LastWatermark"] == done.status["UpdateWatermark"] == "not needed"


LIMIT = "@{activity('Limit').output.firstRow.Amount}"


@pytest.mark.parametrize(
    "made",
    [
        abap(f"NETWR GT {LIMIT}"),
        copy({"query": f"$select=Net,LastChangeDate&$filter=Net gt {LIMIT}"}),
        copy({"query": f"$filter=Net gt {LIMIT}"}, translator={"columnMappings": "LastName: n"}),
    ],
)
def test_a_threshold_that_is_looked_up_is_no_watermark(factory, made):
    done = factory.translate(lookup(name="Limit", read="state"), made, code=1)
    assert "does not look like a watermark" in done.said()


def test_column_mappings(factory):
    mappings = [
        {"source": {"name": "B", "type": "String"}, "sink": {"ordinal": 2, "type": "Int64"}},
        {"source": {"path": "$['X']['Y']"}, "sink": {"name": "a: ${b}", "ordinal": 1}},
        {"source": {"name": "Loaded"}, "sink": {"name": "Loaded"}},
    ]
    added = {"additionalColumns": [{"name": "Loaded", "value": "@utcNow()"}]}
    done = factory.translate(
        copy(added, translator={"mappings": mappings}),
        copy(name="Old", entity="T", translator={"columnMappings": "A: a, B: B"}),
    )
    assert done.tables == {
        "S": {"columns": ["X_Y", "B"], "rename": {"X_Y": "a: $${b}"}, "types": {"B": "bigint"}},
        "T": {"columns": ["A", "B"], "rename": {"A": "a"}},
    }
    assert "additional column Loaded is left out" in done.said()


def location(kind, **more):
    return {"location": {"type": f"{kind}Location", "folderPath": "raw/orders"} | more}


KEY = "${env:SPILE_SINK_ACCOUNT_KEY}"
PRINCIPAL = {"tenant": "t", "servicePrincipalId": "c", "servicePrincipalCredential": SECURE}
JDBC = f"jdbc:snowflake://acme.snowflakecomputing.com/?user=U&password={PASSWORD}&db=D&warehouse=W"
SINKS = {
    "parquet": (
        ("AzureBlobFS", {"url": "https://acme.dfs.core.windows.net/", "accountKey": SECURE}),
        ("Parquet", location("AzureBlobFS", fileSystem="sap") | {"compressionCodec": "gzip"}),
        {
            "type": "parquet",
            "path": "abfss://sap@acme.dfs.core.windows.net/raw",
            "account_key": KEY,
            "compression": "gzip",
        },
        "raw/p/S, not to abfss://sap@acme.dfs.core.windows.net/raw/orders",
    ),
    "csv": (
        ("AzureBlobStorage", {"connectionString": f"AccountName=acme;AccountKey={PASSWORD}"}),
        (
            "DelimitedText",
            location("AzureBlobStorage", container="sap", fileName=f"{TODAY}.csv")
            | {"columnDelimiter": "\t", "nullValue": "\\N"},
        ),
        {
            "type": "csv",
            "path": "az://sap/raw/orders",
            "account": "acme",
            "account_key": KEY,
            **{"delimiter": "\t", "quote": '"', "escape": "\\", "null_value": "\\N"},
            **{"header": "false", "line_end": "crlf"},
        },
        "not to az://sap/raw/orders/<time>.csv",
    ),
    "s3": (
        ("AmazonS3Compatible", {"serviceUrl": "https://s3.invalid", "secretAccessKey": SECURE}),
        ("Parquet", location("AmazonS3Compatible", bucketName="sap")),
        {
            "type": "parquet",
            "path": "s3://sap/raw",
            "endpoint": "https://s3.invalid",
            "access_key_id": "${env:SPILE_SINK_ACCESS_KEY_ID}",
            "secret_access_key": "${env:SPILE_SINK_SECRET_ACCESS_KEY}",
            "compression": "snappy",
        },
        "s3://sap/raw/p/S",
    ),
    "lakehouse": (
        ("Lakehouse", {"workspaceId": "w1", "artifactId": "a1"} | PRINCIPAL),
        ("LakeHouseTable", {"schema": "dbo", "table": "Orders"}),
        {
            "type": "delta",
            "path": "abfss://w1@onelake.dfs.fabric.microsoft.com/a1/Tables",
            **{"tenant_id": "t", "client_id": "c"},
            "client_secret": "${env:SPILE_SINK_CLIENT_SECRET}",
        },
        "Tables/p/Orders, not to dbo.Orders",
    ),
    "postgres": (
        (
            "AzurePostgreSql",
            {"connectionString": f"Password='x;port={PASSWORD}';host=db;port=5;database=D;uid=U"},
        ),
        ("AzurePostgreSqlTable", {"tableName": '"public"."orders"'}),
        {
            **{"type": "postgres", "host": "db", "port": "5", "database": "D", "user": "U"},
            "password": "${env:SPILE_SINK_PASSWORD}",
        },
        "p.orders in the destination sink, not to public.orders",
    ),
    "snowflake": (
        ("Snowflake", {"connectionString": {"type": "SecureString", "value": JDBC}}),
        ("SnowflakeTable", {"schema": "RAW", "table": "ORDERS"}),
        {
            **{"type": "snowflake", "account": "acme", "user": "U"},
            **{"password": "${env:SPILE_SINK_PASSWORD}", "database": "D", "warehouse": "W"},
        },
        "p.ORDERS in the destination sink, not to RAW.ORDERS",
    ),
    "any other": (
        ("AzureSqlDatabase", {"connectionString": f"Password={PASSWORD}"}),
        ("AzureSqlTable", {"schema": "dbo", "table": "Orders"}),
        {"type": "delta", "path": "lake"},
        "p.Orders in the destination lake, not to dbo.Orders",
    ),
}


@pytest.mark.parametrize("kind", SINKS)
def test_sinks(factory, kind):
    service, dataset, expected, place = SINKS[kind]
    factory.service("sink", service[0], **service[1])
    factory.dataset("files", dataset[0], "sink", **dataset[1])
    done = factory.translate(copy())
    assert done.only("destinations") == expected
    assert place in done.said()


def test_the_way_of_writing_follows_the_sink(factory):
    factory.dataset("files", "AzureSqlTable", "disk", table="T")
    upsert = {"writeBehavior": "upsert", "upsertSettings": {"keys": ["id"]}}
    done = factory.translate(
        copy(name="a"),
        copy(name="b", sink={"tableActionOption": "Overwrite"}),
        copy(name="c", sink={"preCopyScript": "TRUNCATE TABLE T;"}),
        copy(name="d", sink={"preCopyScript": "DELETE FROM T WHERE x"}),
        copy(name="e", sink=upsert, translator={"columnMappings": {"K": "id"}}),
    )
    append, overwrite, truncate, _, merge = done.tables.values()
    assert append["write"] == "append" and overwrite == truncate == {"object": "S"}
    assert "preCopyScript is not run" in done.said("d") and "preCopyScript" not in done.said("c")
    assert (merge["key"], merge["deletes"]) == (["K"], "keep")


def test_triggers_become_schedules(factory):
    chicago = {"timeZone": "Central Standard Time"}
    weekly = {"weekDays": ["Sunday", "Friday"], "hours": [17, 5], "minutes": [0]}
    expected = [
        ({"frequency": "Day", "timeZone": "W. Europe Standard Time"}, "10 2 * * * Europe/Berlin"),
        (
            {"frequency": "Day", "startTime": "2024-01-05T03:00:00Z"} | chicago,
            "0 21 * * * America/Chicago",
        ),
        ({"frequency": "Minute", "interval": 15, "timeZone": "UTC"}, "10-59/15 * * * *"),
        ({"frequency": "Minute", "interval": 45}, "every 45m"),
        ({"frequency": "Hour", "interval": 6}, "10 2-23/6 * * *"),
        ({"frequency": "Day", "schedule": {"minutes": [0, 30]}}, "0,30 * * * *"),
        ({"frequency": "Week"}, "10 2 * * 2"),
        ({"frequency": "Week", "schedule": weekly}, "0 5,17 * * 0,5"),
        ({"frequency": "Month", "interval": 3, "schedule": {"monthDays": [1]}}, "10 2 1 3-12/3 *"),
        ({"frequency": "Year"}, "10 2 5 3 *"),
    ]
    for i, (recurrence, _) in enumerate(expected):
        factory.trigger(f"t{i}", **recurrence)
    factory.trigger("last", frequency="Month", schedule={"monthDays": [-1]})
    february = {"startTime": "2024-02-01T00:00:00", "schedule": {"monthDays": [30]}}
    factory.trigger("never", frequency="Year", **february)
    factory.trigger("odd", frequency="Day", interval=2)
    factory.trigger("zone", frequency="Day", timeZone="Mars Standard Time")
    done = factory.translate(copy())
    assert done.only("jobs")["schedule"] == [rule for _, rule in expected]
    assert {done.status[name] for name in ("last", "never", "odd", "zone")} == {"not translated"}


def test_each_set_of_trigger_parameters_is_a_job_and_a_stopped_trigger_stays_off(factory):
    factory.trigger("a", parameters={"e": "A"}, frequency="Hour")
    factory.trigger("b", "Stopped", {"e": "B"}, frequency="Day")
    done = factory.translate(copy(entity="@pipeline().parameters.e"), e=None)
    jobs = [(job.get("schedule"), *job["tables"]) for job in done.file["jobs"].values()]
    assert jobs == [("10 * * * *", "A"), (None, "B")]
    assert "# schedule: 10 2 * * *" in done.text


def test_a_tumbling_window_becomes_a_watermark(factory):
    window = {"a": "@trigger().outputs.windowStartTime", "b": "@trigger().outputs.windowEndTime"}
    trigger = {
        "type": "TumblingWindowTrigger",
        "pipeline": {"pipelineReference": reference("p"), "parameters": window},
        "typeProperties": {
            "frequency": "Hour",
            "interval": 24,
            "startTime": "2024-01-01T03:00:00Z",
        },
    }
    factory.write("trigger", "t", trigger)
    query = "$filter=At ge @{pipeline().parameters.a} and At lt @{pipeline().parameters.b}"
    done = factory.translate(copy({"query": query}), a=None, b=None)
    assert done.only("jobs")["schedule"] == "0 3 * * *"
    assert done.table == {"watermark": "At", "write": "append"}
