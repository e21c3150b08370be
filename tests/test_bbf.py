"""read_bbf, against the original engine's reading of the same files."""

import random

import beacondb
import pyarrow as pa
import pytest

from container_checks import check_damage, check_pruning_changes_no_answer, files_read
from tools.bbf_writer import TYPES, Item, Writer


def profiles(count, seed=0):
    rng = random.Random(seed)

    def some(values):
        return [None if rng.random() < 0.2 else value for value in values]

    entries = {}
    for n in range(count):
        casts, levels = rng.randint(1, 3), rng.randint(2, 6)
        grid, cells = {"cast": casts, "level": levels}, range(casts * levels)
        entries[f"folder=x/a profile with a long name {n}.nc"] = {
            "cell": Item(pa.array([n * 100 + cell for cell in cells]), grid),
            "temp": Item(
                pa.array(some(n + cell / 4 for cell in cells), rng.choice([pa.float32(), pa.float64()])), grid
            ),
            "qc": Item(pa.array(sorted(rng.choice("123") for _ in cells)), grid, in_runs=n % 2 == 0),
            "time": Item(pa.array([n * 86400 + cast for cast in range(casts)], pa.timestamp("s")), {"cast": casts}),
            "depth": Item(pa.array(some(range(levels)), pa.uint8()), {"level": levels}),
            "unused": Item(pa.array([True])),
            "lat": Item(pa.array(some([n - 10.5]), pa.float64())),
        } | ({"ship": Item(pa.array([f"ship é{n % 4}"]))} if n % 7 < 3 else {})
    return entries


def same_in_the_original(query, columns):
    """It refuses a query that has every column."""
    sql = f"SELECT {columns} FROM read_bbf('a.bbf') ORDER BY cell"
    query.succeed(sql, "-o", query.root / "ours.arrow")
    ours = pa.ipc.open_file(query.root / "ours.arrow").read_all()
    theirs = beacondb.connect(":memory:", datasets=str(query.root)).sql(sql).fetchall()
    assert [tuple(row.values()) for row in ours.to_pylist()] == theirs
    return theirs


@pytest.mark.parametrize("options", [{}, {"codec": "lz4", "entries_a_group": 1}, {"codec": None, "has_index": False}])
def test_values_are_those_of_the_original(query, options):
    entries = profiles(30)
    deleted = list(entries)[3:5]
    Writer(**{"entries_a_group": 8} | options).write(query.root / "a.bbf", entries, {"temp": pa.float64()}, deleted)
    rows = same_in_the_original(query, "cell, temp, qc, time, depth, lat, ship, __entry_key")
    assert len(rows) == sum(len(own["cell"].values) for name, own in entries.items() if name not in deleted)
    assert (
        query.each(["SELECT count(*) FROM 'a.bbf'", "SELECT count(__entry_key) FROM 'a.bbf'"]) == [[(len(rows),)]] * 2
    )
    assert query.value("SELECT sum(depth) FROM 'a.bbf'") == sum(row[4] or 0 for row in rows)
    assert "folder" not in query.types("FROM 'a.bbf'")


def test_every_type_keeps_its_extremes_and_its_nulls(query):
    def extremes(kind):
        if pa.types.is_integer(kind):
            low = -(2 ** (kind.bit_width - 1)) if pa.types.is_signed_integer(kind) else 0
            return [low + (kind == pa.int64()), low + 2**kind.bit_width - 1 - (kind == pa.uint64())]
        return {pa.bool_(): [True, False], pa.string(): ["", "水"]}.get(kind, [-1000, 3000])

    items = {f"c{n}": Item(pa.array([*extremes(kind), None], kind), {"x": 3}) for n, kind in enumerate(TYPES[1:-1])}
    Writer().write(query.root / "a.bbf", {"a": items | {"cell": Item(pa.array(range(3)), {"x": 3})}})
    same_in_the_original(query, ", ".join(items))
    assert list(query.types("FROM 'a.bbf'").values())[:3] == ["BOOLEAN", "TINYINT", "SMALLINT"]
    assert query.tuples("SELECT count(c0), count(c1), min(c1), max(c5) FROM read_bbf('a.bbf', decode => false)") == [
        (2, 2, -128, 255)
    ]


