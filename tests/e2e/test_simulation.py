"""The source changes and fails while it is read, and the copy converges on it all the same.

SPILE_SEEDS sets how many seeds run, and SPILE_FIRST_SEED from which.
"""

import os
import random

import pytest
from support.sandbox import Sandbox
from support.simulation.scenario import FEEDS, QUIRKS, WATERMARKS
from support.simulation.world import World
from support.truth import assert_mirrors, items, orders

SEEDS = int(os.environ.get("SPILE_SEEDS", 12))
FIRST_SEED = int(os.environ.get("SPILE_FIRST_SEED", 0))


def scenario(rng):
    """Tables, the sets that they mirror, and the service's lasting quirks."""
    if rng.random() < 0.25:
        return {"orders": rng.choice(FEEDS)}, {"orders": "A_SalesOrder"}, {}
    tables = {"orders": orders(watermark=rng.choice(WATERMARKS))}
    sets = {"orders": "A_SalesOrder"}
    if rng.random() < 0.3:
        tables["items"] = items(watermark={"parent": "orders", "join": ["SalesOrder"]})
        sets["items"] = "A_SalesOrderItem"
    return tables, sets, rng.choice(QUIRKS)


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SEEDS))
def test_the_copy_converges(project, seed):
    rng = random.Random(seed)
    tables, sets, quirks = scenario(rng)
    timezone = rng.choice(["Europe/Berlin", None])
    with Sandbox(orders=rng.randint(300, 600), seed=seed + 1) as sandbox:
        sandbox.faults(seed=seed, **quirks)
        page_size = rng.choice([60, 200, 5000])
        project.configure(sandbox.url, tables, timezone=timezone, page_size=page_size, retries=1)
        for _ in range(2):
            churn = {"every": rng.randint(2, 6), "insert": 1, "update": 2, "delete": 1, "late": 1}
            fault = rng.choice(["error_500", "error_503", "drop", "cut"])
            sandbox.faults(churn=churn, **{fault: 0.04})
            if rng.random() < 0.2:
                sandbox.faults(fail_after_rows=rng.randint(1, 300), fail_status=503)
            done = project.spile("run", "--allow-mass-delete", code=None)
            assert done.returncode == 0 or (
                done.returncode == 1 and "reads gave" not in done.stderr
            )
            sandbox.faults(churn=None, fail_after_rows=None, **{fault: None})
            sandbox.change(insert=3, update=5, delete=3, late=2)
            sandbox.advance(rng.choice([0, 60, 3600, 20 * 3600]))
        # The first quiet run may only finish a load that an earlier one began.
        if "resuming" in project.spile("run", "--allow-mass-delete").stderr:
            project.spile("run", "--allow-mass-delete")
        for table, name in sets.items():
            assert_mirrors(project.read(table), sandbox, name)


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + max(SEEDS, 24)))
def test_every_run_leaves_a_right_table(request, project, seed):
    rng = random.Random(seed)
    with Sandbox(orders=rng.randint(60, 160), seed=seed + 1) as sandbox:
        world = World(rng, request, project, sandbox)
        if seed % 4 == 1:
            world.scenario.mask_texts()
        for step in range(4):
            if step > 0:
                world.change_rows()
                world.edit()
            if rng.random() < 0.3:
                world.run_in_trouble()
                world.change_rows()
            world.run_until_green()
