"""Measures the time of `report`: beside the released commit, and as the recording grows."""

import subprocess
import tempfile
import time
from pathlib import Path

from harness import BUILD, LOAD, PMCTOP, Figures, Terminal, crowd, report
from released import BASE, released_pmctop


def seconds_to_report(program: str, file: Path) -> float:
    start = time.monotonic()
    subprocess.run([program, "report", file], stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - start


def record(file: Path, *options: str) -> Path:
    subprocess.run([PMCTOP, "record", file, *options], capture_output=True, check=True)
    return file


def stretch(short: Path, file: Path, intervals: int) -> Path:
    """A long recording is made of the intervals of a real one, again and again."""
    with file.open("wb") as out:
        subprocess.run([BUILD / "tests/loads/stretch", short, str(intervals)], stdout=out, check=True)
    return file


def rotate(folder: Path, files: int) -> Path:
    folder.mkdir()
    with Terminal([PMCTOP, "record", f"{folder}/rotated", "-d", "10ms", "--max-size", "4K"]) as terminal:
        while not (folder / f"rotated.{files:06}").exists():
            terminal.read(0.1)
    return folder / "rotated"


def bench_reports() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with crowd(10, busy=20):
            day = stretch(record(folder / "short", "-n", "20"), folder / "day", 86400)
        cases = {"a day": (PMCTOP, day), f"a day, {BASE}": (released_pmctop(), day)}
        for files in (300, 3000):
            cases[f"{files} rotated files"] = PMCTOP, rotate(folder / str(files), files)
        for processes in (10000, 100000):
            steps = f"repeat {processes} [ in-child [ numbered job- ] ]".split()
            cases[f"{processes} short processes"] = PMCTOP, record(folder / f"forks-{processes}", "-d", "0.1", "--", LOAD, *steps)
        times: Figures = {case: [] for case in cases}
        for _ in range(5):
            for case, (program, file) in cases.items():
                times[case].append(seconds_to_report(program, file))
    report("report, s", times, ("a day", f"a day, {BASE}", "0.2"),
           ("3000 rotated files", "300 rotated files", "12"),
           ("100000 short processes", "10000 short processes", "12"))
