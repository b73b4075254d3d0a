#!/usr/bin/env bats
# Hardware counters, on the emulated PMU of the guest. GUEST_RESULTS has the scenarios' files.
# There an instruction takes two cycles, and the kernel's cache events do not exist.
# shellcheck disable=SC2016

load ../system/helpers

LOOP=200000000
COUNTING_ENGINES=(bpf papi perf)

result() {
    [[ -n ${GUEST_RESULTS:-} ]] || skip "it needs the guest: see tests/guest/run-scenarios"
    echo "the scenario $2, on $1"
    guest_result "$1.$2"
    [[ ! -e records ]] || holds records sound
    [[ ! -e target ]] || target=$(<target)
}

@test "a loop of known length is counted within 1%, with the right IPC, also as a PAPI preset" {
    for engine in "${COUNTING_ENGINES[@]}"; do
        result "$engine" known_loop
        holds records ".[0].engine == \"$engine\" and .[0].levels == \"user+kernel\""
        holds records "rows | (.counts.instructions | near($LOOP; 1)) and (.metrics.ipc | near(0.5; 1))"
        holds records "rows | exact(\"ipc\") and (.counts.papi_tot_ins | near($LOOP; 1))"
        holds records "rows | .counts.r8_g == 0 and (.counts.instructions_h | near($LOOP; 1))"
    done
}

@test "a tracepoint is exact beside hardware events, and auto does not give it to papi" {
    for pair in auto=perf bpf=bpf; do
        result "${pair%=*}" tracepoint
        holds records ".[0].engine == \"${pair#*=}\" and (rows | .counts.w == 500 and .counts.instructions > 0)"
    done
}

@test "a recording from the arm64 guest replays here, identically and with its IPC" {
    for engine in "${COUNTING_ENGINES[@]}"; do
        result "$engine" recorded
        pmctop replay file --format json -i | jq -c 'del(.rows[] | select(.counts.task_clock == 0))' >replayed
        jq -c 'del(.rows[] | select(.counts.task_clock == 0))' records | cmp - replayed
        holds replayed 'any(rows; .command == "load" and .metrics.cpu_percent > 90 and (.metrics.ipc | near(0.5; 1)))'
    done
}

@test "the units' capabilities give IPC; on Debian's level 3, with the drop-in" {
    result auto as_service
    for file in level2.sandbox level3.paranoid; do
        holds $file ".[0].engine == \"bpf\" and (rows | select(.pid == $target) | .metrics.ipc | near(0.5; 1))"
    done
    holds level3.sandbox '.[0].engine == "proc"'
}

@test "a late thread's loop is counted after its process has exited; PAPI's late start is marked" {
    for engine in "${COUNTING_ENGINES[@]}"; do
        result "$engine" late_thread_loop
        if [[ $engine == papi ]]; then
            holds records "rows | marked(\"instructions\"; \"partial\") and (.counts.instructions | near($LOOP; 5))"
        else
            holds records "rows | exact(\"instructions\") and (.counts.instructions | near($LOOP; 1))"
        fi
    done
}

@test "a process started after pmctop is found through netlink" {
    for engine in papi perf; do
        result "$engine" found_by_netlink
        holds records '.[0].discovery == "netlink"'
        holds records "rows | select(.pid == $target) | .command == \"newcomer\" and .exited
            and (.counts.instructions | near($LOOP; 2)) and (.metrics.ipc | near(0.5; 1))"
    done
}

@test "a launched command's total has its child from the first instruction" {
    for engine in "${COUNTING_ENGINES[@]}"; do
        result "$engine" launched_loops
        holds records ".[0] | reconciles and (.total | exact(\"instructions\") and (.counts.instructions | . > $LOOP and near($LOOP; 3)))"
    done
}

@test "the dashboard on papi shows new processes with their IPC, and M sorts them by misses" {
    result papi dashboard
    cat by_misses
    grep -q ' papi · user+kernel' by_misses
    grep -q 'cache-misses=instructions' by_misses
    grep -q -E ' 0\.50 .* heavy' by_misses
    [[ $(sed '1,/PROGRAM/d' by_misses | grep -o -E 'heavy|medium|light' | uniq | xargs) == "heavy medium light" ]]
}

