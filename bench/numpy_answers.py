"""The questions as tuned numpy loops over stored chunks: integers stay integers, and nothing is masked twice."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.questions import BOX_LAT, BOX_LON, BOX_MONTH, HOTTEST, Answer
from bench.suites import Suite
from tools.synthetic_sst import cell_centres

CORES = len(os.sched_getaffinity(0))
QUESTIONS = (
    "mean",
    "box mean",
    "box rows",
    "point series",
    "time series",
    "zonal mean",
    "mean map",
    "climatology",
    "weighted mean",
    "hottest",
)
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


def row_sums(suite: Suite, grids: Iterable[Grid], share: tuple[int, int]) -> Sums:
    """The sums along each circle of latitude, in each month."""
    total, count = np.zeros((2, suite.months, suite.lat_count))
    for grid in grids:
        first = suite.days.index(grid.days()[0])
        for times, lats in grid.blocks(share):
            stored, present = grid.zeroed(times, lats)
            where = slice(first + times.start, first + times.start + len(stored)), lats
            count[where] = present.view(np.uint8).sum(2, np.uint16)
            total[where] = grid.unpacked(stored.sum(2, np.int32 if stored.dtype.kind == "i" else None), count[where])
    return Sums(total, count)


def along(sums: Sums, axis: int | None, weight: Array | float = 1.0) -> Sums:
    return Sums(np.sum(sums.total * weight, axis), np.sum(sums.weight * weight, axis))


def maps(suite: Suite, grids: Iterable[Grid], share: tuple[int, int], period: int) -> Iterator[Sums]:
    """The sums of each cell, for each month of a cycle that this worker has met."""
    shape = (suite.lat_count, 2 * suite.lat_count)
    totals: dict[int, Array] = {}
    counts: dict[int, Array] = {}
    for grid in grids:
        days = grid.days()
        for times, lats in grid.blocks(share):
            stored, present = grid.zeroed(times, lats)
            for step, day in enumerate(days[times]):
                month = day.month % period
                if month not in totals:
                    totals[month] = np.zeros(shape, np.int32 if stored.dtype.kind == "i" else np.float64)
                    counts[month] = np.zeros(shape, np.uint8)
                totals[month][lats] += stored[step]
                counts[month][lats] += present[step].view(np.uint8)
    yield from (Sums(grid.unpacked(totals[month], counts[month]), counts[month]) for month in totals)


@dataclass
class Largest:
    values: Array

    def __add__(self, other: "Largest") -> "Largest":
        return Largest(np.sort(np.concatenate([self.values, other.values]))[-HOTTEST:])


def hottest(grids: Iterable[Grid], share: tuple[int, int]) -> Largest:
    largest = Largest(np.empty(0))
    for grid in grids:
        for block in grid.blocks(share):
            stored = grid.read(block).ravel()  # The fill value is the lowest.
            largest += Largest(grid.unpacked(np.partition(stored, -HOTTEST)[-HOTTEST:]))
    return largest


def partial_answer(
    question: str, suite: Suite, grids: Iterable[Grid], share: tuple[int, int] = (0, 1)
) -> Answer | Sums | Largest:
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
        case "time series":
            return along(row_sums(suite, grids, share), 1)
        case "zonal mean":
            return along(row_sums(suite, grids, share), 0)
        case "weighted mean":
            return along(row_sums(suite, grids, share), None, np.cos(np.radians(cell_centres(90, suite.lat_count))))
        case "mean map":
            return sum(maps(suite, grids, share, 1), Sums())
        case "climatology":  # Workers share no month of a cell, so each finishes its own.
            return sum((Answer.of(sums.means()) for sums in maps(suite, grids, share, 12)), Answer(0, 0))
        case "hottest":
            return hottest(grids, share)
    raise ValueError(question)


def combine(parts: list[Any]) -> Answer:
    whole = sum(parts[1:], parts[0])
    if isinstance(whole, Largest):
        return Answer.of(whole.values)
    return whole if isinstance(whole, Answer) else Answer.of(whole.means())
