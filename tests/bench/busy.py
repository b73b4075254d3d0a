"""Measures pmctop beside top on a machine whose processes all run, and what its history takes."""

import os
import tempfile
import time

from harness import PMCTOP, Figures, Terminal, cpu_each_second, pmctop, report, waking

PROCESSES = 2500
PERIOD_MS = 600


def bench_busy() -> None:
    with tempfile.TemporaryDirectory() as folder, waking(PROCESSES, PERIOD_MS):
        watchers = {
            "top": ["top", "-d", "1"], "bpf": pmctop("bpf"), "perf": pmctop("perf"),
            "record": [PMCTOP, "record", f"{folder}/recording", "--if-exists", "append", "--engine", "bpf"],
            "serve": [PMCTOP, "serve", "--listen", "0", "--engine", "bpf"],
        }
        cpu: Figures = {name: [] for name in watchers}
        for _ in range(3):
            for name, command in watchers.items():
                with Terminal(command) as terminal:
                    # The first seconds go to the names of all processes, and on perf to their counters.
                    terminal.read(0 if name == "top" else 7)
                    readings = cpu_each_second(terminal, 10)
                    cpu[name].append(sum(readings) / len(readings))
    report("Busy load: CPU time, ms each second", cpu,
           *((name, "top", "none" if name == "perf" else "0.15") for name in watchers if name != "top"))


KEYS = {"move": [b"j", b"k"], "page": [b"\x1b[6~", b"\x1b[5~"], "reverse": [b"R", b"R"], "sort": [b"<", b">"],
        "step in time": [b"[", b"]"]}


def time_keys(terminal: Terminal) -> Figures:
    times: Figures = {name: [] for name in KEYS}
    for _ in range(25):
        for name, presses in KEYS.items():
            for key in presses:
                terminal.read(0.05)
                start = time.monotonic()
                os.write(terminal.master, key)
                terminal.read(5, until=b"\x1b")
                times[name].append(1000 * (time.monotonic() - start))
    return times


def bench_history() -> None:
    """Ten minutes of the busy load, which is the whole default history. With idle threads it has 10,000 rows."""
    memory: Figures = {}
    with waking(PROCESSES, PERIOD_MS, idle_threads=3), Terminal(pmctop("bpf")) as terminal:
        for name, seconds in ("after one minute", 60), ("after ten minutes", 541):
            terminal.read(seconds)
            memory[name] = [terminal.rss_mb()]
        growth = (memory["after ten minutes"][0] - memory["after one minute"][0]) * 2**20
        report("Busy load: resident memory, MB", memory)
        report("History, bytes for each row (target: 35)", {"bpf": [growth / (541 * PROCESSES)]})
        # The timeline begins with the length of the history, and a new size has it drawn again.
        terminal.resize(41)
        terminal.read(5, until=b"-10m")
        os.write(terminal.master, b"Hi")
        terminal.read(3)
        report("From a key to the repaint, 10,000 rows and a full history, ms (target: 16)", time_keys(terminal))
