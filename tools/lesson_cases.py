#!/usr/bin/env python3
"""Print an `explain` case, not yet recorded, for each query that a lesson runs on tpch.

A lesson's own tables are left out: joinlab's `memory` keeps statistics as no real connector does.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
# Memory limits change no plan, and a server has the workers that it has.
UNPLANNED = ("query_max_memory", "worker_count")


def queries(script: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each query with the settings that it is planned under, until the lesson makes a table."""
    settings: dict[str, str] = {}
    for statement in re.sub(r"(?m)^--.*", "", script).split(";"):
        match sql := statement.split():
            case ["CREATE", *_]:
                return
            case ["USE", _]:
                settings["USE"] = " ".join(sql)
            case ["RESET", "SESSION", name] | ["SET", "SESSION", name, "=", "'AUTOMATIC'"]:
                settings.pop(name, None)
            case ["SET", "SESSION", name, *_] if not name.startswith(UNPLANNED):
                settings[name] = " ".join(sql)
        if query := re.search(r"\b(WITH|SELECT) .*", " ".join(sql)):
            yield tuple(settings.values()), query[0]
            if sql[0] == "COMPARE":
                for forced in ("BROADCAST", "PARTITIONED"):
                    name = "join_distribution_type"
                    under = settings | {name: f"SET SESSION {name} = '{forced}'"}
                    yield tuple(under.values()), query[0]


def main() -> None:
    for lesson in sorted(EXAMPLES.glob("*.sql")):
        distinct = dict.fromkeys(queries(lesson.read_text(encoding="utf-8")))
        for number, (setup, sql) in enumerate(distinct, 1):
            case = {"id": f"{lesson.stem}-{number}", "group": "lessons", "kind": "explain"}
            print(json.dumps(case | {"setup": setup, "sql": sql}))


if __name__ == "__main__":
    main()
