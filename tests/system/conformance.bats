#!/usr/bin/env bats
# Every engine passes these. ENGINE names it. With GUEST_RESULTS, the scenarios have already run in
# the guest, and their files are there.
# shellcheck disable=SC2016

load helpers

export ENGINE=${ENGINE:-perf} FAULTS=${FAULTS:-50000} FORKS=${FORKS:-5000}

scenario() {
    if [[ -n ${GUEST_RESULTS:-} ]]; then
        [[ $ENGINE == papi || -e $GUEST_RESULTS/$ENGINE.$1 ]] || skip "this engine's is left to the real kernel"
        guest_result "$ENGINE.$1"
    else
        needs "$ENGINE"
        chmod 777 .
        sh -ec ". '$TESTS/system/lib.sh'; . '$TESTS/system/scenarios.sh'; trap end_all EXIT; scenario_$1"
    fi
    holds records "sound and all(.[]; .engine == \"$ENGINE\")"
    [[ ! -e target ]] || target=$(<target)
}

in_namespace() {
    [[ -n ${GUEST_RESULTS:-} ]] || needs_namespaces
    scenario "$1"
}

needs_netlink() {
    [[ -n ${GUEST_RESULTS:-} ]] || needs netlink
    holds records '.[0].discovery == "netlink"'
}

needs_hardware_counts() {
    [[ $ENGINE != proc ]] || skip "the proc engine has no counters"
    [[ -n ${GUEST_RESULTS:-} ]] || needs pmu
}

as_root() {
    [[ -n ${GUEST_RESULTS:-} ]] || needs_root
    scenario "$1"
}

table_agrees_with_proc() {
    [[ $(wc -l <in_proc) -eq $1 ]]
    diff <(jq '.rows[] | select(.command == "sibling" and (.exited | not)) | .pid' table | sort) <(sort in_proc)
}

@test "a known number of page faults is counted within 1%, and an idle interval is an exact 0" {
    scenario known_load
    holds records "sum(rows.counts.page_faults) | near($FAULTS; 1)"
    holds records 'all(rows; exact("page_faults") and exact("task_clock")) and all(.[]; reconciles)'
    holds records '.[-1].rows[0].counts | .task_clock == 0 and .page_faults == 0'
    holds records 'sum(rows.counts.context_switches) > 0'
}

@test "a thread born after attach: the process has its work" {
    scenario late_thread
    holds records "sum(rows.counts.page_faults) | near($FAULTS; 1)"
}

@test "a thread born after attach: with -H the thread has its work" {
    scenario late_thread_rows
    holds records "sum(rows | select(.tid == $(<worker)) | .counts.page_faults) | near($FAULTS; 1)"
    holds records "sum(rows | select(.tid == $target) | .counts.page_faults) < 50"
    holds records "[rows | select(.tid == $(<worker))][-1] | .command == \"latecomer\" and .pid == $target"
    holds records 'all(.[]; .group_by == "thread" and reconciles)'
}

@test "a late thread does all the work and the process exits before the tick" {
    scenario late_thread_exits
    holds records '[rows | .exited] == [true]'
    if [[ $ENGINE == proc ]]; then
        holds records "rows | marked(\"page_faults\"; \"partial\") or (.counts.page_faults | near($FAULTS; 1))"
    else
        [[ $ENGINE != papi ]] || needs_netlink
        holds records "rows.counts.page_faults | near($FAULTS; 1)"
    fi
}

@test "threads that come and go between ticks are in their process, and their wait is marked" {
    scenario thread_churn
    holds records "rows | exact(\"page_faults\") and (.counts.page_faults | near($FAULTS; 1))"
    [[ $ENGINE == bpf ]] || holds records 'rows | marked("wait_time"; "partial")'
}

@test "the main thread exits and counting goes on" {
    scenario main_thread_exits
    holds records "sum(rows.counts.page_faults) | near($FAULTS; 1)"
    holds records 'all(rows; .command == "subject" and (.exited | not))'
}

@test "exec from another thread: counting goes on under the new name" {
    scenario exec_from_thread
    holds records "sum(.[$(<before):] | rows.counts.page_faults) | near($FAULTS; 1)"
    holds records ".[$(<before):] | all(rows; .command == \"successor\" and exact(\"page_faults\"))"
    holds records 'all(rows; .exited | not) and ([rows.start_time] | unique | length) == 1'
    # The 30 ms that the thread ran before its exec are counted once. Counters also include steal time.
    holds records "sum(.[:$(<before)] | rows.counts.task_clock) | . > 25e6 and . < 58e6 + $(<stolen) * 1e7"
}

@test "the name follows a rename and an exec" {
    scenario rename
    [[ $(jq -r '.rows[].command' records | uniq | xargs) == "subject renamed sleep" ]]
    holds records '.[-1].rows[0].cmdline == "sleep 600"'
}

