"""Delta Lake and Iceberg: scans against their own Parquet files, and opening a large table against other readers."""

import shutil
from pathlib import Path

import beacondb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable

from bench import rows
from bench.report import add_comparison, add_row, start_table
from bench.suites import DATA
from bench.timing import best_seconds, first_value, time_beacon, warm_seconds

FOLDER = DATA / "lake"
COMMITS, FILES_A_COMMIT, ROWS_A_FILE = 100, 100, 10
CONDITIONS = {"one partition": "day = 5077", "statistics": "id >= 50770 AND id < 50780"}


def write_tables() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    catalog = SqlCatalog("bench", uri=f"sqlite:///{FOLDER}/catalog", warehouse=FOLDER.as_uri())
    catalog.create_namespace("iceberg")
    casts = pq.read_table(DATA / "rows/a.parquet").drop_columns("time")
    table = catalog.create_table("iceberg.casts", casts.schema)
    for start in range(0, len(casts), len(casts) // 20):
        write_deltalake(FOLDER / "delta/casts", casts.slice(start, len(casts) // 20), mode="append")
        table.append(casts.slice(start, len(casts) // 20))

    table = catalog.create_table("iceberg.many", pa.schema({"id": pa.int64(), "day": pa.int64(), "temp": pa.float64()}))
    table.update_spec().add_identity("day").commit()
    for ids in np.arange(COMMITS * FILES_A_COMMIT * ROWS_A_FILE).reshape(COMMITS, -1):
        part = pa.table({"id": ids, "day": ids // ROWS_A_FILE, "temp": np.sin(ids)})
        write_deltalake(FOLDER / "delta/many", part, mode="append", partition_by=["day"])
        table.append(part)
    shutil.copytree(FOLDER / "delta/many", FOLDER / "delta/unchecked", ignore=shutil.ignore_patterns("*checkpoint*"))
    DeltaTable(FOLDER / "delta/many").create_checkpoint()
    (FOLDER / "finished").touch()


def time_scans(repeat: int) -> None:
    start_table("Lake tables against their own Parquet files", "ms", "Table", "`read_parquet`", "Ratio")
    for kind, files in {"delta": "*.parquet", "iceberg": "data/*.parquet"}.items():
        sources = f"read_{kind}('lake/{kind}/casts')", f"read_parquet('lake/{kind}/casts/{files}')"
        for question, sql in rows.QUESTIONS.items():
            table, plain = np.min([[warm_seconds(sql.format(one), 2) for one in sources] for _ in range(repeat)], 0)
            add_row(f"{kind}, {question}", f"{table * 1000:.0f}", f"{plain * 1000:.0f}", f"{table / plain:.2f}")


def ask_library(kind: str, folder: Path, condition: str) -> float:
    if kind == "delta":
        reader = QueryBuilder().register("t", DeltaTable(folder)).execute(f"SELECT sum(temp) FROM t WHERE {condition}")
        return float(pa.table(reader.read_all())[0][0].as_py())
    table = StaticTable.from_metadata(str(max(folder.glob("metadata/*.metadata.json"))))
    return float(pc.sum(table.scan(condition, ("temp",)).to_arrow()["temp"]).as_py())


def time_opening(title: str, table: str, condition: str, repeat: int) -> None:
    kind = table.partition("/")[0]
    sql = f"SELECT sum(temp) FROM read_{kind}('lake/{table}') WHERE {condition}"
    ours, answer = time_beacon(sql, repeat)
    original = beacondb.connect(":memory:", datasets=str(DATA))
    peers = {
        "deltalake" if kind == "delta" else "pyiceberg": lambda: ask_library(kind, FOLDER / table, condition),
        "beacondb": lambda: first_value(original, sql),
    }
    add_comparison(
        f"lake: {title}", ours, {name: best_seconds(ask, answer.total, repeat) for name, ask in peers.items()}
    )


def main(repeat: int) -> None:
    if not (DATA / "rows").exists():
        rows.write_samples()
    if not (FOLDER / "finished").exists():
        write_tables()
    time_scans(repeat)
    tables = {"Delta checkpoint": "delta/many", "Delta, 100 commits": "delta/unchecked", "Iceberg": "iceberg/many"}
    for title, table in tables.items():
        for way, condition in CONDITIONS.items():
            time_opening(f"{title}, by {way}", table, condition, repeat)
