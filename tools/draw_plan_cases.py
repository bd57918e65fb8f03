#!/usr/bin/env python3
"""Print random plan cases, not yet recorded. The same seed gives the same cases."""

import argparse
import json
import random
from collections.abc import Callable
from dataclasses import dataclass

from tpch_schema import FOREIGN_KEYS, TABLES, Column, Kind

SETTINGS = {
    "join_distribution_type": ["'BROADCAST'", "'PARTITIONED'"],
    "join_reordering_strategy": ["'NONE'", "'ELIMINATE_CROSS_JOINS'"],
    "join_max_broadcast_table_size": ["'10kB'", "'1MB'", "'20MB'", "'1GB'"],
    "cost_estimation_worker_count": ["1", "2", "8", "40", "200"],
    "enable_dynamic_filtering": ["false"],
    "default_filter_factor_enabled": ["true"],
    "max_reordered_joins": ["2", "3"],
    "push_aggregation_through_outer_join": ["false"],
    "rewrite_filtering_semi_join_to_inner_join": ["false"],
    "colocated_join": ["false"],
}


@dataclass
class Relation:
    """A table under an alias."""

    table: str
    schema: str
    alias: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.table} {self.alias}"


@dataclass
class Source:
    """A FROM clause and the conditions of its WHERE clause."""

    relations: list[Relation]
    text: str
    conditions: list[str]

    def __str__(self) -> str:
        where = f" WHERE {' AND '.join(self.conditions)}" if self.conditions else ""
        return f"FROM {self.text}{where}"


