"""Runs a test's function with the writers of other-versions.txt."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

from beacon_cli import PROJECT_ROOT


def _prefer_them():
    sys.path.insert(0, str(PROJECT_ROOT / ".env/other-versions"))


def with_other_versions(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prefer_them) as pool:
        return pool.submit(function, *arguments).result()
