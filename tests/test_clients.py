"""Other people's clients, unmodified, and our own command line, against a real server."""

import datetime
import decimal
import json
import shutil
import signal
import subprocess
import threading
import zipfile

import beacon_api
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xarray as xr
from pyarrow import flight

from beacon_cli import BINARY, PROJECT_ROOT
from servers import ENDLESS, FAILS_LATE, wait_until
from tools.server_process import ADMIN, basic

JANUARY = "sst/2024/sst_2024-01.nc"


@pytest.fixture
def server(serve, tmp_path):
    shutil.copytree(PROJECT_ROOT / "examples/sst", tmp_path / "sst")
    server = serve()
    server("CREATE EXTERNAL TABLE sst STORED AS NETCDF LOCATION 'sst/'")
    server.reader = server.user("ada", "GRANT SELECT")
    return server


@pytest.fixture
def january():
    return xr.load_dataset(PROJECT_ROOT / "examples" / JANUARY).sst


def test_beacon_api_queries(server, january, tmp_path):
    client = beacon_api.Client(server.url, basic_auth=server.reader)
    table = client.list_tables()["sst"]
    assert table.get_table_schema_arrow().field("lat").type == pa.float32()
    query = table.query().add_select_columns([(name, None) for name in ("time", "lat", "lon", "sst")])
    query.add_range_filter("time", lt_eq=datetime.datetime(2024, 1, 31)).add_sort("lat").add_sort("lon")
    np.testing.assert_allclose(
        query.to_pandas_dataframe().sst, january.sortby(["lat", "lon"]).values.ravel(), rtol=1e-6
    )
    with query.to_xarray_dataset(["time", "lat", "lon"]) as grid:
        np.testing.assert_allclose(grid.sst, january.sortby(["lat", "lon"]), rtol=1e-6)
    assert len(query.to_geo_pandas_dataframe("lon", "lat")) == january.size
    query.to_parquet(tmp_path / "out.parquet")
    assert len(pd.read_parquet(tmp_path / "out.parquet")) == january.size
    assert "READ_NETCDF" in json.dumps(query.explain())
    columns = [beacon_api.OdvDataColumn(name) for name in ("lon", "lat", "time", "sst")]
    query.to_odv(beacon_api.Odv(*columns, [], [], "SEADATANET", "lat"), tmp_path / "out.zip")
    assert zipfile.ZipFile(tmp_path / "out.zip").read("output.txt").count(b"2024-01-15") == january.size

    dataset = client.list_datasets(pattern="sst/**", limit=1)[JANUARY]
    assert "sst" in str(dataset.get_schema())
    inside = dataset.query().add_select_coalesced(["lat", "lon"], "y").set_distinct(["y"])
    inside.add_polygon_filter("lon", "lat", [(-180, 30), (180, 30), (180, 90), (-180, 90), (-180, 30)])
    assert sorted(inside.to_pandas_dataframe().y) == sorted(january.lat[january.lat > 30].values)
    assert client.sql_query_streaming("FROM sst").read_all().num_rows == 12 * january.size
    with pytest.raises(Exception, match="permission denied"):
        client.sql_query("DROP TABLE sst").to_pandas_dataframe()
    with pytest.raises(Exception, match=r"Incomplete|Expected to read"):
        client.sql_query_streaming(FAILS_LATE).read_all()


def test_beacon_api_manages_files_and_tables(serve, tmp_path, tmp_path_factory):
    server, elsewhere = serve(BEACON_ADMIN_PASSWORD="plain"), tmp_path_factory.mktemp("client")
    client = beacon_api.Client(server.url, basic_auth=(ADMIN[0], "plain"))
    client.upload_dataset(str(PROJECT_ROOT / "examples" / JANUARY), "new/a.nc")
    client.create_logical_table("fresh", ["new/*.nc"], "netcdf", "Ada's table")
    assert list(client.list_tables()) == ["fresh"]
    assert server.get("/api/table-config?table_name=fresh", (ADMIN[0], "plain"))["description"] == "Ada's table"
    client.download_dataset("new/a.nc", str(elsewhere / "a.nc"))
    assert (elsewhere / "a.nc").read_bytes() == (PROJECT_ROOT / "examples" / JANUARY).read_bytes()
    client.delete_table("fresh")
    client.delete_dataset("new/a.nc")
    assert client.list_tables() == client.list_datasets() == {}


