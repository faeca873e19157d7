"""The h5coalesce command around programs that do not load the plugin."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import COMMAND, PLUGIN, SOURCE, load, run

# Stands in for the plugin: leaves a report where the connector's options say.
REPORTER = """
import os, re, sys
path = re.search('report="?(.*json)', os.environ["HDF5_VOL_CONNECTOR"])[1]
path = re.sub("%(.)", lambda m: str(os.getpid()) if m[1] == "p" else "%", path)
open(path, "w").write(sys.argv[1])
"""


def report_text(writes, name="f.h5"):
    row = {"writes_in": writes, "drains": {"close": 1}}
    files = [row | {"name": name, "datasets": [row | {"name": "/a"}]}]
    return json.dumps({"connector": "coalesce", "budget": 1 << 20, "totals": row, "files": files})


def reporter(writes):
    return [sys.executable, "-c", REPORTER, report_text(writes)]


def exported(name, *options, **variables):
    exports = run(COMMAND, "env", *options, **variables).stdout
    return run("sh", "-c", f'{exports}printenv "$0"', name).stdout.removesuffix("\n")


def test_version_is_the_changelogs():
    version = re.search(r"^## (\S+)", (SOURCE / "CHANGELOG.md").read_text(), re.M)[1]
    assert run(COMMAND, "--version").stdout == f"h5coalesce {version}\n"


@pytest.mark.parametrize("words", ["--help", "-h", "help", "run --help", "report --help"])
def test_help_and_manual_list_the_same_options(words):
    flags = set(re.findall(r"--([a-z-]+)", run(COMMAND, *words.split()).stdout))
    manual = (SOURCE / "src/cli/h5coalesce.1").read_text()
    assert {"budget", "max-age", "under-info"} < flags
    assert flags == set(re.findall(r"(?:Fl|,|\|) -([a-z-]+)", manual)) - {"name"}


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("", 2, "expected run, env or report"),
        ("python", 2, "but got 'python'"),
        ("run", 2, "needs a command"),
        ("run --budget 1G --", 2, "needs a command"),
        ("run --budget -- true", 2, "bad value '' for budget"),
        ("run --budget 1k true", 2, "at least 64KiB"),
        ("run --bugdet=1G true", 2, "unknown option 'bugdet' (valid options: budget"),
        ("run bugdet=1G true", 2, "unknown option 'bugdet'"),
        ("run -x true", 2, "unknown option '-x'"),
        ("run --tmpdir", 2, "needs a directory"),
        ("run --tmpdir missing true", 1, "in missing: No such file"),
        ("run ./no=such", 127, "cannot run ./no=such: No such file"),
        ("run /dev/null", 126, "Permission denied"),
        ("env true", 2, "takes no command"),
        ("report", 2, "needs a JSON file"),
        ("report --all", 2, "unknown option '--all'"),
        ("report missing.json", 1, "missing.json: No such file"),
        ("report .", 1, "Is a directory"),
        ("report /dev/zero", 1, "not a JSON report"),
    ],
)
def test_bad_input_names_the_cause(words, status, cause):
    result = run(COMMAND, *words.split(), status=status)
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1 and not result.stdout


def test_a_huge_report_is_refused_unread():
    with open("huge.json", "w") as huge:
        huge.truncate(1 << 30)
    assert "larger than 512MiB" in run(COMMAND, "report", "huge.json", status=1).stderr


def test_a_failed_output_is_an_error():
    assert "No space" in run("sh", "-c", '"$0" env >/dev/full', COMMAND, status=1).stderr


@pytest.mark.parametrize(
    "options",
    [
        ["--budget", "1g", "--max-age", "5 s"],
        ["--BUDGET=1024M", "--max_age=5s"],
        ["budget=1GiB", "max_age=5"],
        ["budget=1G; max_age=5s"],
    ],
)
def test_forms_of_options(options):
    assert exported("HDF5_VOL_CONNECTOR", *options) == "coalesce budget=1GiB;max_age=5s"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "coalesce threads=2"),
        (" Coalesce  budget=1G,threads=7", "coalesce budget=1GiB;threads=2"),
        ("native", "coalesce threads=2"),
        ("LOG a=0;b={}", 'coalesce threads=2;under_vol=LOG;under_info="a=0;b={}"'),
    ],
)
def test_a_selected_connector_is_kept(before, after):
    assert exported("HDF5_VOL_CONNECTOR", "threads=2", HDF5_VOL_CONNECTOR=before) == after


def test_a_bad_variable_is_named():
    result = run(COMMAND, "env", status=2, HDF5_VOL_CONNECTOR="coalesce x=1")
    assert "HDF5_VOL_CONNECTOR: unknown option 'x'" in result.stderr
    assert "line break" in run(COMMAND, "env", "--report", "a\nb", status=2).stderr


def test_exports_stay_text_in_a_shell():
    path = "/é '$(touch made)'; `touch made`.json"
    assert exported("HDF5_VOL_CONNECTOR", "--report", path) == f'coalesce report="{path}"'
    assert not Path("made").exists()


def test_plugin_folders_are_kept_once():
    default = Path("conda/lib/hdf5/plugin").absolute()
    default.mkdir(parents=True)
    path = exported("HDF5_PLUGIN_PATH", HDF5_PLUGIN_PATH=":/mine::/b:/mine", CONDA_PREFIX="conda")
    assert path.split(":")[:4] == [str(PLUGIN.parent), "/mine", "/b", str(default)]
    assert exported("HDF5_PLUGIN_PATH", HDF5_PLUGIN_PATH=path, CONDA_PREFIX="conda") == path


def test_the_default_folder_is_that_of_the_programs_prefix():
    default = Path("prefix/lib/hdf5/plugin").absolute()
    default.mkdir(parents=True)
    Path("prefix/bin").mkdir()
    shutil.copy(shutil.which("printenv"), "prefix/bin/show")
    result = run(COMMAND, "run", "env", "show", "HDF5_PLUGIN_PATH", PATH="prefix/bin:/usr/bin:/bin")
    assert result.stdout.strip().split(":")[:2] == [str(PLUGIN.parent), str(default)]


def test_a_missing_plugin_is_an_error():
    shutil.copy(COMMAND, "h5coalesce")
    assert "cannot find libh5coalesce.so" in run("./h5coalesce", "env", status=1).stderr


def test_arguments_output_and_exit_code_pass_through():
    script = 'printf "%s|" "$@"; exit 7'
    result = run(COMMAND, "run", "sh", "-c", script, "sh", "--help", "a b", "--", status=7)
    assert result.stdout == "--help|a b|--|"


def start(*command):
    process = subprocess.Popen([COMMAND, "run", *command], stdout=subprocess.PIPE, text=True)
    assert process.stdout.readline() == "ready\n"
    return process


@pytest.mark.parametrize("name", ["HUP", "INT", "TERM", "USR1"])
def test_signals_reach_the_command(name):
    number = signal.Signals[f"SIG{name}"]
    program = (
        f"import signal, sys; wanted = [{number:d}];"
        "signal.pthread_sigmask(signal.SIG_BLOCK, wanted);"
        "print('ready', flush=True); sys.exit(42 if signal.sigtimedwait(wanted, 20) else 1)"
    )
    with start(sys.executable, "-c", program) as process:
        process.send_signal(number)
        assert process.wait(30) == 42


def test_killing_it_kills_the_command():
    with start("--tmpdir=.", "sh", "-c", "echo ready; exec sleep 60") as process:
        process.kill()
        assert process.communicate(timeout=30) == ("", None)


def test_control_c_arrives_once():
    program = (
        "import signal, sys; signal.pthread_sigmask(signal.SIG_BLOCK, [2]); print('ready');"
        "signal.sigwait([2]); sys.exit(2 if signal.sigtimedwait([2], 0.3) else 1)"
    )
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(COMMAND, [COMMAND, "run", sys.executable, "-c", program])
    assert os.read(terminal, 5) == b"ready"
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 1
    os.close(terminal)


def test_it_dies_of_the_signal_that_killed_the_command():
    result = run(COMMAND, "run", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM, TMPDIR=".")
    assert "signal 15" in result.stderr and "never loaded" not in result.stderr
    assert not os.listdir()


def test_says_that_the_connector_was_never_loaded():
    assert "never loaded" in run(COMMAND, "run", "-q", "true").stderr
    assert "failed before it used HDF5" in run(COMMAND, "run", "false", status=1).stderr
    assert "PRELOAD" in run(COMMAND, "run", "true", HDF5_PLUGIN_PRELOAD="::").stderr


@pytest.mark.parametrize(
    ("soname", "text", "cause"),
    [
        ("libhdf5_serial.so.103", "", "cause: the program is linked to an HDF5 older"),
        ("libother.so.1", "HDF5 library version: 1.14.6", "cause: HDF5 is linked into"),
        ("libhdf5.so.310", "", "likely causes:"),
    ],
)
def test_finds_the_cause_in_the_program(soname, text, cause):
    Path("main.c").write_text(f'const char *text = "{text}"; int main(void) {{ return 0; }}')
    run("cc", "-shared", "-xc", "/dev/null", "-o", soname, f"-Wl,-soname,{soname}")
    run("cc", "main.c", "-Wl,--no-as-needed,-rpath,$ORIGIN", soname)
    assert cause in run(COMMAND, "run", "./a.out").stderr


def test_reports_of_all_processes_are_merged():
    folder = Path("100%p é")
    folder.mkdir()
    twice = ["sh", "-c", '"$@" & "$@"; wait', "sh", *reporter(50)]
    result = run(COMMAND, "run", "--report", "all.json", "--tmpdir", folder, "--", *twice)
    assert result.stderr.startswith("coalesce: 100 writes became 2 ")
    assert load("all.json")["files"][0]["datasets"][0]["writes_in"] == 100
    assert not os.listdir(folder)


def test_quiet_and_later_ranks_print_nothing():
    assert not run(COMMAND, "run", "--quiet", *reporter(5)).stderr
    assert not run(COMMAND, "run", *reporter(5), PMI_RANK=1).stderr
    assert not run(COMMAND, "run", "true", SLURM_STEP_ID=0, SLURM_PROCID=3).stderr
    assert "rank 0's files" in run(COMMAND, "run", *reporter(5), PMIX_RANK=0).stderr


def test_a_batch_job_collects_reports_in_its_own_directory():
    show = [COMMAND, "run", "printenv", "HDF5_VOL_CONNECTOR"]
    assert os.getcwd() in run(*show, SLURM_JOB_ID=1).stdout
    assert os.getcwd() not in run(*show).stdout
    assert not os.listdir()


def test_report_merges_files():
    Path("a.json").write_text(report_text(30))
    Path("é b.json").write_text(report_text(12, name="g\x1b[2J.h5"))
    summary = run(COMMAND, "report", "a.json", "é b.json").stdout
    assert summary.startswith("coalesce: 42 writes became 2 ") and "g\\x1b[2J.h5" in summary
    merged = json.loads(run(COMMAND, "report", "--json", "a.json", "a.json").stdout)
    assert [file["writes_in"] for file in merged["files"]] == [60]
