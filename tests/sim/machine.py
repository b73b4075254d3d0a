"""Makes the files that sim.so reads: the machine of machine.h, and its parts of /proc and /sys."""
import os
import struct

from model import CHARACTERS, GENERIC, HARDWARE

KINDS_MAX, CHARACTERS_MAX, CODES_MAX, HELD_MAX, MEMBERS_MAX = 2, 32, 128, 8, 32
DEVICES = "sys/bus/event_source/devices"

X86_FORMAT = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18", "inv": "config:23", "cmask": "config:24-31"}
FORMATS = {"GenuineIntel": X86_FORMAT, "AuthenticAMD": X86_FORMAT | {"event": "config:0-7,32-35"}, "": {"event": "config:0-15"}}
X86_EVENT_NAMES = {"cycles": "cpu-cycles", "branches": "branch-instructions"}


def word(number):
    return struct.pack("=Q", number)


def array(items, item_size, capacity):
    if len(items) > capacity:
        raise ValueError(f"the simulator has room for {capacity} of something that needs {len(items)}")
    return b"".join(items).ljust(item_size * capacity, b"\0")


def counted_array(items, item_size, capacity):
    return word(len(items)) + array(items, item_size, capacity)


def pack_kind(machine, core, time_share):
    held = [word(pinned) + counted_array([word(mask) for mask in masks], 8, MEMBERS_MAX)
            for pinned, masks in machine.held_groups(core)]
    codes = [struct.pack("=3Q", *key, core.counters(event[0])) +
             array([struct.pack("=d", count) for count in core.counts(event)], 8, CHARACTERS_MAX)
             for key, event in core.events.items()]
    # No constraint is for the umask ff, so these are the constraints of the event code alone.
    others = [core.counters(0xff00 | code) for code in range(256)]
    return (struct.pack("=Qd256Q", core.type, time_share, *others) + counted_array(held, 8 * (2 + MEMBERS_MAX), HELD_MAX) +
            counted_array(codes, 8 * (3 + CHARACTERS_MAX), CODES_MAX))


def pack(machine):
    release = machine.keys.get("kernel", "")
    values = machine.cores[0].characters
    characters = [struct.pack("=16sQd", name.encode(), values[name]["steps"] > 0, values[name]["kernel_share"])
                  for name in CHARACTERS.names()]
    kinds = [pack_kind(machine, core, share) for core, share in zip(machine.cores, machine.time_shares)]
    has_extended_types = not release if machine.is_arm else len(kinds) > 1
    return (struct.pack("=16s3Q", release.encode(), machine.is_arm, has_extended_types, int(machine.options.slow_reads * 1000)) +
            counted_array(characters, len(characters[0]), CHARACTERS_MAX) + counted_array(kinds, len(kinds[0]), KINDS_MAX))


def describe_cpu(machine, cpu):
    if machine.is_arm:
        midr = int(machine.cores[cpu % len(machine.cores)].keys["midr"], 16)
        return (f"processor\t: {cpu}\nFeatures\t: fp asimd\nCPU implementer\t: {midr >> 24:#x}\nCPU architecture: 8\n"
                f"CPU variant\t: {midr >> 20 & 0xf:#x}\nCPU part\t: {midr >> 4 & 0xfff:#x}\nCPU revision\t: {midr & 0xf}\n")
    vendor, family, model, stepping = machine.keys["id"].split()
    return (f"processor\t: {cpu}\nvendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {int(model, 16)}\n"
            f"model name\t: Simulated {machine.options.family}\nstepping\t: {stepping}\n"
            f"flags\t\t: fpu tsc msr{' hypervisor' * machine.is_virtual} lahf_lm\n")


def pmu_files(machine, core, cpus):
    files = {"type": core.type}
    if core.pmu != "cpu":
        files["cpus"] = ",".join(map(str, cpus))
    vendor = machine.keys.get("id", "").partition(" ")[0]
    files |= {f"format/{term}": bits for term, bits in FORMATS[vendor].items()}
    for name, key in GENERIC.items():
        if key[0] == HARDWARE and key in core.events and not machine.is_arm:
            code = core.events[key][0]
            files[f"events/{X86_EVENT_NAMES.get(name, name)}"] = f"event={code & 0xff | code >> 32 << 8:#x},umask={code >> 8 & 0xff:#x}"
    return {f"{DEVICES}/{core.pmu}/{path}": text for path, text in files.items()}


def machine_files(machine):
    """The bytes of each file, by its path."""
    options = machine.options
    cpus = range(max(os.sysconf("SC_NPROCESSORS_CONF"), KINDS_MAX))
    files = {"proc/cpuinfo": "\n".join(describe_cpu(machine, cpu) for cpu in cpus),
             "proc/sys/kernel/nmi_watchdog": int(options.watchdog),
             "sys/devices/system/cpu/smt/active": int(options.smt),
             "sys/devices/system/cpu/smt/control": "on" if options.smt else "off",
             f"{DEVICES}/software/type": 1, f"{DEVICES}/tracepoint/type": 2, f"{DEVICES}/breakpoint/type": 5}
    for index, core in enumerate(machine.cores):
        own = cpus[index::len(machine.cores)]
        files |= pmu_files(machine, core, own)
        for cpu in own if machine.is_arm else ():
            files[f"sys/devices/system/cpu/cpu{cpu}/regs/identification/midr_el1"] = f"{int(core.keys['midr'], 16):#018x}"
    return {path: f"{text}\n".encode() for path, text in files.items()} | {"machine": pack(machine)}
