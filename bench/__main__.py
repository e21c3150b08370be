"""Times Beacon and its peers side by side, and checks that their answers agree."""

import argparse
import importlib
import sys
from fnmatch import fnmatch

from bench.limit import CHUNK_LISTERS, limit_seconds
from bench.suites import DATA, SUITES, Suite
from bench.timing import Timing, ToolFailedError, print_header, print_row, run_beacon, time_beacon, time_peer

# These read only part of the data, so its limit says nothing about them.
PARTIAL_READS = ("box rows", "box mean", "raster box mean")
# Each is the `main` of a module that has tables of its own.
SCENARIOS = ("archive", "rows", "bucket", "server", "federation", "lake", "containers", "python", "places", "shapes")


def compare(suite: Suite, question: str, peers: list[str], limit: float | None, repeat: int) -> bool:
    """Prints one row. False if a peer's answer is another than ours."""
    ours = time_beacon(suite.sql(question), repeat)
    timings: dict[str, Timing] = {}
    cells, agreed = [], True
    for peer in peers:
        try:
            timing = time_peer(peer, suite, question, repeat)
        except ToolFailedError as failure:
            print(f"{peer}, {question}: {failure}", file=sys.stderr)
            cells.append("failed")
            continue
        cells.append(f"{timing.warm * 1000:.0f} ({timing.peak_mb:.0f} MB)" if timing else "")
        if timing and timing.answer.agrees_with(ours.answer):
            timings[peer] = timing
        elif timing:
            print(f"{peer}, {question}: {timing.answer}, but ours is {ours.answer}", file=sys.stderr)
            cells[-1] += " DISAGREES"
            agreed = False
    print_row(
        question,
        f"{ours.warm * 1000:.1f} ({ours.peak_mb:.0f} MB)",
        *cells,
        f"{min(timing.warm for timing in timings.values()) / ours.warm:.1f}x" if timings else "",
        f"{ours.warm / limit:.2f}x" if limit and question not in PARTIAL_READS else "",
        f"{ours.command * 1000:.0f}",
        f"{min(timing.command for timing in timings.values()) / ours.command:.1f}x" if timings else "",
    )
    return agreed


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", default=["*"], help=f"names or patterns of: {', '.join([*SUITES, *SCENARIOS])}"
    )
    parser.add_argument("--questions", nargs="+", default=["*"], help="names or patterns")
    parser.add_argument("--peers", nargs="*", help="only these; none, to time Beacon alone")
    parser.add_argument("--repeat", type=int, default=5, help="the best of this many warm runs counts")
    options = parser.parse_args()
    suites = [suite for name, suite in SUITES.items() if any(fnmatch(name, wanted) for wanted in options.suites)]
    scenarios = [name for name in SCENARIOS if any(fnmatch(name, wanted) for wanted in options.suites)]
    if not (suites or scenarios) or options.repeat < 1:
        parser.error("nothing to run")
    DATA.mkdir(parents=True, exist_ok=True)
    for suite in suites:
        suite.prepare()

    print(f"`SELECT 1` as a command: {min(run_beacon('SELECT 1')[1] for _ in range(10)) * 1000:.0f} ms")
    agreed = True
    for suite in suites:
        peers = [peer for peer in suite.peers if options.peers is None or peer in options.peers]
        limit = limit_seconds(suite, options.repeat) if suite.reader in CHUNK_LISTERS else None
        title = suite.name + (f"\n\nLimit: {limit * 1000:.1f} ms" if limit else "")
        print_header(title, "ms, warm", "Beacon", *peers, "Lead", "Of limit", "Command", "Lead")
        for question in suite.questions:
            if any(fnmatch(question, wanted) for wanted in options.questions):
                agreed &= compare(suite, question, peers, limit, options.repeat)
    for scenario in scenarios:
        importlib.import_module(f"bench.{scenario}").main(options.repeat)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
