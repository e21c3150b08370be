"""The scan gives numpy's rows whatever the chunks, filters and threads, and skips what it can."""

import json
import os
import subprocess

import numpy as np
import pytest

from beacon_cli import BINARY, TIMEOUT_SECONDS
from random_grids import NUMBERS, random_predicate, write_random_collection
from small_files import var, write_netcdf

SOURCE = "read_netcdf('*.nc')"
SMALL, LARGE = (7, 12, 15), (9, 150, 260)
COLLECTIONS = [(seed, SMALL) for seed in range(16)] + [(seed, LARGE) for seed in range(16, 20)]
PRUNING = ["SET beacon_pruning = true", "SET beacon_pruning = false"]


def assert_answers(query, expected):
    """Each query of `expected` gives its rows, with and without pruning."""
    for setting in PRUNING:
        for (sql, rows), answer in zip(expected.items(), query.each([setting, *expected])[1:], strict=True):
            assert answer == rows, f"{setting}; {sql}"


def rows_of(*columns):
    return [tuple(None if np.isnan(value) else value for value in row) for row in np.transpose(columns).tolist()]


@pytest.mark.parametrize("seed", range(12))
def test_rows_equal_numpy(query, tmp_path, seed):
    columns = write_random_collection(np.random.default_rng(seed), tmp_path, SMALL)
    rows = query.tuples(f"SELECT {', '.join(NUMBERS.values())} FROM {SOURCE} ORDER BY id")
    assert rows == rows_of(*(columns[name] for name in NUMBERS))


@pytest.mark.parametrize(("seed", "largest"), COLLECTIONS, ids=str)
def test_filters_equal_numpy(query, tmp_path, seed, largest):
    rng = np.random.default_rng(seed)
    columns = write_random_collection(rng, tmp_path, largest)
    expected = {}
    for _ in range(40 if largest == SMALL else 20):
        predicate = random_predicate(rng, columns)
        # Weighting by id shows a value on the wrong row. Without id, the scan may read no full-sized variable at all.
        weight_sql, weight = ("id::DOUBLE", columns["id"]) if rng.random() < 0.7 else ("1::DOUBLE", 1)
        names = rng.choice(list(NUMBERS), rng.integers(4), replace=False)
        sums = "".join(f", coalesce(sum({weight_sql} * {NUMBERS[name]}), 0)" for name in names)
        totals = [np.nansum((weight * columns[name])[predicate.true]) for name in names]
        expected[f"SELECT count(*){sums} FROM {SOURCE} WHERE {predicate.sql}"] = [(predicate.true.sum(), *totals)]
    assert_answers(query, expected)


@pytest.mark.parametrize(("seed", "largest"), COLLECTIONS[-10:], ids=str)
def test_joins_and_top_n_equal_numpy(query, tmp_path, seed, largest):
    rng = np.random.default_rng(seed)
    columns = write_random_collection(rng, tmp_path, largest)
    ids, expected = columns["id"], {}
    for name in ("time", "y", "x", "lat", "packed"):
        values = columns[name]
        keys = np.unique(np.nan_to_num(rng.choice(values, 3)))
        as_column = "TIMESTAMP '2000-01-01' + to_days(key::INT)" if name == "time" else "key::FLOAT"
        wanted = f"(SELECT {as_column} AS key FROM unnest({keys.tolist()}) keys(key))"
        matches = np.isin(values, keys)
        for clause, kept in {
            f"JOIN {wanted} ON {name} = key": matches,
            f"WHERE {name} IN {wanted}": matches,
            f"ANTI JOIN {wanted} ON {name} = key": ~matches,
            f"WHERE {name} >= (SELECT max(key) FROM {wanted})": values >= keys.max(),
        }.items():
            sql = f"SELECT count(*), coalesce(sum(id::DOUBLE), 0) FROM {SOURCE} {clause}"
            expected[sql] = [(kept.sum(), ids[kept].sum())]
        for order, rank in {
            "ASC NULLS LAST": values,
            "DESC NULLS LAST": -values,
            "ASC NULLS FIRST": np.nan_to_num(values, nan=-np.inf),
        }.items():
            first = np.argsort(rank, kind="stable")[:7]
            sql = f"SELECT id, single FROM {SOURCE} ORDER BY {name} {order}, id LIMIT 7"
            expected[sql] = rows_of(ids[first], columns["single"][first])
    assert_answers(query, expected)


