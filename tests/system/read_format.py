"""Reads a recording by doc/format.md alone.

    read_format.py FILE           For each snapshot, prints its processes' instructions.
    read_format.py FILE stacks    Prints each sample as: program;functions WEIGHT COUNT SOURCE:LINE
    read_format.py FILE quotas    Prints each process that has a quota as: PID CGROUP LIMIT PERIOD
    read_format.py FILE waits     Prints who ran in whose place as: WAITER RUNNER MICROSECONDS
    read_format.py FILE machine   For each snapshot, prints the number and the ticks of each CPU.
"""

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

    def bytes(self):
        return Content(self.read(self.number()))

    def counts(self, events):
        return {event: None if self.number() & 31 else self.number() for event in events}


def read_events(content):
    content.texts(5)
    count = content.numbers(6)[4]
    return [(content.texts(6), content.numbers(2))[0][0] for _ in range(count)]


def read_tasks(content):
    """Gives the TID, the name and the name of the process for each number."""
    tasks = [None]
    while link := content.number():
        flags, _, tid, _ = content.numbers(4)
        name = content.text()
        tasks.append([tid, name, tasks[link - 1][2] if flags & 1 else name])
        if not flags & 1:
            content.numbers(2)
            content.texts(3)
    return tasks


def read_lists(content, events):
    content.number()
    return [[(content.numbers(9), content.counts(events)) for _ in range(content.number())] for _ in range(5)]


def read_names(numbers, texts):
    names, name, group = [], b"", b""
    while count := numbers.number():
        group = group[: numbers.number()] + texts.text().encode()
        for _ in range(count):
            name = name[: numbers.number()] + texts.text().encode()
            names.append(name.decode())
    return names


def print_profile(content, tasks):
    content.texts(3)
    samples, period = content.numbers(10)[8:]
    numbers, texts, depths, stacks, task_numbers, counts, weights, lines = (content.bytes() for _ in range(8))
    functions, sources = read_names(numbers, texts), read_names(numbers, texts)
    stack = []
    for _ in range(samples):
        removed, added = depths.numbers(2)
        stack = stack[: len(stack) - removed] + [functions[number] for number in stacks.numbers(added)]
        count, difference, line = counts.number(), weights.number(), lines.number()
        weight = count * period + (-(difference + 1) // 2 if difference % 2 else difference // 2)
        source = sources[lines.number()] if line else ""
        print(";".join([tasks[task_numbers.number()][2], *stack]), weight, count, f"{source}:{line}")


def print_machine(content):
    cpus, number = [], -1
    for _ in range(content.number()):
        number += 1 + content.number()
        cpus.append([number, *content.numbers(6)])
    print(json.dumps(cpus))


def print_quotas(content):
    quotas = [(content.text(), *content.numbers(2)) for _ in range(content.number())]
    for _ in range(content.number()):
        pid, quota, _ = content.numbers(3)
        print(pid, *quotas[quota])


def print_snapshot(content, events):
    flags = content.numbers(13)[12]
    content.counts(events)
    tasks = read_tasks(content)
    lists = read_lists(content, events)
    if not sys.argv[2:]:
        rows = [tasks[fields[0]][:2] + [counts["instructions"]] for fields, counts in lists[0]]
        print(json.dumps(sorted(rows), separators=(",", ":")))
        return
    lists += read_lists(content, events) if content.number() else []
    for fields, _ in sum(lists, []) if flags & 2 else []:
        content.numbers(content.number() if fields[8] >> 63 else 0)
    while flags & 2 and (tag := content.number()):
        section = content.bytes()
        if (tag, sys.argv[2]) == (1, "stacks"):
            print_profile(section, tasks)
        if (tag, sys.argv[2]) == (3, "machine"):
            print_machine(section)
        if (tag, sys.argv[2]) == (5, "quotas"):
            print_quotas(section)
        while (tag, sys.argv[2]) == (2, "names") and (task := section.number()):
            print(tasks[task][0], *section.texts(2))
        for _ in range(section.number() if (tag, sys.argv[2]) == (6, "waits") else 0):
            print(tasks[section.number()][2], tasks[section.number()][2], section.number())


with open(sys.argv[1], "rb") as file:
    while header := file.read(56):
        magic, version, inverse, kind, _, length, _, _, _, body_sum, header_sum = struct.unpack("<8sHHIIIQQQII", header)
        body = file.read(length)
        assert (magic, version, inverse) == (b"\x89PMCTOP\0", 1, 0xFFFE)
        assert (zlib.crc32(body), zlib.crc32(header[:52])) == (body_sum, header_sum)
        if kind == 1:
            run_header = expand(body, b"")
        elif kind == 2:
            print_snapshot(Content(expand(body, run_header)), read_events(Content(run_header)))
