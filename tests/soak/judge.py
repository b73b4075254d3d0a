"""What must hold of a soak. As a program, it judges one in the guest: judge.py FOLDER <RECORDS"""

import collections
import json
import sys
from typing import Any

Usage = tuple[float, int]  # resident megabytes, and descriptors
UNKNOWN = {"unsupported", "denied", "not_scheduled", "not_attached", "undefined"}


def say(passed: bool, text: str) -> bool:
    print(f"{'ok' if passed else 'not ok'} - {text}", flush=True)
    return passed


class Books:
    """The load `steady` makes 1,000 page faults a second. Each `reborn` has the PID of the last, and makes 100."""

    def __init__(self, steady: int) -> None:
        self.steady = steady
        self.faults = collections.Counter[str]()
        self.intervals = 0
        self.seconds = 0.0
        self.steady_faults = 0
        self.lives = collections.Counter[tuple[int, float]]()

    def expect(self, condition: bool, fault: str, evidence: object = "") -> None:
        if not condition:
            if not self.faults[fault]:
                print(f"# {fault}: {evidence}", flush=True)
            self.faults[fault] += 1

    def add(self, record: dict[str, Any]) -> None:
        self.intervals += 1
        self.seconds += record["interval"]
        lines = [*record["rows"], record["unattributed"]]
        for event, total in record["total"]["counts"].items():
            self.expect(total is None or total == sum(line["counts"][event] or 0 for line in lines),
                        f"the total of {event} is not the sum of its rows")
        for line in [*lines, record["total"]]:
            for name, value in line["counts"].items():
                self.expect((value is None) != UNKNOWN.isdisjoint(line["quality"].get(name, ())) and
                            0 <= (value or 0) < 1e13, f"a count of {name} is unsound", line)
        for row in record["rows"]:
            if row["pid"] == self.steady:
                self.steady_faults += row["counts"]["page_faults"]
            if row["command"] == "reborn":
                self.lives[row["pid"], row["start_time"]] += row["counts"]["page_faults"] or 0

    def judge(self, engine: str) -> bool:
        share = self.steady_faults / (1000 * self.seconds)
        reused = len(self.lives) - len({pid for pid, _ in self.lives})
        self.expect(abs(share - 1) < 0.01 + 0.3 / self.seconds, "the steady load's count is off")
        self.expect(reused > 0, "no PID was reused")
        self.expect(max(self.lives.values(), default=0) < 200, "a count was carried over to a reused PID")
        return say(not self.faults, f"{engine}: {self.intervals} intervals in {self.seconds:.0f} s, {reused} reused PIDs, "
                                    f"{share:.4f} of the steady load's faults {dict(self.faults) or ''}")


def has_levelled_off(name: str, usage: list[Usage]) -> bool:
    """The last third against the middle one. History fills for ten minutes, so a shorter run tells nothing."""
    third = len(usage) // 3
    memory, descriptors = ([max(point[i] for point in usage[part * third:(part + 1) * third]) for part in range(3)]
                           for i in range(2))
    figures = f"{name}: {' '.join(f'{mb:.1f}' for mb in memory)} MB, {' '.join(map(str, descriptors))} descriptors"
    return say(memory[2] <= 1.1 * memory[1] + 1 and descriptors[2] <= 1.1 * descriptors[1] + 32, figures)


def judge_guest(folder: str) -> bool:
    with open(f"{folder}/target") as target:
        books = Books(int(target.read()))
    for line in sys.stdin:
        books.add(json.loads(line))
    with open(f"{folder}/exported") as lines:
        exported = [int(line) for line in lines]
    books.expect(bool(exported), "the exporter has no counts")
    books.expect(exported == sorted(exported), "an exported counter fell")
    verdicts = [books.judge("papi")]
    for name in ("dashboard", "recorder", "exporter"):
        with open(f"{folder}/{name}.usage") as lines:
            usage = [(int(line.split()[0]) / 1024, int(line.split()[1])) for line in lines]
        verdicts.append(has_levelled_off(f"the {name} on papi", usage))
    return all(verdicts)


if __name__ == "__main__":
    sys.exit(not judge_guest(sys.argv[1]))
