#!/usr/bin/env python3
"""Fit the time model's costs to tests/data/times.jsonl, and write src/profile/costs.tsv.

Only the cases of the group "fit" are used, so that those of "check" can test the result. Each kind
of work is fitted by itself, to the rows and bytes that Trino counted for its operators.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ask_trino import Json
from record_times import CASES

COSTS = Path(__file__).resolve().parent.parent / "src/profile/costs.tsv"
ROWS_IN, BYTES_IN, ROWS_OUT, BYTES_OUT, MISSES, CPU = range(6)
WORKERS = 4
# As in src/profile/time.rs: half of the look-ups in a table of this many rows miss the cache.
HALF_CACHED_ROWS = 400_000
SCANS = ("TableScanOperator", "ScanFilterAndProjectOperator")

# Each kind of work, with Trino's operators that do it and the amounts that it is paid by.
WORK = {
    "read": (SCANS, (ROWS_IN, BYTES_IN)),
    "generate": ((), (ROWS_IN,)),
    "compute": (("FilterAndProjectOperator",), (ROWS_IN,)),
    "build": (("HashBuilderOperator",), (ROWS_IN, BYTES_IN, MISSES)),
    "probe": (("LookupJoinOperator",), (ROWS_IN, ROWS_OUT, BYTES_OUT, MISSES)),
    "build_set": (("SetBuilderOperator",), (ROWS_IN,)),
    "probe_set": (("HashSemiJoinOperator",), (ROWS_IN,)),
    "pair": (("NestedLoopJoinOperator",), (ROWS_OUT,)),
    "group": (("HashAggregationOperator",), (ROWS_IN, BYTES_IN, ROWS_OUT)),
    "total": (("AggregationOperator",), (ROWS_IN, BYTES_IN)),
    "sort": (("OrderByOperator",), (ROWS_IN,)),
    "top_n": (("TopNOperator",), (ROWS_IN,)),
    "window": (("WindowOperator",), (ROWS_IN,)),
    "partition": (("PartitionedOutputOperator",), (ROWS_IN, BYTES_IN)),
    "send": (("TaskOutputOperator",), (BYTES_IN,)),
    "receive": (("ExchangeOperator", "MergeOperator"), (BYTES_IN,)),
    "pass_locally": (("LocalExchangeSinkOperator",), (ROWS_IN, BYTES_IN)),
}
WORK_OF = {operator: work for work, (operators, _) in WORK.items() for operator in operators}


def with_misses(name: str, operators: dict[str, list[float]]) -> list[float]:
    """An operator's figures, and its rows that miss the cache in the table of its plan node."""
    *amounts, cpu = operators[name]
    rows = operators.get(f"HashBuilderOperator {name.split()[1]}", [0])[ROWS_IN] / WORKERS
    share = rows / (rows + HALF_CACHED_ROWS)
    return [*amounts, share * (amounts[ROWS_IN] + amounts[ROWS_OUT]), cpu]


def samples(case: Json) -> Iterator[tuple[str, list[float]]]:
    """Each operator's kind of work and its figures."""
    for operators in case["trino"].values():
        named = [(name.split()[0], with_misses(name, operators)) for name in operators]
        pairs = [figures for name, figures in named if name == "NestedLoopJoinOperator"]
        for name, figures in list(named):
            # The cost of a pair includes the filter that tests it.
            tested = [pair for pair in pairs if pair[ROWS_OUT] == figures[ROWS_IN]]
            if name == "FilterAndProjectOperator" and tested:
                tested[0][CPU] += figures[CPU]
                named.remove((name, figures))
        for name, figures in named:
            if name in SCANS and case["tables"] == "generated":
                yield "generate", figures
            elif name in WORK_OF:
                yield WORK_OF[name], figures


def fit(amounts: list[list[float]], times: list[float]) -> list[float]:
    """The costs, none negative, with the least relative error.

    Least squares would heed only the largest operators. So that the smallest do not rule instead,
    an operator counts as if it had taken a tenth of a second more.
    """
    columns = list(zip(*amounts, strict=True))
    costs = [sum(times) / len(columns) / sum(column) for column in columns]
    for _ in range(2000):
        predicted = [dot(costs, row) for row in amounts]
        weights = [1 / (guess + 1e8) for guess in predicted]
        errors = [w * t / guess for w, t, guess in zip(weights, times, predicted, strict=True)]
        for at, column in enumerate(columns):
            costs[at] *= dot(column, errors) / dot(column, weights)
    return costs


def dot(a: Sequence[float], b: Sequence[float]) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True))


def main() -> None:
    observed: dict[str, list[list[float]]] = defaultdict(list)
    for case in map(json.loads, CASES.read_text().splitlines()):
        if case["group"] == "fit":
            for work, figures in samples(case):
                observed[work].append(figures)
    lines = [
        "# Written by tools/fit_costs.py. Nanoseconds of CPU for each:",
        "# work\trow in\tbyte in\trow out\tbyte out\tmiss",
    ]
    for work, (_, paid_by) in WORK.items():
        working = [figures for figures in observed[work] if any(figures[at] for at in paid_by)]
        amounts = [[figures[at] for at in paid_by] for figures in working]
        times = [figures[CPU] * 1e6 for figures in working]
        costs = dict(zip(paid_by, fit(amounts, times), strict=True))
        lines.append("\t".join([work, *(f"{costs.get(at, 0):.2f}" for at in range(CPU))]))
    COSTS.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
