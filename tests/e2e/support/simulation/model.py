"""What a table must hold after a run, given what it held before and what the source holds."""

import re
from collections import Counter, defaultdict
from datetime import UTC, datetime, time
from decimal import Decimal
from itertools import pairwise

from support.history import as_of, check_intervals, current, latest_time

_NEVER = datetime.min.replace(tzinfo=UTC)
_TYPES = {"bigint": int, "string": str, "decimal(25,5)": Decimal}


def _value(cell):
    """A cell in the form that it has under every `types`."""
    if isinstance(cell, str) and re.fullmatch(r"-?\d+(\.\d+)?", cell):
        return Decimal(cell)
    if isinstance(cell, datetime):
        return cell if cell.tzinfo else cell.replace(tzinfo=UTC)
    return cell.isoformat() if isinstance(cell, time) else cell


def _values(row, columns):
    return {column: _value(row[column]) for column in columns}


def _bag(rows):
    return Counter(frozenset(row.items()) for row in rows)


class Copy:
    """One table in one destination. Its rows go by the source's column names."""

    def __init__(self, read):
        self._read = read
        self.names = {}  # The table's name for each of the source's columns.
        self.stored, self.saved = [], []
        self.appended = False
        self.past = []  # Of a history: the time of each commit, and its current rows by key.

    def is_unchanged(self):
        return _bag(current(self._read(""))) == _bag(self.stored)

    def judge(self, table, truth, is_current, settled):
        """Checks the table after a commit, and takes it as the next run's start.

        `is_current` tells the orders that must be as in `truth`. `settled` tells those of which no
        other state can have been read since the last commit.
        """
        copied = table.columns(truth[0])
        versions, saved = self._read(""), self._read("_deleted")
        stored = current(versions)
        names = self._names_after(table, copied)
        if table.is_history:
            self._judge_past(table, versions, names)
        extra = {"_rescued", "_loaded_at"} if table.appends else {"_rescued"}
        if stored and not table.object.is_feed:
            assert stored[0].keys() == {*names.values(), *extra}
        copied = [column for column in copied if not stored or names[column] in stored[0]]
        for column, name in (table.settings["types"] or {}).items():
            kinds = {type(row[names[column]]) for row in stored if column in copied}
            assert kinds <= {_TYPES[name], type(None)}

        before = self._by_key(table, self.stored, self.names)
        after = self._by_key(table, stored, names)
        wanted = {
            tuple(_values(row, table.object.key).values()): _values(row, copied)
            for row in truth
            if table.matches(row)
        }
        place = table.object.key.index(table.object.order)
        for key in before.keys() | after.keys() | wanted.keys():
            old, new, row = before[key], after[key], wanted.get(key)
            if table.appends:
                self._judge_versions(old, new, row, settled(key[place]), table.object.is_feed)
            else:
                assert len(new) <= 1, new
            if is_current(key[place]) and row:
                assert new and _values(new[-1], copied) == row, (new, row)
            if table.deletes == "keep":
                # A new version has no values of retired columns.
                kept = [] if table.is_history and row else old
                self._judge_kept(kept, new, row, settled(key[place]) and not table.object.is_feed)
            elif table.deletes and settled(key[place]) and not row:
                # No source dates a delete, so a sweep that paused may have passed its key.
                assert not new, new
        self._judge_saved(table, saved, names, before, after, lambda key: settled(key[place]))
        self.names, self.stored, self.saved, self.appended = names, stored, saved, table.appends

    def _names_after(self, table, copied):
        renames = table.settings["rename"] or {}
        names = {column: renames.get(column, column).lower() for column in copied}
        taken = set(names.values())
        for column, name in self.names.items() if table.holds_old_values else []:
            while column not in names and name in taken:
                name += "_old"
                while name in self.names.values():
                    name += "_old"
            names.setdefault(column, name)
        return names

    @staticmethod
    def _by_key(table, rows, names):
        """Each key's rows, oldest first."""
        found = defaultdict(list)
        for row in sorted(rows, key=lambda row: row.get("_loaded_at") or _NEVER):
            values = {column: _value(row[name]) for column, name in names.items() if name in row}
            found[tuple(values[column] for column in table.object.key)].append(values)
        return found

    @staticmethod
    def _judge_versions(old, new, row, settled, from_feed):
        assert len(new) >= len(old), (old, new)
        for was, now in zip(old, new, strict=False):
            assert all(now[c] == value for c, value in was.items() if value is not None), (was, now)
        added = new[max(len(old) - 1, 0) :]
        assert all(one != other for one, other in pairwise(added)), new
        # A feed tells of every version, and a read only of the latest.
        if settled and not from_feed:
            same = row is None or (old and all(row.get(c, v) == v for c, v in old[-1].items()))
            assert len(new) - len(old) <= (0 if same else 1), (old, new)

    def _judge_past(self, table, versions, names):
        """Each earlier commit was held against the source, and must still show as of its time."""
        check_intervals(versions, [names[column] for column in table.object.key])
        for moment, then in self.past:
            now = self._by_key(table, as_of(versions, moment), names)
            assert now.keys() == then.keys(), moment
            for key, [was] in then.items():
                assert all(now[key][0][c] == v for c, v in was.items() if v is not None), was
        self.past.append((latest_time(versions), self._by_key(table, current(versions), names)))

    @staticmethod
    def _judge_kept(old, new, row, settled):
        assert new or not old, old
        if old and (row or settled):
            lasting = [column for column in old[0] if not row or column not in row]
            assert _values(new[0], lasting) == _values(old[0], lasting), (old, new)
        assert old or row or not new or not settled, new

    def _judge_saved(self, table, saved, names, before, after, settled):
        assert len(saved) >= len(self.saved)

        def cell(row, column):
            # Values of another type lie beside the column.
            kinds = ["", "_string", "_bigint", "_decimal"]
            found = [row.get(names[column] + kind) for kind in kinds]
            return _value(next((value for value in found if value is not None), None))

        stamps = {row["_deleted_at"] for row in self.saved}
        by_key, fresh = defaultdict(list), set()
        for row in saved:
            key = tuple(cell(row, column) for column in table.object.key)
            by_key[key].append(row)
            fresh |= set() if row["_deleted_at"] in stamps else {key}
        for key, old in before.items():
            if not settled(key):
                continue
            leaving = old[:-1] if after[key] and self.appended else [] if after[key] else old
            assert key not in fresh or (leaving and table.deletes == "move"), by_key[key]
            for was in leaving if table.deletes == "move" else []:
                shared = [column for column in was if column in names]
                assert any(
                    all(cell(row, column) == was[column] for column in shared)
                    for row in by_key[key]
                ), (was, by_key[key])
