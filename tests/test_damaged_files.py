"""A damaged file is an error that names it: never a crash, a hang or made-up values."""

import gzip
import zlib

import h5py
import netCDF4
import numpy as np
import pytest

from format_files import NETCDF_FORMATS, write_random_hdf5

SUM = "SELECT sum(v) FROM 'data.nc'"
VALUES = np.arange(1, 1201).reshape(30, 40)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.nc"


def write_netcdf(path, file_format, **storage):
    with netCDF4.Dataset(path, "w", format=file_format) as root:
        root.createDimension("t", None)
        root.createDimension("x", 40)
        root.createVariable("x", "f4", ["x"])[:] = range(40)
        root.createVariable("v", "i4", ["t", "x"], **storage)[:] = VALUES
        root["v"].setncatts({f"a{number}": number for number in range(12)})
    return path.read_bytes()


def write_hdf5(path, libver, **storage):
    with h5py.File(path, "w", libver=libver) as file:
        file.create_dataset("v", data=VALUES, chunks=(2, 2), **storage)
        for number in range(12):
            file[f"n{number}"] = number
    return path.read_bytes()


def overwrite(path, offset, replacement):
    content = bytearray(path.read_bytes())
    content[offset : offset + len(replacement)] = replacement
    path.write_bytes(content)


def flip_bit(path, offset):
    overwrite(path, offset, [path.read_bytes()[offset] ^ 1])


def assert_refused(query, cause, sql=SUM):
    message = query.error(sql)
    assert "data.nc" in message
    assert cause in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x0e\x03\x13\x01" + bytes(100), "HDF4"),
        (gzip.compress(b"CDF\x01", mtime=0), "gzip"),
        (b"\n<!DOCTYPE html><title>404</title>", "HTML"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"CDF\x07" + bytes(100), "no version 7"),
        (bytes(5000), "signature"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_kinds_of_file(query, path, content, cause):
    path.write_bytes(content)
    assert_refused(query, cause)


@pytest.mark.parametrize("file_format", NETCDF_FORMATS)
def test_truncated_file(query, path, file_format):
    content = write_netcdf(path, file_format)
    for size in [60, len(content) // 2, len(content) - 1]:
        path.write_bytes(content[:size])
        assert_refused(query, "truncated", "DESCRIBE FROM 'data.nc'")


@pytest.mark.parametrize("offset", [4, 12, 16, 36], ids=["records", "dimensions", "letters", "cells"])
def test_classic_header_that_promises_billions(query, path, offset):
    write_netcdf(path, "NETCDF3_CLASSIC")
    overwrite(path, offset, b"\x7f\xff\xff\xf0")
    assert_refused(query, "damaged")


@pytest.mark.parametrize(
    ("storage", "cause"), [({"compression": "zlib"}, "deflate"), ({"fletcher32": True}, "Fletcher-32")]
)
def test_damaged_chunk(query, path, storage, cause):
    write_netcdf(path, "NETCDF4", **storage)
    with h5py.File(path) as file:
        chunk = file["v"].id.get_chunk_info(3)
    flip_bit(path, chunk.byte_offset + chunk.size - 2)
    assert_refused(query, cause)


@pytest.mark.parametrize("size", [31, 33, 100_000])
def test_chunk_that_decodes_to_another_size(query, path, size):
    write_hdf5(path, "earliest", compression="gzip")
    with h5py.File(path, "r+") as file:
        file["v"].id.write_direct_chunk((2, 2), zlib.compress(bytes(size)))
    assert_refused(query, "damaged")


@pytest.mark.parametrize(
    ("maxshape", "signatures"),
    [
        ((30, 40), ["\x89HDF\r\n\x1a\n\x03", "OHDR", "FRHP", "FHDB", "BTHD", "BTLF", "FAHD", "FADB"]),
        ((None, 40), ["EAHD", "EAIB", "EASB", "EADB"]),
        ((None, None), ["BTIN"]),
    ],
)
def test_metadata_checksums(query, path, maxshape, signatures):
    content = write_hdf5(path, "latest", maxshape=maxshape)
    for signature in signatures:
        path.write_bytes(content)
        flip_bit(path, content.index(signature.encode("latin-1")) + 22)
        assert_refused(query, "checksum")


@pytest.mark.parametrize(
    ("offset", "replacement"),
    [(0, bytes(4)), (6, bytes(2)), (64, bytes(400)), (72, b"\x01"), (56, bytes(8)), (56, b"\xff" * 8)],
    ids=["signature", "count", "zeroed entries", "key", "zero address", "no address"],
)
def test_damaged_chunk_index_without_checksums(query, path, offset, replacement):
    content = write_hdf5(path, "earliest")
    overwrite(path, content.index(b"TREE\x01\x00") + offset, replacement)
    assert_refused(query, "damaged")


def test_chunk_index_that_loops(query, path):
    root = write_hdf5(path, "earliest").index(b"TREE\x01\x01")
    overwrite(path, root + 56, root.to_bytes(8, "little"))
    assert_refused(query, "damaged")


def test_groups_that_multiply_their_paths(query, path):
    with h5py.File(path, "w") as file:
        group = file
        for _ in range(60):
            group["right"] = group.create_group("left")
            group = group["left"]
        group["v"] = 1
    assert_refused(query, "metadata is too large")


def test_groups_nested_too_deep(query, path):
    with h5py.File(path, "w") as file:
        file["g/" * 300 + "v"] = 1
    assert_refused(query, "nested")


@pytest.mark.parametrize("kind", ["classic", "netcdf4", "earliest", "latest"])
def test_random_damage_is_read_or_refused(query, path, kind):
    if kind in ("earliest", "latest"):
        write_random_hdf5(path, kind, seed=1)
    else:
        write_netcdf(path, "NETCDF4" if kind == "netcdf4" else "NETCDF3_64BIT_DATA")
    content, rng, refused = path.read_bytes(), np.random.default_rng(2), 0
    for _ in range(15):
        path.write_bytes(content)
        for offset in rng.integers(600 if kind == "classic" else len(content), size=6):
            overwrite(path, offset, rng.bytes(1))
        result = query.run("FROM 'data.nc' LIMIT 2000")
        assert result.returncode == 0 or (result.returncode == 1 and "data.nc" in result.stderr), result.stderr
        refused += result.returncode
    assert refused > 0
