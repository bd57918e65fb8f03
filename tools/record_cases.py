#!/usr/bin/env python3
"""Record a real Trino's answers into files of conformance cases.

A file holds one JSON object a line, with "id", "group", "kind" and "sql", and optionally "setup"
(statements to run first) and "ordered" (whether row order matters). Each case that has no "expect"
gets one, and the "release" that gave it. What is kept depends on the kind:

  result   the columns' names and types and the rows, or the error's name
  plan     each join with its estimates, and the outline of the whole plan
  explain  the text of EXPLAIN

The tests assume the cluster that run_trino.py starts by default.
"""

import argparse
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ask_trino import SERVER, Json, QueryError, Session
from plan_summary import JsonPlan, outline

# A statement spends much of its time waiting to be polled, so a few are kept in flight.
STATEMENTS_AT_ONCE = 4


def result(session: Session, case: Json) -> Json:
    try:
        return session.execute(case["sql"])
    except QueryError as error:
        # Elsewhere a server's own fault is more likely to be a passing one than its answer.
        if not error.is_users_fault and case["group"] != "differences":
            raise
        return {"error": error.name}


def drop_leftovers(session: Session, script: str) -> None:
    """Drops what the script made in `memory`, so that the case can be recorded again."""
    if "CREATE" not in script.upper():
        return
    words = set(re.findall(r"\w+", script.lower())) - {"default", "information_schema"}
    for [schema] in session.execute("SHOW SCHEMAS FROM memory")["rows"]:
        if schema in words:
            session.execute(f"DROP SCHEMA memory.{schema} CASCADE")
    listing = "SELECT table_name, table_type FROM memory.information_schema.tables"
    for name, kind in session.execute(f"{listing} WHERE table_schema = 'default'")["rows"]:
        if name in words:
            session.execute(f"DROP {kind.split()[-1]} memory.default.{name}")


def answer(case: Json, server: str, plans: Path | None) -> Json:
    session = Session(server)
    for sql in case.get("setup", []):
        session.execute(sql)
    if case["kind"] == "result":
        return result(session, case)
    text = session.value(f"EXPLAIN {case['sql']}")
    if plans:
        (plans / f"{case['id']}.txt").write_text(text, encoding="utf-8")
    if case["kind"] == "explain":
        return {"text": text}
    plan = JsonPlan(json.loads(session.value(f"EXPLAIN (FORMAT JSON) {case['sql']}")))
    if "TableCommit[" in text:
        # joinlab plans a write only as far as the rows that go to the writer.
        return {"joins": plan.joins()}
    return {"joins": plan.joins(), "outline": outline(text)}


def record(file: Path, server: str, again: bool, plans: Path | None) -> bool:
    """Fills in the file's cases, and says whether Trino answered them all."""
    release = int(Session(server).value("SELECT version()"))

    def fill_in(case: Json) -> bool:
        try:
            case.update(release=release, expect=answer(case, server, plans))
        except (QueryError, OSError) as error:
            print(f"{case['id']}: not recorded: {error}", file=sys.stderr)
            return False
        finally:
            drop_leftovers(Session(server), " ".join([*case.get("setup", []), case["sql"]]))
        return True

    lines = file.read_text(encoding="utf-8-sig").splitlines()
    cases = [json.loads(line) for line in lines if line.strip()]
    with ThreadPoolExecutor(STATEMENTS_AT_ONCE) as pool:
        answered = list(pool.map(fill_in, [c for c in cases if again or "expect" not in c]))
    text = "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases)
    file.write_text(text, encoding="utf-8")
    return all(answered)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--server", default=SERVER, help="default: $JOINLAB_TRINO, or port 8080")
    parser.add_argument("--all", action="store_true", help="record every case again")
    parser.add_argument("--plans", type=Path, metavar="DIR", help="also save each EXPLAIN there")
    arguments = parser.parse_args()
    if arguments.plans:
        arguments.plans.mkdir(parents=True, exist_ok=True)
    try:
        complete = [
            record(file, arguments.server, arguments.all, arguments.plans)
            for file in arguments.files
        ]
    except OSError as error:
        sys.exit(str(error))
    sys.exit(not all(complete))


if __name__ == "__main__":
    main()
