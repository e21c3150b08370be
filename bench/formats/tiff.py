"""One month of the benchmark's field as a GeoTIFF, and what is asked of it."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import rasterio
from rasterio.transform import from_bounds
from rasterio.windows import Window

from tools.synthetic_sst import FILL, cell_centres, packed_field

if TYPE_CHECKING:
    from bench.suites import Suite

TILE = 512


def write_tiff(suite: "Suite", folder: Path) -> None:
    """Tiled and deflated, with the horizontal predictor."""
    lat, lon = cell_centres(90, suite.lat_count)[::-1], cell_centres(180, 2 * suite.lat_count)
    grid = {"width": len(lon), "height": len(lat), "transform": from_bounds(-180, -90, 180, 90, len(lon), len(lat))}
    storage = {"tiled": True, "blockxsize": TILE, "blockysize": TILE, "compress": "deflate", "predictor": 2}
    with rasterio.open(
        folder / "all.tif", "w", count=1, dtype="int16", nodata=FILL, crs="EPSG:4326", **grid, **storage
    ) as file:
        for row in range(0, len(lat), TILE):
            rows = packed_field(lat[row : row + TILE], lon, suite.days[0])
            file.write(rows, 1, window=Window(0, row, len(lon), len(rows)))


def tiff_chunks(path: Path) -> Iterator[tuple[int, int, int, Path]]:
    with rasterio.open(path) as file:
        decoded_size = math.prod(file.block_shapes[0]) * np.dtype(file.dtypes[0]).itemsize
        for (row, column), _ in file.block_windows(1):
            offset = int(file.get_tag_item(f"BLOCK_OFFSET_{column}_{row}", "TIFF", bidx=1))
            yield offset, file.block_size(1, row, column), decoded_size, path


def for_beacondb(sql: str) -> str:
    """The same query under its names for the columns of a raster."""
    names = {"band_1": '"band.0"', "x": '"geo.lon"', "y": '"geo.lat"'}
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), sql) if "read_tiff(" in sql else sql
