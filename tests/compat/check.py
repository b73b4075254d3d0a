#!/usr/bin/env -S python3 -B
"""Checks that a build does what each release did, and prints the result as TAP.

    tests/compat/check.py BUILD [PATTERN]

PATTERN is a regular expression. With it, only the command lines that match are run.
"""

import csv
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

import transcript
from compare import KINDS, Difference
from transcript import Case

HERE = Path(__file__).resolve().parent
SHOWN = 20


class Correction(NamedTuple):
    version: str
    command: str
    place: str
    reason: str

    def covers(self, version: str, case: Case, difference: Difference) -> bool:
        return (difference.is_value and version == self.version
                and matches(self.command, case.command) and matches(self.place, difference.place))


def matches(pattern: str, text: str) -> bool:
    return bool(re.fullmatch(re.escape(pattern).replace(r"\*", ".*"), text))


def read_corrections() -> list[Correction]:
    corrections = []
    for line in (HERE / "corrections").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            fields = [field.strip() for field in line.split(" | ", 3)]
            if len(fields) != 4 or not all(fields):
                sys.exit(f"check.py: a correction needs a version, a command line, a place and a reason: {line}")
            corrections.append(Correction(*fields))
    return corrections


def differences(old: Case, new: Case) -> list[Difference]:
    if new.status != old.status:
        return [Difference("exit status", f"was {old.status}, is {new.status}: {new.messages.strip()}")]
    try:
        return list(KINDS[old.kind][1](old.output, new.output))
    except (ValueError, csv.Error) as error:
        return [Difference("output", f"cannot be parsed: {error}")]


def report(name: str, failures: list[str]) -> bool:
    print(f"{'not ok' if failures else 'ok'} - {name}")
    for line in "\n".join(failures[:SHOWN]).splitlines():
        print(f"# {line}")
    if len(failures) > SHOWN:
        print(f"# and {len(failures) - SHOWN} more")
    return not failures


def check(release: Path, pattern: str, corrections: list[Correction], used: set[Correction]) -> list[bool]:
    """Reports on each kind of case, and adds the corrections that it needed to `used`."""
    version = release.name
    released = [case for case in transcript.read(release) if re.search(pattern, case.command)]
    current = transcript.run(released, release, transcript.RECORDINGS / version)
    failures: dict[str, list[str]] = {case.kind: [] for case in released}
    for old, new in zip(released, current, strict=True):
        for difference in differences(old, new):
            covering = [each for each in corrections if each.covers(version, old, difference)]
            used.update(covering)
            if not covering:
                failures[old.kind].append(f"{old.command} | {difference.place} {difference.text}")
    return [report(f"as in {version}, {KINDS[kind][0]}", found) for kind, found in failures.items()]


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    build = Path(sys.argv[1]).resolve()
    pattern = "".join(sys.argv[2:])
    for program in build / "pmctop", build / "tests/loads/load":
        if not program.is_file():
            sys.exit(f"check.py: there is no {program}; 'make pmctop tests/loads/load' builds it")
    os.environ["PATH"] = f"{build}:{build}/tests/loads:{os.environ['PATH']}"
    corrections = read_corrections()
    used: set[Correction] = set()
    passed = [result for release in sorted((HERE / "releases").iterdir())
              for result in check(release, pattern, corrections, used)]
    if not passed:
        sys.exit("check.py: there is nothing to check")
    if corrections and not pattern:
        unused = [" | ".join(each) for each in corrections if each not in used]
        passed.append(report("each listed correction is needed", unused))
    print(f"1..{len(passed)}")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
