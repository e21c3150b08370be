"""Each query of the cookbook gives what xarray, shapely or gsw gives."""

import csv
import re
import shutil

import gsw
import numpy as np
import pytest
import shapely
import xarray as xr

from beacon_cli import PROJECT_ROOT

EXAMPLES = PROJECT_ROOT / "examples"
RECIPES = dict(
    re.findall(r"## (.*?)\n+```sql.*?\n(.*?)```", (PROJECT_ROOT / "docs/cookbook.md").read_text(), re.DOTALL)
)
approx = pytest.approx


@pytest.fixture
def ask(query):
    shutil.copytree(EXAMPLES, query.root, dirs_exist_ok=True)
    return lambda title: query.tuples(RECIPES[title])


@pytest.fixture(scope="module")
def sst():
    return xr.concat([xr.load_dataset(path)["sst"] for path in sorted(EXAMPLES.glob("sst/*/*.nc"))], "time")


@pytest.fixture(scope="module")
def floats():
    return [xr.load_dataset(path) for path in sorted(EXAMPLES.glob("profiles/*.nc"))]


def area_mean(values):
    return values.weighted(np.cos(np.radians(values["lat"].astype(float)))).mean(["lat", "lon"])


def last(rows):
    return np.array([row[-1] for row in rows], float)


def test_anomaly(ask, sst):
    series = area_mean(sst.sel(lat=slice(-5, 5), lon=slice(-170, -120)))
    assert last(ask("A regional monthly anomaly")) == approx((series - series.mean()).values, abs=1e-9)


def test_argo_box(ask, floats):
    frame = floats[2][["LATITUDE", "PRES", "TEMP", "TEMP_QC"]].to_dataframe(["N_PROF", "N_LEVELS"])
    good = frame[frame["TEMP_QC"] == b"1"]
    rows = ask("Good Argo values in a box over the date line")
    assert last(rows) == approx(good["TEMP"].values)
    assert [row[3] for row in rows] == approx(
        -gsw.z_from_p(good["PRES"].values.astype(float), good["LATITUDE"].values), rel=1e-12
    )


def test_profiles(ask, floats):
    expected = []
    for data in floats:
        for _, profile in data.groupby("N_PROF"):
            good = profile["TEMP_QC"].values == b"1"
            expected.append(np.interp(100, profile["PRES"].values[good], profile["TEMP"].values[good]))
    assert last(ask("Profiles at one depth")) == approx(expected)


def test_series(ask, sst):
    assert last(ask("A long series at one point")) == approx(sst.sel(lat=43.4, lon=-8.4, method="nearest").values)


def test_floats_against_a_grid(ask, sst, floats):
    expected = (
        np.concatenate([sst.interp(time=f["JULD"], lat=f["LATITUDE"], lon=f["LONGITUDE"]) for f in floats]) - 273.15
    )
    assert 0 < np.isnan(expected).sum() < len(expected)
    assert last(ask("Floats against a grid")) == approx(expected, nan_ok=True)


def test_model_mean(ask):
    tas = xr.load_dataset(EXAMPLES / "model/tas_360day.nc")["tas"].astype(float)
    assert last(ask("The global mean of a 360-day model")) == approx(
        area_mean(tas).groupby("time.month").mean().values, rel=1e-12
    )


def test_polygon_means(ask, sst):
    expected = []
    for _, outline in sorted(list(csv.reader((EXAMPLES / "basins.csv").read_text().splitlines()))[1:]):
        inside = shapely.contains_xy(shapely.from_wkt(outline), *np.meshgrid(sst["lon"], sst["lat"]))
        expected += list(area_mean(sst.where(xr.DataArray(inside, dims=["lat", "lon"]))).values)
    assert last(ask("Means by polygon")) == approx(expected, rel=1e-12)


def test_export(ask, query, sst):
    ask("Exporting a subset")
    written = xr.load_dataset(query.root / "subset.nc")["sst"]
    xr.testing.assert_allclose(written, sst.sel(lat=slice(30, 60), lon=slice(-40, 10)))
    assert written.attrs["units"] == sst.attrs["units"]


def test_check(ask):
    assert ask("Checking an archive") == []
