#!/usr/bin/env bats
# What the bpf engine does on the CPUs that -C leaves out. The guest counts their interrupts.
# shellcheck disable=SC2016,SC2154

load helpers

needs_two_cpus() {
    needs bpf
    (($(nproc) >= 2)) || skip "it needs two CPUs"
}

@test "no counter is opened and no program is run on a CPU that is left out" {
    needs_two_cpus
    command -v strace >/dev/null || skip "strace is not installed"
    ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 \
        strace -f -o calls -e trace=perf_event_open,bpf pmctop -b -C 1 -d 10ms -n 2 >table
    [[ $(sed -n 's/.*perf_event_open(.*}, -1, \([0-9]*\),.*/\1/p' calls | sort -u) == 1 ]]
    [[ $(sed -n 's/.*BPF_PROG_TEST_RUN.* cpu=\([0-9]*\).*/\1/p' calls | sort -u) == 1 ]]
}

lists_processes() {
    [[ $(tail -n 1 records | jq -c '[.tasks.processes, (.rows | length)]') == "[$1,$1]" ]]
}

@test "births and exits on a CPU that is left out are known at once" {
    needs_two_cpus
    spawn taskset -c 0 pmctop --format json -o records -C 1 -d 0.05 -i -- \
        load children 2 [ await-file go ] await-file end
    await test -s records
    AWAIT_TRIES=400 await lists_processes 3
    touch go
    AWAIT_TRIES=400 await lists_processes 1
    touch end
    reap "$pid"
    holds records 'all(.[]; .total.counts.task_clock == 0)'
}

@test "the wait for a CPU that is left out is not counted" {
    needs_two_cpus
    # Four children wait for each other on CPU 0, between two short visits to CPU 1.
    pmctop --format json -o records --summary -C 1 -- taskset -c 0 \
        load children 4 [ cpu 1 faults 10 cpu 0 spin 200 cpu 1 faults 10 ] reap
    pmctop --format json -o both --summary -C 0-1 -- taskset -c 0 \
        load children 4 [ cpu 1 faults 10 cpu 0 spin 200 cpu 1 faults 10 ] reap
    holds records '.[0].total.counts | .page_faults >= 80 and .wait_time < $both[0].total.counts.wait_time / 3' --slurpfile both both
}
