"""Times joinlab beside DuckDB, DataFusion and Polars, and checks that the answers agree."""

import argparse
import json
import math
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from engines import RIVALS, TARGET, Engine, Joinlab, Rows, load_tables, start_duckdb

ROOT = Path(__file__).parent.parent
MODES = ["BROADCAST", "PARTITIONED"]
LESSON = (
    "SELECT count(*) AS n, sum(o.orderkey), max(c.name)"
    " FROM {0}orders o JOIN {1}customer c ON o.custkey = c.custkey"
)


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def median_of(runs: int, action: Callable[[], object]) -> float:
    action()
    return statistics.median(milliseconds(action) for _ in range(runs))


def medians_in_turn(runs: int, actions: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """In turn, so that a slow spell of the machine falls on all alike."""
    rounds = [{who: milliseconds(run) for who, run in actions.items()} for _ in range(runs)]
    return {who: statistics.median(each[who] for each in rounds) for who in actions}


def agree(ours: Rows, theirs: Rows) -> bool:
    """The same rows in any order, with numbers equal to nine digits."""

    def comparable(value: object) -> tuple[str, float]:
        text = str(value)
        is_number = re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?", text)
        return ("", float(text)) if is_number else (text, 0)

    left, right = (sorted([comparable(v) for v in row] for row in rows) for rows in (ours, theirs))
    return [len(row) for row in left] == [len(row) for row in right] and all(
        a == b and math.isclose(x, y, rel_tol=1e-9)
        for rows in zip(left, right)
        for (a, x), (b, y) in zip(*rows)
    )


def can_run(engine: Engine, sql: str, answer: Rows) -> str | None:
    """Why an engine's time for this query would not count, if it would not."""
    try:
        return None if agree(answer, engine(sql)) else "differs"
    except Exception:  # noqa: BLE001 (each engine has its own errors for SQL that it lacks)
        return "fails"


def race(
    queries: dict[str, str], modes: list[str], scale: float, runs: int, rivals: list[str]
) -> None:
    tables = load_tables(scale, queries.values())
    engines = {name: RIVALS[name](tables) for name in rivals}
    lab = Joinlab(scale)
    for name, frame in tables.items():
        lab(f"ANALYZE {name} WITH (columns = ARRAY{frame.columns})")
    del tables

    print("| Query | " + " | ".join([*modes, *engines]) + " |")
    print("|---|" + "--:|" * (len(modes) + len(engines)))
    ratios: dict[str, list[float]] = {name: [] for name in engines}
    for name, sql in queries.items():
        scripts = {m: f"SET SESSION join_distribution_type = '{m}';\n{sql}" for m in modes}
        answers = [lab(script) for script in scripts.values()]
        faults = {rival: can_run(engine, sql, answers[0]) for rival, engine in engines.items()}
        if faults.get("DuckDB") or not agree(answers[0], answers[-1]):
            sys.exit(f"{name}: the answers differ")
        actions: dict[str, Callable[[], object]]
        actions = {mode: partial(lab.lines, script) for mode, script in scripts.items()}
        actions |= {rival: partial(engines[rival], sql) for rival in engines if not faults[rival]}
        times = medians_in_turn(runs, actions)
        for rival in engines.keys() & times.keys():
            ratios[rival] += [times[mode] / times[rival] for mode in modes]
        cells = [faults.get(who) or f"{times[who]:.0f}" for who in [*modes, *engines]]
        print(f"| {name} | " + " | ".join(cells) + " |", flush=True)
    print()
    for rival, each in ratios.items():
        mean = statistics.geometric_mean(each)
        print(f"joinlab / {rival}: geometric mean {mean:.2f}, worst {max(each):.2f}")
    print(f"joinlab's peak memory: {lab.peak_megabytes():.0f}MB\n")


def join_queries() -> dict[str, str]:
    parts = re.split(r"^-- (.+)\n", (ROOT / "benches/joins.sql").read_text(), flags=re.MULTILINE)
    return {name: sql.strip().rstrip(";") for name, sql in zip(parts[1::2], parts[2::2])}


def tpch_queries() -> dict[str, str]:
    def recorded(name: str) -> dict[str, str]:
        cases = map(
            json.loads, (ROOT / f"tests/conformance/{name}/tpch.jsonl").read_text().splitlines()
        )
        return {c["id"]: c["sql"].replace("sf1.", "") for c in cases}

    # This Q15 sums decimals. With doubles, its test for equal sums depends on their order.
    return recorded("plan") | {"tpch-q15": recorded("result")["tpch-q15"]}


def first_analyze() -> float:
    """The session ends afterwards, so that the next does not run beside its memory."""
    lab = Joinlab(1)
    spent = milliseconds(partial(lab, "ANALYZE orders"))
    lab.process.communicate()
    return spent


def on_workers(counts: tuple[int, int], what: str, sql: str, mode: str, runs: int) -> None:
    labs = {str(count): Joinlab(1) for count in counts}
    for count, lab in labs.items():
        lab(f"SET SESSION join_distribution_type = '{mode}'; SET SESSION worker_count = {count}")
        lab(sql)
    times = medians_in_turn(runs, {count: partial(lab, sql) for count, lab in labs.items()})
    for count, lab in labs.items():
        print(
            f"{what}, {mode}, {count} workers: {times[count]:.1f} ms, {lab.peak_megabytes():.0f}MB"
        )


def simulation(runs: int) -> None:
    """What only joinlab does: starting, streaming a large table, many workers, ANALYZE."""
    streamed = LESSON.format("tpch.sf100.", "tpch.sf1.")
    explain = [str(TARGET / "release/joinlab"), "--execute", f"EXPLAIN {streamed}"]
    start = median_of(runs, partial(subprocess.run, explain, check=True, capture_output=True))
    print(f"Start-up and EXPLAIN: {start:.1f} ms")

    subprocess.run(["cargo", "bench", "--quiet", "--bench", "bare_loop"], cwd=ROOT, check=True)
    for mode in MODES:
        on_workers((4, 1), "sf100 orders", streamed, mode, runs)
    # These take milliseconds, so they get more runs.
    on_workers((4, 1000), "scale 1", LESSON.format("", ""), "PARTITIONED", 10 * runs)
    grouped = join_queries()["grouped by a build column"]
    on_workers((4, 1000), "scale 1, grouped", grouped, "PARTITIONED", 10 * runs)

    first = statistics.median(first_analyze() for _ in range(runs))
    lab = Joinlab(1)
    columns = [str(row[0]) for row in lab("DESCRIBE orders")]
    figures = ", ".join(f"approx_count_distinct({c}), min({c}), max({c})" for c in columns)
    summary = f"SELECT {figures} FROM orders"
    theirs = median_of(runs, partial(start_duckdb(load_tables(1, [summary])), summary))
    ours = median_of(runs, partial(lab, "ANALYZE orders"))
    print(f"ANALYZE orders: {ours:.0f} ms ({first:.0f} ms the first time); DuckDB {theirs:.0f} ms")

    lab("USE tpch.sf1")
    times = {n: median_of(runs, partial(lab, f"EXPLAIN {sql}")) for n, sql in planned().items()}
    clique = times.pop("clique")
    print(f"EXPLAIN: slowest TPC-H query {max(times.values()):.1f} ms, clique {clique:.0f} ms")


def planning(folder: Path, runs: int) -> None:
    """EXPLAIN of each query of a folder, on the tables in its `statistics` and eight workers."""
    lab = Joinlab(1)
    lab("CREATE SCHEMA saved; USE saved; SET SESSION worker_count = 8")
    for file in folder.glob("statistics/*.csv"):
        lab(f"IMPORT TABLE {file.stem} FROM '{file}'")
    queries = (file.read_text().strip().rstrip(";") for file in folder.glob("*.sql"))
    times = [median_of(runs, partial(lab.lines, f"EXPLAIN {sql}")) for sql in queries]
    median, slowest = statistics.median(times), max(times)
    print(f"EXPLAIN of {len(times)} queries: median {median:.1f} ms, slowest {slowest:.0f} ms")


def planned() -> dict[str, str]:
    """The TPC-H queries, and nine tables with every pair joined."""
    tables = ", ".join(f"customer c{n}" for n in range(9))
    pairs = [(a, b) for a in range(9) for b in range(a)]
    conditions = " AND ".join(f"c{a}.custkey = c{b}.custkey" for a, b in pairs)
    return tpch_queries() | {"clique": f"SELECT c0.name FROM {tables} WHERE {conditions}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", action="append", choices=["joins", "tpch", "simulation"])
    parser.add_argument("--rival", action="append", choices=list(RIVALS))
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--plan", type=Path, metavar="FOLDER", help=planning.__doc__)
    args = parser.parse_args()
    if args.plan:
        return planning(args.plan.resolve(), args.runs)
    suites = args.suite or ["joins", "tpch", "simulation"]
    rivals = args.rival or list(RIVALS)
    if "joins" in suites:
        race(join_queries(), MODES, args.scale, args.runs, rivals)
    if "tpch" in suites:
        race(tpch_queries(), ["AUTOMATIC"], args.scale, args.runs, rivals)
    if "simulation" in suites:
        simulation(args.runs)


if __name__ == "__main__":
    main()
