"""What a seed draws: a source, its way of misbehaving, and each table's settings."""

from dataclasses import dataclass, field

from support.masks import KEY, masked
from support.sandbox import V4
from support.truth import items, orders

QUIRKS = [
    {},
    {"alpha_keys": True},
    {"no_count": True},
    {"page_cap": 70, "no_next_link": True},
    {"unordered": True},
    {"ignore_skip": True},
    {"ignore_filter": True},
]
HAND_CODED = [
    {"only_of_or": "first"},
    {"only_of_or": "last"},
    {"only_of_and": "first"},
    {"only_of_and": "last"},
    {"run_as": {"ge": "eq"}},
    {"run_as": {"gt": "ge"}},
    {"run_as": {"le": "eq"}},
    {"no_null_test": True},
    {"up_to_rows": 100},
    {"dump_on_key_range": True},
    {"sort_loses": 7},
    {"required_filter": "SalesOrganization", "unfilterable": "SalesOrganization"},
]
SHAPES = ["add_column", "drop_column", "widen_column"]
WATERMARKS = [
    "LastChangeDateTime",
    "LastChangeLocalDateTime",
    "LastChangeStamp",
    "ChangeCounter",
    ["CreationDate", "LastChangeDate"],
]
FEEDS = [
    {"object": "ZORDERS_ODP_SRV.FactsOfZORDERS", "mode": "changes"},
    {"service": V4, "object": "SalesOrder", "mode": "changes"},
]
PARENT = "parent"


@dataclass
class Object:
    """A set or table whose rows belong to the sandbox's orders."""

    truth: str
    base: dict
    key: list
    order: str  # The column with the order's number.
    texts: tuple
    amount: str
    constant: str | None  # A column that never changes.
    watermarks: list
    conditions: dict  # Each `where`, with what it means.
    always_where: bool = False
    can_append: bool = True

    @property
    def is_feed(self):
        return self.base.get("mode") == "changes"

    def draw(self, rng, setting):
        """A value for a setting; None leaves it out."""
        first, second = self.texts
        retypes = [{self.order: "bigint"}, {self.amount: "decimal(25,5)"}, {self.amount: "string"}]
        longer_key = [[*self.key, self.constant]] if self.constant and not self.is_feed else []
        choices = {
            "watermark": [None] if self.is_feed else [*self.watermarks * 2, None, None],
            "write": [None, None, "history", "append" if self.can_append else None],
            "deletes": [None, None, "remove", "keep"],
            "types": [None, None, None, *retypes],
            "rename": [
                None,
                None,
                {self.order: "Id"},
                {first: "Label"},
                {first: second, second: first},
            ],
            "columns": [None, None, [first, self.amount], [second], [first, second, self.amount]],
            "where": [*self.conditions] + [None] * (0 if self.always_where else 3),
            "key": [None, None, None, *longer_key],
        }
        return rng.choice(choices[setting])


SETTINGS = ["watermark", "write", "deletes", "types", "rename", "columns", "where", "key"]


def _among(column, *values):
    listed = ", ".join(f"'{value}'" for value in values)
    return {f"{column} IN ({listed})": lambda row: row[column] in values}


def _between(column, low, high):
    return {f"{column} >= {low} AND {column} <= {high}": lambda row: low <= row[column] <= high}


def _odata_orders(base):
    conditions = _among("SalesOrganization", "1010", "1710") | _between(
        "TotalNetAmount", 500, 30000
    )
    return Object(
        *("A_SalesOrder", base, ["SalesOrder"], "SalesOrder"),
        *(("SoldToParty", "TransactionCurrency"), "TotalNetAmount", "CreationDate"),
        *(WATERMARKS, conditions),
    )


def _odata_items():
    return Object(
        *("A_SalesOrderItem", items(), ["SalesOrder", "SalesOrderItem"], "SalesOrder"),
        *(("Material", "SalesOrderItemText"), "NetAmount", None),
        *([PARENT], _among("ProductionPlant", "1010", "1710") | _between("NetAmount", 10, 9000)),
    )


def _abap_orders():
    return Object(
        *("VBAK", {"object": "VBAK"}, ["MANDT", "VBELN"], "VBELN"),
        *(("KUNNR", "WAERK"), "NETWR", "VKORG"),
        *([["ERDAT", "AEDAT"]], _among("VKORG", "1010", "1710") | _between("NETWR", 500, 30000)),
    )


