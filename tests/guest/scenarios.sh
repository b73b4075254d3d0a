# shellcheck shell=sh disable=SC2154
# Scenarios that need a PMU, or change the machine. guest.bats judges their files.
# The comment after each name lists the engines to run it on.

LOOP=200000000

scenario_known_loop() { # bpf papi perf
    prepare instructions $LOOP
    watch -p "$target" -d 0.1 --summary -e PAPI_TOT_INS,r8:G,instructions:H
    go
    reap "$watcher"
}

scenario_tracepoint() { # auto bpf
    prepare exec dd if=/dev/zero of=/dev/null bs=1 count=500 status=none
    spawn unshare -m sh -ec "mount -t tracefs tracefs /sys/kernel/tracing
        exec pmctop --engine $ENGINE --format json -o records --summary -p $target -e w=syscalls:sys_enter_write"
    watcher=$pid
    await test -e records
    go
    reap "$watcher"
}

# Two runs in one file. tests/recordings has such a file, of each format.
scenario_recorded() { # bpf papi perf
    pmctop record file --engine "$ENGINE" -d 0.1 --format json -o records -e l2=PAPI_L2_DCM -i -- \
        load threads 1 [ name helper instructions 9000000 ] in-child [ faults 9 name child faults 500 ] \
        children 1 [ name sleeper idle ] instructions $LOOP
    prepare forever [ instructions 1000000 sleep 20 ]
    go
    pmctop record file --if-exists append --engine "$ENGINE" -d 0.1 -n 2 -p "$target" -e l2=PAPI_L2_DCM \
        --format json >>records
}

# With the capabilities of the units, and at Debian's level with those of the drop-in too.
scenario_as_service() { # auto
    prepare forever [ instructions 2000000 sleep 10 ]
    go
    for level in 2 3; do
        echo $level >/proc/sys/kernel/perf_event_paranoid
        for files in sandbox 'sandbox paranoid'; do
            capabilities=$(for file in $files; do sed -n 's/^AmbientCapabilities=//p' "/payload/$file.conf"; done |
                xargs | sed 's/CAP_/+/g; y/ /,/' | tr '[:upper:]' '[:lower:]')
            /usr/bin/setpriv --reuid 61234 --no-new-privs --inh-caps "$capabilities" --ambient-caps "$capabilities" \
                pmctop --format json -d 0.2 -n 1 >"level$level.${files#* }"
        done
    done
}

scenario_late_thread_loop() { # bpf papi perf
    prepare in-thread [ instructions $LOOP ]
    watch -p "$target" -d 1h --summary
    go
    reap "$target"
    unwatch
}

# It has ended before the first tick, so a scan of /proc would never have seen it.
scenario_found_by_netlink() { # papi perf
    watch -d 1h --summary
    load name newcomer ready target sleep 50 instructions $LOOP
    unwatch
}

scenario_launched_loops() { # bpf papi perf
    pmctop --engine "$ENGINE" --format json -o records --summary -- \
        load instructions $((LOOP / 2)) in-child [ instructions $((LOOP / 2)) ]
}

three_rates() {
    spawn load name medium forever [ instructions 2000000 sleep 30 ]
    spawn load name heavy forever [ instructions 6000000 sleep 30 ]
    spawn load name light forever [ instructions 500000 sleep 30 ]
}

scenario_dashboard() { # papi
    term_start 120 24 "pmctop --engine $ENGINE -d 0.5 --name heavy,medium,light -s pid -e cache-misses=instructions"
    await screen_has PROGRAM
    three_rates
    await screen_has ' 0\.[0-9]+.* heavy'
    term send-keys M
    await screen_has '▼MISSES'
    await screen_lacks '>[0-9].* (heavy|medium|light)'
    screen >by_misses
    term send-keys q
}

scenario_sorted_by_misses() { # bpf papi perf
    three_rates
    watch -d 0.5 -n 2 -s cache-misses -e cache-misses=instructions
    reap "$watcher"
}

