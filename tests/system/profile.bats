#!/usr/bin/env bats
# The sampling itself: weights, whole stacks, the files of processes, and the unwinder's failures.
# A profile copies stacks, so these tests sample only their own processes. The guest samples all.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    needs perf
    export PMCTOP_DEBUG_LOG=$PWD/log
    STACKS=$(command -v stacks)
}

# Each of these leaves the stacks in the file `folded`.
profile() {
    pmctop --profile-event cpu-clock --frequency 999 --format folded -o folded "$@" 2>messages
}

fold() {
    pmctop replay file --format folded -o folded 2>messages
}

# Records to `file`, and prints the intervals to `records`.
start_recording() {
    spawn pmctop record file --profile-event cpu-clock --frequency 499 -d 0.1 --format json -o records "$@" 2>messages
    watcher=$pid
    await test -e records
}

weight() {
    { grep -a -E -e "$1" folded || true; } | awk '{sum += $NF} END {printf "%.0f\n", sum}'
}

# share_is PATTERN LEAST MOST [OF]: in percent of the stacks that match OF, or of all.
share_is() {
    local part whole
    part=$(weight "$1") whole=$(weight "${4:-.}")
    ((whole > 0 && 100 * part >= $2 * whole && 100 * part <= $3 * whole)) && return
    echo "'$1' has $part of $whole, and not $2% to $3%"
    awk '{print $NF, $0}' folded | sort -n -r | head | cut -c 1-300
    cat messages
    return 1
}

unwinder_pid() {
    sed -n 's/.*the unwinder has the PID //p' log | tail -n 1
}

has_unwinders() {
    (($(grep -c 'the unwinder has the PID' log) >= $1))
}

last_record_holds() {
    tail -n 2 records | head -n 1 | jq -e "$1" >/dev/null
}

has_marked_a_loss() {
    grep -q -E '"lost_samples":[1-9]|"flags":\[[^]]*"partial"' records
}

in_cgroup() {
    sh -c 'echo $$ >"$0/cgroup.procs"; exec "$@"' "$cgroup" "$@"
}

@test "without frame pointers, the time is split between two callers as it was spent" {
    profile -- stacks time 1500
    share_is ';main;major_caller' 67 73
    share_is ';main;minor_caller' 27 33
    share_is '^stacks;_start;.*;main[; ]' 99 100
    share_is ';spin[; ]' 80 100
    run ! grep 'The unwinder' log
}

# If pmctop has to wait for a CPU during the first burst, it loses samples and says so.
# bats test_tags=quiet
@test "weights are events: a function gets the page faults that it made" {
    pmctop --profile-event page-faults --format folded -o folded -- stacks faults 300000
    (($(weight ';main;make_faults ') > 285000 && $(weight ';main;make_faults ') < 315000))
    (($(weight ';main;make_other_faults ') > 142500 && $(weight ';main;make_other_faults ') < 157500))
}

@test "page faults that come in short bursts have their true weight" {
    read -r -a steps < <(printf 'faults 200 time 20 %.0s' {1..25}; echo)
    pmctop --profile-event page-faults --format folded -o folded -- stacks "${steps[@]}"
    (($(weight ';main;make_faults ') > 4750 && $(weight ';main;make_faults ') < 5250))
    (($(weight ';main;make_other_faults ') > 2300 && $(weight ';main;make_other_faults ') < 2700))
}

@test "a stack goes on into the kernel" {
    needs_root
    profile -- stacks faults 100000
    share_is ';main;make_(other_)?faults;.*handle_mm_fault' 5 100
}

@test "a stack that is larger than its copy says that it is truncated" {
    profile -- stacks deep 100 200 deep 400 200
    share_is '^stacks;_start;.*;main;(descend;){100}spin' 35 55
    share_is '^stacks;\[truncated\];(descend;){100,}spin' 35 55
}

@test "a library that is loaded late has its names" {
    profile -- stacks time 50 dlopen 300
    share_is ';main;call_library;adler32' 70 90
}

