"""SQL on scientific files: `beacon.connect(root=...).sql("SELECT ...").df()`. It is also a DB-API 2.0 module."""

from beacon import _engine
from beacon.connection import Connection as Connection
from beacon.connection import connect as connect
from beacon.dbapi import *  # noqa: F403
from beacon.errors import *  # noqa: F403
from beacon.result import Result as Result

__version__ = _engine.version
