#!/usr/bin/env bats
# Groupings, scopes by CPU, and what only the bpf engine can do.
# shellcheck disable=SC2016,SC2154

load helpers

# Runs a job under both pmctop and perf stat, and leaves perf's counts in `reference`.
beside_perf_stat() {
    command -v perf >/dev/null || skip "perf is not installed"
    pmctop --engine bpf --format json -o records --summary -g command -- \
        perf stat -x, -o reference -e page-faults,user_time,system_time -- "$@"
}

reference() {
    awk -F, -v event="$1" '$3 == event {print $1}' reference
}

@test "2,000 short processes make one row, with counts within 1% of perf stat's" {
    needs bpf
    cp "$(type -P load)" mayfly
    beside_perf_stat load repeat 2000 [ in-child [ exec ./mayfly faults 200 ] ]
    holds records '[rows | select(.command == "mayfly")] | length == 1 and .[0].processes == 2000 and (.[0] | marked("page_faults"; "partial") | not)'
    holds records "sum(rows | select(.command | IN(\"mayfly\", \"load\")) | .counts.page_faults) | near($(reference page-faults); 1)"
    # These two have the whole exit, unlike perf's task-clock. A hypervisor's stolen time is not in them.
    holds records "sum(rows | select(.command | IN(\"mayfly\", \"load\")) | .counts.task_clock) > 0.97 * ($(reference user_time) + $(reference system_time))"
    holds records '.[0] | reconciles and .unattributed.counts.page_faults == 0'
}

@test "a count belongs to the name that the process had at the time" {
    needs bpf
    for grouping in command process; do
        pmctop --format json -o $grouping --summary -g $grouping -- load name early faults 3000 name late faults 6000
    done
    holds command '[rows | {(.command): .counts.page_faults}] | add | (.early | near(3000; 1)) and (.late | near(6000; 1))'
    holds process '[rows] | length == 1 and .[0].command == "late" and .[0].counts.page_faults > 9000'
}

@test "a thread that never yields is right in every interval" {
    needs bpf
    spawn load forever [ instructions 1000000000 ]
    pmctop --engine bpf --format json -n 10 -d 0.1 -p "$pid" >records
    # On a busy machine, what it does not run it waits, and a wait is added when it ends.
    holds records 'all(rows; .metrics.cpu_percent > 0 and .metrics.cpu_percent < 110)'
    holds records 'sum(.[].interval) as $time | sum(rows.counts | .task_clock + .wait_time) / 1e9 | near($time; 10)'
}

@test "a full map loses no counts: they are unattributed, and lost says so" {
    needs bpf
    prepare repeat 12000 [ in-thread [ faults 10 ] ] ready finished idle
    watch --engine bpf --summary -d 1h
    stop "$watcher"
    go
    await test -e finished
    kill -CONT "$watcher"
    unwatch
    holds records sound
    holds records '.[0] | reconciles and .lost.tasks > 1000 and .unattributed.counts.page_faults > 10000
        and .total.counts.page_faults > 120000 and (.total | exact("page_faults"))'
    holds records "rows | select(.pid == $target) | marked(\"page_faults\"; \"partial\")"
}

@test "a task whose work all went to a full map is not an exact 0, then or in the summary" {
    needs bpf
    prepare spin 50 ready finished idle
    spawn pmctop --engine bpf --format json -o summary --summary -d 0.1 -p "$target"
    summing=$pid
    await test -e summary
    watch --engine bpf -d 1 -p "$target"
    stop "$watcher"
    stop "$summing"
    load repeat 9000 [ in-thread [ ] ]
    go
    await test -e finished
    kill -CONT "$watcher" "$summing"
    await_intervals 0
    unwatch
    watcher=$summing unwatch
    holds records 'sum(rows.counts.task_clock) >= 5e7 or any(rows; marked("task_clock"; "partial"))'
    holds summary 'all(rows; .counts.task_clock >= 5e7 or marked("task_clock"; "partial"))'
}

# The kernel's own total of a process's waiting, in nanoseconds.
waited() {
    cut -d ' ' -f 2 "/proc/$1/schedstat"
}

