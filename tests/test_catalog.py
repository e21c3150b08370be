"""Tables and views with lasting names."""

import random
import shutil
import subprocess
import tarfile
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from beacon_cli import BINARY, PROJECT_ROOT
from small_files import var, write_netcdf
from test_scan import scan_counts


@pytest.fixture
def kept(tmp_path_factory):
    return "--data-dir", tmp_path_factory.mktemp("data")


def write_year(root, year):
    write_netcdf(
        root / f"sst/year={year}/a.nc", x=var("x", np.arange(100)), sst=var("x", np.full(100, year), chunks=(10,))
    )


def test_an_external_table_sees_new_files_and_keeps_its_pushdowns(query, tmp_path, kept):
    write_year(tmp_path, 2023)
    query.succeed("CREATE EXTERNAL TABLE t STORED AS NC LOCATION 'sst/' PARTITIONED BY (year)", *kept)
    write_year(tmp_path, 2024)
    assert query.tuples("SELECT _file, year, avg(sst) FROM beacon.public.t GROUP BY ALL ORDER BY 1", *kept) == [
        ("sst/year=2023/a.nc", 2023, 2023),
        ("sst/year=2024/a.nc", 2024, 2024),
    ]
    create = "CREATE EXTERNAL TABLE t STORED AS NETCDF LOCATION 'sst'; CREATE VIEW v AS FROM t;"
    question = "SELECT sum(sst) FROM {} WHERE year = 2024 AND x < 10"
    direct = scan_counts(query, question.format("read_netcdf('sst')"))
    assert scan_counts(query, question.format("t"), create) == direct
    assert scan_counts(query, question.format("v"), create) == direct


@pytest.mark.parametrize(
    ("name", "formats"),
    [
        ("a.nc", ["NC", "netcdf"]),
        ("a.h5", ["H5", "HDF5"]),
        ("a.zarr", ["ZARR"]),
        ("a.parquet", ["PARQUET", "GEOPARQUET"]),
        ("a.csv", ["CSV"]),
        ("a.arrow", ["ARROW"]),
        ("a.txt", ["ODV"]),
    ],
)
def test_every_format_can_be_a_table(query, name, formats):
    query.succeed("SELECT 1.5::DOUBLE AS lon, 2.5::DOUBLE AS lat, 3.5::DOUBLE AS depth", "-o", name)
    for stored_as in formats:
        sql = f"CREATE EXTERNAL TABLE t STORED AS {stored_as} LOCATION '{name}'; SELECT depth, _file FROM t"
        assert query.tuples(sql) == [(3.5, name.replace(".zarr", ".zarr/zarr.json"))]


def test_options_columns_and_conflicts(query, tmp_path):
    (tmp_path / "it's.csv").write_text("1|2\n")
    table = "TABLE {} \"a b\" (n INT NOT NULL, s TEXT) STORED AS CSV LOCATION 'it''s.csv'"
    table += " OPTIONS ('delimiter' '|', 'has_header' 'false')"
    create = f"CREATE EXTERNAL {table.format('')};"
    assert query(f'{create} FROM "a b"') == [{"n": 1, "s": "2"}]
    assert "already exists" in query.error(create * 2)
    query.succeed(
        f"{create} CREATE EXTERNAL {table.format('IF NOT EXISTS')}; CREATE OR REPLACE EXTERNAL {table.format('')}"
    )
    assert "no option 'colour'" in query.error(
        "CREATE EXTERNAL TABLE t STORED AS NC LOCATION 'a' OPTIONS ('colour' 'x')"
    )
    assert "no format 'xls'" in query.error("CREATE EXTERNAL TABLE t STORED AS XLS LOCATION 'a'")
    assert "expected LOCATION" in query.error("CREATE EXTERNAL TABLE t STORED AS NC")


def test_a_table_whose_files_are_gone_stops_no_other(query, tmp_path, kept):
    write_year(tmp_path, 2023)
    query.succeed("CREATE EXTERNAL TABLE gone STORED AS NC LOCATION 'sst'; CREATE TABLE m AS SELECT 1 AS n", *kept)
    shutil.rmtree(tmp_path / "sst")
    assert query("FROM m", *kept) == [{"n": 1}]
    assert "gone" in str(query("SHOW TABLES", *kept))
    assert "sst" in query.error("FROM gone", *kept)
    query.succeed("DROP TABLE gone", *kept)
    assert "gone" not in str(query("SHOW TABLES", *kept))


def test_dropping_a_table_leaves_its_files(query, tmp_path):
    write_year(tmp_path, 2023)
    assert "does not exist" in query.error("CREATE EXTERNAL TABLE t STORED AS NC LOCATION 'sst'; DROP TABLE t; FROM t")
    assert (tmp_path / "sst/year=2023/a.nc").exists()


