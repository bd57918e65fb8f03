#!/usr/bin/env python3
"""Record the CPU time of each of Trino's operators for the queries in tests/data/times.jsonl.

The server needs four workers, and the catalogs tpch and hive. Every query is run several times
under each distribution, and an operator keeps its least time: the first runs are slow because Java
is still compiling, and any run may be disturbed by other work on the host.
"""

import argparse
import csv
import json
from collections import defaultdict
from pathlib import Path

from ask_trino import SERVER, Json, Session
from record_calibration import RecordingSession, size

CASES = Path(__file__).resolve().parent.parent / "tests/data/times.jsonl"
STATISTICS = CASES.with_suffix("")
SCALE = "sf1"
TABLES = ("customer", "lineitem", "nation", "orders", "part", "partsupp", "supplier")
SMALL_TABLES = {"customer": "custkey", "part": "partkey", "supplier": "suppkey"}
# The joins stay as written and no row is dropped early, so that joinlab moves the same rows.
PROPERTIES = {"join_reordering_strategy": "NONE", "enable_dynamic_filtering": "false"}
MILLISECONDS = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3, "m": 6e4}


def milliseconds(text: str) -> float:
    number = text.rstrip("nums")
    return float(number) * MILLISECONDS[text[len(number) :]]


def write_files(server: str, schema: str) -> None:
    session = Session(server, properties={"scale_writers": "false"})
    session.execute(f"CREATE SCHEMA IF NOT EXISTS hive.{schema}")
    for table in TABLES:
        source, copy = f"tpch.{SCALE}.{table}", f"hive.{schema}.{table}"
        session.execute(f"DROP TABLE IF EXISTS {copy}")
        # A table in one file would be read, and broadcast to, by one worker. A large table gets a
        # file from each writer, and a small one is written a quarter at a time.
        key = SMALL_TABLES.get(table)
        quarters = [f"{key} % 4 = {quarter}" for quarter in range(4)] if key else ["true"]
        session.execute(f"CREATE TABLE {copy} AS TABLE {source} WITH NO DATA")
        for quarter in quarters:
            session.execute(f"INSERT INTO {copy} SELECT * FROM {source} WHERE {quarter}")
        if key:
            session.execute(f"ANALYZE {copy}")
        save_statistics(session, copy, STATISTICS / f"{table}.csv")


def save_statistics(session: Session, table: str, path: Path) -> None:
    """As IMPORT TABLE reads them, so that the test can forecast the queries without the rows."""
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="") as file:
        for statement in ("DESCRIBE", "SHOW STATS FOR"):
            answer = session.execute(f"{statement} {table}")
            rows = [answer["columns"], *answer["rows"]]
            csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)


def operators(record: Json) -> dict[str, list[float]]:
    """For each operator of each plan node: rows and bytes in, rows and bytes out, and CPU ms."""
    found: dict[str, list[float]] = defaultdict(lambda: [0, 0, 0, 0, 0])
    for it in record["queryStats"]["operatorSummaries"]:
        figures = [
            it["inputPositions"],
            size(it["inputDataSize"]),
            it["outputPositions"],
            size(it["outputDataSize"]),
            sum(milliseconds(it[part]) for part in ("addInputCpu", "getOutputCpu", "finishCpu")),
        ]
        name = f"{it['operatorType']} {it['stageId']}.{it['planNodeId']}"
        found[name] = [sum(pair) for pair in zip(found[name], figures, strict=True)]
    return found


def run(server: str, schema: str, case: Json, distribution: str) -> dict[str, list[float]]:
    place = ("hive", schema) if case["tables"] == "files" else ("tpch", SCALE)
    properties = PROPERTIES | {"join_distribution_type": distribution}
    session = RecordingSession(server, *place, properties)
    session.execute(case["sql"])
    return operators(session.record())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", default=SERVER, help="default: $JOINLAB_TRINO, or port 8080")
    parser.add_argument("--schema", default="times", help="where in hive the tables are written")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each query; default: 3")
    parser.add_argument("--keep", action="store_true", help="add rounds to those recorded")
    arguments = parser.parse_args()
    write_files(arguments.server, arguments.schema)
    release = int(Session(arguments.server).value("SELECT version()"))
    cases = [json.loads(line) for line in CASES.read_text().splitlines()]
    for case in cases:
        case["release"] = release
        if not arguments.keep or "trino" not in case:
            case["trino"] = {"BROADCAST": {}, "PARTITIONED": {}}
    for _ in range(arguments.rounds):
        for case in cases:
            for distribution, least in case["trino"].items():
                measured = run(arguments.server, arguments.schema, case, distribution)
                for name, (*amounts, cpu) in measured.items():
                    if name not in least or cpu < least[name][-1]:
                        least[name] = [*amounts, round(cpu, 2)]
                total = sum(figures[-1] for figures in measured.values())
                print(f"{case['name']}, {case['tables']}, {distribution}: {total:.0f}", flush=True)
            CASES.write_text("".join(json.dumps(it) + "\n" for it in cases))


if __name__ == "__main__":
    main()
