"""What a new release is asked. add-release runs this once, and check.py never does.

    cases.py RELEASE_FOLDER RECORDINGS_FOLDER
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import transcript
from transcript import Case

# The proc engine works everywhere, and counts the same events with a PMU as without one.
LIVE = "--engine proc -p {pid} -d 10ms"

# A short run of each command, to which one option is added.
RUNS = {
    "pmctop": f"{LIVE} -n 1",
    "record": f"record {{new}} {LIVE} -n 1",
    "replay": "replay format-1.pmc -n 1",
    "report": "report format-1.pmc",
    "serve": f"serve {LIVE} --listen 127.0.0.1:0",
    "doctor": "doctor",
    "events": "events page_faults",
}

# What follows an option. For any other that takes a value, the release's completion lists them all.
TIMES = ["12:17:59.4", "'2026-12-25 12:17:59.4'", "2026-12-25T17:47:59.4+05:30", "+0.3s", "-0.3s"]
VALUES = {
    "--pid": ["{pid},{pid}", "'{pid} {pid}'"],
    "--name": ["load,other"],
    "--user": ["root", "0"],
    "--cgroup": ["/"],
    "--cpus": ["0", "0-0,0"],
    "--events": ["page-faults,minor_faults", "mine=page-faults", "page-faults:u"],
    "--events-db": ["events.json"],
    "--delay": ["2", "0.5", "0,5", "250ms", "1m", "1h"],
    "--iterations": ["2"],
    "--history": ["30s", "10m", "2h"],
    "--host": ["host.invalid", "user@host.invalid", "ssh://user@host.invalid:22"],
    "--remote-pmctop": ["'sudo -n pmctop' --host host.invalid"],
    "--profile-event": ["page-faults"],
    "--frequency": ["999"],
    "--sort": ["cpu", "Page-Faults"],
    "--min-cpu": ["0.5", "2%"],
    "--filter": ["'a|b !c pid:1 user:root cgroup:x'"],
    "--config": ["config.ini"],
    "--columns": ["pid,cpu", "+rss"],
    "--limit": ["1"],
    "--output": ["{new}.out", "-"],
    "--max-size": ["65536", "64kb", "100M", "'1.5 GiB'"],
    "--keep": ["2 --max-size 1M"],
    "--from": [*TIMES, "12:17", "2026-12-25"],
    "--to": [*TIMES, "12:18", "2026-12-26"],
    "--diff": ["after.pmc"],
    "--listen": ["0", "127.0.0.1:9977", "[::1]:9977", ":9977"],
    "--max-groups": ["10"],
    "--record": ["{new}"],
}

# Whether these can run depends on the machine, or they take long, or need another host or a fixed
# port. They get --help, with which pmctop checks each option and its value, and then stops.
ONLY_PARSED = re.compile(r"\w+ --(cgroup|cpus|delay|engine|host|remote-pmctop|listen|profile\S*|frequency) "
                         r"|(pmctop|record) --group-by cpu|\w+ --group-by function|doctor --strict")

REPLAYS = [
    "format-1.pmc", "format-1.pmc -H -i -c", "format-1.pmc --config config.ini",
    "format-1.pmc --from 12:17:59.3 --to 2026-12-25T17:47:59.6+05:30",
    "before.pmc -S memory", "before.pmc -H -S memory --summary", "before.pmc -g user -n 3",
    "after.pmc -g command --summary", "after.pmc -g cgroup --summary",
    "after.pmc -s page-faults -r --limit 1 -n 3", "after.pmc -F 'user:65534' -c --summary",
    "contention.pmc -S scheduler", "contention.pmc --from +2s --to -1.5s",
    "contention.pmc --from +1s --to +3s --summary", "contention.pmc -F '!hog victim|load' --summary",
    "rotated.pmc -i", "rotated.pmc.000001 --summary",
]
REPORTS = [
    "format-1.pmc", "format-1.pmc -g cpu", "before.pmc -H -c", "after.pmc -g user -S memory",
    "contention.pmc", "contention.pmc -g command --from +1s --to -0.5s", "rotated.pmc",
    "--diff before.pmc after.pmc", "--diff before.pmc after.pmc -g user --columns page-faults,wait",
    "--diff before.pmc before.pmc", "--diff contention.pmc contention.pmc",
    "--diff format-1.pmc rotated.pmc",
]


def ask(*words: str) -> list[str]:
    return subprocess.check_output(["pmctop", *words], text=True).splitlines()


def table(name: str) -> list[list[str]]:
    """The term and the meaning of each row in one of the tables that the manual pages are made from."""
    rows = (line.split("\t") for line in ask("__tables"))
    return [row[1:] for row in rows if row[0] == name and row[1]]


def choices(command: str, option: str) -> list[str]:
    words = [option, ""] if command == "pmctop" else [command, option, ""]
    values = [line.split("\t")[0] for line in ask("__complete", *words)[1:]]
    return values or sys.exit(f"cases.py: VALUES has nothing for {option}")


def make(kind: str, words: str, status: int = 0) -> Case:
    """Adds an empty configuration, which keeps out the machine's own."""
    command = words.split()[0]
    config = "" if "--config" in words else " --config /dev/null"
    if command in RUNS:
        return Case(kind, f"pmctop {command}{config}{words.removeprefix(command)}", status)
    return Case(kind, f"pmctop{config} {words}", status)


