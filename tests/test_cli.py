"""The command line: usage, formats, failures, and behaviour on a terminal."""

import csv
import fcntl
import io
import json
import math
import os
import pty
import random
import re
import select
import signal
import struct
import subprocess
import termios
import time
from contextlib import contextmanager
from pathlib import Path

import netCDF4
import numpy as np
import pytest

from beacon_cli import BINARY, TIMEOUT_SECONDS, literal

ENDLESS_SUM = "CREATE TABLE t AS FROM range(2000000); SELECT sum(hash(a.range, b.range)) FROM t AS a, t AS b"
ENDLESS_ROWS = "FROM range(1000000000000000)"
AWKWARD_TEXTS = [
    "a,b",
    'say "hi"',
    "two\nlines",
    "tab\there",
    "back\\slash",
    " padded ",
    "é漢🌊",
    "\x1b[31m",
    "x" * 100,
]


def csv_rows(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@contextmanager
def running(query, *arguments, **options):
    command = [BINARY, "query", *arguments]
    with subprocess.Popen(command, cwd=query.root, **{"env": query.environment} | options) as process:
        try:
            yield process
        finally:
            process.kill()


class Terminal:
    """The near end of the pseudo-terminal that a command runs on."""

    def __init__(self, descriptor, process):
        self.descriptor, self.process, self.shown = descriptor, process, b""

    def read(self, until=None):
        """All that was shown, once it matches `until` or the command has ended."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while until is None or not re.search(until.encode(), self.shown):
            assert select.select([self.descriptor], [], [], deadline - time.monotonic())[0]
            try:
                self.shown += os.read(self.descriptor, 65536)
            except OSError:  # The far end is closed.
                break
        return self.shown.decode().replace("\r\n", "\n")


@contextmanager
def on_terminal(query, *arguments, width=80):
    near, far = pty.openpty()
    termios.tcsetwinsize(far, (24, width))

    def take_terminal():
        os.setsid()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    with running(query, *arguments, stdin=far, stdout=far, stderr=far, preexec_fn=take_terminal) as process:
        os.close(far)
        yield Terminal(near, process)
    os.close(near)


def test_version_and_help(query):
    assert re.fullmatch(r"beacon \d+\.\d+\.\d+\n", query.command("--version").stdout)
    result = query.command("query", "--help")
    assert result.returncode == 0
    for option in ["--root", "--format", "--threads", "--memory-limit", "-f"]:
        assert option in result.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["explode"],
        ["query"],
        ["query", "--format", "xml", "SELECT 1"],
        ["query", "--threads", "0", "SELECT 1"],
        ["query", "--threads", "many", "SELECT 1"],
        ["query", "--memory-limit", "lots", "SELECT 1"],
        ["query", "--memory-limit", "-1GB", "SELECT 1"],
        ["query", "--root", "absent", "SELECT 1"],
        ["query", "--colour", "SELECT 1"],
        ["query", "-f", "absent.sql"],
        ["query", "-f", "-", "SELECT 1"],
        ["query", "SELECT 1", "SELECT 2"],
    ],
)
def test_bad_usage_exits_with_2(query, arguments):
    result = query.command(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("error: ")


def test_sql_comes_from_an_argument_a_file_or_standard_input(query):
    sql = "-- a comment; with a semicolon\nSELECT ';' AS a; /* ; */ ; SELECT $$;$$ AS b; -- done"
    (query.root / "q.sql").write_text("\ufeff" + sql)
    for arguments, text in [([sql], ""), (["-f", "q.sql"], ""), (["-f", "-"], sql), ([], sql)]:
        assert query.command("query", "--format", "csv", *arguments, input=text).stdout == "a\n;\nb\n;\n"


def test_options_reach_the_engine(query):
    sql = "SELECT current_setting('threads'), current_setting('memory_limit')"
    assert query.tuples(sql, "--threads", 3, "--memory-limit", "512MiB") == [(3, "512.0 MiB")]


def test_only_statements_with_rows_print(query):
    sql = """CREATE TABLE t (a INT); INSERT INTO t VALUES (1); SET threads = 1; BEGIN; UPDATE t SET a = 2; COMMIT;
        CHECKPOINT; COPY t TO 'out.csv'; FROM t; FROM t LIMIT 0; DELETE FROM t RETURNING a + 1 AS b"""
    assert query.csv(sql) == "a\n2\na\nb\n3\n"


def test_failure_stops_the_script_and_quotes_it(query):
    result = query.run(
        "SELECT 1 AS a;\nCREATE TABLE default (x INT);\nFROM default SELECT nope; SELECT 2", "--format", "csv"
    )
    assert (result.returncode, result.stdout) == (1, "a\n1\n")
    *_, line, caret = result.stderr.splitlines()
    assert line.startswith("LINE 3: FROM default SELECT nope")
    assert caret.index("^") == line.index("nope")


@pytest.mark.parametrize("sql", ["SELECT 'open", "SELECT 1; 'open", "SELECT 1 /* open", "SELEC 1", "SELECT ?"])
def test_malformed_sql_is_an_error(query, sql):
    assert query.error(sql).startswith("error: ")


@pytest.mark.parametrize(("content", "cause"), [(b"SELECT 1\0; SELECT 2", "NUL"), (b"SELECT '\xff'", "UTF-8")])
def test_sql_must_be_text(query, content, cause):
    (query.root / "q.sql").write_bytes(content)
    result = query.command("query", "-f", "q.sql")
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr


def test_errors_cannot_drive_the_terminal(query):
    assert "\x1b" not in query.error("SELECT error(chr(27) || '[2J')")


def test_csv_fields(query):
    sql = """SELECT NULL AS "a,b", '' AS c, true AS d, TIMESTAMP '2024-03-05 06:00:00.25' AS e, 1.50 AS f, [1, 2] AS g,
        -9223372036854775808 AS h, 18446744073709551615::UBIGINT AS i, 1e5 AS j, 'nan'::FLOAT AS k,
        '-inf'::DOUBLE AS l"""
    assert query.csv(sql).splitlines() == [
        '"a,b",c,d,e,f,g,h,i,j,k,l',
        ',"",true,2024-03-05 06:00:00.25,1.50,"[1, 2]",-9223372036854775808,18446744073709551615,100000.0,nan,-inf',
    ]


def test_text_survives_csv_and_json(query):
    sql = f"SELECT unnest([{', '.join(map(literal, AWKWARD_TEXTS))}]) AS text"
    assert csv_rows(query.csv(sql)) == [["text"], *([text] for text in AWKWARD_TEXTS)]
    assert query.column(sql) == AWKWARD_TEXTS


@pytest.mark.parametrize(("sql_type", "code"), [("FLOAT", "f"), ("DOUBLE", "d")])
def test_floats_round_trip(query, sql_type, code):
    generator = random.Random(1)
    size = struct.calcsize(code)
    values = [struct.unpack(code, generator.randbytes(size))[0] for _ in range(20000)]
    values += [generator.uniform(-1, 1) * 10 ** generator.randint(-6, 18) for _ in range(20000)]
    values = np.array([0.0, -0.0, *filter(math.isfinite, values)] * 3, code)  # Repeats come from the writer's memory.
    (query.root / "in.csv").write_text("".join(f"{value!r}\n" for value in values.tolist()))
    printed = query.csv(f"FROM read_csv('in.csv', columns = {{'x': '{sql_type}'}}, header = false)").split()[1:]
    assert np.array(printed, code).tobytes() == values.tobytes()
    if code == "d":
        assert printed == list(map(repr, values.tolist()))


def test_json_is_strict_and_one_row_a_line(query):
    sql = """SELECT range AS n, 'nan'::DOUBLE AS n, {'a': ['-inf'::DOUBLE, 1.5], 'b': 'NaN '} AS s, 0.5 AS d,
        '{"k":\n[1,]}'::JSON AS j, DATE '2024-03-05' AS day, NULL AS nothing FROM range(2)"""
    output = query.succeed(sql, "--format", "json").stdout
    rest = {"n_1": None, "s": {"a": [None, 1.5], "b": "NaN "}, "d": 0.5, "j": {"k": [1]}, "day": "2024-03-05"}
    assert json.loads(output, parse_constant=pytest.fail) == [{"n": n, **rest, "nothing": None} for n in range(2)]
    assert len(output.splitlines()) == 4
    assert query.succeed("SELECT 1 LIMIT 0", "--format", "json").stdout == "[]\n"


@pytest.mark.parametrize("options", [["--threads", 1], ["--threads", 5], ["--threads", 5, "--memory-limit", "48MB"]])
def test_parallel_output_keeps_its_order(query, options):
    count = 700_000
    query.succeed(f"COPY (FROM range({count})) TO 'n.parquet' (ROW_GROUP_SIZE 50000)")
    sql = "SELECT range, repeat('x', 30) AS x FROM 'n.parquet' WHERE range % 200000 < 120000 UNION ALL SELECT -1, 'end'"
    expected = "".join(f"{n},{'x' * 30}\n" for n in range(count) if n % 200000 < 120000)
    assert query.csv(sql, *options) == f"range,x\n{expected}-1,end\n"


@pytest.mark.parametrize("condition", ["true", "v % 7 = 0"])
def test_broadcast_columns_print_as_their_values(query, condition):
    shape = {"time": 3, "y": 5, "x": 3001}
    with netCDF4.Dataset(query.root / "grid.nc", "w", format="NETCDF3_CLASSIC") as file:
        for name, size in shape.items():
            file.createDimension(name, size)
            file.createVariable(name, "f4", name)[:] = np.arange(size) / 4
        file.createVariable("v", "i4", tuple(shape))[:] = np.arange(math.prod(shape.values())).reshape(3, 5, -1)
        file.title = "a, b"
    rows = csv_rows(
        query.csv(f"""SELECT time, y, x, x::VARCHAR || ',', ".title", v FROM 'grid.nc' WHERE {condition}""")
    )
    assert rows[1:] == [
        [str(t / 4), str(y / 4), str(x / 4), f"{x / 4},", "a, b", str(v)]
        for v, (t, y, x) in enumerate(np.ndindex(*shape.values()))
        if condition == "true" or v % 7 == 0
    ]


def test_table_is_aligned_by_display_width_and_escaped(query):
    sql = "FROM (VALUES ('漢字', 1.5), ('e\u0301', NULL), (chr(27) || chr(10) || chr(8238), -20.0)) AS t(name, x)"
    assert query.succeed(sql).stdout.splitlines() == [
        "name           │            x",
        "VARCHAR        │ DECIMAL(3,1)",
        "───────────────┼─────────────",
        "漢字           │          1.5",
        "e\u0301              │         NULL",
        "\\u001b\\n\\u202e │        -20.0",
        "(3 rows)",
    ]


def test_long_table_loses_nothing(query):
    lines = query.succeed("SELECT range * range FROM range(100000)").stdout.splitlines()
    assert list(map(int, lines[3:-1])) == [n * n for n in range(100000)]
    assert lines[-1] == "(100000 rows)"


@pytest.mark.parametrize("command", ["EXPLAIN", "EXPLAIN ANALYZE"])
def test_plans_print_as_drawings(query, command):
    output = query.succeed(f"{command} SELECT sum(range) FROM range(10)").stdout
    assert re.search(r"^│ +UNGROUPED_AGGREGATE +│$", output, re.MULTILINE)


def test_closed_pipe_ends_quietly(query):
    with running(query, "--format", "csv", ENDLESS_ROWS, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"range\n"
        process.stdout.close()
        assert process.wait(TIMEOUT_SECONDS) == 128 + signal.SIGPIPE
        assert process.stderr.read() == b""


def test_failed_write_is_an_error(query):
    with (
        Path("/dev/full").open("wb") as full,
        running(query, "SELECT 1", stdout=full, stderr=subprocess.PIPE) as process,
    ):
        assert process.wait(TIMEOUT_SECONDS) == 1
        assert b"cannot write the output" in process.stderr.read()


def test_spill_folder_is_private_and_removed_on_a_signal(query, tmp_path_factory):
    temporary = tmp_path_factory.mktemp("spill")
    sql = f"CREATE TABLE t AS SELECT hash(range) FROM range(8000000); {ENDLESS_ROWS}"
    environment = query.environment | {"TMPDIR": str(temporary)}
    with running(
        query, "--memory-limit", "32MB", "--threads", "1", sql, stdout=subprocess.PIPE, env=environment
    ) as process:
        assert process.stdout.readline()
        (folder,) = temporary.iterdir()
        assert folder.stat().st_mode & 0o777 == 0o700
        process.terminate()
        process.stdout.read()
        assert process.wait(TIMEOUT_SECONDS) == 128 + signal.SIGTERM
    assert list(temporary.iterdir()) == list(query.root.iterdir()) == []


def test_terminal_needs_sql(query):
    with on_terminal(query) as terminal:
        assert "give the SQL" in terminal.read()
        assert terminal.process.wait(TIMEOUT_SECONDS) == 2


def test_terminal_table_cuts_long_text_to_fit(query):
    with on_terminal(query, "SELECT 0.1::DOUBLE + 0.2 AS x, repeat('long ', 50) AS text", width=60) as terminal:
        lines = terminal.read().splitlines()
    assert max(map(len, lines)) == 60
    assert re.fullmatch(r"0\.30000000000000004 │ long .*…", lines[3])


def test_terminal_shows_wide_rows_as_records(query):
    with on_terminal(query, "SELECT " + ", ".join(f"{n} AS c{n}" for n in range(300))) as terminal:
        lines = terminal.read().splitlines()
    assert lines == ["── row 1 ──", *(f"{f'c{n}':4} │ {n}" for n in range(300)), "(1 row)"]


def test_terminal_shows_progress_and_ctrl_c_cancels(query):
    with on_terminal(query, ENDLESS_SUM) as terminal:
        assert re.search(r"\d+% \[", terminal.read(until=r"% \["))
        os.write(terminal.descriptor, b"\x03")
        assert terminal.read().endswith("\r\x1b[Kerror: the query was cancelled\n")
        assert terminal.process.wait(TIMEOUT_SECONDS) == 128 + signal.SIGINT


def test_ctrl_c_while_binding_is_not_lost(query):
    sql = "SELECT 'first'; SELECT sum(range) FROM range(coalesce(sleep_ms(1000)::BIGINT, 1000000000000000))"
    with on_terminal(query, sql) as terminal:
        terminal.read(until="1 row")
        time.sleep(0.2)  # Lets the second statement get as far as its argument.
        os.write(terminal.descriptor, b"\x03")
        assert terminal.read().endswith("error: the query was cancelled\n")


def test_no_progress_without_a_terminal(query):
    assert query.succeed("SELECT sleep_ms(700)").stderr == ""
