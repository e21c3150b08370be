"""Results as files, read back by the tools that scientists use."""

import resource
import signal

import geopandas
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xarray as xr

from small_files import var, write_netcdf

SST = np.ma.masked_less(np.random.default_rng(0).normal(290, 5, (3, 4, 5)).astype("f4"), 285)
GRID = "SELECT time, lat, lon, sst FROM 'in.nc'"


@pytest.fixture
def source(tmp_path):
    def write(calendar="standard"):
        write_netcdf(
            tmp_path / "in.nc",
            time=var("time", [0, 59, 60.5], units="days since 2001-01-01", calendar=calendar),
            lat=var("lat", [-10.0, 0, 10, 20], units="degrees_north", standard_name="latitude"),
            lon=var("lon", [1.0, 2, 3, 4, 5], units="degrees_east", standard_name="longitude"),
            sst=var("time lat lon", SST.filled(-9), units="K", standard_name="sea_surface_temperature", _FillValue=-9),
        )
        return load(tmp_path / "in.nc")

    return write


def load(path):
    if path.suffix == ".zarr":
        return xr.open_zarr(path, chunks=None, consolidated=False).load()
    return xr.load_dataset(path, engine="netcdf4")


@pytest.fixture(params=["out.nc", "out.h5", "out.zarr"])
def arrays(request):
    return request.param


@pytest.mark.parametrize("calendar", ["standard", "360_day", "noleap", "julian"])
def test_a_grid_comes_back_as_it_was(query, tmp_path, source, arrays, calendar):
    original = source(calendar)
    query.succeed(f"{GRID} ORDER BY hash(sst, lat)", "-o", arrays, "--dimensions", "time,lat,lon")
    copy = load(tmp_path / arrays)
    xr.testing.assert_equal(copy, original)
    assert copy.sst.attrs == original.sst.attrs
    assert copy.sst.dtype == "f4"
    assert GRID in copy.history


def test_rows_lie_along_one_dimension_in_order(query, tmp_path, arrays):
    count = 2_500_000
    sql = f"SELECT n, CASE WHEN n % 7 > 0 THEN n::INT END AS holes, n % 2 = 0 AS even FROM range({count}) t(n)"
    query.succeed(sql, "-o", arrays, "--memory-limit", "150MB")
    copy, n = load(tmp_path / arrays), np.arange(count)
    np.testing.assert_array_equal(copy.n, n)
    np.testing.assert_array_equal(copy.holes, np.where(n % 7 > 0, n, np.nan))
    np.testing.assert_array_equal(copy.even, n % 2 == 0)


@pytest.mark.parametrize("order", ["n", "n DESC", "hash(n)"])
def test_a_large_grid_with_gaps_in_any_order(query, tmp_path, order):
    sql = "SELECT n // 1500 AS y, n % 1500 AS x, n::DOUBLE AS v FROM range(3000000) t(n)"
    sql += f" WHERE n % 11 > 0 ORDER BY {order}"
    query.succeed(f"COPY ({sql}) TO 'out.nc' (FORMAT netcdf, DIMENSIONS ['y', 'x'])")
    n = np.arange(3_000_000).reshape(-1, 1500)
    np.testing.assert_array_equal(load(tmp_path / "out.nc").v, np.where(n % 11 > 0, n, np.nan))


def test_no_value_is_mistaken_for_fill(query, tmp_path, arrays):
    values = "((-128)::TINYINT, -2147483647, 'é'), (127, 1, ''), (-127, 2, repeat('x', 500)), (NULL, 3, 'a')"
    query.succeed(f"FROM (VALUES {values}) t(tiny, whole, text)", "-o", arrays)
    expected = [(-128, -2147483647), (127, 1), (-127, 2), (None, 3)]
    assert query.tuples(f"SELECT tiny, whole FROM '{arrays}'") == expected
    copy = load(tmp_path / arrays)
    np.testing.assert_array_equal(copy.tiny, [-128, 127, -127, np.nan])
    assert list(copy.text.values) == ["é", "", "x" * 500, "a"]


def test_an_empty_result_keeps_its_columns(query, tmp_path, source, arrays):
    source()
    query.succeed(f"{GRID} WHERE sst > 999", "-o", arrays)
    assert load(tmp_path / arrays).sst.shape == (0,)


def test_h5py_reads_text_and_units(query, tmp_path, source):
    source()
    query.succeed("SELECT sst, 'name' || lon::INT AS name FROM 'in.nc' ORDER BY time, lat, lon", "-o", "out.h5")
    with h5py.File(tmp_path / "out.h5") as file:
        np.testing.assert_array_equal(file["sst"], SST.filled(np.nan).ravel())
        assert file["sst"].attrs["units"] == b"K"
        assert file["name"].asstr()[1] == "name2"


def test_units_follow_only_unchanged_columns(query, tmp_path, source):
    source()
    sql = "WITH a AS (FROM 'in.nc' WHERE lat > 0) SELECT sst AS renamed, sst - 273.15 AS celsius"
    sql += " FROM a ORDER BY 1 LIMIT 9"
    query.succeed(sql, "-o", "out.nc")
    copy = load(tmp_path / "out.nc")
    assert (copy.renamed.units, copy.celsius.attrs) == ("K", {})
    query.succeed("SELECT sst FROM 'in.nc' UNION ALL SELECT lat FROM 'in.nc'", "-o", "out.nc")
    assert load(tmp_path / "out.nc").sst.attrs == {}


