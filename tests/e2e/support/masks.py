"""What masks must make of values, worked out without spile."""

import hmac

KEY = "a mask key for tests 4f1c9b"


def hashed(value: object, key: str = KEY) -> object:
    if value in (None, ""):
        return value
    return hmac.digest(key.encode(), str(value).encode(), "sha256").hex()


def masked(
    rows: list[dict[str, object]], mask: dict[str, str], key: str = KEY
) -> list[dict[str, object]]:
    """`rows` under a table's `mask`."""
    return [
        row | {c: hashed(row[c], key) if how == "hash" else None for c, how in mask.items()}
        for row in rows
    ]