class Draw:
    """The making of one query. Aliases are numbered through it, so that none is used twice."""

    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.schema = chance.choice(["tiny", "sf1", "sf1", "sf1"])
        self.aliases = 0

    def happens(self, probability: float) -> bool:
        return self.chance.random() < probability

    def relation(self, table: str) -> Relation:
        self.aliases += 1
        # sf100 has no statistics, so it takes the optimizer down its paths for unknown sizes.
        schema = self.chance.choice(["tiny", "sf1", "sf100"]) if self.happens(0.15) else self.schema
        return Relation(table, schema, f"{table[0]}{self.aliases}")

    def neighbour(self, relations: list[Relation]) -> tuple[Relation, list[tuple[str, str]]]:
        """A new relation that joins one of these, and the pairs of their column and its own."""
        known = self.chance.choice(relations)
        edges = [
            (other, keys)
            for one, another, keys in FOREIGN_KEYS
            for own, other in ((one, another), (another, one))
            if own == known.table
        ]
        table, keys = self.chance.choice(edges)
        new = self.relation(table)
        return new, [(f"{known.alias}.{key}", f"{new.alias}.{key}") for key in keys]

    def column(self, relations: list[Relation], *kinds: Kind) -> tuple[str, Column]:
        return self.chance.choice(
            [
                (f"{relation.alias}.{column.name}", column)
                for relation in relations
                for column in TABLES[relation.table]
                if not kinds or column.kind in kinds
            ]
        )

    def columns(self, relations: list[Relation], most: int) -> list[str]:
        names = [self.column(relations)[0] for _ in range(self.chance.randint(1, most))]
        return list(dict.fromkeys(names))

    def number(self, relations: list[Relation]) -> str:
        return self.column(relations, Kind.INTEGER, Kind.DOUBLE)[0]

    def condition(self, relations: list[Relation]) -> str:
        if self.happens(0.15):
            return f"({self.condition(relations)} OR {self.condition(relations)})"
        name, column = self.column(relations)
        low, high = column.draw(self.chance, 2)
        shapes = [
            f"{name} = {low}",
            f"{name} <> {low}",
            f"{name} < {high}",
            f"{name} >= {low}",
            f"{name} BETWEEN {low} AND {high}",
            f"{name} IN ({', '.join(column.draw(self.chance, 3))})",
            f"{name} NOT IN ({low}, {high})",
            f"NOT ({name} > {high})",
            f"{name} IS {self.chance.choice(['NULL', 'NOT NULL', f'DISTINCT FROM {low}'])}",
            f"coalesce({name}, {low}) = {high}",
        ]
        match column.kind:
            case Kind.INTEGER:
                shapes += [f"{name} % 7 = 1", f"{name} + 10 < {high}"]
            case Kind.DOUBLE:
                shapes += [f"{name} * 2 > {low}", f"{name} < {self.number(relations)}"]
            case Kind.DATE:
                shapes += [f"year({name}) = 1995", f"{name} < {low} + INTERVAL '3' MONTH"]
            case Kind.TEXT:
                shapes += [f"{name} LIKE '{low[1:-1][:2]}%'", f"{name} LIKE '%{low[1:-1][-2:]}'"]
        return self.chance.choice(shapes)

    def filters(self, relations: list[Relation]) -> list[str]:
        return [self.condition(relations) for _ in range(self.chance.choice([0, 0, 1, 1, 2]))]

    def source(self, fewest: int, most: int, outer: float = 0.2) -> Source:
        relations = [self.relation(self.chance.choice(list(TABLES)))]
        text = str(relations[0])
        for _ in range(self.chance.randint(fewest, most) - 1):
            new, pairs = self.neighbour(relations)
            operator = self.chance.choices(["=", "<", "IS NOT DISTINCT FROM"], [30, 1, 1])[0]
            criteria = [f"{known} {operator} {added}" for known, added in pairs]
            relations.append(new)
            if self.happens(0.15):
                criteria.append(self.condition(relations[-2:]))
            kind = self.chance.choices(["LEFT ", "RIGHT ", "FULL "], [3, 1, 1])[0]
            if self.happens(0.03):
                text += f" CROSS JOIN {new}"
            else:
                text += f" {kind * self.happens(outer)}JOIN {new} ON {' AND '.join(criteria)}"
        return Source(relations, text, self.filters(relations))

    def select(self, source: Source, *extra: str) -> str:
        return f"SELECT {', '.join([*self.columns(source.relations, 3), *extra])} {source}"

    def aggregate(self, relations: list[Relation], distinct: float = 0) -> str:
        function = self.chance.choice(["count", "sum", "avg", "min", "max"])
        if self.happens(distinct):
            return f"{self.chance.choice(['count', 'sum'])}(DISTINCT {self.number(relations)})"
        return "count(*)" if self.happens(0.2) else f"{function}({self.number(relations)})"

    def joins(self) -> str:
        return self.select(self.source(2, 6, outer=0))

    def outer_joins(self) -> str:
        return self.select(self.source(2, 4, outer=0.7))

    def subqueries(self) -> str:
        source = self.source(1, 2)
        new, pairs = self.neighbour(source.relations)
        outer_key, inner_key = pairs[0]
        plain = Source([new], str(new), self.filters([new]))
        correlation = [f"{inner} = {outer}" for outer, inner in pairs]
        if self.happens(0.15):
            correlation.append(f"{self.number([new])} > {self.number(source.relations)}")
        correlated = Source([new], str(new), correlation + plain.conditions)
        negation = "NOT " * self.happens(0.35)
        value, inner_value = self.number(source.relations), self.number([new])
        quantifier = self.chance.choice(["> ALL", "< ANY", "= ANY", "<> ALL"])
        test = self.chance.choice(
            [
                f"{outer_key} {negation}IN (SELECT {inner_key} {plain})",
                (
                    f"{outer_key} {negation}IN (SELECT {inner_key} {plain} "
                    f"GROUP BY 1 HAVING {self.aggregate([new])} > 5)"
                ),
                f"{value} {negation}IN (SELECT {inner_value} {correlated})",
                f"{negation}EXISTS (SELECT 1 {correlated})",
                f"{negation}EXISTS (SELECT 1 {self.chance.choice([correlated, plain])})",
                f"{value} > (SELECT {self.aggregate([new])} {plain})",
                f"{value} < (SELECT {self.aggregate([new])} {correlated})",
                f"{value} = (SELECT {inner_value} {correlated})",
                f"{outer_key} {quantifier} (SELECT {inner_key} {plain})",
            ]
        )
        if self.happens(0.2):
            return self.select(source, test)
        if self.happens(0.15):
            test = f"({test} OR {self.condition(source.relations)})"
        source.conditions.append(test)
        return self.select(source)

    def derived_tables(self) -> str:
        source = self.source(1, 2)
        new, [(outer_key, key), *_] = self.neighbour(source.relations)
        inner, value = Source([new], str(new), self.filters([new])), self.number([new])
        kind = self.chance.choice(["JOIN", "JOIN", "LEFT JOIN"])
        if self.happens(0.25):
            inner.conditions.append(f"{key} = {outer_key}")
            lateral = self.chance.choice(
                [
                    f"SELECT {self.aggregate([new])} AS v {inner}",
                    f"SELECT {value} AS v {inner} ORDER BY 1 LIMIT {self.chance.randint(1, 3)}",
                ]
            )
            source.text += f" {kind} LATERAL ({lateral}) d ON true"
        else:
            derived = self.chance.choice(
                [
                    f"SELECT {key} AS k, {self.aggregate([new])} AS v {inner} GROUP BY 1",
                    f"SELECT DISTINCT {key} AS k, {value} AS v {inner}",
                    f"SELECT {key} AS k, {value} AS v {inner} ORDER BY 2 DESC LIMIT 100",
                    f"SELECT {key} AS k, {value} AS v {inner} LIMIT 1000",
                    "SELECT * FROM (VALUES (1, 10), (2, 20), (4, 5)) t (k, v)",
                ]
            )
            source.text += f" {kind} ({derived}) d ON {outer_key} = d.k"
        return self.select(source, "d.v")

    def aggregations(self) -> str:
        source = self.source(1, 3)
        distinct = self.chance.choice([0, 0, 0.6])
        calls = [
            self.aggregate(source.relations, distinct) for _ in range(self.chance.randint(1, 3))
        ]
        if self.happens(0.1):
            calls[0] += f" FILTER (WHERE {self.condition(source.relations)})"
        if self.happens(0.25):
            return f"SELECT {', '.join(calls)} {source}"
        keys = ", ".join(self.columns(source.relations, 2))
        if self.happens(0.1):
            return f"SELECT DISTINCT {keys} {source}"
        grouping = self.chance.choices([keys, f"ROLLUP ({keys})", f"CUBE ({keys})"], [8, 1, 1])[0]
        having = f" HAVING {calls[0]} > 10" * self.happens(0.2)
        return f"SELECT {keys}, {', '.join(calls)} {source} GROUP BY {grouping}{having}"

    def windows(self) -> str:
        source = self.source(1, 3)
        value = self.number(source.relations)
        function = self.chance.choice(["row_number()", "row_number()", "rank()", f"sum({value})"])
        partition = f"PARTITION BY {self.column(source.relations)[0]}" * self.happens(0.8)
        order = f"ORDER BY {self.column(source.relations)[0]}" * self.happens(0.8)
        window = f"{function} OVER ({f'{partition} {order}'.strip()}) AS w"
        query = f"SELECT {self.column(source.relations)[0]} AS c, {window} {source}"
        if self.happens(0.3):
            return query
        return f"SELECT * FROM ({query}) WHERE w {self.chance.choice(['= 1', '<= 3', '> 1'])}"

    def set_operations(self) -> str:
        def branch() -> str:
            source = self.source(1, 2)
            return f"SELECT {self.column(source.relations, Kind.INTEGER)[0]} AS k {source}"

        operator = self.chance.choice(["UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT"])
        query = f" {operator} ".join(branch() for _ in range(self.chance.choice([2, 2, 3])))
        other = self.relation(self.chance.choice(list(TABLES)))
        key, value = self.column([other], Kind.INTEGER)[0], self.column([other])[0]
        return self.chance.choice(
            [
                query,
                f"SELECT k, count(*) FROM ({query}) GROUP BY k",
                f"SELECT k, {value} FROM ({query}) JOIN {other} ON k = {key}",
            ]
        )

    def ending(self) -> str:
        endings = ["", " LIMIT 10", " ORDER BY 1", " ORDER BY 1 DESC LIMIT 20"]
        endings += [" ORDER BY 1 OFFSET 5 LIMIT 5", " ORDER BY 1 FETCH FIRST 3 ROWS WITH TIES"]
        return self.chance.choices(endings, [28, 4, 2, 4, 1, 1])[0]

    def setup(self) -> list[str]:
        names = self.chance.sample(list(SETTINGS), self.chance.choice([0, 0, 0, 1, 1, 2]))
        return [f"SET SESSION {name} = {self.chance.choice(SETTINGS[name])}" for name in names]


# Each shape, and how often it is drawn.
SHAPES: dict[Callable[[Draw], str], int] = {
    Draw.joins: 4,
    Draw.outer_joins: 3,
    Draw.subqueries: 4,
    Draw.derived_tables: 2,
    Draw.aggregations: 3,
    Draw.windows: 2,
    Draw.set_operations: 2,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int)
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)
    for number in range(1, arguments.count + 1):
        [shape] = chance.choices(list(SHAPES), list(SHAPES.values()))
        draw = Draw(chance)
        case = {
            "id": f"draw-{arguments.seed}-{number:03}",
            "group": "drawn-" + shape.__name__.replace("_", "-"),
            "kind": "plan",
            "setup": draw.setup(),
            "sql": shape(draw) + draw.ending(),
        }
        print(json.dumps(case))


if __name__ == "__main__":
    main()
