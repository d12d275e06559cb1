"""PostgreSQL, read with psycopg. Names and text are mapped as docs/reference/databases.md says."""

import re

from psycopg import rows, sql
from psycopg.types.string import TextLoader
from pyarrow import scalar, types
from support.destinations.kind import Kind, from_text, shared
from support.postgres import Postgres

_SYSTEM_COLUMNS = {b"tableoid", b"xmin", b"cmin", b"xmax", b"cmax", b"ctid"}


def _unescaped(text, nul):
    return re.sub("\u241b(.)|\u2400", lambda found: found[1] or nul, text)


class PostgresDatabase(Kind):
    name = "postgres"

    def __init__(self, request):
        super().__init__(request)
        self.server = shared(request, Postgres)
        self._settings = self.server.create(self.unique)
        self.connection = self.server.connect(self.unique, self.unique)
        self.connection.adapters.register_loader("jsonb", TextLoader)
        request.addfinalizer(self.connection.close)

    def settings(self):
        return self._settings

    def execute(self, statement):
        cursor = self.connection.execute(statement)
        return cursor.fetchall() if cursor.description else None

    def has(self, job, table):
        query = "SELECT table_schema, table_name FROM information_schema.tables"
        return (self.column(job), self.column(table)) in self.execute(query)

    def fetch(self, job, table):
        query = sql.SQL("SELECT * FROM {}").format(sql.Identifier(*map(self.column, (job, table))))
        cursor = self.connection.cursor(row_factory=rows.dict_row)
        return cursor.execute(query, prepare=False).fetchall()

    def column(self, name):
        stored = name.encode().lower()
        if len(stored) <= 63 and stored not in _SYSTEM_COLUMNS:
            return stored.decode()
        digest = 2166136261
        for byte in stored:
            digest = (digest ^ byte) * 16777619 % 2**32
        return f"{stored[:54].decode(errors='ignore')}_{digest:08x}"

    def decode(self, value, arrow_type):
        if types.is_nested(arrow_type):
            return from_text(_unescaped(value, "\\u0000"), arrow_type)
        if types.is_floating(arrow_type):
            return scalar(value, arrow_type).as_py()
        return _unescaped(value, "\0") if types.is_string(arrow_type) else value
