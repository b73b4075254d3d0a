"""Runs the dashboard, a recorder and the exporter of each engine at 50 ms, under churn.

A second dashboard and a second recorder each profile a command of their own.

    soak.py BUILD SECONDS [ENGINE...]

It checks every interval as it comes, and at the end that memory and descriptors have levelled off.
"""

import contextlib
import fcntl
import itertools
import json
import os
import pty
import re
import signal
import struct
import subprocess
import sys
import tempfile
import termios
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from judge import Books, Usage, has_levelled_off

BUILD = Path(sys.argv[1]).resolve()
PMCTOP, LOAD = str(BUILD / "pmctop"), str(BUILD / "tests/loads/load")
CHURN = [
    "name steady every 20 [ faults 20 ]",
    "every 20 [ in-child [ numbered n faults 10 ] ]",
    "every 100 [ in-child [ exec sleep 0.08 ] ]",
    "every 20 [ threads 1 [ faults 10 sleep 70 ] ]",
    "same-pid [ name reborn faults 100 sleep 70 ]",
]
# Its children fill a dashboard's totals within the first third of half an hour.
PROFILED = "every 25 [ spin 1 in-child [ numbered p exec true ] ]"
# Through the groupings, the screens, the tree, the totals, an open row and the past, and back.
KEYS = [*"gggggggg\t\t\t\t\t\t\t\tttSSiij\r23", "\x1b", "\x1b", *"[{L"]
# On the screen `time`: an open row with its stacked chart, its functions and its flame graph.
PROFILE_KEYS = [*"SSj\rzz34j\r\x7f5", "\x1b", "\x1b", "\x1b", *"[{L"]
DASHBOARD_MB_MAX = 80


def open_terminal() -> tuple[int, int]:
    master, slave = pty.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    return master, slave


def drain(terminal: int) -> None:
    with contextlib.suppress(OSError):
        while os.read(terminal, 1 << 16):
            pass


class Watchers:
    """Those of one engine."""

    def __init__(self, engine: str, folder: str, stack: contextlib.ExitStack, steady: int) -> None:
        def start(*words: str, stdin: int | None = None, stdout: int | None = None,
                  profile: bool = False) -> subprocess.Popen[bytes]:
            command = ["--profile", "--", LOAD, *PROFILED.split()] if profile else []
            process = subprocess.Popen([PMCTOP, *words, "--engine", engine, "-d", "50ms", *command], stdin=stdin,
                                       stdout=stdout, stderr=subprocess.PIPE, env={**os.environ, "TERM": "xterm-256color"})
            stack.callback(process.terminate if profile else process.kill)
            return process

        self.engine = engine
        terminal, slave = open_terminal()
        self.terminals = [(terminal, itertools.cycle(KEYS))]
        self.processes = {
            "dashboard": start(stdin=slave, stdout=slave),
            "recorder": start("record", f"{folder}/{engine}", "--max-size", "1M", "--keep", "2", "--format", "json",
                              stdout=subprocess.PIPE),
            "exporter": start("serve", "--listen", "0"),
        }
        os.close(slave)
        self.profile = f"{folder}/{engine}-profile" if engine in ("bpf", "perf") else None
        if self.profile:
            terminal, slave = open_terminal()
            self.terminals.append((terminal, itertools.cycle(PROFILE_KEYS)))
            self.processes["profiling dashboard"] = start("--screen", "time", stdin=slave, stdout=slave, profile=True)
            self.processes["profiling recorder"] = start("record", self.profile, "--max-size", "1M", "--keep", "2", profile=True)
            os.close(slave)
        messages = self.processes["exporter"].stderr
        assert messages
        self.address = next(line.decode().split()[-1] for line in messages if b"serving" in line)
        self.usage = {name: list[Usage]() for name in self.processes}
        self.books = Books(steady)
        self.exported = 0.0

    def read_records(self) -> None:
        for line in self.processes["recorder"].stdout or ():
            self.books.add(json.loads(line))

    def report(self) -> None:
        """The recording is still growing, and its oldest files are being deleted."""
        if self.profile:
            done = subprocess.run([PMCTOP, "report", self.profile, "--format", "html"], capture_output=True)
            self.books.expect(done.returncode == 0 and b"step_spin" in done.stdout and len(done.stdout) < 2e6,
                              "the page is missing, lacks the profile, or is too large", done.stderr)

    def visit(self) -> None:
        for name, process in self.processes.items():
            if process.poll() is not None:
                sys.exit(f"not ok - the {name} on {self.engine} ended: {process.communicate()[1]!r}")
            pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
            self.usage[name].append((pages * os.sysconf("SC_PAGE_SIZE") / 2**20, len(os.listdir(f"/proc/{process.pid}/fd"))))
        for terminal, keys in self.terminals:
            os.write(terminal, next(keys).encode())
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.address, timeout=60) as page:
            found = re.search(rb'^pmctop_events_total\{event="page_faults",command="steady"\} (\d+)', page.read(), re.M)
        self.books.expect(not found or int(found[1]) >= self.exported, "an exported counter fell")
        self.exported = int(found[1]) if found else self.exported

    def judge(self) -> bool:
        self.books.expect(max(mb for mb, _ in self.usage["dashboard"]) < DASHBOARD_MB_MAX, "the dashboard is too large")
        verdicts = [self.books.judge(self.engine)]
        verdicts += [has_levelled_off(f"the {name} on {self.engine}", usage) for name, usage in self.usage.items()]
        return all(verdicts)


def is_usable(engine: str) -> bool:
    done = subprocess.run([os.path.join(os.path.dirname(LOAD), "probe"), engine], capture_output=True, text=True)
    assert done.returncode in (0, 77)
    if done.returncode:
        print(f"ok - {engine} # skip {done.stdout.strip()}")
    return not done.returncode


def main() -> int:
    engines = [engine for engine in sys.argv[3:] or ("bpf", "papi", "perf", "proc") if is_usable(engine)]
    with ThreadPoolExecutor(3 * len(engines)) as pool, tempfile.TemporaryDirectory() as folder, \
            contextlib.ExitStack() as stack:
        loads = [subprocess.Popen([LOAD, *steps.split()]) for steps in CHURN]
        for load in loads:
            stack.callback(load.kill)
        teams = [Watchers(engine, folder, stack, loads[0].pid) for engine in engines]
        readers = [pool.submit(team.read_records) for team in teams]
        readers += [pool.submit(drain, terminal) for team in teams for terminal, _ in team.terminals]
        end = time.monotonic() + float(sys.argv[2])
        for turn in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(1)):
            for team in teams:
                team.visit()
                if turn % 60 == 0:
                    team.report()
            time.sleep(1)
        for team in teams:
            team.books.expect(team.exported > 0, "the exporter has no counts")
            for name, process in team.processes.items():
                process.terminate()
                # With a command, the status is that of the command, which got the signal.
                status = 128 + signal.SIGTERM if "profiling" in name else 0
                team.books.expect(process.wait() == status, f"the {name} ended with a failure", process.returncode)
        for reader in readers:
            reader.result()
        return [team.judge() for team in teams].count(False)


if __name__ == "__main__":
    sys.exit(main())
