"""The HDF5 installation that a build folder was made for, and the command lines that it needs."""

import configparser
import os
import re
import shutil
import subprocess
from functools import cached_property
from pathlib import Path

from .catalog import Workload

BENCH = Path(__file__).resolve().parent.parent
RANKS = 2


class Host:
    def __init__(self, build: Path, h5bench: Path | None) -> None:
        self.programs = build.resolve() / "bench"
        settings = configparser.ConfigParser(interpolation=None)
        if not settings.read(self.programs / "host.ini", encoding="utf-8"):
            raise ValueError(f"{build} is not a build folder with the benchmark; see --build")
        self.prefix = settings["host"]["prefix"]
        self.plugin_dir = settings["host"]["plugin_dir"]
        self.version = settings["host"]["version"]
        self.h5bench = h5bench.resolve() if h5bench else None
        if self.h5bench and (self.h5bench / "bin").is_dir():
            self.h5bench /= "bin"
        if self.h5bench and not (self.h5bench / "h5bench_write").exists():
            raise ValueError(f"{h5bench} holds no h5bench_write")

    def tool(self, name: str) -> str:
        """The path of one of the host's programs, or an empty string."""
        return shutil.which(name, path=Path(self.prefix) / "bin" if self.prefix else None) or ""

    @cached_property
    def python_packages(self) -> list[str]:
        if not self.tool("python3"):
            return []
        probe = "import pkgutil; print(*(module.name for module in pkgutil.iter_modules()))"
        return subprocess.check_output([self.tool("python3"), "-c", probe], text=True).split()

    def lacks(self, workload: Workload) -> str:
        """What the workload needs and this host does not have, or an empty string."""
        program = workload.program
        if program.endswith(".py"):
            package = program.removeprefix("with_").removesuffix(".py")
            needs = {package, "tables"} if package == "pandas" else {package}
            return " and ".join(sorted(needs.difference(self.python_packages)))
        if workload.group == "h5bench" and not self.h5bench:
            return "--h5bench"
        if workload.group in ("mpi", "h5bench"):
            return "" if (self.programs / "mpi").exists() and self.tool("mpiexec") else "MPI"
        if program == "nccopy":
            return "" if self.tool("nccopy") and (self.programs / "netcdf").exists() else "nccopy"
        return "" if (self.programs / program).exists() else f"the {program} program"

    def prepare(self, workload: Workload, directory: Path, scale: float, source: Path) -> list[str]:
        """Puts the workload's inputs in its empty output directory, and returns its command."""
        if workload.group == "h5bench":
            return self.prepare_h5bench(workload, directory, scale, source)
        if workload.program == "nccopy":
            nccopy = [*self.preloading("nccopy_clock"), self.tool("nccopy")]
            return [*nccopy, "-s", "-d", "4", str(source), str(directory / "0.h5")]
        arguments = [workload.routine, str(directory), str(scale)]
        if workload.source:
            arguments.append(str(source))
        if workload.program.endswith(".py"):
            return [self.tool("python3"), str(BENCH / "python" / workload.program), *arguments]
        launcher = self.mpiexec() if workload.group == "mpi" else []
        return [*launcher, str(self.programs / workload.program), *arguments]

    def preloading(self, library: str) -> list[str]:
        return ["env", f"LD_PRELOAD={self.programs}/lib{library}.so"]

    def mpiexec(self) -> list[str]:
        return [self.tool("mpiexec"), "-n", str(RANKS)]

    def prepare_h5bench(
        self, workload: Workload, directory: Path, scale: float, source: Path
    ) -> list[str]:
        text = (BENCH / "h5bench" / workload.routine).read_text()
        text = re.sub(
            r"(?m)^(TIMESTEPS=|steps = )(\d+)",
            lambda match: f"{match[1]}{max(1, round(int(match[2]) * scale))}",
            text,
        )
        text = re.sub(r"(?m)^\w+-file = ", lambda match: f"{match[0]}{directory}/", text)
        configuration = directory / workload.routine
        configuration.write_text(text)
        if workload.source:
            shutil.copy(source, directory / "0.h5")
        kernel = [*self.preloading("fixed_seed"), f"{self.h5bench}/{workload.program}"]
        return [*self.mpiexec(), *kernel, str(configuration), str(directory / "0.h5")]

    def files_tool(self, workload: Workload) -> list[str]:
        if workload.lzf:
            script = BENCH / "tools" / "files_with_lzf.py"
            return [self.tool("python3"), str(script), str(self.programs / "libfiles.so")]
        return [str(self.programs / "files")]

    def describe(self) -> str:
        model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        cores = len(os.sched_getaffinity(0))
        return f"{cores} cores of {model[1] if model else os.uname().machine}"
