#!/usr/bin/env python3
"""Record a real Trino's answers into a file of conformance cases.

The file holds one JSON object a line, with "id", "group", "kind" ("plan" or "result") and "sql",
and optionally "setup" (statements to run first) and "ordered" (whether row order matters). Each
case that has no "expect" gets one. The tests assume Trino 434 with four workers, a `tpch` catalog
and a `memory` catalog.
"""

import argparse
import json
import re
import sys
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class QueryError(Exception):
    """A statement failed on the server."""

    def __init__(self, error: Json) -> None:
        super().__init__(error["message"])
        self.name: str = error["errorName"]
        self.is_users_fault: bool = error["errorType"] not in ("INTERNAL_ERROR", "EXTERNAL")


@dataclass
class Session:
    """One case's session, which starts in tpch.tiny."""

    server: str
    catalog: str = "tpch"
    schema: str = "tiny"
    properties: dict[str, str] = field(default_factory=dict)

    def execute(self, sql: str) -> Json:
        """The statement's column names and rows."""
        headers = {
            "X-Trino-User": "joinlab",
            "X-Trino-Catalog": self.catalog,
            "X-Trino-Schema": self.schema,
            "X-Trino-Time-Zone": "UTC",
            "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
            "X-Trino-Session": ",".join(map("=".join, self.properties.items())),
        }
        answer: Json = {"columns": [], "rows": []}
        page = self.fetch(f"{self.server}/v1/statement", sql.encode(), headers)
        while True:
            if "error" in page:
                raise QueryError(page["error"])
            if "columns" in page:
                answer["columns"] = [column["name"] for column in page["columns"]]
            answer["rows"] += page.get("data", [])
            if "nextUri" not in page:
                return answer
            page = self.fetch(page["nextUri"], None, headers)

    def fetch(self, url: str, body: bytes | None, headers: dict[str, str]) -> Json:
        with urllib.request.urlopen(
            urllib.request.Request(url, body, headers), timeout=120
        ) as reply:
            self.catalog = reply.headers.get("X-Trino-Set-Catalog", self.catalog)
            self.schema = reply.headers.get("X-Trino-Set-Schema", self.schema)
            for assignment in reply.headers.get_all("X-Trino-Set-Session", []):
                name, _, value = assignment.partition("=")
                self.properties[name] = value
            for name in reply.headers.get_all("X-Trino-Clear-Session", []):
                self.properties.pop(name, None)
            page: Json = json.load(reply)
            return page


@dataclass
class Plan:
    """The output of EXPLAIN (FORMAT JSON): each fragment's root, by number."""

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
        return sorted(".".join(handle.split(":")[:3]) for handle in handles if handle)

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


def answer(case: Json, server: str) -> Json:
    session = Session(server)
    for sql in case.get("setup", []):
        session.execute(sql)
    if case["kind"] == "plan":
        [[text]] = session.execute(f"EXPLAIN (FORMAT JSON) {case['sql']}")["rows"]
        return {"joins": Plan(json.loads(text)).joins()}
    try:
        return session.execute(case["sql"])
    except QueryError as error:
        if not error.is_users_fault:
            raise
        return {"error": error.name}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--server", default="http://localhost:8080")
    parser.add_argument("--all", action="store_true", help="record every case again")
    arguments = parser.parse_args()

    lines = arguments.file.read_text(encoding="utf-8-sig").splitlines()
    cases = [json.loads(line) for line in lines if line.strip()]
    status = 0
    for case in cases:
        if "expect" in case and not arguments.all:
            continue
        try:
            case["expect"] = answer(case, arguments.server)
        except (QueryError, OSError) as error:
            print(f"{case['id']}: not recorded: {error}", file=sys.stderr)
            status = 1
    text = "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases)
    arguments.file.write_text(text, encoding="utf-8")
    return status


if __name__ == "__main__":
    sys.exit(main())
