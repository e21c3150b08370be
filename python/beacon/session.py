"""The engine's session, which runs one statement at a time, for any number of threads and results."""

import contextlib
import threading
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from beacon import _engine
from beacon.errors import InterfaceError, Notice
from beacon.progress import Progress

_NOT_THE_CALLER = (str(Path(__file__).parent), str(Path(contextlib.__file__).with_suffix("")))


@dataclass(frozen=True)
class _Exported:
    schema: object
    array: object = None

    def __arrow_c_schema__(self) -> object:
        return self.schema

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self.schema, self.array


class Session:
    def __init__(self, native: _engine.Session, progress: Progress | None) -> None:
        self._native: _engine.Session | None = native
        self._progress = progress
        self.lock = threading.RLock()
        # It changes whenever the stream that was open is closed.
        self.turn = 0

    @contextlib.contextmanager
    def native(self) -> Iterator[_engine.Session]:
        with self.lock:
            if (native := self._native) is None:
                raise InterfaceError("the connection is closed")
            try:
                yield native
            finally:
                for notice in native.take_notices():
                    warnings.warn(Notice(notice), skip_file_prefixes=_NOT_THE_CALLER)

    @contextlib.contextmanager
    def statement(self) -> Iterator[_engine.Session]:
        """For one that has no stream."""
        with self.native() as native:
            self.end_turn()
            try:
                yield native
            finally:
                self.end_turn()

    def start(self, begin: Callable[[_engine.Session], object]) -> "Stream":
        with self.lock:
            self.end_turn()
            try:
                with self.native() as native:
                    begin(native)
                    return Stream(self, pa.schema(_Exported(native.schema())))
            except BaseException:
                self.end_turn()
                raise

    def end_turn(self) -> None:
        with self.lock:
            self.turn += 1
            if self._native is not None:
                self._native.close_result()
            if self._progress is not None:
                self._progress.end()

    def cancel(self) -> None:
        if (native := self._native) is not None:
            native.cancel()

    def close(self) -> None:
        with self.lock:
            self.end_turn()
            self._native = None


class Stream:
    """The batches of one statement. It ends with an error if the session goes on to another."""

    def __init__(self, session: Session, schema: pa.Schema) -> None:
        self.schema = schema
        self._session = session
        self._turn = session.turn
        self._has_ended = False

    @property
    def is_current(self) -> bool:
        return self._turn == self._session.turn

    def __iter__(self) -> "Stream":
        return self

    def __next__(self) -> pa.RecordBatch:
        with self._session.lock:
            if self._has_ended:
                raise StopIteration
            if not self.is_current:
                raise InterfaceError("the result was closed by an error or by another statement before its last row")
            try:
                with self._session.native() as native:
                    array = native.next_batch()
            except BaseException:
                self.close()
                raise
            if array is not None:
                return pa.record_batch(_Exported(self.schema.__arrow_c_schema__(), array))
            self._has_ended = True
            self.close()
            raise StopIteration

    def close(self) -> None:
        with self._session.lock:
            if self.is_current:
                self._session.end_turn()

    def table(self) -> pa.Table:
        return pa.Table.from_batches(self, self.schema)
