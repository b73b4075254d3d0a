"""Gives a program on a terminal random keys, clicks and resizes: monkey.py SEED COUNT COMMAND...

It samples whichever row it comes to, so give it only a recording or processes that the test started.
"""

import fcntl
import os
import pty
import random
import select
import struct
import subprocess
import sys
import termios
import time

PATIENCE = 60  # seconds for one input
SPECIAL = ["OA", "OB", "OC", "OD", "OH", "OF", "OP", "OQ", "OS", "[5~", "[6~", "[15~", "[17~", "[Z"]
COMMON = [*"\r\r\r\rjjjk[[[]]{}pnLs1234455eaNz-+tgHSicRMIP<>of ", *["\x1b\x1b"] * 2,
          *("\x1b" + key for key in SPECIAL), *(f"/\x15{text}\r" for text in ("", "", "", "cr|br", "!o", "step")),
          *",..", *(f"T{time}\r" for time in ("-3", "+1m", "-1m", "0:03"))]
# All but q, the keys of the terminal's own, d, after which the interval could be a day, and w.
ANY = [chr(code) for code in range(32, 256) if chr(code) not in "qdw"] + ["\t", "\x0c", "\x15", "日"]


class Screen:
    def __init__(self, command):
        self.master, slave = pty.openpty()
        self.resize(80, 24)
        self.process = subprocess.Popen(
            command, stdin=slave, stdout=slave, env={**os.environ, "TERM": "xterm-256color"},
            start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        self.slave = slave
        self.drawn = False

    def resize(self, width, height):
        self.width, self.height = width, height
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", height, width, 0, 0))

    def read(self, seconds):
        if select.select([self.master], [], [], seconds)[0]:
            self.drawn |= b"pmctop" in os.read(self.master, 1 << 16)

    def unread(self):
        return struct.unpack("i", fcntl.ioctl(self.slave, termios.FIONREAD, b"1234"))[0]

    def wait(self, done, what):
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            if done():
                return
            if self.process.poll() is not None and not done():
                sys.exit(f"it ended with status {self.process.returncode} at {what}")
            self.read(0.0005)
        sys.exit(f"it hangs at {what}")

    def send(self, text, what):
        """Waits until the program has taken it, so that most inputs get a frame of their own."""
        os.write(self.master, text.encode())
        self.read(0.0005)
        self.wait(lambda: self.unread() == 0, what)


def act(screen, dice, what):
    kind = dice.random()
    if kind < 0.03:
        screen.resize(*dice.choice([(dice.randint(1, 30), dice.randint(1, 12)), (80, 24), (200, 50),
                                    (dice.randint(1, 300), dice.randint(1, 80))]))
    elif kind < 0.25:
        # Not the last line, where a click can be on Quit or Interval.
        x, y = dice.randint(1, screen.width + 2), dice.randint(1, max(screen.height - 1, 1))
        button = dice.choice([0, 0, 0, 2, 64, 65])
        screen.send(f"\x1b[<{button};{x};{y}M\x1b[<{button};{x};{y}m", what)
    else:
        screen.send(dice.choice(COMMON if kind < 0.95 else ANY), what)


def main():
    seed, count = int(sys.argv[1]), int(sys.argv[2])
    dice = random.Random(seed)
    screen = Screen(sys.argv[3:])
    try:
        screen.wait(lambda: screen.drawn, "the start")
        began = time.monotonic()
        for number in range(count):
            if number % 1000 == 0:  # so that a timeout's log tells a slow run from a stuck one
                print(f"input {number} at {time.monotonic() - began:.0f} s", flush=True)
            act(screen, dice, f"input {number} of seed {seed}")
        os.write(screen.master, b"\x1b[21~")
        screen.wait(lambda: screen.process.poll() is not None, "F10")
        sys.exit(screen.process.returncode)
    finally:
        screen.process.kill()


if __name__ == "__main__":
    main()
