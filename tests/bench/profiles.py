"""Measures profiles beside perf's: their agreement, their cost and their size."""

import collections
import contextlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD, PMCTOP, TOP, Figures, Terminal, as_postgres, report, run

STACKS = str(BUILD / "tests/loads/stacks")
PERF_RECORD = ["perf", "record", "-q", "-e", "cpu-clock", "-F", "999", "--call-graph", "dwarf"]
PERF_SCRIPT = ["perf", "script", "--no-inline", "-F", "comm,period,ip,sym,dso"]
Shares = collections.Counter[str]

PYTHON = """
import json, re
rows = [{"id": i, "name": f"row {i}", "tags": list(range(i % 9))} for i in range(20000)]
for _ in range(75):
    text = json.dumps(sorted(rows, key=lambda row: row["name"]))
    words = {word: len(word) for word in re.findall(r"[a-z]+ [0-9]+", text)}
    total = sum(tag * tag for row in json.loads(text) for tag in row["tags"])
"""

# perf reads the map only at the end, and misnames code whose address was reused. This job reuses none,
# as long as Node makes no baseline code, which it would free again.
NODE = """
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
const marks = new Uint8Array(4e6);
function sieve(n) {
    marks.fill(0);
    for (let i = 2; i < n; i++) if (!marks[i]) for (let j = 2 * i; j < n; j += i) marks[j] = 1;
    return marks;
}
function words(n) { return JSON.parse(JSON.stringify(Array.from({length: n}, (_, i) => ({key: "k" + i})))); }
for (const step of [() => words(5e4), () => sieve(4e6), () => fib(32)]) for (let i = 0; i < 40; i++) step();
"""


@contextlib.contextmanager
def workplace() -> Iterator[dict[str, str]]:
    """Enters a folder with the inputs of the jobs, and gives the shell command of each job."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.chown(folder, "postgres")
        Path("job.py").write_text(PYTHON)
        Path("job.js").write_text(NODE)
        server = f"{as_postgres('pg_ctl')} -s -w -D data -l log -o '-h \"\" -k {folder} -F'"
        pgbench = f"{as_postgres('pgbench')} -h {folder}"
        run(f"{as_postgres('initdb')} data && {server} start && {pgbench} -i -s 5 postgres; {server} stop")
        os.mkdir("build")
        run(f"cd build && {TOP}/configure -q CFLAGS=-O2")
        yield {
            "postgres": f"{server} start && {pgbench} -c 4 -t 4000 postgres; {server} stop",
            "xz": "xz -T1 </usr/bin/python3 >/dev/null",
            "python3": "/usr/bin/python3 job.py",
            "node": "node --perf-basic-prof --no-sparkplug job.js",
            "cc1": f"cd build && make -s clean && make -s -j{os.cpu_count()} libunwinder.a",
            "forever": f"{server} start && {pgbench} -c 4 -T 600 postgres",
            "stop": f"{server} -m immediate stop",
        }


def beyond_job(tool: list[str], job: str) -> float:
    """The CPU time of a tool that launches a job. The job's own varies too much to come from another run."""
    whole = run(*tool, "bash", "-c", f"({job}); times >times")
    return whole - sum(60 * int(m) + float(s) for m, s in re.findall(r"(\d+)m([\d.]+)s", Path("times").read_text()))


def label(function: str, file: str) -> str:
    """Code without a name goes by its object. perf has parameters and symbol versions in names."""
    file = os.path.basename(file).replace("[kernel.kallsyms]", "[kernel]")
    # Only pmctop names the built-ins of a stripped libnode, from the map.
    if function.startswith(("Builtin:", "BytecodeHandler:")):
        function, file = "[unknown]", "libnode.so"
    if function == "[unknown]" or function.startswith(f"{file}+0x"):
        return re.sub(r"(?<=\.so)\..*", "", file)
    if function.endswith("@plt"):
        return "@plt"
    return re.sub(r"@.*|(?<=.)\(.*", "", function)


def shares_of(weights: Shares) -> dict[str, float]:
    return {name: 100 * weight / weights.total() for name, weight in weights.items()}


