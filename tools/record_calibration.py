#!/usr/bin/env python3
"""Run the calibration's queries on a real Trino of four workers, and keep what it measured."""

import argparse
import json
import os
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ask_trino import SERVER, Json, Session

CASES = Path(__file__).resolve().parent.parent / "tests/data/calibration.jsonl"
RECEIVERS = ("ExchangeOperator", "MergeOperator")
BUILDERS = ("HashBuilderOperator", "SetBuilderOperator", "NestedLoopBuildOperator")


@dataclass
class RecordingSession(Session):
    """A session that can fetch the server's record of its last query."""

    query_id: str = ""

    def fetch(self, url: str, body: bytes | None, headers: dict[str, str]) -> Json:
        page = super().fetch(url, body, headers)
        self.query_id = page.get("id", self.query_id)
        return page

    def record(self) -> Json:
        """The record is complete a moment after the query has ended."""
        url = f"{self.server}/v1/query/{self.query_id}"
        while not (record := self.fetch(url, None, {"X-Trino-User": "joinlab"}))["finalQueryInfo"]:
            time.sleep(0.5)
        return record


def size(text: str) -> int:
    return int(text.removesuffix("B"))


def figures(record: Json) -> Json:
    """A worker's figure is the sum of its tasks' peaks, since a query's stages run at once."""
    peaks: Counter[str] = Counter()
    builds: Counter[str] = Counter()
    for stage in record["stages"]["stages"]:
        for task in stage["tasks"]:
            node = task["taskStatus"]["nodeId"]
            peaks[node] += size(task["stats"]["peakUserMemoryReservation"])
            for pipeline in task["stats"]["pipelines"]:
                for it in pipeline["operatorSummaries"]:
                    # An operator's peak is that of its fullest driver.
                    if it["operatorType"] in BUILDERS:
                        builds[node] += size(it["peakUserMemoryReservation"]) * it["totalDrivers"]
    operators = record["queryStats"]["operatorSummaries"]
    delivered = (it["outputDataSize"] for it in operators if it["operatorType"] in RECEIVERS)
    return {
        "rows": record["queryStats"]["outputPositions"],
        "network_bytes": sum(map(size, delivered)),
        "build_bytes": max(builds.values(), default=0),
        "peak_worker_bytes": max(peaks.values()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help="the groups to record; by default, all")
    parser.add_argument("--server", default=SERVER, help="default: $JOINLAB_TRINO, or port 8080")
    parser.add_argument("--missing", action="store_true", help="skip the cases that have figures")
    parser.add_argument("--records", type=Path, help="a directory for the server's whole records")
    parser.add_argument(
        "--cores",
        type=int,
        default=os.cpu_count(),
        help="of a worker, which has as many threads and splits of a table; default: this host's",
    )
    arguments = parser.parse_args()
    workers = "FROM system.runtime.nodes WHERE NOT coordinator"
    asked = Session(arguments.server).execute(f"SELECT CAST(version() AS int), count(*) {workers}")
    [[release, count]] = asked["rows"]
    if count != 4:
        parser.error(f"the server has {count} workers, and the calibration is of 4")
    cases = [json.loads(line) for line in CASES.read_text().splitlines()]
    for case in cases:
        is_chosen = not arguments.groups or case["group"] in arguments.groups
        if not is_chosen or (arguments.missing and "trino" in case):
            continue
        session = RecordingSession(arguments.server)
        session.properties["task_concurrency"] = str(arguments.cores)
        case |= {"release": release, "task_concurrency": arguments.cores}
        for statement in [*case["setup"], case["sql"]]:
            session.execute(statement)
        record = session.record()
        case["trino"] = figures(record)
        print(case["name"], case["trino"], flush=True)
        CASES.write_text("".join(json.dumps(it) + "\n" for it in cases))
        if arguments.records:
            (arguments.records / f"{case['name']}.json").write_text(json.dumps(record))


if __name__ == "__main__":
    main()
