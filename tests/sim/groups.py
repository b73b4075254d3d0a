"""Opens perf groups on itself without pmctop, works for 50 ms, and prints what each group read.

    groups.py 'pinned 0:0 0:1' '4:0xc4 4:0xc5' [-- COMMAND...]

A group is a list of events, each TYPE:CONFIG, and of flags, which hold for all of them.
The result has `error`, or else `values` and `running`, the percentage of the time that it ran.
A command runs as a child, in place of the work.
"""
import ctypes
import errno
import fcntl
import json
import os
import platform
import struct
import sys
import time

FLAGS = {"inherit": 1, "pinned": 2, "enable_on_exec": 12, "exclude_host": 19, "exclude_guest": 20}
DISABLED, PINNED, EXCLUDE_KERNEL, READ_FORMAT, ENABLE = 1, 4, 32, 11, 0x2400
SYSCALL = {"x86_64": 298, "aarch64": 241}[platform.machine()]
libc = ctypes.CDLL(None, use_errno=True)


def open_group(text):
    words = text.split()
    # Most users may not count the kernel.
    flags = sum(1 << FLAGS[word] for word in words if word in FLAGS) | EXCLUDE_KERNEL
    leader = -1
    for event in (word for word in words if ":" in word):
        kind, config = (int(number, 0) for number in event.split(":"))
        attr = struct.pack("=IIQ16xQQ", kind, 128, config, READ_FORMAT, flags | DISABLED if leader < 0 else flags & ~PINNED)
        fd = libc.syscall(ctypes.c_long(SYSCALL), attr.ljust(128, b"\0"), *map(ctypes.c_long, (0, -1, leader, 0)))
        if fd < 0:
            return errno.errorcode[ctypes.get_errno()]
        leader = fd if leader < 0 else leader
    return leader


def read_group(leader):
    if isinstance(leader, str):
        return {"error": leader}
    start = time.monotonic()
    data = os.read(leader, 1024)
    read_time = time.monotonic() - start
    if not data:
        return {"error": "state"}
    _, enabled, running, *values = struct.unpack(f"={len(data) // 8}Q", data)
    return {"enabled": enabled, "running": 100 * running / (enabled or 1), "values": values, "read_time": read_time}


split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
texts, command = sys.argv[1:split], sys.argv[split + 1:]
leaders = [open_group(text) for text in texts]
for text, fd in zip(texts, leaders):
    if isinstance(fd, int) and "enable_on_exec" not in text:
        fcntl.ioctl(fd, ENABLE, 0)
if command:
    # The child is left a zombie, so that the simulator still sees its name and its CPU time.
    os.waitid(os.P_PID, os.posix_spawnp(command[0], command, os.environ), os.WEXITED | os.WNOWAIT)
end = time.thread_time() + (0 if command else 0.05)
while time.thread_time() < end:
    pass
for fd in leaders:
    print(json.dumps(read_group(fd)))
