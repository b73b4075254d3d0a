"""Runs pmctop, and reads and writes transcripts: command lines, with what each of them printed."""

import gzip
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

RECORDINGS = Path(__file__).resolve().parent.parent / "recordings"
ENVIRONMENT = {"TZ": "UTC0", "LC_ALL": "C.UTF-8"}
TIMEOUT = 60  # Only to end a hang.
# This metric has no series until some work has gone uncounted.
MAY_HAVE_NO_SERIES = "pmctop_uncounted_seconds_total"


@dataclass(frozen=True)
class Case:
    kind: str  # How its output is compared: a key of compare.KINDS.
    command: str  # In it, {pid} stands for a running load, and {new} for a file that does not exist.
    status: int = 0
    output: str = ""
    messages: str = ""  # Standard error, which is neither kept nor compared.


def read(release: Path) -> list[Case]:
    text = gzip.decompress((release / "transcript.gz").read_bytes()).decode()
    fields = re.split(r"^### (\S+) (\d+) (.*)\n", text, flags=re.MULTILINE)[1:]
    return [Case(kind, command, int(status), output)
            for kind, status, command, output in zip(*[iter(fields)] * 4, strict=True)]


def write(release: Path, cases: list[Case]) -> None:
    text = "".join(f"### {case.kind} {case.status} {case.command}\n{case.output}" for case in cases)
    (release / "transcript.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def has_every_series(page: str) -> bool:
    return all(name == MAY_HAVE_NO_SERIES or re.search(rf"^{name}[{{ _]", page, re.MULTILINE)
               for name in re.findall(r"^# TYPE (\S+)", page, re.MULTILINE))


def scrape(address: str) -> str:
    """Returns a page from after the first intervals, each of which changes it."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    pages: set[str] = set()
    deadline = time.monotonic() + TIMEOUT
    while True:
        with opener.open(f"http://{address}/metrics", timeout=TIMEOUT) as response:
            page: str = response.read().decode()
        pages.add(page)
        if (len(pages) > 3 and has_every_series(page)) or time.monotonic() > deadline:
            return page
        time.sleep(0.01)


def await_address(process: "subprocess.Popen[bytes]", messages: Path) -> str | None:
    """Returns where an exporter says that it serves, or None if it ends or hangs first."""
    deadline = time.monotonic() + TIMEOUT
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"http://(127\.0\.0\.1:\d+)/", messages.read_text(errors="replace")):
            return found[1]
        time.sleep(0.005)
    return None


def run_one(case: Case, folder: Path, load: int) -> Case:
    scratch = Path(tempfile.mkdtemp(dir=folder))
    output, messages = scratch / "output", scratch / "messages"
    words = shlex.split(case.command.format(pid=load, new=f"{scratch.name}/new"))
    page = ""
    with output.open("wb") as stdout, messages.open("wb") as stderr:
        process = subprocess.Popen(words, cwd=folder, env={**os.environ, **ENVIRONMENT},
                                   stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
    try:
        if words[1] == "serve" and (address := await_address(process, messages)):
            page = scrape(address) if case.kind == "metrics" else ""
            process.terminate()
        status = process.wait(TIMEOUT)
    finally:
        process.kill()
    text = "" if case.kind == "status" else page or output.read_bytes().decode(errors="replace")
    return replace(case, status=status, output=text, messages=messages.read_text(errors="replace"))


def run(cases: list[Case], release: Path, recordings: Path) -> list[Case]:
    """Runs the cases with the pmctop and the load on PATH, in a folder with a release's files."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file in [*release.iterdir(), *recordings.iterdir(), *RECORDINGS.glob("format-*.pmc")]:
            shutil.copy(file, folder)
        with subprocess.Popen("load forever [ faults 10 sleep 2 ]".split()) as load:
            try:
                with ThreadPoolExecutor(3) as pool:
                    return list(pool.map(lambda case: run_one(case, folder, load.pid), cases))
            finally:
                load.kill()
