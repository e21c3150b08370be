"""Many files as one table: naming them, merging their columns, and describing the result."""

import itertools
import os
import resource

import numpy as np
import pytest

from beacon_cli import literal
from small_files import var, write_netcdf

TREE = ["top.nc", "data/a1.nc", "data/a2.nc", "data/b.nc", "data/2024/c.nc", "data/2024/deep/d.nc", "it's here/e f.nc"]


def write_value(path, value, dtype="i4", **attributes):
    write_netcdf(path, v=var("i", [value], dtype, **attributes))


@pytest.fixture
def tree(tmp_path):
    for index, name in enumerate(TREE):
        write_value(tmp_path / name, index)
    (tmp_path / "data/notes.txt").write_text("not a netCDF file")


@pytest.mark.usefixtures("tree")
def test_ways_to_name_files(query, tmp_path):
    expected = {
        "read_netcdf('top.nc')": [0],
        "read_netcdf('./data/../top.nc')": [0],
        f"read_netcdf({literal(tmp_path / 'data/b.nc')})": [3],
        f"read_netcdf({literal(tmp_path / 'data/a*.nc')})": [1, 2],
        "read_netcdf('*.nc')": [0],
        "read_netcdf('data/*.nc')": [1, 2, 3],
        "read_netcdf('data/a?.nc')": [1, 2],
        "read_netcdf('data/a[2-9].nc')": [2],
        "read_netcdf('*/*/*.nc')": [4],
        "read_netcdf('data/**/*.nc')": [1, 2, 3, 4, 5],
        "read_netcdf('**/d.nc')": [5],
        "read_netcdf('data')": [1, 2, 3, 4, 5],
        "read_netcdf('data/2024/')": [4, 5],
        "read_netcdf(['top.nc', 'data/a*.nc', 'data/2024/deep'])": [0, 1, 2, 5],
        "read_netcdf('it''s here/*.nc')": [6],
        "read_netcdf('data/' || 'b.nc')": [3],
        "'top.nc'": [0],
        "'data/**/*.nc'": [1, 2, 3, 4, 5],
    }
    answers = query.each(f"SELECT v FROM {source} ORDER BY v" for source in expected)
    assert {source: [v for (v,) in rows] for source, rows in zip(expected, answers, strict=True)} == expected


@pytest.mark.usefixtures("tree")
def test_paths_are_relative_to_the_root_not_the_working_directory(query, tmp_path):
    result = query.succeed("SELECT v, _file FROM 'data/b.nc'", "--format", "csv", cwd=tmp_path / "data/2024")
    assert result.stdout.split() == ["v,_file", "3,data/b.nc"]


@pytest.mark.usefixtures("tree")
@pytest.mark.parametrize(
    ("paths", "culprit"),
    [
        ("'absent.nc'", "absent.nc"),
        ("'data/z*.nc'", "data/z*.nc"),
        ("['top.nc', 'nowhere/*.nc']", "nowhere/*.nc"),
        ("'empty'", "empty"),
        ("'data/*'", "data/notes.txt"),
    ],
)
def test_errors_name_the_path(query, tmp_path, paths, culprit):
    (tmp_path / "empty").mkdir()
    message = query.error(f"SELECT count(*) FROM read_netcdf({paths})")
    assert culprit in message.partition("LINE 1")[0]


@pytest.mark.usefixtures("tree")
@pytest.mark.parametrize("arguments", ["[]", "NULL", "''", "['top.nc', NULL]", "'top.nc', ['i', NULL]"])
def test_empty_arguments_are_errors(query, arguments):
    assert query.error(f"FROM read_netcdf({arguments})")


@pytest.mark.usefixtures("tree")
def test_an_unknown_option_lists_the_known_ones(query):
    message = query.error("FROM read_netcdf('top.nc', colour => true)")
    for name in ("colour", "dimensions", "decode", "valid_range"):
        assert name in message


