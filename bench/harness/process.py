"""Runs one program under one connector, and reads what it printed."""

import os
import re
import signal
import subprocess

from .connectors import Connector

# Our programs, h5bench's kernels and its iotest, in that order.
SECONDS = re.compile(
    r"(?:seconds=|Observed (?:\w+ )?completion time: |Write phase.*\s+\^)(\d+\.(\d+))"
)
# Idle BLAS threads spin, and UCX spends up to half a second of each start on hooks for RDMA.
QUIET_LIBRARIES = {"OPENBLAS_NUM_THREADS": "1", "UCX_MEM_EVENTS": "no"}


class RunFailed(Exception):
    """Its first line is short enough for a table cell."""


def seconds_in(output: str) -> float:
    """The time that a program measured; at least one unit of the last digit that it printed."""
    match = SECONDS.search(output)
    if not match:
        raise RunFailed(f"fails\nthe program printed no time:\n{output}")
    return max(float(match[1]), 10.0 ** -len(match[2]))


def environment_for(connector: Connector) -> dict[str, str]:
    selecting = ("HDF5_VOL_CONNECTOR", "HDF5_PLUGIN_PATH")
    inherited = {name: value for name, value in os.environ.items() if name not in selecting}
    return QUIET_LIBRARIES | inherited | connector.environment


def execute(command: list[str], connector: Connector, timeout: float) -> str:
    with subprocess.Popen(
        command,
        env=environment_for(connector),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            text, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise RunFailed(f"over {timeout:.0f} s") from None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode != 0 or "HDF5-DIAG" in errors:
        verb = "aborts" if process.returncode < 0 else "fails"
        raise RunFailed(f"{verb}\nstatus {process.returncode} under {connector.name}\n{errors}")
    active = re.search(r" connector=(.*)", text)
    if active and active[1] != connector.name:
        raise RunFailed(f"not loaded\nthe program ran under {active[1]!r}, not {connector.name}")
    return text
