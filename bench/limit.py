"""The time to read and decompress all of a suite's values, and no more."""

import subprocess
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import h5py

from bench.formats.tiff import tiff_chunks
from bench.formats.zarr import zarr_chunks
from bench.suites import DATA, Suite

PROGRAM = DATA.parent / "release/read_limit"
SLAB_BYTES = 512 << 10
# Offset, size, decoded size, file.
type Chunk = tuple[int, int, int, Path]


def slabs(path: Path, offset: int, size: int) -> Iterator[Chunk]:
    for start in range(0, size, SLAB_BYTES):
        length = min(SLAB_BYTES, size - start)
        yield offset + start, length, length, path


def hdf5_chunks(path: Path, variable: str = "sst") -> Iterator[Chunk]:
    with h5py.File(path) as file:
        values = file[variable]
        if values.chunks is None:
            yield from slabs(path, values.id.get_offset(), values.nbytes)
            return
        chunks: list[h5py.h5d.StoreInfo] = []
        values.id.chunk_iter(chunks.append)
        decoded_size = values.dtype.itemsize
        for extent in values.chunks:
            decoded_size *= extent
        yield from ((chunk.byte_offset, chunk.size, decoded_size, path) for chunk in chunks)


CHUNK_LISTERS: dict[str, Callable[[Path], Iterator[Chunk]]] = {
    "read_netcdf": hdf5_chunks,
    "read_hdf5": hdf5_chunks,
    "read_zarr": zarr_chunks,
    "read_tiff": tiff_chunks,
}


def chunk_seconds(chunks: Iterable[Chunk], codec: str, repeat: int) -> float:
    lines = "".join(" ".join(map(str, chunk)) + "\n" for chunk in chunks)
    return float(subprocess.check_output([PROGRAM, codec, str(repeat)], input=lines, text=True))


def limit_seconds(suite: Suite, repeat: int) -> float:
    chunks = (chunk for file in suite.files for chunk in CHUNK_LISTERS[suite.reader](file))
    return chunk_seconds(chunks, suite.codec, repeat)


def whole_file_seconds(paths: Iterable[Path], repeat: int) -> float:
    return chunk_seconds((slab for path in paths for slab in slabs(path, 0, path.stat().st_size)), "none", repeat)
