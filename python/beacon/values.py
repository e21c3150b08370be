"""Python's values to parameters, and results to Python's values."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from beacon.errors import ProgrammingError

type Parameters = Sequence[Any] | Mapping[str, Any]
type Row = tuple[Any, ...]


def _by_name(parameters: Parameters) -> Mapping[str, Any]:
    if isinstance(parameters, str | bytes):
        raise ProgrammingError("parameters are a sequence or a mapping, not one string")
    return parameters if isinstance(parameters, Mapping) else {str(n + 1): value for n, value in enumerate(parameters)}


def parameter_table(runs: Iterable[Parameters]) -> pa.Table:
    """A row for each run, and a column for each placeholder."""
    named = [_by_name(run) for run in runs]
    if any(run.keys() != named[0].keys() for run in named):
        raise ProgrammingError("each run must have the same parameters")
    try:
        return pa.table({name: pa.array([run[name] for run in named]) for name in (named[0] if named else ())})
    except (pa.ArrowException, OverflowError, TypeError) as error:
        raise ProgrammingError(f"a parameter has no SQL type: {error}") from error


def _values_of(column: pa.Array) -> list[Any]:
    if column.type == pa.decimal128(38, 0):  # HUGEINT, which is what a sum of integers is.
        return [None if value is None else int(value) for value in column.to_pylist()]
    if column.type == pa.timestamp("ns"):
        column = column.cast(pa.timestamp("us"), safe=False)
    values: list[Any] = column.to_pylist()
    return values


def rows_of(batch: pa.RecordBatch) -> Iterable[Row]:
    return zip(*map(_values_of, batch.columns), strict=True)
