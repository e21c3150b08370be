"""Files of unusual shapes, at two sizes, through every interface."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import adbc_driver_flightsql.dbapi
import netCDF4
import numpy as np
import pyarrow as pa

from bench.limit import chunk_seconds, hdf5_chunks, whole_file_seconds
from bench.report import add_comparison, add_row, ms, start_table
from bench.suites import DATA
from bench.timing import BEACON, Timing, arrow_seconds, best, python_peak_mb, run_beacon
from tools.server_process import ADMIN, ServerProcess

FOLDER = DATA / "shapes"
Writer = Callable[[netCDF4.Dataset, int], None]


def wide(file: netCDF4.Dataset, scale: int) -> None:
    file.createDimension("n", 100)
    for column in range(1000 * scale):
        variable = file.createVariable(f"v{column}", "f4", ["n"])
        variable[:] = np.arange(100)


def chunked(side: int | None, file: netCDF4.Dataset, scale: int) -> None:
    shape = 500 * scale, 2000
    for name, size in zip("yx", shape, strict=True):
        file.createDimension(name, size)
    variable = file.createVariable(
        "v", "i2", ["y", "x"], compression="zlib", chunksizes=(side, side) if side else shape
    )
    variable[:] = np.random.default_rng(0).integers(0, 100, shape)


def strings(is_fixed: bool, file: netCDF4.Dataset, scale: int) -> None:
    texts = np.char.add("a station by the name of ", np.arange(100_000 * scale).astype("U7"))
    file.createDimension("n", len(texts))
    if is_fixed:
        file.createDimension("width", 32)
        file.createVariable("v", "S1", ["n", "width"])[:] = texts.astype("S32").view("S1").reshape(-1, 32)
    else:
        file.createVariable("v", str, ["n"])[:] = texts.astype(object)


SHAPES: dict[str, Writer] = {
    "columns": wide,
    "tiny chunks": partial(chunked, 10),
    "one chunk": partial(chunked, None),
    "strings": partial(strings, False),
    "characters": partial(strings, True),
}


def read_all(path: Path) -> None:
    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        for variable in file.variables.values():
            values = variable[:]
            if values.dtype == "S1":
                netCDF4.chartostring(values)


def main(repeat: int) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    start_table(
        "Odd shapes through each interface", "`SELECT *`, ms", "HTTP", "Flight SQL", "Command, to Parquet", "Its MB"
    )
    with (
        tempfile.TemporaryDirectory() as own,
        ServerProcess(BEACON, Path(own), ["--root", DATA, "--data-dir", own], {}) as server,
    ):
        login = {"username": ADMIN[0], "password": ADMIN[1]}
        flight = adbc_driver_flightsql.dbapi.connect(server.flight_url, db_kwargs=login, autocommit=True).cursor()
        interfaces: list[Callable[[str], object]] = [
            lambda sql: pa.ipc.open_stream(server.post(sql).body).read_all(),
            lambda sql: flight.execute(sql).fetch_arrow_table(),
        ]
        for name, scale in ((name, scale) for name in SHAPES for scale in (1, 10)):
            path = FOLDER / f"{name} {scale}.nc"
            if not path.exists():
                with netCDF4.Dataset(path, "w") as file:
                    SHAPES[name](file, scale)
            sql = f"FROM '{path.relative_to(DATA)}'"
            served = [best(partial(fetch, sql), repeat) for fetch in interfaces]
            _, command, peak = run_beacon(f"COPY ({sql}) TO '{own}/out.parquet'")
            title = f"{name}, {scale}x"
            add_row(title, *map(ms, (*served, command)), f"{peak:.0f}")
            ours = Timing(arrow_seconds(sql, repeat), python_peak_mb(sql, "arrow"))
            is_chunked = "chunk" in name
            limit = (
                chunk_seconds(hdf5_chunks(path, "v"), "zlib", repeat)
                if is_chunked
                else whole_file_seconds([path], repeat)
            )
            add_comparison(f"shapes: {title}", ours, {"netCDF4": best(partial(read_all, path), repeat)}, limit)
        flight.close()
        flight.connection.close()
