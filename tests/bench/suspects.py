"""How often correlation names the right suspect, on real processes. doc/slowdowns.md has the method."""

import contextlib
import os
import random
import re
import subprocess
import tempfile
import time

RUNS, INTERVAL_MS, INTERVALS = 10, 200, 50
BYSTANDERS = ["one", "two", "three"]


def bursts(dice: random.Random, first_pause: int, threads: int) -> list[str]:
    """Steps that rest and work in turn, for 4 to 10 intervals of CPU time each."""
    steps = f"sleep {first_pause * INTERVAL_MS}"
    for _ in range(12):
        spin = f"spin {dice.randint(4, 10) * INTERVAL_MS // (2 * threads)}"
        steps += f" threads {threads - 1} [ {spin} ] {spin} sleep {dice.randint(4, 10) * INTERVAL_MS}"
    return steps.split()


def cast(dice: random.Random, pinned: bool, antagonist: bool) -> dict[str, list[str]]:
    near, far = (["cpu", "0"], ["cpu", "1"]) if pinned else ([], [])
    steady = "forever [ spin 100 ]".split()
    loads = {"victim": near + steady}
    for name in BYSTANDERS:
        loads[name] = far + bursts(dice, dice.randint(0, 8), 1) if pinned else steady
    if antagonist:
        loads["antagonist"] = near + bursts(dice, dice.randint(8, 14), 1 if pinned else 2 * (os.cpu_count() or 1))
    return loads


def first_suspect(pmctop: str, load: str, loads: dict[str, list[str]], counted: list[str]) -> str | None:
    with contextlib.ExitStack() as stack:
        tmux = ["tmux", "-f", "/dev/null", "-u", "-S", stack.enter_context(tempfile.TemporaryDirectory()) + "/socket"]
        for name, steps in loads.items():
            stack.callback(stack.enter_context(subprocess.Popen([load, "name", name, *steps])).kill)
        scope = ["--name", ",".join(counted)] if counted else []
        subprocess.run([*tmux, "new-session", "-d", "-x", "100", "-y", "30", pmctop, "--engine", "perf",
                        "-d", f"{INTERVAL_MS}ms", "-F", "victim !tmux !pmctop", *scope], check=True)
        stack.callback(subprocess.run, [*tmux, "kill-server"], check=True)
        time.sleep(INTERVALS * INTERVAL_MS / 1000)
        subprocess.run([*tmux, "send-keys", "Space", "s"], check=True)
        for _ in range(200):
            screen = subprocess.check_output([*tmux, "capture-pane", "-p"], text=True)
            if re.search(r"victim \(.*3 Suspects.*\n\S", screen) and " Quit" in screen:
                named = re.search(r"^ 1\. (\S+)", screen, re.MULTILINE)
                return named[1] if named else None
            time.sleep(0.05)
        raise RuntimeError(f"the suspects never showed:\n{screen}")


def measure(pmctop: str, load: str) -> None:
    print(f"\nThe first suspect, in {RUNS} runs (target: 9 right)".ljust(53), "antagonist     other    nobody")
    for title, pinned, antagonist, counted in [
        ("antagonist; steady bystanders on all CPUs", False, True, []),
        ("no antagonist; the same", False, False, []),
        ("antagonist on its CPU; bystanders in bursts", True, True, []),
        ("an antagonist that is not counted; the same", True, True, ["victim", *BYSTANDERS]),
    ]:
        named = [first_suspect(pmctop, load, cast(random.Random(), pinned, antagonist), counted)
                 for _ in range(RUNS)]
        right, nobody = named.count("antagonist"), named.count(None)
        print(f"  {title:<51} {right:9} {RUNS - right - nobody:9} {nobody:9}", flush=True)