@test "-s cache-misses orders three loads by a bound hardware event" {
    for engine in "${COUNTING_ENGINES[@]}"; do
        result "$engine" sorted_by_misses
        holds records '[.[-1].rows[].command | select(IN("heavy", "medium", "light"))] == ["heavy", "medium", "light"]'
        holds records '.[-1].rows[0].metrics.mpki == 1000'
    done
}

@test "more events than counters are scaled, within 5%; auto then prefers perf" {
    for engine in "${COUNTING_ENGINES[@]}" auto; do
        result "$engine" multiplexed
        holds records 'all(rows; marked("instructions"; "scaled") and marked("ipc"; "scaled") and exact("task_clock"))'
        holds records 'all(rows; .counts.task_clock as $time | (.counts.instructions | near($time / 2; 5)) and (.counts.cycles | near($time; 5)))'
    done
    holds records '.[0].engine == "perf"'
}

@test "an event that the PMU never ran is not_scheduled, and comes back when it does" {
    for engine in "${COUNTING_ENGINES[@]}"; do
        result "$engine" never_scheduled
        holds while_held 'rows | marked("instructions"; "not_scheduled") and marked("ipc"; "not_scheduled") and .counts.task_clock > 0'
        holds records '.[-1].rows[0] | exact("ipc") and (.metrics.ipc | near(0.5; 2))'
    done
}

subject='rows | select(.command == "subject")'
estimated_ipc='marked("ipc"; "scaled") and (.metrics.ipc | near(0.5; 5))'
six_exact='([exact("instructions", "cycles", "r08", "r11", "r10008", "r10011")] | all(.))'

@test "beside bpf with six counters, perf estimates IPC, whichever began first, and bpf stays exact" {
    result perf beside_bpf
    holds earlier ".[0:1] | $subject | exact(\"ipc\")"
    holds earlier.last "$subject | $estimated_ipc"
    holds later "$subject | $estimated_ipc"
    holds holder.so_far "all($subject; $six_exact)"
    holds findings '.[0] | (.findings.busy.text | startswith("1 counter")) and (.engines.perf.self_test.instructions | near(1e8; 2))'
}

@test "beside another tool, each of doctor's self-tests is right, whichever ran before it" {
    result auto doctor_with_long_turns
    holds findings 'length == 3 and all(.[].engines | .bpf, .papi, .perf; .self_test.instructions | near(1e8; 2))'
}

@test "two pmctops on bpf and those of a user all get IPC at once, whichever began first" {
    result auto services_and_user
    holds earlier '.[0].engine == "papi"'
    for file in exporter.last recorder.last; do
        holds $file ".[0].engine == \"bpf\" and ($subject | $estimated_ipc)"
    done
    holds earlier.last "$subject | $estimated_ipc"
    holds later ".[0].engine == \"perf\" and ($subject | $estimated_ipc)"
}

@test "when bpf has every counter, a pmctop on threads and doctor say so, and their fix works" {
    result auto full_beside_bpf
    grep -q 'every counter of the CPUs. Fix, as root: --engine bpf' messages
    holds records "$subject | marked(\"ipc\"; \"not_scheduled\")"
    [[ $(problems_in findings) == '(busy)' ]]
    holds fixed "$subject | $estimated_ipc"
}

@test "a group is split if pinned counters on the counted thread keep it from running, and joined later" {
    for engine in bpf perf; do
        result $engine beside_pinned_thread
        holds second.last "$subject | $estimated_ipc"
        holds holder.last "$subject | $six_exact"
    done
}

@test "a group of -e that finds too few free counters takes turns on bpf" {
    result auto group_beside_bpf
    holds records.last ".[0].engine == \"bpf\" and ($subject | $estimated_ipc)"
}

@test "a group is split when another tool pins counters, and joined again after that tool ends" {
    for engine in bpf perf; do
        result $engine pinned_later
        holds records.last "$subject | $estimated_ipc"
        holds records "all(.[0:1], .[-1:] | $subject; $six_exact)"
    done
}

@test "six events on a launched command are exact, and so are seven, which leave no counter free" {
    for engine in papi perf; do
        result $engine launched_six
        holds records "all(.[0].total, rows; $six_exact and (.counts.r10008 | near($LOOP; 1)) and (.counts.r11 | near(2 * $LOOP; 1)))"
        holds seven "all(.[0].total, rows; $six_exact and exact(\"r20008\") and (.counts.r20008 | near($LOOP / 4; 3)))"
    done
}

