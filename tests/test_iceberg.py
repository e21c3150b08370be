"""Iceberg: tables that `pyiceberg` writes."""

import gzip
import json
import random
import shutil
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg import manifest as manifests
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable
from pyiceberg.typedef import Record
from pyiceberg.types import LongType, StringType

from lake_tables import SCHEMA, check_filters_change_no_answer, files_read, read, rows_of, samples

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def create(query, tmp_path_factory):
    with SqlCatalog("test", uri=f"sqlite:///{tmp_path_factory.mktemp('catalog')}/db") as catalog:
        catalog.create_namespace("n")

        def create_table(schema=SCHEMA, partitions=(), **properties):
            table = catalog.create_table("n.t", schema, f"file://{query.root}/t", properties=properties)
            with table.update_spec() as spec:
                for column, transform in partitions:
                    spec.add_field(column, transform)
            return table

        yield create_table


def numbered(ids, name="a"):
    return pa.table({"id": pa.array(ids, pa.int64()), "name": pa.array([name] * len(ids), pa.string())})


def current_metadata(query):
    return max((query.root / "t/metadata").glob("*.metadata.json"))


class DeleteManifest(manifests.ManifestWriterV2):
    def content(self):
        return manifests.ManifestContent.DELETES

    @property
    def _meta(self):
        return super()._meta | {"content": "deletes"}


def commit_deletes(table, rows, equality_ids=None):
    """`pyiceberg` rewrites data files, where Spark and Flink add files like this one."""
    path = f"{table.location()}/data/deletes-{uuid.uuid4()}.parquet"
    pq.write_table(rows, path.removeprefix("file://"))
    kinds = manifests.DataFileContent
    file = manifests.DataFile.from_args(
        content=kinds.EQUALITY_DELETES if equality_ids else kinds.POSITION_DELETES,
        file_path=path,
        file_format=manifests.FileFormat.PARQUET,
        partition=Record(),
        record_count=len(rows),
        file_size_in_bytes=len(table.io.new_input(path)),
        equality_ids=equality_ids,
    )
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        output = table.io.new_output(f"{table.location()}/metadata/{uuid.uuid4()}.avro")
        with DeleteManifest(table.spec(), table.schema(), output, append.snapshot_id, "deflate") as writer:
            status = manifests.ManifestEntryStatus.ADDED
            writer.add(manifests.ManifestEntry.from_args(status=status, snapshot_id=append.snapshot_id, data_file=file))
        existing = append._existing_manifests
        append._existing_manifests = lambda: [writer.to_manifest_file(), *existing()]


@pytest.mark.parametrize("version", ["1", "2"])
@pytest.mark.parametrize("partitions", [[], [("region", "identity"), ("time", "month")]])
def test_every_snapshot_reads_as_in_pyiceberg(query, create, version, partitions):
    table = create(partitions=partitions, **{"format-version": version})
    assert query.value("SELECT count(*) FROM read_iceberg('t')") == 0
    table.append(samples(0, 50))
    table.append(samples(50, 50))
    table.delete("id < 10")
    with table.update_schema() as schema:
        schema.rename_column("note", "remark").delete_column("raw").update_column("level", LongType())
        schema.rename_column("place.name", "label").move_first("temp")
    table.update_schema().add_column("note", StringType()).add_column(("place", "sea"), StringType()).commit()
    columns = table.schema().as_arrow()
    table.append(pa.Table.from_pylist([{"id": 500, "note": "new", "level": 2**40}], columns))
    table.overwrite(pa.Table.from_pylist([{"id": 600}], columns), "id >= 90")

    ids = [snapshot.snapshot_id for snapshot in table.snapshots()]
    assert query.column("SELECT snapshot_id FROM iceberg_snapshots('t')") == ids
    assert query.value("SELECT snapshot_id FROM iceberg_snapshots('t') WHERE is_current") == ids[-1]
    for number, snapshot in enumerate(ids):
        argument = f"'{snapshot}'" if number % 2 else snapshot
        assert read(query, f"read_iceberg('t', {argument})") == rows_of(table.scan(snapshot_id=snapshot).to_arrow())
    assert query.column("SELECT column_name FROM read_iceberg_schema('t')") == table.schema().as_arrow().names

    expected = rows_of(table.scan().to_arrow())
    shutil.move(query.root / "t", query.root / "moved")
    assert read(query, "read_iceberg('moved')") == expected


@pytest.mark.parametrize(
    ("partitions", "condition"),
    [
        ([], "id = 70"),
        ([("region", "identity")], "upper(region) = 'NORTH'"),
        ([("region", "bucket[4]"), ("id", "bucket[5]")], "id = 70"),
        ([("id", "truncate[20]"), ("region", "truncate[2]")], "id < 20"),
        ([("day", "month"), ("local", "year")], "day < '2024-01-20'"),
        ([("time", "hour"), ("local", "day")], "time >= '2024-05-20'"),
        ([("price", "identity")], "price < 5"),
    ],
)
def test_pruning_changes_no_answer(query, create, partitions, condition):
    table = create(partitions=partitions, **{"write.metadata.metrics.default": "none"} if partitions else {})
    for first in range(0, 150, 50):
        table.append(samples(first, 50))
    check_filters_change_no_answer(query, "read_iceberg('t')")
    opened, total = files_read(query, "read_iceberg('t')", condition)
    assert 0 < opened <= total / 3


