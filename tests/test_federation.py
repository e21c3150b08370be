"""Remote tables and ATTACH give the answers of local tables, and fetch only what they must."""

import base64
import http.client
import json
import random
import socket
import tarfile

import beacondb
import pytest
from pyarrow import flight

from beacon_cli import PROJECT_ROOT, literal
from original_server import original_server
from random_queries import OBS, STATIONS, Queries, over
from servers import ENDLESS, FAILS_LATE, make_certificate, wait_until
from tools.server_process import ADMIN

KEY = base64.b64encode(bytes(range(32))).decode()
AS_ADMIN = f"'username' '{ADMIN[0]}', 'password' {literal(ADMIN[1])}"


def remote_table(name, server, table, options=""):
    location = literal(f"beacon://{server.flight_address}/{table}")
    return f"CREATE OR REPLACE EXTERNAL TABLE {name} STORED AS REMOTE LOCATION {location} OPTIONS ({options});"


def attach(server, name="lake", options=""):
    return f"ATTACH 'beacon://{server.flight_address}' AS {name} WITH ({options});"


def rows_sent(server, work):
    """What `work` returns, and the rows that the server has sent for it when it was warm."""
    work()
    wait_until(lambda: server.metric("beacon_running_queries") == 0)
    before = server.metric("beacon_result_rows_total")
    result = work()
    return result, server.metric("beacon_result_rows_total") - before


def same(a, b):
    if isinstance(a, float) and isinstance(b, float):
        return a == pytest.approx(b, rel=1e-9, abs=1e-12, nan_ok=True)
    return (
        len(a) == len(b) and all(map(same, a, b))
        if isinstance(a, list | tuple) and isinstance(b, list | tuple)
        else a == b
    )


def assert_agree(server, sql, local, remote):
    """Returns the number of rows. Both may fail, but only alike."""
    answers = [
        server.request("POST", "/api/query", {"sql": over(sql, *tables)}, headers={"x-beacon-exact-types": "1"})
        for tables in (local, remote)
    ]
    assert [answer.status for answer in answers] == [answers[0].status] * 2, (
        f"{sql}\n{[answer.json() for answer in answers if answer.status != 200]}"
    )
    if answers[0].status != 200:
        return None
    expected, found = (answer.table() for answer in answers)
    assert [(field.type, field.metadata) for field in found.schema] == [
        (field.type, field.metadata) for field in expected.schema
    ], sql
    for ours, theirs in zip(expected.columns, found.columns, strict=True):
        assert same(ours.to_pylist(), theirs.to_pylist()), f"{sql}\n{ours.to_pylist()}\n{theirs.to_pylist()}"
    return expected.num_rows


def plan_of(server, sql):
    """The names of the operators, from the top."""

    def names(node):
        return [node["name"].strip(), *(name for child in node["children"] for name in names(child))]

    return names(server.request("POST", "/api/explain-query", {"sql": sql}).json()[0])


@pytest.fixture
def there(serve):
    server = serve("--public")
    server(f'CREATE TABLE obs AS {OBS}; CREATE TABLE "the.stations" AS {STATIONS}')
    return server


@pytest.fixture
def here(serve, there):
    server = serve()
    server(f"CREATE TABLE obs AS {OBS}; CREATE TABLE stations AS {STATIONS}")
    server(
        remote_table("far_obs", there, "obs") + remote_table("far_stations", there, '"the.stations"') + attach(there)
    )
    return server


