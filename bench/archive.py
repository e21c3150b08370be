"""Very many small profile files, with an empty index and with a warm one."""

import multiprocessing
import os
import shutil
from pathlib import Path

import beacondb
import netCDF4
import numpy as np

from bench.limit import whole_file_seconds
from bench.numpy_answers import CORES
from bench.report import add_comparison, add_row, ms, start_table
from bench.suites import DATA
from bench.timing import Timing, best_seconds, first_value, run, run_beacon, time_beacon, warm_seconds

FILES_A_FLOAT = 200
PARAMETERS = ["PRES", "TEMP", "PSAL", "DOXY", "CHLA"]
FILTERED_MEAN = 'SELECT avg("TEMP") FROM read_netcdf(\'{}/**/*.nc\') WHERE "PRES" < 100 AND "LATITUDE" > 0'
BOX_AND_MONTH = """SELECT avg("TEMP") FROM read_netcdf('{}/**/*.nc') WHERE "LATITUDE" BETWEEN 0 AND 40
    AND "LONGITUDE" BETWEEN -80 AND 0 AND "JULD" >= '2002-06-01' AND "JULD" < '2002-07-01'"""


def write_profile(path: Path, platform: int, cycle: int) -> None:
    """Like an Argo file: each float has its own parameters, each with flags and an adjusted copy."""
    rng = np.random.default_rng([platform, cycle])
    levels = int(rng.integers(60, 500))
    place = np.random.default_rng(platform).uniform((-60, -180), (60, 180)) + rng.normal(0, 2, 2)
    with netCDF4.Dataset(path, "w", format="NETCDF4" if cycle % 2 else "NETCDF3_CLASSIC") as file:
        file.setncatts(
            {"title": "Synthetic float profile", "Conventions": "CF-1.6", "featureType": "trajectoryProfile"}
        )
        for name, size in {"N_PROF": 1, "N_LEVELS": levels, "STRING8": 8}.items():
            file.createDimension(name, size)
        file.createVariable("PLATFORM_NUMBER", "S1", ("N_PROF", "STRING8"))[:] = np.array(
            [list(f"{platform:<8}")], "S1"
        )
        for name, value, units in [
            ("JULD", 18262.25 + 10 * cycle, "days since 1950-01-01 00:00:00"),
            ("LATITUDE", place[0], "degree_north"),
            ("LONGITUDE", place[1], "degree_east"),
        ]:
            single = file.createVariable(name, "f8", ("N_PROF",), fill_value=99999.0)
            single.setncatts({"long_name": name.lower(), "units": units})
            single[:] = value
        for parameter in PARAMETERS[: 3 + platform % 3]:
            for name in (parameter, f"{parameter}_ADJUSTED"):
                values = file.createVariable(name, "f4", ("N_PROF", "N_LEVELS"), fill_value=99999.0)
                values.setncatts({"long_name": name.lower(), "units": "1", "valid_min": -2.5, "C_format": "%9.3f"})
                values[:] = np.linspace(5, 2000, levels) if parameter == "PRES" else rng.normal(10, 3, levels)
                file.createVariable(f"{name}_QC", "S1", ("N_PROF", "N_LEVELS"))[:] = np.full((1, levels), "1", "S1")


def write_float(folder: Path, platform: int) -> None:
    """Beyond the first twenty floats, files are copies of theirs that have drifted elsewhere."""
    (folder / str(platform)).mkdir(parents=True)
    for cycle in range(FILES_A_FLOAT):
        path = folder / f"{platform}/{cycle:03}.nc"
        if platform < 20:
            write_profile(path, platform, cycle)
            continue
        content = (DATA / f"profiles-4000/{platform % 20}/{cycle:03}.nc").read_bytes()
        old = np.random.default_rng(platform % 20).uniform((-60, -180), (60, 180))
        rng = np.random.default_rng([platform % 20, cycle])
        rng.integers(60, 500)
        noise = rng.normal(0, 2, 2)
        new = np.random.default_rng(platform).uniform((-60, -180), (60, 180))
        for was, now in zip(
            *(np.array(at + noise, "<f8" if cycle % 2 else ">f8").view("V8") for at in (old, new)), strict=True
        ):
            content = content.replace(was.tobytes(), now.tobytes())
        path.write_bytes(content)


def prepare(count: int) -> str:
    name = f"profiles-{count}"
    if not (DATA / name).exists():
        print(f"Writing {DATA / name}", flush=True)
        shutil.rmtree(DATA / "unfinished", ignore_errors=True)
        with multiprocessing.get_context("fork").Pool(CORES) as pool:
            pool.starmap(write_float, [(DATA / "unfinished", platform) for platform in range(count // FILES_A_FLOAT)])
        (DATA / "unfinished").rename(DATA / name)
    return name


def filtered_sum(path: Path) -> tuple[float, int]:
    with netCDF4.Dataset(path) as file:
        file.set_auto_mask(False)
        if file["LATITUDE"][0] <= 0:
            return 0, 0
        values = file["TEMP"][0][file["PRES"][0] < 100]
        return float(values.sum(dtype=np.float64)), len(values)


def with_empty_index(repeat: int) -> None:
    name = prepare(4000)
    sql = FILTERED_MEAN.format(name)
    index = DATA / "index"
    runs = []
    for _ in range(repeat):
        shutil.rmtree(index, ignore_errors=True)
        runs.append(run_beacon(sql, index))
    output, ours, peak_mb = min(runs, key=lambda each: each[1])
    expected = float(output.split()[-1])
    with multiprocessing.get_context("fork").Pool(CORES) as pool:

        def loop() -> float:
            total, count = np.sum(pool.map(filtered_sum, sorted((DATA / name).rglob("*.nc")), 50), 0)
            return float(total / count)

        peers = {"netCDF4": best_seconds(loop, expected, 1)}
    original = beacondb.connect(":memory:", datasets=str(DATA))
    peers["beacondb"] = best_seconds(lambda: first_value(original, sql), expected, 1)
    limit = whole_file_seconds((DATA / name).rglob("*.nc"), repeat)
    add_comparison("archive: 4,000 files, empty index", Timing(ours, peak_mb, ours), peers, limit)


def with_warm_index(count: int, repeat: int) -> None:
    name = prepare(count)
    sql = BOX_AND_MONTH.format(name)
    index = DATA / "index"
    shutil.rmtree(index, ignore_errors=True)
    _, analysis, _ = run_beacon(f"ANALYZE FILES '{name}'", index)
    ours, answer = time_beacon(sql, repeat, index)
    listing = warm_seconds(f"SELECT sum(size) FROM list_datasets('{name}/**/*.nc')", repeat)
    find = min(run("find", DATA / name, "-name", "*.nc", "-printf", "%s\\n")[1] for _ in range(3))
    index_bytes = sum(shard.stat().st_size for shard in index.iterdir())

    database = DATA / "beacondb.db"
    database.unlink(missing_ok=True)
    original = beacondb.connect(str(database), datasets=str(DATA))
    original.execute(f"ANALYZE FILES '{name}'")
    theirs = best_seconds(lambda: first_value(original, sql), answer.total, 1)
    original.close()
    add_comparison(f"archive: {count:,} files, warm index", ours, {"beacondb": theirs}, min(listing, find))
    add_row(f"{count:,}", ms(analysis), f"{index_bytes / count:.0f}")


def main(repeat: int) -> None:
    with_empty_index(repeat)
    counts = (10_000, 100_000)
    for count in counts:
        prepare(count)
    os.sync()
    start_table("The index", "Files", "`ANALYZE FILES`, ms", "Bytes a file")
    for count in counts:
        with_warm_index(count, repeat)
