#!/usr/bin/env bats
# The whole machine's load, the title's scope, and the interrupts of idle CPUs.
# shellcheck disable=SC2016,SC2154

load helpers
# shellcheck source=tests/system/dashboard.bash
. "$TESTS/system/dashboard.bash"

SHARES='.user_percent + .system_percent + .irq_percent + .steal_percent + .guest_percent + .idle_percent'

title_is() {
    await screen_has "^ pmctop .*$1"
}

@test "under -G, on every engine, a CPU that others saturate looks saturated" {
    make_cgroup
    spawn sh -c 'echo $$ >"$0/cgroup.procs"; exec load ready inside forever [ sleep 50 ]' "$cgroup"
    await test -e inside
    spawn load cpu 0 ready outside forever [ spin 100 ]
    await test -e outside
    for engine in $(usable_engines); do
        pmctop -G "$cgroup" --engine "$engine" -n 1 -d 0.3 --format json >records
        holds records '.[0] | .total.metrics.cpu_percent < 20 and .machine.cpus[0].idle_percent < 5'
        dashboard -G "${cgroup##*/}" --engine "$engine"
        await screen_has '^cpu0 +(■|[sigx]){8,}·? +(9[0-9]|100)%'
        title_is "--cgroup ${cgroup##*/} · $engine"
        close_terminal
    done
}

@test "the machine is in JSON, a summary, a plain recording and its report, but not in an old one" {
    pmctop record file -n 3 -d 0.1 -p $$ --format json >live
    holds live "all(.machine.cpus | length == $(getconf _NPROCESSORS_ONLN))
        and all(.[].machine | ., .cpus[]; $SHARES | near(100; 0.01))"
    pmctop replay file --format json | jq -c .machine | diff - <(jq -c .machine live)
    python3 "$TESTS/system/read_format.py" file machine >ticks
    pmctop replay file --format json --summary >summary
    pmctop report file --format json >>summary
    holds summary '[$ticks[][]] as $cpus | (100 * ([$cpus[][6]] | add) / ([$cpus[][1:][]] | add)) as $idle
        | length == 2 and all(.machine.idle_percent | near($idle; 0.01))' --slurpfile ticks ticks
    pmctop replay file -b | grep -E ', machine [0-9]+% busy'
    pmctop report file --full | grep -A 1 '^The whole machine' | grep -E '^ +user +[0-9]'

    pmctop record plain -n 1 -d 0.1
    pmctop replay plain --format json >records
    holds records 'all(.machine.cpus[0].idle_percent != null and (has("interrupts") | not))'
    pmctop replay "$TESTS/recordings/format-1.pmc" --format json >records
    pmctop report "$TESTS/recordings/format-1.pmc" --format json >>records
    holds records 'all(has("machine") | not)'
}

@test "the title names the scope: live, in a replay, over --host, and when room is short" {
    spawn load name titled forever [ sleep 50 ]
    WIDTH=140 dashboard --engine proc
    title_is ' · all processes · proc · user\+kernel · every 200ms .* cost [0-9.]+% [0-9.]+M'
    close_terminal
    WIDTH=140 dashboard --name titled -u "$(id -un)"
    title_is " · --name titled --user $(id -un) · "
    close_terminal
    dashboard -- sleep 600
    title_is ' · command sleep · '
    close_terminal
    dashboard --engine proc --name "first$(printf ',other%d' {1..12}),last"
    title_is ' · --name [a-z,0-9]*…[a-z,0-9]*,last · proc · every 200ms [0-9:]{8}$'
    close_terminal

    pmctop record file -n 2 -d 0.1 -p "$pid"
    term_start 80 24 'pmctop replay file'
    title_is "--pid $pid · "
    term_end
    rm -f tmux.socket
    mkdir bin
    printf '#!/bin/sh\nshift 3; exec sh -c "$1"\n' >bin/ssh
    chmod +x bin/ssh
    ENVIRONMENT="PATH=$PWD/bin:\$PATH" dashboard --host box -p "$pid"
    title_is "--pid $pid · "
    await screen_has '^cpu0 .* [0-9]+%'
}

@test "each part of a meter has its own glyph, a legend, and enough contrast" {
    python3 "$TESTS/system/write_format.py" ticks=20,interrupts=270000000
    for type in xterm xterm-256color; do
        term_start 80 30 "TERM=$type pmctop replay ticks=*"
        await screen_has '^cpu0 +(■){4,5}s{4,5}i{4,5}g{4,5}x{4,5}(·){4,5} +83%'
        screen_has '^MACHINE +■ user 17%  s system 17%  i interrupts 17%  g guest 17%  x steal 17%'
        screen_has ' 27\.0.* \[interrupts\]'
        term capture-pane -p -e >painted
        python3 "$TESTS/system/contrast.py" painted
        term resize-window -y 200
        keys '?'
        await screen_has '^ x steal +Time in which'
        term_end
        rm -f tmux.socket
    done
}

@test "interrupts have a row and a key of their own, outside the total" {
    local file=interrupts=270000000
    python3 "$TESTS/system/write_format.py" $file
    for grouping in process thread command cgroup; do
        pmctop replay $file -b -g $grouping --limit 1 --columns cpu,command | grep -E '^ *27\.0 \[interrupts\]$'
    done
    pmctop replay $file --format json --columns cpu,irq_percent >records
    holds records 'all(reconciles and .total.counts.task_clock == 1 and .interrupts.metrics.irq_percent == 27
        and [.interrupts.cpus[] | .cpu_id, .counts.task_clock] == [0, 270000000])'
    pmctop replay $file --format json --summary >records
    pmctop report $file --format json >>records
    holds records 'length == 2 and all(.interrupts.counts.task_clock == 810000000)'

    pmctop replay $file --format csv --summary --columns cpu,irq_percent >table.csv
    csv_to_json table.csv >lines
    holds lines 'length == 2 and (.[1] | .command == "[interrupts]" and .pid == "" and .irq_percent == "27")'
    pmctop replay $file --format csv --summary --columns cpu >table.csv
    [[ $(csv_to_json table.csv | wc -l) == 1 ]]
}

@test "on bpf, interrupts are there only while a column asks for them, and a recording keeps them" {
    needs bpf
    pmctop record file --engine bpf -S time -n 2 -d 0.2 --format json >live
    holds live 'all(reconciles and (.interrupts | cells_are_sound
        and .counts.irq_time == sum(.cpus[].counts.irq_time)))'
    pmctop replay file -S time --format json | jq -c .interrupts | diff - <(jq -c .interrupts live)
    for grouping in program cpu; do
        pmctop replay file -S time -b -g $grouping | grep -F '[interrupts]'
    done
    pmctop --engine bpf -n 1 -d 0.1 --format json >records
    holds records 'all(has("interrupts") | not)'
}
