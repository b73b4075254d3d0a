#!/usr/bin/env python3
"""Compares the table of CPUs with the files of the CPUs' vendors, and exits with 1 if they differ.

Those files are not part of pmctop. Each argument is a checkout of one of these:

  perfmon     https://github.com/intel/perfmon (BSD 3-clause)
  telemetry   https://gitlab.arm.com/telemetry-solution/telemetry-solution (Apache 2.0)
  perfspect   https://github.com/intel/PerfSpect (BSD 3-clause), for Zen 4 and 5
  linux       https://kernel.org, 6.12 or later (GPL 2), for the AMD events that PerfSpect lacks
"""

import argparse
import configparser
import csv
import functools
import itertools
import json
import math
import random
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

# The table must have a section for each model in these folders of perfmon, and for these Arm cores.
WANTED = set("SKL SKX CLX ICL ICX RKL TGL ADL SPR EMR MTL GNR SRF GRR LNL ARL N1 N2 V1 V2".split())
PMUS = {"": "cpu", "Core": "cpu_core", "Atom": "cpu_atom", "LowPower_Atom": "cpu_lowpower"}
# Where each field of an Intel event is in a raw code.
BITS = {"EventCode": 0, "UMask": 8, "EdgeDetect": 18, "AnyThread": 21, "Invert": 23,
        "CounterMask": 24, "Equal": 36, "UMaskExt": 40}
# Each share of the slots, with PerfSpect's name for it.
SHARES = {"frontend_bound": "Frontend Bound", "bad_speculation": "Bad Speculation",
          "backend_bound": "Backend Bound", "retiring": "Retiring",
          "memory_bound": "Backend Bound - Memory"}
CYCLES = {"CPU_CLK_UNHALTED.THREAD", "CPU_CLK_UNHALTED.CORE", "CPU_CYCLES", "ls_not_halted_cyc"}
NAME = re.compile(r"\b(?!(?:min|max|if|else)\b)[A-Za-z_][\w.]*")

Sections = dict[str, dict[str, str]]


@dataclass
class Event:
    code: int
    counters: frozenset[int] | None = None  # Only Intel says which counters can count an event.
    faults: tuple[str, ...] = ()


@dataclass
class Core:
    """What a vendor says of one kind of core of one model."""
    id: str
    events: dict[str, Event]
    formulas: dict[str, str] = field(default_factory=dict)
    wanted: bool = False
    pmu: str = "cpu"
    smt: bool = False
    product: str = ""


@functools.cache
def load(path: Path) -> Any:
    return json.loads(path.read_text())


def rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


@functools.cache
def intel_events(path: Path, smt: bool) -> dict[str, Event]:
    events = {}
    for event in load(path)["Events"]:
        # An event with several codes needs an extra MSR too, so the first is enough.
        value = {key: int(event.get(key, "0").split(",")[0], 0)
                 for key in [*BITS, "MSRIndex", "Deprecated", "TakenAlone"]}
        counters = event["Counter" if smt or "CounterHTOff" not in event else "CounterHTOff"]
        events[event["EventName"]] = Event(
            sum(value[key] << bit for key, bit in BITS.items()),
            frozenset(int(word) for word in counters.split(",") if word.strip().isdigit()),
            tuple(key for key in value if key not in BITS and value[key]))
    return events


def intel_formulas(path: Path) -> dict[str, str]:
    """The formulas without SMT, unless they read the register of shares, which pmctop does not."""
    formulas = {}
    for metric in load(path)["Metrics"]:
        if metric["MetricName"].lower() in SHARES:
            names = {event["Alias"]: event["Name"] for event in metric["Events"]} | {"smt_on": "0"}
            formulas[metric["MetricName"].lower()] = NAME.sub(
                lambda alias: names.get(alias[0], alias[0]), metric["Formula"])
    return {} if any("PERF_METRICS" in text for text in formulas.values()) else formulas


