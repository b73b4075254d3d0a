#!/usr/bin/env bats
# The perf engine on each family of CPUs, on the simulated PMU of tests/sim; then the simulator's own rules.
# shellcheck disable=SC2016,SC2154

load helpers

export BUILD
SIM=$TESTS/sim/run

FAMILIES=(skylake skylake-server ice-lake sapphire-rapids granite-rapids alder-lake meteor-lake lunar-lake arrow-lake
    sierra-forest zen2 zen3 zen4 zen5 neoverse-n1 neoverse-n2-r0p0 neoverse-n2 neoverse-v1 neoverse-v2)
WITH_SMT=('skylake --smt' 'skylake --sibling 0.8' 'skylake-server --sibling 0.5' 'sapphire-rapids --sibling 0.8'
    'meteor-lake --sibling 0.8' 'zen4 --sibling 0.8')

# Python starts hundreds of times here, and a launcher such as pyenv's would double the time.
setup_file() {
    mkdir "$BATS_FILE_TMPDIR/bin"
    ln -s "$(python3 -c 'import sys; print(sys.executable)')" "$BATS_FILE_TMPDIR/bin/python3"
    export PATH=$BATS_FILE_TMPDIR/bin:$PATH
}

setup() {
    needs perf
    cd "$BATS_TEST_TMPDIR" || return
}

# Starts a process of each of those characters, and lists them in `pids`.
spawn_characters() {
    local name
    pids=
    for name; do
        spawn load name "sim-$name" ready "$name.ready" forever [ spin 1 sleep 15 ]
        pids+=${pids:+,}$pid
        await test -e "$name.ready"
    done
}

# shows SCREEN CHECK: on `machine`, that check of tests/sim/expected.jq holds for the rows of `pids`.
# shellcheck disable=SC2086
shows() {
    [[ -e truth ]] || "$SIM" $machine --describe >truth
    "$SIM" $machine pmctop -p "$pids" -S "$1" -d 0.05 --format json $options 2>"$1.messages" |
        jq -n -L "$TESTS/sim" --slurpfile truth truth --arg machine "$machine" --argjson pids "[$pids]" \
            "include \"expected\"; soon(\$pids | length; $2)" | grep -q -x true && return
    echo "on $machine, the $1 screen fails this: $2"
    cat "$1.messages"
    return 1
}

# on_each FUNCTION MACHINE...: each machine has a folder and counters of its own. Four run at a time.
on_each() {
    local machine running=() failed=0 job
    for machine in "${@:2}"; do
        mkdir "${machine// /}"
        (
            cd "${machine// /}" || exit
            # Otherwise bats would trace each command.
            trap - DEBUG ERR
            trap end_all EXIT
            BATS_TEST_TMPDIR=$PWD "$1"
        ) 3>&- &
        running+=($!)
        ((${#running[@]} < 4)) || { wait "${running[0]}" || failed=1; running=("${running[@]:1}"); }
    done
    for job in "${running[@]}"; do
        wait "$job" || failed=1
    done
    return $failed
}

# groups MACHINE GROUP...: opens the groups of tests/sim/groups.py, and leaves the results in `groups`.
groups() {
    # shellcheck disable=SC2086
    "$SIM" $1 python3 -S "$TESTS/sim/groups.py" "${@:2}" >groups
}

# ran MACHINE RESULTS GROUP...: for each group, the percentage of the time that it ran, or its error.
# The first millisecond has no rotation, which moves a share by up to two points.
ran() {
    groups "$1" "${@:3}"
    jq -s -e --arg wanted "$2" '[., ($wanted | split(" "))] | transpose | all(.[]; . as [$got, $one] |
        if $got.error or ($one | test("^[0-9]") | not) then $got.error == $one
        elif $one | IN("0", "100") then ($got.running - ($one | tonumber) | fabs) < 1
        else ($got.running - ($one | tonumber) | fabs) < 3 end)' groups >/dev/null && return
    echo "expected $2, and got:"
    cat groups
    return 1
}

SHARES='frontend_bound_percent bad_speculation_percent backend_bound_percent retiring_percent'

shows_topdown() {
    local memory=memory check='right("memory_bound_percent")'
    case $machine in
    zen[23]* | neoverse-n1*)
        shows topdown "absent(\"$SHARES bottleneck\") and right(\"frontend_percent ipc llc_mpki branch_mpki\")"
        return
        ;;
    skylake* | ice-lake* | sierra* | neoverse*) memory=backend check='absent("memory_bound_percent")' ;;
    *-lake) check='lower_bound("memory_bound_percent")' ;;
    # Small cores cannot tell memory from the rest of the back end, and here they weigh enough to hide it.
    *-lake*) memory='memory|backend' check='lower_bound("memory_bound_percent")' ;;
    esac
    shows topdown "right(\"$SHARES\") and $check and bottlenecks({memory: \"$memory\", branchy: \"speculation\",
        compute: \"none\", frontend: \"frontend\", divider: \"backend\"})"
}

