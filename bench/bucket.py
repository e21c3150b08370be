"""A private MinIO bucket behind a proxy that adds 30 ms to each request."""

import multiprocessing
import os
import shutil
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import beacondb
import numpy as np
import s3fs
import xarray as xr
import zarr

from bench import archive, timing
from bench.report import add_comparison, add_row, start_table
from bench.suites import DATA
from bench.timing import Timing, run_beacon
from tools.loopback import HOST, KEY_ID, SECRET_KEY, Proxy, minio, s3_variables
from tools.synthetic_sst import write_sst

DELAY_SECONDS = 0.03
BOX = "time >= '2000-03-01' AND time < '2000-04-01' AND lat BETWEEN 20 AND 60 AND lon BETWEEN -80 AND 0"
POINT = "lat BETWEEN 40 AND 40.5 AND lon BETWEEN -40 AND -39.5"


def fill(client: Any) -> None:
    folder = DATA / "unfinished"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for platform in range(1000 // archive.FILES_A_FLOAT):
        archive.write_float(folder / "profiles", platform)
    write_sst(folder / "plain.nc", [date(2000, 1, 1) + timedelta(day) for day in range(365)], 360)
    with xr.open_dataset(folder / "plain.nc", chunks={"time": 1}) as year:
        packing = {name: year.sst.encoding[name] for name in ("dtype", "scale_factor", "add_offset", "_FillValue")}
        sst = year[["sst"]].drop_encoding()
        sst.to_netcdf(folder / "large.nc", encoding={"sst": packing | {"zlib": True, "chunksizes": (1, 90, 180)}})
        sst.to_zarr(folder / "sst.zarr", encoding={"sst": packing | {"chunks": (1, 180, 180)}})
    (folder / "plain.nc").unlink()
    client.create_bucket(Bucket="data")

    def upload(path: Path) -> None:
        client.put_object(Bucket="data", Key=str(path.relative_to(folder)), Body=path.read_bytes())

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(upload, filter(Path.is_file, folder.rglob("*"))))
    shutil.rmtree(folder)
    os.sync()


def run_proxy(upstream_port: int, pipe: Connection) -> None:
    """In a process of its own, so that no peer has to share an interpreter with it."""
    proxy = Proxy(upstream_port, DELAY_SECONDS)
    pipe.send(proxy.port)
    while pipe.recv():
        pipe.send((len(proxy.requests), proxy.bytes_received))
        proxy.requests.clear()
        proxy.bytes_received = 0


class Xarray:
    def __init__(self, port: int) -> None:
        self.options: dict[str, object] = {"key": KEY_ID, "secret": SECRET_KEY, "endpoint_url": f"http://{HOST}:{port}"}
        self.options |= {"use_listings_cache": False, "config_kwargs": {"max_pool_connections": 64}}
        self.files = s3fs.S3FileSystem(**self.options)

    def profiles(self) -> float:
        """All files are fetched at once, which is far faster than opening each in the bucket."""
        parts = []
        for content in self.files.cat(self.files.find("data/profiles"), batch_size=64).values():
            with xr.open_dataset(content, engine="netcdf4", decode_times=False) as file:
                if file.LATITUDE[0] > 0:
                    parts.append(file.TEMP.values[file.PRES.values < 100])
        return float(np.concatenate(parts).mean(dtype="f8"))

    def box(self) -> float:
        with xr.open_dataset(
            self.files.open("data/large.nc", block_size=4 << 20, cache_type="blockcache"), engine="h5netcdf"
        ) as file:
            return float(file.sst.sel(time="2000-03", lat=slice(20, 60), lon=slice(-80, 0)).mean(dtype="f8"))

    def series(self) -> float:
        with zarr.config.set({"async.concurrency": 64}):
            store = xr.open_zarr("s3://data/sst.zarr", storage_options=self.options, chunks=None)
            return float(store.sst.sel(lat=slice(40, 40.5), lon=slice(-40, -39.5)).mean(dtype="f8"))


