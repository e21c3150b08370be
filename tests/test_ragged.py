"""Ragged arrays give one row an observation, with the values of its profile and station."""

import numpy as np
import pytest

from small_files import chars, var, write_netcdf
from test_scan import scan_counts

FORMATS = ["NETCDF4", "NETCDF3_CLASSIC"]


@pytest.mark.parametrize("format", FORMATS)
def test_contiguous(query, tmp_path, format):
    write_netcdf(
        tmp_path / "a.nc",
        format=format,
        name=chars("station length", ["north", "empty", "south"]),
        lat=var("station", [10.0, 20.0, 30.0]),
        size=var("station", [2, 0, 3], "i4", sample_dimension="obs"),
        temp=var("obs", [1, 2, 3, 4, 5, -1, -1], "f4"),
    )
    rows = [("north", 10, 1), ("north", 10, 2), ("south", 30, 3), ("south", 30, 4), ("south", 30, 5)]
    assert query.tuples("SELECT name, lat, temp FROM 'a.nc'") == rows, "the space after the last count is unused"
    assert query.tuples("SELECT name, avg(temp) FROM 'a.nc' GROUP BY 1 ORDER BY 1") == [("north", 1.5), ("south", 4)]
    assert query.column("SELECT lat FROM read_netcdf('a.nc', ['station'])") == [10, 20, 30]
    assert query.tuples("SELECT dimensions, rows FROM list_grids('a.nc')") == [(["obs"], 5), (["station"], 3)]


def test_indexed_with_an_observation_of_no_station(query, tmp_path):
    write_netcdf(
        tmp_path / "a.nc",
        name=var("station", ["north", "south"]),
        flag=var("station", [0, 7], "i1"),
        which=var("obs", [1, 0, -9, 1], "i2", instance_dimension="station", _FillValue=-9),
        temp=var("obs", [1, 2, 3, 4], "f4"),
    )
    rows = [("south", 7, 1), ("north", 0, 2), (None, None, 3), ("south", 7, 4)]
    assert query.tuples("SELECT name, flag, temp FROM 'a.nc'") == rows
    for _ in range(2):
        assert query.column("SELECT temp FROM 'a.nc' WHERE flag IS NULL") == [3]


@pytest.mark.parametrize("seed", range(6))
def test_random_profiles_of_stations(query, tmp_path, seed):
    rng = np.random.default_rng(seed)
    profiles, stations = rng.integers(1, 3000), rng.integers(1, 50)
    counts, which = rng.integers(0, 300 if seed == 0 else 9, profiles), rng.integers(0, stations, profiles)
    counts[0] += 1
    lat, day, temp = rng.integers(-90, 90, stations), rng.integers(0, 999, profiles), np.arange(counts.sum())
    write_netcdf(
        tmp_path / "a.nc",
        lat=var("station", lat, "f8"),
        day=var("profile", day, "i4", (max(profiles // 3, 1),)),
        which=var("profile", which, "i4", instance_dimension="station"),
        size=var("profile", counts, "i4", sample_dimension="obs"),
        temp=var("obs", temp, "i4", (max(len(temp) // 7, 1),)),
    )
    columns = np.array([np.repeat(lat[which], counts), np.repeat(day, counts), temp])
    for where, keep in {"true": temp >= 0, "lat > 0 AND day < 500": (columns[0] > 0) & (columns[1] < 500)}.items():
        answer = query.tuples(f"SELECT count(*), sum(lat * temp), sum(day::BIGINT * temp) FROM 'a.nc' WHERE {where}")
        kept = columns[:, keep]
        assert answer == [(keep.sum(), *(kept[:2] @ kept[2] if keep.any() else (None, None)))]


def test_each_variable_on_its_own_axis(query, tmp_path):
    write_netcdf(
        tmp_path / "wod.nc",
        cast=var("casts", [11, 12, 13, 14], "i4"),
        z=var("z_obs", [0, 5, 0, 0, 5, 10], "f4"),
        z_row_size=var("casts", [2, 1, 3, 0], "i4", sample_dimension="z_obs", _FillValue=0),
        salt=var("salt_obs", [31, 32, 33, 34, 35, 36], "f4"),
        salt_flag=var("salt_obs", [0, 0, 0, 0, 0, 4], "i1"),
        salt_row_size=var("casts", [2, 0, 3, 1], "i4", sample_dimension="salt_obs", _FillValue=0),
        plankton=var("taxa", [1, 2, 3], "f4"),
        plankton_row_size=var("casts", [3, 0, 0, 0], "i4", sample_dimension="taxa"),
    )
    assert query.tuples("SELECT \"cast\", z, salt, salt_flag FROM 'wod.nc'") == [
        (11, 0, 31, 0),
        (11, 5, 32, 0),
        (12, 0, None, None),
        (13, 0, 33, 0),
        (13, 5, 34, 0),
        (13, 10, 35, 0),
        (14, None, 36, 4),
    ]
    assert query.tuples("SELECT count(salt_flag), min(salt), avg(z) FROM 'wod.nc'") == [(6, 31, 20 / 6)]
    assert "['taxa']" in query.error("SELECT plankton FROM 'wod.nc'"), "its samples are not the levels"


def test_a_filter_on_stations_prunes_observations(query, tmp_path):
    write_netcdf(
        tmp_path / "a.nc",
        lat=var("station", np.arange(40.0)),
        size=var("station", np.full(40, 100), "i4", sample_dimension="obs"),
        temp=var("obs", np.arange(4000), "f4", (100,)),
    )
    assert scan_counts(query, "SELECT temp FROM 'a.nc' WHERE lat IN (3, 30)")["Chunks"] == (2, 38)


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        (var("station", [2, 9], "i4", sample_dimension="obs"), "holds 9"),
        (var("station", [2, 2], "i4", sample_dimension="obs"), "add up to 4"),
        (var("station", [-1, 2], "i4", sample_dimension="obs"), "holds -1"),
        (var("obs", [0, 1, 2], "i4", instance_dimension="station"), "holds 2"),
    ],
)
def test_counts_and_indexes_are_checked(query, tmp_path, link, cause):
    write_netcdf(tmp_path / "a.nc", link=link, lat=var("station", [1.0, 2.0]), temp=var("obs", [1.0, 2.0, 3.0]))
    message = query.error("SELECT lat, temp FROM 'a.nc'")
    assert "a.nc" in message
    assert cause in message
