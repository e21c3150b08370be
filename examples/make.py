"""Write the example files, whose values are all made up.

Run from the project's root: .env/tools/bin/python -m examples.make
"""

from datetime import date
from pathlib import Path

import netCDF4
import numpy as np
from numpy.typing import NDArray

from tools.synthetic_sst import write_sst

EXAMPLES = Path(__file__).parent
ARGO_FILL = 99999.0
# Platform number, first latitude and longitude, profiles, levels.
FLOATS = [(1900001, 35.2, -40.5, 6, 20), (1900002, -12.8, 72.1, 4, 24), (1900003, -48.3, -130.7, 5, 16)]
STATIONS = [
    ("Azores", 37.5, -27.5),
    ("Bermuda", 32.5, -62.5),
    ("Hawaii", 22.5, -157.5),
    ("Papa", 52.5, -147.5),
    ("Tasman", -42.5, 157.5),
]


def add(
    file: netCDF4.Dataset,
    name: str,
    dimensions: str,
    values: NDArray[np.generic],
    fill: float | None = None,
    **attributes: str,
) -> None:
    for dimension, size in zip(dimensions.split(), values.shape, strict=True):
        if dimension not in file.dimensions:
            file.createDimension(dimension, size)
    variable = file.createVariable(name, values.dtype.str[1:], dimensions.split(), fill_value=fill)
    variable.setncatts(attributes)
    variable[:] = values


def characters(texts: list[str], width: int) -> NDArray[np.bytes_]:
    return np.array([list(text.ljust(width)) for text in texts], "S1")


def write_profiles(platform: int, lat: float, lon: float, profiles: int, levels: int) -> None:
    """A drifting float, laid out like an Argo profile file."""
    rng = np.random.default_rng(platform)
    shape = (profiles, levels)
    pressure = np.geomspace(5, 2000, levels) + rng.uniform(-1, 1, shape)
    temperature = 2 + 26 * np.cos(np.radians(lat)) ** 2 * np.exp(-pressure / 500) + rng.normal(0, 0.2, shape)
    flags = np.where(rng.random(shape) < 0.05, b"4", b"1")
    temperature[flags == b"4"] += 15
    unreached = np.arange(levels) >= rng.integers(levels - 3, levels + 1, (profiles, 1))
    pressure[unreached], temperature[unreached], flags[unreached] = ARGO_FILL, ARGO_FILL, b" "
    days = (date(2024, 1, 5) - date(1950, 1, 1)).days + 10 * np.arange(profiles) + rng.integers(0, 8, profiles) / 8
    drift = rng.normal(0, 0.3, (2, profiles)).cumsum(axis=1)

    with netCDF4.Dataset(EXAMPLES / f"profiles/{platform}_prof.nc", "w", format="NETCDF3_CLASSIC") as file:
        file.title = "Synthetic float profiles"
        add(file, "PLATFORM_NUMBER", "N_PROF STRING8", characters([str(platform)] * profiles, 8))
        add(file, "CYCLE_NUMBER", "N_PROF", np.arange(1, profiles + 1, dtype=np.int32))
        add(file, "JULD", "N_PROF", days, units="days since 1950-01-01 00:00:00 UTC")
        add(file, "LATITUDE", "N_PROF", (lat + drift[0]).round(3), units="degree_north")
        add(file, "LONGITUDE", "N_PROF", (lon + drift[1]).round(3), units="degree_east")
        add(file, "PRES", "N_PROF N_LEVELS", pressure.round(1).astype(np.float32), ARGO_FILL, units="decibar")
        add(file, "TEMP", "N_PROF N_LEVELS", temperature.round(3).astype(np.float32), ARGO_FILL, units="degree_Celsius")
        add(file, "TEMP_QC", "N_PROF N_LEVELS", flags, conventions="1 good, 4 bad")
        history = np.tile(np.array([[5], [1000]], np.float32), profiles)
        add(file, "HISTORY_START_PRES", "N_HISTORY N_PROF", history, ARGO_FILL, units="decibar")


def write_model() -> None:
    """One year of a climate model whose twelve months all have thirty days."""
    days, lat, lon = np.arange(360.0), np.array([-45.0, 0, 45]), np.array([0.0, 120, 240])
    season = np.cos(2 * np.pi * (days[:, None, None] - 200) / 360)
    weather = np.random.default_rng(360).normal(0, 1.5, (len(days), len(lat), len(lon)))
    tas = 300 - 0.35 * np.abs(lat[:, None]) + 0.2 * lat[:, None] * season + weather
    with netCDF4.Dataset(EXAMPLES / "model/tas_360day.nc", "w") as file:
        file.title = "Synthetic climate model run"
        add(file, "time", "time", days, units="days since 2000-01-01", calendar="360_day")
        add(file, "lat", "lat", lat, units="degrees_north")
        add(file, "lon", "lon", lon, units="degrees_east")
        add(file, "tas", "time lat lon", tas.round(2).astype(np.float32), units="K", long_name="air temperature")


def main() -> None:
    for folder in ("profiles", "model"):
        (EXAMPLES / folder).mkdir(exist_ok=True)
    for month in range(1, 13):
        write_sst(EXAMPLES / f"sst/2024/sst_2024-{month:02}.nc", [date(2024, month, 15)], lat_count=36)
    for platform in FLOATS:
        write_profiles(*platform)
    write_model()
    rows = [("station", "lat", "lon"), *STATIONS]
    (EXAMPLES / "stations.tsv").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))


if __name__ == "__main__":
    main()
