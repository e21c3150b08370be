"""Writes a netCDF file from a few lines of description, with exactly the values and attributes given."""

from dataclasses import dataclass

import netCDF4
import numpy as np


@dataclass
class Variable:
    dimensions: list[str]
    values: np.ndarray
    chunks: tuple[int, ...] | None
    attributes: dict


def var(dimensions, values, dtype=None, chunks=None, **attributes):
    """A variable on space-separated `dimensions`. With `chunks`, it is also compressed."""
    return Variable(dimensions.split(), np.asarray(values, dtype), chunks, attributes)


def chars(dimensions, texts, **attributes):
    """A char variable whose last axis runs along each text. Shorter texts are padded with NULs."""
    encoded = np.char.encode(np.array(texts))
    return var(dimensions, encoded.reshape(*encoded.shape, 1).view("S1"), **attributes)


def write_netcdf(path, attributes=None, format="NETCDF4", **variables):
    path.parent.mkdir(parents=True, exist_ok=True)
    with netCDF4.Dataset(path, "w", format=format) as file:
        file.setncatts(attributes or {})
        for variable in variables.values():
            for dimension, size in zip(variable.dimensions, variable.values.shape, strict=True):
                if dimension not in file.dimensions:
                    file.createDimension(dimension, size)
        for name, variable in variables.items():
            others = dict(variable.attributes)
            stored = file.createVariable(
                name,
                str if variable.values.dtype.kind == "U" else variable.values.dtype,
                variable.dimensions,
                compression="zlib" if variable.chunks else None,
                chunksizes=variable.chunks,
                fill_value=others.pop("_FillValue", None),
            )
            stored.set_auto_maskandscale(False)
            stored.set_auto_chartostring(False)
            stored[...] = variable.values
            stored.setncatts(others)
