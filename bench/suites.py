"""The data sets, and the questions and peers for each."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np

from bench.formats.hdf5 import write_hdf5
from bench.formats.tiff import write_tiff
from bench.formats.zarr import write_sharded_zarr, write_zarr
from bench.questions import POINT, SQL
from tools.synthetic_sst import cell_centres, write_sst

DATA = Path(__file__).resolve().parent.parent / "build/bench-data"


@dataclass(frozen=True)
class Suite:
    name: str
    write: Callable[["Suite", Path], None]
    questions: tuple[str, ...]
    peers: tuple[str, ...] = ("numpy", "xarray", "cdo", "beacondb")
    reader: str = "read_netcdf"
    pattern: str = "*.nc"
    codec: str = "zlib"
    months: int = 96
    lat_count: int = 720

    @property
    def folder(self) -> Path:
        return DATA / self.name

    @property
    def days(self) -> list[date]:
        return [date(2000 + month // 12, month % 12 + 1, 15) for month in range(self.months)]

    @property
    def files(self) -> list[Path]:
        return sorted(self.folder.glob(self.pattern))

    @property
    def point(self) -> tuple[float, float]:
        lat, lon = cell_centres(90, self.lat_count), cell_centres(180, 2 * self.lat_count)
        return float(lat[np.searchsorted(lat, POINT[0])]), float(lon[np.searchsorted(lon, POINT[1])])

    def sql(self, question: str) -> str:
        lat, lon = self.point
        return SQL[question].format(source=f"{self.reader}('{self.name}/{self.pattern}')", lat=lat, lon=lon)

    def prepare(self) -> None:
        if self.folder.exists():
            return
        print(f"Writing {self.folder}", flush=True)
        unfinished = DATA / f"unfinished-{self.name}"
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        self.write(self, unfinished)
        unfinished.rename(self.folder)


def monthly_files(suite: Suite, folder: Path, **layout: bool) -> None:
    for day in suite.days:
        write_sst(folder / f"{day}.nc", [day], suite.lat_count, **layout)


def one_file(suite: Suite, folder: Path, **layout: bool) -> None:
    write_sst(folder / "all.nc", suite.days, suite.lat_count, **layout)


def ten_copies(_: Suite, folder: Path) -> None:
    NETCDF.prepare()
    for copy in range(10):
        for file in NETCDF.files:
            os.link(file, folder / f"{copy}-{file.name}")


SCANS = ("mean", "box rows", "box mean", "point series")
REDUCTIONS = ("mean", "time series", "zonal mean", "mean map", "climatology", "weighted mean")
HDF5 = Suite("hdf5", write_hdf5, SCANS, ("h5py", "xarray", "beacondb"), "read_hdf5", "*.h5")
ZARR = Suite(
    "zarr",
    write_zarr,
    (*REDUCTIONS, *SCANS[1:]),
    ("tensorstore", "xarray", "beacondb"),
    "read_zarr",
    "*/zarr.json",
    "zstd",
)
TIFF = Suite("tiff", write_tiff, ("raster mean", "raster box mean"), ("rasterio", "beacondb"), "read_tiff", "*.tif")
NETCDF = Suite("netcdf", monthly_files, (*REDUCTIONS, *SCANS[1:], "mean map as CSV", "anomaly", "hottest"))
SUITES = {
    suite.name: suite
    for suite in (
        NETCDF,
        Suite("netcdf-one-file", one_file, ("mean", "box rows")),
        Suite("netcdf-float32", partial(monthly_files, packed=False), REDUCTIONS),
        Suite("netcdf-time-major", partial(one_file, time_major=True), REDUCTIONS),
        Suite("netcdf-uncompressed", partial(monthly_files, compressed=False), REDUCTIONS, codec="none"),
        replace(NETCDF, name="netcdf-small", questions=("mean", "box rows"), months=12, lat_count=36),
        Suite("netcdf-tenfold", ten_copies, ("mean",), peers=()),
        ZARR,
        replace(ZARR, name="zarr-sharded", write=write_sharded_zarr, questions=SCANS),
        replace(ZARR, name="zarr-small", questions=("mean", "box rows"), months=12, lat_count=36),
        replace(TIFF, lat_count=7200),
        replace(TIFF, name="tiff-small", lat_count=180),
        HDF5,
        replace(HDF5, name="hdf5-small", questions=("mean", "box rows"), months=12, lat_count=36),
    )
}
