"""What a remote table adds to a query, and whether several servers work at once."""

import contextlib
import os
import tempfile
from pathlib import Path

from bench.report import add_row, start_table
from bench.server import median_ms, over_http
from bench.suites import SUITES
from bench.timing import BEACON
from tools.server_process import ServerProcess

WAIT_MS = 200


def main(repeat: int) -> None:
    suite = next(iter(SUITES.values()))
    suite.prepare()
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:

        def start(number: int) -> ServerProcess:
            folder = Path(scratch) / str(number)
            options = ["--root", suite.folder, "--data-dir", folder / "data", "--public"]
            return stack.enter_context(ServerProcess(BEACON, folder, options, dict(os.environ)))

        def milliseconds(server: ServerProcess, sql: str, count: int) -> float:
            connection = server.connect()

            def ask() -> None:
                if (response := over_http(connection, sql, None)).status != 200:
                    raise RuntimeError(response.read())
                response.read()

            return min(median_ms(ask, count) for _ in range(repeat))

        here, *others = map(start, range(5))
        for number, server in enumerate(others):
            server.tuples(f"""CREATE TABLE numbers AS SELECT range AS n FROM range(100_000);
                              CREATE EXTERNAL TABLE sst STORED AS NETCDF LOCATION '*.nc';
                              CREATE VIEW slow AS SELECT sleep_ms({WAIT_MS}) IS NULL AS waited""")
            here.tuples(f"ATTACH '{server.flight_url}' AS s{number}")
        start_table("A pushed aggregate", "Median ms", "On the remote", "From another server", "Adds")
        for name, sql, count in [
            ("a stored table", "SELECT count(*), avg(n) FROM {}numbers WHERE n % 2 = 0", 100),
            ("a box of 96 files", "SELECT avg(sst) FROM {}sst WHERE lat BETWEEN 0 AND 5 AND year(time) = 2001", 20),
            ("monthly means of 100M cells", "SELECT month(time), avg(sst) FROM {}sst GROUP BY ALL", 5),
        ]:
            there, far = (
                milliseconds(others[0], sql.format(""), count),
                milliseconds(here, sql.format("s0.public."), count),
            )
            add_row(name, f"{there:.1f}", f"{far:.1f}", f"{far - there:.1f}")
        start_table(f"Servers that each wait {WAIT_MS} ms", "Median ms", "One", "Four")
        unions = [" UNION ALL ".join(f"FROM s{number}.public.slow" for number in range(count)) for count in (1, 4)]
        add_row("", *(f"{milliseconds(here, f'SELECT bool_and(waited) FROM ({union})', 3):.0f}" for union in unions))