@pytest.mark.parametrize("seed", range(20, 24))
def test_row_order_is_the_same_for_any_thread_count(query, tmp_path, seed):
    rng = np.random.default_rng(seed)
    columns = write_random_collection(rng, tmp_path, LARGE)
    predicate = random_predicate(rng, columns)
    sql = f"""
        SELECT id FROM {SOURCE};
        SELECT id, y, packed FROM {SOURCE} WHERE id % 7 = 0 AND ({predicate.sql});
        SELECT id, single FROM {SOURCE} LIMIT 50 OFFSET {len(columns["id"]) // 2}"""
    outputs = {query.csv(sql, "--threads", threads) for threads in (1, 2, 5)}
    assert len(outputs) == 1
    assert outputs.pop().count("\n") > len(columns["id"])


@pytest.fixture
def months(tmp_path):
    """Four monthly files of three days on a 20 by 30 grid, each with 18 chunks of `v`, whose value is the month."""
    for month in range(1, 5):
        write_month(tmp_path, month)


def write_month(folder, month):
    write_netcdf(
        folder / f"{month}.nc",
        {"run": f"run {month}"},
        time=var("time", [0, 1, 2], "i4", units=f"days since 2000-{month}-01"),
        y=var("y", np.arange(20), "f4"),
        v=var("time y x", np.full((3, 20, 30), month), "i4", chunks=(1, 10, 10)),
    )


@pytest.mark.usefixtures("months")
def test_scans_of_one_source_keep_their_own_filters(query):
    total = f"SELECT sum(v)::INT FROM {SOURCE} WHERE"
    assert_answers(
        query,
        {
            f"SELECT ({total} y < 1) AS a, ({total} y < 2) AS b": [(900, 1800)],
            f"{total} month(time) = 1 UNION ALL {total} month(time) = 2 ORDER BY 1": [(1800,), (3600,)],
            f"""{total} ".run" = 'run 3' UNION ALL {total} ".run" = 'run 4' ORDER BY 1""": [(5400,), (7200,)],
            f"""SELECT count(*), min(b.v - a.v) FROM {SOURCE} a JOIN {SOURCE} b ON a.y = b.y AND a.x = b.x
                WHERE a.time = '2000-01-01' AND b.time = '2000-04-02'""": [(600, 3)],
        },
    )


def test_scans_of_one_source_keep_their_own_options(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", v=var("i", [1, 50], "i4", valid_max=np.int32(10)))
    count = "SELECT count(v) FROM read_netcdf('a.nc', valid_range => {})"
    assert query.tuples(f"SELECT ({count.format(True)}) AS a, ({count.format(False)}) AS b") == [(1, 2)]


@pytest.mark.usefixtures("months")
def test_a_cte_used_twice(query):
    uses = "SELECT (SELECT count(*) FROM t WHERE y < 1) AS a, (SELECT count(*) FROM t WHERE month(time) = 2) AS b"
    assert_answers(
        query,
        {
            f"WITH t AS {how} (SELECT time, y FROM {SOURCE} WHERE x < 10) {uses}": [(120, 600)]
            for how in ("", "MATERIALIZED", "NOT MATERIALIZED")
        },
    )


@pytest.mark.usefixtures("months")
def test_a_scan_runs_again_in_a_recursive_cte(query):
    sql = f"""WITH RECURSIVE t(n) AS (SELECT 1 UNION SELECT v + 1 FROM t JOIN {SOURCE} ON month(time) = n)
              SELECT n FROM t ORDER BY n"""
    assert_answers(query, {sql: [(1,), (2,), (3,), (4,), (5,)]})


@pytest.mark.usefixtures("months")
def test_a_prepared_statement_prunes_by_each_parameter(query):
    prepare = f"PREPARE q AS SELECT count(*), max(v) FROM {SOURCE} WHERE month(time) = $1 AND y < $2"
    answers = query.each([prepare, "EXECUTE q(1, 5)", "EXECUTE q(3, 1)", "EXECUTE q(9, 1)"])
    assert answers[1:] == [[(450, 1)], [(90, 3)], [(0, None)]]


@pytest.mark.usefixtures("months")
def test_a_prepared_statement_sees_new_files(query, tmp_path):
    # The middle statement prints far more than a pipe holds, so the last cannot start until this test has read on.
    sql = f"PREPARE q AS SELECT max(v) FROM {SOURCE}; EXECUTE q; FROM range(1000000); EXECUTE q"
    command = [BINARY, "query", "--root", tmp_path, "--format", "csv", sql]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=query.environment) as process:
        before = os.read(process.stdout.fileno(), 1)
        write_month(tmp_path, 5)
        lines = (before + process.communicate(timeout=TIMEOUT_SECONDS)[0]).split()
    assert (lines[1], lines[-1]) == (b"4", b"5")