shows_other_screens() {
    local stalls='right("backend_percent")'
    [[ $machine != zen[23]* ]] || stalls='absent("backend_percent")'
    shows cache 'right("ipc l1d_mpki l1i_mpki l2_mpki llc_mpki")'
    shows branches 'right("ipc branch_mpki branch_miss_percent")'
    shows cycles "right(\"ipc ghz frontend_percent\") and $stalls"
    shows tlb 'right("ipc dtlb_mpki itlb_mpki")'
}

shows_overview() {
    shows overview "right(\"ipc mpki miss_percent\") and ${1:-true}"
}

shows_exact_overview() {
    machine+=' --watchdog'
    shows_overview 'unmarked("ipc mpki miss_percent")'
}

# It runs beside the watchdog and an exporter, which is on the perf engine as an ordinary user's is.
shows_beside_serve() {
    machine+=' --watchdog'
    # shellcheck disable=SC2086
    spawn "$SIM" $machine pmctop serve --listen 0 -d 0.1 -p "$pids" 2>messages
    await_exporter
    await has_reached pmctop_intervals_total 1
    shows_overview
    shows_topdown
}

# The exporter is on the bpf engine, and so has the default screen's events on every CPU.
shows_beside_bpf() {
    machine+=' --watchdog --hold cycles,instructions,cache-misses,cache-references'
    shows_overview
    shows_topdown
}

shows_beside_profile() {
    local options=--profile
    machine+=' --watchdog'
    shows_overview
    shows_topdown
}

@test "on each family, the topdown screen tells what limits each process, or else shows stalled cycles" {
    spawn_characters memory branchy compute frontend divider
    on_each shows_topdown "${FAMILIES[@]}" "${WITH_SMT[@]}"
}

@test "on each family, the cache, branches, cycles and tlb screens have each process's numbers" {
    spawn_characters memory branchy compute
    on_each shows_other_screens "${FAMILIES[@]}"
}

@test "on each family, the default screen is exact beside the watchdog" {
    spawn_characters memory branchy compute
    on_each shows_exact_overview "${FAMILIES[@]}" 'skylake --smt' future-intel big-little
}

@test "the default screen counts on big.LITTLE with Linux 6.1, which takes no PMU in a generic event" {
    machine=big-little-6.1
    spawn_characters memory branchy compute
    shows_exact_overview
}

@test "on each family, the screens are right beside the watchdog and an exporter on perf" {
    spawn_characters memory branchy compute
    on_each shows_beside_serve "${FAMILIES[@]}" 'skylake --sibling 0.8'
}

@test "on each family, the screens are right beside the watchdog and the counters of an exporter on bpf" {
    spawn_characters memory branchy compute
    on_each shows_beside_bpf "${FAMILIES[@]}" 'skylake --sibling 0.8'
}

@test "the screens are right beside the counter of a profile" {
    spawn_characters memory branchy compute
    on_each shows_beside_profile skylake 'skylake --smt' sapphire-rapids alder-lake zen4 neoverse-n2
}

@test "events that fill the PMU are split for a profile from the start, also in --plan" {
    set -- pmctop --format json --columns ipc -e cache-misses,cache-references,branches,branch-misses
    "$SIM" zen4 "$@" --plan >plans
    "$SIM" zen4 "$@" --plan --profile-event page-faults >>plans
    "$SIM" zen4 "$@" --plan --profile >>plans
    holds plans 'map([.multiplexed, .profile_counter]) == [[false, false], [false, false], [true, true]]'
    "$SIM" zen4 "$@" -o records --summary -d 1h --profile -- load spin 300
    holds records '.[0] | .profile.event == "cycles" and all(.total, .rows[0]; all(.counts.cycles, .counts.branch_misses; . > 0))'
}

@test "forks and context switches are not taken for the loss of a profile's counter" {
    "$SIM" alder-lake pmctop --profile -d 0.1 --format json -o records -- \
        load repeat 200 [ in-child [ faults 5 ] ] ping-pong 5000 in-thread [ spin 50 ]
    holds records 'all(.[].profile | values; .event == "cycles" and .notice == null)'
}

