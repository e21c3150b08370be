"""The workbench, in Chromium."""

import io
import re
import shutil
import subprocess
import sys
import zipfile

import geopandas
import h5py
import pandas as pd
import pytest
import xarray as xr
from playwright.sync_api import expect

from beacon_cli import PROJECT_ROOT
from servers import ENDLESS, FAILS_LATE, wait_until
from small_files import var, write_netcdf
from tools.server_process import ADMIN

COLOURED_PIXELS = """canvas => {
  const data = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  return data.filter((red, i) => i % 4 === 0 && data[i + 3] > 0 && Math.abs(red - data[i + 2]) > 40).length;
}"""


@pytest.fixture
def public(query, serve):
    shutil.copytree(PROJECT_ROOT / "examples", query.root, dirs_exist_ok=True)
    return serve("--public")


def expect_picture(bench, label, pixels=200):
    picture = bench.page.get_by_role("img", name=label, exact=True)
    expect(picture).to_be_visible()
    wait_until(lambda: picture.locator("canvas").evaluate(COLOURED_PIXELS) > pixels)


def running(server):
    return server.get("/api/admin/queries")


def test_from_an_empty_page_through_a_map_to_each_download(visit, public, tmp_path):
    bench = visit(public.url)
    expect(bench.panel).to_contain_text("Start with the archive")
    bench.choose("sst")
    expect(bench.panel).to_contain_text("time (1) × lat (36) × lon (72)")  # noqa: RUF001
    bench.press("Show a map")
    expect(bench.status).to_contain_text("2,592 rows")
    expect_picture(bench, "Map: sst (kelvin) by place", 100_000)

    expected = xr.load_dataset(PROJECT_ROOT / "examples/sst/2024/sst_2024-01.nc")["sst"].isel(time=0, drop=True)
    xr.testing.assert_allclose(
        xr.load_dataset(bench.download("NetCDF on (lat, lon)"), engine="netcdf4")["sst"], expected
    )

    def read_zarr(path):
        zipfile.ZipFile(path).extractall(tmp_path / "store")
        return xr.open_zarr(tmp_path / "store", consolidated=False)

    readers = {"CSV": pd.read_csv, "JSON": pd.read_json, "Parquet": pd.read_parquet, "Arrow": pd.read_feather}
    readers |= {"GeoParquet": geopandas.read_parquet, "Zarr": read_zarr}
    readers |= dict.fromkeys(["NetCDF", "HDF5"], lambda path: xr.load_dataset(path, engine="netcdf4"))
    for label, read in readers.items():
        assert float(read(bench.download(label))["sst"].mean()) == pytest.approx(float(expected.mean())), label
    assert h5py.is_hdf5(bench.download("HDF5"))
    assert b"sst [kelvin]" in zipfile.ZipFile(bench.download("ODV")).read("output.txt")


def test_pictures_follow_the_columns(visit, public):
    bench = visit(public.url)
    bench.choose("profiles")
    bench.press("Show a map")
    expect_picture(bench, "Map: TEMP (degree_Celsius) by place")
    bench.press("Profile")
    expect_picture(bench, "Profile: PRES (decibar) by TEMP (degree_Celsius)")
    bench.press("Histogram")
    expect_picture(bench, "Histogram: Rows by TEMP (degree_Celsius)")
    bench.run("SELECT time, avg(sst) AS mean FROM read_netcdf('sst/') GROUP BY time")
    expect_picture(bench, "Time series: mean (kelvin) by time (UTC)")
    bench.run("SELECT time, avg(tas - 273.15) AS tas FROM 'model/tas_360day.nc' GROUP BY time")
    expect_picture(bench, "Time series: tas by time (model years)")


def test_a_long_result_scrolls_and_a_longer_one_is_cut_short(visit, public):
    # With that header the server compresses, as it does for another machine.
    bench = visit(public.url, extra_http_headers={"x-forwarded-for": "192.0.2.1"})
    bench.run("SELECT range AS n, 'row ' || range AS label FROM range(100000)")
    expect(bench.status).to_contain_text("100,000 rows")
    table = bench.page.get_by_role("table", name="Result")
    table.evaluate("table => table.scrollTo(0, 1e9)")
    expect(table).to_contain_text("row 99999")
    assert table.get_by_role("row").count() < 100
    bench.run("FROM range(10_000_000_000)")
    expect(bench.status).to_contain_text("Cut short: only the first 500,000 rows")
    wait_until(lambda: not running(public))


def test_values_are_shown_as_they_are(visit, public):
    cells = {"0.1::FLOAT": "0.1", "-0.05": "-0.05", "9007199254740993": "9007199254740993", "NULL": "NULL"}
    cells |= {
        "'1969-12-31 23:59:59.000000001'::TIMESTAMP_NS": "1969-12-31 23:59:59.000000001",
        "DATE '2024-02-29'": "2024-02-29",
    }
    cells |= {"[1.5, NULL]": "[1.5, NULL]", "{a: TIME '01:02:03'}": "{a: 01:02:03}", "INTERVAL 2 DAY": "2 days"}
    bench = visit(public.url)
    bench.run("SELECT " + ", ".join(f"{cell} AS c{i}" for i, cell in enumerate(cells)))
    expect(bench.page.get_by_role("cell")).to_have_text(list(cells.values()))


