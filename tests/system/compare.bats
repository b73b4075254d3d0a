#!/usr/bin/env bats
# `pmctop compare`, and the gate that it shares with `report --diff`.
# shellcheck disable=SC2016,SC2154

load helpers

@test "compare warms up, prepares each run, and lets the commands take turns at being first" {
    pmctop compare --runs 3 --warmup 2 --prepare 'printf . >>order' 'printf a >>order' 'printf b >>order' --format json >page
    [[ $(<order) == .a.b.b.a.a.b.b.a.a.b ]]
    holds page '.[0] | .type == "compare" and .runs == 3 and .stopped == "runs" and .shell
        and (.commands | map(.measures.wall_time.runs) == [3, 3])'
}

@test "the means are those of the work, with its children, and an added sleep is a change" {
    pmctop compare --runs 5 -e minor-faults --format json 'load in-child [ faults 5000 spin 20 ] hold 40' \
        "load in-child [ faults '6000' spin 20 ] hold 80 sleep 900" >page
    holds page '.[0] | (.commands | map(.measures) | . as [$old, $new]
        | ($old.peak_rss.mean / 1048576 | near(42; 10)) and ($new.peak_rss.change_percent | near(96; 10))
        and $old.cpu_time.mean > 20e6 and $new.wall_time.min > 920e6 and $new.page_faults.verdict == "higher"
        and ($new.minor_faults.mean | near($new.page_faults.mean; 1))
        and ($new.wall_time | .change_low_percent < .change_percent and .change_percent < .change_high_percent))'
}

@test "a peak that is too small to measure is a bound, and is neither compared nor passed" {
    run -1 pmctop compare --runs 3 --fail-above peak_rss=5 true true
    grep -E 'peak memory +<[0-9.]+M +<[0-9.]+M +- +- +cannot tell' <<<"$output"
    [[ $output == *'peak_rss of true cannot be compared'* ]]
    run -3 pmctop compare --runs 3 --fail-above peak_rss=5 true 'load hold 200'
    grep -E 'peak memory +<[0-9.]+M +20[0-9]M .* >\+[0-9.]+% .* HIGHER' <<<"$output"
    run -1 pmctop compare --runs 3 --fail-above peak_rss=100000 true 'load hold 200'
}

@test "the CPU time of a process that nobody waits for is not lost" {
    needs perf
    pmctop compare --runs 1 --warmup 0 --format json true '(load spin 200 &) | cat' >page
    holds page '.[0].commands[1].measures | .cpu_time.mean > 195e6 and .peak_rss.mean == null'
}

@test "--fail-above fails 3% more page faults at a limit of 1%, and passes them at 5%" {
    run -3 --separate-stderr pmctop compare --fail-above page-faults=1 'load faults 10000' 'load faults 10300'
    grep -E 'page-faults +\+1% +\+3\.0% .* FAILED +load faults 10300' <<<"$output"
    [[ $stderr == *'--fail-above: page-faults of load faults 10300 changed by +3.0% ('*'), and the limit is 1%' ]]
    pmctop compare --fail-above page_faults=5% 'load faults 10000' 'load faults 10300' 'load faults 5000' --format json -o page
    holds page '.[0] | (.shell | not) and .stopped == "clear" and .clear and (.gates | map(.verdict) == ["passed", "passed"])'
}

@test "an answer that is not clear in time says what it needs, and fails no gate" {
    printf 'echo >>$1; exec load faults $((1000 + ($(wc -l <$1) + $2) %% 2 * 1000))\n' >uneven
    pmctop compare --max-time 1ms --fail-above page-faults=0 'sh uneven a 0' 'sh uneven b 1' >page
    grep '^3 runs of each command' page
    grep undecided page
    grep -E 'More runs are needed: about --runs [0-9]+|use a quieter machine' page
}

@test "without perf_event_open, times and faults come from the kernel's usage" {
    load fail-perf 13 exec pmctop compare --runs 3 --format json 'load faults 1000' 'load faults 3000' >page
    holds page '.[0].commands | map(.measures.page_faults.mean) | .[1] - .[0] | near(2000; 2)'
    run -1 load fail-perf 13 exec pmctop compare --fail-above instructions=1 'touch ran' 'touch ran'
    [[ $output == *'cannot count instructions'* && ! -e ran ]]
}

