"""Formats, round trips and faults, on a private MinIO bucket."""

import random
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
import xarray as xr

from beacon_cli import BINARY, PROJECT_ROOT
from small_files import var, write_netcdf
from tools.loopback import Fault

CUBE = np.random.default_rng(0).random((120, 64, 64))
FAULTS = [
    Fault.status(503, "SlowDown"),
    Fault.status(429, headers="Retry-After: 0\r\n"),
    Fault.status(500, "InternalError"),
    Fault.status(502),
    Fault(answer=b""),
    Fault(cut_after=20),
    Fault(cut_after=900),
]


def write_cubes(folder):
    data = xr.Dataset({"v": (("t", "y", "x"), CUBE)}, {"t": range(120), "y": range(64), "x": range(64)})
    data.to_netcdf(folder / "a.nc", encoding={"v": {"zlib": True, "chunksizes": (1, 8, 16)}})
    data.to_netcdf(folder / "classic.nc", format="NETCDF3_64BIT", unlimited_dims="t")
    data.to_zarr(folder / "a.zarr", encoding={"v": {"chunks": (2, 64, 64)}})
    data.to_zarr(
        folder / "sharded.zarr", consolidated=False, encoding={"v": {"chunks": (1, 32, 32), "shards": (60, 64, 64)}}
    )
    return ["a.nc", "classic.nc", "a.zarr", "sharded.zarr"]


def test_every_format_answers_as_from_disk(query, tmp_path, s3):
    shutil.copytree(PROJECT_ROOT / "examples", tmp_path, dirs_exist_ok=True)
    rows = ["r.parquet", "r.geoparquet", "r.arrow", "r.arrows", "r.csv", "r.csv.gz", "r.json", "r.h5"]
    for name in [*rows, "r.txt"]:
        query.succeed(
            "SELECT n % 90 AS lat, n % 180 AS lon, hash(n) % 1000000 / 8 AS depth FROM range(300000) t(n)", "-o", name
        )
    names = [*write_cubes(tmp_path), *rows, "sst/**/*.nc", "profiles/*.nc", "model/tas_360day.nc", "experiment.h5"]
    sources = [f"'{name}'" for name in [*names, "tides.zarr", "rasters/elevation.tif"] if "geoparquet" not in name]
    sources += [
        "read_odv_ascii('r.txt')",
        "read_geoparquet('r.geoparquet')",
        "read_hdf5('r.h5', use_rust_reader => false)",
    ]
    statements = [f"SELECT count(*), bit_xor(hash(t)) FROM {source} t" for source in sources]
    statements += ["SELECT month(time), round(avg(sst), 6) FROM 'sst/**/*.nc' GROUP BY 1 ORDER BY 1"]
    statements += ["SELECT v FROM 'a.nc' WHERE y = 9 AND x = 40", "SELECT v FROM 'sharded.zarr' LIMIT 5"]
    statements += ["SELECT sum(depth) FROM 'r.parquet' WHERE lat = 3"]
    s3.put_folder(tmp_path)
    expected = query.each(statements)
    query.root = s3.url
    assert query.each(statements) == expected
    assert query.each(statements, "--memory-limit", "100MB") == expected


@pytest.mark.parametrize("name", ["a.nc", "a.h5", "a.zarr", "a.arrow", "a.csv"])
def test_exports(query, tmp_path, s3, name):
    query.succeed(f"COPY (FROM range(5) t(n)) TO '{s3.url}/{name}' STORED AS {name[2:]}")
    assert query.value(f"SELECT sum(n) FROM '{s3.url}/{name}'") == 10
    assert not list(tmp_path.iterdir())


