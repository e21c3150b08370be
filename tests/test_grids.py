"""How a file's arrays become rows."""

import itertools

import h5py
import netCDF4
import numpy as np
import pytest

from small_files import chars, var, write_netcdf

BOTH_FORMATS = pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF4"])


def ramp(dimensions, *shape, **attributes):
    return var(dimensions, np.arange(np.prod(shape)).reshape(shape), "i4", **attributes)


def write_ocean(path, format="NETCDF4"):
    """A (time, lat, lon) grid, with `profile` and `depth` off it."""
    write_netcdf(
        path,
        {"title": "ocean"},
        format,
        time=var("time", [10, 20], "i4"),
        lat=var("lat", [-1.5, 0, 1.5], "f4"),
        lon=var("lon", [0, 90, 180, 270], "f8"),
        depth=var("depth", [1, 2, 3, 4, 5], "i4"),
        sst=ramp("time lat lon", 2, 3, 4, units="K"),
        mask=ramp("lon lat", 4, 3),
        height=var("", 2.5),
        profile=ramp("time depth", 2, 5, long_name="salinity"),
    )


def row_count(query, arguments):
    return query.value(f"SELECT count(*) FROM read_netcdf({arguments})")


@BOTH_FORMATS
def test_variables_repeat_over_the_grid(query, tmp_path, format):
    write_ocean(tmp_path / "a.nc", format)
    axes = enumerate([10, 20]), enumerate([-1.5, 0, 1.5]), enumerate([0, 90, 180, 270])
    expected = [
        (time, lat, lon, 12 * t + 4 * y + x, 3 * x + y, 2.5, "K", "ocean")
        for (t, time), (y, lat), (x, lon) in itertools.product(*axes)
    ]
    sql = """SELECT time, lat, lon, sst, mask, height, "sst.units", ".title" FROM read_netcdf('a.nc') ORDER BY sst"""
    assert query.tuples(sql) == expected


def test_the_column_list_never_changes_the_row_count(query, tmp_path):
    write_ocean(tmp_path / "a.nc")
    lists = ["*", "1", "sst", "time", "lat, lon", "mask", "height", '".title"', "_file"]
    answers = query.each(f"SELECT {columns} FROM read_netcdf('a.nc')" for columns in lists)
    assert [len(rows) for rows in answers] == [24] * len(lists)


def test_star_holds_what_is_on_the_grid(query, tmp_path):
    write_ocean(tmp_path / "a.nc")
    columns = query("SELECT * FROM read_netcdf('a.nc') LIMIT 1")[0]
    assert set(columns) == {"time", "lat", "lon", "sst", "mask", "height", "sst.units", ".title"}