def test_errors_and_notices(visit, public):
    bench = visit(public.url)
    bench.run(f"SELECT 1,\n  {'1 + ' * 60} nope + {'1 + ' * 60} 1")
    expect(bench.alert).to_contain_text('"nope"')
    expect(bench.page.locator(".cm-lintRange-error")).to_have_text("nope")
    for n in range(
        8
    ):  # The browser drops what it has not passed on, so the transfer breaks at another place each time.
        sql = FAILS_LATE.replace("30_000_000", "400_000").replace("bad row", f"bad row {n}")
        bench.run(sql.replace("AS n", "AS n, repeat('x', 300) AS wide"))
        expect(bench.alert).to_contain_text(f"bad row {n}")
        expect(bench.page.get_by_role("table")).to_have_count(0)
    bench.run("SELECT TEMP FROM read_netcdf('profiles/', nearest => {'lat': 0, 'lon': 0})")
    expect(bench.page.get_by_label("Notices")).to_contain_text("km away")


def test_a_query_is_cancelled_by_its_user_or_by_the_admin(visit, public):
    bench, admin = visit(public.url), visit(public.url)
    bench.run(ENDLESS)
    expect(bench.page.get_by_role("progressbar")).to_be_visible()
    wait_until(lambda: running(public))
    bench.press("Cancel")
    expect(bench.status).to_contain_text("Cancelled")
    wait_until(lambda: not running(public))

    admin.sign_in()
    admin.tab("Admin")
    admin.tab("Running queries")
    bench.editor.press("Control+Enter")
    admin.press("Cancel", admin.page.get_by_role("row").filter(has_text=ENDLESS))
    expect(bench.alert).to_contain_text("cancelled")


def test_a_user_sees_only_what_the_admin_grants(visit, query, serve):
    shutil.copytree(PROJECT_ROOT / "examples", query.root, dirs_exist_ok=True)
    server = serve()
    bench, admin = visit(server.url), visit(server.url)
    expect(bench.page.get_by_role("complementary")).to_contain_text("Sign in to see more")
    bench.press("Sign in")
    bench.fill(Name="ada", Password="wrong")
    bench.page.keyboard.press("Enter")
    expect(bench.alert).to_be_visible()
    bench.press("Close")

    role, login = 'o"; DROP USER ada; --', ("ada", "it's pässword")
    admin.sign_in()
    admin.tab("Admin")
    admin.tab("External tables")
    admin.fill(Table_name="Sea", **{"Folder, pattern or URL": "sst/"})
    admin.press("Add the table")
    expect(admin.page.get_by_role("rowheader")).to_have_text("Sea")
    admin.tab("Roles and grants")
    admin.fill(Role_name=role)
    admin.press("Add the role")
    for scope, target in {"path": "profiles/**", "table": "Sea"}.items():
        admin.page.get_by_label("Scope").select_option(scope)
        admin.fill(Path_or_table=target)
        admin.press("Add the rule")
        expect(admin.page.get_by_label("Path or table")).to_be_empty()
    admin.tab("Users")
    admin.fill(User_name=login[0], Password=login[1])
    admin.press("Add the user")
    admin.press(
        "Add the role", admin.page.get_by_role("row").filter(has=admin.page.get_by_role("rowheader", name="ada"))
    )
    expect(admin.page.locator(".chip")).to_contain_text(role.lower())

    bench.sign_in(login)
    expect(bench.page.locator(".item span")).to_have_text(["Sea", "profiles"])
    expect(bench.page.get_by_role("tab", name="Admin")).to_have_count(0)
    bench.run("FROM 'model/tas_360day.nc'")
    expect(bench.alert).to_contain_text("may not read")
    bench.run("SELECT count(*) FROM Sea")
    expect(bench.page.get_by_role("cell")).to_have_text("31104")
    admin.tab("Roles and grants")
    admin.page.get_by_role("button", name=re.compile("Revoke .*sea", re.IGNORECASE)).click()
    expect(admin.page.locator(".chip")).to_have_count(1)
    bench.press("Run")
    expect(bench.alert).to_contain_text("may not read")
    server("ALTER USER ada WITH PASSWORD 'another'")
    bench.press("Run")
    expect(bench.page.get_by_role("dialog")).to_contain_text("Your sign-in has ended")