@pytest.mark.parametrize("seed", range(4))
def test_generated_queries_agree_with_local_copies(here, there, serve, seed):
    third = serve("--public")
    third(f"CREATE TABLE obs AS {OBS}")
    here(attach(third, "third"))
    here("""CREATE VIEW view_obs AS FROM far_obs WHERE id >= 0;
            CREATE VIEW spread AS FROM far_obs WHERE id % 3 = 0 UNION ALL FROM third.public.obs WHERE id % 3 = 1
                                  UNION ALL FROM obs WHERE id % 3 = 2""")
    queries, answered, whole = Queries(random.Random(seed)), 0, 0
    for _ in range(120):
        sql = queries()
        one_server = queries.pick(
            [
                ("far_obs", "far_stations"),
                ("lake.public.obs", 'lake.public."the.stations"'),
                ("view_obs", "far_stations"),
            ]
        )
        mixed = queries.pick([("far_obs", "stations"), ("obs", "far_stations"), ("third.public.obs", "far_stations")])
        for remote in (one_server, mixed, ("spread", "stations")):
            count = assert_agree(here, sql, ("obs", "stations"), remote)
        if count is not None:
            answered += 1
            whole += set(plan_of(here, over(sql, *one_server))) <= {"FEDERATED_SCAN", "PROJECTION", "EMPTY_RESULT"}
    assert answered > 110
    assert whole > 0.9 * answered


def test_generated_queries_agree_when_the_server_is_the_original_engine(serve, tmp_path):
    here = serve()
    # It has no decimals in a comparison that we trust, and its NaN has a sign.
    here(f"""CREATE TABLE obs AS SELECT * REPLACE (if(id % 2 = 0, -odd, odd) AS odd) FROM ({OBS});
        COPY obs TO 'obs.arrow';
             CREATE TABLE stations AS {STATIONS}; COPY stations TO 'stations.arrow'""")
    with original_server(tmp_path) as there:
        there.flight_address = f"127.0.0.1:{there.port}"
        for name in ("obs", "stations"):
            there.engine.execute(f"CREATE EXTERNAL TABLE {name} STORED AS ARROW LOCATION '{name}.arrow'")
            here(remote_table(f"far_{name}", there, name))
        queries = Queries(random.Random(0))
        for _ in range(200):
            assert_agree(here, queries(), ("obs", "stations"), ("far_obs", "far_stations"))
        before = there.rows_sent
        here('SELECT count(*), avg("T"), max(odd) FROM far_obs o JOIN far_stations s ON station = s.id WHERE t < 0.5')
        assert there.rows_sent - before == 1
        here("SELECT id FROM far_obs WHERE month(time) = 2 AND id < 50")
        assert "< 50" in there.received[-1]
        assert "month" not in there.received[-1]
        there.engine.execute("DROP TABLE stations")
        there.engine.execute("CREATE VIEW stations AS SELECT 1.5 AS id")
        assert "'id' was INTEGER, and is now DOUBLE" in here.error("FROM far_stations")


SPECIFICATION = """
    CREATE TABLE obs AS SELECT range AS id, range % 100 AS station_id, ['argo', 'ctd'][range % 2 + 1] AS platform,
                               (range % 1000)::DOUBLE AS depth, (range % 4)::DOUBLE AS temperature FROM range(100_000);
    CREATE TABLE stations AS SELECT 7 AS id, 'Texel' AS station_name"""
EXAMPLES = {
    "SELECT count(*), avg(temperature) FROM remote_profiles WHERE depth < 50 AND platform = 'argo'": [(2500, 0.96)],
    "SELECT count(*) FROM remote_profiles WHERE depth < 50": [(5000,)],
    "SELECT p.id, m.station_name FROM remote_profiles p JOIN remote_stations m ON p.station_id = m.id": [
        (id, "Texel") for id in range(7, 100_000, 100)
    ],
    "SELECT platform, avg(temperature) AS t FROM lake.public.obs WHERE depth < 100 GROUP BY platform": [
        ("argo", 1.0),
        ("ctd", 2.0),
    ],
}


