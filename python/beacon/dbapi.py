"""The cursor and the types of DB-API 2.0."""

import datetime
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Self

import pyarrow as pa

from beacon.errors import InterfaceError, ProgrammingError
from beacon.session import Session
from beacon.values import Parameters, Row, parameter_table, rows_of

if TYPE_CHECKING:
    from beacon.connection import Connection

__all__ = [
    "BINARY",
    "DATETIME",
    "NUMBER",
    "ROWID",
    "STRING",
    "Binary",
    "Cursor",
    "Date",
    "DateFromTicks",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "apilevel",
    "paramstyle",
    "threadsafety",
]

apilevel = "2.0"
threadsafety = 2
paramstyle = "qmark"

Date, Time, Timestamp, Binary = datetime.date, datetime.time, datetime.datetime, bytes
DateFromTicks, TimestampFromTicks = datetime.date.fromtimestamp, datetime.datetime.fromtimestamp


def TimeFromTicks(ticks: float) -> datetime.time:
    return TimestampFromTicks(ticks).time()


class _Kind:
    """Equal to the Arrow types that a description has for it."""

    def __init__(self, *tests: Callable[[pa.DataType], bool]) -> None:
        self._tests = tests

    def __eq__(self, other: object) -> bool:
        return other is self or (isinstance(other, pa.DataType) and any(test(other) for test in self._tests))

    __hash__ = object.__hash__


STRING = _Kind(pa.types.is_string, pa.types.is_large_string)
BINARY = _Kind(pa.types.is_binary, pa.types.is_large_binary)
NUMBER = _Kind(pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
DATETIME = _Kind(pa.types.is_temporal)
ROWID = _Kind()


class Cursor:
    """It holds all of its result, so several can be read in turns."""

    def __init__(self, connection: "Connection", session: Session) -> None:
        self.connection = connection
        self.arraysize = 1
        self._session: Session | None = session
        self._reset()

    def _reset(self) -> Session:
        if self._session is None:
            raise InterfaceError("the cursor is closed")
        self.description: list[tuple[str, pa.DataType, None, None, None, None, None]] | None = None
        self.rowcount = -1
        self._rows: Iterator[Row] | None = None
        return self._session

    def execute(self, operation: str, parameters: Parameters | None = None) -> Self:
        session = self._reset()
        values = None if parameters is None else parameter_table([parameters])
        with session.native() as native:
            table = session.start(lambda _: native.query(operation, values)).table()
            self.rowcount = len(table) if table.num_columns else native.rows
        if table.num_columns:
            self.description = [(field.name, field.type, None, None, None, None, None) for field in table.schema]
            self._rows = itertools.chain.from_iterable(map(rows_of, table.to_batches()))
        return self

    def executemany(self, operation: str, runs: Iterable[Parameters]) -> Self:
        """All of the runs take effect, or none."""
        session, runs = self._reset(), list(runs)
        with session.statement() as native:
            self.rowcount = native.execute(operation, parameter_table(runs)) if runs else 0
        return self

    def __iter__(self) -> Iterator[Row]:
        if self._session is None:
            raise InterfaceError("the cursor is closed")
        if self._rows is None:
            raise ProgrammingError("the last statement has no result")
        return self._rows

    def fetchone(self) -> Row | None:
        return next(iter(self), None)

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return list(itertools.islice(self, self.arraysize if size is None else size))

    def fetchall(self) -> list[Row]:
        return list(self)

    def setinputsizes(self, sizes: object) -> None:
        """The API lets it do nothing."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """The API lets it do nothing."""

    def close(self) -> None:
        self._session = self._rows = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
