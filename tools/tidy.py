"""Run clang-tidy on the given C++ files, or on all of them, skipping those that have passed unchanged before."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMPILE_COMMANDS = ROOT / "build/release/compile_commands.json"
PASSED = ROOT / ".env/tidy-passed"
CLANG_TIDY = ROOT / ".env/tools/bin/clang-tidy"
# With the sources and the flags, these decide the outcome.
SETTINGS = [".clang-tidy", "environment.yml", "tests/environment.yml", "tools/tidy.py"]
PROJECT_INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    source: Path
    flags: list[str]


def clang_flags(gcc_command: str) -> list[str]:
    """What decides the meaning of the source, without GCC's code generation options and precompiled header."""
    compiler, *arguments = shlex.split(gcc_command)
    toolchain = Path(compiler).parent.parent
    target = Path(compiler).name.rpartition("-")[0]
    flags = [f"--target={target}", f"--gcc-toolchain={toolchain}", f"--sysroot={toolchain / target / 'sysroot'}"]
    remaining = iter(arguments)
    for argument in remaining:
        if argument == "-isystem":
            flags += [argument, next(remaining)]
        elif argument.startswith(("-D", "-I", "-std=")):
            flags.append(argument)
    return flags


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


def pass_marker(unit: Unit) -> Path:
    digest = hashlib.sha256(shlex.join([str(unit.source), *unit.flags]).replace(str(ROOT), "").encode())
    for path in [*(ROOT / name for name in SETTINGS), *sorted(included_files(unit.source))]:
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return PASSED / digest.hexdigest()


def check(unit: Unit) -> tuple[bool, str]:
    """Whether the unit is clean, and what to print."""
    marker = pass_marker(unit)
    started = time.monotonic()
    command = [str(CLANG_TIDY), "--quiet", str(unit.source), "--", *unit.flags]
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
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for future in as_completed(pool.submit(check, unit) for unit in changed):
            clean, report = future.result()
            failures += not clean
            print(report, flush=True)
    print(f"clang-tidy: {len(units)} files, {len(units) - len(changed)} unchanged, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
