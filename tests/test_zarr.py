"""read_zarr, against stores that zarr-python and xarray write."""

import json
import shutil
import struct

import h5py
import numcodecs
import numpy as np
import pytest
import xarray as xr
import zarr
from zarr import codecs
from zarr.codecs import numcodecs as v3_numcodecs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")
both_versions = pytest.mark.parametrize("version", [2, 3])

NUMBER_TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
WORDS = ["", "a", "été", "水深", "🌊 sea", "x" * 9]
BYTE_CODECS = [
    {"id": "zstd", "level": 1},
    {"id": "blosc", "cname": "lz4"},
    {"id": "blosc", "cname": "zstd", "shuffle": 2},
    {"id": "gzip"},
    {"id": "zlib"},
    {"id": "lz4"},
    {"id": "bz2"},
    {"id": "crc32"},
    {"id": "crc32", "location": "end"},
    {"id": "crc32c"},
    {"id": "adler32"},
    {"id": "fletcher32"},
]


def codec(version, config):
    if version == 2:
        return numcodecs.get_codec(config)
    classes = {name.lower(): member for name, member in vars(v3_numcodecs).items()}
    return classes[config["id"]](**{key: value for key, value in config.items() if key != "id"})


def write(path, values, version=3, **options):
    values = np.asarray(values)
    array = zarr.create_array(path, shape=values.shape, dtype=values.dtype, zarr_format=version, **options)
    array[...] = values
    return array


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def select_cells(name, rank, where="true"):
    order = ", ".join(f"phony_dim_{axis}" for axis in range(rank)) or "1"
    return f"SELECT {name} FROM '{name}.zarr' WHERE {where} ORDER BY {order}"


def assert_same(rows, expected, message=""):
    got = np.array([value for (value,) in rows], expected.dtype if expected.dtype.kind in "biuf" else object)
    assert got.tolist() == expected.ravel().tolist(), message


def pick(random, choices):
    return choices[random.integers(len(choices))]


def random_values(random, shape):
    kind = pick(random, [*NUMBER_TYPES, "?", "U9", "T"])
    order = pick(random, "<>")
    if kind in ("U9", "T"):
        return np.asarray(random.choice(WORDS, shape), "T" if kind == "T" else order + kind)
    if kind[0] in "iu":
        return np.asarray(random.integers(np.iinfo(kind).min, np.iinfo(kind).max, shape, kind), order + kind)
    return np.asarray(random.random(shape) < 0.5 if kind == "?" else random.normal(0, 100, shape), order + kind)


def random_v3_codecs(random, chunks, dtype, depth=0):
    """Transpositions, then shards or bytes, then compressors and checksums."""
    chain, untransposed = [], chunks
    for _ in range(random.integers(3) if chunks else 0):
        order = random.permutation(len(chunks)).tolist()
        chain.append(codecs.TransposeCodec(order=order))
        chunks = [chunks[axis] for axis in order]
    if chunks and depth < 2 and random.random() < 0.5:
        # zarr-python also wants the inner chunks to divide the shard as it was before the transpositions.
        sizes = np.gcd(chunks, untransposed).tolist()
        inner = [pick(random, [n for n in range(1, size + 1) if size % n == 0]) for size in sizes]
        index = [codecs.BytesCodec(endian=pick(random, ["little", "big"])), codecs.Crc32cCodec()]
        serializer = codecs.ShardingCodec(
            chunk_shape=inner,
            codecs=random_v3_codecs(random, inner, dtype, depth + 1),
            index_codecs=index[: random.integers(1, 3)],
            index_location=pick(random, ["start", "end"]),
        )
    elif dtype.kind == "T":
        serializer = codecs.VLenUTF8Codec()
    else:
        serializer = codecs.BytesCodec(endian=pick(random, ["little", "big"]))
    own = [codecs.ZstdCodec(checksum=True), codecs.GzipCodec(), codecs.BloscCodec(), codecs.Crc32cCodec()]
    choices = own + [codec(3, config) for config in BYTE_CODECS]
    return [*chain, serializer, *(pick(random, choices) for _ in range(random.integers(3)))]


