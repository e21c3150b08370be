"""A hand-written h5py + numpy loop over one file, in one process a core."""

import multiprocessing
from collections.abc import Callable
from datetime import timedelta

import h5py

from bench.numpy_answers import CORES, Grid, combine, partial_answer
from bench.questions import Answer
from bench.suites import Suite
from tools.synthetic_sst import EPOCH


def work(suite: Suite, question: str, core: int) -> object:
    (path,) = suite.files
    with h5py.File(path) as file:
        sst = file["sst"]
        grid = Grid(
            read=sst.__getitem__,
            days=lambda: [EPOCH + timedelta(days) for days in file["time"][:].tolist()],
            axis=lambda name: file[name][:],
            shape=sst.shape,
            chunks=sst.chunks,
            attributes={name: sst.attrs[name] for name in ("_FillValue", "scale_factor", "add_offset")},
        )
        return partial_answer(question, suite, [grid], share=(core, CORES))


def prepare(suite: Suite, question: str) -> Callable[[], Answer] | None:
    pool = multiprocessing.get_context("fork").Pool(CORES)
    shares = [(suite, question, core) for core in range(CORES)]
    return lambda: combine(pool.starmap(work, shares))
