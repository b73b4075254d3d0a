"""What the benchmarks share: a terminal, a crowd of processes, and the printing of figures."""

import contextlib
import fcntl
import os
import pty
import resource
import select
import signal
import statistics
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Iterator
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv[1]).resolve()
PMCTOP, LOAD = str(BUILD / "pmctop"), str(BUILD / "tests/loads/load")
Figures = dict[str, list[float]]


def pmctop(engine: str, *options: str) -> list[str]:
    return [PMCTOP, "--engine", engine, *options]


def run(*command: str) -> float:
    """Returns the CPU time in seconds of a command and all that it started."""
    words = ["sh", "-c", command[0]] if len(command) == 1 else list(command)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def as_postgres(program: str) -> str:
    folder = max(Path("/usr/lib/postgresql").glob("*/bin"))
    return f"setpriv --reuid postgres --regid postgres --clear-groups {folder / program}"


class Terminal:
    """A program on a terminal of 120x40, whose output is read and thrown away."""

    def __init__(self, command: list[str]) -> None:
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        environment = {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8", "HOME": "/nonexistent"}
        self.started = time.monotonic()
        self.process = subprocess.Popen(
            command, stdin=slave, stdout=slave, stderr=slave, env=environment, start_new_session=True)
        os.close(slave)

    def read(self, seconds: float, until: bytes | None = None) -> None:
        seen = b""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self.master], [], [], left)[0]:
                seen = seen[-100:] + os.read(self.master, 1 << 16)
                if until and until in seen:
                    return
        if until:
            sys.exit(f"{self.process.args!r} never showed {until!r}")

    def resize(self, lines: int) -> None:
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", lines, 120, 0, 0))
        self.process.send_signal(signal.SIGWINCH)

    def cpu_ms(self) -> float:
        return time.clock_gettime_ns(~self.process.pid << 3 | 2) / 1e6

    def rss_mb(self) -> float:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.master)


@contextlib.contextmanager
def children(steps: str, threads: int) -> Iterator[None]:
    """Runs a load, from when its children have that many threads until all of them are gone."""
    with subprocess.Popen([LOAD, *steps.split()]) as parent:
        listing = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
        while sum(len(os.listdir(f"/proc/{pid}/task")) for pid in listing.read_text().split()) < threads:
            time.sleep(0.2)
        pids = listing.read_text().split()
        try:
            yield
        finally:
            parent.kill()
    while any(os.path.exists(f"/proc/{pid}") for pid in pids):
        time.sleep(0.2)


def crowd(threads: int, busy: int = 3) -> contextlib.AbstractContextManager[None]:
    """1,000 processes of idle threads, and some that work a twentieth of the time."""
    return children(f"children 1000 [ threads {threads - 1} [ idle ] idle ] "
                    f"children {busy} [ name busy forever [ spin 5 faults 100 sleep 100 ] ] idle",
                    1000 * threads + busy)


def waking(processes: int, period_ms: int, idle_threads: int = 0) -> contextlib.AbstractContextManager[None]:
    return children(f"children {processes} [ threads {idle_threads} [ idle ] forever [ sleep {period_ms} ] ] idle",
                    processes * (1 + idle_threads))


def report(title: str, figures: Figures, *ratios: tuple[str, str, str]) -> None:
    print(f"\n{title:<52} {'median':>9} {'least':>9} {'most':>9}")
    for name, values in figures.items():
        print(f"  {name:<50} {statistics.median(values):9.2f} {min(values):9.2f} {max(values):9.2f}")
    for ours, theirs, target in ratios:
        ratio = statistics.median(figures[ours]) / statistics.median(figures[theirs])
        print(f"  {ours + ' / ' + theirs:<50} {ratio:9.4f}   target: {target}", flush=True)


def cpu_each_second(terminal: Terminal, seconds: int) -> list[float]:
    terminal.read(2.7)
    readings = [terminal.cpu_ms()]
    for _ in range(seconds):
        terminal.read(1)
        readings.append(terminal.cpu_ms())
    return [after - before for before, after in zip(readings, readings[1:])]
