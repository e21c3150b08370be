"""Each limit of docs/limits.md is a clear refusal, within a little memory and processor time."""

import gzip
import json
import os
import resource
import struct
import zlib

import h5py
import numpy as np
import pytest
import rasterio

import beacon
from small_files import var, write_netcdf

GIB = 1 << 30


def refusal(query, sql):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        if "sanitize" not in os.environ.get("BEACON_BINARY", ""):  # Its shadow memory is terabytes.
            resource.setrlimit(resource.RLIMIT_DATA, (GIB, GIB))

    return query.error(sql, "--threads", 2, "--memory-limit", "256MB", preexec_fn=cap)


def sparse(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.truncate(size)


def write_zarr(root, shape=(4,), chunks=(4,), **more):
    array = {"zarr_format": 3, "node_type": "array", "shape": shape, "data_type": "int8", "fill_value": 0}
    array |= {
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunks}},
        "codecs": [{"name": "bytes"}],
    }
    (root / "a.zarr/v/c").mkdir(parents=True)
    (root / "a.zarr/zarr.json").write_text(json.dumps({"zarr_format": 3, "node_type": "group"}))
    (root / "a.zarr/v/zarr.json").write_text(json.dumps(array | {"chunk_key_encoding": {"name": "default"}} | more))
    (root / "a.zarr/v/c/0").write_bytes(bytes(4))


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def structured(fields):
    return {"name": "structured", "configuration": {"fields": fields}}


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        ({"shape": [1] * 33, "chunks": [1] * 33}, "32"),
        ({"shape": [1 << 32] * 2, "chunks": [1, 1]}, "cells|too large|overflow"),
        ({"shape": [3 * GIB], "chunks": [3 * GIB]}, "2 GiB"),
        ({"shape": [GIB], "chunks": [GIB]}, "memory limit"),
        ({"attributes": {"a": nested(70)}}, "64"),
        ({"attributes": {"a": "x" * (65 << 20)}}, "limit"),
        ({"attributes": {"a": [0] * 4_000_001}}, "values"),
        ({"attributes": {"missing_value": [0] * 1025}}, "1024"),
        ({"codecs": [{"name": "bytes"}] + [{"name": "crc32c"}] * 40}, "32"),
        ({"data_type": structured([[f"m{i}", "int8"] for i in range(10_001)])}, "10000 members"),
        ({"data_type": {"name": "null_terminated_bytes", "configuration": {"length_bytes": 17 << 20}}}, "16 MiB"),
    ],
)
def test_zarr(query, array, cause):
    write_zarr(query.root, **array)
    message = refusal(query, "SELECT max(v) FROM read_zarr('a.zarr')")
    assert "a.zarr" in message
    assert any(word in message for word in cause.split("|"))


def test_a_coordinate_too_long_to_hold(query):
    write_zarr(query.root, [GIB], [4], dimension_names=["v"])
    assert "over 134217728 values" in refusal(query, "FROM collocate((SELECT 1 AS v), 'a.zarr', 'v')")


def large_chunk(file):
    file.create_dataset("v", (0x1234, 0x1235), "i1", chunks=(0x1234, 0x1235), compression="gzip")[0, 0] = 1


def large_element(file):
    file.create_dataset("v", (1,), f"S{65 << 20}")


def deep_groups(file):
    file.create_group("/".join("g" * 260))


def deep_type(file):
    dtype = np.dtype("i1")
    for _ in range(40):
        dtype = np.dtype([("m", dtype)])
    file.create_dataset("v", (1,), dtype)


def links_in_a_circle(file):
    file["v"], file["w"] = h5py.SoftLink("/w"), h5py.SoftLink("/v")


