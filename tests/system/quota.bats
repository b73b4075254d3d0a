#!/usr/bin/env bats
# throttled_time, in cgroups of the test's own, against what the kernel counts in cpu.stat.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154

load helpers

# Makes `outer`, and `inner` in it. Their weight keeps a busy machine from taking their CPUs.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    needs_root
    mount=$(awk '$3 == "cgroup" && $4 ~ /(^|,)cpu(,|$)/ {print $2; exit}' /proc/mounts)
    [[ -n $mount ]] || mount=$(awk '$3 == "cgroup2" {print $2; exit}' /proc/mounts)
    [[ -w $mount/release_agent ]] || { [[ -w $mount && ! -e $mount/cgroup.events ]] &&
        grep -q -w cpu "$mount/cgroup.subtree_control"; } || skip "no cgroup with a CPU quota can be made here"
    name=pmctop-quota-$$
    outer=$mount/$name
    inner=$outer/inner
    mkdir -p "$inner"
    if [[ -e $outer/cpu.max ]]; then
        echo +cpu >"$outer/cgroup.subtree_control"
        echo 10000 >"$outer/cpu.weight"
    else
        echo 100000 >"$outer/cpu.shares"
    fi
}

teardown() {
    cd "$BATS_TEST_TMPDIR" || return
    end_all
    [[ -z ${outer:-} ]] || await find "$outer" -depth -type d -delete
}

# set_quota CGROUP MILLISECONDS, in each 100; or "none".
set_quota() {
    local limit=${2}000
    if [[ -e $1/cpu.max ]]; then
        echo "${limit/none*/max}" >"$1/cpu.max"
    else
        echo "${limit/none*/-1}" >"$1/cpu.cfs_quota_us"
    fi
}

kernel_throttled() {
    awk '$1 == "throttled_time" {time = $2} $1 == "throttled_usec" {time = $2 * 1000}
        END {printf "%.0f\n", time}' "$1/cpu.stat"
}

# Starts a load in `inner` that waits for `go`, and then does the steps.
prepare_inside() {
    spawn load join "$inner" name subject ready target await "$@" ready finished idle
    target=$pid
    await test -e target
}

# Starts pmctop on each engine, and writes to a file that is named after the engine.
watch_all() {
    engines=$(usable_engines)
    for engine in $engines; do
        spawn pmctop --engine "$engine" -e throttled_time --format json -o "$engine" "$@" 2>>messages
        watchers+=("$pid")
        await test -e "$engine"
    done
}

unwatch_all() {
    for watcher in "${watchers[@]}"; do
        unwatch
    done
}

# Lets the load do its steps under the eyes of all engines. Sets `kernel` to the time of `outer`.
measure() {
    watch_all --summary "$@"
    local before
    before=$(kernel_throttled "$outer")
    go
    await test -e finished
    stop "$target"
    kernel=$(($(kernel_throttled "$outer") - before))
    unwatch_all
    end_all
}

# each FILTER: it holds on every engine, where `mine` are the rows of the load.
each() {
    for engine in $engines; do
        holds "$engine" "def mine: rows | select(.pid == $target); $1" --argjson kernel "${kernel:-0}"
        holds "$engine" 'sound and all(.[] | .rows[], .total; (.counts.throttled_time // 0) <= (.counts.wait_time // 0))'
    done
}

@test "the cause reads quota, whether it came during the run or was always there" {
    prepare_inside forever [ spin 100 ]
    go
    spawn pmctop record file -d 0.2 -p "$target" --format json -o records
    watcher=$pid
    await test -e records
    await_intervals 8
    set_quota "$outer" 20
    await_intervals 5
    unwatch
    pmctop record always -d 0.2 -n 3 -p "$target"
    for file in file always; do pmctop report $file --format json; done >pages
    holds pages 'all(.falls[-1] | .cause.kind == "quota" and .cause.evidence == "measured" and .suspects == []
            and .cause.cgroup == $cgroup and .cause.quota_cpus == 0.2 and (.ran_percent.during | near(20; 50)))
        and .[0].falls[-1].ran_percent.usual > 60 and .[1].falls[0].ran_percent.usual == null' --arg cgroup "/$name"
    term_start 80 24 'pmctop replay always'
    await screen_has ' Quit'
    term send-keys L s
    await screen_has '^Cause: quota \(measured\)\. It was throttled for ~?[6-8][0-9]%'
    screen_has "^The quota is 20% of a CPU .* /$name"
}

# The run is long enough for the one period that bpf may count as a plain wait to be 2.5% of it.
@test "a busy loop under an ancestor's quota agrees with cpu.stat, in short intervals" {
    set_quota "$outer" 20
    prepare_inside spin 800
    measure -d 0.2
    each 'mine.counts.throttled_time | near($kernel; 5)'
    each 'mine.counts | .throttled_time / (.task_clock + .wait_time) | near(0.8; 15)'
    each '.[0].total.counts.throttled_time >= mine.counts.throttled_time'
}

@test "the first interval has nothing of what was throttled before it" {
    set_quota "$outer" 10
    prepare_inside spin 50 ready throttled await cpu 0 children 1 [ spin 100 ] spin 100
    go
    await test -e throttled
    (($(kernel_throttled "$outer") > 0))
    set_quota "$outer" 300
    measure -d 1h
    each 'mine | .counts.wait_time > 0 and .counts.throttled_time <= $kernel'
}

