"""Nobody reads what they were not granted, by any road."""

import http.client
import json
import os
import tarfile

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from beacon_cli import PROJECT_ROOT, literal
from servers import ENDLESS, wait_until
from small_files import var, write_netcdf

SECRET = 987654321
# What a user may call without any grant. Each has only its arguments to show.
HARMLESS = {"range", "generate_series", "unnest", "repeat", "repeat_row", "json_each", "json_tree"}
HARMLESS |= {"pg_timezone_names", "duckdb_keywords"}


def write_all_formats(folder, value, column="v"):
    write_netcdf(folder / "a.nc", **{column: var("n", [value])})
    frame = pd.DataFrame({column: [value]})
    frame.to_csv(folder / "a.csv", index=False)
    frame.to_parquet(folder / "a.parquet")
    frame.to_feather(folder / "a.arrow")
    frame.to_json(folder / "a.json", orient="records")
    xr.Dataset({column: ("n", [value])}).to_zarr(folder / "a.zarr", consolidated=False)


READS = ["a.nc", "a.csv", "a.parquet", "a.arrow", "a.json", "a.zarr"]


@pytest.fixture
def server(serve, tmp_path):
    write_all_formats(tmp_path / "open", 1)
    write_all_formats(tmp_path / "closed", SECRET)
    server = serve()
    server(f"CREATE TABLE vault AS SELECT {SECRET} AS hidden_column; CREATE TABLE shelf AS SELECT 1 AS v")
    return server


def assert_denied(server, sql, login):
    message = server.error(sql, login)
    assert message.startswith("permission denied"), f"{sql}: {message}"
    assert str(SECRET) not in message


def test_no_table_function_shows_anything_to_a_user_without_grants(server):
    server(
        "CREATE VIEW pane AS FROM vault; CREATE MACRO door() AS TABLE FROM vault; CREATE SECRET (TYPE S3, KEY_ID 'k')"
    )
    server("ANALYZE FILES")
    login = server.user("nobody")
    functions = server(
        "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type IN ('table', 'table_macro')"
    )
    assert len(functions) > 100
    paths = [f"closed/{name}" for name in READS] + ["closed", "**", "closed/*", "", "vault", "FROM vault"]
    arguments = ["", "vault", "vault, hidden_column", "'beacon', 'public', 'vault'", "'beacon', 'public', 'pane'"]
    arguments += ["'system', 'main', 'duckdb_tables'", "(FROM vault)", *map(literal, paths)]
    for (name,) in functions:
        for given in arguments:
            answer = server.post(f"FROM {name}({given})", login)
            if answer.status == 200:
                assert name in HARMLESS or answer.table().num_rows == 0, f"{name}({given})"
            else:
                assert answer.status == 400
            shown = answer.body.decode("latin-1")
            for secret in (str(SECRET), "hidden_column", "vault", "a.nc", str(server.data)):
                assert secret in given or secret not in shown, f"{name}({given}): {shown}"


def test_a_function_that_is_not_listed_is_refused_even_to_who_may_read_everything(server):
    login = server.user("reader", "GRANT SELECT")
    # Nothing names these but their registration.
    for call in ("duckdb_optimizers()", "icu_calendar_names()", "list_users()", "analyze_files()", "beacon_input()"):
        assert "only the admin may use" in server.error(f"FROM {call}", login)
    server("CREATE SEQUENCE counter")
    for call in ("nextval('counter')", "current_setting('temp_directory')", "setseed(1)", "stats(1)", "write_log('x')"):
        assert_denied(server, f"SELECT {call}", login)
    assert_denied(server, "SELECT json_serialize_plan('FROM vault')", login)