def test_position_deletes(query, create):
    table = create(numbered([]).schema, **{"write.parquet.row-group-limit": "3000"})
    table.append(numbered(range(10_000)))
    (task,) = table.scan().plan_files()
    table.append(numbered(range(10_000, 10_005)))
    positions = sorted(random.Random(0).sample(range(10_000), 4000))
    fields = [("file_path", pa.string(), 2147483546), ("pos", pa.int64(), 2147483545)]
    schema = pa.schema(pa.field(name, kind, False, {"PARQUET:field_id": str(id)}) for name, kind, id in fields)
    commit_deletes(table, pa.table([[task.file.file_path] * 4000, positions], schema=schema))
    assert read(query, "read_iceberg('t') WHERE id > 3500") == rows_of(table.scan("id > 3500").to_arrow())
    assert query.value("SELECT count(*) FROM read_iceberg('t')") == 6005


def test_equality_deletes_remove_only_older_rows(query, create):
    table = create(numbered([]).schema)
    for ids, name in [([1, 2], "a"), ([3], None), ([4], "b")]:
        table.append(numbered(ids, name))
    schema = pa.schema([pa.field("name", pa.string(), True, {"PARQUET:field_id": "2"})])
    commit_deletes(table, pa.table([["a", None]], schema=schema), equality_ids=[2])
    table.append(numbered([5]))
    assert query.column("SELECT id FROM read_iceberg('t') ORDER BY id") == [4, 5]
    table.update_schema().delete_column("name").commit()
    assert query.tuples("FROM read_iceberg('t') ORDER BY id") == [(4,), (5,)]


def test_files_without_ids_follow_the_name_mapping(query, create):
    table = create(numbered([]).schema)
    pq.write_table(numbered([1, 2]), query.root / "t/a.parquet")
    table.add_files([f"file://{query.root}/t/a.parquet"])
    table.update_schema().rename_column("name", "label").commit()
    assert read(query, "read_iceberg('t')") == rows_of(table.scan().to_arrow())


def test_an_unpinned_table_sees_each_commit(query, create, serve):
    table = create(numbered([]).schema)
    table.append(numbered([1]))
    server = serve()
    server("CREATE EXTERNAL TABLE t STORED AS ICEBERG LOCATION 't'")
    pin = f"OPTIONS ('snapshot_id' '{table.current_snapshot().snapshot_id}')"
    server(f"CREATE EXTERNAL TABLE pinned STORED AS ICEBERG LOCATION 't' {pin}")
    for count in range(2, 12):
        table.append(numbered([count]))
        assert server("SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM pinned)") == [(count, 1)]
    server.error("INSERT INTO t VALUES (1, 'a')")
    assert server.post("FROM read_iceberg('t')", server.user("nobody")).status in (400, 403)


def test_finding_the_current_metadata(query, create):
    table = create(numbered([]).schema)
    for number in range(1, 4):
        table.append(numbered([number]))
    folder = query.root / "t/metadata"
    _, *files = sorted(folder.glob("*.metadata.json"))
    assert query.value(f"SELECT count(*) FROM read_iceberg('t/metadata/{files[0].name}')") == 1
    shutil.copy(files[0], folder / "00003-other.metadata.json")
    assert "only its catalog knows" in query.error("FROM read_iceberg('t')")
    files[0].rename(folder / "v9.metadata.json")
    files[1].rename(folder / "v10.metadata.json")
    assert query.value("SELECT count(*) FROM read_iceberg('t')") == 2
    (folder / "v11.gz.metadata.json").write_bytes(gzip.compress(files[2].read_bytes()))
    (folder / "version-hint.text").write_text("9\n")
    assert query.value("SELECT count(*) FROM read_iceberg('t')") == 3


def test_in_a_bucket(query, create, s3):
    table = create(partitions=[("region", "identity")])
    table.append(samples(0, 50))
    s3.put_folder(query.root)
    assert read(query, f"read_iceberg('{s3.url}/t')") == rows_of(table.scan().to_arrow())


def test_what_would_be_misread_is_refused_by_name(query, create):
    create(numbered([]).schema).append(numbered([1]))
    file = current_metadata(query)
    whole = json.loads(file.read_text())
    assert StaticTable.from_metadata(str(file)).scan().count() == 1
    variant = [{"schema-id": 0, "type": "struct", "fields": [{"id": 1, "name": "v", "type": "variant"}]}]
    for change, cause in [
        ({"format-version": 4}, "format version 4"),
        ({"encryption-keys": [{}]}, "encryption"),
        ({"schemas": variant}, "'v' has the type variant"),
        ({"snapshots": [whole["snapshots"][0] | {"manifest-list": "/elsewhere/a.avro"}]}, "outside the table"),
    ]:
        file.write_text(json.dumps(whole | change))
        assert cause in query.error("FROM read_iceberg('t')")
    file.write_text(json.dumps(whole))
    assert "no snapshot 5" in query.error("FROM read_iceberg('t', 5)")
    assert "in quotes" in query.error("FROM read_iceberg('t', 5e18)")
    assert "not an Iceberg table" in query.error("FROM read_iceberg('nothing')")


@pytest.mark.parametrize("codec", ["null", "gzip", "zstd"])
def test_damaged_manifests_are_errors_or_read(query, create, codec):
    create(partitions=[("level", "identity")], **{"write.avro.compression-codec": codec}).append(samples(0, 20))
    assert query.value("SELECT count(*) FROM read_iceberg('t')") == 20
    rng = random.Random(0)
    for file in sorted((query.root / "t/metadata").glob("*.avro")):
        whole = file.read_bytes()
        for _ in range(20 if codec == "null" else 3):
            at = len(whole) - 1 - rng.randrange(len(whole) // 4)
            file.write_bytes(whole[:at] + rng.randbytes(1) + whole[at + 1 :])
            result = query.run("FROM read_iceberg('t') WHERE id > 3 AND level < 2")
            assert result.returncode in (0, 1), result.stderr
            assert "INTERNAL" not in result.stderr
        file.write_bytes(whole[:-20])
        assert file.name in query.error("FROM read_iceberg('t')")
        file.write_bytes(whole)
