"""Files of unusual shapes, at two sizes, through every interface."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import adbc_driver_flightsql.dbapi
import netCDF4
import numpy as np
import pyarrow as pa

import beacon
from bench.suites import DATA
from bench.timing import BEACON, print_header, print_row, run_beacon, seconds_of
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


def best_ms(work: Callable[[], object], repeat: int) -> float:
    return 1000 * min(seconds_of(work) for _ in range(repeat))


def main(repeat: int) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    print_header(
        "shapes", "`SELECT *`, ms", "Python", "HTTP", "Flight SQL", "Command, to Parquet", "Its MB", "netCDF4", "Lead"
    )
    with (
        tempfile.TemporaryDirectory() as own,
        ServerProcess(BEACON, Path(own), ["--root", DATA, "--data-dir", own], {}) as server,
    ):
        embedded = beacon.connect(root=DATA)
        login = {"username": ADMIN[0], "password": ADMIN[1]}
        flight = adbc_driver_flightsql.dbapi.connect(server.flight_url, db_kwargs=login, autocommit=True).cursor()
        interfaces: list[Callable[[str], object]] = [
            lambda sql: embedded.sql(sql).arrow(),
            lambda sql: pa.ipc.open_stream(server.post(sql).body).read_all(),
            lambda sql: flight.execute(sql).fetch_arrow_table(),
        ]
        for name, scale in ((name, scale) for name in SHAPES for scale in (1, 10)):
            path = FOLDER / f"{name} {scale}.nc"
            if not path.exists():
                with netCDF4.Dataset(path, "w") as file:
                    SHAPES[name](file, scale)
            sql = f"FROM '{path.relative_to(DATA)}'"
            ours = [best_ms(partial(fetch, sql), repeat) for fetch in interfaces]
            _, seconds, peak = run_beacon(f"COPY ({sql}) TO '{own}/out.parquet'")
            peer = best_ms(partial(read_all, path), repeat)
            cells = (f"{value:.0f}" for value in (*ours, seconds * 1000, peak, peer))
            print_row(f"{name}, {scale}x", *cells, f"{peer / ours[0]:.1f}x")
        flight.close()
        flight.connection.close()
