"""CF time: units, origins, zones and calendars."""

from datetime import datetime, timedelta

import cftime
import numpy as np
import pytest
import xarray

from small_files import var, write_netcdf

REAL_CALENDARS = ["standard", "gregorian", "proleptic_gregorian", "julian"]
MODEL_CALENDARS = ["360_day", "all_leap", "366_day"]
CALENDARS = [*REAL_CALENDARS, "noleap", "365_day", *MODEL_CALENDARS]
SECONDS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


def decode_all(query, variables):
    """Each variable's values as text, from one file that holds them all."""
    write_netcdf(query.root / "a.nc", **{f"t{index}": variable for index, variable in enumerate(variables)})
    columns = ", ".join(f"t{index}::VARCHAR" for index in range(len(variables)))
    rows = query.tuples(f"SELECT {columns} FROM read_netcdf('a.nc') ORDER BY i")
    return [list(column) for column in zip(*rows, strict=True)]


def decode(query, values, units, dtype="f8", **attributes):
    return decode_all(query, [var("i", values, dtype, units=units, **attributes)])[0]


def assert_one_means(query, expected):
    """`expected` maps units to the time that the value 1 stands for."""
    decoded = decode_all(query, [var("i", [1.0], units=units) for units in expected])
    assert {units: text for units, (text,) in zip(expected, decoded, strict=True)} == expected


def as_text(time):
    text = f"{time.year:04}-{time.month:02}-{time.day:02} {time.hour:02}:{time.minute:02}:{time.second:02}"
    return f"{text}.{time.microsecond:06}".rstrip("0") if time.microsecond else text


def test_spellings_of_the_unit(query):
    spellings = {
        "2000-01-08 00:00:00": "week weeks",
        "2000-01-02 00:00:00": "d day days Days DAYS",
        "2000-01-01 01:00:00": "h hr hrs hour hours",
        "2000-01-01 00:01:00": "min mins minute minutes",
        "2000-01-01 00:00:01": "s sec secs second seconds",
        "2000-01-01 00:00:00.001": "ms msec msecs millisec millisecond milliseconds",
        "2000-01-01 00:00:00.000001": "us usec microsec microsecond microseconds",
        "2000-01-01 00:00:00.000000001": "ns nanosecond nanoseconds",
    }
    assert_one_means(
        query, {f"{unit} since 2000-01-01": time for time, units in spellings.items() for unit in units.split()}
    )


def test_spellings_of_since(query):
    spellings = ["days SINCE ", " days  since  ", "days after ", "days from ", "days ref ", "days @ "]
    assert_one_means(query, {f"{spelling}2000-01-01": "2000-01-02 00:00:00" for spelling in spellings})


def test_spellings_of_the_origin(query):
    origins = {
        "1990": "1990-01-02 00:00:00",
        "1990-03": "1990-03-02 00:00:00",
        "1990-3-4": "1990-03-05 00:00:00",
        "19900304": "1990-03-05 00:00:00",
        "1990-03-04 ": "1990-03-05 00:00:00",
        "1990-03-04 05": "1990-03-05 05:00:00",
        "1990-03-04 5:6": "1990-03-05 05:06:00",
        "1990-03-04 5:6:7": "1990-03-05 05:06:07",
        "1990-03-04T05:06:07": "1990-03-05 05:06:07",
        "19900304T050607": "1990-03-05 05:06:07",
        "1990-03-04 05:06:07.25": "1990-03-05 05:06:07.25",
        "1990-03-04 00:00:0.0": "1990-03-05 00:00:00",
    }
    assert_one_means(query, {f"days since {origin}": time for origin, time in origins.items()})


def test_the_zone_of_the_origin_is_taken_to_utc(query):
    zones = {
        "Z": "13:00",
        " Z": "13:00",
        " UTC": "13:00",
        " GMT": "13:00",
        "+00:00": "13:00",
        " 0:00": "13:00",
        "+01:00": "12:00",
        " +1": "12:00",
        " -6:00": "19:00",
        "-06": "19:00",
        " +0530": "07:30",
        "-03:30": "16:30",
        "-00:30": "13:30",
    }
    assert_one_means(
        query, {f"hours since 2000-01-01 12:00:00{zone}": f"2000-01-01 {utc}:00" for zone, utc in zones.items()}
    )


def test_the_type_follows_the_unit_and_the_calendar(query, tmp_path):
    variables = {calendar: var("i", [1], units="days since 2000-01-01", calendar=calendar) for calendar in CALENDARS}
    write_netcdf(tmp_path / "a.nc", fine=var("i", [1], units="nanoseconds since 2000-01-01"), **variables)
    types = query.types("FROM read_netcdf('a.nc')")
    assert types["fine"] == "TIMESTAMP_NS"
    for calendar in CALENDARS:
        assert types[calendar] == ("MODEL_TIMESTAMP" if calendar in MODEL_CALENDARS else "TIMESTAMP")


