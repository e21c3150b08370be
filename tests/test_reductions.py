"""Aggregates and joins by position give what the same query gives as rows."""

import json
import math

import netCDF4
import numpy as np
import pytest

from random_grids import random_predicate, write_random_collection
from small_files import var, write_netcdf

SOURCE = "read_netcdf('*.nc')"
SMALL, LARGE = (7, 12, 15), (9, 150, 260)
KEYS = [
    *["time", "y", "x"] * 3,
    "month(time)",
    "date_trunc('month', time)",
    "floor(y / 5)",
    "x::BIGINT % 3",
    "lat",
    "floor(lat / 4)",
    "drift > 0",
    "height",
    "_file",
    '".run"',
    "CASE WHEN y > 0 THEN 'north' END",
]
NUMBERS = [
    *["packed", "single"] * 3,
    "id",
    "id::BIGINT * 10000000000",
    "(id % 100)::SMALLINT",
    "y",
    "height",
    "packed - 273.15",
    "sqrt(packed * packed + single * single)",
    "packed * cos(radians(y))",
    "(y + 1) * single::DOUBLE",
    "cos(radians(y))",
    "drift * single",
    "CASE WHEN packed > 0 THEN lat ELSE 0 END",
    "CASE WHEN single > 0 THEN 1 ELSE 0 END",
    "power(packed / 10, 2 + floor(abs(y)) % 2)",
]
FUNCTIONS = ["count", "sum", "avg", "min", "max", "var_samp", "var_pop", "stddev", "stddev_pop"]
OTHER_AGGREGATES = ["count(*)", "min(time)", "max(time)", "count(time)", "max(_file)", "min(time::DATE)"]


def same(a, b):
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-8)
    return a == b


def assert_as_rows(query, statements, *options):
    """Returns the plans, as text."""
    by_position = query.each(statements, *options)
    as_rows = query.each(["SET beacon_reductions = false", *statements], *options)[1:]
    for sql, got, want in zip(statements, by_position, as_rows, strict=True):
        assert len(got) == len(want), sql
        for got_row, want_row in zip(got, want, strict=True):
            assert all(map(same, got_row, want_row)), f"{sql}\n{got_row}\n{want_row}"
    return plans(query, statements, *options)


def plans(query, statements, *options):
    return [rows[0][1] for rows in query.each([f"EXPLAIN (FORMAT json) {sql}" for sql in statements], *options)]


def random_aggregate(rng, columns):
    call = rng.choice(OTHER_AGGREGATES) if rng.random() < 0.25 else f"{rng.choice(FUNCTIONS)}({rng.choice(NUMBERS)})"
    return f"{call} FILTER ({random_predicate(rng, columns, 1).sql})" if rng.random() < 0.25 else call


def random_query(rng, columns):
    keys = list(dict.fromkeys(rng.choice(KEYS, rng.integers(4))))
    aggregates = [random_aggregate(rng, columns) for _ in range(rng.integers(0 if keys else 1, 4))]
    where = f"WHERE {random_predicate(rng, columns).sql}" if rng.random() < 0.5 else ""
    selected = ", ".join(f"{text} AS c{i}" for i, text in enumerate([*keys, *aggregates]))
    if not aggregates:
        return f"SELECT DISTINCT {selected} FROM {SOURCE} {where} ORDER BY ALL"
    positions = ", ".join(str(i + 1) for i in range(len(keys)))
    grouping = f"GROUP BY {positions} ORDER BY {positions}" if keys else ""
    return f"SELECT {selected} FROM {SOURCE} {where} {grouping}"


@pytest.mark.parametrize(("seed", "largest"), [(seed, SMALL if seed < 14 else LARGE) for seed in range(16)], ids=str)
def test_random_aggregates_equal_rows(query, tmp_path, seed, largest):
    rng = np.random.default_rng(seed)
    columns = write_random_collection(rng, tmp_path, largest)
    statements = [random_query(rng, columns) for _ in range(50 if largest == SMALL else 12)]
    explained = assert_as_rows(query, statements, "--threads", 1 + seed % 4)
    assert sum("REDUCE_NETCDF" in plan for plan in explained) > len(statements) / 2


