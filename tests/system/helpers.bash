# shellcheck shell=bash
# Set-up and assertions for the bats files. BUILD is the folder with pmctop in it.
bats_require_minimum_version 1.5.0

TESTS=$(cd "$BATS_TEST_DIRNAME/.." && pwd)
BUILD=$(cd "${BUILD:-$TESTS/..}" && pwd)
export TESTS PATH=$BUILD:$BUILD/tests/loads:$PATH
export LC_ALL=C.UTF-8 SHELL=/bin/sh
# Only to end a hang: far more than any test takes on a slow and busy machine.
export BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-600}
export XDG_CONFIG_HOME=/nonexistent XDG_CONFIG_DIRS=/nonexistent XDG_STATE_HOME=${BATS_TEST_TMPDIR:-}/state
# On a Linux console curses loads libgpm, which leaks and is unloaded before that can be suppressed.
export NCURSES_GPM_TERMS=none
unset NO_COLOR TMUX

# bats has a `load` of its own, which would hide the program.
unset -f load
# shellcheck source=tests/system/lib.sh
. "$TESTS/system/lib.sh"

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    cd "$BATS_TEST_TMPDIR" || return
    end_all
    [[ -z ${cgroup:-} ]] || await rmdir "$cgroup"
}

needs_root() {
    ((EUID == 0)) || skip "it needs root, to make namespaces or change user"
}

needs_namespaces() {
    needs_root
    unshare -m -n -p -f --mount-proc true || skip "namespaces cannot be made here"
}

# Sets `cgroup` to the folder of a new one, which is removed after the test.
make_cgroup() {
    local mount
    needs_root
    mount=$(awk '$3 == "cgroup2" {print $2; exit}' /proc/mounts)
    [[ -w $mount/cgroup.procs ]] || skip "there is no unified hierarchy to make a cgroup in"
    cgroup=$mount/pmctop-test-$$
    mkdir "$cgroup"
}

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# has FEATURE: whether the machine has it, by tests/loads/probe and never by pmctop. Sets `lack`.
has() {
    local status=0
    lack=$(probe "$1") || status=$?
    ((status == 0 || status == 77)) || { echo "probe $1 ended with status $status" >&2; exit 1; }
    ((status == 0))
}

needs() {
    has "$1" || skip "$lack"
}

needs_no_pmu() {
    ! has pmu || skip "this machine has a PMU"
}

# usable_engines [ENGINE...]: those that must work here, of all or of those named. Never none.
usable_engines() {
    local engine
    (($# > 0)) || set -- bpf papi perf
    for engine; do
        ! has "$engine" || echo "$engine"
    done
    echo proc
}

# Sets `engines` to those of the named ones that must work here, or skips if there is none.
needs_engines() {
    # shellcheck disable=SC2034
    engines=$(usable_engines "$@" | grep -v -x proc) || skip "none of the engines $* can work here"
}

# holds FILE FILTER [JQ OPTION...]: the filter, given the array of the file's records, is true.
holds() {
    local verdict
    verdict=$(jq -s -L "$TESTS/system" "${@:3}" "include \"records\"; $2" "$1")
    [[ $verdict == true ]] && return
    echo "in $PWD/$1, this does not hold: $2"
    tail -n 8 "$1" | jq -c '.falls[]?, {interval, lost, total: .total.counts,
        rows: [.rows[:4][]? | {pid, tid, command, exited, counts, quality}]}' | cut -c 1-1500
    return 1
}

# The names in the dashboard's last column, from the top, of those that match a pattern.
screen_order() {
    screen | sed '1,/PROGRAM\|COMMAND/d' | head -n -2 | grep -o -E "$1" | uniq | xargs
}

screen_order_is() {
    [[ $(screen_order "$1") == "$2" ]]
}

# Enters the folder that a scenario left in the guest, and fails if the scenario did.
guest_result() {
    cp -r "$GUEST_RESULTS/$1/." .
    rm -f started tmux.socket
    cat log
    [[ $(<status) == 0 ]]
}

# Parses strictly, with a parser that is not ours, and prints an object for each line.
csv_to_json() {
    python3 -c 'import csv, json, sys
lines = list(csv.reader(open(sys.argv[1], encoding="utf-8", newline=""), strict=True))
for line in lines[1:]:
    print(json.dumps(dict(zip(lines[0], line, strict=True))))' "$1"
}

AWKWARD_NAMES=('a) Z (b' 'with space' 'co,m"ma' $'new\nline' $'\e[31mred\e]0;x\a' $'bad\xff\xc3' '日本語' '=1+1' $'c1\xc2\x9b2J')

# Starts a busy process under each of those names, and lists them in `pids`.
spawn_awkward() {
    local name count=0
    pids=
    for name in "${AWKWARD_NAMES[@]}"; do
        spawn load name "$name" ready "up$((++count))" forever [ sleep 20 ]
        await test -e "up$count"
        pids+=$pid,
    done
}

has_no_control_codes() {
    python3 -c 'import re, sys
text = open(sys.argv[1], encoding="utf-8", newline="").read().replace("\r\n", "\n")
sys.exit(not text or bool(re.search("[\0-\t\v-\x1f\x7f-\x9f]", text)))' "$1"
}

# Waits until an exporter has written to `messages` where it serves, and sets `address` to that.
await_exporter() {
    await grep -q -s serving messages
    address=$(sed -n 's|.*http://\(.*\)/metrics|\1|p' messages)
}

get() {
    curl -s -S -f --noproxy '*' --max-time 60 "$@"
}

scrape() {
    get "http://$address/metrics"
}

page_has() {
    scrape | grep -x -F "$1" >/dev/null
}

value() {
    scrape | awk -v series="$1" 'index($0, series) == 1 {sum += $NF} END {printf "%.0f\n", sum}'
}

has_reached() {
    (($(value "$1") >= $2))
}

await_next_intervals() {
    await has_reached pmctop_intervals_total $(($(value pmctop_intervals_total) + 2))
}
