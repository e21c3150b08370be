"""Unpack DuckDB's internal headers from its source distribution on the Python package index.

conda-forge ships the library without them, and `pip download` would run DuckDB's build system.
"""

import hashlib
import html
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path, PurePosixPath
from urllib.parse import urljoin
from urllib.request import urlopen

from pip._internal.models.index import PyPI

ARCHIVE = "duckdb-1.5.1.tar.gz"
SHA256 = "b370d1620a34a4538ef66524fcee9de8171fa263c701036a92bc0b4c1f2f9c6d"
SOURCE = PurePosixPath("duckdb-1.5.1/external/duckdb")


def index_url() -> str:
    """The index that pip itself would use."""
    command = [sys.executable, "-m", "pip", "config", "get", "global.index-url"]
    configured = subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    return os.environ.get("PIP_INDEX_URL") or configured or PyPI.simple_url


def download(destination: Path) -> None:
    page_url = index_url().rstrip("/") + "/duckdb/"
    with urlopen(page_url) as page:
        link = re.search(rf'href="([^"]*{re.escape(ARCHIVE)}[^"]*)"', page.read().decode())
    if not link:
        sys.exit(f"the package index does not list {ARCHIVE}")
    with urlopen(urljoin(page_url, html.unescape(link[1]))) as response:
        destination.write_bytes(response.read())
    digest = hashlib.sha256(destination.read_bytes()).hexdigest()
    if digest != SHA256:
        sys.exit(f"{ARCHIVE} has SHA-256 {digest}, expected {SHA256}")


def main() -> None:
    target = Path(sys.argv[1])
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        archive = Path(scratch) / ARCHIVE
        download(archive)
        with tarfile.open(archive) as tar:
            headers = [member for member in tar if member.name.endswith((".h", ".hpp", ".tcc"))]
            tar.extractall(scratch, headers, filter="data")
        shutil.rmtree(target, ignore_errors=True)
        (Path(scratch) / SOURCE).rename(target)


if __name__ == "__main__":
    main()