@test "a process that exits between ticks shows its last counts once" {
    scenario exit_between_ticks
    holds records '[rows.exited] | .[-1] and (.[:-1] | any | not)'
    holds records '.[-1].rows == [] and .[-1].tasks.processes == 0'
    [[ $ENGINE == proc ]] || holds records "sum(rows.counts.page_faults) | near($FAULTS; 1)"
    holds records "any(rows; marked(\"page_faults\"; \"partial\")) or (sum(rows.counts.page_faults) | near($FAULTS; 1))"
}

@test "a process born later is counted from its birth, and pmctop is not" {
    scenario born_later
    holds records "sum(rows | select(.pid == $target) | .counts.page_faults) | near($(<kernel_faults); 1)"
    holds records "all(rows; .pid != $(<own_pid)) and all(.[]; reconciles)"
}

@test "--name follows a restart" {
    scenario restart_by_name
    holds records "[rows.pid] | unique == ([$(<first), $(<second)] | sort)"
    holds records "sum(rows.counts.page_faults) | near(2 * $FAULTS; 3)"
}

@test "with 64 descriptors the busiest threads are counted, and the number of the rest is shown" {
    scenario descriptor_limit
    holds records '[.[-1].rows[] | select(.command == "busy")] | length == 3 and all(.counts.task_clock > 0)'
    if [[ $ENGINE == perf || $ENGINE == papi ]]; then
        holds records '.[-1] | .tasks.without_counters >= 15 and .lost.tasks >= 15'
        (($(grep -c 'limit of 64 open files leaves threads without counters. Fix: .*prlimit' messages) == 1))
    else
        holds records '.[-1].tasks.without_counters == 0'
    fi
}

@test "hardware counts: with 64 descriptors the busiest threads have them, and the rest are marked" {
    needs_hardware_counts
    [[ $ENGINE != bpf ]] || skip "it has no counters on threads"
    scenario descriptor_limit
    holds records '.[-1].rows | map(select(.command == "busy")) | all(exact("instructions"))'
    holds records '.[-1].rows | map(select(marked("instructions"; "not_attached"))) | length >= 15'
    holds records '.[-1].total | marked("instructions"; "partial")'
}

@test "after a burst of forks the table agrees with /proc" {
    scenario fork_burst
    table_agrees_with_proc 51
}

@test "after netlink or the BPF map overflows, the table agrees with /proc, and the loss is counted" {
    scenario netlink_overflow
    table_agrees_with_proc 51
    if [[ $ENGINE == bpf ]]; then
        holds records 'sum(.[].lost.tasks) > 1000'
        return
    fi
    needs_netlink
    holds records 'sum(.[].lost.process_events) | . > 1000 and . < 30000'
}

@test "where netlink is refused, /proc is polled" {
    in_namespace netlink_refused
    table_agrees_with_proc 21
    [[ $ENGINE == bpf ]] || holds records 'all(.[]; .discovery == "scan")'
}

@test "where netlink is silent, /proc is polled" {
    [[ $ENGINE != bpf ]] || skip "bpf declines in a PID namespace"
    in_namespace netlink_silent
    table_agrees_with_proc 21
    holds records 'all(.[]; .discovery == "scan")'
}

@test "a reused PID gets a new row, and nothing is carried over" {
    [[ $ENGINE != bpf || -n ${GUEST_RESULTS:-} ]] || skip "bpf needs the machine's own PIDs, which only the guest may set"
    in_namespace pid_reuse
    [[ $(<reborn) == "$target" ]]
    holds records '[rows | select(.command == "old")] | .[-1].exited and (map(select(.exited)) | length) == 1'
    holds records 'sum(rows | select(.command == "new") | .counts.page_faults) | . > 0 and . < 500'
    holds records '[rows.start_time] | unique | length == 2'
}

@test "stopped for 5 s and continued: one long interval, true rates, no burst of ticks" {
    scenario stop_and_continue
    holds records 'map(select(.interval > 4.9)) | length == 1'
    holds records 'all(.[]; .interval > 0.09)'
    holds records 'max_by(.interval) | .interval as $seconds | .rows[0] |
        .counts.page_faults as $faults | $faults > 1000 and (.metrics.page_faults_per_sec * $seconds | near($faults; 0.1))'
}

@test "a command's total has all its short-lived descendants" {
    scenario command
    holds records ".[0].total.counts.page_faults - $(jq .total.counts.page_faults overhead) | near(50000; 1)"
    holds records 'length == 1 and (.[0] | .type == "summary" and reconciles and (.total | exact("page_faults")))'
}

@test "counting goes on through the exec of a setuid program" {
    in_namespace setuid
    holds records "sum(.[:$(<before)] | rows.counts.page_faults) | near($FAULTS; 3)"
    holds records "sum(.[$(<before):] | rows.counts.page_faults) | near($FAULTS; 1)"
    holds records '.[-1].rows[0] | .uid == 0 and .command == "privileged"'
}