@test "with six events, the total of a command's children is exact on perf, and a lower bound on papi" {
    result perf launched_six
    holds brief ".[0] | reconciles and (.total | $six_exact and (.counts | .r08 / .task_clock | near(0.5; 5)))"
    holds family "sound and all(.[]; reconciles and (.total | $six_exact)) and (sum(.[].total.counts.r08) | near(2.5 * $LOOP; 1))"
    holds family '[.[] | select(.rows | length == 2) | .rows[] | select(.counts.task_clock > 4e7)][2:-2]
        | all(marked("r08"; "scaled") and (.counts.r08 / .counts.task_clock | near(0.5; 5)))'
    result papi launched_six
    holds brief '.[0].total | marked("r08"; "partial")'
}

@test "a command's total is a lower bound while a child has lost its counters, and exact again later" {
    result perf launched_and_displaced
    holds until_recovered 'any(.[].total; marked("r08"; "partial")) and (.[-1].total | exact("r08"))'
    holds until_recovered 'all(.[].total | select(exact("r08") and .counts.task_clock > 1e7); .counts.r08 / .counts.task_clock | near(0.5; 5))'
}

@test "perf takes over from papi at a screen whose events must take turns" {
    result auto screen_outgrows_papi
    cat shown
    grep -q ' perf · ' shown
    grep -q -E '~0\.50.* subject' shown
}

@test "a PMU without cache events: IPC is shown, and the rest is unknown with the reason" {
    for engine in bpf perf auto; do
        result $engine no_cache_events
        holds records '.[0].events.cache_misses | .cache == "L1D" and .reason == "this CPU does not have it"'
        holds records 'rows | marked("mpki"; "unsupported") and marked("papi_l3_tcm"; "unsupported") and .counts.cycles != null'
        [[ $(<messages) == "pmctop: cannot count papi-l3-tcm: PAPI does not define it for this CPU" ]]
    done
    holds records '.[0].engine == "papi"'
    [[ $(<typo_status) == 2 && $(<typo) == *"did you mean PAPI_TOT_INS"* ]]
}

@test "where PAPI is disabled, auto takes perf, and --engine papi says why not" {
    result auto papi_disabled
    [[ $(<refusal_status) == 1 && $(<refusal) == *"PAPI is disabled"*paranoid* ]]
    holds records ".[0].engine == \"perf\" and (rows.counts.instructions | near($LOOP; 1))"
    holds records '.[0].events.papi_tot_ins.reason | test("PAPI is disabled")'
}

@test "a user gets a useful table at every perf_event_paranoid level, and a fix that works" {
    result auto unprivileged
    own='.[-1].rows[] | select(.command == "own")'
    foreign='.[-1].rows[] | select(.command == "foreign")'
    for level in -1 0 1 2 3 4; do
        cat "screen$level"
        holds "records$level" "sound and ([($own), ($foreign)] | length) == 2"
        for row in "$own" "$foreign"; do
            holds "records$level" "$row | .metrics.cpu_percent > 1 and .counts.page_faults > 0 and .counts.context_switches > 0"
        done
        holds "records$level" "$foreign | marked(\"ipc\"; \"denied\")"
        holds "fixed$level" "$own | .metrics.ipc | near(0.5; 5)"
        if ((level <= 2)); then
            holds "records$level" "$own | .metrics.ipc | near(0.5; 5)"
            grep -q 'Only your own processes.*Fix: sudo pmctop$' "screen$level"
            holds "fixed$level" "$foreign | .metrics.ipc | near(0.5; 5)"
        else
            holds "records$level" ".[0].engine == \"proc\" and ($own | marked(\"ipc\"; \"denied\"))"
            grep -q 'Fix: sudo sysctl kernel.perf_event_paranoid=2$' "screen$level"
            grep -q '^(risk: every user' "screen$level"
        fi
    done
    holds records2 '.[0].levels == "user"'
    holds records1 '.[0].levels == "user+kernel"'
}