# Eight events besides cycles, on six counters.
MANY=PAPI_L1_DCM,PAPI_L2_DCM,PAPI_L1_ICM,PAPI_L1_DCA,PAPI_L2_DCA,PAPI_BR_MSP,PAPI_TLB_DM

scenario_multiplexed() { # bpf papi perf auto
    prepare forever [ instructions $LOOP ]
    go
    watch -p "$target" -d 0.4 -n 2 -e "$MANY"
    reap "$watcher"
}

scenario_never_scheduled() { # bpf papi perf
    prepare forever [ instructions 1000000 sleep 10 ]
    watch -p "$target" -d 0.2
    go
    await_intervals 1
    spawn load hog ready hogging idle
    await test -e hogging
    await_intervals 2
    tail -n 1 records >while_held
    kill "$pid"
    await_intervals 3
    unwatch
}

# With cycles and instructions, these make six events. The PMU has one counter more.
FOUR=r08,r11,r10008,r10011
SIX="--columns ipc -e $FOUR"

# Starts a pmctop that writes JSON to a file, and waits for its first interval. Sets `pid`.
count_into() {
    file=$1
    shift
    spawn pmctop --format json -o "$file" -d 0.5 "$@"
    await test -s "$file"
}

# Waits for a new record in each file in which the subject has IPC, and keeps it in FILE.last.
await_ipc() {
    for file; do
        await has_new_ipc "$file" "$(wc -l <"$file")"
    done
}

has_new_ipc() {
    tail -n +$(($2 + 2)) "$1" | grep '"command":"subject"[^}]*}[^}]*"ipc":0' | tail -n 1 >"$1.last"
    [ -s "$1.last" ]
}

busy_subject() {
    prepare forever [ instructions 20000000 sleep 160 ]
    go
}

# shellcheck disable=SC2086
scenario_beside_bpf() { # perf
    busy_subject
    count_into earlier --engine perf -p "$target"
    earlier=$pid
    count_into holder --engine bpf $SIX
    await_ipc earlier holder
    kill "$earlier"
    reap "$earlier"
    pmctop --engine perf --format json -p "$target" -d 0.5 -n 1 >later
    await_ipc holder
    cp holder holder.so_far
    pmctop doctor --format json >findings
}

# Turns of 10 ms, as on the slowest kernels, leave the counters of one self-test free into the next.
# shellcheck disable=SC2086
scenario_doctor_with_long_turns() { # auto
    setting=$(echo /sys/bus/event_source/devices/arm*/perf_event_mux_interval_ms)
    usual=$(cat "$setting")
    trap 'echo "$usual" >"$setting"; end_all' EXIT
    echo 10 >"$setting"
    busy_subject
    count_into holder --engine bpf $SIX
    for _ in 1 2 3; do pmctop doctor --format json >>findings; done
}

# Each wants four counters, as the services and a dashboard do on a CPU that has cache events.
scenario_services_and_user() { # auto
    prepare user 1000 exec load name subject ready changed forever [ instructions 20000000 sleep 160 ]
    go
    await test -e changed
    set -- --columns ipc -e r08,r11
    spawn load user 1000 exec pmctop --format json -o earlier -d 0.5 "$@"
    await test -s earlier
    count_into exporter "$@"
    count_into recorder "$@"
    await_ipc exporter recorder earlier
    load user 1000 exec pmctop --format json -d 0.5 -n 1 "$@" >later
}

# shellcheck disable=SC2086,SC2091
scenario_full_beside_bpf() { # auto
    busy_subject
    count_into holder $SIX,r20008
    # Its probe displaces the holder until the kernel's next turn, in which the subject may be counted.
    pmctop --format json -p "$target" -d 0.3 -n 2 >both 2>messages
    tail -n 1 both >records
    pmctop doctor >findings
    $(fix_in findings busy) --format json -p "$target" -d 0.3 -n 1 >fixed
}

