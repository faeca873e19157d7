"""One build of the plugin in many programs. COALESCE_TEST_HOSTS names more conda prefixes."""

import itertools
import os
import re
import shutil
import sys
from pathlib import Path

import h5py
import pytest
from support import (
    COMMAND,
    HDF5_ROOT,
    PLUGIN,
    PROGRAMS,
    SOURCE,
    assert_merged,
    compile_for,
    dynamic_entries,
    load,
    run,
    run_selected,
)

NAMED_HOSTS = [HDF5_ROOT, *os.environ.get("COALESCE_TEST_HOSTS", "").split(":")]
HOSTS = [Path(prefix) for prefix in NAMED_HOSTS if prefix]
WRITERS = PROGRAMS / "writers.py"

each_host = pytest.mark.parametrize("host", HOSTS, ids=lambda host: host.name)
needs_patchelf = pytest.mark.skipif(not shutil.which("patchelf"), reason="needs patchelf")
needs_mpi = pytest.mark.skipif(not h5py.get_config().mpi, reason="needs a parallel h5py")


def part_of(host, name):
    if not (host / name).exists():
        pytest.skip(f"{host} has no {name}")
    return host / name


def python_with(host, *libraries):
    for library in libraries:
        if not list(host.glob(f"lib/python3*/site-packages/{library}")):
            pytest.skip(f"{host} has no {library}")
    return host / "bin/python3"


def assert_numbers_written(path):
    with h5py.File(path) as file:
        assert list(file["rows"]) == list(range(200))


def rows_of_all_reports():
    files = [file for path in Path().glob("report*.json") for file in load(path)["files"]]
    return {Path(file["name"]).name: file for file in files}


def private_copy(host, name, tag):
    """A library under a soname of its own, as in a wheel."""
    copy = Path(f"{name}-{tag}.so.0").absolute()
    shutil.copy(host / f"lib/{name}.so", copy)
    run("patchelf", "--set-soname", copy.name, copy)
    run("patchelf", "--set-rpath", f"{copy.parent}:{host}/lib", copy)
    return copy


def test_the_plugin_needs_neither_hdf5_nor_mpi():
    needed = {name.split(".")[0] for name in dynamic_entries(PLUGIN, "NEEDED")}
    assert needed <= {"libc", "libm", "libdl", "libpthread", "libdeflate", "ld-linux-x86-64"}
    assert not re.search(r"\b(H5|P?MPI_|cu[A-Z])", run("nm", "-Du", PLUGIN).stdout)


def test_the_plugin_exports_only_its_interface():
    header = (SOURCE / "include/h5coalesce.h").read_text()
    public = set(re.findall(r"herr_t (h5coalesce_\w+)", header))
    symbols = {
        line.split()[-1] for line in run("nm", "-D", "--defined-only", PLUGIN).stdout.splitlines()
    }
    assert symbols == public | {"H5PLget_plugin_type", "H5PLget_plugin_info", "h5coalesce_instance"}


def check_compiled_writer(host, compiler, source, library):
    part_of(host, f"lib/lib{library}.so")
    assert not run_selected(compile_for(host, compiler, PROGRAMS / source, f"-l{library}")).stderr
    assert_merged(load()["totals"], 200)
    assert_numbers_written("0.h5")


@each_host
def test_cxx(host):
    check_compiled_writer(host, "c++", "writer.cpp", "hdf5_cpp")


@each_host
def test_fortran(host):
    compiler = os.environ.get("FC", "gfortran")
    part_of(host, "include/hdf5.mod")
    trial = run(
        compiler,
        "-fsyntax-only",
        f"-I{host}/include",
        PROGRAMS / "writer.f90",
        status=None,
        LC_ALL="C",
    )
    if "different version of GNU Fortran" in trial.stderr:
        pytest.skip("set FC to the compiler that this HDF5 was built with")
    check_compiled_writer(host, compiler, "writer.f90", "hdf5_fortran")


@each_host
def test_unregistering_a_filter_loses_nothing(host):
    assert not run_selected(compile_for(host, "cc", PROGRAMS / "unregister.c")).stderr
    assert_merged(load()["totals"], 200)


@each_host
def test_an_exit_without_hdf5_closing_loses_nothing(host):
    assert not run_selected(compile_for(host, "cc", PROGRAMS / "dont_atexit.c")).stderr
    assert_merged(load()["totals"], 200)
    assert_numbers_written("0.h5")


@each_host
@pytest.mark.parametrize("library", ["h5py", "netCDF4", "tables"])
def test_python_libraries(host, library):
    result = run_selected(python_with(host, library), WRITERS, library)
    assert "coalesce" not in result.stderr
    assert_merged(load()["totals"], 200)


