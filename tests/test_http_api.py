"""The HTTP API: queries in SQL and JSON, outputs, the catalog and uploads."""

import http.client
import io
import json
import shutil
import uuid
import zipfile
from datetime import datetime

import geopandas
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xarray as xr

from beacon_cli import PROJECT_ROOT
from servers import FAILS_LATE, wait_until

CASTS = """CREATE TABLE default AS SELECT range::INT AS id, (range / 10)::FLOAT AS temp, range % 3 AS depth,
    TIMESTAMP '2024-01-01' + to_hours(range) AS time, range::DOUBLE AS lon, 1.0::DOUBLE AS lat,
    if(range = 4, NULL, 'it''s ' || range % 2) AS "odd ""name" FROM range(6)"""


@pytest.fixture
def server(serve, tmp_path):
    shutil.copytree(PROJECT_ROOT / "examples/sst", tmp_path / "sst")
    server = serve()
    server(CASTS)
    return server


def test_a_result_is_an_arrow_stream_with_a_record(server):
    answer = server.post("SELECT count(sst) AS n FROM 'sst/2024/*-01.nc'")
    assert answer.headers["content-type"] == "application/vnd.apache.arrow.stream"
    expected = int(xr.open_dataset(PROJECT_ROOT / "examples/sst/2024/sst_2024-01.nc").sst.count())
    assert answer.table().to_pylist() == [{"n": expected}]
    path = f"/api/query/metrics/{uuid.UUID(answer.headers['x-beacon-query-id'])}"
    record = server.get(path)
    assert (record["result_num_rows"], record["file_paths"]) == (1, ["sst/2024/sst_2024-01.nc"])
    assert record["input_bytes"] > 0
    assert server.request("GET", path, login=server.user("ada")).status == 404
    assert server.request("GET", "/api/query/metrics/x").status == 400
    assert server.post("SELECT id FROM default LIMIT 0").table().schema == pa.schema({"id": pa.int32()})


def test_a_result_for_another_machine_is_compressed(server):
    body = {"sql": "SELECT 7 AS n FROM range(100000)"}
    far = server.request("POST", "/api/query", body, headers={"x-forwarded-for": "192.0.2.1"})
    assert far.table() == server.post(body).table()
    assert len(far.body) < 10_000


SQUARE = [[0.5, 0], [4.5, 0], [4.5, 2], [0.5, 2], [0.5, 0]]
HOLE = [[1.5, 0.5], [3, 0.5], [3, 1.5], [1.5, 1.5], [1.5, 0.5]]
POSITION = {"longitude_column": "lon", "latitude_column": "lat"}
FILTERS = [
    ({"column": "temp", "eq": 0.1}, [1]),
    ({"column": "temp", "eq": float(np.float32(0.3))}, [3]),
    ({"for_query_parameter": "temp", "min": 0.1, "max": 0.3}, [1, 2, 3]),
    ({"column": "id", "gt": 1, "lt": 3.5, "gt_eq": None}, [2, 3]),
    ({"column": "id", "low": -1e300, "high": 0}, [0]),
    ({"column": "id", "not_equal": 0, "lt": 2}, [1]),
    ({"column": "time", "gt_eq": "2024-01-01T04:00:00.000000"}, [4, 5]),
    ({"column": "time", "eq": "2024-01-01T04:00:00+02:00"}, [2]),
    ({"column": "time", "eq": "2024-01-01T04:00:00Z"}, [4]),
    ({"column": 'odd "name', "eq": "it's 1"}, [1, 3, 5]),
    ({"column": 'odd "name', "eq": "x' OR ''='"}, []),
    ({"is_null": {"column": 'odd "name'}}, [4]),
    (
        {
            "and": [
                {"skip_missing": {"column": 'odd "name'}},
                {"or": [{"column": "id", "eq": 4}, {"column": "id", "eq": 5}]},
            ]
        },
        [5],
    ),
    (POSITION | {"geometry": {"type": "Polygon", "coordinates": [SQUARE]}}, [1, 2, 3, 4]),
    (POSITION | {"geometry": {"type": "MultiPolygon", "coordinates": [[SQUARE, HOLE]]}}, [1, 4]),
]


def test_filters(server):
    for condition, ids in FILTERS:
        assert server({"select": ["id"], "filter": condition, "sort_by": [{"Asc": "id"}]}) == [(id,) for id in ids]


def test_a_json_query_selects_filters_sorts_and_pages(server):
    rounded = {"function": "round", "args": [{"column": "temp"}, {"value": 0.0}], "alias": "temp"}
    select = [{"column_name": "id", "alias": "n"}, rounded, {"value": 2, "alias": "two"}]
    query = {"select": select, "filters": [{"column": "temp", "eq": 0}], "sort_by": [{"Desc": "n"}], "distinct": None}
    table = server.post(query | {"offset": 1, "limit": 2}).table()
    assert table.to_pydict() == {"n": [3, 2], "temp": [0, 0], "two": [2, 2]}
    assert table["two"].type == pa.float64()
    distinct = {"on": ["depth"], "select": ["depth", "id"]}
    for wrapped in (distinct, {"distinct": distinct}):
        query = {"query_parameters": ["depth", "id"], "distinct": wrapped, "sort_by": [{"Desc": "id"}]}
        assert server(query) == [(2, 5), (1, 4), (0, 3)]
    query = {"from": {"netcdf": {"paths": ["sst/**/*.nc"]}}, "select": [{"function": "max", "args": ["time"]}]}
    assert server.value(query) == datetime(2024, 12, 15)


