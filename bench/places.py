"""A series at a point, collocation and means by polygon, against xarray, loops on both cores, and beacondb."""

import multiprocessing
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import beacondb
import netCDF4
import numpy as np
import pandas as pd
import shapely
import xarray as xr
from numpy.typing import NDArray

from bench.limit import limit_seconds
from bench.numpy_answers import CORES
from bench.peers.xarray import open_netcdf
from bench.report import add_comparison
from bench.suites import DATA, NETCDF
from bench.timing import best_seconds, first_value, time_beacon
from tools.synthetic_sst import EPOCH

Numbers = NDArray[Any]
SOURCE = "read_netcdf('netcdf/*.nc')"
LAT, LON = 43.4, -28.4


@cache
def axes() -> tuple[Numbers, Numbers, Numbers]:
    with netCDF4.Dataset(NETCDF.files[0]) as file:
        lat, lon = (np.asarray(file[name][:], float) for name in ("lat", "lon"))
    return np.array([(day - EPOCH).days for day in NETCDF.days], float), lat, lon


@cache
def points() -> dict[str, Numbers]:
    days = axes()[0]
    day, lat, lon = np.random.default_rng(0).uniform([days[0], -80, -179], [days[-1], 80, 179], (100_000, 3)).T
    return {"day": day, "lat": lat, "lon": lon, "time": np.datetime64(EPOCH, "us") + (day * 86400e6).astype("m8[us]")}


@cache
def polygons() -> list[shapely.Polygon]:
    """Twenty ragged outlines of 500 points, which cover about a third of the globe and overlap here and there."""
    rng, angle = np.random.default_rng(1), np.linspace(0, 2 * np.pi, 500, endpoint=False)
    radii = 20 + 4 * np.sin(7 * angle) + rng.random((20, 500))
    centres = rng.uniform([-150, -60], [150, 60], (20, 2))
    return [
        shapely.Polygon(centre + np.c_[r * np.cos(angle), r * np.sin(angle)])
        for centre, r in zip(centres, radii, strict=True)
    ]


def cells_of(polygon: shapely.Polygon) -> Numbers:
    _, lat, lon = axes()
    west, south, east, north = polygon.bounds
    rows, columns = np.flatnonzero((lat >= south) & (lat <= north)), np.flatnonzero((lon >= west) & (lon <= east))
    return np.asarray((rows[:, None] * len(lon) + columns)[shapely.contains_xy(polygon, lon[columns], lat[rows, None])])


def read(path: Path, where: Any = 0) -> tuple[Numbers, Callable[[Numbers], Numbers]]:
    """As stored, and how to unpack a part of it."""
    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        sst = file["sst"]
        fill, scale, offset = sst._FillValue, sst.scale_factor, sst.add_offset
        return sst[where], lambda stored: np.where(stored == fill, np.nan, stored * scale + offset)


def value_at(path: Path, row: int, column: int) -> Numbers:
    stored, unpack = read(path, (0, row, column))
    return unpack(stored)


def weighted_values(path: Path, cells: Numbers, weights: Numbers) -> Numbers:
    stored, unpack = read(path)
    return np.asarray((unpack(stored.ravel()[cells]) * weights).sum(0))


def means_in(paths: list[Path], regions: list[Numbers]) -> float:
    return float(
        sum(np.nanmean(unpack(stored.ravel()[cells])) for stored, unpack in map(read, paths) for cells in regions)
    )


def between(axis: Numbers, values: Numbers) -> tuple[Numbers, Numbers]:
    below = np.searchsorted(axis, values) - 1
    return below, (values - axis[below]) / (axis[below + 1] - axis[below])


def loop_series(pool: Any) -> float:
    _, lat, lon = axes()
    cell = np.abs(lat - LAT).argmin(), np.abs(lon - LON).argmin()
    return float(np.sum(pool.starmap(value_at, [(path, *cell) for path in NETCDF.files])))


def loop_collocation(pool: Any) -> float:
    (step, late), (row, north), (column, east) = (
        between(axis, points()[name]) for axis, name in zip(axes(), ("day", "lat", "lon"), strict=True)
    )
    width = len(axes()[2])
    cells = row * width + column + np.array([[0], [1], [width], [width + 1]])
    weights = np.array([(1 - north) * (1 - east), (1 - north) * east, north * (1 - east), north * east])
    users = [np.flatnonzero((step == i) | (step == i - 1)) for i in range(len(NETCDF.files))]
    jobs = [
        (NETCDF.files[i], cells[:, own], weights[:, own] * np.where(step[own] == i, 1 - late[own], late[own]))
        for i, own in enumerate(users)
    ]
    values = np.zeros(len(step))
    for own, part in zip(users, pool.starmap(weighted_values, jobs), strict=True):
        values[own] += part
    return float(np.nansum(values))


def loop_polygons(pool: Any) -> float:
    regions = pool.map(cells_of, polygons())
    return float(sum(pool.starmap(means_in, [(NETCDF.files[core::CORES], regions) for core in range(CORES)])))


def xarray_series() -> float:
    return float(open_netcdf(NETCDF).sel(lat=LAT, lon=LON, method="nearest").sum())


def xarray_collocation() -> float:
    at = {name: xr.DataArray(points()[name], dims="point") for name in ("time", "lat", "lon")}
    return float(open_netcdf(NETCDF).load().interp(at).sum())


def xarray_polygons() -> float:
    sst = open_netcdf(NETCDF).load()
    places = (np.divmod(cells_of(polygon), sst.sizes["lon"]) for polygon in polygons())
    return float(
        sum(sst.isel(lat=xr.DataArray(rows), lon=xr.DataArray(columns)).mean("dim_0").sum() for rows, columns in places)
    )


def main(repeat: int) -> None:
    NETCDF.prepare()
    pd.DataFrame(points()).to_parquet(DATA / "points.parquet")
    pd.DataFrame({"outline": shapely.to_wkb(polygons())}).reset_index().to_parquet(DATA / "polygons.parquet")
    join = "JOIN 'polygons.parquet' ON ST_Contains(ST_GeomFromWKB(outline), ST_Point(lon, lat))"
    jobs = {
        "a series at a point": (
            f"SELECT sst FROM read_netcdf('netcdf/*.nc', nearest => {{'lat': {LAT}, 'lon': {LON}}})",
            loop_series,
            xarray_series,
        ),
        "100,000 points, linear": (
            "FROM collocate((FROM 'points.parquet'), 'netcdf', 'sst', method => 'linear')",
            loop_collocation,
            xarray_collocation,
        ),
        "20 polygons, each month": (
            f"SELECT avg(sst) AS sst FROM {SOURCE} {join} GROUP BY index, time",
            loop_polygons,
            xarray_polygons,
        ),
    }
    _, lat, lon = axes()
    cell = f"lat = {lat[np.abs(lat - LAT).argmin()]} AND lon = {lon[np.abs(lon - LON).argmin()]}"
    limit = limit_seconds(NETCDF, repeat)
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        original = beacondb.connect(":memory:", datasets=str(DATA))
        for title, (rows, loop, with_xarray) in jobs.items():
            sql = f"SELECT sum(sst) FROM ({rows})"
            ours, answer = time_beacon(sql, repeat)
            peers = {
                "numpy": best_seconds(partial(loop, pool), answer.total, repeat),
                "xarray": best_seconds(with_xarray, answer.total, 1),
            }
            if loop is loop_series:
                series = f"SELECT sum(sst) FROM {SOURCE} WHERE {cell}"
                peers["beacondb"] = best_seconds(partial(first_value, original, series), answer.total, repeat)
            add_comparison(f"places: {title}", ours, peers, limit)
