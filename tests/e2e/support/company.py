"""Drives the sandbox's finance company, which `Sandbox.found_company` sets up."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any

# A condition in ABAP SQL, one row's values as stored, or several rows' values.
Where = str | Mapping[str, str] | Sequence[Mapping[str, str]]
# So many rows, taken at random, or those that a condition names.
Rows = int | Where
# By table, the keys that were "inserted", "updated" and "deleted". A key is a valid `Where`.
Touched = dict[str, dict[str, list[dict[str, str]]]]


def condition(where: Where) -> str:
    if isinstance(where, str):
        return where
    rows = [where] if isinstance(where, Mapping) else where
    if not rows:
        raise ValueError("No row is named")
    return " OR ".join(
        " AND ".join(
            "{} = '{}'".format(name, text.replace("'", "''")) for name, text in row.items()
        )
        for row in rows
    )


class Company:
    """Every action but `archive` takes `late_seconds`, by which its stamps precede its commit.

    With a count, `where` narrows the rows to choose from. Too few rows raise ValueError.
    """

    def __init__(self, post: Callable[[str, dict[str, Any]], dict[str, Any]]) -> None:
        self._post = post

    def post(self, count: int = 1, **options: Any) -> Touched:
        """Posts documents with one open item each, optionally of `account_type` D, K or S."""
        return self._act("finance/post", count, options)

    def clear(self, items: Rows = 1, **options: Any) -> Touched:
        """Pays open rows of BSEG, each with a document of its own. Takes `backdated_days`."""
        return self._act("finance/clear", items, options)

    def payment_run(self, share: float = 0.9, **options: Any) -> Touched:
        """Pays that share of the customers' and vendors' open items that are not blocked."""
        return self._act("finance/payment-run", None, {"share": share, **options})

    def reset(self, items: Rows = 1, **options: Any) -> Touched:
        """Resets so many clearings, or those of these rows of BSEG."""
        return self._act("finance/reset", items, options)

    def block(self, items: Rows = 1, **options: Any) -> Touched:
        """Sets the block `key` (A; empty lifts it), `by` "transaction" (default) or "program"."""
        return self._act("finance/block", items, options)

    def dun(self, items: Rows = 1, **options: Any) -> Touched:
        return self._act("finance/dun", items, options)

    def archive(self, before: date) -> Touched:
        """Deletes the documents that were posted and wholly cleared before that day."""
        return self._post("finance/archive", {"before": before.isoformat()})

    def create_orders(self, count: int = 1, **options: Any) -> Touched:
        return self._act("purchasing/create", count, options)

    def change_order(self, headers: Rows = 1, **options: Any) -> Touched:
        return self._act("purchasing/change-header", headers, options)

    def change_order_item(self, items: Rows = 1, **options: Any) -> Touched:
        """Raises the price in EKPO. With `dated`, it also sets EKPO-AEDAT."""
        return self._act("purchasing/change-item", items, options)

    def delete_order_item(self, items: Rows = 1, **options: Any) -> Touched:
        """Sets EKPO-LOEKZ, or with `physically` removes the item and its schedule lines."""
        return self._act("purchasing/delete-item", items, options)

    def receive_goods(self, schedule_lines: Rows = 1, **options: Any) -> Touched:
        return self._act("purchasing/receive", schedule_lines, options)

    def _act(self, path: str, rows: Rows | None, body: dict[str, Any]) -> Touched:
        if rows is not None:
            body["count" if isinstance(rows, int) else "where"] = rows
        if "where" in body:
            body["where"] = condition(body["where"])
        return self._post(path, body)