@test "a profile samples CPU time where its counter would be the last one, or would not count" {
    set -- pmctop record file --if-exists overwrite --format json -o records --summary
    for machine in '--hold-pinned branches,branches,branches,branches,branches' '--filter cycles' ''; do
        # shellcheck disable=SC2086
        "$SIM" zen4 $machine "$@" --profile -- load spin 100
        pmctop replay file -g function --summary --format json >>profiles
        holds records '.[0].total.counts.instructions > 0'
    done
    holds profiles 'map(.profile.event) == ["task_clock", "task_clock", "cycles"]'
    run -125 "$SIM" zen4 "$@" -e '{r1,r2,r3,r4,r5,r6}' --profile-event cycles -- true
    [[ $output == *'cannot sample cycles: no counter is free'* ]]
}

@test "a hybrid CPU's shares are added by slots, and not by time" {
    # Half of its time is compute-bound, with 6 slots at 3 GHz, and half is memory-bound, with 5 at 2.4 GHz.
    machine='alder-lake --small-share 0.5'
    spawn_characters uneven
    shows topdown 'each_row(.metrics.retiring_percent - (85 * 18 + 5 * 12) / 30 | fabs < 0.5)'
}

@test "a launched command's processes and its total have their own numbers, as an ordinary user's too" {
    local as_user=() sim=$SIM folder=
    if ((EUID == 0 && $(</proc/sys/kernel/perf_event_paranoid) <= 2)); then
        # That user may be unable to reach the build, the source and the folders of bats.
        folder=$(mktemp -d)
        install -D -t "$folder/tests/sim" "$TESTS"/sim/{run,*.py,*.ini} "$BUILD/tests/sim/sim.so"
        install -t "$folder" "$BUILD/pmctop" "$BUILD/tests/loads/load"
        chown -R 54321 "$folder"
        as_user=(setpriv --reuid 54321 --regid 54321 --clear-groups env -u BATS_RUN_TMPDIR -u BATS_TEST_TMPDIR -C "$folder"
            BUILD="$folder" TMPDIR="$folder" PATH=/usr/bin:/bin LSAN_OPTIONS=detect_leaks=0)
        sim=$folder/tests/sim/run
    fi
    run --separate-stderr "${as_user[@]}" "$sim" zen4 pmctop -d 0.1 -e cycles,instructions --format json -- \
        load name sim-compute in-child [ name sim-memory spin 100 sleep 300 ] spin 100
    [[ -z $folder ]] || rm -r "$folder"
    echo "$output" >records
    holds records 'def ipc(f): sum(f.counts.instructions) / sum(f.counts.cycles);
        (ipc(rows | select(.command == "sim-compute")) | near(0.85 * 6 / 1.1; 5))
        and (ipc(rows | select(.command == "sim-memory")) | near(0.05 * 6 / 1.1; 5))
        and (ipc(.[].total) | near(0.45 * 6 / 1.1; 10))'
}

@test "the checks of these tests fail when one event counts something else" {
    machine='zen4 --wrong 1a0/01=count/2'
    spawn_characters frontend
    run ! shows_topdown
    [[ $output == *'has frontend_bound_percent 42.8'* ]]
}

last_interval_is() {
    tail -n 1 records 2>/dev/null | jq -e -n -L "$TESTS/system" "include \"records\"; input.rows[0] | .counts.task_clock > 0 and $1" &>/dev/null
}

CYCLES=0:0 INSTRUCTIONS=0:1 BRANCHES=0:4
THREE="$BRANCHES $BRANCHES $BRANCHES"

@test "simulator: a group must fit the general and the fixed counters, each event within its constraint" {
    ran 'skylake --smt' '100 EINVAL' "$THREE $BRANCHES $CYCLES $INSTRUCTIONS" "$THREE $BRANCHES $BRANCHES"
    ran skylake '100 EINVAL' "$THREE $THREE 4:0x20d1 4:0x20d1" '4:0x20d1 4:0x20d1 4:0x20d1 4:0x20d1 4:0x20d1'
    ran zen4 '100 EINVAL' "$THREE $THREE" "$THREE $THREE $CYCLES"
    # Arm's driver leaves a disabled leader out of that check.
    ran neoverse-n1 '0 EINVAL' "$THREE $THREE $BRANCHES" "$THREE $THREE $BRANCHES $BRANCHES"
}

@test "simulator: a code that the CPU lacks reads 0, and a generic event that it lacks does not open" {
    groups zen3 '4:0x1000001a0 4:0xc0' 3:0x10002
    holds groups '.[0].running == 100 and .[0].values[0] == 0 and .[0].values[1] > 0 and .[1].error == "ENOENT"'
}

@test "simulator: flexible groups rotate, and one that does not fit ends the pass" {
    ran zen4 '50 50' "$THREE $BRANCHES" "$THREE $BRANCHES"
    holds groups '.[0].values[0] / .[0].enabled / .[0].running * 100 | near(3 * 0.4 * 6 / 1.1 * 0.18 * 0.9; 0.1)'
    # The third would always fit, but gets no turn behind the second.
    ran zen4 '67 33 67' "$THREE $BRANCHES" "$THREE $BRANCHES" "$BRANCHES"
    # Beside the watchdog, the first opens but never runs, and the second loses the turns in which it is behind.
    ran 'zen4 --watchdog' '0 50' "$THREE $THREE" "$BRANCHES"
}

