"""Row formats against plain DuckDB and the original, and exports."""

import os
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import beacondb
import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from bench.limit import whole_file_seconds
from bench.report import add_comparison, add_row, start_table
from bench.suites import DATA
from bench.timing import Timing, best, best_seconds, first_value, run_beacon, time_beacon, warm_seconds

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


def compare(title: str, sql: str, peer: str, ask: Callable[[str], float], limit: float | None, repeat: int) -> None:
    timing, answer = time_beacon(sql, 1)
    # In turns, so that a slow spell of the machine meets both.
    turns = [(warm_seconds(sql, 2), best_seconds(lambda: ask(sql), answer.total, 2)) for _ in range(repeat)]
    ours, theirs = np.min(turns, 0)
    add_comparison(f"rows: {title}", replace(timing, warm=ours), {peer: theirs}, limit)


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
            lambda sql: first_value(original, sql),
            {"ODV": "read_odv_ascii('rows/a.txt')", "Arrow": "read_arrow('rows/a.arrow')"},
        ),
    }
    texts = {"CSV": DATA / "rows/a.csv", "ODV": DATA / "rows/a.txt"}
    for peer, (ask, sources) in peers.items():
        for name, source in sources.items():
            limit = whole_file_seconds([texts[name]], repeat) if name in texts else None
            for question, sql in QUESTIONS.items():
                compare(f"{name}, {question}", sql.format(source), peer, ask, limit, repeat)


def time_exports(repeat: int) -> None:
    (DATA / "out").mkdir(exist_ok=True)
    original = beacondb.connect(":memory:", datasets=str(DATA))
    for title, text in ("six columns", ""), ("with text", ', "Cruise"'):
        sql = f'SELECT time, "Longitude", "Latitude", depth, temp, psal{text} FROM read_parquet(\'rows/a.parquet\')'
        copy = f"COPY ({sql}) TO 'out/a.nc' STORED AS NETCDF"
        _, command, peak_mb = run_beacon(copy)
        theirs = best(partial(original.sql(sql).to_netcdf, str(DATA / "out/b.nc")), 1)
        ours = Timing(warm_seconds(copy, repeat), peak_mb, command)
        add_comparison(f"rows: NetCDF export, {title}", ours, {"beacondb": theirs})

    start_table("Exports of 100M rows", "Format", "Seconds", "Peak MB")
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
        add_row(options, f"{seconds:.1f}", f"{peak_mb:.0f}")
    shutil.rmtree(DATA / "out")


def main(repeat: int) -> None:
    if not (DATA / "rows").exists():
        write_samples()
    time_scans(repeat)
    time_exports(repeat)