def test_the_examples_of_the_specification_fetch_only_their_results(serve, tmp_path):
    certificate, key = make_certificate(tmp_path)
    here, there = serve(), serve("--public", "--tls-cert", certificate, "--tls-key", key)
    there.trust(certificate)
    there(SPECIFICATION)
    there.user("analyst")
    tls = f"'tls' 'true', 'tls_ca' '{certificate}'"
    here(remote_table("remote_profiles", there, "obs", tls) + remote_table("remote_stations", there, "stations", tls))
    here(attach(there, options=f"'username' 'analyst', 'password' 'pw-analyst', {tls}"))
    for sql, expected in EXAMPLES.items():
        assert rows_sent(there, lambda sql=sql: sorted(here(sql))) == (expected, len(expected))
    (plan,) = json.loads(here("EXPLAIN (FORMAT json) SELECT count(*) FROM remote_profiles WHERE depth < 50")[0][1])
    assert (plan["name"].strip(), plan["extra_info"]["Server"]) == ("FEDERATED_SCAN", there.flight_address)
    assert there(plan["extra_info"]["SQL"]) == [(5000,)]
    here("DETACH lake")
    assert "lake" in here.error("FROM lake.public.obs")
    for url, options in [
        ("beacon://127.0.0.1", "'tls' 'true'"),
        ("beacon://127.0.0.1", ""),
        ("beacon://localhost", tls),
    ]:
        assert "not available" in here.error(
            f"ATTACH '{url}:{there.flight_url.rpartition(':')[2]}' AS x WITH ({options})"
        )
    here(f"ATTACH 'https://{there.flight_address}' AS x WITH ('tls_ca' {literal(certificate.read_text())})")


def test_the_original_engine_attaches_us_and_runs_the_examples(serve):
    there = serve("--public")
    there(SPECIFICATION)
    there.user("analyst")
    original = beacondb.connect()
    original.execute(attach(there, options="'username' 'analyst', 'password' 'pw-analyst'").rstrip(";"))
    for name, table in [("remote_profiles", "obs"), ("remote_stations", "stations")]:
        original.execute(
            f"CREATE EXTERNAL TABLE {name} STORED AS REMOTE LOCATION 'beacon://{there.flight_address}/{table}'"
        )
    for sql, expected in EXAMPLES.items():
        assert sorted(original.sql(sql).fetchall()) == expected
    joined = """SELECT p.id AS a, m.id AS b, count(*) AS n FROM lake.public.obs p JOIN lake.public.stations m
                ON p.station_id = m.id WHERE depth < 9 GROUP BY 1, 2 ORDER BY a DESC LIMIT 2"""
    assert original.sql(joined).fetchall() == [(99007, 7, 1), (98007, 7, 1)]
    original.execute("DETACH lake")


def test_what_can_go_goes_and_the_rest_runs_here(here, there):
    here("""CREATE VIEW warm AS SELECT id, "T" * 2 AS twice FROM far_obs WHERE "T" > 20; CREATE MACRO half(x) AS x / 2;
            CREATE TABLE few AS SELECT range * 9 AS id FROM range(2);
            CREATE TABLE many AS SELECT range * 2 AS id FROM range(-900, 30)""")
    for sql, count in [
        ("SELECT half(max(twice)) FROM warm", 1),
        ("SELECT id FROM far_obs ORDER BY time DESC LIMIT 3", 3),
        ("SELECT id, random() FROM far_obs LIMIT 4", 4),
        ("SELECT id FROM far_obs WHERE id < 10 AND random() >= 0", 10),
        ("SELECT list_transform([id], lambda x: x) FROM far_obs WHERE id < 10", 10),
        ("SELECT count(*) FROM far_obs JOIN few USING (id)", 2),
        ("SELECT name FROM few, (SELECT id + 1 AS n, 'x' AS name FROM lake.public.obs) WHERE n = few.id", 1),
        ("SELECT count(*) FROM far_obs WHERE id IN (FROM many)", 30),
        ("SELECT count(*) FROM far_obs o JOIN stations s ON s.lat < o.id WHERE o.id BETWEEN 50 AND 59", 10),
        ("CREATE OR REPLACE TABLE kept AS SELECT station, count(*) FROM far_obs GROUP BY station", 10),
        ("SET VARIABLE n = 5; SELECT id FROM far_obs WHERE id < getvariable('n') AND time < now()", 4),
        ("PREPARE p AS SELECT count(*) FROM far_obs WHERE id < ?; EXECUTE p(3); EXECUTE p(9)", 2),
    ]:
        assert rows_sent(there, lambda sql=sql: here(sql))[1] == count, sql
    zoned = "SET TimeZone = 'Asia/Tokyo'; SELECT sum(hour(timezone('UTC', time))) FROM {obs}"
    assert assert_agree(here, zoned, ("obs", ""), ("far_obs", "")) == 1
    assert "ore than one row" in here.error(
        "SELECT (SELECT id FROM far_stations s WHERE s.id = o.station) FROM far_obs o"
    )


