"""Ends a test that hangs, with the processes that it started."""

import contextlib
import os
import signal
import threading
from pathlib import Path

import pytest


def _descendants(pid):
    found = set()
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in map(int, listing.read_text().split()):
                found |= {child} | _descendants(child)
    return found


@contextlib.contextmanager
def time_limit(seconds):
    """Fails the work within after `seconds`. Processes that ran before it are spared."""
    spared = _descendants(os.getpid())

    def fail(*_):
        pytest.fail(f"passed the time limit of {seconds} seconds")

    def expire():
        # A thread kills them, since the test may be waiting where no signal reaches it.
        started = _descendants(os.getpid()) - spared
        signal.pthread_kill(threading.main_thread().ident, signal.SIGALRM)
        for pid in started:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    before = signal.signal(signal.SIGALRM, fail)
    timer = threading.Timer(seconds, expire)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGALRM, before)
