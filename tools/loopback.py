"""Servers on loopback for the tests and the benchmark: MinIO, and a proxy that delays, counts and injects faults."""

import asyncio
import contextlib
import os
import re
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config

HOST = "127.0.0.1"
KEY_ID = "loopback-key-id"
SECRET_KEY = "loopback/secret+key"


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def serving(command: Sequence[object], port: int, variables: Mapping[str, str] | None = None) -> Iterator[None]:
    """Runs the command, from when it listens on the port."""
    environment = os.environ | {"AWS_EC2_METADATA_DISABLED": "true"} | dict(variables or {})
    with subprocess.Popen(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 60
            while True:
                with contextlib.suppress(ConnectionError), socket.create_connection((HOST, port)):
                    break
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start")
                time.sleep(0.05)
            yield
        finally:
            process.kill()


def s3_variables(port: int) -> dict[str, str]:
    return {
        "AWS_ENDPOINT": f"http://{HOST}:{port}",
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


@contextlib.contextmanager
def minio(folder: Path) -> Iterator[tuple[int, Any]]:
    """Its port, and a client."""
    port = free_port()
    variables = {"MINIO_ROOT_USER": KEY_ID, "MINIO_ROOT_PASSWORD": SECRET_KEY, "HOME": str(folder)}
    variables |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off"}
    # By default it queues the requests beyond a few, as a small machine's memory suggests.
    variables |= {"MINIO_API_REQUESTS_MAX": "1000", "MINIO_SCANNER_SPEED": "slowest"}
    with serving(["minio", "server", "--quiet", "--address", f"{HOST}:{port}", folder / "objects"], port, variables):
        client = boto3.client(
            "s3",
            endpoint_url=f"http://{HOST}:{port}",
            aws_access_key_id=KEY_ID,
            aws_secret_access_key=SECRET_KEY,
            region_name="us-east-1",
            config=Config(signature_version="s3v4", retries={"max_attempts": 10}, proxies={}),
        )
        client.list_buckets()
        yield port, client


@dataclass(frozen=True)
class Fault:
    answer: bytes | None = None  # In place of the server's. After an empty one the connection is reset.
    cut_after: int | None = None  # Bytes of the server's answer.
    stalls: bool = False
    more_query: str = ""

    @staticmethod
    def status(code: int, name: str = "", headers: str = "") -> "Fault":
        body = f"<Error><Code>{name}</Code></Error>" if name else "<html>no</html>"
        return Fault(f"HTTP/1.1 {code} No\r\n{headers}Content-Length: {len(body)}\r\n\r\n{body}".encode())


class Proxy:
    """`fault` is asked about the head of each request."""

    def __init__(self, upstream_port: int, delay: float = 0) -> None:
        self.fault: Callable[[str], Fault | None] = lambda _: None
        self.delay = delay
        self.requests: list[str] = []
        self.bytes_received = 0
        self.most_in_flight = 0
        self._in_flight = 0
        self._upstream_port = upstream_port
        listener = socket.create_server((HOST, 0), backlog=1024)
        self.port = int(listener.getsockname()[1])
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self._thread = threading.Thread(target=self._run, args=(listener,), daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def _run(self, listener: socket.socket) -> None:
        async def serve() -> None:
            server = await asyncio.start_server(self._serve, sock=listener, backlog=1024)
            await self._stop.wait()
            server.close()

        asyncio.run(serve(), loop_factory=lambda: self._loop)

    async def _serve(self, client_in: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        client.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server_in, server = await asyncio.open_connection(HOST, self._upstream_port, limit=1 << 20)
        room: int | None = None

        async def pass_answers() -> None:
            nonlocal room
            with contextlib.suppress(ConnectionError):
                while room != 0 and (part := (await server_in.read(1 << 20))[:room]):
                    room = room and room - len(part)
                    self.bytes_received += len(part)
                    client.write(part)
                    await client.drain()
            client.close()

        answers = asyncio.create_task(pass_answers())
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while True:
                head = (await client_in.readuntil(b"\r\n\r\n")).decode("latin-1")
                length = re.search(r"(?im)^content-length: *(\d+)", head)
                body = await client_in.readexactly(int(length[1]) if length else 0)
                self.requests.append(head + body[:4096].decode("latin-1"))
                fault = self.fault(head) or Fault()
                self._in_flight += 1
                self.most_in_flight = max(self.most_in_flight, self._in_flight)
                await asyncio.sleep(3600 if fault.stalls else self.delay)
                self._in_flight -= 1
                if fault.answer == b"":
                    break
                if fault.answer:
                    client.write(fault.answer)
                    continue
                room = fault.cut_after
                server.write(head.replace(" HTTP/1.1", f"{fault.more_query} HTTP/1.1", 1).encode("latin-1") + body)
        answers.cancel()
        server.close()
        client.transport.abort()
