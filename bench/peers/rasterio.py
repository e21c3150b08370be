"""A hand-written rasterio + numpy loop over the tiles of one raster, in one process a core."""

import multiprocessing
from collections.abc import Callable
from pathlib import Path

import numpy as np
import rasterio
from rasterio.windows import Window, from_bounds, intersect

from bench.numpy_answers import CORES, Sums, combine
from bench.questions import BOX_LAT, BOX_LON, Answer
from bench.suites import Suite


def work(path: Path, question: str, core: int) -> Sums:
    sums = Sums()
    # No tile is read twice, so a small cache is fastest.
    with rasterio.Env(GDAL_CACHEMAX=8, GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"), rasterio.open(path) as file:
        windows = [window for _, window in file.block_windows(1)]
        if question == "raster box mean":
            box = from_bounds(BOX_LON[0], BOX_LAT[0], BOX_LON[1], BOX_LAT[1], file.transform)
            box = Window(*map(round, box.flatten()))
            windows = [window.intersection(box) for window in windows if intersect(window, box)]
        nodata = int(file.nodata)
        for window in windows[core::CORES]:
            stored = file.read(1, window=window)
            missing = int(np.count_nonzero(stored == nodata))
            sums += Sums(float(stored.sum(dtype=np.int64)) - missing * nodata, stored.size - missing)
    return sums


def prepare(suite: Suite, question: str) -> Callable[[], Answer] | None:
    pool = multiprocessing.get_context("fork").Pool(CORES)
    (path,) = suite.files
    return lambda: combine(pool.starmap(work, [(path, question, core) for core in range(CORES)]))
