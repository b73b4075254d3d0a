"""How often the gate of `pmctop compare` is right on a noisy machine, and its means beside hyperfine's."""

import contextlib
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from causes import running
from harness import LOAD, PMCTOP, TOP

TRIES = int(os.environ.get("TRIES", 20))

# On each CPU, xz works and rests for random times of up to a second. It takes the CPU and its caches.
NOISE = f"""for cpu in $(seq {os.cpu_count()}); do {sys.executable} -c '
import random, subprocess, time
while True:
    subprocess.run(["timeout", "--foreground", f"{{random.uniform(0.02, 1):.2f}}", "xz", "-9", "-c", "/dev/urandom"])
    time.sleep(random.random())' & done; wait"""


def count_failures(title: str, target: str, *words: str) -> None:
    failures, times = 0, []
    for _ in range(TRIES):
        start = time.monotonic()
        status = subprocess.run([PMCTOP, "compare", *words], capture_output=True).returncode
        times.append(time.monotonic() - start)
        if status not in (0, 3):
            sys.exit(f"compare {words} ended with status {status}")
        failures += status == 3
    print(f"  {title:<46} {failures:6} {statistics.median(times):9.1f} {max(times):9.1f}   target: {target}", flush=True)


def beside_hyperfine(command: str, folder: str) -> None:
    """Its interval is computed from its runs, at the same level as ours."""
    subprocess.run(["hyperfine", "-N", "--warmup", "1", "--runs", "40", "--export-json", f"{folder}/theirs", command],
                   check=True, capture_output=True)
    theirs = json.loads(Path(folder, "theirs").read_text())["results"][0]
    page = subprocess.check_output([PMCTOP, "compare", "--runs", "40", "--format", "json", command, "true"])
    ours = json.loads(page)["commands"][0]["measures"]["wall_time"]
    means = ours["mean"] / 1e6, theirs["mean"] * 1e3
    margins = ours["margin"] / 1e6, 2.98 * theirs["stddev"] * 1e3 / math.sqrt(40)
    print(f"  {command.replace(folder + '/', ''):<30}", *(f"{mean:8.2f} +-{margin:6.2f}" for mean, margin in zip(means, margins)),
          "  agree" if abs(means[0] - means[1]) <= sum(margins) else "  DIFFER", flush=True)


def bench_gates() -> None:
    with tempfile.TemporaryDirectory() as folder:
        text = b"".join(path.read_bytes() for path in sorted((TOP / "src").rglob("*.c")))
        for name, copies in ("usual", 40), ("larger", 46):
            Path(folder, name).write_bytes(text[:50_000] * copies)
        usual, larger = (f"gzip -c {folder}/{name}" for name in ("usual", "larger"))
        with running(NOISE):
            print(f"\n{f'compare --fail-above, in {TRIES} tries beside noise':<48} failed  median s longest s")
            count_failures("the same command; times 5%, faults 1%", "1 at most", "--max-time", "15",
                           "--fail-above", "wall_time=5,cpu_time=5,page-faults=1", usual, usual)
            count_failures("3% more page faults, at 1%", "all", "--fail-above", "page-faults=1",
                           f"{LOAD} faults 10000", f"{LOAD} faults 10300")
            count_failures("15% more input for gzip, at 5% of CPU time", "18 of 20", "--fail-above", "cpu_time=5", usual, larger)
        for title, noise in ("beside noise", running(NOISE)), ("on a quiet machine", contextlib.nullcontext()):
            print(f"\n{f'Wall time {title}, ms':<32} {'pmctop':>17} {'hyperfine':>17}")
            with noise:
                for command in usual, f"sha256sum {folder}/larger", "sleep 0.05":
                    beside_hyperfine(command, folder)