# bats test_tags=quiet
@test "the wait of a thread that moves between CPUs is whole, and on the CPU where it waited" {
    needs bpf
    (($(nproc) >= 2)) || skip "it needs two CPUs"
    spawn load cpu 1 forever [ spin 100 ]
    prepare cpu 1 spin 200 cpu 0 spin 5 cpu 1 spin 1 ready finished idle
    await has_state "$target" S
    spawn pmctop --engine bpf --format json -o cpus --summary -d 1h -g cpu -p "$target"
    by_cpu=$pid
    await test -e cpus
    before=$(waited "$target")
    watch --engine bpf --summary -d 1h -p "$target"
    go
    await test -e finished
    await has_state "$target" S
    unwatch
    watcher=$by_cpu unwatch
    holds records "rows.counts.wait_time | near($(waited "$target") - $before; 10)"
    holds cpus '.[0].rows | sort_by(.cpu_id) | .[1].counts.wait_time > 3 * .[0].counts.wait_time'
}

@test "an exec by another thread does not count that thread's wait twice" {
    needs bpf
    spawn load cpu 0 forever [ spin 100 ]
    pmctop --engine bpf --format json -o records --summary -d 0.1 -- \
        taskset -c 0 load in-thread [ spin 300 exec cat /proc/self/schedstat ] >kernel
    holds records "sum(rows.counts.wait_time) | near($(cut -d ' ' -f 2 kernel); 30)"
}

@test "a process has one row, however long one of its threads takes to free its memory" {
    needs bpf
    cp "$(type -P load)" whale
    pmctop --engine bpf --format json -o records --summary -d 10ms -- \
        load repeat 4 [ in-child [ exec ./whale threads 8 [ idle ] hold 400 ] ] sleep 50
    holds records '[rows | select(.command == "whale")] | length == 4 and all(.exited)'
}

@test "a process that leaves the scope and exits later is exited in the summary" {
    for engine in $(usable_engines bpf perf); do
        watch --engine "$engine" --summary -d 0.05 --name drifter
        load name drifter spin 150 name other sleep 200
        unwatch
        holds records '[rows] | length == 1 and .[0].exited'
    done
}

@test "bpf declines in a PID or time namespace and without privilege, and auto says what it took" {
    needs bpf
    needs_namespaces
    run -1 unshare -p -f --mount-proc pmctop --engine bpf -n 1
    [[ $output == *"PID namespace"* ]]
    run -0 unshare -p -f --mount-proc pmctop -n 1 -d 10ms
    [[ $output =~ engine\ p[a-z]+\ \(no\ bpf\) ]]
    if unshare -T true; then
        run -1 unshare -T --boottime 1000 pmctop --engine bpf -n 1
        [[ $output == *"time namespace"* ]]
    fi
    run -1 setpriv --bounding-set -all pmctop -g cpu -n 1
    [[ $output == *"-g cpu need the bpf engine"* ]]
    run -1 pmctop --engine proc -C 0 -n 1
    [[ $output == *"cannot tell CPUs apart"* ]]
}

is_unloaded() {
    ! bpftool prog show id "$1" &>/dev/null
}

