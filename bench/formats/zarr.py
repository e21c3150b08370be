"""The benchmark's grid as a Zarr version 3 store."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import zarr

from tools.synthetic_sst import EPOCH, FILL, OFFSET, SCALE, cell_centres, packed_field

if TYPE_CHECKING:
    from bench.suites import Suite

DAYS_PER_SHARD = 12
INDEX_CHECKSUM_BYTES = 4


def write_zarr(suite: "Suite", folder: Path, sharded: bool = False) -> None:
    """Consolidated, with zstd: one chunk a day, or a shard a year with 16 chunks a day."""
    lat, lon = cell_centres(90, suite.lat_count), cell_centres(180, 2 * suite.lat_count)
    axes = {"time": np.array([(day - EPOCH).days for day in suite.days], np.int32), "lat": lat, "lon": lon}
    group = zarr.open_group(folder / "all.zarr", mode="w")
    for name, values in axes.items():
        group.create_array(name, data=values, dimension_names=[name])
    group["time"].attrs["units"] = f"days since {EPOCH}"
    sst = group.create_array(
        "sst",
        shape=tuple(map(len, axes.values())),
        dtype="i2",
        chunks=(1, len(lat) // 4, len(lon) // 4) if sharded else (1, len(lat), len(lon)),
        shards=(DAYS_PER_SHARD, len(lat), len(lon)) if sharded else None,
        fill_value=FILL,
        dimension_names=list(axes),
        attributes={"_FillValue": FILL, "scale_factor": SCALE, "add_offset": OFFSET},
    )
    for start in range(0, suite.months, DAYS_PER_SHARD):
        year = slice(start, start + DAYS_PER_SHARD)
        sst[year] = np.stack([packed_field(lat, lon, day) for day in suite.days[year]])
    zarr.consolidate_metadata(group.store)


def write_sharded_zarr(suite: "Suite", folder: Path) -> None:
    write_zarr(suite, folder, sharded=True)


def zarr_chunks(entry: Path) -> Iterator[tuple[int, int, int, Path]]:
    """The offset, size, decoded size and file of each stored chunk."""
    sst = zarr.open_array(entry.parent / "sst", mode="r")
    decoded_size = math.prod(sst.chunks) * sst.dtype.itemsize
    for path in sorted((entry.parent / "sst").glob("c/*/*/*")):
        if sst.shards is None:
            yield 0, path.stat().st_size, decoded_size, path
            continue
        entries = math.prod(sst.shards) // math.prod(sst.chunks)
        index = np.fromfile(path, "<i8", 2 * entries, offset=path.stat().st_size - INDEX_CHECKSUM_BYTES - 16 * entries)
        yield from ((offset, size, decoded_size, path) for offset, size in index.reshape(-1, 2).tolist() if size >= 0)
