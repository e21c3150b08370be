"""read_tiff gives the values and the places that GDAL gives."""

import struct

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import rasterio.warp
from rasterio.control import GroundControlPoint
from rasterio.transform import Affine
from rasterio.windows import Window

from test_scan import scan_counts

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

SOURCE = "read_tiff('a.tif')"
UTM = {"crs": "EPSG:32631", "transform": Affine(30, 0, 500_000, 0, -30, 5_700_000)}
TILED = {"tiled": True, "blockxsize": 16, "blockysize": 16}
TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float32", "float64"]
LOSSLESS = ["none", "deflate", "zstd", "lzw", "packbits", "lzma"]


def create(path, shape, dtype, **options):
    count, height, width = shape
    return rasterio.open(path, "w", driver="GTiff", count=count, height=height, width=width, dtype=dtype, **options)


def write(path, values, **options):
    with create(path, values.shape, values.dtype, **options) as file:
        file.write(values)


def noise(shape, dtype="uint8", high=256):
    return np.random.default_rng(0).integers(0, high, shape).astype(dtype)


def centres(file):
    columns, rows = np.meshgrid(np.arange(file.width) + 0.5, np.arange(file.height) + 0.5)
    a, b, c, d, e, f = file.transform[:6]
    return (c + columns * a + rows * b).ravel(), (f + columns * d + rows * e).ravel()


def assert_as_gdal(query, box=None):
    """Compares every band, in all of a.tif or in a box given as fractions of its extent."""
    with rasterio.open(query.root / "a.tif") as file:
        bands, (x, y) = file.read().reshape(file.count, -1), centres(file)
        missing = (bands != bands) | (bands == file.nodata)
    keep, where = np.ones(x.shape, bool), "true"
    for name, values, fractions in zip("xy", (x, y), box or (), strict=False):
        low, high = values.min() + np.ptp(values) * np.sort(fractions) + [-1e-3, 1e-3]
        keep &= (values >= low) & (values <= high)
        where += f" AND {name} BETWEEN {low} AND {high}"
    order = [i for i in np.lexsort((x, y)) if keep[i]]
    names = ", ".join(
        f"band_{band + 1}::{'DOUBLE' if bands.dtype.kind == 'f' else 'HUGEINT'}::VARCHAR" for band in range(len(bands))
    )
    rows = query.tuples(f"SELECT x, y, {names} FROM {SOURCE} WHERE {where} ORDER BY y, x", "--threads", 3)
    np.testing.assert_allclose([row[:2] for row in rows], [(x[i], y[i]) for i in order], rtol=1e-13)
    number = float if bands.dtype.kind == "f" else int
    got = [[value and number(value) for value in row[2:]] for row in rows]
    assert got == np.where(missing, None, bands.astype(object)).T[order].tolist()


