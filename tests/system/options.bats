#!/usr/bin/env bats
# The command line: what is counted and shown, and how wrong usage is refused.
# shellcheck disable=SC2016,SC2154

load helpers

# refused STATUS MESSAGE ARGUMENT...
refused() {
    run --separate-stderr pmctop -b -n 1 -d 10ms "${@:3}"
    echo "pmctop ${*:3}: $status: $stderr"
    [[ $status == "$1" && $stderr == *"pmctop: "*"$2"* && -z $output ]]
}

json() {
    pmctop --format json "$@" >records 2>messages
}

three_rates() {
    spawn load name medium forever [ faults 300 sleep 20 ]
    medium=$pid
    spawn load name heavy forever [ faults 1500 sleep 20 ]
    heavy=$pid
    spawn load name light forever [ faults 50 sleep 20 ]
    all=$medium,$heavy,$pid
    await grep -qx light "/proc/$pid/comm"
}

@test "wrong usage exits 2, with the cause and the nearest known name" {
    refused 2 "did you mean --sort" --srot ipc
    refused 2 "did you mean --summary" --summ
    refused 2 "did you mean ipc" -s icp
    refused 2 "did you mean cache_misses" --columns pid,cache-mises
    refused 2 "did you mean instructions" -e instrctions
    refused 2 "use --name firefox" -p firefox
    refused 2 "list of PIDs is empty" -p ""
    refused 2 "no user is called" -u no-such-user
    refused 2 "from 10ms" -d 1ms
    refused 2 "not a time" -d soon
    refused 2 "whole number" -n 0
    refused 2 "whole number" --limit -1
    refused 2 "not one of table, csv, json" --format xml
    refused 2 "not one of auto" --engine magic
    refused 2 "needs a value" --sort
    refused 2 "takes no value" --idle=yes
    refused 2 "unknown option '-Z'" -Z
    refused 2 "put '--' before it" make
    refused 2 "no command follows" --
    refused 2 "picture" -s history
    refused 2 "limit is 255" -F "$(printf 'x%.0s' {1..300})"
    refused 2 "'␛[2J'" -p $'\e[2J'
}

offered() {
    pmctop __complete "$@" | cut -f 1 | paste -s -d ' '
}

@test "completion offers no value that the subcommand refuses" {
    [[ $(offered --format '') == 'words table csv json folded pprof' ]]
    for word in report compare; do
        [[ $(offered "$word" --format '') == 'words table json html' ]]
    done
    for word in events doctor --plan; do
        [[ $(offered "$word" --format '') == 'words table json' ]]
    done
    [[ $(offered serve -g '') == 'words command program user cgroup container' ]]
    [[ $(offered report -g t) == 'words thread' && $(offered report --diff -g t) == words ]]
    [[ $(offered --columns hist) == 'words history' && $(offered -s hist) == words ]]
    [[ $(offered -g function -s self) == 'words self_percent self_weight' && $(offered -s self) == words ]]
    [[ $(offered --profile-event page_f) == 'words page'?faults ]]
    [[ $(offered record file -- '') == 'command 4' && $(offered replay -- '') == files ]]
}

@test "a subcommand's help lists only the values that it takes" {
    pmctop report --help | grep -q -e '--format FORMAT *Print as table (default), json or html$'
    pmctop serve --help | grep -q -e '--group-by WHAT *Group counts by command (default), program, user,'
    pmctop replay --help | grep -q -e '--format FORMAT .*csv'
}

@test "the help has the whole text of each option" {
    pmctop --help | tr -s ' \n' ' ' >help
    sed -n -E 's/^ *X\([A-Z_]+, [^"]*"[a-z-]+", (NULL|"[^"]*"), "([^"]*)".*/\2/p' \
        "$TESTS/../src/app/cli/option_table.h" >texts
    (($(wc -l <texts) > 40))
    while read -r text; do
        grep -q -F -e "$text" help || { echo "cut: $text"; false; }
    done <texts
}

@test "each command's help has examples, and fits 80 columns" {
    for command in '' $(pmctop __complete '' | tail -n +2 | cut -f 1); do
        pmctop ${command:+"$command"} --help >help
        grep -q "^  pmctop $command" help
        (($(wc -L <help) <= 80))
    done
}

