"""The classic and HDF5 readers against netCDF4 and h5py."""

import ctypes
import os
import zlib

import h5py
import netCDF4
import numpy as np
import pytest

from format_files import (
    BLOSC_FILTERS,
    HDF5_FILTERS,
    NETCDF_FORMATS,
    NUMBER_TYPES,
    assert_reads,
    assert_reads_like_h5py,
    assert_same_values,
    attach_indexes,
    call_hdf5,
    columns_of,
    quoted,
    random_values,
    write_random_hdf5,
    write_random_netcdf,
)

each_libver = pytest.mark.parametrize("libver", ["earliest", "latest"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.nc"


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def walk(group):
    yield group
    for child in group.groups.values():
        yield from walk(child)


def column_name(group, name):
    return f"{group.path}/{name}".lstrip("/")


def stored_values(variable):
    """Through h5py: netCDF-c misplaces the cells of a variable that is shorter than an inner unlimited axis."""
    with h5py.File(variable.group().filepath()) as file:
        written = file[column_name(variable.group(), variable.name)][()]
    values = np.full(variable.shape, variable.get_fill_value(), variable.dtype)
    values[tuple(map(slice, written.shape))] = written
    return values


def assert_reads_like_netcdf4(query, path):
    columns, attributes = [], {}
    with netCDF4.Dataset(path) as root:
        root.set_auto_maskandscale(False)
        for group in walk(root):
            attributes |= {column_name(group, f".{name}"): value for name, value in group.__dict__.items()}
            for name, variable in group.variables.items():
                dimensions = [column_name(dimension.group(), dimension.name) for dimension in variable.get_dims()]
                is_ragged = sum(dimension.isunlimited() for dimension in variable.get_dims()[1:]) > 0
                values = stored_values(variable) if is_ragged else variable[...]
                columns += columns_of(column_name(group, name), dimensions, values)
                attributes |= {column_name(group, f"{name}.{key}"): value for key, value in variable.__dict__.items()}
    assert_reads(query, path, columns)
    assert_has_attributes(query, path, attributes)


def assert_has_attributes(query, path, attributes):
    if not attributes:
        return
    # A grid of no dimensions has one row, even where the variables have none.
    (row,) = query.tuples(f"SELECT {', '.join(map(quoted, attributes))} FROM read_netcdf('{path.name}', [])")
    for (name, expected), found in zip(attributes.items(), row, strict=True):
        assert_same_values(found if isinstance(found, list) else [found], expected, name)


def create_with_properties(file, name, stored_type, shape, properties):
    return h5py.Dataset(h5py.h5d.create(file.id, name.encode(), stored_type, h5py.h5s.create_simple(shape), properties))


def chunk_properties(chunks):
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    properties.set_chunk(chunks)
    return properties


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("file_format", NETCDF_FORMATS)
def test_random_netcdf_files(query, path, file_format, seed):
    write_random_netcdf(path, file_format, [seed, NETCDF_FORMATS.index(file_format)])
    assert_reads_like_netcdf4(query, path)


@each_libver
@pytest.mark.parametrize("seed", range(8))
def test_random_hdf5_files(query, path, libver, seed):
    assert_reads_like_h5py(query, path, write_random_hdf5(path, libver, seed))


@pytest.mark.parametrize("variables", [1, 2])
@pytest.mark.parametrize("is_streamed", [False, True])
def test_records_whose_size_is_not_a_multiple_of_four(query, path, variables, is_streamed):
    values = np.arange(15, dtype="i1").reshape(5, 3)
    with netCDF4.Dataset(path, "w", format="NETCDF3_CLASSIC") as root:
        root.createDimension("t", None)
        root.createDimension("x", 3)
        for number in range(variables):
            root.createVariable(f"v{number}", "i1", ["t", "x"])[:] = values + number
    content = path.read_bytes()
    if is_streamed:
        content = content[:4] + b"\xff" * 4 + content[8:]
    last_value = bytes([values.max() + variables - 1])
    path.write_bytes(content[: content.rindex(last_value) + 1])
    assert_reads(query, path, [(f"v{number}", ["t", "x"], values + number) for number in range(variables)])


def test_classic_variable_above_four_gibibytes(query, path):
    with netCDF4.Dataset(path, "w", format="NETCDF3_64BIT_OFFSET") as root:
        root.set_fill_off()
        root.createDimension("y", 40_000)
        root.createDimension("x", 40_000)
        root.createVariable("v", "f4", ["y", "x"])[-1, -2:] = [1.5, 2.5]
    assert query.column("SELECT v FROM 'data.nc' WHERE y = 39999 AND x >= 39998 ORDER BY x") == [1.5, 2.5]
    path.unlink()


def test_netcdf4_texts_enums_and_compounds(query, path):
    with netCDF4.Dataset(path, "w") as root:
        root.createDimension("n", None)
        root.createDimension("letters", 4)
        root.createVariable("name", str, ["n"])[:3] = np.array(["", "Ångström", "x" * 5000], object)
        root.createVariable("code", "S1", ["n", "letters"])[:2] = np.array([b"ab", b"wxyz"]).view("S1").reshape(2, 4)
        sky = root.createEnumType("u1", "sky_type", {"clear": 0, "cloudy": 3, "unknown": 255})
        root.createVariable("sky", sky, ["n"], fill_value=255)[:2] = np.array([3, 0], "u1")
        wind = np.dtype([("speed", "f4"), ("direction", "i2")], align=True)
        root.createVariable("wind", root.createCompoundType(wind, "wind_type"), ["n"])[:4] = np.array(
            [(1.5, 10), (2.5, 20), (3.5, 30), (4.5, 40)], wind
        )
        units = np.dtype([("speed", "f4")], align=True)
        root.createCompoundType(units, "limit_type")
        root["wind"].limit = np.array([(60,)], units)
        root.setncattr_string("sources", ["ship", "buoy"])
    columns = {
        "name": ["", "Ångström", "x" * 5000, ""],
        "code": ["ab", "wxyz", "", ""],
        "sky": [3, 0, 255, 255],
        "wind/speed": [1.5, 2.5, 3.5, 4.5],
        "wind/direction": [10, 20, 30, 40],
    }
    assert_reads(query, path, [(name, ["n"], values) for name, values in columns.items()])
    attributes = {
        ".sources": ["ship", "buoy"],
        "sky.enum_names": ["clear", "cloudy", "unknown"],
        "sky.enum_values": [0, 3, 255],
        "wind/speed.limit": 60.0,
        "wind/.limit/speed": 60.0,
    }
    assert_has_attributes(query, path, attributes)


def test_netcdf4_names_and_order(query, path):
    with netCDF4.Dataset(path, "w") as root:
        root.createDimension("y", 2)
        root.createDimension("x", 3)
        root.createDimension("bare", 1)
        root.createVariable("zeta", "i4", ["y", "x"])[:] = 1
        root["zeta"].setncatts({"z": 1, "a": 2})
        root.createVariable("y", "i4", ["y", "x"])[:] = 2  # A dimension scale with two axes.
        root.createVariable("bare", "i4", ["x"])[:] = 3  # Named after a dimension that it does not have.
    assert query("FROM 'data.nc'") == [{"zeta": 1, "y": 2, "bare": 3, "zeta.z": 1, "zeta.a": 2}] * 6
    assert list(query.types("FROM 'data.nc'")) == ["zeta", "y", "bare", "zeta.z", "zeta.a"]


@pytest.mark.parametrize("storage", [{"contiguous": True}, {"chunksizes": [2]}])
def test_cells_that_were_neither_written_nor_filled_are_missing(query, path, storage):
    with netCDF4.Dataset(path, "w") as root:
        root.createDimension("x", 4)
        root.createVariable("v", ">f4", ["x"], fill_value=False, endian="big", **storage)
    assert query.column("SELECT v FROM 'data.nc'") == [None] * 4


@pytest.mark.parametrize("compression", ["szip", "blosc_lz4", "blosc_zstd", "zstd", "bzip2"])
def test_netcdf4_compressors(query, path, compression):
    with netCDF4.Dataset(path, "w") as root:
        root.createDimension("y", 50)
        root.createDimension("x", 70)
        for dtype in ["i1", "i2", "f4", "f8"]:
            variable = root.createVariable(dtype, dtype, ["y", "x"], compression=compression, chunksizes=[32, 41])
            variable[:] = np.arange(3500).reshape(50, 70) // 40
    assert_reads_like_netcdf4(query, path)


def test_each_filter_on_large_chunks(query, path, rng):
    with h5py.File(path, "w") as file:
        for name, options in (HDF5_FILTERS | BLOSC_FILTERS).items():
            for dtype in ["i2", "f8"]:
                values = np.repeat(random_values(rng, dtype, (80,)), 70)
                file.create_dataset(f"{name}-{dtype}", data=values, chunks=(5003,), **options)
        names = list(file)
    assert_reads_like_h5py(query, path, names)


@pytest.mark.parametrize("fill", [None, 9])
def test_scale_offset_filter(query, path, rng, fill):
    columns = []
    with h5py.File(path, "w") as file:
        for dtype in [*NUMBER_TYPES, ">i4", ">f8"]:
            is_lossy = "f" in dtype
            parts = [rng.uniform(3, 99, 40).astype(dtype), np.full(20, 9, dtype), random_values(rng, dtype, (30,))]
            values = np.concatenate(parts, dtype=dtype)
            file.create_dataset(dtype, data=values, chunks=(20,), scaleoffset=2 if is_lossy else 0, fillvalue=fill)
            columns.append((dtype, attach_indexes(file[dtype]), file[dtype][()] if is_lossy else values))
    assert_reads(query, path, columns)


@pytest.mark.parametrize("is_packed", [False, True])
def test_integers_with_padding_bits(query, path, rng, is_packed):
    def narrowed(base, precision, offset):
        stored_type = base.copy()
        stored_type.set_precision(precision)
        stored_type.set_offset(offset)
        return stored_type

    h5t = h5py.h5t
    types = {
        "little": narrowed(h5t.STD_I32LE, 13, 6),
        "big": narrowed(h5t.STD_I64BE, 41, 3),
        "byte": narrowed(h5t.STD_U8LE, 3, 2),
    }
    record = h5t.create(h5t.COMPOUND, 24)
    for (name, member), offset in zip(types.items(), [0, 4, 12], strict=True):
        record.insert(name.encode(), offset, member)
    record.insert(b"label", 13, h5t.py_create(np.dtype("S3")))
    with h5py.File(path, "w") as file:
        for name, stored_type in {**types, "record": record}.items():
            properties = chunk_properties((16,))
            if is_packed:
                properties.set_filter(h5py.h5z.FILTER_NBIT)
            dataset = create_with_properties(file, name, stored_type, (50,), properties)
            values = random_values(rng, dataset.dtype, (50,))
            dataset[:] = values if name == "record" else rng.integers(-4000, 4000, 50)
    assert_reads_like_h5py(query, path, [*types, "record"])


@each_libver
@pytest.mark.parametrize("maxshape", [(70, 60), (90, 100), (None, 60), (80, None), (None, None)])
def test_indexes_of_many_chunks(query, path, libver, maxshape):
    values = np.arange(1, 4201, dtype="i4").reshape(70, 60)
    with h5py.File(path, "w", libver=libver) as file:
        for name in ["none", "fletcher32"]:
            dataset = file.create_dataset(name, (70, 60), "i4", chunks=(1, 1), maxshape=maxshape, **HDF5_FILTERS[name])
            dataset[:15], dataset[55:, 1:] = values[:15], values[55:, 1:]
    assert_reads_like_h5py(query, path, ["none", "fletcher32"])


@each_libver
def test_sparse_dataset_of_very_many_chunks(query, path, libver):
    written = [0, 3, 4, 250, 5000, 140_000, 141_500, 700_000, 999_999]
    with h5py.File(path, "w", libver=libver) as file:
        dataset = file.create_dataset("v", (1_000_000,), "i4", chunks=(1,), maxshape=(None,))
        for index in written:
            dataset[index] = index + 1
    probes = sorted({*written, 1, 251, 9000, 140_001, 143_000, 400_000})
    found = query.tuples(f"SELECT phony_dim_0, v FROM 'data.nc' WHERE phony_dim_0 IN {tuple(probes)} ORDER BY 1")
    assert found == [(index, index + 1 if index in written else 0) for index in probes]


@each_libver
def test_rare_layouts(query, path, libver):
    compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    compact.set_layout(h5py.h5d.COMPACT)
    implicit = chunk_properties((2, 3))
    implicit.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    single = chunk_properties((5, 7))
    single.set_deflate(1)
    bare_edges = chunk_properties((2, 3))
    bare_edges.set_deflate(1)
    call_hdf5("H5Pset_chunk_opts", bare_edges, 2)
    layouts = {"compact": compact, "implicit": implicit, "single": single, "bare_edges": bare_edges}
    with h5py.File(path, "w", libver=libver) as file:
        for name, properties in layouts.items():
            create_with_properties(file, name, h5py.h5t.STD_I16BE, (5, 7), properties)[:] = np.arange(35).reshape(5, 7)
        skipping = file.create_dataset("skipping", (8,), "i2", chunks=(4,), shuffle=True, compression="gzip")
        skipping.id.write_direct_chunk((0,), zlib.compress(np.arange(4, dtype="i2").tobytes()), filter_mask=0b01)
        skipping.id.write_direct_chunk((4,), np.arange(4, 8, dtype="i2").tobytes(), filter_mask=0b11)
    assert_reads_like_h5py(query, path, [*layouts, "skipping"])


@pytest.mark.parametrize("address_size", [4, 8])
def test_shared_messages_and_short_addresses(query, path, address_size):
    properties = h5py.h5p.create(h5py.h5p.FILE_CREATE)
    properties.set_sizes(address_size, address_size)
    call_hdf5("H5Pset_shared_mesg_nindexes", properties, 1)
    call_hdf5("H5Pset_shared_mesg_index", properties, 0, ctypes.c_uint(0b1_1000_0010_1010), 1)
    properties.set_attr_creation_order(h5py.h5p.CRT_ORDER_TRACKED)
    attributes = {f"a{number}": number for number in range(12)} | {"text": "in the global heap"}
    with h5py.File(h5py.h5f.create(os.fsencode(path), fcpl=properties)) as file:
        file["named"] = np.dtype(">i2")
        file.attrs.update(attributes)
        for name, dtype in {"u": "f4", "v": "f4", "w": file["named"]}.items():
            dataset = file.create_dataset(name, (9,), dtype, chunks=(2,), compression="gzip", fillvalue=4)
            dataset[:4] = range(4)
            dataset.attrs.create("limit", 3, dtype=file["named"])
            dataset.attrs["units"] = np.bytes_("m")
    assert_reads_like_h5py(query, path, "uvw")
    expected = {f".{name}": value for name, value in attributes.items()}
    assert_has_attributes(query, path, expected | {"w.limit": 3, "u.units": "m", "v.units": "m"})


@each_libver
def test_many_links_and_large_attributes(query, path, libver):
    # Long names take the heap of links beyond its direct blocks.
    names = [f"v{number:04}".ljust(400, "_") for number in range(1500)]
    attributes = {f"a{number}": number for number in range(300)} | {"large": np.arange(3000.0)}
    with h5py.File(path, "w", libver=libver) as file:
        for number, name in enumerate(names):
            file[name] = number
        file.attrs.update(attributes)
    (row,) = query("FROM 'data.nc'")
    assert [row[name] for name in names] == list(range(1500))
    assert_has_attributes(query, path, {f".{name}": value for name, value in attributes.items()})


@each_libver
def test_links(query, path, libver):
    with h5py.File(path, "w", libver=libver) as file:
        file["g/v"] = [1, 2]
        file["hard"] = file["g/v"]
        file["g/up"] = file["/"]
        links = {"soft": "/g/v", "g/relative": "./v", "chain": "g/up/soft", "dangling": "/none", "loop": "loop"}
        for name, target in links.items():
            file[name] = h5py.SoftLink(target)
        file["outside"] = h5py.ExternalLink("other.h5", "/v")
    names = ["chain", "g/relative", "g/v", "hard", "soft"]
    assert query("FROM 'data.nc' ORDER BY 1") == [dict.fromkeys(names, 1), dict.fromkeys(names, 2)]
    for name, reason in {"dangling": "/none", "loop": "not in this file", "outside": "another file"}.items():
        assert reason in query.error(f"SELECT {name} FROM 'data.nc'")


@pytest.mark.parametrize("chunks", [None, (2,)])
def test_arrays_and_texts_within_records(query, path, rng, chunks):
    point = np.dtype([("id", ">i2"), ("xy", "f4", (2,))])
    record = np.dtype([("note", h5py.string_dtype()), ("points", point, (3,))])
    values = random_values(rng, record, (5,))
    with h5py.File(path, "w") as file:
        file.create_dataset("r", data=values, chunks=chunks)
    order = "phony_dim_0, phony_dim_1, phony_dim_2"
    source = f"read_netcdf('data.nc', {order.split(', ')})"
    cells = query.tuples(f"""SELECT "r/note", "r/points/id", "r/points/xy" FROM {source} ORDER BY {order}""")
    notes, ids, coordinates = map(list, zip(*cells, strict=True))
    assert_same_values(notes, np.repeat(values["note"], 6), "note")
    assert_same_values(ids, np.repeat(values["points"]["id"], 2), "id")
    assert_same_values(coordinates, values["points"]["xy"], "xy")


def test_every_float16(query, path):
    values = np.arange(65536, dtype="u2").view("f2")
    with h5py.File(path, "w") as file:
        file["v"] = values
    found = query.column("SELECT v::VARCHAR FROM read_netcdf('data.nc', decode => false) ORDER BY phony_dim_0")
    assert_same_values([float(text or "nan") for text in found], values, "v")


def test_what_cannot_be_read_is_an_error_with_the_reason(query, path):
    with h5py.File(path, "w", libver="latest") as file:
        file["good"] = [1, 2]
        attach_indexes(file["good"])
        file["reference"] = file["good"].ref
        file["opaque"] = np.void(b"abc")
        file["extended"] = np.array([1, 2], np.longdouble)
        file.create_dataset("sequences", (2,), h5py.vlen_dtype("i4"))
        file.create_dataset("external", (2,), "i4", external=[("values.bin", 0, 8)])
        layout = h5py.VirtualLayout((2,), "i8")
        layout[:] = h5py.VirtualSource(file["good"])
        file.create_virtual_dataset("virtual", layout)
        filtered = file.create_dataset("filtered", (2,), "i4", compression=40000, allow_unknown_filter=True)
        filtered.id.write_direct_chunk((0,), b"12345678")
        attach_indexes(filtered)
    assert query.column("SELECT good FROM 'data.nc' ORDER BY 1") == [1, 2]
    reasons = {
        "reference": "references",
        "opaque": "opaque values",
        "extended": "IEEE 754",
        "sequences": "variable length",
        "external": "other files",
        "virtual": "virtual dataset",
        "filtered": "filter 40000",
    }
    for name, reason in reasons.items():
        assert reason in query.error(f"SELECT {quoted(name)} FROM 'data.nc'")
