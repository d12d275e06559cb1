"""A marker in every secret and every reference shows in no output and no file."""

import base64
import os
import subprocess
from contextlib import ExitStack
from urllib.parse import quote, unquote, urlsplit

import pytest
from support import snowflake
from support.destinations.postgres_database import PostgresDatabase
from support.destinations.snowflake_standin import SnowflakeStandIn
from support.front import SERVICE, Authority, Front, Reply, openssl
from support.marker import (
    ECHOES,
    MARKER,
    as_a_store,
    echo,
    files_below,
    leaks,
    rows_of,
    secret,
    word,
)
from support.released import postgres_client
from support.sandbox import ARIBA, C4C, STANDIN_SDK, TOKEN, USER, V4, Sandbox
from support.server import Server, until
from support.stores import Azurite, Minio

PASSWORD = secret("pw")
HOST, PREFIX = f"{word('host')}.invalid", f"/{word('prefix')}"
ORDERS = "A_SalesOrder"
WRITTEN = "spile.d/written.yaml"

# Jobs whose source or destination never admits them.
DOOMED = ["routed", "pushing", "certified", "to_entra", "to_listed"]


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


class Gateway:
    """Passes requests on with the logon of the sandbox, unless `failure` gives a reply."""

    def __init__(self):
        self.failure = lambda request: None

    def __call__(self, request):
        if failure := self.failure(request):
            return failure
        target = urlsplit(request.target)._replace(scheme="", netloc="").geturl()
        request.target = target.removeprefix(PREFIX)
        if request.path == TOKEN:
            return Reply(200, f'{{"access_token": "{word("token")}"}}')
        if request.path.startswith("/api/"):
            request.headers.replace_header("apiKey", ARIBA["api_key"])
            return None
        ariba = request.path == "/v2/oauth/token"
        logon = (ARIBA["client_id"], ARIBA["client_secret"]) if ariba else (USER, PASSWORD)
        del request.headers["Authorization"]
        request.headers["Authorization"] = basic(*logon)
        return None


