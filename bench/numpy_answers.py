"""The questions as tuned numpy loops over stored chunks: integers stay integers, and nothing is masked twice."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.questions import BOX_LAT, BOX_LON, BOX_MONTH, Answer
from bench.suites import Suite

CORES = len(os.sched_getaffinity(0))
type Array = NDArray[Any]


@dataclass
class Grid:
    """One open `sst(time, lat, lon)`, whatever the library."""

    read: Callable[[tuple[slice, ...]], Array]
    days: Callable[[], list[date]]
    axis: Callable[[str], Array]
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    attributes: Mapping[str, Any]

    def blocks(self, share: tuple[int, int]) -> Iterator[tuple[slice, slice]]:
        """Whole chunks along time and latitude: this worker's months, or its latitudes."""
        steps, rows = self.chunks[0], self.shape[1] if self.chunks[0] == 1 else self.chunks[1]
        for time in range(0, self.shape[0], steps):
            for band, lat in enumerate(range(0, self.shape[1], rows)):
                if (time % 12 if steps == 1 else band) % share[1] == share[0]:
                    yield slice(time, time + steps), slice(lat, lat + rows)

    def zeroed(self, *where: slice) -> tuple[Array, Array]:
        """The stored values, with 0 for missing ones, and which are present."""
        stored = self.read(where)
        present = stored != self.attributes["_FillValue"]
        stored *= present
        return stored, present

    def unpacked(self, stored: Any, count: Array | int = 1) -> Array:
        """A sum of `count` stored values, in real units."""
        return np.asarray(
            stored * self.attributes.get("scale_factor", 1.0) + count * self.attributes.get("add_offset", 0.0)
        )


@dataclass
class Sums:
    """Parts of means, which workers add up."""

    total: Array | float = 0.0
    weight: Array | float = 0.0

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.total + other.total, self.weight + other.weight)

    def means(self) -> Array:
        with np.errstate(invalid="ignore"):
            return np.divide(self.total, self.weight)


def sums_of(grid: Grid, *where: slice) -> Sums:
    stored, present = grid.zeroed(*where)
    count = int(np.count_nonzero(present))
    return Sums(grid.unpacked(stored.sum(dtype=np.float64 if stored.dtype.kind == "f" else np.int64), count), count)


def between(values: Array, limits: tuple[float, float]) -> slice:
    return slice(int(np.searchsorted(values, limits[0])), int(np.searchsorted(values, limits[1], "right")))


def boxes(grids: Iterable[Grid], share: tuple[int, int]) -> Iterator[tuple[Grid, date, tuple[slice, ...]]]:
    for grid in grids if share[0] == 0 else ():
        for time, day in enumerate(grid.days()):
            if BOX_MONTH[0] <= day < BOX_MONTH[1]:
                yield (
                    grid,
                    day,
                    (slice(time, time + 1), between(grid.axis("lat"), BOX_LAT), between(grid.axis("lon"), BOX_LON)),
                )


def values_of(grid: Grid, *where: slice) -> Array:
    stored = grid.read(where)
    return np.where(stored == grid.attributes["_FillValue"], np.nan, grid.unpacked(stored))


def box_rows(grids: Iterable[Grid], share: tuple[int, int]) -> Answer:
    answer = Answer(0, 0)
    for grid, day, where in boxes(grids, share):
        columns = np.meshgrid(np.datetime64(day), grid.axis("lat")[where[1]], grid.axis("lon")[where[2]], indexing="ij")
        answer += Answer.of([*columns, values_of(grid, *where)][-1])
    return answer


def point_series(suite: Suite, grids: Iterable[Grid], share: tuple[int, int]) -> Answer:
    answer = Answer(0, 0)
    for grid in grids:
        cell = [between(grid.axis(name), (at, at)) for name, at in zip(("lat", "lon"), suite.point, strict=True)]
        steps = len(grid.days())
        answer += Answer.of(
            values_of(grid, slice(steps * share[0] // share[1], steps * (share[0] + 1) // share[1]), *cell)
        )
    return answer


def partial_answer(
    question: str, suite: Suite, grids: Iterable[Grid], share: tuple[int, int] = (0, 1)
) -> Answer | Sums:
    """One worker's part: all of its `grids`, or share number share[0] of share[1] of each."""
    match question:
        case "mean":
            return sum((sums_of(grid, *block) for grid in grids for block in grid.blocks(share)), Sums())
        case "box mean":
            return sum((sums_of(grid, *where) for grid, _, where in boxes(grids, share)), Sums())
        case "box rows":
            return box_rows(grids, share)
        case "point series":
            return point_series(suite, grids, share)
    raise ValueError(question)


def combine(parts: list[Any]) -> Answer:
    whole = sum(parts[1:], parts[0])
    return whole if isinstance(whole, Answer) else Answer.of(whole.means())
