"""The documentation's examples run, and print what it says.

A fenced `python` block runs in examples/, after those before it on its page. A `sql` block runs with that as the root,
and must fail if it is fenced `sql error`. In a `console` block,
each `$ ./dev run` or `$ beacon` command runs from the project's root and must print the lines below it, where a line
`...` stands for any lines. Notices and errors come after the results.
"""

import re
import shlex
import subprocess
import sys

import pytest

from beacon_cli import PROJECT_ROOT, Query

PAGES = [*PROJECT_ROOT.glob("README.md"), *sorted(PROJECT_ROOT.glob("docs/**/*.md"))]
FENCED_BLOCK = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
BEACON_COMMAND = re.compile(r"(?:\./dev run|beacon) (.*)", re.DOTALL)


def blocks(language):
    for page in PAGES:
        text = page.read_text()
        for block in FENCED_BLOCK.finditer(text):
            if block[1].strip() == language:
                line = text.count("\n", 0, block.start()) + 1
                yield pytest.param(block[2], id=f"{page.relative_to(PROJECT_ROOT)}:{line}")


def split_command(entry):
    """The arguments of a command, which may go on over several lines, and the output shown after it."""
    lines = entry.splitlines()
    for count in range(1, len(lines) + 1):
        try:
            return shlex.split("\n".join(lines[:count]).replace("\\\n", "")), lines[count:]
        except ValueError:  # An open quote or a final backslash.
            continue
    pytest.fail(f"unfinished command: {entry}")


def output_pattern(shown):
    lines = "\n".join(line.rstrip() for line in shown).strip("\n").splitlines()
    return "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + r"\n" for line in lines)


@pytest.fixture
def examples(tmp_path):
    return Query(PROJECT_ROOT / "examples", cache=tmp_path)


@pytest.mark.parametrize("sql", list(blocks("sql")))
def test_sql_runs(examples, sql):
    examples.succeed(sql)


@pytest.mark.parametrize("sql", list(blocks("sql error")))
def test_sql_shown_as_an_error_fails(examples, sql):
    assert "Parser Error" not in examples.error(sql)


@pytest.mark.parametrize("session", list(blocks("console")))
def test_console_output_is_as_shown(examples, session):
    entries = re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]
    commands = [match[1] for entry in entries if (match := BEACON_COMMAND.match(entry))]
    if not commands:
        pytest.skip("the block does not run beacon")
    for arguments, shown in map(split_command, commands):
        result = examples.command(*arguments, cwd=PROJECT_ROOT)
        if not "".join(shown).strip():
            assert result.returncode == 0, result.stderr
            continue
        printed = "".join(line.rstrip() + "\n" for line in (result.stdout + result.stderr).strip("\n").splitlines())
        assert re.fullmatch(output_pattern(shown), printed), f"beacon {shlex.join(arguments)} printed\n{printed}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text()], ids=lambda page: page.name
)
def test_python_runs(examples, page):
    program = "".join(block[2] for block in FENCED_BLOCK.finditer(page.read_text()) if block[1] == "python")
    subprocess.run([sys.executable, "-c", program], cwd=examples.root, env=examples.environment, check=True)
