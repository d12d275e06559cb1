"""Logging on, and never sending a wrong password twice."""

import base64
import json

import pytest
from support.front import ORDERS, SERVICE, Front, Reply
from support.sandbox import TOKEN

BOTH = ORDERS | {"A_SalesOrderItem": {}}
HTML = {"Content-Type": "text/html"}
LOGON_PAGE = "<html><title>Anmeldung</title>" + "<p>filler</p>" * 5000


def oauth(server, **settings):
    return {
        "auth": "oauth",
        "user": None,
        "password": None,
        "token_url": server.url + TOKEN,
        "client_id": "spile",
        "client_secret": "sandbox",
    } | settings


def test_one_logon_serves_a_run_on_few_connections(project, sandbox):
    with Front(sandbox) as front:
        project.configure(front.url + SERVICE, BOTH, page_size=100)
        project.run()
    assert len(project.read("A_SalesOrder")) == len(sandbox.rows("A_SalesOrder"))
    assert sandbox.stats()["logons"] == 1
    assert len(front.seen) > 20
    assert len({request.port for request in front.seen}) <= 4
    assert all("gzip" in request.headers["Accept-Encoding"] for request in front.seen)


def test_parameters_go_on_every_request(project, sandbox):
    def single_sign_on(request):
        return None if request.query.get("saml2") == ["disabled"] else Reply(401)

    sandbox.faults(page_cap=300)
    with Front(sandbox, single_sign_on) as front:
        project.configure(front.url + SERVICE, ORDERS, language="DE", params={"saml2": "disabled"})
        project.run()
    assert "$metadata" in front.seen[0].target
    for request in front.seen:
        assert (request.query["sap-client"], request.query["sap-language"]) == (["100"], ["DE"])


def test_a_wrong_password_is_sent_once_by_racing_processes_and_sources(project, sandbox):
    sandbox.faults(latency_ms=200)
    sources = {
        "s4": sandbox.source(SERVICE, password="wrong"),
        "twin": sandbox.source(SERVICE, password="wrong", user="extract"),
    }
    jobs = {f"j{n}": {"source": name, "tables": BOTH} for n, name in enumerate([*sources] * 2)}
    project.write({"sources": sources, "jobs": jobs})
    racers = [project.start("run", *names) for names in (["j0", "j1"], ["j2"], ["j3"])]
    assert [racer.wait() for racer in racers] == [77] * 3
    assert sandbox.stats()["failed_logons"] == 1


def test_a_rejection_blocks_until_check_passes(project, sandbox):
    project.configure(sandbox.url + SERVICE, ORDERS, password="wrong")
    assert "logon failed" in project.spile("run", code=77).stderr
    project.spile("check", "s4", code=77)
    assert sandbox.stats()["failed_logons"] == 2

    project.configure(sandbox.url + SERVICE, ORDERS)
    sandbox.reset_stats()
    for command in (["run"], ["list", "s4"]):
        assert "spile check s4" in project.spile(*command, code=77).stderr
    assert sandbox.stats()["requests"] == 0
    project.spile("check", "s4")
    project.run()


def test_a_block_is_for_one_user_in_one_client(project, sandbox):
    for settings in ({"user": "OTHER"}, {"client": "200", "password": "wrong"}):
        project.configure(sandbox.url + SERVICE, ORDERS, **settings)
        project.spile("list", "s4", code=77)
    project.configure(sandbox.url + SERVICE, ORDERS)
    project.spile("list", "s4")


@pytest.mark.parametrize(("status", "code"), [(403, 0), (404, 77), (503, 77)])
def test_check_lifts_the_block_only_if_the_reply_proves_the_logon(project, sandbox, status, code):
    with Front(sandbox, lambda request: Reply(401)) as front:
        project.configure(front.url + SERVICE, ORDERS, retries=0)
        project.spile("list", "s4", code=77)
        front.script = lambda request: Reply(status)
        project.spile("check", "s4", code=1)
        front.script = lambda request: None
        project.spile("list", "s4", code=code)


@pytest.mark.parametrize(("password", "code"), [("sandbox", 0), ("changed", 77)])
def test_sessions_that_end_during_a_run_lock_nobody(project, sandbox, password, code):
    def end_sessions(request):
        if front.seen.index(request) == 12:
            sandbox.set_password(password)

    sandbox.faults(latency_ms=20)
    with Front(sandbox, end_sessions) as front:
        project.configure(front.url + SERVICE, BOTH, page_size=100)
        project.run(code=code)
    assert len(front.seen) > 12
    assert sandbox.stats()["failed_logons"] == (password == "changed")


@pytest.mark.parametrize(
    "reply",
    [
        Reply(401, LOGON_PAGE, HTML),
        Reply(200, LOGON_PAGE, HTML),
        Reply(200, "\ufeff<!DOCTYPE html><title>ログオン</title><input type='password'>"),
        Reply(200, '<html><form><input name="SAMLRequest"></form>', HTML),
        Reply(200, "{}", {"sap-err-id": "ICFLOGONREQUIRED"}),
        Reply(302, "", {"Location": "/sap/public/logon?again"}),
    ],
)
def test_a_logon_page_is_one_attempt_and_a_short_error(project, sandbox, reply):
    with Front(sandbox, lambda request: reply) as front:
        project.configure(front.url + SERVICE, BOTH)
        tables = project.run(code=77)
    assert len(front.seen) == 1
    for table in tables.values():
        assert "logon failed" in table["error"]
        assert len(table["error"]) < 400
    assert not project.path("A_SalesOrder").exists()


