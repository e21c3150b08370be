"""The exceptions of DB-API 2.0, and two more."""

import builtins
import errno

__all__ = [
    "Cancelled",
    "DataError",
    "DatabaseError",
    "Error",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NotSupportedError",
    "Notice",
    "OperationalError",
    "PermissionDenied",
    "ProgrammingError",
    "Warning",
]


class Warning(builtins.UserWarning):
    pass


class Notice(Warning):
    """Something that the engine has decided, and that you may want to know."""


class Error(Exception):
    pass


class InterfaceError(Error):
    """A connection or a result is used after it has closed."""


class DatabaseError(Error):
    pass


class DataError(DatabaseError):
    """A value cannot be converted, or is out of range."""


class OperationalError(DatabaseError):
    """A file, an argument, a server or a limit is in the way."""


class PermissionDenied(OperationalError):
    pass


class Cancelled(OperationalError):
    pass


class IntegrityError(DatabaseError):
    """A constraint forbids the change."""


class InternalError(DatabaseError):
    pass


class ProgrammingError(DatabaseError):
    """The SQL is wrong, or names what does not exist."""


class NotSupportedError(DatabaseError):
    pass


_BY_CAUSE = {
    errno.EINVAL: ProgrammingError,
    errno.EDOM: DataError,
    errno.EEXIST: IntegrityError,
    errno.ENOSYS: NotSupportedError,
    errno.ENOTRECOVERABLE: InternalError,
    errno.EACCES: PermissionDenied,
    errno.ECANCELED: Cancelled,
}


def of_engine(cause: int, message: str) -> Error:
    return _BY_CAUSE.get(cause, OperationalError)(message)
