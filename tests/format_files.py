"""Seeded random netCDF and HDF5 files, and a cell-by-cell comparison of what `beacon` reads with an array."""

import ctypes
import sys
from pathlib import Path

import h5py
import hdf5plugin
import netCDF4
import numpy as np

from beacon_cli import literal

CLASSIC_TYPES = ["i1", "i2", "i4", "f4", "f8"]
NUMBER_TYPES = [*CLASSIC_TYPES, "u1", "u2", "u4", "i8", "u8"]
NETCDF_FORMATS = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4_CLASSIC", "NETCDF4"]
WORDS = ["", "a", "sea", "two words", "Ångström", "海", "x" * 70]

HDF5_FILTERS = {
    "none": {},
    "deflate": {"compression": "gzip"},
    "shuffle": {"shuffle": True},
    "shuffle-deflate-fletcher32": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "fletcher32": {"fletcher32": True},
    "lzf": {"compression": "lzf", "shuffle": True},
    "zstd": hdf5plugin.Zstd(),
    "bzip2": hdf5plugin.BZip2(),
    "lz4": hdf5plugin.LZ4(),
    "lz4-blocks": hdf5plugin.LZ4(nbytes=96),
    "bitshuffle": hdf5plugin.Bitshuffle(cname="none"),
    "bitshuffle-lz4": hdf5plugin.Bitshuffle(cname="lz4"),
    "bitshuffle-zstd-blocks": hdf5plugin.Bitshuffle(nelems=16, cname="zstd"),
}
# Not for random chunks: the plugin that comes with netCDF-c crashes on one that it cannot compress.
BLOSC_FILTERS = {
    "blosc-lz4": hdf5plugin.Blosc(cname="lz4"),
    "blosc-zstd-bits": hdf5plugin.Blosc(cname="zstd", shuffle=hdf5plugin.Blosc.BITSHUFFLE),
}


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_values(rng, dtype, shape):
    """Values from the whole range of the type, or few different ones so that they compress."""
    dtype = np.dtype(dtype)
    if dtype.subdtype:
        return random_values(rng, dtype.base, (*shape, *dtype.shape))
    if dtype.names:
        records = np.zeros(shape, dtype)
        for name in dtype.names:
            records[name] = random_values(rng, dtype[name], shape)
        return records
    if dtype.kind in "OS":
        words = [word.encode() for word in WORDS if dtype.kind == "O" or len(word.encode()) <= dtype.itemsize]
        return np.asarray(np.array(words, object)[rng.integers(len(words), size=shape)], dtype)
    if dtype.kind == "b" or rng.random() < 0.5:
        return np.asarray(rng.integers(0, 3, shape)).astype(dtype)
    if dtype.kind == "f":
        return np.asarray(rng.normal(0, 1000, shape)).astype(dtype)
    return np.frombuffer(rng.bytes(dtype.itemsize * int(np.prod(shape))), dtype).reshape(shape)


def random_box(rng, shape):
    starts = [int(rng.integers(extent)) for extent in shape]
    return tuple(
        slice(start, int(rng.integers(start, extent)) + 1) for start, extent in zip(starts, shape, strict=True)
    )


def write_values(rng, variable, dtype, shape):
    """Writes all cells, or a few boxes and so leaves gaps."""
    is_sparse = shape and rng.random() < 0.4
    boxes = [random_box(rng, shape) for _ in range(rng.integers(3))] if is_sparse else [tuple(map(slice, shape))]
    for box in boxes:
        variable[box] = random_values(rng, dtype, np.empty(shape)[box].shape)


def netcdf4_storage(rng, dtype, shape):
    options = {"endian": {"<": "little", ">": "big"}.get(dtype.byteorder, "native")}
    if shape and rng.random() < 0.8:
        options["chunksizes"] = [int(rng.integers(1, extent + 1)) for extent in shape]
        options["compression"] = pick(rng, [None, "zlib", "zlib", "zstd", "bzip2"])
        options["shuffle"] = rng.random() < 0.5
        options["fletcher32"] = rng.random() < 0.3
    return options


def write_random_netcdf(path, file_format, seed):
    """Dimensions have no coordinate variable or one that counts from 0, so each names the index of a cell."""
    rng = np.random.default_rng(seed)
    is_enhanced, is_hdf5 = file_format == "NETCDF4", file_format.startswith("NETCDF4")
    types = NUMBER_TYPES if is_enhanced or file_format == "NETCDF3_64BIT_DATA" else CLASSIC_TYPES
    with netCDF4.Dataset(path, "w", format=file_format) as root:
        groups = [root, root.createGroup("a"), root.createGroup("a/b")] if is_enhanced else [root]
        sizes = {name: int(rng.integers(1, 12)) for name in "tzyx"}
        for name, size in sizes.items():
            is_unlimited = (name == "t" or is_enhanced) and rng.random() < 0.6
            root.createDimension(name, None if is_unlimited else size)
            if rng.random() < 0.5:
                root.createVariable(name, "i4", [name])[:] = np.arange(size)
        for number in range(pick(rng, [1, 2, 14])):
            names = [name for name in sizes if rng.random() < 0.6]
            shape = tuple(sizes[name] for name in names)
            dtype = np.dtype(pick(rng, types)).newbyteorder(pick(rng, "==>") if is_enhanced else "=")
            options = netcdf4_storage(rng, dtype, shape) if is_hdf5 else {}
            variable = pick(rng, groups).createVariable(
                f"v{number}", dtype, names, fill_value=pick(rng, [None, 7]), **options
            )
            variable.set_auto_maskandscale(False)
            write_values(rng, variable, dtype, shape)
        for owner in [*groups, variable]:
            for number in range(pick(rng, [0, 3, 20])):
                numbers = random_values(rng, pick(rng, types), (pick(rng, [1, 1, 3, 700]),))
                owner.setncattr(f"attribute_{number}", pick(rng, [numbers, pick(rng, WORDS)]))


