"""The index saves time and never changes an answer."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from random_grids import NUMBERS, random_predicate, write_random_file
from small_files import chars, var, write_netcdf
from test_scan import scan_counts

SOURCE = "read_netcdf('data')"


def settle():
    """Files that have only just been written are not indexed."""
    time.sleep(0.05)


def shards(query):
    return sorted(Path(query.environment["XDG_CACHE_HOME"]).glob("beacon/*.shard"))


def write_profile(path, platform, lat, format="NETCDF3_CLASSIC"):
    write_netcdf(
        path,
        {"source": f"float {platform}"},
        format,
        PLATFORM=chars("N_PROF STRING8", [str(platform)]),
        JULD=var("N_PROF", [20.0 * platform], units="days since 2000-01-01"),
        LATITUDE=var("N_PROF", [lat], "f8"),
        TEMP=var("N_PROF N_LEVELS", [np.arange(5) + 10 * platform], "f4"),
    )


@pytest.fixture
def profiles(tmp_path):
    for i in range(10):
        write_profile(tmp_path / f"data/{i % 2}/{i}.nc", i, i, "NETCDF4" if i % 3 else "NETCDF3_CLASSIC")
    settle()


@pytest.mark.parametrize("seed", range(10))
def test_a_collection_is_the_union_of_its_files_with_any_index(query, tmp_path, seed):
    rng = np.random.default_rng(seed)
    largest = (9, 60, 120) if seed < 3 else (2, 3, 4)
    files = {}

    def write(number):
        files[number] = write_random_file(rng, tmp_path / f"data/{number % 2}/{number}.nc", largest, 100_000 * number)

    def check(predicates):
        columns = {name: np.concatenate([file[name] for file in files.values()]) for name in files[0]}
        chosen = [random_predicate(np.random.default_rng([seed, i]), columns) for i in predicates]
        statements = [f"SELECT count(*), coalesce(sum(id), 0) FROM {SOURCE} WHERE {each.sql}" for each in chosen]
        for sql, each, answer in zip(statements, chosen, query.each(statements), strict=True):
            assert answer == [(each.true.sum(), columns["id"][each.true].sum())], sql

    for number in range(6):
        write(number)
    check(range(5))  # Empty, and too fresh to be kept.
    settle()
    check(range(20))  # Filling.
    assert len(query("FROM file_index()")) == 6
    check(range(40))
    write(1)
    write(7)
    del files[2]
    (tmp_path / "data/0/2.nc").unlink()
    settle()
    check(range(20))  # Stale.
    query("ANALYZE FILES")
    check(range(40, 80))
    selected = ", ".join(["id", *NUMBERS.values()])
    union = " UNION ALL BY NAME ".join(f"SELECT *, x FROM 'data/{n % 2}/{n}.nc'" for n in files).replace(
        "*, x", "COLUMNS(c -> c <> 'x'), x"
    )
    assert query(f"SELECT {selected} FROM {SOURCE} ORDER BY id LIMIT 3000") == query(
        f"SELECT {selected} FROM ({union}) ORDER BY id LIMIT 3000"
    )


@pytest.mark.usefixtures("profiles")
@pytest.mark.parametrize(
    ("condition", "files"),
    [
        ("LATITUDE BETWEEN 2 AND 4", 3),
        ("PLATFORM = '7'", 1),
        ("PLATFORM LIKE '%7'", 1),
        ("""".source" IN ('float 1', 'float 2')""", 2),
        ("month(JULD) = 3", 2),
        ("TEMP > 72", 3),
        ("floor(TEMP) = 31 OR TEMP IS NULL", 1),
    ],
)
def test_a_repeated_query_opens_only_the_files_that_can_match(query, tmp_path, condition, files):
    sql = f"SELECT sum(TEMP) FROM {SOURCE} WHERE {condition}"
    first = query.value(sql)
    counts = scan_counts(query, sql)
    assert counts["Files"] == (files, 10 - files)
    assert counts["Bytes"][0] <= 40 * files
    assert query.value(sql) == first
    assert not [path for path in (tmp_path / "data").rglob("*") if path.is_file() and path.suffix != ".nc"]


@pytest.mark.usefixtures("profiles")
def test_a_rewrite_with_the_same_size_and_time_is_noticed(query, tmp_path):
    sql, path = f"SELECT count(*) FROM {SOURCE} WHERE LATITUDE > 50", tmp_path / "data/0/0.nc"
    before = path.stat()
    for lat, rows in [(0, 0), (60, 5), (0, 0), (70, 5)]:
        write_profile(tmp_path / "new.nc", 0, lat)
        path.write_bytes((tmp_path / "new.nc").read_bytes())
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert path.stat().st_size == before.st_size
        assert query.value(sql) == rows
        settle()
        assert query.value(sql) == rows


@pytest.mark.usefixtures("profiles")
def test_a_damaged_or_unwritable_index_costs_only_time(query, tmp_path):
    sql = f"SELECT sum(TEMP) FROM {SOURCE} WHERE LATITUDE > 4 AND PLATFORM <> '6'"
    expected = query.value(sql)
    rng = np.random.default_rng(0)
    for _ in range(25):
        for shard in shards(query):
            content = bytearray(shard.read_bytes())
            content[rng.integers(len(content))] ^= 1 << rng.integers(8)
            shard.write_bytes(content[: rng.integers(1, len(content))] if rng.random() < 0.3 else content)
        assert query.value(sql) == expected
    assert len(shards(query)) == 2
    assert query.value(sql, "--data-dir", tmp_path / "data/0/0.nc") == expected
    assert "could not be written" in query.notices("ANALYZE FILES", "--data-dir", tmp_path / "data/0/0.nc")[0]


@pytest.mark.usefixtures("profiles")
def test_processes_share_the_index(query):
    conditions = ["LATITUDE > 4", "TEMP > 49", "PLATFORM > '4'", "JULD > '2000-04-01'"] * 6
    with ThreadPoolExecutor(6) as pool:
        counts = list(pool.map(lambda text: query.value(f"SELECT count(*) FROM {SOURCE} WHERE {text}"), conditions))
    assert counts == [25] * len(conditions)


@pytest.mark.usefixtures("profiles")
def test_analyze_files(query, tmp_path):
    (tmp_path / "data/bad.nc").write_text("no")
    assert query.tuples("ANALYZE FILES 'data/0'") == [(5, 0, 0)]
    assert query.tuples("analyze files -- all of them") == [(5, 5, 1)]
    assert query.tuples("ANALYZE FILES 'data/1' FORCE") == [(5, 0, 0)]
    assert "bad.nc" in query.notices("ANALYZE FILES FORCE")[0]
    assert query.tuples("FROM file_index('data/0/0.nc')") == [
        ("data/0/0.nc", 5, 6, ["JULD", "LATITUDE", "PLATFORM", "TEMP"])
    ]
    assert scan_counts(query, "SELECT TEMP FROM read_netcdf('data/*/*.nc') WHERE TEMP = 33")["Files"] == (1, 9)
    assert "FORCE" in query.error("ANALYZE FILES 'a' 'b' c")


@pytest.mark.usefixtures("profiles")
def test_data_dir_holds_the_index(query, tmp_path):
    query(f"SELECT count(*) FROM {SOURCE}", "--data-dir", tmp_path / "state")
    assert len(list(tmp_path.glob("state/index/*.shard"))) == 2
    query(f"SET beacon_index_folder = ''; SELECT count(*) FROM {SOURCE}")
    assert shards(query) == []


def test_the_index_is_bounded(query, tmp_path):
    for i in range(60):
        write_profile(tmp_path / f"data/{i}/a.nc", i, i)
    settle()
    query("SET beacon_index_max_bytes = 100000; ANALYZE FILES")
    assert 0 < len(shards(query)) * 4096 <= 100_000


@pytest.mark.parametrize("chunks", [(50, 50), (200, 400)])
def test_a_repeated_filter_skips_chunks(query, tmp_path, chunks):
    y, x = np.mgrid[:800, :800]
    hot = np.full(y.shape, 290)
    hot[[10, 700], [20, 600]] = 310
    write_netcdf(tmp_path / "a.nc", lat=var("y x", y + x / 100, "f4", chunks), sst=var("y x", hot, "i2", chunks))
    settle()
    per_variable = 800 * 800 // (chunks[0] * chunks[1])
    for sql, answer, most in [
        ("SELECT count(*) FROM 'a.nc' WHERE sst > 305", 2, 4),
        ("SELECT max(sst) FROM 'a.nc' WHERE lat BETWEEN 9 AND 12", 310, 2 * 800 // chunks[1]),
    ]:
        assert scan_counts(query, sql)["Chunks"][0] >= per_variable
        assert scan_counts(query, sql)["Chunks"][0] <= most
        assert query.value(sql) == answer
