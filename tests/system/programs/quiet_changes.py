"""Wakes every 10 ms without a page fault. It frees three pages or takes a title when a file asks for that."""

import ctypes
import mmap
import os
import time

PAGE = mmap.PAGESIZE
memory = mmap.mmap(-1, 20000 * PAGE, mmap.MAP_PRIVATE)
memory.madvise(mmap.MADV_NOHUGEPAGE)
memory[:30 * PAGE] = bytes(30 * PAGE)
with open("/proc/self/stat") as stat:
    arguments = int(stat.read().rsplit(")", 1)[1].split()[45])
with open("untouched.new", "w") as address:
    print(ctypes.addressof(ctypes.c_char.from_buffer(memory)) + 100 * PAGE, file=address)
os.rename("untouched.new", "untouched")
while True:
    # Both calls are made in each round, so that their code is never new.
    memory.madvise(mmap.MADV_DONTNEED, (0 if os.access("free", os.F_OK) else 50) * PAGE, 3 * PAGE)
    ctypes.memmove(arguments, b"renamed", 7 if os.access("rename", os.F_OK) else 0)
    time.sleep(0.01)