def intel_cores(perfmon: Path) -> Iterator[Core]:
    files = rows(perfmon / "mapfile.csv")
    metrics = {(row["Family-model"], row["Core Role Name"]): perfmon / row["Filename"][1:]
               for row in files if row["EventType"] == "metrics"}
    for row, smt in itertools.product(files, (False, True)):
        if row["EventType"] in ("core", "hybridcore"):
            pattern, role, name = row["Family-model"], row["Core Role Name"], row["Filename"][1:]
            model, _, steppings = pattern.partition("-[")
            path = metrics.get((pattern, role))
            for stepping in steppings.rstrip("]") or "0":
                yield Core(f"{model}-{stepping}", intel_events(perfmon / name, smt),
                           intel_formulas(path) if path and not smt else {},
                           name.split("/")[0] in WANTED, PMUS[role], smt)


@functools.cache
def zen(family: Path, perfspect: Path) -> tuple[dict[str, Event], dict[str, str]]:
    """The events and formulas of one of the kernel's folders, with PerfSpect's in their place."""
    codes = {event["EventName"]: (event["EventCode"], event.get("UMask"))
             for path in family.glob("*.json") for event in load(path)
             if "EventCode" in event and "Unit" not in event}
    formulas = {}
    if product := {"amdzen4": "genoa", "amdzen5": "turin"}.get(family.name):
        folder = perfspect / "cmd/metrics/resources/legacy"
        text = (folder / f"events/x86_64/AuthenticAMD/{product}.txt").read_text()
        # PerfSpect adds a digit to the name of an event that is in several of its groups.
        for code, mask, name in re.findall(
                r"^cpu/event=(\w+),(?:umask=(\w+),)?name='(.*?)(?:(?<=[a-z]{2})\d)?'", text, re.M):
            codes[name] = code, mask
        metrics = {metric["name"]: re.sub(r"\[(.*?)\d?\]", r"\1", metric["expression"])
                   for metric in load(folder / f"metrics/x86_64/AuthenticAMD/{product}.json")}
        formulas = {share: metrics[f"Pipeline Utilization - {name} (%)"]
                    for share, name in SHARES.items()}
    return {name: Event(int(code, 0) >> 8 << 32 | int(mask or "0", 0) << 8 | int(code, 0) & 0xff)
            for name, (code, mask) in codes.items()}, formulas


def amd_cores(linux: Path, perfspect: Path) -> Iterator[Core]:
    folder = linux / "tools/perf/pmu-events/arch/x86"
    # Models 30 to 3F of family 25 (Trento) are Zen 3, which the kernel's map gives to Zen 4.
    families = [("AuthenticAMD-25-3.", "amdzen3")] + [
        (row["Family-model"].replace("[:xdigit:]", "0-9A-F"), row["Filename"])
        for row in rows(folder / "mapfile.csv")]
    for model in x86_models("AuthenticAMD"):
        for pattern, family in families:
            if re.fullmatch(pattern, model) and (folder / family).is_dir():
                yield Core(f"{model}-0", *zen(folder / family, perfspect), product=(
                    f"Zen {family.removeprefix('amdzen')}"))
                break


def arm_cores(telemetry: Path) -> Iterator[Core]:
    """A file describes its own revision and those before it. The last also has those after it."""
    parts: dict[int, dict[tuple[int, int], Any]] = defaultdict(dict)
    for path in sorted(telemetry.glob("data/pmu/cpu/neoverse/*.json")):
        about = load(path)["product_configuration"]
        revision = int(about["major_revision"]), int(about["minor_revision"])
        midr = int(about["implementer"], 0) << 24 | 0xf0000 | int(about["part_num"], 0) << 4
        parts[midr][revision] = load(path)
    for midr, major, minor in itertools.product(parts, range(5), range(5)):
        files = parts[midr]
        file = files[min((key for key in files if key >= (major, minor)), default=max(files))]
        product = file["product_configuration"]["product_name"]
        events = {name: Event(int(event["code"], 0)) for name, event in file["events"].items()}
        formulas = {name: metric["formula"] for name, metric in file["metrics"].items()}
        ids = [midr | major << 20 | minor]
        # Microsoft's Cobalt 100 is the first Neoverse N2 with an implementer of its own.
        for id in ids + [0x6d0fd490] * (ids == [0x410fd490]):
            yield Core(f"{id:#x}", events, formulas, product.split()[-1] in WANTED, product=product)