@test "samples lie in the interval in which they were taken" {
    start_recording -- stacks await go time 1000 ready over await stop
    await_intervals 2
    touch go
    await test -e over
    await_intervals 3
    touch stop
    reap "$watcher"
    # An interval that says that its samples came late excuses itself and the next.
    holds records '[range(1; length) as $i | select(.[$i - 1:$i + 1] | all(.profile.flags | index("late") | not)) | .[$i]]
        | length > 3 and (sum(.[] | .profile.weight - .total.counts.task_clock | fabs) < 0.2 * sum(.[].total.counts.task_clock) + 2e7)'
    holds records 'sum(.[].profile.weight) | near(1e9; 10)'
}

@test "a process that is running is sampled with its new threads, and its neighbour is not" {
    spawn load name neighbour forever [ spin 10 sleep 10 ]
    prepare in-thread [ spin 200 ] in-child [ name child spin 100 ] spin 200
    start_recording -p "$target"
    go
    reap "$watcher"
    fold
    share_is '^subject;' 100 100
    share_is '^subject;_start;.*;main;' 35 65
    share_is '^subject;[^;]*clone' 35 65 || share_is '^subject;libc.so.6\+0x' 35 65
}

@test "a child that pmctop inherits is not in the command's profile" {
    bash -c 'load name inherited ready up spin 60000 & echo $! >>started; until [ -e up ]; do sleep 0.05; done
        exec pmctop --profile-event cpu-clock --frequency 999 --format folded -o folded -- load name own spin 300' 3>&-
    share_is '^own;' 90 100
}

@test "a process whose main thread has ended has a whole profile" {
    spawn load threads 1 [ forever [ spin 5 sleep 5 ] ] leave
    subject=$pid
    await has_state "$subject" Z
    start_recording -p "$subject" -g function
    await_intervals 6
    unwatch
    holds records '.[3:-1] | length > 0 and all(.profile.flags | type == "array" and index("partial") == null)'
}

@test "a thread that starts while the events are being opened is sampled" {
    spawn stacks relay 300 ready up idle 0
    await test -e up
    start_recording -p "$pid" --frequency 2000
    await_intervals 5
    unwatch
    fold
    share_is ';relay;spin' 50 100
}

@test "a process that changes to a counted user is sampled from then on" {
    needs_root
    # The kernel does not report the change, so its time is uncertain by a quarter of a second.
    profile -u 54321 -- load spin 800 user 54321 spin 1500
    (($(weight .) > 1200000000 && $(weight .) < 1800000000))
}

@test "a program that was deleted or replaced keeps its own names" {
    cp "$STACKS" program
    spawn ./program ready up await go time 300
    target=$pid
    await test -e up
    cp "$(command -v load)" other
    mv other program
    start_recording -p "$target"
    touch go
    reap "$watcher"
    fold
    share_is ';main;m[a-z]*_caller' 95 100
}

@test "a program that is overwritten between two runs has the names of each" {
    start_recording -- sh -c 'cp "$0" program; ./program time 300; touch ran; load await-file go
        cat "$1" >program; ./program spin 300' "$STACKS" "$(command -v load)"
    # A sample that is still on its way to the unwinder gets no name once its file is overwritten.
    await test -e ran
    await holds records 'sum(.[].profile.samples) >= 130' >/dev/null
    await_intervals 3
    touch go
    reap "$watcher"
    fold
    share_is ';main;m[a-z]*_caller' 35 65 '^program;'
    share_is ';step_spin' 35 65 '^program;'
}

@test "processes of a few milliseconds have their program and whole stacks" {
    make_cgroup
    start_recording -G "$cgroup"
    in_cgroup sh -c 'for i in $(seq 150); do stacks time 3; done'
    stacks deep 5 100
    unwatch
    fold
    share_is '^stacks;_start;.*;main;m[a-z]*_caller' 50 100 '^stacks;'
    share_is '^stacks;\[truncated\](;.*)?;(spin|m[a-z]*_caller)[; ]' 0 0
    share_is ';descend[; ]' 0 0
    (($(weight ';main;m[a-z]*_caller') > 360000000))
}

