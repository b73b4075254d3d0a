#!/usr/bin/env bats
# Who ran in a task's place, the causes of slowdowns, and the time of interrupts, on the bpf engine.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load helpers
# shellcheck source=tests/system/dashboard.bash
. "$TESTS/system/dashboard.bash"

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    needs bpf
}

# Records with the given options. `target` gets to go after 12 intervals, and then has 8 more.
record_episode() {
    spawn pmctop record file --engine bpf -d 0.1 --format json -o records "$@"
    watcher=$pid
    await test -e records
    await_intervals 11
    # The episode begins with an interval, so that none of it falls into a good one.
    read -r < <(exec tail -n 0 -f --pid "$watcher" records 3>&-)
    go
    await_intervals 8
    unwatch
    pmctop report file --format json "${REPORT[@]}" >page
}

open_suspects() {
    term_start 80 24 "pmctop replay file $*"
    await screen_has ' Quit'
    keys L s
}

# bats test_tags=quiet
@test "a wait goes to those who ran, in proportion, also if they are not counted and switch often" {
    spawn load name victim cpu 0 forever [ spin 100 ]
    victim=$pid
    spawn load name elsewhere cpu $(($(nproc) - 1)) forever [ sleep 20 ]
    prepare cpu 0 children 1 [ name hog spin 1500 ] name players ping-pong 100000000
    record_episode -p "$victim"
    holds page '.[0].falls[0] | .cause.kind == "neighbour" and .cause.evidence == "measured"
        and (.suspects | map(.who.name) | sort == ["hog", "players"])
        and (.suspects[] | select(.who.name == "hog") | .took_percent.during > 20 and .during == null)
        and (.ran_percent.during + (.suspects | map(.took_percent.during) | add) | near(100; 10))'
    python3 "$TESTS/system/read_format.py" file waits | grep -E '^victim hog [1-9][0-9]{4}$'
    open_suspects
    await screen_has '^Slowed at [0-9:]+, for [0-9.]+m?s so far: ran ~?[1-4][0-9]% of its busy time, down from'
    screen_has '^Cause: neighbour \(measured\)'
    screen_has '^ [12]\. hog \([0-9]+\): [2-5][0-9]%, up from 0%, since [0-9:]+$'
    screen_lacks '^CPU% .*(hog|players)' # their CPU time is unknown
}

# bats test_tags=quiet
@test "a server of many processes blames a job of short ones, and not the client that was always there" {
    spawn load name server cpu 0 children 3 [ forever [ spin 100 ] ] idle
    spawn load name client cpu 0 forever [ spin 100 ]
    prepare children 4 [ cpu 0 forever [ in-child [ name compiler spin 20 ] ] ] idle
    REPORT=(-g program)
    record_episode
    holds page '[.[0].falls[] | select(.who.name == "server")] | length == 1 and (.[0]
        | .cause.kind == "neighbour" and (.suspects | map(.who.name) == ["compiler"])
        and (.ran_percent.usual | near(50; 15)) and (.ran_percent.during | near(16.7; 20)))'
    start=$(jq -r 'select(any(.rows[]; .command == "compiler")) | .time' records | head -n 1)
    holds page 'def seconds: (.[:19] + "Z" | fromdate) + (.[19:-1] | "0" + . | tonumber);
        .[0].falls[] | select(.who.name == "server") | (.start | seconds) - ($start | seconds) | fabs < 0.15' \
        --arg start "$start"
    open_suspects -g program -F server
    await screen_has '^ 1\. program compiler: '
    screen_has '^ +Also: .*client \([0-9]+\) 1[0-9]%'
    screen_has '^Not counted as busy: its tasks waited for each other'
}

@test "without a slowdown, the tab says who runs in a task's place, also if that task never runs" {
    spawn load name occupant cpu 0 forever [ spin 100 ]
    occupant=$pid
    spawn chrt --idle 0 load name starved ready up cpu 0 forever [ spin 100 ]
    await test -e up
    dashboard --engine bpf -p "$pid"
    keys s
    await screen_has "^Who ran in its place: .*occupant \($occupant\) [0-9]"
    close_terminal
    dashboard --engine proc -p "$pid"
    keys s
    await screen_has '^Only --engine bpf measures who ran in its place'
}