def test_a_predicate_that_throws_on_an_axis_is_left_to_the_rows(query, tmp_path):
    write_netcdf(
        tmp_path / "a.nc",
        label=var("y", ["1", "none", "3"]),
        v=var("y x", [[1, 2], [np.nan, np.nan], [5, 6]], chunks=(1, 2)),
    )
    assert_answers(query, {f"SELECT v FROM {SOURCE} WHERE v > 0 AND label::INT > 1 ORDER BY v": [(5,), (6,)]})
    for setting in PRUNING:
        assert "none" in query.error(f"{setting}; SELECT v FROM {SOURCE} WHERE label::INT > 1")


@pytest.mark.usefixtures("months")
@pytest.mark.parametrize("predicate", ["y + random() < y + 0.5", "random() < 0.5", "random() * month(time) < 0.5"])
def test_a_volatile_predicate_is_decided_for_each_row(query, predicate):
    counts = query.column(f"SELECT count(*) FROM {SOURCE} WHERE {predicate} GROUP BY y")
    assert len(counts) == 20
    assert all(30 < count < 270 for count in counts), "of 360 rows, about 94 or 180 pass"


def find_scan(node):
    if "Chunks read" in node.get("extra_info", {}):
        return node["extra_info"]
    return next(filter(None, map(find_scan, node["children"])), None)


def scan_counts(query, sql, setting=PRUNING[0]):
    """The scan's figures in EXPLAIN ANALYZE, as (read, skipped)."""
    ((_, plan),) = query.tuples(f"{setting}; EXPLAIN (ANALYZE, FORMAT json) {sql}", "--threads", 2)
    scan = find_scan(json.loads(plan))
    return {what: (int(scan[f"{what} read"]), int(scan[f"{what} skipped"])) for what in ("Files", "Chunks", "Bytes")}


@pytest.mark.usefixtures("months")
@pytest.mark.parametrize(
    ("clause", "files", "chunks"),
    [
        ("WHERE v > 0", 4, 72),
        ("WHERE time >= '2000-04-01'", 1, 18),
        ("WHERE month(time) = 2", 1, 18),
        ("WHERE day(time) IN (1, 3)", 4, 48),
        ("WHERE x < 5 OR x > 25", 4, 48),
        ("WHERE y BETWEEN 2 AND 4 AND x = 11 AND time = '2000-03-02'", 1, 1),
        ("WHERE y < 5 AND v > 0", 4, 36),
        ("WHERE y > 100", 0, 0),
        ("WHERE _file = '3.nc'", 1, 18),
        ("""WHERE ".run" IN ('run 1', 'run 4')""", 2, 36),
        ("JOIN (SELECT unnest([TIMESTAMP '2000-02-01', '2000-02-02']) AS t) ON time = t", 1, 12),
    ],
)
def test_explain_analyze_shows_pruning(query, clause, files, chunks):
    sql = f"SELECT sum(v) FROM {SOURCE} {clause}"
    counts = scan_counts(query, sql)
    assert counts["Files"] == (files, 4 - files)
    # A file that its path rules out is never opened, so its chunks are not counted.
    assert counts["Chunks"] == (chunks, 0 if "_file" in clause else 72 - chunks)
    assert sum(counts["Bytes"]) == sum(path.stat().st_size for path in query.root.glob("*.nc"))
    assert (counts["Bytes"][0] < scan_counts(query, f"SELECT sum(v) FROM {SOURCE}")["Bytes"][0]) == (chunks < 72)


@pytest.mark.usefixtures("months")
def test_pruning_can_be_switched_off(query):
    sql = f"SELECT sum(v) FROM {SOURCE} WHERE month(time) = 2"
    pruned, unpruned = scan_counts(query, sql), scan_counts(query, sql, PRUNING[1])
    assert unpruned["Files"] == (4, 0)
    assert unpruned["Bytes"][0] >= pruned["Bytes"][0] > 0


def test_limit_stops_early(query, tmp_path):
    write_netcdf(tmp_path / "0.nc", v=var("t y x", np.ones((20, 300, 400)), "i2", chunks=(1, 300, 400)))
    for index in range(1, 20):
        os.link(tmp_path / "0.nc", tmp_path / f"{index}.nc")
    for sql in (f"SELECT v FROM {SOURCE} LIMIT 5", f"SELECT v FROM {SOURCE} WHERE v > 0 LIMIT 5"):
        assert 1 <= scan_counts(query, sql)["Chunks"][0] <= 40, "of 400"
