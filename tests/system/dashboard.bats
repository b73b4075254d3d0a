#!/usr/bin/env bats
# The dashboard, in a real terminal.
# shellcheck disable=SC2016,SC2154

load helpers
# shellcheck source=tests/system/dashboard.bash
. "$TESTS/system/dashboard.bash"

@test "the header names the engine, the events, the interval and the cost; the table has history" {
    three_rates
    WIDTH=130 dashboard -p "$all" --engine proc -e cache-misses=page-faults
    await screen_has '[▁▂▃▄▅▆]{8} light '
    screen_has "^ pmctop .* --pid $all · proc · user\+kernel · every 200ms .* cost [0-9.]+% [0-9.]+M"
    screen_has '^CPU% +[0-9.]+ ·*[▁▂▃▄▅▆]+ '
    screen_has '^EVENTS +cache-misses=page-faults'
    screen_has '\? Help  / Filter .* q Quit'
    keys q
    exits_with 0
}

@test "M sorts by cache misses, again reverses; P, R, < and > sort too" {
    three_rates
    dashboard -p "$all" -e cache-misses=page-faults -s command
    await screen_order_is "$RATES" "heavy light medium"
    keys M
    await screen_has '▼MISSES/s'
    await screen_order_is "$RATES" "heavy medium light"
    keys M
    await screen_has '▲MISSES/s'
    await screen_order_is "$RATES" "light medium heavy"
    keys P
    await screen_has '▼CPU%'
    await screen_order_is "$RATES" "light heavy medium"
    keys R
    await screen_has '▲CPU%'
    keys '<'
    await screen_has '(USER▲|▼PID)'
    keys '>'
    await screen_has '▼CPU%'
}

@test "M says why when cache misses cannot be counted" {
    dashboard -p $$ --engine proc
    keys M
    await screen_has '^Cannot sort by MISSES: .+'
    screen_has '▼CPU%'
}

@test "the filter applies as it is typed, by command or PID, and Esc clears it" {
    three_rates
    dashboard -p "$all" -s command
    keys / m e d i
    await screen_order_is "$RATES" medium
    screen_has '^Filter: medi'
    keys C-u "$heavy" Enter
    await screen_order_is "$RATES" heavy
    await screen_has "^Filter: $heavy · 1 shown"
    keys F4 x
    await screen_has 'matches the filter'
    keys BSpace
    await screen_order_is "$RATES" heavy
    keys Escape
    await screen_order_is "$RATES" "heavy light medium"
}

@test "the selection stays on its process through sorting and idleness, until it exits" {
    three_rates
    dashboard --name "${RATES//|/,}" -s command --color never
    await screen_order_is "$RATES" "heavy light medium"
    keys Down j
    await selected_is medium
    keys R
    await screen_order_is "$RATES" "medium light heavy"
    selected_is medium
    stop "$medium"
    await screen_has ', 2 ran'
    selected_is medium
    kill -KILL "$medium"
    await screen_order_is "$RATES" "light heavy"
    keys End
    await selected_is heavy
}

@test "H shows threads, c command lines, i idle tasks, and d changes the interval" {
    spawn load name parent threads 1 [ name worker forever [ faults 10 sleep 10 ] ] idle
    spawn load name dormant idle
    dashboard --name parent,dormant
    await screen_order_is 'parent|worker|dormant' parent
    keys H
    await screen_has ' TID '
    await screen_order_is 'parent|worker|dormant' worker
    keys H i
    await screen_order_is 'parent|worker|dormant' "parent dormant"
    keys c
    await screen_has 'load name dorm'
    keys d 1 m s Enter
    await screen_has 'out of range'
    keys d 5 0 m s Enter
    await screen_has 'every 50ms'
}

@test "Space freezes the view while counting goes on, and S shows the totals" {
    prepare faults 20000 ready finished idle
    dashboard -p "$target" --columns pid,page-faults,command
    keys S Space
    await screen_has PAUSED
    await screen_has 'Totals over'
    table >before
    go
    await test -e finished
    keys '?'
    await screen_has Moving
    keys Escape
    await screen_has PAUSED
    table | diff before -
    keys Space
    await screen_has ' 20\.0k subject'
}

@test "the help lists keys, marks, columns with their bad values, and events, and scrolls" {
    dashboard -p $$
    keys F1
    await screen_has 'Open the row'
    keys End
    await screen_has 'Engine'
    term resize-window -x 100 -y 250
    await screen_has 'Sort by cache misses'
    await screen_has '^ page-faults '
    screen | grep -A 1 '^ IPC ' | grep -q 'Below 0.5, the CPU mostly waits'
    keys q
    await screen_has PROGRAM
}

@test "a command runs behind the dashboard, which then stays with the totals" {
    dashboard -- "sh -c 'echo from the command; cat; load faults 20000; exit 3'"
    await screen_has 'sh ended with status 3 · Totals over'
    screen_lacks 'from the command'
    keys q
    exits_with 3
    screen_has '^from the command'
}

@test "quitting early ends the command" {
    dashboard -- load ready target idle
    await test -e target
    keys F10
    exits_with 143
    is_gone "$(<target)"
}

