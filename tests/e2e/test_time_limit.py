"""No test can hang."""

import signal
import subprocess

import pytest
from support.time_limit import time_limit


def test_a_test_that_hangs_fails_and_its_processes_end():
    with subprocess.Popen(["sleep", "600"]) as earlier:
        started = []
        with pytest.raises(pytest.fail.Exception, match="time limit"), time_limit(2):
            started.append(subprocess.Popen(["sleep", "600"]))
            signal.pause()
        assert started[0].wait(60) == -signal.SIGKILL
        assert earlier.poll() is None
        earlier.kill()
