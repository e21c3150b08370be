"""Run clang-tidy on the given C++ files, or on all of them, skipping those that have passed unchanged before."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMPILE_COMMANDS = ROOT / "build/release/compile_commands.json"
PASSED = ROOT / ".env/tidy-passed"
CLANG_TIDY = ROOT / ".env/tools/bin/clang-tidy"
CLANG = ROOT / ".env/tools/bin/clang++-22"
# With the sources, the flags and clang-tidy's version, these decide the outcome.
SETTINGS = [".clang-tidy", "environment.yml", "tools/tidy.py"]
PROJECT_INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)
LIBRARY_INCLUDE = re.compile(r'^#include (<[a-z_]+>|<nlohmann/json.hpp>|<gtest/gtest.h>|"duckdb[^"]*")$', re.MULTILINE)
FEWEST_TO_SHARE_HEADERS = 3


@dataclass(frozen=True)
class Unit:
    source: Path
    flags: tuple[str, ...]


def clang_flags(gcc_command: str) -> tuple[str, ...]:
    """What decides the meaning of the source, without GCC's code generation options and precompiled header."""
    compiler, *arguments = shlex.split(gcc_command)
    toolchain = Path(compiler).parent.parent
    target = Path(compiler).name.rpartition("-")[0]
    flags = [f"--target={target}", f"--gcc-toolchain={toolchain}", f"--sysroot={toolchain / target / 'sysroot'}"]
    remaining = iter(arguments)
    for argument in remaining:
        if argument == "-isystem":
            flags += [argument, next(remaining)]
        elif argument.startswith(("-D", "-I", "-std=")) and not argument.endswith("_EXPORTS"):
            flags.append(argument)
    return tuple(flags)


def load_units() -> list[Unit]:
    entries = json.loads(COMPILE_COMMANDS.read_text())
    units = (Unit(Path(entry["file"]).resolve(), clang_flags(entry["command"])) for entry in entries)
    return [unit for unit in units if unit.source.relative_to(ROOT).parts[0] not in ("build", ".env")]


def included_files(source: Path) -> set[Path]:
    """The source and every project header that it reaches."""
    found, pending = {source}, [source]
    while pending:
        path = pending.pop()
        for name in PROJECT_INCLUDE.findall(path.read_text()):
            for header in ((path.parent / name).resolve(), ROOT / "src" / name):
                if header not in found and header.is_file():
                    found.add(header)
                    pending.append(header)
    return found


@cache
def version() -> bytes:
    return subprocess.run([CLANG_TIDY, "--version"], capture_output=True, check=True).stdout


def pass_marker(unit: Unit) -> Path:
    digest = hashlib.sha256(shlex.join([str(unit.source), *unit.flags]).replace(str(ROOT), "").encode())
    digest.update(version())
    for path in [*(ROOT / name for name in SETTINGS), *sorted(included_files(unit.source))]:
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return PASSED / digest.hexdigest()


def precompile(units: list[Unit], header: Path) -> list[str]:
    """Flags that spare units with equal flags the parsing of the libraries' headers, which is most of the work."""
    if len(units) < FEWEST_TO_SHARE_HEADERS:
        return []
    files = set().union(*(included_files(unit.source) for unit in units))
    names = sorted({name for path in files for name in LIBRARY_INCLUDE.findall(path.read_text())})
    header.write_text("".join(f"#include {name}\n" for name in names))
    compiled = str(header.with_suffix(".pch"))
    subprocess.run(
        [CLANG, *units[0].flags, "-fpch-instantiate-templates", "-x", "c++-header", header, "-o", compiled], check=True
    )
    return ["-include-pch", compiled]


def check(unit: Unit, precompiled: list[str]) -> tuple[bool, str]:
    """Whether the unit is clean, and what to print."""
    marker = pass_marker(unit)
    started = time.monotonic()
    command = [str(CLANG_TIDY), "--quiet", str(unit.source), "--", *unit.flags, *precompiled]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    heading = f"{unit.source.relative_to(ROOT)} ({time.monotonic() - started:.0f} s)"
    if result.returncode != 0:
        return False, f"{heading}\n{result.stdout or result.stderr}"
    marker.touch()
    return True, heading


def main() -> int:
    units = load_units()
    if wanted := {Path(name).resolve() for name in sys.argv[1:]}:
        units = [unit for unit in units if wanted & included_files(unit.source)]
        if not units:
            sys.exit("tidy: no compiled source uses those files")
    PASSED.mkdir(exist_ok=True)
    changed = [unit for unit in units if not pass_marker(unit).exists()]
    failures = 0
    alike = defaultdict(list)
    for unit in changed:
        alike[unit.flags].append(unit)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        headers = [Path(folder, f"{number}.h") for number in range(len(alike))]
        precompiled = dict(zip(alike, pool.map(precompile, alike.values(), headers), strict=True))
        for future in as_completed(pool.submit(check, unit, precompiled[unit.flags]) for unit in changed):
            clean, report = future.result()
            failures += not clean
            print(report, flush=True)
    print(f"clang-tidy: {len(units)} files, {len(units) - len(changed)} unchanged, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
