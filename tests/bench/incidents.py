"""Whether the report on ten minutes of PostgreSQL begins with what was done to it, and with nothing else.

LENGTH in the environment changes the seconds of the recordings, RECORDINGS chooses them, and KEEP names a folder for them.
"""

import datetime
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from causes import quota, running, under_load, until
from harness import PMCTOP

LENGTH = float(os.environ.get("LENGTH", 600))
EPISODES = {"disturbed": ["neighbour", "quota"], "quiet": []}
TOLERANCE = 2  # seconds, for the start and for the end
NEIGHBOUR = f"exec xz -T{os.cpu_count()} -c /dev/urandom"

# The kind of its cause, its start and its end.
Episode = tuple[str, float, float]


def record(file: Path, cgroup: Path, kinds: list[str]) -> list[Episode]:
    """Each episode takes a twentieth of the recording, at a random time in a part of its own."""
    episodes = []
    with subprocess.Popen([PMCTOP, "record", file], stderr=subprocess.DEVNULL) as recorder:
        until(file.exists, "the recording")
        began = time.time()
        for part, kind in enumerate(kinds):
            time.sleep(began + LENGTH * (part + random.uniform(0.3, 0.7)) / len(kinds) - time.time())
            start = time.time()
            with quota(cgroup) if kind == "quota" else running(NEIGHBOUR):
                time.sleep(LENGTH / 20)
            episodes.append((kind, start, time.time()))
        time.sleep(began + LENGTH - time.time())
        recorder.terminate()
    return episodes


def matches(incident: dict, episode: Episode) -> bool:
    kind, start, end = episode
    found = datetime.datetime.fromisoformat(incident["start"]).timestamp()
    return (incident["cause"]["kind"] == kind and (kind == "quota" or incident["cause"]["who"]["name"] == "xz")
            and any(victim["name"] == "postgres" for victim in incident["victims"])
            and max(abs(found - start), abs(found + incident["duration"] - end)) <= TOLERANCE)


def judge(file: Path, episodes: list[Episode]) -> None:
    text = subprocess.check_output([PMCTOP, "report", file], text=True)
    incidents = json.loads(subprocess.check_output([PMCTOP, "report", file, "--format", "json"]))["incidents"]
    print("\n" + text.partition("\nLargest consumers")[0])
    for episode in episodes:
        found = any(matches(incident, episode) for incident in incidents[:len(episodes)])
        times = " to ".join(time.strftime("%T", time.localtime(moment)) for moment in episode[1:])
        print(f"  {episode[0]}, {times}: {'among the first' if found else 'MISSED'}")
    others = sum(not any(matches(incident, episode) for episode in episodes) for incident in incidents)
    print(f"  other incidents: {others}   target: 0\n  lines of the report: {len(text.splitlines())}", flush=True)


def bench_incidents() -> None:
    with tempfile.TemporaryDirectory() as top:
        Path(top).chmod(0o755)
        with under_load("postgres", Path(top, "postgres")) as cgroup:
            for name in os.environ.get("RECORDINGS", " ".join(EPISODES)).split():
                file = Path(os.environ.get("KEEP", top), f"{name}.pmc")
                judge(file, record(file, cgroup, EPISODES[name]))