def options() -> Iterator[Case]:
    for term, meaning in table("options"):
        spellings = re.findall(r"(?:^| )(-[-\w]+)", term)
        option = spellings[-1]
        for command in meaning.rpartition(". For ")[2].split(", "):
            run = RUNS[command]
            if command == "serve" and option in ("--if-exists", "--max-size", "--keep"):
                run += " --record {new}"
            values = VALUES.get(option) or ([""] if term.endswith(option) else choices(command, option))
            # The short form is tried with the first value, and the long one with each.
            uses = [(short, values[0]) for short in spellings[:-1]] + [(option, value) for value in values]
            for spelling, value in uses:
                stop = "--help" if ONLY_PARSED.match(f"{command} {option} {value}") else ""
                yield make("status", " ".join(filter(None, [run, spelling, value, stop])))


def statuses() -> Iterator[Case]:
    yield make("status", "--no-such-option", 2)
    yield make("status", "replay no-such-file", 1)
    yield make("status", "--engine proc -- sh -c 'exit 7'", 7)
    yield make("status", "--engine proc -- ./no-such-program", 127)
    yield make("status", "record {new} --engine proc -- load faults 1")


def names() -> Iterator[Case]:
    yield Case("names", "pmctop __tables")
    for column, _ in table("columns"):
        yield make("csv", f"replay format-1.pmc --summary --format csv --columns {column}")
    for event, _ in table("events"):
        yield make("status", f"events --plan -e {event}")


def recordings() -> Iterator[Case]:
    for form in "json", "csv":
        for words in REPLAYS:
            yield make(form, f"replay {words} --format {form}")
        for grouping in choices("replay", "--group-by"):
            if grouping == "function":  # format 1 has no profiles
                continue
            yield make(form, f"replay format-1.pmc -g {grouping} --format {form}")
            for screen, _ in table("screens"):
                yield make(form, f"replay format-1.pmc -g {grouping} -S {screen} --summary --format {form}")
    for words in REPORTS:
        yield make("json", f"report {words} --format json")


def live() -> Iterator[Case]:
    run = RUNS["pmctop"]
    views = [f"-g {grouping}" for grouping in choices("pmctop", "--group-by")
             if grouping not in ("cpu", "function")]
    views += [f"-S {screen}" for screen, _ in table("screens")] + ["-c -e mine=page-faults", "--summary"]
    for view in views:
        yield make("keys", f"{run} -i {view} --format json")
        yield make("header", f"{run} -i {view} --format csv")
    yield make("keys", "-p {pid} -d 10ms -n 1 --format json")
    yield make("header", "-p {pid} -d 10ms -n 1 --format csv")
    yield make("keys", f"{RUNS['record']} --format json")
    for words in "doctor", "events page_faults", "--plan", "events --plan -e page-faults":
        yield make("keys", f"{words} --format json")
    for grouping in choices("serve", "--group-by"):
        yield make("metrics", f"{RUNS['serve']} -g {grouping} --record {{new}}")


def main() -> None:
    release, recorded = map(Path, sys.argv[1:])
    cases = [*options(), *statuses(), *names(), *recordings(), *live()]
    results = transcript.run(cases, release, recorded)
    failures = [f"{result.command}: exit status {result.status}\n{result.messages}"
                for case, result in zip(cases, results, strict=True)
                if result.status != case.status or not (result.output or case.kind == "status")]
    if failures:
        sys.exit("\n".join(failures))
    transcript.write(release, results)


if __name__ == "__main__":
    main()
