"""read_hdf5 on plain files without dimension scales: which arrays share rows, and what becomes a column."""

import h5py
import numpy as np
import pytest

from format_files import HDF5_FILTERS, assert_same_values, columns_of, pick, quoted, random_values

ENUM = h5py.enum_dtype({"low": -1, "high": 300}, ">i2")
ATOMS = ["i1", ">u2", "i4", ">i8", "f2", ">f2", "f4", ">f8", "?", "S10", ENUM]


@pytest.fixture
def file(tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        yield file


def random_type(rng, depth=2):
    if depth == 0 or rng.random() < 0.6:
        return np.dtype(pick(rng, ATOMS))
    members = [(f"m{number}", random_type(rng, depth - 1)) for number in range(rng.integers(1, 4))]
    return np.dtype(members, align=bool(rng.integers(2)))


@pytest.mark.parametrize("libver", ["earliest", "latest"])
@pytest.mark.parametrize("seed", range(8))
def test_random_arrays_join_the_largest_by_their_lengths(query, tmp_path, libver, seed):
    rng = np.random.default_rng(seed)
    grid = tuple(int(length) for length in rng.choice(range(2, 9), rng.integers(1, 4), replace=False))
    expected, attributes = {}, {}
    with h5py.File(tmp_path / "data.h5", "w", libver=libver, userblock_size=pick(rng, [0, 1024])) as file:
        for number in range(10):
            axes = [axis for axis in range(len(grid)) if number == 0 or rng.random() < 0.6]
            shape = tuple(grid[axis] for axis in axes)
            dtype = random_type(rng) if rng.random() < 0.9 else h5py.string_dtype()
            storage = pick(rng, list(HDF5_FILTERS.values())) if shape and dtype.kind != "O" else {}
            group = file.require_group(pick(rng, ["/", "a", "a/b c", "海"]))
            values = random_values(rng, dtype, shape)
            dataset = group.create_dataset(f"v{number}", data=values, dtype=dtype, **storage)
            file[f"link{number}"] = pick(rng, [dataset, h5py.SoftLink(dataset.name)])
            spread = values.reshape([length if axis in axes else 1 for axis, length in enumerate(grid)])
            for name in (dataset.name[1:], f"link{number}"):
                expected |= {column: cells for column, _, cells in columns_of(name, [], np.broadcast_to(spread, grid))}
            # The earliest layout has no room for an attribute above 64 KiB.
            count = pick(rng, [1, 3, 70_000 if libver == "latest" else 7000])
            attribute = random_values(rng, pick(rng, ["i1", ">i2", "f2", "?"]), (count,))
            group.attrs[f"a{number}"] = attributes[f"{group.name}/.a{number}".lstrip("/")] = attribute
    order = ", ".join(f"phony_dim_{axis}" for axis in range(len(grid)))
    source = "read_hdf5('data.h5', decode => false)"
    rows = query(f"SELECT {', '.join(map(quoted, expected))} FROM {source} ORDER BY {order}")
    for name, values in expected.items():
        assert_same_values([row[name] for row in rows], values, name)
    (row,) = query(f"SELECT {', '.join(map(quoted, attributes))} FROM {source} LIMIT 1")
    for name, values in attributes.items():
        assert_same_values(row[name] if len(values) > 1 else [row[name]], values, name)
    assert set(query.types(f"FROM {source}")) >= {*expected, *attributes}


def test_the_rows_of_a_table_are_its_records(query, file):
    record = np.dtype([("spectrum", "f4", (3,)), ("id", "i4"), ("matrix", "i2", (3, 50))])
    file["table"] = np.array([([1, 2, 3], 7, 0), ([4, 5, 6], 8, 0), ([7, 8, 9], 9, 0)], record)
    file.close()
    assert query("FROM 'data.h5' ORDER BY 1") == [{"table/id": 7}, {"table/id": 8}, {"table/id": 9}]
    axes = "['phony_dim_0', 'phony_dim_1']"
    assert f"dimensions => {axes}" in query.error("""SELECT "table/spectrum" FROM 'data.h5'""")
    sums = f"""SELECT "table/id", sum("table/spectrum") FROM read_hdf5('data.h5', {axes}) GROUP BY 1 ORDER BY 1"""
    assert query.tuples(sums) == [(7, 6), (8, 15), (9, 24)]


def test_an_axis_within_a_record_is_not_zipped_with_another_array(query, file):
    file["image"] = np.zeros((4, 3))
    file["table"] = np.zeros(4, [("id", "i4"), ("xyz", "f4", (3,))])
    file.close()
    assert list(query.types("FROM 'data.h5'")) == ["image", "table/id"]


def test_a_table_of_only_arrays_is_read_whole(query, file):
    file["table"] = np.array([([1, 2],), ([3, 4],), ([5, 6],)], [("xy", "i4", (2,))])
    file.close()
    assert query.column("FROM 'data.h5' ORDER BY 1") == [1, 2, 3, 4, 5, 6]


def test_what_cannot_map_is_left_out_with_a_notice(query, file):
    file["table"] = np.zeros(2, [("id", "i4"), ("blob", "V4")])
    file["reference"] = file["table"].ref
    file.close()
    assert query("FROM 'data.h5'") == [{"table/id": 0}] * 2
    notices = " ".join(query.notices("FROM 'data.h5'"))
    assert "table/blob" in notices
    assert "reference" in notices


def test_globs_lists_and_schemas(query, tmp_path):
    (tmp_path / "runs/old").mkdir(parents=True)
    for number, name in enumerate(["runs/a.h5", "runs/old/b.h5", "runs/c.hdf5"]):
        with h5py.File(tmp_path / name, "w") as file:
            file["g/v"] = np.array([number], "i2")
    sources = {"'runs/**/*.h5'": [0, 1], "['runs/a.h5', 'runs/c.hdf5']": [0, 2], "'runs/'": [0, 1, 2]}
    for source, expected in sources.items():
        assert query.column(f"FROM read_hdf5({source}) ORDER BY 1") == expected
    assert query.tuples("FROM read_hdf5_schema('runs/')") == [("g/v", "Int16", True)]


def test_external_storage_is_read_from_beside_the_file(query, tmp_path):
    values = np.arange(3000, dtype=">i4").reshape(30, 100)
    (tmp_path / "run/raw").mkdir(parents=True)
    segments = [("first.bin", 7, 4001), ("raw/second.bin", 0, 2000), ("first.bin", 5000, h5py.h5f.UNLIMITED)]
    with h5py.File(tmp_path / "run/data.h5", "w") as file:
        file.create_dataset("v", data=values, external=segments, efile_prefix=str(tmp_path / "run"))
    assert query.column("FROM 'run/data.h5' ORDER BY phony_dim_0, phony_dim_1") == values.ravel().tolist()
    assert query.column("FROM 'run/data.h5' WHERE phony_dim_1 = 0 ORDER BY 1") == values[:, 0].tolist()


def test_external_storage_that_is_missing_short_or_elsewhere_is_an_error(query, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/short.bin").write_bytes(bytes(7))
    (tmp_path / "above.bin").write_bytes(bytes(8))
    sources = {
        "missing": ("missing.bin", "no such file"),
        "short": ("short.bin", "truncated"),
        "above": ("../above.bin", "own folder"),
        "absolute": (str(tmp_path / "above.bin"), "own folder"),
    }
    with h5py.File(tmp_path / "run/data.h5", "w") as file:
        for name, (source, _) in sources.items():
            file.create_dataset(name, (2,), "i4", external=[(source, 0, 8)])
    for name, (_, reason) in sources.items():
        assert reason in query.error(f"SELECT {quoted(name)} FROM 'run/data.h5'")
