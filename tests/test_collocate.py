"""collocate against xarray and brute force."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import beacon
from small_files import var, write_netcdf
from test_places import DAYS, SPHERE, curvilinear, grid

approx = pytest.approx


def sample(query, points, arguments, setting=""):
    pd.DataFrame(points).to_parquet(query.root / "points.parquet")
    return np.array(
        [row[-1] for row in query.tuples(f"{setting} FROM collocate((FROM 'points.parquet'), {arguments})")], float
    )


@pytest.mark.parametrize("method", ["nearest", "linear"])
@pytest.mark.parametrize("layout", ["chunks", "plain", "zarr"])
def test_it_agrees_with_xarray(query, method, layout):
    rng = np.random.default_rng(0)
    axes = {
        "time": pd.date_range("2000-01-01", periods=6),
        "depth": [0.0, 10, 50],
        "lat": np.arange(60, -61.0, -10),
        "lon": np.arange(5, 360.0, 10),
    }
    data = xr.DataArray(rng.random((6, 3, 13, 36)), axes, name="v")
    data = data.where(data > 0.02)
    for first in (4, 0, 2):
        part = data.isel(time=slice(first, first + 2)).transpose("time", "lon", "depth", "lat")
        if layout == "zarr":
            part.to_zarr(query.root / f"g/{first}.zarr", encoding={"v": {"chunks": (1, 7, 2, 5)}}, consolidated=False)
        else:
            (query.root / "g").mkdir(exist_ok=True)
            part.to_netcdf(
                query.root / f"g/{first}.nc", encoding={"v": {"chunksizes": (1, 7, 2, 5)} if layout == "chunks" else {}}
            )
    count = 5000
    points = {
        "time": axes["time"][0] + pd.to_timedelta(rng.integers(0, 5 * 86400, count), "s"),
        "DEPTH": rng.uniform(0, 50, count),
    }
    points |= {"latitude": rng.uniform(-60, 60, count), "lon": rng.uniform(-180, 180, count)}
    wrapped = xr.concat([data.assign_coords(lon=data["lon"] - 360), data], "lon")
    at = {name: xr.DataArray(values, dims="p") for name, values in zip(axes, points.values(), strict=True)}
    expected = wrapped.interp(at) if method == "linear" else wrapped.sel(at, method="nearest")
    assert sample(query, points, f"'g', 'v', method => '{method}'") == approx(expected.values, nan_ok=True)


def test_edges_coasts_and_gaps(query):
    values = var("time lat lon", [[[1, 2, -9], [3, 4, 5]]] * 3, "i2", _FillValue=-9)
    write_netcdf(
        query.root / "g.nc",
        v=values,
        time=var("time", [0, 1, 9], units=DAYS),
        lat=var("lat", [0.0, 1]),
        lon=var("lon", [0.0, 1, 2]),
    )
    points = {"lon": [-0.4, -0.6, 0.5, 1, 1.2, 362, None, 0], "lat": [0, 0, 0.5, 0, 0.2, 1, 0, 0]}
    points["time"] = pd.to_datetime(["2000-01-01"] * 7 + ["2000-01-05"], utc=True)
    nan = np.nan
    assert sample(query, points, "'g.nc', 'v'") == approx([1, nan, 4, 2, 2, 5, nan, 1], nan_ok=True)
    assert sample(query, points, "'g.nc', 'v', method => 'linear'") == approx(
        [nan, nan, 2.5, 2, nan, 5, nan, 1], nan_ok=True
    )
    for method in ("nearest", "linear"):
        assert np.isnan(
            sample(query, points, f"'g.nc', 'v', method => '{method}', time_tolerance => INTERVAL 2 DAY")[-1]
        )


def test_tiles_names_and_batches(query):
    for west in (0, 10):
        grid(query.root / f"g/{west}.nc", [0.0, 1], np.arange(west, west + 10.0))
    points = "(SELECT range AS v, 1 AS lat, range % 25 AS lon FROM range(100000))"
    sql = (
        f"SET memory_limit = '60MB'; SELECT count(*), count(grid_v), bool_and(grid_v = 10 + v % 25 % 10) FROM "
        f"collocate({points}, 'g', ['v'])"
    )
    assert query.tuples(sql) == [(100000, 80000, True)]
    assert query.tuples("FROM collocate((SELECT 1 AS lat, 1 AS lon WHERE false), 'g', 'v')") == []
    assert "none of 1 points" in query.succeed("FROM collocate((SELECT 9 AS lat, 1 AS lon), 'g', 'v')").stderr


def test_a_curvilinear_grid(query):
    lon, lat = curvilinear()
    write_netcdf(
        query.root / "g.nc", lon=var("y x", lon), lat=var("y x", lat), v=var("y x", np.arange(600).reshape(20, 30))
    )
    y, x = np.random.default_rng(1).uniform([0, 0], [19, 29], (200, 2)).T
    points = {"lon": [*(170 + x + 0.3 * y), 168.5, 0], "lat": [*(40 + y - 0.2 * x), 40, 0]}
    expected = [
        SPHERE.inv(lon, lat, np.full_like(lon, a), np.full_like(lon, b))[2].argmin()
        for a, b in zip(*points.values(), strict=True)
    ]
    assert sample(query, points, "'g.nc', 'v'") == approx([*expected[:-2], np.nan, np.nan], nan_ok=True)
    assert "only method => 'nearest'" in query.error(
        "FROM collocate((FROM 'points.parquet'), 'g.nc', 'v', method => 'linear')"
    )


def test_each_needed_chunk_is_read_once(query):
    def bytes_read():
        return int(Path("/proc/self/io").read_text().split()[1])

    values = np.random.default_rng(2).random((400, 800))
    write_netcdf(
        query.root / "g.nc",
        v=var("lat lon", values, chunks=(200, 200)),
        lat=var("lat", np.arange(400) / 10),
        lon=var("lon", np.arange(800) / 10),
    )
    sql = (
        "FROM collocate((SELECT range % 390 / 10 AS lat, range % 397 / 10 AS lon FROM range(50000)), 'g.nc', "
        "'v', method => 'linear')"
    )
    connection = beacon.connect(root=query.root)
    connection.sql(sql).arrow()
    before = bytes_read()
    assert len(connection.sql(sql).arrow()) == 50000
    assert 0.45 < (bytes_read() - before) / (query.root / "g.nc").stat().st_size < 0.6


@pytest.mark.parametrize(
    ("points", "arguments", "cause"),
    [
        ("0 AS lat, 0 AS lon", "'days', 'v'", "need a column 'time'"),
        ("0 AS lat, DATE '2000-01-01' AS time", "'days', 'v'", "a column for the axis 'lon'"),
        ("0 AS lat, 0 AS lon, 5 AS time", "'days', 'v'", "must be a time"),
        ("0 AS lat, 0 AS lon, DATE '2000-01-01' AS time", "['days', 'twin.nc'], 'v'", "same places and time"),
        ("0 AS lat", "'days', 'w'", "no file has the variable 'w'"),
        ("0 AS lat", "'days', 'time'", "not a number"),
        ("0 AS lat", "'days', 'v', method => 'cubic'", "'nearest' or 'linear'"),
        ("0 AS lat, 0 AS lon", "'disorder.nc', 'v'", "disorder.nc: 'lat': its values are not in order"),
    ],
)
def test_what_is_ambiguous_is_refused(query, points, arguments, cause):
    for name, day in {"days/0": 0, "days/1": 1, "twin": 0}.items():
        grid(query.root / f"{name}.nc", [0.0, 1], [0.0, 1], [day])
    grid(query.root / "disorder.nc", [0.0, 2, 1], [0.0, 1])
    assert cause in query.error(f"FROM collocate((SELECT {points}), {arguments})")


def test_the_points_cannot_depend_on_an_outer_row(query):
    grid(query.root / "g.nc", [0.0, 1], [0.0, 1])
    assert "outside it" in query.error("FROM range(2), (FROM collocate((SELECT range AS lat, 0 AS lon), 'g.nc', 'v'))")
