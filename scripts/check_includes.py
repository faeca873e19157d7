"""Fails if src/ includes upwards or in a circle. A module is a .c file with its header."""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# From the top down, as in docs/architecture.md. Folders of one layer do not know each other.
LAYERS = "cli plugin vol gpu route mpi buffer store request object codec,host log report base"
DEPTH = {name: depth for depth, layer in enumerate(LAYERS.split()) for name in layer.split(",")}


def includes_by_module(source: Path) -> dict[str, set[str]]:
    modules: dict[str, set[str]] = {}
    for path in sorted(source.glob("*/*.[ch]")):
        module = f"{path.parent.name}/{path.stem}"
        included = re.findall(r'^\s*#\s*include\s+"(.+)\.h"', path.read_text(), re.MULTILINE)
        modules.setdefault(module, set()).update(set(included) - {module})
    return modules


def problems(modules: dict[str, set[str]]) -> list[str]:
    found = []
    for module, included in modules.items():
        folder = module.split("/")[0]
        if folder not in DEPTH:
            found.append(f"{module} lies in no layer")
            continue
        for other in sorted(included):
            other_folder = other.split("/")[0]
            if other not in modules:
                found.append(f"{module} includes {other}, which is no path from src/")
            elif other_folder != folder and DEPTH.get(other_folder, -1) <= DEPTH[folder]:
                found.append(f"{module} includes {other}, which is not below it")
    try:
        TopologicalSorter(modules).prepare()
    except CycleError as error:
        found.append("an include circle: " + " -> ".join(reversed(error.args[1])))
    return found


if __name__ == "__main__":
    sys.exit("\n".join(problems(includes_by_module(Path(sys.argv[1])))) or None)