# bats test_tags=quiet
@test "a job that begins to wait for its disk has I/O as its cause, and no suspect" {
    [[ $(stat -f -c %T "$BUILD") != tmpfs ]] || skip "the build folder is not on a disk"
    # On a busy machine, an ordinary job would wait longer for a CPU after each write than for its disk.
    chrt --fifo 1 true || skip "no job may have a real-time policy here"
    spawn chrt --fifo 1 python3 -c 'import os, signal, sys, time
file = os.open(sys.argv[1], os.O_TMPFILE | os.O_WRONLY)
writes = []
signal.signal(signal.SIGUSR1, lambda *_: writes.append(1))
open("target", "w").close()
while True:
    if writes:
        os.pwrite(file, bytes(4096), 0)
        os.fsync(file)
    else:
        sum(range(50000))
        time.sleep(0.001)' "$BUILD"
    target=$pid
    await test -e target
    record_episode -p "$target"
    holds page '.[0].falls[0] | .cause.kind == "io" and .cause.evidence == "measured" and .suspects == []
        and .cause.took_percent.usual < 1 and .cause.took_percent.during > 20'
}

# Sends datagrams from CPU 0, whose reception is steered to CPU 1, while pmctop and perf watch.
steer_datagrams() {
    mount -t sysfs sysfs /sys
    mount -t tracefs tracefs /sys/kernel/tracing
    echo 2 >/sys/class/net/lo/queues/rx-0/rps_cpus
    taskset -c 0 python3 -c 'import fcntl, socket, struct, subprocess
sender = socket.socket(type=socket.SOCK_DGRAM)
fcntl.ioctl(sender, 0x8914, struct.pack("16sh22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP
receiver = socket.socket(type=socket.SOCK_DGRAM)
receiver.bind(("127.0.0.1", 0))
sender.connect(receiver.getsockname())
tools = subprocess.Popen("""perf record -q -k monotonic -m 4096 -C 1 -e irq:softirq_entry,irq:softirq_exit
    -- pmctop --engine bpf -g cpu -S time -d 0.5 -n 2 --format json -o records""".split())
while tools.poll() is None:
    for _ in range(1000):
        sender.send(b"x")
exit(tools.returncode)'
}

# bats test_tags=quiet
@test "soft interrupts that are steered to an idle CPU agree with perf's tracepoints, and are in no task's row" {
    needs_namespaces
    (($(nproc) >= 2)) || skip "it needs two CPUs"
    [[ -e /sys/class/net/lo/queues/rx-0/rps_cpus ]] || skip "this kernel cannot steer packets"
    unshare -m -n bash -e -c "$(declare -f steer_datagrams); steer_datagrams"
    # The last second of the trace is the one that pmctop counted, but for its exit.
    traced=$(perf script --ns -F time,event | tac | awk '{time = $1 + 0} NR == 1 {last = time}
        last - time > 1 {exit} /exit/ {end = time} /entry/ && end {sum += end - time; end = 0} END {print 100 * sum}')
    echo "perf: $traced%; pmctop: $(jq -c '[.interrupts.cpus[1].metrics.irq_percent, (.rows[] | select(.cpu_id == 1).metrics)]' records)"
    holds records 'map(.interrupts.cpus[1].metrics.irq_percent + (.rows[] | select(.cpu_id == 1).metrics.irq_percent))
        | $traced > 7 and (add / length - $traced | fabs < 5)' --argjson traced "$traced"
    # Their own row can have only the time that other work has left free.
    holds records 'all((100 - (.rows[] | select(.cpu_id == 1).metrics.cpu_percent)) as $free | .interrupts.cpus[1].metrics
            | .cpu_percent == .irq_percent and .irq_percent <= $free + 1 and ($free < 50 or .irq_percent > 3))
        and all(.total.counts.task_clock == (.rows | map(.counts.task_clock) | add))'
}
