"""The time to read and decompress all of a suite's values, and no more."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import h5py

from bench.formats.tiff import tiff_chunks
from bench.formats.zarr import zarr_chunks
from bench.suites import DATA, Suite

PROGRAM = DATA.parent / "release/read_limit"
SLAB_BYTES = 512 << 10
# Offset, size, decoded size, file.
type Chunk = tuple[int, int, int, Path]


def hdf5_chunks(path: Path) -> Iterator[Chunk]:
    with h5py.File(path) as file:
        values = file["sst"]
        if values.chunks is None:
            for start in range(0, values.nbytes, SLAB_BYTES):
                size = min(SLAB_BYTES, values.nbytes - start)
                yield values.id.get_offset() + start, size, size, path
            return
        chunks: list[h5py.h5d.StoreInfo] = []
        values.id.chunk_iter(chunks.append)
        decoded_size = values.dtype.itemsize
        for extent in values.chunks:
            decoded_size *= extent
        yield from ((chunk.byte_offset, chunk.size, decoded_size, path) for chunk in chunks)


CHUNK_LISTERS = {
    "read_netcdf": hdf5_chunks,
    "read_hdf5": hdf5_chunks,
    "read_zarr": zarr_chunks,
    "read_tiff": tiff_chunks,
}


def limit_seconds(suite: Suite, repeat: int) -> float:
    chunks = (chunk for file in suite.files for chunk in CHUNK_LISTERS[suite.reader](file))
    lines = "".join(" ".join(map(str, chunk)) + "\n" for chunk in chunks)
    return float(subprocess.check_output([PROGRAM, suite.codec, str(repeat)], input=lines, text=True))
