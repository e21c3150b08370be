"""sum, avg, min and max of all rows, against plain DuckDB."""

import math

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = 5000
ODD_NUMBERS = [[], [math.nan], [math.inf], [math.inf, -math.inf], [-0.0, 0.0]]
ALL = "sum(d), avg(d), min(d), max(d), avg(f), min(f), max(f), min(t), max(t), min(t COLLATE nocase), sum(DISTINCT d)"


def random_table(seed):
    rng = np.random.default_rng(seed)
    numbers = np.abs(rng.normal(0, 100, ROWS)) * rng.choice([-1, 1])
    for odd in ODD_NUMBERS[seed % len(ODD_NUMBERS)]:
        numbers[rng.integers(ROWS)] = odd
    words = np.char.add(
        rng.choice(["", "Z", "é", "a text that is too long to be inlined "], ROWS), numbers.astype("U3")
    )
    missing = rng.random(ROWS) < [0, 0.3, 0.999, 1][seed % 4]
    columns = {"d": numbers, "f": numbers.astype("f4"), "t": np.repeat(words, rng.integers(1, 4, ROWS))[:ROWS]}
    return pa.table({"n": np.arange(ROWS)} | {name: pa.array(own, mask=missing) for name, own in columns.items()})


@pytest.mark.parametrize("seed", range(20))
def test_answers_are_those_of_plain_duckdb(query, seed):
    path = query.root / "a.parquet"
    pq.write_table(random_table(seed), path, write_statistics=False)
    for where in ("true", "n % 3 > 0"):
        sql = f"SELECT COLUMNS(*)::VARCHAR FROM (SELECT {ALL} FROM '{path}' WHERE {where})"
        (ours,), (theirs,) = query.tuples(sql), duckdb.sql(sql).fetchall()
        for column, (own, expected) in enumerate(zip(ours, theirs, strict=True)):
            if column in (0, 1, 4, 10) and expected is not None:
                assert float(own) == pytest.approx(float(expected), rel=1e-12, nan_ok=True)
            else:
                assert own == expected


def test_a_sum_that_is_finite_in_order_stays_finite(query):
    assert query.value("SELECT sum(if(range % 2 = 0, 1e308, -1e308)) FROM range(2048)") == 0


def test_an_ordered_sum_adds_in_that_order(query):
    sql = "SELECT sum(if(range = 0, 1e16, 1e0) ORDER BY range) FROM range(2048)"
    assert query.value(sql) == 1e16
