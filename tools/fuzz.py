"""Run libFuzzer on our parsers, under the address and undefined-behaviour sanitizers.

Only the parsers are compiled again, with clang; the rest comes from the release build. Seeds are the small files that
the tests make. What is found lands in build/fuzz/findings.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.fuzz_seeds import TARGETS, TESTS, write_seeds
from tools.tidy import CLANG, ROOT, Unit, included_files, load_units

FOLDER = ROOT / "build/fuzz"
PROGRAM = FOLDER / "fuzzer"
RELEASE = ROOT / "build/release"
LIBRARIES = ROOT / ".env/build/lib"
PARSERS = re.compile(
    r"fuzz/(?!seeded)|src/(array|cf|formats|tables|server/json_query|sql/statements|sql/dialect/(tokens|script)"
    r"|sql/access/access_statements|sql/rows/odv|lake/(avro|json|positions|delta/(actions|added_file|log|table)))"
)
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize=vptr,function", "-fno-sanitize-recover=all"]
CORES = len(os.sched_getaffinity(0))


def compile_unit(unit: Unit) -> Path:
    made = FOLDER / "objects" / (str(unit.source.relative_to(ROOT)).replace("/", "_") + ".o")
    if not made.exists() or made.stat().st_mtime < max(path.stat().st_mtime for path in included_files(unit.source)):
        options = ["-O1", "-gline-tables-only", "-fPIC", "-w", "-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"]
        command = [*unit.flags, *options, *SANITIZERS, "-fsanitize=fuzzer-no-link", "-c", str(unit.source)]
        subprocess.run([CLANG, *command, "-o", made], check=True)
    return made


def build() -> None:
    (FOLDER / "objects").mkdir(parents=True, exist_ok=True)
    names = {str(unit.source.relative_to(ROOT)): unit for unit in load_units()}
    units = [unit for name, unit in names.items() if PARSERS.match(name) and not re.search("/modules/|_test", name)]
    with ThreadPoolExecutor(CORES) as pool:
        objects = list(pool.map(compile_unit, units))
    needed = re.findall(
        r"NEEDED.*\[lib(.*?)\.so", subprocess.check_output(["readelf", "-d", RELEASE / "beacon"], text=True)
    )
    toolchain = [flag for flag in units[0].flags if flag.startswith("--")]
    archives = ["-Wl,--start-group", *map(str, RELEASE.glob("libbeacon_*.a")), "-Wl,--end-group"]
    linking = [f"--ld-path={LIBRARIES.parent}/bin/mold", f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES}"]
    shared = [f"-l{name}" for name in needed if (LIBRARIES / f"lib{name}.so").exists()]
    command = [*toolchain, *SANITIZERS, "-fsanitize=fuzzer", *map(str, objects), *archives, *linking, *shared]
    subprocess.run([CLANG, *command, "-o", PROGRAM], check=True)


def make_seeds() -> None:
    made = FOLDER / "made"
    variables = {**os.environ, "BEACON_BINARY": str(RELEASE / "beacon")}
    subprocess.run(["pytest", "-q", f"-n{CORES}", f"--basetemp={made}", *TESTS], env=variables, check=True)
    write_seeds(made, FOLDER / "corpus")
    shutil.rmtree(made)


def run(target: str, seconds: int) -> bool:
    options = [f"-max_total_time={seconds}", "-timeout=25", "-rss_limit_mb=6000", "-print_final_stats=1"]
    command = [str(PROGRAM), *options, f"-artifact_prefix={FOLDER}/findings/{target}-", f"{FOLDER}/corpus/{target}"]
    variables = {**os.environ, "BEACON_FUZZ_TARGET": target, "UBSAN_OPTIONS": "print_stacktrace=1"}
    log = FOLDER / f"{target}.log"
    with log.open("w") as output:
        is_clean = subprocess.run(command, env=variables, stdout=output, stderr=output, check=False).returncode == 0
    runs = re.findall(r"number_of_executed_units: (\d+)", log.read_text(errors="replace"))
    print(f"{target}: {'nothing found' if is_clean else f'see {log}'} after {''.join(runs)} runs", flush=True)
    return is_clean


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", default=TARGETS, metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--jobs", type=int, default=CORES, help="how many run at once")
    options = parser.parse_args()
    build()
    if not (FOLDER / "corpus").exists():
        make_seeds()
    (FOLDER / "findings").mkdir(exist_ok=True)
    with ThreadPoolExecutor(options.jobs) as pool:
        return 0 if all(list(pool.map(run, options.targets, [options.seconds] * len(options.targets)))) else 1


if __name__ == "__main__":
    sys.exit(main())
