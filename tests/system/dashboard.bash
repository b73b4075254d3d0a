# shellcheck shell=bash disable=SC2034,SC2154
# What the tests of the dashboard share.

RATES='heavy|medium|light'

# Leaves pmctop's exit status in `status_file`, and its PID in `watcher`.
dashboard() {
    term_start "${WIDTH:-80}" "${HEIGHT:-24}" \
        "$ENVIRONMENT sh -c 'echo \$\$ >watcher; exec pmctop -d 0.2 \"\$@\"' - $*; echo \$? >status_file; cat"
    await screen_has "${READY:- ran}"
    watcher=$(<watcher)
}

exits_with() {
    await test -s status_file
    [[ $(<status_file) == "$1" ]]
}

keys() {
    term send-keys "$@"
}

three_rates() {
    spawn load name medium forever [ faults 300 sleep 20 ]
    medium=$pid
    spawn load name heavy forever [ faults 1500 sleep 20 ]
    heavy=$pid
    spawn load name light forever [ faults 50 spin 30 sleep 10 ]
    light=$pid
    all=$medium,$heavy,$light
}

# The selected row is the only one in reverse video, without colours.
selected_is() {
    term capture-pane -p -e | sed '1,/PROGRAM\|COMMAND/d' | grep -E $'\e\\[(0;)?7m' | grep -q -E "$1"
}

is_gone() {
    [[ ! -e /proc/$1 ]] || has_state "$1" Z
}

close_terminal() {
    term_end
    await is_gone "$watcher"
    rm -f tmux.socket status_file
}

# Clicks on the first place where the screen has a text, as an xterm reports that.
click_on() {
    local line number=0
    while IFS= read -r line; do
        number=$((number + 1))
        [[ $line == *"$1"* ]] || continue
        line=${line%%"$1"*}
        press_button 0 $((${#line} + 1)) "$number"
        return
    done < <(screen)
    return 1
}

# As from a hand, the release comes by itself.
press_button() {
    term send-keys -l $'\e'"[<$1;$2;$3M"
    term send-keys -l $'\e'"[<$1;$2;$3m"
}

# The rows of the table, without its headings and what is below it.
table() {
    screen | sed '1,/PID.*PROGRAM\|PID.*COMMAND\|PROCS/d' | head -n -3
}

table_has() {
    table | grep -q -E -e "$1"
}

table_lacks() {
    table >table.now && ! grep -q -E -e "$1" table.now
}

clock() {
    screen | grep -o -E '[0-9]{2}:[0-9]{2}:[0-9]{2}' | head -n 1 | grep .
}

clock_has_left() {
    local now
    now=$(clock) && [[ $now != "$1" ]]
}
