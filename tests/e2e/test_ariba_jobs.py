"""Jobs, limits and faults, against a scripted realm."""

import json
import struct
import time
import zlib

import pytest
from support.ariba_server import AribaServer, Page, Reply, page, typed, zipped

TABLE = "spend.V"
SPENT = Reply({}, 429, {"X-RateLimit-Remaining-Day": "0", "RateLimit-Reset": "7200"})
EXPIRED = Reply({"code": "JobExpired"}, 400)


def configure(project, realm, source=None, **table):
    table = {"mode": "incremental", "from": "2024-01-01", "to": "2024-06-30"} | table
    job = {"source": "buying", "tables": {"V": {k: v for k, v in table.items() if v is not None}}}
    project.write({"sources": {"buying": realm.source(**source or {})}, "jobs": {"spend": job}})


def records(keys):
    return [{"Id": key} for key in keys]


def keys(project):
    return "".join(sorted(row["Id"] for row in project.read(TABLE)))


def once(realm, kind, reply, after=0):
    """Gives `reply` to one call of a kind, after so many others."""
    at = len(realm.seen(kind)) + after + 1
    realm.intercept = lambda c: reply if c.kind == kind and len(realm.seen(kind)) == at else None


def submitted(realm):
    return [call.query.get("pageToken") for call in realm.seen("submit")]


@pytest.fixture
def two_pages(project, realm):
    realm.pages = [page(records("ab"), records("c")), page(records("d"), records("e"))]
    configure(project, realm)


def test_a_page_token_is_a_new_job_with_the_same_body(project, realm, two_pages):
    project.run()
    first, second = realm.seen("submit")
    assert (first.query, second.query) == ({"realm": "R"}, {"realm": "R", "pageToken": "p2"})
    assert first.body == second.body
    assert keys(project) == "abcde"


def test_tokens_come_from_the_configured_host(project, realm, two_pages):
    with AribaServer() as tokens:
        configure(project, realm, {"token_url": tokens.url})
        project.run()
    assert [call.path for call in tokens.calls] == ["/v2/oauth/token"]
    assert not realm.seen("token")


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"pageToken": "p2"}, "repeats the page token p2"),
        ({"status": "errorInternal"}, "ended with errorInternal"),
        ({"status": "errorMaxReached"}, "ended with errorMaxReached"),
        ({"status": "errorInvalidDateRange"}, "shorter `window`"),
        ({"currentPageRecordsCount": 3}, "announced 3 records, but its files hold 2"),
    ],
)
def test_a_failure_inside_a_200_is_a_failure(project, realm, two_pages, members, words):
    realm.pages[1].members = members
    assert words in project.spile("run", code=1).stderr
    assert not (project.path(TABLE) / "_delta_log").exists()
    realm.pages[1].members = {}
    project.run()
    assert keys(project) == "abcde"


def test_a_chain_that_ends_early_is_not_committed(project, realm, two_pages):
    realm.pages[0].members = {"pageToken": None}
    assert "announced 5 records, but its pages end after 3" in project.spile("run", code=1).stderr


@pytest.mark.parametrize("lost", [Reply(None), Reply({}, 503), Reply({}, 504)])
def test_a_submission_is_never_retried(project, realm, two_pages, lost):
    once(realm, "submit", lost, after=1)
    project.run(code=1)
    assert submitted(realm) == [None, "p2"]
    project.run()
    assert (submitted(realm), keys(project)) == ([None, "p2", "p2"], "abcde")


@pytest.mark.parametrize("period", ["Second", "Minute", "Hour"])
def test_a_short_limit_is_waited_out(project, realm, two_pages, period):
    headers = {f"X-RateLimit-Remaining-{period}": "0", "RateLimit-Reset": "0.2"}
    once(realm, "submit", Reply({}, 429, headers))
    assert f"limit of job submissions per {period.lower()}" in project.spile("run").stderr
    assert keys(project) == "abcde"


@pytest.mark.parametrize("kind", ["submit", "file"])
def test_the_daily_limit_keeps_what_was_fetched(project, realm, two_pages, kind):
    once(realm, kind, SPENT, after=1)
    assert "come back in 2h" in project.spile("run", code=75).stderr
    project.run()
    assert keys(project) == "abcde"
    assert len(realm.seen("submit")) + len(realm.seen("file")) == 2 + 4 + 1


def test_a_refusal_on_resuming_costs_no_rows(project, realm, two_pages):
    once(realm, "submit", SPENT, after=1)
    project.run(code=75)
    once(realm, "submit", Reply({"message": "no access"}, 403))
    project.run(code=1)
    project.run()
    assert (submitted(realm).count(None), keys(project)) == (1, "abcde")


def test_a_new_field_does_not_restart_an_unfinished_load(project, realm, two_pages):
    once(realm, "submit", SPENT, after=1)
    project.run(code=75)
    realm.schema = typed({"Id": "string", "cus_Site": "string"})
    project.run()
    assert (submitted(realm).count(None), keys(project)) == (1, "abcde")
    assert "adds cus_Site" in project.spile("run").stderr


def test_an_unfinished_reload_is_resumed_by_a_plain_run(project, realm, two_pages):
    project.run()
    realm.pages[0] = page(records("bc"))
    once(realm, "submit", SPENT, after=1)
    project.run("--full", code=75)
    report = project.run()[TABLE]
    assert (report["how"], report["deleted"], keys(project)) == ("full", 1, "bcde")
    assert submitted(realm).count(None) == 2


@pytest.mark.parametrize("key", [["Id"], []])
@pytest.mark.parametrize("kind", ["status", "submit"])
def test_what_has_expired_is_asked_for_again(project, realm, two_pages, key, kind):
    realm.key = key
    configure(project, realm, mode="full")
    if kind == "status":
        once(realm, "file", SPENT, after=3)
    else:
        once(realm, "submit", SPENT, after=1)
    project.run(code=75)
    once(realm, kind, EXPIRED)
    project.run()
    assert keys(project) == "abcde"
    assert submitted(realm).count(None) == (1 if key and kind == "status" else 2)


