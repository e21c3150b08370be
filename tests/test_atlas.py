"""read_atlas, against the data that atlas-python was given."""

import random

import atlas
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from container_checks import check_damage, check_pruning_changes_no_answer, files_read
from other_versions import with_other_versions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
COLUMNS = "cell, time, depth, temp, count, flag, lat"


def casts(count):
    rng = np.random.default_rng(0)
    for n in range(count):
        shape = rng.integers(1, 5), rng.integers(2, 9)
        cell = n * 100 + np.arange(np.prod(shape)).reshape(shape)
        grid = ("time", "depth")
        variables = {
            "cell": (grid, cell),
            "temp": (grid, np.where(rng.random(shape) < 0.2, np.nan, cell / 4).astype("f4"), {"units": "degC"}),
            "count": (grid[::-1], (cell.T % 200).astype("u1" if n % 2 else "i2")),
            "flag": (grid, np.array(["good", "bad", "水深"], object)[cell % 3]),
            "lat": ((), n - 10.5, {"valid_range": [-90.0, 90.0]}),
        }
        coordinates = {
            "time": pd.date_range("2024-01-01", periods=shape[0]) + pd.Timedelta(days=n),
            "depth": np.arange(shape[1]) * 2.5,
        }
        coordinates["time"] = coordinates["time"].as_unit("ns")
        yield f"cast{n}", xr.Dataset(variables, coordinates, {"ship": f"ship {n % 3}", "number": n})


def rows_of(datasets):
    frame = pd.concat(dataset.to_dataframe().reset_index() for dataset in datasets).sort_values("cell")
    frame["time"] = frame.time.dt.strftime("%F %T")
    return list(frame[COLUMNS.split(", ")].astype(object).replace({np.nan: None}).itertuples(False, None))


def write_folder(folder, count, **options):
    with atlas.Atlas.create(str(folder), **options) as store:
        for n, (name, dataset) in enumerate(casts(count)):
            store.add_xarray_dataset(dataset, name, chunks={"temp": [2, 3], "flag": [1, 3]} if n % 2 else None)


def write_single_file(folder, count, codec="zstd", removed=()):
    assert not hasattr(atlas, "Atlas")
    sources = folder.with_name("sources")
    sources.mkdir()
    for name, dataset in casts(count):
        dataset.to_netcdf(sources / f"{name}.nc")
    atlas.create(sources, str(folder), codec=codec)
    if removed:
        atlas.remove(
            str(folder), [name for name in atlas.list_datasets(str(folder)) if name.removesuffix(".nc") in removed]
        )


def check_casts(query, path, datasets):
    source = f"read_atlas('{path}')"
    assert query.tuples(f"SELECT {COLUMNS} FROM {source} ORDER BY cell") == rows_of(datasets)
    attributes = f'SELECT DISTINCT ".number", ship, "temp.units", "lat.valid_range" FROM {source} ORDER BY 1'
    assert query.tuples(attributes) == [(one.number, one.ship, "degC", [-90, 90]) for one in datasets]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"codec": "lz4", "meta_format": "msgpack", "meta_compression": "zstd"},
        {"codec": "none", "meta_compression": "lz4"},
    ],
)
def test_a_store_of_version_0_14(query, options):
    write_folder(query.root / "c", 12, **options)
    datasets = [dataset for _, dataset in casts(12)]
    check_casts(query, "c", datasets)
    with atlas.Atlas.open(str(query.root / "c")) as store:
        store.delete_dataset("cast3")
    del datasets[3]
    check_casts(query, "c/atlas.*", datasets)
    atlas.Atlas.open(str(query.root / "c")).compact()
    check_casts(query, "**/atlas.*", datasets)


@pytest.mark.parametrize("codec", ["zstd", "lz4"])
def test_the_single_file_of_later_versions(query, codec):
    with_other_versions(write_single_file, query.root / "c", 12, codec, ["cast3"])
    check_casts(query, "c", [dataset for name, dataset in casts(12) if name != "cast3"])
    assert files_read(query, "SELECT avg(temp) FROM 'c/data.atlas' WHERE cell BETWEEN 500 AND 699") == (2, 9)
    check_damage(query, "FROM 'c/data.atlas' WHERE cell > 1 LIMIT 1000", [query.root / "c/data.atlas"], 20)
    file = query.root / "c/data.atlas"
    file.write_bytes(file.read_bytes()[:-8] + b"\x07\0\0\0ATLS")
    assert "version 7 of the Atlas container" in query.error("FROM read_atlas('c')")


@pytest.mark.parametrize("seed", range(3))
def test_later_flushes_replace_chunks(query, seed):
    rng, store, expected = random.Random(seed), atlas.Atlas.create(str(query.root / "c")), {}
    for step in range(40):
        name = f"d{rng.randrange(6)}"
        if name not in expected:
            fill = rng.choice([None, -1])
            store.create_dataset(name).define_array("v", "int32", ["y", "x"], [5, 7], [2, 3], fill)
            expected[name] = np.full((5, 7), 0 if fill is None else None, object)
        y, x = rng.randrange(4), rng.randrange(5)
        store.open_dataset(name).write_array("v", [y, x], np.full((2, 3), step, "i4"))
        expected[name][y : y + 2, x : x + 3] = step
        if step % 5 == 4:
            store.flush()
    rows = query.column("SELECT v FROM read_atlas('c') ORDER BY _file, y, x")
    assert rows == [value for name in sorted(expected) for value in expected[name].flat]
    check_pruning_changes_no_answer(query, "read_atlas('c')", ["v = 0", "v IS NULL", "v > 35", "v < 3", "v = -1"])
    (query.root / "c/v/data.2.af").unlink()
    assert "c/v: its layer 2 is gone" in query.error("FROM read_atlas('c')")


