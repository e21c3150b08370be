"""Write the example Zarr store, whose values are made up.

Run from the project's root: .env/tools/bin/python -m examples.make_zarr
"""

from pathlib import Path

import numpy as np
import xarray as xr

if __name__ == "__main__":
    level = np.linspace(-0.6, 0.5, 12).round(2).reshape(4, 3)
    xr.Dataset(
        {"level": (("time", "station"), level, {"units": "m"})},
        {"time": np.arange("2024-01-01", "2024-01-05", dtype="M8[D]").astype("M8[s]"), "station": [1, 2, 3]},
        {"title": "Tide gauges"},
    ).to_zarr(Path(__file__).parent / "tides.zarr", mode="w", consolidated=False)
