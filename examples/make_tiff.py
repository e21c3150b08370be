"""Write the example raster, whose values are made up.

Run from the project's root: .env/tools/bin/python -m examples.make_tiff
"""

from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import from_origin

NODATA = -9999


def write_elevation(path: Path) -> None:
    """A hill in the sea, in decimetres, on a UTM grid of 30 m."""
    y, x = np.linspace(-1, 1, 48)[:, None], np.linspace(-1, 1, 64)
    height = np.rint(1200 * (1 - x**2 - y**2)).astype(np.int16)
    place = {"crs": "EPSG:32631", "transform": from_origin(500_000, 5_700_000, 30, 30)}
    storage = {"compress": "deflate", "predictor": 2, "dtype": "int16", "nodata": NODATA}
    path.parent.mkdir(exist_ok=True)
    with rasterio.open(path, "w", width=x.size, height=y.size, count=1, **place, **storage) as file:
        file.scales, file.units = (0.1,), ("m",)
        file.write(np.where(height < 0, NODATA, height), 1)


if __name__ == "__main__":
    write_elevation(Path(__file__).parent / "rasters/elevation.tif")