def test_fractions_round_to_microseconds(query):
    assert decode(query, [1 / 3, -1 / 3, 0.7 / 86400e6, -0.3 / 86400e6], "days since 2000-01-01") == [
        "2000-01-01 08:00:00",
        "1999-12-31 16:00:00",
        "2000-01-01 00:00:00.000001",
        "2000-01-01 00:00:00",
    ]


def test_large_counts_lose_no_precision(query):
    assert decode(query, [1700000000123456789], "nanoseconds since 1970-01-01", "i8") == [
        "2023-11-14 22:13:20.123456789"
    ]
    microseconds = (datetime(2300, 5, 6, 7, 8, 9, 1) - datetime(1, 1, 1)) // timedelta(microseconds=1)
    assert decode(query, [1, microseconds], "microseconds since 0001-01-01", "i8", calendar="proleptic_gregorian") == [
        "0001-01-01 00:00:00.000001",
        "2300-05-06 07:08:09.000001",
    ]
    assert decode(query, [2**24 - 1], "minutes since 1990-01-01", "f4") == ["2021-11-24 20:15:00"]


def test_the_standard_calendar_is_julian_before_the_reform(query):
    assert decode(query, [0, 1], "days since 1582-10-04") == ["1582-10-14 00:00:00", "1582-10-15 00:00:00"]
    assert decode(query, [17067072], "hours since 1-1-1 00:00:0.0") == ["1948-01-01 00:00:00"]
    assert decode(query, [17067072], "hours since 1-1-1", calendar="proleptic_gregorian") == ["1948-01-03 00:00:00"]


def test_calendar_names_ignore_case(query):
    assert decode(query, [59], "days since 2000-01-01", calendar="NoLeap") == ["2000-03-01 00:00:00"]


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
def test_months_are_calendar_months(query, calendar):
    assert decode(query, [-1, 0, 1, 2, 1201], "months since 1960-01-15 06:00", calendar=calendar) == [
        f"{month}-15 06:00:00" for month in ("1959-12", "1960-01", "1960-02", "1960-03", "2060-02")
    ]


@pytest.mark.parametrize("calendar", ["standard", "360_day"])
def test_times_are_masked_and_unpacked_first(query, calendar):
    decoded = decode(query, [3, -9], "days since 2000-01-01", "i2", _FillValue=-9, scale_factor=0.5, calendar=calendar)
    assert decoded == ["2000-01-02 12:00:00", None]
    assert decode(query, [np.nan, 9.969209968386869e36], "days since 2000-01-01", calendar=calendar) == [None, None]