# The papi engine pins its counters, here on the subject only, where no probe can see them.
# shellcheck disable=SC2086
scenario_beside_pinned_thread() { # bpf perf
    busy_subject
    count_into holder --engine papi -p "$target" $SIX
    holder=$pid
    PMCTOP_DEBUG_LOG=$PWD/debug count_into second --engine "$ENGINE" -p "$target"
    await_ipc second holder
    kill "$holder"
    AWAIT_TRIES=1000 await grep -q 'groups must now be 1' debug
}

# The group does not fit the one counter that is free, and so needs bpf, although -p would not.
# shellcheck disable=SC2086
scenario_group_beside_bpf() { # auto
    busy_subject
    count_into holder $SIX
    count_into records -p "$target" --columns ipc -e '{cycles,instructions}'
    await_ipc records
}

# shellcheck disable=SC2086
scenario_launched_six() { # papi perf
    set -- pmctop --engine "$ENGINE" --format json
    "$@" -o records --summary $SIX -- load instructions $LOOP
    "$@" -o seven --summary $SIX,r20008 -- load instructions $((LOOP / 4))
    "$@" -o brief --summary $SIX -- load repeat 20 [ in-child [ instructions $((LOOP / 1000)) ] ]
    "$@" -o family -d 0.1 $SIX -- load instructions $((LOOP / 2)) children 2 [ instructions $LOOP ] reap
}

# The command's child loses the pinned counters of the total for a while, and its parent does not.
# shellcheck disable=SC2086
scenario_launched_and_displaced() { # perf
    spawn pmctop --engine perf --format json -o records -d 0.2 $SIX -- \
        load in-child [ name subject ready target forever [ instructions 10000000 sleep 60 ] ]
    watcher=$pid
    await test -s target
    cat target >>started
    await_intervals 1
    spawn load hog sleep 100
    reap "$pid"
    await_intervals 2
    cp records until_recovered
}

# Another tool pins four counters, so a group of six runs neither on a CPU nor on a thread.
# shellcheck disable=SC2086
scenario_pinned_later() { # bpf perf
    busy_subject
    export PMCTOP_DEBUG_LOG=debug
    count_into records --engine "$ENGINE" -p "$target" $SIX
    spawn load pin 4 ready pinned idle
    await test -e pinned
    await_ipc records
    kill "$pid"
    AWAIT_TRIES=400 await grep -q 'groups must now be 1,' debug
    await_intervals 2
}

scenario_screen_outgrows_papi() { # auto
    printf '%s\n' '[screen own]' "columns = ipc, $FOUR, r20008, r20011" >own.ini
    busy_subject
    term_start 80 24 "pmctop --config own.ini -p $target -d 0.5"
    await screen_has ' papi · '
    term send-keys BTab
    await screen_has ' perf · '
    await screen_has '~0\.[45].* subject'
    screen >shown
}

scenario_papi_disabled() { # auto
    echo 3 >/proc/sys/kernel/perf_event_paranoid
    prepare instructions $LOOP
    pmctop --engine papi -n 1 2>refusal || echo $? >refusal_status
    watch -p "$target" -d 0.1 --summary -e PAPI_TOT_INS
    go
    reap "$watcher"
}

scenario_no_cache_events() { # auto bpf perf
    watch -p $$ -d 0.1 -n 1 -e PAPI_L3_TCM
    reap "$watcher"
    pmctop -b -n 1 -d 0.1 -e PAPI_TOT_INSS 2>typo || echo $? >typo_status
}

