"""Limits, retries, timeouts and replies that are too large."""

import gzip
import itertools
import signal
import threading

import pytest
from support.front import ORDERS, SERVICE, Front, Handler, Reply

BOTH = ORDERS | {"A_SalesOrderItem": {}}


def keys(rows):
    return sorted(row["SalesOrder"] for row in rows)


@pytest.mark.parametrize("connections", [1, 3])
def test_the_limit_holds_across_sources_and_processes(project, sandbox, connections):
    sandbox.faults(latency_ms=40)
    source = sandbox.source(SERVICE, page_size=1000, limits={"connections": connections})
    jobs = {f"j{n}": {"source": name, "tables": BOTH} for n, name in enumerate("abab")}
    project.write({"sources": {"a": source, "b": dict(source)}, "jobs": jobs})
    sandbox.hold("$top=1000")
    racers = [project.start("run", *names) for names in (["j0", "j1"], ["j2", "j3"])]
    sandbox.release(once_held=connections)
    assert [racer.wait() for racer in racers] == [0, 0]
    assert sandbox.stats()["peak_concurrent"] == connections


@pytest.mark.parametrize(("how", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_run_that_is_stopped_in_a_request_frees_its_lease(project, sandbox, how, code):
    arrived, release = threading.Event(), threading.Event()

    def hold_first(request):
        if not arrived.is_set():
            arrived.set()
            release.wait()

    with Front(sandbox, hold_first) as front:
        project.configure(front.url + SERVICE, ORDERS, limits={"connections": 1})
        running = project.start("run")
        assert arrived.wait(30)
        running.send_signal(how)
        assert running.wait(30) == code
        project.run()
        release.set()


@pytest.mark.parametrize("fault", ["error_429", "error_503", "error_500", "drop", "cut"])
def test_passing_faults_lose_nothing(project, sandbox, fault):
    sandbox.faults(seed=1, retry_after=0, **{fault: 0.1})
    project.configure(sandbox.url + SERVICE, ORDERS, page_size=50, limits={"connections": 1})
    project.run()
    assert sandbox.stats()["faults"] > 0
    assert keys(project.read("A_SalesOrder")) == keys(sandbox.rows("A_SalesOrder"))


def test_retry_after_pauses_every_connection(project, sandbox):
    busy, heard = threading.Event(), threading.Event()

    class Waiting(Handler):
        """Answers the other connections only when spile has read the refusal, and hung up."""

        def answer(self, request, scripted):
            if front.seen.index(request) != 12:
                assert not busy.is_set() or heard.wait(60)
                return super().answer(request, scripted)
            busy.set()
            self.send(Reply(429, "", {"Retry-After": "2", "Connection": "close"}))
            self.rfile.read()
            return heard.set()

    with Front(sandbox, handler=Waiting) as front:
        project.configure(front.url + SERVICE, BOTH, page_size=100, limits={"connections": 4})
        project.run()
    paused = [request for request in front.seen[13:] if request.time - front.seen[12].time < 2]
    assert len(paused) <= 2 * 3  # Each other connection's request then, and one on its way.
    assert len(front.seen) > 13 + 2 * 3


def test_a_long_retry_after_means_try_later(project, sandbox):
    with Front(sandbox, lambda request: Reply(429, "", {"Retry-After": "3600"})) as front:
        project.configure(front.url + SERVICE, BOTH)
        assert "try again in 1h" in project.spile("run", code=75).stderr
    assert len(front.seen) == 1


def test_retries_back_off_and_end(project, sandbox):
    with Front(sandbox, lambda request: Reply(503)) as front:
        project.configure(front.url + SERVICE, ORDERS, retries=3)
        assert "HTTP 503 from s4 (tried 4 times)" in project.spile("list", "s4", code=1).stderr
    gaps = [later.time - earlier.time for earlier, later in itertools.pairwise(front.seen)]
    assert all(gap >= least for gap, least in zip(gaps, [0.15, 0.3, 0.6], strict=True))


def test_a_500_is_tried_three_times_and_shows_saps_words(project, sandbox):
    error = (
        '{"error": {"code": "X/001", "message": {"lang": "en", "value": "Division by zero"},'
        ' "innererror": {"transactionid": "0AF3"}}}'
    )
    reply = Reply(500, error, {"Content-Type": "application/json"})
    with Front(sandbox, lambda request: reply) as front:
        project.configure(front.url + SERVICE, ORDERS)
        message = project.spile("list", "s4", code=1).stderr
    assert len(front.seen) == 3
    assert all(words in message for words in ("HTTP 500 from s4", "Division by zero", "0AF3"))


def test_a_silent_server_meets_the_timeout(project, sandbox):
    sandbox.hold()
    project.configure(sandbox.url + SERVICE, ORDERS, timeout="300ms", retries=0)
    assert "timeout of 300ms" in project.spile("run", code=1).stderr


@pytest.mark.parametrize("kind", ["declared", "gzip bomb"])
def test_an_oversized_reply_is_refused(project, sandbox, kind):
    if kind == "declared":
        reply = Reply(200, "<", {"Content-Length": str(1 << 40)})
    else:
        reply = Reply(200, gzip.compress(bytes(260 << 20), 1), {"Content-Encoding": "gzip"})
    with Front(sandbox, lambda request: reply) as front:
        project.configure(front.url + SERVICE, ORDERS)
        assert "larger than the limit" in project.spile("run", code=1).stderr
    assert len(front.seen) == 1
    assert not project.path("A_SalesOrder").exists()
