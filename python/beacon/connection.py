"""Opening an engine in this process, or a server."""

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from beacon import _engine
from beacon.dbapi import Cursor
from beacon.errors import ProgrammingError
from beacon.progress import Progress, can_show
from beacon.result import Result
from beacon.session import Session
from beacon.values import Parameters, parameter_table

type StrPath = str | os.PathLike[str]

_ROWS_A_BATCH = 1 << 17  # The threads share a frame out by its batches.


class Connection:
    """Threads may share it, and then take turns."""

    def __init__(self, session: Session, root: str | None) -> None:
        self._session = session
        self.root = root
        """An absolute path or a URL. None for a server."""

    def sql(self, query: str, params: Parameters | None = None) -> Result:
        """Runs one statement or several, and gives the result of the last, which `params` are for."""
        return Result(self._session, query, None if params is None else parameter_table([params]))

    def register(self, name: str, frame: Any) -> None:
        """Makes a frame of pandas or Polars, or anything that Arrow can take, a view for this connection."""
        pandas = sys.modules.get("pandas")
        if pandas is not None and isinstance(frame, pandas.DataFrame):
            frame = pa.Table.from_pandas(frame, preserve_index=any(own is not None for own in frame.index.names))
        table = pa.table(frame)
        with self._session.statement() as native:
            native.register(name, pa.Table.from_batches(table.to_batches(_ROWS_A_BATCH), table.schema))

    def unregister(self, name: str) -> None:
        with self._session.statement() as native:
            native.register(name, None)

    def cancel(self) -> None:
        """From another thread: makes the running statement raise `Cancelled`."""
        self._session.cancel()

    def cursor(self) -> Cursor:
        with self._session.native():
            return Cursor(self, self._session)

    def execute(self, operation: str, parameters: Parameters | None = None) -> Cursor:
        return self.cursor().execute(operation, parameters)

    def executemany(self, operation: str, runs: Iterable[Parameters]) -> Cursor:
        return self.cursor().executemany(operation, runs)

    def commit(self) -> None:
        """Outside a transaction that BEGIN has opened, each statement has committed already."""
        self._end_transaction("COMMIT")

    def rollback(self) -> None:
        self._end_transaction("ROLLBACK")

    def _end_transaction(self, statement: str) -> None:
        with self._session.native() as native:
            if native.is_in_transaction:
                self.sql(statement)

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _address_of(url: str, username: str, password: str, token: str, tls_ca: StrPath | None) -> _engine.ServerAddress:
    address = _engine.ServerAddress.parse(url)
    address.username, address.password, address.token = username, password, token
    if tls_ca is not None:
        address.uses_tls, address.authorities = True, Path(tls_ca).read_text()
    return address


def connect(
    server: str | None = None,
    *,
    root: StrPath | None = None,
    data_dir: StrPath | None = None,
    read_only: bool = False,
    threads: int | None = None,
    memory_limit: str | None = None,
    username: str = "",
    password: str = "",
    token: str = "",
    tls_ca: StrPath | None = None,
    progress: bool | Callable[[float], object] | None = None,
) -> Connection:
    """An engine on the files below `root`, which is the working folder by default; or the `server` at a URL."""
    if server is not None and (root is not None or data_dir is not None):
        raise ProgrammingError("a server has its own root and data_dir")
    if server is not None and (not isinstance(server, str) or "://" not in server):
        raise ProgrammingError(f"{server!r} is not the URL of a server; for a folder, pass root=")
    if server is None and (username or password or token or tls_ca):
        raise ProgrammingError("credentials are for a server")
    location = str(root) if "://" in str(root) else str(Path(root or ".").expanduser().absolute())
    folder = None if data_dir is None else str(Path(data_dir).expanduser().absolute())
    engine = _engine.Engine(location, folder, threads, memory_limit, read_only)
    bar = Progress() if progress is True or (progress is None and can_show()) else None
    address = None if server is None else _address_of(server, username, password, token, tls_ca)
    native = _engine.Session(engine, progress if callable(progress) else bar, address)
    return Connection(Session(native, bar), location if server is None else None)