def test_a_bad_request_names_its_fault(server):
    for body, message in [
        ({"selct": ["id"]}, "cannot have 'selct'"),
        ({"sql": "SELECT 1", "limit": 1}, "cannot have 'limit'"),
        ({"filter": {"column": "id", "ge": 1}}, "cannot have 'ge'"),
        ({"filter": {"column": "id"}}, "nothing to compare"),
        ({"filter": {"column": "id", "min": 1, "gt_eq": 2}}, "two names"),
        ({"limit": -1}, "whole number"),
        ({"from": {"excel": {"paths": ["a"]}}}, "no format 'excel'"),
        ({"select": [{"function": "1; DROP TABLE default; --", "args": []}]}, "does not exist"),
        ({"sql": "SELECT 1", "output": {"format": "xml"}}, "no output format"),
        ({"sql": "SELECT nope"}, "nope"),
        ({"sql": " "}, "no statement"),
        ({"sql": "BEGIN; DELETE FROM default"}, "one request"),
    ]:
        assert message in server.error(body)
    for text, message in [(b"{", "not valid JSON"), (b"[" * 100_000, "nested"), (b'{"sql":"a","sql":"b"}', "twice")]:
        assert message in server.request("POST", "/api/query", text).json()
    assert server.value("SELECT count(*) FROM default") == 6
    assert server.request("GET", "/api/query").status == 405
    assert server.request("POST", "/api/nothing", b"x").status == 404


def test_every_output_format_for_a_user_who_cannot_write(server, tmp_path):
    login = server.user("ada", "GRANT SELECT")
    expected = server.post("SELECT id, temp, lon, lat FROM default").table().to_pandas()

    def fetch(name, content_type, ending):
        answer = server.post({"select": list(expected), "output": {"format": name}}, login)
        assert (answer.status, answer.headers["content-type"]) == (200, content_type), answer.body
        assert answer.headers["content-disposition"] == f'attachment; filename="output.{ending}"'
        (tmp_path / "output").write_bytes(answer.body)
        return tmp_path / "output"

    frames = [
        pd.read_csv(fetch("csv", "text/csv", "csv")),
        pd.read_json(fetch("json", "application/json", "json")),
        pd.read_feather(fetch("ipc", "application/vnd.apache.arrow.file", "arrow")),
        pq.read_table(fetch("parquet", "application/vnd.apache.parquet", "parquet")).to_pandas(),
    ]
    for name in ("netcdf", "hdf5", {"ndnetcdf": {"dimension_columns": ["id"]}}):
        frames.append(xr.load_dataset(fetch(name, "application/x-netcdf", "nc")).to_dataframe().reset_index())
    for frame in frames:
        pd.testing.assert_frame_equal(frame[list(expected)], expected, check_dtype=False)
    points = geopandas.read_parquet(fetch({"geoparquet": POSITION}, "application/vnd.apache.parquet", "geoparquet"))
    assert list(points.geometry.x) == list(expected.lon)
    wait_until(lambda: not list((server.data / "catalog/scratch").iterdir()))
    assert str(server.data) not in server.error({"select": ["id"], "output": {"format": {"odv": {}}}}, login)


def test_odv_output_has_the_named_columns_units_and_flags(server, query, tmp_path):
    options = {f"{role}_column": {"column_name": name} for role, name in [("longitude", "lon"), ("latitude", "lat")]}
    options |= {"time_column": {"column_name": "time"}, "depth_column": {"column_name": "depth", "unit": "m"}}
    options |= {"data_columns": [{"column_name": "temp", "units": "degC", "qf_column": "flag"}], "key_column": "id"}
    answer = server.post({"sql": "SELECT *, 4 AS flag FROM default", "output": {"format": {"odv": options}}})
    assert answer.headers["content-type"] == "application/zip"
    zipfile.ZipFile(io.BytesIO(answer.body)).extractall(tmp_path)
    row = query("FROM read_odv_ascii('output.txt')")[2]
    assert (row["depth"], row["depth.units"], row["temp"], row["temp.units"], str(row["temp_qc"])) == (
        2,
        "m",
        0.2,
        "degC",
        "4",
    )
    assert not any("odd" in name for name in row)


@pytest.mark.parametrize("output", [None, {"format": "csv"}, {"format": "arrow"}])
def test_an_error_after_the_first_byte_breaks_the_transfer(server, output):
    response = server.send("POST", "/api/query", {"sql": FAILS_LATE, "output": output}).getresponse()
    assert response.status == 200
    with pytest.raises(http.client.IncompleteRead) as broken:
        response.read()
    if output is None:
        with pytest.raises(pa.ArrowInvalid):
            pa.ipc.open_stream(broken.value.partial).read_all()
    assert "bad row" in server.get(f"/api/query/metrics/{response.headers['x-beacon-query-id']}")["error"]