class World:
    """A project with every kind of source and destination, and all that it says and writes."""

    def __init__(self, request, stack):
        self.project, self.root = map(request.getfixturevalue, ("project", "tmp_path"))
        self.env, self.said, self.alerts = {}, {}, []
        self.sandbox = stack.enter_context(Sandbox(orders=30, ariba_records=100))
        self.sandbox.set_password(PASSWORD)
        self.sandbox.faults(ariba_second_ms=0)
        self.gateway = Gateway()
        self.proxy = stack.enter_context(Front(self.sandbox, self.gateway))
        self.authority = Authority(self.root)
        self.rude = stack.enter_context(Front(self.sandbox, echo, self.authority.server()))
        self.hook = stack.enter_context(Front(self.sandbox, self.hear_alert))
        self.buckets = [request.getfixturevalue(name).bucket() for name in ("minio", "azurite")]
        self.doors = [stack.enter_context(Front(b.server, self.fail_store)) for b in self.buckets]
        self.stores_fail = False
        self.logons = [self.buckets[0].limited(), self.buckets[1].limited()]
        self.postgres, self.snowflake = PostgresDatabase(request), SnowflakeStandIn(request)
        self.postgres.execute(f"ALTER USER CURRENT_USER PASSWORD '{secret('pg')}'")
        self.lakes = self.root / word("lakes")

    def hear_alert(self, request):
        self.alerts.append(request.body)
        return echo(request, ECHOES["decoded"])

    def fail_store(self, request):
        return echo(request, as_a_store, 403) if self.stores_fail else None

    def ref(self, name, value):
        """A reference to `value`: for some names a variable, for others a file."""
        if len(name) % 2 == 0:
            (self.root / name).write_text(f"{value}\n", encoding="utf-8")
            return f"${{file:../{name}}}"
        self.env[name] = value
        return f"${{env:{name}}}"

    def sources(self):
        ref = self.ref
        gate = self.proxy.url.replace("//", f"//gate:{ref('GATE', quote(secret('gate'), ''))}@")
        way = {"proxy": gate, "insecure_http": True, "retries": 0}
        root = ref("ROOT", f"http://{HOST}{PREFIX}")
        params = {"apikey": ref("PARAM", secret("param")), "tenant": ref("TENANT", word("tenant"))}
        logon = {"client": ref("CLIENT", "100"), "password": ref("PASSWORD", PASSWORD)}
        s4 = {"type": "odata", "url": f"{root}{SERVICE}?sap-password={ref('IN_URL', word('url'))}"}
        s4 |= way | logon | {"user": ref("USER", word("user")), "params": params}
        oauth = {"client_id": ref("ID", word("id")), "client_secret": ref("SECRET", secret("oa"))}
        rfc = {"type": "abap", "via": "rfc", "ashost": ref("ASHOST", self.sandbox.rfc_host)}
        rfc |= logon | {"sysnr": "00", "user": USER, "library": str(STANDIN_SDK), "retries": 0}
        certificate, key = self.authority.issue("client")
        route = f"/H/a/W/{ref('W', word('w'))}/H/b/P/{ref('P', word('p'))}"
        ariba = {"type": "ariba", "url": root, "token_url": f"{root}/v2/oauth/token"}
        return {
            "s4": s4,
            "v4": s4 | oauth | {"url": root + V4, "auth": "oauth", "token_url": root + TOKEN},
            "c4c": s4 | {"type": "c4c", "url": root + C4C},
            "ecc": s4 | {"type": "abap"},
            "soap": s4 | {"type": "abap", "reader": "read_table"},
            "rfc": rfc,
            "ariba": ariba | way | oauth | {"realm": "ACME", "api_key": ref("API", word("api"))},
            "routed": rfc | {"saprouter": route},
            "pushing": s4 | {"type": "abap", "push": True, "staging": self.store(0)},
            "certified": {"type": "odata", "url": self.rude.url, "auth": "certificate"}
            | {"cert_file": certificate, "key_file": key, "ca_file": self.authority.certificate}
            | {"key_password": ref("KEY_PASSWORD", secret("key")), "params": params},
        }

    def store(self, index):
        settings = self.buckets[index].settings(word("folder"), self.doors[index].url)
        settings |= self.logons[index]
        return {k: self.ref(f"{k.upper()}_{index}", v) for k, v in settings.items() if v}

    def destinations(self):
        ref = self.ref
        lakes = ref("LAKES", str(self.lakes))
        snow = self.snowflake.settings() | {"user": ref("SNOW_USER", word("snow"))}
        del snow["password"]
        entra = {"path": "az://lake", "account": "a", "tenant_id": "t", "client_id": "c"}
        entra |= {"endpoint": self.rude.url, "authority_url": self.rude.url}
        keyed = {"private_key_file": str(self.root / "snowflake.p8")}
        encrypted = ["-aes256", "-pass", f"pass:{secret('snow key')}"]
        openssl("genpkey", "-algorithm", "RSA", *encrypted, "-out", keyed["private_key_file"])
        return {kind: {"type": kind, "path": f"{lakes}/{kind}"} for kind in ("parquet", "csv")} | {
            "lake": {"path": f"{lakes}/delta"},
            "duckdb": {
                "type": "duckdb",
                "path": ref("DUCK", f"{self.lakes}/{word('duck')}.duckdb"),
            },
            "postgres": self.postgres.settings() | {"password": ref("PG", secret("pg"))},
            "snowflake": snow | {"password": ref("SNOW", secret("snow"))},
            "keyed": snow | keyed | {"private_key_password": ref("SNOW_KEY", secret("snow key"))},
            "pat": snow | {"token": ref("SNOW_TOKEN", secret("snow token"))},
            "listed": {
                "path": str(self.lakes.parent / "listed"),  # Its metadata must spell that out.
                "iceberg": True,
                "catalog": {"url": self.rude.url, "token": ref("CATALOG", secret("catalog"))},
            },
            "s3": self.store(0),
            "sas": self.store(1),
            "azure": self.buckets[1].settings("shared", self.doors[1].url)
            | {"account_key": ref("ACCOUNT_KEY", Azurite.KEY)},
            "entra": entra
            | {"client_secret": ref("ENTRA", secret("entra"))}
            | {"ca_file": self.authority.certificate},
        }

    def configure(self):
        ref = self.ref
        query = f"apikey={ref('KEY', word('key'))}&branch={ref('BRANCH', word('branch'))}"
        where = f"TransactionCurrency <> '{ref('CURRENCY', word('currency'))}'"
        orders = {"object": ORDERS, "watermark": "LastChangeDateTime", "query": query}
        orders |= {"where": ref("WHERE", f"PurchaseOrderByCustomer!='{word('po')}'")}
        view = {"P_CreatedFrom": "2023-01-01T00:00:00", "P_Currency": ref("EURO", "EUR")}
        tables = {
            "s4": {
                "orders": orders,
                "view": {"object": "C_SalesOrdersSince", "parameters": view},
                "facts": {
                    "service": "ZORDERS_ODP_SRV",
                    "object": "FactsOfZORDERS",
                    "mode": "changes",
                },
            },
            "v4": {"SalesOrder": orders | {"object": "SalesOrder", "mode": "changes"}},
            "c4c": {"SalesOrderCollection": {"query": query}},
            "ariba": {"RequestFactSystemView": {"mode": "incremental", "from": "2024-10-01"}},
            "certified": {"orders": orders},
        }
        del tables["v4"]["SalesOrder"]["watermark"]
        sources, destinations = self.sources(), self.destinations()
        abap = {"VBAK": {"where": where.replace("TransactionCurrency", "AUART")}}
        jobs = {
            name: {"source": name, "destination": "lake", "tables": tables.get(name, abap)}
            for name in sources
        }
        for name in destinations.keys() - {"lake"}:
            copy = {"orders": orders | {"write": "append"}}
            jobs[f"to_{name}"] = {"source": "s4", "destination": name, "tables": copy}
        sale = {"from": "s4.orders", "columns": {"Id": "SalesOrder"}}
        sale["where"] = ref("MODEL_WHERE", f"SalesOrder <> '{word('model')}'")
        webhook = ref("HOOK", f"{self.hook.url}/hook/{word('hook')}?sig={word('sig')}")
        self.project.write(
            {"sources": sources, "destinations": destinations, "jobs": jobs}
            | {"models": {"business": {"destination": "lake", "tables": {"Sale": sale}}}}
            | {"serve": {"webhook": webhook, "retries": 0}}
        )
        self.write_secrets_out()
        self.sound = [job for job in jobs if job not in DOOMED]

    def write_secrets_out(self):
        written = self.sandbox.source(password=PASSWORD, retries=0, insecure_http=True)
        written |= {"url": f"http://sap.invalid{SERVICE}?sap-password={word('a')}&gate={word('b')}"}
        written |= {"proxy": self.proxy.url.replace("//", f"//gate:{word('c')}@")}
        written |= {"params": {"apikey": secret("d"), "x-tenant": secret("e")}}
        routed = {"type": "abap", "via": "rfc", "client": "100", "user": USER, "sysnr": "00"}
        routed |= {"saprouter": f"/H/r/W/{word('f')}", "ashost": f"/H/s/P/{word('g')}/H/erp"}
        table = {"object": ORDERS, "watermark": "LastChangeDateTime"}
        table["query"] = f"apikey={word('h')}&branch={word('i')}"
        unused = table | {"parameters": {"P_Password": word("j")}}
        job = {"source": "written", "destination": "lake"}
        self.project.write(
            {
                "sources": {"written": written, "unused": routed | {"password": secret("k")}},
                "jobs": {
                    "written": job | {"tables": {"orders": table}},
                    "unused": job | {"tables": {"orders": unused}},
                },
            },
            WRITTEN,
        )

    def spile(self, *args, code=None):
        done = self.project.spile(*args, code=code, env=self.env)
        self.note(" ".join(map(str, args)), done.stdout + done.stderr)
        return done.stdout + done.stderr

    def note(self, what, text):
        self.said[f"{len(self.said)}: {what}"] = text.encode()

    def state(self):
        """The project's own files, of which some last only while a load is unfinished."""
        files = files_below(self.project.folder)
        del files[WRITTEN]
        return {f"{len(self.said)}: {name}": content for name, content in files.items()}

    def stored(self):
        logon = postgres_client(self.postgres.settings() | {"password": secret("pg")})
        dump = subprocess.run("pg_dump", env=os.environ | logon, capture_output=True, check=True)
        stored = files_below(self.lakes) | {"postgres": dump.stdout}
        stored["duckdb"] = stored.pop(f"{word('duck')}.duckdb")
        stored["snowflake"] = repr(rows_of(self.snowflake.account.database)).encode()
        for bucket in self.buckets:
            for name in bucket.names():
                stored[bucket.name + name.removeprefix(word("folder"))] = bucket.get(name)
        return stored | {"alerts": b"".join(self.alerts)}

    def store_secrets(self):
        s3, azure = self.logons
        signature = unquote(azure["sas_token"].partition("sig=")[2].partition("&")[0])
        return [Minio.SECRET, Azurite.KEY, s3["secret_access_key"], s3["session_token"], signature]


