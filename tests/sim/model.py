"""Reads families.ini and characters.ini, and works out what each event counts."""
import configparser
import re
from pathlib import Path

HARDWARE, HW_CACHE, RAW = 0, 3, 4
FIRST_FIXED = 32

GENERIC = {name: (HARDWARE, config) for config, name in enumerate(
    "cycles instructions cache-references cache-misses branches branch-misses bus-cycles "
    "stalled-cycles-frontend stalled-cycles-backend ref-cycles".split())}
GENERIC |= {f"{cache}-{what}": (HW_CACHE, index | bits)
            for index, cache in enumerate("l1-dcache l1-icache llc dtlb itlb branch node".split())
            for what, bits in (("loads", 0), ("load-misses", 1 << 16), ("stores", 1 << 8))}


class Sections:
    def __init__(self, file_name):
        self.parser = configparser.ConfigParser(interpolation=None, delimiters="=")
        self.parser.read(Path(__file__).with_name(file_name))

    def names(self, prefix=""):
        return [name.removeprefix(prefix) for name in self.parser.sections() if name.startswith(prefix)]

    def get(self, name, prefix=""):
        keys = dict(self.parser[prefix + name])
        if "like" in keys:
            keys = self.get(keys["like"], prefix) | keys
        return {key: value for key, value in keys.items() if value}


FAMILIES = Sections("families.ini")
CHARACTERS = Sections("characters.ini")


def parse_code(text):
    """The config of EVENT[/UMASK[/cN][/edge]], or None. AMD's events have four more bits at 32."""
    match = re.fullmatch(r"([0-9a-f]{2,4})(?:/([0-9a-f]{2})(?:/c(\d+))?(/edge)?)?", text)
    if not match:
        return None
    event = int(match[1], 16)
    if not match[2]:
        return event
    return event & 0xff | event >> 8 << 32 | int(match[2], 16) << 8 | int(match[3] or 0) << 24 | bool(match[4]) << 18


def span(text, base):
    ends = [int(end, base) for end in text.split("-")]
    return range(ends[0], ends[-1] + 1)


class Quantities(dict):
    """The values of a character on a kind of core, each worked out when it is first needed."""

    def __init__(self, expressions):
        super().__init__()
        self.expressions = expressions

    def __missing__(self, name):
        self[name] = self.evaluate(self.expressions[name])
        return self[name]

    def evaluate(self, expression, **more):
        return eval(expression, more, self)


class Core:
    """One kind of core, with its PMU."""

    def __init__(self, description, index, options):
        self.pmu, pmu_type, name = description.split()
        self.type = int(pmu_type)
        self.keys = FAMILIES.get(name, "core ")
        self.general = int(options.smt and self.keys.get("general_with_smt") or self.keys["general"])
        has_sibling = self.pmu != "cpu_atom"
        self.characters = {name: self.quantities(name, index, options.sibling * has_sibling)
                           for name in CHARACTERS.names()}
        # For each type and config that counts: its code, and its expression.
        self.events = {(RAW, code): (code, text) for key, text in self.keys.items()
                       if (code := parse_code(key)) is not None}
        for name, event in GENERIC.items():
            if mapping := self.keys.get(f"generic.{name}"):
                code, _, text = mapping.partition(" ")
                self.events[event] = (parse_code(code), text or self.keys[code])
        self.changes = {}

    def quantities(self, name, index, sibling):
        keys = CHARACTERS.get(name)
        if index > 0 and "on_second_kind" in keys:
            keys = CHARACTERS.get(keys["on_second_kind"])
        return Quantities(self.keys | CHARACTERS.get("default") | keys | {"sibling": str(sibling)})

    def find(self, name):
        """The code and expression of each event that a generic name, a code or a quantity means."""
        if name in GENERIC:
            return {self.events[GENERIC[name]]} if GENERIC[name] in self.events else set()
        return {event for event in self.events.values() if parse_code(name) == event[0] or name == event[1]}

    def counters(self, code):
        """The mask of the counters that can count a code."""
        allowed = "any"
        for constraint in self.keys.get("constraints", "").split():
            codes, counters = constraint.split(":")
            if parse_code(codes) == code & 0xffff if "/" in codes else code & 0xff in span(codes, 16):
                allowed = counters
                break
        bits = set()
        for part in allowed.split(","):
            bits.update(range(self.general) if part == "any" else
                        [FIRST_FIXED + int(part[1:])] if part[0] == "f" else span(part, 10))
        return sum(1 << bit for bit in bits)

    def counts(self, event):
        """What an event counts for each character."""
        true, changed = (compile(text, "families.ini", "eval") for text in (event[1], self.changes.get(event, "count")))
        return [values.evaluate(changed, count=values.evaluate(true)) for values in self.characters.values()]


class Machine:
    def __init__(self, options):
        self.options = options
        self.keys = FAMILIES.get(options.family, "family ")
        self.cores = [Core(text, index, options) for index, text in enumerate(self.keys["pmus"].split(","))]
        self.is_arm = "id" not in self.keys
        self.time_shares = [1 - options.small_share, options.small_share] if len(self.cores) > 1 else [1]
        self.is_virtual = bool(options.hypervisor or options.filter or options.allow or options.slow_reads)
        for name in options.filter + options.allow + [name for name, _ in options.wrong]:
            if not any(core.find(name) for core in self.cores):
                raise ValueError(f"{options.family} has no event '{name}'")
        for core in self.cores:
            for name, expression in options.wrong:
                core.changes |= dict.fromkeys(core.find(name), expression)
            filtered = set().union(*map(core.find, options.filter))
            if options.allow:
                filtered |= set(core.events.values()).difference(*map(core.find, options.allow))
            core.changes |= dict.fromkeys(filtered, "0")

    def held_groups(self, core):
        """For each group on every CPU, whether it is pinned, and the counters of its events."""
        groups = [(True, ["cycles"])] * self.options.watchdog
        groups += [(True, names) for names in self.options.hold_pinned] + [(False, names) for names in self.options.hold]
        for pinned, names in groups:
            codes = [min(core.find(name))[0] if core.find(name) else parse_code(name) for name in names]
            if None in codes:
                raise ValueError(f"{core.pmu} has no event '{names[codes.index(None)]}'")
            yield pinned, [core.counters(code) for code in codes]

    def describe(self):
        """For each character, its quantities, averaged over the time on each kind of core."""
        return {name: {key: sum(share * core.characters[name][key] for core, share in zip(self.cores, self.time_shares))
                       for key in CHARACTERS.get("default")} for name in CHARACTERS.names()}
