"""The server: what it adds to a query, how fast it streams, and how it bears many clients."""

import http.client
import json
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import adbc_driver_flightsql.dbapi
import pyarrow as pa

from bench.report import add_row, start_table
from bench.suites import SUITES
from bench.timing import BEACON, run
from tools.server_process import ADMIN, Login, ServerProcess, basic

USER = ("ada", "a password")
CLIENTS = 50
LOAD_SECONDS = 120
SMALL = {"no table": "SELECT 1", "a stored table": "SELECT sum(n) FROM numbers", "a file": "SELECT max(lat) FROM grid"}


def median_ms(work: Callable[[], object], count: int = 500) -> float:
    times = []
    for _ in range(count):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def embedded_seconds(root: Path, setup: str, sql: str, count: int) -> float:
    """The median time for the engine to give the result as Arrow batches, with no server."""
    return float(run(BEACON.with_name("arrow_time"), root, setup, sql, str(count))[0])


def over_http(connection: http.client.HTTPConnection, sql: str, login: Login = USER) -> Any:
    connection.request("POST", "/api/query", json.dumps({"sql": sql}).encode(), basic(login))
    return connection.getresponse()


def adbc(server: ServerProcess) -> Any:
    options = {"username": USER[0], "password": USER[1]}
    return adbc_driver_flightsql.dbapi.connect(server.flight_url, db_kwargs=options, autocommit=True)


def over_flight(cursor: Any, sql: str) -> Any:
    cursor.adbc_statement.set_sql_query(sql)
    return pa.RecordBatchReader.from_stream(cursor.adbc_statement.execute_query()[0])


def small_queries(server: ServerProcess, root: Path, setup: str) -> None:
    start_table("A warm small query", "Median ms", "Embedded", "HTTP", "Adds", "Flight SQL", "Adds")
    connection = server.connect()
    with adbc(server) as flight, flight.cursor() as cursor:
        for name, sql in SMALL.items():
            own = embedded_seconds(root, setup, sql, 500) * 1000
            times = [
                median_ms(lambda sql=sql: over_http(connection, sql).read()),  # type: ignore[misc]
                median_ms(lambda sql=sql: over_flight(cursor, sql).read_all()),  # type: ignore[misc]
            ]
            add_row(name, f"{own:.2f}", *(f"{ms:.2f}" for time_ms in times for ms in (time_ms, time_ms - own)))


def large_result(server: ServerProcess, root: Path, sql: str, repeat: int) -> None:
    def rate(open_stream: Callable[[], Any]) -> tuple[float, int, float]:
        """MB/s, bytes, and the cores that the client takes."""
        start, own_start = time.perf_counter(), time.process_time()
        size = sum(batch.nbytes for batch in open_stream())
        seconds = time.perf_counter() - start
        return size / seconds / 1e6, size, (time.process_time() - own_start) / seconds

    with adbc(server) as flight, flight.cursor() as cursor:
        by_flight, size, cores = max(rate(lambda: over_flight(cursor, sql)) for _ in range(repeat))
    by_http = max(rate(lambda: pa.ipc.open_stream(over_http(server.connect(), sql)))[0] for _ in range(repeat))
    own = size / embedded_seconds(root, "SELECT 1", sql, repeat) / 1e6
    start_table(
        f"A result of {size / 1e9:.1f} GB",
        "MB/s",
        "Embedded",
        "Flight SQL",
        "HTTP",
        "The server's peak MB",
        "Cores of the Flight client",
    )
    cells = [f"{value:.0f} ({value / own:.2f}x)" for value in (by_flight, by_http)]
    add_row("", f"{own:.0f}", *cells, f"{server.peak_bytes() / 1e6:.0f}", f"{cores:.1f}")


def watch(address: str, process: int, end: float) -> tuple[list[float], list[float]]:
    """Samples of the milliseconds for /api/health, and of the server's megabytes."""

    def ask() -> None:
        connection = http.client.HTTPConnection(address)
        connection.request("GET", "/api/health")
        connection.getresponse().read()

    health, memory = [], []
    while time.monotonic() < end:
        health.append(median_ms(ask, 1))
        memory.append(int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6)
        time.sleep(0.1)
    return health, memory


def load(server: ServerProcess) -> None:
    box = "SELECT count(sst), sum((sst * 100)::BIGINT) FROM grid WHERE lat BETWEEN {0} AND {0} + 10"
    expected = {box.format(south): server.tuples(box.format(south)) for south in range(-80, 80, 10)}
    expected |= {sql: server.tuples(sql) for sql in SMALL.values()}
    end = time.monotonic() + LOAD_SECONDS

    def client(seed: int) -> int:
        rng, rounds = random.Random(seed), 0
        with adbc(server) as flight, flight.cursor() as prepared, flight.cursor() as cursor:
            while time.monotonic() < end:
                sql, size = rng.choice(list(expected)), rng.randrange(200_000)
                rows = server.tuples(sql, USER) if seed % 2 else prepared.execute(sql).fetchall()
                count = over_flight(cursor, f"FROM range({size})").read_all().num_rows
                failures = [server.post(bad, USER).status for bad in ("SELECT 'x'::INT", "FROM duckdb_tables()")]
                if (rows, count, failures) != (expected[sql], size, [400, 400]):
                    raise RuntimeError(f"a wrong answer to {sql}, range({size}) or a bad query")
                server.tuples(f"UPDATE tallies{seed} SET n = n + 1")
                server.send("POST", "/api/query", {"sql": "FROM grid"}, USER).close()
                rounds += 1
        if server.tuples(f"FROM tallies{seed}") != [(rounds,)]:
            raise RuntimeError("an update is lost")
        return 6 * rounds

    server.tuples("".join(f"CREATE TABLE tallies{seed} AS SELECT 0 AS n;" for seed in range(CLIENTS)))
    # In a process of its own, where it does not wait for the clients' threads.
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as watcher, ThreadPoolExecutor(CLIENTS) as pool:
        samples = watcher.submit(watch, urlsplit(server.url).netloc, server.process.pid, end)
        queries = sum(pool.map(client, range(CLIENTS)))
        health, memory = samples.result()
    size = len(memory) // 4
    quarters = [f"{statistics.median(memory[n * size : (n + 1) * size]):.0f}" for n in range(4)]
    title = f"{CLIENTS} clients for {LOAD_SECONDS} s"
    start_table(title, "Queries", "Median MB, by quarter", "Health: median ms", "99th percentile")
    add_row(
        str(queries),
        ", ".join(quarters),
        f"{statistics.median(health):.1f}",
        f"{statistics.quantiles(health, n=100)[98]:.1f}",
    )


def main(repeat: int) -> None:
    suite = next(iter(SUITES.values()))
    suite.prepare()
    root = suite.folder
    setup = f"""CREATE TABLE numbers AS SELECT range AS n FROM range(1000);
                CREATE EXTERNAL TABLE grid STORED AS NETCDF LOCATION '{suite.files[0].name}'"""
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--root", root, "--data-dir", Path(scratch) / "data"]
        with ServerProcess(BEACON, Path(scratch), options, dict(os.environ)) as server:
            server.tuples(f"{setup}; CREATE USER ada WITH PASSWORD '{USER[1]}'; CREATE ROLE r", ADMIN)
            server.tuples("GRANT ROLE r TO USER ada; GRANT SELECT TO ROLE r")
            small_queries(server, root, setup)
            large_result(server, root, "SELECT time, lat, lon, sst FROM read_netcdf('*.nc')", repeat)
            load(server)
