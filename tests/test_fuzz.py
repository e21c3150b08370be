"""A short, seeded pass of each fuzz target. `./dev fuzz` does the long ones."""

import os
import shutil
import subprocess

import deltalake
import h5py
import numpy as np
import pyarrow as pa
import pytest

from beacon_cli import BINARY, PROJECT_ROOT
from tools.fuzz_seeds import write_seeds

ROUNDS = 150


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    made, corpus = tmp_path_factory.mktemp("made"), tmp_path_factory.mktemp("corpus")
    shutil.copytree(PROJECT_ROOT / "examples", made, dirs_exist_ok=True, ignore=shutil.ignore_patterns("sst_2024-0*"))
    with h5py.File(made / "old.h5", "w", libver="earliest") as file:
        file.create_dataset("g/v", data=np.arange(40.0).reshape(5, 8), chunks=(2, 3), compression="gzip").attrs["a"] = (
            "b"
        )
    deltalake.write_deltalake(made / "delta", pa.table({"a": [1, 2], "b": ["x", None]}), partition_by=["b"])
    (made / "odv.txt").write_text("Cruise\tStation\tType\tLongitude\tLatitude\tDepth [m]\tQF\nc\t1\tB\t1.5\t2\t10\t0\n")
    write_seeds(made, corpus)
    return corpus


# test_atlas, test_bbf, test_icechunk and test_iceberg damage their own files.
@pytest.mark.parametrize("target", ["netcdf", "hdf5", "zarr", "delta", "odv", "units", "statements", "json"])
def test_changed_inputs_are_read_or_refused(corpus, target):
    seeds = sorted((corpus / target).iterdir())[:20]
    assert seeds
    command = [BINARY.parent / "fuzz/seeded_fuzz", str(ROUNDS), *seeds]
    result = subprocess.run(
        command, env=os.environ | {"BEACON_FUZZ_TARGET": target}, capture_output=True, timeout=300, check=False
    )
    assert result.returncode == 0, (result.stdout.splitlines()[-1], result.stderr)