@test "an engine that a user names counts what is allowed, or gives the cause, at each level and under hidepid" {
    own='.[-1].rows[] | select(.command == "own")'
    for engine in "${COUNTING_ENGINES[@]}" proc; do
        rm -f ./*
        result "$engine" unprivileged_engine
        for level in -1 0 1 2 3 4 hidden; do
            cat "messages$level"
            if [[ $engine == bpf ]]; then
                [[ $(<"status$level") == 1 ]]
                [[ $level == [34] ]] && other=CAP_SYS_ADMIN || other='CAP_BPF and CAP_PERFMON'
                grep -q "needs root, or $other" "messages$level"
            elif [[ $engine != proc && $level == [34] ]]; then
                [[ $(<"status$level") == 1 ]]
                grep -q 'Fix: sudo sysctl kernel.perf_event_paranoid=2' "messages$level"
            else
                holds "records$level" "sound and .[0].engine == \"$engine\" and ($own | .counts.page_faults > 0)"
                [[ $engine == proc ]] || holds "records$level" "$own | .metrics.ipc | near(0.5; 5)"
                holds "records$level" '[.[-1].rows[] | select(.command == "foreign") | .metrics.ipc] ==
                    if $level == "hidden" then [] else [null] end' --arg level $level
                [[ $level != hidden ]] || grep -q 'hidepid.*Fix: ' "messages$level"
            fi
        done
    done
}

@test "under hidepid a user sees their own processes, and a fix that works" {
    result auto hidepid
    holds records '[rows.command] | index("own") and (index("foreign") | not)'
    holds fixed '[rows.command] | index("own") and index("foreign")'
}

@test "under a seccomp profile that forbids counters, the message names that" {
    result auto seccomp
    holds records '.[0].engine == "proc" and (.[0].total | marked("cycles"; "denied"))'
    grep -q 'seccomp profile forbids counters. Fix: allow perf_event_open' messages
}

@test "rates stay right when the wall clock jumps" {
    for engine in "${COUNTING_ENGINES[@]}" proc; do
        result "$engine" clock_jump
        holds records '[range(1; length) as $i | .[$i].timestamp - .[$i - 1].timestamp] | max > 80000 and min < -80000'
        holds records 'all(.[]; .interval < 0.2) and ([rows.start_time] | unique | length) == 1'
        holds records 'all(rows.metrics.cpu_percent; . > 15 and . < 45)'
        [[ $engine == proc ]] || holds records 'all(rows; .metrics.ipc > 0.49)'
    done
}

@test "bpf: competing loops get their own instructions within 2%, on one CPU and on two" {
    for name in competing competing_smp; do
        result bpf $name
        holds records "[rows | {(.command): .counts.instructions}] | add |
            (.short | near($LOOP / 2; 2)) and (.middle | near($LOOP; 2)) and (.long | near($LOOP * 1.5; 2))"
    done
}

@test "bpf: loops that run at the same time on two CPUs agree with counters on their threads" {
    result bpf together_smp
    for name in first second; do
        expected=$(jq ".rows[] | select(.command == \"$name\") | .counts.instructions" reference)
        holds records "rows | select(.command == \"$name\") | .counts.instructions | near($expected; 2)"
    done
}

@test "bpf: work in a cgroup that is removed before the tick goes to no other" {
    result bpf removed_cgroup
    holds records 'rows | select(.unit == "[unknown]") | .counts.page_faults | near(3000; 2)'
}

@test "an ancestor's quota on cgroup v2 shows as throttled time, and is unknown if it is hidden" {
    for engine in bpf perf; do
        result $engine quota
        holds records 'rows | select(.command == "subject") | .counts | .throttled_time <= .wait_time
            and (.throttled_time / (.task_clock + .wait_time) | near(0.8; 10))'
        holds removed 'rows | select(.command == "subject") | .counts.throttled_time == 0 and exact("throttled_time")'
        holds hidden 'rows | select(.command == "subject") | .counts.wait_time > 0 and .counts.throttled_time == null'
    done
}

@test "-G follows a move in any hierarchy of version 1" {
    for engine in bpf perf; do
        result $engine older_cgroups
        holds records '.[0].total.counts.page_faults | near(3000; 2)'
    done
}

@test "bpf: a CPU goes offline and comes back, and is counted again" {
    result bpf hotplug_smp
    holds while_offline '[rows.cpu_id] == [0]'
    holds records ".[$(<before):] | all(rows; exact(\"instructions\"))
        and (sum(rows | select(.cpu_id == 1) | .counts.instructions) | . > $LOOP and . < 1.5 * $LOOP)"
    holds records 'all(.[]; reconciles) and all(rows; .metrics.cpu_percent < 105)'
}

@test "a process that moves between cgroups is counted in each, and -G has only its own" {
    for engine in bpf perf; do
        result $engine cgroups
        holds records 'rows | select(.unit == "first.service") | .cgroup == "/system.slice/first.service"
            and .processes == 1 and (.counts.page_faults | near(3000; 2))'
        holds records 'rows | select(.unit == "0123456789ab") | .counts.page_faults | near(6000; 2)'
        holds scoped '[rows.command] == ["subject"] and (.[0].total.counts.page_faults | near(3000; 2))'
    done
}

@test "when another tool holds the PMU, a message says so" {
    result auto busy
    grep -q 'Another tool holds the PMU' refused
    grep -q 'Another tool holds the PMU' messages
    holds records '.[0].total | marked("cycles"; "not_scheduled")'
    grep -q 'Another tool holds the PMU' messages.papi
    grep -q 'Another tool holds the PMU' messages.perf
    holds held '.[0].total | marked("cycles"; "not_scheduled") and .counts.task_clock > 0'
}

@test "without BTF, auto falls back and says why" {
    result auto no_btf
    holds records '.[0] | .engine == "papi" and (.fallback | test("no BTF"))'
}

@test "the numbers of the CPUs have a gap" {
    for engine in proc papi perf bpf; do
        result $engine gap_smp
        holds records "rows.counts.task_clock | near(2 * $LOOP; 5)"
        [[ $engine == proc ]] || holds records "rows.counts.instructions | near($LOOP; 2)"
    done
    holds records '[rows.cpu_id] == [1]'
}

@test "counters on threads stay right while the CPU goes offline and comes back" {
    for engine in papi perf proc; do
        result $engine hotplug_under_a_load_smp
        holds records 'all(rows.metrics.cpu_percent; . > 20 and . < 103)'
        [[ $engine == proc ]] || holds records 'all(rows; exact("ipc") and (.metrics.ipc | near(0.5; 2)))'
    done
}

@test "a user counts at user level, and with CAP_PERFMON in the kernel too" {
    for engine in papi perf; do
        result $engine user_with_capability
        holds without '.[0].levels == "user" and (rows.metrics.ipc | near(0.5; 2))'
        holds records '.[0].levels == "user+kernel" and (rows.metrics.ipc | near(0.5; 2))'
    done
}

@test "root keeps what Debian's level 3 and hidepid call for, and no more" {
    for pair in perf:0000004000281000 bpf:000000c000280004; do
        result "${pair%:*}" privilege_locked_down
        # Before Linux 6.6, netlink takes CAP_NET_ADMIN.
        (((16#$(awk '{print $2}' capabilities | sort | tail -n 1) | 1 << 12) == (16#${pair#*:} | 1 << 12)))
        holds records '.[-1].rows[0] | .uid == 54321 and exact("ipc")'
    done
}

@test "bpf: the total of short processes is estimated, though each misses some groups' turns" {
    result bpf short_turns
    holds records '.[0] | reconciles and any(.rows[]; marked("instructions"; "not_scheduled"))'
    holds records '.[0].total | .counts.task_clock as $time | .quality.instructions == ["scaled"]
        and (.counts.instructions | near($time / 2; 5)) and (.counts.r11 | near($time; 5))'
}

@test "raw codes, PMU terms, libpfm4's names and levels count on every engine" {
    for engine in "${COUNTING_ENGINES[@]}"; do
        result "$engine" spellings
        holds records ".[0].total.counts | (.r10008 | near($LOOP; 3)) and (.cpu_event_8 | near($LOOP; 3))
            and (.inst_retired_u | near($LOOP; 1)) and .instructions_k > 0 and .instructions_k < $LOOP / 30"
    done
    holds listed '[.[] | select(.available) | .source] | index("sysfs") and index("libpfm4")'
}

@test "ten events on six counters are scaled, and within 5%" {
    for engine in "${COUNTING_ENGINES[@]}"; do
        result "$engine" ten_events
        holds plan '.[0] | .multiplexed and ([.counters[] | select(.repeat | not)] | length) == 10'
        holds records 'all(rows; . as $row | .counts.task_clock as $time | .counts | del(.task_clock) | length == 10
            and all(to_entries[]; .key as $name | ($row | marked($name; "scaled"))
                and (.value | near(if $name | test("cycles|11") then $time else $time / 2 end; 5))))'
    done
}

@test "a user's formula has the same value in JSON, CSV and, after Tab, the dashboard" {
    for engine in "${COUNTING_ENGINES[@]}"; do
        result "$engine" formula
        holds records 'rows.metrics.answer | near(42; 0.1)'
        holds <(csv_to_json table.csv) '.[0].answer | tonumber | near(42; 0.1)'
        grep -q ' 42\.0 .*subject' shown
    done
}

@test "where the interval is too short for PAPI's estimate, the count is unknown, and a message says why" {
    result papi short_papi_interval
    holds records 'all(rows | select(.counts.task_clock > 0); marked("cycles"; "not_scheduled") and marked("ipc"; "not_scheduled"))'
    (($(grep -c 'too short for PAPI' messages) == 1))
}

@test "an event that never runs is named, fails --strict, and leaves IPC alone" {
    for engine in "${COUNTING_ENGINES[@]}"; do
        result "$engine" never_runs
        [[ $(<strict_status) == 1 && $(<strict) == *'cannot count r1e'*'never runs'* ]]
        holds records 'all(rows; exact("ipc") and (.metrics.ipc | near(0.5; 2)) and .counts.r1e == null)'
        grep -q 'cannot count r1e' messages
    done
}

@test "with too few descriptors, the message names the limit, and its fix works" {
    result auto few_descriptors
    for limit in 24 64; do
        cat "messages$limit"
        grep -q "The limit of $limit open files .*Fix: prlimit" "messages$limit"
        run ! grep -e '--engine proc' "messages$limit"
    done
    holds records '.[-1] | .tasks.without_counters == 0 and (.rows[0] | exact("ipc"))'
}

@test "-G twice counts both cgroups" {
    for engine in bpf perf; do
        result $engine two_cgroups
        holds records '[rows.cgroup] | unique == ["/a", "/b"]'
    done
}

# A note is in brackets.
problems_in() {
    awk '$1 == "PROBLEM" {print $2} $1 == "note" && $2 != "events" {print "(" $2 ")"}' "$1" | xargs
}

@test "doctor names each cause, and after its fix pmctop counts" {
    result auto doctor
    holds healthy '.[0] | all(.findings[]; .ok) and all(.engines[]; .self_test.passed)
        and (.engines.papi.self_test.instructions | near(1e8; 1)) and (.findings.busy.text | startswith("6 counters"))'
    # The guest's Cortex-A57 is not in the table, so every output has this note.
    holds healthy '.[0].findings.events | .note and (.text | test("architectural"))'
    for pair in 'paranoid3=paranoid capabilities netlink' 'paranoid2=paranoid capabilities netlink' 'root3=(papi)' \
        'capabilities=capabilities netlink' descriptors.fixed= 'papi=(papi)' 'papi_half=(papi)' \
        'busy=(papi) busy' 'descriptors=(descriptors)' 'netlink=(netlink)' seccomp=seccomp btf=btf \
        'hidepid=capabilities netlink btf hidepid' 'watchdog=watchdog btf' watchdog.fixed=btf; do
        echo "$pair: $(problems_in "${pair%=*}")"
        [[ $(problems_in "${pair%=*}") == "${pair#*=}" ]]
    done
    [[ $(<paranoid3.status) == 1 ]]
    grep -q greedy busy
    grep -q 'Permission denied' capabilities.stranger
    run ! grep 'PAPI knows' papi_half
    for cause in paranoid capabilities papi busy netlink btf; do
        holds $cause.fixed 'rows.metrics.ipc | near(0.5; 5)'
    done
    holds paranoid.fixed '.[0].levels == "user+kernel"'
    holds netlink.fixed '.[0].discovery == "netlink"'
    holds hidepid.fixed 'rows.metrics.cpu_percent > 0'
}
