"""Filters that the scan evaluates itself give what DuckDB gives for the same rows in a table."""

import random

import netCDF4
import numpy as np
import pytest

COLUMNS = ["packed", "single", "wide", "small", "count", "lat", "lon", "level"]


def write_grid(path, seed):
    rng = np.random.default_rng(seed)
    shape = (3, 30, 41)
    with netCDF4.Dataset(path, "w") as file:
        for name, size in zip(["level", "lat", "lon"], shape, strict=True):
            file.createDimension(name, size)
        file.createVariable("lat", "f4", "lat")[:] = np.ma.masked_greater(rng.normal(0, 3, 30).round(), 4)
        file.createVariable("lon", "f8", "lon")[:] = np.arange(41) - 20.5
        for name, dtype in {"packed": "i2", "single": "f4", "wide": "f8", "small": "i1", "count": "i8"}.items():
            variable = file.createVariable(name, dtype, ("level", "lat", "lon"), fill_value=-99, zlib=True)
            values = rng.normal(0, 4, shape).round(1)
            if name == "packed":
                variable.setncatts({"scale_factor": 0.25, "add_offset": 1.0})
            if dtype[0] == "f":
                values[rng.random(shape) < 0.05] = np.inf
            variable[:] = np.ma.masked_where(rng.random(shape) < 0.2, values)


def number(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice([*COLUMNS, *COLUMNS, "0", "2", "1.5", "0.1::FLOAT", "NULL::DOUBLE", "'nan'::DOUBLE"])
    a, b = number(rng, depth - 1), number(rng, depth - 1)
    return rng.choice(
        [
            f"({a} {rng.choice('+-*/')} {b}::FLOAT)",
            f"({a}::DOUBLE {rng.choice('+-*/')} {b})",
            f"sqrt(abs({a}))",
            f"greatest({a}::DOUBLE * 2, {b})",
            f"coalesce({a}, {b})",
            f"CASE WHEN {a} > 0 THEN sqrt({a}) WHEN {condition(rng, depth - 1)} THEN {b} END",
            f"({condition(rng, depth - 1)})::INTEGER",
        ]
    )


def condition(rng, depth):
    a, b = number(rng, depth), number(rng, depth)
    if depth > 0 and rng.random() < 0.3:
        return f"({condition(rng, depth - 1)} {rng.choice(['AND', 'OR', 'AND NOT'])} {condition(rng, depth - 1)})"
    comparison = rng.choice(["<", "<=", ">", ">=", "=", "<>", "IS DISTINCT FROM"])
    return rng.choice([f"({a} {comparison} {b})"] * 4 + [f"({a} IS NULL)", f"({a} BETWEEN -1 AND {b})"])


@pytest.mark.parametrize("seed", range(4))
def test_random_conditions_agree_with_duckdb(query, tmp_path, seed):
    write_grid(tmp_path / "grid.nc", seed)
    rng = random.Random(seed)
    conditions = [condition(rng, rng.randrange(3)) for _ in range(80)]
    select = "SELECT count(*), sum(hash(level, lon, lat, wide)) FROM {} WHERE {}"
    # The table has no statistics worth trusting for NaN, and the comparison is about evaluation alone.
    setup = ["SET disabled_optimizers = 'statistics_propagation'", "CREATE TABLE t AS SELECT *, level FROM 'grid.nc'"]
    statements = [select.format(source, text) for text in conditions for source in ("'grid.nc'", "t")]
    answers = query.each(setup + statements)[len(setup) :]
    for text, scanned, stored in zip(conditions, answers[::2], answers[1::2], strict=True):
        assert scanned == stored, text
    assert len({answer[0] for answer in answers}) > 20


def test_a_condition_fails_only_for_rows_that_reach_it(query, tmp_path):
    write_grid(tmp_path / "grid.nc", 0)
    assert query.value("SELECT count(*) FROM 'grid.nc' WHERE sqrt(packed) > 1 AND packed >= 0") > 0
    assert "negative" in query.error("SELECT count(*) FROM 'grid.nc' WHERE sqrt(packed) > 1")


@pytest.mark.parametrize(
    "choice",
    [
        "SELECT lon FROM 'grid.nc' ORDER BY lon DESC LIMIT 400",
        "SELECT DISTINCT ON (level) lon FROM 'grid.nc' ORDER BY level, lon DESC",
        "SELECT lon FROM 'grid.nc' LIMIT 3000",
    ],
)
def test_a_join_does_not_change_which_rows_a_limit_below_it_chooses(query, tmp_path, choice):
    write_grid(tmp_path / "grid.nc", 0)
    joined = f"SELECT count(*) FROM ({choice}) JOIN (VALUES (-20.5::DOUBLE)) AS wanted(lon) USING (lon)"
    assert query.value(joined) == query.column(choice).count(-20.5)


def test_a_cte_that_is_used_twice_is_pruned_for_each_use(query, tmp_path):
    write_grid(tmp_path / "grid.nc", 0)
    sql = "WITH g AS (FROM 'grid.nc') SELECT wide FROM g WHERE lon = 0.5 UNION ALL SELECT wide FROM g WHERE lon < -19"
    assert query.succeed(f"EXPLAIN {sql}").stdout.count("Scan filters") == 2
    assert len(query(sql)) == 3 * 30 * 3
