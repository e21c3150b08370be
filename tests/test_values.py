"""Stored numbers to values: fills, packing, _Unsigned and valid ranges."""

import netCDF4
import numpy as np
import pytest
import xarray

from small_files import var, write_netcdf

SQL_TYPES = {
    "i1": "TINYINT",
    "u1": "UTINYINT",
    "i2": "SMALLINT",
    "u2": "USMALLINT",
    "i4": "INTEGER",
    "u4": "UINTEGER",
    "i8": "BIGINT",
    "u8": "UBIGINT",
    "f4": "FLOAT",
    "f8": "DOUBLE",
}
NAN, INF = float("nan"), float("inf")


def values(query, options=""):
    return query.column(f"SELECT v FROM read_netcdf('a.nc'{options}) ORDER BY i")


def read_back(query, variable, options=""):
    """The SQL type and the values of `variable`, alone in a file."""
    write_netcdf(query.root / "a.nc", v=variable)
    return query.types(f"FROM read_netcdf('a.nc'{options})")["v"], values(query, options)


@pytest.mark.parametrize("dtype", SQL_TYPES)
def test_every_type_keeps_its_values_and_masks_its_fill(query, dtype):
    low, high = (-1.5, 2.25) if dtype[0] == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    variable = var("i", [low, 7, 1, high], dtype, _FillValue=7)
    assert read_back(query, variable) == (SQL_TYPES[dtype], [low, None, 1, high])


@pytest.mark.parametrize("dtype", SQL_TYPES)
def test_the_default_fill_is_null_without_a_fill_value_but_not_for_bytes(query, tmp_path, dtype):
    stored = [netCDF4.default_fillvals[dtype], 1]
    write_netcdf(tmp_path / "a.nc", bare=var("i", stored, dtype), filled=var("i", stored, dtype, _FillValue=7))
    rows = query.tuples("SELECT bare IS NULL, filled IS NULL FROM read_netcdf('a.nc') ORDER BY i")
    assert rows == [(dtype[1] != "1", False), (False, False)]


DECODED = {
    "missing_value": (var("i", [1, -9, 3], "i2", missing_value=np.int16(-9)), "SMALLINT", [1, None, 3]),
    "a list of missing values and a fill": (
        var("i", [-7, -8, -9, 3], "i4", _FillValue=-7, missing_value=np.array([-8, -9], "i4")),
        "INTEGER",
        [None, None, None, 3],
    ),
    "the default fill beside a missing_value": (
        var("i", [-32767, -9, 3], "i2", missing_value=np.int16(-9)),
        "SMALLINT",
        [None, None, 3],
    ),
    "a double missing_value on floats": (var("i", [1e20, 2], "f4", missing_value=1e20), "FLOAT", [None, 2]),
    "a whole double missing_value on integers": (var("i", [-99, 2], "i2", missing_value=-99.0), "SMALLINT", [None, 2]),
    "missing values that the type cannot hold": (
        var("i", [2, 4464, 32767, 0], "i2", missing_value=np.array([2.5, 70000, NAN])),
        "SMALLINT",
        [2, 4464, 32767, 0],
    ),
    "a fill beyond the precision of a double": (
        var("i", [2**60, 2**60 + 1], "i8", _FillValue=2**60 + 1),
        "BIGINT",
        [2**60, None],
    ),
    "NaN": (var("i", [NAN, 1, -NAN], "f4"), "FLOAT", [None, 1, None]),
    "NaN beside a fill": (var("i", [NAN, 1, -9], "f8", _FillValue=-9), "DOUBLE", [None, 1, None]),
    "a fill of NaN": (var("i", [NAN, 0], "f8", _FillValue=NAN), "DOUBLE", [None, 0]),
    "a scale alone": (var("i", [3, -4], "i2", scale_factor=np.float32(0.5)), "DOUBLE", [1.5, -2]),
    "an offset alone": (var("i", [3, -4], "i1", add_offset=np.int32(1000)), "DOUBLE", [1003, 996]),
    "packed floats": (var("i", [1.5, NAN], "f4", scale_factor=2.0, add_offset=1.0), "DOUBLE", [4, None]),
    "fills compared before unpacking": (
        var("i", [10, 5, 20], "i2", _FillValue=10, scale_factor=2.0),
        "DOUBLE",
        [None, 10, 40],
    ),
    "unsigned bytes": (var("i", [1, -128, -1], "i1", _Unsigned="true"), "UTINYINT", [1, 128, 255]),
    "unsigned fills": (
        var("i", [-1, -2, -3], "i2", _Unsigned="true", _FillValue=-1, missing_value=np.int16(-2)),
        "USMALLINT",
        [None, None, 65533],
    ),
    "unsigned and packed": (
        var("i", [-1, -2, 4], "i1", _Unsigned="true", _FillValue=-1, scale_factor=0.5, add_offset=1.0),
        "DOUBLE",
        [None, 128, 3],
    ),
    "not unsigned": (var("i", [-1], "i4", _Unsigned="false"), "INTEGER", [-1]),
}


@pytest.mark.parametrize(("variable", "sql_type", "expected"), DECODED.values(), ids=DECODED)
def test_decoding(query, variable, sql_type, expected):
    assert read_back(query, variable) == (sql_type, expected)


