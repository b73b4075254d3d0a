#!/usr/bin/env bats
# What only a real PMU can show: the emulated one has no caches, and a fixed IPC.
# shellcheck disable=SC2016,SC2154

load helpers

chase_and_loop() {
    spawn load name chase ready chasing chase 1000000000000
    chase=$pid
    spawn load name loop forever [ instructions 1000000000 ]
    await test -e chasing
    # The second interval is past the set-up of the chase.
    for sort in cache-misses ipc; do
        pmctop --engine "$1" --format json -n 2 -p "$chase,$pid" -s "$sort" >records
        tail -n 1 records >"$sort"
        holds "$sort" '[rows.command] == ["chase", "loop"]'
    done
    holds ipc '.[0].rows | .[0].metrics.ipc < .[1].metrics.ipc / 2 and .[0].counts.cache_misses > 10 * .[1].counts.cache_misses'
}

# The two count the same run, with one event each at a time, so that neither is multiplexed.
agrees_with_perf_stat() {
    command -v perf >/dev/null || skip "perf is not installed"
    for event in instructions cycles cache-misses; do
        prepare chase 20000000 instructions 2000000000
        watch --engine "$1" --summary -p "$target" --columns "$event" -s "$event"
        # perf starts its command once its counters are attached.
        perf stat -x, -o reference -e "$event" -p "$target" -- \
            sh -c "kill -USR1 $target; while [ ! -s records ]; do sleep 0.1; done"
        reap "$watcher"
        holds records "rows.counts.${event//-/_} | near($(awk -F, '/^[0-9]/ {sum += $1} END {printf "%.0f", sum}' reference); 2)"
    done
}

@test "papi: a pointer chase sorts above a register loop by cache misses, and has the lower IPC" {
    needs caches
    needs papi
    chase_and_loop papi
}

@test "perf: a pointer chase sorts above a register loop by cache misses, and has the lower IPC" {
    needs caches
    chase_and_loop perf
}

@test "papi: counts are within 2% of perf stat's" {
    needs caches
    needs papi
    agrees_with_perf_stat papi
}

@test "perf: counts are within 2% of perf stat's" {
    needs caches
    agrees_with_perf_stat perf
}
