"""Writes the Beacon Binary Format, for which no package has a writer."""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

TYPES = [
    *(pa.null(), pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64()),
    *(pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64(), pa.float32(), pa.float64()),
    *(pa.timestamp(unit) for unit in ("s", "ms", "us", "ns")),
    *(pa.string(), pa.binary()),
]


@dataclass(frozen=True)
class Item:
    """One entry's array in one column. Without dimensions it is a scalar."""

    values: pa.Array
    dimensions: dict[str, int] = field(default_factory=dict)
    in_runs: bool = False


@dataclass(frozen=True)
class Pointer:
    """To a position in the buffer, from its own position plus `shift`."""

    target: int
    shift: int = 0


# The parts of a record by their offsets. An int is 64 bits.
type Record = dict[int, int | bytes | Pointer]


def at(offset: int, record: Record) -> Record:
    return {offset + own: part for own, part in record.items()}


def option(record: Record | None) -> Record:
    return {} if record is None else {0: b"\x01"} | at(8, record)


def hash_of(text: str) -> int:
    """FxHash, over words of 8, 4, 2 and 1 bytes and then a byte that ends the text."""
    rest, words = text.encode(), []
    while rest:
        size = min(8, 1 << len(rest).bit_length() - 1)
        words.append(int.from_bytes(rest[:size], "little"))
        rest = rest[size:]
    code = 0
    for word in [*words, 0xFF]:
        code = ((code << 5 | code >> 59) ^ word) * 0x517CC1B727220A95 % 2**64
    return code


class Archive:
    """An rkyv buffer. Children are added before their parents."""

    def __init__(self) -> None:
        self.bytes = bytearray()

    def add(self, size: int, records: Sequence[Record]) -> int:
        self.bytes += bytes(-len(self.bytes) % 8)
        first = len(self.bytes)
        self.bytes += bytes(size * len(records))
        for number, record in enumerate(records):
            for offset, part in record.items():
                start = first + number * size + offset
                value = part.target - start - part.shift if isinstance(part, Pointer) else part
                packed = value if isinstance(value, bytes) else struct.pack("<q", value)
                self.bytes[start : start + len(packed)] = packed
        return first

    def raw(self, content: bytes) -> Record:
        self.bytes += bytes(-len(self.bytes) % 16) + content
        return {0: Pointer(len(self.bytes) - len(content)), 8: len(content)}

    def vec(self, size: int, records: Sequence[Record]) -> Record:
        return {0: Pointer(self.add(size, records)), 8: len(records)}

    def text(self, text: str) -> Record:
        content = text.encode()
        if len(content) <= 16:
            return {0: content.ljust(16, b"\xff")}
        self.bytes += content
        length = len(content) & 0x3F | 0x80 | len(content) >> 6 << 8
        return {0: length, 8: Pointer(len(self.bytes) - len(content), -8)}

    def map(self, size: int, items: dict[str, Record]) -> Record:
        """Its records in order, and a Swiss table of their numbers that is too sparse to need a second probe."""
        records = [self.text(key) | at(16, value) for key, value in items.items()]
        capacity = 16 * (len(items) + 1)
        controls, numbers = bytearray(b"\xff" * capacity), [0] * capacity
        for number, key in enumerate(items):
            code = hash_of(key)
            place = next(own for step in range(16) if controls[own := (code % capacity + step) % capacity] == 0xFF)
            controls[place], numbers[place] = code >> 57, number
        table = self.add(8, [{0: number} for number in reversed(numbers)]) + 8 * capacity
        self.bytes += controls + controls[:15]
        return {0: Pointer(table), 8: len(items), 16: capacity, 24: Pointer(self.add(size, records))}

    def array(self, values: pa.Array, in_runs: bool = False) -> Record:
        if in_runs:
            runs = pc.run_end_encode(values)
            ends = self.raw(runs.run_ends.to_numpy().tobytes())
            return at(8, ends) | {24: len(runs.run_ends), 32: Pointer(self.add(72, [self.array(runs.values)]))}
        record: Record = {0: bytes([TYPES.index(values.type) + 1])}
        if values.type == pa.null():
            return record | {8: len(values)}
        values = pa.concat_arrays([values])  # Starts its buffers at their first value.
        validity, *others = [buffer.to_pybytes() if buffer else b"" for buffer in values.buffers()]
        record |= at(8, self.raw(others[-1]))
        length = 24
        if values.type == pa.string():
            record |= at(24, self.raw(others[0]))
            length = 40
        return (
            record | {length: len(values)} | at(length + 8, option(self.raw(validity) if values.null_count else None))
        )

    def shape(self, dimensions: dict[str, int]) -> Record:
        axes = [self.text(name) | {16: length} for name, length in dimensions.items()]
        return {0: b"\x01"} | at(8, self.vec(24, axes)) if axes else {}

    def finish(self, size: int, root: Record) -> bytes:
        self.add(size, [root])
        return bytes(self.bytes)