@pytest.mark.parametrize("seed", range(8))
def test_random_joins_equal_rows(query, tmp_path, seed):
    rng = np.random.default_rng(seed)
    columns = write_random_collection(rng, tmp_path, SMALL)
    statements = []
    for _ in range(25):
        keys = list(dict.fromkeys(rng.choice(["y", "x", "month(time)", "time", "floor(y / 5)"], 2)))
        named = ", ".join(f"{key} AS k{i}" for i, key in enumerate(keys))
        where, other = (random_predicate(rng, columns, 1).sql if rng.random() < 0.5 else "true" for _ in range(2))
        equal = " AND ".join(f"{key} {rng.choice(['=', 'IS NOT DISTINCT FROM'])} k{i}" for i, key in enumerate(keys))
        joined = f"""(SELECT id, time, y, x, packed FROM {SOURCE} WHERE {other})
            {rng.choice(["JOIN", "LEFT JOIN"])} (SELECT {named}, avg(packed) AS normal, count(single) + 1 AS n
            FROM {SOURCE} WHERE {where} GROUP BY ALL) ON {equal}"""
        statements.append(f"SELECT id, k0, packed - normal, n FROM {joined} ORDER BY id")
        statements.append(f"SELECT time, avg(packed - normal), sum(n), count(*) FROM {joined} GROUP BY 1 ORDER BY 1")
    explained = assert_as_rows(query, statements, "--threads", 1 + seed % 3)
    assert sum("Joins by position" in plan for plan in explained) > len(statements) / 3


@pytest.fixture
def years(tmp_path):
    """Two years of months in two files, a land mask on the same axes, and a grid with a latitude twice."""
    rng = np.random.default_rng(0)
    axes = {"lat": var("lat", np.arange(20) * 4 - 38.0), "lon": var("lon", np.arange(30) * 12.0)}
    for year in range(2):
        values = np.where(rng.random((12, 20, 30)) < 0.2, -999, rng.integers(0, 3000, (12, 20, 30)))
        write_netcdf(
            tmp_path / f"{year}.nc",
            time=var("time", np.arange(12) + 12 * year, units="months since 2000-01-15"),
            sst=var("time lat lon", values, "i2", (1, 20, 30), _FillValue=-999, scale_factor=0.01, add_offset=273.15),
            **axes,
        )
    (tmp_path / "other").mkdir()
    write_netcdf(tmp_path / "other/area.nc", area=var("lat lon", rng.random((20, 30))), **axes)
    write_netcdf(tmp_path / "other/twice.nc", area=var("lat", [1.0, 2.0, 3.0]), lat=var("lat", [2.0, 2.0, 6.0]))


@pytest.mark.usefixtures("years")
def test_the_usual_questions_take_the_fast_path_through_views_and_ctes(query):
    statements = [
        f"SELECT avg(sst) FROM {SOURCE}",
        f"SELECT time, avg(c) FROM (SELECT time, sst - 273.15 AS c FROM {SOURCE}) WHERE c > 10 GROUP BY 1 ORDER BY 1",
        f"SELECT floor(lat / 5), stddev(sst) FROM {SOURCE} GROUP BY 1 HAVING count(*) > 0 ORDER BY 1",
        f"SELECT month(time), lat, lon, avg(sst) FROM {SOURCE} GROUP BY ALL ORDER BY ALL",
        f"SELECT sum(sst * cos(radians(lat))) / sum(cos(radians(lat))) FILTER (sst IS NOT NULL) FROM {SOURCE}",
        f"""WITH g AS (FROM {SOURCE}),
            normal AS (SELECT month(time) AS m, lat, lon, avg(sst) AS mean FROM g GROUP BY ALL)
            SELECT time, avg(sst - mean) FROM g JOIN normal n ON month(time) = m AND g.lat = n.lat AND g.lon = n.lon
            GROUP BY time ORDER BY time""",
        f"SELECT max(anomaly) FROM (SELECT sst - avg(sst) OVER (PARTITION BY lat, lon) AS anomaly FROM {SOURCE})",
        f"SELECT time, sum(sst * area) FROM {SOURCE} JOIN 'other/area.nc' USING (lat, lon) GROUP BY 1 ORDER BY 1",
    ]
    for sql, plan in zip(statements, assert_as_rows(query, statements), strict=True):
        assert "REDUCE_NETCDF" in plan, sql
        assert "GROUP_BY" not in plan, sql
        assert "HASH_JOIN" not in plan, sql
    view = f"CREATE VIEW v AS SELECT lat, sst FROM {SOURCE}; EXPLAIN SELECT lat, max(sst) FROM v GROUP BY lat"
    assert "REDUCE_NETCDF" in query.succeed(view).stdout


