"""Delta Lake: tables that `deltalake` writes, and what it reads of ours."""

import json
import os
import random
import shutil
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, QueryBuilder, write_deltalake

from beacon_cli import BINARY
from lake_tables import (
    SCHEMA,
    check_filters_change_no_answer,
    files_read,
    framed_vector,
    read,
    rows_of,
    samples,
    vector_body,
)
from servers import wait_until
from tools.loopback import s3_variables

TABLE = "CREATE EXTERNAL TABLE t STORED AS DELTA LOCATION 't';"
Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"


def z85(content):
    content += bytes(-len(content) % 4)
    words = [int.from_bytes(content[i : i + 4]) for i in range(0, len(content), 4)]
    return "".join(Z85[word // 85**power % 85] for word in words for power in range(4, -1, -1))


def theirs(location, where="true", **options):
    table = DeltaTable(location, **options)
    return pa.table(QueryBuilder().register("t", table).execute(f"SELECT * FROM t WHERE {where}").read_all())


def ids(count):
    return pa.table({"id": pa.array(range(count), pa.int64())})


def commit(folder, version, *actions):
    """For what Spark writes and `deltalake` cannot."""
    (folder / "_delta_log").mkdir(parents=True, exist_ok=True)
    (folder / f"_delta_log/{version:020}.json").write_text("".join(json.dumps(action) + "\n" for action in actions))


def field(name, kind, **metadata):
    return {"name": name, "type": kind, "nullable": True, "metadata": metadata}


def start(fields, features=(), writer_features=(), **settings):
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": list(features)}
    metadata = {"id": str(uuid.uuid4()), "format": {"provider": "parquet", "options": {}}, "partitionColumns": []}
    schema = json.dumps({"type": "struct", "fields": fields})
    return [
        {"protocol": protocol | {"writerFeatures": [*features, *writer_features]}},
        {"metaData": metadata | {"schemaString": schema, "configuration": settings}},
    ]


def add(folder, name, rows, **more):
    folder.mkdir(exist_ok=True)
    pq.write_table(rows, folder / name, row_group_size=3000)
    size, statistics = (folder / name).stat().st_size, json.dumps({"numRecords": len(rows)})
    facts = {"path": name, "partitionValues": {}, "size": size, "modificationTime": 0, "dataChange": True}
    return {"add": facts | {"stats": statistics} | more}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "t"


@pytest.mark.parametrize("partitions", [[], ["region"], ["level", "good"]])
def test_every_version_reads_as_in_deltalake(query, folder, partitions):
    write_deltalake(folder, samples(0, 50), partition_by=partitions)
    write_deltalake(folder, samples(50, 50), mode="append")
    DeltaTable(folder).delete("id % 7 = 0")
    DeltaTable(folder).create_checkpoint()
    DeltaTable(folder).update({"note": "'changed'"}, predicate="id < 10")
    write_deltalake(folder, samples(100, 50).append_column("new", [["a"] * 50]), mode="append", schema_mode="merge")
    DeltaTable(folder).optimize.compact()
    write_deltalake(folder, samples(200, 5), mode="overwrite", schema_mode="overwrite", partition_by=partitions)
    latest = DeltaTable(folder).version()
    expected = [rows_of(theirs(folder, version=version)) for version in range(latest + 1)]
    assert [read(query, f"read_delta('t', {version})") for version in range(latest + 1)] == expected
    assert query.column("SELECT version FROM delta_versions('t')") == list(range(latest + 1))

    for version in range(3):
        (folder / f"_delta_log/{version:020}.json").unlink()
    assert read(query, "read_delta('t', 4)") == expected[4]
    assert read(query, "read_delta('t/')") == expected[-1]
    assert "commit 0 is gone" in query.error("FROM read_delta('t', 1)")
    assert f"the latest is {latest}" in query.error("FROM read_delta('t', 99)")


@pytest.mark.parametrize("partitions", [[], ["region", "level"]])
@pytest.mark.parametrize("has_checkpoint", [False, True])
def test_skipping_files_changes_no_answer(query, folder, partitions, has_checkpoint):
    for first in range(0, 150, 50):
        write_deltalake(folder, samples(first, 50), partition_by=partitions, mode="append")
    if has_checkpoint:
        DeltaTable(folder).create_checkpoint()
    check_filters_change_no_answer(query, "read_delta('t')")
    for condition in ["upper(region) = 'NORTH'", "level = 1"] if partitions else ["id = 70", "day > '2024-04-20'"]:
        opened, total = files_read(query, "read_delta('t')", condition)
        assert 0 < opened <= total / 3


def test_travel_by_time_and_pinned_tables(query, folder):
    for version in range(3):
        write_deltalake(folder, ids(1), mode="append")
        os.utime(folder / f"_delta_log/{version:020}.json", (0, 1_767_225_600 + version * 3600))
    counts = {"2026-01-01T00:00:00Z": 1, "2026-01-01T02:59:59+02:00": 1, "2026-01-01T01:00:00Z": 2, "2030-01-01": 3}
    assert {time: query.value(f"SELECT count(*) FROM read_delta('t', '{time}')") for time in counts} == counts
    assert "no version as old" in query.error("FROM read_delta('t', '2025-01-01T00:00:00Z')")
    assert "neither a version nor a time" in query.error("FROM read_delta('t', 'yesterday')")
    for option in ["'version' '1'", "'timestamp' '2026-01-01T01:30:00Z'"]:
        pinned = f"CREATE EXTERNAL TABLE p STORED AS DELTA LOCATION 't' OPTIONS ({option});"
        assert query.value(pinned + "SELECT count(*) FROM p") == 2
        assert "pinned" in query.error(pinned + "INSERT INTO p VALUES (1)")
    assert query.tuples("FROM read_delta_schema('t', 0)") == [("id", "Int64", True)]


@pytest.mark.parametrize("storage", ["i", "u", "p"])
def test_deletion_vectors(query, folder, storage):
    deleted = random.Random(1).sample(range(10_000), 3000)
    plain = add(folder, "a.parquet", ids(10_000))
    name = uuid.UUID(int=2**100 + 7)
    file = folder / f"ab/deletion_vector_{name}.bin"
    file.parent.mkdir()
    file.write_bytes(b"\x01" + framed_vector(deleted))
    place = {"i": z85(vector_body(deleted)), "u": "ab" + z85(name.bytes), "p": file.as_uri()}[storage]
    vector = {"storageType": storage, "pathOrInlineDv": place, "sizeInBytes": len(vector_body(deleted))}
    vector |= {"cardinality": len(deleted)} | ({} if storage == "i" else {"offset": 1})
    commit(folder, 0, *start([field("id", "long")], ["deletionVectors"]), plain)
    removal = {"remove": {"path": "a.parquet", "dataChange": True}}
    commit(folder, 1, {"add": plain["add"] | {"deletionVector": vector}}, removal)

    assert query.column("FROM read_delta('t') WHERE id > 4000") == sorted(theirs(folder, "id > 4000")["id"].to_pylist())
    assert query.each([f"SELECT count(*) FROM read_delta('t', {n})" for n in (0, 1)]) == [[(10_000,)], [(7000,)]]
    if storage != "i":
        file.write_bytes(file.read_bytes()[:-1] + b"?")
        assert f"{file.name}: the deletion vector is damaged" in query.error("FROM read_delta('t')")


def test_an_inline_vector_whose_last_word_is_short(query, folder):
    body = vector_body([3])
    text = z85(body[:-2]) + "##" + z85(bytes(2) + body[-2:])[2:]
    vector = {"storageType": "i", "pathOrInlineDv": text, "sizeInBytes": len(body), "cardinality": 1}
    file = add(folder, "a.parquet", ids(5), deletionVector=vector)
    commit(folder, 0, *start([field("id", "long")], ["deletionVectors"]), file)
    assert query.column("FROM read_delta('t')") == theirs(folder)["id"].to_pylist() == [0, 1, 2, 4]


@pytest.mark.parametrize("mode", ["name", "id"])
def test_column_mapping_and_widening(query, folder, mode):
    def mapped(name, kind, number):
        keys = {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": f"col-{number}"}
        return field(name, kind, **keys)

    def stored(number, kind):
        return pa.field(
            f"col-{number}" if mode == "name" else f"x{number}", kind, True, {"PARQUET:field_id": str(number)}
        )

    inner = {"type": "struct", "fields": [mapped("y", "long", 4), mapped("x", "string", 3), mapped("z", "date", 5)]}
    fields = [mapped("col-2", "double", 1), mapped("col-1", inner, 2)]
    schema = pa.schema([stored(2, pa.struct([stored(3, pa.string()), stored(4, pa.int16())])), stored(1, pa.float32())])
    rows = pa.table([[("a", 7), None], [0.5, 2]], schema=schema)
    settings = {"delta.columnMapping.mode": mode}
    commit(folder, 0, *start(fields, ["columnMapping", "typeWidening"], **settings), add(folder, "a.parquet", rows))
    assert query.tuples("FROM read_delta('t')") == [(0.5, {"y": 7, "x": "a", "z": None}), (2, None)]
    assert query.column('SELECT "col-2" FROM read_delta(\'t\') WHERE "col-1".y = 7') == [0.5]
    assert "column mapping" in query.error(TABLE + "INSERT INTO t VALUES (1, NULL)")


def test_what_would_be_misread_is_refused_by_name(query, folder):
    commit(folder, 0, *start([field("id", "long")], ["catalogManaged"]))
    assert "t: it needs the Delta feature 'catalogManaged'" in query.error("FROM read_delta('t')")
    commit(folder, 0, *start([field("v", "variant")], ["variantType"]))
    assert "'v' has the type variant" in query.error("FROM read_delta('t')")
    commit(folder, 0, *start([field("id", "long")]), add(folder, "a.parquet", pa.table({"id": [1.5]})))
    assert "a.parquet: 'id' is DOUBLE in the file" in query.error("FROM read_delta('t')")
    (folder / "a.parquet").unlink()
    assert "a.parquet: the table needs this file" in query.error("FROM read_delta('t')")
    commit(folder, 2, {"commitInfo": {}})
    assert "commit 1 is gone" in query.error("FROM read_delta('t')")
    assert "not a Delta table" in query.error("FROM read_delta('nothing')")
    assert "not a list" in query.error("FROM read_delta(['t'])")


def test_damaged_logs_are_errors_or_read(query, folder):
    write_deltalake(folder, samples(0, 20), partition_by=["region"])
    DeltaTable(folder).create_checkpoint()
    write_deltalake(folder, samples(20, 20), mode="append")
    rng = random.Random(0)
    for file in [folder / f"_delta_log/{0:020}.checkpoint.parquet", folder / f"_delta_log/{1:020}.json"]:
        whole = file.read_bytes()
        for _ in range(15):
            at = rng.randrange(len(whole))
            file.write_bytes(whole[:at] + bytes([rng.randrange(128)]) + whole[at + 1 :])
            result = query.run("FROM read_delta('t') WHERE id > 3")
            assert result.returncode in (0, 1), result.stderr
            assert "INTERNAL" not in result.stderr
        file.write_bytes(whole[: len(whole) // 2])
        assert file.name in query.error("FROM read_delta('t')")
        file.write_bytes(whole)


@pytest.mark.parametrize("partitions", [[], ["region", "good"], ["day", "price"], ["time", "local", "psal"]])
def test_deltalake_reads_what_we_insert(query, folder, partitions):
    DeltaTable.create(folder, SCHEMA, partition_by=partitions)
    for first in range(0, 150, 50):
        pq.write_table(samples(first, 50), query.root / f"{first}.parquet")
        query.succeed(TABLE + f"INSERT INTO t FROM '{first}.parquet'")
    expected = pa.concat_tables(samples(first, 50) for first in range(0, 150, 50))
    assert rows_of(theirs(folder)) == rows_of(expected) == read(query, "read_delta('t')")
    assert theirs(folder, "id = 70 OR time > '2024-05-28T00:00:00Z'").num_rows == query.value(
        TABLE + "SELECT count(*) FROM t WHERE id = 70 OR time > '2024-05-28T00:00:00Z'"
    )
    if not partitions:
        check_filters_change_no_answer(query, "read_delta('t')")
        assert files_read(query, "read_delta('t')", "id = 70")[0] == 1
        assert len(DeltaTable(folder).to_pyarrow_table(filters=[("id", ">=", 140)])) == 10


def test_forms_of_insert(query, folder):
    DeltaTable.create(folder, pa.schema([pa.field("id", pa.int64(), False), pa.field("name", pa.string())]))
    statements = [
        "INSERT INTO t VALUES (1, 'a'), ('2', 3)",
        "INSERT INTO t (ID) VALUES (3)",
        "INSERT INTO t BY NAME SELECT 'd' AS name, 4 AS id",
        "WITH most AS (SELECT max(id) AS id FROM t) INSERT INTO t SELECT id + 1, 'e' FROM most",
        "INSERT INTO t SELECT * FROM t WHERE false",
    ]
    query.succeed(TABLE + ";".join(statements))
    expected = [(1, "a"), (2, "3"), (3, None), (4, "d"), (5, "e")]
    assert sorted(tuple(row.values()) for row in theirs(folder).to_pylist()) == expected
    files = sorted(folder.rglob("*"))
    for statement, message in {
        "INSERT INTO t (name) VALUES ('x')": "'id' cannot be NULL",
        "INSERT INTO t VALUES (1)": "1 values for 2 columns",
        "INSERT INTO t (other) VALUES (1)": "no column 'other'",
        "INSERT INTO t SELECT if(range < 500000, range, error('late')), 'x' FROM range(600000)": "late",
        "BEGIN; INSERT INTO t VALUES (1, 'a')": "transaction",
    }.items():
        assert message in query.error(TABLE + statement)
    assert sorted(folder.rglob("*")) == files


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        (start([field("id", "long")], **{"delta.constraints.small": "id < 5"}), "CHECK constraint 'small'"),
        (start([field("id", "long", **{"delta.invariants": "{}"})]), "invariants"),
        (start([field("id", "long", **{"delta.generationExpression": "1"})]), "generated columns"),
        (start([field("id", "long", **{"delta.identity.start": 1})]), "identity columns"),
        (start([field("id", "long")], writer_features=["rowTracking"]), "'rowTracking'"),
        (start([field("id", "long")], writer_features=["inCommitTimestamp"]), "'inCommitTimestamp'"),
    ],
)
def test_insert_refuses_what_it_does_not_honour(query, folder, actions, cause):
    commit(folder, 0, *actions)
    assert cause in query.error(TABLE + "INSERT INTO t VALUES (1)")
    assert query.value(TABLE + "SELECT count(*) FROM t") == 0


@pytest.mark.parametrize("kind", ["disk", "s3"])
def test_concurrent_inserters_lose_and_double_nothing(query, folder, open_store, kind):
    store = open_store(kind)
    DeltaTable.create(folder, pa.schema({"id": pa.int64(), "writer": pa.int32()}), partition_by=["writer"])
    store.put_folder(query.root)
    table = f"CREATE EXTERNAL TABLE t STORED AS DELTA LOCATION '{store.url}/t';"

    def insert(writer):
        query.succeed(table + "".join(f"INSERT INTO t VALUES ({writer * 5 + n}, {writer});" for n in range(5)))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(insert, range(8)))
    assert query.tuples(table + "FROM t ORDER BY id") == [(n, n // 5) for n in range(40)]
    options = s3_variables(store.port) | {"AWS_ALLOW_HTTP": "true"} if kind == "s3" else None
    assert sorted(theirs(f"{store.url}/t", storage_options=options)["id"].to_pylist()) == list(range(40))
    assert DeltaTable(f"{store.url}/t", storage_options=options).version() == 40


def test_killed_writer_leaves_the_table_as_it_was(query, folder):
    write_deltalake(folder, ids(3))
    sql = TABLE + "INSERT INTO t FROM range(10_000_000_000_000)"
    with subprocess.Popen([BINARY, "query", "--root", query.root, sql], env=query.environment) as writer:
        try:
            wait_until(lambda: sum(file.stat().st_size for file in folder.rglob("*")) > 1_000_000)
        finally:
            writer.kill()
    assert theirs(folder)["id"].to_pylist() == query.column("FROM read_delta('t')") == [0, 1, 2]
    assert query.value(TABLE + "INSERT INTO t VALUES (3); SELECT count(*) FROM t") == 4


def test_a_server_checks_each_file_of_a_table(query, folder, serve, tmp_path_factory):
    write_deltalake(folder, ids(3))
    outside = tmp_path_factory.mktemp("outside")
    for name, path in {"up": f"../../{outside.name}/a.parquet", "absolute": f"file://{outside}/a.parquet"}.items():
        commit(query.root / name, 0, *start([field("id", "long")]), add(outside, "a.parquet", ids(1), path=path))
    shutil.copytree(folder, query.root / "secret")
    stolen = f"../secret/{next(folder.glob('*.parquet')).name}"
    commit(query.root / "open", 0, *start([field("id", "long")]), add(outside, "a.parquet", ids(1), path=stolen))
    server = serve()
    server(TABLE)
    reader = server.user("reader", "GRANT SELECT ON TABLE t", "GRANT SELECT ON PATH 'open/**'")
    assert server.value("SELECT count(*) FROM t", reader) == 3
    server("INSERT INTO t VALUES (3)")
    assert server.value("SELECT count(*) FROM t", reader) == 4
    for sql in [
        "FROM read_delta('t')",
        "FROM delta_versions('t')",
        "FROM read_delta('open')",
        "INSERT INTO t VALUES (1)",
    ]:
        assert server.post(sql, reader).status in (400, 403), sql
    for name in ["up", "absolute"]:
        assert server.post(f"FROM read_delta('{name}')").status in (400, 403)
