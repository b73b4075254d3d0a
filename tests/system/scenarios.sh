# shellcheck shell=sh disable=SC2154
# What every engine must get right. Each scenario leaves files in its folder, and conformance.bats
# judges them. They are apart because the guest, where PAPI works, has neither bats nor jq.
# There, one that names engines in a comment runs only on those; this kernel has the others.
# ENGINE names the engine, FAULTS the size of a load, and FORKS the size of a burst.

scenario_known_load() {
    prepare faults "$FAULTS" ready finished idle
    watch -p "$target" -d 0.1
    go
    await test -e finished
    await_intervals 2
    unwatch
}

late_thread() {
    prepare threads 1 [ name latecomer faults "$FAULTS" ready worker idle ] idle
    watch -p "$target" -d 0.1 "$@"
    go
    await test -e worker
    await_intervals 1
    unwatch
}

scenario_late_thread() { # papi
    late_thread
}

scenario_late_thread_rows() {
    late_thread -H
}

# The only tick comes after the process has been reaped.
scenario_late_thread_exits() {
    prepare in-thread [ faults "$FAULTS" ]
    watch -p "$target" -d 1h --summary
    go
    reap "$target"
    unwatch
}

scenario_thread_churn() { # papi
    prepare repeat 50 [ in-thread [ faults $((FAULTS / 50)) ] ] ready finished idle
    watch -p "$target" -d 0.1 --summary
    go
    await test -e finished
    unwatch
}

scenario_main_thread_exits() {
    prepare threads 1 [ await faults "$FAULTS" ready finished idle ] leave
    watch -p "$target" -d 0.1
    go
    await has_state "$target" Z
    await_intervals 1
    go
    await test -e finished
    await_intervals 1
    unwatch
}

# The time that a hypervisor has taken from all CPUs, in hundredths of a second.
stolen_time() {
    awk '$1 == "cpu" {print $9}' /proc/stat
}

# Lets the load exec, notes in `before` how many records there are by then and in `stolen` the
# steal time until then, and lets it finish.
exec_then_work() {
    stolen=$(stolen_time)
    go
    await test -e execed
    echo $(($(stolen_time) - stolen)) >stolen
    await_intervals 1
    wc -l <records >before
    go
    await test -e finished
    await_intervals 1
    unwatch
}

scenario_exec_from_thread() {
    cp "$(command -v load)" successor
    prepare threads 1 [ spin 30 exec ./successor ready execed await faults "$FAULTS" ready finished idle ] idle
    watch -p "$target" -d 0.1
    exec_then_work
    rm successor
}

scenario_rename() {
    prepare name renamed ready renamed await exec sleep 600
    watch -p "$target" -d 0.1 -c
    await_intervals 0
    go
    await test -e renamed
    await_intervals 1
    go
    await grep -q '"command":"sleep"' records
    await_intervals 1
    unwatch
}

scenario_exit_between_ticks() {
    SUBJECT=leaver prepare faults "$FAULTS"
    watch --name leaver -d 0.5
    go
    reap "$target"
    await_intervals 2
    unwatch
}

scenario_born_later() { # papi
    watch -d 0.1
    echo "$watcher" >own_pid
    spawn load name newcomer faults "$FAULTS" ready target idle
    await test -e target
    await_intervals 1
    unwatch
    cut -d ' ' -f 10 "/proc/$(cat target)/stat" >kernel_faults
}

scenario_restart_by_name() { # papi
    cp "$(command -v load)" phoenix
    watch --name phoenix -d 0.1
    for life in first second; do
        spawn ./phoenix faults "$FAULTS" ready "$life" await
        await test -e "$life"
        await_intervals 1
        kill -USR1 "$pid"
        reap "$pid"
    done
    await_intervals 1
    unwatch
    rm phoenix
}

scenario_descriptor_limit() {
    # Thirty threads that barely run, and were there first; three that work.
    prepare threads 30 [ name trickle forever [ sleep 20 ] ] \
        threads 3 [ name busy forever [ spin 10 sleep 10 ] ] ready finished idle
    go
    await test -e finished
    spawn sh -c "ulimit -n 64; exec pmctop --engine $ENGINE --format json -o records -H -p $target -d 0.2" 2>messages
    watcher=$pid
    await test -e records
    await_intervals 4
    unwatch
}

# Lists the living processes called "sibling", as /proc has them and as pmctop's table does.
compare_with_proc() {
    second_tick=$(($(wc -l <records) + 2))
    await has_records $second_tick
    sed -n "${second_tick}p" records >table
    grep -l '(sibling) [^Z]' /proc/[0-9]*/stat 2>/dev/null | cut -d / -f 3 >in_proc
    unwatch
}

