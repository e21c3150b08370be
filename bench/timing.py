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

from bench.questions import Answer
from bench.suites import DATA, Suite

BEACON = DATA.parent / "release/beacon"
TIMEOUT_SECONDS = 60
ENVIRONMENT = os.environ | {"AWS_EC2_METADATA_DISABLED": "true"}


@dataclass(frozen=True)
class Timing:
    answer: Answer
    warm: float  # Seconds for the question, in a process that has answered it before.
    command: float  # Seconds from starting a process to its first answer.
    peak_mb: float  # Of the largest process.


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


def time_beacon(sql: str, repeat: int, index: Path | None = None) -> Timing:
    runs = [run_beacon(sql, index) for _ in range(repeat + 1)]
    rows = list(csv.reader(runs[0][0].splitlines()))[1:]
    answer = Answer.of_sql(sql, lambda column: [float(row[column] or "nan") for row in rows])
    command = min(seconds for _, seconds, _ in runs)
    return Timing(answer, warm_seconds(sql, repeat, index), command, max(peak for _, _, peak in runs))


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best_seconds(ask_peer: Callable[[], float], our_answer: float, repeat: int) -> float:
    if not math.isclose(answer := ask_peer(), our_answer, rel_tol=1e-5):
        sys.exit(f"a peer's answer is {answer}, but ours is {our_answer}")
    return min(seconds_of(ask_peer) for _ in range(repeat))


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(title: str, *cells: str) -> None:
    print(f"\n### {title}\n")
    print_row(*cells)
    print_row(*["---"] * len(cells))


def time_peer(peer: str, suite: Suite, question: str, repeat: int) -> Timing | None:
    started = time.time()
    output, _, peak_mb = run(sys.executable, "-m", "bench.worker", peer, suite.name, question, str(repeat))
    report = json.loads(output.splitlines()[-1])
    if report is None:
        return None
    return Timing(Answer(*report["answer"]), report["best"], report["first_answered_at"] - started, peak_mb)
