#!/usr/bin/env bats
# Profiles in recordings, and as folded stacks and pprof. Only launched commands are sampled.
# shellcheck disable=SC2016,SC2094,SC2154

load helpers
# shellcheck source=tests/system/dashboard.bash
. "$TESTS/system/dashboard.bash"

SAMPLE=$TESTS/recordings/profiles/profile.pmc
FLAMEGRAPH=/usr/share/perl5/Devel/NYTProf/flamegraph.pl

# weight_of FILE [PATTERN]: the sum of the folded lines that match.
weight_of() {
    awk -v pattern="${2:-}" '$0 ~ pattern {sum += $NF} END {printf "%.0f\n", sum}' "$1"
}

pprof() {
    HOME=$PWD command go tool pprof -symbolize=none "$@"
}

flamegraph_total() {
    perl "$FLAMEGRAPH" "$1" | sed -n 's/.*<title>all (\([0-9,]*\) samples.*/\1/p' | tr -d ,
}

@test "pprof and flamegraph.pl read the exports of a recording whose program is gone" {
    needs perf
    cp "$(command -v stacks)" gone
    pmctop record file --profile-event task-clock --frequency 999 -d 0.1 --format folded -o live -- ./gone time 400
    rm gone
    pmctop replay file --format folded >folded
    cmp live folded
    total=$(weight_of folded)
    ((total == $(pmctop replay file -g function --summary --format json | jq '.profile.weight + .profile.lost_weight')))
    (($(weight_of folded '^gone;.*;main;major_caller') > total / 2))
    [[ $(flamegraph_total folded) == "$total" ]]

    pmctop replay file --format pprof -o profile
    pprof -top -unit ns profile >top
    grep -x 'Type: task_clock' top
    grep -F "of ${total}ns total" top
    grep -E " $(weight_of folded ';major_caller[; ]')ns +[0-9.]+% +major_caller$" top
    pprof -top -lines profile | grep -E 'spin .*stacks\.c:[0-9]+$'
    pprof -raw profile >raw
    grep -F 'program:[gone] thread:[gone]' raw
    grep -E "pid:\[$(pmctop replay file --summary --format json | jq '.rows[0].pid')\]" raw
    grep -E '^1: 0x0/0x0/0x0 gone ' raw
}

@test "awkward names stay text, and change no weight" {
    needs perf
    steps=()
    for name in "${AWKWARD_NAMES[@]}" 'a;b' 'ends in 12'; do
        steps+=(in-child '[' name "$name" spin 20 ']')
    done
    pmctop record file --frequency 999 -- load "${steps[@]}"
    pmctop replay file --format folded >folded
    has_no_control_codes folded
    grep '^a:b;' folded
    [[ $(flamegraph_total folded) == $(weight_of folded) ]]
    pmctop replay file --format pprof >profile
    pprof -tags profile >tags
    has_no_control_codes tags
    grep -F 'new␊line' tags
    # A word would also match the parent, whose command line has all the names.
    child=$(pmctop replay file --summary --format json | jq '.rows[] | select(.command == "日本語").pid')
    pmctop replay file --format folded -F "pid:$child" >some
    grep -e '^日本語;' -e '^\[lost\]' folded | cmp - <(grep -v '^load;' some)
}

@test "an export asks for the profile by itself, and pprof is not for a terminal" {
    needs perf
    pmctop --format folded -- stacks time 200 >folded
    grep '^stacks;.*;main;major_caller;spin [0-9]*$' folded
    term_start 100 10 "pmctop --format pprof -- touch ran; echo \$? >status_file; cat"
    exits_with 2
    await screen_has 'not text for a terminal. Fix: add -o FILE'
    [[ ! -e ran ]]
}

@test "an export says why it has no samples" {
    pmctop replay "$SAMPLE" --format folded -F nobody >folded 2>messages
    [[ ! -s folded ]]
    grep 'no samples of tasks that match the filter' messages
    python3 "$TESTS/system/write_format.py" profile=5
    run -1 pmctop replay profile=5 --format pprof -o profile
    [[ $output == *'there is no profile to write. The profile of an interval is damaged.' ]]
    pmctop replay profile=5 --format json >records
    holds records 'length == 3'
}

