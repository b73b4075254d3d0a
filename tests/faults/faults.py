"""Fails each allocation, open, read and write in turn, through short runs of every subcommand.

    faults.py BUILD [--every] [RUN...]

BUILD has tests/faults/pmctop, built under the sanitizers. Each distinct chain of callers fails once,
in the first run that has it. With --every, each further call of that chain does too. It prints TAP.
"""

import collections
import concurrent.futures
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from attempt import BUILD, Attempt, Wrong
from runs import RUNS, Run, prepare

EVERY = "--every" in sys.argv


def place_of(call: str) -> str:
    name, addresses = call.split("@")
    words = subprocess.check_output(
        ["addr2line", "-s", "-e", BUILD / "tests/faults/pmctop", *addresses.split(",")[:-1]], text=True).split()
    return " < ".join([name, *(word for word in words if ".c:" in word)])


def try_fault(run: Run, fixtures: Path, good: Attempt, call: str, number: int) -> tuple[bool, str]:
    """Whether that call came, and what was wrong."""
    with Attempt(fixtures, f"{number} {call}", good) as attempt:
        try:
            run(attempt)
            attempt.check_ending()
        except (Wrong, subprocess.TimeoutExpired) as wrong:
            return True, f"call {number} of {place_of(call)}: {wrong}\n{attempt.messages[-1500:]}"
        return call in attempt.calls(), ""


def try_all(name: str, fixtures: Path, seen: set[tuple[str, int]]) -> bool:
    with Attempt(fixtures) as good:
        RUNS[name](good)
        good.check_ending()
        calls = collections.Counter(good.calls())
    if good.status != 0:
        good.check(good.lack(), f"without a fault it ends with {good.status}: {good.messages}")
        print(f"ok - faults in {name} # skip {good.lack()}", flush=True)
        return True
    faults = [(call, number) for call, count in calls.items() for number in range(1, count + 1 if EVERY else 2)
              if (call, number) not in seen]
    seen.update(faults)
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda fault: try_fault(RUNS[name], fixtures, good, *fault), faults))
    wrongs = [wrong for _, wrong in results if wrong]
    came = sum(came for came, _ in results)
    # Some calls depend on timing, but most must come again.
    passed = not wrongs and came > len(faults) / 2 - 4
    print(f"{'ok' if passed else 'not ok'} - faults in {name}: {came} of {len(faults)} came")
    for wrong in wrongs:
        print("# " + wrong.strip().replace("\n", "\n#   "))
    sys.stdout.flush()
    return passed


def main() -> int:
    seen: set[tuple[str, int]] = set()
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder))
        names = [word for word in sys.argv[2:] if word != "--every"] or list(RUNS)
        return [try_all(name, Path(folder), seen) for name in names].count(False)


if __name__ == "__main__":
    sys.exit(main())