def test_partial_aggregates_go_to_all_servers_at_once(serve):
    here, servers = serve("--threads", 1), [serve("--public") for _ in range(4)]
    for number, server in enumerate(servers):
        server(f"CREATE VIEW t AS SELECT range % 2 AS k, 1e9 + range + {number} * 1000 AS v FROM range(1000)")
        server(f"CREATE VIEW endless(v) AS {ENDLESS}")
        here(attach(server, f"s{number}"))
    union = " UNION ALL ".join(f"FROM s{number}.public.{{0}}" for number in range(4))
    sql = (
        f"WITH w AS ({union.format('t')}) SELECT k, count(*), avg(v), var_pop(v) FROM w WHERE v > 0 GROUP BY "
        f"k ORDER BY k"
    )
    variance = pytest.approx(4 * (2000**2 - 1) / 12, rel=1e-9)
    assert rows_sent(servers[3], lambda: here(sql)) == (
        [(0, 2000, 1e9 + 1999, variance), (1, 2000, 1e9 + 2000, variance)],
        2,
    )
    connection = here.send("POST", "/api/query", {"sql": f"SELECT sum(v) FROM ({union.format('endless')})"})
    wait_until(lambda: all(server.metric("beacon_running_queries") == 1 for server in servers))
    connection.close()
    wait_until(lambda: all(server.metric("beacon_running_queries") == 0 for server in servers))


def test_types_arrive_as_they_are(here, there):
    types = """SELECT '2000-02-30'::MODEL_TIMESTAMP AS model,
        uuid '0e984725-c51c-4bf4-9960-e1c80e27aba0' AS u, 'b'::mood AS e,
        170141183460469231731687303715884105727 AS h, '{"a": 1}'::JSON AS j, '\\x00'::BLOB AS b, INTERVAL 1 MONTH AS i,
        MAP {'k': [1, NULL]} AS m, {'a': 1.5} AS s, TIMESTAMP_NS '2024-01-01 00:00:00.000000001' AS ns,
        TIMETZ '10:00:00+02' AS z, 'POINT(1 2)'::GEOMETRY AS g, [1, 2]::INT[2] AS a, 'a' || chr(0) AS nul"""
    there(f"CREATE TYPE mood AS ENUM ('a', 'b'); CREATE TABLE kinds AS {types}")
    here(remote_table("kinds", there, "beacon.public.kinds"))
    for sql in (
        "SELECT column_name, column_type FROM (DESCRIBE kinds)",
        "SELECT COLUMNS(*)::VARCHAR FROM (FROM kinds WHERE random() < 2)",
    ):
        assert here(sql) == there(sql)
    assert (
        here.value("SELECT month(model) FROM kinds WHERE model > '2000-02-29' AND e = 'b' AND nul = 'a' || chr(0)") == 2
    )


def test_a_pinned_table_outlasts_its_server_and_notices_a_changed_schema(here, there, serve):
    there("ALTER TABLE obs ALTER station TYPE DOUBLE; ALTER TABLE obs DROP time; ALTER TABLE obs ADD more INT")
    assert here.value("SELECT max(id) FROM far_obs") == 119
    assert "'station' was SMALLINT, and is now DOUBLE" in here.error("SELECT sum(station) FROM far_obs")
    assert "schema has changed" in here.error("SELECT max(time) FROM far_obs")
    # An attached table's columns are those of its first use.
    assert here.value("SELECT count(more) FROM lake.public.obs") == 0
    assert [there.stop(), here.stop()] == [0, 0]
    again = serve(data=here.data)
    assert len(again("DESCRIBE far_obs")) == 9
    assert f"{there.flight_address}: the server is not available" in again.error("FROM far_obs")
    serve("--public", "--flight-port", there.flight_url.rpartition(":")[2], data=there.data)
    assert again.value("SELECT max(id) FROM far_obs") == 119


