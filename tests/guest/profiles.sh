# shellcheck shell=sh disable=SC2086,SC2154
# Scenarios that sample. profiles.bats replays and judges their recordings.
# The comment after each name lists the engines to run it on.

# profile FILE ARGUMENT...: records to FILE, and writes the same intervals to FILE.json.
profile() {
    file=$1
    shift
    pmctop record "$file" --engine "$ENGINE" --profile --format json -o "$file.json" "$@" 2>"$file.messages"
}

# The same in the background, until `unwatch`. It writes to `records`, and returns once it samples.
watch_profile() {
    file=$1
    shift
    rm -f records
    spawn pmctop record "$file" --engine "$ENGINE" --profile --format json -o records "$@" 2>"$file.messages"
    watcher=$pid
    await test -e records
}

# The sampling event takes the last counter beside six events, and seven must then take turns.
scenario_profile_beside_counts() { # bpf papi perf
    profile six $SIX -- stacks loops 20000
    profile seven $SIX,r20008 -- stacks loops 40000
}

scenario_profile_known() { # perf
    profile cycles -- stacks loops 150000
    profile instructions --profile-event instructions -- stacks loops 150000
    profile faults --profile-event page-faults --frequency 999 -- stacks faults 10000
    profile switches -d 0.1 -- load ping-pong 3000 repeat 10 [ in-child [ faults 5 ] ]
    profile libraries --frequency 499 -- stacks signal 100 dlopen 50 faults 2000
}

# Opens the subject's functions in a dashboard, and saves its history as FILE: browse FILE ARGUMENTS.
browse() {
    term_start 80 24 "pmctop --engine $ENGINE -d 0.5 -s pid $2"
    await screen_has '0\.[45].* subject'
    term send-keys Enter 4
    await screen_has 'step_instructions'
    sleep 1 # for two more intervals in the history
    term send-keys w
    await screen_has Saved
    mv pmctop-*.pmc "$1"
    term kill-server
    rm -f tmux.socket
}

# The counting has every counter when the request comes. A command's total never gives up its own.
scenario_profile_requested() { # bpf auto
    busy_subject
    browse file "-p $target $SIX,r20008"
    [ "$ENGINE" = auto ] || return 0
    kill "$target"
    ENGINE=perf browse launched "$SIX -- load name subject ready launched.pid forever [ instructions 20000000 sleep 160 ]"
    cat launched.pid >>started
}

# The child has inherited the sampling event, so no read shows that the kernel has turned it off.
scenario_profile_displaced() { # perf
    watch_profile file -d 0.2 -- \
        load in-child [ name subject ready subject forever [ instructions 10000000 sleep 60 ] ]
    await test -s subject
    cat subject >>started
    await_intervals 1
    spawn load hog ready hogging idle
    await grep -q 'Another tool' file.messages
    profile held -- stacks time 50
    profile refused --profile-event cycles -- true || echo $? >refused.status
    kill "$pid"
    reap "$pid" || true
    await_intervals 3
    cp records until_recovered
}

# The processes start after pmctop, and each has ended before the next tick.
scenario_profile_machine() { # auto
    cp /payload/stacks other
    for scope in '' '--name other' '-u 1000'; do
        watch_profile "file$(echo $scope | tr -d ' ')" -d 1h --frequency 499 $scope
        for _ in 1 2 3; do
            stacks time 20
            ./other time 20
        done
        # The user of a process that has ended is known only from a parent that has not.
        load user 1000 exec sh -c 'for _ in 1 2 3; do stacks signal 20; done; sleep 0.3; true'
        unwatch
    done
}

scenario_profile_unprivileged() { # auto
    set -- load user 1000 exec pmctop --format json -g function --summary --frequency 499
    spawn load name foreign forever [ instructions 2000000 sleep 20 ]
    spawn load user 1000 exec load name own forever [ instructions 2000000 sleep 20 ]
    load user 1000 exec pmctop --format folded -d 0.3 -n 2 --frequency 499 >machine 2>machine.messages
    for level in 2 1 3; do
        echo $level >/proc/sys/kernel/perf_event_paranoid
        "$@" -o "level$level" -- stacks time 50 faults 1000 2>"level$level.messages" || echo $? >"level$level.status"
    done
    restriction=$(cat /proc/sys/kernel/kptr_restrict)
    trap 'echo "$restriction" >/proc/sys/kernel/kptr_restrict; end_all' EXIT
    echo 2 >/proc/sys/kernel/kptr_restrict
    profile restricted --frequency 499 -- stacks faults 2000
}

# run_on NAME CPU: runs for long enough that the sampling is open again.
run_on() {
    spawn load cpu "$2" name "$1" forever [ instructions 10000000 sleep 100 ]
    await_intervals 3
    kill "$pid"
    reap "$pid" || true
}

# The first run begins while a CPU is offline, and later loses it for a moment between two ticks.
scenario_profile_cpus_smp() { # bpf
    online=/sys/devices/system/cpu/cpu1/online
    trap 'echo 1 >$online; end_all' EXIT
    echo 0 >$online
    watch_profile hotplug -d 0.3 --frequency 499
    echo 1 >$online
    run_on added 1
    # A stopped pmctop cannot see that the CPU is away.
    stop "$watcher"
    echo 0 >$online
    echo 1 >$online
    kill -CONT "$watcher"
    run_on returned 1
    echo 0 >$online
    run_on remaining 0
    unwatch
    echo 1 >$online
    set -- load cpu 0 in-child [ name first instructions 40000000 ] cpu 1 in-child [ name second instructions 40000000 ]
    watch_profile chosen -d 1h --frequency 499 -C 1
    "$@"
    unwatch
    profile launched -d 0.05 --frequency 499 -- "$@"
}
