"""joinlab and the engines that it is timed beside, each holding the same TPC-H tables in memory."""

import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import datafusion
import duckdb
import polars

TARGET = Path(__file__).parent.parent / "target"
TABLES = ["region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"]

Rows = Sequence[Sequence[object]]
Engine = Callable[[str], Rows]


def load_tables(scale: float, queries: Iterable[str]) -> dict[str, polars.DataFrame]:
    """The tables and columns that the queries name, with Trino's column names and doubles."""
    words = {word for sql in queries for word in re.findall(r"\w+", sql)}
    folder = TARGET / f"tpch-sf{scale:g}"
    if not all((folder / f"{table}.parquet").exists() for table in TABLES):
        generator = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([generator, "parquet", f"-s{scale}", f"--output-dir={folder}"], check=True)

    def load(table: str) -> polars.DataFrame:
        frame = polars.scan_parquet(folder / f"{table}.parquet")
        frame = frame.rename(lambda name: name.split("_", 1)[1])
        frame = frame.select(name for name in frame.collect_schema() if name in words)
        return frame.with_columns(polars.selectors.decimal().cast(polars.Float64)).collect()

    return {table: load(table) for table in TABLES if table in words}


class Joinlab:
    """The release binary, driven through a pipe."""

    def __init__(self, scale: float) -> None:
        self.process = subprocess.Popen(
            [TARGET / "release/joinlab", f"--scale={scale:g}", "--output-format=JSON"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def __call__(self, sql: str) -> Rows:
        def values(pairs: list[tuple[str, object]]) -> list[object]:
            return [value for _, value in pairs]

        return [json.loads(line, object_pairs_hook=values) for line in self.lines(sql)]

    def lines(self, sql: str) -> list[str]:
        """The answer as it is printed. Timing this leaves out Python's JSON parser."""
        assert self.process.stdin and self.process.stdout
        print(f"{sql};\nSELECT 1 AS end_of_answer;", file=self.process.stdin, flush=True)
        lines: list[str] = []
        for line in self.process.stdout:
            if "end_of_answer" in line:
                return lines
            lines.append(line)
        sys.exit(f"joinlab failed on: {sql}")

    def peak_megabytes(self) -> float:
        """The most real memory that the process has used, as Linux reports it."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024


def start_duckdb(tables: dict[str, polars.DataFrame]) -> Engine:
    connection = duckdb.connect()
    for name, frame in tables.items():
        connection.from_arrow(frame.to_arrow()).create(name)
    return lambda sql: connection.execute(sql).fetchall()


def start_datafusion(tables: dict[str, polars.DataFrame]) -> Engine:
    context = datafusion.SessionContext()
    for name, frame in tables.items():
        batches = frame.to_arrow(compat_level=polars.CompatLevel.newest()).to_batches(8192)
        half = (len(batches) + 1) // 2
        context.register_record_batches(name, [batches[:half], batches[half:]])

    def run(sql: str) -> Rows:
        batches = context.sql(sql).collect()
        return [row for b in batches for row in zip(*(c.to_pylist() for c in b.columns))]

    return run


def start_polars(tables: dict[str, polars.DataFrame]) -> Engine:
    context = polars.SQLContext(tables)
    return lambda sql: context.execute(sql).collect().rows()


RIVALS = {"DuckDB": start_duckdb, "DataFusion": start_datafusion, "Polars": start_polars}