def test_a_file_of_scalars_is_one_row(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", a=var("", 1, "i4"), b=var("", 2.5))
    assert query("SELECT * FROM read_netcdf('a.nc')") == [{"a": 1, "b": 2.5}]


@BOTH_FORMATS
def test_an_empty_dimension_gives_no_rows(query, tmp_path, format):
    write_netcdf(tmp_path / "a.nc", format=format, v=var("record x", np.empty((0, 3))), x=ramp("x", 3))
    assert query.tuples("SELECT count(*), count(v), max(x) FROM read_netcdf('a.nc')") == [(0, 0, None)]


DEFAULT_GRIDS = {
    "keeps the most variables": (
        {"a": ramp("x y", 2, 3), "b": ramp("x", 2), "c": ramp("y", 3), "d": ramp("z", 50), "e": ramp("z", 50)},
        6,
    ),
    "then is native to the most": (
        {"a": ramp("x y", 5, 7), "b": ramp("x", 5), "c": ramp("z", 3), "d": ramp("z", 3)},
        3,
    ),
    "then is largest": ({"a": ramp("x", 2), "b": ramp("y", 7), "c": ramp("z", 3)}, 7),
    "ignores the order of dimensions": (
        {"a": ramp("x y", 2, 3), "b": ramp("y x", 3, 2), "c": ramp("z", 50)},
        6,
    ),
    "ignores bounds": (
        {"time": ramp("time", 3, bounds="edges"), "edges": ramp("time nv", 3, 2), "a": ramp("time", 3)},
        3,
    ),
    "ignores text": (
        {"a": ramp("x", 2), "b": var("y", ["p", "q", "r"]), "c": chars("y length", ["ab", "cd", "ef"])},
        2,
    ),
    "drops one that only adds dimensions without coordinates": (
        {"a": ramp("x y", 2, 3), "b": ramp("x y", 2, 3), "c": ramp("x y extra", 2, 3, 5)},
        6,
    ),
    "keeps one that adds a dimension with a coordinate": (
        {"a": ramp("x y", 2, 3), "b": ramp("x y", 2, 3), "c": ramp("x y z", 2, 3, 5), "z": ramp("z", 5)},
        30,
    ),
    "keeps one that adds to a single dimension": (
        {"a": ramp("x", 2), "b": ramp("x", 2), "c": ramp("x level", 2, 5)},
        10,
    ),
    "keeps one that has as many variables of its own": (
        {"a": ramp("x y", 2, 3), "c": ramp("x y extra", 2, 3, 5)},
        30,
    ),
}


@pytest.mark.parametrize(("variables", "rows"), DEFAULT_GRIDS.values(), ids=DEFAULT_GRIDS)
def test_the_default_grid(query, tmp_path, variables, rows):
    write_netcdf(tmp_path / "a.nc", **variables)
    assert row_count(query, "'a.nc'") == rows


@pytest.mark.parametrize("argument", ["['time', 'depth']", "['depth', 'time']", "dimensions => ['time', 'depth']"])
def test_dimensions_choose_the_grid(query, tmp_path, argument):
    write_ocean(tmp_path / "a.nc")
    rows = query(f"SELECT * FROM read_netcdf('a.nc', {argument}) ORDER BY profile")
    constants = {"height": 2.5, "profile.long_name": "salinity", ".title": "ocean"}
    assert rows == [
        {"time": time, "depth": depth, "profile": index} | constants
        for index, (time, depth) in enumerate(itertools.product([10, 20], range(1, 6)))
    ]


def test_dimensions_need_not_be_those_of_a_variable(query, tmp_path):
    write_ocean(tmp_path / "a.nc")
    sql = "SELECT count(*), sum(sst * profile)::INT FROM read_netcdf('a.nc', ['time', 'lat', 'lon', 'depth'])"
    products = np.arange(24).reshape(2, 12, 1) * np.arange(10).reshape(2, 1, 5)
    assert query.tuples(sql) == [(120, products.sum())]


def test_each_file_uses_the_listed_dimensions_that_it_has(query, tmp_path):
    write_netcdf(tmp_path / "both.nc", v=ramp("x y", 2, 3))
    write_netcdf(tmp_path / "one.nc", v=ramp("x", 5))
    write_netcdf(tmp_path / "none.nc", w=ramp("z", 7), scalar=var("", 1.0))
    sql = "SELECT parse_filename(_file), count(v), count(*) FROM read_netcdf('*.nc', ['x', 'y']) GROUP BY 1 ORDER BY 1"
    assert query.tuples(sql) == [("both.nc", 6, 6), ("one.nc", 5, 5)]


def test_an_unknown_dimension_lists_the_real_ones(query, tmp_path):
    write_ocean(tmp_path / "a.nc")
    message = query.error("SELECT * FROM read_netcdf('a.nc', ['time', 'level'])")
    for name in ("level", "lat", "lon", "depth"):
        assert name in message


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT profile FROM read_netcdf('a.nc')",
        "SELECT count(*) FROM read_netcdf('a.nc') WHERE profile > 1",
        "SELECT sst FROM read_netcdf('a.nc') ORDER BY profile",
    ],
)
def test_a_variable_off_the_grid_shows_the_dimensions_to_pass(query, tmp_path, sql):
    write_ocean(tmp_path / "a.nc")
    message = query.error(sql)
    assert "a.nc" in message
    assert "['time', 'depth']" in message