def test_beacon_datalake_cli(server, query, january, tmp_path):
    def run(*arguments, login=ADMIN):
        command = ["beacon-datalake-cli", "--url", server.url, "--username", login[0], "--password", login[1]]
        result = subprocess.run(
            [*command, *arguments], capture_output=True, text=True, env=query.environment | {"COLUMNS": "200"}
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    run("query", "CREATE VIEW first AS FROM sst WHERE month(time) = 1")
    assert json.loads(run("query", "--json", "SELECT count(*) AS n FROM first")) == [{"n": january.size}]
    run("export", "FROM first", "-o", str(tmp_path / "out.parquet"))
    assert len(pd.read_parquet(tmp_path / "out.parquet")) == january.size
    query_id = server.post("SELECT 4242").headers["x-beacon-query-id"]
    for arguments, expected in [
        (["tables"], "first"),
        (["schema", "sst"], "Float32"),
        (["datasets"], JANUARY),
        (["dataset-schema", JANUARY], "lat"),
        (["functions"], "date_bin"),
        (["info"], "2.0.0"),
        (["metrics", query_id], "4242"),
        (["query", "FROM range(1_000_000_000)"], "99"),
    ]:
        assert expected in run(*arguments)


def test_adbc_queries_updates_and_parameters(server, january):
    with server.adbc() as connection, connection.cursor() as cursor:
        cursor.execute("CREATE TABLE t (id INT, name TEXT, at_time TIMESTAMP, PRIMARY KEY (name, id))")
        rows = [(n, f"it's {n}", datetime.datetime(2024, 1, n + 1)) for n in range(3)]
        cursor.executemany("INSERT INTO t VALUES (?, ?, ?)", rows)
        assert cursor.rowcount == 3
        with pytest.raises(Exception, match=r"(?i)duplicate key"):
            cursor.executemany("INSERT INTO t VALUES (?, ?, NULL)", [(7, "a"), (7, "a")])
        cursor.execute("INSERT INTO t VALUES (9, 'unfetched', NULL)")
        assert cursor.execute("DELETE FROM t WHERE id = ? RETURNING name", [9]).fetchall() == [("unfetched",)]
        assert cursor.execute("FROM t ORDER BY id").fetchall() == rows
        assert cursor.adbc_prepare("FROM t WHERE id > ? AND name = ?").types == [pa.int32(), pa.string()]
        assert cursor.adbc_execute_schema("SELECT id FROM t") == pa.schema({"id": pa.int32()})
    with server.adbc(server.reader) as connection, connection.cursor() as cursor:
        values = [1, 0.1, "'; --", b"\0", None, True, datetime.date(2024, 2, 29), decimal.Decimal("1.50"), [1, 2]]
        assert list(cursor.execute("SELECT " + ", ".join("?" * len(values)), values).fetchone()) == values
        for least in (-90, 30):
            count = cursor.execute("SELECT count(*) FROM read_netcdf($1) WHERE lat > $2", [JANUARY, least]).fetchone()
            assert count == (january.sel(lat=january.lat > least).size,)
        with pytest.raises(Exception, match="2 parameters, but 1"):
            cursor.execute("SELECT ?, ?", [1])
        wide = cursor.execute("SELECT range, repeat('x', 10_000) FROM range(5000)").fetch_arrow_table()
        assert wide["range"].to_pylist() == list(range(5000))
        with pytest.raises(Exception, match="bad row"):
            cursor.execute(FAILS_LATE).fetch_arrow_table()
        with pytest.raises(Exception, match="permission denied"):
            cursor.execute("DELETE FROM t")


def test_adbc_metadata_and_cancellation(server):
    with server.adbc(server.reader) as connection, connection.cursor() as cursor:
        assert connection.adbc_get_info()["vendor_name"] == "Beacon"
        assert connection.adbc_get_table_types() == ["TABLE", "VIEW"]
        assert connection.adbc_get_table_schema("sst").field("lat").type == pa.float32()
        (catalog,) = connection.adbc_get_objects(table_name_filter="s_t").read_all().to_pylist()
        (schema,) = catalog["catalog_db_schemas"]
        (table,) = schema["db_schema_tables"]
        assert (catalog["catalog_name"], schema["db_schema_name"], table["table_name"]) == ("beacon", "public", "sst")

        def cancel():
            wait_until(
                lambda: server.metric("beacon_running_queries") == 1 and server.events("query")[-1]["query"] == ENDLESS
            )
            cursor.adbc_cancel()

        threading.Thread(target=cancel).start()
        with pytest.raises(Exception, match=r"(?i)cancel"):
            cursor.execute(ENDLESS).fetchall()
        wait_until(lambda: server.metric("beacon_running_queries") == 0)


def statement(sql):
    """CommandStatementQuery in an Any, for short SQL."""

    def field(number, content):
        return bytes([number << 3 | 2, len(content)]) + content

    kind = b"type.googleapis.com/arrow.flight.protocol.sql.CommandStatementQuery"
    return flight.FlightDescriptor.for_command(field(1, kind) + field(2, field(1, sql.encode())))


def test_every_way_to_log_in_to_flight(serve):
    server = serve("--token-ttl-secs", 2, BEACON_FLIGHT_SQL_ALLOW_ANONYMOUS="false")
    login = server.user("ada")

    class InMessage(flight.ClientAuthHandler):
        def authenticate(self, outgoing, incoming):
            outgoing.write(flight.BasicAuth(*login).serialize())
            self.token = incoming.read()

        def get_token(self):
            return self.token

    def ask(client, *headers):
        options = flight.FlightCallOptions(headers=headers)
        ticket = client.get_flight_info(statement("SELECT 7 AS n"), options).endpoints[0].ticket
        return client.do_get(ticket, options).read_all()["n"].to_pylist()

    def in_header(who):
        return b"authorization", basic(who)["authorization"].encode()

    client, other = flight.connect(server.flight_url), flight.connect(server.flight_url)
    bearer = client.authenticate_basic_token(*login)
    assert ask(client, bearer) == ask(client, in_header(login)) == [7]
    other.authenticate(InMessage())
    assert ask(other) == [7]
    for headers in ([], [(bearer[0], bearer[1].replace(b"YWRh", b"YWRi"))], [in_header(("ada", "x"))]):
        with pytest.raises(flight.FlightUnauthenticatedError):
            ask(client, *headers)
    ticket = (
        client.get_flight_info(statement("SELECT 1"), flight.FlightCallOptions(headers=[in_header(ADMIN)]))
        .endpoints[0]
        .ticket
    )
    with pytest.raises(pa.ArrowInvalid, match="another user's"):
        client.do_get(ticket, flight.FlightCallOptions(headers=[in_header(login)]))
    wait_until(
        lambda: (
            server.request("GET", "/api/tables", login=None, headers={"authorization": bearer[1].decode()}).status
            == 401
        )
    )


def test_jdbc(serve, query):
    server = serve(BEACON_ADMIN_PASSWORD="plain")
    (driver,) = (PROJECT_ROOT / ".env/jdbc").glob("*.jar")
    command = ["java", "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", driver]
    command += [PROJECT_ROOT / "tests/jdbc/Walk.java", server.flight_address, ADMIN[0], "plain"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.stdout.splitlines() == [
        "Beacon",
        "inserted [3]",
        "updated 2",
        "2|it's 2|3.0|",
        "3|it's 3|4.0|",
        "x|",
        "beacon|public|casts|TABLE|",
        "id|name|temp|",
        "beacon|public|casts|id|",
        "failed: true",
    ], result.stderr


SCRIPT = """SELECT 1::HUGEINT << 100 AS T, uuid '0e984725-c51c-4bf4-9960-e1c80e27aba0' AS t, 1 AS a, [2.5] AS a,
                   '2000-02-30'::MODEL_TIMESTAMP AS model, 'b'::ENUM('a', 'b') AS e, '{"x": 1}'::JSON AS j, NULL AS n;
            SELECT avg(sst) > 0 FROM 'sst/**/*.nc' -- a comment
            ; FROM range(3000) WHERE range % 1000 = 0; FROM range(0)"""


@pytest.mark.parametrize("protocol", ["url", "flight_url"])
def test_our_command_line_prints_what_it_would_print_itself(server, query, protocol, tmp_path):
    query.environment["BEACON_PASSWORD"] = ADMIN[1]
    remote = ["--server", getattr(server, protocol), "--user", ADMIN[0]]
    for style in ("table", "csv", "json"):
        result = query.command("query", *remote, "--format", style, SCRIPT)
        assert (result.stdout, result.stderr) == (query.succeed(SCRIPT, "--format", style).stdout, "")
    assert query.command("query", *remote, "-o", "out.parquet", "FROM sst").returncode == 0
    assert len(pd.read_parquet(tmp_path / "out.parquet")) == server.value("SELECT count(*) FROM sst")
    script = "CREATE TABLE t (n INT);\nBEGIN; INSERT INTO t VALUES (1); ROLLBACK;\nINSERT INTO t VALUES (2);\nFROM t;\n"
    assert query.command("shell", *remote, "--format", "csv", input=script).stdout == "n\n2\n"
    assert "no session" in query.command("query", *remote, "SET TimeZone = 'CET'").stderr
    (tmp_path / "sst/bad.nc").write_text("bad")
    skipping = query.command("query", *remote, "SELECT count(*) FROM read_netcdf('sst', on_error => 'skip')")
    assert "notice: " in skipping.stderr
    assert "bad.nc" in skipping.stderr
    for sql, message in [("SELECT nope", "nope"), (FAILS_LATE, "bad row")]:
        result = query.command("query", *remote, "-o", "none.parquet", sql)
        assert (result.returncode, message in result.stderr) == (1, True), result.stderr
    assert not (tmp_path / "none.parquet").exists()
    assert "permission denied" in query.command("query", *remote[:2], "FROM t").stderr

    with subprocess.Popen([BINARY, "query", *remote, ENDLESS], env=query.environment) as process:
        wait_until(lambda: server.metric("beacon_running_queries") == 1)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    wait_until(lambda: server.metric("beacon_running_queries") == 0)