@each_host
def test_h5_tools(host):
    run(sys.executable, WRITERS, "h5py")
    for tool, *arguments in [
        ["h5repack", "-f", "GZIP=4", "h5py.h5", "packed.h5"],
        ["h5copy", "-i", "packed.h5", "-o", "copy.h5", "-s", "rows", "-d", "rows"],
    ]:
        run_selected(part_of(host, f"bin/{tool}"), *arguments)
        Path("report.json").unlink()
    run(host / "bin/h5diff", "h5py.h5", "copy.h5")
    for tool, *arguments in [["h5dump"], ["h5ls", "-r"], ["h5stat"], ["h5diff", "h5py.h5"]]:
        command = [host / "bin" / tool, *arguments, "copy.h5"]
        assert run_selected(*command).stdout == run(*command).stdout
        Path("report.json").unlink()


@each_host
def test_the_c_api_example(host):
    link = [f"-I{SOURCE}/include", PLUGIN, f"-Wl,-rpath,{PLUGIN.parent}"]
    output = run(compile_for(host, "cc", SOURCE / "docs/examples/api.c", *link)).stdout
    assert re.fullmatch(r"10000 writes became [1-9]\n", output)
    with h5py.File("squares.h5") as file:
        assert list(file["squares"][...]) == [i * i for i in range(10000)]


@each_host
def test_unselected_in_the_path_it_changes_nothing(host):
    program = (
        "import h5py; h5py.File('new.h5', 'a').close(); open('text', 'w').write('text' * 999)\n"
        "for name in 'missing.h5', 'text':\n"
        "    try: h5py.File(name)\n"
        "    except OSError as error: print(repr(error))"
    )
    command = [python_with(host, "h5py"), "-c", program]
    with_plugin = run(*command, HDF5_PLUGIN_PATH=PLUGIN.parent)
    assert "FileNotFoundError" in with_plugin.stdout and not with_plugin.stderr
    assert with_plugin.stdout == run(*command).stdout


@needs_patchelf
@each_host
def test_a_wheel_of_h5py_beside_another_hdf5(host):
    python = python_with(host, "h5py", "netCDF4")
    package = run(python, "-c", "import h5py; print(h5py.__path__[0])").stdout.strip()
    shutil.copytree(package, "h5py", ignore=shutil.ignore_patterns("tests"))
    copies = [private_copy(host, name, "0a1b2c3d") for name in ("libhdf5", "libhdf5_hl")]
    changes = []
    for copy in copies:
        (soname,) = dynamic_entries(host / "lib" / f"{copy.name.split('-')[0]}.so", "SONAME")
        changes += ["--replace-needed", soname, copy.name]
    modules = list(Path("h5py").glob("*.so"))
    run("patchelf", *changes, copies[1], *modules)
    run("patchelf", "--set-rpath", f"{Path.cwd()}:{host}/lib", *modules)

    program = (
        f"import runpy; runpy.run_path({str(WRITERS)!r}); print(open('/proc/self/maps').read())"
    )
    maps = run_selected(python, "-c", program, "h5py", "netCDF4").stdout
    assert copies[0].name in maps and "/libhdf5.so" in maps
    for name in "h5py.h5", "netCDF4.h5":
        assert_merged(rows_of_all_reports()[name], 200)


@needs_patchelf
@pytest.mark.parametrize(
    "pair",
    list(itertools.product(HOSTS[:1], HOSTS)),
    ids=lambda pair: "+".join(host.name for host in pair),
)
def test_two_private_libraries_in_one_process(pair):
    copies = [private_copy(host, "libhdf5", number) for number, host in enumerate(pair)]
    assert not run_selected(sys.executable, PROGRAMS / "libraries.py", *copies).stderr
    for name in "0.h5", "1.h5":
        assert_merged(rows_of_all_reports()[name], 200)
        assert_numbers_written(name)


def posing_as(host, version):
    library = private_copy(host, "libhdf5", "unknown")
    library.write_bytes(library.read_bytes().replace(b"H5get_libversion\0", b"H5get_libversioN\0"))
    Path("version.c").write_text(
        "int H5get_libversion(unsigned *a, unsigned *b, unsigned *c)"
        "{{ *a = {}; *b = {}; *c = 0; return 0; }}\n".format(*version.split("."))
        + 'int H5get_libversioN() __attribute__((alias("H5get_libversion")));'
    )
    run("cc", "-shared", "-fPIC", "version.c", "-o", "libversion.so")
    run("patchelf", "--add-needed", "libversion.so", library)
    return library