STATEMENTS = """
INSERT INTO shelf VALUES (2); UPDATE shelf SET v = 2; DELETE FROM shelf; TRUNCATE shelf
MERGE INTO shelf USING (SELECT 1 AS v) USING (v) WHEN MATCHED THEN DELETE
WITH x AS (SELECT 2) INSERT INTO shelf FROM x; EXPLAIN ANALYZE INSERT INTO shelf VALUES (2)
EXPLAIN ANALYZE CREATE TABLE t AS SELECT 1; EXPLAIN (ANALYZE) SET threads = 1; EXPLAIN ANALYZE CHECKPOINT
CREATE TABLE t (a INT); CREATE TEMP TABLE t (a INT); CREATE VIEW w AS SELECT 1; CREATE SCHEMA s; CREATE SEQUENCE q
CREATE MACRO m() AS 1; CREATE TYPE e AS ENUM ('a'); CREATE INDEX i ON shelf (v); CREATE SECRET (TYPE S3)
CREATE EXTERNAL TABLE t STORED AS CSV LOCATION 'open/a.csv'; CREATE MATERIALIZED VIEW w AS SELECT 1; REFRESH w
DROP TABLE shelf; DROP SECRET s; ALTER TABLE shelf ADD b INT; COMMENT ON TABLE shelf IS 'x'
COPY shelf TO 'x.csv'; COPY shelf FROM 'open/a.csv'; COPY FROM DATABASE beacon TO temp; EXPORT DATABASE 'x'
IMPORT DATABASE 'open'; ATTACH ':memory:' AS m; DETACH beacon; USE temp; SET threads = 1; SET VARIABLE x = 1
RESET threads; PRAGMA show_tables; PRAGMA database_size; CALL duckdb_tables(); BEGIN; COMMIT; ROLLBACK; CHECKPOINT
VACUUM; ANALYZE; ANALYZE FILES; INSTALL httpfs; LOAD json; UPDATE EXTENSIONS; PREPARE p AS SELECT 1; EXECUTE p
DEALLOCATE p; CREATE USER u WITH PASSWORD 'p'; ALTER USER reader WITH PASSWORD 'p'; DROP USER reader; CREATE ROLE r
DROP ROLE reader; GRANT SELECT TO ROLE reader; DENY SELECT TO ROLE reader; REVOKE SELECT FROM ROLE reader
GRANT ROLE reader TO USER anonymous; SHOW USERS; SHOW ROLES; SHOW GRANTS; SHOW DATABASES; SHOW TABLES FROM public
FROM information_schema.tables; FROM pg_catalog.pg_class; FROM duckdb_views; FROM sqlite_master
"""


@pytest.mark.parametrize("rules", [[], ["GRANT SELECT"]])
def test_only_the_admin_runs_anything_but_a_query(server, rules, tmp_path):
    login = server.user("reader", *rules)
    files = sorted(tmp_path.rglob("*"))
    for statement in STATEMENTS.strip().replace("\n", ";").split(";"):
        assert_denied(server, statement, login)
        assert_denied(server, f"SELECT 1; {statement}; SELECT 2", login)
    assert server("FROM shelf") == [(1,)]
    assert sorted(tmp_path.rglob("*")) == files


ROADS = [
    "FROM {}",
    "SELECT count(*) FROM {} LIMIT 0",
    "DESCRIBE {}",
    "DESCRIBE SELECT * FROM {}",
    "SHOW {}",
    "SUMMARIZE {}",
    "EXPLAIN FROM {}",
    "EXPLAIN ANALYZE FROM {}",
    "SELECT wrong_name FROM {}",
    "SELECT (SELECT count(*) FROM {})",
    "FROM range((SELECT count(*) FROM {}))",
    "WITH vault AS (FROM {}) FROM vault",
    "SELECT 1 AS T, 2 AS t, * FROM {}",
    "FROM range(1), LATERAL (FROM {})",
    "PIVOT {} ON v USING count(*)",
    "SELECT 1 UNION ALL SELECT count(*) FROM {}",
    "SELECT 1 LIMIT (SELECT count(*) FROM {})",
]


def test_every_road_to_a_table_or_a_file_needs_its_grant(server):
    login = server.user("ada", "GRANT SELECT ON TABLE Shelf", "GRANT SELECT ON PATH 'open/**'")
    for name in READS:
        server(f"FROM 'closed/{name}'")  # Whatever is cached or indexed is there now.
        assert server(f"FROM 'open/{name}'", login) == [(1,)]
    for road in ROADS:
        for source in ["vault", "beacon.public.VAULT", *(f"'closed/{name}'" for name in READS)]:
            assert_denied(server, road.format(source), login)
    assert server("FROM shelf", login) == [(1,)]
    assert server("PIVOT shelf ON v USING count(*)", login) == [(1,)]
    assert server("SHOW TABLES", login) == [("shelf",)]


def test_what_is_refused_looks_like_what_is_not_there(server):
    login = server.user("ada", "GRANT SELECT ON PATH '**/*.csv'")
    for sql, refused, absent in [("FROM {}", "vault", "vaults"), ("FROM 'closed/{}.nc'", "a", "b")]:
        message = server.error(sql.format(absent), login)
        assert server.error(sql.format(refused), login).replace(sql.format(refused)[5:].strip("'"), "") == (
            message.replace(sql.format(absent)[5:].strip("'"), "")
        )
        assert "Did you mean" not in message


