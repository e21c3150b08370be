"""Running a server: settings, limits, TLS, stopping and crashing."""

import contextlib
import http.client
import itertools
import random
import re
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from servers import ENDLESS, make_certificate, wait_until
from small_files import var, write_netcdf
from tools.server_process import ADMIN


def wait_for_running(server, count):
    wait_until(lambda: server.metric("beacon_running_queries") == count)


def test_it_listens_on_loopback_and_shows_a_made_up_password_once(serve):
    first = serve(BEACON_ADMIN_PASSWORD="", BEACON_ADMIN_USERNAME="boss")
    assert first.url.startswith("http://127.0.0.1:")
    assert first.flight_address.startswith("127.0.0.1:")
    (password,) = re.findall(r"The password of boss is (\w{32})", (first.folder / "output").read_text())
    for login in (("boss", ""), ("beacon-admin", "beacon-password"), ("anonymous", "")):
        assert first.request("GET", "/api/admin/check", login=login).status == 401
    assert first.stop() == 0
    assert password not in first.log()
    second = serve(data=first.data, BEACON_ADMIN_PASSWORD="", BEACON_ADMIN_USERNAME="boss")
    assert (second.folder / "output").read_text() == ""
    assert second.get("/api/admin/check", ("boss", password)) == {"is_admin": True}


def test_settings(serve):
    variables = {"BEACON_BASE_PATH": "/ocean/", "BEACON_ENABLE_SQL": "false", "BEACON_DEFAULT_TABLE": "t"}
    server = serve(BEACON_AUTH_ANONYMOUS_ENABLED="false", **variables)
    assert server.url.endswith("/ocean")
    server("CREATE TABLE t AS SELECT 1 AS v")
    login = server.user("ada", "GRANT SELECT")
    assert server({"select": ["v"]}, login) == [(1,)]
    assert "no SQL" in server.error("FROM t", login)
    with server.adbc(login) as connection, pytest.raises(Exception, match="no SQL"):
        connection.cursor().execute("FROM t")
    assert [server.request("GET", path, login=None).status for path in ("/api/health", "/api/tables")] == [200, 401]