@test "a command that fails stops it, with its status and the end of its output" {
    run -7 --separate-stderr pmctop compare true 'seq 100000; printf "\033[31moops\n" >&2; exit 7'
    [[ -z $output && $stderr == *$'| 99992\n'*'| 100000'*oops*"exit 7' ended with status 7" ]]
    [[ $stderr != *99991* && $stderr != *$'\e'* ]]
    run -127 pmctop compare true no-such-program
    [[ $output == *'not found'* ]]
    run -137 pmctop compare 'kill -KILL $$' true
    run -4 pmctop compare --prepare 'exit 4' true true
    [[ $output == *"--prepare 'exit 4' ended with status 4"* ]]
}

@test "a command starts with the signals of pmctop's own start, and reads nothing" {
    grep '^Sig[BI]' /proc/self/status >wanted
    echo typed | pmctop compare --runs 1 'cp /proc/self/status got' 'cp /dev/stdin input' >page
    grep '^Sig[BI]' got | diff wanted -
    [[ -e input && ! -s input ]]
}

@test "a terminal shows the progress, and Ctrl-C prints the runs so far" {
    term_start 100 30 "trap : INT; pmctop compare --runs 100000 'load sleep 5' 'load sleep 9'; echo status \$?; cat"
    await screen_has '^run [0-9]{2,} of 100000: wall time [-+][0-9.]+% \+-'
    term send-keys C-c
    await screen_has '^status 130'
    screen_has '[0-9]+ runs of each command, in .*, until a signal came'
    screen_lacks 'of 100000'
}

@test "--profile names the function that changed" {
    needs perf
    pmctop compare --runs 3 --profile --profile-event page-faults --format json \
        'load spin 20 faults 100' 'load spin 20 faults 20000' >page
    holds page '.[0].commands[1] | .functions[0] | .function == "step_faults" and .verdict == "gained"
        and (.after | near(20000; 15))'
}

@test "wrong usage is refused before anything runs" {
    refused() {
        run -2 pmctop "${@:2}"
        [[ $output == *"$1"* ]]
    }
    refused 'two commands or more' compare 'touch ran'
    refused 'the limit is 8' compare touch ran a b c d e f g
    refused 'command 2 is empty' compare 'touch ran' ' '
    refused 'did you mean cpu_time' compare --fail-above cpu_tim=5 'touch ran' true
    refused 'is not MEASURE=PERCENT' compare --fail-above cpu_time=-5 'touch ran' true
    refused 'give only one' compare --runs 3 --max-time 3 'touch ran' true
    refused 'cannot be printed as csv' compare --format csv 'touch ran' true
    refused 'needs --diff' report file --fail-above cpu_time=5
    run -1 pmctop compare -o no/such/folder 'touch ran' true
    [[ ! -e ran ]]
}

@test "report --diff has the wall time and the same gate" {
    pmctop record before -- load faults 10000
    pmctop record after -- load faults 15000 sleep 3000
    pmctop report --diff before after | grep -E '^  \[total\] +wall time .* HIGHER'
    run -3 pmctop report --diff before after --fail-above wall_time=10
    run -3 pmctop report --diff before after --fail-above page-faults=40 --format json -o page
    holds page '.[0] | .wall_time.verdict == "higher" and .wall_time.after > 3e9
        and (.gates | map([.measure, .verdict, .of]) == [["page_faults", "failed", "[total]"]])'
    pmctop report --diff before after --fail-above page-faults=60
    pmctop report --diff after before --fail-above wall_time=0,page-faults=0
}

@test "a gate that report --diff cannot judge does not pass" {
    local sample=$TESTS/recordings/format-1.pmc
    pmctop record file -- true
    run -1 pmctop report --diff file file --fail-above branch-misses=5
    [[ $output == *'branch-misses of [total] cannot be compared'* ]]
    pmctop record cut -n 5 -d 10ms -- load idle || (($? == 143))
    run -1 pmctop report --diff file cut --fail-above cpu_time=5
    [[ $output == *'cpu_time of a recording without a whole command cannot be compared'* ]]
    run -1 pmctop report --diff "$TESTS"/recordings/causes/causes.pmc{,} -F s --limit 1 --fail-above cpu_time=50
    [[ $output == *'the rows that are not listed cannot be compared'* ]]
    pmctop record service -p $$ -n 1 -d 10ms
    run -1 pmctop report --diff service service --fail-above wall_time=5
    run -2 pmctop report --diff "$sample" "$sample" --fail-above peak_rss=5
    [[ $output == *'Fix: use pmctop compare'* ]]
}
