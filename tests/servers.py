"""Real Beacon servers for the tests."""

import contextlib
import ssl
import subprocess
import time
import warnings

import adbc_driver_flightsql.dbapi
import pytest

from beacon_cli import BINARY
from tools.server_process import ADMIN, ServerProcess

ENDLESS = "SELECT count(*) FROM range(10_000_000_000_000) WHERE hash(range) = 1"
# It fails far beyond what any buffer holds.
FAILS_LATE = "SELECT if(range < 30_000_000, range, error('bad row')) AS n FROM range(40_000_000)"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it has not happened"
        time.sleep(0.02)


def make_certificate(folder):
    """For 127.0.0.1 alone: its file and that of its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-out", certificate]
    subprocess.run(
        [*command, "-keyout", key, "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True
    )
    return certificate, key


class Server(ServerProcess):
    def __call__(self, query, login=ADMIN):
        return self.tuples(query, login)

    def value(self, query, login=ADMIN):
        ((value,),) = self(query, login)
        return value

    def error(self, query, login=ADMIN):
        answer = self.post(query, login)
        assert answer.status == 400, f"{query}: {answer.status} {answer.body[:300]}"
        assert "INTERNAL Error" not in answer.json()
        return answer.json()

    def get(self, path, login=ADMIN):
        answer = self.request("GET", path, login=login)
        assert answer.status == 200, answer.body
        return answer.json()

    def user(self, name, *rules):
        """The login of a new user, whose role of the same name has rules such as `GRANT SELECT ON TABLE t`."""
        self(f"CREATE USER {name} WITH PASSWORD 'pw-{name}'; CREATE ROLE {name}; GRANT ROLE {name} TO USER {name}")
        for rule in rules:
            self(f"{rule} TO ROLE {name}")
        return name, f"pw-{name}"

    def trust(self, certificate):
        self.context = ssl.create_default_context(cafile=certificate)

    def adbc(self, login=ADMIN, **options):
        if login:
            options |= {"username": login[0], "password": login[1]}
        with warnings.catch_warnings(action="ignore"):
            return adbc_driver_flightsql.dbapi.connect(self.flight_url, db_kwargs=options, autocommit=True)


@pytest.fixture
def serve(query, tmp_path_factory):
    """Starts a server with the root of `query`. At the end, each that still runs must stop cleanly."""
    with contextlib.ExitStack() as stack:
        servers = []

        def start(*options, root=None, data=None, **variables):
            folder = tmp_path_factory.mktemp("server")
            data = data or folder / "data"
            options = ["--root", root or query.root, "--data-dir", data, *options]
            server = stack.enter_context(Server(BINARY, folder, options, query.environment | variables))
            server.data = data
            servers.append(server)
            return server

        yield start
        for server in servers:
            assert server.process.returncode is not None or server.stop() == 0, server.log()[-3000:]