@dataclass
class Writer:
    codec: str | None = "zstd"
    entries_a_group: int = 100
    has_index: bool = True
    content: bytearray = field(default_factory=lambda: bytearray(b"BBF1"))

    def blob(self, archive: Archive, size: int, root: Record) -> Record:
        """Its locator."""
        plain, envelope = archive.finish(size, root), Archive()
        record: Record = {0: b"\x01"} | at(8, envelope.raw(b"" if self.codec else plain))
        if self.codec:
            packed = pa.Codec("lz4_raw" if self.codec == "lz4" else "zstd").compress(plain, asbytes=True)
            record = {8: bytes([self.codec == "lz4"]), 40: len(plain), **at(48, envelope.raw(packed))}
        start = len(self.content)
        self.content += envelope.finish(64, record)
        return {0: start, 8: len(self.content) - start}

    def column(self, items: list[Item | None]) -> Record:
        groups = []
        for first in range(0, len(items), self.entries_a_group):
            part, archive = items[first : first + self.entries_a_group], Archive()
            if not any(part):
                continue
            arrays = archive.vec(
                80, [option(archive.array(item.values, item.in_runs) if item else None) for item in part]
            )
            shapes = archive.vec(32, [option(archive.shape(item.dimensions) if item else None) for item in part])
            group: Record = {0: first, 8: first + len(part) - 1}
            groups.append(group | at(16, self.blob(archive, 32, arrays | at(16, shapes))))
        archive = Archive()
        return self.blob(archive, 24, archive.vec(32, groups) | {16: len(groups)})

    def statistics(self, items: list[Item | None], kind: pa.DataType) -> Record:
        arrays = [item.values if item else pa.nulls(1, kind) for item in items]

        def bound(values: pa.Array, which: str) -> Any:
            if which == "max" and pa.types.is_floating(values.type) and pc.any(pc.is_nan(values)).as_py():
                return pa.scalar(math.nan, kind)
            return pc.cast(pc.min_max(values)[which], kind, safe=False)

        columns = [
            pa.array([values.null_count for values in arrays], pa.uint64()),
            pa.array([len(values) for values in arrays], pa.uint64()),
            *(pa.array([bound(values, which) for values in arrays], kind) for which in ("min", "max")),
        ]
        archive = Archive()
        record: Record = {}
        for number, values in enumerate(columns):
            record |= at(72 * number, archive.array(values))
        return self.blob(archive, 296, record)

    def write(
        self,
        path: Path,
        entries: dict[str, dict[str, Item]],
        types: dict[str, pa.DataType] | None = None,
        deleted: Sequence[str] = (),
    ) -> None:
        """A column has the type in `types`, or else that of its last array."""
        entries = {name: own | {"__entry_key": Item(pa.array([name]))} for name, own in entries.items()}
        types = {name: item.values.type for own in entries.values() for name, item in own.items()} | (types or {})
        items = {name: [own.get(name) for own in entries.values()] for name in types}
        columns = {name: self.column(items[name]) for name in types}
        indexes = {}
        if self.has_index:
            archive = Archive()
            statistics = archive.map(32, {name: self.statistics(items[name], types[name]) for name in types})
            indexes["pruning_index"] = self.blob(archive, 48, {8: len(entries)} | at(16, statistics))
        archive = Archive()
        footer = archive.text("2.1.3")
        footer |= at(16, archive.map(24, {name: {0: bytes([TYPES.index(kind)])} for name, kind in types.items()}))
        footer |= at(48, archive.map(32, columns)) | at(80, archive.map(32, indexes))
        footer |= at(112, archive.raw(bytes(name in deleted for name in entries)))
        footer |= at(128, archive.vec(32, [archive.text(name) for name in entries]))
        size = self.blob(archive, 144, footer)[8]
        path.write_bytes(self.content + struct.pack("<Q", size) + b"BBF1")
