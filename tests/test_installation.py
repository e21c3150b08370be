"""The conda package, installed outside the checkout."""

import os
import re
import subprocess

import pytest

from beacon_cli import BINARY, PROJECT_ROOT

EXAMPLES = PROJECT_ROOT / "examples"
README_QUERY = re.search(r'--format csv "(.*?)"\n(.*?)```', (PROJECT_ROOT / "README.md").read_text(), re.DOTALL)


def run(*command, **options):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.skipif(BINARY.parent.name != "release", reason="only the release build is packaged")
def test_the_readme_query_runs_from_the_command_line_python_and_cpp(tmp_path):
    sql, expected = README_QUERY.groups()
    prefix = tmp_path / "prefix"
    run(PROJECT_ROOT / "dev", "package")
    channels = "--override-channels", "-c", PROJECT_ROOT / "build/package", "-c", "conda-forge"
    run("micromamba", "create", "--yes", "--prefix", prefix, *channels, "beacon-cpp")
    for file in [
        *prefix.glob("bin/beacon*"),
        *prefix.glob("lib/libbeacon*.so"),
        *prefix.glob("lib/python*/*/beacon/*.so"),
    ]:
        libraries = run("ldd", file)
        assert "not found" not in libraries
        assert str(PROJECT_ROOT) not in libraries

    assert run(prefix / "bin/beacon", "query", "--format", "csv", sql, cwd=PROJECT_ROOT) == expected
    program = "import beacon, sys; print(beacon.connect().sql(sys.argv[1]).fetchall()[-1][-1])"
    assert expected.endswith(run(prefix / "bin/python", "-c", program, sql, cwd=PROJECT_ROOT))
    # These need modules, and the databases of PROJ and UDUNITS.
    needy = (
        "SELECT min(lon) FROM 'rasters/elevation.tif' UNION ALL SELECT min(sst) FROM read_netcdf('sst/', "
        "units => {'sst': 'degC'})"
    )
    assert run(prefix / "bin/beacon", "query", needy, cwd=EXAMPLES) == run(BINARY, "query", needy, cwd=EXAMPLES)
    assert "--flight-port" in run(prefix / "bin/beacon", "serve", "--help")

    tools, build = PROJECT_ROOT / ".env/build/bin", tmp_path / "build"
    settings = f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={tools}/x86_64-conda-linux-gnu-c++"
    run(
        tools / "cmake",
        "-GNinja",
        f"-DCMAKE_MAKE_PROGRAM={tools}/ninja",
        *settings,
        "-S",
        EXAMPLES / "cpp",
        "-B",
        build,
    )
    run(tools / "cmake", "--build", build)
    assert run(build / "print_query", PROJECT_ROOT, sql) == expected
    assert subprocess.run([build / "print_query", ".", "nonsense"], capture_output=True, check=False).returncode == 1