# Shows the dashboard to a user, runs the fix that it gives, and counts again.
as_user_at_level() {
    echo "$1" >/proc/sys/kernel/perf_event_paranoid
    load user 1000 exec pmctop --format json -d 0.3 -n 2 >"records$1" 2>"messages$1"
    term_start 80 24 "load user 1000 exec pmctop -d 0.3 -F load"
    await screen_has " 1000 .* own"
    screen >"screen$1"
    term kill-server
    rm -f tmux.socket
    fix=$(sed -n 's/.*Fix: sudo //p' "screen$1" | head -n 1)
    case $fix in
    pmctop) $fix --format json -d 0.3 -n 2 ;;
    *) $fix >&2 && load user 1000 exec pmctop --format json -d 0.3 -n 2 ;;
    esac >"fixed$1"
}

scenario_unprivileged() { # auto
    spawn load user 1000 exec load name own forever [ instructions 500000 faults 2 sleep 20 ]
    spawn load name foreign forever [ instructions 500000 faults 2 sleep 20 ]
    for level in -1 0 1 2 3 4; do
        as_user_at_level $level
    done
}

# An engine that the user names either counts, or says why it cannot.
scenario_unprivileged_engine() { # bpf papi perf proc
    spawn load user 1000 exec load name own forever [ instructions 500000 faults 2 sleep 20 ]
    spawn load name foreign forever [ instructions 500000 faults 2 sleep 20 ]
    count="load user 1000 exec pmctop --engine $ENGINE --format json -d 0.1 -n 2"
    for level in -1 0 1 3 4 2; do
        echo $level >/proc/sys/kernel/perf_event_paranoid
        $count >"records$level" 2>"messages$level" || echo $? >"status$level"
    done
    unshare -m sh -ec "mount -t proc -o hidepid=2 proc /proc; $count" >recordshidden 2>messageshidden || echo $? >statushidden
}

# At level 2 a user's counters leave out the kernel. One capability brings that, though PAPI asks for root.
scenario_user_with_capability() { # papi perf
    prepare user 1000 exec load ready changed forever [ instructions 2000000 sleep 10 ]
    go
    await test -e changed
    set -- pmctop --engine "$ENGINE" --format json -d 0.2 -n 1 -p "$target"
    load user 1000 exec "$@" >without
    /usr/bin/setpriv --reuid 61234 --inh-caps +perfmon --ambient-caps +perfmon "$@" >records
}

scenario_privilege_locked_down() { # bpf perf
    echo 3 >/proc/sys/kernel/perf_event_paranoid
    unshare -m sh -ec "mount -t proc -o hidepid=ptraceable proc /proc
        . $TESTS/system/lib.sh; . $TESTS/system/scenarios.sh; trap end_all EXIT; scenario_privilege"
}

hide_processes() {
    mount -t proc -o hidepid=2 proc /proc
    load user 1000 exec pmctop --format json -d 0.3 -n 2 >records 2>messages
    $(sed -n 's/.*hidepid.*Fix: sudo //p' messages) --format json -d 0.3 -n 2 >fixed
}

scenario_hidepid() { # auto
    spawn load user 1000 exec load name own forever [ instructions 2000000 sleep 20 ]
    spawn load name foreign forever [ instructions 2000000 sleep 20 ]
    unshare -m sh -ec ". $TESTS/guest/scenarios.sh; hide_processes"
}

scenario_seccomp() { # auto
    load fail-perf 1 exec pmctop --format json -d 0.1 -n 1 >records 2>messages
}

scenario_clock_jump() { # bpf papi perf proc
    prepare forever [ instructions 2500000 sleep 10 ]
    go
    watch -p "$target" -d 0.1
    for jump in 86400 -172800; do
        await_intervals 1
        date -s "@$(($(date +%s) + 1000000 + jump - ${jumped:-0}))"
        jumped=1000000
    done
    await_intervals 1
    unwatch
}

# Three loops compete for one CPU. Each does 1 / SHARE of its length.
compete() {
    turn=$((LOOP / 2 / $2))
    load cpu "$1" children 1 [ name short instructions $turn ] \
        children 1 [ name middle instructions $((2 * turn)) ] \
        children 1 [ name long instructions $((3 * turn)) ] reap
}

