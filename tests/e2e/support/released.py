"""The SAP system that the projects in tests/released were copied from, and the way to it.

A position names its system, so those projects read `http://sap.invalid`. A proxy leads from there
to a sandbox on any port, whose clock starts at the same time on any day.
"""

import json
from contextlib import contextmanager

from support.front import Front
from support.project import CHECKOUT
from support.sandbox import ARIBA, PASSWORD, Sandbox

RELEASED = CHECKOUT / "tests" / "released"
URL = "http://sap.invalid"
ORDERS = 60

# Their stamps depend on the moment, so a test changes these orders again before it compares.
UPDATED = [3, 4, 5, 6]


@contextmanager
def system():
    """A sandbox as it was before the first load, and the proxy before it."""
    with Sandbox(orders=ORDERS, ariba_records=400) as sandbox, Front(sandbox) as proxy:
        sandbox.set_clock("2025-03-03T09:00:00Z")
        sandbox.faults(ariba_second_ms=0)
        yield sandbox, proxy


def change_before_saving(sandbox):
    sandbox.advance(3600)
    sandbox.change(update=UPDATED, delete=[7, 8])
    sandbox.advance(3600)


def environment(proxy, postgres):
    """What the project's references name. `postgres` holds the settings of an empty database."""
    return {
        "http_proxy": proxy.url,
        "no_proxy": "",
        "NO_PROXY": "",
        "SAP_PASSWORD": PASSWORD,
        "ARIBA_SECRET": ARIBA["client_secret"],
        "ARIBA_KEY": ARIBA["api_key"],
        "CURRENCY": "EUR",
        "GATEWAY_KEY": "key-of-the-release",
    } | {f"PG_{key.upper()}": str(value) for key, value in postgres.items()}


def postgres_client(postgres):
    """The variables that lead psql and pg_dump to that database."""
    keys = "host", "port", "database", "user", "password"
    return {f"PG{key.upper()}": str(postgres[key]) for key in keys}


def ask(project, env, *args):
    return json.loads(project.spile(*args, "--json", env=env).stdout)