@test "the debug log has the version, the command, the source, each message and the exit status" {
    export PMCTOP_DEBUG_LOG=log
    pmctop record file --engine proc -n 1 -d 10ms -p $$,4194303
    run -1 pmctop replay file -g cpu
    run -2 pmctop --srot
    run -7 pmctop -b --engine proc -- sh -c 'exit 7'
    unset PMCTOP_DEBUG_LOG
    pmctop replay file >/dev/null
    [[ $(grep -c -F " $(pmctop -V) on Linux $(uname -r)" log) == 4 ]]
    grep -q " command line: .*pmctop record file --engine proc -n 1 -d 10ms -p $$,4194303$" log
    grep -q ' command: record$' log
    grep -q ' source: this machine, counted by the proc engine$' log
    grep -q ' message: Left out of -p: no process has the PID 4194303' log
    grep -q ' message: -g cpu needs a recording by the bpf engine' log
    grep -q " message: unknown option '--srot'" log
    [[ $(sed -n 's/.* exit status: //p' log | xargs) == '0 1 2 7' ]]
}

@test "untrusted text stays on one line of the debug log" {
    run -2 env PMCTOP_DEBUG_LOG=log pmctop -p $'x\nforged\e[2J'
    grep -q -F "command line: pmctop -p 'x?forged?[2J'" log
    run -1 grep -v -E '^[0-9]{4}-[0-9]{2}-[0-9]{2}T[[:print:]]+$' log
}

@test "a debug log that cannot be written is an error, and none is written unasked" {
    PMCTOP_DEBUG_LOG=missing/log refused 1 "cannot open the debug log missing/log: No such file"
    PMCTOP_DEBUG_LOG=missing/log refused 125 "cannot open the debug log missing/log" -- touch ran
    [[ ! -e ran ]]
    mkdir empty
    cd empty
    env -u PMCTOP_DEBUG_LOG pmctop -n 1 -d 10ms -p $$ >/dev/null
    PMCTOP_DEBUG_LOG='' pmctop -n 1 -d 10ms -p $$ >/dev/null
    [[ -z $(ls -A) ]]
}

@test "a job that cannot be done exits 1, and leaves the output file alone" {
    echo precious >kept
    refused 1 "no process has the PID 4194303" -p 4194303 -o kept
    [[ $(<kept) == precious ]]
    refused 1 "cannot write to missing/file" -o missing/file
    spawn load threads 1 [ ready thread idle ] idle
    await test -e thread
    refused 1 "is a thread of process $pid" -p "$(<thread)"
}

@test "without a PMU: the rest is counted, the cells are unknown, and one warning says why" {
    needs_no_pmu
    for engine in $(usable_engines); do
        json --engine "$engine" -n 1 -d 0.1 -p $$ -e cycles,PAPI_L2_DCM
        holds records 'sound and all(rows, .[].total; marked("ipc"; "unsupported") and marked("papi_l2_dcm"; "unsupported") and .counts.page_faults != null)'
        [[ $(<messages) == "pmctop: cannot count cycles, papi-l2-dcm: this machine has no PMU" ]]
    done
    run pmctop -n 1 -d 0.1 -p $$
    [[ $output == *"no PMU"*"WAIT%"*"FAULTS/s"* && $output != *sudo* ]]
    refused 1 "no PMU" --strict -s ipc
    refused 1 "no PMU" --strict -e cycles
    refused 1 "the papi engine cannot work here" --engine papi
    json --strict -n 1 -d 10ms -e page-faults
}

@test "a warning about an event hides no notice of something else" {
    needs_namespaces
    mkdir -p devices/cpu
    echo 4 >devices/cpu/type
    run -0 unshare -m sh -c 'mount --bind devices /sys/bus/event_source/devices && exec "$@"' - \
        pmctop -n 1 -d 10ms -p $$ --engine proc -e task-clock:u
    [[ $output == *'cannot count task-clock-u'*'pmctop: '*'Fix: '* ]]
}

@test "a named engine that is refused is an error, and auto falls back" {
    run load fail-perf 1 exec pmctop --engine perf -n 1
    [[ $status == 1 && $output == *"the perf engine cannot work here"* ]]
    load fail-perf 1 exec pmctop --format json -n 1 -d 10ms >records
    holds records '.[0].engine == "proc"'
}

@test "-p takes commas, blanks, lines and repeats, counts no children, and ends with the last" {
    pids=()
    for i in 1 2 3 4; do
        spawn load ready "up$i" await in-child [ name child spin 20 ]
        pids+=("$pid")
        await test -e "up$i"
    done
    watch -d 0.1 -p "${pids[0]},${pids[1]}" -p "${pids[2]}"$'\n'" ${pids[3]} 4194303"
    await_intervals 0
    kill -USR1 "${pids[@]}"
    reap "$watcher"
    holds records "([rows.pid] | unique) == ([$(IFS=,; echo "${pids[*]}")] | sort) and (.[0].rows | length) == 4"
    holds records '[rows | select(.exited)] | length == 4'
    grep -q "Left out of -p: no process has the PID 4194303" messages
}

