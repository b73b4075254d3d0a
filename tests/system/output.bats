#!/usr/bin/env bats
# Batch output: awkward names, locales, and readers and disks that fail.
# shellcheck disable=SC2016,SC2154

load helpers

@test "awkward names stay text in JSON" {
    spawn_awkward
    pmctop --format json -n 1 -d 0.1 -c -p "$pids" -s pid -r >records
    has_no_control_codes records
    holds records '[rows.command] | sort == (["a) Z (b", "with space", "co,m\"ma", "new\nline",
        "\u001b[31mred\u001b]0;x\u0007", "bad\ufffd\ufffd", "日本語", "=1+1", "c1\u009b2J"] | sort)'
}

@test "awkward names stay text in CSV, which has the fields of JSON but for program and container" {
    spawn_awkward
    pmctop --format csv -n 2 -d 0.1 -c -p "$pids" >table.csv
    has_no_control_codes table.csv
    csv_to_json table.csv >rows
    holds rows 'length == 18 and ([.[].command] | contains(["co,m\"ma", "new␊line", "日本語", "\u0027=1+1"]))'
    holds rows 'all(.[]; (.cpu_percent | tonumber) >= 0 and (.ipc == "") == (.quality | test("ipc=(un|denied|not)")))'
    fields=$(pmctop --format json -n 1 -d 10ms -c -p $$ |
        jq -r '.rows[0] | keys_unsorted[:-3] - ["program", "container"] + (.counts + .metrics | keys_unsorted) | join(",")')
    [[ $(head -n 1 table.csv) == "time,interval,$fields,quality"$'\r' ]]
}

@test "awkward names keep a table's columns aligned" {
    spawn_awkward
    pmctop -n 1 -d 0.1 -p "$pids" --columns command,pid >table
    has_no_control_codes table
    [[ $(wc -l <table) == 11 ]]
    [[ $(tail -n +2 table | while IFS= read -r line; do wc -L <<<"$line"; done | sort -u | wc -l) == 1 ]]
    LC_ALL=C pmctop -n 1 -d 0.1 -p "$pids" -c >ascii
    run -1 env LC_ALL=C grep -P '[^ -~]' ascii
}

@test "an empty command line and one of a megabyte" {
    word=$(head -c 100000 /dev/zero | tr '\0' x)
    spawn load ready long idle "$word"{0..9}
    long=$pid
    mkfifo pipe
    spawn bash -c 'exec -a "" cat <>pipe'
    await test -e long
    await grep -qx cat "/proc/$pid/comm"
    pmctop --format json -n 1 -d 0.1 -c -p "$long,$pid" -s command >records
    holds records '[rows.cmdline | length] == [0, 4095]'
    pmctop -n 1 -d 0.1 -c -p "$pid" | grep -q ' cat$'
}

@test "JSON and CSV are the same in a locale with decimal commas, and under LANG=C" {
    localedef -i de_DE -f UTF-8 ./de_DE.UTF-8 || skip "the locales package is not installed"
    [[ $(LOCPATH=$PWD LC_ALL=de_DE.UTF-8 env printf %.1f 1) == 1,0 ]]
    spawn load name 日本語 ready up idle
    await test -e up
    for locale in C.UTF-8 de_DE.UTF-8 C; do
        LOCPATH=$PWD LC_ALL=$locale pmctop --format json -n 2 -d 0,05 -p "$pid" | tail -n 1 |
            jq -c 'select(.interval < 5) | del(.time, .timestamp, .interval, .machine, .rows[].start_time)' >"json.$locale"
        LOCPATH=$PWD LC_ALL=$locale pmctop --format csv -n 2 -d 0,05 -p "$pid" | tail -n 1 |
            sed -E 's/^[-0-9T:]+\.[0-9]+Z,[0-9]\.[0-9]+,([0-9]+),[0-9]+\.[0-9]+,/\1,/' >"csv.$locale"
        grep -q 日本語 "json.$locale"
        cmp json.C.UTF-8 "json.$locale"
        cmp csv.C.UTF-8 "csv.$locale"
    done
}

@test "without a terminal the output is a table, coloured only on request" {
    pmctop -n 1 -d 10ms -p $$ >plain
    grep -q -E '^ +PID USER .* PROGRAM$' plain
    has_no_control_codes plain
    pmctop -n 1 -d 10ms -p $$ --color always | grep -q $'\e\\[1m'
}

@test "a reader that goes away ends pmctop quietly" {
    pmctop -b -d 0.1 --columns cpu -s cpu -p $$ 2>messages | head -n 1
    [[ ${PIPESTATUS[0]} == 0 ]]
    run -1 grep -i pipe messages
}

is_stalled() {
    # Once the pipe is full, the number of bytes that it has written stands still.
    local before
    before=$(grep wchar "/proc/$1/task/$1/io")
    sleep 0.2
    [[ $(grep wchar "/proc/$1/task/$1/io") == "$before" && $before != *" 0" ]]
}

# It takes 256 ticks and a full pipe.
stall_until_samples_are_lost() {
    grep -q -E '"samples":[1-9]' records && return
    stop "$1"
    sleep 4
    kill -CONT "$1"
    sleep 0.5
    return 1
}

@test "a reader that stalls loses samples, which are counted, and gets whole records" {
    mkfifo pipe
    exec 5<>pipe
    spawn pmctop --format json -d 10ms -p $$ -o pipe
    spawn cat pipe >records
    await stall_until_samples_are_lost "$pid"
    head -n 200 records >whole
    holds whole sound
}

@test "SIGTERM ends pmctop even while its reader stalls" {
    mkfifo pipe
    exec 5<>pipe
    spawn pmctop --format json -i -d 10ms -o pipe
    await is_stalled "$pid"
    kill -TERM "$pid"
    reap "$pid"
}

@test "Ctrl-C and SIGTERM end batch output on a whole record, and print a summary" {
    for signal in INT TERM; do
        watch -d 10ms -i
        await_intervals 3
        kill "-$signal" "$watcher"
        reap "$watcher"
        holds records sound
        [[ $(tail -c 2 records) == "}" ]]

        watch -d 1h --summary -p $$
        kill "-$signal" "$watcher"
        reap "$watcher"
        holds records 'length == 1 and .[0].type == "summary"'
    done
}

@test "a full disk: exit 1 with the cause, and only whole records in the file" {
    run -1 pmctop -o /dev/full -d 10ms
    [[ $output == *"cannot write to /dev/full: No space left on device"* ]]
    run -1 env GCOV_PREFIX=. bash -c 'ulimit -f 20; exec pmctop --format json -o records -d 10ms -p $PPID'
    [[ $output == *"cannot write to records: File too large"* ]]
    holds records sound
}

@test "SIGTERM ends pmctop while it waits for the reader of a FIFO" {
    mkfifo pipe
    spawn pmctop -o pipe
    await grep -q '^Threads:.[2-9]' "/proc/$pid/status"
    kill -TERM "$pid"
    reap "$pid" || status=$?
    [[ $status == 1 ]]
}
