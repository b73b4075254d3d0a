#!/usr/bin/env bats
# The dashboard counts only a command that it launched, since the keys 4 and 5 copy a row's stacks.
# shellcheck disable=SC2016

load helpers

@test "10,000 seeded random keys, clicks and resizes bring no crash or hang" {
    status=0
    # The bindings bring in the columns and charts of a machine with a PMU.
    python3 "$TESTS/system/monkey.py" "${SEED:-1}" 10000 \
        pmctop -d 20ms --history 3s -e cycles=task-clock,instructions=task-clock,cache-misses=page-faults \
        -- sh -c 'echo $$ >>started; exec load "$@"' - \
        name crowd children 30 [ threads 2 [ forever [ sleep 20 ] ] idle ] \
        forever [ in-child [ name brief in-child [ faults 500 spin 10 ] ] sleep 30 ] || status=$?
    # When pmctop quits, it ends the command with SIGTERM.
    ((status == 143))
}
