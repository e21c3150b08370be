"""The benchmark's grid as plain HDF5."""

from pathlib import Path
from typing import TYPE_CHECKING

import h5py
import numpy as np

from tools.synthetic_sst import EPOCH, FILL, OFFSET, SCALE, cell_centres, packed_field

if TYPE_CHECKING:
    from bench.suites import Suite


def write_hdf5(suite: "Suite", folder: Path) -> None:
    """One file, with dimension scales so that every peer knows the axes: shuffled and deflated, one chunk a day."""
    lat, lon = cell_centres(90, suite.lat_count), cell_centres(180, 2 * suite.lat_count)
    axes = {"time": np.array([(day - EPOCH).days for day in suite.days], np.int32), "lat": lat, "lon": lon}
    shape = tuple(map(len, axes.values()))
    with h5py.File(folder / "all.h5", "w") as file:
        sst = file.create_dataset("sst", shape, "i2", chunks=(1, *shape[1:]), shuffle=True, compression="gzip")
        sst.attrs.update({"_FillValue": np.int16(FILL), "scale_factor": SCALE, "add_offset": OFFSET})
        for axis, (name, values) in zip(sst.dims, axes.items(), strict=True):
            file.create_dataset(name, data=values).make_scale(name)
            axis.attach_scale(file[name])
        file["time"].attrs["units"] = np.bytes_(f"days since {EPOCH}")
        for index, day in enumerate(suite.days):
            sst[index] = packed_field(lat, lon, day)
