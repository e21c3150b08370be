"""Queries on a cluster of worker processes, against the same in one process."""

import datetime as dt
import os
import random

import atlas
import distributed
import icechunk
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xarray as xr
from deltalake import write_deltalake
from pyiceberg.catalog.sql import SqlCatalog

import beacon
import beacon.dask
from beacon_cli import PROJECT_ROOT
from small_files import var, write_netcdf
from tools.synthetic_sst import write_sst

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
DAYS = [dt.date(2024, month, 15) for month in range(1, 13)]
QUERIES = [
    "SELECT time, lat, lon, sst FROM {} WHERE lat > 60 AND month(time) IN (2, 3, 9)",
    "SELECT count(*), count(sst), avg(sst), min(time), stddev(sst) FILTER (lat < 0) FROM {}",
    "SELECT lat, lon, avg(sst), max(sst) FROM {} WHERE month(time) > 2 GROUP BY ALL HAVING count(sst) > 1",
    "SELECT quarter(time) AS q, lat > 0 AS n, sum(lon::INT) FROM {} GROUP BY ROLLUP (q, n)",
    "WITH w AS (SELECT time, sst * cos(radians(lat)) AS v FROM {}) SELECT time, sum(v), rank() OVER (ORDER BY "
    "sum(v)) FROM w GROUP BY 1",
    "SELECT time, lat, lon FROM {} ORDER BY sst DESC NULLS LAST, time, lat, lon LIMIT 7 OFFSET 2",
    "SELECT DISTINCT round(sst) FROM {}",
    "SELECT count(*) FROM (FROM {} LIMIT 10)",
    "SELECT count(*), avg(sst) FROM {} WHERE lat > 500",
    "SELECT sst FROM {} WHERE false",
]


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(**options, env={"AWS_EC2_METADATA_DISABLED": "true"}) as cluster,
        distributed.Client(cluster) as own,
    ):
        yield own


@pytest.fixture
def con(query, client):
    with beacon.connect(root=query.root) as connection:
        connection.sql("SET beacon_index_folder = ''")
        yield connection


def assert_same(found, expected):
    def in_order(frame):
        frame = frame.set_axis(range(frame.shape[1]), axis=1).astype(dict(enumerate(found.dtypes)))
        return frame.sort_values(list(frame.columns)).reset_index(drop=True)

    assert list(found.columns) == list(expected.columns)
    pd.testing.assert_frame_equal(in_order(found), in_order(expected), rtol=1e-9)


def check(con, sql, **options):
    assert_same(beacon.dask.sql(con, sql, **options).compute(), con.sql(sql).df())