def attach_indexes(dataset):
    """Gives each axis a dimension scale that counts from 0, and returns their names."""
    names = [f"axis{axis}_{extent}" for axis, extent in enumerate(dataset.shape)]
    for name, extent, axis in zip(names, dataset.shape, dataset.dims, strict=True):
        if name not in dataset.file:
            dataset.file.create_dataset(name, data=np.arange(extent)).make_scale()
        if len(axis) == 0:
            axis.attach_scale(dataset.file[name])
    return names


def write_random_hdf5(path, libver, seed):
    """Returns the names of the datasets."""
    rng = np.random.default_rng(seed)
    inner = np.dtype([("flag", "?"), ("code", ">u2")], align=True)
    record = np.dtype([("depth", "f4"), ("inner", inner), ("label", "S9"), ("time", ">f8")], align=True)
    types = [*NUMBER_TYPES, *(f">{name}" for name in NUMBER_TYPES), "f2", ">f2", "?", "S10", record]
    names = []
    options = {"track_order": bool(rng.integers(2)), "userblock_size": pick(rng, [0, 512, 4096])}
    with h5py.File(path, "w", libver=libver, **options) as file:
        for number in range(16):
            shape = tuple(int(extent) for extent in rng.integers(1, 12, rng.integers(4)))
            dtype = np.dtype(pick(rng, types)) if rng.random() < 0.9 else h5py.string_dtype()
            storage = {"fillvalue": 5} if dtype.kind in "iuf" and rng.random() < 0.5 else {}
            if shape and rng.random() < 0.8:
                storage["chunks"] = tuple(int(rng.integers(1, extent + 1)) for extent in shape)
                storage["maxshape"] = tuple(pick(rng, [extent, extent, extent + 9, None]) for extent in shape)
                filters = ["none", "deflate"] if dtype.kind == "O" else list(HDF5_FILTERS)
                storage |= HDF5_FILTERS[pick(rng, filters)]
            names.append(f"{pick(rng, ['', 'a/', 'a/b/'])}v{number}")
            dataset = file.create_dataset(names[-1], shape, dtype, **storage)
            write_values(rng, dataset, dtype, shape)
            attach_indexes(dataset)
    return names


def call_hdf5(function, properties, *arguments):
    """Sets a property that h5py has no method for."""
    library = ctypes.CDLL(str(Path(sys.prefix) / "lib/libhdf5.so"))
    assert getattr(library, function)(ctypes.c_int64(properties.id), *arguments) >= 0


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def select_cells(file_name, column, dimensions):
    grid = f", [{', '.join(map(literal, dimensions))}]" if dimensions else ""
    ending = f"ORDER BY {', '.join(map(quoted, dimensions))}" if dimensions else "LIMIT 1"
    source = f"read_netcdf({literal(file_name)}{grid}, decode => false)"
    return f"SELECT {quoted(column)} FROM {source} {ending}"


def columns_of(name, dimensions, values):
    """(column, dimensions, values) for a variable, or for each member of a compound."""
    values = np.asarray(values)
    if not values.dtype.names:
        return [(name, dimensions, values)]
    return [
        part for member in values.dtype.names for part in columns_of(f"{name}/{member}", dimensions, values[member])
    ]


def assert_same_values(found, expected, name):
    expected = np.asarray(expected).ravel()
    if expected.dtype.kind in "OSU":
        assert found == [text.decode() if isinstance(text, bytes) else text for text in expected], name
    elif expected.dtype.kind == "f":
        width = f"f{max(expected.dtype.itemsize, 4)}"
        np.testing.assert_array_equal(np.array(found, width), expected.astype(width), err_msg=name, strict=True)
    else:
        assert found == expected.tolist(), name


def assert_reads(query, path, columns):
    """Checks every cell of each of the (column, dimensions, values)."""
    answers = query.each(select_cells(path.name, name, dimensions) for name, dimensions, _ in columns)
    for (name, _, values), rows in zip(columns, answers, strict=True):
        assert_same_values([value for (value,) in rows], values, name)


def assert_reads_like_h5py(query, path, names):
    with h5py.File(path, "r+") as file:
        columns = [part for name in names for part in columns_of(name, attach_indexes(file[name]), file[name][()])]
    assert_reads(query, path, columns)
