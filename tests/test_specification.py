"""Every example statement in Beacon's pages on reading files, Zarr, HDF5 and remote tables."""

import os
import shutil

import atlas
import geopandas
import h5py
import icechunk
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import rasterio
import xarray as xr
from deltalake import write_deltalake
from pyiceberg.catalog.sql import SqlCatalog
from rasterio.transform import from_origin

from servers import make_certificate
from tools.bbf_writer import Item, Writer

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TIMES = np.array(["2023-12-31", "2024-01-02"], "M8[ns]")
OLD, NEW = "2023-12-31 00:00:00", "2024-01-02 00:00:00"
NUMBERS = pa.table({"n": [1, 2]})
SST = xr.Dataset(
    {"sst": ("time", [280.0, 282.0], {"units": "K", "long_name": "SST"})}, {"time": TIMES}, {"Conventions": "CF"}
)


def new(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_arrays(root):
    for path, first in {"argo/2024/a.nc": 10.0, "wod/x/b.nc": 20.0}.items():
        temperature = ("time", "pressure"), [[first], [first + 1]], {"units": "degC", "long_name": "Temperature"}
        variables = {"latitude": ("time", [50.0, 51.0]), "longitude": ("time", [3.0, 4.0]), "temperature": temperature}
        xr.Dataset(variables, {"time": TIMES, "pressure": [5.0]}, {"source": "float"}).to_netcdf(new(root / path))
    SST.to_zarr(root / "sst/a")
    for path, value in {"experiments/run-01.h5": 1, "a.h5": 2, "b.hdf5": 3}.items():
        with h5py.File(new(root / path), "w") as file:
            file["v"] = [[value, value]]
            for axis, name in enumerate(["sample", "channel"]):
                file.create_dataset(name, data=np.arange(axis + 1)).make_scale(name)
                file["v"].dims[axis].attach_scale(file[name])
    with h5py.File(root / "nested.h5", "w") as file:
        file["station_id"], file["observations/temperature"], file["observations/qc/flag"] = [7], [9.5], [1]
    with h5py.File(root / "compound.h5", "w") as file:
        file["measurements"] = np.array([(7, 2.5, b"ok")], [("station", "i4"), ("depth", "f4"), ("label", "S4")])
    place = {"crs": "EPSG:4326", "transform": from_origin(3, 50, 1, 1), "nodata": -1}
    with rasterio.open(
        new(root / "rasters/elevation.tif"), "w", width=1, height=1, count=1, dtype="int16", **place
    ) as file:
        file.scales = (0.5,)
        file.write(np.array([[12]]), 1)


def write_rows(root):
    for path in ["profiles/2024.parquet", "obs/x/a.parquet"]:
        pq.write_table(NUMBERS, new(root / path))
    geopandas.GeoDataFrame({"n": [1]}, geometry=geopandas.points_from_xy([3], [50])).to_parquet(
        new(root / "spatial/x/a.geoparquet")
    )
    with pa.ipc.new_stream(new(root / "streams/a.arrow"), NUMBERS.schema) as writer:
        writer.write_table(NUMBERS)
    new(root / "metadata/a.csv").write_text("n,name\n1,a\n")
    new(root / "data/a.tsv").write_text("n\tname\n1\ta,b\n")
    labels = (
        "Cruise\tStation\tType\tyyyy-mm-ddThh:mm:ss.sss\tLongitude [degrees_east]\tLatitude [degrees_north]\tDepth [m]"
    )
    new(root / "odv/x/a.txt").write_text(f"{labels}\nC1\t7\tB\t2024-01-02\t3\t50\t2.5\n")
    Writer().write(new(root / "bbf/x/a.bbf"), {"a": {"n": Item(pa.array([1, 2]), {"x": 2})}})


def write_histories(root):
    """The ids of the first Iceberg and Icechunk snapshots, which stand for those in the pages."""
    with atlas.Atlas.create(str(new(root / "collections/sensor"))) as store:
        temperature = ("time", "latitude", "longitude"), [[[8.0]], [[9.0]]]
        store.add_xarray_dataset(
            xr.Dataset({"temperature": temperature}, {"time": TIMES, "latitude": [50.0], "longitude": [3.0]}), "a"
        )
    for version in range(14):
        write_deltalake(root / "delta/ocean_profiles", pa.table({"n": [version]}), mode="append")
        os.utime(root / f"delta/ocean_profiles/_delta_log/{version:020}.json", (0, 1_767_225_598 + version))
    with SqlCatalog("test", uri=f"sqlite:///{root}/catalog") as catalog:
        catalog.create_namespace("n")
        table = catalog.create_table("n.t", NUMBERS.schema, f"file://{root}/iceberg/ocean_profiles")
        table.append(NUMBERS)
        table.append(NUMBERS)
    repository = icechunk.Repository.create(icechunk.local_filesystem_storage(str(root / "sst/repo")))
    snapshots = []
    for dataset in [SST[{"time": [0]}], SST]:
        session = repository.writable_session("main")
        dataset.to_zarr(session.store, mode="w", consolidated=False)
        snapshots.append(session.commit("sst"))
    repository.create_branch("dev", snapshots[0])
    return table.snapshots()[0].snapshot_id, snapshots[0]


def examples(iceberg_id, icechunk_id):
    """Each statement, with some columns of its answer. One that makes a table is followed by a query on it."""
    sst, argo, runs = (
        {"time": [OLD, NEW], "sst": [280, 282]},
        {"temperature": [10, 11]},
        {"v": [1, 1], "channel": [0, 1]},
    )
    described = {"sst": [280], "sst.units": ["K"], "sst.long_name": ["SST"]}
    return [
        ("SELECT * FROM read_parquet('profiles/2024.parquet')", {"n": [1, 2]}),
        ("SELECT * FROM read_netcdf('argo/**/*.nc')", argo),
        ("SELECT * FROM read_netcdf(['argo/**/*.nc', 'wod/**/*.nc'])", {"temperature": [10, 11, 20, 21]}),
        ("SELECT time, latitude, longitude, temperature FROM "
        "read_netcdf('argo/**/*.nc')", argo | {"latitude": [50, 51]}),
        ("SELECT * FROM read_netcdf(['argo/**/*.nc'], ['time', 'pressure'])", argo | {"pressure": [5, 5]}),
        ("""SELECT temperature, "temperature.units", "temperature.long_name" FROM read_netcdf('argo/**/*.nc') """
        """LIMIT 1""",
         {"temperature": [10], "temperature.units": ["degC"], "temperature.long_name": ["Temperature"]}),
        ("""SELECT ".source", temperature FROM read_netcdf('argo/**/*.nc') LIMIT 1""", {".source": ["float"]}),
        ("SELECT * FROM read_zarr('sst/*/zarr.json')", sst),
        ("SELECT time, sst FROM read_zarr('sst/*/zarr.json') WHERE time >= '2024-01-01'", {"sst": [282]}),
        ("""SELECT sst, "sst.units", "sst.long_name" FROM read_zarr('sst/*/zarr.json') LIMIT 1""", described),
        ("""SELECT ".Conventions", sst FROM read_zarr('sst/*/zarr.json') LIMIT 1""", {".Conventions": ["CF"]}),
        ("SELECT * FROM read_atlas('collections/sensor/atlas.json')", {"temperature": [8, 9]}),
        ("""SELECT time, temperature FROM read_atlas(['collections/**/atlas.json'], ['time', 'latitude', 'longitude'])
            WHERE time >= '2024-01-01'""", {"time": [NEW], "temperature": [9]}),
        ("SELECT * FROM read_parquet('obs/**/*.parquet') LIMIT 100", {"n": [1, 2]}),
        ("SELECT * FROM read_geoparquet('spatial/**/*.geoparquet') LIMIT 100", {"geometry": ["POINT (3 50)"]}),
        ("SELECT * FROM read_arrow('streams/*.arrow')", {"n": [1, 2]}),
        ("SELECT * FROM read_csv('metadata/*.csv')", {"n": [1], "name": ["a"]}),
        (r"SELECT * FROM read_csv(['data/*.tsv'], '\t', 500)", {"name": ["a,b"]}),
        ("SELECT * FROM read_odv_ascii('odv/**/*.txt')", {"Cruise": ["C1"], "Depth": [2.5]}),
        ("SELECT * FROM read_bbf('bbf/**/*.bbf')", {"n": [1, 2], "__entry_key": ["a", "a"]}),
        ("SELECT * FROM read_tiff('rasters/elevation.tif')", {"band_1": [12]}),
        ("""SELECT band_1, "band_1.nodata", "band_1.scale" FROM read_tiff('rasters/elevation.tif') LIMIT 1""",
         {"band_1.nodata": [-1], "band_1.scale": [0.5]}),
        ("""SELECT ".crs", band_1 FROM read_tiff('rasters/elevation.tif') LIMIT 1""", {".crs": ["EPSG:4326"]}),
        ("SELECT * FROM read_delta('delta/ocean_profiles') LIMIT 100", {"n": list(range(14))}),
        ("SELECT count(*) FROM read_delta('delta/ocean_profiles', 12)", [(13,)]),
        ("SELECT * FROM read_delta('delta/ocean_profiles', '2026-01-01T00:00:00Z')", {"n": [0, 1, 2]}),
        ("SELECT * FROM read_iceberg('iceberg/ocean_profiles') LIMIT 100", {"n": [1, 2, 1, 2]}),
        (f"SELECT count(*) FROM read_iceberg('iceberg/ocean_profiles', {iceberg_id})", [(2,)]),
        ("SELECT * FROM read_icechunk('sst/repo') LIMIT 100", sst),
        ("SELECT count(*) FROM read_icechunk('sst/repo', 'dev')", [(1,)]),
        (f"SELECT avg(sst) FROM read_icechunk('sst/repo', NULL, '{icechunk_id}')", [(280,)]),
        ("SELECT * FROM read_zarr('sst/*/zarr.json') LIMIT 0", []),
        ("""SELECT sst, "sst.units", "sst.long_name", ".Conventions" FROM read_zarr(['sst/*/zarr.json']) LIMIT 1""",
         described | {".Conventions": ["CF"]}),
        ("CREATE EXTERNAL TABLE sst_zarr STORED AS ZARR LOCATION 'sst/*/zarr.json'; FROM sst_zarr", sst),
        ("SELECT * FROM read_hdf5('experiments/**/*.h5') LIMIT 10", runs),
        ("""CREATE EXTERNAL TABLE experiments STORED AS HDF5 LOCATION 'experiments/'
            OPTIONS ('use_rust_reader' 'false');
            FROM experiments""", runs),
        ("""SELECT station_id, "observations/temperature", "observations/qc/flag" FROM """
        """read_hdf5('nested.h5')""", [(7, 9.5, 1)]),
        ("""SELECT "measurements/station", "measurements/depth", "measurements/label" FROM read_hdf5('compound.h5')""",
         [(7, 2.5, "ok")]),
        ("SELECT * FROM read_hdf5('experiments/run-01.h5')", runs),
        ("SELECT * FROM read_hdf5('experiments/**/*.h5')", runs),
        ("SELECT * FROM read_hdf5(['a.h5', 'b.hdf5'])", {"v": [2, 2, 3, 3]}),
        ("SELECT * FROM read_hdf5(['experiments/**/*.h5'], ['sample', 'channel'])", runs),
        ("SELECT * FROM read_hdf5_schema('experiments/**/*.h5')", {"column_name": ["channel", "sample", "v"]}),
        ("CREATE EXTERNAL TABLE experiments STORED AS HDF5 LOCATION 'experiments/'; FROM experiments", runs),
    ]  # fmt: skip


def test_every_example_gives_its_answer(query, s3, serve, tmp_path_factory):
    root = query.root
    write_arrays(root)
    write_rows(root)
    s3.put("experiments/run-01.h5", (root / "experiments/run-01.h5").read_bytes())
    in_bucket = f"CREATE EXTERNAL TABLE experiments STORED AS HDF5 LOCATION '{s3.url}/experiments/'; FROM experiments"
    for sql, expected in [*examples(*write_histories(root)), (in_bucket, {"v": [1, 1]})]:
        rows = query(sql)
        if isinstance(expected, dict):
            assert {name: [row[name] for row in rows] for name in expected} == expected, sql
        else:
            assert [tuple(row.values()) for row in rows] == expected, sql
    shutil.copytree(root / "sst/a", root / "sst", dirs_exist_ok=True)
    table = "CREATE EXTERNAL TABLE sst_zarr STORED AS ZARR LOCATION 'sst/zarr.json';"
    assert query.column(table + "SELECT sst FROM sst_zarr") == [280, 282]

    certificate, key = make_certificate(tmp_path_factory.mktemp("tls"))
    here, there = serve(), serve("--public", "--tls-cert", certificate, "--tls-key", key)
    there.trust(certificate)
    there("""CREATE TABLE obs AS
        FROM (VALUES (1, 7, 'argo', 10, 4.0::DOUBLE), (2, 8, 'argo', 70, 6), (3, 8, 'ctd', 20, 9))
             t(id, station_id, platform, depth, temperature);
             CREATE TABLE stations AS SELECT 7 AS id, 'Texel' AS station_name""")
    there.user("analyst")
    location, tls = f"beacon://{there.flight_address}", f"'tls' 'true', 'tls_ca' '{certificate}'"
    for name, table in [("remote_profiles", "obs"), ("remote_stations", "stations")]:
        here(f"CREATE EXTERNAL TABLE {name} STORED AS REMOTE LOCATION '{location}/{table}' OPTIONS ({tls})")
    assert here("SELECT count(*), avg(temperature) FROM remote_profiles WHERE depth < 50 AND platform = 'argo'") == [
        (1, 4)
    ]
    assert "FEDERATED_SCAN" in here("EXPLAIN SELECT count(*) FROM remote_profiles WHERE depth < 50")[0][1]
    assert here("SELECT p.id, m.station_name FROM remote_profiles p JOIN remote_stations m ON p.station_id = m.id") == [
        (1, "Texel")
    ]
    here(f"ATTACH '{location}' AS lake WITH ('username' 'analyst', 'password' 'pw-analyst', {tls})")
    means = here("SELECT platform, avg(temperature) AS t FROM lake.public.obs WHERE depth < 100 GROUP BY platform")
    assert sorted(means) == [("argo", 5), ("ctd", 9)]
    here("DETACH lake")
    assert "lake" in here.error("FROM lake.public.obs")
