"""Write the example HDF5 file, whose values are made up.

Run from the project's root: .env/tools/bin/python -m examples.make_hdf5
"""

from pathlib import Path

import h5py
import numpy as np

if __name__ == "__main__":
    with h5py.File(Path(__file__).parent / "experiment.h5", "w", libver="latest") as file:
        file.attrs["title"] = np.bytes_("Tank experiment")
        file["observations/temperature"] = np.linspace(10, 15.5, 12, dtype="f4").reshape(4, 3)
        file["observations"].attrs["units"] = np.bytes_("degC")
        record = np.dtype([("label", "S8"), ("depth", "f4"), ("position", "f4", (2,))])
        file["samples"] = np.array([(f"run {i}", 0.5 * i, (i, -i)) for i in range(4)], record)
