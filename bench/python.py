"""The Python module against the command line and against others' data frames; and Dask."""

import os
from functools import partial
from pathlib import Path

import beacondb
import distributed
import numpy as np
import xarray as xr

import beacon.dask
from bench.peers.xarray import open_netcdf
from bench.report import add_comparison, add_row, ms, start_table
from bench.suites import DATA, NETCDF, REDUCTIONS, SUITES
from bench.timing import Timing, best, best_seconds, connect, python_peak_mb, warm_seconds
from tools.server_process import peak_bytes


def time_workloads(repeat: int) -> None:
    start_table("Through Python", "ms, warm", "Command line", "Python, `.arrow()`", "Ratio")
    connection = connect()

    def ask(sql: str) -> None:
        connection.sql(sql).arrow()

    for question in (*REDUCTIONS, "box rows", "point series"):
        sql = NETCDF.sql(question)
        command, python = np.min([(warm_seconds(sql, 2), best(partial(ask, sql), 1)) for _ in range(repeat)], 0)
        add_row(question, f"{command * 1000:.1f}", f"{python * 1000:.1f}", f"{python / command:.2f}")


def time_frames(repeat: int) -> None:
    files = NETCDF.files[:10]
    sql = f"SELECT time, lat, lon, sst FROM read_netcdf({[str(file.relative_to(DATA)) for file in files]})"
    connection, original = connect(), beacondb.connect(":memory:", datasets=str(DATA))

    def ask_xarray() -> object:
        with xr.open_mfdataset(
            files, combine="nested", concat_dim="time", coords="minimal", compat="override"
        ) as dataset:
            return dataset["sst"].to_dataframe()

    ours = Timing(best(lambda: connection.sql(sql).df(), repeat), python_peak_mb(sql, "df"))
    peers = {"beacondb": best(lambda: original.sql(sql).df(), repeat), "xarray": best(ask_xarray, repeat)}
    add_comparison("python: a data frame of 10M rows", ours, peers)


def time_cluster(workers: int, repeat: int) -> None:
    suite, connection = SUITES["netcdf-tenfold"], connect()
    options = {"n_workers": workers, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        for address, core in zip(client.nthreads(), sorted(os.sched_getaffinity(0)), strict=False):
            process = client.run(os.getpid, workers=[address])[address]
            for thread in Path(f"/proc/{process}/task").iterdir():
                os.sched_setaffinity(int(thread.name), {core})

        def ask(sql: str, splits: int | None = None) -> float:
            return float(beacon.dask.sql(connection, sql, splits=splits).compute().iloc[0, 0])

        ours = best(lambda: ask(suite.sql("mean")), repeat)
        peak = max(map(peak_bytes, client.run(os.getpid).values()))
        theirs = best_seconds(lambda: float(open_netcdf(suite).mean()), ask(suite.sql("mean")), 1)
        planning = best(lambda: beacon.dask.sql(connection, suite.sql("mean")), repeat)
        many = best(lambda: ask(suite.sql("mean"), 480), 1)
        add_comparison(f"python: Dask, {workers} of 2 cores", Timing(ours, peak / 1e6), {"xarray": theirs})
        add_row(str(workers), ms(planning), ms((many - ours) * workers / 480))


def main(repeat: int) -> None:
    SUITES["netcdf-tenfold"].prepare()
    time_workloads(repeat)
    time_frames(repeat)
    start_table("Dask", "Workers", "Planning, ms", "Each further split, ms")
    for workers in (1, 2):
        time_cluster(workers, repeat)
