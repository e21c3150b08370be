"""xarray over dask's threads, with the options that its manual recommends for speed."""

from collections.abc import Callable

import xarray as xr

from bench.questions import BOX_LAT, BOX_LON, BOX_MONTH, Answer
from bench.suites import Suite


def open_netcdf(suite: Suite) -> xr.DataArray:
    files = xr.open_mfdataset(
        suite.files,
        combine="nested",
        concat_dim="time",
        chunks={},
        data_vars="minimal",
        coords="minimal",
        compat="override",
        join="override",
    )
    return files["sst"]


def open_zarr(suite: Suite) -> xr.DataArray:
    """Without dask, which only slows a selection down."""
    (entry,) = suite.files
    return xr.open_dataset(entry.parent, engine="zarr", chunks=None)["sst"]


def in_parallel(sst: xr.DataArray) -> xr.DataArray:
    return sst if sst.chunks or sst.size < 1_000_000 else sst.chunk(time=2)


OPENERS = {"read_zarr": open_zarr, "read_netcdf": open_netcdf, "read_hdf5": open_netcdf}


def box(sst: xr.DataArray) -> xr.DataArray:
    return sst.sel(time=f"{BOX_MONTH[0]:%Y-%m}", lat=slice(*BOX_LAT), lon=slice(*BOX_LON))


def climatology(sst: xr.DataArray) -> xr.DataArray:
    return sst.groupby("time.month").mean()


def prepare(suite: Suite, question: str) -> Callable[[], Answer] | None:
    lat, lon = suite.point
    questions: dict[str, Callable[[xr.DataArray], xr.DataArray]] = {
        "mean": lambda sst: in_parallel(sst).mean(),
        "box rows": lambda sst: box(sst).to_dataframe().reset_index().sst,
        "box mean": lambda sst: box(sst).mean(),
        "point series": lambda sst: sst.sel(lat=lat, lon=lon),
        "time series": lambda sst: sst.mean(("lat", "lon")),
        "zonal mean": lambda sst: sst.mean(("time", "lon")),
        "mean map": lambda sst: sst.mean("time"),
        "climatology": climatology,
        "weighted mean": lambda sst: sst.weighted(xr.ufuncs.cos(xr.ufuncs.radians(sst.lat))).mean(),
        "anomaly": lambda sst: abs(sst.groupby("time.month") - climatology(sst)).mean(("lat", "lon")),
    }
    if question not in questions:
        return None

    def answer() -> Answer:
        with OPENERS[suite.reader](suite) as sst:
            return Answer.of(questions[question](sst).values)

    return answer