def ask_beacon(sql: str, index: Path | None = None) -> float:
    """A new process each time."""
    return float(run_beacon(sql, index)[0].split()[-1])


def ask_original(sql: str) -> float:
    """A new connection each time, as it would otherwise remember the files."""
    return float(beacondb.connect(":memory:").sql(sql).fetchall()[0][0])


def best_run(
    ask: Callable[[], float], counts: Callable[[], tuple[int, int]], repeat: int
) -> tuple[float, int, int, float]:
    """Its seconds, requests, bytes and answer."""
    runs: list[tuple[float, int, int, float]] = []
    while len(runs) < repeat and sum(run[0] for run in runs) < 15:
        counts()
        start = time.perf_counter()
        answer = ask()
        runs.append((time.perf_counter() - start, *counts(), answer))
    return min(runs)


def compare(port: int, counts: Callable[[], tuple[int, int]], repeat: int) -> None:
    variables = s3_variables(port) | {"AWS_ALLOW_HTTP": "true", "no_proxy": HOST}
    os.environ.update(variables)
    timing.ENVIRONMENT.update(variables)
    xarray = Xarray(port)
    questions = {
        "1,000 small files": (archive.FILTERED_MEAN.format("s3://data/profiles"), xarray.profiles),
        "box of a large file": (f"SELECT avg(sst) FROM read_netcdf('s3://data/large.nc') WHERE {BOX}", xarray.box),
        "Zarr time series": (
            f"SELECT avg(sst) FROM read_zarr('s3://data/sst.zarr/zarr.json') WHERE {POINT}",
            xarray.series,
        ),
    }
    names = ("Beacon", "xarray + s3fs", "beacondb")
    start_table("Requests to a bucket", "Requests (MB)", *names, "Beacon, warm index")
    for title, (sql, ask_xarray) in questions.items():
        tools: list[Callable[[], float]] = [partial(ask_beacon, sql), ask_xarray, partial(ask_original, sql)]
        cells, best, answers = [], {}, []
        for name, ask in zip(names, tools, strict=True):
            try:
                seconds, requests, size, answer = best_run(ask, counts, repeat)
            except beacondb.DatabaseError as failure:
                print(f"beacondb, {title}: {failure}", file=sys.stderr)
                cells.append("fails")
                continue
            best[name] = seconds
            answers.append(answer)
            cells.append(f"{requests} ({size / 1e6:.1f})")
        if not np.allclose(answers, answers[0], rtol=1e-5):
            sys.exit(f"the answers differ: {answers}")
        shutil.rmtree(DATA / "index", ignore_errors=True)
        ask_beacon(sql, DATA / "index")
        seconds, requests, size, _ = best_run(partial(ask_beacon, sql, DATA / "index"), counts, repeat)
        add_row(title, *cells, f"{requests} ({size / 1e6:.1f})")
        cold = best.pop("Beacon")
        add_comparison(f"bucket: {title}", Timing(cold, run_beacon(sql)[2], cold), best)
        peak_mb = run_beacon(sql, DATA / "index")[2]
        add_comparison(f"bucket: {title}, warm index", Timing(seconds, peak_mb, seconds), best)


def main(repeat: int) -> None:
    (DATA / "minio").mkdir(parents=True, exist_ok=True)
    with minio(DATA / "minio") as (port, client):
        if not (DATA / "minio/filled").exists():
            fill(client)
            (DATA / "minio/filled").touch()
        pipe, far_end = multiprocessing.Pipe()
        proxy = multiprocessing.get_context("spawn").Process(target=run_proxy, args=(port, far_end), daemon=True)
        proxy.start()

        def counts() -> tuple[int, int]:
            pipe.send(True)
            requests, size = pipe.recv()
            return requests, size

        compare(pipe.recv(), counts, repeat)
        pipe.send(False)
