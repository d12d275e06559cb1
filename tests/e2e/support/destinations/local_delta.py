"""Delta tables on local disk, read with Polars."""

import polars
from support.destinations.kind import Kind


class LocalDelta(Kind):
    name = "delta"

    def settings(self):
        return {"type": "delta", "path": str(self.folder)}

    def has(self, job, table):
        return any((self.folder / job / table).glob("_delta_log/*.json"))

    def fetch(self, job, table):
        return polars.read_delta(str(self.folder / job / table)).to_dicts()


class DeltaWithVectors(LocalDelta):
    name = "delta-vectors"

    def settings(self):
        return super().settings() | {"deletion_vectors": True, "compression": "zstd"}
