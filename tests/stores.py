"""Each kind of store, as a real server on loopback that its makers' client fills."""

import base64
import contextlib
import json
import os
import urllib.parse
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from azure.storage.blob import BlobServiceClient

from beacon_cli import PROJECT_ROOT
from tools.loopback import HOST, Proxy, free_port, minio, s3_variables, serving

EMULATORS = PROJECT_ROOT / ".env/emulators"
AZURE_KEY = base64.b64encode(b"the key of a loopback account").decode()
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Store:
    """An empty bucket. Beacon reaches it through `proxy`."""

    can_list = True

    def __init__(self, port):
        self.name = f"b{uuid.uuid4().hex}"
        self.port = port
        self.proxy = Proxy(port)
        self.variables = {}

    def put_folder(self, folder):
        files = [path for path in folder.rglob("*") if path.is_file()]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda path: self.put(str(path.relative_to(folder)), path.read_bytes()), files))


class Disk(Store):
    def __init__(self, folder, port=0):
        super().__init__(port)
        self.folder = folder / self.name
        self.folder.mkdir()
        self.url = str(self.folder)

    def put(self, key, content):
        (self.folder / key).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / key).write_bytes(content)

    def get(self, key):
        return (self.folder / key).read_bytes()


class Web(Disk):
    can_list = False

    def __init__(self, folder, port):
        super().__init__(folder, port)
        self.url = f"http://{HOST}:{self.proxy.port}/{self.name}"


class S3(Store):
    def __init__(self, port, client):
        super().__init__(port)
        self.client = client
        client.create_bucket(Bucket=self.name)
        self.url = f"s3://{self.name}"
        self.variables = s3_variables(self.proxy.port)

    def put(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def keys(self):
        return [entry["Key"] for entry in self.client.list_objects_v2(Bucket=self.name).get("Contents", [])]

    def publish(self, *actions):
        rule = {"Effect": "Allow", "Principal": "*", "Action": actions, "Resource": [f"arn:aws:s3:::{self.name}*"]}
        self.client.put_bucket_policy(
            Bucket=self.name, Policy=json.dumps({"Version": "2012-10-17", "Statement": [rule]})
        )


class Azure(Store):
    def __init__(self, port):
        super().__init__(port)
        connection = f"AccountName=account;AccountKey={AZURE_KEY};BlobEndpoint=http://{HOST}:{{}}/account"
        self.client = BlobServiceClient.from_connection_string(connection.format(port)).create_container(self.name)
        self.url = f"az://{self.name}"
        self.variables = {"AZURE_STORAGE_CONNECTION_STRING": connection.format(self.proxy.port)}

    def put(self, key, content):
        self.client.upload_blob(key, content, overwrite=True)

    def get(self, key):
        return self.client.download_blob(key).readall()


class Gcs(Store):
    def __init__(self, port):
        super().__init__(port)
        self.send("storage/v1/b", json.dumps({"name": self.name}).encode(), "application/json")
        self.url = f"gs://{self.name}"
        self.variables = {"STORAGE_EMULATOR_HOST": f"{HOST}:{self.proxy.port}"}

    def send(self, path, content=None, kind="application/octet-stream"):
        with DIRECT.open(
            urllib.request.Request(f"http://{HOST}:{self.port}/{path}", content, {"Content-Type": kind})
        ) as answer:
            return answer.read()

    def put(self, key, content):
        self.send(f"upload/storage/v1/b/{self.name}/o?uploadType=media&name={urllib.parse.quote(key, '')}", content)

    def get(self, key):
        return self.send(f"storage/v1/b/{self.name}/o/{urllib.parse.quote(key, '')}?alt=media")


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with minio(tmp_path_factory.mktemp("minio")) as (port, client):
        yield lambda: S3(port, client)


@pytest.fixture(scope="session")
def azure_server():
    port = free_port()
    command = [EMULATORS / "node_modules/.bin/azurite-blob", "--blobHost", HOST, "--blobPort", port, "--silent"]
    command += ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck"]
    with serving(command, port, {"AZURITE_ACCOUNTS": f"account:{AZURE_KEY}"}):
        yield lambda: Azure(port)


@pytest.fixture(scope="session")
def gcs_server():
    port = free_port()
    command = [EMULATORS / "fake-gcs-server", "-scheme=http", f"-host={HOST}", f"-port={port}", "-backend=memory"]
    with serving([*command, "-log-level=error"], port):
        yield lambda: Gcs(port)


@pytest.fixture(scope="session")
def web_server(tmp_path_factory):
    port, folder = free_port(), tmp_path_factory.mktemp("nginx")
    spare = "".join(
        f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    user = "user root root;" if os.geteuid() == 0 else ""
    (folder / "nginx.conf").write_text(
        f"{user} daemon off; master_process off; pid {folder}/pid; events {{}}"
        f"http {{ access_log off; {spare} server {{ listen {HOST}:{port}; root {folder}; absolute_redirect off;"
        f" location ~ unranged {{ max_ranges 0; }} }} }}"
    )
    with serving(["nginx", "-e", folder / "errors", "-c", folder / "nginx.conf"], port):
        yield lambda: Web(folder, port)


@pytest.fixture(scope="session")
def disk_server(tmp_path_factory):
    return lambda: Disk(tmp_path_factory.mktemp("disk"))


@pytest.fixture
def open_store(request, query):
    """Gives a new bucket of a kind, and `query` its endpoint and credentials."""
    with contextlib.ExitStack() as stack:

        def open_one(kind):
            store = request.getfixturevalue(f"{kind}_server")()
            stack.callback(store.proxy.close)
            query.environment |= store.variables
            return store

        yield open_one


@pytest.fixture
def s3(open_store):
    return open_store("s3")
