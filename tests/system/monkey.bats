#!/usr/bin/env bats
# Each input redraws the whole machine, so this must not run beside a test that floods it with tasks.

load helpers

@test "10,000 seeded random keys, clicks and resizes bring no crash or hang" {
    spawn load name crowd children 30 [ threads 2 [ forever [ sleep 20 ] ] idle ] \
        forever [ in-child [ name brief in-child [ faults 500 ] ] sleep 30 ]
    # The bindings bring in the columns and charts of a machine with a PMU.
    python3 "$TESTS/system/monkey.py" "${SEED:-1}" 10000 \
        pmctop -d 20ms --history 3s -e cycles=task-clock,instructions=task-clock,cache-misses=page-faults
}
