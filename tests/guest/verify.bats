#!/usr/bin/env bats
# `pmctop doctor --verify` on the emulated PMU, which counts only cycles and instructions.
# shellcheck disable=SC2016

load ../system/helpers

result() {
    [[ -n ${GUEST_RESULTS:-} ]] || skip "it needs the guest: see tests/guest/run-scenarios"
    guest_result "$1.verify"
}

@test "doctor --verify passes what the emulator counts, and says why it cannot pass the rest" {
    for engine in bpf papi perf; do
        result $engine
        holds verified ".[0] | .verdict == \"passed\" and [.runs[].engine] == [\"$engine\"]"
        holds verified '.[0].runs[0].columns | map_values(select(.verdict == "passed")) | keys == ["cycles", "ghz", "instructions", "ipc"]'
        holds verified '.[0].runs[0].columns | map(select(.verdict != "passed")) | length > 15 and all(.verdict == "unchecked" and .reason != null)'
        # The emulator takes two cycles for an instruction, so these are the lengths of three loads.
        holds verified '.[0].runs[0].columns | all(.instructions.checks[].got; near(1000; 1)) and (.cycles.checks[0].got | near(2000; 1))'
    done
}