def test_attribute_columns_become_attributes_again(query, tmp_path, source):
    original = source()
    query.succeed("FROM 'in.nc'", "-o", "out.nc", "--dimensions", "time,lat,lon")
    xr.testing.assert_equal(load(tmp_path / "out.nc"), original)


@pytest.mark.parametrize("name", ["out.parquet", "out.arrow", "out.arrows"])
def test_pyarrow_reads_values_units_and_history(query, tmp_path, source, name):
    source()
    query.succeed(f"{GRID} ORDER BY time, lat, lon", "-o", name)
    readers = {"parquet": pq.read_table, "arrow": lambda path: pa.ipc.open_file(path).read_all()}
    table = readers.get(name[4:], lambda path: pa.ipc.open_stream(path).read_all())(tmp_path / name)
    assert table["sst"].to_pylist() == SST.ravel().tolist()
    assert table.field("sst").metadata[b"units"] == b"K"
    assert GRID in table.schema.metadata[b"history"].decode()


def test_geoparquet_makes_points_of_positions(query, tmp_path, source):
    source()
    query.succeed(GRID, "-o", "out.geoparquet")
    frame = geopandas.read_parquet(tmp_path / "out.geoparquet")
    assert (list(frame.geometry.x), list(frame.geometry.y)) == (list(frame.lon), list(frame.lat))
    assert frame.crs == "OGC:CRS84"
    assert "LONGITUDE_COLUMN" in query.error("SELECT 1 AS n", "-o", "out.geoparquet")


def test_odv_comes_back_with_its_units(query, source):
    source()
    query.succeed(
        "COPY (SELECT time, lat, lon, 5.5 AS depth, sst, 'a;b' AS note FROM 'in.nc') TO 'out.txt' STORED AS ODV"
    )
    back = 'SELECT "yyyy-mm-ddThh:mm:ss.sss"::TIMESTAMP, "Latitude", "Longitude", sst FROM read_odv_ascii(\'out.txt\')'
    expected = "SELECT time::TIMESTAMP AS t, lat, lon, sst FROM 'in.nc'"
    assert query.tuples(f"{back} ORDER BY ALL") == query.tuples(f"{expected} ORDER BY ALL")
    assert query.tuples("SELECT DISTINCT \"sst.units\", note FROM read_odv_ascii('out.txt')") == [("K", "a;b")]


def test_partitions_and_options_in_the_originals_spelling(query, tmp_path):
    rows = "(SELECT n % 2 AS part, n FROM range(4) t(n))"
    query.succeed(f"COPY {rows} TO 'parts' STORED AS NETCDF PARTITIONED BY (part)")
    assert query.tuples("SELECT part, n FROM read_netcdf('parts') ORDER BY n") == [(0, 0), (1, 1), (0, 2), (1, 3)]
    query.succeed(f"COPY {rows} TO 'a.csv' STORED AS CSV OPTIONS ('format.delimiter' ';')")
    assert (tmp_path / "a.csv").read_text().startswith("part;n\n0;0\n")


def test_duplicate_cells_and_null_coordinates_are_refused(query, tmp_path, arrays):
    message = query.error("FROM (VALUES (1, 2, 3), (1, 2, 4)) t(y, x, v)", "-o", arrays, "--dimensions", "y,x")
    assert "y = 1, x = 2" in message
    assert "NULL" in query.error("SELECT NULL::INT AS x, 1 AS v", "-o", arrays, "--dimensions", "x")
    assert not list(tmp_path.iterdir())


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("name", ["a.nc", "a.zarr", "a.parquet", "a.csv", "a.arrow", "a.txt"])
def test_a_failed_write_leaves_everything_as_it_was(query, tmp_path, name):
    def rows(value):
        return f"SELECT 1 AS lon, 2 AS lat, {value} AS depth FROM range(1000000) t(n)"

    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    query.succeed(rows(3) + " LIMIT 2", "-o", name)
    before = contents(tmp_path)
    assert "late" in query.error(rows("CASE WHEN n < 900000 THEN n ELSE error('late') END"), "-o", name)
    assert contents(tmp_path) == before
    result = query.run(rows("random()"), "-o", name, preexec_fn=fill_the_disk)
    assert (result.returncode, name in result.stderr) == (1, True), result.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["a.nc", "a.zarr", "a.parquet", "a.csv"])
def test_a_file_can_be_replaced_by_a_query_of_itself(query, name):
    query.succeed("FROM range(10) t(n)", "-o", name)
    query.succeed(f"SELECT n * 2 AS m FROM '{name}'", "-o", name)
    assert query.value(f"SELECT sum(m) FROM '{name}'") == 90


def test_zarr_replaces_no_other_folder(query, tmp_path):
    (tmp_path / "a.zarr").mkdir()
    (tmp_path / "a.zarr/thesis.tex").write_text("years of work")
    assert "not replaced" in query.error("SELECT 1 AS n", "-o", "a.zarr")
    assert (tmp_path / "a.zarr/thesis.tex").exists()
