"""TensorStore's Zarr driver under a hand-written numpy loop, in one thread a core. Both release the GIL."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from typing import Any

import tensorstore

from bench.numpy_answers import CORES, Grid, combine, partial_answer
from bench.questions import Answer
from bench.suites import Suite
from tools.synthetic_sst import EPOCH


def grid_of(store: Path, context: Any) -> Grid:
    def open_array(name: str) -> Any:
        spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": str(store / name)}}
        return tensorstore.open(spec, read=True, context=context).result()

    sst = open_array("sst")
    return Grid(
        read=lambda where: sst[where].read().result(),
        days=lambda: [EPOCH + timedelta(int(day)) for day in open_array("time").read().result()],
        axis=lambda name: open_array(name).read().result(),
        shape=sst.shape,
        chunks=sst.chunk_layout.read_chunk.shape,
        attributes=sst.spec().to_json()["metadata"]["attributes"],
    )


def prepare(suite: Suite, question: str) -> Callable[[], Answer] | None:
    pool = ThreadPoolExecutor(CORES)
    context = tensorstore.Context()

    def answer() -> Answer:
        grids = [grid_of(entry.parent, context) for entry in suite.files]
        return combine(list(pool.map(lambda core: partial_answer(question, suite, grids, (core, CORES)), range(CORES))))

    return answer