def test_a_materialized_view_changes_only_on_refresh(query, tmp_path, kept):
    write_year(tmp_path, 2023)
    query.succeed("CREATE MATERIALIZED VIEW m AS SELECT max(sst) AS top FROM read_netcdf('sst')", *kept)
    write_year(tmp_path, 2024)
    assert query.value("FROM m", *kept) == 2023
    query.succeed("REFRESH m", *kept)
    assert query.value("FROM m", *kept) == 2024
    shutil.rmtree(tmp_path / "sst")
    assert "sst" in query.error("REFRESH MATERIALIZED VIEW m", *kept)
    assert query.value("FROM m", *kept) == 2024
    assert "no materialized view" in query.error("DROP MATERIALIZED VIEW m; CREATE TABLE m (n INT); REFRESH m", *kept)


def test_names_that_differ_in_case_and_model_times_are_kept(query, tmp_path, kept):
    time_axis = var("time", [59], units="days since 2001-01-01", calendar="360_day")
    write_netcdf(tmp_path / "a.nc", time=time_axis, T=var("time", [1]), t=var("time", [2]))
    select = 'SELECT time, "T", t FROM'
    query.succeed(f"CREATE TABLE m AS {select} 'a.nc'; CREATE VIEW v AS {select} 'a.nc'", *kept)
    query.succeed("CREATE EXTERNAL TABLE e STORED AS NC LOCATION 'a.nc'", *kept)
    for table in "mve":
        assert query(f"{select} {table}", *kept) == query(f"{select} 'a.nc'")


def test_an_exported_database_can_be_imported(query):
    query.succeed("CREATE TABLE m AS SELECT 1 AS n; EXPORT DATABASE 'dump'")
    assert query.value("IMPORT DATABASE 'dump'; FROM m") == 1


def test_without_a_data_folder_nothing_is_kept(query, tmp_path):
    query.succeed("CREATE TABLE m AS SELECT 1")
    assert "does not exist" in query.error("FROM m")
    assert not list(tmp_path.iterdir())


def test_kill_loses_no_finished_statement_and_keeps_no_half(query, tmp_path, kept):
    rng = random.Random(0)
    for attempt in range(6):
        steps = (f"CREATE TABLE t{attempt}_{n} AS FROM range(150000); SELECT {n} AS done;" for n in range(500))
        arguments = [BINARY, "query", *kept, "--format", "csv", "".join(steps)]
        with subprocess.Popen(
            arguments, stdout=subprocess.PIPE, text=True, cwd=tmp_path, env=query.environment
        ) as process:
            printed = process.stdout.readline() if attempt > 1 else ""
            time.sleep(rng.uniform(0.02, 0.15))
            process.kill()
            printed += process.stdout.read()
        tables = query.column(f"SELECT table_name FROM duckdb_tables() WHERE table_name LIKE 't{attempt}%'", *kept)
        assert {f"t{attempt}_{n}" for n in printed.split() if n.isdigit()} <= set(tables)
        if tables:
            assert query.each([f"SELECT count(*) FROM {name}" for name in tables], *kept) == [[(150000,)]] * len(tables)


def test_processes_share_a_data_folder(query, kept):
    query.succeed("CREATE TABLE m (n INT)", *kept)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: query.succeed(f"INSERT INTO m VALUES ({n})" if n % 2 else "FROM m", *kept), range(12)))
    assert query.column("FROM m ORDER BY n", *kept) == list(range(1, 12, 2))


def test_a_later_or_damaged_catalog_is_refused_and_left_alone(query, kept):
    query.succeed("CREATE TABLE m (n INT)", *kept)
    database = kept[1] / "catalog/v1.duckdb"
    database.write_bytes(b"damaged" * 3000)
    assert str(database) in query.error("CREATE TABLE n (n INT)", *kept)
    assert database.read_bytes() == b"damaged" * 3000
    database.rename(database.with_name("v2.duckdb"))
    assert "format version 2" in query.error("CREATE TABLE n (n INT)", *kept)


def test_a_catalog_of_format_1_opens_whole(query, tmp_path, kept):
    """The archive was written by the release that introduced the format. Never write it again."""
    with tarfile.open(PROJECT_ROOT / "tests/stored/catalog-v1.tar.xz") as archive:
        archive.extractall(kept[1], filter="data")
    write_year(tmp_path, 2030)
    assert query("FROM managed", *kept) == [{"T": 1, "t": "one", "time": "2001-02-30 00:00:00"}]
    assert query.tuples("SELECT DISTINCT sst, year, _file FROM external", *kept) == [(2030, 2030, "sst/year=2030/a.nc")]
    assert query.value("FROM plain_view", *kept) == 2030
    assert query.value("FROM materialized", *kept) == 2023
    assert query.value("REFRESH materialized; FROM materialized", *kept) == 2030


def test_an_alias_renames_the_columns_of_an_external_table(query, tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n1,2\n")
    assert query("CREATE EXTERNAL TABLE t STORED AS CSV LOCATION 'a.csv'; FROM t AS u(b, a)") == [{"b": 1, "a": 2}]
