#!/usr/bin/env bats
# The gate of `pmctop compare` on the emulated PMU.

load ../system/helpers

@test "compare fails 2% more instructions at a limit of 1%, and passes the same number" {
    [[ -n ${GUEST_RESULTS:-} ]] || skip "it needs the guest: see tests/guest/run-scenarios"
    guest_result perf.compare
    [[ $(sort -u statuses.50000000) == 0 && $(sort -u statuses.51000000) == 3 ]]
    holds pages.51000000 'all(.commands[1].measures | (.instructions.mean | near(51e6; 15))
        and (.instructions.change_percent | near(2; 20)) and .cycles.verdict == "higher")'
}
