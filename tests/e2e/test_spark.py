"""The Python package on a real Spark cluster, with MinIO as the lake."""

import os
import re
import signal
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import spile_spark
from polars.testing import assert_frame_equal
from support.project import CHECKOUT, SPILE
from support.sandbox import PASSWORD, Sandbox
from support.spark import Cluster
from support.truth import assert_mirrors, items, orders

ORDERS = 10_000
TABLES = {"orders": orders(watermark="LastChangeDateTime"), "items": items()}
KEYS = {"orders": ["SalesOrder"], "items": ["SalesOrder", "SalesOrderItem"]}


def manual_example():
    page = (CHECKOUT / "docs/how-to/cluster.md").read_text()
    return re.search(r"```python\n(.*?spile_spark\.run.*?)```", page, re.DOTALL)[1]


def write_archive(path):
    """Laid out as the package is, which is slow to make and has a test of its own."""
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        archive.add(SPILE, "spile-0/bin/spile")


# One test, since the cluster takes long to start.
def test_a_run_on_spark_equals_one_on_one_machine(project, minio, tmp_path, monkeypatch, capsys):
    bucket = minio.bucket()
    secrets = {"S4_PASSWORD": PASSWORD, "LAKE_SECRET": minio.SECRET}
    with Sandbox(orders=ORDERS) as sandbox, Cluster(tmp_path) as cluster:
        source = sandbox.source(password="${env:S4_PASSWORD}", page_size=250)
        lake = bucket.settings() | {"secret_access_key": "${env:LAKE_SECRET}"}
        jobs = {job: {"source": "s4", "tables": TABLES} for job in ("sales", "alone")}
        project.write({"sources": {"s4": source}, "destinations": {"lake": lake}, "jobs": jobs})

        def run(**options):
            options = {"program": SPILE, "env": secrets} | options
            return spile_spark.run(cluster.session, project.folder, ["sales"], **options)

        def assert_equal_to_one_machine():
            sandbox.clear_faults()
            project.run("alone", env=secrets)
            for table, key in KEYS.items():
                on_spark, alone = (bucket.read_delta(f"lake/{job}/{table}") for job in jobs)
                assert_frame_equal(on_spark.sort(key), alone.sort(key), check_exact=True)
            assert_mirrors(bucket.read_delta("lake/sales/orders").to_dicts(), sandbox)

        sandbox.faults(latency_ms=200)
        with ThreadPoolExecutor() as pool:
            running = pool.submit(run)
            # Both executors are at work once the source sees all four of its connections again.
            while sandbox.stats()["rows"] < 1000 and not running.done():
                time.sleep(0.02)
            sandbox.reset_stats()
            while sandbox.stats()["peak_concurrent"] < 4 and not running.done():
                time.sleep(0.02)
            victim, _ = cluster.executors()
            os.kill(victim, signal.SIGKILL)
            assert not running.done(), running.result()
            tables = running.result()
        assert (tables[0].table, tables[0].inserted, tables[0].version) == (
            "sales.orders",
            ORDERS,
            0,
        )
        assert sandbox.stats()["peak_concurrent"] == 4
        assert victim not in cluster.executors()
        assert_equal_to_one_machine()

        sandbox.advance(3600)
        sandbox.change(insert=5, update=20, delete=3)
        monkeypatch.chdir(tmp_path)
        Path("erp").symlink_to(project.folder)
        write_archive("spile-0.tar.gz")
        Path("spile.tar.gz").symlink_to("spile-0.tar.gz")
        for name, value in secrets.items():
            monkeypatch.setenv(name, value)
        exec(manual_example(), {})
        assert "sales.orders 5 20 3\n" in capsys.readouterr().out
        assert_equal_to_one_machine()

        # The executors lack what only the driver's environment has.
        with pytest.raises(spile_spark.SpileError, match="S4_PASSWORD") as raised:
            run(env={"LAKE_SECRET": minio.SECRET})
        assert raised.value.code == 2
        assert [table.status for table in raised.value.tables] == ["locked", "locked"]