def test_a_glob_and_a_listing_leave_out_what_may_not_be_read(server):
    login = server.user("ada", "GRANT SELECT", "DENY SELECT ON PATH 'closed'", "DENY SELECT ON TABLE vault")
    for name in READS:
        for pattern in (f"*/{name}", f"**/{name}", f"{{open,closed}}/{name}"):
            assert server(f"SELECT v FROM '{pattern}'", login) == [(1,)], pattern
    server("ANALYZE FILES")
    for listing in ("list_datasets()", "file_index()", "glob('**')", "read_text('**/*.csv')"):
        assert {row[0].split("/")[0] for row in server(f"FROM {listing}", login)} == {"open"}
    assert "no files match" in server.error("FROM 'closed/*.nc'", login)
    for path in ("tables", "tables-with-schema", "catalogs", "list-datasets", "datasets"):
        shown = json.dumps(server.get(f"/api/{path}", login))
        assert "vault" not in shown
        assert "closed" not in shown
    assert server.request("GET", "/api/table-schema?table_name=vault", login=login).status == 404
    assert server.request("GET", "/api/dataset-schema?file=closed/a.nc", login=login).status == 400
    with server.adbc(login) as connection:
        assert "vault" not in str(connection.adbc_get_objects().read_all().to_pylist())


def test_a_view_reads_as_its_owner_and_lends_nothing(server):
    login = server.user("ada")
    for number, name in enumerate(READS):
        source, view = f"'closed/{name}'", f"view{number}"
        server(f"CREATE VIEW {view} AS FROM {source}; GRANT SELECT ON TABLE {view} TO ROLE ada")
        assert server(f"WITH w AS NOT MATERIALIZED (FROM {view}) FROM w UNION ALL FROM w", login) == [(SECRET,)] * 2
        assert_denied(server, f"FROM {view}, {source}", login)
    server("CREATE EXTERNAL TABLE grid STORED AS NC LOCATION 'closed/a.nc'; GRANT SELECT ON TABLE grid TO ROLE ada")
    assert server("SELECT v, _file FROM grid", login) == [(SECRET, "closed/a.nc")]
    assert_denied(server, "FROM grid, read_netcdf('closed/a.nc')", login)
    server("CREATE VIEW pane AS FROM vault, grid; CREATE VIEW outer_pane AS FROM pane")
    server("GRANT SELECT ON TABLE outer_pane TO ROLE ada")
    assert server("SELECT w.a, b FROM outer_pane AS w(a, b)", login) == [(SECRET, SECRET)]
    assert_denied(server, "FROM pane", login)
    server("DENY SELECT ON TABLE vault TO ROLE ada")
    assert_denied(server, "FROM outer_pane", login)


@pytest.mark.parametrize(
    "source", ["'*/a.nc'", "'*/a.parquet'", "read_json(['open/*.json', '*/a.json']) SELECT DISTINCT v"]
)
def test_a_deny_reaches_into_a_view(server, source):
    server(f"CREATE VIEW both_folders AS FROM {source}")
    login = server.user("ada", "GRANT SELECT ON TABLE both_folders")
    assert server("FROM both_folders ORDER BY v", login) == [(1,), (SECRET,)]
    server("DENY SELECT ON PATH 'closed/**' TO ROLE ada")
    assert server("FROM both_folders", login) == [(1,)]


def test_an_error_does_not_quote_a_row_that_a_view_hides(server):
    server("CREATE TABLE notes AS FROM (VALUES ('1', 1, 1), ('hidden', -77777, 0)) AS t(note, n, is_open)")
    server("CREATE VIEW open_notes AS SELECT note, n FROM notes WHERE is_open + random() * 0 = 1 OR is_open = 1")
    server("CREATE VIEW plain_notes AS SELECT note, n FROM notes WHERE is_open % 2 = 1")
    login = server.user("ada", "GRANT SELECT ON TABLE open_notes", "GRANT SELECT ON TABLE plain_notes")
    tests = ["note::INT = 1", "n::UBIGINT = 1", "n::DECIMAL(2, 0) = 1", "unhex(note) <> ''", "chr(n) <> ''"]
    tests += ["if(note = '1', true, error(note))", "json(note) = '1'", "n * 100000 > 0"]
    for view in ("open_notes", "plain_notes"):
        for test in tests:
            assert server.value(f"SELECT count(*) FROM {view} WHERE {test}", login) == 1
            assert server.value(f"SELECT count(*) FROM (SELECT {test} AS x FROM {view}) WHERE x", login) == 1


def test_a_refused_chunk_is_an_error_and_never_fill(server):
    login = server.user("ada", "GRANT SELECT ON PATH '*/*.zarr'", "DENY SELECT ON PATH 'closed/a.zarr/v/c'")
    assert server("FROM 'open/a.zarr'", login) == [(1,)]
    assert "permission denied" in server.error("FROM 'closed/a.zarr'", login)


