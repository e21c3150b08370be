"""The tables of a run: one that compares with peers, and others for what has no peer."""

import sys
from collections.abc import Mapping
from pathlib import Path

from bench.timing import Timing

DOCS = Path(__file__).resolve().parent.parent / "docs"
# All that follows it in a page is the benchmark's to write.
HEADING = "\n## Figures\n"


def header(*cells: str) -> list[str]:
    return [line(*cells), line(*["---"] * len(cells))]


def line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def ms(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds * 1000:.{1 if seconds < 0.1 else 0}f}"


comparisons = [
    "",
    *header("Workload", "Beacon, ms", "Fastest peer", "Its ms", "Lead", "Limit, ms", "Peak MB", "As a command, ms"),
]
costs: list[str] = []


def add(page: list[str], *lines: str) -> None:
    page.extend(lines)
    print(*lines, sep="\n", file=sys.stderr, flush=True)


def add_comparison(workload: str, ours: Timing, peers: Mapping[str, float], limit: float | None = None) -> None:
    against = ["", "", ""]
    if peers:
        peer = min(peers, key=peers.__getitem__)
        lead = peers[peer] / ours.warm
        against = [peer, ms(peers[peer]), f"{lead:.{2 if lead < 2 else 1}f}x"]
    add(comparisons, line(workload, ms(ours.warm), *against, ms(limit), f"{ours.peak_mb:.0f}", ms(ours.command)))
    print("   ", *(f"{peer} {ms(seconds)};" for peer, seconds in peers.items()), file=sys.stderr)


def start_table(title: str, *cells: str) -> None:
    add(costs, "", f"### {title}", "", *header(*cells))


def add_row(*cells: str) -> None:
    add(costs, line(*cells))


def write_docs() -> None:
    for name, lines in {"performance.md": comparisons, "costs.md": costs}.items():
        prose = (DOCS / name).read_text().partition(HEADING)[0]
        (DOCS / name).write_text(prose + HEADING + "\n".join(lines) + "\n")