def test_a_variable_off_the_grid_of_one_file_is_not_null_there(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", v=ramp("x", 2), w=ramp("x", 2))
    write_netcdf(tmp_path / "b.nc", v=ramp("x", 2), u=ramp("x", 2), w=ramp("other", 3))
    assert "b.nc" in query.error("SELECT sum(w) FROM read_netcdf('*.nc')")
    assert query.value("SELECT count(v) FROM read_netcdf('*.nc')") == 4


def test_attributes_of_a_variable_off_the_grid_can_be_named(query, tmp_path):
    write_ocean(tmp_path / "a.nc")
    assert query.column("""SELECT "profile.long_name" FROM read_netcdf('a.nc')""") == ["salinity"] * 24


def test_list_grids(query, tmp_path):
    write_ocean(tmp_path / "a.nc")
    write_ocean(tmp_path / "b.nc")
    assert query.types("FROM list_grids('*.nc')") == {
        "dimensions": "VARCHAR[]",
        "sizes": "BIGINT[]",
        "rows": "HUGEINT",
        "variables": "VARCHAR[]",
        "is_default": "BOOLEAN",
        "files": "BIGINT",
    }
    grids = {tuple(grid["dimensions"]): grid for grid in query("FROM list_grids('*.nc')")}
    assert [dimensions for dimensions, grid in grids.items() if grid["is_default"]] == [("time", "lat", "lon")]
    assert grids["time", "lat", "lon"]["sizes"] == [2, 3, 4]
    assert {"sst"} <= set(grids["time", "lat", "lon"]["variables"]) <= {"time", "lat", "lon", "sst", "mask", "height"}
    assert grids["time", "depth"]["sizes"] == [2, 5]
    assert "profile" in grids["time", "depth"]["variables"]
    for dimensions, grid in grids.items():
        assert grid["files"] == 2
        assert row_count(query, f"'a.nc', {list(dimensions)}") == np.prod(grid["sizes"])
    assert query.value("SELECT rows::INT FROM list_grids('a.nc') WHERE is_default") == 24


@BOTH_FORMATS
def test_a_char_axis_is_text_unless_a_number_uses_it(query, tmp_path, format):
    write_netcdf(
        tmp_path / "a.nc",
        format=format,
        TEMP=ramp("N_PROF N_LEVELS", 2, 3),
        QC=chars("N_PROF N_LEVELS", ["149", "211"]),
        MODE=var("N_PROF", [b"R", b"D"]),
        PLATFORM=chars("N_PROF STRING8", [" a b    ", "café"]),
        KIND=chars("STRING4", "Argo"),
    )
    rows = query.tuples("SELECT QC, MODE, PLATFORM, KIND FROM read_netcdf('a.nc') ORDER BY TEMP")
    assert rows == [(flag, "R", " a b", "Argo") for flag in "149"] + [(flag, "D", "café", "Argo") for flag in "211"]


def test_text_that_is_not_utf8_comes_out_valid(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", v=ramp("x", 1), name=var("x length", [[b"c", b"a", b"f", b"\xe9"]]))
    assert query.tuples("SELECT left(name, 3), length(name) FROM read_netcdf('a.nc')") == [("caf", 4)]


def test_attributes_keep_their_types(query, tmp_path):
    attributes = {
        "byte": (np.int8(-3), "TINYINT", -3),
        "ushort": (np.uint16(60000), "USMALLINT", 60000),
        "long": (np.int64(2**40), "BIGINT", 2**40),
        "single": (np.float32(1.5), "FLOAT", 1.5),
        "double": (0.1, "DOUBLE", 0.1),
        "text": ("größe", "VARCHAR", "größe"),
        "numbers": (np.array([1, 2, 3], "i4"), "INTEGER[]", [1, 2, 3]),
        "texts": (["a", "bc"], "VARCHAR[]", ["a", "bc"]),
    }
    stored = {name: value for name, (value, _, _) in attributes.items()}
    write_netcdf(tmp_path / "a.nc", stored, v=ramp("x", 2, **stored))
    types, rows = query.types("FROM read_netcdf('a.nc')"), query("FROM read_netcdf('a.nc')")
    for owner, (name, (_, sql_type, value)) in itertools.product(["", "v"], attributes.items()):
        assert types[f"{owner}.{name}"] == sql_type
        assert [row[f"{owner}.{name}"] for row in rows] == [value, value]


def test_groups_prefix_their_columns(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", x=ramp("x", 2))
    with netCDF4.Dataset(tmp_path / "a.nc", "a") as file:
        group = file.createGroup("outer/inner")
        group.source = "model"
        group.createVariable("v", "i4", "x")[:] = [7, 8]
        group["v"].units = "m"
    constants = {"outer/inner/v.units": "m", "outer/inner/.source": "model"}
    assert query("FROM read_netcdf('a.nc') ORDER BY x") == [
        {"x": 0, "outer/inner/v": 7} | constants,
        {"x": 1, "outer/inner/v": 8} | constants,
    ]


@BOTH_FORMATS
def test_the_file_and_bare_dimensions_are_hidden_columns(query, tmp_path, format):
    write_netcdf(tmp_path / "data/a.nc", format=format, v=ramp("cast level", 2, 3))
    source = "read_netcdf('data/*.nc')"
    assert list(query(f"SELECT * FROM {source}")[0]) == ["v"]
    rows = query.tuples(f"""SELECT _file, "cast", level, v FROM {source} WHERE level > 0 ORDER BY v""")
    assert rows == [("data/a.nc", cast, level, 3 * cast + level) for cast in (0, 1) for level in (1, 2)]


def write_unnamed(path, **shapes):
    with h5py.File(path, "w") as file:
        for name, shape in shapes.items():
            file[name] = 10 * np.arange(np.prod(shape), dtype="i4").reshape(shape)


def test_unnamed_axes_join_the_largest_array_where_lengths_match(query, tmp_path):
    write_unnamed(tmp_path / "a.h5", across=[3], down=[2], grid=[2, 3])
    sql = "SELECT phony_dim_0, phony_dim_1, down, across, grid FROM read_netcdf('a.h5') ORDER BY grid"
    assert query.tuples(sql) == [(i, j, 10 * i, 10 * j, 30 * i + 10 * j) for i in range(2) for j in range(3)]
    assert query.notices(sql) == []


def test_an_unnamed_axis_that_fits_twice_takes_the_first_with_a_notice(query, tmp_path):
    write_unnamed(tmp_path / "a.h5", edge=[3], grid=[3, 3])
    sql = "SELECT edge FROM read_netcdf('a.h5') ORDER BY grid"
    assert query.column(sql) == [0, 0, 0, 10, 10, 10, 20, 20, 20]
    assert "edge" in "".join(query.notices(sql))


def test_unnamed_axes_of_unequal_length_are_never_zipped(query, tmp_path):
    write_unnamed(tmp_path / "a.h5", a=[5], b=[5], c=[5], grid=[2, 3])
    assert row_count(query, "'a.h5'") == 6
    assert "['phony_dim_2']" in query.error("SELECT a FROM read_netcdf('a.h5')")
    assert query.column("SELECT a FROM read_netcdf('a.h5', ['phony_dim_2']) ORDER BY a") == [0, 10, 20, 30, 40]
