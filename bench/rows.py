"""Row formats against plain DuckDB and the original, and exports."""

import os
import shutil
import sys
from collections.abc import Callable
from functools import partial

import beacondb
import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from bench.suites import DATA
from bench.timing import print_header, print_row, run_beacon, seconds_of, warm_seconds

ROWS = 10_000_000
LEVELS = 200
ODV_VARIABLES = [
    ("Meta", "Cruise", "INDEXED_TEXT"),
    ("Meta", "Station", "INDEXED_TEXT"),
    ("Meta", "Type", "TEXT:2"),
    ("Meta", "Longitude [degrees_east]", "DOUBLE"),
    ("Meta", "Latitude [degrees_north]", "DOUBLE"),
    ("Data", "depth [m]", "FLOAT"),
    ("Data", "temp [degC]", "DOUBLE"),
    ("Data", "psal", "DOUBLE"),
]
QUESTIONS = {
    "filtered mean": "SELECT avg(temp) FROM {} WHERE depth < 500",
    "five columns": 'SELECT avg(temp) + avg(psal) + avg(depth) + max("Latitude") + length(max("Cruise")) FROM {}',
}


def odv_header() -> str:
    lines = []
    for kind, label, value_type in ODV_VARIABLES:
        meta, data = ('var_type="METABASIC" ', "") if kind == "Meta" else ("", 'is_primary_variable="F" ')
        facts = f'{meta}value_type="{value_type}" qf_schema="ODV" significant_digits="3" {data}comment=""'
        lines.append(f'//<{kind}Variable>label="{label}" {facts}</{kind}Variable>')
    labels = [label for _, label, _ in ODV_VARIABLES]
    labels.insert(3, "yyyy-mm-ddThh:mm:ss.sss")
    return "\n".join([*lines, "\t".join(labels), ""])


def write_samples() -> None:
    rng = np.random.default_rng(0)
    station = np.arange(ROWS) // LEVELS
    table = pa.table(
        {
            "Cruise": pa.array(np.char.add("cruise", (station // 100).astype(str))),
            "Station": station,
            "Type": pa.repeat("C", ROWS),
            "time": (station * 3_600_000).astype("datetime64[ms]"),
            "Longitude": rng.uniform(-180, 180, ROWS // LEVELS).round(4)[station],
            "Latitude": rng.uniform(-80, 80, ROWS // LEVELS).round(4)[station],
            "depth": (np.arange(ROWS) % LEVELS * 5.5).astype("f4"),
            "temp": rng.normal(10, 3, ROWS).round(3),
            "psal": rng.normal(35, 1, ROWS).round(3),
        }
    )
    folder = DATA / "unfinished"
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "parts").mkdir(parents=True)
    pq.write_table(table, folder / "a.parquet", row_group_size=250_000)
    for part in range(200):
        pq.write_table(table.slice(part * ROWS // 200, ROWS // 200), folder / f"parts/{part}.parquet")
    pyarrow.csv.write_csv(table, folder / "a.csv", pyarrow.csv.WriteOptions(quoting_style="none"))
    with pa.ipc.new_file(folder / "a.arrow", table.schema) as writer:
        writer.write_table(table, 65536)
    with (folder / "a.txt").open("wb") as file:
        file.write(odv_header().encode())
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
        pyarrow.csv.write_csv(table.slice(0, ROWS // 4), file, options)
    folder.rename(DATA / "rows")
    os.sync()


def compare(title: str, sql: str, ask_peer: Callable[[str], float], repeat: int) -> None:
    expected = float(run_beacon(sql)[0].split()[-1])
    if not np.isclose(answer := ask_peer(sql), expected, rtol=1e-6):
        sys.exit(f"a peer's answer is {answer}, but ours is {expected}")
    # In turns, so that a slow spell of the machine meets both.
    turns = [(warm_seconds(sql, 2), min(seconds_of(lambda: ask_peer(sql)) for _ in range(2))) for _ in range(repeat)]
    ours, theirs = np.min(turns, 0)
    print_row(title, f"{ours * 1000:.0f}", f"{theirs * 1000:.0f}", f"{theirs / ours:.2f}x")


def time_scans(repeat: int) -> None:
    plain = duckdb.connect(config={"enable_external_file_cache": False})
    original = beacondb.connect(":memory:", datasets=str(DATA))
    peers: dict[str, tuple[Callable[[str], float], dict[str, str]]] = {
        "DuckDB": (
            lambda sql: float(plain.sql(sql.replace("'rows/", f"'{DATA}/rows/")).fetchall()[0][0]),
            {
                "Parquet": "read_parquet('rows/a.parquet')",
                "200 Parquet files": "read_parquet('rows/parts/*.parquet')",
                "CSV": "read_csv('rows/a.csv')",
            },
        ),
        "beacondb": (
            lambda sql: float(original.sql(sql).fetchall()[0][0]),
            {"ODV": "read_odv_ascii('rows/a.txt')", "Arrow": "read_arrow('rows/a.arrow')"},
        ),
    }
    for peer, (ask, sources) in peers.items():
        print_header(f"Row formats against {peer}", "ms, warm", "Beacon", peer, "Lead")
        for name, source in sources.items():
            for question, sql in QUESTIONS.items():
                compare(f"{name}, {question}", sql.format(source), ask, repeat)


def time_exports(repeat: int) -> None:
    (DATA / "out").mkdir(exist_ok=True)
    original = beacondb.connect(":memory:", datasets=str(DATA))
    print_header("NetCDF export of 10M rows", "ms, warm", "Beacon", "beacondb", "Lead")
    for title, text in ("6 columns", ""), ("with text", ', "Cruise"'):
        sql = f'SELECT time, "Longitude", "Latitude", depth, temp, psal{text} FROM read_parquet(\'rows/a.parquet\')'
        copy = f"COPY ({sql}) TO 'out/a.nc' STORED AS NETCDF"
        ours = warm_seconds(copy, repeat)
        theirs = min(seconds_of(partial(original.sql(sql).to_netcdf, str(DATA / "out/b.nc"))) for _ in range(2))
        print_row(title, f"{ours * 1000:.0f}", f"{theirs * 1000:.0f}", f"{theirs / ours:.1f}x")

    print_header("Exports of 100M rows", "Format", "Seconds", "Peak MB")
    rows = "SELECT n // 10000 AS y, n % 10000 AS x, random()::FLOAT AS v FROM range(100000000) t(n)"
    for options in [
        "netcdf",
        "netcdf, DIMENSIONS ['y', 'x']",
        "zarr, DIMENSIONS ['y', 'x']",
        "parquet",
        "arrow",
        "csv",
    ]:
        shutil.rmtree(DATA / "out")
        (DATA / "out").mkdir()
        _, seconds, peak_mb = run_beacon(f"COPY ({rows}) TO 'out/big' (FORMAT {options})")
        print_row(options, f"{seconds:.1f}", f"{peak_mb:.0f}")
    shutil.rmtree(DATA / "out")


def main(repeat: int) -> None:
    if not (DATA / "rows").exists():
        write_samples()
    time_scans(repeat)
    time_exports(repeat)