def test_explain_and_parse_run_nothing_that_writes(server):
    assert "READ_NETCDF" in json.dumps(
        server.request("POST", "/api/explain-query", {"sql": "FROM 'sst/**/*.nc'"}).json()
    )
    analyzed = server.request(
        "POST", "/api/explain-analyze-query", {"select": ["id"]}, server.user("ada", "GRANT SELECT")
    )
    assert "operator_cardinality" in json.dumps(analyzed.json())
    for path in ("explain-query", "explain-analyze-query", "parse-query"):
        for sql in ("DELETE FROM default", "SELECT 1; DELETE FROM default", "DROP USER ada"):
            assert server.request("POST", f"/api/{path}", {"sql": sql}).status == (200 if "parse" in path else 400)
    assert server.request("POST", "/api/parse-query", {"select": ["nope"]}).status == 400
    assert server.value("SELECT count(*) FROM default, list_users() WHERE name = 'ada'") == 6


def test_the_catalog(server):
    server("CREATE SCHEMA other; CREATE VIEW other.v AS SELECT [1] AS l; CREATE VIEW gone AS FROM 'sst/2024/*-01.nc'")
    assert server.request("DELETE", "/api/admin/datasets?path=sst/2024/sst_2024-01.nc").status == 204
    assert server.get("/api/tables") == ["default", "gone"]
    assert [len(table["columns"]) for table in server.get("/api/tables-with-schema")] == [7, 0]
    fields = server.get("/api/default-table-schema")["fields"]
    assert [field["data_type"] for field in fields[:4]] == [
        "Int32",
        "Float32",
        "Int64",
        {"Timestamp": ["Microsecond", None]},
    ]
    assert server.get("/api/query/available-columns") == [field["name"] for field in fields]
    assert (
        server.get("/api/table-schema?table_name=v&schema=other")["fields"][0]["data_type"]["List"]["data_type"]
        == "Int32"
    )
    schemas = server.get("/api/catalogs")["catalogs"][0]["schemas"]
    assert schemas[0] == {"name": "other", "tables": [{"name": "v", "table_type": "VIEW"}]}
    (dataset,) = server.get("/api/list-datasets?pattern=sst/**&offset=1&limit=1")
    assert (dataset["file_path"], dataset["format"]) == ("sst/2024/sst_2024-03.nc", "netcdf")
    assert datetime.fromisoformat(dataset["last_modified"]).tzinfo
    assert server.get("/api/total-datasets") == len(server.get("/api/datasets")) == 11
    assert "sst" in [field["name"] for field in server.get("/api/dataset-schema?file=sst/**/*.nc")["fields"]]
    assert "date_bin" in [function["function_name"] for function in server.get("/api/functions", None)]


def test_uploads(serve, tmp_path):
    server = serve("--max-upload-bytes", 1000)
    upload = "/api/admin/datasets/upload?path=new/%C3%A9%0A.csv"
    assert server.request("POST", upload, b"v\n1\n").json() == {"path": "new/é\n.csv", "size": 4}
    assert server.request("POST", upload, b"v\n2\n").status == 409
    assert server.request("POST", upload + "&overwrite=true", b"v\n3\n").status == 200
    assert server.request("POST", upload + "&overwrite=true", b"4" * 1001).status == 413
    cut_short = server.send("POST", upload + "&overwrite=true", b"v\n5\n", headers={"content-length": "100"})
    cut_short.close()
    wait_until(lambda: server.metric('beacon_http_responses_total{status="400"}') == 1)
    assert server.request("GET", upload.replace("upload", "download")).body == b"v\n3\n"
    table = {"name": "t", "file_type": "csv", "location": "new/", "options": {"delimiter": ","}}
    assert server.request("POST", "/api/admin/external-tables", table).status == 200
    assert server("FROM t") == [(3,)]
    for path in ("../x", f"{tmp_path}/x", "s3://b/x", ""):
        assert server.request("POST", f"/api/admin/datasets/upload?path={path}", b"x").status == 400
    assert [path.name for path in tmp_path.rglob("*")] == ["new", "é\n.csv"]


def test_every_path_in_the_specification_answers_and_checks_its_caller(server):
    login = server.user("ada")
    paths = server.get("/openapi.json", None)["paths"]
    assert "/api/query" in paths
    for path, methods in paths.items():
        for method in methods:
            answers = [server.request(method.upper(), path.replace("{id}", "x"), login=who) for who in (None, login)]
            if "/admin/" in path:
                assert [answer.status for answer in answers] == [401, 403], path
            elif path == "/api/login":
                assert [answer.status for answer in answers] == [401, 200]
            else:
                assert answers[0].status in (200, 400, 404), path
                assert b"no such path" not in answers[0].body
    assert [server.request("GET", "/admin/api/tables", login=who).status for who in (None, login)] == [401, 403]
    assert server.get("/admin/api/tables") == ["default"]
    assert server.get("/api/admin/auth/roles") == [{"name": "ada", "rules": []}]
