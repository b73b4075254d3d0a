#!/usr/bin/env bats
# A hypervisor that filters events or traps reads, on the simulated PMU.
# shellcheck disable=SC2016,SC2154

load helpers

# count FAMILY [OPTION OF THE SIMULATOR...]: counts $events of a short load.
count() {
    "$TESTS/sim/run" "$@" pmctop --engine perf --format json -o records --summary -e "$events" -- \
        load spin 100 2>messages
    cat messages
}

@test "an event that the hypervisor filters is unsupported, with the reason, and the others count" {
    events=cache-misses,branch-misses,branch-misses:u,dtlb-load-misses,branches
    for family in skylake zen4; do
        count "$family" --filter cache-misses,branch-misses
        holds records '.[0].total as $total | all("cache_misses", "branch_misses", "branch_misses_u";
            . as $name | $total | .counts[$name] == null and marked($name; "unsupported"))'
        holds records '.[0].events.cache_misses.reason | test("filtered by the hypervisor")'
        holds records '.[0].total.counts | all(.cycles, .branches, .dtlb_load_misses; . > 0)'
        grep 'cannot count .*branch-misses.*filtered by the hypervisor' messages
    done
}

@test "an event that the probe need not cause is never called filtered" {
    events=node-load-misses,r01b1,cycles:k,itlb-load-misses
    count skylake --allow cycles,instructions
    holds records '.[0].total.counts | all(.node_load_misses, .r01b1, .itlb_load_misses; . == 0) and .cycles_k != null'
}

@test "a code of the table of CPUs is probed too" {
    events=frontend_bound_slots,retiring_slots
    count skylake --filter 9c/01
    holds records '.[0] | (.events.frontend_bound_slots.reason | test("filtered")) and .total.counts.retiring_slots > 0'
}

@test "on bare metal no event is probed, and no read is timed" {
    events=cache-misses
    count skylake --wrong cache-misses=0
    holds records '.[0].total.counts.cache_misses == 0'
    "$TESTS/sim/run" skylake pmctop doctor --format json >report
    holds report '.[0].findings | .pmu.ok and .read_cost == null'
}

@test "slow reads are measured, and named in a notice and by doctor" {
    events=cycles
    count skylake --slow-reads 50
    grep -E 'each hardware counter adds at least (4[5-9]|5[0-9])\.[0-9] us to a context switch. Fix' messages
    "$TESTS/sim/run" skylake --slow-reads 50 pmctop doctor --format json >report
    holds report '.[0].findings.read_cost | .note and (.text | test("takes (4[5-9]|5[0-9])\\.[0-9] microseconds"))'
}
