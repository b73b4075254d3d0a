#!/usr/bin/env bats
# -g function, and the functions in reports. Only launched commands are sampled.
# shellcheck disable=SC2016,SC2154

load helpers
# shellcheck source=tests/system/dashboard.bash
. "$TESTS/system/dashboard.bash"

# The compiler may or may not inline the loop of the step `spin`.
SPINS='test("^step_(spin|instructions)")'

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    needs perf
}

# record_faults FILE STEP...: records a load, with samples of its page faults.
record_faults() {
    pmctop record "$1" --profile-event page-faults --frequency 999 -d 0.1 -- load "${@:2}"
}

record_time() {
    pmctop record "$1" --profile-event task-clock --frequency 999 -d 0.1 -- load "${@:2}"
}

@test "-g function lists a command's functions, and JSON says what was sampled" {
    pmctop -g function --profile-event task-clock --frequency 999 --summary --format json -o records -- load spin 500
    holds records ".[0] | .group_by == \"function\" and (.rows[0] | (.function | $SPINS) and .object == \"load\"
        and .metrics.self_percent > 80)"
    holds records 'rows | select(.function == "main") | .metrics.total_percent > 90 and .counts.samples == 0'
    holds records '.[0] | .profile.samples == sum(.rows[].counts.samples) and .profile.weight == sum(.rows[].counts.self_weight)
        and (sum(.rows[].metrics.self_percent) | near(100; 0.01)) and all(.rows[], .total; cells_are_sound)'
    holds records '.[0].profile | .event == "task_clock" and .unit == "nanoseconds" and .frequency == 999
        and (.weight | near(5e8; 20)) and (.coverage_percent | near(100; 20)) and .truncated_percent < 10'
    holds records 'all(rows | select(.counts.samples | . > 0 and . < 25); marked("self_percent"; "scaled"))'
}

@test "the heading says how little the samples cover of processes that end before their first" {
    pmctop -g function --profile-event task-clock --frequency 10 --summary -o table -- load repeat 100 [ in-child [ spin 15 ] ]
    grep -E '; the samples cover [0-9]+% of the CPU time counted' table
}

@test "a replay has the same functions in a table, CSV and JSON, and sorts and filters them" {
    record_time file spin 400
    pmctop replay file -g function --summary --format json >records
    pmctop replay file -g function --summary --format csv >lines
    [[ $(head -n 1 lines) == $'time,interval,function,object,self_weight,total_weight,samples,total_samples,self_percent,total_percent,quality\r' ]]
    diff <(csv_to_json lines | jq -r '"\(.function | ltrimstr("\u0027")) \(.total_weight)"') \
        <(jq -r '.rows[] | "\(.function) \(.counts.total_weight)"' records)
    pmctop replay file -g function -b >table
    grep -E '^CPU time at 999 Hz, [0-9,]+ samples in ' table
    grep -E '^ SELF% TOTAL% +SELF SAMPLES OBJECT +HISTORY +FUNCTION$' table
    grep -E ' load +[^ ]*(▆|▇|█) step_(spin|instructions)' table
    pmctop replay file -g function --summary -F 'object:load !step' -s function --format json >records
    holds records '[rows.function] | . == sort_by(ascii_downcase) and index("main") != null and all(test("step") | not)'
    pmctop replay file -g function --summary --columns total -F main >table
    grep -x 'TOTAL% FUNCTION' table
    for column in $(pmctop --list-columns | awk '/^Columns of -g function/,/^$/ {if (/^  /) print $1}' | grep -v history); do
        pmctop replay file -g function --summary --columns "$column" -s "$column" | grep -q -w -e main -e load
    done
    pmctop replay file --format json >records
    holds records 'all(.group_by == "process" and .profile.event == "task_clock")'
}

@test "what does not suit functions is refused, with the cause" {
    run -2 pmctop -g function -s ipc -- true
    [[ $output == *"--sort: functions have no column 'ipc'; theirs are self_percent, "* ]]
    run -2 pmctop -g function --columns +pid -- true
    [[ $output == *"--columns: functions have no column 'pid'"* ]]
    run -2 pmctop -s self_percent -- true
    [[ $output == *"the column 'self_percent' needs -g function"* ]]
    run -2 pmctop serve -g function --listen 127.0.0.1:0
    [[ $output == *'serve sums by command, program, user, cgroup or container'* ]]
    pmctop record plain -- true
    for command in 'replay plain -b' 'report plain' 'report --diff plain plain' 'replay - -b'; do
        run -1 sh -c "cat plain | pmctop $command -g function"
        [[ $output == *'-g function needs profiles'*'Fix: record with --profile'* ]]
    done
    pmctop replay plain --format json >records
    pmctop report plain --format json >>records
    pmctop report --diff plain plain --format json >>records
    holds records 'all(keys | all(test("profile|function") | not))'
}