@pytest.mark.parametrize("seed", range(60))
def test_random_files(query, tmp_path, seed):
    rng = np.random.default_rng(seed)
    dtype = np.dtype(TYPES[seed % len(TYPES)])
    shape = (int(rng.choice([1, 1, 2, 3, 9])), *rng.integers(1, 70, 2).tolist())
    values = rng.integers(0, 256, (*shape, dtype.itemsize), np.uint8).view(dtype)[..., 0]
    if dtype.kind == "f":
        values = np.where(rng.random(shape) < 0.05, np.nan, rng.normal(0, 1000, shape)).astype(dtype)
    values[rng.random(shape) < 0.1] = 7
    options = {
        "compress": LOSSLESS[seed // len(TYPES)],
        "interleave": rng.choice(["pixel", "band"]),
        "endianness": rng.choice(["little", "big"]),
        "bigtiff": rng.choice(["yes", "no"]),
        "nodata": rng.choice([None, 7]),
        "crs": UTM["crs"],
        "transform": UTM["transform"] if rng.random() < 0.7 else Affine(8, 3, 400_000, 2.5, -7, 100_000),
    }
    options |= TILED | {"blockxsize": 32} if rng.random() < 0.5 else {"blockysize": int(rng.integers(1, 80))}
    if options["compress"] in ("deflate", "zstd", "lzw"):
        options["predictor"] = int(rng.integers(1, 4 if dtype.kind == "f" else 3))
    write(tmp_path / "a.tif", values, **options)
    assert_as_gdal(query)
    assert_as_gdal(query, box=rng.random((2, 2)).tolist())


@pytest.mark.parametrize("bands", [1, 3])
@pytest.mark.parametrize("endianness", ["little", "big"])
@pytest.mark.parametrize(("dtype", "predictor"), [("u1", 2), ("i2", 2), ("f4", 2), ("u8", 2), ("f4", 3), ("f8", 3)])
def test_predictors(query, tmp_path, dtype, predictor, endianness, bands):
    values = noise((bands, 5, 53), dtype, high=10**6)
    write(tmp_path / "a.tif", values, compress="deflate", predictor=predictor, endianness=endianness)
    assert_as_gdal(query)


@pytest.mark.parametrize("options", [{}, {"compress": "deflate", "endianness": "big"} | TILED, {"compress": "lzw"}])
@pytest.mark.parametrize(
    ("dtype", "bits"),
    [("u1", 1), ("u1", 2), ("u1", 4), ("u1", 7), ("u2", 12), ("u4", 17), ("u4", 24), ("u4", 31), ("f4", 16)],
)
def test_odd_depths(query, tmp_path, dtype, bits, options):
    values = noise((2, 19, 21), dtype, high=1 << bits)
    if dtype == "f4":
        values = values.astype("u2").view("f2").astype(dtype)
    write(tmp_path / "a.tif", values, nbits=bits, **options)
    assert_as_gdal(query)


@pytest.mark.parametrize("layout", [TILED, {"blockysize": 16}])
@pytest.mark.parametrize(
    ("bands", "options"),
    [
        (3, {"compress": "jpeg", "photometric": "ycbcr"}),
        (3, {"compress": "jpeg", "interleave": "band"}),
        (3, {"compress": "webp"}),
        (2, {"compress": "lerc"}),
        (1, {"compress": "lerc_zstd"}),
        (1, {"compress": "ccittfax4", "nbits": 1}),
        (1, {"compress": "ccittrle", "nbits": 1}),
    ],
)
def test_other_codecs(query, tmp_path, bands, options, layout):
    write(tmp_path / "a.tif", noise((bands, 40, 37), high=1 << options.get("nbits", 8)), **options | layout)
    assert_as_gdal(query)


@pytest.mark.parametrize("nodata", [None, 9])
@pytest.mark.parametrize("options", [TILED, {"blockysize": 4}, TILED | {"compress": "lzw"}])
def test_absent_chunks_are_nodata_or_zero(query, tmp_path, options, nodata):
    with create(tmp_path / "a.tif", (2, 40, 40), "int16", sparse_ok=True, nodata=nodata, **options) as file:
        file.write(noise((2, 5, 5), "int16"), window=Window(17, 17, 5, 5))
    assert_as_gdal(query)


def test_overviews_and_masks_are_not_bands(query, tmp_path):
    with create(tmp_path / "plain.tif", (1, 150, 140), "uint8", **UTM) as file:
        file.write(noise((1, 150, 140)))
        file.write_mask(noise((150, 140), bool, high=2))
    rasterio.shutil.copy(tmp_path / "plain.tif", tmp_path / "a.tif", driver="COG", blocksize=128)
    assert [name for name in query.types("FROM 'a.tif'") if "." not in name] == ["x", "y", "band_1"]
    assert_as_gdal(query)


@pytest.mark.parametrize(
    ("crs", "x", "y", "step"),
    [
        ("EPSG:4326", 170, 60, 0.5),
        ("EPSG:4230", 5, 50, 0.1),
        ("EPSG:4807", 1, 52, 0.1),
        ("EPSG:32631", 500_000, 5_700_000, 30),
        ("EPSG:3035", 4_000_000, 3_000_000, 1000),
        ("EPSG:3413", -10_000, 10_000, 3000),
        ("EPSG:2263", 1_000_000, 200_000, 100),
        ("+proj=longlat +ellps=intl +towgs84=-87,-98,-121", 5, 50, 0.1),
        *(
            (f"+proj={projection}", 200_000, 300_000, 5000)
            for projection in (
                "sinu +R=6371007.181",
                "moll +datum=WGS84",
                "tmerc +lat_0=49 +lon_0=-2 +k=0.9996012717 +x_0=400000 +y_0=-100000 +ellps=airy +towgs84=375,-111,431",
                "tmerc +lon_0=9 +x_0=150000 +datum=WGS84 +units=us-ft",
                "lcc +lat_0=25 +lon_0=-95 +lat_1=30 +lat_2=50 +x_0=1000 +y_0=2000 +datum=WGS84",
                "lcc +lat_0=40 +lat_1=40 +k_0=0.9998 +lon_0=3 +datum=WGS84",
                "aea +lat_0=23 +lon_0=-90 +lat_1=29.5 +lat_2=45.5 +datum=WGS84",
                "laea +lat_0=45 +lon_0=20 +datum=WGS84",
                "stere +lat_0=-90 +lat_ts=-65 +lon_0=30 +datum=WGS84",
                "stere +lat_0=90 +k=0.99 +lon_0=30 +datum=WGS84",
                "sterea +lat_0=52 +lon_0=5 +k=0.9999 +datum=WGS84",
                "merc +lat_ts=20 +lon_0=10 +datum=WGS84",
                "merc +k=0.99 +lon_0=10 +datum=WGS84",
                "eqc +lat_ts=20 +lon_0=10 +datum=WGS84",
                "cea +lat_ts=20 +lon_0=10 +datum=WGS84",
                "omerc +lat_0=4 +lonc=115 +alpha=53 +gamma=52 +k=0.9998 +datum=WGS84",
                "omerc +no_uoff +lat_0=4 +lonc=115 +alpha=53 +gamma=52 +k=0.9998 +datum=WGS84",
            )
        ),
    ],
)
@pytest.mark.parametrize("shear", [0, 0.25])
def test_lon_and_lat(query, tmp_path, crs, x, y, step, shear):
    values = np.arange(63, dtype="u1").reshape(1, 7, 9)
    write(tmp_path / "a.tif", values, crs=crs, transform=Affine(step, shear * step, x, 0, -step, y))
    with rasterio.open(tmp_path / "a.tif") as file:
        expected = np.transpose(rasterio.warp.transform(file.crs, "EPSG:4326", *centres(file)))
    np.testing.assert_allclose(
        query.tuples(f"SELECT lon, lat FROM {SOURCE} ORDER BY band_1"), expected, atol=1e-8, rtol=0
    )
    name = query.value(f'SELECT DISTINCT ".crs" FROM {SOURCE}')
    assert name == crs if crs.startswith("EPSG") else "CRS[" in name


def test_lon_and_lat_on_many_threads_and_off_the_globe(query, tmp_path):
    place = {"crs": "+proj=ortho +R=6400000", "transform": Affine(20_000, 0, -7e6, 0, -20_000, 7e6)}
    write(tmp_path / "a.tif", noise((1, 700, 700)), **place)
    sql = f"SELECT count(*) FROM {SOURCE} WHERE (lon IS NULL AND lat IS NULL) != (x * x + y * y > 6.4e6 * 6.4e6)"
    assert query.value(sql, "--threads", 4) == 0


def test_pixel_is_point(query, tmp_path):
    with create(tmp_path / "a.tif", (1, 2, 2), "uint8", **UTM) as file:
        file.update_tags(AREA_OR_POINT="Point")
    sql = f'SELECT min(x), max(y), min(".area_or_point") FROM {SOURCE}'
    assert query.tuples(sql) == [(500_015, 5_699_985, "Point")]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "not georeferenced"),
        ({"transform": Affine(2, 0, 5, 0, 3, 5)}, "no CRS"),
        (
            {"crs": "EPSG:4326", "gcps": [GroundControlPoint(i, i % 2, 5 + i, 50 - i) for i in range(3)]},
            "control points",
        ),
    ],
)
def test_without_a_crs_there_is_no_lon(query, tmp_path, options, reason):
    write(tmp_path / "a.tif", noise((1, 3, 4)), **options)
    assert_as_gdal(query)
    assert query.tuples(f'SELECT DISTINCT ".crs", "band_1.nodata", "band_1.scale" FROM {SOURCE}') == [(None, None, 1)]
    assert query.notices(f"FROM {SOURCE}") == []
    assert reason in query.error(f"SELECT lon FROM {SOURCE}")


