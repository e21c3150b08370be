"""A hand-written netCDF4 + numpy loop, in one process a core."""

import multiprocessing
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path

import netCDF4

from bench.numpy_answers import CORES, QUESTIONS, Grid, combine, partial_answer
from bench.questions import Answer
from bench.suites import Suite
from tools.synthetic_sst import EPOCH


def grid_of(file: netCDF4.Dataset) -> Grid:
    file.set_auto_maskandscale(False)
    sst = file["sst"]
    chunks = sst.chunking()
    return Grid(
        read=sst.__getitem__,
        days=lambda: [EPOCH + timedelta(int(day)) for day in file["time"][:]],
        axis=lambda name: file[name][:],
        shape=sst.shape,
        chunks=(1, *sst.shape[1:]) if chunks == "contiguous" else tuple(chunks),
        attributes=sst.__dict__,
    )


def grids(files: list[Path]) -> Iterator[Grid]:
    for path in files:
        with netCDF4.Dataset(path) as file:
            yield grid_of(file)


def work(suite: Suite, question: str, core: int) -> object:
    files = suite.files
    if len(files) == 1:
        return partial_answer(question, suite, grids(files), share=(core, CORES))
    return partial_answer(question, suite, grids([file for i, file in enumerate(files) if i % 12 % CORES == core]))


def prepare(suite: Suite, question: str) -> Callable[[], Answer] | None:
    if question not in QUESTIONS:
        return None
    pool = multiprocessing.get_context("fork").Pool(CORES)
    return lambda: combine(pool.starmap(work, [(suite, question, core) for core in range(CORES)]))
