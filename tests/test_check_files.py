import numpy as np

from small_files import var, write_netcdf


def write(path, day, units="K", dtype="f4", lat=(0.0, 1), calendar="noleap", name="v", **more):
    days = np.atleast_1d(day)
    time = var("time", days, "f8", units="days since 2000-01-01", calendar=calendar)
    values = var("time lat", np.ones((len(days), len(lat))), dtype, chunks=(1, len(lat)), units=units)
    write_netcdf(path, time=time, lat=var("lat", lat), **{name: values}, **more)


def test_each_fault_is_one_row(query):
    faults = {
        52: {"units": "degC"},
        53: {"units": "kelvin"},
        54: {"dtype": "f8"},
        55: {"lat": (0.0, 2)},
        56: {"extra": var("z", [1])},
    }
    for day in set(range(50, 70)) - {62, 63}:
        write(query.root / f"a/{day}.nc", day, **faults.get(day, {}))
    write(query.root / "a/again.nc", 65)
    write(query.root / "a/backwards.nc", [71, 70])
    write(query.root / "a/model.nc", 72, calendar="julian")
    write(query.root / "a/other.nc", 50, name="w")
    (query.root / "a/cut.nc").write_bytes((query.root / "a/50.nc").read_bytes()[:300])
    rows = query.tuples("FROM check_files('a')")
    assert [row[:3] for row in rows] == [
        ("a/52.nc", "units", "v"),
        ("a/54.nc", "type", "v"),
        ("a/55.nc", "grid", "lat"),
        ("a/56.nc", "off_grid", "extra"),
        ("a/64.nc", "time_gap", "v"),
        ("a/again.nc", "time_overlap", "v"),
        ("a/backwards.nc", "time_order", "time"),
        ("a/cut.nc", "unreadable", None),
        ("a/model.nc", "calendar", "time"),
        ("a/other.nc", "missing", "v"),
    ]
    assert rows[0][3] == "'degC', but 'K' in a/50.nc"
    assert rows[4][3] == "nothing between 2000-03-03 00:00:00 and 2000-03-06 00:00:00; the usual step is 1 d"


def test_months_variables_apart_and_tiles_are_no_faults(query):
    for name in "vw":
        for month, day in enumerate([15, 45, 74, 105]):
            write(query.root / f"apart/{name}{month}.nc", day, name=name)
    for tile in range(5):
        write(query.root / f"tiles/{tile}.nc", [0, 1], lat=(tile, tile + 0.5))
    assert query.tuples("FROM check_files('apart') UNION ALL FROM check_files('tiles')") == []


def test_damaged_data_is_found_on_request(query):
    path = query.root / "a.nc"
    write_netcdf(path, v=var("x", np.random.default_rng(0).random(10000), chunks=(10000,)))
    path.write_bytes(path.read_bytes()[:-2000] + bytes(2000))
    assert query.tuples("FROM check_files('a.nc')") == []
    assert query.tuples("SELECT problem, variable FROM check_files('a.nc', read_data => true)") == [("unreadable", "v")]
