#!/usr/bin/env python3
"""Fit the time model's costs to tests/data/times.jsonl, and write src/profile/costs.tsv.

Only the cases of the group "fit" are used, so that those of "check" can test the result. Each kind
of work is fitted by itself, to the rows and bytes that Trino counted for its operators.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ask_trino import Json
from record_times import CASES

COSTS = Path(__file__).resolve().parent.parent / "src/profile/costs.tsv"
ROWS_IN, BYTES_IN, ROWS_OUT, BYTES_OUT, CPU = range(5)
SCANS = ("TableScanOperator", "ScanFilterAndProjectOperator")

# Each kind of work, with Trino's operators that do it and the amounts that it is paid by.
WORK = {
    "read": (SCANS, (ROWS_IN, BYTES_IN)),
    "generate": ((), (ROWS_IN,)),
    "compute": (("FilterAndProjectOperator",), (ROWS_IN,)),
    "build": (("HashBuilderOperator",), (ROWS_IN, BYTES_IN)),
    "probe": (("LookupJoinOperator",), (ROWS_IN, ROWS_OUT, BYTES_OUT)),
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
# The columns of each TPC-H table, by its rows at the recorded scale.
COLUMNS = {6001215: 16, 1500000: 9, 800000: 5, 200000: 9, 150000: 8, 10000: 7, 25: 4}


def samples(case: Json) -> Iterator[tuple[str, list[float]]]:
    """Each operator's kind of work and its figures."""
    for operators in case["trino"].values():
        named = [(name.split()[0], list(figures)) for name, figures in operators.items()]
        pairs = [figures for name, figures in named if name == "NestedLoopJoinOperator"]
        for name, figures in list(named):
            # The cost of a pair includes the filter that tests it.
            tested = [pair for pair in pairs if pair[ROWS_OUT] == figures[ROWS_IN]]
            if name == "FilterAndProjectOperator" and tested:
                tested[0][CPU] += figures[CPU]
                named.remove((name, figures))
        for name, figures in named:
            if name in SCANS and case["tables"] == "generated":
                yield "generate", [figures[ROWS_IN] * COLUMNS[int(figures[ROWS_IN])], *figures[1:]]
            elif name in WORK_OF:
                yield WORK_OF[name], figures


def fit(amounts: list[list[float]], times: list[float]) -> list[float]:
    """The costs, none negative, under which these times are the likeliest Poisson counts.

    Least squares would heed only the largest operators, and relative errors only the smallest.
    """
    totals = [sum(column) for column in zip(*amounts, strict=True)]
    costs = [sum(times) / len(totals) / total for total in totals]
    for _ in range(2000):
        predicted = [sum(c * a for c, a in zip(costs, row, strict=True)) for row in amounts]
        ratios = [time / guess for time, guess in zip(times, predicted, strict=True)]
        for at, total in enumerate(totals):
            costs[at] *= sum(row[at] * r for row, r in zip(amounts, ratios, strict=True)) / total
    return costs


def main() -> None:
    observed: dict[str, list[list[float]]] = defaultdict(list)
    for case in map(json.loads, CASES.read_text().splitlines()):
        if case["group"] == "fit":
            for work, figures in samples(case):
                observed[work].append(figures)
    lines = [
        "# Written by tools/fit_costs.py. Nanoseconds of CPU for each:",
        "# work\trow in\tbyte in\trow out\tbyte out",
    ]
    for work, (_, paid_by) in WORK.items():
        # The last amount is for what an operator costs to start. It keeps that out of the other
        # costs, and is then dropped: it is the same for any plan, and lost in a large query.
        amounts = [[*(figures[at] for at in paid_by), 1.0] for figures in observed[work]]
        times = [figures[CPU] * 1e6 for figures in observed[work]]
        costs = dict(zip(paid_by, fit(amounts, times), strict=False))
        lines.append("\t".join([work, *(f"{costs.get(at, 0):.2f}" for at in range(CPU))]))
    COSTS.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