scenario_competing() { # bpf
    watch -d 1 --summary -g command
    compete 0 1
    unwatch
}

# One CPU after the other: the emulator has one instruction count for both, so loops that ran at
# the same time would each be given the other's instructions too.
scenario_competing_smp() { # bpf
    watch -d 1 --summary -g command
    compete 0 2
    compete 1 2
    unwatch
}

# At the same time on both CPUs, the right counts are those of the kernel's counters on each thread.
scenario_together_smp() { # bpf
    spawn load name first cpu 0 ready first await instructions $LOOP
    first=$pid
    spawn load name second cpu 1 ready second await instructions $((2 * LOOP))
    second=$pid
    await test -e first -a -e second
    spawn pmctop --engine perf --format json -o reference --summary -p "$first,$second"
    reference=$pid
    await test -e reference
    watch --summary -p "$first,$second"
    kill -USR1 "$first" "$second"
    reap "$watcher"
    reap "$reference"
}

# Once off and on again between two ticks, and once across several.
scenario_hotplug_smp() { # bpf
    online=/sys/devices/system/cpu/cpu1/online
    watch -d 0.3 -g cpu
    echo 0 >$online
    await_intervals 1
    tail -n 1 records >while_offline
    echo 1 >$online
    await_intervals 1
    echo 0 >$online
    echo 1 >$online
    await_intervals 1
    wc -l <records >before
    load cpu 1 instructions $LOOP
    await_intervals 1
    unwatch
}

# The load's CPU goes away under it, and it returns there later.
scenario_hotplug_under_a_load_smp() { # papi perf proc
    prepare cpu 1 forever [ instructions 20000000 sleep 10 ]
    go
    watch -d 0.2 -p "$target"
    for state in 0 1; do
        await_intervals 0
        echo $state >/sys/devices/system/cpu/cpu1/online
    done
    taskset -p 2 "$target"
    await_intervals 1
    unwatch
}

scenario_gap_smp() { # bpf papi perf proc
    [ "$ENGINE" != bpf ] || set -- -g cpu
    echo 0 >/sys/devices/system/cpu/cpu0/online
    pmctop --engine "$ENGINE" --format json -o records --summary "$@" -- load instructions $LOOP
    echo 1 >/sys/devices/system/cpu/cpu0/online
}

scenario_cgroups() { # bpf perf
    id=0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
    first=/sys/fs/cgroup/system.slice/first.service
    second=/sys/fs/cgroup/system.slice/docker-$id.scope
    mkdir -p $first $second
    prepare join $first sleep 700 faults 3000 sleep 700 join $second sleep 700 faults 6000 sleep 700
    spawn pmctop --engine "$ENGINE" --format json -o scoped -d 0.2 --summary -G system.slice/first.service/
    scoped=$pid
    await test -e scoped
    watch -d 0.2 --summary -g cgroup
    go
    reap "$target"
    unwatch
    watcher=$scoped
    unwatch
}

scenario_removed_cgroup() { # bpf
    mkdir /sys/fs/cgroup/gone /sys/fs/cgroup/next
    prepare join /sys/fs/cgroup/gone faults 3000 join /sys/fs/cgroup/next ready finished idle
    watch -d 1h --summary -g cgroup
    stop "$watcher"
    go
    await test -e finished
    rmdir /sys/fs/cgroup/gone
    kill -CONT "$watcher"
    unwatch
}

