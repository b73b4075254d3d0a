"""How often the dashboard gives the right cause for real servers. doc/slowdowns.md has the method.

SERVERS, RUNS and INTERVAL in the environment change the trials, and KEEP names a folder for their recordings.
"""

import collections
import contextlib
import os
import random
import re
import shutil
import signal
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import PMCTOP, TOP, as_postgres, run

RUNS, INTERVAL = int(os.environ.get("RUNS", 20)), float(os.environ.get("INTERVAL", 0.25))
CGROUP, QUOTA_US, PERIOD_US = "pmctop-bench", 30000, 100000
EPISODE_INTERVALS = 10


def postgres(folder: Path, port: int) -> tuple[str, str, str]:
    """Each server gives three commands: the server's, one that prepares it, and its client's."""
    shutil.chown(folder, "postgres")
    run(f"{as_postgres('initdb')} {folder}/data")
    pgbench = f"{as_postgres('pgbench')} -h 127.0.0.1 -p {port}"
    options = os.environ.get("PGBENCH", "-c 8 -j 2")
    return (f"{as_postgres('postgres')} -D {folder}/data -h 127.0.0.1 -p {port} -k {folder}",
            f"{pgbench} -i -s 10 postgres", f"{pgbench} {options} -T 86400 postgres")


def mariadb(folder: Path, port: int) -> tuple[str, str, str]:
    shutil.chown(folder, "mysql")
    options = f"--no-defaults --user=mysql --datadir={folder}/data"
    run(f"mariadb-install-db {options} --auth-root-authentication-method=normal")
    sysbench = (f"sysbench oltp_read_write --mysql-host=127.0.0.1 --mysql-port={port} --mysql-user=root"
                " --mysql-db=test --table-size=100000")
    return (f"mariadbd {options} --bind-address=127.0.0.1 --port={port} --socket={folder}/socket",
            f"{sysbench} prepare", f"{sysbench} --threads=8 --time=86400 run")


def web_server(command: str, folder: Path, port: int) -> tuple[str, str, str]:
    folder.chmod(0o755)
    (folder / "index.html").write_text("pmctop " * 500)
    client = f"wrk -t 2 -c 16 http://127.0.0.1:{port}/index.html -d"
    return command, f"{client} 1s", f"{client} 24h"


def nginx(folder: Path, port: int) -> tuple[str, str, str]:
    (folder / "nginx.conf").write_text(
        f"daemon off; worker_processes 4; pid {folder}/pid; events {{}}\n"
        f"http {{ access_log off; server {{ listen 127.0.0.1:{port} reuseport; root {folder}; }} }}\n")
    return web_server(f"nginx -e stderr -c {folder}/nginx.conf", folder, port)


