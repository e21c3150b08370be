"""Batches to a pandas DataFrame. Each is copied to its place as it comes, so the rows are never held twice."""

import contextlib
import mmap
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

_HUGE_PAGE = 2 << 20


class _Growing:
    """An array that grows by remapping its pages, not by copying them."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype
        self.size = 0
        self._memory: bytearray | mmap.mmap = bytearray()

    def extend(self, count: int) -> np.ndarray[Any, Any]:
        """The new part. It must be dropped before the next call."""
        start, end = self.size * self.dtype.itemsize, (self.size + count) * self.dtype.itemsize
        if end > len(self._memory):
            self._reserve(end)
        self.size += count
        return np.frombuffer(self._memory, self.dtype, count, start)

    def _reserve(self, size: int) -> None:
        room = -(-4 * size // _HUGE_PAGE) * _HUGE_PAGE
        if isinstance(self._memory, mmap.mmap):
            self._memory.resize(room)
        elif size < _HUGE_PAGE:
            self._memory += bytes(size - len(self._memory))
        else:
            pages = mmap.mmap(-1, room, mmap.MAP_PRIVATE)
            with contextlib.suppress(OSError):
                pages.madvise(mmap.MADV_HUGEPAGE)
            pages.write(self._memory)
            self._memory = pages

    def finish(self) -> np.ndarray[Any, Any]:
        if isinstance(self._memory, mmap.mmap):
            self._memory.resize(self.size * self.dtype.itemsize)
        return np.frombuffer(self._memory, self.dtype, self.size)


class _Numbers:
    """Integers, floats and timestamps."""

    def __init__(self, kind: pa.DataType, is_always_nullable: bool) -> None:
        is_time = pa.types.is_timestamp(kind)
        self._values = _Growing(np.dtype(f"M8[{kind.unit}]" if is_time else kind.to_pandas_dtype()))
        self._is_integer = pa.types.is_integer(kind)
        self._null = np.datetime64("NaT", kind.unit) if is_time else np.nan
        self._masks: list[tuple[int, np.ndarray[Any, Any]]] = []
        self._is_always_nullable = is_always_nullable

    def add(self, column: pa.Array) -> None:
        validity, data = column.buffers()
        dtype, count, start = self._values.dtype, len(column), self._values.size
        target = self._values.extend(count)
        target[:] = np.frombuffer(data, dtype, count, column.offset * dtype.itemsize)
        if column.null_count:
            bits = np.unpackbits(~np.frombuffer(validity, np.uint8), count=column.offset + count, bitorder="little")
            if self._is_integer:
                self._masks.append((start, bits[column.offset :]))
            else:
                np.copyto(target, self._null, where=bits[column.offset :].view(bool))

    def finish(self) -> Any:
        values = self._values.finish()
        if not self._masks and not (self._is_integer and self._is_always_nullable):
            return values
        mask = np.zeros(len(values), bool)
        for start, part in self._masks:
            mask[start : start + len(part)] = part
        return pd.arrays.IntegerArray(values, mask)


class _Others:
    def __init__(self, kind: pa.DataType, is_always_nullable: bool) -> None:
        self._kind = kind
        self._chunks: list[pa.Array] = []
        self._is_always_nullable = is_always_nullable

    def add(self, column: pa.Array) -> None:
        self._chunks.append(column)

    def finish(self) -> Any:
        column = pa.chunked_array(self._chunks, self._kind)
        if pa.types.is_decimal(self._kind):
            column = column.cast(pa.float64(), safe=False)
        is_nullable = self._is_always_nullable or column.null_count
        return column.to_pandas(
            date_as_object=False, types_mapper={pa.bool_(): pd.BooleanDtype()}.get if is_nullable else None
        )


def _is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or (pa.types.is_timestamp(kind) and not kind.tz)
    )


def to_pandas(schema: pa.Schema, batches: Iterable[pa.RecordBatch], is_always_nullable: bool = False) -> pd.DataFrame:
    """Integers and booleans get pandas' nullable types if they have a NULL, or `is_always_nullable`."""
    columns = [(_Numbers if _is_number(kind) else _Others)(kind, is_always_nullable) for kind in schema.types]
    for batch in batches:
        for column, values in zip(columns, batch.columns if batch.num_rows else (), strict=False):
            column.add(values)
    frame = pd.DataFrame({n: column.finish() for n, column in enumerate(columns)}, copy=False)
    frame.columns = pd.Index(schema.names)
    return frame
