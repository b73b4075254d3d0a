#!/usr/bin/env bats
# Nothing that hangs holds up keys, scrapes or the exit. conformance.bats has the ticks.
# shellcheck disable=SC2016,SC2154

load helpers
# shellcheck source=tests/system/dashboard.bash
. "$TESTS/system/dashboard.bash"

# A forced exit joins no thread, and has only the second that ThreadSanitizer would sleep in _exit.
export TSAN_OPTIONS=${TSAN_OPTIONS:-}:atexit_sleep_ms=0:report_thread_leaks=0

@test "while users' names and a command line never come, keys answer, and q and SIGTERM end it" {
    needs_root
    spawn_stuck hung onlooker
    for engine in $(usable_engines); do
        for way in q TERM; do
            ENVIRONMENT="$(stalling)" WIDTH=120 dashboard --engine "$engine" -c -p "$stuck,$bystander"
            await table_has ' 60001 .* hung$'
            await table_has ' root .* load name onlooker'
            keys S
            await screen_has 'Totals over'
            if [[ $way == q ]]; then keys q; else kill -TERM "$watcher"; fi
            exits_with 0
            close_terminal
        done
    done
}

@test "bpf: a delay between the flushes of two CPUs loses none of a command's descendants" {
    needs bpf
    (($(nproc) >= 2)) || skip "it needs two CPUs"
    : >usage
    # shellcheck disable=SC2046
    env $(stalling) STALL_FLUSH=1 pmctop --engine bpf --summary --format json -o records -d 10ms -- \
        load cpu 0 repeat 100 [ in-child [ in-child [ cpu 1 faults 500 ] ] ] usage usage
    holds records '.[0].total | exact("page_faults") and (.counts.page_faults / $truth - 1 | fabs) < 0.01' \
        --argjson truth "$(jq .page_faults usage)"
}

@test "an unfinished mouse report times out, and Ctrl-S stops nothing" {
    for bytes in $'\e[<' $'\e[<0;1' $'\x13'; do
        ENVIRONMENT=TERM=xterm-256color dashboard -p $$
        term send-keys -l "$bytes"
        for _ in 1 2; do
            await clock_has_left "$(clock)"
        done
        keys q
        exits_with 0
        close_terminal
    done
}

@test "on a terminal that nobody reads, q and each signal end pmctop, and the modes are restored" {
    for way in q SIGTERM SIGINT; do
        python3 "$TESTS/system/unread.py" $way pmctop -d 10ms -p $$
    done
    python3 "$TESTS/system/unread.py" SIGTERM pmctop -b -i -d 10ms
}

@test "keys without end do not hold off a signal" {
    mkfifo input
    spawn sh -c 'exec yes SS 1<>input'
    dashboard -p $$ '<input'
    kill -TERM "$watcher"
    exits_with 0
}

@test "a dashboard that was stopped by Ctrl-Z ends on the shell's kill" {
    stop_and_kill
}

@test "a Ctrl-Z that comes shortly before a frame is not lost" {
    # With keys without end, nearly all the time is spent between the main loop's wait and a frame.
    mkfifo input
    spawn sh -c 'exec yes SS 1<>input'
    stop_and_kill '<input'
}

# stop_and_kill [REDIRECTION]: in a shell, Ctrl-Z stops a dashboard, and `kill` then ends it.
stop_and_kill() {
    term_start 80 24 "env --default-signal bash --norc --noprofile +o history"
    keys "pmctop -d 0.2 -p $$ ${1:-}" Enter
    await screen_has PROGRAM
    keys C-z
    await screen_has Stopped
    keys 'kill %1' Enter
    await has_no_live_pmctop "$(term display-message -p '#{pane_pid}')"
}

has_no_live_pmctop() {
    ! pgrep -s "$1" -x -r D,R,S,T pmctop >/dev/null
}

@test "a disk that hangs under serve --record holds up no scrape, and loses no interval in a short while" {
    # shellcheck disable=SC2046
    spawn env $(stalling) pmctop serve --listen 0 -d 50ms -p $$ --record file.pmc 2>messages
    await_exporter
    touch hang
    await_next_intervals
    await_next_intervals
    rm hang
    counted=$(value pmctop_intervals_total)
    kill -TERM "$pid"
    reap "$pid"
    pmctop replay file.pmc --format json >records
    holds records "length >= $counted and all(.[]; .lost.samples == 0)"
}

@test "if the disk never answers, a gauge says so, and SIGTERM still ends serve and record" {
    # shellcheck disable=SC2046
    spawn env $(stalling) pmctop serve --listen 0 -d 10ms -p $$ --record served.pmc 2>>messages
    exporter=$pid
    # shellcheck disable=SC2046
    spawn env $(stalling) pmctop record recorded.pmc -d 10ms -p $$ 2>>messages
    await_exporter
    await test -s recorded.pmc
    touch hang
    await page_has 'pmctop_recording 0'
    kill -TERM "$exporter" "$pid"
    for ending in "$exporter" "$pid"; do
        reap "$ending" && false || (($? == 1))
    done
    (($(grep -c 'gave up waiting for a disk' messages) == 2))
}

@test "a save to a disk that hangs holds up no key, nor q" {
    touch hang
    ENVIRONMENT="$(stalling)" dashboard -p $$
    keys w
    await screen_has '^Saving'
    keys S
    await screen_has 'Totals over'
    keys q
    exits_with 0
    screen_has 'the disk does not answer'
}
