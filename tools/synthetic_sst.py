"""A made-up sea surface temperature product, laid out like the real ones, for the examples and the benchmark."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import netCDF4
import numpy as np
from numpy.typing import NDArray

FILL = -32768
SCALE = 0.01
OFFSET = 273.15
EPOCH = date(1981, 1, 1)
# Ellipses that stand in for the land: centre and radii, as latitude and longitude.
CONTINENTS = [
    (50, -102, 24, 34),
    (-14, -60, 28, 17),
    (5, 20, 34, 23),
    (52, 80, 25, 70),
    (-25, 134, 11, 19),
    (73, -41, 10, 17),
    (-90, 0, 20, 1000),
]


def cell_centres(limit: int, count: int) -> NDArray[np.float32]:
    return ((np.arange(count) + 0.5) * 2 * limit / count - limit).astype(np.float32)


def packed_field(lat: NDArray[np.float32], lon: NDArray[np.float32], day: date) -> NDArray[np.int16]:
    """Warm tropics, seasons, eddies and noise; the same for the same arguments."""
    y, x = np.radians(lat)[:, None], np.radians(lon)[None, :]
    season = np.cos(2 * np.pi * (day.month - 8) / 12)
    eddies = 0.8 * np.sin(9 * x + day.month) * np.cos(13 * y + day.year)
    noise = np.random.default_rng(day.toordinal()).normal(0, 0.1, eddies.shape)
    celsius = np.maximum(30 * np.cos(y) ** 2 - 1.5 + 4 * season * np.sin(2 * y) + eddies + noise, -1.8)
    packed: NDArray[np.int16] = np.rint(celsius / SCALE).astype(np.int16)
    for centre_lat, centre_lon, lat_radius, lon_radius in CONTINENTS:
        packed[np.hypot((lat[:, None] - centre_lat) / lat_radius, (lon - centre_lon) / lon_radius) < 1] = FILL
    return packed


def write_sst(
    path: Path,
    days: Sequence[date],
    lat_count: int,
    *,
    packed: bool = True,
    compressed: bool = True,
    time_major: bool = False,
) -> None:
    """A global grid of `lat_count` by twice as many cells; by default packed and deflated, one chunk a day."""
    lat, lon = cell_centres(90, lat_count), cell_centres(180, 2 * lat_count)
    path.parent.mkdir(parents=True, exist_ok=True)
    with netCDF4.Dataset(path, "w") as file:
        file.setncatts({"title": "Synthetic monthly sea surface temperature", "Conventions": "CF-1.8"})
        axes = {
            "time": (np.array([(day - EPOCH).days for day in days], np.int32), f"days since {EPOCH}"),
            "lat": (lat, "degrees_north"),
            "lon": (lon, "degrees_east"),
        }
        for name, (values, units) in axes.items():
            file.createDimension(name, len(values))
            axis = file.createVariable(name, values.dtype.str[1:], (name,))
            axis.units = units
            axis[:] = values
        chunks = (len(days), 72, 72) if time_major else (1, len(lat), len(lon))
        sst = file.createVariable(
            "sst",
            "i2" if packed else "f4",
            tuple(axes),
            compression="zlib" if compressed else None,
            chunksizes=chunks if compressed else None,
            fill_value=FILL,
        )
        sst.setncatts({"long_name": "sea surface temperature", "units": "kelvin"})
        values = np.stack([packed_field(lat, lon, day) for day in days])
        sst.set_auto_maskandscale(False)
        if packed:
            sst.setncatts({"scale_factor": SCALE, "add_offset": OFFSET})
        sst[:] = values if packed else np.where(values == FILL, values, values * np.float32(SCALE) + np.float32(OFFSET))
