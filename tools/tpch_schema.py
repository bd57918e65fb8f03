"""The columns of TPC-H that random queries use, with values that their conditions can name."""

import datetime
import random
from dataclasses import dataclass
from enum import Enum, auto


class Kind(Enum):
    INTEGER = auto()
    DOUBLE = auto()
    DATE = auto()
    TEXT = auto()


@dataclass(frozen=True)
class Column:
    """A column, with the literals to compare it with, in ascending order."""

    name: str
    kind: Kind
    literals: list[str]

    def draw(self, chance: random.Random, count: int) -> list[str]:
        """Some literals, in ascending order."""
        positions = chance.sample(range(len(self.literals)), count)
        return [self.literals[position] for position in sorted(positions)]


def integer(name: str, high: int) -> Column:
    # Each value is a fraction of the last, so that some fall inside the range at every scale.
    values = {round(high * 0.7**power) for power in range(30)}
    return Column(name, Kind.INTEGER, [str(value) for value in sorted(values)])


def double(name: str, low: float, high: float) -> Column:
    values = [low + (high - low) * step / 20 for step in range(21)]
    return Column(name, Kind.DOUBLE, [f"{value:.3f}" for value in values])


def date(name: str) -> Column:
    days = [datetime.date(1992, 1, 1) + datetime.timedelta(61 * step) for step in range(43)]
    return Column(name, Kind.DATE, [f"DATE '{day}'" for day in days])


def text(name: str, *values: str) -> Column:
    return Column(name, Kind.TEXT, [f"'{value}'" for value in sorted(values)])


REGIONKEY = integer("regionkey", 4)
NATIONKEY = integer("nationkey", 24)
SUPPKEY = integer("suppkey", 10_000)
CUSTKEY = integer("custkey", 150_000)
PARTKEY = integer("partkey", 200_000)
ORDERKEY = integer("orderkey", 6_000_000)
ACCTBAL = double("acctbal", -1000, 10_000)
COMMENT = text("comment", "carefully final", "pending deposits", "special requests")

TABLES = {
    "region": [REGIONKEY, text("name", "AFRICA", "ASIA", "EUROPE"), COMMENT],
    "nation": [NATIONKEY, REGIONKEY, text("name", "BRAZIL", "FRANCE", "JAPAN", "PERU"), COMMENT],
    "supplier": [
        SUPPKEY,
        NATIONKEY,
        ACCTBAL,
        text("name", "Supplier#000000007", "Supplier#000000090", "Supplier#000004000"),
        COMMENT,
    ],
    "customer": [
        CUSTKEY,
        NATIONKEY,
        ACCTBAL,
        text("name", "Customer#000000007", "Customer#000000900", "Customer#000040000"),
        text("mktsegment", "AUTOMOBILE", "BUILDING", "FURNITURE", "MACHINERY"),
        COMMENT,
    ],
    "part": [
        PARTKEY,
        integer("size", 50),
        double("retailprice", 900, 2100),
        text("brand", "Brand#12", "Brand#23", "Brand#45"),
        text("type", "ECONOMY ANODIZED STEEL", "LARGE PLATED TIN", "PROMO BRUSHED BRASS"),
        text("container", "JUMBO PKG", "MED BOX", "SM CASE"),
    ],
    "partsupp": [PARTKEY, SUPPKEY, integer("availqty", 9999), double("supplycost", 1, 1000)],
    "orders": [
        ORDERKEY,
        CUSTKEY,
        double("totalprice", 800, 560_000),
        date("orderdate"),
        text("orderstatus", "F", "O", "P"),
        text("orderpriority", "1-URGENT", "2-HIGH", "5-LOW"),
        COMMENT,
    ],
    "lineitem": [
        ORDERKEY,
        PARTKEY,
        SUPPKEY,
        integer("linenumber", 7),
        double("quantity", 1, 50),
        double("discount", 0, 0.1),
        date("shipdate"),
        date("receiptdate"),
        text("returnflag", "A", "N", "R"),
        text("shipmode", "AIR", "MAIL", "SHIP", "TRUCK"),
    ],
}

FOREIGN_KEYS = [
    ("nation", "region", ["regionkey"]),
    ("supplier", "nation", ["nationkey"]),
    ("customer", "nation", ["nationkey"]),
    ("customer", "supplier", ["nationkey"]),
    ("partsupp", "part", ["partkey"]),
    ("partsupp", "supplier", ["suppkey"]),
    ("orders", "customer", ["custkey"]),
    ("lineitem", "orders", ["orderkey"]),
    ("lineitem", "part", ["partkey"]),
    ("lineitem", "supplier", ["suppkey"]),
    ("lineitem", "partsupp", ["partkey", "suppkey"]),
]
