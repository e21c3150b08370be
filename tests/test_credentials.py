"""Where credentials come from, and that they show nowhere."""

import base64
import json
import ssl
import threading
import urllib.parse
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import boto3
import pytest
from azure.storage.blob import generate_container_sas
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from servers import make_certificate
from stores import AZURE_KEY
from tools.loopback import HOST, KEY_ID, SECRET_KEY, Fault

CSV = b"n\n7\n"


def answer(document):
    body = json.dumps(document)
    return Fault(f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())


@pytest.fixture
def locked(query, s3):
    """A private bucket, whose endpoint `query` knows, but not its keys."""
    s3.put("d/a.csv", CSV)
    del query.environment["AWS_ACCESS_KEY_ID"], query.environment["AWS_SECRET_ACCESS_KEY"]
    return s3


def secret_for(store, scope="", key=SECRET_KEY, name="s"):
    options = f"KEY_ID '{KEY_ID}', SECRET '{key}', ENDPOINT '{HOST}:{store.proxy.port}', USE_SSL false"
    return f"CREATE SECRET {name} (TYPE S3, {options}, SCOPE '{store.url}{scope}');"


def test_without_credentials_only_public_objects_are_read(query, locked):
    sql = f"FROM '{locked.url}/d/a.csv'"
    assert "403 (AccessDenied); no credentials were found" in query.error(sql)
    locked.publish("s3:GetObject")
    assert query.value(sql) == 7
    query.environment |= {"AWS_ACCESS_KEY_ID": "wrong", "AWS_SECRET_ACCESS_KEY": "wrong", "AWS_SKIP_SIGNATURE": "true"}
    assert query.value(sql) == 7


def test_the_secret_with_the_longest_scope_is_used(query, locked):
    sql = f"FROM '{locked.url}/d/a.csv'"
    del query.environment["AWS_ENDPOINT"]
    assert query.value(secret_for(locked, key="wrong", name="wide") + secret_for(locked, "/d") + sql) == 7
    query.environment["AWS_ENDPOINT"] = f"http://{HOST}:{locked.proxy.port}"
    assert "denied" in query.error(secret_for(locked) + "DROP SECRET s;" + sql)
    assert "denied" in query.error(secret_for(locked).replace(locked.url, locked.url[:-1]) + sql)