def test_a_time_beyond_any_timestamp_never_wraps_around(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", launch=var("i", [2**62], "i8", units="days since 2000-01-01"))
    result = query.run("SELECT count(launch) AS times FROM read_netcdf('a.nc')", "--format", "csv")
    refused = result.returncode == 1 and "a.nc" in result.stderr and "launch" in result.stderr
    assert refused or result.stdout.split() == ["times", "0"]


@pytest.mark.parametrize("calendar", CALENDARS)
def test_random_times_agree_with_cftime(query, calendar):
    rng = np.random.default_rng(CALENDARS.index(calendar))
    variables, expected = [], []
    for _ in range(40):
        unit = rng.choice(list(SECONDS))
        year, month, day = rng.choice([rng.integers(300, 1582), rng.integers(1583, 2400)]), *rng.integers(1, [13, 29])
        units = f"{unit} since {year}-{month}-{day} {rng.integers(24)}:{rng.integers(60)}:{rng.integers(60)}"
        span = 250 * 365 * 86400 // SECONDS[unit]
        counts = rng.integers(-span, span, 50)
        values = counts + rng.integers(8, size=50) / 8 if rng.random() < 0.5 else counts
        times = cftime.num2date(values, units, calendar)
        if calendar in REAL_CALENDARS:
            times = [time.change_calendar("proleptic_gregorian") for time in times]
        variables.append(var("i", values, units=units, calendar=calendar))
        expected.append([as_text(time) for time in times])
    for variable, decoded, times in zip(variables, decode_all(query, variables), expected, strict=True):
        assert decoded == times, variable.attributes


def test_times_written_by_xarray(query, tmp_path):
    times = np.array(["1999-12-31T23:59:59.5", "NaT", "2024-02-29T12:00"], "datetime64[ns]")
    xarray.Dataset({"t": ("i", times)}).to_netcdf(tmp_path / "a.nc", encoding={"t": {"dtype": "i8", "_FillValue": -1}})
    decoded = query.column("SELECT t::VARCHAR FROM read_netcdf('a.nc') ORDER BY i")
    assert decoded == ["1999-12-31 23:59:59.5", None, "2024-02-29 12:00:00"]


def test_bounds_inherit_units_and_calendar(query, tmp_path):
    time = var("time", [45.0], units="days since 2000-01-01", calendar="noleap", bounds="edges")
    write_netcdf(tmp_path / "a.nc", time=time, edges=var("time nv", [[31.0, 59.0]]))
    edges = query.column("SELECT edges::VARCHAR FROM read_netcdf('a.nc', ['time', 'nv']) ORDER BY nv")
    assert edges == ["2000-02-01 00:00:00", "2000-03-01 00:00:00"]


@pytest.mark.parametrize(
    "attributes",
    [
        {"units": "days since launch"},
        {"units": "furlongs since 2000-01-01"},
        {"units": "days since 2000-13-01"},
        {"units": "days since 2001-02-29"},
        {"units": "days since 2000-01-01 00:00:00 Mars"},
        {"units": "days since 2000-01-01", "calendar": "lunar"},
    ],
    ids=lambda attributes: " ".join(attributes.values()),
)
def test_undecodable_units_leave_a_number_and_a_notice(query, tmp_path, attributes):
    write_netcdf(tmp_path / "a.nc", elapsed=var("i", [1.5], **attributes))
    sql = "SELECT elapsed FROM read_netcdf('a.nc')"
    assert query.column(sql) == [1.5]
    (notice,) = query.notices(sql)
    assert "elapsed" in notice


def test_a_duration_is_a_number_without_a_notice(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", age=var("i", [1.5], units="days"))
    result = query.succeed("SELECT age FROM read_netcdf('a.nc')", "--format", "csv")
    assert (result.stdout.split(), result.stderr) == (["age", "1.5"], "")


def test_each_file_has_its_own_origin_and_calendar(query, tmp_path):
    write_netcdf(tmp_path / "a.nc", t=var("i", [59], "i4", units="days since 2000-01-01"))
    write_netcdf(tmp_path / "b.nc", t=var("i", [59], "f4", units="days since 2004-01-01", calendar="noleap"))
    write_netcdf(tmp_path / "c.nc", t=var("i", [59], "i8", units="nanoseconds since 2010-01-01"))
    assert query.column("SELECT t::VARCHAR FROM read_netcdf('*.nc') ORDER BY t") == [
        "2000-02-29 00:00:00",
        "2004-03-01 00:00:00",
        "2010-01-01 00:00:00.000000059",
    ]


def write_model_year(path, calendar):
    time = var("time", np.arange(360), units="days since 2000-01-01", calendar=calendar)
    write_netcdf(path, time=time, day=var("time", np.arange(360), "i4", chunks=(10,)))


def test_dates_of_a_360_day_year_work_in_sql(query, tmp_path):
    write_model_year(tmp_path / "a.nc", "360_day")
    expected = {
        "SELECT time FROM t WHERE day = 59": [("2000-02-30 00:00:00",)],
        "SELECT day FROM t WHERE time = '2000-02-30'": [(59,)],
        "SELECT day FROM t WHERE time > '2000-02-28 12:00' AND time < '2000-03-01' ORDER BY 1": [(58,), (59,)],
        "SELECT day FROM t ORDER BY time DESC LIMIT 1": [(359,)],
        "SELECT min(time), max(time) FROM t": [("2000-01-01 00:00:00", "2000-12-30 00:00:00")],
        "SELECT year(time), month(time), day(time), extract(day FROM time) FROM t WHERE day = 59": [(2000, 2, 30, 30)],
        "SELECT date_trunc('month', time), count(*) FROM t WHERE month(time) IN (2, 3) GROUP BY 1 ORDER BY 1": [
            ("2000-02-01 00:00:00", 30),
            ("2000-03-01 00:00:00", 30),
        ],
    }
    answers = query.each(["CREATE VIEW t AS FROM read_netcdf('a.nc')", *expected])[1:]
    assert dict(zip(expected, answers, strict=True)) == expected


def test_model_and_real_calendars_do_not_mix(query, tmp_path):
    write_model_year(tmp_path / "model.nc", "360_day")
    write_model_year(tmp_path / "real.nc", "standard")
    message = query.error("SELECT max(time) FROM read_netcdf('*.nc')")
    assert "model.nc" in message
    assert "real.nc" in message
    assert query.value("SELECT count(day) FROM read_netcdf('*.nc')") == 720