@test "nothing stays loaded after SIGKILL" {
    needs bpf
    command -v bpftool >/dev/null || skip "bpftool is not on PATH"
    watch --engine bpf
    mapfile -t programs < <(awk '/^prog_id/ {print $2}' "/proc/$watcher"/fdinfo/* 2>/dev/null | sort -u)
    ((${#programs[@]} == 5))
    run ! is_unloaded "${programs[0]}"
    kill -KILL "$watcher"
    for id in "${programs[@]}"; do
        await is_unloaded "$id"
    done
}

@test "-g cpu has a row for each CPU, and -C counts only the work on some" {
    needs bpf
    (($(nproc) >= 2)) || skip "it needs two CPUs"
    steps="cpu 0 faults 3000 cpu 1 faults 9000"
    # shellcheck disable=SC2086
    pmctop --format json -o cpus --summary -g cpu -- taskset -c 0 load $steps
    holds cpus '.[0] | reconciles and (.rows[0].metrics | has("ipc") and has("cpi") and has("cache_misses_per_sec"))'
    holds cpus 'rows | select(.cpu_id == 1) | .counts.page_faults | near(9000; 3)'
    # shellcheck disable=SC2086
    pmctop --format json -o second --summary -C 1-1 -- taskset -c 0 load $steps
    holds second '.[0] | reconciles and (.total.counts.page_faults | near(9000; 3))'
}

@test "bad CPU lists and cgroups are refused with their cause" {
    run -2 pmctop -C 3-1
    [[ $output == *"range such as 0-3"* ]]
    run -2 pmctop -C firefox
    [[ $output == *"--name firefox"* ]]
    run -1 pmctop -C 8000
    [[ $output == *"no CPU 8000"* ]]
    [[ -n $(compgen -G '/sys/fs/cgroup/*') ]] || skip "no cgroups are mounted"
    run -1 pmctop -G /no/such/group -n 1
    [[ $output == *"no cgroup /no/such/group"* ]]
}

@test "every engine sums by command, user and cgroup, and the sums reconcile" {
    spawn load name triplet children 2 [ forever [ faults 100 sleep 10 ] ] ready up forever [ faults 100 sleep 10 ]
    await test -e up
    for engine in $(usable_engines bpf perf); do
        for grouping in command user cgroup; do
            pmctop --engine "$engine" --format json -n 1 -d 0.2 -g $grouping -o $grouping
            holds $grouping "sound and (.[0] | .group_by == \"$grouping\" and reconciles and all(.rows[]; has(\"pid\") | not))"
        done
        holds command '[rows | select(.command == "triplet") | .processes] == [3]'
        holds user "rows | select(.uid == $EUID) | .processes >= 3"
        holds cgroup 'all(rows; has("cgroup") and has("unit"))'
    done
    pmctop --format csv -n 1 -d 0.1 -g command --name triplet | grep -q -E '^[^,]+,[^,]+,triplet,3,'
}

@test "a command that ends before the first tick has the cgroup that it ran in" {
    for engine in $(usable_engines); do
        pmctop --engine "$engine" --format json -n 1 -d 10ms -p $$ -o own
        # The exit races with the read of its cgroup.
        for _ in {1..10}; do
            pmctop --engine "$engine" --format json -d 1h -- true
        done >records
        holds records '[rows.cgroup] | unique == [$own[0].rows[0].cgroup]' --slurpfile own own
    done
}

@test "the g key goes through the groupings" {
    spawn load name triplet children 2 [ forever [ sleep 10 ] ] forever [ sleep 10 ]
    term_start 80 24 "pmctop -d 0.2 --name triplet"
    await screen_has 'PID USER.*PROGRAM$'
    for heading in ' TID ' 'PROCS.*COMMAND$' 'PROCS.*PROGRAM$' 'PROCS.*USER$' 'PROCS.*CGROUP$' \
        'PROCS.*CONTAINER$' 'PID USER.*PROGRAM$'; do
        term send-keys g
        await screen_has "$heading"
        [[ $heading != PROCS* ]] || await screen_has '^ +3 '
    done
}

# A replay of the recording itself would follow it as it grows.
replay_so_far() {
    cp file copy && pmctop replay copy --format json "$@" 2>/dev/null
}

# The last recorded interval has the RSS that the kernel gives now, and that is not the one in `earlier`.
rss_is_new_and_right() {
    now=$(($(cut -d ' ' -f 2 "/proc/$subject/statm") * $(getconf PAGESIZE)))
    replay_so_far --columns rss | tail -n 1 >last
    ((now != earlier)) && holds last "rows.metrics.rss == $now" >/dev/null
}

@test "bpf notices memory and a title that change without a page fault of the process" {
    needs bpf
    spawn python3 "$TESTS/system/programs/quiet_changes.py"
    subject=$pid
    await test -e untouched
    spawn pmctop record file --engine bpf -d 0.1 -p "$subject"
    # By then the process is no longer young, and its command line has been confirmed.
    await eval '(($(replay_so_far | wc -l) > 70))'
    earlier=0
    await rss_is_new_and_right
    earlier=$now
    touch free
    await eval 'rss_is_new_and_right && ((earlier - now >= 3 * $(getconf PAGESIZE)))'
    earlier=$now
    dd if=/dev/zero of="/proc/$subject/mem" bs=1M count=64 seek="$(<untouched)" oflag=seek_bytes conv=notrunc
    await eval 'rss_is_new_and_right && ((now > earlier + 60000000))'
    touch rename
    await eval 'replay_so_far -c | tail -n 1 | grep -q "\"cmdline\":\"renamed"'
}
