#!/usr/bin/env python3
"""Prints doc/cpus.md with its tables made anew, from what `pmctop --cpu-model` answers.

    scripts/cpu_tables.py PMCTOP >cpus.md && mv cpus.md doc

It fails if a column of a built-in screen has neither a counter nor a reason on some CPU.
"""

import configparser
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parent.parent
BEGIN, END = "<!-- scripts/cpu_tables.py makes the text from here... -->\n", "<!-- ...to here. -->\n"
NAME = re.compile(r"[a-z][a-z0-9_]*")
# The screens that share a table. Another screen that needs the PMU gets a table of its own.
TOGETHER = [["topdown"], ["cache", "cycles"], ["overview", "branches", "tlb", "memory"]]
# An id for each section that stands in for the models that the table lacks.
UNKNOWN_IDS = {"GenuineIntel-*": "GenuineIntel-6-FF", "AuthenticAMD-*": "AuthenticAMD-99-1", "0x*": "0x410fdff0"}


def read_ini(name: str) -> configparser.ConfigParser:
    ini = configparser.ConfigParser(interpolation=None, delimiters=("=",))
    ini.read(TOP / "data" / name)
    return ini


def split(text: str) -> list[str]:
    return re.split(r"[,\s]+", text.strip())


BUILTIN = read_ini("builtin.ini")


def event_of(column: str) -> str:
    """The event that a column is about: the first name in its formula."""
    for name in column, column + "_percent":
        if BUILTIN.has_section("formula " + name):
            return next(word[0] for word in NAME.finditer(BUILTIN["formula " + name]["value"]) if word[0] != "min")
    return column


def example_id(patterns: str) -> str:
    first = split(patterns)[0]
    return UNKNOWN_IDS.get(first) or re.sub(r"\[(.)[^]]*\]", r"\1", first).replace("?", "3")


def ask(cpu: str, screen: str) -> Any:
    command = [sys.argv[1], "--config", "/dev/null", "--plan", "--format", "json", "--cpu-model", cpu, "-S", screen]
    return json.loads(subprocess.check_output(command))


def counters_of(name: str, plan: Any) -> list[Any]:
    if name in plan["formulas"]:
        return [counter for word in NAME.findall(plan["formulas"][name]) for counter in counters_of(word, plan)]
    return [counter for counter in plan["counters"] if counter["name"] == name and counter["group"]]


def cell(event: str, plan: Any, pmu: str | None, reasons: list[str]) -> str:
    counters = counters_of(event, plan)
    codes = ["generic" if counter["type"] != 4 else counter["config"][2:] for counter in counters
             if counter["pmu"] in (None, pmu)]
    if codes:
        return " ".join(dict.fromkeys(code if code != "generic" or len(codes) == 1 else "cycles" for code in codes))
    reason = "only the P-cores count it, so its value is a lower bound" if counters else plan["not_counted"][event]
    if reason not in reasons:
        reasons.append(reason)
    return f"no ({reasons.index(reason) + 1})"


def hardware_columns(screens: list[str]) -> dict[str, tuple[str, str]]:
    """The screen and the event of each column that needs the PMU."""
    columns: dict[str, tuple[str, str]] = {}
    for screen in screens:
        plan = ask("GenuineIntel-6-8F", screen)
        for column in split(BUILTIN["screen " + screen]["columns"]):
            event = event_of(column)
            if counters_of(event, plan) and event not in ("instructions", "cycles"):
                columns.setdefault(column, (screen, event))
    return columns


def row(cells: list[str]) -> str:
    return "| " + " | ".join(cells) + " |\n"


def tables() -> str:
    table = read_ini("cpus.ini")
    cpus = [table[name] for name in table.sections() if "match" in table[name] and "smt" not in table[name]]
    screens = [name.split()[1] for name in BUILTIN.sections() if name.startswith("screen ")]
    reasons: list[str] = []
    text = "\n" + row(["CPU", "Section", "Ids"]) + row(["---"] * 3)
    for cpu in cpus:
        text += row([cpu["title"], f"`{cpu.name.split()[1]}`", ", ".join(f"`{id}`" for id in split(cpu["match"]))])
    for group in TOGETHER + [[screen] for screen in screens if screen not in sum(TOGETHER, [])]:
        columns = hardware_columns(group)
        if not columns:
            continue
        text += f"\n### {', '.join(f'`{screen}`' for screen in group)}\n\n"
        text += row(["CPU", *(f"`{column}`" for column in columns)]) + row(["---"] * (len(columns) + 1))
        for cpu in cpus:
            plans = {screen: ask(example_id(cpu["match"]), screen) for screen in group}
            if not all(cpu["title"] in plan["cpu"]["title"] for plan in plans.values()):
                sys.exit(f"another section takes {example_id(cpu['match'])} from [{cpu.name}]")
            text += row([cpu["title"], *(cell(event, plans[screen], cpu.get("pmu"), reasons)
                                         for screen, event in columns.values())])
    return text + "\n" + "".join(f"{i + 1}. {reason[0].upper()}{reason[1:]}.\n" for i, reason in enumerate(reasons)) + "\n"


page = (TOP / "doc/cpus.md").read_text()
print(page[:page.index(BEGIN) + len(BEGIN)] + tables() + page[page.index(END):], end="")