@needs_patchelf
@each_host
@pytest.mark.parametrize("version", ["3.0", "1.15"])
def test_an_unknown_hdf5_version_gets_one_line_and_forwarding(host, version):
    library = posing_as(host, version)
    result = run_selected(sys.executable, PROGRAMS / "libraries.py", library)
    (line,) = result.stderr.splitlines()
    assert line.startswith(f"coalesce: HDF5 {version} ")
    assert not load()["totals"]["drains"]
    assert_numbers_written("0.h5")


@needs_patchelf
@each_host
def test_a_later_release_merges_through_public_functions_only(host):
    result = run_selected(sys.executable, PROGRAMS / "libraries.py", posing_as(host, "2.99"))
    assert not result.stderr
    totals = load()["totals"]
    assert totals["writes_out"] * 10 < totals["writes_in"]
    assert_numbers_written("0.h5")


@needs_patchelf
@each_host
def test_a_later_release_is_not_trusted_to_number_its_operations_as_before(host, monkeypatch):
    monkeypatch.setenv("ASK_SIZE", "1")
    run_selected(sys.executable, PROGRAMS / "libraries.py", posing_as(host, "2.99"))
    totals = load()["totals"]
    assert totals["drains"] == {"query": 1}
    assert totals["forwards"]["file"] == 100
    assert_numbers_written("0.h5")


def test_a_host_with_a_decimal_comma():
    Path("comma.src").write_text(
        'LC_NUMERIC\ndecimal_point "<U002C>"\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    )
    characters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    Path("ascii.map").write_text(f"<code_set_name> ASCII\nCHARMAP\n{characters}END CHARMAP\n")
    run("localedef", "-c", "-f", "./ascii.map", "-i", "./comma.src", "./comma", status=None)
    program = (
        "import locale, runpy; locale.setlocale(locale.LC_NUMERIC, 'comma');"
        f"print(locale.str(1.5)); runpy.run_path({str(WRITERS)!r})"
    )
    result = run_selected(sys.executable, "-c", program, "h5py", options="budget=1.5M", LOCPATH=".")
    assert result.stdout == "1,5\n"
    assert load()["budget"] == 3 << 19


def test_a_bad_option_stops_the_program_and_is_named():
    result = run_selected(sys.executable, WRITERS, "h5py", options="bugdet=1G", status=None)
    assert "unknown option 'bugdet' (valid options: budget" in result.stderr
    assert result.returncode != 0


def test_runs_in_turn_replace_the_report():
    for _ in range(2):
        run_selected(sys.executable, WRITERS, "h5py")
    assert [path.name for path in Path().glob("*.json")] == ["report.json"]


def test_run_summarises_a_program():
    result = run(COMMAND, "run", "--report=report.json", sys.executable, WRITERS, "h5py")
    assert re.match(
        r"coalesce: 200 writes became \d .*\n.*\n  h5py.h5 .*\n    /rows ", result.stderr
    )
    assert_merged(load()["totals"], 200)


def test_run_knows_a_program_that_wrote_nothing():
    assert (
        "no dataset was written" in run(COMMAND, "run", sys.executable, "-c", "import h5py").stderr
    )


@pytest.mark.parametrize(
    ("option", "after_write", "advice"),
    [("budget=1G", "f.flush()", "flushed after every write"), ("budget=1M", "", "try budget=")],
)
def test_run_says_what_held_merging_back(option, after_write, advice):
    program = (
        "import h5py, numpy\nwith h5py.File('f.h5', 'w') as f:\n"
        "    d = f.create_dataset('a', (64, 256, 256), 'u1', chunks=(64, 32, 32))\n"
        f"    for i in range(64): d[i] = numpy.full((256, 256), i, 'u1'); {after_write}"
    )
    assert advice in run(COMMAND, "run", option, sys.executable, "-c", program).stderr


def test_run_keeps_the_default_filter_folder():
    if not list(Path(sys.prefix).glob("lib/hdf5/plugin/*zstd*")):
        pytest.skip("needs a zstd filter in HDF5's default folder")
    program = "import h5py; print(h5py.h5z.filter_avail(32015))"
    assert run(COMMAND, "run", sys.executable, "-c", program).stdout == "True\n"


@needs_mpi
@pytest.mark.parametrize("around", [True, False], ids=["around", "under"])
def test_run_with_mpiexec_prints_one_summary(around):
    wrapper = [COMMAND, "run", "--report", "report.json", "--"]
    launcher = [Path(sys.executable).with_name("mpiexec"), "-n", "2"]
    start = wrapper + launcher if around else launcher + wrapper
    result = run(*start, sys.executable, PROGRAMS / "shared_file.py")
    assert result.stderr.count("coalesce: ") == 1 and ", 2 ranks)" in result.stderr
    assert_merged(load()["totals"], 200)
    assert sorted(os.listdir()) == ["report.json", "shared.h5"]
