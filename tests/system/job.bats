#!/usr/bin/env bats
# A counted command behaves as it would alone, whatever happens to pmctop.
# shellcheck disable=SC2016,SC2154

load helpers
# shellcheck source=tests/system/dashboard.bash
. "$TESTS/system/dashboard.bash"

@test "orphans are reaped without waiting for a tick, on every engine" {
    for engine in $(usable_engines); do
        rm -f daemon
        pmctop --engine "$engine" --summary -d 1h -o report -- sh -ec ". '$TESTS/system/lib.sh'
            (load ready daemon idle &); await test -e daemon; kill \$(cat daemon); await test ! -e /proc/\$(cat daemon)"
    done
}

@test "a job that makes 2,000 orphans stays under its limit of 300 processes" {
    needs_root
    pmctop --summary -d 1h -o report -- setpriv --reuid 4001 --clear-groups prlimit --nproc=300 nice \
        sh -c 'for i in $(seq 2000); do (true &) || exit 9; done'
}

# The job ends by itself once `go` has come, with the status 3.
JOB=(sh -c 'load ready target await; echo finished >job; exit 3')

finish_job() {
    await test -e target
    kill -USR1 "$(<target)"
    reap "$1" || ended=$?
    [[ $(<job) == finished && $ended == "$2" ]]
    rm target job
}

@test "on a full disk the job runs to its end; pmctop says so at once, and by its status" {
    needs_namespaces
    mkdir disk
    spawn unshare -m sh -c 'mount -t tmpfs -o size=8k none disk && exec "$@"' - \
        pmctop record disk/file -d 10ms --summary --format json -o records -- "${JOB[@]}" 2>messages
    await grep -q 'No space left on device; that output has stopped' messages
    finish_job "$pid" 125
    grep 'sh ended with status 3, but' messages
    holds records '.[0].type == "summary" and any(rows; .command == "sh" and .exited)'
}

@test "nor does the job end because text cannot be written, or its reader has gone" {
    spawn pmctop -o /dev/full -d 10ms -- "${JOB[@]}" 2>messages
    await grep -q 'sh goes on without being counted' messages
    finish_job "$pid" 125

    mkfifo pipe
    spawn head -n 1 pipe
    spawn pmctop -o pipe -d 10ms -- "${JOB[@]}" 2>messages
    await grep -q 'sh goes on without being counted' messages
    finish_job "$pid" 3
}

@test "signals for the job reach it, also while pmctop's reader stalls" {
    mkfifo pipe
    exec 5<>pipe
    head -c 65536 /dev/zero >&5
    spawn pmctop --format json -d 10ms -o pipe -- bash -c 'for name in USR1 USR2 ALRM HUP RTMIN+1; do
        trap "echo $name >>got" $name; done; touch target; while :; do sleep 0.05; done'
    await test -e target
    for name in USR1 USR2 ALRM HUP RTMIN+1; do
        kill "-$name" "$pid"
        await grep -q -s -x -F $name got
    done
    kill -TERM "$pid"
    reap "$pid" || status=$?
    [[ $status == 143 ]]
}

@test "a signal that the job sends to its parent does not come back to it" {
    # pmctop takes signals in the order of their numbers, so USR2 comes after an USR1 that came back.
    spawn pmctop -o report -- bash -c 'trap "exit 1" USR1; trap "exit 0" USR2; kill -USR1 $PPID; touch sent
        while :; do sleep 0.05; done'
    await test -e sent
    kill -USR2 "$pid"
    reap "$pid"
}

@test "when the terminal hangs up on a pmctop that leads the session, the job gets SIGHUP" {
    term_start 80 24 "exec pmctop -o report -- sh -c 'trap \"touch hung_up; exit\" HUP; touch target; while :; do sleep 0.05; done'"
    await test -e target
    term kill-server
    await test -e hung_up
    rm -f tmux.socket
}

@test "the job inherits an ignored SIGCHLD, and a closed standard input" {
    probe=(grep -h SigIgn /proc/self/status /proc/self/fdinfo/0)
    run -2 bash -c 'trap "" CHLD; exec "$@" <&-' - "${probe[@]}"
    alone=$output
    run -2 --separate-stderr bash -c 'trap "" CHLD; exec "$@" <&-' - pmctop -o report --columns cpu -s cpu -- "${probe[@]}"
    [[ ${output%%$'\n'*} == "$(grep SigIgn <<<"$alone")" && $stderr == *'fdinfo/0: No such file'* ]]
}

@test "behind the dashboard, the end of a job's output is kept, and a message says what was dropped" {
    dashboard -- sh -c "'yes \$(printf %999s) | head -c 50000000; echo the end'"
    await screen_has 'ended with status 0'
    keys q
    exits_with 0
    await screen_has "the last 4 MiB of the output of sh; the $((50000008 - (4 << 20))) bytes"
    screen_has '^the end$'
}

@test "a job behind the dashboard can still write when pmctop is stopped, and when it is killed" {
    writes='head -c 9000000 /dev/zero'
    dashboard -- sh -ec "'load ready first await; $writes; load ready second await; $writes; touch written'"
    await test -e first
    stop "$watcher"
    kill -USR1 "$(<first)"
    await test -e second
    kill -KILL "$watcher"
    kill -USR1 "$(<second)"
    await test -e written
}