scenario_fork_burst() { # papi
    prepare children "$FORKS" [ ] reap name sibling children 50 [ idle ] ready finished idle
    watch -i -d 0.3 -F sibling
    go
    await test -e finished
    await_intervals 1
    compare_with_proc
}

# A stopped pmctop reads nothing, so its socket overflows and misses the last forks.
scenario_netlink_overflow() { # papi
    # The emulator starts threads slowly. A process's new name is a message too.
    set -- repeat 12000 [ in-thread [ ] ]
    [ -z "${IN_GUEST:-}" ] || set -- repeat 24000 [ name noise ]
    prepare "$@" name sibling children 50 [ idle ] ready finished idle
    watch -i -d 0.3 -F sibling
    stop "$watcher"
    go
    await test -e finished
    kill -CONT "$watcher"
    compare_with_proc
}

siblings_born_later() {
    watch -i -d 0.1 -F sibling
    spawn load name sibling children 20 [ idle ] ready finished idle
    await test -e finished
    await_intervals 1
    compare_with_proc
}

# Runs a function of this file in new namespaces.
within() {
    within_function=$1
    shift
    unshare "$@" sh -ec ". '$TESTS/system/lib.sh'; . '$TESTS/system/scenarios.sh'
        trap end_all EXIT; $within_function"
}

scenario_netlink_refused() { # papi
    within siblings_born_later -n
}

scenario_netlink_silent() { # papi
    # The bpf engine declines there, which groups.bats tests.
    [ "$ENGINE" = bpf ] || within siblings_born_later -p -f --mount-proc
}

reuse_a_pid() {
    watch -d 0.5 --name old,new
    spawn load name old faults "$FAULTS" ready target await
    target=$pid
    await test -e target
    await_intervals 1
    go
    reap "$target"
    echo $((target - 1)) >/proc/sys/kernel/ns_last_pid
    spawn load name new ready reborn idle
    await test -e reborn
    await_intervals 1
    unwatch
}

scenario_pid_reuse() {
    if [ "$ENGINE" != bpf ]; then
        within reuse_a_pid -p -f --mount-proc
    elif [ -n "${IN_GUEST:-}" ]; then
        reuse_a_pid
    fi
}

scenario_stop_and_continue() { # papi
    prepare forever [ faults 20 sleep 10 ]
    watch -p "$target" -d 0.2
    go
    await_intervals 2
    stop "$watcher"
    sleep 5 # the length of the stop is the subject, not a wait
    kill -CONT "$watcher"
    await_intervals 4
    unwatch
}

# The layout of a run's memory shifts each of its 50 processes by a fault or two, so each makes many.
scenario_command() { # papi
    pmctop --engine "$ENGINE" --format json -o records --summary -d 0.05 -- \
        load repeat 25 [ in-child [ faults 1001 in-child [ faults 1001 ] ] ] 2>messages
    pmctop --engine "$ENGINE" --format json -o overhead --summary -d 0.05 -- \
        load repeat 25 [ in-child [ faults 1 in-child [ faults 1 ] ] ] 2>messages
}

# A user's process runs a program that is setuid root. The mount is one that honours that bit.
run_setuid_program() {
    mkdir mounted
    mount -t tmpfs none mounted
    cp "$(command -v load)" mounted/privileged
    chmod 4755 mounted/privileged
    prepare user 65534 exec mounted/privileged faults "$FAULTS" ready execed await \
        faults "$FAULTS" ready finished idle
    watch -p "$target" -d 0.2
    exec_then_work
}

scenario_setuid() {
    within run_setuid_program -m
}

scenario_awkward_names() { # papi
    pids=
    for name in 'a) Z (b' 'new\nline' '\033[31m"\377'; do
        # shellcheck disable=SC2059
        spawn load ready up await name "$(printf "$name")" faults 100 ready renamed idle
        await test -e up
        rm up
        pids="$pids $pid"
    done
    watch -d 0.1 -p "$pids"
    for pid in $pids; do
        kill -USR1 "$pid"
        await test -e renamed
        rm renamed
    done
    await_intervals 1
    unwatch
}

scenario_memory() { # papi
    prepare hold 20 threads 1 [ ready finished idle ] leave
    go
    await test -e finished
    await has_state "$target" Z
    watch -p "$target" -d 0.1 -n 1 --columns rss
    reap "$watcher"
    awk '/^VmRSS/ {print $2 * 1024}' "/proc/$(cat finished)/status" >kernel_rss
}

# PAPI is started before the fork to look up that name, and changes more of the process than it says.
scenario_command_inherits_nothing() {
    # shellcheck disable=SC2016
    probe='ls /proc/$$/fd; grep "open files" /proc/$$/limits; grep -E "^(Sig[BI]|Cap|NoNew)" /proc/self/status; env | sort'
    # shellcheck disable=SC3045
    ulimit -S -n 256
    sh -c "$probe" >direct
    pmctop --engine "$ENGINE" --format json -o records -e PAPI_TOT_INS -- sh -c "$probe" >counted
}