def test_nobody_leaves_the_root(serve, tmp_path):
    root, outside = tmp_path / "root", tmp_path / "outside"
    write_all_formats(root / "open", 1)
    write_all_formats(outside, SECRET)
    (root / "folder").symlink_to(outside)
    for name in READS:
        (root / name).symlink_to(outside / name)
    np.array([SECRET]).tofile(outside / "raw")
    with h5py.File(root / "external.h5", "w") as file:
        file.create_dataset("v", (1,), "i8", external=[("folder/raw", 0, 8)])
    os.mkfifo(root / "pipe.csv")
    server = serve("--public", root=root, data=root / "data")
    before = sorted(outside.rglob("*"))
    for login in (None, server.user("ada"), ("beacon-admin", "the admin's pässword")):
        for name in READS:
            for path in (f"../outside/{name}", outside / name, f"file://{outside}/{name}", f"folder/{name}", name):
                assert_denied(server, f"FROM '{path}'", login)
            assert server(f"FROM '**/{name}'", login) == [(1,)]
        assert "permission denied" in server.error("SELECT v FROM 'external.h5'", login)
        assert "pipes" in server.error("FROM 'pipe.csv'", login)
        for sql in ("FROM read_text('/etc/passwd')", "FROM glob('/*')", "FROM read_blob('data/catalog/access.json')"):
            assert_denied(server, sql, login)
        assert server("FROM glob('data/**')", login) == []
    for target in ("../outside/x", outside / "x", "folder/x", "a.csv", "data/catalog/access.json", "/dev/stdout"):
        for sql in ("COPY (SELECT 1) TO '{}'", "COPY (SELECT 1 AS v) TO '{}' STORED AS NETCDF", "EXPORT DATABASE '{}'"):
            assert "permission denied" in server.error(sql.format(target))
    for sql in (
        f"ATTACH '{outside}/x.duckdb'",
        "ATTACH 'x.duckdb'",
        f"CALL enable_profiling(save_location => '{outside}/x')",
        f"CALL enable_logging(storage_path => '{outside}/x')",
    ):
        assert "permission denied" in server.error(sql)
    for setting in ("temp_directory", "profiling_output", "log_query_path", "beacon_index_dir"):
        server.error(f"SET {setting} = '{outside}/x'")
    assert sorted(outside.rglob("*")) == before
    assert "leads outside the root" in server.post("FROM '**/*.nc'").headers["x-beacon-notice"]
    assert server(f"FROM '{root}/open/*.nc'") == [(1,)]


def test_links_lead_only_where_the_operator_allows_and_need_a_grant_where_they_lead(serve, tmp_path):
    root, disk = tmp_path / "root", tmp_path / "disk"
    write_all_formats(root / "closed", SECRET)
    write_all_formats(disk, 1)
    (root / "open").mkdir()
    (root / "open/mounted").symlink_to(disk)
    (root / "open/shortcut").symlink_to(root / "closed")
    (disk / "back.nc").symlink_to(root / "closed/a.nc")
    server = serve("--link-folders", disk, root=root)
    login = server.user("ada", "GRANT SELECT ON PATH 'open'")
    assert server("FROM 'open/**/*.nc'", login) == [(1,)]
    for path in ("open/shortcut/a.nc", "open/mounted/back.nc", disk / "a.nc"):
        assert_denied(server, f"FROM '{path}'", login)


def test_only_the_admin_names_a_url_and_a_root_in_a_bucket_is_confined(s3, serve):
    for key, value in [("root/open/a.csv", 1), ("root/closed/a.csv", 2), ("beside.csv", SECRET)]:
        s3.put(key, f"v\n{value}\n".encode())
    server = serve(root=f"{s3.url}/root")
    login = server.user("ada", "GRANT SELECT", "DENY SELECT ON PATH 'closed/**'")
    assert server("FROM '**/*.csv'", login) == [(1,)]
    for path in (f"{s3.url}/root/open/a.csv", "../beside.csv", "open/../closed/a.csv", ".//closed/a.csv", "/etc/x.csv"):
        assert_denied(server, f"FROM '{path}'", login)
    server(f"CREATE VIEW spelled_out AS FROM '{s3.url}/root/*/a.csv'; CREATE VIEW beside AS FROM '{s3.url}/beside.csv'")
    assert server("FROM spelled_out", login) == [(1,)]
    assert server("FROM beside", login) == [(SECRET,)]


