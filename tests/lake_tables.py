"""What the tests of Delta Lake and Iceberg share."""

import datetime as dt
import math
import random
import re
import struct
import zlib
from decimal import Decimal

import pyarrow as pa
import pyroaring

EPOCH = dt.datetime(2024, 1, 1)
SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "region": pa.string(),
        "level": pa.int32(),
        "temp": pa.float64(),
        "psal": pa.float32(),
        "day": pa.date32(),
        "time": pa.timestamp("us", "UTC"),
        "local": pa.timestamp("us"),
        "price": pa.decimal128(9, 2),
        "good": pa.bool_(),
        "note": pa.string(),
        "raw": pa.binary(),
        "place": pa.struct({"lat": pa.float64(), "name": pa.string()}),
        "flags": pa.list_(pa.int32()),
        "tags": pa.map_(pa.string(), pa.int64()),
    }
)
REGIONS = ["north", "south sea", "a/b=c", "100%", "é", "null"]
CONDITIONS = [
    "id = 70",
    "id BETWEEN 40 AND 45",
    "id IN (3, 130, 9999)",
    "region = 'a/b=c'",
    "region IS NULL",
    "upper(region) = 'NORTH' OR id = 1",
    "region > 'n' AND level = 2",
    "temp > 1000",
    "temp = 'nan'",
    "psal < 60",
    "day >= '2024-04-01'",
    "time > '2024-02-19 00:00:00.000048+00'",
    "local <= '2024-02-20 00:00:00.000050'",
    "price IN (12.50, 12.75)",
    "NOT good",
    f"note > '{'x' * 80}1'",
    "place.lat > 100",
]


def samples(first, count):
    """Every type, with NULL and NaN. Most columns rise with `id`, so that statistics tell files apart."""
    rng = random.Random(first)

    def row(n):
        time = EPOCH + dt.timedelta(days=n, microseconds=n)
        values = {
            "region": rng.choice(REGIONS),
            "level": n % 3,
            "temp": rng.choice([n / 3] * 9 + [math.nan]),
            "psal": n * 1.1,
            "day": time.date(),
            "time": time.replace(tzinfo=dt.UTC),
            "local": time,
            "price": Decimal(n) / 4,
            "good": n % 2 == 0,
            "note": "x" * 80 + str(n),
            "raw": bytes([n % 256, 255]),
            "place": {"lat": n, "name": rng.choice(["it's", None])},
            "flags": [n, None][: n % 3],
            "tags": [("k", n)],
        }
        return {"id": n} | {name: value for name, value in values.items() if rng.random() > 0.1}

    return pa.Table.from_pylist([row(n) for n in range(first, first + count)], SCHEMA)


def rows_of(table):
    """As text, in which NaN equals NaN."""
    return [repr(row) for row in sorted(table.to_pylist(), key=lambda row: row["id"])]


def read(query, source):
    query.succeed(f"SELECT * FROM {source}", "-o", query.root / "answer.arrow")
    return rows_of(pa.ipc.open_file(pa.BufferReader((query.root / "answer.arrow").read_bytes())).read_all())


def files_read(query, source, condition):
    plan = query.succeed(f"EXPLAIN ANALYZE SELECT sum(id) FROM {source} WHERE {condition}").stdout
    return tuple(map(int, re.search(r"Files: (\d+) of (\d+)", plan).groups()))


def check_filters_change_no_answer(query, source):
    questions = [
        f"SELECT list(id ORDER BY id) FROM {table} WHERE {condition}"
        for condition in CONDITIONS
        for table in (source, "plain")
    ]
    _, *answers = query.each([f"CREATE TABLE plain AS FROM {source}", *questions])
    for condition, pruned, whole in zip(CONDITIONS, answers[::2], answers[1::2], strict=True):
        assert pruned == whole != [(None,)], condition


def vector_body(positions):
    return b"\xd1\xd3\x39\x64" + pyroaring.BitMap64(positions).serialize()


def framed_vector(positions):
    body = vector_body(positions)
    return struct.pack(">I", len(body)) + body + struct.pack(">I", zlib.crc32(body))