def patched(archive, offset, value):
    """Changes a number in the archive's directory."""
    at = archive.rindex(b"PK\1\2") + offset
    return archive[:at] + struct.pack("<I", value) + archive[at + 4 :]


def bomb(declared):
    """Unzips to 4 GiB of blanks."""
    packer = zlib.compressobj(9, wbits=-15)
    packed = (packer.compress(b" " * 2**22) + packer.flush(zlib.Z_FULL_FLUSH)) * 1024
    empty = zipped("")
    start, directory = 30 + len("records.txt"), empty.rindex(b"PK\1\2")
    archive = (
        empty[:start] + packed + empty[directory:-6] + struct.pack("<IH", start + len(packed), 0)
    )
    return patched(patched(archive, 20, len(packed)), 24, declared)


GOOD = zipped(records("z"))
BAD_ARCHIVES = {
    "truncated": lambda: GOOD[:-30],
    "no zip file": lambda: b"Internal error",
    "checksum is wrong": lambda: patched(GOOD, 16, 1),
    "cannot be unzipped": lambda: GOOD[:41] + b"\xff" + GOOD[42:],
    "limit of 512 MiB": lambda: bomb(2**32 - 1),
    "blanks between records": lambda: bomb(2**28),
    "more than it says": lambda: bomb(1000),
    "cut short": lambda: zipped('[{"Id":"z"}'),
    "record 1 is corrupt": lambda: zipped(b'[{"Id":"\xff"}]'),
    "more records than": lambda: zipped(records("yz")),
}


@pytest.mark.parametrize("words", BAD_ARCHIVES)
def test_a_bad_archive_fails_by_name_and_moves_nothing(project, realm, words):
    realm.pages = [page(records("a"))]
    configure(project, realm)
    project.run()
    configure(project, realm, to="2024-07-31")
    realm.pages = [Page([BAD_ARCHIVES[words]()], 1)]
    error = project.run(code=1)[TABLE]["error"]
    assert "file f0.zip of job j1" in error
    assert words in error
    assert project.version(TABLE) == 0

    realm.pages = [Page([GOOD], 1)]
    project.run()
    assert (keys(project), len(realm.seen("submit"))) == ("az", 2)


def test_a_job_whose_file_stays_bad_is_given_up(project, realm):
    realm.pages = [Page([GOOD[:-30]], 1)]
    configure(project, realm)
    for submissions in (1, 1, 2):
        project.run(code=1)
        assert len(realm.seen("submit")) == submissions


def test_a_killed_run_keeps_its_job(project, realm, two_pages):
    realm.pages[0].members = {"status": "pending"}
    process = project.start("run")
    while not realm.seen("status"):
        assert process.poll() is None
        time.sleep(0.01)
    process.kill()
    process.wait()
    realm.pages[0].members = {}
    project.run()
    assert (submitted(realm), keys(project)) == ([None, "p2"], "abcde")


def test_a_crash_between_child_and_parent_is_mended(project, realm):
    realm.schema = typed({"Id": "string", "N": "number", "Tags": ["string"]})
    realm.pages = [page([{"Id": "a", "N": 1, "Tags": ["x", "y"]}])]
    configure(project, realm, flatten=True)
    project.run()
    realm.pages = [page([{"Id": "a", "N": 2, "Tags": ["z"]}])]
    log = project.path(TABLE) / "_delta_log" / f"{1:020}.json"
    realm.intercept = lambda call: log.mkdir() if call.kind == "file" else None
    project.run(code=1)
    assert [row["Tags"] for row in project.read("spend.V_Tags")] == ["z"]
    log.rmdir()
    realm.intercept = lambda _: None
    project.run()
    assert (project.read(TABLE)[0]["N"], project.version("spend.V_Tags")) == (2, 1)


def test_the_position_can_be_rewound(project, realm, two_pages):
    project.run()
    assert "no time" in project.spile("position", "set", TABLE, "May", code=2).stderr
    project.spile("position", "set", TABLE, "2024-05-01T00:00:00Z")
    configure(project, realm, overlap="1h")
    project.run()
    assert realm.seen("submit")[-1].body["filters"]["updatedDateFrom"] == "2024-04-30T22:59:59Z"
    configure(project, realm, **{"from": "2023-01-01"})
    assert "--full" in project.spile("run", code=1).stderr


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"from": None}, "needs `from`"),
        ({"from": "yesterday"}, "such as 2021-12-01T00:00:00Z"),
        ({"to": "2023-01-01"}, "'to' is before 'from'"),
        ({"watermark": "Id"}, "takes no 'watermark'"),
        ({"mode": "changes"}, "use `mode: incremental`"),
        ({"object": "W"}, "no view template W"),
    ],
)
def test_a_wrong_table_spends_nothing(project, realm, two_pages, table, words):
    configure(project, realm, **table)
    done = project.spile("run", code=None)
    assert done.returncode in (1, 2)
    assert words in done.stderr
    assert not realm.seen("submit")


def test_secrets_that_ariba_echoes_are_hidden(project, realm, two_pages):
    once(realm, "submit", Reply({"message": "bad the-api-key, the-token, the-secret"}, 400))
    assert "bad ***, ***, ***" in project.spile("run", code=1).stderr
    state = [path.read_bytes() for path in project.folder.glob(".spile/**/*") if path.is_file()]
    assert state
    assert not any(b"the-" in content for content in state)
    assert json.loads(project.spile("history", "--format", "json").stdout)[0]["status"] == "failed"
