"""From the committed source to a faster program, outside the checkout."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from support import HDF5_ROOT, PROGRAMS, SOURCE, compile_for, dynamic_entries, load, run

pytestmark = pytest.mark.skipif(not (SOURCE / ".git").exists(), reason="needs a git checkout")

OPTIONS = [f"-Dhdf5_root={HDF5_ROOT}", "-Dtests=disabled", "-Dbench=disabled"]
FRAMES = [sys.executable, PROGRAMS / "frames.py"]


def install_and_move(source, folder):
    """Installs, then moves the tree and removes everything that it came from."""
    run("meson", "setup", source / "build", source, f"--prefix={folder}/first", *OPTIONS)
    run("meson", "install", "-C", source / "build", timeout=600)
    shutil.rmtree(source)
    return (folder / "first").rename(folder / "déplacé")


def clone(folder):
    run("git", "clone", SOURCE.as_uri(), folder / "source")
    return folder / "source"


@pytest.fixture(scope="module")
def from_clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    return install_and_move(clone(folder), folder)


@pytest.fixture(scope="module")
def from_tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    source = clone(folder)
    run("meson", "setup", source / "build", source, *OPTIONS)
    run("meson", "dist", "-C", source / "build", "--no-tests", "--formats=gztar")
    (tarball,) = source.glob("build/meson-dist/*.tar.gz")
    run("tar", "-xf", tarball, "-C", folder)
    shutil.rmtree(source)
    return install_and_move(folder / tarball.name.removesuffix(".tar.gz"), folder)


@pytest.mark.parametrize("origin", ["from_clone", "from_tarball"])
def test_an_h5py_program_does_less_work(origin, request):
    prefix = request.getfixturevalue(origin)
    native = float(run(*FRAMES).stdout)
    result = run(prefix / "bin/h5coalesce", "run", "--report=report.json", "--", *FRAMES)
    print(f"native {native:.3f} s, with the connector {float(result.stdout):.3f} s")
    # Native recompresses all 16 chunks at each of the 40 writes. Counts are steadier than times.
    totals = load()["totals"]
    assert totals["writes_in"] == 40 and sum(totals["drains"].values()) == 1
    assert totals["bytes_out"] == totals["bytes_in"]


def test_the_tree_holds_what_the_readme_says(from_clone):
    files = {str(path.relative_to(from_clone)) for path in from_clone.rglob("*") if path.is_file()}
    assert files - {"lib/h5coalesce/libdeflate.so.0"} == {
        "bin/h5coalesce",
        "include/h5coalesce.h",
        "lib/hdf5/plugin/libh5coalesce.so",
        "lib/pkgconfig/h5coalesce.pc",
        "share/man/man1/h5coalesce.1",
    }
    plugin = from_clone / "lib/hdf5/plugin/libh5coalesce.so"
    for search_path in dynamic_entries(plugin, "RUNPATH") + dynamic_entries(plugin, "RPATH"):
        assert all(folder.startswith("$ORIGIN") for folder in search_path.split(":") if folder)


@pytest.mark.skipif(not HDF5_ROOT, reason="needs -Dhdf5_root")
def test_the_example_builds_with_pkg_config(from_clone):
    os.symlink(from_clone, "prefix")
    search = Path("prefix/lib/pkgconfig").absolute()
    flags = run("pkg-config", "--cflags", "--libs", "h5coalesce", PKG_CONFIG_PATH=search).stdout
    program = compile_for(HDF5_ROOT, "cc", SOURCE / "docs/examples/api.c", *flags.split())
    assert re.fullmatch(r"10000 writes became [1-9]\n", run(program).stdout)


def test_in_a_conda_environment_it_needs_one_variable(from_clone):
    conda = shutil.which("micromamba")
    if not conda or not Path(HDF5_ROOT, "conda-meta").is_dir():
        pytest.skip("needs micromamba and HDF5 from conda")
    prefix = Path("environment").absolute()
    run(conda, "create", "-qy", "--offline", "-p", prefix, "--clone", HDF5_ROOT, timeout=300)
    shutil.copytree(from_clone, prefix, dirs_exist_ok=True)
    run(prefix / "bin/python3", FRAMES[1], HDF5_VOL_CONNECTOR="coalesce report=report.json")
    assert load()["totals"]["writes_in"] == 40
    shutil.rmtree(prefix)
