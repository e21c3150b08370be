"""Runs one tool on one question, in processes of its own."""

import csv
import json
import math
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import beacon
from bench.questions import Answer
from bench.suites import DATA, Suite

BEACON = DATA.parent / "release/beacon"
TIMEOUT_SECONDS = 60
ENVIRONMENT = os.environ | {"AWS_EC2_METADATA_DISABLED": "true"}


@dataclass(frozen=True)
class Timing:
    warm: float  # Seconds for the question, in a process that has answered it before.
    peak_mb: float  # Of the largest process.
    command: float | None = None  # Seconds from starting a process to its first answer.


class ToolFailedError(Exception):
    pass


def run(*command: str | Path) -> tuple[str, float, float]:
    """The output, seconds and peak megabytes of a command."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        # A new process counts its parent's memory as its own until it execs, so a small one stands in between.
        process = subprocess.Popen(
            ["time", "-f", "%M", *command], stdout=output, stderr=errors, env=ENVIRONMENT, start_new_session=True
        )
        timer = threading.Timer(TIMEOUT_SECONDS, os.killpg, (process.pid, signal.SIGKILL))
        timer.start()
        process.wait()
        seconds = time.perf_counter() - start
        timer.cancel()
        output.seek(0)
        errors.seek(0)
        messages = errors.read().splitlines()
        if process.returncode == -signal.SIGKILL:
            raise ToolFailedError(f"no answer in {TIMEOUT_SECONDS} s")
        if process.returncode:
            raise ToolFailedError(" ".join(messages[-3:-2])[:200])
        return output.read(), seconds, int(messages[-1]) * 1024 / 1e6


def run_beacon(sql: str, index: Path | None = None) -> tuple[str, float, float]:
    """Without `index`, no run learns from an earlier one, just as no peer's does."""
    setting = f"SET beacon_index_folder = '{index or ''}';"
    return run(BEACON, "query", "--root", DATA, "--format", "csv", setting + sql)


def warm_seconds(sql: str, repeat: int, index: Path | None = None) -> float:
    # now() is the start of its statement, which follows the last byte of the result before it.
    clock = "SELECT 'clock', epoch_us(now()) AS us;"
    output, _, _ = run_beacon(f"{sql}; {clock}" * (repeat + 1), index)
    clocks = [int(line.split(",")[1]) for line in output.splitlines() if line.startswith("clock,")]
    return min(end - start for start, end in pairwise(clocks)) / 1e6


def time_beacon(sql: str, repeat: int, index: Path | None = None) -> tuple[Timing, Answer]:
    runs = [run_beacon(sql, index) for _ in range(repeat + 1)]
    rows = list(csv.reader(runs[0][0].splitlines()))[1:]
    answer = Answer.of_sql(sql, lambda column: [float(row[column] or "nan") for row in rows])
    command = min(seconds for _, seconds, _ in runs)
    return Timing(warm_seconds(sql, repeat, index), max(peak for _, _, peak in runs), command), answer


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best(work: Callable[[], object], repeat: int) -> float:
    return min(seconds_of(work) for _ in range(repeat + 1))


def best_seconds(ask_peer: Callable[[], float], our_answer: float, repeat: int) -> float:
    if not math.isclose(answer := ask_peer(), our_answer, rel_tol=1e-5):
        sys.exit(f"a peer's answer is {answer}, but ours is {our_answer}")
    return best(ask_peer, repeat - 1)


def first_value(connection: Any, sql: str) -> float:
    return float(connection.sql(sql).fetchall()[0][0])


def connect() -> beacon.Connection:
    connection = beacon.connect(root=DATA)
    connection.sql("SET beacon_index_folder = ''")
    return connection


def arrow_seconds(sql: str, repeat: int) -> float:
    with connect() as connection:
        return best(lambda: connection.sql(sql).arrow(), repeat)


def python_peak_mb(sql: str, method: str) -> float:
    script = f"import beacon; beacon.connect(root={str(DATA)!r}).sql({sql!r}).{method}()"
    return run(sys.executable, "-c", script)[2]


def time_peer(peer: str, suite: Suite, question: str, repeat: int) -> tuple[float, Answer] | None:
    output, _, _ = run(sys.executable, "-m", "bench.worker", peer, suite.name, question, str(repeat))
    report = json.loads(output.splitlines()[-1])
    return (report["best"], Answer(*report["answer"])) if report else None
