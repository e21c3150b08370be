"""Times Beacon and its peers side by side, and checks that their answers agree."""

import argparse
import importlib
import sys
from dataclasses import replace
from fnmatch import fnmatch

from bench import report
from bench.limit import limit_seconds
from bench.suites import DATA, SUITES, Suite
from bench.timing import ToolFailedError, arrow_seconds, run_beacon, time_beacon, time_peer

# These read only part of the data, so its limit says nothing about them.
PARTIAL_READS = ("box rows", "box mean", "raster box mean")
# Each is the `main` of a module that has data and peers of its own.
SCENARIOS = ("archive", "shapes", "places", "rows", "lake", "containers", "bucket", "python", "server", "federation")


def compare(suite: Suite, question: str, peers: list[str], limit: float, repeat: int) -> bool:
    """Adds one row. False if a peer's answer is another than ours."""
    ours, our_answer = time_beacon(suite.sql(question), repeat)
    if question == "box rows":  # The peers leave their rows in memory too.
        ours = replace(ours, warm=arrow_seconds(suite.sql(question), repeat))
    seconds, agreed = {}, True
    for peer in peers:
        try:
            timed = time_peer(peer, suite, question, repeat)
        except ToolFailedError as failure:
            print(f"{peer}, {question}: {failure}", file=sys.stderr)
            continue
        if timed and timed[1].agrees_with(our_answer):
            seconds[peer] = timed[0]
        elif timed:
            print(f"{peer}, {question}: {timed[1]}, but ours is {our_answer}", file=sys.stderr)
            agreed = False
    is_partial = question in PARTIAL_READS or (suite.name, question) == ("zarr-sharded", "point series")
    report.add_comparison(f"{suite.name}: {question}", ours, seconds, None if is_partial else limit)
    return agreed


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", default=["*"], help=f"names or patterns of: {', '.join([*SUITES, *SCENARIOS])}"
    )
    parser.add_argument("--questions", nargs="+", default=["*"], help="names or patterns")
    parser.add_argument("--peers", nargs="*", help="only these; none, to time Beacon alone")
    parser.add_argument("--repeat", type=int, default=5, help="the best of this many warm runs counts")
    parser.add_argument("--write", action="store_true", help="replace the figures in docs/ with those of a whole run")
    options = parser.parse_args()
    suites = [suite for name, suite in SUITES.items() if any(fnmatch(name, wanted) for wanted in options.suites)]
    scenarios = [name for name in SCENARIOS if any(fnmatch(name, wanted) for wanted in options.suites)]
    if not (suites or scenarios) or options.repeat < 1:
        parser.error("nothing to run")
    if options.write and (options.suites, options.questions, options.peers) != (["*"], ["*"], None):
        parser.error("--write needs a whole run")
    DATA.mkdir(parents=True, exist_ok=True)
    for suite in suites:
        suite.prepare()

    report.start_table("Starting", "`SELECT 1` as a command, ms")
    report.add_row(report.ms(min(run_beacon("SELECT 1")[1] for _ in range(10))))
    agreed = True
    for suite in suites:
        peers = [peer for peer in suite.peers if options.peers is None or peer in options.peers]
        limit = limit_seconds(suite, options.repeat)
        for question in suite.questions:
            if any(fnmatch(question, wanted) for wanted in options.questions):
                agreed &= compare(suite, question, peers, limit, options.repeat)
    for scenario in scenarios:
        importlib.import_module(f"bench.{scenario}").main(options.repeat)
    print(*report.comparisons, *report.costs, sep="\n")
    if options.write and agreed:
        report.write_docs()
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