def x86_models(vendor: str) -> list[str]:
    return [f"{vendor}-{family}-{model:X}" for family in range(6, 32) for model in range(256)]


def find_section(sections: Sections, id: str, pmu: str, smt: bool) -> str | None:
    """The same choice as find_section() in src/config/cpu_table.c."""
    model = "-".join(id.split("-")[:3])
    for name, keys in sections.items():
        if (keys.get("smt") in (None, "yes" if smt else "no")
                and (pmu == "cpu" or keys.get("pmu", pmu) == pmu)
                and any(fnmatchcase(text.upper(), pattern) for text in (id, model)
                        for pattern in keys.get("match", "").upper().replace(",", " ").split())):
            return name
    return None


def inherit(sections: Sections, name: str) -> dict[str, tuple[str, str]]:
    """Each key of a section, with its value and the section that gave it."""
    own = sections[name]
    keys = inherit(sections, own["like"]) if "like" in own else {}
    for key, value in own.items():
        keys.pop(key.removesuffix(".missing"), None)
        keys[key] = value, name
    return keys


def calculate(formula: str, value: Callable[[str], float]) -> float:
    text = NAME.sub(lambda name: f"({value(name[0]):f})", " ".join(formula.split()))
    if not re.fullmatch(r"([-+*/(), .\d]|min|max|if|else)*", text) or "**" in text:
        raise ValueError(f"this is not arithmetic: {formula}")
    return float(eval(text))


def find_event(core: Core, name: str) -> Event | None:
    """An AMD name with several masks is the union of those masks."""
    if name in core.events or not core.id.startswith("AuthenticAMD"):
        return core.events.get(name)
    event, *masks = name.split(".")
    parts = [core.events.get(f"{event}.{mask}") for mask in masks]
    if not parts or None in parts:
        return None
    return Event(functools.reduce(int.__or__, (part.code for part in parts if part)))


def counter_differences(text: str, event: Event, general: frozenset[int]) -> Iterator[str]:
    code, *words = text.replace(",", " ").split()
    if int(code[1:], 16) != event.code:
        yield f"is {code}, and the vendor has r{event.code:04x}"
    ranges = [word.split("-") for word in words if word[0].isdigit()]
    allowed = {n for ends in ranges for n in range(int(ends[0]), int(ends[-1]) + 1)} or general
    if event.counters is not None and allowed & general != event.counters:
        yield f"is on {sorted(allowed)}, and the vendor has {sorted(event.counters)}"
    for fault in event.faults:
        yield f"has {fault} set in the vendor's file"


def same_shares(keys: dict[str, str], formulas: dict[str, str], seed: int) -> bool:
    """pmctop divides by the sum of the shares, so the two sides need only be in proportion."""
    def count(name: str) -> float:
        name = "cycles" if name in CYCLES else name
        # The table and PerfSpect put bounds on these, which counts from a real CPU keep to.
        scale = 3 if name in ("de_src_op_disp.all", "ex_no_retire.not_complete") else 1
        return scale * random.Random(f"{seed} {name}").uniform(1e6, 2e6)

    def value(name: str) -> float:
        return calculate(keys[f"event.{name}"], value) if f"event.{name}" in keys else count(name)

    pairs = [(value(f"{share}_slots"), calculate(formulas[share], count)) for share in SHARES
             if share in formulas and (share != "memory_bound" or f"event.{share}_slots" in keys)]
    return all(math.isclose(ours * pairs[0][1], theirs * pairs[0][0], rel_tol=1e-6)
               for ours, theirs in pairs)