# The quota is on the parent. The second run is in a cgroup namespace, which hides that parent.
scenario_quota() { # bpf perf
    shop=/sys/fs/cgroup/shop
    mkdir -p $shop/web
    echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
    echo '20000 100000' >$shop/cpu.max
    spawn load join $shop/web name subject ready target spin 600000
    await test -e target
    pmctop --engine "$ENGINE" -e throttled_time --format json -o records -d 2 -n 1
    echo max >$shop/cpu.max
    pmctop --engine "$ENGINE" -e throttled_time --format json -o removed -d 0.3 -n 1
    # shellcheck disable=SC2016
    load join $shop/web exec unshare -C -m sh -c 'umount /sys/fs/cgroup &&
        mount -t cgroup2 none /sys/fs/cgroup && exec pmctop "$@"' - \
        --engine "$ENGINE" -e throttled_time --format json -o hidden -d 0.3 -n 1
    end_all
    rmdir $shop/web $shop
    echo -cpu >/sys/fs/cgroup/cgroup.subtree_control
}

scenario_older_cgroups() { # bpf perf
    mount -t tmpfs none /sys/fs/cgroup
    mkdir /sys/fs/cgroup/systemd /sys/fs/cgroup/cpu
    mount -t cgroup -o none,name=systemd none /sys/fs/cgroup/systemd
    mount -t cgroup -o none,name=other none /sys/fs/cgroup/cpu
    mkdir -p /sys/fs/cgroup/systemd/unit /sys/fs/cgroup/cpu/job
    prepare join /sys/fs/cgroup/systemd/unit sleep 500 join /sys/fs/cgroup/cpu/job sleep 500 \
        faults 3000 ready finished idle
    watch -d 0.2 --summary -G /sys/fs/cgroup/cpu/job
    go
    await test -e finished
    unwatch
    umount /sys/fs/cgroup/systemd /sys/fs/cgroup/cpu /sys/fs/cgroup
}

scenario_busy() { # auto
    load fail-perf 16 exec pmctop --format json -d 0.1 -n 1 >records 2>refused
    spawn load hog ready hogging idle
    await test -e hogging
    spawn load forever [ instructions 1000000 sleep 10 ]
    pmctop --format json -d 0.3 -n 1 >held 2>messages
    for ENGINE in papi perf; do
        pmctop --engine $ENGINE --format json -d 0.3 -n 1 >"held.$ENGINE" 2>"messages.$ENGINE" || true
    done
}

scenario_no_btf() { # auto
    unshare -m sh -c 'mount -t tmpfs none /sys/kernel/btf; pmctop --format json -d 0.1 -n 1' >records
}

scenario_spellings() { # bpf papi perf
    pmctop --engine "$ENGINE" --format json -o records --summary --columns pid \
        -e r10008,cpu/event=8/,INST_RETIRED:u,instructions:k -- load instructions $LOOP
    pmctop events --format json inst_retired >listed
}

# Each of these is instructions or cycles, under another encoding: the PMU ignores the 17th bit.
TEN=instructions,cycles,r08,r11,r10008,r10011,instructions:u,cycles:u,r08:u,r11:u

scenario_ten_events() { # bpf papi perf
    prepare forever [ instructions $LOOP ]
    go
    pmctop --plan --format json -e $TEN >plan
    watch -p "$target" -d 0.4 -n 2 --columns pid -e $TEN
    reap "$watcher"
}

# Each process is shorter than a group's turn on the PMU.
scenario_short_turns() { # bpf
    pmctop --engine "$ENGINE" --format json -o records --summary --columns pid -e $TEN -- \
        load repeat 200 [ in-child [ instructions 600000 ] ]
}

scenario_formula() { # bpf papi perf
    printf '%s\n' '[formula answer]' 'value = 21 * r11:u / "cpu/event=8/u"' 'unit = ratio' \
        '[screen own]' 'columns = answer' >own.ini
    prepare forever [ instructions 4000000 sleep 40 ]
    go
    set -- --engine "$ENGINE" --config own.ini -p "$target" -d 0.5
    pmctop "$@" -S own -n 1 --format json >records
    pmctop "$@" -S own -n 1 --format csv >table.csv
    # That screen's events are counted only from the key on.
    term_start 80 24 "pmctop $*"
    await screen_has ' 0\.50.* subject'
    term send-keys BTab
    await screen_has ANSWER
    await screen_has ' (root|0) +[0-9]{2}\.[0-9] .*subject'
    screen >shown
    term send-keys Tab
    await screen_has ' 0\.50.* subject'
}

