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
            "record": [PMCTOP, "record", f"{folder}/recording", "--engine", "bpf"],
            "serve": [PMCTOP, "serve", "--listen", "0", "--engine", "bpf"],
        }
        cpu: Figures = {name: [] for name in watchers}
        for _ in range(3):
            for name, command in watchers.items():
                with Terminal(command) as terminal:
                    # The first seconds go to the names of all processes, and on perf to their counters.
                    terminal.read(6 if name == "perf" else 3)
                    readings = cpu_each_second(terminal, 10)
                    cpu[name].append(sum(readings) / len(readings))
    report("Busy load: CPU time, ms each second", cpu,
           *((name, "top", "none" if name == "perf" else "0.15") for name in watchers if name != "top"))


def bench_history() -> None:
    """Ten minutes of the busy load, which is the whole default history."""
    memory: Figures = {}
    with waking(PROCESSES, PERIOD_MS), Terminal(pmctop("bpf")) as terminal:
        for name, seconds in ("after one minute", 60), ("after ten minutes", 541):
            terminal.read(seconds)
            memory[name] = [terminal.rss_mb()]
        # The timeline begins with the length of the history, and a new size has it drawn again.
        terminal.resize(41)
        terminal.read(5, until=b"-10m")
    growth = (memory["after ten minutes"][0] - memory["after one minute"][0]) * 2**20
    report("Busy load: resident memory, MB", memory)
    report("History, bytes for each row (target: 35)", {"bpf": [growth / (541 * PROCESSES)]})


def bench_keys() -> None:
    """Of the 10,000 rows 2,500 run, so the 600 intervals have as many rows as those of the busy load."""
    keys = {"move": b"jk", "page": b"\x1b[6~,\x1b[5~", "reverse": b"R", "sort": b"<>", "step in time": b"[]"}
    times: Figures = {name: [] for name in keys}
    with waking(PROCESSES, 90, idle_threads=3), Terminal(pmctop("bpf", "-H", "-i", "-d", "0.1")) as terminal:
        terminal.read(75)
        os.write(terminal.master, b"p")
        for _ in range(20):
            for name, presses in keys.items():
                for key in presses.split(b",") if b"," in presses else [bytes([key]) for key in presses]:
                    terminal.read(0.03)
                    start = time.monotonic()
                    os.write(terminal.master, key)
                    terminal.read(5, until=b"\x1b")
                    times[name].append(1000 * (time.monotonic() - start))
    report("From a key to the repaint, 10,000 rows and a full history, ms (target: 16)", times)