@test "a formula may have the name of a column of functions" {
    printf '[formula samples]\nvalue = 42\n' >mine.ini
    pmctop --config mine.ini --columns samples --summary --format json -o records -- true
    holds records '.[0].total.metrics.samples == 42'
}

@test "an interval without a profile has no functions, and says so" {
    pmctop record file -- true
    pmctop record file --if-exists append --profile -- load spin 200
    pmctop replay file -g function --format json >records
    holds records '(.[0] | .profile == null and .rows == []) and (.[1:] | sum(.[].profile.samples) > 0)'
    pmctop replay file -g function -b -n 1 | grep -x 'No profile of this interval'
}

@test "a report lists the largest functions" {
    record_faults file faults 50000
    pmctop report file | grep -A 2 '^Largest functions' | grep -E ' load +step_faults$'
    pmctop report file --format json >records
    holds records '.[0] | .functions[0].function == "step_faults" and .profile.event == "page_faults" and any(.consumers[]; .command == "load")'
    pmctop report file -g function -F main -s total --limit 1 --format json >records
    holds records '.[0] | (.functions | length == 1 and (.[0].function | test("main"))) and (has("consumers") | not)'
}

@test "--diff names the function that does more of a job's work, or says why it cannot" {
    record_time before spin 200
    record_time after spin 600
    record_faults faults faults 1000
    pmctop record plain -- true
    pmctop report --diff before after --format json >records
    holds records ".[0] | .functions_per == \"run\" and .after.profile.frequency == 999 and (.functions[0] |
        (.function | $SPINS) and .verdict == \"gained\" and (.after - .before | near(4e8; 25)))"
    pmctop report --diff after before -g function | grep -E 'LOST +load +step_(spin|instructions)'
    pmctop report --diff before before | grep 'No function changed by more than the sampling noise'
    pmctop report --diff plain after | grep 'Functions are not compared, because only the second recording has profiles'
    pmctop report --diff before faults --format json >records
    holds records '.[0] | (has("functions") | not) and (.functions_not_compared | test("sampled CPU time, and the second page-faults"))'
}

# bats test_tags=quiet
@test "a report names the functions that gained in a slowdown" {
    cpu=$(taskset -c -p $$ | grep -o -E '[0-9]+$')
    record_time file cpu "$cpu" name victim spin 1500 children 6 [ name hog spin 300 ] faults 300000 reap
    pmctop report file --format json >records
    holds records "[.[0].falls[] | select(.who.name == \"victim\")] | max_by(.duration) | .profile_event == \"task_clock\"
        and all(.functions[]; (.function | $SPINS | not) and .after_percent > .before_percent)"
    pmctop report file | grep -E '^  Functions of victim( \([0-9]+\))? that gained: '
    pmctop report file --full | sed -n '/^Functions that gained in a slowdown/,/^$/p' | grep -E 'victim \([0-9]+\) +CPU time .* GAINED'
}

@test "--host asks the other side for profiles" {
    # This ssh stays here, and gives pmctop a command to sample.
    printf '#!/bin/sh\nfor command; do :; done\nexec sh -c "$command -- load faults 20000"\n' >ssh
    chmod +x ssh
    for event in '' '--profile-event page-faults --frequency 999'; do
        # shellcheck disable=SC2086
        PATH=$PWD:$PATH pmctop --host host.invalid -g function -s total $event --summary --format json >>records
    done
    holds records '.[0].profile.frequency == 99 and .[1].profile.event == "page_faults"
        and any(.[1].rows[]; .function == "step_faults")'
}

# Whether the heading of the functions has this number of samples.
shows_samples() {
    screen_has "CPU time at 999 Hz, $1 samples? in"
}

@test "the dashboard reaches functions with g only if there are profiles, and rewinds them" {
    record_time file spin 400
    pmctop record plain -- load spin 50
    term_start 100 30 "pmctop replay plain -g container; cat"
    await screen_has 'PROCS.* CONTAINER'
    keys g
    await screen_has 'HISTORY +(CPU|PROGRAM) *$'
    ! screen_has 'HISTORY +CPU *$' || keys g
    await screen_has 'PID.*PROGRAM'
    term_end
    rm -f tmux.socket

    term_start 100 30 "pmctop replay file -g function; cat"
    await screen_has 'SELF%.*TOTAL%.*FUNCTION'
    keys a a a L
    await screen_has ' END '
    keys '{'
    await shows_samples "$(pmctop replay file -n 1 --format json | jq .profile.samples)"
    screen_has '^One interval: CPU time at 999 Hz'
    keys L a
    await screen_has 'step_(spin|instructions)'
    keys M
    await screen_has 'These rows have no column|Cannot sort by'
    keys '>'
    await screen_has '▼TOTAL%'
    keys g
    await screen_has 'PID.*PROGRAM'
    keys g g g g g g g
    await screen_has 'HISTORY +(CPU|FUNCTION) *$'
    screen_has FUNCTION || keys g
    await screen_has 'SELF%.*FUNCTION'
}
