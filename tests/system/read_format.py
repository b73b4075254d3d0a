"""Reads a recording by doc/format.md alone. For each snapshot, prints its processes' instructions."""

import ctypes
import io
import json
import struct
import sys
import zlib

zstd = ctypes.CDLL("libzstd.so.1")
zstd.ZSTD_createDCtx.restype = ctypes.c_void_p
zstd.ZSTD_decompress_usingDict.argtypes = [ctypes.c_void_p] + [ctypes.c_char_p, ctypes.c_size_t] * 3
context = zstd.ZSTD_createDCtx()


def expand(body, dictionary):
    out = ctypes.create_string_buffer(1 << 20)
    length = zstd.ZSTD_decompress_usingDict(context, out, len(out), body, len(body), dictionary, len(dictionary))
    return out.raw[:length]


class Content(io.BytesIO):
    def number(self):
        byte = self.read(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * self.number()

    def numbers(self, count):
        return [self.number() for _ in range(count)]

    def text(self):
        return b"".join(iter(lambda: self.read(1), b"\0")).decode(errors="replace")

    def texts(self, count):
        return [self.text() for _ in range(count)]

    def counts(self, events):
        return {event: None if self.number() & 31 else self.number() for event in events}


def read_events(content):
    content.texts(5)
    count = content.numbers(6)[4]
    return [(content.texts(6), content.numbers(2))[0][0] for _ in range(count)]


def read_processes(content, events):
    content.numbers(13)
    content.counts(events)
    tasks = [None]
    while content.number():
        flags, _, tid, _ = content.numbers(4)
        tasks.append([tid, content.text()])
        if not flags & 1:
            content.numbers(2)
            content.texts(3)
    content.number()
    return [tasks[content.numbers(9)[0]] + [content.counts(events)["instructions"]] for _ in range(content.number())]


with open(sys.argv[1], "rb") as file:
    while header := file.read(56):
        magic, version, inverse, kind, _, length, _, _, _, body_sum, header_sum = struct.unpack("<8sHHIIIQQQII", header)
        body = file.read(length)
        assert (magic, version, inverse) == (b"\x89PMCTOP\0", 1, 0xFFFE)
        assert (zlib.crc32(body), zlib.crc32(header[:52])) == (body_sum, header_sum)
        if kind == 1:
            run_header = expand(body, b"")
        elif kind == 2:
            rows = read_processes(Content(expand(body, run_header)), read_events(Content(run_header)))
            print(json.dumps(sorted(rows), separators=(",", ":")))