@pytest.mark.usefixtures("years")
def test_what_does_not_qualify_runs_as_rows(query):
    statements = [
        f"SELECT round(sst), count(*) FROM {SOURCE} GROUP BY 1 ORDER BY 1",
        f"SELECT median(sst), avg(sst) FROM {SOURCE}",
        f"SELECT count(DISTINCT sst) FROM {SOURCE}",
        f"SELECT lat, avg(sst) FROM {SOURCE} GROUP BY ROLLUP (lat) ORDER BY 1",
        f"SELECT sum(area), count(*) FROM {SOURCE} JOIN 'other/twice.nc' USING (lat)",
        f"SELECT ln(lat), avg(sst) FROM {SOURCE} WHERE lat * sst > 0 GROUP BY 1 ORDER BY 1",
    ]
    assert not any("REDUCE_NETCDF" in plan for plan in assert_as_rows(query, statements))
    assert 0.45 < query.value(f"SELECT avg(random() + 0 * lat) FROM {SOURCE}") < 0.55


@pytest.mark.usefixtures("years")
def test_two_scans_of_one_source_keep_their_own_filters(query):
    months = [f"SELECT avg(sst) FROM {SOURCE} WHERE month(time) = {month}" for month in (1, 2)]
    apart = [query.value(sql) for sql in months]
    assert apart[0] != apart[1]
    assert query.column(" UNION ALL ".join(months)) == pytest.approx(apart, rel=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_top_n_of_floats_equals_a_full_sort(query, tmp_path, seed):
    write_random_collection(np.random.default_rng(seed), tmp_path, LARGE)
    orders = [
        f"{name} {way} NULLS {nulls}, id"
        for name in ("packed", "single", "lat", "abs(packed - y)")
        for way in ("ASC", "DESC")
        for nulls in ("FIRST", "LAST")
    ]
    statements = [f"SELECT id FROM {SOURCE} ORDER BY {order} LIMIT 7 OFFSET 2" for order in orders]
    assert query.each(statements) == query.each(["SET disabled_optimizers = 'top_n'", *statements])[1:]


def test_short_integers_are_summed_exactly_at_their_limits(query, tmp_path):
    for rows in (255, 256, 32767, 32768, 65536):
        write_netcdf(tmp_path / f"{rows}.nc", v=var("t x", np.tile([65534, 0, 1], (rows, 1)), "u2"))
        answer = query.tuples(f"SELECT sum(v), count(v), avg(v) FROM '{rows}.nc' GROUP BY x ORDER BY x")
        assert answer == [(value * rows, rows, value) for value in (65534, 0, 1)]


def chunks_read(query, sql):
    ((_, plan),) = query.tuples(f"EXPLAIN (ANALYZE, FORMAT json) {sql}")
    node = json.loads(plan)
    while "Chunks read" not in node.get("extra_info", {}):
        node = node["children"][0]
    return int(node["extra_info"]["Chunks read"])


@pytest.mark.usefixtures("years")
def test_questions_about_coordinates_read_no_data(query):
    for selected in ("count(*)", "min(time), max(lat)", "DISTINCT lat"):
        assert chunks_read(query, f"SELECT {selected} FROM {SOURCE}") == 0
    assert chunks_read(query, f"SELECT avg(sst), max(sst), count(*) FROM {SOURCE} WHERE year(time) = 2001") == 12


def test_questions_about_coordinates_cost_nothing_a_cell(query, tmp_path):
    with netCDF4.Dataset(tmp_path / "vast.nc", "w") as file:
        for name in "tyx":
            file.createDimension(name, 100_000)
            file.createVariable(name, "i4", name)[:] = np.arange(100_000)
        file.createVariable("v", "f4", tuple("tyx"), chunksizes=(10, 100, 100))
    answer = query.tuples("SELECT count(*), min(t), max(y), avg(x), sum(x) FROM 'vast.nc' WHERE t > 9")
    assert answer == [(99_990 * 10**10, 10, 99_999, 49_999.5, 99_990 * 10**5 * sum(range(100_000)))]


def test_variance_is_stable_far_from_zero(query, tmp_path):
    values = 1e9 + np.random.default_rng(1).normal(0, 1e-2, (50, 3000))
    write_netcdf(tmp_path / "a.nc", v=var("t x", values), same=var("t x", np.full(values.shape, 0.1)))
    assert query.tuples("SELECT var_pop(v), var_pop(same) FROM 'a.nc'") == [(pytest.approx(values.var(), rel=1e-5), 0)]
    assert query.column("SELECT stddev(v) FROM 'a.nc' GROUP BY x ORDER BY x") == pytest.approx(
        values.std(0, ddof=1), rel=1e-3
    )


def test_a_large_map_is_shared_by_the_threads_or_left_to_rows(query, tmp_path):
    values = np.random.default_rng(2).integers(0, 100, (8, 900, 1000))
    write_netcdf(tmp_path / "a.nc", v=var("t y x", values, "i2", (1, 300, 500)))
    sql = "SELECT sum(m * (y + 2 * x)), sum(top) FROM (SELECT y, x, avg(v) m, max(v) top FROM 'a.nc' GROUP BY ALL)"
    expected = [((values.mean(0) * np.add.outer(np.arange(900), 2 * np.arange(1000))).sum(), values.max(0).sum())]
    assert query.tuples(sql, "--threads", 6) == expected
    assert "REDUCE_NETCDF" in plans(query, [sql])[0]
    assert "REDUCE_NETCDF" not in plans(query, [sql], "--memory-limit", "30MB")[0]


@pytest.mark.usefixtures("years")
def test_groups_come_in_one_order_for_any_thread_count(query):
    sql = f"SELECT lon, month(time), lat, max(sst) FROM {SOURCE} WHERE sst > 280 GROUP BY ALL"
    assert query.csv(sql, "--threads", 1) == query.csv(sql, "--threads", 5)


def test_a_damaged_chunk_fails_the_whole_reduction(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", v=var("t x", np.random.default_rng(3).random((10, 300_000)), "f4", (1, 300_000)))
    with (tmp_path / "a.nc").open("r+b") as file:
        file.seek(-5000, 2)
        file.write(bytes(4000))
    result = query.run("SELECT t, avg(v) FROM 'a.nc' GROUP BY t", "--format", "csv", "--threads", 4)
    assert (result.returncode, result.stdout.splitlines()[1:]) == (1, [])
    assert "a.nc" in result.stderr


def test_a_worker_may_release_a_scan_after_the_connection_has_closed(query, tmp_path):
    # Which thread lets go of the scan last is a race, so it is run often, with more threads than cores.
    write_netcdf(tmp_path / "a.nc", v=var("t x", np.ones((8, 50_000)), "f4", (1, 50_000)))
    for _ in range(40):
        assert query.value("SELECT sum(v) FROM 'a.nc'", "--threads", 8) == 400_000
