"""Longitudes, distances, the nearest cell, weights and profiles."""

import gsw
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyproj
import pytest
import xarray as xr

from container_checks import files_read
from small_files import var, write_netcdf

approx = pytest.approx
RADIUS = 6371008.8
SPHERE = pyproj.Geod(a=RADIUS, b=RADIUS)
GLOBE = 4 * np.pi * RADIUS**2
DAYS = "days since 2000-01-01"


def grid(path, lat, lon, days=(0,)):
    values = np.arange(len(days) * len(lat) * len(lon), dtype="f8").reshape(len(days), len(lat), len(lon))
    axes = {"time": var("time", days, "f8", units=DAYS), "lat": var("lat", lat), "lon": var("lon", lon)}
    write_netcdf(path, v=var("time lat lon", values), **axes)


def curvilinear(rows=20, columns=30):
    y, x = np.mgrid[:rows, :columns]
    return (170 + x + 0.3 * y + 180) % 360 - 180, 40 + y - 0.2 * x


def test_longitudes(query):
    cases = {"350, -20, 20": True, "-10, 340, 20": True, "180, 170, -170": True, "0, 170, -170": False}
    cases |= {"-180, 180, 180": True, "77, -180, 180": True, "77, 0, 360": True, "20.1::FLOAT, 10, 20.1": True}
    cases |= {"350.1, -9.9, 0": True, "20.2, 10, 20.1": False, "'nan'::DOUBLE, 0, 360": False, "NULL, 0, 1": None}
    assert query.tuples("SELECT " + ", ".join(f"lon_between({case})" for case in cases)) == [tuple(cases.values())]
    assert query.tuples("SELECT lon180(180), lon180(-0.1), lon180(730), lon360(-90), lon360(360), lon360(-1e-20)") == [
        (-180, -0.1, 10, 270, 0, 0)
    ]


def test_distance_and_depth_agree_with_proj_and_gsw(query):
    rng = np.random.default_rng(0)
    data = dict(
        zip("abcdp", rng.uniform([-360, -90, -360, -90, -5], [360, 90, 360, 90, 11000], (200, 5)).T, strict=True)
    )
    pq.write_table(pa.table(data), query.root / "t.parquet")
    metres, depths = zip(
        *query.tuples("SELECT great_circle_distance(a, b, c, d), pressure_to_depth_teos_10(p, b) FROM 't.parquet'"),
        strict=True,
    )
    assert metres == approx(SPHERE.inv(*(data[name] for name in "abcd"))[2], rel=1e-12)
    assert depths == approx(-gsw.z_from_p(data["p"], data["b"]), rel=1e-13)
    assert query.tuples("SELECT great_circle_distance(0, 91, 0, 0), cast_int8_as_char(49), cast_int8_as_char('4')") == [
        (None, "1", "4")
    ]


def test_place_filters_change_no_answer(query):
    rng = np.random.default_rng(1)
    for i in range(40):
        lon = rng.uniform(-180, 360) + rng.uniform(0, 30, 20)
        lat = np.clip(rng.uniform(-90, 80) + rng.uniform(0, 20, 20), -90, 90)
        write_netcdf(
            query.root / f"f/{i}.nc",
            lon=var("n", lon, "f4"),
            lat=var("n", lat, "f4"),
            v=var("n z", rng.random((20, 3))),
        )
    query.succeed("ANALYZE FILES 'f'; COPY (FROM read_netcdf('f')) TO 'p' (FORMAT PARQUET)")
    pq.write_table(pq.read_table(query.root / "p"), query.root / "t.parquet", row_group_size=60)
    conditions = []
    for west, east, lat, km in rng.uniform([-180, -180, -90, 0], [360, 360, 90, 6000], (15, 4)):
        conditions += [
            f"lon_between(lon, {west}, {east})",
            f"great_circle_distance({west}, {lat}, lon, lat) / 1000 < {km}",
            f"{km * 1000} >= ST_DistanceSphere(ST_Point(lon, lat), ST_Point({west}, {lat}))",
            f"lon180(lon) BETWEEN {west} AND {east}",
            f"lon360(lon) > {west}",
            f"ST_DWithin(ST_Point(lon180(lon), lat), ST_Point({west}, {lat}), {km / 100})",
        ]
    for source in ("read_netcdf('f')", "'t.parquet'"):
        answers = query.each([f"SELECT count(*) AS n FROM {source} WHERE {condition}" for condition in conditions])
        plain = query.tuples(
            f"SELECT {', '.join(f'count(*) FILTER ({condition})' for condition in conditions)} FROM 't.parquet'"
        )
        assert [str(answer) for answer in answers] == [
            str(one) for one in query.each([f"SELECT {n} AS n" for n in plain[0]])
        ]


