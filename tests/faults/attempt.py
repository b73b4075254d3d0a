"""One run of pmctop, with at most one fault, and what must hold of every such run."""

import fcntl
import os
import pty
import re
import select
import shutil
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable
from pathlib import Path
from typing import cast

BUILD = Path(sys.argv[1]).resolve()
PATIENCE = 60
CAUSES = "out of memory|Cannot allocate memory|Too many open files in system|Input/output error|cannot set up the terminal"


class Wrong(Exception):
    pass


class Attempt:
    def __init__(self, fixtures: Path, fault: str = "", good: "Attempt | None" = None) -> None:
        self.folder = Path(tempfile.mkdtemp())
        shutil.copytree(fixtures, self.folder, dirs_exist_ok=True)
        self.good = good or self
        self.status = 0
        self.output = b""
        self.messages = ""
        self.process: subprocess.Popen[bytes] | None = None
        self.environment = {
            "PATH": f"{self.folder}:{BUILD}:{BUILD}/tests/loads:{os.environ['PATH']}", "LC_ALL": "C.UTF-8",
            "TERM": "xterm-256color", "XDG_CONFIG_HOME": "/nonexistent", "XDG_CONFIG_DIRS": "/nonexistent",
            "XDG_STATE_HOME": str(self.folder / "state"),
            "FAULT_LOG": str(self.folder / "calls"), "LSAN_OPTIONS": os.environ.get("LSAN_OPTIONS", ""),
            "ASAN_OPTIONS": "exitcode=99", **({"FAULT": fault} if fault else {})}

    def __enter__(self) -> "Attempt":
        return self

    def __exit__(self, *_: object) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
        shutil.rmtree(self.folder)

    def check(self, condition: object, complaint: str) -> None:
        if not condition:
            raise Wrong(complaint)

    def start(self, words: str, stdin: int = subprocess.PIPE, stdout: int = subprocess.PIPE) -> subprocess.Popen[bytes]:
        with open(self.folder / "messages", "wb") as messages:
            self.process = subprocess.Popen([BUILD / "tests/faults/pmctop", *words.split()], cwd=self.folder,
                                            env=self.environment, stdin=stdin, stdout=stdout, stderr=messages)
        return self.process

    def read_messages(self) -> str:
        self.messages = (self.folder / "messages").read_text(errors="replace")
        return self.messages

    def finish(self, given: bytes = b"") -> None:
        assert self.process
        self.output = self.process.communicate(given or None, PATIENCE)[0] or self.output
        self.status = self.process.returncode
        self.read_messages()

    def run(self, words: str, given: bytes = b"") -> None:
        self.start(words)
        self.finish(given)

    def await_or_end(self, condition: Callable[[], object], what: str) -> bool:
        """Returns False if pmctop ended first."""
        assert self.process
        end = time.monotonic() + PATIENCE
        while self.process.poll() is None:
            if condition():
                return True
            self.check(time.monotonic() < end, f"it hangs before {what}")
            time.sleep(0.002)
        return False

    def on_terminal(self, words: str, *steps: tuple[str, str]) -> None:
        """Each step is a key, and a text that must then be drawn."""
        master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 70, 140, 0, 0))
        modes = termios.tcgetattr(slave)

        def shows(text: str, start: int) -> bool:
            while select.select([master], [], [], 0)[0]:
                self.output += os.read(master, 1 << 16)
            unread = struct.unpack("i", fcntl.ioctl(slave, termios.FIONREAD, b"1234"))[0]
            return not unread and text.encode() in self.output[start:]

        try:
            self.start(words, slave, slave)
            for key, text in steps:
                start = len(self.output)
                os.write(master, key.encode())
                if not self.await_or_end(lambda: shows(text, start), f"showing {text!r} after {key!r}"):
                    break
            self.await_or_end(lambda: shows("\0\0", 0), "its end")
            self.finish()
            shows("", 0)
            self.check(termios.tcgetattr(slave) == modes, "the terminal's modes are changed")
            for on, off in ((b"\x1b[?1049h", b"\x1b[?1049l"), (b"\x1b[?25l", b"\x1b[?25h"), (b"1000h", b"1000l")):
                self.check(self.output.rfind(on) <= self.output.rfind(off), f"{on!r} is not undone")
        finally:
            os.close(master)
            os.close(slave)

    def calls(self) -> list[str]:
        return (self.folder / "calls").read_text().splitlines()

    def tells_cause(self) -> bool:
        return bool(re.search(f"^pmctop: .*({CAUSES})", self.messages, re.MULTILINE))

    def lack(self) -> str:
        """Why the machine cannot run the engine that was named, by a probe that is not pmctop; or empty."""
        words = cast(list[str], self.process.args) if self.process else []
        if "--engine" not in words:
            return ""
        probe = subprocess.run([BUILD / "tests/loads/probe", words[words.index("--engine") + 1]], capture_output=True, text=True)
        return probe.stdout.strip() if probe.returncode == 77 else ""

    def check_ending(self) -> None:
        launches = self.process and "--" in cast(list[str], self.process.args)
        self.check(self.status in (0, 125 if launches else 1), f"it ends with the status {self.status}")
        self.check((self.folder / "began").exists() == (self.folder / "finished").exists(), "the job is cut short")
        self.check(all(line.startswith("pmctop: ") for line in self.messages.splitlines()), "stray messages")
        self.check(not [line for line in self.calls() if line.startswith("leak")], "a descriptor is left open")
        self.check(self.status == 0 or self is self.good or self.tells_cause(), "no message names the cause")
