"""Measures pmctop beside its peers, on the same loads in one run. doc/cost.md has the method."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import busy
import causes
import gates
import incidents
import profiles
import recording
import released
import reports
import scaling
import suspects
from harness import LOAD, PMCTOP, TOP, Figures, Terminal, cpu_each_second, crowd, pmctop, report


def bench_watching() -> None:
    watchers = {
        "bpf": pmctop("bpf"), "perf": pmctop("perf"), "top": ["top", "-d", "1"],
        "htop": ["htop", "-d", "10"], "pidstat": ["pidstat", "1"], "atop": ["atop", "1"],
        "perf stat": ["perf", "stat", "-a", "--per-thread", "-I", "1000", "-e", "task-clock"],
    }
    cpu: Figures = {}
    memory: Figures = {}
    with crowd(10):
        for name, command in watchers.items():
            with Terminal(command) as terminal:
                cpu[name] = cpu_each_second(terminal, 7 if name in ("bpf", "perf", "top") else 3)
                memory[name] = [terminal.rss_mb()]
        # 600 intervals are a full history.
        with Terminal(pmctop("bpf", "-d", "0.01", "--history", "6")) as terminal:
            terminal.read(7)
            memory["bpf, full history"] = [terminal.rss_mb()]
    with crowd(1), Terminal(watchers["bpf"]) as terminal:
        cpu["bpf, a tenth of the threads"] = cpu_each_second(terminal, 7)
    report("CPU time, ms each second", cpu, ("bpf", "top", "0.03"), ("perf", "top", "0.15"),
           ("bpf", "bpf, a tenth of the threads", "1.5"))
    report("Resident memory, MB", memory, ("bpf, full history", "perf stat", "0.33"))


def bench_response() -> None:
    first: Figures = {"bpf": [], "top": []}
    keys: Figures = {"sort": [], "move": []}
    with crowd(10):
        for _ in range(5):
            for name, command in (("bpf", pmctop("bpf")), ("top", ["top"])):
                with Terminal(command) as terminal:
                    terminal.read(10, until=b"busy")
                    first[name].append(1000 * (time.monotonic() - terminal.started))
        with Terminal(pmctop("bpf", "-H", "-i", "-d", "1h")) as terminal:
            terminal.read(20, until=b" ran")
            for name, key in [("sort", b"R"), ("move", b"j")] * 10:
                terminal.read(0.05)
                start = time.monotonic()
                os.write(terminal.master, key)
                terminal.read(5, until=b"\x1b")
                keys[name].append(1000 * (time.monotonic() - start))
    report("Time to the first frame with rows, ms", first, ("bpf", "top", "1"))
    report("From a key to the repaint, 10,000 rows, ms (target: 16)", keys)


@contextlib.contextmanager
def watched_by(engine: str) -> Iterator[None]:
    if engine == "nothing":
        yield
        return
    with Terminal(pmctop(engine)) as terminal:
        terminal.read(10, until=b" ran")
        yield


def bench_switches() -> None:
    times: Figures = {"nothing": [], "bpf": [], "perf": []}
    for _ in range(31):
        for engine, values in times.items():
            with watched_by(engine):
                values.append(float(subprocess.check_output([LOAD, "cpu", "0", "ping-pong", "60000"])))
    for engine in ("bpf", "perf"):
        times[f"added by {engine}"] = [a - b for a, b in zip(times[engine], times["nothing"])]
    report("A switch in a pipe ping-pong, ns", times, ("added by bpf", "added by perf", "0.5"))


def bench_build() -> None:
    times: Figures = {"nothing": [], "bpf": []}
    with tempfile.TemporaryDirectory() as folder:
        make = ["make", "-s", "-C", folder, f"-j{os.cpu_count()}"]
        subprocess.run([TOP / "configure", "-q", "CFLAGS=-O0"], cwd=folder, check=True)
        for _ in range(5):
            for engine, values in times.items():
                subprocess.run([*make, "clean"], check=True, capture_output=True)
                with watched_by(engine):
                    start = time.monotonic()
                    subprocess.run(make, check=True, capture_output=True)
                    values.append(time.monotonic() - start)
        report("A parallel build of pmctop, s", times, ("bpf", "nothing", "1.01, or the spread"))

        subprocess.run([*make, "clean"], check=True, capture_output=True)
        compare_with_perf_stat("That build", make)
    compare_with_perf_stat("2,000 processes of 1 ms", [LOAD, *"repeat 2000 [ in-child [ faults 200 spin 1 ] ]".split()])


def compare_with_perf_stat(title: str, job: list[str]) -> None:
    events = ["page-faults", "context-switches", "task-clock"]
    with tempfile.TemporaryDirectory() as folder:
        counting = pmctop("bpf", "--summary", "-g", "command", "--format", "json", "-o", f"{folder}/ours")
        reference = ["perf", "stat", "-x,", "-o", f"{folder}/theirs", "-e", ",".join([*events, "user_time", "system_time"])]
        subprocess.run([*counting, "--", *reference, *job], check=True, capture_output=True)
        rows = json.loads(Path(folder, "ours").read_text())["rows"]
        lines = [line.split(",") for line in Path(folder, "theirs").read_text().splitlines()[2:]]
    theirs = {line[2]: float(line[0]) * (1e6 if line[1] == "msec" else 1) for line in lines}
    ours = {event: sum(r["counts"][event.replace("-", "_")] for r in rows if not r["command"].startswith("perf"))
            for event in events}
    print(f"\n{title}, bpf / perf stat (target: 0.99 to 1.01)")
    for event in events:
        print(f"  {event:<50} {ours[event] / theirs[event]:9.4f}")
    print(f"  {'CPU time / user_time + system_time':<50} "
          f"{ours['task-clock'] / (theirs['user_time'] + theirs['system_time']):9.4f}", flush=True)


def bench_serving() -> None:
    memory: Figures = {}
    with Terminal([PMCTOP, "serve", "--listen", "0"]) as terminal:
        for names in (1000, 10000, 20000):
            subprocess.run([LOAD, *f"repeat {names} [ in-child [ numbered {names}- ] ]".split()], check=True)
            terminal.read(2.5)
            memory[f"after {names} more names"] = [terminal.rss_mb()]
    report("serve: resident memory, MB", memory, ("after 20000 more names", "after 10000 more names", "1"))


def bench_guest() -> None:
    folder = TOP / "build/guest"
    subprocess.run([TOP / "tests/guest/run-scenarios", folder, "papi bench"], check=True,
                   capture_output=True)
    figures: Figures = {}
    for name in ("papi", "tiptop"):
        readings = [int(n) / 1e6 for n in (folder / "results/papi.bench" / f"{name}.ns").read_text().split()]
        figures[name] = [after - before for before, after in zip(readings, readings[1:])]
    report("In the guest, 500 tasks: CPU time, ms each second", figures, ("papi", "tiptop", "0.5"))


PARTS = {"watching": bench_watching, "response": bench_response, "switches": bench_switches,
         "build": bench_build, "guest": bench_guest, "suspects": lambda: suspects.measure(PMCTOP, LOAD),
         "recording": recording.bench_recording, "diff": recording.bench_diff, "serving": bench_serving,
         "scaling": scaling.bench_scaling, "agreement": profiles.bench_agreement,
         "profiling": profiles.bench_profiling, "always-on": profiles.bench_always_on,
         "released": released.bench_released, "causes": causes.bench_causes,
         "incidents": incidents.bench_incidents, "gates": gates.bench_gates,
         "busy": busy.bench_busy, "history": busy.bench_history,
         "reports": reports.bench_reports}

if __name__ == "__main__":
    for part in sys.argv[2:] or PARTS:
        PARTS[part]()
