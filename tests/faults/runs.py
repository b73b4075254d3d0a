"""The short runs that get faults, each with what its output must be if it has any."""

import json
import os
import re
import shutil
import signal
import subprocess
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

from attempt import BUILD, CAUSES, PATIENCE, Attempt

Run = Callable[[Attempt], None]
TESTS = Path(__file__).resolve().parents[1]
FAULTS = 2000
LOAD = f"load name specimen ready began threads 1 [ idle ] in-child [ sleep 12 ] faults {FAULTS} sleep 12 ready finished"


def prepare(folder: Path) -> None:
    shutil.copy(TESTS / "recordings/format-1.pmc", folder / "kept")
    shutil.copy(TESTS / "recordings/profiles/profile.pmc", folder / "profiled")
    shutil.copy(TESTS / "recordings/causes/causes.pmc", folder / "causes")
    shutil.copy(TESTS / "system/events.json", folder)
    (folder / "own.ini").write_text("[formula own]\nvalue = page_faults\n  / 2\n[screen own]\ncolumns = own\n")
    (folder / "ssh").write_text(f"#!/bin/sh\nexec cat {TESTS}/recordings/format-1.pmc\n")
    (folder / "ssh").chmod(0o755)
    subprocess.run([BUILD / "pmctop", *"record set -d 10ms -n 30 --max-size 4K --".split(), BUILD / "tests/loads/load",
                    *"children 1 [ forever [ spin 1 sleep 5 ] ] forever [ faults 9 sleep 5 ]".split()], cwd=folder)


def same(words: str, given: str = "") -> Run:
    """The output is the whole of the right one, or its start, followed by an error."""
    def run(attempt: Attempt) -> None:
        attempt.run(words, (attempt.folder / given).read_bytes() if given else b"")
        right = attempt.good.output
        excused = re.search(f"Not counted.*({CAUSES})".encode(), attempt.output)
        attempt.check(attempt.output == right or excused or (attempt.status and right.startswith(attempt.output)),
                      "the output differs")
    return run


def check_records(attempt: Attempt, text: bytes) -> None:
    """The load's faults are right or marked, in the total and in its row."""
    if attempt.status:
        return
    records = [json.loads(line) for line in text.splitlines()]
    rows = [row for record in records for row in record["rows"] if row["command"] == "specimen"]
    attempt.check(rows, "the load has no row")
    for lines in (rows, [record["total"] for record in records]):
        faults = sum(line["counts"]["page_faults"] or 0 for line in lines)
        marked = any("page_faults" in line["quality"] for line in lines)
        attempt.check(faults < FAULTS + 400 and (marked or faults >= FAULTS), f"{faults} page faults")


def counts(options: str) -> Run:
    def run(attempt: Attempt) -> None:
        attempt.run(f"--format json -d 10ms {options} -- {LOAD}")
        check_records(attempt, attempt.output)
    return run


def profiles(attempt: Attempt) -> None:
    """The samples add up to the time that was spent, or the profile says that some are missing."""
    attempt.run("--engine perf --profile-event cpu-clock --frequency 999 --summary --format json -- load spin 40")
    profile = json.loads(attempt.output)["profile"] if attempt.status == 0 else None
    attempt.check(not profile or profile["weight"] > 30e6 or {"partial", "failed"} & set(profile["flags"]), str(profile))


def watches(options: str) -> Run:
    """This process lives, and must not be said to have ended."""
    def run(attempt: Attempt) -> None:
        attempt.run(f"--format json -o out -d 10ms -n 2 --columns +rss,swap -i {options}")
        if attempt.status:
            return
        records = [json.loads(line) for line in (attempt.folder / "out").read_bytes().splitlines()]
        attempt.check(len(records) == 2, f"{len(records)} intervals")
        for record in records:
            rows = [row for row in record["rows"] if row["pid"] == os.getpid()]
            attempt.check(rows and not all(row["exited"] for row in rows), "a living process is gone")
            attempt.check(all(row["metrics"]["rss"] != 0 for row in rows), "an RSS of 0")
    return run


def replay(attempt: Attempt, name: str) -> bytes:
    done = subprocess.run([BUILD / "pmctop", "replay", name, "--format", "json"], cwd=attempt.folder,
                          capture_output=True, timeout=PATIENCE)
    attempt.check(attempt.status or (done.returncode == 0 and b"damaged" not in done.stderr), str(done.stderr))
    return done.stdout