@pytest.mark.parametrize("layout", ["files", "one file", "time major", "s3"])
def test_answers_equal_those_of_one_process(con, query, open_store, layout):
    for days in [[day] for day in DAYS] if layout in ("files", "s3") else [DAYS]:
        write_sst(
            query.root / f"{days[0]}.nc", days, 144 if layout == "time major" else 18, time_major=layout == "time major"
        )
    source, setup = "read_netcdf('*.nc')", ""
    if layout == "s3":
        store = open_store("s3")
        store.put_folder(query.root)
        keys = [store.variables[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")]
        setup = (
            f"CREATE SECRET (TYPE S3, KEY_ID '{keys[0]}', SECRET '{keys[1]}', ENDPOINT "
            f"'http://127.0.0.1:{store.port}', REGION 'us-east-1')"
        )
        source = f"read_netcdf('{store.url}/*.nc')"
        con.sql(setup)
    rng = random.Random(layout)
    for sql in QUERIES:
        check(con, sql.format(source), splits=rng.randint(2, 7), setup=setup)


def test_splits_are_balanced_after_pruning(con, query):
    write_sst(query.root / "a.nc", DAYS, 18)
    frame = beacon.dask.sql(con, "SELECT time FROM 'a.nc' WHERE month(time) > ?", [4], splits=4)
    assert [sorted(set(part.compute().time.dt.month)) for part in frame.partitions] == [
        [5, 6],
        [7, 8],
        [9, 10],
        [11, 12],
    ]
    assert beacon.dask.sql(con, "FROM 'a.nc'").npartitions == 2


def test_every_split_has_the_columns_of_all_files_and_the_catalog_is_not_needed(con, query):
    write_netcdf(query.root / "k=1/a.nc", {"ship": "a"}, T=var("x", [1, 2], "i2"), t=var("x", [5, 6], "i2"))
    write_netcdf(query.root / "k=x/b.nc", T=var("x", [0.5]), other=var("x", [7], "i4"))
    pq.write_table(pa.table({"n": [1, 2]}), query.root / "k=1/a.parquet")
    pq.write_table(pa.table({"n": [0.5], "other": ["b"]}), query.root / "k=x/b.parquet")
    (query.root / "k=1/a.csv").write_text("n;s\n1;x\n")
    (query.root / "k=x/b.csv").write_text("n\n1.5\n")
    con.sql("CREATE EXTERNAL TABLE e STORED AS NETCDF LOCATION '*/*.nc'; CREATE MACRO twice(x) AS 2 * x")
    con.sql("CREATE VIEW v AS SELECT twice(other) AS w, k, _file FROM e")
    for sql in [
        "FROM e",
        "SELECT max(T), max(t) FROM e",
        "FROM v",
        "SELECT *, _file FROM '*/*.parquet'",
        "SELECT count(*) FROM '*/*.parquet'",
        "FROM read_csv('*/*.csv')",
        "SELECT sum(n) FROM '*/*.parquet' WHERE k = 'x'",
    ]:
        check(con, sql, splits=2)
    model = PROJECT_ROOT / "examples/model/tas_360day.nc"
    check(
        con,
        f"SELECT date_trunc('month', time) AS m, max(time), avg(tas) FROM '{model}' WHERE time::VARCHAR > '0' "
        f"GROUP BY 1",
    )


def test_a_query_is_pinned_to_what_was_there(con, query):
    root = query.root
    repository = icechunk.Repository.create(icechunk.local_filesystem_storage(str(root / "repo")))
    with SqlCatalog("test", uri=f"sqlite:///{root}/catalog") as catalog:
        catalog.create_namespace("n")
        iceberg = catalog.create_table("n.t", pa.schema({"n": pa.int64()}), f"file://{root}/iceberg")

        def commit(n):
            write_deltalake(root / "delta", pa.table({"n": [n]}), mode="append")
            iceberg.append(pa.table({"n": [n]}))
            write_netcdf(root / f"files/{n}.nc", n=var("x", [n]))
            session = repository.writable_session("main")
            xr.Dataset({"n": ("x", np.arange(n + 1))}).to_zarr(
                session.store, mode="w", consolidated=False, encoding={"n": {"chunks": 1}}
            )
            session.commit("more")

        for n in (1, 2, 3):
            commit(n)
        with atlas.Atlas.create(str(root / "atlas")) as store:
            for n in (1, 2, 3):
                store.add_xarray_dataset(xr.Dataset({"n": ("x", [n])}), f"d{n}")
        sources = [
            "read_delta('delta')",
            "read_iceberg('iceberg')",
            "read_netcdf('files/')",
            "read_icechunk('repo')",
            "read_atlas('atlas')",
        ]
        frames = [beacon.dask.sql(con, f"SELECT n FROM {source} WHERE n > 1", splits=2) for source in sources]
        commit(4)
    assert [(frame.npartitions, sorted(frame.compute().n)) for frame in frames] == [(2, [2, 3])] * len(sources)
    write_netcdf(root / "files/2.nc", n=var("x", [7, 8]))
    with pytest.raises(beacon.OperationalError, match=r"2\.nc: the file changed"):
        frames[2].compute()


def test_a_worker_that_is_killed_changes_no_answer(con, query, client):
    class KillOnce(distributed.WorkerPlugin):
        def transition(self, key, start, finish, **_):
            marker = root / "killed"
            if finish == "memory" and "beacon-partial" in str(key) and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), 9)

    root = query.root
    write_sst(root / "a.nc", DAYS, 18)
    client.register_plugin(KillOnce(), name="kill")
    check(con, "SELECT lat, avg(sst), count(*) FROM 'a.nc' GROUP BY lat", splits=12)
    assert (root / "killed").exists()
    client.wait_for_workers(2)
    client.unregister_worker_plugin("kill")


def test_what_cannot_be_split_is_refused_with_the_reason(con, query):
    write_sst(query.root / "a.nc", DAYS, 4)
    con.sql("CREATE TABLE t AS SELECT 1 AS n")
    for sql, reason in {
        "SELECT median(sst) FROM 'a.nc'": "median.* cannot be computed in parts",
        "SELECT count(DISTINCT sst) FROM 'a.nc'": "cannot be computed in parts",
        "FROM 'a.nc' ORDER BY sst": "without a constant LIMIT",
        "SELECT sum(sst) OVER () FROM 'a.nc'": "its WINDOW",
        "FROM 'a.nc' a JOIN 'a.nc' b USING (lat)": "more than one table",
        "FROM 'a.nc' JOIN (VALUES (1)) v(lat) USING (lat)": "a join",
        "FROM t": "a stored table",
        "SELECT 1": "it reads no files",
        "DROP TABLE t": "not a single query",
        "PIVOT 'a.nc' ON lat USING max(sst)": "cannot be split",
    }.items():
        with pytest.raises(beacon.NotSupportedError, match=reason):
            beacon.dask.sql(con, sql)
    assert con.sql("FROM t").fetchall() == [(1,)]