def test_attributes_of_several_flushes_are_right_or_refused(query):
    store = atlas.Atlas.create(str(query.root / "c"))

    def create(name, **attributes):
        dataset = store.create_dataset(name)
        dataset.define_array("v", "int16", ["x"], [1])
        dataset.write_array("v", [0], np.ones(1, "i2"))
        for key, value in attributes.items():
            dataset.set_array_attribute("v", key, value)

    create("a", scale_factor=2.0)
    create("b", scale_factor=3.0)
    store.flush()
    create("c", scale_factor=5.0)
    store.open_dataset("a").write_array("v", [0], np.full(1, 10, "i2"))
    store.flush()
    assert query.column("SELECT v FROM read_atlas('c')") == [20, 3, 5]
    store.open_dataset("b").set_array_attribute("v", "comment", "this takes the number of the scale factor")
    store.flush()
    assert "c/atlas.json#b: 'v' cannot be read: an attribute" in query.error("SELECT v FROM read_atlas('c')")


def test_statistics_change_no_answer(query):
    write_folder(query.root / "c", 40)
    conditions = ["temp BETWEEN 100 AND 130", "temp IS NULL", "time >= '2024-02-05'", "abs(lat) < 2", "flag > 'h'"]
    conditions += ["count = 199", "\".ship\" = 'ship 1' OR depth > 15", "\"temp.units\" = 'K'"]
    check_pruning_changes_no_answer(query, "read_atlas('c')", conditions)
    check_pruning_changes_no_answer(query, "read_atlas('c', decode => false)", ["isnan(temp)", "temp > 1e9"])
    for file in query.root.glob("c/*/data.stats"):
        file.write_bytes(b"damaged")
    check_pruning_changes_no_answer(query, "read_atlas('c')", conditions)


def test_a_range_query_opens_only_the_datasets_that_match(query):
    with atlas.Atlas.create(str(query.root / "c"), codec="none") as store:
        for n in range(10_000):
            dataset = store.create_dataset(f"d{n}")
            dataset.define_array("v", "int64", ["x"], [2])
            dataset.write_array("v", [0], np.array([2 * n, 2 * n + 1]))
    sql = "SELECT sum(v) FROM read_atlas('c/atlas.json') WHERE v BETWEEN 5000 AND 5019"
    assert query.value(sql) == sum(range(5000, 5020))
    # Each thread takes several at once, and must finish them.
    assert query.each([sql.replace("5019", "5399")] * 20) == [[(sum(range(5000, 5400)),)]] * 20
    assert query.column("FROM read_atlas('c')") == list(range(20_000))
    assert files_read(query, sql) == (10, 9990)
    assert "Chunks read: 10 " in " ".join(query.succeed(f"EXPLAIN ANALYZE {sql}").stdout.replace("│", " ").split())


def test_grids_are_chosen_for_each_dataset(query):
    with atlas.Atlas.create(str(query.root / "c")) as store:
        for name, (xs, ys) in {"a": (2, 5), "b": (4, 3)}.items():
            store.add_xarray_dataset(xr.Dataset({"u": ("x", np.ones(xs)), "v": ("y", np.ones(ys))}), name)
    assert query.value("SELECT count(*) FROM read_atlas('c')") == 9
    assert query.tuples("SELECT count(*), sum(u), max(x) FROM read_atlas('c', ['x'])") == [(6, 6, 3)]
    assert "is not on the grid" in query.error("SELECT u FROM read_atlas('c')")
    assert query.value("SELECT sum(files) FROM list_grids('c/atlas.json') WHERE is_default") == 2


def test_in_a_bucket_and_as_a_table(query, s3):
    write_folder(query.root / "year=2024/c", 6)
    s3.put_folder(query.root)
    table = f"CREATE EXTERNAL TABLE t STORED AS ATLAS LOCATION '{s3.url}/';"
    assert query.tuples(table + f"SELECT {COLUMNS} FROM t WHERE year = 2024 ORDER BY cell") == rows_of(
        one for _, one in casts(6)
    )
    assert ("count", "Int16", True) in query.tuples("FROM read_atlas_schema('**/atlas.json')")
    assert query.tuples("SELECT file_name, file_format FROM list_datasets()") == [("year=2024/c/atlas.json", "atlas")]


def test_damage(query):
    write_folder(query.root / "c", 3, codec="none")
    files = [
        query.root / "c" / name for name in ("atlas.json", "temp/data.1.af", "flag/data.1.af", "_global/data.1.af")
    ]
    check_damage(query, "FROM read_atlas('c') WHERE temp > 0 LIMIT 1000", files, 25)
    (query.root / "c/temp/data.1.af").unlink()
    assert "has 'temp', but the files of that name lack it" in query.error("FROM read_atlas('c')")
