#!/usr/bin/env bats
# Judges the scenarios of profiles.sh, by replaying their recordings. GUEST_RESULTS has the files.
# shellcheck disable=SC2016

load ../system/helpers

result() {
    [[ -n ${GUEST_RESULTS:-} ]] || skip "it needs the guest: see tests/guest/run-scenarios"
    echo "the scenario $2, on $1"
    guest_result "$1.$2"
}

# sum_holds RECORDING FILTER: the filter is true of the run's totals. In it, `weight(PATTERN)` is the
# weight of the folded stacks that match, and `share(PATTERN)` is that in percent.
sum_holds() {
    pmctop replay "$1" --summary --format json >"$1.sum"
    pmctop replay "$1" --format folded >"$1.folded"
    holds "$1.sum" 'def weight($pattern): [$folded | splits("\n") | select(test($pattern)) | split(" ")[-1] | tonumber?] | add // 0;
        def share($pattern): 100 * weight($pattern) / weight(";");
        .[0] | '"$2" --rawfile folded "$1.folded"
}

WHOLE='.profile.flags == ["skid"] and .profile.lost_samples == 0'

@test "cycles and instructions are split 70 to 30, reach main, and add up to what was counted" {
    result perf profile_known
    for event in cycles instructions; do
        sum_holds $event ".profile.event == \"$event\" and .profile.frequency == 99 and $WHOLE"
        sum_holds $event '(share(";main;major_caller;spin") - 70 | fabs) < 3 and (share(";main;minor_caller;spin") - 30 | fabs) < 3'
        sum_holds $event "share(\";main;\") >= 99 and share(\"^stacks;\") == 100
            and (.total.counts.$event as \$counted | .profile.weight | near(\$counted; 5))"
    done
}

@test "a known number of page faults is found in the function that makes them" {
    result perf profile_known
    sum_holds faults '(weight(";main;make_faults") | near(10000; 5)) and (weight(";main;make_other_faults") | near(5000; 5))'
}

@test "arm64 stacks lead through the kernel, a signal handler, the vDSO and a loaded library" {
    result perf profile_known
    sum_holds libraries 'share("^stacks;_start;__libc_start_main;.*;main;") > 95'
    sum_holds libraries 'share(";main;make_faults;el0.*;handle_mm_fault") > 2 and share(";main;call_library;adler32") > 15'
    sum_holds libraries 'share(";main;send_signal;.*;handle_signal;spin") > 15
        and share(";main;send_signal;.*;handle_signal;clock_gettime;__kernel_clock_gettime") > 5'
}

@test "on each engine, counts stay exact beside a profile, and take turns if they filled the PMU" {
    for engine in bpf papi perf; do
        result $engine profile_beside_counts
        for file in six seven; do
            sum_holds $file ".profile.event == \"cycles\" and $WHOLE and (.total.counts.cycles as \$counted | .profile.weight | near(\$counted; 10))"
        done
        # Each loop has five instructions.
        sum_holds six 'all(.total, .rows[0]; exact("ipc") and (.metrics.ipc | near(0.5; 1)) and (.counts.r08, .counts.instructions | near(1e8; 3)))'
        sum_holds seven 'all(.total, .rows[0]; marked("instructions"; "scaled") and (.counts.r20008, .counts.instructions | near(2e8; 5)))'
    done
}

@test "the dashboard's request takes a counter without starving the counts, or samples CPU time" {
    sampled='[.[] | select(.profile.samples > 0)]'
    counted='all(.[1:][] | .rows[] | select(.counts.task_clock > 3e7); .metrics.ipc != null and .counts.r10011 != null)'
    for engine in bpf auto; do
        result $engine profile_requested
        pmctop replay file --format json --columns ipc,r10011 >records
        holds records "$counted and ($sampled | all(.profile.event == \"cycles\" and (.profile.flags | index(\"partial\") | not)))"
    done
    pmctop replay launched --format json --columns ipc,r10011 >records
    holds records "$counted and ($sampled | all(.profile.event == \"task_clock\" and (.total | exact(\"ipc\"))))"
}

@test "a profile that loses its counter says so and recovers, and one that gets none samples CPU time" {
    result perf profile_known
    sum_holds switches '.profile | .samples > 0 and (.flags | index("partial") | not)'
    result perf profile_displaced
    holds until_recovered 'any(.profile | .samples == 0 and (.flags | index("partial")) and (.notice | test("Another tool.*Fix")))'
    holds until_recovered 'all(.[0], .[-1] | .profile; .samples > 0 and .notice == null and (.flags | index("partial") | not))'
    sum_holds held '.profile.event == "task_clock" and share(";main;") > 50'
    [[ $(<refused.status) == 125 ]]
    grep 'cannot sample cycles: no counter is free.*Fix' refused.messages
}

# Each of the three kinds of process spends 60 ms, which are as many million cycles.
@test "a profile of the machine has the short processes that start later, or those of --name or -u" {
    result auto profile_machine
    sum_holds file 'all(weight("^stacks;.*;main;m...._caller"), weight("^other;.*;main;"), weight(";main;send_signal;"); near(6e7; 25))'
    sum_holds file--nameother '(weight("^other;.*;main;") | near(6e7; 25)) and share("^other;") == 100'
    sum_holds file-u1000 '(weight(";main;send_signal;") | near(6e7; 25)) and weight("_caller") == 0'
}

@test "an ordinary user samples what perf_event_paranoid allows, and is told what is missing" {
    result auto profile_unprivileged
    grep '^own;.*;main;.*step_instructions' machine
    run -1 grep '^foreign' machine
    grep 'Only your own processes can be sampled. Fix: ' machine.messages
    holds level2 '.[0] | (.profile.flags | index("user_only")) and any(.rows[]; .function == "major_caller")'
    holds level1 '.[0] | .profile.flags == ["skid"] and any(.rows[]; .function == "make_faults")'
    [[ $(<level3.status) == 125 ]]
    grep 'cannot take samples.*Fix: sudo sysctl kernel.perf_event_paranoid=2' level3.messages
}

@test "under kptr_restrict the kernel's share is kept without names, and the fix is given" {
    result auto profile_unprivileged
    sum_holds restricted 'share(";main;make_(other_)?faults;\\[unknown\\] ") > 50 and weight("handle_mm_fault") == 0'
    grep 'hides the names.*kptr_restrict' restricted.messages
}

# Overflows are late and throttled on two emulated CPUs, so the weights are not judged.
@test "a profile follows CPUs that go and come, and keeps to those of -C" {
    result bpf profile_cpus_smp
    sum_holds hotplug 'all(weight("^added;.*;main;"), weight("^returned;.*;main;"), weight("^remaining;.*;main;"); . > 0)'
    sum_holds hotplug '.profile.flags | index("partial") != null'
    sum_holds chosen 'weight("^second;.*;main;") > 0 and weight("^first;") == 0'
    sum_holds launched 'weight("^first;") > 0 and weight("^second;") > 0 and (.profile.flags | index("partial") | not)'
}
