#!/usr/bin/env bats
# Where a task's time goes: in user mode, in the kernel, waiting for a CPU, and blocked.
# shellcheck disable=SC2016,SC2034,SC2154

load helpers
# shellcheck source=tests/system/dashboard.bash
. "$TESTS/system/dashboard.bash"

PARTS_ADD_UP='all(rows, .[].total | .counts | select(.user_time != null and .system_time != null);
    .user_time + .system_time + (.irq_time // 0) - .task_clock | fabs < 1000)'

# agrees_with_getrusage USER SYSTEM: each of these filters is within 5% of the CPU time of `times`.
agrees_with_getrusage() {
    holds records "$1"' as $user | '"$2"' as $system | ($times[-1] | .user + .system) as $cpu |
        ($user + $system | near($cpu; 5)) and ($user - $times[-1].user | fabs) < $cpu / 20 and
        ($system - $times[-1].system | fabs) < $cpu / 20' --slurpfile times times
}

# The kernel only samples the mode, so the split can be rougher for a task that shares its CPU.
# bats test_tags=quiet
@test "user and system time agree with getrusage, and add up to the CPU time" {
    for ENGINE in $(usable_engines); do
        rm -f times
        prepare threads 1 [ spin 300 ] repeat 4 [ read-zeros 100 spin 50 ] times times idle
        watch -p "$target" -d 0.1 --columns cpu,user_percent,system_percent
        go
        await test -s times
        await_intervals 1
        unwatch
        holds records "$PARTS_ADD_UP"
        agrees_with_getrusage 'sum(rows.counts.user_time)' 'sum(rows.counts.system_time)'
    done
}

# bats test_tags=quiet
@test "so does the total of a command whose processes are too short to be read" {
    for engine in $(usable_engines); do
        rm -f times
        pmctop --engine "$engine" -S time -d 0.1 --format json -o records -- \
            load repeat 40 [ in-child [ read-zeros 12 ] in-child [ spin 6 ] ] times times
        holds records "$PARTS_ADD_UP"
        agrees_with_getrusage 'sum(.[].total.counts.user_time)' 'sum(.[].total.counts.system_time)'
    done
}

@test "what an engine cannot know is unknown, with the reason, and only where it is asked for" {
    pmctop --engine proc -b -S time -n 1 -d 0.05 -p $$ >table 2>messages
    grep -E 'CPU% +USER% +SYS% +IRQ% +WAIT% +THROT% +IO%' table
    grep 'irq-time: only the bpf engine traces interrupts' messages
    pmctop --engine proc -S time -n 1 -d 0.05 -p $$ --format json >records
    holds records 'all(rows; .counts.irq_time == null and marked("irq_percent"; "unsupported") and exact("user_time"))'
    pmctop events irq_time --engine proc --format json >records
    holds records '.[0] | .available == false and .reason == "only the bpf engine traces interrupts"'
    pmctop record file --engine proc -n 1 -d 0.05 2>messages
    run ! grep -E 'irq.time|wait.time' messages
    run -1 pmctop -n 1 --profile-event user_time
    [[ $output == *"cannot sample user_time: no counter gives it"* ]]
    has bpf || return 0
    pmctop -S time -C 0 -n 1 -d 0.05 --format json >records
    holds records '.[0] | .total.counts.io_wait_time == null and (.events.io_wait_time.reason | test("-C"))'
}

# These jobs never sleep in any other way, so the three times are all of their time.
@test "a job that waits in fsync, or in direct reads, shows that" {
    needs bpf
    [[ $(stat -f -c %T .) != tmpfs ]] || skip "the folder of the test is on no disk"
    dd if=/dev/zero of=file bs=1M count=4 conv=fsync
    for job in 'write-and-sync' 'read-direct'; do
        spawn load forever [ "$job" file ]
        pmctop --engine bpf -S time -p "$pid" -d 0.2 -n 6 --format json >records
        kill "$pid"
        holds records '.[1:] | (sum(.[].interval) * 1e9) as $all | sum(rows.counts.io_wait_time) > 0 and
            (sum(rows.counts | .task_clock + .wait_time + .io_wait_time) | near($all; 20))'
    done
}

# The parent of a vfork is in uninterruptible sleep until the child ends.
spawn_blocked() {
    rm -f blocked release
    spawn load name "$1" in-thread [ in-vfork [ name child ready blocked await-file release ] spin 20 ] idle
    await test -e blocked
}

@test "a thread that was blocked before the start has a row in each interval, and its sleep counts once" {
    for ENGINE in $(usable_engines); do
        spawn_blocked in-vfork
        blocked=$pid
        watch -S time -H -d 0.1 --name in-vfork
        await_intervals 4
        cp records while_blocked
        touch release
        await_intervals 3
        unwatch
        kill "$blocked"
        holds while_blocked 'all(.[1:][]; .rows | length == 1 and all(.tid != .pid and
            .counts.task_clock == 0 and exact("io_wait_time") and (.metrics.io_wait_percent | near(100; 10))))'
        holds records 'all(.[:-1] | rows; (.metrics.io_wait_percent // 0) < 150)'
    done
}

@test "so has a thread that gets no CPU, and its wait counts once" {
    spawn load cpu 0 forever [ spin 100 ]
    spawn chrt -i 0 load cpu 0 name gets-no-cpu threads 1 [ ready target forever [ spin 100 ] ] idle
    await test -e target
    for engine in $(usable_engines); do
        pmctop --engine "$engine" -S time -H --name gets-no-cpu -d 0.05 -n 20 --format json >records
        holds records 'all(.[2:] | rows | select(.tid == $tid and .counts.task_clock == 0);
            exact("wait_time") and (.metrics.wait_percent | near(100; 20)))' --argjson tid "$(<target)"
        holds records 'all(.[2:][]; any(.rows[]; .tid == $tid and (marked("wait_time"; "implausible") | not)))' \
            --argjson tid "$(<target)"
    done
}

@test "an open row has its state and a stacked chart, also in a replay" {
    spawn_blocked in-vfork-too
    ENVIRONMENT=NO_COLOR=1
    dashboard --engine proc -S time -p "$pid"
    await screen_has 'No IRQ%: only the bpf engine traces interrupts'
    keys Enter
    await screen_has 'State +a thread is in uninterruptible sleep \(D\)'
    await screen_has 'o I/O >?100.*unknown: irq'
    await screen_has '100┤ +oooo'
    keys 2
    await screen_has '^user-time +0 ns +sampled$'
    screen_has '^task-clock +0 ns +exact$'
    close_terminal

    pmctop record file -d 0.1 -n 4 -p "$pid"
    term_start 80 24 'NO_COLOR=1 pmctop replay file -S time'
    await screen_has in-vfork-too
    keys Enter
    await screen_has 'State +a thread is in uninterruptible sleep \(D\)'
    await screen_has '100┤ +oo'
}