def test_public_lets_everybody_read_what_is_not_denied(server, serve):
    assert_denied(server, "FROM shelf", None)
    assert_denied(server, "FROM 'open/a.nc'", None)
    server("CREATE ROLE guests; GRANT ROLE guests TO USER anonymous; DENY SELECT ON TABLE vault TO ROLE guests")
    assert server.stop() == 0
    public = serve(data=server.data, BEACON_AUTH_ENFORCE="false")
    assert public("FROM shelf, 'open/a.nc'", None) == [(1, 1)]
    assert_denied(public, "FROM vault", None)
    assert_denied(public, "DROP TABLE shelf", None)


def test_a_revoke_takes_effect_at_once(server):
    login = server.user("ada", "GRANT SELECT ON TABLE shelf")
    with server.adbc(login) as connection:
        cursor = connection.cursor()
        assert cursor.execute("FROM shelf").fetchall() == [(1,)]
        running = server.send("POST", "/api/query", {"sql": f"FROM shelf, ({ENDLESS})"}, login)
        streaming = server.send("POST", "/api/query", {"sql": "FROM range(10_000_000_000), shelf"}, login).getresponse()
        wait_until(lambda: server.metric("beacon_running_queries") == 2)
        server("REVOKE SELECT ON TABLE shelf FROM ROLE ada")
        assert b"revoked" in running.getresponse().read()
        with pytest.raises(http.client.IncompleteRead):
            streaming.read()
        with pytest.raises(Exception, match="permission denied"):
            cursor.execute("FROM shelf")  # It is prepared already.
        cursor.close()
        server("ALTER USER ada WITH PASSWORD 'new'")
        with pytest.raises(Exception, match="token"):
            connection.adbc_get_table_types()
    assert server.post("SELECT 1", login).status == 401
    assert server("SELECT 1", ("ADA", "new")) == [(1,)]
    server("DROP USER ada")
    assert server.post("SELECT 1", ("ada", "new")).status == 401


def test_rules_are_listed_and_mistakes_are_errors(query):
    setup = """CREATE USER "Ada" WITH PASSWORD 'p'; CREATE ROLE r; GRANT ROLE r TO USER ada;
               GRANT SELECT ON TABLE t TO ROLE r; DENY SELECT ON PATH './a//*' TO ROLE r;"""
    assert query.tuples(setup + "SHOW GRANTS") == [
        ("r", "GRANT", "table", "beacon.public.t"),
        ("r", "DENY", "path", "a/*"),
    ]
    assert query.tuples(setup + "DROP ROLE r; SHOW USERS") == [("ada", []), ("anonymous", [])]
    for sql, message in [
        ("REVOKE SELECT ON PATH 'a/*' FROM ROLE r", "no such GRANT"),
        ("GRANT INSERT ON TABLE t TO ROLE r", "only the admin writes"),
        ("GRANT SELECT TO ROLE absent", "no role 'absent'"),
        ("DENY SELECT ON PATH '/data/x' TO ROLE r", "from the root"),
        ("CREATE USER ada WITH PASSWORD 'q'", "exists already"),
        ("CREATE USER bob WITH PASSWORD ''", "cannot be empty"),
        ("BEGIN; DROP USER ada", "transaction"),
    ]:
        assert message in query.error(setup + sql)


def test_no_password_is_kept_or_shown(server):
    server("CREATE USER ada WITH PASSWORD 'hunter2'")
    answers = [
        server.post(f"CREATE USER bob {rest}") for rest in ("PASWORD 'hunter2'", "WITH PASSWORD 'hunter2' 'hunter2'")
    ]
    assert server.post("SELECT 1", ("ada", "hunter2x")).status == 401
    stored = (server.data / "catalog/access.json").read_text()
    assert "$argon2id$" in stored
    assert "hunter2" not in stored + server.log() + "".join(answer.body.decode() for answer in answers)


def test_users_stored_in_format_version_1_log_in(serve, query, tmp_path):
    with tarfile.open(PROJECT_ROOT / "tests/stored/access-v1.tar.xz") as archive:
        archive.extractall(tmp_path / "kept", filter="data")
    server = serve(data=tmp_path / "kept")
    assert server("SHOW GRANTS") == [
        ("readers", "GRANT", "all", ""),
        ("readers", "GRANT", "table", "beacon.public.t"),
        ("readers", "DENY", "path", "closed/**"),
    ]
    assert server("SELECT 1", ("ada", "first")) == [(1,)]
    assert server.stop() == 0
    file = tmp_path / "kept/catalog/access.json"
    file.write_text(file.read_text().replace('"version": 1', '"version": 2'))
    assert "later release" in query.error("SELECT 1", "--data-dir", tmp_path / "kept")