def test_tags_are_columns_and_never_change_values(query, tmp_path):
    with create(tmp_path / "a.tif", (2, 1, 1), "int16", nodata=-1, **UTM) as file:
        file.write(np.full((2, 1, 1), 5, "int16"))
        file.scales, file.offsets, file.units = (0.5, 2), (10, 0), ("K", "days since 2000-01-01")
        file.set_band_description(1, 'a <b> & "é"')
        file.update_tags(1, scale_factor=3, _FillValue=5, scale="large")
        file.update_tags(crs="mine", TIFFTAG_SOFTWARE="brush")
    (row,) = query(f"FROM {SOURCE}")
    expected = {
        "band_1": 5,
        "band_2": 5,
        "band_1.nodata": -1,
        "band_1.scale": 0.5,
        "band_1.offset": 10,
        "band_1.units": "K",
        "band_1.description": 'a <b> & "é"',
        "band_1.color_interpretation": "gray",
        "band_1.gdal_scale_factor": "3",
        "band_1.gdal_scale": "large",
        "band_2.scale": 2,
        ".crs": "EPSG:32631",
        ".gdal_crs": "mine",
        ".Software": "brush",
        ".geotransform": list(UTM["transform"].to_gdal()),
    }
    assert {name: row[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("dtype", "nodata", "options"), [("f4", -9999.9, {}), ("f4", -9999, {"nbits": 16}), ("f8", -np.inf, {})]
)
def test_nodata_is_compared_in_the_type_of_the_band(query, tmp_path, dtype, nodata, options):
    values = np.array([[[1, nodata]]], "f2" if options else dtype).astype(dtype)
    write(tmp_path / "a.tif", values, nodata=nodata, **options)
    assert query.column(f"SELECT band_1 FROM {SOURCE}") == [1, None]


@pytest.mark.parametrize("compress", ["none", "deflate", "lzw"])
def test_a_box_reads_only_its_tiles_once_for_all_bands(query, tmp_path, compress):
    write(tmp_path / "a.tif", noise((3, 160, 160)), compress=compress, **TILED | UTM)
    sql = f"SELECT sum(band_1), sum(band_2), sum(band_3) FROM {SOURCE}"
    box = " WHERE x BETWEEN 500600 AND 501200 AND y BETWEEN 5698800 AND 5699400"
    assert scan_counts(query, sql)["Chunks"][0] == 100
    assert scan_counts(query, sql + box)["Chunks"][0] == 4


def test_one_uncompressed_strip_is_read_by_box(query, tmp_path):
    write(tmp_path / "a.tif", noise((1, 1000, 1000)), blockysize=1000)
    assert scan_counts(query, f"SELECT sum(band_1) FROM {SOURCE} WHERE x < 10 AND y > 980")["Bytes"][0] == 200


@pytest.mark.parametrize("layout", [TILED, {}])
@pytest.mark.parametrize("compress", [*LOSSLESS, "jpeg"])
def test_a_truncated_file_is_an_error(query, tmp_path, compress, layout):
    write(tmp_path / "whole.tif", noise((1, 160, 160)), compress=compress, nodata=3, **layout | UTM)
    whole = (tmp_path / "whole.tif").read_bytes()
    for size in (0, 6, 100, 300, len(whole) // 2, len(whole) - 1):
        (tmp_path / "a.tif").write_bytes(whole[:size])
        assert query.error(f"SELECT sum(band_1) FROM {SOURCE}").startswith("error: a.tif: ")


@pytest.mark.parametrize("compress", ["deflate", "zstd", "lzw", "packbits", "lzma", "jpeg"])
def test_a_tile_that_ends_early_is_an_error(query, tmp_path, compress):
    path = tmp_path / "a.tif"
    write(path, noise((1, 16, 16)), compress=compress, **TILED)
    stored = bytearray(path.read_bytes())
    at = stored.index(struct.pack("<HHI", 325, 4, 1)) + 8  # TileByteCounts
    struct.pack_into("<I", stored, at, struct.unpack_from("<I", stored, at)[0] * 2 // 3)
    path.write_bytes(stored)
    assert "a.tif: 'band_1': the chunk is damaged" in query.error(f"SELECT sum(band_1) FROM {SOURCE}")


@pytest.mark.parametrize("compress", ["none", "deflate", "lzw", "jpeg"])
def test_damaged_tags_never_crash(query, tmp_path, compress):
    place = UTM | {"crs": "+proj=laea +lat_0=45 +datum=WGS84"}
    write(tmp_path / "whole.tif", noise((3, 20, 20)), compress=compress, nodata=3, **TILED | place)
    rng = np.random.default_rng(1)
    for _ in range(25):
        stored = np.fromfile(tmp_path / "whole.tif", np.uint8)
        stored[rng.integers(4, 600, 2)] = rng.integers(0, 256, 2)
        stored.tofile(tmp_path / "a.tif")
        result = query.run(f"SELECT band_1, lon FROM {SOURCE} LIMIT 500")
        assert (result.returncode, "a.tif" in result.stderr) in [(0, False), (1, True)], result.stderr


@pytest.mark.parametrize("layout", [TILED | {"compress": "lzw"}, {"blockysize": 8}, {"compress": "deflate"}])
@pytest.mark.parametrize(
    ("dtype", "options", "tag", "old", "new"),
    [
        pytest.param("u1", {"photometric": "rgb"}, 262, 2, 6, id="subsampled YCbCr"),
        pytest.param("u4", {"nbits": 24}, 339, 1, 3, id="float24"),
    ],
)
def test_what_gdal_reads_but_does_not_write(query, tmp_path, dtype, options, tag, old, new, layout):
    path = tmp_path / "a.tif"
    write(path, noise((3 if dtype == "u1" else 1, 20, 22), dtype, high=1 << 24), **options | layout)
    entry = struct.Struct("<HHIH")
    stored = path.read_bytes()
    assert entry.pack(tag, 3, 1, old) in stored
    path.write_bytes(stored.replace(entry.pack(tag, 3, 1, old), entry.pack(tag, 3, 1, new)))
    assert_as_gdal(query)