def test_bad_settings_and_taken_ports_are_errors(serve, query):
    server = serve()
    for options, variables, message in [
        ([], {"BEACON_PORT": "high"}, "port"),
        (["--port", 70000], {}, "from 0 to 65535"),
        ([], {"BEACON_AUTH_ENFORCE": "maybe"}, "auth-enforce"),
        (["--tls-cert", "x"], {}, "--tls-key"),
        (["--port", server.url.rpartition(":")[2]], {}, "cannot listen for HTTP"),
        (["--flight-port", server.flight_url.rpartition(":")[2]], {}, "cannot listen for Flight"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            serve(*options, **variables)
    assert "--link-folders" in query.command("serve", "--help").stdout


def test_tls_on_both_ports(serve, query, tmp_path):
    certificate, key = make_certificate(tmp_path)
    server = serve("--tls-cert", certificate, "--tls-key", key)
    with pytest.raises(ssl.SSLCertVerificationError):
        server("SELECT 1")
    server.trust(certificate)
    assert "permission denied" in server.error("FROM read_text('key.pem')")
    with server.adbc(**{"adbc.flight.sql.client_option.tls_root_certs": certificate.read_text()}) as connection:
        assert connection.cursor().execute("SELECT 1").fetchall() == [(1,)]
    for url in (server.url, server.flight_url):
        assert query.command("query", "--server", url, "SELECT 1").returncode == 1
        assert query.command("query", "--server", url, "--tls-ca", certificate, "SELECT 1").returncode == 0
    connection = server.send("POST", "/api/query", {"sql": ENDLESS})
    wait_for_running(server, 1)
    connection.sock.setblocking(False)
    with contextlib.suppress(ssl.SSLWantReadError):
        connection.sock.unwrap()
    connection.close()
    wait_for_running(server, 0)


def test_a_page_of_another_origin_is_refused_unless_it_is_allowed(serve):
    server = serve("--public", "--cors-allowed-origins", "https://maps.test", "--allowed-hosts", "data.test")

    def ask(method="POST", **headers):
        return server.request(method, "/api/query", {"sql": "SELECT 1"}, None, headers)

    for headers in ({"origin": "https://other.test"}, {"origin": "null"}, {"sec-fetch-site": "cross-site"}):
        assert ask(**headers).status == ask("OPTIONS", **headers).status == 403
    assert ask(host="rebound.test", origin="http://rebound.test").status == 403
    assert ask(host="127.0.0.1.rebound.test").status == 403
    assert server.metric("beacon_queries_total") == 0
    assert ask(origin=server.url).status == ask(host="data.test:443").status == 200
    for method in ("POST", "OPTIONS"):
        assert ask(method, origin="https://maps.test").headers["access-control-allow-origin"] == "https://maps.test"


def test_failed_logins_are_limited_on_both_ports(serve):
    server = serve("--max-failed-logins", 3)
    login = server.user("ada")
    assert [server.post("SELECT 1", ("ada", guess)).status for guess in "ab"] == [401, 401]
    with pytest.raises(Exception, match="wrong"):
        server.adbc(("ada", "c"))
    assert server.post("SELECT 1", login).status == 429
    assert server("SELECT 1") == [(1,)]
    assert server.metric("beacon_failed_logins_total") == 3


def test_queries_wait_their_turn_and_one_whose_client_has_gone_is_cancelled(serve):
    server = serve("--max-running-queries", 1, "--max-queued-queries", 2)
    connections = []
    for count, sql in enumerate([ENDLESS, ENDLESS, "SELECT 1"]):
        connections.append(server.send("POST", "/api/query", {"sql": sql}))
        wait_for_running(server, 1)
        wait_until(lambda count=count: server.metric("beacon_queued_queries") == count)
    refused = server.post("SELECT 1")
    assert (refused.status, refused.headers["retry-after"]) == (503, "1")
    assert server.request("GET", "/api/health").body == b"Ok"
    connections[1].close()
    wait_until(lambda: server.metric("beacon_queued_queries") == 1)
    connections[0].close()
    assert connections[2].getresponse().status == 200


def test_limits_of_time_and_size(serve):
    server = serve("--query-timeout-secs", 1, "--max-body-bytes", 1000, "--max-output-bytes", 100_000)
    assert "limit of 1 seconds" in server.error(ENDLESS)
    assert server.post("SELECT 1" + " " * 1000).status == 413
    assert server.request("POST", "/api/query", iter([b" " * 600] * 2)).status == 413
    large = {"sql": "SELECT hash(range) FROM range(100_000)", "output": {"format": "parquet"}}
    assert "limit of 100000 bytes" in server.error(large)
    with server.adbc() as connection, connection.cursor() as cursor:
        with pytest.raises(Exception, match="limit of 1 seconds"):
            cursor.execute(ENDLESS).fetchall()
        with pytest.raises(Exception, match="larger than max"):
            cursor.execute("SELECT 1" + " " * 1000)


def test_a_client_that_stops_reading_holds_little_memory_and_loses_its_turn(serve):
    server = serve("--stall-timeout-secs", 1, "--threads", 2)
    server("FROM range(1_000_000)")
    before = server.peak_bytes()
    sql = "FROM range(10_000_000_000)"
    with server.adbc() as connection, connection.cursor() as cursor:
        cursor.execute(sql)
        stalled = server.send("POST", "/api/query", {"sql": sql})
        assert stalled.getresponse().status == 200
        wait_for_running(server, 0)
    assert server.peak_bytes() - before < 400 << 20


@pytest.mark.parametrize(
    "hog",
    [
        "SELECT count(DISTINCT x) FROM (SELECT list(range) AS x FROM range(1_000_000_000))",
        "SELECT max(repeat('x', 1_000_000_000 + range)) FROM range(100)",
        "SELECT length(repeat('x', 2_000_000_000))",
        "SELECT max(len(range(300_000_000 + range))) FROM range(2)",
    ],
)
def test_a_query_past_the_memory_limit_fails_alone(serve, hog):
    server = serve("--memory-limit", "200MB")
    assert "memory" in server.error(hog, None)
    assert server.value("SELECT count(*) FROM range(1000)") == 1000
    assert server.peak_bytes() < 1500 << 20


def test_sigterm_ends_running_queries_with_an_error_and_keeps_the_catalog(serve):
    server = serve()
    server("CREATE TABLE t AS SELECT 1")
    running = server.send("POST", "/api/query", {"sql": ENDLESS})
    wait_for_running(server, 1)
    assert server.stop() == 0
    assert b"stopping" in running.getresponse().read()
    assert server.events("stopped")
    assert serve(data=server.data)("FROM t") == [(1,)]


def test_what_was_acknowledged_survives_kill_9(serve, tmp_path):
    rng, numbers, done = random.Random(0), itertools.count(), []
    (tmp_path / "a.csv").write_text("v\n1\n")
    statements = [
        "INSERT INTO numbers SELECT {0} FROM range(500)",
        "CREATE TABLE t{0} AS SELECT {0} AS n",
        "CREATE EXTERNAL TABLE t{0} STORED AS CSV LOCATION 'a.csv'",
        "GRANT SELECT ON TABLE t{0} TO ROLE r",
        "INSERT INTO numbers SELECT {0} FROM range(500); CHECKPOINT",
    ]

    def write(server):
        with contextlib.suppress(OSError, http.client.HTTPException):
            for number in numbers:
                if server.post(statements[number % 5].format(number)).status == 200:
                    done.append(number)

    server = serve()
    server("CREATE TABLE numbers (n INT); CREATE ROLE r")
    for _ in range(8):
        writers = [threading.Thread(target=write, args=[server]) for _ in range(3)]
        before = len(done)
        for writer in writers:
            writer.start()
        wait_until(lambda before=before: len(done) > before + 5)
        time.sleep(rng.uniform(0, 0.2))
        server.kill()
        for writer in writers:
            writer.join()
        server = serve(data=server.data)
        counts = dict(server("SELECT n, count(*) FROM numbers GROUP BY n"))
        assert set(counts.values()) == {500}
        names = server("SELECT name FROM list_tables() UNION SELECT split(target, '.')[3] FROM list_grants()")
        assert set(done) <= set(counts) | {int(name[1:]) for (name,) in names if name != "numbers"}


def test_fifty_clients_get_their_own_answers(serve, tmp_path):
    for n in range(10):
        write_netcdf(tmp_path / f"u{n}/a.nc", v=var("x", range(n + 1)))
    server = serve()
    server("CREATE TABLE log (n INT)")
    logins = [server.user(f"u{n}", f"GRANT SELECT ON PATH 'u{n}/**'") for n in range(10)]

    def work(client):
        rng, n = random.Random(client), client % 10
        with server.adbc(logins[n]) as connection, connection.cursor() as cursor:
            for _ in range(8):
                size = rng.randrange(1, 200_000)
                assert cursor.execute("SELECT count(*) + ? FROM '*/a.nc'", [size]).fetchone() == (n + 1 + size,)
                assert server.post(f"FROM range({size})", logins[n]).table().num_rows == size
                assert "permission denied" in server.error(f"FROM 'u{(n + 1) % 10}/a.nc'", logins[n])
                server(f"INSERT INTO log VALUES ({client})", ADMIN)
                server.send("POST", "/api/query", {"sql": "FROM range(1_000_000_000)"}).close()

    with ThreadPoolExecutor(50) as pool:
        list(pool.map(work, range(50)))
    assert server("SELECT count(*), count(DISTINCT n) FROM log") == [(400, 50)]
    wait_for_running(server, 0)
