"""Fixtures that every end-to-end test may use."""

import os

import pytest
from support.ariba_server import AribaServer
from support.odata_server import ODataServer
from support.project import CHECKOUT, Project
from support.stores import azurite, bucket, minio  # noqa: F401
from support.time_limit import time_limit

SAMPLES = CHECKOUT.parent / "shared" / "samples"
NO_SAMPLES = f"{SAMPLES} is absent"


@pytest.fixture
def project(tmp_path):
    """An empty project folder."""
    folder = tmp_path / "project"
    folder.mkdir()
    with Project(folder) as made:
        yield made


@pytest.fixture
def sandbox():
    """A running sandbox with its default data."""
    from support.sandbox import Sandbox

    with Sandbox() as running:
        yield running


@pytest.fixture
def service():
    """An OData service that the test scripts."""
    with ODataServer() as running:
        yield running


@pytest.fixture
def realm():
    """An Ariba realm that the test scripts."""
    with AribaServer() as running:
        yield running


@pytest.fixture
def samples():
    """The folder of files that other programs wrote, which lies beside the checkout."""
    if not SAMPLES.is_dir():
        pytest.skip(NO_SAMPLES)
    return SAMPLES


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Each of a test's setup, call and teardown may take ten minutes."""
    with time_limit(600):
        return (yield)


pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call


def pytest_sessionfinish(session):
    """With SPILE_NO_SKIPS set, a skipped test fails the run, unless it lacks the samples."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", []) if reporter else []
    unexcused = [report for report in skipped if NO_SAMPLES not in report.longreprtext]
    if os.environ.get("SPILE_NO_SKIPS") and unexcused:
        reporter.write_line("\nTests were skipped although SPILE_NO_SKIPS is set.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
