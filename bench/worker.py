"""python -m bench.worker PEER SUITE QUESTION REPEAT: times one peer, and prints the result as JSON."""

import importlib
import json
import sys
import time

from bench.suites import SUITES

# A peer this slow is not near enough for more runs to change the verdict.
ENOUGH_SECONDS = 4


def main(peer: str, suite: str, question: str, repeat: str) -> None:
    ask = importlib.import_module(f"bench.peers.{peer}").prepare(SUITES[suite], question)
    if ask is None:
        print(json.dumps(None))
        return
    start = time.perf_counter()
    answer = ask()
    seconds = [time.perf_counter() - start]
    while len(seconds) <= int(repeat) and sum(seconds) < ENOUGH_SECONDS:
        start = time.perf_counter()
        ask()
        seconds.append(time.perf_counter() - start)
    report = {"answer": [answer.count, answer.total], "best": min(seconds)}
    print(json.dumps(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