def test_a_failed_upload_leaves_the_bucket_as_it_was(query, s3):
    s3.put("a.parquet", b"earlier")
    denied = Fault.status(403, "AccessDenied")
    s3.proxy.fault = lambda head: (
        denied if head.startswith("PUT") and ("partNumber=2" in head or "/c/" in head) else None
    )
    for name in ("a.parquet", "a.zarr"):
        assert f"{name}: cannot be written" in query.error(
            "SELECT hash(range) AS h FROM range(5000000)", "-o", f"{s3.url}/{name}"
        )
    assert (s3.keys(), s3.get("a.parquet")) == (["a.parquet"], b"earlier")
    assert "Uploads" not in s3.client.list_multipart_uploads(Bucket=s3.name)


def test_a_zarr_store_in_a_bucket_is_not_replaced(query, s3):
    query.succeed("SELECT 1 AS n", "-o", f"{s3.url}/a.zarr")
    assert "delete it first" in query.error("SELECT 2 AS n", "-o", f"{s3.url}/a.zarr")


def test_small_files_take_one_request_each_and_the_index_none(query, tmp_path, s3):
    for n in range(100):
        write_netcdf(tmp_path / f"d/{n % 10}/{n}.nc", id=var("", n), v=var("x", [n, n]))
    s3.put_folder(tmp_path)
    s3.proxy.delay = 0.2
    sql = f"SELECT sum(v) FROM '{s3.url}/d/**/*.nc' WHERE id >= 98"
    assert query.value(sql, "--threads", 1) == 2 * (98 + 99)
    assert len(s3.proxy.requests) == 1 + 100
    assert s3.proxy.most_in_flight > 30
    assert query.value(sql) == 2 * (98 + 99)
    assert query.value(f"SELECT sum(v) FROM '{s3.url}/d/7/7.nc'") == 14
    assert len(s3.proxy.requests) == 101 + (1 + 2) + 1


def test_neighbours_share_a_request_and_others_overlap(query, tmp_path, s3):
    names = write_cubes(tmp_path)
    s3.put_folder(tmp_path)
    s3.proxy.delay = 0.1
    for name, most_requests in zip(names, [80, 12, 70, 20], strict=True):
        s3.proxy.requests.clear()
        s3.proxy.most_in_flight = 0
        assert query.column(f"SELECT v FROM '{s3.url}/{name}' WHERE y = 9 AND x = 40", "--threads", 1) == list(
            CUBE[:, 9, 40]
        )
        assert len(s3.proxy.requests) <= most_requests, name
        assert s3.proxy.most_in_flight > len(s3.proxy.requests) / 5, name


def test_a_chunk_index_is_kept_by_its_etag(query, tmp_path, s3):
    values = np.random.default_rng(0).random((3000, 1000))
    write_netcdf(tmp_path / "a.nc", t=var("t", range(3000)), v=var("t x", values, chunks=(1, 1000)))
    s3.put_folder(tmp_path)
    sql = f"SELECT sum(v) FROM '{s3.url}/a.nc' WHERE t % 200 = 199"
    requests = []
    for _ in range(2):
        s3.proxy.requests.clear()
        assert query.value(sql) == pytest.approx(values[199::200].sum())
        requests.append(len(s3.proxy.requests))
    assert requests[1] == 1 + 15 < requests[0]
    write_netcdf(tmp_path / "a.nc", t=var("t", range(3000)), v=var("t x", values[::-1], chunks=(1, 1000)))
    s3.put_folder(tmp_path)
    assert query.value(sql) == pytest.approx(values[::-1][199::200].sum())


