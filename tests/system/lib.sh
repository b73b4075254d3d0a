# shellcheck shell=sh
# What scenarios and tests share. POSIX sh, since scenarios also run in the guest's busybox.
# `pmctop` and `load` are on PATH, and the working folder belongs to one test.

# Waits until a command succeeds; by default, for a minute at most.
await() {
    await_tries=0
    until "$@"; do
        await_tries=$((await_tries + 1))
        if [ "$await_tries" -ge "${AWAIT_TRIES:-1200}" ]; then
            echo "gave up waiting for: $*" >&2
            return 1
        fi
        sleep 0.05
    done
}

# Starts a command in the background, and sets `pid`. end_all ends it.
spawn() {
    "$@" 3>&- &
    pid=$!
    echo "$pid" >>started
}

# Waits for a spawned process, and returns its status. Its PID is then no longer ours to end.
reap() {
    reap_status=0
    wait "$1" || reap_status=$?
    grep -vx "$1" started >started.new || true
    mv started.new started
    return "$reap_status"
}

has_no_pmctop() {
    ! pgrep -s "$1" -x pmctop >/dev/null
}

# A hang-up comes with SIGCONT, which can cancel the stop that LeakSanitizer waits for at an exit.
term_end() {
    end_session=$(term display-message -p '#{pane_pid}') || return 0
    if [ -z "${IN_GUEST:-}" ] && [ -n "$end_session" ] && pkill -s "$end_session" -x pmctop; then
        AWAIT_TRIES=200 await has_no_pmctop "$end_session" || true
    fi
    term kill-server || true
}

end_all() {
    if [ -S tmux.socket ]; then
        screen || true # for the log of a test that failed
        term_end
    fi
    [ -e started ] || return 0
    # The list is read once, before reap rewrites it.
    # shellcheck disable=SC2013
    for end_pid in $(cat started); do
        kill -KILL "$end_pid" 2>/dev/null || true
        reap "$end_pid" 2>/dev/null || true
    done
}

# Starts a load that waits for `go`, then does the given steps. Sets `target`.
# Other tests may be running, so one that counts it by name gives its own in SUBJECT.
prepare() {
    rm -f target
    # The first steps touch the code that would otherwise add page faults of its own.
    spawn load name "${SUBJECT:-subject}" faults 1 in-thread [ faults 1 ] ready target await "$@"
    target=$pid
    await test -e target
}

go() {
    kill -USR1 "$target"
}

# Starts pmctop, writing JSON to `records`, and waits until it counts. Sets `watcher`.
watch() {
    rm -f records
    spawn pmctop --engine "${ENGINE:-auto}" --format json -o records "$@" 2>messages
    watcher=$pid
    await test -e records
}

# Ends it as a user would.
unwatch() {
    kill -TERM "$watcher" 2>/dev/null || true # it ends by itself with the last process of -p
    reap "$watcher"
}

has_records() {
    [ "$(wc -l <records)" -ge "$1" ]
}

# Waits until N whole intervals have passed from now.
await_intervals() {
    await has_records $(($(wc -l <records) + $1 + 1))
}

has_state() {
    grep -q "^State:.$2" "/proc/$1/status"
}

is_stopped() {
    ! cat "/proc/$1"/task/*/status | grep '^State:' | grep -q -v stopped
}

# A signal only starts the stop: the other threads go on until one of them has taken it.
stop() {
    kill -STOP "$1"
    await is_stopped "$1"
}

# A terminal, in a tmux server of the test's own.
term() {
    tmux -f /dev/null -S ./tmux.socket "$@"
}

# Runs a shell command in a new terminal: term_start WIDTH HEIGHT COMMAND.
term_start() {
    term -u new-session -d -x "$1" -y "$2" "$3" 3>&-
}

screen() {
    term capture-pane -p
}

screen_has() {
    screen | grep -q -E -e "$1"
}

screen_lacks() {
    screen >screen.now && ! grep -q -E -e "$1" screen.now
}

# The variables that make pmctop's lookups and writes hang, while the file `hang` exists.
stalling() {
    echo "LD_PRELOAD=$(dirname "$(command -v load)")/stall.so STALL_PID=${stuck:-0}" \
        "ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0"
}

# spawn_stuck NAME NAME: starts `stuck`, whose user's name and command line hang, and after that
# `bystander`. Tests that can run at the same time must give them different names.
spawn_stuck() {
    touch hang
    spawn load user 60001 name "$1" forever [ faults 10 sleep 10 ]
    stuck=$pid
    await grep -q -x "$1" "/proc/$stuck/comm"
    spawn load name "$2" forever [ faults 10 sleep 10 ]
    # shellcheck disable=SC2034
    bystander=$pid
}
