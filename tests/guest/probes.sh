# shellcheck shell=sh disable=SC2034,SC2154
# Scenarios in which the machine would make a count wrong, or pmctop would disturb the machine.
# probes.bats judges their files. The comment after each name lists the engines to run it on.

# Without the firmware's name for it, the machine passes for bare metal.
scenario_virtual_pmu() { # perf
    pmctop doctor --format json >virtual
    unshare -m sh -ec 'mount -t tmpfs none /sys/firmware; pmctop doctor --format json >bare_metal'
}

scenario_suspended() { # bpf perf
    prepare forever [ instructions 2000000 sleep 10 ]
    go
    # shellcheck disable=SC2046
    spawn env $(stalling) STALL_SUSPEND=1 PMCTOP_DEBUG_LOG=debug \
        pmctop record file --engine "$ENGINE" -d 0.1 -p "$target" --format json -o records
    watcher=$pid
    await test -e records
    await_intervals 1
    touch resumed
    await_intervals 4
    unwatch
    pmctop replay file --summary --format json >totals
}

calls_to_second_cpu() {
    awk '/Function call interrupts/ {print $3}' /proc/interrupts
}

# The kernel interrupts every CPU when a tracepoint is attached, so the count begins after that.
scenario_left_out_cpu_smp() { # bpf
    # As on a machine with isolated CPUs, the kernel's RCU thread stays off the second one.
    rcu=$(pidof rcu_sched rcu_preempt)
    taskset -p 1 "$rcu"
    taskset -p 1 $$
    for cpus in 0 0-1; do
        watch -C $cpus -d 10ms
        await_intervals 1
        before=$(calls_to_second_cpu)
        await_intervals 50
        echo $(($(calls_to_second_cpu) - before)) >"calls.$cpus"
        unwatch
    done
    taskset -p 3 "$rcu"
}

# A lockdown lasts until the guest ends, so this scenario must be the last of the last file.
scenario_lockdown() { # auto
    mount -t securityfs none /sys/kernel/security
    echo confidentiality >/sys/kernel/security/lockdown
    pmctop --engine bpf -b -n 1 2>refusal || echo $? >refusal_status
    pmctop doctor --format json >report
    umount /sys/kernel/security
    echo 'quiet lockdown=confidentiality' >cmdline
    mount --bind cmdline /proc/cmdline
    pmctop --engine bpf -b -n 1 2>without_securityfs || true
}
