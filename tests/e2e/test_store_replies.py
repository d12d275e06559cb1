"""Replies of a store, or of a gateway before it, that must not pass for success."""

import pytest
from support.destinations.files import CsvFolder
from support.feed import PLAIN, Feed, plain
from support.front import Reply
from support.store_proxy import StoreProxy

FILE = "out/sales/S/part-0000000000.csv"


def refusal(status, code):
    body = f"<?xml version='1.0'?><Error><Code>{code}</Code><Message>No.</Message></Error>"
    return Reply(status, body, {"x-ms-error-code": code, "Content-Type": "application/xml"})


@pytest.fixture
def proxy(bucket):
    with StoreProxy(bucket.server) as running:
        yield running


@pytest.fixture
def feed(project, service, request, bucket, proxy):
    folder = CsvFolder(request)
    folder.settings = lambda: {"type": "csv"} | bucket.settings("out", via=proxy.url)
    return Feed(project, service, folder)


def copies(request):
    return any(name.lower().endswith("-copy-source") for name in request.headers)


def seeks_waiting_file(request):
    return request.method == "HEAD" and "/_waiting/" in request.path


@pytest.mark.parametrize(
    ("applies", "reply"),
    [
        (copies, refusal(404, "CannotVerifyCopySource")),
        (copies, refusal(404, "NoSuchKey")),
        (copies, refusal(404, "BlobNotFound")),
        (copies, Reply(404, "<html>Not found</html>")),
        (seeks_waiting_file, Reply(404, headers={"x-ms-error-code": "BlobNotFound"})),
    ],
)
def test_a_file_that_was_not_delivered_fails_each_run(feed, bucket, proxy, applies, reply):
    proxy.script = lambda request: reply if applies(request) else None
    assert "the rows are safe" in feed.load(PLAIN, plain((1, 1, "a")), "append", code=1)["error"]
    feed.project.run(code=1)
    proxy.script = lambda request: None
    feed.project.run()
    assert b"1,1,a" in bucket.get(FILE)


@pytest.mark.parametrize("status", [200, 202])
def test_a_success_that_confirms_nothing_is_tried_again(feed, bucket, proxy, status):
    feed.load(PLAIN, plain((1, 1, "a")))
    replies = [Reply(status)]
    proxy.script = lambda request: replies.pop() if replies and copies(request) else None
    feed.load(PLAIN, plain((1, 1, "b")))
    assert b"1,1,b" in bucket.get(FILE)


@pytest.mark.parametrize("reply", [refusal(404, "ResourceNotFound"), Reply(404, "<html></html>")])
def test_a_file_that_was_not_removed_is_not_taken_for_gone(feed, bucket, proxy, reply):
    feed.load(PLAIN, plain((1, 1, "a")), "append")
    feed.load(PLAIN, plain((1, 2, "b")), "append")
    proxy.script = lambda request: (
        reply if request.method == "DELETE" and request.path.endswith(".csv") else None
    )
    feed.load(PLAIN | {"W": PLAIN["V"]}, plain((1, 2, "b")), "append", code=1)
    proxy.script = lambda request: None
    feed.project.run()
    assert bucket.names("out/sales/") == [FILE]