scenario_short_papi_interval() { # papi
    prepare forever [ instructions $LOOP ]
    go
    watch -p "$target" -d 10ms -n 30 --columns ipc -e "$TEN,$(seq -s , 13 | sed 's/[0-9]*/r&0008/g')"
    reap "$watcher"
}

# The kernel opens Arm's CHAIN event, and never runs it.
scenario_never_runs() { # bpf papi perf
    prepare forever [ instructions $LOOP ]
    go
    pmctop --engine "$ENGINE" -b --strict -p "$target" -e r1e -n 1 -d 0.1 2>strict || echo $? >strict_status
    watch -p "$target" -d 0.1 -n 2 -e r1e
    reap "$watcher"
}

scenario_few_descriptors() { # auto
    prepare threads 40 [ forever [ instructions 20000 sleep 20 ] ] ready finished idle
    go
    await test -e finished
    for limit in 24 64; do
        sh -c "ulimit -n $limit; exec pmctop -b -p $target -d 0.2 -n 3" >"table$limit" 2>"messages$limit"
    done
    fix=$(sed -n 's/.*open files.*Fix: //p' messages24)
    sh -ec "ulimit -n 24; $fix; exec pmctop --format json -p $target -d 0.2 -n 3" >records
}

scenario_two_cgroups() { # bpf perf
    for name in a b c; do
        mkdir /sys/fs/cgroup/$name
        spawn load join /sys/fs/cgroup/$name name $name ready $name forever [ faults 10 sleep 20 ]
        await test -e $name
    done
    watch -d 0.2 -n 2 -G /a -G /b
    reap "$watcher"
    end_all
    rmdir /sys/fs/cgroup/[abc]
}

# The command that doctor's output gives for a topic, which must be a problem or a note. The guest is root.
fix_in() {
    sed -n "/^  \(PROBLEM\|note   \) $2 /,/ fix: /s/.* fix: *\(sudo \)\{0,1\}//p" "$1" | grep .
}

as_user() {
    load user 1000 exec "$@"
}

COUNT='--format json -n 1 -d 0.3 --name counted'

# shellcheck disable=SC2086,SC2091
scenario_doctor() { # auto
    spawn load name counted forever [ instructions 2000000 sleep 10 ]
    pmctop doctor --strict --format json >healthy

    echo 3 >/proc/sys/kernel/perf_event_paranoid
    as_user pmctop doctor --strict >paranoid3 || echo $? >paranoid3.status
    pmctop doctor >root3
    $(fix_in paranoid3 paranoid)
    as_user pmctop doctor --strict >paranoid2
    $(fix_in paranoid2 paranoid)
    as_user pmctop --format json --summary -- load instructions 2000000 >paranoid.fixed

    mkdir bin
    mount -t tmpfs none bin
    cp /payload/pmctop bin
    as_user "$PWD/bin/pmctop" doctor >capabilities
    echo 'member:x:1000:1000::/:' >/etc/passwd
    echo 'root:x:0:0::/:' >>/etc/passwd
    : >/etc/group
    USER=member PATH=/usr/sbin:/sbin:$PATH sh -c "$(fix_in capabilities capabilities | sed 's/sudo //g')"
    /usr/bin/setpriv --reuid 1000 --regid 1000 --init-groups "$PWD/bin/pmctop" --engine bpf $COUNT >capabilities.fixed
    load user 1001 exec "$PWD/bin/pmctop" -V 2>capabilities.stranger || true
    rm /etc/passwd /etc/group
    umount bin

    export LIBPFM_FORCE_PMU=none
    pmctop doctor >papi
    $(fix_in papi papi) $COUNT >papi.fixed
    LIBPFM_FORCE_PMU=arm_ac53 pmctop doctor >papi_half
    unset LIBPFM_FORCE_PMU

    spawn load name greedy hog ready hogging idle
    await test -e hogging
    pmctop doctor >busy
    $(fix_in busy busy)
    reap "$pid" || true
    pmctop $COUNT >busy.fixed

    sh -c "ulimit -n 40; pmctop doctor >descriptors"
    sh -ec "ulimit -n 40; $(fix_in descriptors descriptors); pmctop doctor --strict" >descriptors.fixed
    unshare -n pmctop doctor >netlink
    unshare -n sh -c "$(fix_in netlink netlink) $COUNT" >netlink.fixed
    load fail-perf 1 exec pmctop doctor >seccomp
    unshare -m sh -ec ". $TESTS/guest/scenarios.sh; doctor_in_mounts"
}

