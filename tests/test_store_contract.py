"""What every kind of store must do alike."""

import io
import time

import numpy as np
import pyarrow.parquet as pq
import pytest
import xarray as xr

from small_files import var, write_netcdf
from tools.loopback import Fault

BUCKETS = ["s3", "azure", "gcs"]
ODD_NAMES = ["a b.csv", "a+b.csv", "100%.csv", "a%20b.csv", "Coruña/é.csv", "a&b=c;d,e.csv", "it's #1 (~$@).csv"]


@pytest.fixture(params=["disk", *BUCKETS, "web"])
def store(request, open_store):
    return open_store(request.param)


@pytest.fixture(params=["disk", *BUCKETS])
def listed(request, open_store):
    return open_store(request.param)


def test_keys_with_odd_characters(query, store):
    for n, name in enumerate(ODD_NAMES):
        store.put(f"odd +%/{name}", f"n\n{n}\n".encode())
    query.root = store.url
    statements = ["FROM read_csv('odd +%/{}')".format(name.replace("'", "''")) for name in ODD_NAMES]
    assert query.each(statements) == [[(n,)] for n in range(len(ODD_NAMES))]
    query.root = query.folder
    assert query.value(f"FROM '{store.url}/odd +%/Coruña/é.csv'") == 4
    if store.can_list:
        rows = query.tuples(f"SELECT n, _file FROM read_csv('{store.url}/odd +%') ORDER BY n")
        assert rows == [(n, f"{store.url}/odd +%/{name}") for n, name in enumerate(ODD_NAMES)]


def test_ranges_of_a_large_file(query, tmp_path, store):
    values = np.random.default_rng(0).random((40, 200, 200))
    write_netcdf(
        tmp_path / "a.nc", t=var("t", range(40)), v=var("t y x", values, chunks=(1, 100, 100)), w=var("t y x", values)
    )
    store.put_folder(tmp_path)
    for name in "vw":
        assert query.value(f"SELECT sum({name}) FROM '{store.url}/a.nc' WHERE t = 30") == pytest.approx(
            values[30].sum()
        )
    assert store.proxy.bytes_received < (tmp_path / "a.nc").stat().st_size / 4
    assert query.value(f"SELECT sum(v + w) FROM '{store.url}/a.nc'") == pytest.approx(2 * values.sum())


@pytest.mark.parametrize("version", [2, 3])
def test_zarr_with_an_absent_chunk(query, tmp_path, store, version):
    data = xr.Dataset({"v": ("x", [1.0, 2, np.nan, np.nan, 5, 6])}, {"x": range(6)})
    data.to_zarr(tmp_path / "a.zarr", zarr_format=version, encoding={"v": {"chunks": 2}}, write_empty_chunks=False)
    (tmp_path / "a.zarr").rename(tmp_path / "plain")
    store.put_folder(tmp_path)
    assert query.column(f"SELECT v FROM read_zarr('{store.url}/plain')") == [1, 2, None, None, 5, 6]


def test_absent_and_empty_files(query, store):
    store.put("empty.nc", b"")
    assert "empty.nc: not a netCDF file: it is empty" in query.error(f"FROM '{store.url}/empty.nc'")
    assert "absent.nc: no such file" in query.error(f"FROM '{store.url}/absent.nc'")


def test_a_replaced_file_is_seen_by_the_next_query(query, tmp_path, store):
    for value in (1.0, 9.0):
        write_netcdf(tmp_path / "a.nc", v=var("x", [value]))
        store.put_folder(tmp_path)
        assert query.value(f"SELECT count(*) FROM '{store.url}/a.nc' WHERE v > 5") == (value > 5)


def test_patterns_and_folders(query, listed):
    names = ["a.csv", "d/b.csv", "d/e/c.csv", "d2/year=7/d.csv", "d/.hidden/e.csv", "d/f.md"]
    for n, name in enumerate(names):
        listed.put(name, f"n\n{n}\n".encode())
    query.root = listed.url
    expected = {
        "*.csv": [0],
        "d": [1, 2],
        "d/": [1, 2],
        "**/*.csv": [0, 1, 2, 3],
        "d*/*/?.csv": [2, 3],
        "d/{b,e/c}.csv": [1, 2],
    }
    assert query.each([f"SELECT n FROM read_csv('{path}')" for path in expected]) == [
        [(n,) for n in ns] for ns in expected.values()
    ]
    assert query.tuples("SELECT file_name, size FROM list_datasets()") == [(name, 4) for name in names[:4]]
    assert query("CREATE EXTERNAL TABLE t STORED AS CSV LOCATION 'd2'; FROM t") == [{"n": 3, "year": 7}]
    assert "no files match" in query.error("FROM 'absent/*.csv'")


@pytest.mark.parametrize("rows", [3, 5_000_000])
def test_writes(query, listed, rows):
    listed.put("a b+é.parquet", b"earlier")
    sql = f"SELECT hash(n) AS h FROM range({rows}) t(n)"
    query.succeed(sql, "-o", f"{listed.url}/a b+é.parquet")
    column = pq.read_table(io.BytesIO(listed.get("a b+é.parquet")))["h"].to_numpy()
    assert (len(column), int(np.bitwise_xor.reduce(column))) == query.tuples(
        f"SELECT count(*), bit_xor(h) FROM ({sql})"
    )[0]


@pytest.mark.parametrize(("kind", "parameter"), [("s3", "max-keys"), ("azure", "maxresults"), ("gcs", "maxResults")])
def test_listings_of_many_pages(query, open_store, kind, parameter):
    store = open_store(kind)
    # A signed request cannot be changed on its way.
    if kind == "s3":
        store.publish("s3:GetObject", "s3:ListBucket")
        query.environment["AWS_SKIP_SIGNATURE"] = "true"
    elif kind == "azure":
        store.client.set_container_access_policy({}, public_access="container")
        query.environment["AZURE_STORAGE_CONNECTION_STRING"] = (
            f"BlobEndpoint=http://127.0.0.1:{store.proxy.port}/account"
        )
        query.environment["AZURE_SKIP_SIGNATURE"] = "true"
    for n in range(20):
        store.put(f"d/{'abc'[n % 3]}/{n}.csv" if n % 2 else f"d/{n}.csv", f"n\n{n}\n".encode())
    store.proxy.fault = lambda head: Fault(more_query=f"&{parameter}=3") if "prefix=" in head else None
    for path in ("d", "d/**/*.csv"):
        assert query.column(f"SELECT n FROM read_csv('{store.url}/{path}') ORDER BY n") == list(range(20))
    assert sum("prefix=" in head for head in store.proxy.requests) > 10


@pytest.mark.parametrize("kind", [*BUCKETS, "web"])
def test_an_object_replaced_during_a_query_is_an_error(query, open_store, kind):
    store = open_store(kind)
    store.put("a.csv", b"n\n" + b"1\n" * 3_000_000)

    def replace_before_the_second_request(_):
        if len(store.proxy.requests) == 2:
            time.sleep(1.1 * (kind == "web"))  # Its ETag is the time in seconds, and the size.
            store.put("a.csv", b"n\n" + b"2\n" * 3_000_000)

    store.proxy.fault = replace_before_the_second_request
    assert "a.csv: the file changed while the query was running" in query.error(
        f"SELECT sum(n) FROM '{store.url}/a.csv'"
    )
