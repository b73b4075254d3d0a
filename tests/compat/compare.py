"""Finds what a release printed that is now missing or different. What has been added is ignored."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from transcript import MAY_HAVE_NO_SERIES

# JSON values that are sentences for people, and may be reworded.
PROSE = re.compile(r".*\.(reason|fallback)")
# Outside a replay, these are there or not depending on the machine.
OPTIONAL = re.compile(r".*\.quality\.\w+|\.fallback|\.events\.\w+\.(cache|reason)|\.not_counted\.\w+"
                      r"|\.counters\[\]|\.findings\.(papi|watchdog|busy)|\.engines\.(bpf|papi|perf)\.self_test")
# The values of these labels are names too, and are the same on every machine.
FIXED_LABELS = {("pmctop_event_available", "event"), ("pmctop_counted_seconds_total", "quality"),
                ("pmctop_lost_total", "what")}


class Difference(NamedTuple):
    place: str
    text: str
    is_value: bool = False  # Only such a difference can be a correction.


Differences = Iterator[Difference]


def changed(place: str, old: object, new: object, is_value: bool = True) -> Differences:
    if old != new:
        yield Difference(place, f"was {old!r}, is {new!r}", is_value)


def missing(old: set[str], new: set[str]) -> Differences:
    return (Difference(name, "is missing") for name in sorted(old - new))


def json_type(value: Any) -> str:
    types = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}
    return types[type(value)]


def same_values(place: str, old: Any, new: Any) -> Differences:
    if old is None or new is None:
        yield from changed(place, old, new)
    elif json_type(old) != json_type(new):
        yield from changed(place, json_type(old), json_type(new), is_value=False)
    elif isinstance(old, dict):
        for key in old:
            if key not in new:
                yield Difference(f"{place}.{key}", "is missing")
            elif key == "quality":
                # Its keys say which numbers are inexact, so they are values and not names.
                yield from changed(f"{place}.{key}", old[key], qualities_of(old, new[key]))
            else:
                yield from same_values(f"{place}.{key}", old[key], new[key])
    elif isinstance(old, list):
        yield from changed(f"{place}.length", len(old), len(new))
        for index, pair in enumerate(zip(old, new)):
            yield from same_values(f"{place}[{index}]", *pair)
    elif not PROSE.fullmatch(place):
        yield from changed(place, old, new)


def qualities_of(row: dict[str, Any], qualities: Any) -> Any:
    """Leaves out the qualities of counts and metrics that a released row did not have."""
    if not isinstance(qualities, dict):
        return qualities
    known = {*row, *row.get("counts", ()), *row.get("metrics", ()), *row["quality"]}
    return {name: quality for name, quality in qualities.items() if name in known}


def same_keys(place: str, old: Any, new: Any) -> Differences:
    if old is None or new is None:
        if isinstance(old, (dict, list)):
            yield Difference(place, "is null")
    elif json_type(old) != json_type(new):
        yield from changed(place, json_type(old), json_type(new), is_value=False)
    elif isinstance(old, dict):
        for key in old:
            if key in new:
                yield from same_keys(f"{place}.{key}", old[key], new[key])
            elif not OPTIONAL.fullmatch(f"{place}.{key}"):
                yield Difference(f"{place}.{key}", "is missing")
    elif isinstance(old, list) and old:
        if not new and not OPTIONAL.fullmatch(f"{place}[]"):
            yield Difference(place, "is empty")
        for item in new:
            yield from same_keys(f"{place}[]", old[0], item)


def records(text: str) -> list[Any]:
    return [json.loads(line) for line in text.removesuffix("\n").split("\n")]


def json_values(old: str, new: str) -> Differences:
    return same_values("", records(old), records(new))


def json_keys(old: str, new: str) -> Differences:
    return same_keys("", records(old)[0], records(new)[0])


def csv_header(old: str, new: str) -> Differences:
    return changed("header", old.partition("\n")[0], new.partition("\n")[0], is_value=False)


def csv_values(old: str, new: str) -> Differences:
    def rows(text: str) -> list[dict[str, str]]:
        lines = list(csv.reader(io.StringIO(text, newline=""), strict=True))
        return [dict(zip(lines[0], line, strict=True)) for line in lines[1:]]

    yield from list(csv_header(old, new)) or same_values("", rows(old), rows(new))


def metric_names(page: str) -> set[str]:
    names = {f"{kind} {name}" for name, kind in re.findall(r"^# TYPE (\S+) (\S+)", page, re.MULTILINE)}
    for name, labels in re.findall(r"^(\w+)(.*)", page, re.MULTILINE):
        names.add(f"series of {name}")
        for label, value in re.findall(r'(\w+)="((?:\\.|[^"\\])*)"', labels):
            names.add(f"{name}{{{label}}}")
            if (name, label) in FIXED_LABELS:
                names.add(f'{name}{{{label}="{value}"}}')
    # Of a metric that may have no series, only the name and the type are compared.
    return {name for name in names if MAY_HAVE_NO_SERIES not in name or name.startswith("counter ")}


def metrics(old: str, new: str) -> Differences:
    return missing(metric_names(old), metric_names(new))


def listed_names(tables: str) -> set[str]:
    """The dashboard's keys and the configuration's. Other names are checked by using them."""
    rows = [line.split("\t") for line in tables.splitlines()]
    return {f"{row[0]}: {name}" for row in rows if row[0] in ("keys", "settings") for name in row[1].split()}


def names(old: str, new: str) -> Differences:
    return missing(listed_names(old), listed_names(new))


def nothing(_old: str, _new: str) -> Differences:
    return iter(())


# Each kind of case is one test. Every kind also has its exit status compared.
KINDS: dict[str, tuple[str, Callable[[str, str], Differences]]] = {
    "status": ("commands, options, their values and event names are accepted", nothing),
    "names": ("the keys of the dashboard and of the configuration remain", names),
    "keys": ("JSON has its keys and types in live runs, doctor, events and --plan", json_keys),
    "header": ("CSV has the same headers in live runs", csv_header),
    "metrics": ("Prometheus metrics have their names, types and labels", metrics),
    "json": ("replays and reports have the same values in JSON", json_values),
    "csv": ("replays have the same headers and values in CSV", csv_values),
}
