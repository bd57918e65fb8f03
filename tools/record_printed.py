#!/usr/bin/env python3
"""Save what a real Trino prints for the lessons' failures, as the inputs of DIAGNOSE's tests.

The server needs four workers, and the catalogs tpch and hive.
"""

import argparse
import json
from pathlib import Path
from typing import Any

from ask_trino import SERVER, QueryError, Session
from record_calibration import RecordingSession

FOLDER = Path(__file__).resolve().parent.parent / "tests/data/printed"
AS_WRITTEN = {"join_reordering_strategy": "NONE", "join_distribution_type": "PARTITIONED"}
BROADCAST = {"join_distribution_type": "BROADCAST", "join_reordering_strategy": "NONE"}

LESSON = (
    "SELECT max(c.name), max(c.comment) "
    "FROM tpch.tiny.orders o JOIN tpch.sf1.customer c ON o.custkey = c.custkey"
)
SKEWED = (
    "SELECT max(c.name) FROM (SELECT IF(orderkey % 3 = 0, custkey) AS custkey FROM orders) o "
    "LEFT JOIN customer c ON o.custkey = c.custkey"
)
STALE = "SELECT max(b.name) FROM tpch.tiny.orders o JOIN buyers b ON o.custkey = b.custkey"
LARGER_BUILDS = "SELECT max(o.clerk) FROM customer c JOIN orders o ON o.custkey = c.custkey"
NO_KEY = (
    "SELECT count(*) FROM customer c JOIN supplier s "
    "ON c.custkey = s.suppkey OR c.nationkey = s.nationkey"
)
NOT_IN = "SELECT count(*) FROM customer WHERE custkey NOT IN (SELECT custkey FROM orders)"

# The parts of a record that are large, or that name the host.
BULKY = {"metrics", "connectorMetrics", "pipelineMetrics", "outputBuffers", "drivers", "root"}
BULKY |= {"statsAndCosts", "stack", "self", "info", "optimizerRulesSummaries", "cause"}


def slimmed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: slimmed(inner) for key, inner in value.items() if key not in BULKY}
    return [slimmed(inner) for inner in value] if isinstance(value, list) else value


def save(name: str, text: str) -> None:
    (FOLDER / name).write_text(text.rstrip() + "\n")


def save_record(name: str, session: RecordingSession, sql: str) -> None:
    """Also saves the error as the Trino CLI prints it, if the query fails."""
    try:
        session.execute(sql)
    except QueryError as error:
        message = str(error).removeprefix(f"{error.name}: ")
        save(f"{name}-error.txt", f"Query {session.query_id} failed: {message}")
    save(f"{name}-record.json", json.dumps(slimmed(session.record()), separators=(",", ":")))


def with_stale_buyers(server: str, schema: str) -> Session:
    """The table has 10 rows by its statistics, and 1,500 in its files."""
    session = Session(server, "hive", schema)
    session.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
    session.execute("DROP TABLE IF EXISTS buyers")
    session.execute("DROP TABLE IF EXISTS writer")
    source = "SELECT custkey, name FROM tpch.tiny.customer WHERE custkey"
    session.execute(f"CREATE TABLE writer AS {source} <= 10")
    folder = session.value('SELECT min("$path") FROM writer').rsplit("/", 1)[0]
    columns = "(custkey bigint, name varchar(25))"
    session.execute(f"CREATE TABLE buyers {columns} WITH (external_location = '{folder}')")
    session.execute("ANALYZE buyers")
    session.execute(f"INSERT INTO writer {source} > 10")
    return session


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", default=SERVER, help="default: $JOINLAB_TRINO, or port 8080")
    parser.add_argument("--schema", default="printed", help="where in hive tables are written")
    arguments = parser.parse_args()
    FOLDER.mkdir(exist_ok=True)

    def session(properties: dict[str, str]) -> RecordingSession:
        return RecordingSession(arguments.server, properties=dict(properties))

    save("broadcast-explain.txt", session(BROADCAST).value(f"EXPLAIN {LESSON}"))
    save("broadcast-explain.json", session(BROADCAST).value(f"EXPLAIN (FORMAT JSON) {LESSON}"))
    save_record("broadcast", session(BROADCAST | {"query_max_memory_per_node": "16MB"}), LESSON)
    save_record("skew", session(AS_WRITTEN), SKEWED)
    for name, sql in [("skew", SKEWED), ("larger-builds", LARGER_BUILDS), ("not-in", NOT_IN)]:
        save(f"{name}-analyze.txt", session(AS_WRITTEN).value(f"EXPLAIN ANALYZE {sql}"))
    save("no-key-explain.txt", session({}).value(f"EXPLAIN {NO_KEY}"))
    stale = with_stale_buyers(arguments.server, arguments.schema)
    save("stale-analyze.txt", stale.value(f"EXPLAIN ANALYZE {STALE}"))


if __name__ == "__main__":
    main()