@pytest.mark.parametrize(
    "condition",
    [
        "lon_between(lon, -100, -80)",
        "lon180(lon) BETWEEN -100 AND -80",
        "great_circle_distance(lon, lat, -90, 0) < 5e5",
        "ST_Within(ST_Point(lon180(lon), lat), ST_MakeEnvelope(-100, -5, -80, 5))",
    ],
)
def test_place_filters_open_only_the_files_that_match(query, condition):
    for west in range(0, 360, 60):
        grid(query.root / f"f/{west}.nc", [-1.0, 1], np.arange(west, west + 60.0))
    query.succeed("ANALYZE FILES 'f'")
    assert files_read(query, f"SELECT v FROM read_netcdf('f') WHERE {condition}") == (1, 5)


@pytest.mark.parametrize("lon", [np.arange(0, 360.0, 10), np.arange(175, -180.0, -10)])
def test_nearest_agrees_with_xarray_and_wraps(query, lon):
    grid(query.root / "g.nc", np.arange(80, -90.0, -20), lon, [0, 1, 2])
    data = xr.load_dataset(query.root / "g.nc")["v"]
    for x, y in np.random.default_rng(2).uniform([-360, -90], [360, 90], (12, 2)):
        expected = data.sel(lat=y, method="nearest").isel(lon=np.abs((lon - x + 180) % 360 - 180).argmin())
        assert query.column(f"SELECT v FROM read_netcdf('g.nc', nearest => {{'Latitude': {y}, 'lon': {x}}})") == list(
            expected.values
        )


def test_nearest_on_two_axes(query):
    lon, lat = curvilinear()
    write_netcdf(
        query.root / "g.nc",
        nav_lon=var("y x", lon),
        nav_lat=var("y x", lat),
        v=var("y x", np.arange(600).reshape(20, 30)),
    )
    for x, y in np.random.default_rng(3).uniform([160, 30], [210, 65], (12, 2)):
        expected = SPHERE.inv(lon, lat, np.full_like(lon, x), np.full_like(lon, y))[2].argmin()
        assert query.value(f"SELECT v FROM read_netcdf('g.nc', nearest => {{'lat': {y}, 'lon': {x}}})") == expected
    assert "several axes" in query.error("FROM read_netcdf('g.nc', nearest => {'lat': 50})")


def test_nearest_looks_across_files(query):
    for day in (0, 10, 20):
        grid(query.root / f"days/{day}.nc", [0.0, 1], [0.0, 1] if day < 20 else [0.25, 0.75], [day])
        grid(query.root / f"tiles/{day}.nc", [0.0, 1], np.arange(day, day + 10.0))
        write_netcdf(query.root / f"stations/{day}.nc", lon=var("", day + 0.0), lat=var("", 0.0), v=var("z", [1, 2]))

    def files(folder, place):
        return query.column(f"SELECT DISTINCT _file FROM read_netcdf('{folder}', nearest => {{{place}}}) ORDER BY 1")

    assert files("days", "'time': '2000-01-09'") == files("days", "'time': DATE '2000-01-06'") == ["days/10.nc"]
    assert len(files("days", "'lat': 0, 'lon': 0.1")) == 3
    assert files("tiles", "'lat': 0, 'lon': 12") == files("tiles", "'lat': 0, 'lon': 9.5") == ["tiles/10.nc"]
    assert files("stations", "'lat': 1, 'lon': 17") == ["stations/20.nc"]
    assert "km away" in query.succeed("FROM read_netcdf('tiles', nearest => {'lat': 50, 'lon': 3})").stderr
    for place, cause in {
        "'depth': 1": "no coordinate 'depth'",
        "'lat': 95": "not a latitude",
        "'time': 'noon'": "not a date",
    }.items():
        assert cause in query.error(f"FROM read_netcdf('days', nearest => {{{place}}})")


def test_nearest_in_a_model_calendar(query):
    write_netcdf(
        query.root / "m.nc", time=var("time", np.arange(90.0), units=DAYS, calendar="360_day"), v=var("time", range(90))
    )
    assert query.value("SELECT v FROM read_netcdf('m.nc', nearest => {'time': '2000-02-30 03:00'})") == 59


@pytest.mark.parametrize("setting", ["true", "false"])
def test_weighted_avg(query, setting):
    rng = np.random.default_rng(4)
    x, w = np.where(rng.random((2, 3, 4, 80)) < 0.3, np.nan, rng.random((2, 3, 4, 80)))
    x[2] = np.nan
    write_netcdf(query.root / "w.nc", x=var("t y z", x, _FillValue=np.nan), w=var("t y z", w, _FillValue=np.nan))
    sql = "SELECT weighted_avg(x, w) FILTER (z > 4) FROM read_netcdf('w.nc') GROUP BY t ORDER BY t"
    expected = xr.DataArray(x[..., 5:]).weighted(xr.DataArray(w[..., 5:]).fillna(0)).mean(["dim_1", "dim_2"])
    assert np.array(query.column(f"SET beacon_reductions = {setting}; {sql}"), float) == approx(
        expected.values, nan_ok=True
    )
    assert "REDUCE_NETCDF" in query.succeed(f"EXPLAIN {sql}").stdout
    assert query.column("SELECT weighted_avg(x, w) OVER (ORDER BY x) FROM (VALUES (1, 0), (2, 1), (5, 2)) t(x, w)") == [
        None,
        2,
        4,
    ]


