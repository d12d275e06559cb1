"""Runs spile's workers as Spark tasks."""

from spile_spark.results import SpileError, Table
from spile_spark.runner import run

__all__ = ["SpileError", "Table", "run"]