def bomb(file):
    deflated = zlib.compressobj(1)
    zeros = bytes(1 << 24)
    chunk = b"".join(deflated.compress(zeros) for _ in range(80)) + deflated.flush()
    file.create_dataset("v", (1 << 23,), "i1", chunks=(1 << 23,), compression="gzip").id.write_direct_chunk((0,), chunk)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (large_chunk, "4 GiB"),
        (large_element, "64 MiB"),
        (deep_groups, "256"),
        (deep_type, "32"),
        (links_in_a_circle, "link"),
        (bomb, "chunk"),
    ],
)
def test_hdf5(query, write, cause):
    path = query.root / "a.h5"
    with h5py.File(path, "w", libver="earliest") as file:
        write(file)
    path.write_bytes(
        path.read_bytes().replace(struct.pack("<III", 0x1234, 0x1235, 1), struct.pack("<III", 70_000, 70_000, 1))
    )
    message = refusal(query, "SELECT max(v) FROM 'a.h5'")
    assert "a.h5" in message
    assert cause in message


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_a_tiff_tile(query):
    path = query.root / "a.tif"
    with rasterio.open(
        path, "w", "GTiff", 16, 16, 1, dtype="uint8", tiled=True, blockxsize=32, blockysize=32, compress="deflate"
    ) as file:
        file.write(np.ones((1, 16, 16), "u1"))
    whole = path.read_bytes()
    for tag in (322, 323):
        whole = whole.replace(struct.pack("<HHII", tag, 3, 1, 32), struct.pack("<HHII", tag, 3, 1, 65520))
    path.write_bytes(whole)
    assert "a.tif" in (message := refusal(query, "SELECT max(band_1) FROM 'a.tif'"))
    assert "2 GiB" in message


@pytest.mark.parametrize(("reader", "name"), [("read_csv", "a.csv.gz"), ("read_odv_ascii", "a.txt.gz")])
def test_a_row_without_end(query, reader, name):
    header = b"Cruise\tStation\tType\tLongitude\tLatitude\tDepth\n"
    (query.root / name).write_bytes(gzip.compress(header) + gzip.compress(b"x" * (1 << 24)) * 200)
    assert f"{name}: line 2 is longer than the limit" in refusal(query, f"FROM {reader}('{name}')")


@pytest.mark.parametrize(
    ("reader", "name"),
    [("read_delta", "_delta_log/00000000000000000000.json"), ("read_iceberg", "metadata/v1.metadata.json")],
)
def test_the_metadata_of_a_lake_table(query, reader, name):
    sparse(query.root / "t" / name, GIB + 1)
    assert name in (message := refusal(query, f"FROM {reader}('t')"))
    assert "limit" in message


def test_nested_types_in_avro(query):
    def text(value):
        size, digits = 2 * len(value), b""
        while size > 127:
            digits, size = digits + bytes([size & 127 | 128]), size >> 7
        return digits + bytes([size]) + value

    schema = b'{"type": "array", "items": ' * 70 + b'"int"' + b"}" * 70
    snapshot = {"snapshot-id": 1, "timestamp-ms": 0, "manifest-list": "t/metadata/list.avro"}
    fields = {"schema-id": 0, "fields": [{"id": 1, "name": "a", "type": "int"}]}
    table = {"format-version": 1, "location": "t", "schema": fields, "partition-spec": [], "current-snapshot-id": 1}
    (query.root / "t/metadata").mkdir(parents=True)
    (query.root / "t/metadata/v1.metadata.json").write_text(json.dumps(table | {"snapshots": [snapshot]}))
    (query.root / "t/metadata/list.avro").write_bytes(b"Obj\1\2" + text(b"avro.schema") + text(schema) + bytes(17))
    message = refusal(query, "FROM read_iceberg('t')")
    assert "list.avro" in message
    assert "nested too deeply" in message


def test_braces_in_a_path(query):
    assert "10000 alternatives" in refusal(query, f"FROM read_netcdf('{'{a,b}' * 40}.nc')")


@pytest.mark.filterwarnings("ignore::beacon.Notice")
@pytest.mark.parametrize("change", ["truncate", "replace"])
def test_a_file_that_changes_while_it_is_read(query, change):
    for name in range(12):
        write_netcdf(query.root / f"f/{name:02}.nc", format="NETCDF3_CLASSIC", v=var("x", np.zeros(2_000_000)))
    batches = iter(beacon.connect(root=query.root, threads=1).sql("SELECT v FROM read_netcdf('f')").batches())
    next(batches)
    if change == "truncate":
        os.truncate(query.root / "f/11.nc", 1000)
    else:
        write_netcdf(query.root / "new.nc", format="NETCDF3_CLASSIC", v=var("x", np.ones(2_000_000)))
        (query.root / "new.nc").replace(query.root / "f/11.nc")
    with pytest.raises(Exception, match=r"11\.nc.*changed"):
        sum(map(len, batches))
