#!/usr/bin/env bats
# What the main thread gives up under sudo, and what still works then. conformance.bats has the sampler's part.
# shellcheck disable=SC2016,SC2154

load helpers
# shellcheck source=tests/system/dashboard.bash
. "$TESTS/system/dashboard.bash"

DAC_OVERRIDE=2 DAC_READ_SEARCH=4 KILL=32

setup() {
    needs_root
    # As a user's home is: root gets in only by a capability.
    install -d -o 54321 -m 700 "$BATS_TEST_TMPDIR/home"
    cd "$BATS_TEST_TMPDIR" || return
}

main_thread_has() {
    (($(awk '/^CapPrm/ {print "16#" $2}' "/proc/$1/status") == $2))
}

@test "the exporter answers on a low port without any capability" {
    needs_namespaces
    spawn unshare -n sh -c 'ip link set lo up; exec pmctop serve --listen 80' 2>messages
    await grep -q serving messages
    main_thread_has "$pid" 0
    nsenter -t "$pid" -n curl -s --noproxy '*' http://127.0.0.1/metrics | grep '^pmctop_info'
}

@test "a recorder rotates in a user's folder, and a replay follows it there" {
    spawn pmctop record home/file -d 20ms --max-size 4K --keep 999
    await test -e home/file.000002
    main_thread_has "$pid" $DAC_OVERRIDE
    spawn pmctop replay home/file --format json >records
    await has_records 1
    await main_thread_has "$pid" $DAC_READ_SEARCH
    await_intervals 30
}

@test "the dashboard saves in a user's folder, and ends a command that changed its user" {
    dashboard -- load user 54321 name convert forever [ sleep 10 ]
    await screen_has convert
    main_thread_has "$watcher" $((DAC_OVERRIDE | KILL))
    chown 54321 .
    chmod 700 .
    keys w
    await screen_has 'Saved'
    keys q
    exits_with 143
}

@test "a command behind the dashboard gets no descriptor but its three" {
    dashboard -- sh -c "'ls /proc/\$\$/fd >home/descriptors'"
    await screen_has 'ended with status 0'
    [[ $(awk '$1 < 10' home/descriptors | xargs) == '0 1 2' ]]
}