@pytest.mark.parametrize("source", ["keys", "process", "container"])
def test_the_aws_chain(query, tmp_path, locked, source):
    keys = {"AccessKeyId": KEY_ID, "SecretAccessKey": SECRET_KEY}
    (tmp_path / "keys.json").write_text(json.dumps(keys | {"Version": 1}))
    profiles = {
        "keys": f"aws_access_key_id = {KEY_ID}\naws_secret_access_key = {SECRET_KEY}",
        "process": f"credential_process = cat {tmp_path}/keys.json",
    }
    (tmp_path / "config").write_text(f"[profile own]\n{profiles.get(source, '')}\n")
    query.environment |= {"AWS_CONFIG_FILE": str(tmp_path / "config"), "AWS_PROFILE": "own"}
    if source == "container":
        role = f"arn:aws:iam::000000000000:role/{source}"
        sts = {"endpoint_url": f"http://{HOST}:{locked.port}", "region_name": "us-east-1"}
        client = boto3.client("sts", aws_access_key_id=KEY_ID, aws_secret_access_key=SECRET_KEY, **sts)
        given = client.assume_role(RoleArn=role, RoleSessionName="test")["Credentials"]
        given |= {"Token": given["SessionToken"], "Expiration": f"{given['Expiration']:%FT%TZ}"}
        locked.proxy.fault = lambda head: answer(given) if head.startswith("GET /keys") else None
        query.environment["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = f"http://{HOST}:{locked.proxy.port}/keys"
    assert query.value(f"FROM '{locked.url}/d/a.csv'") == 7


def test_the_wrong_region_is_put_right(query, s3):
    s3.put("a.csv", CSV)
    query.environment["AWS_REGION"] = "eu-west-3"
    moved = Fault.status(301, "PermanentRedirect", "x-amz-bucket-region: us-east-1\r\n")
    s3.proxy.fault = lambda head: moved if "eu-west-3" in head else None
    assert query.value(f"FROM '{s3.url}/a.csv'") == 7


def test_the_originals_settings_name_the_root(query, s3):
    s3.put("a.csv", CSV)
    query.environment |= {"BEACON_S3_DATASETS": "true", "BEACON_S3_BUCKET": s3.name}
    assert query.command("query", "--format", "csv", "FROM 'a.csv'").stdout == "n\n7\n"
    query.environment["BEACON_S3_ALLOW_HTTP"] = "false"
    assert "BEACON_S3_ALLOW_HTTP" in query.command("query", "FROM 'a.csv'").stderr


def test_azure_by_key_and_by_shared_access_signature(query, open_store):
    store = open_store("azure")
    store.put("a.csv", CSV)
    del query.environment["AZURE_STORAGE_CONNECTION_STRING"]
    expiry = datetime.now(UTC) + timedelta(hours=1)
    token = generate_container_sas("account", store.name, AZURE_KEY, permission="rl", expiry=expiry)
    secret = f"CREATE SECRET (TYPE AZURE, ACCOUNT_NAME 'account', ENDPOINT 'http://{HOST}:{store.port}/account', {{}});"
    for option in (f"ACCOUNT_KEY '{AZURE_KEY}'", f"SAS_TOKEN '{token}'"):
        assert query.value(secret.format(option) + f"FROM '{store.url}/*.csv'") == 7
    assert "denied" in query.error(secret.format("ACCOUNT_KEY 'd3Jvbmc='") + f"FROM '{store.url}/a.csv'")


def test_azure_asks_its_command_line_tool(query, tmp_path, open_store):
    store = open_store("azure")
    (tmp_path / "az").write_text("""#!/bin/sh\necho '{"accessToken": "fresh", "expiresIn": 3600}'""")
    (tmp_path / "az").chmod(0o755)
    del query.environment["AZURE_STORAGE_CONNECTION_STRING"]
    query.environment |= {"AZURE_STORAGE_ENDPOINT": f"http://{HOST}:{store.proxy.port}/account", "PATH": str(tmp_path)}
    store.proxy.fault = lambda _: Fault(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\n" + CSV)
    assert query.value(f"FROM '{store.url}/a.csv'") == 7
    assert "Bearer fresh" in store.proxy.requests[0]


def test_a_google_service_account_is_traded_for_a_token(query, tmp_path, open_store):
    store = open_store("gcs")
    store.put("a.csv", CSV)
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    account = {"type": "service_account", "client_email": "a@example.org", "private_key": pem.decode()}
    (tmp_path / "key.json").write_text(json.dumps(account | {"token_uri": f"http://{HOST}:{store.proxy.port}/token"}))
    query.environment["GOOGLE_APPLICATION_CREDENTIALS"] = str(tmp_path / "key.json")
    store.proxy.fault = lambda head: answer({"access_token": "fresh"}) if head.startswith("POST /token") else None
    assert query.value(f"FROM '{store.url}/*.csv'") == 7
    trade, *reads = store.proxy.requests
    assert all("Bearer fresh" in head for head in reads)
    signed, _, signature = urllib.parse.parse_qs(trade.split("\r\n\r\n")[1])["assertion"][0].rpartition(".")
    key.public_key().verify(
        base64.urlsafe_b64decode(signature + "=="), signed.encode(), padding.PKCS1v15(), hashes.SHA256()
    )
    assert json.loads(base64.urlsafe_b64decode(signed.split(".")[1] + "=="))["iss"] == "a@example.org"


def test_a_web_servers_token_stays_within_its_scope(query, open_store):
    web, other = open_store("web"), open_store("web")
    other.put("a.csv", CSV)
    web.proxy.fault = lambda _: Fault.status(302, headers=f"Location: {other.url}/a.csv\r\n")
    secret = f"CREATE SECRET (TYPE HTTP, BEARER_TOKEN 'hunter2', SCOPE '{web.url}');"
    assert query.value(f"{secret} FROM '{web.url}/a.csv'") == 7
    assert "Bearer hunter2" in web.proxy.requests[0]
    assert "hunter2" not in "".join(other.proxy.requests)
    assert "needs a SCOPE" in query.error("CREATE SECRET (TYPE HTTP, BEARER_TOKEN 'a')")


def test_a_certificate_must_be_trusted_and_name_the_host(query, tmp_path):
    (tmp_path / "a.csv").write_bytes(CSV)
    certificate, key = make_certificate(tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer((HOST, 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        sql = f"FROM 'https://{HOST}:{server.server_port}/a.csv'"
        assert "certificate" in query.error(sql)
        query.environment["SSL_CERT_FILE"] = str(certificate)
        assert query.value(sql) == 7
        assert "localhost" in query.error(sql.replace(HOST, "localhost")).split("the request failed")[1]
        server.shutdown()


def everything_shown(query, tmp_path, scripts):
    results = [query.run(script, "--data-dir", tmp_path / "kept") for script in scripts]
    files = [path.read_bytes().decode("latin-1") for path in tmp_path.rglob("*") if path.is_file()]
    return "".join([result.stdout + result.stderr for result in results] + files)


def test_a_secret_shows_nowhere(query, tmp_path, locked):
    secret, sql = secret_for(locked), f"FROM '{locked.url}/d/a.csv'"
    scripts = [
        f"{secret} {rest}" for rest in ("FROM duckdb_secrets()", "SELECT nothing", "SELEC", f"EXPLAIN ANALYZE {sql}")
    ]
    scripts += [f"{secret} CREATE VIEW v AS {sql}; COPY (FROM v) TO 'out.nc' STORED AS NETCDF"]
    scripts += [
        secret.replace(", SECRET", " SECRET"),
        secret.replace(", SECRET ", " "),
        secret.replace("', END", ", END"),
    ]
    scripts += [f"CALL enable_logging(storage = 'memory'); {secret} FROM duckdb_logs", f"EXPLAIN {secret}"]
    scripts += [
        secret_for(locked, key=SECRET_KEY + "x") + sql,
        f"FROM 's3://{KEY_ID}:{SECRET_KEY}@{locked.name}/d/a.csv'",
    ]
    scripts += [f"CREATE SECRET (TYPE HTTP, BEARER_TOKEN '{SECRET_KEY}', SCOPE 'http://a'); FROM duckdb_secrets()"]
    shown = everything_shown(query, tmp_path, scripts)
    assert (tmp_path / "out.nc").exists()
    assert SECRET_KEY not in shown
    assert KEY_ID not in shown


def test_a_signed_url_is_read_but_shows_nowhere(query, tmp_path, s3):
    query.succeed("SELECT 7 AS n", "-o", f"{s3.url}/a.nc")
    url = s3.client.generate_presigned_url("get_object", {"Bucket": s3.name, "Key": "a.nc"})
    assert query.tuples(f"SELECT n, _file FROM '{url}'") == [(7, url.split("?")[0])]
    scripts = [f"EXPLAIN ANALYZE FROM '{url}'", f"SELECT nothing FROM '{url}'", f"FROM read_csv('{url}')"]
    scripts += [f"FROM '{url}0'", f"COPY (FROM '{url}') TO 'out.parquet'", f"CREATE VIEW v AS FROM '{url}'"]
    scripts += [f"CREATE EXTERNAL TABLE t STORED AS NC LOCATION '{url}'", f"CREATE TABLE m AS FROM '{url}'"]
    shown = everything_shown(query, tmp_path, scripts)
    assert shown.count("cannot be stored in the catalog") == 2
    assert url.split("Signature=")[1][:12] not in shown