def perf_shares(program: str) -> dict[str, float]:
    weights: Shares = collections.Counter()
    text = subprocess.check_output([*PERF_SCRIPT, "-G"], text=True, errors="replace", stderr=subprocess.DEVNULL)
    for line in text.splitlines():
        if (match := re.fullmatch(r"\s*(.*?)\s+(\d+)\s+[0-9a-f]+ (.*) \((.*)\)", line)) and match[1] == program:
            weights[label(match[3], match[4])] += int(match[2])
    return shares_of(weights)


def own_stacks(program: str) -> list[tuple[list[str], int]]:
    text = subprocess.check_output([PMCTOP, "replay", "own.pmc", "--format", "folded"], text=True,
                                   stderr=subprocess.DEVNULL)
    lines = [line.rsplit(" ", 1) for line in text.splitlines()]
    return [(stack.split(";")[1:], int(weight)) for stack, weight in lines if stack.split(";")[0] == program]


def own_shares(program: str) -> dict[str, float]:
    weights: Shares = collections.Counter()
    for stack, weight in own_stacks(program):
        unnamed = re.fullmatch(r"(.*)\+0x[0-9a-f]+", stack[-1])
        weights[label(stack[-1], unnamed[1] if unnamed else "")] += weight
    return shares_of(weights)


def record(*command: str) -> list[str]:
    return [PMCTOP, "record", "own.pmc", "--if-exists", "overwrite", "--profile-event", "cpu-clock",
            "--frequency", "999", "--", *command]


def bench_agreement() -> None:
    """Both tools sample the same run of each job."""
    with workplace() as jobs:
        for program in ("postgres", "xz", "python3", "node", "cc1"):
            run(*record(*PERF_RECORD, "--", "sh", "-c", jobs[program]))
            ours, theirs = own_shares(program), perf_shares(program)
            largest = {name for shares in (ours, theirs) for name in sorted(shares, key=lambda n: -shares[n])[:10]}
            print(f"\n{program + ': self share, percent':<52} {'pmctop':>9} {'perf':>9}")
            for name in sorted(largest, key=lambda n: -theirs.get(n, 0)):
                print(f"  {name[:50]:<50} {ours.get(name, 0):9.2f} {theirs.get(name, 0):9.2f}")
            difference = max(abs(ours.get(name, 0) - theirs.get(name, 0)) for name in largest)
            print(f"  {'largest difference':<50} {difference:9.2f}   target: 3")
            stacks = own_stacks(program)
            whole = sum(weight for stack, weight in stacks if not {"[truncated]", "[unknown]"} & set(stack))
            print(f"  {'whole stacks without unknown code':<50} {100 * whole / sum(w for _, w in stacks):9.2f}"
                  + ("   target: 95" if program == "cc1" else ""), flush=True)


def bench_profiling() -> None:
    """perf script looks up inlined functions unless it is told not to, and pmctop does not."""
    with workplace() as jobs:
        for program in ("xz", "python3", "cc1"):
            cpu: Figures = collections.defaultdict(list)
            sizes: Figures = collections.defaultdict(list)
            for _ in range(3):
                cpu["pmctop"].append(
                    beyond_job(record(), jobs[program]) + run(PMCTOP, "replay", "own.pmc", "--format", "folded"))
                recording = beyond_job([*PERF_RECORD, "--"], jobs[program])
                cpu["perf"].append(recording + run("perf", "script"))
                cpu["perf, --no-inline"].append(recording + run(*PERF_SCRIPT))
                sizes["pmctop"].append(os.path.getsize("own.pmc") / 1e3)
                sizes["perf"].append(os.path.getsize("perf.data") / 1e3)
            report(f"{program} at 999 Hz: CPU time beyond the job's, s", cpu, ("pmctop", "perf", "0.5"),
                   ("pmctop", "perf, --no-inline", "none"))
            report(f"{program} at 999 Hz: the recording, kB", sizes, ("pmctop", "perf", "0.005"))
        time_to_functions(jobs)


def time_to_functions(jobs: dict[str, str]) -> None:
    times: Figures = {"pmctop": []}
    for _ in range(5):
        with Terminal([PMCTOP, "-g", "command", "-F", "postgres", "--", "sh", "-c", jobs["forever"]]) as terminal:
            try:
                terminal.read(4.3)
                os.write(terminal.master, b"\r")
                terminal.read(0.3)
                start = time.monotonic()
                os.write(terminal.master, b"4")
                terminal.read(10, until=b"base_yyparse")
                times["pmctop"].append(time.monotonic() - start)
            finally:
                run(jobs["stop"])
    report("From 4 to PostgreSQL's functions, s (target: 1.5)", times)


