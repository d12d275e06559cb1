"""Reads the rows of a table that has `write: history`."""

from collections import defaultdict
from datetime import UTC, datetime
from itertools import pairwise

TIMES = ("_valid_from", "_valid_to")
_NEVER = datetime.min.replace(tzinfo=UTC)


def _without_times(rows):
    return [{column: row[column] for column in row if column not in TIMES} for row in rows]


def current(rows):
    """The current rows of a history, or all of another table."""
    return _without_times(row for row in rows if row.get("_valid_to") is None)


def as_of(versions, moment):
    begun = [row for row in versions if row["_valid_from"] <= moment]
    return _without_times(r for r in begun if r["_valid_to"] is None or moment < r["_valid_to"])


def latest_time(versions):
    return max((row["_valid_to"] or row["_valid_from"] for row in versions), default=_NEVER)


def check_intervals(versions, key):
    """Every version lasts some time, and ends before its key's next begins."""
    by_key = defaultdict(list)
    for row in sorted(versions, key=lambda row: row["_valid_from"]):
        assert row["_valid_to"] is None or row["_valid_from"] < row["_valid_to"], row
        by_key[tuple(row[column] for column in key)].append(row)
    for rows in by_key.values():
        for one, other in pairwise(rows):
            assert one["_valid_to"] and one["_valid_to"] <= other["_valid_from"], rows