@test "awkward names keep the columns aligned, and send no control code" {
    spawn_awkward
    dashboard -p "$pids" --columns command,pid
    await screen_has '␛\[31mred␛'
    screen_has 'new␊line'
    screen | sed -n '/COMMAND/,/^$/p' | grep . >table
    [[ $(wc -l <table) == 10 ]]
    [[ $(while IFS= read -r line; do wc -L <<<"$line"; done <table | sort -u) == 80 ]]
    [[ $(term display-message -p '#{pane_title}') != x ]]
}

@test "under LANG=C, and with --ascii, the dashboard is ASCII" {
    spawn_awkward
    for how in ENVIRONMENT=LC_ALL=C option=--ascii; do
        local ENVIRONMENT='' option=''
        declare "$how"
        dashboard -p "$pids" "$option"
        await screen_has '___'
        screen >shown
        for view in 't:subtree' 'Enter:Charts' '2:Counted' '3:(Too early|No slowdown)' 'f:Columns'; do
            keys "${view%%:*}"
            await screen_has "${view#*:}"
            screen >>shown
        done
        run -1 env LC_ALL=C grep -P '[^ -~]' shown
        close_terminal
    done
}

@test "vt100, linux and xterm-direct are readable; NO_COLOR leaves out the colours" {
    for type in vt100 linux xterm-direct "xterm-256color NO_COLOR=1"; do
        infocmp "${type% *}" >/dev/null || skip "the ncurses-term package is not installed"
        ENVIRONMENT="TERM=$type" dashboard -p $$
        screen_has "PID +USER.*CPU%.*PROGRAM"
        screen_has "^ *$$ "
        term capture-pane -p -e >painted
        close_terminal
    done
    run -1 grep -E $'\e\\[([0-9]+;)*[34][0-8]' painted
}

@test "on a light background, and on a dark one, all text stands out" {
    three_rates
    for type in xterm xterm-256color; do
        ENVIRONMENT="TERM=$type" dashboard -p "$all"
        term capture-pane -p -e >painted
        python3 "$TESTS/system/contrast.py" painted
        keys Enter Space
        await screen_has PAUSED
        term capture-pane -p -e >painted
        python3 "$TESTS/system/contrast.py" painted
        close_terminal
    done
}

@test "TERM dumb, unknown or unset: a message that suggests -b" {
    for setting in TERM=dumb TERM=no-such-terminal '-u TERM'; do
        READY='use -b' ENVIRONMENT="env $setting" WIDTH=120 dashboard
        exits_with 1
        close_terminal
    done
}

@test "the window goes to 1x1, 40x10, 400x120 and back" {
    three_rates
    dashboard -p "$all"
    for size in 1x1 2x3 7x5 40x10 400x120 80x24; do
        term resize-window -x "${size%x*}" -y "${size#*x}"
        keys '?' End Escape
        keys / Enter Down
        case $size in
        40x10) await screen_has '^ +PID +[^S]*PROGRAM$' ;;
        400x120) await screen_has 'PPID.*RSS.*HISTORY {40,}PROGRAM' ;;
        80x24) await screen_has '^ +PID USER.*HISTORY +PROGRAM$' ;;
        esac
    done
    await screen_has ' heavy'
    keys q
    exits_with 0
}

@test "when the terminal hangs up pmctop exits, even if SIGHUP is ignored" {
    for ENVIRONMENT in '' "trap '' HUP;"; do
        # See term_end.
        ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 dashboard -p $$
        term kill-server
        await is_gone "$watcher"
        rm -f tmux.socket status_file
    done
}

@test "when stdin closes pmctop exits" {
    mkfifo input
    spawn sh -c 'exec load idle 4<>input'
    dashboard -p $$ '<input'
    kill "$pid"
    exits_with 0
}

terminal_is_restored() {
    [[ $(term display-message -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}') == "0 1 0" ]]
}

@test "q, Ctrl-C and SIGTERM restore the terminal" {
    for way in q C-c TERM; do
        ENVIRONMENT="trap : INT; stty -g >modes;" dashboard -p $$
        run ! terminal_is_restored
        if [[ $way == TERM ]]; then kill -TERM "$watcher"; else keys $way; fi
        exits_with 0
        await terminal_is_restored
        [[ $(stty -g -F "$(term display-message -p '#{pane_tty}')") == "$(<modes)" ]]
        close_terminal
    done
}

# The key bar is on the last line, and the scrolling region reaches down to that.
fills_lines() {
    [[ $(screen | sed -n "$1p") == *'q Quit'* && $(term display-message -p '#{scroll_region_lower}') == $(($1 - 1)) ]]
}

@test "the first screen fills a terminal of any size" {
    for height in 20 50; do
        WIDTH=120 HEIGHT=$height dashboard -p $$
        await fills_lines $height
        close_terminal
    done
}

@test "Ctrl-Z gives the terminal back, and fg takes it again, at its new size" {
    term_start 80 24 "bash --norc --noprofile +o history"
    keys "pmctop -d 0.2 -p $$" Enter
    await screen_has PROGRAM
    keys C-z
    await screen_has Stopped
    terminal_is_restored
    term resize-window -x 100 -y 40
    keys fg Enter
    await fills_lines 40
    keys S
    await screen_has 'Totals over'
    keys q
    await terminal_is_restored
}
