"""The netCDF-c reader gives what our own does, and keeps the library to the one file."""

import resource

import h5py
import hdf5plugin
import netCDF4
import numpy as np
import pytest

from format_files import NETCDF_FORMATS, random_values, write_random_netcdf

LIBRARY = "read_netcdf('data.nc', use_rust_reader => false)"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.nc"


def assert_readers_agree(query):
    """On the schema and every cell of every grid."""
    grids = ["", *(f", {grid}" for grid in query.column("SELECT dimensions FROM list_grids('data.nc')"))]
    own, library = (
        query.each(
            f"{verb} FROM read_netcdf('data.nc'{grid}, decode => false, use_rust_reader => {is_own})"
            for grid in grids
            for verb in ("DESCRIBE", "")
        )
        for is_own in (True, False)
    )
    assert own[0]
    assert library == own


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("file_format", NETCDF_FORMATS)
def test_readers_agree_on_random_files(query, path, file_format, seed):
    write_random_netcdf(path, file_format, [seed, 100 + NETCDF_FORMATS.index(file_format)])
    assert_readers_agree(query)


def test_readers_agree_on_texts_enums_and_compounds(query, path):
    with netCDF4.Dataset(path, "w") as root:
        root.createDimension("n", None)
        root.createDimension("phony_dim_0", 4)
        root.setncattr_string("sources", ["ship", ""])
        root.createVariable("name", str, ["n"])[:2] = np.array(["", "Ångström"], object)
        root.createVariable("code", "S1", ["n", "phony_dim_0"])[:1] = np.array([b"wxyz"]).view("S1")
        sky = root.createEnumType("u1", "sky_type", {"clear": 0, "unknown": 255})
        root.createVariable("sky", sky, ["n"], fill_value=255)[:1] = np.zeros(1, "u1")
        place = np.dtype([("xy", "f8", (2,)), ("level", "i2")], align=True)
        cast = np.dtype([("ship", "S1", (5,)), ("place", place)], align=True)
        units = np.dtype([("ship", "S1", (6,))], align=True)
        for name, dtype in {"place_type": place, "units_type": units, "cast_type": cast}.items():
            compound = root.createCompoundType(dtype, name)
        casts = root.createVariable("cast", compound, ["n"])
        casts.set_auto_chartostring(False)
        casts[:3] = np.array([(list(ship.ljust(5, "\0")), ([1, 2], 3)) for ship in ("Fram", "Maud", "Alert")], cast)
        casts.note = np.array([(list("vessel"),)], units)
    assert query.tuples("""SELECT "cast/ship", "cast/ship.note" FROM 'data.nc' ORDER BY n""") == [
        (ship, "vessel") for ship in ("Fram", "Maud", "Alert")
    ]
    assert_readers_agree(query)


def test_readers_agree_on_short_and_unfilled_variables(query, path):
    with netCDF4.Dataset(path, "w") as root:
        for name in "yx":
            root.createDimension(name, None)
        root.createVariable("long", "i4", ["y", "x"])[:5, :6] = 1
        root.createVariable("short", "i4", ["y", "x"], chunksizes=[4, 4])[:2, :3] = [[1, 2, 3], [4, 5, 6]]
        root.createVariable("unfilled", ">f4", ["x"], fill_value=False, endian="big", chunksizes=[1])[5] = 2
    assert_readers_agree(query)


def test_readers_agree_on_plain_hdf5(query, path):
    rng = np.random.default_rng(0)
    with h5py.File(path, "w", userblock_size=512) as file:
        arrays = {"z": (">f4", (4, 4)), "a/row": ("i2", (4,)), "a/b/label": ("S9", (4,)), "other": ("u8", (7,))}
        for name, (dtype, shape) in arrays.items():
            file[name] = random_values(rng, dtype, shape)
            file[name].attrs.update({"units": "m", "fixed": np.bytes_("text"), "small": np.int8(3)})
        file["soft"] = h5py.SoftLink("/a/row")
    assert_readers_agree(query)