def test_a_server_that_fails_dies_or_hangs_is_an_error(here, there):
    there(
        f"CREATE VIEW failing AS {FAILS_LATE}; CREATE VIEW endless AS {ENDLESS}; CREATE VIEW long AS FROM "
        f"range(10_000_000_000)"
    )
    here("".join(remote_table(name, there, name, "'timeout' '60'") for name in ("failing", "long")))
    here(remote_table("endless", there, "endless", "'timeout' '1'"))
    assert "bad row" in here.error("SELECT sum(n + random()) FROM failing")
    assert "no answer within 1 seconds" in here.error("FROM endless")
    wait_until(lambda: there.metric("beacon_running_queries") == 0)
    response = here.send("POST", "/api/query", {"sql": "FROM long"}).getresponse()
    response.read(1 << 20)
    there.kill()
    with pytest.raises(http.client.IncompleteRead):
        response.read()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "no answer" in here.error(f"ATTACH '127.0.0.1:{silent.getsockname()[1]}' AS x WITH ('timeout' '1')")


def test_a_cycle_of_servers_is_an_error(serve):
    a, b = serve("--public"), serve("--public")
    a("CREATE TABLE t AS SELECT 1 AS v")
    b(remote_table("t", a, "t"))
    a(remote_table("back", b, "t"))
    assert a("FROM back") == [(1,)]
    a("DROP TABLE t; CREATE VIEW t AS FROM back")
    assert "cycle" in a.error("FROM t")


def test_every_form_of_url_and_login(serve, query):
    there = serve("--token-ttl-secs", 1)
    there("CREATE TABLE t AS SELECT 7 AS v; CREATE TABLE closed AS SELECT 1")
    there.user("ada", "GRANT SELECT ON TABLE t")
    login = "'username' 'ada', 'password' 'pw-ada'"
    for scheme in ("beacon://", "grpc://", "http://", ""):
        sql = (
            f"ATTACH '{scheme}{there.flight_address}' AS lake WITH ({login}); SELECT name, v FROM "
            f"list_tables(), lake.public.t"
        )
        assert query.tuples(sql) == [("t", 7)]
    secret = "CREATE SECRET s (TYPE BEACON, USERNAME 'ada', PASSWORD 'pw-ada');"
    renewed = (
        f"{secret} {attach(there, options="'secret' 's'")} FROM lake.public.t; SELECT sleep_ms(1100); "
        f"FROM lake.public.t"
    )
    assert query.value(renewed) == 7
    assert query.tuples(attach(there) + "FROM list_tables()") == []
    for options, message in [
        ("'username' 'ada', 'password' 'hunter2'", "wrong"),
        ("'token' 'hunter2'", "token is wrong"),
        ("'username' 'ada'", "go together"),
        (f"{login}, 'token' 'hunter2'", "only one"),
        ("'secret' 's', 'token' 'hunter2'", "only one"),
        ("'secret' 'absent'", "no secret 'absent'"),
        ("'tsl' 'true'", "no option 'tsl'"),
    ]:
        error = query.error(secret + attach(there, options=options))
        assert message in error
        assert "hunter2" not in error
    assert "cannot be stored" in query.error(remote_table("t", there, "t", login))
    for write in (
        "CREATE TABLE lake.public.new (a INT)",
        "DROP TABLE lake.public.t",
        "INSERT INTO lake.public.t VALUES (1)",
    ):
        assert any(
            words in query.error(attach(there, options=login) + write) for words in ("read-only", "external table")
        )


def test_a_token_from_a_handshake_attaches(serve, query):
    there = serve()
    there("CREATE TABLE t AS SELECT 7 AS v")
    token = (
        flight.connect(there.flight_url)
        .authenticate_basic_token(*there.user("ada", "GRANT SELECT"))[1]
        .split()[1]
        .decode()
    )
    assert query.value(attach(there, options=f"'token' '{token}'") + "FROM lake.public.t") == 7


