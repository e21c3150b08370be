"""The Climate Data Operators. It is a command, so its start-up is in every figure."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import netCDF4
import numpy as np

from bench.numpy_answers import CORES
from bench.questions import BOX_LAT, BOX_LON, BOX_MONTH, Answer
from bench.suites import Suite

CDO = Path(__file__).resolve().parents[2] / ".env/cdo/bin/cdo"
BOX = f"-sellonlatbox,{BOX_LON[0]},{BOX_LON[1]},{BOX_LAT[0]},{BOX_LAT[1]}"
IN_MONTH = f"-select,year={BOX_MONTH[0].year},month={BOX_MONTH[0].month}"
ALL = "-select,name=sst"
# A mean of the fields' means is the mean of all, because every month has the same land.
OPERATORS = {
    "mean": f"-timmean -fldmean,weights=false {ALL}",
    "box rows": f"{BOX} {IN_MONTH}",
    "box mean": f"-fldmean,weights=false {BOX} {IN_MONTH}",
    "time series": f"-fldmean,weights=false {ALL}",
    "zonal mean": f"-timmean -zonmean {ALL}",
    "mean map": f"-timmean {ALL}",
    "climatology": f"-ymonmean {ALL}",
    "weighted mean": f"-timmean -fldmean {ALL}",
}


def prepare(suite: Suite, question: str) -> Callable[[], Answer] | None:
    if question not in OPERATORS:
        return None

    def answer() -> Answer:
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder) / "out.nc"
            options = f"-s -P {CORES} -f nc2 -b F32 {OPERATORS[question]}".split()
            subprocess.run([CDO, *options, *suite.files, output], check=True, capture_output=True)
            with netCDF4.Dataset(output) as file:
                return Answer.of(np.ma.filled(file["sst"][:], np.nan))

    return answer
