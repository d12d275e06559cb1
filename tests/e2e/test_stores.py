"""Object stores: logons, faults and large files, on real MinIO and Azurite."""

import base64
import json
import os
import signal
from urllib.parse import unquote

import polars
import pytest
from support.entra import service_principal
from support.front import Authority, Reply, closed_port, openssl
from support.lake import Source, sql
from support.sandbox import V2, Sandbox
from support.store_proxy import CUT_REPLY, DROP_REPLY, DROP_REQUEST, StoreProxy

COLUMNS = {"K": "Int32", "N": "Int32"}
TABLE = "lake/sales/S"


@pytest.fixture
def source(project):
    with Source(project) as made:
        made.offer(COLUMNS, [{"K": 1, "N": 1}], watermark="N")
        yield made


@pytest.fixture
def proxy(bucket):
    with StoreProxy(bucket.server) as running:
        yield running


def deliver(project, settings, kind="delta"):
    """Makes `settings` the project's destination. A setting of None is left out."""
    lake = {"type": kind} | {key: value for key, value in settings.items() if value is not None}
    project.write({"destinations": {"lake": lake}}, "spile.d/lake.yaml")


def rows(bucket):
    return sorted(bucket.read_delta(TABLE).select("K", "N").rows())


def commits(bucket):
    return [name for name in bucket.names(f"{TABLE}/_delta_log/") if name.endswith(".json")]


def is_commit(request):
    return request.method == "PUT" and "/_delta_log/" in request.path


def once(test, order):
    """A script that gives `order` for the first request that passes `test`."""
    orders = [order]
    return lambda request: orders.pop() if orders and test(request) else None


def state_of(project):
    files = (file for file in (project.folder / ".spile").rglob("*") if file.is_file())
    return b"".join(file.read_bytes() for file in files).decode(errors="replace")


def test_check_tries_the_store_and_leaves_nothing(project, source, bucket):
    deliver(project, bucket.settings())
    assert "a file was created once" in project.spile("check").stdout
    assert bucket.names() == []


def test_check_finds_a_store_that_ignores_conditions(project, source, minio):
    with StoreProxy(minio) as proxy:
        accepted = Reply(200, headers={"ETag": '"2"'})
        proxy.script = lambda request: accepted if request.body == b"second" else None
        deliver(project, minio.bucket().settings(via=proxy.url))
        done = project.spile("check", code=1)
    assert "ignores conditional writes" in done.stdout + done.stderr


def test_odd_folder_names_and_a_limited_logon_work(project, source, bucket):
    folder = "a b+c/ü%20&=#"
    deliver(project, bucket.settings(folder) | bucket.limited())
    project.run()
    assert bucket.read_delta(f"{folder}/sales/S")["K"].to_list() == [1]
    assert sql(project, "SELECT K FROM sales.S") == [["1"]]


def test_an_unreachable_store_is_named_before_sap_is_read(project, source, bucket):
    with closed_port() as url:
        deliver(project, bucket.settings(via=url))
        assert f"cannot reach {url}" in project.run(code=1)["S"]["error"]
    assert [request for request in source.server.requests if request.name == "S"] == []


def test_a_missing_bucket_is_no_empty_lake(project, source, bucket):
    deliver(project, bucket.settings() | {"path": bucket.url().replace(bucket.name, "absent")})
    assert "called absent; create it" in project.run(code=1)["S"]["error"]
    assert "called absent" in project.spile("sql", "FROM sales.S", code=1).stderr


def test_a_wrong_key_is_named_and_not_shown(project, source, bucket):
    name = "account_key" if "account_key" in bucket.settings() else "secret_access_key"
    wrong = base64.b64encode(b"not the right key").decode()
    deliver(project, bucket.settings() | {name: wrong})
    done = project.spile("run", code=1)
    assert name in done.stdout + done.stderr
    assert wrong not in done.stdout + done.stderr + state_of(project)


