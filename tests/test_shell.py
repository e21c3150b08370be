"""`beacon shell`, on a terminal."""

import pexpect
import pytest

from beacon_cli import BINARY


@pytest.fixture
def start(query, tmp_path):
    environment = query.environment | {"XDG_STATE_HOME": str(tmp_path / "state"), "TERM": "xterm", "LANG": "C.UTF-8"}
    shells = []

    def spawn():
        shell = pexpect.spawn(
            str(BINARY), ["shell", "--format", "csv"], cwd=tmp_path, env=environment, encoding="utf-8"
        )
        shell.expect("beacon> ")
        shells.append(shell)
        return shell

    yield spawn
    for shell in shells:
        shell.close(force=True)


def answer(shell, keys):
    shell.send(keys + "\n")
    shell.expect(r"time: \d")
    printed = shell.before
    shell.expect("beacon> ")
    return printed


def test_statements_span_lines_and_errors_end_nothing(start):
    shell = start()
    assert "error" in answer(shell, "SELECT nothing;")
    shell.sendline("SELECT 6 *")
    shell.expect(r"\.\.\.> ")
    assert "42" in answer(shell, "7;")
    shell.sendeof()
    assert shell.wait() == 0


def test_tab_completes_tables_and_columns(start):
    shell = start()
    answer(shell, "CREATE TABLE moorings AS SELECT 6 * 7 AS salinity_adjusted;")
    assert "42" in answer(shell, "FROM moor\t SELECT salin\t;")


def test_history_outlasts_the_shell_but_keeps_no_password(start, tmp_path):
    shell = start()
    answer(shell, "SELECT 6 * 7;")
    answer(shell, "CREATE SECRET s (TYPE S3, SECRET 'hunter2');")
    shell.sendeof()
    shell.wait()
    assert "hunter2" not in (tmp_path / "state/beacon/history").read_text()
    assert "42" in answer(start(), "\x10")


def test_interrupt_cancels_only_the_statement(start):
    shell = start()
    shell.sendline("SELECT 'started' || '!'; SELECT sum(hash(n)) FROM range(1000000000000) t(n);")
    shell.expect("started!")
    shell.sendintr()
    shell.expect("beacon> ")
    assert "42" in answer(shell, "SELECT 6 * 7;")


def test_a_script_can_be_piped_in(query):
    result = query.command("shell", input="CREATE TABLE t AS SELECT ';' AS s;\n.format csv\nFROM t")
    assert (result.returncode, result.stdout) == (0, "s\n;\n")