def apache(folder: Path, port: int) -> tuple[str, str, str]:
    (folder / "apache.conf").write_text("\n".join([
        *(f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so" for name in ("mpm_prefork", "authz_core")),
        f"Listen 127.0.0.1:{port}", "ServerName localhost", "User www-data", "Group www-data",
        f"DocumentRoot {folder}", "PidFile pid", "ErrorLog errors", ""]))
    return web_server(f"apache2 -d {folder} -f apache.conf -D FOREGROUND", folder, port)


def redis(folder: Path, port: int) -> tuple[str, str, str]:
    return (f"redis-server --bind 127.0.0.1 --port {port} --save '' --dir {folder}",
            f"redis-cli -e -p {port} ping", f"redis-benchmark -p {port} -c 16 -t set,get -q -l")


SERVERS = {"postgres": postgres, "nginx": nginx, "apache2": apache, "mariadbd": mariadb, "redis-server": redis}


@contextlib.contextmanager
def running(command: str) -> Iterator[None]:
    with subprocess.Popen(["sh", "-c", command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                          process_group=0) as process:
        try:
            yield
            if process.poll() is not None:
                raise RuntimeError(f"it ended early: {command}")
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)


def until(condition: Callable[[], object], what: str) -> None:
    for _ in range(600):
        if condition():
            return
        time.sleep(0.05)
    raise RuntimeError(f"timed out: {what}")


@contextlib.contextmanager
def cgroups() -> Iterator[list[Path]]:
    """The server's cgroups. The first has the cpu controller."""
    root = Path("/sys/fs/cgroup")
    tops = [root] if (root / "cgroup.controllers").exists() else [root / "cpu", root / "unified"]
    folders = [top / CGROUP for top in tops if top.exists()]
    for folder in folders:
        folder.mkdir()
    try:
        yield folders
    finally:
        for folder in folders:
            until(lambda: not (folder / "cgroup.procs").read_text(), "the server's exit")
            folder.rmdir()


@contextlib.contextmanager
def quota(cgroup: Path) -> Iterator[None]:
    unified = (cgroup / "cpu.max").exists()
    file = cgroup / ("cpu.max" if unified else "cpu.cfs_quota_us")
    file.write_text(f"{QUOTA_US} {PERIOD_US}" if unified else str(QUOTA_US))
    try:
        yield
    finally:
        file.write_text("max" if unified else "-1")


def throughput(seconds: float) -> float:
    """Waits, and returns the bytes per second that the server and its client exchanged meanwhile."""
    counter = Path("/sys/class/net/lo/statistics/rx_bytes")
    before = int(counter.read_text())
    time.sleep(seconds)
    return (int(counter.read_text()) - before) / seconds


def record(file: Path, disturbance: contextlib.AbstractContextManager[None]) -> tuple[float, float]:
    """Records the machine, and disturbs it from a random moment on.

    Returns that moment, and the share of its throughput that the server kept.
    """
    with subprocess.Popen([PMCTOP, "record", file, "--engine", "bpf", "-d", str(INTERVAL)],
                          stderr=subprocess.DEVNULL) as recorder:
        until(file.exists, "the recording")
        usual = throughput(random.uniform(12, 20) * INTERVAL)
        start = time.time()
        with disturbance:
            during = throughput(EPISODE_INTERVALS * INTERVAL)
            recorder.terminate()
            recorder.wait()
    return start, during / usual


def suspects_tab(file: Path, grouping: str, name: str) -> str:
    """What a user reads who opens the server in the last whole interval of a recording, and presses s."""
    with tempfile.TemporaryDirectory() as folder:
        tmux = ["tmux", "-f", "/dev/null", "-u", "-S", f"{folder}/socket"]

        def screen() -> str:
            return subprocess.check_output([*tmux, "capture-pane", "-p"], text=True)

        subprocess.run([*tmux, "new-session", "-d", "-x", "120", "-y", "40", PMCTOP, "replay", file,
                        "-g", grouping, "-F", name], check=True)
        try:
            until(lambda: " Quit" in screen(), "the replay")
            subprocess.run([*tmux, "send-keys", "L", "[", "s"], check=True)
            until(lambda: re.search(r"3 Suspects[\s\S]* busy time[\s\S]* Quit", screen()), "the suspects")
            return screen()
        finally:
            subprocess.run([*tmux, "kill-server"], check=True)


def is_right(screen: str, disturbance: str, start: float) -> bool:
    cause = re.search(r"^Cause: (\S+) \(", screen, re.MULTILINE)
    if disturbance == "neither":
        return not cause
    # The screen has whole seconds, and gives the start of the first interval that was mostly slow.
    times = {time.strftime("%T", time.localtime(start + steps * INTERVAL)) for steps in (-1, 0, 1, 2)}
    onset = re.search(r"^Slowed at ([\d:]+)", screen, re.MULTILINE)
    if not (cause and onset and onset[1] in times):
        return False
    if disturbance == "quota":
        return cause[1] == "quota"
    return cause[1] == "neighbour" and bool(re.search(r"^ 1\. (program )?cc1\b", screen, re.MULTILINE))


@contextlib.contextmanager
def under_load(name: str, folder: Path) -> Iterator[Path]:
    """Runs a server and its client, and gives the server's cgroup that has the cpu controller."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    folder.mkdir()
    server, prepare, client = SERVERS[name](folder, port)
    with cgroups() as groups, running("".join(f"echo $$ >{group}/cgroup.procs; " for group in groups) + f"exec {server}"):
        until(lambda: subprocess.run(prepare, shell=True, capture_output=True).returncode == 0, name)
        with running(f"exec {client}"):
            time.sleep(3)
            yield groups[0]


def try_server(name: str, folder: Path, kept: Path, compile_command: str) -> None:
    shares = collections.defaultdict(list)
    right: collections.Counter[tuple[str, str]] = collections.Counter()
    with under_load(name, folder) as cgroup:
        disturbances: dict[str, Callable[[], contextlib.AbstractContextManager[None]]] = {
            "compile": lambda: running(compile_command), "quota": lambda: quota(cgroup),
            "neither": contextlib.nullcontext}
        for number in range(RUNS):
            for kind, disturb in disturbances.items():
                file = kept / f"{name}-{kind}-{number}.pmc"
                start, share = record(file, disturb())
                shares[kind].append(share)
                file.with_suffix(".start").write_text(f"{start} {share}")
                for grouping, row in ("program", name), ("cgroup", CGROUP):
                    screen = suspects_tab(file, grouping, row)
                    right[kind, grouping] += is_right(screen, kind, start)
                    file.with_suffix(f".{grouping}").write_text(screen)
    for grouping in "program", "cgroup":
        print(f"  {f'{name}, as a {grouping}':<30}", *(f"{right[kind, grouping]:8}" for kind in disturbances))
    print(f"    {'median throughput kept':<28}", *(f"{statistics.median(shares[kind]):8.0%}" for kind in disturbances), flush=True)


def bench_causes() -> None:
    print(f"\nThe right cause, in {RUNS} runs".ljust(33), " compile    quota  neither")
    with tempfile.TemporaryDirectory() as top:
        Path(top).chmod(0o755)
        run(f"mkdir {top}/build && cd {top}/build && {TOP}/configure -q CFLAGS=-O2 && make -s -j{os.cpu_count()}")
        compile_command = f"cd {top}/build && rm -f src/*/*.o && exec make -s -j{os.cpu_count()}"
        for name in os.environ.get("SERVERS", " ".join(SERVERS)).split():
            try_server(name, Path(top, name), Path(os.environ.get("KEEP", top)), compile_command)