@pytest.mark.parametrize("denied", ["write", "list"])
def test_a_missing_permission_is_named_and_loses_nothing(project, source, bucket, denied):
    deliver(project, bucket.settings())
    project.run()
    source.offer(COLUMNS, [{"K": 1, "N": 2}], watermark="N")
    logon = bucket.limited(denied)
    deliver(project, bucket.settings() | logon)
    done = project.spile("run", code=1)
    assert f"cannot {denied} {bucket.url()}" in done.stdout + done.stderr
    assert "permission denied" in done.stdout + done.stderr
    secret = logon.get("session_token") or logon["sas_token"].partition("sig=")[2]
    for form in (secret, unquote(secret)):
        assert form not in done.stdout + done.stderr + state_of(project)
    assert rows(bucket) == [(1, 1)]

    deliver(project, bucket.settings())
    project.run()
    assert rows(bucket) == [(1, 2)]


@pytest.mark.parametrize("fault", [DROP_REQUEST, DROP_REPLY, Reply(503)])
def test_a_commit_survives_a_passing_fault(project, source, bucket, proxy, fault):
    deliver(project, bucket.settings(via=proxy.url))
    proxy.script = once(is_commit, fault)
    assert project.run()["S"]["inserted"] == 1
    assert len([request for request in proxy.seen if is_commit(request)]) == 2
    assert (rows(bucket), len(commits(bucket))) == ([(1, 1)], 1)


def test_a_lost_reply_does_not_make_our_own_file_a_rivals(project, source, bucket, proxy):
    deliver(project, bucket.settings(via=proxy.url))
    proxy.script = once(lambda request: request.method == "PUT", DROP_REPLY)
    project.spile("check")


@pytest.mark.parametrize("fault", [DROP_REQUEST, DROP_REPLY])
def test_a_store_that_goes_in_mid_commit_loses_nothing(project, source, bucket, proxy, fault):
    deliver(project, bucket.settings(via=proxy.url))
    project.run()
    source.offer(COLUMNS, [{"K": 1, "N": 2}, {"K": 2, "N": 2}], watermark="N")

    def vanish(request):
        if is_commit(request):
            proxy.script = lambda request: DROP_REQUEST
            return fault
        return None

    proxy.script = vanish
    assert "may or may not have been committed" in project.run(code=1)["S"]["error"]
    assert rows(bucket) == ([(1, 1)] if fault == DROP_REQUEST else [(1, 2), (2, 2)])

    proxy.script = lambda request: None
    project.run()
    assert rows(bucket) == [(1, 2), (2, 2)]


def test_a_rival_that_commits_first_wins(project, source, bucket, proxy):
    deliver(project, bucket.settings(via=proxy.url))
    project.run()
    source.offer(COLUMNS, [{"K": 1, "N": 2}], watermark="N")
    rival = json.dumps({"txn": {"appId": "spile", "version": 1}}).encode()
    name = f"{TABLE}/_delta_log/{1:020}.json"
    proxy.script = lambda request: bucket.put(name, rival) if is_commit(request) else None
    assert "another writer" in project.run(code=1)["S"]["error"]
    assert (bucket.get(name), rows(bucket)) == (rival, [(1, 1)])


@pytest.mark.parametrize("ending", [".json", ".parquet"])
def test_a_download_that_is_cut_short_is_made_again(project, source, bucket, proxy, ending):
    deliver(project, bucket.settings(via=proxy.url) | {"cache_mb": 0})
    project.run()
    proxy.seen.clear()

    def fetches(request):
        return request.method == "GET" and request.path.endswith(ending)

    proxy.script = once(fetches, CUT_REPLY)
    assert sql(project, "SELECT K FROM sales.S") == [["1"]]
    assert len(list(filter(fetches, proxy.seen))) >= 2


