import json
import os
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
SOURCE = HERE.parent.parent
PROGRAMS = HERE / "programs"
BUILD = Path(os.environ["COALESCE_BUILD"])
COMMAND = BUILD / "src/cli/h5coalesce"
PLUGIN = BUILD / "src/plugin/libh5coalesce.so"
HDF5_ROOT = os.environ["COALESCE_HDF5_ROOT"]


def run(*command, status=0, timeout=120, cwd=None, **variables):
    """Runs a command with more environment variables, and checks how it ends."""
    result = subprocess.run(
        [str(word) for word in command],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        cwd=cwd,
        capture_output=True,
        text=True,
        errors="backslashreplace",
        timeout=timeout,
    )
    assert status is None or result.returncode == status, result
    return result


def run_selected(*command, options="", **more):
    connector = f"coalesce report=report.json;{options}"
    return run(*command, HDF5_PLUGIN_PATH=PLUGIN.parent, HDF5_VOL_CONNECTOR=connector, **more)


def load(path="report.json"):
    return json.loads(Path(path).read_text())


def assert_merged(row, writes):
    assert row["writes_in"] == writes
    assert 1 <= row["writes_out"] <= writes / 20


def compile_for(prefix, compiler, source, *flags):
    """Builds a program against the HDF5 in a prefix, as its user would."""
    lib = Path(prefix) / "lib"
    mpi = ["-lmpi"] if (lib / "libmpi.so").exists() else []
    host = [f"-I{prefix}/include", f"-L{lib}", f"-Wl,-rpath,{lib}", "-lhdf5", *mpi]
    run(compiler, source, "-o", "program", *flags, *host)
    return Path("program").absolute()


def dynamic_entries(path, kind):
    lines = run("readelf", "-d", path, LC_ALL="C").stdout.splitlines()
    return [line.split("[")[1].rstrip("]") for line in lines if f"({kind})" in line]