# The emulated machine has no watchdog, so here only its setting is made up.
# shellcheck disable=SC2086,SC2091
doctor_in_mounts() {
    mount -t tmpfs none /sys/kernel/btf
    pmctop doctor >btf
    $(fix_in btf btf) $COUNT >btf.fixed
    mount -t proc -o hidepid=2 proc /proc
    as_user pmctop doctor >hidepid
    $(fix_in hidepid hidepid)
    as_user pmctop $COUNT >hidepid.fixed
    mount -t tmpfs none /proc/sys/kernel
    echo 2 >/proc/sys/kernel/perf_event_paranoid
    echo 1 >/proc/sys/kernel/nmi_watchdog
    pmctop doctor >watchdog
    $(fix_in watchdog watchdog)
    pmctop doctor --strict >watchdog.fixed
}

# For `make bench`: the CPU time of each dashboard, read once a second.
scenario_bench() { # papi
    spawn load children 50 [ threads 9 [ idle ] idle ] children 3 [ forever [ spin 5 sleep 100 ] ] ready up idle
    await test -e up
    for pair in "papi:pmctop --engine papi -d 1" "tiptop:tiptop -d 1"; do
        term_start 120 40 "exec ${pair#*:}"
        pane=$(term display-message -p '#{pane_pid}')
        sleep 8
        for _ in 1 2 3 4 5 6 7 8; do
            cat "/proc/$pane"/task/*/schedstat | awk '{sum += $1} END {printf "%.0f\n", sum}' >>"${pair%%:*}.ns"
            sleep 1
        done
        screen >"${pair%%:*}.screen"
        term kill-server
        rm tmux.socket
    done
}

note_usage() {
    echo "$(awk '/^VmRSS/ {print $2}' "/proc/$2/status") $(find "/proc/$2/fd" | wc -l)" >>"$1.usage"
}

# For `make soak`, with less churn than tests/soak/soak.py has.
scenario_soak() { # papi
    prepare name steady every 100 [ faults 100 ]
    go
    # Enough processes and threads end to fill the dashboard's totals in the first ten minutes.
    spawn load every 100 [ in-child [ numbered n faults 10 sleep 70 ] ]
    spawn load every 100 [ threads 1 [ faults 10 sleep 70 ] ]
    spawn load same-pid [ name reborn faults 100 sleep 500 ]
    term_start 80 24 "exec pmctop --engine papi -d 50ms --history 1m"
    dashboard=$(term display-message -p '#{pane_pid}')
    spawn pmctop record file --engine papi -d 50ms
    watcher=$pid
    ifconfig lo up
    spawn pmctop serve --listen 127.0.0.1:9000 --engine papi -d 50ms
    exporter=$pid
    for _ in $(seq $((SOAK_SECONDS / 5))); do
        sleep 5
        note_usage dashboard "$dashboard"
        note_usage recorder "$watcher"
        note_usage exporter "$exporter"
        wget -q -O page http://127.0.0.1:9000/metrics
        sed -n 's/^pmctop_events_total{event="page_faults",command="steady"} //p' page >>exported
    done
    unwatch
}