def _abap_items():
    return Object(
        *("VBAP", {"object": "VBAP"}, ["MANDT", "VBELN", "POSNR"], "VBELN"),
        *(("MATNR", "ARKTX"), "NETWR", None),
        *([PARENT], _among("WERKS", "1010", "1710")),
    )


@dataclass
class Table:
    name: str
    object: Object
    settings: dict = field(default_factory=dict)

    @property
    def appends(self):
        return self.settings["write"] == "append"

    @property
    def is_history(self):
        return self.settings["write"] == "history"

    @property
    def holds_old_values(self):
        return self.is_history or self.deletes in (None, "keep")

    @property
    def deletes(self):
        if self.is_history and self.settings["deletes"] != "keep":
            return "remove"
        return None if self.appends else self.settings["deletes"] or "move"

    @property
    def replaces(self):
        return not (self.object.is_feed or self.settings["watermark"])

    def truth(self, sandbox):
        """The source's rows, as the table may hold them."""
        return masked(sandbox.rows(self.object.truth), self.settings.get("mask", {}))

    def matches(self, row):
        where = self.settings["where"]
        return where is None or self.object.conditions[where](row)

    def columns(self, of_source):
        """Those of the source's that it copies."""
        if self.settings["columns"] is None:
            return list(of_source)
        watermark = self.settings["watermark"] or []
        marks = (
            [] if watermark == PARENT else [watermark] if isinstance(watermark, str) else watermark
        )
        wanted = {*self.settings["columns"], *(self.settings["key"] or self.object.key), *marks}
        return [column for column in of_source if column in wanted]

    def written(self, parent):
        """Its entry in the project file."""
        settings = self.settings | {"deletes": None if self.appends else self.settings["deletes"]}
        if settings["watermark"] == PARENT:
            settings["watermark"] = {"parent": parent.name, "join": [self.object.order]}
        return self.object.base | {k: v for k, v in settings.items() if v is not None}


class Scenario:
    def __init__(self, rng):
        self.rng = rng
        self.quirks = {}
        self.source = {
            "timezone": rng.choice(["Europe/Berlin", None]),
            "page_size": rng.choice([60, 200, 5000]),
            "retries": 1,
        }
        kind = rng.choice(["odata"] * 4 + ["feed", "abap"])
        if kind == "feed":
            objects = [_odata_orders(rng.choice(FEEDS))]
            # ODP's log of images is no table of versions.
            objects[0].can_append = objects[0].base is FEEDS[1]
        elif kind == "abap":
            self.source |= {"type": "abap", "reader": rng.choice(["addon", "read_table"])}
            objects = [_abap_orders(), _abap_items()]
        else:
            self.quirks = rng.choice(QUIRKS + HAND_CODED)
            objects = [_odata_orders(orders()), _odata_items()]
        if "required_filter" in self.quirks:
            objects = objects[:1]
            objects[0].always_where = True
            objects[0].conditions = _among("SalesOrganization", "1010", "1710")
        # A widened amount is another text, and so rightly another version.
        self.amounts_as_text = rng.random() < 0.5
        self.shapes = [] if kind != "odata" else SHAPES[: 2 if self.amounts_as_text else 3]
        names = ["orders", "items"][: rng.choice([1, 2])]
        self.tables = [Table(*pair) for pair in zip(names, objects, strict=False)]
        for table in self.tables:
            table.settings = {setting: table.object.draw(rng, setting) for setting in SETTINGS}

    def mask_texts(self):
        self.source["mask_key"] = KEY
        for table in self.tables:
            table.settings["mask"] = dict(zip(table.object.texts, ("hash", "blank"), strict=True))

    def edit(self):
        table, setting = self.rng.choice(self.tables), self.rng.choice(SETTINGS)
        table.settings[setting] = table.object.draw(self.rng, setting)

    def make_valid(self, merges):
        """Changes as little as it takes for spile to accept the project."""
        for table in self.tables:
            settings = table.settings
            retypes_order = table.object.order in (settings["types"] or {})
            orphan = not self.tables[0].settings["watermark"]
            if settings["watermark"] == PARENT and (orphan or retypes_order):
                settings["watermark"] = None
            if retypes_order and "no_count" in self.quirks:
                settings["types"] = None
            amount = table.object.amount
            may_be_text = self.amounts_as_text and amount not in (settings["where"] or "")
            if settings["types"] == {amount: "string"} and not may_be_text:
                settings["types"] = None
            if not merges and (table.holds_old_values or not table.replaces):
                settings["write"] = "append"

    def jobs(self):
        tables = {table.name: table.written(self.tables[0]) for table in self.tables}
        return {"sales": {"source": "s", "tables": tables}}
