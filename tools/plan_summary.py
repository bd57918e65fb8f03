"""What a plan case keeps of a plan: its joins and its outline.

`tests/it/conformance` makes the same two summaries of joinlab's plans.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ask_trino import Json


@dataclass
class JsonPlan:
    """The output of EXPLAIN (FORMAT JSON), whose estimates are not rounded."""

    fragments: Json

    def inputs(self, node: Json) -> list[Json]:
        remote = re.findall(r"\d+", node["descriptor"].get("sourceFragmentIds", ""))
        return [*node["children"], *(self.fragments[number] for number in remote)]

    def walk(self, node: Json) -> Iterator[Json]:
        yield node
        for source in self.inputs(node):
            yield from self.walk(source)

    def tables(self, side: Json) -> list[str]:
        handles = [node["descriptor"].get("table", "") for node in self.walk(side)]
        names = [re.split("[ $]", handle)[0] for handle in handles if handle]
        return sorted(".".join(name.split(":")[:3]) for name in names)

    def rows(self, node: Json) -> float | None:
        """The estimate of the node, or of the first node under it that prints one."""
        while not node["estimates"]:
            if not self.inputs(node):
                return None
            node = self.inputs(node)[0]
        count = node["estimates"][-1]["outputRowCount"]
        return None if count == "NaN" else float(count)

    def describe(self, join: Json) -> Json:
        probe, build = join["children"]
        details = dict(line.split(": ", 1) for line in join["details"] if ": " in line)
        return {
            "kind": join["name"],
            "distribution": details["Distribution"],
            "probe": self.tables(probe),
            "build": self.tables(build),
            "build_rows": self.rows(build),
            "rows": self.rows(join),
        }

    def joins(self) -> list[Json]:
        nodes = self.walk(self.fragments["0"])
        joins = [self.describe(node) for node in nodes if node["name"].endswith("Join")]
        return sorted(joins, key=lambda join: list(join.values())[:4])


@dataclass
class Node:
    """A node of a plan in the text format, the only one that says how a fragment's rows leave."""

    name: str
    descriptor: str
    column: int
    distribution: str = ""
    children: list["Node"] = field(default_factory=list)

    def label(self) -> str | None:
        """The node's line in an outline, if it has one."""
        if self.name.endswith("Join"):
            return f"{self.name} {self.distribution}"
        if self.name == "Aggregate":
            step = re.match(r"type = (\w+)", self.descriptor)
            return f"Aggregate {step[1] if step else 'SINGLE'}"
        if table := re.match(r"table = \w+:([^:.]+)[:.](\w+)", self.descriptor):
            return f"Scan {table[1]}.{table[2]}"
        kept = ("TopNRanking", "RowNumber", "Window", "MarkDistinct", "GroupId", "Values")
        return self.name if self.name in kept else None


def outline(text: str) -> str:
    """The tree of joins, aggregation steps, windows, remote exchanges and scans, a node a line."""
    fragments: dict[str, Node] = {}
    path: list[Node] = []
    for line in text.splitlines():
        if header := re.match(r"Fragment (\d+)", line):
            path = [Node("Exchange", "", 0)]
            fragments[header[1]] = path[0]
        elif partitioning := re.match(r" {4}Output partitioning: (\S+)", line):
            path[0].distribution = partitioning[1]
        elif found := re.match(r"( {4}|[ │]*[├└]─ )(\w+)\[(.*)", line):
            node = Node(found[2], found[3], len(found[1]))
            while path[-1].column >= node.column:
                path.pop()
            path[-1].children.append(node)
            path.append(node)
        elif distribution := re.match(r"[ │]*Distribution: (\w+)", line):
            path[-1].distribution = distribution[1]

    def lines(node: Node, depth: int) -> Iterator[str]:
        if sources := re.match(r"sourceFragmentIds = \[(.*?)\]", node.descriptor):
            for number in sources[1].split(", "):
                yield f"{' ' * depth}Exchange {fragments[number].distribution}"
                yield from lines(fragments[number], depth + 1)
        if label := node.label():
            yield " " * depth + label
            depth += 1
        for child in node.children:
            yield from lines(child, depth)

    return "\n".join(lines(fragments["0"], 0))
