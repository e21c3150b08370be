"""Parquet, GeoParquet and Arrow files, as pyarrow and geopandas write them."""

import datetime
import decimal
import json
import random

import geopandas
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely


def write(path, table, rows=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    table = pa.table(table)
    if path.suffix == ".parquet":
        pq.write_table(table, path, row_group_size=rows)
        return
    new = pa.ipc.new_stream if path.suffix == ".arrows" else pa.ipc.new_file
    options = pa.ipc.IpcWriteOptions(compression="zstd" if path.suffix == ".feather" else None)
    with new(path, table.schema, options=options) as writer:
        writer.write_table(table, rows)


@pytest.fixture(params=["parquet", "arrow", "arrows", "feather"])
def ending(request):
    return request.param


def test_types_read_back(query, tmp_path, ending):
    columns = {
        "i": pa.array([-1, None], pa.int8()),
        "u": pa.array([2**64 - 1, 0], pa.uint64()),
        "text": ["é", None],
        "kind": pa.array(["a", "b"]).dictionary_encode(),
        "list": [[1, 2], []],
        "struct": [{"x": 1.5}, None],
        "day": [datetime.date(2020, 2, 29), None],
        "price": [decimal.Decimal("1.25"), None],
    }
    write(tmp_path / f"a.{ending}", columns, rows=1)
    assert query.tuples(f"FROM 'a.{ending}'") == [
        (-1, 2**64 - 1, "é", "a", [1, 2], {"x": 1.5}, "2020-02-29", 1.25),
        (None, 0, None, "b", [], None, None, None),
    ]


def test_files_merge_by_exact_name_and_widen(query, tmp_path, ending):
    write(tmp_path / f"a.{ending}", {"x": pa.array([1, 2], pa.int32()), "T": [10, 20]})
    write(tmp_path / f"b.{ending}", {"t": ["b"], "x": pa.array([1.75], pa.float32())})
    assert query.types(f"FROM '*.{ending}'") == {"x": "DOUBLE", "T": "BIGINT", "t": "VARCHAR"}
    assert query(f"SELECT *, _file FROM '*.{ending}' WHERE x > 1.5") == [
        {"x": 2, "T": 20, "t": None, "_file": f"a.{ending}"},
        {"x": 1.75, "T": None, "t": "b", "_file": f"b.{ending}"},
    ]
    assert query.value(f"SELECT count(*) FROM '*.{ending}' WHERE \"T\" IS NULL") == 1


def test_a_number_beside_text_is_text_with_a_notice(query, tmp_path, ending):
    write(tmp_path / f"a.{ending}", {"x": [1]})
    write(tmp_path / f"b.{ending}", {"x": ["one"]})
    assert query.column(f"FROM '*.{ending}'") == ["1", "one"]
    (notice,) = query.notices(f"FROM '*.{ending}'")
    assert all(part in notice for part in ("'x'", f"a.{ending}", f"b.{ending}"))


def test_a_filter_on_a_struct_that_a_file_lacks(query, tmp_path, ending):
    write(tmp_path / f"a.{ending}", {"n": [1, 2], "pair": [{"a": 3}, {"a": 4}]})
    write(tmp_path / f"b.{ending}", {"n": [5]})
    assert query.column(f"SELECT n FROM '*.{ending}' WHERE pair.a = 3") == [1]
    assert query.column(f"SELECT n FROM '*.{ending}' WHERE pair.a IS NULL") == [5]


def test_hive_folders_are_columns(query, tmp_path, ending):
    for year in (2023, 2024):
        write(tmp_path / f"d/year={year}/a.{ending}", {"x": [year - 2000]})
    assert query(f"FROM 'd/*/*.{ending}' WHERE year = 2024") == [{"x": 24, "year": 2024}]


@pytest.mark.parametrize("seed", range(3))
def test_filters_agree_with_python(query, tmp_path, ending, seed):
    rng = random.Random(seed)
    rows = []
    for name, kind in enumerate([pa.int16(), pa.float64(), pa.uint8()]):
        values = sorted(rng.randrange(200) / (4 if name == 1 else 1) for _ in range(5000))
        rows += values
        write(tmp_path / f"{name}.{ending}", {"x": pa.array(values).cast(kind)}, rows=700)
    bounds = [sorted(rng.randrange(-40, 1200) / 4 for _ in range(2)) for _ in range(10)]
    statements = [f"SELECT count(*) FROM '*.{ending}' WHERE x > {low} AND x <= {high}" for low, high in bounds]
    assert query.each(statements) == [[(sum(low < x <= high for x in rows),)] for low, high in bounds]


def test_statistics_neither_hide_nor_invent_nan(query, tmp_path):
    write(tmp_path / "a.parquet", {"x": [1.0, float("nan"), 2.0]})
    assert query.value("SELECT count(*) FROM 'a.parquet' WHERE x = 'NaN'") == 1
    write(tmp_path / "a.parquet", {"x": [1.0, 2.0]})
    assert query.value("SELECT max(x) FROM 'a.parquet'") == 2


def test_statistics_answer_only_what_they_know_exactly(query, tmp_path):
    write(
        tmp_path / "year=3/a.parquet",
        {"s": ["longer than eight bytes"], "n": [5], "pair": [{"a": 1, "b": 2}], "x": [7]},
    )
    questions = [
        f"SELECT max({column}) FROM 'year=3/a.parquet'" for column in ("s", "n", "x", "year", "_file", "pair.b")
    ]
    assert query.each(questions) == [
        [(value,)] for value in ("longer than eight bytes", 5, 7, 3, "year=3/a.parquet", 2)
    ]


def test_damaged_files_are_named_or_skipped(query, tmp_path, ending):
    write(tmp_path / f"a.{ending}", {"x": list(range(1000))})
    content = (tmp_path / f"a.{ending}").read_bytes()
    (tmp_path / f"b.{ending}").write_bytes(content[:40])
    assert f"b.{ending}" in query.error(f"SELECT sum(x) FROM '*.{ending}'")
    reader = "read_parquet" if ending == "parquet" else "read_arrow"
    assert query.value(f"SELECT count(*) FROM {reader}('*.{ending}', on_error => 'skip')") == 1000
    (tmp_path / f"b.{ending}").write_bytes(content[: len(content) // 2])
    assert f"b.{ending}" in query.error(f"SELECT sum(x) FROM 'b.{ending}'")


@pytest.mark.parametrize("name", ["a.arrow", "a.arrows"])
def test_no_changed_byte_crashes_the_arrow_reader(query, tmp_path, name):
    write(
        tmp_path / name,
        {
            "s": ["some longer text", None, "b"],
            "l": [[1], [2, 3], None],
            "d": pa.array(list("aba")).dictionary_encode(),
        },
    )
    content = (tmp_path / name).read_bytes()
    rng = random.Random(0)
    for _ in range(40):
        damaged = bytearray(content)
        damaged[rng.randrange(len(damaged))] = rng.choice([0x7F, 0xFF, 0x10])
        (tmp_path / name).write_bytes(damaged)
        result = query.run(f"FROM '{name}'", "--format", "json")
        assert result.returncode == 0 or (result.returncode == 1 and name in result.stderr), result.stderr


SHAPES = [
    "POINT (1 2)",
    "LINESTRING (0 0, 1 1.5)",
    "POLYGON ((0 0, 4 0, 4 4, 0 0), (1 0.5, 2 0.5, 2 1, 1 0.5))",
    "MULTIPOINT (1 2, 3 4)",
    "MULTILINESTRING ((0 0, 1 1), (2 2, 3 3))",
    "MULTIPOLYGON (((0 0, 1 0, 1 1, 0 0)))",
    "POINT Z (1 2 3)",
]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("encoding", "version"), [("WKB", "1.0.0"), ("geoarrow", "1.1.0")])
def test_geometries_and_their_crs_pass_through(query, tmp_path, shape, encoding, version):
    frame = geopandas.GeoDataFrame({"n": [1, 2]}, geometry=[shapely.from_wkt(shape), None], crs="EPSG:3035")
    frame.to_parquet(tmp_path / "a.parquet", geometry_encoding=encoding, schema_version=version)
    source = "(FROM read_geoparquet('a.parquet'))"
    query.succeed(f"COPY {source} TO 'b.parquet' STORED AS GEOPARQUET; COPY {source} TO 'b.arrow' STORED AS ARROW")
    table = pa.ipc.open_file(tmp_path / "b.arrow").read_all()
    assert table.field("geometry").metadata[b"ARROW:extension:name"].startswith(b"geoarrow.")
    for copy in geopandas.read_parquet(tmp_path / "b.parquet"), geopandas.GeoDataFrame.from_arrow(table):
        assert list(copy.geometry) == list(frame.geometry)
        assert copy.crs == frame.crs


def test_geoparquet_from_before_version_1(query, tmp_path):
    geo = {"version": "0.4.0", "primary_column": "g", "columns": {"g": {"encoding": "WKB", "geometry_type": "Point"}}}
    table = pa.table({"g": [shapely.Point(1, 2).wkb]}, metadata={"geo": json.dumps(geo)})
    pq.write_table(table, tmp_path / "a.parquet")
    assert query.value("SELECT g::TEXT FROM read_geoparquet('a.parquet')") == "POINT (1 2)"


def test_parquets_own_geometry_type(query, tmp_path):
    class Wkb(pa.ExtensionType):
        def __init__(self):
            super().__init__(pa.binary(), "geoarrow.wkb")

        def __arrow_ext_serialize__(self):
            return json.dumps({"crs": "OGC:CRS84"}).encode()

        @classmethod
        def __arrow_ext_deserialize__(cls, storage_type, serialized):
            return cls()

    column = pa.ExtensionArray.from_storage(Wkb(), pa.array([shapely.Point(1, 2).wkb]))
    pq.write_table(pa.table({"g": column}), tmp_path / "a.parquet", store_schema=False)
    assert pq.ParquetFile(tmp_path / "a.parquet").schema.column(0).logical_type.to_json().count("Geometry")
    assert query.value("SELECT g::TEXT FROM read_geoparquet('a.parquet')") == "POINT (1 2)"