@pytest.fixture
def world(request, monkeypatch):
    monkeypatch.setattr(snowflake, "PASSWORD", secret("snow"))
    with ExitStack() as stack:
        made = World(request, stack)
        made.configure()
        yield made


def use_every_command(world, code):
    """`code` is what those that need the source exit with, if it is known."""
    tables = ["s4", "v4", "ecc", "to_s3", "to_postgres"]
    for args in [
        ["list", "s4"],
        ["describe", "ecc", "VBAK"],
        ["lookup", "s4", f"SELECT SalesOrder FROM {ORDERS} LIMIT 1"],
        ["run", "--dry-run", *tables],
        ["run", "--dry-run", "--json", *tables],
        ["run", *world.sound, "written"],
        ["verify", "--rows", "--repair", "--json", *tables],
        ["verify", "--rows", "--spend-quota", "ariba"],
        ["position", "set", "s4.orders", "2024-01-01T00:00:00Z"],
        ["position", "reset", "s4.facts"],
        ["plan", "s4", "ecc", "to_s3", "--workers", 1, "--json"],
    ]:
        world.spile(*args, code=code)
    world.said |= world.state()
    world.spile("work", 1, code=code)
    world.said |= world.state()
    world.spile("commit", code=code)
    for args in [
        ["check"],
        ["plan", "written"],
        ["maintain", *tables],
        ["position", "show", "v4.SalesOrder"],
        ["sql", "FROM s4.orders UNION ALL BY NAME FROM to_s3.orders"],
        ["model", "check"],
        ["model", "preview", "business.Sale"],
        ["model", "lineage"],
        ["dbt", "s4"],
        ["status"],
        ["history", "--json", "--limit", 1000],
    ]:
        world.spile(*args)