@test "-s cache-misses orders three loads by the bound event; -r and --limit apply" {
    three_rates
    json -n 1 -d 0.5 -p "$all" -e cache-misses=page-faults -s cache-misses
    holds records '[rows.command] == ["heavy", "medium", "light"]'
    holds records '.[0].events.cache_misses.bound_to == "page-faults" and all(rows; .counts.cache_misses == .counts.page_faults)'
    json -n 1 -d 0.5 -p "$all" -e cache-misses=page-faults
    holds records '[rows.command] == ["heavy", "medium", "light"]'
    json -n 1 -d 0.5 -p "$all" -s Page_Faults_per_sec -r --limit 2
    holds records '[rows.command] == ["light", "medium"] and .[0].total.counts.page_faults > 2 * sum(rows.counts.page_faults)'
    run pmctop -n 1 -d 0.1 -e cache-misses=page-faults
    [[ $output == *"cache-misses=page-faults"* ]]
}

@test "filters by PID and by command leave the right rows" {
    three_rates
    for pair in "pid:$heavy=heavy" "$medium=medium" "HEAV=heavy" "heavy|light=heavy light" "!heavy=light medium" \
        "faults medium=medium" "user:$(id -un) light=light" "nothing-like-it="; do
        json -n 1 -d 0.1 -p "$all" -s command -F "${pair%=*}"
        [[ $(jq -r '.rows[].command' records | xargs) == "${pair#*=}" ]]
    done
}

@test "--min-cpu puts tasks that barely ran last under a ratio" {
    spawn load name steady forever [ spin 5 faults 10 ]
    steady=$pid
    spawn load name brief forever [ faults 20 sleep 100 ]
    sorted=(-n 1 -d 0.5 -p "$steady,$pid" -e "cache-misses=page-faults,instructions=task-clock" -s mpki)
    json "${sorted[@]}" --min-cpu 5
    holds records '[rows.command] == ["steady", "brief"]'
    json "${sorted[@]}" --min-cpu 0
    holds records '[rows.command] == ["brief", "steady"]'
}

@test "-i shows idle tasks, -H their threads, and -c their command lines" {
    spawn load name sleeper threads 2 [ idle ] ready up idle
    await test -e up
    json -n 2 -d 0.1 --name sleeper
    holds records '.[1] | .rows == [] and .tasks.processes == 1'
    json -n 2 -d 0.1 --name sleeper -i -c
    holds records '.[1].rows | length == 1 and (.[0].cmdline | startswith("load name sleeper"))'
    json -n 2 -d 0.1 --name sleeper -i -H
    holds records "[.[1].rows[].tid] | sort == [$(find "/proc/$pid/task" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort -n | paste -sd,)]"
}

@test "-u counts one user's processes, also one that becomes that user later" {
    needs_root
    watch -d 0.1 -u 54321
    spawn load name convert user 54321 forever [ faults 10 sleep 10 ]
    await grep -q convert records
    unwatch
    holds records '[rows | [.pid, .uid, .user]] | unique == [['"$pid"', 54321, "54321"]]'
}

@test "the default keys are those of both screens, and --columns replaces or extends them" {
    json -n 1 -d 10ms -p $$
    holds records '.[0] | keys | contains(["schema", "type", "time", "timestamp", "interval", "host", "engine", "levels", "group_by", "events", "rows", "total", "unattributed", "lost"])'
    holds records 'rows | keys == ["cgroup", "command", "container", "counts", "exited", "metrics", "pid", "ppid", "program", "quality", "start_time", "uid", "user"]'
    holds records 'rows.metrics | keys == ["cache_misses_per_sec", "context_switches_per_sec", "cpu_migrations_per_sec", "cpu_percent", "ipc", "miss_percent", "mpki", "page_faults_per_sec", "wait_percent"]'
    holds records "rows | .ppid == $PPID and .uid == $EUID and (.start_time - $(date -d "$(ps -o lstart= -p $$)" +%s) | fabs) < 2"
    json -n 1 -d 10ms -p $$ --columns CPU,rss,swap -e minor-faults
    holds records 'rows | (.metrics | keys == ["cpu_percent", "minor_faults_per_sec", "rss", "swap"]) and (.counts | keys == ["minor_faults", "task_clock"])'
    holds records "rows.metrics.rss | near($(ps -o rss= -p $$) * 1024; 25)"
    json -n 1 -d 10ms -p $$ --columns +vsz
    holds records 'rows.metrics | has("vsz") and has("ipc")'
}

