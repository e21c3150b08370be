"""Random collections of gridded files, and random predicates on them, each with numpy's answer.

Every value is a small multiple of a quarter, so that sums are exact in any order. NaN stands for NULL.
"""

import operator
from dataclasses import dataclass

import numpy as np

from small_files import var, write_netcdf

AXES = ("time", "y", "x")
FILL = -999
EPOCH = np.datetime64("2000-01-01")
# What each column is as a number in SQL.
NUMBERS = {name: name for name in ("y", "x", "lat", "drift", "height", "packed", "single")} | {
    "run": '".run"',
    "time": "date_diff('day', TIMESTAMP '2000-01-01', time)",
}
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "<>": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


def random_axis(rng, size):
    values = rng.integers(-20, 20) + np.cumsum(rng.integers(1, 9, size)).astype(float)
    match rng.choice(["ascending", "ascending", "descending", "unsorted", "duplicates", "missing"]):
        case "descending":
            return values[::-1]
        case "unsorted":
            return rng.permutation(values)
        case "duplicates":
            return np.sort(rng.choice(values, size))
        case "missing":
            return np.where(rng.random(size) < 0.3, np.nan, values)
    return values


def with_gaps(rng, shape):
    return np.where(rng.random(shape) < rng.choice([0, 0.05, 0.6]), np.nan, rng.integers(-200, 200, shape) / 4)


def write_random_file(rng, path, largest, first_id):
    """Writes a file, and returns each of its columns with one value a row."""
    sizes = dict(zip(AXES, rng.integers(np.array(largest) // 4 + 1, largest, endpoint=True), strict=True))
    shape = tuple(sizes.values())
    format = rng.choice(["NETCDF4", "NETCDF4", "NETCDF4", "NETCDF3_64BIT_OFFSET"])
    variables, columns = {}, {}

    def add(name, axes, values, dtype, scale_factor=None, **attributes):
        columns[name] = values.reshape([sizes[axis] if axis in axes else 1 for axis in AXES])
        if scale_factor:
            values, attributes["scale_factor"] = values / scale_factor, scale_factor
        order = rng.permutation(len(axes)) if rng.random() < 0.3 else range(len(axes))
        stored = np.nan_to_num(values, nan=FILL).transpose(order)
        chunked = format == "NETCDF4" and axes and rng.random() < 0.8
        chunks = tuple(rng.integers(size // 8 + 1, size, endpoint=True) for size in stored.shape) if chunked else None
        variables[name] = var(" ".join(axes[i] for i in order), stored, dtype, chunks, _FillValue=FILL, **attributes)

    add("time", ["time"], 5 * random_axis(rng, sizes["time"]), "i4", units=f"days since {EPOCH}")
    add("y", ["y"], random_axis(rng, sizes["y"]) / 4, "f4")
    if rng.random() < 0.7:
        add("x", ["x"], random_axis(rng, sizes["x"]) / 2, "i2", scale_factor=0.5)
    else:
        columns["x"] = np.arange(sizes["x"])
    add("lat", ["y", "x"], np.add.outer(np.arange(sizes["y"]), np.arange(sizes["x"]) / 4), "f8")
    add("drift", ["time", "x"], with_gaps(rng, (sizes["time"], sizes["x"])), "f4")
    add("height", [], with_gaps(rng, ()), "f8")
    add("id", AXES, first_id + np.arange(np.prod(shape)).reshape(shape), "i4")
    add("packed", AXES, with_gaps(rng, shape), "i2", scale_factor=0.25)
    if first_id == 0 or rng.random() < 0.7:
        add("single", AXES, with_gaps(rng, shape), "f4")
    else:
        columns["single"] = np.nan
    columns["run"] = np.int32(rng.integers(3))
    write_netcdf(path, {"run": columns["run"]}, format, **variables)
    return {name: np.broadcast_to(values, shape).astype(float).ravel() for name, values in columns.items()}


def write_random_collection(rng, folder, largest):
    """Writes a few files of up to `largest` (time, y, x) cells. Returns the columns, in the order of `id`."""
    files = []
    for index in range(rng.integers(1, 5)):
        first_id = sum(len(file["id"]) for file in files)
        files.append(write_random_file(rng, folder / f"{index}.nc", largest, first_id))
    return {name: np.concatenate([file[name] for file in files]) for name in files[0]}


@dataclass
class Predicate:
    """A condition and the rows where it is true and false. On the others it is NULL."""

    sql: str
    true: np.ndarray
    false: np.ndarray


def on_values(sql, holds, *operands):
    known = ~np.isnan(sum(operands))
    return Predicate(sql, holds & known, ~holds & known)


def random_comparison(rng, columns):
    name = rng.choice([*AXES, *AXES, *NUMBERS])
    values, sql = columns[name], "time" if name == "time" else NUMBERS[name]
    samples = np.sort(np.nan_to_num(rng.choice(values, 3)))
    texts = [f"'{EPOCH + np.timedelta64(int(sample), 'D')}'" if name == "time" else str(sample) for sample in samples]
    symbol = rng.choice(list(COMPARISONS))
    compare = COMPARISONS[symbol]
    match rng.choice(["compare", "compare", "between", "in", "null", "function", "month", "columns"]):
        case "between":
            holds = (values >= samples[0]) & (values <= samples[2])
            return on_values(f"{sql} BETWEEN {texts[0]} AND {texts[2]}", holds, values)
        case "in":
            return on_values(f"{sql} IN ({', '.join(texts)})", np.isin(values, samples), values)
        case "null":
            return Predicate(f"{sql} IS NULL", np.isnan(values), ~np.isnan(values))
        case "function":
            holds = compare(np.abs(np.nan_to_num(values) - samples[1]), 5)
            return on_values(f"abs(coalesce({NUMBERS[name]}, 0) - ({samples[1]})) {symbol} 5", holds, 0.0)
        case "month":
            dates = EPOCH + np.nan_to_num(columns["time"]).astype(int).astype("timedelta64[D]")
            months = dates.astype("datetime64[M]").astype(int) % 12 + 1
            month = rng.choice(months)
            return on_values(f"month(time) {symbol} {month}", compare(months, month), columns["time"])
        case "columns":
            other = rng.choice(list(NUMBERS))
            holds = compare(values, columns[other])
            return on_values(f"{NUMBERS[name]} {symbol} {NUMBERS[other]}", holds, values, columns[other])
    return on_values(f"{sql} {symbol} {texts[1]}", compare(values, samples[1]), values)


def random_predicate(rng, columns, depth=2):
    kind = rng.choice(["AND", "AND", "OR", "NOT", "leaf"]) if depth else "leaf"
    if kind == "leaf":
        return random_comparison(rng, columns)
    left = random_predicate(rng, columns, depth - 1)
    if kind == "NOT":
        return Predicate(f"NOT ({left.sql})", left.false, left.true)
    right = random_predicate(rng, columns, depth - 1)
    sql = f"({left.sql}) {kind} ({right.sql})"
    if kind == "AND":
        return Predicate(sql, left.true & right.true, left.false | right.false)
    return Predicate(sql, left.true | right.true, left.false & right.false)
