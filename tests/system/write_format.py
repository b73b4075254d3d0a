"""Writes recordings by doc/format.md alone, with valid checksums whatever they hold.

Each argument, such as `tasks=5,rows=2`, is the name of a file and says how that differs from USUAL.
A file has three snapshots, of which only the second differs.
"""

import ctypes
import struct
import sys
import types
import zlib

SECOND = 10**9
START = 1798171200 * SECOND
USUAL = {
    # Before and in the run header.
    "preamble": 0, "header_content": 0, "cpus": 1, "interval": SECOND, "events": 1, "event_name": 1,
    "notices": 0, "facts": 0, "header_text": 1,
    # The snapshot's frame. Its content and its body are padded to these sizes.
    "time": START + 2 * SECOND, "content": 0, "body": 0,
    # Headers without a body, before that frame: how many, and the length that each claims.
    "torn": 0, "claim": 0,
    # The snapshot. Names and other texts are given by their lengths.
    "duration": SECOND, "alive": 1, "cost": 0, "open_pid": 0, "quality": 0, "count": 1,
    "gap": 0, "rows": 1, "cpu": 0, "tasks": 1, "ancestors": 0, "id": 1, "tid": 1, "start": START,
    "ppid": 0, "uid": 0, "name": 1, "user": 1, "cgroup": 1, "cmdline": 1,
    # The length of a text that stands in place of a profile.
    "profile": 0,
    # In all three snapshots: a CPU's ticks in each state, and the time of its interrupts.
    "ticks": 0, "interrupts": 0,
}

zstd = ctypes.CDLL("libzstd.so.1")
zstd.ZSTD_createCCtx.restype = ctypes.c_void_p
zstd.ZSTD_compress2.argtypes = [ctypes.c_void_p] + [ctypes.c_char_p, ctypes.c_size_t] * 2
context = ctypes.c_void_p(zstd.ZSTD_createCCtx())
zstd.ZSTD_CCtx_setParameter(context, 201, 1)  # ZSTD_c_checksumFlag


def compress(content, size):
    """A snapshot need not refer to its prefix, so this gives none."""
    out = ctypes.create_string_buffer(1 << 20)
    length = zstd.ZSTD_compress2(context, out, len(out), content.ljust(size, b"\0"), max(len(content), size))
    assert length > 0
    return out.raw[:length]


def pad(body, size):
    """With what zstd calls a skippable frame."""
    return body + struct.pack("<II", 0x184D2A50, size - len(body) - 8).ljust(size - len(body), b"\0") if size else body


def number(value):
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + number(value // 128)


def numbers(*values):
    return b"".join(map(number, values))


def texts(*lengths):
    return b"".join(b"x" * length + b"\0" for length in lengths)


def header(kind, index, time, length, checksum):
    fields = struct.pack("<8sHHIIIQQQI", b"\x89PMCTOP\0", 1, 0xFFFE, kind, 1, length, 1, index, time, checksum)
    return fields + struct.pack("<I", zlib.crc32(fields))


def frame(kind, index, time, body):
    return header(kind, index, time, len(body), zlib.crc32(body)) + body


def torn(f):
    """Unless a length is given, each reaches one byte into the frame that follows them."""
    return b"".join(header(2, 2, f.time, f.claim or 56 * left + 1, 0) for left in reversed(range(f.torn)))


def run_header(f):
    names = [b"task_clock"] + [b"%d" % i * f.event_name for i in range(1, f.events)]
    if f.interrupts:
        names[-1] = b"irq_time"
    content = b"".join([
        texts(*[f.header_text] * 5), numbers(0, 2, f.cpus, f.interval, f.events, 0),
        *(name + b"\0" + texts(*[f.header_text] * 5) + numbers(1, 0) for name in names),
        number(f.notices), texts(f.header_text) * f.notices,
        number(f.facts), *(b"key%d\0" % i + texts(f.header_text) for i in range(f.facts)),
    ])
    return frame(1, 1, START + SECOND, compress(content, f.header_content))


def snapshot(f, index, time):
    def task(link, task_id, tid):
        return (numbers(link, 0, task_id, tid, f.start) + texts(f.name) + numbers(f.ppid, f.uid)
                + texts(f.user, f.cgroup, f.cmdline))

    counts = numbers(f.quality, f.count) * f.events
    row = bytes(8) + counts
    sections = b"".join(numbers(tag, len(section)) + section for tag, section, wanted in [
        (1, texts(f.profile), f.profile),
        (3, numbers(1, f.cpu, *[f.ticks] * 6), f.ticks),
        (4, numbers(1, f.cpu) + numbers(0, f.interrupts) * f.events, f.interrupts),
    ] if wanted)
    content = b"".join([
        numbers(f.duration, 0, 0, 0, f.alive, 0, f.cost, 0, f.open_pid, 0, 0, 0, 2 * bool(sections)), counts,
        *(task(1 + i, 2 + i, 2 + i) for i in range(f.ancestors)),
        task(1 + f.ancestors, f.id, f.tid) * f.tasks, number(0),
        numbers(f.gap, f.rows), (number(1 + f.ancestors) + row) * f.rows,
        numbers(0, 0, 0, 1, f.cpu), row, number(0),
        sections + number(0) if sections else b"",
    ])
    return frame(2, index, time, pad(compress(content, f.content), f.body))


for path in sys.argv[1:]:
    given = {name: int(value) for name, value in (setting.split("=") for setting in path.split(","))}
    assert given.keys() <= USUAL.keys()
    fields = types.SimpleNamespace(**{**USUAL, **given})
    fields.events += bool(fields.interrupts)
    usual = types.SimpleNamespace(**{**USUAL, "events": fields.events, "interrupts": fields.interrupts,
                                     "ticks": min(fields.ticks, 100)})
    with open(path, "wb") as file:
        file.seek(fields.preamble)
        file.writelines([run_header(fields), snapshot(usual, 1, START + SECOND), torn(fields),
                         snapshot(fields, 2, fields.time), snapshot(usual, 3, START + 3 * SECOND)])