@pytest.mark.parametrize(
    ("lat", "lon"),
    [
        (np.arange(90, -91.0, -15), np.arange(0, 360, 0.1, dtype="f4")),
        (np.arange(-85, 90.0, 10), (np.arange(200, 560.0, 10) + 180) % 360 - 180),
        (np.array([-80.0, -60, 0, 60, 80]), np.array([10.0, 30, 100, 200, 330, 350])),
    ],
)
def test_cells_cover_the_globe(query, lat, lon):
    grid(query.root / "g.nc", lat, lon)
    assert query.value("SELECT sum(_cell_area) FROM 'g.nc'") == approx(GLOBE, rel=1e-6)
    assert "_cell_area" not in query.types("FROM 'g.nc'")


def test_areas_follow_bounds(query):
    more = {"lat": var("lat", [10.0, 40], bounds="a"), "a": var("lat two", [[0.0, 30], [30, 90]])}
    more |= {"lon": var("lon", [0.0, 90], bounds="b"), "b": var("lon two", [[350.0, 10], [10, 190]])}
    write_netcdf(query.root / "g.nc", v=var("lat lon", np.ones((2, 2))), **more)
    assert query.column("SELECT _cell_area FROM 'g.nc'") == approx([GLOBE / 72, GLOBE / 8] * 2)


def test_bounds_that_were_never_filled_in_give_way_to_the_spacing(query):
    axes = {"lat": var("lat", [-45.0, 45], bounds="a"), "lon": var("lon", [90.0, 270], bounds="b")}
    bounds = {"a": var("lat two", [[1e-310, 0], [0, 0]]), "b": var("lon two", np.full((2, 2), np.nan))}
    write_netcdf(query.root / "g.nc", v=var("lat lon", np.ones((2, 2))), **axes, **bounds)
    assert query.column("SELECT _cell_area FROM 'g.nc'") == approx([GLOBE / 4] * 4)


@pytest.mark.parametrize("has_bounds", [True, False])
def test_areas_of_a_curvilinear_grid(query, has_bounds):
    lon, lat = curvilinear(4, 15)
    dx, dy = np.array([-0.5, 0.5, 0.5, -0.5]), np.array([-0.5, -0.5, 0.5, 0.5])
    lons, lats = lon[..., None] + dx + 0.3 * dy, lat[..., None] + dy - 0.2 * dx
    bounds = {"a": var("y x c", lons), "b": var("y x c", lats)} if has_bounds else {}
    write_netcdf(
        query.root / "g.nc",
        lon=var("y x", lon, bounds="a"),
        lat=var("y x", lat, bounds="b"),
        v=var("y x", lon),
        **bounds,
    )
    expected = [
        SPHERE.polygon_area_perimeter(*cell)[0] for cell in zip(lons.reshape(-1, 4), lats.reshape(-1, 4), strict=True)
    ]
    assert query.column("SELECT _cell_area FROM 'g.nc'") == approx(expected, rel=1e-9 if has_bounds else 0.02)
    assert (
        query.column("SELECT _cell_area FROM 'g.nc' WHERE y = 2 AND x > 11")
        == query.column("SELECT _cell_area FROM 'g.nc'")[42:45]
    )


def test_durations_are_in_the_files_calendar(query):
    time = var("time", [15.0, 45], units=DAYS, calendar="noleap", bounds="b")
    write_netcdf(query.root / "b.nc", time=time, b=var("time two", [[0, 31], [31, 59]]), v=var("time", [1, 2]))
    assert query.column("SELECT _cell_duration / 86400 FROM 'b.nc'") == [31, 28]
    grid(query.root / "s.nc", [0.0], [0.0], [0, 2, 6])
    assert query.column("SELECT _cell_duration / 86400 FROM 's.nc'") == [2, 3, 4]
    assert "s.nc: '_cell_area' is not known: 'lat' has no bounds" in query.error("SELECT _cell_area FROM 's.nc'")


def test_interpolate_at(query):
    calls = ", ".join(f"interpolate_at(v, z, {target})" for target in ("5", "10", "15", "30", "40", "41", "30, 19"))
    levels = "(40, 8), (10, 1), (20, 2), (20, 4), (30, NULL), (35, 'nan'::DOUBLE), (NULL, 9)"
    assert query.tuples(f"SELECT {calls} FROM (VALUES {levels}) t(z, v)") == [(None, 1, 2, 5.5, 8, None, None)]
