"""Runs `beacon serve` on loopback, for the tests and the benchmark."""

import base64
import http.client
import json
import ssl
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import pyarrow as pa

Login = tuple[str, str] | None
ADMIN = ("beacon-admin", "the admin's pässword")


def basic(login: Login) -> dict[str, str]:
    return {"authorization": "Basic " + base64.b64encode(":".join(login).encode()).decode()} if login else {}


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)

    def table(self) -> Any:
        if self.status != http.client.OK:
            raise RuntimeError(f"status {self.status}: {self.body.decode()}")
        return pa.ipc.open_stream(self.body).read_all()


def peak_bytes(process: int) -> int:
    return int(Path(f"/proc/{process}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024


class ServerProcess:
    """It takes free ports, and its output goes to files in `folder`."""

    def __init__(self, binary: Path, folder: Path, options: Sequence[object], environment: Mapping[str, str]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.context: ssl.SSLContext | None = None
        defaults = {"BEACON_PORT": "0", "BEACON_FLIGHT_SQL_PORT": "0", "BEACON_ADMIN_PASSWORD": ADMIN[1]}
        with (folder / "log").open("w") as log, (folder / "output").open("w") as output:
            command = [str(binary), "serve", *map(str, options)]
            self.process = subprocess.Popen(command, env={**defaults, **environment}, stdout=output, stderr=log)
        deadline = time.monotonic() + 60
        while not (started := self.events("listening")):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"the server did not start: {self.log()}")
            time.sleep(0.01)
        self.url: str = started[0]["http"]
        self.flight_url: str = started[0].get("flight", "")
        self.flight_address = urlsplit(self.flight_url).netloc

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait(60)

    def log(self) -> str:
        return (self.folder / "log").read_text()

    def events(self, name: str) -> list[dict[str, Any]]:
        lines = [json.loads(line) for line in self.log().split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if line["event"] == name]

    def connect(self) -> http.client.HTTPConnection:
        address = urlsplit(self.url)
        if address.scheme == "https":
            return http.client.HTTPSConnection(address.netloc, timeout=120, context=self.context)
        return http.client.HTTPConnection(address.netloc, timeout=120)

    def send(
        self, method: str, path: str, body: Any = None, login: Login = ADMIN, headers: Mapping[str, str] | None = None
    ) -> http.client.HTTPConnection:
        """Sends a request, with a dictionary as JSON, and leaves the answer unread."""
        connection = self.connect()
        content = json.dumps(body).encode() if isinstance(body, dict) else body
        connection.request(method, urlsplit(self.url).path + path, content, {**basic(login), **(headers or {})})
        return connection

    def request(
        self, method: str, path: str, body: Any = None, login: Login = ADMIN, headers: Mapping[str, str] | None = None
    ) -> Answer:
        connection = self.send(method, path, body, login, headers)
        try:
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def post(self, query: str | Mapping[str, Any], login: Login = ADMIN) -> Answer:
        return self.request("POST", "/api/query", {"sql": query} if isinstance(query, str) else query, login)

    def tuples(self, query: str | Mapping[str, Any], login: Login = ADMIN) -> list[tuple[Any, ...]]:
        columns = self.post(query, login).table().columns
        return list(zip(*(column.to_pylist() for column in columns), strict=True))

    def metric(self, name: str) -> float:
        """The sum of the series that start with `name`."""
        lines = self.request("GET", "/metrics", login=None).body.decode().splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(name))

    def peak_bytes(self) -> int:
        return peak_bytes(self.process.pid)