@dataclass
class Comparison:
    sections: Sections
    # The models that have each difference, so that one mistake in the table is one line.
    differences: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    compared: set[tuple[str, str]] = field(default_factory=set)
    codes: int = 0
    with_formulas: set[str] = field(default_factory=set)

    def is_specific(self, section: str | None) -> bool:
        return section is not None and self.sections[section].get("architectural") != "yes"

    def compare(self, core: Core) -> Iterator[str]:
        section = find_section(self.sections, core.id, core.pmu, core.smt)
        specific = self.is_specific(section)
        if core.wanted and not specific:
            yield f"no section matches the PMU {core.pmu}"
        if not section:
            return
        inherited = inherit(self.sections, section)
        keys = {key: value for key, (value, _) in inherited.items()}
        general = frozenset(range(int(keys.get("counters", "4"))))
        self.compared.add((section, "match"))
        used = {name for key in keys if re.fullmatch(r"event\.\w+", key)
                for name in NAME.findall(keys[key]) if f"counter.{name}" in keys}
        for name in sorted(used):
            text, origin = inherited[f"counter.{name}"]
            if event := find_event(core, name):
                self.compared.add((origin, f"counter.{name}"))
                self.codes += 1
                for difference in counter_differences(text, event, general):
                    yield f"[cpu {section}] {name} {difference}"
            elif specific:
                yield f"[cpu {section}] {name} is not in the vendor's file"
        if not specific:
            return
        if core.product not in keys.get("title", ""):
            yield f"[cpu {section}] matches a {core.product}"
        counters = {n for event in core.events.values() for n in event.counters or ()}
        if counters and counters != general:
            yield f"[cpu {section}] has {len(general)} counters, and the vendor has {len(counters)}"
        if "retiring" in core.formulas:
            self.with_formulas.add(section)
            if not all(same_shares(keys, core.formulas, seed) for seed in range(3)):
                yield f"[cpu {section}] has top-down formulas that differ from the vendor's"

    def run(self, cores: list[Core]) -> None:
        for core in cores:
            for difference in self.compare(core):
                self.differences[difference].append(core.id)
        known = {"-".join(core.id.split("-")[:3]) for core in cores}
        for model in x86_models("GenuineIntel") + x86_models("AuthenticAMD"):
            section = find_section(self.sections, f"{model}-0", "cpu", False)
            if model not in known and self.is_specific(section):
                self.differences[f"[cpu {section}] matches a model without a file"].append(model)
        for section, keys in self.sections.items():
            for key in keys:
                if ((key.startswith("counter.") or key == "match" and self.is_specific(section))
                        and (section, key) not in self.compared):
                    self.differences[f"[cpu {section}] {key} was compared with nothing"] = []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in "perfmon", "telemetry", "perfspect", "linux":
        parser.add_argument(name, type=Path)
    parser.add_argument("--table", type=Path, default=Path(__file__).parent / "../data/cpus.ini")
    paths = parser.parse_args()
    table = configparser.RawConfigParser(delimiters="=")
    setattr(table, "optionxform", str)
    try:
        table.read_string(paths.table.read_text())
        cores = [*intel_cores(paths.perfmon), *amd_cores(paths.linux, paths.perfspect),
                 *arm_cores(paths.telemetry)]
    except OSError as error:
        parser.error(str(error))
    result = Comparison({name.removeprefix("cpu "): dict(table[name]) for name in table.sections()})
    result.run(cores)
    for difference, ids in result.differences.items():
        models = list(dict.fromkeys(ids))
        print(difference + (f": {', '.join(models[:4])}" if models else "")
              + (f" and {len(models) - 4} more" if models[4:] else ""))
    counters = sum(key != "match" for _, key in result.compared)
    print(f"Compared {counters} counters {result.codes} times, and the top-down formulas of "
          f"{len(result.with_formulas)} sections. Differences: {len(result.differences)}")
    return 1 if result.differences else 0


if __name__ == "__main__":
    sys.exit(main())
