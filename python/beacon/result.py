"""The answer to a statement, in the form that is asked for."""

import html
import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from beacon import _engine
from beacon.errors import NotSupportedError
from beacon.session import Session, Stream
from beacon.values import Row, rows_of

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import xarray as xr

_KEPT_BYTES = 4 << 20
_SHOWN_ROWS = 20
_SHOWN_CHARACTERS = 60


class Result:
    """A small result is read at once. A large one streams, and its query runs again each time that it is needed."""

    def __init__(self, session: Session, sql: str, parameters: pa.Table | None) -> None:
        self._session, self._sql, self._parameters = session, sql, parameters
        self._is_query = _engine.is_one_query(sql)
        self._head: list[pa.RecordBatch] = []
        with session.lock:
            stream = self._start()
            self.schema: pa.Schema = stream.schema
            self._rest: Stream | None = stream
            size = 0
            for batch in stream:
                self._head.append(batch)
                size += batch.get_total_buffer_size()
                if size > _KEPT_BYTES and self._is_query:
                    self._is_whole = False
                    return
        self._rest, self._is_whole = None, True

    def _start(self) -> Stream:
        return self._session.start(lambda native: native.query(self._sql, self._parameters))

    def _batches(self) -> Iterator[pa.RecordBatch]:
        if self._is_whole:
            yield from self._head
            return
        with self._session.lock:
            rest, self._rest = self._rest, None
            head, rest = (self._head, rest) if rest is not None and rest.is_current else ([], self._start())
        try:
            if rest.schema != self.schema:
                raise NotSupportedError("the query's columns have changed since it first ran")
            yield from head
            yield from rest
        finally:
            rest.close()

    @property
    def columns(self) -> list[str]:
        return list(self.schema.names)

    def arrow(self) -> pa.Table:
        with self._session.lock:
            self._head, self._is_whole = list(self._batches()), True
        return pa.Table.from_batches(self._head, self.schema)

    def batches(self) -> pa.RecordBatchReader:
        """It needs little memory. The next statement on the connection closes it."""
        return pa.RecordBatchReader.from_batches(self.schema, self._batches())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.batches().__arrow_c_stream__(requested_schema)

    def df(self) -> "pd.DataFrame":
        from beacon.frames import to_pandas

        with self._session.lock:
            return to_pandas(self.schema, self._batches())

    def pl(self) -> "pl.DataFrame":
        import polars

        return polars.DataFrame(polars.from_arrow(self.arrow(), rechunk=False))

    def to_xarray(self, dims: str | Sequence[str] = (), **open_options: Any) -> "xr.Dataset":
        """With the columns `dims` as its grid, and with the units and calendars of the files."""
        import xarray

        with tempfile.TemporaryDirectory() as folder:
            self.write(Path(folder) / "result.nc", dimensions=dims)
            dataset = xarray.load_dataset(Path(folder) / "result.nc", **open_options)
        for encoding in (dataset.encoding, *(own.encoding for own in dataset.variables.values())):
            encoding.pop("source", None)
        return dataset

    def write(self, path: str | os.PathLike[str], format: str = "", **options: object) -> None:
        """As COPY does, with its options. A relative path starts at the working folder."""
        if not self._is_query:
            raise NotSupportedError("only a single query can be run again for a file")
        target = str(path if "://" in str(path) else Path(path).absolute())
        lists = {name: value if isinstance(value, list | tuple) else [value] for name, value in options.items()}
        with self._session.statement() as native:
            native.write(
                self._sql,
                self._parameters,
                target,
                format,
                [(name, [*map(str, values)]) for name, values in lists.items() if values],
            )

    def __iter__(self) -> Iterator[Row]:
        for batch in self._batches():
            yield from rows_of(batch)

    @cached_property
    def _unfetched(self) -> Iterator[Row]:
        return iter(self)

    def fetchone(self) -> Row | None:
        return next(self._unfetched, None)

    def fetchmany(self, size: int = 1) -> list[Row]:
        return list(itertools.islice(self._unfetched, size))

    def fetchall(self) -> list[Row]:
        """The rows that `fetchone` and `fetchmany` have not taken. The next call starts again at the first."""
        with self._session.lock:
            return list(vars(self).pop("_unfetched", None) or self)

    def _preview(self) -> tuple[list[list[str]], str]:
        def cell(value: object) -> str:
            text = "NULL" if value is None else str(value)
            return text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"

        head = pa.Table.from_batches(self._head, self.schema)
        rows = itertools.chain.from_iterable(map(rows_of, head.slice(0, _SHOWN_ROWS).to_batches()))
        count = f"{len(head):,} row{'' if len(head) == 1 else 's'}" + ("" if self._is_whole else " or more")
        return [[*map(cell, row)] for row in rows], count + (
            f"; the first {_SHOWN_ROWS} are shown" if len(head) > _SHOWN_ROWS else ""
        )

    def __repr__(self) -> str:
        if not self.columns:
            return "<no result>"
        if self.columns == ["explain_key", "explain_value"]:
            return "\n".join(plan for _, plan in self)
        rows, count = self._preview()
        lines = [[text if text.isprintable() else repr(text)[1:-1] for text in row] for row in [self.columns, *rows]]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join([*("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines), count])

    def _repr_html_(self) -> str | None:
        def line(tag: str, cells: Iterable[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in cells) + "</tr>"

        if self.columns in ([], ["explain_key", "explain_value"]):
            return None
        rows, count = self._preview()
        body = "".join(line("td", row) for row in rows)
        # The class keeps MathJax from the cells.
        return (
            f"<table class='tex2jax_ignore "
            f"mathjax_ignore'><thead>{line('th', self.columns)}</thead><tbody>{body}</tbody></table><p>{count}</p>"
        )
