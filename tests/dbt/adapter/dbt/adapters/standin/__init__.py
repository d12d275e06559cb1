"""A dbt adapter that connects to nothing, with which dbt can parse and compile a project.

It treats `external_location` as dbt-duckdb's manual describes.
"""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from dbt.adapters.base import AdapterPlugin, BaseRelation
from dbt.adapters.contracts.connection import Credentials
from dbt.adapters.sql import SQLAdapter, SQLConnectionManager


@dataclass
class NoCredentials(Credentials):
    type = unique_field = "standin"

    def _connection_keys(self):
        return ()


class NoConnections(SQLConnectionManager):
    TYPE = "standin"
    cancel = open = get_response = None
    exception_handler = contextlib.nullcontext


@dataclass(frozen=True, eq=False, repr=False)
class Relation(BaseRelation):
    location: str = ""

    @classmethod
    def create_from(cls, quoting, relation_config, **settings):
        location = relation_config.meta.get("external_location", "").format()
        return super().create_from(quoting, relation_config, location=location, **settings)

    def render(self):
        return self.location or super().render()


class Adapter(SQLAdapter):
    ConnectionManager = NoConnections
    Relation = Relation

    @classmethod
    def date_function(cls):
        return "now()"


Plugin = AdapterPlugin(Adapter, NoCredentials, str(Path(__file__).parent))
