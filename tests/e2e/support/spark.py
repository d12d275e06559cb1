"""A standalone Spark cluster on loopback: a master, and a worker that keeps two executors."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

HOME = Path(pyspark.__file__).parent
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
ENVIRONMENT = {
    "SPARK_HOME": str(HOME),
    "SPARK_LOCAL_IP": "127.0.0.1",
    "SPARK_DAEMON_JAVA_OPTS": f"{QUICK_JVM} -Dspark.master.rest.enabled=false",
    "PYSPARK_PYTHON": sys.executable,
}


class Cluster:
    """Its `session` is a driver in this process."""

    def __init__(self, folder):
        self._folder = folder

    def __enter__(self):
        os.environ.update(ENVIRONMENT)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        url = f"spark://127.0.0.1:{port}"
        with contextlib.ExitStack() as self._stack:
            self._start("master.Master", "--port", port)
            self._wait_for_log("master.Master", "New state: ALIVE")
            self._worker = self._start(
                "worker.Worker", "--cores", 2, "--memory", "1g", "--work-dir", self._folder, url
            )
            settings = {
                "spark.master": url,
                "spark.ui.enabled": "false",
                "spark.local.dir": str(self._folder),
                "spark.executor.cores": "1",
                "spark.executor.memory": "512m",
                "spark.executor.extraJavaOptions": QUICK_JVM,
                "spark.driver.extraJavaOptions": QUICK_JVM,
                "spark.scheduler.minRegisteredResourcesRatio": "1",
                "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
            }
            self.session = SparkSession.builder.config(map=settings).getOrCreate()
            self._stack.callback(self.session.stop)
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def executors(self):
        """The process ids of the worker's executors."""
        lists = Path(f"/proc/{self._worker.pid}/task").glob("*/children")
        children = [int(pid) for some in lists for pid in some.read_text().split()]
        return {pid for pid in children if Path(f"/proc/{pid}/comm").read_text() == "java\n"}

    def _start(self, role, *options):
        log = self._stack.enter_context((self._folder / f"{role}.log").open("w"))
        command = [HOME / "bin/spark-class", f"org.apache.spark.deploy.{role}"]
        command += ["--host", "127.0.0.1", "--webui-port", "0", *map(str, options)]
        process = subprocess.Popen(
            command,
            env=os.environ | {"SPARK_LOCAL_DIRS": str(self._folder)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        self._stack.enter_context(process)
        self._stack.callback(os.killpg, process.pid, signal.SIGKILL)
        return process

    def _wait_for_log(self, role, words):
        log = self._folder / f"{role}.log"
        deadline = time.monotonic() + 120
        while words not in log.read_text():
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
