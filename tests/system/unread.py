"""Runs a command on a terminal that nobody reads, and ends it with a key or a signal.

    unread.py KEY|SIGNAL COMMAND...
"""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios
import time

master, slave = pty.openpty()
fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 60, 200, 0, 0))
modes = termios.tcgetattr(slave)
process = subprocess.Popen(sys.argv[2:], stdin=slave, stdout=slave, stderr=slave,
                           env={**os.environ, "TERM": "xterm-256color"})
try:
    deadline = time.monotonic() + 60
    # Once the dashboard has the terminal, Ctrl-L has it draw all again.
    while select.select([], [slave], [], 0)[1]:
        assert time.monotonic() < deadline and process.poll() is None, "the terminal does not fill"
        if termios.tcgetattr(slave) != modes:
            os.write(master, b"\x0c")
        time.sleep(0.01)
    if sys.argv[1].startswith("SIG"):
        process.send_signal(getattr(signal, sys.argv[1]))
    else:
        os.write(master, sys.argv[1].encode())
    assert process.wait(60) in ((0, 1) if "-b" in sys.argv else (0,))
    assert termios.tcgetattr(slave) == modes
finally:
    process.kill()
