"""Icechunk against plain Zarr and its own library; Atlas and BBF against their reference readers."""

import shutil
from collections.abc import Callable
from typing import Any

import atlas
import beacondb
import icechunk
import numpy as np
import pyarrow as pa
import xarray as xr
import zarr

from bench.limit import limit_seconds
from bench.report import add_comparison, add_row, ms, start_table
from bench.suites import DATA, ZARR
from bench.timing import best_seconds, first_value, time_beacon, warm_seconds
from tools.bbf_writer import Item, Writer

FOLDER = DATA / "containers"
# Datasets, and the most levels in one.
SIZES = {"casts": (10_000, 500), "series": (100, 400_000)}
RANGE = "lat BETWEEN 10 AND 11"


def write_icechunk() -> None:
    ZARR.prepare()
    session = icechunk.Repository.create(icechunk.local_filesystem_storage(str(FOLDER / "repo"))).writable_session(
        "main"
    )
    for name, array in zarr.open_group(ZARR.folder / "all.zarr", mode="r").arrays():
        zarr.from_array(session.store, name=name, data=array, attributes=dict(array.attrs), fill_value=array.fill_value)
    session.commit("a copy")


def write_collections(name: str, count: int, levels: int) -> None:
    rng = np.random.default_rng(0)
    entries = {}
    with atlas.Atlas.create(str(FOLDER / name)) as store:
        for n in range(count):
            size = int(rng.integers(levels // 8, levels))
            arrays = {
                "depth": np.arange(size, dtype="f4") * 2,
                "temp": rng.normal(10, 3, size).round(2).astype("f4"),
                "psal": rng.normal(35, 1, size).round(2).astype("f4"),
                "lat": np.array(n * 100 / count - 50),
            }
            dataset = store.create_dataset(f"d{n}")
            for key, values in arrays.items():
                dataset.define_array(key, str(values.dtype), ["level"] * values.ndim, values.shape)
                dataset.write_array(key, [0] * values.ndim, values)
            entries[f"d{n}"] = {
                key: Item(pa.array(own.ravel()), {"level": size} if own.ndim else {}) for key, own in arrays.items()
            }
    # Groups of about 4 MB, as the original's toolbox makes them.
    Writer(entries_a_group=max(1, 1_800_000 // levels)).write(FOLDER / f"{name}.bbf", entries)


def ask_xarray() -> float:
    repository = icechunk.Repository.open(icechunk.local_filesystem_storage(str(FOLDER / "repo")))
    dataset = xr.open_zarr(repository.readonly_session("main").store, consolidated=False, chunks={"time": 2})
    return float(dataset["sst"].mean())


def ask_atlas(name: str, is_ranged: bool) -> float:
    store: Any = atlas.Atlas.open(str(FOLDER / name))
    names = store.list_datasets()
    if is_ranged:
        names = [own for own, lat in zip(names, store.read_array_across("lat", names), strict=True) if 10 <= lat <= 11]
    return float(np.concatenate(store.read_array_across("temp", names)).mean(dtype="f8"))


def compare(title: str, sql: str, peer: str, ask: Callable[[], float], repeat: int, limit: float | None = None) -> None:
    ours, answer = time_beacon(sql, repeat)
    add_comparison(f"containers: {title}", ours, {peer: best_seconds(ask, answer.total, repeat)}, limit)


def time_collections(name: str, is_ranged: bool, repeat: int) -> None:
    original = beacondb.connect(":memory:", datasets=str(DATA))
    title = f"{SIZES[name][0]:,} {name}" + (", 1% by latitude" if is_ranged else "")
    sql = "SELECT avg(temp) FROM {}" + (f" WHERE {RANGE}" if is_ranged else "")
    compare(
        f"Atlas, {title}",
        sql.format(f"read_atlas('containers/{name}')"),
        "atlas-python",
        lambda: ask_atlas(name, is_ranged),
        repeat,
    )
    sql = sql.format(f"read_bbf('containers/{name}.bbf')")
    compare(f"BBF, {title}", sql, "beacondb", lambda: first_value(original, sql), repeat)


def main(repeat: int) -> None:
    icechunk.set_logs_filter("error")
    if not (FOLDER / "finished").exists():
        shutil.rmtree(FOLDER, ignore_errors=True)
        write_icechunk()
        for name, (count, levels) in SIZES.items():
            write_collections(name, count, levels)
        (FOLDER / "finished").touch()
    sql = "SELECT avg(sst) FROM read_icechunk('containers/repo')"
    ours, plain = np.min([[warm_seconds(one, 2) for one in (sql, ZARR.sql("mean"))] for _ in range(repeat)], 0)
    start_table("Icechunk against plain Zarr", "ms", "`read_icechunk`", "`read_zarr`", "Ratio")
    add_row("mean", ms(ours), ms(plain), f"{ours / plain:.2f}")
    compare("Icechunk", sql, "icechunk + xarray", ask_xarray, repeat, limit_seconds(ZARR, repeat))
    for name in SIZES:
        for is_ranged in (False, True):
            time_collections(name, is_ranged, repeat)
