#!/usr/bin/env python3
"""Run statements on a real Trino, in one session that starts in tpch.tiny, and print the rows."""

import argparse
import json
import os
import re
import sys
import urllib.request
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

SERVER = os.environ.get("JOINLAB_TRINO", "http://127.0.0.1:8080")


class QueryError(Exception):
    """A statement failed on the server."""

    def __init__(self, error: Json) -> None:
        super().__init__(f"{error['errorName']}: {error.get('message')}")
        self.name: str = error["errorName"]
        self.is_users_fault: bool = error["errorType"] not in ("INTERNAL_ERROR", "EXTERNAL")


def spelling(type_name: str) -> str:
    """The type as `typeof` spells it. The protocol spells decimals and intervals otherwise."""
    unspaced = re.sub(r"(decimal\(\d+,) ", r"\1", type_name)
    return re.sub(r"INTERVAL \w+ TO \w+", lambda interval: interval[0].lower(), unspaced)


@dataclass
class Session:
    """What a client keeps between statements."""

    server: str
    catalog: str = "tpch"
    schema: str = "tiny"
    properties: dict[str, str] = field(default_factory=dict)

    def execute(self, sql: str) -> Json:
        """The statement's column names, column types and rows."""
        headers = {
            "X-Trino-User": "joinlab",
            "X-Trino-Catalog": self.catalog,
            "X-Trino-Schema": self.schema,
            "X-Trino-Time-Zone": "UTC",
            "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
            "X-Trino-Session": ",".join(map("=".join, self.properties.items())),
        }
        answer: Json = {"columns": [], "types": [], "rows": []}
        page = self.fetch(f"{self.server}/v1/statement", sql.encode(), headers)
        while True:
            if "error" in page:
                raise QueryError(page["error"])
            if "columns" in page:
                answer["columns"] = [column["name"] for column in page["columns"]]
                answer["types"] = [spelling(column["type"]) for column in page["columns"]]
            answer["rows"] += page.get("data", [])
            if "nextUri" not in page:
                return answer
            page = self.fetch(page["nextUri"], None, headers)

    def value(self, sql: str) -> str:
        """The only value of the only row, such as the text of an EXPLAIN."""
        [[value]] = self.execute(sql)["rows"]
        return str(value)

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("statements", nargs="+", metavar="SQL", help="one statement")
    parser.add_argument("--server", default=SERVER, help="default: $JOINLAB_TRINO, or port 8080")
    arguments = parser.parse_args()
    session = Session(arguments.server)
    for sql in arguments.statements:
        try:
            answer = session.execute(sql)
        except (QueryError, OSError) as error:
            sys.exit(str(error))
        if answer["columns"]:
            print(*map(" ".join, zip(answer["columns"], answer["types"], strict=True)), sep="\t")
        for row in answer["rows"]:
            print(*row, sep="\t")


if __name__ == "__main__":
    main()
