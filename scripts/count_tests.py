"""Print "N passed, N failed" for Meson test logs, counting Criterion's and pytest's own cases."""

import argparse
import json
import re

PASSED = re.compile(r"Synthesis:.*Passing: (\d+)|(\d+) passed.* in \d")
FAILED = re.compile(r"Synthesis:.*Failing: (\d+)|(\d+) failed.* in \d")
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def last_count(pattern: re.Pattern[str], output: str, default: int) -> int:
    matches = pattern.findall(output)
    return int("".join(matches[-1])) if matches else default


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--at-least-failed", type=int, default=0, help="failures outside the logs")
    parser.add_argument("logs", nargs="*", metavar="testlog.json")
    arguments = parser.parse_args()
    passed = failed = 0
    for path in arguments.logs:
        with open(path, encoding="utf-8") as log:
            for line in log:
                test = json.loads(line)
                output = COLOUR.sub("", test.get("stdout", "") + test.get("stderr", ""))
                passed += last_count(PASSED, output, int(test["result"] == "OK"))
                if test["result"] not in ("OK", "SKIP", "EXPECTEDFAIL"):
                    failed += max(1, last_count(FAILED, output, 1))
    print(f"{passed} passed, {max(failed, arguments.at_least_failed)} failed")


if __name__ == "__main__":
    main()
