#!/usr/bin/env bats
# Judges the scenarios of probes.sh. GUEST_RESULTS has their files.
# shellcheck disable=SC2016

load ../system/helpers

result() {
    [[ -n ${GUEST_RESULTS:-} ]] || skip "it needs the guest: see tests/guest/run-scenarios"
    echo "the scenario $2, on $1"
    guest_result "$1.$2"
    [[ ! -e records ]] || holds records sound
}

@test "an arm64 VM is told from bare metal, and a read that does not trap is not called slow" {
    result perf virtual_pmu
    holds virtual '.[0].findings.read_cost | .ok and (.note | not) and (.text | test("is fast"))'
    holds bare_metal '.[0].findings | .pmu.ok and .read_cost == null'
}

@test "the interval of a suspend has no hardware counts, and totals that include it are partial" {
    for engine in bpf perf; do
        result "$engine" suspended
        holds records '[.[] | select(.total.counts.cycles == null)] | (length | IN(1, 2))
            and all(.[] | .total, .rows[]; marked("instructions"; "not_attached") and .metrics.ipc == null and .counts.task_clock > 0)'
        holds records 'all(.[0], .[-2] | .total; exact("ipc") and (.metrics.ipc | near(0.5; 2)))'
        holds totals 'all(.[0] | .total, .rows[]; marked("cycles"; "partial") and exact("task_clock"))'
        [[ $engine != bpf ]] || (($(grep -c 'opening the counters of CPU 0' debug) == 2))
    done
}

@test "a CPU that -C leaves out is not interrupted" {
    result bpf left_out_cpu_smp
    (($(<calls.0-1) >= 50))
    (($(<calls.0) < 20))
}

@test "a kernel in lockdown is named as the reason why bpf cannot work, with the fix" {
    result auto lockdown
    [[ $(<refusal_status) == 1 ]]
    grep 'lockdown=confidentiality.*Fix: --engine perf' refusal
    grep 'lockdown=confidentiality.*Fix: --engine perf' without_securityfs
    holds report '.[0] | .engines.perf.self_test.passed and (.findings.lockdown | .ok == false and (.fix | test("lockdown=integrity")))'
}