@test "in a container, code is read from the container's files and not from the host's" {
    needs_namespaces
    mkdir bin
    cp "$(command -v load)" bin/program
    profile -- unshare -m -p -f sh -c 'mount -t tmpfs none bin; cp "$0" bin/program
        bin/program time 300; for i in $(seq 40); do bin/program deep 2 5; done; sleep 1' "$STACKS"
    share_is ';main;m[a-z]*_caller' 35 75 '^program;'
    share_is ';main;descend' 15 65 '^program;'
    share_is ';(run_steps|step_spin)[; ]' 0 0
}

@test "an ordinary user profiles their own command, in user mode" {
    needs_root
    (($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "perf_event_paranoid is not 2"
    folder=$(mktemp -d /tmp/pmctop-test.XXXXXX)
    install -o 54321 -t "$folder" "$BUILD"/pmctop{,-unwinder} "$STACKS"
    chmod 755 "$folder"
    as_user=(env -u PMCTOP_DEBUG_LOG setpriv --reuid 54321 --regid 54321 --clear-groups "$folder/pmctop")
    "${as_user[@]}" record - --frequency 499 --profile-event cpu-clock -- "$folder/stacks" time 400 | cat >file
    run -1 "${as_user[@]}" --profile -n 1 -b -p $$
    rm -r "$folder"
    [[ $output == *"Only your own processes can be sampled. Fix: sudo"* ]]
    fold
    share_is ';main;major_caller' 60 80
    pmctop replay file --format json >records
    holds records 'all(.profile.flags | index("user_only"))'
}

@test "a process that an ordinary user finds too late marks the profile" {
    make_cgroup
    (($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "perf_event_paranoid is not 2"
    folder=$(mktemp -d /tmp/pmctop-test.XXXXXX)
    install -o 54321 -t "$folder" "$BUILD"/pmctop{,-unwinder} "$STACKS"
    chmod 755 "$folder"
    as_user=(setpriv --reuid 54321 --regid 54321 --clear-groups)
    touch records
    spawn env -u PMCTOP_DEBUG_LOG "${as_user[@]}" "$folder/pmctop" --profile -G "$cgroup" -u 54321 -d 0.1 --format json >records
    watcher=$pid
    await_intervals 1
    in_cgroup "${as_user[@]}" "$folder/stacks" time 600
    await_intervals 1
    unwatch
    rm -r "$folder"
    holds records '(.[0].profile.flags | index("partial") | not) and any(.profile.flags | index("partial")) and any(.profile.samples > 0)'
}

@test "the unwinder has no privilege, and is not counted as a part of the command" {
    needs_root
    for engine in $(usable_engines bpf perf); do
        rm -f records file stop
        start_recording --engine "$engine" -- stacks time 100 ready up await stop
        await last_record_holds '.profile.samples > 0 or .profile.duration > 0'
        await grep -q -E '^Seccomp:\s+2' "/proc/$(unwinder_pid)/status"
        [[ $(awk '/^(Uid|CapPrm|CapAmb|NoNewPrivs):/ {print $2 + 0}' "/proc/$(unwinder_pid)/status" | xargs) == '65534 0 0 1' ]]
        touch stop
        reap "$watcher"
        holds records '[rows.command] | unique == ["stacks"]'
        [[ ! -e /proc/$(unwinder_pid) ]]
    done
}

@test "an unwinder that crashes or hangs costs only stacks and names" {
    start_recording -- stacks time 100 await go time 300 ready over await again time 300
    await last_record_holds '.profile.duration > 0'
    kill -SEGV "$(unwinder_pid)"
    await grep -q 'The unwinder crashed' log
    touch go
    await has_unwinders 2
    kill -STOP "$(unwinder_pid)"
    await test -e over
    await grep -q 'The unwinder hung' log
    touch again
    reap "$watcher"
    holds records 'any(.profile.flags | index("late")) and (sum(.[].profile.weight) / sum(.[].total.counts.task_clock) | near(1; 20))'
    # The intervals went on while the unwinder did not.
    holds records '[.[] | select(.profile.flags | index("late"))] | length > 10'
    fold
    grep -E '^stacks;\[truncated\];stacks\+0x[0-9a-f]+ ' folded
    grep -E ';libc.so.6\+0x|;__libc_start_main;' folded
    grep 'The unwinder' messages
}

@test "without the unwinder, samples have their objects and a notice says why" {
    [[ ! -e /usr/local/libexec/pmctop/pmctop-unwinder ]] || skip "an unwinder is installed"
    cp "$BUILD/pmctop" .
    PATH=$PWD:$PATH profile -- stacks time 200
    share_is '^stacks;\[truncated\];stacks\+0x' 80 100
    grep 'pmctop-unwinder is neither beside pmctop' messages
}

# Without address randomization, the samples of a shallow stack are too small to fill a buffer.
@test "samples that the kernel drops are shown as lost" {
    # The kernel reports a loss with the next sample on the same CPU, once there is room for that.
    spawn taskset -c "$(awk '{print $39}' /proc/self/stat)" stacks await go deep 300 600 ready over await again time 100
    target=$pid
    start_recording -p "$target" --frequency 4000
    stop "$watcher"
    touch go
    await test -e over
    kill -CONT "$watcher"
    await has_marked_a_loss
    touch again
    reap "$watcher"
    holds records 'sum(.[].profile.lost_samples) > 0'
    pmctop replay file --format pprof -o profile 2>messages
    grep 'Some samples were lost' messages
    HOME=$PWD command go tool pprof -symbolize=none -top profile | grep -F "[lost]"
}

@test "a loss that the kernel never gets to report still marks the profile" {
    spawn stacks await go deep 300 600 ready over idle 0
    start_recording -p "$pid" --frequency 4000
    stop "$watcher"
    touch go
    await test -e over
    kill -CONT "$watcher"
    await_intervals 3
    unwatch
    has_marked_a_loss
}

@test "a recording has nothing of what was on a stack" {
    export SECRET=the-key-is-under-the-mat
    pmctop record file --frequency 999 -- stacks secret 200
    fold
    share_is ';hold_secret' 80 100
    python3 - "$SECRET" <<'PYTHON'
import ctypes, sys
zstd = ctypes.CDLL("libzstd.so.1")
zstd.ZSTD_createDCtx.restype = ctypes.c_void_p
zstd.ZSTD_decompress_usingDict.argtypes = [ctypes.c_void_p] + [ctypes.c_char_p, ctypes.c_size_t] * 3
content = header = b""
for frame in open("file", "rb").read().split(b"\x89PMCTOP\0")[1:]:
    out, body = ctypes.create_string_buffer(1 << 20), frame[48:]
    length = zstd.ZSTD_decompress_usingDict(zstd.ZSTD_createDCtx(), out, len(out), body, len(body), header, len(header))
    header = out.raw[:length] if frame[4] == 1 else header
    content += out.raw
assert b"hold_secret" in content and sys.argv[1].encode() not in content
PYTHON
}

@test "an event that cannot be sampled is refused with the cause, before the command runs" {
    run -125 pmctop --profile-event wait-time -- touch ran
    [[ $output == *"cannot sample wait_time: no counter gives it"* && ! -e ran ]]
    run -2 pmctop --profile-event page-fault -- touch ran
    [[ $output == *"--profile-event: unknown event 'page-fault'; did you mean page"* ]]
    run -2 pmctop --frequency 0 -- touch ran
    [[ $output == *"--frequency: '0' is not a whole number from 1 to 10000"* ]]
    has pmu || run -125 pmctop --profile-event cycles -- touch ran
    has pmu || [[ $output == *"cannot sample cycles: this machine has no PMU"* ]]
}
