"""Runs the built `beacon` command for the end-to-end tests."""

import json
import os
import subprocess
from pathlib import Path

PROJECT_ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("BEACON_BINARY", PROJECT_ROOT / "build/release/beacon"))
TIMEOUT_SECONDS = 120
# A sanitizer's finding must not look like the exit code of a failed query.
SANITIZER_OPTIONS = "exitcode=99"


def literal(text):
    """`text` as an SQL string."""
    return "'" + str(text).replace("'", "''") + "'"


def parse_results(output):
    """The arrays that `--format json` prints, one for each result."""
    decoder, results = json.JSONDecoder(), []
    while output := output.lstrip():
        rows, end = decoder.raw_decode(output)
        results.append(rows)
        output = output[end:]
    return results


class Query:
    """`beacon query` over one root. Further arguments are command-line options: `query(sql, "--threads", 2)`."""

    def __init__(self, root, cache):
        self.root = self.folder = root
        # No test may use the credentials, the endpoints or the proxy of whoever runs it.
        clouds = ("AWS_", "AZURE_", "GOOGLE_", "GCE_", "CLOUDSDK_", "STORAGE_EMULATOR", "BEACON_INSTANCE", "BEACON_S3")
        own = {name: value for name, value in os.environ.items() if not name.startswith(clouds)}
        self.environment = own | {
            "HOME": str(cache),
            "no_proxy": "127.0.0.1,localhost",
            "AWS_EC2_METADATA_DISABLED": "true",
            "XDG_CACHE_HOME": str(cache),
            "ASAN_OPTIONS": SANITIZER_OPTIONS,
            "UBSAN_OPTIONS": SANITIZER_OPTIONS,
        }

    def command(self, *arguments, **run_options):
        """Runs `beacon ARGUMENTS` in the root and checks nothing: the result has returncode, stdout and stderr."""
        defaults = {"cwd": self.folder, "env": self.environment, "timeout": TIMEOUT_SECONDS}
        if "input" not in run_options:
            defaults["stdin"] = subprocess.DEVNULL
        return subprocess.run(
            [BINARY, *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            errors="backslashreplace",
            **defaults | run_options,
        )

    def run(self, sql, *options, **run_options):
        """Like `command`, for `beacon query OPTIONS SQL`."""
        return self.command("query", "--root", self.root, *options, sql, **run_options)

    def succeed(self, sql, *options, **run_options):
        """Like `run`, for a query that must succeed."""
        result = self.run(sql, *options, **run_options)
        assert result.returncode == 0, f"exit code {result.returncode} for\n{sql}\n{result.stderr}"
        return result

    def results(self, sql, *options):
        """The rows, as dicts, of every statement that printed a result."""
        return parse_results(self.succeed(sql, "--format", "json", *options).stdout)

    def __call__(self, sql, *options):
        """The rows, as dicts, of the last result."""
        results = self.results(sql, *options)
        return results[-1] if results else []

    def tuples(self, sql, *options):
        return [tuple(row.values()) for row in self(sql, *options)]

    def each(self, statements, *options):
        """The rows, as tuples, of each statement, all run in one process. A statement without a result has none."""
        separator = "SELECT 1 AS next_statement"
        answers = []
        for rows in self.results("".join(f"{separator}; {statement};\n" for statement in statements), *options):
            if rows == [{"next_statement": 1}]:
                answers.append([])
            else:
                answers[-1] = [tuple(row.values()) for row in rows]
        return answers

    def column(self, sql, *options):
        """The values of a result of one column."""
        return [value for (value,) in self.tuples(sql, *options)]

    def value(self, sql, *options):
        """The value of a result of one row and one column."""
        (value,) = self.column(sql, *options)
        return value

    def types(self, sql):
        """The SQL type of each column of a query, in order."""
        return {name: sql_type for name, sql_type, *_ in self.tuples(f"DESCRIBE {sql}")}

    def csv(self, sql, *options):
        return self.succeed(sql, "--format", "csv", *options).stdout

    def notices(self, sql, *options):
        return self.succeed(sql, *options).stderr.splitlines()

    def error(self, sql, *options, **run_options):
        """The message of a query that must fail cleanly."""
        result = self.run(sql, *options, **run_options)
        assert result.returncode == 1, f"exit code {result.returncode} for\n{sql}\n{result.stdout}{result.stderr}"
        assert "INTERNAL Error" not in result.stderr, result.stderr
        return result.stderr
