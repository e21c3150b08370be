"""Turns the files and the statements of the tests into inputs for the fuzz targets."""

import ast
import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

ROOT = Path(__file__).resolve().parent.parent
TARGETS = ["netcdf", "hdf5", "zarr", "icechunk", "atlas", "bbf", "delta", "odv", "avro", "units", "statements", "json"]
SUBJECTS = ["atlas", "bbf", "delta", "hdf5", "iceberg", "icechunk", "netcdf_formats", "odv", "ragged", "time", "zarr"]
TESTS = [f"tests/test_{subject}.py" for subject in SUBJECTS]
LARGEST = 48 << 10
MOST_SEEDS = 300
FOLDER_MARKS = {
    "zarr": ["zarr.json", ".zgroup"],
    "icechunk": ["snapshots"],
    "atlas": ["atlas.json"],
    "delta": ["_delta_log"],
}
FILE_MARKS = {b"CDF": "netcdf", b"\x89HDF": "hdf5", b"BBF": "bbf", b"//": "odv", b"Cruise": "odv"}


def content(path: Path) -> bytes:
    """Without Icechunk's compression, behind which no change would get far."""
    whole = path.read_bytes()
    if not whole.startswith(b"ICE") or whole[38:39] != b"\x01":
        return whole
    return whole[:38] + b"\x00" + bytes(pa.input_stream(pa.py_buffer(whole[39:]), "zstd").read())


def packed(path: Path) -> bytes:
    files = [path] if path.is_file() else sorted(own for own in path.rglob("*") if own.is_file())
    if sum(own.stat().st_size for own in files) > LARGEST:
        return b""
    return b"".join(f"\n@@file {Path('input', own.relative_to(path))}\n".encode() + content(own) for own in files)


def of_files(path: Path) -> Iterator[tuple[str, bytes]]:
    if path.is_symlink():
        return
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(8)
        yield from ((target, packed(path)) for mark, target in FILE_MARKS.items() if start.startswith(mark))
        if path.suffix == ".avro":
            yield "avro", path.read_bytes()
        if path.suffix == ".atlas":
            yield "atlas", packed(path.parent)
    elif path.is_dir():
        targets = [target for target, marks in FOLDER_MARKS.items() if any((path / mark).exists() for mark in marks)]
        with suppress(OSError):
            yield from ((target, packed(path)) for target in targets)
        for child in [] if targets else sorted(path.iterdir()):
            yield from of_files(child)


def of_sources() -> Iterator[tuple[str, bytes]]:
    for node in (
        node for path in sorted(ROOT.glob("tests/test_*.py")) for node in ast.walk(ast.parse(path.read_text()))
    ):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            text = node.value.encode(errors="replace")
            if re.match(rb"(CREATE|GRANT|DENY|REVOKE|DROP|ALTER|SHOW|ATTACH|REFRESH|ANALYZE|COPY|SELECT .*\").", text):
                yield "statements", text
            if b" since " in text:
                yield "units", text + b"\n2000-02-30\n360_day\n1.5"
        elif isinstance(node, ast.Dict):
            with suppress(ValueError, TypeError):
                query = ast.literal_eval(node)
                query = query if {"select", "from", "filter", "output"} & set(query) else {"filter": query}
                yield "json", json.dumps(query).encode()
    yield "units", b"mmol m-3\nmol/l"


def write_seeds(made: Path, corpus: Path) -> None:
    by_target: dict[str, dict[str, bytes]] = {target: {} for target in TARGETS}
    for target, seed in (*of_files(made), *of_sources()):
        if 0 < len(seed) <= 2 * LARGEST:
            by_target[target][hashlib.sha256(seed).hexdigest()[:16]] = seed
    for target, seeds in by_target.items():
        (corpus / target).mkdir(parents=True, exist_ok=True)
        for name in sorted(seeds)[:MOST_SEEDS]:
            (corpus / target / name).write_bytes(seeds[name])