@test "every listed column can be shown and sorted by, and the manual has each option and column" {
    mapfile -t names < <(pmctop --list-columns | awk '/^(Screens|Columns of -g function)/,/^$/ {next} /^  [a-z]/ {print $1}')
    ((${#names[@]} > 50))
    for name in "${names[@]}"; do
        [[ $name == history ]] || pmctop -n 1 -d 10ms -p $$ --engine proc --columns "$name" -s "$name" &>/dev/null
    done
    for word in $(pmctop --help | grep -o -E -e '--[a-z][a-z-]+' | sort -u) \
        $(pmctop --list-columns | awk '/^Screens/ {exit} /^  / {print "`" $1 "`"}'); do
        grep -q -F -e "$word" "$TESTS"/../doc/{usage,configuration,recording,reports,compare,prometheus}.md || { echo "not in the manual: $word"; false; }
    done
    [[ $(pmctop -V) =~ ^pmctop\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "a process that leaves the scope and returns within an interval is counted again" {
    SUBJECT=returner prepare name away sleep 50 name returner ready back await faults 20000 ready finished idle
    watch --name returner -d 0.5
    go
    await test -e back
    await_intervals 1
    go
    await test -e finished
    await_intervals 1
    unwatch
    holds records 'sum(rows.counts.page_faults) | near(20000; 1)'
}

@test "with --name, processes that end unread make the total partial" {
    cp "$(type -P load)" mayfly
    watch --name mayfly -d 1h --summary
    stop "$watcher"
    ./mayfly faults 1000
    kill -CONT "$watcher"
    unwatch
    holds records '.[0].total | marked("page_faults"; "partial")'
}

@test "-p ends as its last process does, without waiting for the tick" {
    needs netlink
    prepare spin 10
    watch -p "$target" -d 1h
    go
    reap "$watcher"
    holds records 'length == 1 and .[0].rows[0].exited'
}

# Each exec replaces the main thread, and for some microseconds the process looks as if it had exited.
@test "-p does not end while a thread of its process calls exec again and again" {
    spawn load in-thread [ exec-self ]
    for engine in $(usable_engines bpf perf); do
        pmctop --engine "$engine" -p "$pid" -d 10ms -n 300 --format json >records
        holds records 'length == 300 and all(rows; .exited | not)'
    done
}

@test "faults that only a counter sees are not taken off later ones" {
    needs perf
    prepare failed-faults 20000 ready failed await repeat 40 [ in-thread [ faults 100 ] ] ready finished idle
    watch --engine perf -H -p "$target" -d 0.1
    go
    await test -e failed
    await_intervals 1
    before=$(wc -l <records)
    stop "$watcher"
    go
    await test -e finished
    kill -CONT "$watcher"
    await_intervals 1
    unwatch
    holds records "sum(.[$before:][].total.counts.page_faults) | near(4000; 3)"
}

@test "a suggestion comes only when a name is near" {
    for words in '-e topdown-retiring' '-S disks' '--columns weather' --frobnicate '-e nosuch/event=1/' '-s x'; do
        # shellcheck disable=SC2086
        run -2 pmctop -n 1 $words
        [[ $output != *'did you mean'* ]]
    done
}

@test "-u, --columns and -F add up when repeated, and an option that cannot says what it drops" {
    needs_root
    for user in 54331 54332 54333 54334; do
        spawn load user $user name "u$user" forever [ sleep 5 ]
        await grep -q -x "u$user" "/proc/$pid/comm"
    done
    json -n 1 -d 0.2 -u 54331 -u 54332,54333 --columns cpu --columns +rss -F u5433 -F '!u54333'
    holds records '([rows.uid] | sort) == [54331, 54332] and all(rows; .metrics | keys == ["cpu_percent", "rss"])'
    json -n 1 -d 10ms -p $$ -s cpu -s pid
    grep "sort takes one value, so 'pid' replaces 'cpu'" messages
}

@test "instructions that do not fit the CPU time are implausible, with one warning" {
    spawn load forever [ spin 100 ]
    for engine in $(usable_engines bpf perf); do
        json --engine "$engine" -n 3 -d 0.2 -p "$pid" -e instructions=context-switches,cycles=context-switches
        holds records 'all(.[-1] | .rows[], .total; marked("instructions"; "implausible") and marked("cycles"; "implausible") and exact("task_clock"))'
        (($(grep -c implausible messages) == 1))
    done
    json -n 2 -d 0.2 -p "$pid" -e instructions=task-clock,cycles=task-clock
    holds records 'all(rows; exact("ipc"))'
}

@test "a table marks a ratio of partial counts as an estimate, and JSON as partial" {
    printf '[formula ratio]\nvalue = page_faults / minor_faults\nunit = ratio\n' >own.ini
    pmctop record file --engine proc -d 0.05 -e minor-faults -- bash -c 'trap "" CHLD; exec load faults 5000 sleep 60'
    pmctop replay file --summary --config own.ini --columns command,ratio,page-faults | grep -E '^\[total\] +~1\.0. +>5'
    pmctop replay file --summary --config own.ini --columns ratio --format json | jq -e '.total.quality.ratio == ["partial"]'
}