def write_random_array(random, path, version):
    """Part of it is never written."""
    shape = random.integers(1, 8, random.integers(4)).tolist()
    chunks = [pick(random, [1, 2, 3, 4, 6]) for _ in shape]
    values = random_values(random, shape)
    options = {"shape": shape, "chunks": chunks, "dtype": values.dtype, "fill_value": values.ravel()[0]}
    separator = pick(random, "./")
    if version == 2:
        array = zarr.create_array(
            path,
            zarr_format=2,
            order=pick(random, "CF"),
            compressors=pick(random, [None, *(codec(2, config) for config in BYTE_CODECS)]),
            chunk_key_encoding={"name": "v2", "separator": separator},
            **options,
        )
    else:
        array = zarr.create(
            store=path,
            codecs=random_v3_codecs(random, chunks, values.dtype),
            chunk_key_encoding=(pick(random, ["default", "v2"]), separator),
            **options,
        )
    written = tuple(slice(random.integers(size // 2 + 1), None) for size in shape)
    array[written] = values[written]
    expected = np.full_like(values, options["fill_value"])
    expected[written] = values[written]
    return expected


@both_versions
@pytest.mark.parametrize("seed", range(4))
def test_random_arrays(query, tmp_path, version, seed):
    random = np.random.default_rng([version, seed])
    cases = {}
    for name in (f"a{i}" for i in range(25)):
        values = write_random_array(random, tmp_path / f"{name}.zarr", version)
        cases[select_cells(name, values.ndim)] = values
        if values.ndim:
            cases[select_cells(name, values.ndim, "phony_dim_0 % 3 = 1")] = values[1::3]
    for (sql, values), rows in zip(cases.items(), query.each(cases), strict=True):
        assert_same(rows, values, sql)


FILTERS = {
    "delta": ("i4", [{"id": "delta", "dtype": "<i4", "astype": "<i2"}]),
    "float_delta": ("f4", [{"id": "delta", "dtype": "<f4"}]),
    "scaled": ("f4", [{"id": "fixedscaleoffset", "offset": 3, "scale": 7, "dtype": "<f4", "astype": "<i2"}]),
    "scaled_floats": ("f4", [{"id": "fixedscaleoffset", "offset": 0.1, "scale": 7, "dtype": "<f4"}]),
    "bitround": ("f4", [{"id": "bitround", "keepbits": 4}]),
    "quantize": ("f8", [{"id": "quantize", "digits": 1, "dtype": "<f8"}]),
    "narrowed": ("f8", [{"id": "astype", "encode_dtype": "<f4", "decode_dtype": "<f8"}]),
    "widened": ("i2", [{"id": "astype", "encode_dtype": "<i8", "decode_dtype": "<i2"}]),
    "packbits": ("?", [{"id": "packbits"}]),
}


@both_versions
def test_filters(query, tmp_path, version):
    values = np.random.default_rng(1).normal(0, 100, (9, 70)) * (np.arange(70) % 3)
    expected = []
    for name, (dtype, configs) in FILTERS.items():
        chain = [codec(version, config) for config in configs]
        shuffle = codec(version, {"id": "shuffle", "elementsize": 1 if dtype == "?" else 2})
        options = {"filters": [*chain, shuffle]} if version == 2 else {"filters": chain, "compressors": [shuffle]}
        expected.append(write(tmp_path / f"{name}.zarr", values.astype(dtype), version, chunks=(5, 61), **options)[:])
    answers = query.each(select_cells(name, 2) for name in FILTERS)
    for name, rows, array in zip(FILTERS, answers, expected, strict=True):
        assert_same(rows, array, name)


def test_texts_that_compress_to_almost_nothing(query, tmp_path):
    write(tmp_path / "t.zarr", np.array(["x" * 100_000] * 20, "T"), chunks=(20,))
    assert query.value("SELECT sum(length(t)) FROM 't.zarr'") == 2_000_000


@both_versions
def test_times_bytes_and_members(query, tmp_path, version):
    group = zarr.open_group(tmp_path / "s.zarr", zarr_format=version)
    arrays = {
        "day": np.array(["2024-02-29", "NaT"], "M8[D]"),
        "month": np.array(["1969-11", "NaT"], "M8[M]"),
        "tick": np.array([3, -1], ">M8[10s]"),
        "lag": np.array([90, "NaT"], "m8[m]"),
        "code": np.array([b"ab", b"wxyz"]),
        "wave": np.array([1 + 2j, 3 - 4j], ">c8"),
        "row": np.array([(1, (2.5, "é")), (3, (4.5, "b"))], [("n", "i2"), ("at", [("z", "f8"), ("tag", "U2")])]),
        "raw": np.zeros(2, "V3"),
    }
    for name, values in arrays.items():
        group.create_array(name, data=values)
    columns = """day::TEXT, month::TEXT, tick::TEXT, lag, "lag.units", code, "wave/r", "wave/i", "row/n", "row/at/z",
        "row/at/tag" """
    assert query.tuples(f"SELECT {columns} FROM 's.zarr'") == [
        ("2024-02-29 00:00:00", "1969-11-01 00:00:00", "1970-01-01 00:00:30", 90, "minutes", "ab", 1, 2, 1, 2.5, "é"),
        (None, None, "1969-12-31 23:59:50", None, "minutes", "wxyz", 3, -4, 3, 4.5, "b"),
    ]
    assert "raw bytes" in query.error("SELECT raw FROM 's.zarr'")


@both_versions
def test_attributes_keep_their_types(query, tmp_path, version):
    attributes = {"s": 'NaN "null"', "i": -3, "u": 2**63, "f": 0.5, "b": True, "inf": -np.inf, "none": None}
    attributes |= {"ints": [1, 2], "mixed": [1, 2.5], "words": ["a", "b"], "nested": {"k": [1, np.nan, None, "é"]}}
    group = zarr.open_group(tmp_path / "s.zarr", zarr_format=version, attributes={"title": "root"})
    group.create_group("g", attributes={"level": 2}).create_array("v", data=np.ones(1), attributes=attributes)
    names = ", ".join(f'"g/v.{name}"' for name in attributes if name != "inf")
    assert query.tuples(f"""SELECT ".title", "g/.level", "g/v.inf" = '-inf'::DOUBLE, {names} FROM 's.zarr'""") == [
        (
            "root",
            2,
            True,
            'NaN "null"',
            -3,
            2**63,
            0.5,
            True,
            None,
            [1, 2],
            [1, 2.5],
            ["a", "b"],
            '{"k":[1,NaN,null,"é"]}',
        )
    ]


def test_fill_values(query, tmp_path):
    values = np.array([7, 1, -9], "f4")
    write(tmp_path / "a.zarr", values, 3, fill_value=7, chunks=(1,), attributes={"_FillValue": "AAAAAAAAIsA="})
    write(tmp_path / "b.zarr", values, 2, fill_value=7, chunks=(1,))
    write(tmp_path / "c.zarr", values, 2, fill_value=7, chunks=(1,), attributes={"_ARRAY_DIMENSIONS": ["x"]})
    zarr.create_array(tmp_path / "d.zarr", shape=1, dtype="f4", fill_value=9.96921e36, attributes={"_FillValue": 1})
    zarr.create_array(tmp_path / "e.zarr", shape=1, dtype="f4")
    edit_json(tmp_path / "e.zarr/zarr.json", fill_value="0x40200000")
    answers = query.each(f"SELECT list({name}) FROM '{name}.zarr'" for name in "abcde")
    assert [rows[0][0] for rows in answers] == [[7, 1, None], [7, 1, -9], [None, 1, -9], [None], [2.5]]


def small_dataset(size=3):
    values = np.arange(2.0 * size).reshape(2, size)
    values[0, 0] = np.nan
    time = np.array(["2024-01-01", "2024-02-01"], "M8[s]")
    return xr.Dataset({"sst": (("time", "x"), values, {"units": "K"})}, {"time": time, "x": np.arange(size) * 0.5})


def test_one_dataset_in_every_format(query, tmp_path):
    dataset = small_dataset(40).assign_attrs(title="one")
    dataset["packed"] = dataset.sst * 0.25
    dataset["label"] = ("time", ["jan", "fév"])
    dataset.sst.encoding = {"dtype": "f4", "_FillValue": -999.0}
    dataset.packed.encoding = {"dtype": "i2", "_FillValue": -1, "scale_factor": 0.25, "add_offset": 1.0}
    dataset.to_netcdf(tmp_path / "d.nc")
    for version in (2, 3):
        dataset.to_zarr(tmp_path / f"d{version}.zarr", zarr_format=version)
    with xr.open_dataset(tmp_path / "d.nc", decode_cf=False) as stored, h5py.File(tmp_path / "d.h5", "w") as file:
        file.attrs.update(stored.attrs)
        for name, variable in stored.variables.items():
            file[name] = variable.values.astype(h5py.string_dtype()) if name == "label" else variable.values
            file[name].attrs.update(variable.attrs)
        for name in stored.coords:
            file[name].make_scale()
        for name, variable in stored.data_vars.items():
            for axis, dimension in zip(file[name].dims, variable.dims, strict=True):
                axis.attach_scale(file[dimension])
    for sql in (
        """SELECT time, x, sst, packed, label, "sst.units", ".title" FROM '{}'""",
        "SELECT time, avg(sst), count(packed) FROM '{}' WHERE x < 7 GROUP BY ALL ORDER BY ALL",
        "SELECT typeof(time), typeof(x), typeof(sst), typeof(packed), typeof(label) FROM '{}' LIMIT 1",
    ):
        first, *others = query.each(sql.format(path) for path in ("d.nc", "d.h5", "d2.zarr", "d3.zarr"))
        assert first
        assert others == [first] * 3


@both_versions
@pytest.mark.parametrize("consolidated", [False, True])
def test_paths_find_each_store_once(query, tmp_path, version, consolidated):
    for name in ("sst/a.zarr", "sst/b.zarr", "sst/deep/c"):
        small_dataset().to_zarr(tmp_path / name, zarr_format=version, consolidated=consolidated)
    (tmp_path / "sst/notes.txt").touch()
    entry, array_entry = ("zarr.json", "zarr.json") if version == 3 else (".zgroup", ".zarray")
    stores = {
        "'sst/a.zarr/'": 1,
        f"read_zarr('sst/a.zarr/{entry}')": 1,
        f"read_zarr(['sst/a.zarr/sst', 'sst/a.zarr', 'sst/a.zarr/{entry}'])": 1,
        f"read_zarr('sst/a.zarr/sst/{array_entry}')": 1,
        f"read_zarr('sst/*/{entry}')": 2,
        "'sst/*.zarr'": 2,
        f"read_zarr('**/{entry}')": 3,
        f"read_zarr('**/sst/{array_entry}')": 3,
        "read_zarr('sst')": 3,
    }
    answers = query.each(f"SELECT count(*), count(DISTINCT _file), sum(sst) FROM {source}" for source in stores)
    assert answers == [[(6 * count, count, 15 * count)] for count in stores.values()]
    assert ["time", "x"] in query.column("SELECT dimensions FROM list_grids('sst')")
    assert "not a Zarr store" in query.error("FROM read_zarr('sst/notes.txt')")


@both_versions
def test_consolidated_metadata_is_all_that_is_read(query, tmp_path, version):
    small_dataset().to_zarr(tmp_path / "s.zarr", zarr_format=version, consolidated=True)
    (tmp_path / "s.zarr/sst" / ("zarr.json" if version == 3 else ".zarray")).write_text("damaged")
    assert query.value("SELECT sum(sst) FROM 's.zarr'") == 15
    shutil.rmtree(tmp_path / "s.zarr/sst")
    assert "s.zarr/sst: the array's folder is missing" in query.error("SELECT sum(sst) FROM 's.zarr'")


def test_consolidated_paths_stay_in_the_store(query, tmp_path):
    write(tmp_path / "other", [1])
    zarr.open_group(tmp_path / "s.zarr")
    nodes = {"../other": json.loads((tmp_path / "other/zarr.json").read_text())}
    edit_json(tmp_path / "s.zarr/zarr.json", consolidated_metadata={"kind": "inline", "metadata": nodes})
    assert "invalid path '../other'" in query.error("FROM 's.zarr'")


def test_a_dimension_is_shared_only_at_one_length(query, tmp_path):
    for level, size in enumerate((4, 2)):
        small_dataset(size).to_zarr(tmp_path / "p.zarr", group=str(level), consolidated=False)
    (tmp_path / "p.zarr/0/loop").symlink_to("..")
    grids = query.column("SELECT dimensions FROM list_grids('p.zarr')")
    assert sorted(grids) == [["0/x"], ["1/x"], ["time"], ["time", "0/x"], ["time", "1/x"]]
    assert query.tuples("""SELECT count(*), sum("1/sst") FROM read_zarr('p.zarr', ['time', '1/x'])""") == [(4, 6)]


@pytest.mark.parametrize("shards", [None, (100, 100)])
def test_a_huge_grid_of_chunks(query, tmp_path, shards):
    array = zarr.create_array(tmp_path / "v.zarr", shape=(10**5, 10**5), chunks=(10, 10), shards=shards, dtype="i4")
    array[0, :3], array[-1, -1] = [1, 2, 3], 9
    # Listing the chunks would fail on this.
    (tmp_path / "v.zarr/c/zarr.json").write_text("not a store")
    assert query.column("SELECT v FROM read_zarr('**/zarr.json') LIMIT 5") == [1, 2, 3, 0, 0]
    assert query.value("SELECT sum(v) FROM read_zarr('.') WHERE phony_dim_0 = 99999 AND phony_dim_1 > 99000") == 9


@both_versions
def test_an_array_without_cells(query, tmp_path, version):
    write(tmp_path / "e.zarr", np.zeros((0, 3)), version)
    assert query("SELECT e FROM 'e.zarr'") == []


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"codecs": [{"name": "bytes"}, {"name": "snappy"}]}, "codec 'snappy'"),
        ({"novelty": {"name": "x"}}, "field 'novelty'"),
        ({"storage_transformers": [{"name": "moved"}]}, "transformer 'moved'"),
        ({"chunk_key_encoding": {"name": "hashed"}}, "encoding 'hashed'"),
        ({"chunk_grid": {"name": "irregular"}}, "grid 'irregular'"),
        ({"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [0]}}}, "shape [0]"),
        ({"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2**40]}}}, "limit of 2 GiB"),
        ({"codecs": [{"name": "transpose", "configuration": {"order": [1]}}]}, "not an order"),
        ({"fill_value": 300}, "fill_value 300"),
        ({"data_type": "int4"}, "int4"),
    ],
)
def test_an_unsupported_array_fails_only_when_it_is_read(query, tmp_path, changes, cause):
    group = zarr.open_group(tmp_path / "s.zarr")
    for name in ("good", "bad"):
        group.create_array(name, data=np.ones(4, "i1"))
    edit_json(tmp_path / "s.zarr/good/zarr.json", hint={"must_understand": False})
    edit_json(tmp_path / "s.zarr/bad/zarr.json", **changes)
    assert query.value("SELECT sum(good) FROM 's.zarr'") == 4
    message = query.error("SELECT sum(bad) FROM 's.zarr'")
    assert "s.zarr" in message
    assert cause in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        ("[]", "not a JSON object"),
        ("[" * 100_000, "nested deeper"),
        ('{"zarr_format": 4}', "zarr_format is 4"),
        ('{"zarr_format": 3, "node_type": "array"}', "'shape' is missing"),
        ('{"zarr_format": 3, "node_type": "array", "shape": [-1]}', "found -1"),
    ],
    ids=range(6),
)
def test_damaged_metadata(query, tmp_path, text, cause):
    zarr.open_group(tmp_path / "s.zarr").create_array("v", data=np.ones(2))
    (tmp_path / "s.zarr/v/zarr.json").write_text(text)
    message = query.error("FROM 's.zarr'")
    assert "s.zarr" in message
    assert cause in message


@pytest.mark.parametrize("config", [None, *BYTE_CODECS], ids=str)
def test_a_truncated_chunk_is_named(query, tmp_path, config):
    write(tmp_path / "v.zarr", np.arange(1, 400), 2, compressors=config and codec(2, config))
    chunk = tmp_path / "v.zarr/0"
    for size in (chunk.stat().st_size - 5, 0):
        chunk.write_bytes(chunk.read_bytes()[:size])
        assert "v.zarr/0: the " in query.error("SELECT sum(v) FROM 'v.zarr'")


def test_only_a_missing_file_is_an_absent_chunk(query, tmp_path):
    write(tmp_path / "v.zarr", [1, 2])
    chunk = tmp_path / "v.zarr/c/0"
    chunk.unlink()
    assert query.column("SELECT v FROM 'v.zarr'") == [0, 0]
    for target in ("not-fetched", "0", "."):
        chunk.symlink_to(target)
        assert "v.zarr/c/0: " in query.error("SELECT v FROM 'v.zarr'")
        chunk.unlink()


def test_damaged_shards(query, tmp_path):
    for name, checksum in (("bare", []), ("summed", [codecs.Crc32cCodec()])):
        sharding = codecs.ShardingCodec(chunk_shape=[2], index_codecs=[codecs.BytesCodec(), *checksum])
        write(tmp_path / name, [1, 2, 3, 4], chunks=(4,), serializer=sharding, compressors=None)
    bare, summed = ((tmp_path / name / "c/0").read_bytes() for name in ("bare", "summed"))
    for name, content, cause in (
        ("bare", bare[:20], "its index alone"),
        ("bare", bare[:-16] + struct.pack("<QQ", 2**64 - 8, 16), "at offset"),
        ("bare", bare[:-16] + struct.pack("<QQ", 0, 8), "8 bytes, not 16"),
        ("summed", summed[:-6] + b"\1" + summed[-5:], "checksum is wrong"),
    ):
        (tmp_path / name / "c/0").write_bytes(content)
        message = query.error(f"SELECT sum({name}) FROM read_zarr('{name}')")
        assert f"{name}/c/0: " in message
        assert cause in message


@pytest.mark.parametrize(("version", "seed"), [(2, 0), (2, 1), (3, 0), (3, 1)])
def test_random_damage_never_crashes(query, tmp_path, version, seed):
    random = np.random.default_rng([version, seed, 1])
    for name in (f"a{i}" for i in range(10)):
        write_random_array(random, tmp_path / f"{name}.zarr", version)
        file = pick(random, sorted(path for path in (tmp_path / f"{name}.zarr").rglob("*") if path.is_file()))
        content = bytearray(file.read_bytes())
        content[random.integers(len(content))] ^= 1 << int(random.integers(8))
        file.write_bytes(content)
        result = query.run(f"SELECT max({name}) FROM '{name}.zarr'")
        assert result.returncode == 0 or (result.returncode == 1 and f"{name}.zarr" in result.stderr), result.stderr