BUSY = {
    "/usr/bin/python3": ["-c", "import json\nwhile True: json.loads(json.dumps(sorted(map(str, range(9999)))))"],
    "perl": ["-e", "while (1) { my %h = map { $_ => $_ } 1..9999; my @k = sort keys %h }"],
    "bash": ["-c", "while :; do x=${RANDOM//1/2}; done"],
    "mawk": ["BEGIN { for (;;) a[i++ % 999] = sprintf(\"%d\", i) }"],
    "gzip": ["-c"],
    "sha256sum": ["/dev/zero"],
    "openssl": ["dgst", "/dev/zero"],
    STACKS: ["deep", "20", "9999999"],
}


def own_use(pid: int) -> tuple[float, float]:
    """The CPU seconds and the MB of pmctop and its unwinder. Only some kernels count buffers as resident."""
    children = subprocess.run(["pgrep", "-P", str(pid), "-x", "pmctop-unwinder"], capture_output=True).stdout
    pids = [pid, *map(int, children.split())]
    pages = sum(int(Path(f"/proc/{each}/statm").read_text().split()[1]) for each in pids)
    buffers = re.findall(r"\[perf_event\]\nSize: +(\d+) kB\n(?:.*\n)*?Rss: +(\d+) kB", Path(f"/proc/{pid}/smaps").read_text())
    size = pages * os.sysconf("SC_PAGE_SIZE") + 1024 * sum(int(mapped) - int(rss) for mapped, rss in buffers)
    return sum(time.clock_gettime(~each << 3 | 2) for each in pids), size / 1e6


def always_on() -> None:
    """Each of the 200 programs is a copy, so that no two share their symbols or their unwind tables."""
    cpu: Figures = {}
    memory: Figures = {}
    with tempfile.TemporaryDirectory() as folder:
        lines = ["export PYTHONHOME=/usr"]
        for number in range(200):
            name, arguments = list(BUSY.items())[number % len(BUSY)]
            copy = shutil.copy(shutil.which(name) or name, f"{folder}/{os.path.basename(name)}{number}")
            lines.append(f"{shlex.join([copy, *arguments])} </dev/urandom >/dev/null &")
        Path(folder, "job").write_text("\n".join([*lines, "sleep 45; kill 0"]))
        for name, options in (("counts alone", []), ("with --profile", ["--profile"])):
            command = [PMCTOP, "record", f"{folder}/{name}", *options, "--", "setsid", "-w", "sh", f"{folder}/job"]
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as recorder:
                time.sleep(15)
                readings = []
                for _ in range(6):
                    readings.append((time.monotonic(), *own_use(recorder.pid)))
                    time.sleep(5)
            cpu[name] = [100 * (after[1] - before[1]) / (after[0] - before[0]) / (os.cpu_count() or 1)
                         for before, after in zip(readings, readings[1:])]
            memory[name] = [reading[2] for reading in readings]
    cpu["added by --profile"] = [a - b for a, b in zip(cpu["with --profile"], cpu["counts alone"])]
    report("200 busy programs: % of all CPUs (target: 0.5)", cpu)
    report("200 busy programs: MB (target: 100)", memory)


def cost_in_the_kernel() -> None:
    """The interrupt and the copy of the stack are charged to the program, and show only at a high rate."""
    frequency = 5000
    job = ["taskset", "-c", "0", "bash", "-c", f"TIMEFORMAT='%3U %3S'; time {STACKS} loops 1000000"]
    costs: Figures = {"a sample": []}
    for _ in range(7):
        alone, sampled = (
            sum(map(float, subprocess.run([*tool, *job], capture_output=True, check=True).stderr.splitlines()[-1].split()))
            for tool in ([], [PMCTOP, "record", "-", "--frequency", str(frequency), "--"]))
        costs["a sample"].append(1e6 * (sampled - alone) / (sampled * frequency))
    report("Added to the sampled program, microseconds", costs)


def bench_always_on() -> None:
    always_on()
    cost_in_the_kernel()