def test_what_the_library_leaves_out_is_an_error_when_used(query, path):
    with h5py.File(path, "w") as file:
        file["good"] = [1, 2]
        file["table"] = np.array([(b"abc",), (b"def",)], [("label", "S3")])
        file["good"].attrs["CLASS"] = "IMAGE"
    query.environment["LSAN_OPTIONS"] = "detect_leaks=0"  # The library loses 600 bytes on such a file.
    assert query.column(f"SELECT good FROM {LIBRARY} ORDER BY 1") == [1, 2]
    for name in ["table/label", "good.CLASS"]:
        assert "netCDF-c does not read" in query.error(f'SELECT "{name}" FROM {LIBRARY}')


@pytest.mark.parametrize(("reader", "other"), [("netcdf", "hdf5"), ("hdf5", "netcdf")])
def test_each_format_has_its_own_setting(query, path, reader, other):
    with h5py.File(path, "w") as file:
        file.create_dataset("v", data=np.ones(500, "i4"), **hdf5plugin.LZ4())
    query.environment = {name: value for name, value in query.environment.items() if name != "HDF5_PLUGIN_PATH"}
    query.environment[f"BEACON_{reader.upper()}_USE_RUST_READER"] = "false"
    assert "no plugin" in query.error(f"SELECT sum(v) FROM read_{reader}('data.nc')")
    assert query.value(f"SELECT sum(v) FROM read_{other}('data.nc')") == 500
    assert query.value(f"SELECT sum(v) FROM read_{reader}('data.nc', use_rust_reader => true)") == 500


def test_plugins_are_found_without_a_setting(query, path):
    with netCDF4.Dataset(path, "w") as root:
        root.createDimension("x", 1000)
        for compression in ["zstd", "bzip2", "blosc_lz4", "szip"]:
            root.createVariable(compression, "i4", ["x"], compression=compression)[:] = np.arange(1000) // 40
    query.environment.pop("HDF5_PLUGIN_PATH", None)
    assert_readers_agree(query)


@pytest.mark.parametrize("kind", ["external link", "external storage", "virtual", "loop"])
def test_files_that_lead_elsewhere_are_refused(query, path, tmp_path, kind):
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["v"] = [1, 2]
    layout = h5py.VirtualLayout((2,), "i8")
    layout[:] = h5py.VirtualSource(tmp_path / "other.h5", "v", (2,))
    with h5py.File(path, "w") as file:
        if kind == "virtual":
            file.create_virtual_dataset("g/v", layout)
        elif kind == "external storage":
            file.create_dataset("g/v", (2,), "i4", external=[(tmp_path / "other.h5", 0, 8)])
        else:
            file["g/v"] = file["/"] if kind == "loop" else h5py.ExternalLink(tmp_path / "other.h5", "/v")
    assert "data.nc: the netCDF-c reader refuses the file: 'g/v'" in query.error(f"FROM {LIBRARY}")


@pytest.mark.parametrize("file_format", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_truncated_files_are_errors(query, path, file_format):
    with netCDF4.Dataset(path, "w", format=file_format) as root:
        root.createDimension("x", 1000)
        root.createVariable("v", "f8", ["x"])[:] = 1
    path.write_bytes(path.read_bytes()[:-8])
    assert "truncated" in query.error(f"FROM {LIBRARY}")


def test_a_damaged_chunk_is_one_error_on_any_thread(query, path):
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("v", (8, 200_000), "i4", chunks=(1, 200_000), compression="gzip")
        for row in range(8):
            dataset.id.write_direct_chunk((row, 0), b"not deflate")
    message = query.error(f"SELECT sum(v) FROM {LIBRARY}", "--threads", 4)
    assert "netCDF-c cannot read" in message
    assert "HDF5-DIAG" not in message


def test_a_file_above_the_limit_is_refused(query, path):
    with path.open("wb") as file:
        file.truncate((2 << 30) + 1)
    assert "up to 2 GiB" in query.error(f"FROM {LIBRARY}")
    path.unlink()


def test_more_files_than_descriptors(query, path, tmp_path):
    with netCDF4.Dataset(path, "w") as root:
        root.createDimension("x", 2)
        root.createVariable("v", "i4", ["x"])[:] = [1, 2]
    for number in range(299):
        (tmp_path / f"{number}.nc").write_bytes(path.read_bytes())
    sql = "SELECT sum(v) AS total FROM read_netcdf('*.nc', use_rust_reader => false)"
    result = query.succeed(
        sql, "--format", "csv", "--threads", 4, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48))
    )
    assert (result.stdout.split(), result.stderr) == (["total", "900"], "")