@test "simulator: pinned groups come before flexible ones, and a CPU's before a task's" {
    local four=branches,branches,branches,branches
    ran zen4 '0 100 state' "$THREE" "pinned $THREE $BRANCHES" "pinned $THREE"
    ran "zen4 --hold $four" 0 "$THREE"
    ran "zen4 --hold $four" 100 "pinned $THREE"
    ran "zen4 --hold-pinned $four" 'state 100' "pinned $THREE" "$BRANCHES $BRANCHES"
    ran "zen4 --hold $four --hold $four,branches" 50 "$BRANCHES $BRANCHES"
}

@test "simulator: on Intel the watchdog takes the fixed counter, so cycles need a general one" {
    ran 'skylake --smt --watchdog' 100 "$THREE $CYCLES $INSTRUCTIONS"
    ran 'skylake --smt --watchdog' 0 "$THREE $BRANCHES $CYCLES"
}

@test "simulator: a hybrid CPU's group is of one kind of core, and runs while its task is there" {
    local atom=$((10 << 32))
    ran 'alder-lake --small-share 0.3' '70 30 70 30 EINVAL' "$CYCLES" "0:$atom" 4:0xc4 10:0xc4 "$CYCLES 0:$atom"
}

@test "simulator: Arm takes a PMU in the upper bits of a generic event, but not on Linux 6.1" {
    ran big-little '40 40' "0:$((9 << 32))" 9:0x11
    ran big-little-6.1 'ENOENT 40' "0:$((9 << 32))" 9:0x11
    [[ $("$SIM" big-little-6.1 uname -r) == 6.1.0 ]]
}

@test "simulator: the groups of another process compete for a task's counters, until that process ends" {
    local watch=(zen4 pmctop -d 0.05 -e 'branches,branch-misses,cache-misses,cache-references' --format json)
    spawn_characters branchy
    spawn "$SIM" "${watch[@]}" -p "$pids" -o first
    local first=$pid
    await test -s first
    spawn "$SIM" "${watch[@]}" -p "$pids" -o records
    await last_interval_is 'marked("branches"; "scaled")'
    kill -KILL "$first"
    await last_interval_is 'exact("branches")'
}

@test "simulator: a group is inherited, and a flag can enable it at the exec" {
    "$SIM" zen4 python3 -S "$TESTS/sim/groups.py" "inherit enable_on_exec $THREE $BRANCHES" "enable_on_exec $BRANCHES" -- \
        python3 -S "$TESTS/sim/groups.py" "$THREE" >groups
    holds groups '(.[0].running | near(50; 6)) and .[1].enabled > 5e7 and .[2].enabled == 0'
}

@test "simulator: affinity keeps a task on one kind of core" {
    local cpu
    cpu=$(python3 -S -c 'import os; print(min(os.sched_getaffinity(0)))')
    ran "alder-lake taskset -c $cpu" "$((100 - cpu % 2 * 100)) $((cpu % 2 * 100))" 4:0xc4 10:0xc4
}

@test "simulator: a slow read takes that long for each counter" {
    groups 'zen4 --slow-reads 10000' "$THREE"
    holds groups '.[0].read_time >= 0.03'
}

@test "simulator: a filtered event runs and reads 0, and a wrong one counts something else" {
    groups 'skylake --filter cache-misses --wrong branch-misses=branches --wrong cycles=count*2' "0:3 4:0x412e $BRANCHES 0:5 $CYCLES"
    holds groups '.[0] | .running == 100 and .values[:2] == [0, 0] and .values[2] > 0 and .values[2] == .values[3]
        and (.values[4] / .enabled | near(2 * 3 * 0.9; 0.1))'
    "$SIM" skylake --filter cache-misses grep -q -w hypervisor /proc/cpuinfo
    run ! "$SIM" skylake grep -q -w hypervisor /proc/cpuinfo
}

@test "simulator: a vCPU thread's work is mostly in its guest" {
    ln -s "$(command -v python3)" vcpu-memory
    "$SIM" zen4 ./vcpu-memory -S "$TESTS/sim/groups.py" "$CYCLES" "exclude_guest $CYCLES" "exclude_host $CYCLES" >groups
    holds groups 'map(.values[0] / .enabled) | (.[0] | near(3; 0.1)) and (.[1] | near(0.15; 0.1)) and (.[2] | near(2.85; 0.1))'
}