@test "the sample recording gives its stacks, to pmctop and by the format's specification" {
    pmctop replay "$SAMPLE" --format folded | diff - "$TESTS/recordings/profiles/profile.folded"
    python3 "$TESTS/system/read_format.py" "$SAMPLE" stacks >theirs
    grep -E ';spin [0-9]+ [0-9]+ /tmp/demo/stacks.c:40$' theirs
    awk '{sums[$1] += $2} END {for (stack in sums) printf "%s %.0f\n", stack, sums[stack]}' theirs |
        LC_ALL=C sort | diff - "$TESTS/recordings/profiles/profile.folded"
}

@test "--from and --to divide a profile" {
    pmctop replay "$SAMPLE" --format folded --to +0.9s >early
    pmctop replay "$SAMPLE" --format folded --from +0.9s >late
    (($(weight_of early) + $(weight_of late) == $(weight_of "$TESTS/recordings/profiles/profile.folded")))
    (($(weight_of early major_caller) > 0 && $(weight_of early descend) == 0 && $(weight_of late descend) > 0))
}

@test "a recording without profiles says so, and takes a run that has them" {
    needs perf
    install -m 600 "$TESTS/recordings/format-1.pmc" file
    run -1 pmctop replay file --format folded
    [[ $output == *'file has no profile. Fix: record with --profile' ]]

    pmctop record file --if-exists append --frequency 999 -d 0.05 -- stacks time 100
    cmp -n "$(stat -c %s "$TESTS/recordings/format-1.pmc")" file "$TESTS/recordings/format-1.pmc"
    pmctop replay file --format folded >folded 2>messages
    grep ';major_caller;spin ' folded
    [[ $(grep -c 'The profile is partial' messages) == 1 ]]
}

@test "runs that sampled different events are not added together" {
    needs perf
    install -m 600 "$SAMPLE" file
    pmctop record file --if-exists append --profile-event page-faults --frequency 999 -- stacks faults 20000
    pmctop replay file --format folded >folded 2>messages
    grep 'The samples before .* are left out, because they are of another event' messages
    (($(weight_of folded make_faults) > 0 && $(weight_of folded) < 100000))
}

@test "w saves the profiles of the history" {
    needs perf
    READY='ended with status 0' dashboard --frequency 999 -- stacks time 200
    keys w
    await screen_has Saved
    keys q
    exits_with 0
    pmctop replay pmctop-*.pmc --format folded | grep '^stacks;.*;main;major_caller;spin '
}

@test "the saved profile of one row is listed and reported under that row's name" {
    needs perf
    spawn load forever [ spin 100 ]
    dashboard -p "$pid"
    keys 4
    await screen_has ' step_(spin|instructions)'
    keys w
    await screen_has Saved
    mv pmctop-*.pmc file
    for command in 'replay file -g function --summary' 'report file' 'report file -g function'; do
        sh -c "pmctop $command" >text
        grep -F "only one row was sampled: process $pid (load)" text
        grep -E ' step_(spin|instructions)' text
    done
    pmctop report file --format json | jq -e '.profile.target == "process"'
    run -1 pmctop report --diff file file -g function
    [[ $output == *'file has samples only of a row that was open in the dashboard'* ]]
}

@test "an export has only stacks, and warns only of what concerns them" {
    needs perf
    pmctop --format folded --frequency 10 -- sh -c 'echo hello 5; load spin 300' >folded 2>messages
    run -1 grep hello folded
    grep -x 'hello 5' messages
    grep 'too few to trust' messages
    run -1 grep -i 'hardware counters' messages
    pmctop --format folded --frequency 10 -F 999 -- sh -c 'for i in $(seq 150); do load spin 8; done' 2>messages
    grep -F 'use --frequency' messages
    grep -E 'The samples cover [0-9]+% of' messages
    run -2 pmctop report "$SAMPLE" --format folded
    [[ $output == *'Fix: pmctop replay FILE --format folded'* ]]
    run -2 pmctop --profile-event page-faults,cycles -- true
    [[ $output == *'takes one event'* ]]
}
