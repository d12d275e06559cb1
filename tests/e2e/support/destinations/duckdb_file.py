"""A DuckDB file, read with DuckDB's Python client."""

import duckdb
from support.destinations.kind import Kind


class DuckDbFile(Kind):
    name = "duckdb"

    def __init__(self, request):
        super().__init__(request)
        self.path = self.folder / "sap's.duckdb"

    def settings(self):
        return {"type": "duckdb", "path": str(self.path)}

    def execute(self, statement):
        with duckdb.connect(self.path) as connection:
            return connection.execute(statement).fetchall()

    def has(self, job, table):
        query = "SELECT table_schema, table_name FROM information_schema.tables"
        return self.path.exists() and (job, table) in self.execute(query)

    def fetch(self, job, table):
        with duckdb.connect(self.path, read_only=True, config={"threads": 1}) as connection:
            connection.execute("SET TimeZone = 'UTC'")
            return connection.execute(f'FROM "{job}"."{table}"').to_arrow_table().to_pylist()
