"""One query on the workers of a Dask cluster, each with an engine of its own."""

import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import dask.dataframe as dd
import distributed
import pandas as pd
import pyarrow as pa
from dask.delayed import Delayed, delayed

from beacon import _engine
from beacon.connection import Connection, connect
from beacon.errors import NotSupportedError, OperationalError
from beacon.frames import to_pandas
from beacon.session import Stream
from beacon.values import Parameters, parameter_table

_MOST_ROWS = 8_000_000
_local = threading.local()


@dataclass(frozen=True)
class _Job:
    """What every task of a query needs."""

    root: str
    setup: str
    work: bytes
    merge: bytes

    def __dask_tokenize__(self) -> tuple[object, ...]:
        return self.root, self.setup, self.work, self.merge

    def start(self, begin: Callable[[_engine.Session], object]) -> Stream:
        """Each thread of a worker keeps an engine of one thread, for as long as its jobs are alike."""
        if getattr(_local, "key", None) != (self.root, self.setup):
            _local.key = None
            _local.connection = connect(root=self.root, threads=1, memory_limit=_memory_limit(), progress=False)
            _local.connection.sql(self.setup)
            _local.key = self.root, self.setup
        connection: Connection = _local.connection
        return connection._session.start(begin)


def _memory_limit() -> str | None:
    """Half of the worker's memory, shared among its threads."""
    try:
        worker = distributed.get_worker()
    except ValueError:
        return None
    limit = worker.memory_manager.memory_limit
    return f"{limit // 2 // worker.state.nthreads}B" if limit else None


def _frame_of(stream: Stream) -> pd.DataFrame:
    # Every partition must have the same types, whether or not it has a NULL.
    return to_pandas(stream.schema, stream, is_always_nullable=True)


def _rows(share: bytes, job: _Job) -> pd.DataFrame:
    return _frame_of(job.start(lambda native: native.query_split(job.work, share)))


def _partial(share: bytes, job: _Job) -> pa.Table:
    return job.start(lambda native: native.query_split(job.work, share)).table()


def _merged(job: _Job, *partials: pa.Table) -> pd.DataFrame:
    rows = pa.concat_tables(partials) if partials else None
    return _frame_of(job.start(lambda native: native.merge_splits(job.merge, rows)))


def _cluster_threads() -> int:
    try:
        return max(1, int(sum(distributed.get_client().nthreads().values())))
    except ValueError:
        return 1


def sql(
    connection: Connection, query: str, params: Parameters | None = None, *, splits: int | None = None, setup: str = ""
) -> Any:
    """A lazy Dask DataFrame of the answer, for the files as they are now.

    By default there is a split for each thread of the cluster, and more if they would hold many rows. `setup` is SQL
    for each worker's engine, such as CREATE SECRET.
    """
    if connection.root is None:
        raise NotSupportedError(
            "the query cannot be split: workers read files themselves, so it needs a root and not a server"
        )
    ((zone,),) = connection.sql("SELECT 'SET TimeZone = ''' || replace(current_setting('TimeZone'), '''', '') || ''''")
    values = None if params is None else parameter_table([params])
    count = _cluster_threads() if splits is None else splits
    plans = []
    try:
        meta = _frame_of(
            connection._session.start(lambda native: plans.append(native.plan_splits(query, values, count, _MOST_ROWS)))
        )
    except OperationalError as error:
        if str(error).startswith("the query cannot be split"):
            raise NotSupportedError(str(error)) from None
        raise
    work, shares, merge = plans[0]
    job = _Job(connection.root, f"{zone}; {setup}", work, merge)
    if not merge:
        return (
            dd.from_map(_rows, shares, args=[job], meta=meta, label="beacon-scan")
            if shares
            else dd.from_pandas(meta, npartitions=1)
        )
    token = uuid.uuid4().hex
    partials: list[Delayed] = [
        delayed(_partial)(share, job, dask_key_name=("beacon-partial-" + token, n)) for n, share in enumerate(shares)
    ]
    return dd.from_delayed(
        [delayed(_merged)(job, *partials, dask_key_name="beacon-merge-" + token)], meta=meta, verify_meta=False
    )
