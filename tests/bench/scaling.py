"""Measures the dashboard at the usual number of tasks, columns and history, and at ten times each."""

import os
import tempfile

from harness import Figures, Terminal, cpu_each_second, pmctop, report, waking


def bench_scaling() -> None:
    cpu: Figures = {}
    memory: Figures = {}

    def measure(name: str, command: list[str], filling: float = 0, keys: bytes = b"") -> None:
        with Terminal(command) as terminal:
            terminal.read(20, until=b" ran")
            os.write(terminal.master, keys)
            terminal.read(filling)
            cpu[name] = cpu_each_second(terminal, 5)
            memory[name] = [terminal.rss_mb()]

    pairs = []
    for engine in ("bpf", "perf"):
        pairs.append((f"{engine}, 3000 tasks", f"{engine}, 300 tasks", "10"))
    for tasks in (300, 3000):
        with waking(tasks, 700):
            for engine in ("bpf", "perf"):
                # perf first has to give each task its counters, 512 of them at a tick.
                measure(f"{engine}, {tasks} tasks", pmctop(engine), 8)

    with tempfile.NamedTemporaryFile("w") as config, waking(300, 700):
        config.write("".join(f"[formula f{i}]\nvalue = page_faults / {i + 1}\n" for i in range(60)))
        config.flush()
        for columns in (6, 60):
            names = ",".join(f"f{i}" for i in range(columns))
            for name, more in (("dashboard", []), ("JSON", ["--format", "json", "-c"])):
                command = pmctop("bpf", "--config", config.name, "--columns", names, *more)
                with Terminal(command) as terminal:
                    cpu[f"{name}, {columns} columns"] = cpu_each_second(terminal, 3)
                    memory[f"{name}, {columns} columns"] = [terminal.rss_mb()]
        pairs += [(f"{name}, 60 columns", f"{name}, 6 columns", "10") for name in ("dashboard", "JSON")]

        # An open row, with the whole history in its charts.
        for seconds in (6, 60):
            measure(f"{seconds}00 intervals", pmctop("bpf", "-d", "10ms", "--history", str(seconds)), seconds, b"j\rz")
        pairs.append(("6000 intervals", "600 intervals", "1.5"))
    report("Scaling: CPU time, ms each second", cpu, *pairs)
    report("Scaling: resident memory, MB", memory, *pairs)