def test_infinities_are_values(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", v=var("i", [INF, -INF], "f4"))
    assert query.column("SELECT v::VARCHAR FROM read_netcdf('a.nc') ORDER BY i") == ["inf", "-inf"]


def test_unpacking_is_in_double_even_with_float_attributes(query):
    raw, scale, offset = np.arange(-32000, 32000, 97), np.float32(0.01), np.float32(273.15)
    expected = raw * float(scale) + float(offset)
    assert read_back(query, var("i", raw, "i2", scale_factor=scale, add_offset=offset)) == ("DOUBLE", expected.tolist())


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4"])
def test_values_packed_by_xarray_read_as_xarray_reads_them(query, tmp_path, dtype):
    rng = np.random.default_rng(1)
    field = np.where(rng.random(5003) < 0.3, NAN, rng.uniform(271, 303, 5003))
    packing = {"dtype": dtype, "scale_factor": 0.3, "add_offset": 270.1, "_FillValue": 127, "zlib": True}
    xarray.Dataset({"v": ("i", field)}).to_netcdf(tmp_path / "a.nc", encoding={"v": packing})
    expected = xarray.load_dataset(tmp_path / "a.nc")["v"].values
    np.testing.assert_array_equal(np.array(values(query), float), expected)


def test_sums_of_floats_accumulate_in_double(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", v=var("i", [2**24] + [1] * 1000, "f4"))
    assert query.value("SELECT sum(v) FROM read_netcdf('a.nc')") == 2**24 + 1000


VALID_RANGES = {
    "valid_range": ({"valid_range": np.array([0, 10], "i2")}, [None, 0, 10, None]),
    "valid_min": ({"valid_min": np.int16(0)}, [None, 0, 10, 11]),
    "valid_max": ({"valid_max": np.int16(10)}, [-1, 0, 10, None]),
    "in stored units": ({"valid_range": np.array([0, 10], "i2"), "scale_factor": 2.0}, [None, 0, 20, None]),
    "unsigned": ({"valid_range": np.array([10, -2], "i2"), "_Unsigned": "true"}, [None, None, 10, 11]),
}


@pytest.mark.parametrize(("attributes", "expected"), VALID_RANGES.values(), ids=VALID_RANGES)
def test_a_valid_range_masks_only_on_request(query, tmp_path, attributes, expected):
    write_netcdf(tmp_path / "a.nc", v=var("i", [-1, 0, 10, 11], "i2", **attributes))
    assert None not in values(query)
    assert values(query, ", valid_range => true") == expected


def test_stated_ranges_never_prune(query, tmp_path):
    stated = {"valid_range": [0.0, 1.0], "actual_range": [0.0, 1.0]}
    write_netcdf(tmp_path / "a.nc", x=var("x", [0.0, 50], **stated), v=var("x", [0.0, 99], **stated))
    assert query.tuples("SELECT x, v FROM read_netcdf('a.nc') WHERE x > 10 AND v > 10") == [(50, 99)]


STORED = {
    "packed": var("i", [-9, 3], "i2", _FillValue=-9, scale_factor=0.5, add_offset=1.0),
    "unsigned": var("i", [-1, 3], "i1", _Unsigned="true"),
    "default fill": var("i", [-32767, 3], "i2"),
    "time": var("i", [0, 3], "i4", units="days since 2000-01-01"),
}


@pytest.mark.parametrize("variable", STORED.values(), ids=STORED)
def test_decode_false_gives_the_stored_values(query, variable):
    expected = SQL_TYPES[variable.values.dtype.str[1:]], variable.values.tolist()
    assert read_back(query, variable, ", decode => false") == expected


def test_decode_false_keeps_nan(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", v=var("i", [NAN, 1], "f4"))
    assert query.column("SELECT isnan(v) FROM read_netcdf('a.nc', decode => false) ORDER BY i") == [True, False]


def test_each_file_is_decoded_by_its_own_attributes(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", v=var("i", [1, 2], "i2", _FillValue=1, scale_factor=0.5))
    write_netcdf(tmp_path / "b.nc", v=var("i", [1, 2], "i2", _FillValue=2, scale_factor=4.0, add_offset=100.0))
    write_netcdf(tmp_path / "c.nc", v=var("i", [1, 2], "f4"))
    assert query.column("SELECT v FROM read_netcdf('*.nc') ORDER BY _file, i") == [None, 1, 104, None, 1, 2]


def test_coordinates_and_scalars_are_decoded_too(query, tmp_path):
    write_netcdf(
        tmp_path / "a.nc",
        x=var("x", [10, -9, 30], "i2", _FillValue=-9, scale_factor=0.5),
        v=var("x", [1, 2, 3], "i4"),
        packed=var("", 3, "i2", add_offset=0.5),
        absent=var("", -9, "i4", _FillValue=-9),
    )
    rows = query.tuples("SELECT x, packed, absent FROM read_netcdf('a.nc') WHERE x IS NULL OR x > 12 ORDER BY v")
    assert rows == [(None, 3.5, None), (15, 3.5, None)]


def test_a_scale_that_is_not_a_number_is_never_ignored_silently(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", salinity=var("i", [1], "i2", scale_factor="tiny"))
    complaint = query.run("SELECT * FROM read_netcdf('a.nc')").stderr
    for word in ("a.nc", "salinity", "scale_factor"):
        assert word in complaint
