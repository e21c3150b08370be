"""The Python module, in one process with the libraries that it must live with."""

import datetime as dt
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import duckdb
import h5py
import netCDF4
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from jupyter_client.manager import run_kernel

import beacon
from beacon_cli import PROJECT_ROOT
from servers import ENDLESS, FAILS_LATE, make_certificate
from small_files import var, write_netcdf
from tools.server_process import ADMIN

EXAMPLES = PROJECT_ROOT / "examples"
VALUES = [
    1,
    -(2**63),
    0.1,
    "it's; --",
    "",
    b"\x00\xff'",
    True,
    None,
    Decimal("1.25"),
    dt.date(2024, 2, 29),
    dt.datetime(2024, 1, 1, 1, 2, 3, 4),
    [1, None],
]


@pytest.fixture
def con(query, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", query.environment["XDG_CACHE_HOME"])
    with beacon.connect(root=EXAMPLES) as connection:
        yield connection


def test_every_form_of_a_result_has_the_values_of_xarray(con):
    sql = "SELECT time, lat, lon, sst FROM read_netcdf('sst/') WHERE month(time) <= ? ORDER BY time, lat, lon"
    expected = xr.open_mfdataset(sorted(EXAMPLES.glob("sst/2024/*.nc"))[:3]).sst.load()
    frame = expected.to_dataframe().reset_index()
    result = con.sql(sql, [3])
    pd.testing.assert_frame_equal(result.df(), frame, check_dtype=False)
    for table in [result.arrow(), result.pl().to_arrow(), result.batches().read_all(), pa.table(result)]:
        np.testing.assert_allclose(table["sst"].to_numpy(), frame.sst, rtol=1e-6)
    assert pl.DataFrame(result).height == len(result.fetchall()) == len(frame)
    assert duckdb.sql("SELECT count(sst) FROM result").fetchall() == [(frame.sst.count(),)]
    grid = result.to_xarray(["time", "lat", "lon"])
    xr.testing.assert_allclose(grid.sst, expected)
    assert grid.sst.units == expected.units


def test_xarray_gets_a_model_calendar(con):
    expected = xr.load_dataset(EXAMPLES / "model/tas_360day.nc").tas
    grid = con.sql("SELECT time, lat, lon, tas FROM 'model/tas_360day.nc'").to_xarray(expected.dims)
    assert grid.time.dt.calendar == "360_day"
    xr.testing.assert_allclose(grid.tas, expected)


def test_a_data_frame_keeps_types_and_nulls(con):
    columns = """range AS n, nullif(range + 9007199254740992, 9007199254740993) AS big,
                 nullif(range % 7, 0)::FLOAT AS f,
                 if(range % 5 = 0, NULL, make_timestamp(range)) AS t, nullif(range % 3, 0) = 1 AS b,
                 range::VARCHAR AS s,
                 range::DECIMAL(12, 2) AS d, DATE '2024-01-01' AS day, [range] AS n"""
    result = con.sql(f"SELECT {columns} FROM range(700_000)")
    frame, table = result.df(), result.arrow()
    assert list(map(str, frame.dtypes))[:5] == ["int64", "Int64", "float32", "datetime64[us]", "boolean"]
    for name in ["big", "f", "t", "b", "s"]:
        assert pa.chunked_array([pa.array(frame[name], from_pandas=True)]).cast(table[name].type) == table[name]
    assert (frame.d.iloc[-1], frame.day.iloc[0], frame.iloc[2, -1].tolist()) == (699_999, pd.Timestamp(2024, 1, 1), [2])
    frame.loc[0, "f"] = 1
    assert con.sql(f"SELECT {columns} FROM range(0)").df().shape == (0, 9)


def test_results_outlive_later_statements(con):
    con.sql("CREATE TABLE t AS FROM range(3_000_000)")
    small, large = con.sql("SELECT sum(range) FROM t"), con.sql("FROM t")
    con.sql("BEGIN; INSERT INTO t VALUES (1)")
    assert small.fetchall() == small.fetchall() == [(sum(range(3_000_000)),)]
    assert (large.fetchone(), large.fetchmany(2)) == ((0,), [(1,), (2,)])
    con.commit()
    with pytest.raises(beacon.InterfaceError, match="before its last row"):
        large.fetchall()
    assert len(large.df()) == 3_000_001
    returned = con.sql("INSERT INTO t FROM range(1_000_000) RETURNING *")
    assert len(returned.df()) == len(returned.df()) == 1_000_000
    assert con.sql("SELECT count(*) FROM t").fetchone() == (4_000_001,)


def test_frames_are_queried_where_they_lie(con):
    frame = pd.DataFrame(
        {"T": np.arange(500_000), "t": np.arange(500_000) / 2, "name": pd.Categorical(["a", None] * 250_000)}
    )
    for name, given in {'it\'s "a"': frame, "polars": pl.from_pandas(frame), "table": pa.table(frame)}.items():
        con.register(name, given)
        view = '"' + name.replace('"', '""') + '"'
        assert con.sql(f"SELECT count(*), count(name), max(T), max(t) FROM {view}").fetchone() == (
            500_000,
            250_000,
            499_999,
            249_999.5,
        )
        assert con.sql(f"SELECT T FROM {view}").df()["T"].equals(frame["T"])
    con.register("polars", pd.DataFrame({"n": [1]}, pd.Index([37.5], name="lat")))
    assert (
        con.sql(
            "SELECT count(*) FROM polars a JOIN polars USING (n) JOIN 'sst/2024/*01.nc' s ON s.lat = a.lat"
        ).fetchone()[0]
        > 0
    )
    con.unregister("polars")
    with pytest.raises(beacon.ProgrammingError):
        con.sql("FROM polars")


@pytest.mark.parametrize("kind", ["embedded", "http", "flight"])
def test_db_api_and_parameters(con, serve, kind):
    if kind != "embedded":
        server = serve(root=EXAMPLES)
        con = beacon.connect(server.url if kind == "http" else server.flight_url, username=ADMIN[0], password=ADMIN[1])
    assert con.sql(f"SELECT {', '.join('?' * len(VALUES))}", VALUES).fetchall() == [tuple(VALUES)]
    assert con.sql("SELECT $b - $a -- a comment", {"a": 1, "b": np.int32(3)}).fetchone() == (2,)
    assert con.sql(
        "SELECT count(DISTINCT time) FROM read_netcdf(?) WHERE time > ?", ["sst/", "2024-07-01"]
    ).fetchone() == (6,)
    with con.cursor() as cursor:
        cursor.execute("CREATE TABLE t (id INT PRIMARY KEY, name TEXT)")
        assert cursor.description is None
        cursor.executemany("INSERT INTO t VALUES (?, ?)", [(1, "a"), (2, None), (3, "c")])
        assert cursor.rowcount == (3 if kind == "embedded" else -1)
        with pytest.raises(beacon.IntegrityError if kind == "embedded" else beacon.DatabaseError):
            cursor.executemany("INSERT INTO t VALUES (?, ?)", [(4, "d"), (1, "again")])
        cursor.execute("FROM t ORDER BY id")
        assert [column[:2] for column in cursor.description] == [("id", beacon.NUMBER), ("name", beacon.STRING)]
        assert con.execute("SELECT 1").fetchall() == [(1,)]
        assert (cursor.fetchone(), cursor.fetchmany(), cursor.fetchall(), cursor.fetchone()) == (
            (1, "a"),
            [(2, None)],
            [(3, "c")],
            None,
        )
    with pytest.warns(UserWarning, match="SQLAlchemy"):
        assert pd.read_sql("FROM t", con).shape == (3, 2)
    assert con.sql("FROM t").to_xarray("id").name.to_numpy()[2] == "c"
    con.close()
    with pytest.raises(beacon.InterfaceError):
        con.sql("SELECT 1")


def test_a_server_over_tls_refuses_a_wrong_login(serve, tmp_path):
    certificate, key = make_certificate(tmp_path)
    url = serve("--tls-cert", certificate, "--tls-key", key).url
    assert beacon.connect(url, username=ADMIN[0], password=ADMIN[1], tls_ca=certificate).sql("SELECT 1").fetchone() == (
        1,
    )
    with pytest.raises(beacon.OperationalError):
        beacon.connect(url, username=ADMIN[0], password="wrong", tls_ca=certificate).sql("SELECT 1")


def test_transactions_and_a_data_dir(tmp_path):
    with beacon.connect(data_dir=tmp_path) as con:
        con.sql("CREATE TABLE t (n INT); BEGIN; INSERT INTO t VALUES (1)")
        con.rollback()
        assert con.execute("INSERT INTO t VALUES (2), (3)").rowcount == 2
        con.commit()
        held = con.sql("FROM range(10_000_000)")
    with beacon.connect(data_dir=tmp_path, read_only=True) as con:
        assert con.sql("FROM t").fetchall() == [(2,), (3,)]
    with pytest.raises(beacon.InterfaceError):
        held.df()


def test_errors_have_types_and_notices_are_warnings(con, tmp_path):
    for sql, kind in {
        "SELEC 1": beacon.ProgrammingError,
        "SELECT nothing": beacon.ProgrammingError,
        "SELECT 'a'::INT": beacon.DataError,
        "SELECT if(range < 30_000_000, '1', 'a')::INT FROM range(40_000_000)": beacon.DataError,
        "FROM read_netcdf('none.nc')": beacon.OperationalError,
        FAILS_LATE: beacon.OperationalError,
    }.items():
        with pytest.raises(kind):
            con.sql(sql).df()
    with pytest.raises(beacon.ProgrammingError):
        con.sql("SELECT ?", [object()])
    (tmp_path / "bad.nc").write_text("no")
    with pytest.warns(beacon.Notice, match="skipped .*bad.nc") as caught:
        con.sql("SELECT count(*) FROM read_netcdf(?, on_error => 'skip')", [["sst/", str(tmp_path)]])
    assert caught[0].filename == __file__


def test_other_threads_run_and_can_cancel(con):
    with ThreadPoolExecutor(4) as pool:
        running = pool.submit(con.sql, ENDLESS)
        while not running.done():
            time.sleep(0.05)
            con.cancel()
        assert isinstance(running.exception(), beacon.Cancelled)
        sums = pool.map(lambda n: int(con.sql("FROM range(?)", [n]).df()["range"].sum()), range(10**6, 10**6 + 8))
        assert list(sums) == [n * (n - 1) // 2 for n in range(10**6, 10**6 + 8)]


def test_ctrl_c_cancels_and_leaves_the_connection_usable():
    program = f"""if True:
        import beacon
        con = beacon.connect(progress=lambda fraction: print("running", flush=True))
        try:
            con.sql({ENDLESS!r})
        except KeyboardInterrupt:
            print(con.sql("SELECT 'interrupted'").fetchone()[0])
        unread = con.sql("FROM range(10_000_000_000)")"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) as process:
        timer = threading.Timer(60, process.kill)
        timer.start()
        assert process.stdout.readline() == "running\n"
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.stdout.read()
        timer.cancel()
    assert process.returncode == 0


def test_a_notebook_gets_a_table_and_a_progress_bar():
    outputs = []
    code = f"""if True:
        import beacon, threading
        con = beacon.connect()
        threading.Timer(1.6, con.cancel).start()
        try:
            con.sql({ENDLESS!r})
        except beacon.Cancelled:
            display(con.sql("SELECT '<b>' AS \\"<i>\\" FROM range(30)"))"""
    with run_kernel(kernel_name="python3") as kernel:
        reply = kernel.execute_interactive(
            code, output_hook=lambda message: outputs.append(message["content"].get("data", {})), timeout=60
        )
    assert reply["content"]["status"] == "ok"
    first, *_, cleared, table = [data["text/html"] for data in outputs if "text/html" in data]
    assert (first[:9], cleared) == ("<progress", "")
    assert "<th>&lt;i&gt;</th>" in table
    assert table.count("<td>&lt;b&gt;</td>") == 20


def test_it_writes_files_that_the_libraries_beside_it_read(con, tmp_path):
    con.sql("SELECT range AS n FROM range(?)", [5]).write(tmp_path / "a.nc")
    with netCDF4.Dataset(tmp_path / "a.nc") as netcdf:
        assert netcdf["n"][:].tolist() == list(range(5))
    with h5py.File(tmp_path / "a.nc") as hdf5:
        assert con.sql("SELECT sum(n) FROM read_netcdf(?, use_rust_reader => false)", [hdf5.filename]).fetchone() == (
            10,
        )
    con.sql("SELECT 1 AS n").write(tmp_path / "a.arrow")
    assert con.sql("FROM read_arrow(?)", [str(tmp_path / "a.arrow")]).fetchall() == [(1,)]
    assert con.sql("SELECT count(lon) > 0 FROM 'rasters/elevation.tif'").fetchone() == (True,)
    assert repr(con.sql("SELECT 'a\nb' AS x, NULL AS y")) == "x     y\na\\nb  NULL\n1 row"


@pytest.mark.parametrize("seed", range(5))
def test_texts_that_repeat_or_vary_reach_arrow_whole(tmp_path, seed):
    rng, expected = np.random.default_rng(seed), []
    for number in range(12):
        title = rng.choice([None, "", "short", "é" * 300])
        names = [f"{'a long name ' * (n % 3)}{n}" for n in range(rng.choice([1, 2048, 5000, 30_000]))]
        attributes = {} if title is None else {"title": title}
        write_netcdf(tmp_path / f"{number:02}.nc", attributes, name=var("n", names))
        expected += [(title, name, None if name.endswith("7") else name) for name in names]
    sql = """SELECT ".title", name, if(name LIKE '%7', NULL, name) FROM read_netcdf('*.nc')"""
    table = beacon.connect(root=tmp_path).sql(sql).arrow()
    table.validate(full=True)
    assert list(zip(*(column.to_pylist() for column in table.columns), strict=True)) == expected


def test_an_attribute_is_not_stored_again_for_each_row(tmp_path):
    write_netcdf(tmp_path / "a.nc", {"history": "x" * 1000}, v=var("n", np.zeros(1_000_000)))
    table = beacon.connect(root=tmp_path).sql("FROM 'a.nc'").arrow()
    assert table.nbytes > 1e9
    assert table.get_total_buffer_size() < 3e8


@pytest.mark.parametrize("kind", ["url", "flight_url"])
def test_values_from_a_server_are_aligned(serve, kind):
    con = beacon.connect(getattr(serve("--public"), kind))
    for rows in range(1, 3000, 333):
        (values,) = con.sql(f"SELECT range AS {'n' * (rows % 7 + 1)} FROM range({rows})").arrow()[0].chunks[:1]
        assert values.buffers()[1].address % 8 == 0
