#!/usr/bin/env bats
# pmctop -- COMMAND, in batch output.
# shellcheck disable=SC2016,SC2154

load helpers

@test "pmctop exits as the command did" {
    run -7 pmctop -b -- sh -c 'exit 7'
    run -137 pmctop -b -- sh -c 'kill -KILL $$'
    run -127 pmctop -b -- no-such-program
    [[ $output == *"cannot run no-such-program: No such file"* ]]
    touch plain
    run -126 pmctop -b -- ./plain
    run -125 pmctop -o missing/file -- touch launched
    [[ ! -e launched ]]
}

@test "each failure of pmctop's own is 125 with a command and 1 without, and wrong usage stays 2" {
    run -1 pmctop -G /no/such/cgroup
    run -125 pmctop -G /no/such/cgroup -- touch launched
    run -125 pmctop --plan -o missing/file -- touch launched
    run -2 pmctop --events-db missing -- touch launched
    [[ ! -e launched ]]
}

@test "the command's stdout goes to stderr only while pmctop's data is on stdout" {
    run --separate-stderr pmctop --format json --summary -- echo hello
    [[ $stderr == *hello* && $(jq -r .type <<<"$output") == summary ]]
    run --separate-stderr pmctop -o report --summary -- cat <<<"through"
    [[ $output == through ]]
    grep -q 'cat (exited)$' report
}

@test "a command that cannot be run costs no file, and leaves no recording" {
    printf '#!/no/such/interpreter\n' >broken
    chmod +x broken
    echo precious >kept
    pmctop record old -n 1 -d 10ms
    cp old copy
    run -127 pmctop -o kept -- ./broken
    run -127 pmctop record old --if-exists overwrite -- ./broken
    run -127 pmctop record new -- ./broken
    [[ $(<kept) == precious && ! -e new ]]
    cmp old copy
}

@test "no command starts whose recording cannot be made" {
    run -125 pmctop record both -o both -- touch launched
    [[ $output == *'both is a recording'* && ! -e both && ! -e launched ]]
    pmctop record old -n 1 -d 10ms
    pmctop record old --if-exists archive -- rm -f old
    needs_root
    chmod 1777 .
    install -m 666 /dev/null foreign
    install "$BUILD/pmctop" .
    run -125 load user 54321 exec ./pmctop record foreign --if-exists overwrite -- touch launched
    [[ $output == *'Operation not permitted'* && ! -e launched ]]
}

@test "a summary's table has total counts, and a row for the total" {
    pmctop -o report --summary --columns command,page-faults -- load faults 20000
    total=$(awk '$1 == "[total]" {print $2}' report)
    ((total >= 20000 && total < 20400))
}

@test "work that has no row is shown as unattributed" {
    needs perf
    # While pmctop is stopped, these children come and go unseen.
    spawn pmctop --engine perf --format csv -o report --summary -- \
        load ready target await repeat 20 [ in-child [ faults 500 ] ] ready finished await
    await test -e target
    stop "$pid"
    kill -USR1 "$(<target)"
    await test -e finished
    kill -CONT "$pid"
    kill -USR1 "$(<target)"
    reap "$pid"
    csv_to_json report >rows
    holds rows '.[] | select(.command == "[unattributed]") | .pid == "" and (.page_faults | tonumber | . >= 10000 and . < 12000)'
}

@test "orphaned descendants are still counted" {
    pmctop --format json -o records --summary -d 0.1 -- sh -c \
        '(load name orphan sleep 100 faults 20000 ready finished sleep 300 &); until [ -e finished ]; do sleep 0.1; done'
    holds records 'rows | select(.command == "orphan") | .counts.page_faults | near(20000; 2)'
}

@test "SIGTERM goes to the command, and the summary is still printed" {
    watch --summary -- load ready target idle
    await test -e target
    kill -TERM "$watcher"
    reap "$watcher" || status=$?
    [[ $status == 143 ]]
    holds records 'length == 1 and (.[0] | .type == "summary" and .rows[0].exited)'
}

@test "when -n ends the run first, the command is ended too" {
    run -143 pmctop -n 2 -d 0.1 --format json -o records -- load ready target idle
    holds records 'length == 2'
    [[ ! -e /proc/$(<target) ]]
}

@test "two signals at once, as timeout sends, let the command clean up" {
    watch -- sh -c 'trap "trap : TERM; sleep 0.3; exit 5" TERM; touch target; while :; do sleep 0.05; done 2>/dev/null'
    await test -e target
    kill -TERM "$watcher"
    sleep 0.05 # so that the two are not merged into one
    kill -TERM "$watcher"
    reap "$watcher" || status=$?
    [[ $status == 5 ]]
}

@test "children that pmctop inherits are not the command's" {
    bash -c 'load ready target await in-child [ faults 30000 ] ready finished &
        exec pmctop --format json -o records --summary -- sh -c "
            until [ -e target ]; do sleep 0.1; done; kill -USR1 $!; until [ -e finished ]; do sleep 0.1; done"' 3>&-
    holds records '.[0].total.counts.page_faults | . > 0 and . < 20000'
}

@test "threads that start right after the exec have their own counts" {
    ! ldd "$BUILD/pmctop" | grep -q libtsan || skip "ThreadSanitizer gives the child a thread before its exec"
    for _ in 1 2 3 4 5; do
        pmctop -H --format json -o records --summary -- load threads 2 [ faults 5000 ] spin 100 sleep 200
        holds records '[rows | select(.tid != .pid)] | length == 2 and all(.[];
            marked("page_faults"; "partial") or (.counts.page_faults | near(5000; 2)))'
        holds records '.[0].total.counts.page_faults > 10000'
    done
}

@test "on the proc engine, children that nobody waits for make the total partial" {
    pmctop --engine proc --format json -o records --summary -d 0.05 -- \
        bash -c 'trap "" CHLD; exec load children 3 [ faults 10000 ] reap sleep 100'
    holds records '.[0].total | marked("page_faults"; "partial")'
}

@test "the total of many short programs is exact" {
    needs perf
    pmctop --engine perf --format json -o records --summary -- load repeat 1000 [ in-child [ exec load faults 100 ] ]
    holds records '.[0].total | exact("page_faults") and .counts.page_faults > 100000'
}

@test "the work of a process that wakes just before a tick is in the total once" {
    for engine in $(usable_engines perf); do
        for threads in '' -H; do
            pmctop --engine "$engine" $threads --format json -o records -d 10ms -- \
                load threads 1 [ forever [ sleep 3 ] ] repeat 60 [ sleep 23 faults 500 ]
            holds records 'sum(.[].total.counts.page_faults) | near(30100; 1)'
        done
    done
}

@test "a command has no row while it is still looked for on the PATH" {
    long=$(printf '/n:%.0s' {1..40000})$PATH
    for engine in $(usable_engines); do
        PATH=$long "$BUILD/pmctop" --engine "$engine" -d 0.01 --format json -o records -- load faults 5000 spin 50
        holds records '([rows.command] | unique == ["load"]) and all(.[]; reconciles) and sum(rows.counts.page_faults) >= 5000'
    done
}