@pytest.mark.parametrize("seed", range(2))
def test_passing_faults_change_no_answer(query, tmp_path, s3, seed):
    names = write_cubes(tmp_path)
    s3.put_folder(tmp_path)
    rng = random.Random(seed)
    s3.proxy.fault = lambda _: rng.choice(FAULTS) if rng.random() < 0.25 else None
    query.environment["BEACON_HTTP_RETRIES"] = "12"
    query.root = s3.url
    for name in [*names, "*.nc"]:
        assert query.value(f"SELECT avg(v) FROM '{name}'") == pytest.approx(CUBE.mean())
    query.succeed("COPY (SELECT hash(range) AS h FROM range(5000000)) TO 'out.parquet'")
    assert query.value("SELECT count(DISTINCT h % 1000) FROM 'out.parquet'") == 1000


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Fault.status(403, "AccessDenied"), "403 (AccessDenied)"),
        (Fault.status(500, "InternalError"), "500 (InternalError), after retries"),
        (Fault.status(404, "NoSuchBucket"), "404 (NoSuchBucket)"),
        (Fault.status(404), "404"),
        (Fault(answer=b""), "the request failed"),
        (Fault(cut_after=900), "the request failed"),
        (Fault(stalls=True), "the request failed"),
        (Fault(b"HTTP/1.1 206 OK\r\nContent-Range: bytes 0-99/100\r\nContent-Length: 1\r\n\r\nx"), "Content-Range"),
    ],
)
def test_a_lasting_fault_is_never_fill(query, tmp_path, s3, fault, cause):
    xr.Dataset({"v": ("x", CUBE[0].ravel())}).to_zarr(tmp_path / "a.zarr", encoding={"v": {"chunks": 1024}})
    s3.put_folder(tmp_path)
    s3.proxy.fault = lambda head: fault if "/v/c/2 " in head else None
    query.environment |= {"BEACON_HTTP_RETRIES": "0" if fault.stalls else "1", "BEACON_HTTP_TIMEOUT_SECS": "1"}
    message = query.error(f"SELECT avg(v) FROM '{s3.url}/a.zarr'")
    assert "a.zarr/v/c/2: " in message
    assert cause in message


def test_a_failed_listing_is_never_an_empty_folder(query, s3):
    s3.put("d/a/1.csv", b"n\n1\n")
    s3.put("d/b/2.csv", b"n\n2\n")
    half = b"HTTP/1.1 200 OK\r\nContent-Length: 18\r\n\r\n<ListBucketResult>"
    for fault in (Fault.status(403, "AccessDenied"), Fault(half)):
        s3.proxy.fault = lambda head, fault=fault: fault if "prefix=d%2Fb" in head else None
        assert "d/b: " in query.error(f"FROM '{s3.url}/d/*/*.csv'")


def test_a_limit_ends_cleanly_while_requests_are_on_their_way(query, tmp_path, s3):
    write_cubes(tmp_path)
    for n in range(20):
        s3.put(f"{n}.nc", (tmp_path / "a.nc").read_bytes())
    s3.proxy.delay = 0.01
    for _ in range(10):
        assert query.value(f"SELECT v FROM '{s3.url}/*.nc' LIMIT 1") == CUBE[0, 0, 0]


def test_a_key_cannot_lead_out_of_its_bucket(query, s3):
    s3.put("a.csv", b"n\n1\n")
    assert "'..'" in query.error(f"FROM 's3://other/../{s3.name}/a.csv'")


def test_interrupt_ends_a_stalled_request(query, s3):
    s3.proxy.fault = lambda _: Fault(stalls=True)
    query.environment["BEACON_HTTP_TIMEOUT_SECS"] = "3600"
    with subprocess.Popen([BINARY, "query", f"FROM '{s3.url}/a.nc'"], env=query.environment) as process:
        while not s3.proxy.requests and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


def test_a_web_server_without_ranges_or_listings(query, open_store):
    web = open_store("web")
    web.put("unranged.csv", b"n\n" + b"1\n" * 2_000_000)
    assert query.value(f"SELECT sum(n) FROM '{web.url}/unranged.csv'") == 2_000_000
    assert len(web.proxy.requests) == 1
    assert "cannot be listed" in query.error(f"FROM '{web.url}/*.csv'")
    assert "only read" in query.error("SELECT 1", "-o", f"{web.url}/a.csv")
    assert "ftp:// is not supported" in query.error("FROM 'ftp://127.0.0.1/a.csv'")
