"""Unlike units, unreadable files, partition folders and listings."""

import numpy as np
import pytest

from small_files import var, write_netcdf
from test_scan import scan_counts

ALL = "read_netcdf('*.nc')"


def write_units(folder, *units):
    for i, unit in enumerate(units):
        write_netcdf(folder / f"{i}.nc", v=var("x", [100.0], units=unit), other=var("x", [i], "i4"))


@pytest.mark.parametrize(
    "units",
    [("K", "degC"), ("Pa", "hPa"), ("m", "s"), ("degrees", "radians"), ("degrees C", "Kelvin"), ("m", "?", "km")],
)
def test_really_different_units_are_refused_when_used(query, tmp_path, units):
    write_units(tmp_path, *units)
    for sql in (f"SELECT avg(v) FROM {ALL}", f"SELECT other FROM {ALL} WHERE v > 0"):
        message = query.error(sql)
        assert "0.nc" in message
        assert f"{len(units) - 1}.nc" in message
    assert query.value(f"SELECT count(other) FROM {ALL}") == len(units)
    assert query.tuples(f'SELECT "v.units", avg(v) FROM {ALL} GROUP BY 1') == [(unit, 100) for unit in units]
    assert query.value(f"""SELECT avg(v) FROM {ALL} WHERE "v.units" = '{units[0]}'""") == 100


@pytest.mark.parametrize(
    "units",
    [
        ("degC", "degree_Celsius", "Celsius", "degrees C", "deg C", "°C"),
        ("K", "kelvin", "Kelvin"),
        ("m s-1", "m/s", "meter/second"),
        ("hPa", "mbar", "mb", "millibars"),
        ("decibar", "dbar"),
        ("psu", "PSU", "1e-3", "1", "g/kg"),
        ("degrees_north", "degree_north", "degrees"),
    ],
)
def test_spellings_of_one_unit_merge_silently(query, tmp_path, units):
    write_units(tmp_path, *units)
    assert query.notices(f"SELECT avg(v) FROM {ALL}") == []


def test_units_that_cannot_be_compared_give_a_notice(query, tmp_path):
    write_units(tmp_path, "furlongs per whatsit", "m")
    (notice,) = query.notices(f"SELECT avg(v) FROM {ALL}")
    assert "whatsit" in notice


def test_units_converts_each_file(query, tmp_path):
    write_netcdf(tmp_path / "0.nc", v=var("x", [1000, -1], "i2", units="K", scale_factor=0.3, _FillValue=-1))
    write_netcdf(tmp_path / "1.nc", v=var("x", [20], "f4", units="degrees C"))
    write_netcdf(tmp_path / "2.nc", v=var("x", [212], "i4", units="degF"))
    converted = "read_netcdf('*.nc', units => {'v': 'degC'})"
    assert query.column(f"SELECT v FROM {converted}") == pytest.approx([26.85, None, 20, 100])
    assert query.column(f'SELECT DISTINCT "v.units" FROM {converted}') == ["degC"]
    for _ in range(2):
        assert query.value(f"SELECT count(*) FROM {converted} WHERE v BETWEEN 25 AND 30") == 1
    assert "0.nc" in query.error("SELECT v FROM read_netcdf('*.nc', units => {'v': 'm'})")
    assert "'w'" in query.error("SELECT v FROM read_netcdf('*.nc', units => {'w': 'm'})")


def test_on_error_skips_what_fails_before_its_first_row(query, tmp_path):
    values = np.random.default_rng(0).random(5000)
    for name in "abcd":
        write_netcdf(tmp_path / f"{name}.nc", v=var("x", values, "f8", (5000,)))
    (tmp_path / "b.nc").write_text("<html>")
    with (tmp_path / "c.nc").open("r+b") as file:
        file.seek(-2000, 2)
        file.write(bytes(1000))
    assert "b.nc" in query.error(f"SELECT count(v) FROM {ALL}")
    skipping = "read_netcdf('*.nc', on_error => 'skip')"
    for sql in (f"SELECT count(v) FROM {skipping}", f"SELECT count(DISTINCT (v, _file)) FROM {skipping} WHERE v >= 0"):
        assert query.value(sql) == 10_000
        assert [name in "".join(query.notices(sql)) for name in ("a.nc", "b.nc", "c.nc")] == [False, True, True]
    assert "b.nc" in query.error("FROM read_netcdf('b.nc', on_error => 'skip')")
    assert "'skip'" in query.error("FROM read_netcdf('a.nc', on_error => 'ignore')")


@pytest.fixture
def partitions(tmp_path):
    folders = ["year=2023/site=a%20b", "year=2024/site=a%20b", "year=2024/site=07", "year=__HIVE_DEFAULT_PARTITION__"]
    for i, folder in enumerate(folders):
        write_netcdf(tmp_path / "data" / folder / "part.nc", v=var("x", [i], "i4"))


@pytest.mark.usefixtures("partitions")
def test_hive_folders_are_columns(query):
    assert query.types("FROM read_netcdf('data')") == {"v": "INTEGER", "year": "BIGINT", "site": "VARCHAR"}
    rows = [(0, 2023, "a b"), (1, 2024, "a b"), (2, 2024, "07"), (3, None, None)]
    assert query.tuples("FROM read_netcdf('data') ORDER BY v") == rows
    assert query.tuples("SELECT year, sum(v) FROM read_netcdf('data') GROUP BY 1 ORDER BY 1")[:2] == [
        (2023, 0),
        (2024, 3),
    ]


@pytest.mark.usefixtures("partitions")
def test_a_query_does_not_depend_on_the_partitions_that_it_leaves_out(query, tmp_path):
    (tmp_path / "data/year=2023/broken.nc").write_text("not netCDF")
    sql = "SELECT sum(v) FROM read_netcdf('data') WHERE year % 2 = 0"
    assert query.value(sql) == 3
    assert scan_counts(query, sql)["Files"] == (2, 3)
    for sql in ("SELECT count(*) FROM read_netcdf('data')", "FROM read_netcdf_schema('data')"):
        assert "broken.nc" in query.error(sql)


def test_list_datasets(query, tmp_path):
    for name in ("b.nc", "deep/er/a.h5", "deep/c.TIF", "deep/notes.md", ".hidden/d.nc", "e.zarr/zarr.json"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text('{"zarr_format": 3, "node_type": "group"}')
    listed = [("b.nc", "netcdf"), ("deep/c.TIF", "tiff"), ("deep/er/a.h5", "hdf5"), ("e.zarr/zarr.json", "zarr")]
    assert query.tuples("SELECT file_name, file_format FROM list_datasets()") == listed
    assert query.tuples("SELECT file_name, size FROM list_datasets('deep/*')") == [
        (name, 40) for name, _ in listed[1:3]
    ]
    assert query.column("SELECT file_name FROM list_datasets(NULL, 1, 2)") == [name for name, _ in listed[1:3]]
    assert query("FROM list_datasets('*.grib')") == []
    (tmp_path / "a.parquet").touch()
    assert query.value("SELECT file_format FROM list_datasets('a.*')") == "parquet"


def test_a_large_folder_is_listed_in_order(query, tmp_path):
    names = sorted(f"{folder}{i}.nc" for i in range(1300) for folder in ("", "a/", "a/b/"))
    (tmp_path / "a/b").mkdir(parents=True)
    for name in names:
        (tmp_path / name).touch()
    assert query.column("SELECT file_name FROM list_datasets('**/*.nc')", "--threads", 4) == names
