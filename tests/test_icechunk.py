"""read_icechunk, against what xarray reads of the same repositories."""

import os
import shutil

import icechunk
import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr
import zstandard

from container_checks import check_damage
from other_versions import with_other_versions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SQL = "SELECT strftime(time, '%Y-%m-%d'), x, sst, sharded, small FROM {} ORDER BY time, x"


def field(first_day, days):
    values = (first_day * 200 + np.arange(days * 200).reshape(days, 200)) / 4
    grid = ("time", "x")
    variables = {
        "sst": (grid, values),
        "sharded": (grid, values.astype("i4")),
        "small": ("time", values[:, 0]),
        "scalar": 5,
    }
    time = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(first_day, first_day + days), "D")
    return xr.Dataset(variables, {"time": time, "x": np.arange(200)})


def rows_of(repository, **version):
    frame = (
        xr.open_zarr(repository.readonly_session(**version).store, consolidated=False, chunks=None)
        .to_dataframe()
        .reset_index()
    )
    frame["time"] = frame.time.dt.strftime("%F")
    return list(
        frame[["time", "x", "sst", "sharded", "small"]].astype(object).replace({np.nan: None}).itertuples(False, None)
    )


def write_history(folder, major="2"):
    """What xarray reads, by the arguments that ask for the same."""
    assert icechunk.__version__.startswith(major)
    by_time = {
        icechunk.ManifestSplitCondition.AnyArray(): {icechunk.ManifestSplitDimCondition.DimensionName("time"): 2}
    }
    manifests = icechunk.ManifestConfig(splitting=icechunk.ManifestSplittingConfig.from_dict(by_time))
    repository = icechunk.Repository.create(
        icechunk.local_filesystem_storage(str(folder)), icechunk.RepositoryConfig(manifest=manifests)
    )
    session = repository.writable_session("main")
    encoding = {"sst": {"chunks": (1, 150), "compressors": None}, "sharded": {"chunks": (1, 50), "shards": (2, 200)}}
    field(0, 4).to_zarr(session.store, consolidated=False, encoding=encoding)
    first = session.commit("four days")
    for tag in ("v1", "gone"):
        repository.create_tag(tag, first)
    repository.delete_tag("gone")
    repository.create_branch("dev", first)
    session = repository.writable_session("main")
    field(4, 4).to_zarr(session.store, consolidated=False, append_dim="time")
    session.commit("four more")
    session = repository.writable_session("dev")
    sst = zarr.open_array(session.store, path="sst")
    sst[0, :150] = np.nan  # That deletes the chunk.
    sst[2, 5] = -1
    session.commit("holes")
    return {
        "": rows_of(repository, branch="main"),
        ", 'dev'": rows_of(repository, branch="dev"),
        ", tag => 'v1'": rows_of(repository, tag="v1"),
        f", NULL, '{first}'": rows_of(repository, snapshot_id=first),
        f", NULL, '{first.lower()}', ['time', 'x']": rows_of(repository, snapshot_id=first),
    }


@pytest.mark.parametrize("major", ["1", "2"])
def test_branches_tags_and_snapshots_read_as_in_xarray(query, s3, major):
    folder = query.root / "repo"
    expected = write_history(folder) if major == "2" else with_other_versions(write_history, folder, major)
    s3.put_folder(query.root)
    for location in ["repo", f"{s3.url}/repo/"]:
        assert query.each([SQL.format(f"read_icechunk('{location}'{more})") for more in expected]) == list(
            expected.values()
        )
    history = query.tuples("SELECT message, branches, tags, parent IS NULL FROM icechunk_history('repo')")
    assert history[:3] == [
        ("holes", ["dev"], [], False),
        ("four more", ["main"], [], False),
        ("four days", [], ["v1"], False),
    ]
    assert history[3][1:] == ([], [], True)
    table = "CREATE EXTERNAL TABLE t STORED AS ICECHUNK LOCATION 'repo' OPTIONS ('branch' 'dev');"
    assert query.tuples(table + "SELECT count(sst), min(scalar), min(_file) FROM t") == [(650, 5, "repo")]
    assert query.column("SELECT column_name FROM read_icechunk_schema('repo', NULL, NULL, ['x'])")[:2] == [
        "scalar",
        "x",
    ]
    for arguments, message in {
        "'repo', 'dev', '00000000000000000000'": "give only one of",
        "'repo', 'v1'": "repo: it has no branch 'v1'; its branches are: dev, main. For the tag",
        "'repo', tag => 'gone'": "it has no tag 'gone'; its tags are: v1",
        "'repo', NULL, '../../etc/passwd0000'": "is not the id of a snapshot",
        "'repo', NULL, '00000000000000000000'": "it has no snapshot",
        "'nothing'": "nothing: it is not an Icechunk repository",
        "['repo', 'repo']": "takes one folder",
    }.items():
        assert message in query.error(f"FROM read_icechunk({arguments})")


def test_arrays_in_groups_have_a_short_name_if_it_is_theirs_alone(query):
    session = icechunk.Repository.create(icechunk.local_filesystem_storage(str(query.root))).writable_session("main")
    for number, name in enumerate(["a/v", "a/w", "b/w"]):
        zarr.create_array(session.store, name=name, data=np.array([number]), attributes={"note": name})
    session.commit("groups")
    assert query.tuples("""SELECT v, "v.note", "a/v", "b/w" FROM read_icechunk('.')""") == [(0, "a/v", 0, 2)]
    assert '"w" not found' in query.error("SELECT w FROM read_icechunk('.')")