def test_something_else_at_the_endpoint_is_no_empty_lake(project, source, bucket, proxy):
    deliver(project, bucket.settings(via=proxy.url))
    for reply in (Reply(200, "<html>Welcome</html>"), Reply(404, "<html>No</html>")):
        proxy.script = lambda request, reply=reply: reply
        assert "check `endpoint`" in project.spile("sql", "FROM sales.S", code=1).stderr


def test_tls_is_verified(project, source, bucket, tmp_path):
    authority = Authority(tmp_path)
    with StoreProxy(bucket.server, authority.server()) as proxy:
        deliver(project, bucket.settings(via=proxy.url))
        assert "`ca_file`" in project.run(code=1)["S"]["error"]
        assert proxy.seen == []
        deliver(project, bucket.settings(via=proxy.url) | {"ca_file": authority.certificate})
        project.run()
    assert rows(bucket) == [(1, 1)]


def test_ca_file_may_be_der_and_adds_to_the_systems_authorities(project, source, bucket, tmp_path):
    own, system = Authority(tmp_path, "own"), Authority(tmp_path, "system")
    openssl("x509", "-in", own.certificate, "-out", project.folder / "ca.cer", "-outform", "DER")
    for issuer, ca_file in (own, "ca.cer"), (system, "ca.cer"), (system, None):
        with StoreProxy(bucket.server, issuer.server()) as proxy:
            deliver(project, bucket.settings(via=proxy.url) | {"ca_file": ca_file})
            project.spile("check", "lake", env={"SSL_CERT_FILE": system.certificate})
    deliver(project, bucket.settings() | {"ca_file": "spile.yaml"})
    assert "holds no certificate" in project.spile("check", "lake", code=2).stderr


def test_ctrl_c_ends_the_retries(project, source, bucket, proxy):
    refused = []

    def refuse_and_interrupt(request):
        if not is_commit(request):
            return None
        refused.append(request)
        if len(refused) == 1:
            process.send_signal(signal.SIGINT)
        return Reply(503)

    deliver(project, bucket.settings(via=proxy.url))
    proxy.script = refuse_and_interrupt
    process = project.start("run")
    assert process.wait(60) != 0
    assert len(refused) < 7  # What a single write would have tried; Delta's log makes three.
    proxy.script = lambda request: None
    project.run()
    assert rows(bucket) == [(1, 1)]


def test_nothing_is_taken_from_the_environment(project, source, bucket, proxy, tmp_path):
    """Whoever opens a pipe without a writer waits for ever. Every other address is `proxy`."""
    os.mkfifo(tmp_path / "pipe")
    variables = dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], tmp_path / "pipe")
    for name in ("AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_ENDPOINT_URL", "http_proxy"):
        variables[name] = proxy.url
    variables |= {"AWS_EC2_METADATA_DISABLED": "false", "AWS_ACCESS_KEY_ID": "ambient"}
    variables |= {"AWS_SECRET_ACCESS_KEY": "ambient", "AWS_DEFAULTS_MODE": "auto"}
    deliver(project, bucket.settings())
    project.run(env=variables)
    assert (rows(bucket), proxy.seen) == ([(1, 1)], [])


def test_a_service_principal_sends_its_token(project, source, azurite, tmp_path):
    bucket = azurite.bucket()
    with service_principal(azurite, bucket, tmp_path) as settings:
        deliver(project, settings | {"client_secret": "wrong-secret"})
        error = project.run(code=1)["S"]["error"]
        assert "client_secret" in error and "wrong-secret" not in error
        deliver(project, settings)
        project.run()
        settings |= {"path": settings["path"] + "-csv"}
        source.offer(COLUMNS, [{"K": 1, "N": 1}])
        deliver(project, settings, "csv")
        project.run()
    assert rows(bucket) == [(1, 1)]
    assert len(bucket.names("lake-csv/sales/S/")) == 1


