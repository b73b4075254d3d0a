#!/usr/bin/env bats
# The incidents of a report, and its HTML page.
# shellcheck disable=SC2016,SC2034,SC2154

load helpers

export TZ=UTC
SAMPLE=$TESTS/recordings/causes/causes.pmc

@test "a report begins with its incidents, the worst first, and fits a screen and a half" {
    pmctop report "$SAMPLE" >page
    diff - <(head -n 10 page) <<'END'
2 incidents on demo, from 2026-12-31 12:36:03 to 12:36:07 UTC

1. At 12:36:06, for 1s up to the end, shop.py (14475) slowed down, because of a CPU quota.
  shop.py (14475) ran for 22% of its busy time, down from 100%. Its CPU use went from 99% to 22%.
  Cause: quota (measured): 20% of a CPU on /shop.

2. At 12:36:04, for 800ms, shop.py (14475) slowed down, because sha256sum (14477) took the CPU.
  shop.py (14475) ran for 50% of its busy time, down from 100%. Its CPU use went from 99% to 50%.
  Cause: neighbour (measured): sha256sum (14477) took 48% of its busy time.
  Started just then: sha256sum (14477, root) under timeout under sh.
END
    (($(wc -l <page) <= 36))
    run ! grep Percentiles page
    pmctop report "$SAMPLE" --full | grep Percentiles
    pmctop report "$SAMPLE" --format json >page
    holds page '.[0] | .incidents_searched and (.incidents | map([.start[11:19], (.duration * 10 | round), .ongoing,
            (.victims | map(.program)), .cause.kind, .cause.evidence, .cause.who.name, (.started | map(.busiest.name))])
        == [["12:36:06", 10, true, ["shop.py"], "quota", "measured", null, []],
            ["12:36:04", 8, false, ["shop.py"], "neighbour", "measured", "sha256sum", ["sha256sum"]]])'
}

@test "the incidents do not depend on the columns" {
    pmctop report "$SAMPLE" --columns rss | head -n 1 | grep '^2 incidents'
}

@test "a report without an incident names a process that waited all along" {
    pmctop report "$SAMPLE" --to +1.1s >page
    run ! grep 'waited for a CPU' page
    pmctop record file -d 0.2 -- load cpu 0 children 3 [ name starved spin 300 ] reap
    pmctop report file | grep -E '^starved \([0-9]+\) waited for a CPU for (6|7|8|9)[0-9]% of the time'
}

@test "a quiet recording says so in one line, and one that is too short does not claim to be quiet" {
    pmctop report "$SAMPLE" --to +1.1s >page
    [[ $(head -n 3 page) == 'No incident on demo, from '*$' UTC\n\nLargest consumers, by process' ]]
    pmctop report "$SAMPLE" --to +0.5s | head -n 1 | grep '^Too little data to find incidents on demo'
    pmctop report "$SAMPLE" --to +0.5s --format json >page
    holds page '.[0] | .incidents == [] and .incidents_searched == false'
}

# bats test_tags=quiet
@test "the workers of a server and its client are one incident, with what started just then" {
    needs bpf
    spawn load name server cpu 0 children 3 [ forever [ spin 100 ] ] idle
    spawn load name client cpu 0 forever [ spin 100 ]
    spawn pmctop record file --engine bpf --name server,client,job -d 0.1 --format json -o records
    watcher=$pid
    await test -e records
    await_intervals 25
    timeout 1 load name job cpu 0 threads 4 [ spin 999 ] idle || (($? == 124))
    await_intervals 5
    unwatch
    pmctop report file --format json >page
    # The job itself can be blocked for a while as it exits.
    holds page '.[0].incidents | map(select(any(.victims[]; .name != "job"))) | length == 1 and (.[0] | (.victims | map([.kind, .name]) == [["program", "server"], ["process", "client"]])
        and .cause.who.name == "job" and .started[0].busiest.name == "job"
        and (.duration | near(1; 35)))'
    pmctop report file | grep -E '^1\. At .*, server and client \([0-9]+\) slowed down, because job \([0-9]+\) took the CPU\.$'
}

@test "command lines are in a page only with -c" {
    pmctop record file -d 0.05 -- sh -c 'load spin 100; true' password=secret
    for options in '' --full '--format html' '--format html --diff file'; do
        # shellcheck disable=SC2086
        pmctop report file $options >page
        run ! grep secret page
    done
    pmctop report file --format html -c | grep -q 'password=secret'
    run -2 pmctop -b --format html
    [[ $output == *'cannot be printed as html'* ]]
}

@test "the page of a day's number of intervals, with incidents or a profile, is valid HTML of less than 2 MB" {
    stretch "$SAMPLE" 86400 0 100 >day
    pmctop report day --format html -o day.html
    grep -q 'At least [0-9]* incidents' day.html
    pmctop report "$TESTS/recordings/profiles/profile.pmc" --format html -o profile.html
    pmctop compare --runs 3 true true --format html -o compare.html
    (($(cat day.html profile.html | wc -c) < 2000000))
    tidy -q -e --drop-empty-elements no day.html profile.html compare.html
}

@test "in Chromium without a network, the page draws, sorts and zooms, and names stay text" {
    needs perf
    needs_namespaces
    cp "$(command -v stacks)" '<script>'
    cp "$(command -v load)" "<img>'&"
    pmctop record file -d 0.05 --profile --frequency 999 -- sh -c \
        "'./<script>' time 300; \"./<img>'&\" spin 100 faults 5000; : '</td></figure><script>alert(1)</script>'"
    pmctop report file -c --format html -o names.html
    pmctop report "$SAMPLE" --format html -o incidents.html
    unshare -n sh -c 'ip link set lo up; exec /usr/bin/python3 -B "$TESTS/system/browser.py"'
}