def test_another_web_page_is_not_data_and_blocks_nobody(project, sandbox):
    page = Reply(200, "<html><title>Down for maintenance</title></html>", HTML)
    with Front(sandbox, lambda request: page) as front:
        project.configure(front.url + SERVICE, ORDERS)
        assert "Down for maintenance" in project.spile("run", code=1).stderr
        front.script = lambda request: None
        project.run()


@pytest.mark.parametrize(
    ("path", "code", "advice"),
    [("/idp?SAMLRequest=abc", 77, "saml2: disabled"), (SERVICE, 1, "put it in url")],
)
def test_a_redirect_elsewhere_sends_nothing_there(project, sandbox, path, code, advice):
    with (
        Front(sandbox) as other,
        Front(sandbox, lambda request: Reply(302, "", {"Location": other.url + path})) as front,
    ):
        project.configure(front.url + SERVICE, ORDERS)
        assert advice in project.spile("run", code=code).stderr
    assert (len(front.seen), other.seen) == (1, [])


def test_redirects_on_the_same_origin_are_followed_a_few_times(project, sandbox):
    def moved(request):
        if request.target.startswith("/old"):
            return Reply(307, "", {"Location": f"{SERVICE}/$metadata"})
        return None

    with Front(sandbox, moved) as front:
        project.configure(front.url + "/old/API_SALES_ORDER_SRV", ORDERS)
        assert "A_SalesOrderItem" in project.spile("list", "s4").stdout
        assert front.seen[1].query["sap-client"] == ["100"]
        front.script = lambda request: Reply(302, "", {"Location": "/round"})
        assert "more than 5 times" in project.spile("list", "s4", code=1).stderr


def test_without_a_user_a_401_asks_for_one(project, sandbox):
    project.configure(sandbox.url + SERVICE, ORDERS, user=None, password=None)
    assert "no user and password" in project.spile("run", code=77).stderr


def test_the_client_secret_goes_only_to_the_token_service(project, sandbox):
    with Front(sandbox) as tokens, Front(sandbox) as front:
        project.configure(front.url + SERVICE, BOTH, **oauth(tokens, scope="read all"))
        project.run()
    (asked,) = tokens.seen
    assert asked.body == b"grant_type=client_credentials&scope=read%20all"
    assert all(request.headers["Authorization"].startswith("Bearer ") for request in front.seen)
    assert len(project.read("A_SalesOrder")) == len(sandbox.rows("A_SalesOrder"))


def test_a_token_is_renewed_before_it_expires(project, sandbox):
    sandbox.faults(token_seconds=2, latency_ms=100)
    with Front(sandbox) as tokens:
        settings = oauth(tokens, page_size=80, limits={"connections": 1})
        project.configure(sandbox.url + SERVICE, ORDERS, **settings)
        project.run()
    assert len(tokens.seen) > 1
    # Each request takes 100 ms or more, so 20 of them would have outlasted the first token.
    grants = [n for n, line in enumerate(sandbox.stats()["recent"]) if TOKEN in line]
    assert grants[1] - grants[0] < 18


@pytest.mark.parametrize(("refusals", "code"), [(1, 0), (2, 77)])
def test_a_refused_token_is_renewed_once(project, sandbox, refusals, code):
    with (
        Front(sandbox) as tokens,
        Front(sandbox, lambda _: Reply(401) if len(front.seen) <= refusals else None) as front,
    ):
        project.configure(front.url + SERVICE, ORDERS, **oauth(tokens))
        project.spile("list", "s4", code=code)
    assert (len(tokens.seen), len(front.seen)) == (2, 2)


@pytest.mark.parametrize(
    ("reply", "code", "words"),
    [
        (None, 77, "logon failed"),
        (Reply(400, '{"error": "invalid_client"}'), 77, "invalid_client"),
        (Reply(400, '{"error": "invalid_scope"}'), 1, "invalid_scope"),
        (Reply(200, "[]"), 1, "no access_token"),
        (Reply(307, "", {"Location": "/elsewhere"}), 1, "HTTP 307 from the token service"),
    ],
)
def test_a_token_service_that_refuses_is_asked_once(project, sandbox, reply, code, words):
    with Front(sandbox, lambda request: reply) as tokens:
        project.configure(sandbox.url + SERVICE, ORDERS, **oauth(tokens, client_secret="wrong"))
        assert words in project.spile("run", code=code).stderr
    assert len(tokens.seen) == 1


@pytest.mark.parametrize("status", [400, 401, 500])
@pytest.mark.parametrize("method", ["basic", "oauth"])
def test_secrets_that_a_server_echoes_appear_nowhere(project, sandbox, method, status):
    password, token, cookie = 'Zq7"pass/wörd', "Zq7-access-token", "Zq7-session-cookie"

    def echo(request):
        if request.target == TOKEN:
            return Reply(200, json.dumps({"access_token": token}))
        said = f"echo {password} {request.headers['Authorization']} {cookie}"
        error = {"error": {"code": "X/001", "message": {"lang": "en", "value": said}}}
        headers = {"Content-Type": "application/json", "Set-Cookie": f"MYSAPSSO2={cookie}"}
        return Reply(status, json.dumps(error), headers)

    secret = "${env:SECRET}"
    with Front(sandbox, echo) as front:
        logon = {"password": secret} if method == "basic" else oauth(front, client_secret=secret)
        project.configure(front.url + SERVICE, ORDERS, retries=0, **logon)
        commands = (["run"], ["check"], ["run", "--json"], ["history"], ["status"])
        runs = [project.spile(*words, code=None, env={"SECRET": password}) for words in commands]
    output = "".join(run.stdout + run.stderr for run in runs).encode()
    assert b"echo ***" in output
    everything = output + b"".join(f.read_bytes() for f in project.folder.rglob("*") if f.is_file())
    assert b"Zq7" not in everything
    assert base64.b64encode(f"EXTRACT:{password}".encode()) not in everything