def test_markup_in_a_file_stays_text(visit, query, serve):
    markup = "<img src=x onerror=\"document.title='run'\">"
    values = var("lat lon", [[1.0, 2], [3, 4]], units=markup, long_name=markup)
    variables = {"v" + markup: values, "lat": var("lat", [0.0, 1]), "lon": var("lon", [0.0, 1])}
    write_netcdf(query.root / markup / f"{markup}.nc", {"title": f"<script>{markup}</script>"}, **variables)
    bench = visit(serve("--public").url)
    bench.choose(markup)
    bench.choose(f"{markup}/{markup}.nc")
    expect(bench.panel.get_by_role("heading", level=2)).to_have_text(f"{markup}/{markup}.nc")
    expect(bench.panel).to_contain_text(f"<script>{markup}</script>")
    bench.press("Show a map")
    expect(bench.page.locator("figcaption")).to_contain_text(f"v{markup} ({markup})")
    for tab in ("Histogram", "Table", "Share", "History", "About"):
        (bench.press if tab == "Histogram" else bench.tab)(tab)
        assert bench.page.locator("img").count() == 1
    assert bench.page.title() == "Beacon"


def test_a_link_and_the_snippets_carry_the_query(visit, public):
    sql = "SELECT 'it''s $(a) \"b\" \\' AS text,\n 1 + 1 AS n"
    bench = visit(public.url)
    bench.run(sql)
    bench.tab("Share")
    link, python, curl = (
        bench.page.get_by_label(title, exact=True).text_content() for title in ("Link", "Python", "curl")
    )
    expected = 'it\'s $(a) "b" \\'
    answer = subprocess.run(["bash", "-c", curl], capture_output=True, check=True).stdout
    assert pd.read_csv(io.BytesIO(answer)).values.tolist() == [[expected, 2]]
    assert (
        subprocess.check_output([sys.executable, "-c", f"{python}\nprint(frame.text[0])"], text=True) == expected + "\n"
    )

    other = visit("about:blank")
    bodies = []
    other.page.on("request", lambda request: bodies.append(request.post_data or ""))
    other.page.goto(link)
    expect(other.status).to_contain_text("came from a link")
    expect(other.page.get_by_title("sst", exact=True)).to_be_visible()
    assert not any("AS text" in body for body in bodies)
    other.press("Run")
    expect(other.page.get_by_role("cell")).to_have_text([expected, "2"])


def test_completion_history_plan_and_theme_by_keyboard(visit, public):
    public("CREATE EXTERNAL TABLE sea STORED AS NETCDF LOCATION 'sst/'")
    bench = visit(public.url, color_scheme="dark")
    expect(bench.page.locator("html")).to_have_attribute("data-theme", "dark")
    keys = bench.page.keyboard
    bench.page.get_by_role("searchbox").focus()
    keys.press("ArrowDown")
    keys.press("Enter")
    expect(bench.panel.get_by_role("heading", level=2)).to_have_text("sea")
    for typed, offered in {
        "FROM se": "sea",
        "SELECT weighted_a": "weighted_avg",
        "FROM read_netcdf('profiles/') WHERE PLATF": "PLATFORM_NUMBER",
        "FROM 'sst/2": "2024/",
    }.items():
        bench.write(typed[:-1])
        keys.type(typed[-1])
        expect(bench.page.locator(".cm-completionLabel").get_by_text(offered, exact=True)).to_be_visible()

    sql = "SELECT avg(sst) FROM sea WHERE time < '2024-02-01'"
    for statement in ("SELECT 'a password'", sql):
        bench.write(statement)
        keys.press("Control+Enter")
    bench.tab("Picture")
    keys.press("ArrowRight")
    bench.press("Run, and count what is skipped")
    expect(bench.panel).to_contain_text("Files: 1 read, 11 skipped")
    bench.page.reload()
    bench.tab("History")
    expect(bench.page.locator(".history pre")).to_have_text([sql])


def test_keystrokes_survive_a_slow_page(visit, public):
    bench = visit(public.url)
    bench.page.context.new_cdp_session(bench.page).send("Emulation.setCPUThrottlingRate", {"rate": 4})
    for n in range(15):
        bench.write(f"SELECT {n}")
        bench.page.keyboard.press("Control+Enter")
        expect(bench.page.get_by_role("cell")).to_have_text(str(n))
        expect(bench.editor).to_have_text(f"SELECT {n}")


def test_the_page_under_a_base_path(visit, serve):
    server = serve("--public", BEACON_BASE_PATH="/data")
    bench = visit(server.url)
    bench.run("SELECT 42")
    expect(bench.page.get_by_role("cell")).to_have_text("42")


def test_the_routes_of_the_page_guard_themselves(public):
    page = public.request("GET", "/", login=None, headers={"sec-fetch-site": "cross-site"})
    assert (page.status, "default-src 'none'" in page.headers["content-security-policy"]) == (200, True)
    assert public.request("GET", "/assets/../../beacon", login=None).status == 404
    assert public.request("GET", "/api/admin/queries", login=public.user("ada")).status == 403
    token = {"authorization": "Bearer " + public.request("POST", "/api/login", b"", login=ADMIN).json()["token"]}
    assert public.request("GET", "/api/admin/check", login=None, headers=token).status == 200
    assert public.request("POST", "/api/login", b"", login=None, headers=token).status == 401
