#!/usr/bin/env bats
# What only a real PMU can show: the emulated one has no caches, and a fixed IPC.
# The loads are those of `pmctop doctor --verify`.
# shellcheck disable=SC2016,SC2154

load helpers

# Only the first run of the chase finds its lines flushed, so each load runs once, while it is watched.
chase_and_loop() {
    needs caches
    needs "$1"
    spawn load set-up verify-memory ready chase await run ready chased idle
    spawn load set-up verify-loop ready loop await run ready looped idle
    await test -e chase -a -e loop
    ENGINE=$1 watch --summary -p "$(<chase),$(<loop)" -s cache-misses
    kill -USR1 "$(<chase)" "$(<loop)"
    await test -e chased -a -e looped
    unwatch
    holds records '[rows.command] == ["verify-memory", "verify-loop"]'
    holds records '.[0].rows | .[0].metrics.ipc < .[1].metrics.ipc / 2 and .[0].counts.cache_misses > 10 * .[1].counts.cache_misses'
}

# The two count the same run, with one event each at a time, so that neither is multiplexed. The
# load does not exit, since bpf would count its exit and perf would not.
agrees_with_perf_stat() {
    needs caches
    needs "$1"
    command -v perf >/dev/null || skip "perf is not installed"
    for event in instructions cycles cache-misses; do
        prepare set-up verify-memory run set-up verify-loop repeat 7 [ run ] ready "ran.$event" idle
        ENGINE=$1 watch --summary -p "$target" --columns "$event" -s "$event"
        # perf starts its command once its counters are attached.
        perf stat -x, -o reference -e "$event" -p "$target" -- \
            sh -c "kill -USR1 $target; while [ ! -e ran.$event ]; do sleep 0.1; done"
        unwatch
        holds records "rows.counts.${event//-/_} | near($(awk -F, '/^[0-9]/ {sum += $1} END {printf "%.0f", sum}' reference); 2)"
    done
}

verifies() {
    needs caches
    needs "$1"
    pmctop doctor --verify --strict --engine "$1"
}

@test "bpf: a pointer chase sorts above a register loop by cache misses, and has the lower IPC" {
    chase_and_loop bpf
}

@test "papi: a pointer chase sorts above a register loop by cache misses, and has the lower IPC" {
    chase_and_loop papi
}

@test "perf: a pointer chase sorts above a register loop by cache misses, and has the lower IPC" {
    chase_and_loop perf
}

@test "bpf: counts are within 2% of perf stat's" {
    agrees_with_perf_stat bpf
}

@test "papi: counts are within 2% of perf stat's" {
    agrees_with_perf_stat papi
}

@test "perf: counts are within 2% of perf stat's" {
    agrees_with_perf_stat perf
}

@test "bpf: doctor --verify finds no wrong column" {
    verifies bpf
}

@test "papi: doctor --verify finds no wrong column" {
    verifies papi
}

@test "perf: doctor --verify finds no wrong column" {
    verifies perf
}
