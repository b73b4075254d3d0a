"""The default dashboard beside that of an earlier commit, which BASE in the environment can name."""

import collections
import os
import time

from harness import BUILD, PMCTOP, TOP, Figures, Terminal, cpu_each_second, crowd, report, run

BASE = os.environ.get("BASE", "158f607")


def released_pmctop() -> str:
    folder = BUILD / f"released-{BASE}"
    if not (folder / "pmctop").exists():
        run(f"mkdir -p {folder} && git -C {TOP} archive {BASE} | tar -x -C {folder} && cd {folder} && "
            f"autoreconf -i && ./configure && make -j{os.cpu_count()} pmctop")
    return str(folder / "pmctop")


def bench_released() -> None:
    programs = {"now": PMCTOP, BASE: released_pmctop()}
    start: Figures = collections.defaultdict(list)
    cpu: Figures = collections.defaultdict(list)
    memory: Figures = collections.defaultdict(list)
    with crowd(10):
        for _ in range(7):
            for name, program in programs.items():
                with Terminal([program]) as terminal:
                    terminal.read(10, until=b"busy")
                    start[name].append(1000 * (time.monotonic() - terminal.started))
                    cpu[name] += cpu_each_second(terminal, 3)
                    memory[name].append(terminal.rss_mb())
    report("Time to the first rows, ms", start, ("now", BASE, "1"))
    report("CPU time, ms each second", cpu, ("now", BASE, "1"))
    report("Resident memory, MB", memory)
