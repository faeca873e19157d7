"""The environment that selects each connector: native, ours, the meter and the peers."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from .catalog import Workload
from .host import Host

NATIVE_BELOW = "under_vol=0;under_info={}"
ASYNC_BELOW = f"under_vol=512;under_info={{{NATIVE_BELOW}}}"
THREADED_MPI = {
    "MPIR_CVAR_DEFAULT_THREAD_LEVEL": "MPI_THREAD_MULTIPLE",
    "OMPI_MPI_THREAD_LEVEL": "3",
}
PEERS = ("log", "async", "cache")


@dataclass(frozen=True)
class Connector:
    name: str  # as H5VLget_connector_name gives it
    environment: dict[str, str] = field(default_factory=dict)
    ordinary_files: bool = True


NATIVE = Connector("native")


def plugin(name: str, folder: Path | str, options: str = "", **more: str) -> Connector:
    selection = f"{name} {options}".strip()
    environment = {"HDF5_PLUGIN_PATH": str(folder), "HDF5_VOL_CONNECTOR": selection, **more}
    return Connector(name, environment)


def coalesce(host: Host, options: list[str]) -> Connector:
    return plugin("coalesce", host.plugin_dir, ";".join(options))


def meter(host: Host, workload: Workload) -> Connector:
    keep = {"METER_KEEP_WRITES": "1"} if workload.reads_back else {}
    return plugin("meter", host.programs / "tools" / "meter", **keep)


def cache(folders: dict[str, Path], scratch: Path) -> Connector:
    """Caches writes in memory, over the async connector if that is installed too."""
    configuration = scratch / "cache.cfg"
    configuration.write_text(
        "HDF5_CACHE_STORAGE_TYPE: MEMORY\n"
        "HDF5_CACHE_STORAGE_SCOPE: LOCAL\n"
        f"HDF5_CACHE_STORAGE_PATH: {scratch}\n"
        f"HDF5_CACHE_STORAGE_SIZE: {4 << 30}\n"
        f"HDF5_CACHE_WRITE_BUFFER_SIZE: {256 << 20}\n"
    )
    below = ASYNC_BELOW if "async" in folders else NATIVE_BELOW
    path = ":".join(str(folders[kind]) for kind in ("cache", "async") if kind in folders)
    options = f"config={configuration};{below}"
    return plugin("cache_ext", path, options, HDF5_CACHE_WR="yes", **THREADED_MPI)


def peers(host: Host, prefixes: dict[str, Path], scratch: Path) -> dict[str, Connector]:
    if prefixes and not (host.programs / "serial_with_mpi").exists():
        raise ValueError("the other connectors need a build against a parallel HDF5")
    folders = {kind: prefix.resolve() / "lib" for kind, prefix in prefixes.items()}
    found = {}
    for kind, folder in folders.items():
        if not folder.is_dir():
            raise ValueError(f"--{kind}: {prefixes[kind]} has no lib folder")
        if kind == "log":
            found[kind] = replace(plugin("LOG", folder, NATIVE_BELOW), ordinary_files=False)
        elif kind == "async":
            found[kind] = plugin("async", folder, NATIVE_BELOW, **THREADED_MPI)
        else:
            found[kind] = cache(folders, scratch)
    return found
