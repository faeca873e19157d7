"""The lint that keeps the includes of src/ pointing down."""

import sys
from pathlib import Path

import pytest
from support import SOURCE, run


@pytest.mark.parametrize(
    "includes, complaint",
    [
        ({"buffer/a.c": "store/b", "store/b.h": "base/c", "base/c.h": "base/c"}, ""),
        ({"store/a.c": "buffer/b", "buffer/b.h": "buffer/b"}, "not below it"),
        ({"codec/a.c": "host/b", "host/b.h": "host/b"}, "not below it"),
        ({"log/a.c": "log/b", "log/b.c": "log/c", "log/c.h": "log/a"}, "an include circle"),
        ({"log/a.c": "../vol/b"}, "no path from src/"),
        ({"new/a.c": "new/a"}, "no layer"),
    ],
)
def test_the_lint_finds_what_points_up_or_round(includes, complaint):
    for name, included in includes.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f'#include "{included}.h"\n')
    result = run(sys.executable, SOURCE / "scripts/check_includes.py", ".", status=bool(complaint))
    assert complaint in result.stderr