S3 = {"path": "s3://b/lake", "access_key_id": "id", "secret_access_key": "hidden"}
AZURE = {"path": "az://c/lake", "account": "a", "account_key": "aGlkZGVu"}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"path": "s3://b/lake"}, "exactly one logon"),
        (S3 | {"auth": "platform"}, "exactly one logon"),
        (S3 | {"secret_access_key": None}, "needs 'secret_access_key'"),
        (S3 | {"account_key": "hidden"}, "is for Azure"),
        (S3 | {"region": "eu/hidden"}, "'region'"),
        (S3 | {"endpoint": "http://store.example"}, "insecure_http"),
        (S3 | {"endpoint": "https://id:hidden@store.example"}, "user or password"),
        (S3 | {"path": "s3://id:hidden@b/lake"}, "names no bucket"),
        (S3 | {"path": "s3://b/../lake"}, "no . or .."),
        (S3 | {"path": "gs://b/lake"}, "write s3://"),
        (S3 | {"path": "s3://"}, "write s3://"),
        (S3 | {"path": "b/lake"}, "needs a 'path' that begins with s3://"),
        (AZURE | {"account": None}, "needs 'account'"),
        (AZURE | {"sas_token": "sig=hidden"}, "exactly one logon"),
        (AZURE | {"account_key": None, "client_secret": "hidden"}, "needs 'tenant_id'"),
        (AZURE | {"path": "https://a.blob.example/c/lake?sig=hidden"}, "'sas_token'"),
    ],
)
def test_faulty_settings_are_refused_when_the_project_is_read(project, settings, words):
    """Without a job, nothing is contacted even if the settings should pass."""
    project.write("sources: {}")
    deliver(project, settings)
    said = project.spile("run", code=2).stderr
    assert words in said and "lake.yaml:" in said and "hidden" not in said


def test_a_profile_never_changes_the_buckets_name(project, source, minio):
    bucket = minio.bucket()
    project.write("sources: {}", "spile.qa.yaml")
    deliver(project, bucket.settings(""))
    assert "`path` of its own" in project.spile("run", "--profile", "qa", code=2).stderr
    deliver(project, bucket.settings("lake"))
    project.run("--profile", "qa")
    assert bucket.read_delta("lake-qa/sales/S").height == 1


LINES = 250_000


@pytest.fixture(scope="module")
def lines():
    with Sandbox(bench_rows=LINES) as running:
        yield running


def copy_lines(project, lines):
    project.configure(f"{lines.url}{V2}/ZBENCH_SRV", {"Lines": {}}, limits={"connections": 1})


def test_a_large_file_is_uploaded_and_copied_in_parts(project, lines, bucket, proxy):
    copy_lines(project, lines)
    deliver(project, bucket.settings(via=proxy.url), "csv")
    project.run()
    sizes = bucket.sizes("lake/sales/Lines/")
    assert max(sizes.values()) > 64 << 20
    assert max(len(request.body) for request in proxy.seen) == 8 << 20
    copies = [r for r in proxy.seen if any("copy-source" in name.lower() for name in r.headers)]
    assert len(copies) > len(sizes)
    files = [
        polars.read_csv(bucket.get(name), columns=["ID"], infer_schema=False) for name in sizes
    ]
    keys = polars.concat(files)["ID"]
    assert (keys.len(), keys.n_unique()) == (LINES, LINES)


def test_an_upload_that_fails_midway_leaves_nothing(project, lines, minio):
    bucket = minio.bucket()
    copy_lines(project, lines)
    with StoreProxy(minio) as proxy:
        proxy.script = lambda request: Reply(403) if "partNumber=2" in request.target else None
        deliver(project, bucket.settings(via=proxy.url))
        assert "permission denied" in project.run(code=1)["Lines"]["error"]
        (name,) = {request.path for request in proxy.seen if "partNumber=1" in request.target}
    key = name.removeprefix(f"/{bucket.name}/")
    assert "Uploads" not in minio.client.list_multipart_uploads(Bucket=bucket.name, Prefix=key)
    assert key not in bucket.names()
    assert list((project.folder / ".spile/cache").glob(".*")) == []
