"""Opens perf groups on itself without pmctop, works for 50 ms, and prints what each group read.

    groups.py 'pinned 0:0 0:1' '4:0xc4 4:0xc5'

A group is a list of events, each TYPE:CONFIG, and of flags, which hold for all of them.
The result has `error`, or else `values` and `running`, the percentage of the time that it ran.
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

FLAGS = {"pinned": 2, "exclude_host": 19, "exclude_guest": 20}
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
    data = os.read(leader, 1024)
    if not data:
        return {"error": "state"}
    _, enabled, running, *values = struct.unpack(f"={len(data) // 8}Q", data)
    return {"enabled": enabled, "running": 100 * running / enabled, "values": values}


leaders = [open_group(text) for text in sys.argv[1:]]
for fd in leaders:
    if isinstance(fd, int):
        fcntl.ioctl(fd, ENABLE, 0)
end = time.thread_time() + 0.05
while time.thread_time() < end:
    pass
for fd in leaders:
    print(json.dumps(read_group(fd)))
