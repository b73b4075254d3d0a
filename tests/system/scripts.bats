#!/usr/bin/env bats
# The project's own checks must be able to fail.

load helpers

@test "check-includes names each kind of fault" {
    mkdir -p src/{util,model,app,stray}
    echo '#include "util/text.h"' >src/model/fine.c
    echo '#include "model/history_ring.h"' >src/util/upward.c
    printf '#include <curses.h>\nvoid f(void) { exit(1); }\n' >src/model/rude.c
    run -1 "$TESTS/../scripts/check-includes" src
    [[ $output == *"util/upward.c:1: util may not include from model"* ]]
    [[ $output == *"only tui may use curses"*"only app may exit"* && $output == *"stray/ has no place"* ]]
    [[ $output != *fine.c* ]]
}

@test "check-includes names the files of a circle, also one that runs through a source file" {
    mkdir -p src/model
    echo '#include "model/first.h"' | tee src/model/first.c >src/model/outside.c
    echo '#include "model/second.h"' >src/model/first.h
    echo '#include "model/third.h"' >src/model/second.h
    "$TESTS/../scripts/check-includes" src
    echo '#include "model/first.h"' >src/model/third.c
    run -1 "$TESTS/../scripts/check-includes" src
    [[ $output == *"include each other in a circle"* && $output != *outside* ]]
    [[ $output == *model/first* && $output == *model/second* && $output == *model/third* ]]
}

@test "check-calls names the files of a circle that no include shows" {
    mkdir src objects
    echo 'void second(void); void first(void) { second(); }' >src/first.c
    echo 'void second(void) {}' >src/second.c
    echo 'void first(void); void outside(void) { first(); }' >src/outside.c
    compile() { (cd objects && cc -c ../src/*.c); }
    compile
    "$TESTS/../scripts/check-calls" objects/*.o
    echo 'void first(void); void second(void) { first(); }' >src/second.c
    compile
    run -1 "$TESTS/../scripts/check-calls" objects/*.o
    [[ $output == *"call each other in a circle"* && $output != *outside* ]]
    [[ $output == *first* && $output == *second* ]]
}

@test "a skip that is not expected is named, and fails" {
    printf '%s\n' '# A comment' '' '^strict: one: fine # skip no PMU$' >expected
    printf '%s\n' '# strict: one, from 1 to 2 s' 'ok 1 fine # skip no PMU' 'ok 2 passes' >log
    judge() { TOP=. bash -c '. "$1"; no_other_skips expected log' - "$TESTS/../scripts/suites.bash"; }
    judge
    printf '%s\n' '# strict: two, from 2 to 3 s' 'ok 1 fine # skip no PMU' 'ok 2 # SKIP unit' >>log
    run -1 judge
    [[ $output == $'strict: two: fine # skip no PMU\nstrict: two: # SKIP unit' ]]
}

@test "no assertion on records holds for want of records" {
    echo '{"rows": [], "total": {"counts": {"known": 1}, "metrics": {}, "quality": {}}}' >records
    holds records '.[0].total | exact("known")'
    for filter in 'all(rows; false)' '[rows] | all(false)' 'sum(rows.counts.known) < 1' '.[0].total | exact("typo")'; do
        run ! holds records "$filter"
    done
}