def test_arrays_are_cast_to_the_type_of_their_column(query):
    def entry(cell, **values):
        return {name: Item(array, {"x": 2}) for name, array in (values | {"cell": pa.array([cell, cell + 1])}).items()}

    entries = {
        "a": entry(
            0, text=pa.array([9, 10]), time=pa.array([1500, 2500], pa.timestamp("ms")), n=pa.array([1, None], pa.int8())
        ),
        "b": entry(2, text=pa.array([1.0, 0.25]), time=pa.array([5, 6], pa.timestamp("s")), n=pa.nulls(2)),
        "c": entry(4, text=pa.array(["x", None]), n=pa.array([0.5, 1])),
    }
    Writer().write(query.root / "a.bbf", entries)
    same_in_the_original(query, "text, time, n, cell")
    check_pruning_changes_no_answer(query, "'a.bbf'", ["text = '10'", "text = '1.0'", "n = 1"])


def test_the_index_skips_entries(query):
    Writer(entries_a_group=16).write(query.root / "a.bbf", profiles(200), {"temp": pa.float64()})
    conditions = [
        "temp BETWEEN 50 AND 52",
        "temp IS NULL",
        "lat > 150",
        "lat IS NULL",
        "ship = 'ship é1'",
        "ship IS NULL",
    ]
    check_pruning_changes_no_answer(query, "'a.bbf'", [*conditions, "time < '1970-01-09'", "depth = 5", "qc > '2'"])
    assert files_read(query, "SELECT avg(temp) FROM 'a.bbf' WHERE cell BETWEEN 5000 AND 5299") == (3, 197)


def test_dimensions_that_do_not_fit_are_an_error(query):
    entries = {
        "odd": {
            "a": Item(pa.array(range(4)), {"x": 4}),
            "b": Item(pa.array(range(4)), {"y": 4}),
            "c": Item(pa.array([1, 2]), {"z": 2}),
        },
        "empty": {"a": Item(pa.array([], pa.int64()), {"p": 2, "x": 0}), "c": Item(pa.array([1, 2]), {"p": 2})},
        "no history": {"a": Item(pa.array([7, 8]), {"x": 2}), "h": Item(pa.array([], pa.string()), {"history": 0})},
    }
    Writer().write(query.root / "a.bbf", entries)
    assert query.tuples("SELECT a, h FROM 'a.bbf'") == [(a, None) for a in [0, 1, 2, 3, 7, 8]]
    assert "a.bbf#odd: 'b': its dimensions (y = 4) do not fit those of 'a', (x = 4)" in query.error(
        "SELECT a, b FROM 'a.bbf'"
    )
    assert "a.bbf#odd: 'c': its dimensions (z = 2)" in query.error("SELECT c FROM 'a.bbf'")


def test_bytes_and_the_spare_value_are_refused(query):
    entry = {"raw": Item(pa.array([b"a"])), "n": Item(pa.array([-(2**63)]))}
    Writer(has_index=False).write(query.root / "a.bbf", {"a": entry})
    assert "'raw' cannot be read: it holds bytes" in query.error("SELECT raw FROM 'a.bbf'")
    assert "does not fit" in query.error("SELECT n FROM 'a.bbf'")


def test_many_files_in_a_bucket_and_as_a_table(query, s3):
    for seed in range(3):
        Writer(entries_a_group=4).write(query.root / f"{seed}.bbf", profiles(20, seed), {"temp": pa.float64()})
    s3.put_folder(query.root)
    table = f"CREATE EXTERNAL TABLE t STORED AS BBF LOCATION '{s3.url}/';"
    assert query.tuples(table + "FROM t WHERE lat > 0") == query.tuples("FROM read_bbf('*.bbf') WHERE lat > 0") != []
    assert ("depth", "UInt8", True) in query.tuples("FROM read_bbf_schema('*.bbf')")
    assert query.column("SELECT DISTINCT file_format FROM list_datasets()") == ["bbf"]
    (query.root / "1.bbf").write_text("no")
    assert "1.bbf: it is not a BBF file" in query.error("FROM read_bbf('*.bbf')")
    assert query.value("SELECT count(DISTINCT _file) FROM read_bbf('*.bbf', on_error => 'skip')") == 40


@pytest.mark.parametrize("has_index", [True, False])
def test_damage(query, has_index):
    Writer(codec=None, has_index=has_index).write(query.root / "a.bbf", profiles(4), {"temp": pa.float64()})
    check_damage(query, "FROM (FROM 'a.bbf' WHERE cell > 0 LIMIT 1000)", [query.root / "a.bbf"], 60)


def test_an_array_that_the_index_calls_empty(query):
    class Lying(Writer):
        def column(self, items):
            return super().column([Item(pa.array([1, 2]), {"n": 2}) if len(items[0].values) == 0 else items[0]])

    Lying().write(query.root / "a.bbf", {"a": {"v": Item(pa.array([], pa.int64()), {"m": 3, "n": 0})}})
    assert "a.bbf" in (message := query.error("SELECT v FROM 'a.bbf'"))
    assert "not that in the index" in message