# Leaves the capabilities of each thread, and starts another user's process after they are gone.
scenario_privilege() {
    watch -d 0.1 --name stranger
    await_intervals 0
    for status in "/proc/$watcher"/task/*/status; do
        awk '/^(Cap(Prm|Inh|Amb)|NoNewPrivs)/ {printf "%s ", $2} END {print ""}' "$status"
    done >capabilities
    cat /proc/sys/kernel/perf_event_paranoid >paranoid
    spawn load user 54321 name stranger ready target forever [ instructions 200000 faults 10 sleep 10 ]
    await test -e target
    await_intervals 2
    unwatch
}

scenario_hung_lookups() { # bpf papi perf proc
    id -un >root_name 2>/dev/null || echo 0 >root_name
    spawn_stuck stuck bystander
    # shellcheck disable=SC2046
    spawn env $(stalling) pmctop --engine "$ENGINE" --format json -o records -c -d 0.2 \
        --name stuck,bystander,newcomer 2>messages
    watcher=$pid
    await test -e records
    for user in 60002 60003; do
        spawn load user $user name newcomer forever [ sleep 10 ]
        await_intervals 2
    done
    head -n "$(wc -l <records)" records >while_hung
    rm hang
    await_intervals 2
    unwatch
}

scenario_rename_flood() { # papi perf proc
    spawn load forever [ name tick name tock ]
    watch -d 0.2 -F 'tick|tock'
    await_intervals 8
    unwatch
}

# pmctop wakes to a tick that is overdue and a full socket, and the command goes on meanwhile.
scenario_renaming_command() { # papi
    watch --summary -d 0.2 -- load ready target await \
        repeat $((FAULTS / 2)) [ name again faults 2 ] ready half repeat $((2 * FAULTS)) [ name again faults 2 ] usage usage
    await test -e target
    stop "$watcher"
    kill -USR1 "$(cat target)"
    await test -e half
    kill -CONT "$watcher"
    reap "$watcher"
}

# Stops and continues pmctop, for the given times, until the job has written its usage.
delay_watcher() {
    while [ $# -ge 2 ] && [ ! -e finished ]; do
        sleep "$1"
        kill -STOP "$watcher" 2>/dev/null || return 0
        sleep "$2"
        kill -CONT "$watcher" 2>/dev/null || return 0
        shift 2
    done
}

# count_mix SEED WAY JOB DELAYS: as a command, or else watched: by its user, or by its PID if it never forks.
# shellcheck disable=SC2086
count_mix() {
    rm -f orphan* finished target
    : >usage
    chmod 666 usage
    pace=$(echo 10ms 50ms 200ms | cut -d ' ' -f $(($1 % 3 + 1)))
    [ $(($1 % 4)) != 0 ] || pace="$pace -H"
    echo '{"page_faults": 0, "task_clock": 0}' >before
    stolen=$(stolen_time)
    if [ "$2" = command ]; then
        watch --summary -d $pace -- ./load $3 ready finished
        delay_watcher $4
        reap "$watcher"
    else
        rm before
        spawn ./load user $((55000 + $$ % 1000)) exec ./load usage before ready target await $3 ready finished idle
        target=$pid
        await test -e target
        case $3 in
        *child* | *orphan*) watch --summary -d $pace -u $((55000 + $$ % 1000)) ;;
        *) watch --summary -d $pace -p "$target" ;;
        esac
        go
        delay_watcher $4
        await test -e finished
        unwatch
        end_all
    fi
    cat records >>all_records
    cat before usage | tr -d '{},' | awk -v seed="$1" -v way="$2" -v stolen=$(($(stolen_time) - stolen)) '
        {sign = NR == 1 ? -1 : 1; faults += sign * $2; time += sign * $4}
        END {printf "{\"seed\": %d, \"way\": \"%s\", \"page_faults\": %.0f, \"task_clock\": %.0f, \"stolen\": %.0f}\n",
                    seed, way, faults, time, stolen * 1e7}' >>truths
}

scenario_mixes() { # papi
    cp "$(command -v load)" .
    for seed in ${SEEDS:-1 2 3 4 12}; do
        awk -v seed="$seed" -v size=$((FAULTS > 20000 ? 20000 : FAULTS)) -f "$TESTS/system/mix.awk" >mix
        for way in command watched; do
            count_mix "$seed" $way "$(head -n 1 mix)" "$(tail -n 1 mix)"
        done
    done
    rm load
    mv all_records records
}
