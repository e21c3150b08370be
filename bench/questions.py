"""What the benchmark asks of a grid `sst(time, lat, lon)`, and the SQL that asks it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import ArrayLike

BOX_MONTH = (date(2000, 6, 1), date(2000, 7, 1))
BOX_LAT = (20, 60)
BOX_LON = (-80, 0)
# At any resolution, the first cell to the north-east of this point.
POINT = (30.0, -40.0)
HOTTEST = 10

IN_MONTH = f"time >= '{BOX_MONTH[0]}' AND time < '{BOX_MONTH[1]}'"
IN_REGION = f"lat BETWEEN {BOX_LAT[0]} AND {BOX_LAT[1]} AND lon BETWEEN {BOX_LON[0]} AND {BOX_LON[1]}"
MEAN_MAP = "SELECT lat, lon, avg(sst) AS mean FROM {source} GROUP BY lat, lon"
CLIMATOLOGY = "SELECT date_part('month', time) AS m, lat, lon, avg(sst) AS mean FROM {source} GROUP BY 1, 2, 3"
WEIGHT = "cos(radians(lat))"


def summarised(sql: str) -> str:
    """Peers leave millions of groups in memory, so SQL is not made to print them either."""
    return f"SELECT count(mean), sum(mean) FROM ({sql})"


# {source} is the reader's call. The answer is in the last column.
SQL = {
    "mean": "SELECT avg(sst) FROM {source}",
    "box rows": f"SELECT time, lat, lon, sst FROM {{source}} WHERE {IN_MONTH} AND {IN_REGION}",
    "box mean": f"SELECT avg(sst) FROM {{source}} WHERE {IN_MONTH} AND {IN_REGION}",
    "point series": "SELECT time, sst FROM {source} WHERE lat = {lat} AND lon = {lon}",
    "raster mean": "SELECT avg(band_1) FROM {source}",
    "raster box mean": "SELECT avg(band_1) FROM {source} WHERE " + IN_REGION.replace("lat", "y").replace("lon", "x"),
    "time series": "SELECT time, avg(sst) FROM {source} GROUP BY time",
    "zonal mean": "SELECT lat, avg(sst) FROM {source} GROUP BY lat",
    "mean map": summarised(MEAN_MAP),
    "mean map as CSV": MEAN_MAP,
    "climatology": summarised(CLIMATOLOGY),
    "weighted mean": f"SELECT sum(sst * {WEIGHT}) / sum({WEIGHT}) FROM {{source}} WHERE sst IS NOT NULL",
    "anomaly": f"""WITH normal AS ({CLIMATOLOGY})
        SELECT time, avg(abs(sst - mean)) FROM {{source}} AS grid
        JOIN normal ON date_part('month', time) = m AND grid.lat = normal.lat AND grid.lon = normal.lon
        GROUP BY time""",
    "hottest": f"SELECT time, lat, lon, sst FROM {{source}} ORDER BY sst DESC NULLS LAST LIMIT {HOTTEST}",
}


@dataclass(frozen=True)
class Answer:
    """The number and the sum of the values in a result."""

    count: int
    total: float

    @staticmethod
    def of(values: ArrayLike) -> "Answer":
        numbers = np.asarray(values, np.float64)
        return Answer(int(np.count_nonzero(~np.isnan(numbers))), float(np.nansum(numbers)))

    @staticmethod
    def of_sql(sql: str, column: Callable[[int], ArrayLike]) -> "Answer":
        if sql.startswith(summarised("")[:-1]):
            return Answer(int(Answer.of(column(0)).total), Answer.of(column(1)).total)
        return Answer.of(column(-1))

    def __add__(self, other: "Answer") -> "Answer":
        return Answer(self.count + other.count, self.total + other.total)

    def agrees_with(self, other: "Answer") -> bool:
        """To the precision of peers that work in float32."""
        return self.count == other.count and math.isclose(
            self.total, other.total, rel_tol=1e-5, abs_tol=1e-4 * self.count
        )
