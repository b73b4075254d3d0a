#!/usr/bin/env bats
# The dashboard's tabs of functions and of the flame graph. Only the tests' own loads are sampled.
# shellcheck disable=SC2016,SC2154

load helpers
# shellcheck source=tests/system/dashboard.bash
. "$TESTS/system/dashboard.bash"

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    needs perf
}

# Starts a load that keeps changing between its two callers.
spawn_stacks() {
    local steps
    read -r -a steps <<<"$(printf 'time 100 %.0s' {1..3000})"
    spawn nice stacks ready up "${steps[@]}"
    await test -e up
}

# Only sampling maps the buffers of perf events, on the engines that count on tasks.
is_sampling() {
    grep -q perf_event "/proc/$watcher/maps"
}

is_not_sampling() {
    ! is_sampling
}

@test "4 samples a row until it is closed, and leads to a function's callers and its hottest line" {
    spawn_stacks
    dashboard -p "$pid" --engine perf
    keys Enter 2
    await screen_has '^Counted in'
    is_not_sampling
    keys 4
    await screen_has '^Last 5s: CPU time at 99 Hz'
    await screen_has '^ +~?[89][0-9]\.[0-9] .* stacks .* spin$|^ +100\.0 .* spin$'
    is_sampling
    keys / spin Enter Enter
    await screen_has ' minor_caller  stacks'
    await screen_has '% ■+·* .*stacks\.c:[0-9]+$'
    line=$(screen | sed -n -E 's/.*stacks\.c:([0-9]+)$/\1/p' | head -n 1)
    sed -n "$((line - 1)),$((line + 1))p" "$TESTS/loads/stacks.c" | grep 'the hot line'
    keys Enter
    await screen_has '^m(aj|in)or_caller'
    await screen_has ' main  stacks'
    keys Escape
    await screen_has '^spin'
    keys '{'
    await screen_has 'Not sampled at this time'
    keys L 1
    await screen_has '^1 thread ran'
    is_sampling
    keys Escape
    await is_not_sampling
}

@test "the sort column chooses the event, and e changes it" {
    spawn load forever [ faults 2000 sleep 20 ]
    dashboard -p "$pid" -s page-faults
    keys 4
    await screen_has '^Last 5s: page-faults at 99 Hz'
    await screen_has ' (9[0-9]|100)\.[0-9] .* step_faults$'
    keys 1 P 4
    await screen_has '^Last 5s: CPU time at 99 Hz'
    keys e
    await screen_has '^Sampling [a-z-]+ from now on'
    await screen_lacks '^Last 5s: CPU time'
}

@test "the flame graph zooms and searches by keys and by mouse, and can be read on any background" {
    pmctop record file --profile-event task-clock --frequency 999 -d 10 -- stacks time 600
    for type in xterm xterm-256color; do
        term_start 80 24 "TERM=$type pmctop replay file -g function; cat"
        await screen_has 'SELF%'
        keys 5
        await screen_has 'major_caller.*minor_caller'
        screen_has '^▏stacks'
        click_on minor_caller
        await screen_has '^total (2[5-9]|3[0-4])\.[0-9]% .* in stacks'
        click_on minor_caller
        await screen_lacks major_caller
        keys Escape
        await screen_has major_caller
        keys Left
        await screen_has '^total (6[5-9]|7[0-4])\.[0-9]% '
        keys / _caller Enter
        await screen_has 'Matches: (9[0-9]|100)\.[0-9]%'
        screen_has '\*minor_caller'
        term capture-pane -p -e >painted
        python3 "$TESTS/system/contrast.py" painted
        term_end
        rm -f tmux.socket
    done
}

@test "hostile names of functions and objects stay text in each view" {
    program=$'\e]0;x\aobject'
    objcopy --redefine-sym $'spin=\e[2J\e]0;owned\a%s%n\nspun\xff' \
        --redefine-sym "major_caller=$(printf '日本%.0s' {1..150})" "$BUILD/tests/loads/stacks" "$program"
    pmctop record file --profile-event task-clock -d 10 -- "./$program" time 400
    for option in --color=always --ascii; do
        term_start 80 24 "pmctop replay file -g function $option; cat"
        await screen_has 'SELF%'
        for key in Home Enter 5 End; do
            keys $key
            [[ $key != Enter ]] || await screen_has '^Callers'
            [[ $key != 5 ]] || await screen_has 'Search'
            await screen_has '\[2J.\]0;owned.%s%n.spun'
            screen | head -n 1 | grep pmctop
            [[ $(term display-message -p '#{pane_title}') != @(owned|x) ]]
        done
        [[ $option != --ascii ]] || [[ $(screen | LC_ALL=C tr -d ' -~\n') == '' ]]
        term_end
        rm -f tmux.socket
    done
}

@test "an idle row, and a recording without profiles, say why they have no functions" {
    spawn load ready up idle
    await test -e up
    dashboard -p "$pid"
    keys 5
    await screen_has 'No samples: it was idle'
    close_terminal
    pmctop record plain -d 10 -- load spin 50
    term_start 80 24 "pmctop replay plain; cat"
    await screen_has ' load'
    keys 4
    await screen_has 'The recording has no samples'
    screen_has 'with --profile'
}

@test "random keys and clicks do no harm to the replay of profiles" {
    pmctop record file --profile --frequency 999 -d 0.02 -- stacks time 100 deep 100 100 faults 9000 dlopen 50
    python3 "$TESTS/system/monkey.py" "${SEED:-1}" 1500 pmctop replay file -g function
}