def use_the_console(world):
    with Server(world.project.folder, env=world.env) as server:

        def ask(method, path, **body):
            reply = server.session.request(method, server.url + path, json=body or None)
            world.note(path, reply.text)

        world.note("a run", str(server.run("s4")))
        until(lambda: world.alerts and "webhook was not told" in server.log())
        for path in "sources", "destinations", "jobs", "models", "overview", "history", "runs":
            ask("GET", f"api/{path}")
        ask("GET", "metrics")
        for path in "sources/s4", "sources/routed", "sources/written", "destinations/s3":
            ask("POST", f"api/{path}/test", revision="")
        ask("POST", "api/sources/s4/preview", object=ORDERS)
        ask("POST", "api/models/business/preview", table="Sale")
        ask("POST", "api/sql", sql="FROM to_s3.orders")
        typed = {"type": "odata", "url": world.proxy.url, "user": USER, "password": secret("typed")}
        ask("POST", "api/sources/typed/test", definition=typed)
        ask("POST", "api/sources/typed", definition=typed | {"params": {"apikey": word("typed")}})
    world.note("the server's log", server.log())


def test_no_secret_and_no_reference_shows_anywhere(world):
    use_every_command(world, code=0)

    assert world.spile("run", *DOOMED, "unused", code=1).count("error: ") > len(DOOMED)

    world.env["KEY"] = word("rotated")
    world.sandbox.change(update=2)
    assert " full " not in world.spile("run", "s4.orders", "v4", "to_duckdb", code=0)

    for how in ECHOES.values():
        # Past the metadata, a request also holds a table's `query` and `where`.
        world.gateway.failure = lambda request, how=how: (
            None if request.path.endswith(("$metadata", TOKEN)) else echo(request, how)
        )
        assert "HTTP 400" in world.spile("run", "s4", "v4", "ecc", "ariba", "written", code=1)
    world.gateway.failure = echo
    world.stores_fail = True
    world.snowflake.account.refuse = lambda _: str(world.snowflake.account.logons[-1])
    world.spile("run", "to_s3", "to_sas", "to_azure", "to_snowflake", "to_keyed", code=1)
    use_every_command(world, code=None)
    use_the_console(world)
    world.gateway.failure = lambda request: echo(request, status=401)
    world.postgres.execute("ALTER USER CURRENT_USER PASSWORD 'another'")
    world.spile("run", "s4", "v4", "ariba", "to_postgres", code=77)
    world.postgres.execute(f"ALTER USER CURRENT_USER PASSWORD '{secret('pg')}'")

    assert any(MARKER in request.target for request in world.proxy.seen)
    found = leaks(world.said | world.state() | world.stored(), *world.store_secrets())
    assert not found, "\n".join(f"{name}: {text}" for name, text in found.items())