def test_columns_merge_by_name_and_a_missing_one_is_null(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", {"ship": "Meteor"}, temp=var("i", [1, 2], "i4"), psal=var("i", [3, 4], "i4"))
    write_netcdf(tmp_path / "b.nc", format="NETCDF3_CLASSIC", doxy=var("j", [5], "i4"), temp=var("j", [6], "i4"))
    source = "read_netcdf('*.nc')"
    assert query.each(
        [
            f"""SELECT temp, psal, doxy, ".ship", i, j FROM {source} ORDER BY temp""",
            f"SELECT doxy FROM {source} ORDER BY doxy NULLS LAST",
            f"SELECT temp FROM {source} WHERE psal IS NULL",
            f"""SELECT temp FROM {source} WHERE coalesce(".ship", 'none') = 'none'""",
        ]
    ) == [
        [(1, 3, None, "Meteor", 0, None), (2, 4, None, "Meteor", 1, None), (6, None, 5, None, None, 0)],
        [(5,), (None,), (None,)],
        [(6,)],
        [(6,)],
    ]


def test_an_index_column_and_a_coordinate_of_one_name_merge(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", v=var("x", [1, 2], "i4"))
    write_netcdf(tmp_path / "b.nc", v=var("x", [3, 4], "i4"), x=var("x", [0.5, 1.5]))
    assert query.column("SELECT x FROM read_netcdf('*.nc') ORDER BY v") == [0, 1, 0.5, 1.5]


WIDENINGS = [
    (("i1", -128), ("i4", 2**31 - 1), "INTEGER", False),
    (("u1", 254), ("i1", -128), "SMALLINT", False),
    (("u2", 65534), ("i1", -1), "INTEGER", False),
    (("u4", 2**32 - 2), ("i4", -1), "BIGINT", False),
    (("u1", 1), ("u8", 2**63 + 1), "UBIGINT", False),
    (("i4", 2**24 + 1), ("f4", 0.5), "DOUBLE", False),
    (("f4", float(np.float32(0.1))), ("f8", 0.1), "DOUBLE", False),
    (("i8", 2**40), ("f4", 0.5), "DOUBLE", True),
]


@pytest.mark.parametrize(("first", "second", "sql_type", "has_notice"), WIDENINGS, ids=str)
def test_numbers_widen_whichever_file_comes_first(query, tmp_path, first, second, sql_type, has_notice):
    write_netcdf(tmp_path / "a.nc", level=var("i", [first[1]], first[0]))
    write_netcdf(tmp_path / "b.nc", level=var("i", [second[1]], second[0]))
    sqls = [f"SELECT level, typeof(level) FROM read_netcdf({paths}) ORDER BY _file" for paths in both_orders()]
    assert query.each(sqls) == [[(first[1], sql_type), (second[1], sql_type)]] * 2
    assert ["level" in notice for notice in query.notices(sqls[0])] == [True] * has_notice


def both_orders():
    return [list(paths) for paths in itertools.permutations(["a.nc", "b.nc"])]


def test_signed_and_unsigned_64_bit_integers_merge_without_loss(query, tmp_path):
    write_value(tmp_path / "a.nc", -(2**62) - 1, "i8")
    write_value(tmp_path / "b.nc", 2**63 + 1, "u8")
    texts = query.column("SELECT v::VARCHAR FROM read_netcdf('*.nc') ORDER BY v")
    assert texts == [str(-(2**62) - 1), str(2**63 + 1)]


def test_the_merged_type_does_not_depend_on_the_order_of_three_files(query, tmp_path):
    for dtype in ("i1", "u2", "f4"):
        write_value(tmp_path / f"{dtype}.nc", 1, dtype)
    orders = itertools.permutations(["i1.nc", "u2.nc", "f4.nc"])
    answers = query.each(f"SELECT DISTINCT typeof(v) FROM read_netcdf({list(order)})" for order in orders)
    assert answers == [answers[0]] * 6


def test_a_number_and_text_are_text_with_a_notice(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", station=var("i", [17, -9], "i4", _FillValue=-9))
    write_netcdf(tmp_path / "b.nc", station=var("i", ["P16"]), depth=var("i", [1.0]))
    sql = "SELECT station FROM read_netcdf('*.nc') ORDER BY _file, i"
    assert query.column(sql) == ["17", None, "P16"]
    assert "station" in "".join(query.notices(sql))
    assert query.value("SELECT count(*) FROM read_netcdf('*.nc') WHERE station = '17'") == 1


def test_attributes_widen_too(query, tmp_path):
    write_value(tmp_path / "a.nc", 1, version=np.int16(2), flags=np.int8(1))
    write_value(tmp_path / "b.nc", 2, version=2.5, flags=np.array([2, 300], "i2"))
    rows = query.tuples("""SELECT "v.version", "v.flags" FROM read_netcdf('*.nc') ORDER BY v""")
    assert rows == [(2, [1]), (2.5, [2, 300])]


def test_a_collection_is_the_union_of_its_files(query, tmp_path):
    rng = np.random.default_rng(7)
    names = [f"{index}.nc" for index in range(12)]
    for name in names:
        shape = rng.integers(1, 6, 2)
        columns = {
            column: var("cast level", rng.integers(0, 9, shape), rng.choice(["i1", "u2", "i4", "f8"]), _FillValue=3)
            for column in rng.choice(list("abcde"), 3, replace=False)
        }
        write_netcdf(tmp_path / name, {"run": name}, **columns)
    columns = 'SELECT a, b, c, d, e, ".run" FROM'
    union = " UNION ALL BY NAME ".join(f"FROM read_netcdf('{name}')" for name in names)
    expected, *collections = query.each(
        f"{columns} {source} ORDER BY ALL"
        for source in (f"({union})", "read_netcdf('*.nc')", f"read_netcdf({names[::-1]})")
    )
    assert len(expected) > len(names)
    assert collections == [expected, expected]


@pytest.fixture
def described(tmp_path):
    write_netcdf(
        tmp_path / "a.nc",
        time=var("time", [0, 1, 2], "i4", units="days since 2000-01-01"),
        temp=var("time", [2, -9, 6], "i2", _FillValue=-9, scale_factor=0.5),
        flag=var("time", [1, 1, 4], "u1"),
        depth=var("depth", [5], "f4"),
    )


@pytest.mark.usefixtures("described")
def test_the_schema_function_uses_arrow_names_and_the_same_arguments(query):
    schema = query("FROM read_netcdf_schema('a.nc')")
    assert list(schema[0]) == ["column_name", "data_type", "nullable"]
    assert [row["column_name"] for row in schema] == list(query("FROM read_netcdf('a.nc')")[0])
    types = {row["column_name"]: row["data_type"] for row in schema}
    assert (types["temp"], types["flag"], types["time.units"]) == ("Float64", "UInt8", "Utf8")
    assert types["time"].startswith("Timestamp(")
    assert query.each(
        [
            "SELECT column_name, data_type FROM read_netcdf_schema('a.nc', ['depth'])",
            "SELECT data_type FROM read_netcdf_schema(['*.nc'], decode => false) WHERE column_name = 'temp'",
        ]
    ) == [[("depth", "Float32")], [("Int16",)]]


@pytest.mark.usefixtures("described")
def test_describe_and_limit_0_show_the_columns(query):
    types = query.types("SELECT * FROM read_netcdf('a.nc')")
    assert (types["time"], types["temp"], types["flag"]) == ("TIMESTAMP", "DOUBLE", "UTINYINT")
    assert query.csv("SELECT * FROM read_netcdf('a.nc') LIMIT 0").splitlines() == [",".join(types)]


@pytest.mark.usefixtures("described")
def test_summarize(query):
    summary = {row["column_name"]: row for row in query("SUMMARIZE SELECT * FROM read_netcdf('a.nc')")}
    assert [float(summary["temp"][key]) for key in ("min", "max", "avg")] == [1, 3, 2]
    assert float(summary["temp"]["null_percentage"]) == pytest.approx(100 / 3, abs=0.01)
    assert summary["time"]["max"] == "2000-01-03 00:00:00"


@pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_more_files_than_descriptors(query, tmp_path, format):
    write_netcdf(tmp_path / "0.nc", format=format, v=var("i", np.ones(50_000), "i4"))
    for index in range(1, 300):
        os.link(tmp_path / "0.nc", tmp_path / f"{index}.nc")
    result = query.succeed(
        "SELECT count(DISTINCT _file), sum(v) FROM read_netcdf('*.nc')",
        *("--format", "csv", "--threads", 4),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
    )
    assert result.stdout.splitlines()[1] == "300,15000000"