@test "hardware counts: they go on through the exec of a setuid program" {
    needs_hardware_counts
    in_namespace setuid
    [[ $ENGINE == bpf ]] || holds records 'any(rows; .quality.instructions != null)'
    holds records ".[$(<before):] | all(rows; exact(\"instructions\")) and sum(rows.counts.instructions) > $FAULTS"
}

@test "a name with brackets, a newline, escape codes or broken UTF-8 comes whole, as text" {
    scenario awkward_names
    holds records '[.[-1].rows[].command] | sort == ["\u001b[31m\"\ufffd", "a) Z (b", "new\nline"]'
    has_no_control_codes records
}

@test "a process's memory is the kernel's exact figure, also once its main thread has ended" {
    scenario memory
    holds records "rows.metrics.rss == $(<kernel_rss)"
}

@test "a command gets none of pmctop's descriptors, limits, signal settings or variables, and keeps its privilege" {
    scenario command_inherits_nothing
    grep -q CapPrm direct
    diff direct counted
}

@test "once it counts, it has only the capabilities that counting needs, and still counts others" {
    as_root privilege
    cat capabilities
    local -A needed=([bpf]=$((1 << 39 | 1 << 38 | 1 << 2)) [papi]=$((1 << 38)) [perf]=$((1 << 38)) [proc]=0)
    # CAP_NET_ADMIN for older kernels, and CAP_SYS_ADMIN for Debian's.
    allowed=$((needed[$ENGINE] | 1 << 12 | ($(<paranoid) > 2) << 21))
    [[ $(head -n 1 capabilities) =~ ^(0+\ ){3}1\ $ ]]
    while read -r inheritable permitted ambient no_new_privileges; do
        (((16#$inheritable | 16#$ambient | 16#$permitted & ~allowed) == 0 && no_new_privileges == 1))
    done <capabilities
    holds records '.[-1].rows[0] | .uid == 54321 and .counts.page_faults > 0'
}

@test "hardware counts: another user's process has them once the other capabilities are gone" {
    needs_hardware_counts
    as_root privilege
    holds records '.[-1].rows[0] | .counts.instructions > 0 and (.quality.instructions // ["scaled"]) == ["scaled"]'
}

# Only the guest's clock does not depend on what else this machine is doing.
ticks_are_on_time() {
    [[ -z ${GUEST_RESULTS:-} ]] || holds records 'all(.[]; .interval < 0.4)'
}

@test "lookups that hang hold up neither ticks nor other lookups, and the names follow when they come" {
    as_root hung_lookups
    holds while_hung 'any(rows; .command == "stuck") and all(rows | select(.command == "stuck"); .user == "60001" and .cmdline == "")'
    holds while_hung 'all(.[-1].rows[] | select(.command == "bystander"); .cmdline | startswith("load name bystander"))'
    holds while_hung 'all(.[-1].rows[] | select(.command == "bystander"); .user == $root)' --arg root "$(<root_name)"
    holds records 'all(.[-1].rows[] | select(.command == "stuck"); .user == "late" and (.cmdline | startswith("load user 60001")))'
    ticks_are_on_time
}

@test "a process that renames itself without pause floods neither netlink nor a tick" {
    scenario rename_flood
    holds records 'any(rows; .command | IN("tick", "tock")) and any(.[5:][]; .lost.process_events == 0)'
    ticks_are_on_time
}

@test "the total of a command that renames itself while pmctop is held up is the true one" {
    scenario renaming_command
    holds records 'all(.[].total; exact("page_faults") and (.counts.page_faults | near($usage[0].page_faults; 1)))' --slurpfile usage usage
}

# doc/testing.md explains the tolerance for CPU time.
@test "seeded mixes of forks, execs, renames, threads and delays: each total and its mark agree with getrusage" {
    as_root mixes
    holds truths 'length == $seeds' --argjson seeds "$(wc -l <records)"
    paste records truths | jq -c -s '_nwise(2) | .[1] + (.[0].total | {counts, quality})' >judged
    jq -r '"seed \(.seed), \(.way): \(.counts.page_faults) of \(.page_faults) faults, \(.counts.task_clock) of \(.task_clock) ns, \(.stolen) ns stolen, \(.quality.page_faults) \(.quality.task_clock)"' judged
    holds judged 'def agrees($event; $slack; $stolen): (.counts[$event] - .[$event]) as $excess |
            .counts[$event] > 0 and $excess <= $slack + $stolen and ($excess >= -$slack or marked($event; "partial"));
        all(.[]; agrees("page_faults"; .page_faults / 100; 0) and agrees("task_clock"; .task_clock * 0.05 + 10e6; .stolen))'
    holds judged 'all(.[] | select(.way == "command"); exact("page_faults") and exact("task_clock"))'
}