def test_only_the_manifests_that_are_needed_are_read(query):
    write_history(query.root / "repo")

    def fails_without(manifest, condition):
        manifest.rename(query.root / "away")
        result = query.run(f"SELECT sum(sst) FROM read_icechunk('repo') WHERE {condition}")
        (query.root / "away").rename(manifest)
        assert result.returncode == 0 or f"{manifest.name}: the snapshot needs this file" in result.stderr
        return result.returncode != 0

    manifests = list((query.root / "repo/manifests").iterdir())
    assert sum(fails_without(file, "true") for file in manifests) == 4
    assert sum(fails_without(file, "small = 0") for file in manifests) == 2
    shutil.rmtree(query.root / "repo/chunks")
    assert "the snapshot needs this file" in query.error("SELECT sum(sst) FROM read_icechunk('repo')")


def test_a_commit_during_a_query_is_not_seen(query, serve):
    repository = icechunk.Repository.create(icechunk.local_filesystem_storage(str(query.root / "repo")))

    def commit(value):
        session = repository.writable_session("main")
        shape = 200, 100_000
        zarr.create_array(
            session.store, name="v", data=np.full(shape, value, "i8"), chunks=(1, shape[1]), overwrite=True
        )
        session.commit("all")

    commit(1)
    server = serve()
    with server.adbc() as connection, connection.cursor() as cursor:
        batches = cursor.execute("SELECT v FROM read_icechunk('repo')").fetch_record_batch()
        total = batches.read_next_batch()["v"].to_numpy().sum()
        commit(2)
        assert server.value("SELECT min(v) FROM read_icechunk('repo')") == 2
        assert total + sum(batch["v"].to_numpy().sum() for batch in batches) == 20_000_000


def write_virtual(folder, sources, count, **check):
    config = icechunk.RepositoryConfig()
    config.set_virtual_chunk_container(
        icechunk.VirtualChunkContainer(f"file://{sources}/", icechunk.local_filesystem_store(str(sources)))
    )
    session = icechunk.Repository.create(icechunk.local_filesystem_storage(str(folder)), config).writable_session(
        "main"
    )
    zarr.create_array(session.store, name="v", shape=(2 * count,), chunks=(2,), dtype="i4", compressors=None)
    for n in range(count):
        session.store.set_virtual_ref(f"v/c/{n}", f"file://{sources}/a%20b.bin", offset=8 * n, length=8, **check)
    session.commit("references")


# Many locations are compressed with a dictionary.
@pytest.mark.parametrize("count", [3, 3000])
def test_virtual_chunks_need_permission(query, count):
    sources = query.root / "sources"
    sources.mkdir()
    np.arange(2 * count, dtype="i4").tofile(sources / "a b.bin")
    write_virtual(query.root / "repo", sources, count, checksum=pd.Timestamp.now("UTC").to_pydatetime())
    assert f"pass virtual_chunks => 'file://{sources}/'" in query.error("FROM read_icechunk('repo')")
    for allowed in [f"'file://{sources}/'", "['s3://other', 'sources']"]:
        assert query.column(f"FROM read_icechunk('repo', virtual_chunks => {allowed})") == list(range(2 * count))
    assert "to allow that" in query.error("FROM read_icechunk('repo', virtual_chunks => 'sour')")
    os.utime(sources / "a b.bin", (0, 4e9))
    assert "a b.bin: it has changed" in query.error("FROM read_icechunk('repo', virtual_chunks => 'sources')")
    (sources / "a b.bin").unlink()
    assert "it is gone" in query.error("FROM read_icechunk('repo', virtual_chunks => 'sources')")


def test_a_server_checks_virtual_chunks_like_any_file(query, serve, tmp_path_factory):
    for name, sources in {"inside": query.root / "sources", "outside": tmp_path_factory.mktemp("outside")}.items():
        sources.mkdir(exist_ok=True)
        np.arange(2, dtype="i4").tofile(sources / "a b.bin")
        write_virtual(query.root / "repos" / name, sources, 1)
    server = serve()
    sql = "SELECT sum(v)::INT FROM read_icechunk('repos/{}', virtual_chunks => '/')"
    rule = "GRANT SELECT ON PATH 'repos/**'"
    assert server.value(sql.format("inside"), server.user("both", rule, "GRANT SELECT ON PATH 'sources/**'")) == 1
    assert b"may not read it" in server.post(sql.format("inside"), server.user("one", rule)).body
    assert b"outside the root" in server.post(sql.format("outside")).body


def test_damage(query):
    write_history(query.root / "repo")
    tip = query.value("SELECT snapshot FROM icechunk_history('repo') WHERE 'main' IN branches")
    files = [query.root / "repo/repo", query.root / "repo/snapshots" / tip]
    shutil.copytree(query.root / "repo/manifests", query.root / "whole")
    for file in sorted((query.root / "repo/manifests").iterdir()):
        file.write_bytes(b"")
        if query.run("SELECT sum(sst) FROM read_icechunk('repo') WHERE x = 0").returncode != 0 and len(files) < 4:
            files.append(file)
        shutil.copy(query.root / "whole" / file.name, file)
    check_damage(query, "FROM read_icechunk('repo') LIMIT 2000", files, 0)
    for file in files:  # So that the damage reaches the records.
        content = file.read_bytes()
        file.write_bytes(content[:38] + b"\0" + zstandard.ZstdDecompressor().decompressobj().decompress(content[39:]))
    assert query.value("SELECT count(sst) FROM read_icechunk('repo')") == 1600
    check_damage(query, "FROM read_icechunk('repo') LIMIT 2000", files, 25)