def records(attempt: Attempt) -> None:
    attempt.run(f"record new --engine perf -d 10ms --max-size 4K -- {LOAD}")
    if attempt.status == 0:
        check_records(attempt, replay(attempt, "new"))


def keeps_old(choice: str) -> Run:
    def run(attempt: Attempt) -> None:
        old = (attempt.folder / "kept").read_bytes()
        attempt.run(f"record kept --if-exists {choice} --engine proc -d 10ms -n 1 -p {os.getpid()}")
        attempt.check(any(path.read_bytes().startswith(old) for path in attempt.folder.glob("kept*")), "it is lost")
    return run


def compares(attempt: Attempt) -> None:
    attempt.run("compare --runs 1 --warmup 0 --format json true true")
    for command in json.loads(attempt.output)["commands"] if attempt.status == 0 else []:
        attempt.check(all(command["measures"][name]["mean"] != 0 for name in ("wall_time", "page_faults")), str(command))


def serves(attempt: Attempt) -> None:
    process = attempt.start(f"serve --listen 0 --engine proc -d 10ms -p {os.getpid()}")

    def has_page() -> bool:
        address = re.search("http://.*\n", attempt.read_messages())
        if not address:
            return False
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address[0].strip()) as answer:
                page = answer.read().decode()
        except OSError:
            return False
        attempt.check(page.endswith("\n") and "process_cpu_seconds_total" in page, "the page is cut short")
        return "pmctop_events_total{" in page

    attempt.await_or_end(has_page, "a page")
    process.send_signal(signal.SIGTERM)
    attempt.finish()


def diagnoses(attempt: Attempt) -> None:
    attempt.run("doctor --format json")
    engines: dict[str, Any] = json.loads(attempt.output)["engines"] if attempt.status == 0 else {}
    for engine in engines.values():
        test = engine.get("self_test") or {}
        attempt.check(not test.get("passed") or abs(test["page_faults"] - 5000) <= 100, "a wrong count passes")


def completes(attempt: Attempt) -> None:
    attempt.run("__complete pmctop --name ")


def tour(words: str, first: str, *more: tuple[str, str]) -> Run:
    """Opens each view. The help must still come up after that. A save is refused during another, so the larger is first."""
    keys = [(key, "") for key in "tt\r2345\x7fHggggggSSic/a\r\t[L"]
    return lambda attempt: attempt.on_terminal(words, ("", first), *more, *keys,
                                               ("w", ""), ("h", "Mouse"), ("h", ""), ("W", ""), ("q", ""))


RUNS: dict[str, Run] = {
    "--help": same("--help"),
    "--list-columns": same("--list-columns --config own.ini"),
    "events": same("events test --events-db events.json"),
    "--plan": same("events --plan -e cycles,software/config=2/"),
    "completion": completes,
    "proc": counts("--engine proc"),
    "perf": counts("--engine perf --summary"),
    "perf, threads": counts("--engine perf -H"),
    "bpf": counts("--engine bpf --summary"),
    "perf, -p": watches(f"--engine perf -H -p {os.getpid()}"),
    "bpf, all": watches("--engine bpf -H"),
    "profile": profiles,
    "record": records,
    "record, append": keeps_old("append"),
    "record, archive": keeps_old("archive"),
    "replay, table": same("replay set -c --from +0.05s"),
    "replay, csv": same("replay kept --format csv -g command"),
    "replay, pipe": same("replay - --format json --summary -g user", "kept"),
    "replay, folded": same("replay profiled --format folded"),
    "replay, functions": same("replay profiled -g function --summary"),
    "--host": same("--host there --format json"),
    "report": same("report set"),
    "report, pipe": same("report - --format json", "kept"),
    "report --diff": same("report --diff kept set"),
    "report, html": same("report causes --format html"),
    "report, flame graph": same("report profiled --format html"),
    "compare": compares,
    "serve": serves,
    "doctor": diagnoses,
    "dashboard": tour(f"--engine perf -d 10ms -- {LOAD}", "ended"),
    "dashboard, replay": tour("replay set", "PROGRAM", ("}", "")),
    "dashboard, time": tour("replay causes --screen time", "PROGRAM", ("}", "")),
}
