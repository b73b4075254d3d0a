#!/usr/bin/env bats
# pmctop doctor, for the causes that need no PMU. The guest has the others.
# shellcheck disable=SC2016,SC2154

load helpers

@test "doctor tries each engine on a known load, and gives the environment" {
    pmctop doctor --format json >report
    holds report '.[0] | (.engines | keys) == ["bpf", "papi", "perf", "proc"] and .engines.proc.usable
        and all(.engines[]; if .usable then .self_test.passed and (.self_test.page_faults | near(5000; 2)) else .reason | type == "string" and length > 0 end)'
    holds report ".[0].environment.kernel | startswith(\"$(uname -r)\")"
    holds report '[.[0].engines | to_entries[] | select(.value.usable).key] | join(" ") == $usable' --arg usable "$(usable_engines | xargs)"
    pmctop doctor | grep -q -E '^  ok +proc +5,0.. of 5,000 page faults'
    run -2 pmctop doctor -p 1
    [[ $output == *"doctor does not take --pid"* ]]
    run -2 pmctop docter
    [[ $output == *"did you mean doctor"* ]]
}

@test "without a PMU it names the hypervisor, suggests no privilege, and fails --strict" {
    needs_no_pmu
    pmctop doctor --format json >report
    holds report '.[0].findings.pmu | .ok == false and has("fix") and (.fix // "" | test("sudo") | not)'
    ! grep -q -w hypervisor /proc/cpuinfo ||
        holds report '.[0] | .environment.hypervisor as $name | $name and (.findings.pmu.text | contains($name))'
    run -1 pmctop doctor --strict
    [[ $output == *"For a bug report"*"cannot be counted here" ]]
}

@test "root in a user namespace lacks the capabilities" {
    unshare -U -r true || skip "user namespaces cannot be made here"
    unshare -U -r pmctop doctor --format json >report
    holds report '.[0] | .findings.capabilities.ok == false and .engines.bpf.usable == false'
}

@test "a seccomp profile is named, and no capability is advised to someone who has it" {
    needs_root
    load fail-perf 13 exec pmctop doctor --format json >report
    holds report '.[0] | .findings.paranoid.ok and .findings.capabilities.ok and .engines.perf.usable == false
        and (.findings.seccomp | .ok == false and (.text | test("seccomp profile")) and (.fix | test("perf_event_open")))'
    run -1 grep -e --cap-add report
}

# Runs pmctop as a user, from a copy that the user can reach.
as_user() {
    chmod 755 .
    cp "$BUILD/pmctop" .
    setpriv --reuid 54321 --regid 54321 --clear-groups "${@:1:$#-1}" ./pmctop doctor --format json >"${!#}"
}

@test "outside of a container no fix is for one, and what bpf does not need is no problem" {
    needs_root
    needs bpf
    [[ $(stat -f -c %T /) != overlayfs ]] || skip "this is a container"
    as_user plain
    holds plain 'all(.[0].findings[]; .fix // "" | test("docker|podman") | not)'
    (($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "at this level a user's capabilities are not enough"
    as_user --inh-caps +perfmon,+bpf --ambient-caps +perfmon,+bpf capable
    holds capable '.[0] | .engines.bpf.usable and .findings.netlink.ok'
    unshare -n pmctop doctor | grep -E '^  note +netlink'
}

@test "inside of a container the fix is its runtime's" {
    needs_namespaces
    unshare -m -p -f --mount-proc sh -ec 'mount -t tmpfs none /run; touch /run/.containerenv
        exec setpriv --bounding-set -all load fail-perf 1 exec pmctop doctor --format json' >report
    holds report '.[0].findings | all(.seccomp, .capabilities, .netlink; (.fix | startswith("podman run")) and (.exposes | length > 0))'
}

@test "the advice to use setcap restricts the file to a group first, and states the manual's risk" {
    needs_root
    (($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "at this level a user's capabilities are not enough"
    [[ $(stat -f -c %T /) != overlayfs && $(findmnt -n -o OPTIONS -T .) != *nosuid* ]] || skip "setcap would not help here"
    as_user report
    holds report '.[0].findings.capabilities | (.fix | test("chown root:pmctop .*chmod 750 .*setcap"))
        and (.exposes | test("any memory of the kernel and of processes"))'
}