def test_credentials_serve_only_those_granted_the_tables(serve):
    here, there = serve(), serve()
    there(
        "CREATE TABLE t AS FROM (VALUES ('1', 1), ('hidden', 0)) AS v(note, is_open); CREATE TABLE closed AS "
        "SELECT 1 AS v"
    )
    here(
        attach(there, options=AS_ADMIN)
        + f"CREATE SECRET s (TYPE BEACON, USERNAME '{ADMIN[0]}', PASSWORD {literal(ADMIN[1])})"
    )
    here("CREATE VIEW open_notes AS SELECT note FROM lake.public.t WHERE is_open % 2 = 1")
    ada, bob = (
        here.user("ada", "GRANT SELECT ON TABLE lake.public.t"),
        here.user("bob", "GRANT SELECT ON TABLE open_notes"),
    )
    assert rows_sent(there, lambda: here("SELECT count(*) FROM lake.public.t", ada)) == ([(2,)], 1)
    assert here("SELECT count(*) FROM open_notes WHERE note::INT = 1 AND unhex(note) <> ''", bob) == [(1,)]
    direct = f"FROM beacon_remote('beacon://{there.flight_address}/closed', secret => 's')"
    assert here(direct) == [(1,)]
    for sql in (
        "FROM lake.public.closed",
        "DESCRIBE lake.public.closed",
        direct,
        attach(there, "x"),
        "SHOW SECRETS",
        "DETACH lake",
    ):
        assert "permission denied" in here.error(sql, ada)
    assert "permission denied" in here.error("FROM lake.public.t", bob)
    assert ADMIN[1] not in json.dumps(
        here("EXPLAIN FROM lake.public.t", ada) + here("SHOW SECRETS") + here("SELECT sql FROM duckdb_views()"),
        ensure_ascii=False,
    )


def test_persistent_secrets_are_encrypted_and_need_their_key(serve, query, tmp_path):
    there, kept = serve(), ("--data-dir", tmp_path / "kept")
    there("CREATE TABLE t AS SELECT 7 AS v")
    there.user("ada", "GRANT SELECT")
    create = "CREATE PERSISTENT SECRET s (TYPE BEACON, USERNAME 'ada', PASSWORD 'pw-ada');"
    assert "BEACON_SECRETS_KEY" in query.error(create, *kept)
    query.environment["BEACON_SECRETS_KEY"] = KEY
    assert "--data-dir" in query.error(create)
    query(create + remote_table("t", there, "t", "'secret' 's'"), *kept)
    query(
        "CREATE PERSISTENT SECRET web (TYPE HTTP, SCOPE 'https://x', EXTRA_HTTP_HEADERS MAP {'X-Key': 'pw-ada'})", *kept
    )
    assert query.value("FROM t", *kept) == 7
    assert "exists already" in query.error(create, *kept)
    listed = query("CREATE SECRET brief (TYPE S3); SHOW SECRETS", *kept)
    assert [(row["name"], row["persistent"]) for row in listed] == [("brief", False), ("s", True), ("web", True)]
    stored = b"".join(path.read_bytes() for path in (tmp_path / "kept").rglob("*") if path.is_file())
    assert b"pw-ada" not in stored + json.dumps(listed).encode()
    for key in ("", base64.b64encode(bytes(32)).decode()):
        query.environment["BEACON_SECRETS_KEY"] = key
        assert "cannot be opened" in query.error("FROM t", *kept)
    query("DROP SECRET web", *kept)
    query.environment["BEACON_SECRETS_KEY"] = KEY
    assert query.value("FROM t", *kept) == 7
    assert query("DROP PERSISTENT SECRET s; SHOW SECRETS", *kept) == query("SHOW SECRETS", *kept) == []


def test_secrets_and_remote_tables_stored_in_format_version_1_open(query, tmp_path):
    with tarfile.open(PROJECT_ROOT / "tests/stored/remote-v1.tar.xz") as archive:
        archive.extractall(tmp_path / "kept", filter="data")
    query.environment["BEACON_SECRETS_KEY"] = KEY
    assert "username=ada" in query("SHOW SECRETS", "--data-dir", tmp_path / "kept")[0]["settings"]
    assert [row[:2] for row in query.tuples("DESCRIBE t", "--data-dir", tmp_path / "kept")] == [("v", "INTEGER")]