@test "a neighbour's share of the wait is not throttled time, and the neighbour has none" {
    set_quota "$inner" 30
    mkdir "$outer/other"
    spawn load join "$outer/other" cpu 0 name neighbour ready busy spin 60000
    neighbour=$pid
    await test -e busy
    prepare_inside cpu 0 spin 450
    outer=$inner measure -d 0.5
    each 'mine.counts.throttled_time | near($kernel; 5)'
    each 'mine.counts | .wait_time - .throttled_time > 2e8'
    each "all(rows | select(.pid == $neighbour); .counts.throttled_time == 0)"
}

@test "each of four threads on one CPU waits for the whole throttled time" {
    set_quota "$outer" 40
    prepare_inside cpu 0 threads 3 [ spin 60000 ] spin 150
    measure -d 1h -H
    each '[mine.counts.throttled_time] | length == 4 and all(near($kernel; 20))'
    each 'all(mine; marked("throttled_time"; "scaled"))'
}

@test "threads on two CPUs do not each get the sum of both" {
    (($(nproc) > 1)) || skip "it needs two CPUs"
    set_quota "$outer" 80
    prepare_inside threads 2 [ cpu 1 spin 60000 ] cpu 0 threads 1 [ spin 60000 ] spin 300
    measure -d 1h
    each 'mine.counts.throttled_time | near(2 * $kernel; 25)'
}

@test "a quota that is set, changed and removed is followed" {
    prepare_inside spin 60000
    go
    watch -d 0.3 -e throttled_time -p "$target"
    last_is() {
        [[ $(tail -n 1 records | jq ".rows[0] | .quality.throttled_time == null and
            (.counts | .throttled_time / (.task_clock + .wait_time + 1) | $1)") == true ]]
    }
    await last_is '. == 0'
    set_quota "$inner" 10
    await last_is '. > 0.8'
    set_quota "$inner" 60
    await last_is '. > 0.2 and . < 0.5'
    set_quota "$outer" 80
    set_quota "$inner" none
    await last_is '. > 0.05 and . < 0.25'
    set_quota "$outer" none
    await last_is '. == 0'
}

@test "bpf has the throttled time of short processes, and of each CPU" {
    needs bpf
    set_quota "$outer" 20
    prepare_inside cpu 0 repeat 40 [ in-child [ spin 7 ] ]
    spawn pmctop --engine bpf -g cpu -e throttled_time --format json -o cpus -d 0.5 --summary
    watchers=("$pid")
    await test -e cpus
    measure -d 0.5
    holds bpf "sum(rows | select(.ppid == $target or .pid == $target) | .counts.throttled_time) | near($kernel; 15)"
    holds cpus "sum(rows | select(.cpu_id == 0) | .counts.throttled_time) > 0.85 * $kernel"
    holds cpus 'all(rows; (.counts.throttled_time // 0) <= .counts.wait_time)'
}

@test "a CPU has the throttled time of a thread that did not run in the interval" {
    needs bpf
    set_quota "$outer" 1
    prepare_inside cpu 0 spin 60000
    go
    pmctop --engine bpf -p "$target" -g cpu -e throttled_time --format json -d 0.15 -n 20 >cpus
    holds cpus 'sum(.[].total.counts.throttled_time) as $total | $total > 0
        and (sum(rows | .counts.throttled_time // 0) | near($total; 1))'
}

@test "it is unknown without the mount, and where a namespace hides the quota" {
    needs_namespaces
    set_quota "$outer" 20
    prepare_inside spin 60000
    go
    count=(pmctop --engine proc --columns +throttled_percent --format json -n 1 -d 0.5 -p "$target")
    unshare -m sh -c 'mount -t tmpfs none "$0" && exec "$@"' "$mount" "${count[@]}" >unmounted 2>messages
    grep 'not mounted' messages
    type=(cgroup2)
    [[ -e $outer/cpu.max ]] || type=(cgroup -o "$(awk -v point="$mount" '$2 == point {print $4; exit}' /proc/mounts)")
    mkdir hierarchy
    load join "$inner" exec unshare -C -m sh -c "mount -t ${type[*]} none hierarchy"' && exec "$@"' - "${count[@]}" >hidden
    for file in unmounted hidden; do
        holds $file 'rows | .counts.wait_time > 0 and .counts.throttled_time == null and marked("throttled_time"; "unsupported")'
    done
}

@test "a recording has the throttled time and the quota, and the open row names it" {
    set_quota "$outer" 20
    prepare_inside spin 60000
    go
    pmctop record file -d 0.5 -n 2 -p "$target"
    pmctop replay file -S time --format json >records
    holds records 'all(rows; .metrics.throttled_percent > 40)'
    [[ $(python3 "$TESTS/system/read_format.py" file quotas | uniq) == "$target /$name 20000 100000" ]]
    term_start 120 40 "pmctop -S time -d 0.3 -p $target"
    await screen_has subject
    term send-keys Down Enter
    await screen_has "20% of a CPU \\(20 ms every 100 ms\\), set on /$name"
}
