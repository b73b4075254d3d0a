#!/usr/bin/env bats
# record and replay, as files and as text.
# shellcheck disable=SC2016,SC2154

load helpers

read -r -a JOB <<<'load threads 2 [ name worker repeat 20 [ faults 100 sleep 5 ] ] repeat 20 [ in-child [ name child faults 50 ] sleep 10 ]'

# Records in the background, with the live JSON in `records`. Sets `watcher`.
record() {
    rm -f records
    spawn pmctop record --format json -o records "$@" 2>messages
    watcher=$pid
    await test -e records
}

replayed() {
    pmctop replay "$@" --format json 2>messages
}

@test "the live output and the replayed output are identical, on each engine and in each form" {
    for engine in $(usable_engines bpf perf); do
        while read -r -a view; do
            pmctop record file --if-exists overwrite --engine "$engine" -d 0.05 -e 'mine=minor-faults,major-faults' \
                "${view[@]}" -- "${JOB[@]}" >live
            pmctop replay file "${view[@]}" >again
            grep -q -E 'load|root' live
            diff live again
        done <<<'--format json
            --format json -H -c -i
            --format json -g command --summary
            --format csv -g user --columns +rss
            -b -S memory -s pid'
    done
    [[ -e live && $(stat -c %a file) == 600 ]]
}

@test "a whole machine with awkward names replays identically, from a file and from a pipe" {
    spawn_awkward
    pmctop record - -d 0.05 -n 6 -c -i --format json -o live | tee file | pmctop replay - -c -i --format json >piped
    holds live 'length == 6 and any(rows; .command == "日本語")'
    cmp live piped
    replayed file -c -i | cmp live -
    pmctop report file --full -F 'pid:'"${pids//,/|}" --limit 20 >page
    has_no_control_codes page
    pmctop report file -c --format json | jq -e '.consumers | length > 0'
}

@test "any formula can be applied later, and what was not recorded is unknown" {
    pmctop record file -d 0.05 -- load faults 20000
    printf '[formula double]\nvalue = 2 * page_faults\n' >mine.ini
    replayed file --summary --config mine.ini --columns double,minor-faults,cache-misses -e cache-misses=page-faults >out
    holds out '.[0].total | .metrics.double == 2 * .counts.page_faults and .counts.cache_misses == .counts.page_faults
        and (.counts.page_faults | near(20000; 2)) and .counts.minor_faults == null'
    grep 'cannot count minor-faults: it was not recorded' messages
    run -1 pmctop replay file --strict --columns minor-faults
    run -2 pmctop replay file -p 1
    [[ $output == *'-F picks rows'* ]]
}

@test "replay needs no privilege and no counters" {
    needs_root
    pmctop record file -d 0.05 --format json -- "${JOB[@]}" >live
    cp "$(command -v pmctop)" .
    # From the open file, since the way to this folder may be closed to another user.
    load user 65534 fail-perf 1 exec ./pmctop replay - --format json <file | cmp live -
}

@test "--if-exists: fail, append, archive and overwrite" {
    spawn load name steady forever [ faults 100 sleep 5 ]
    short=(pmctop record file -p "$pid" -d 0.05 -n 3)
    "${short[@]}"
    cp file first
    run -1 "${short[@]}"
    [[ $output == *'it exists. Fix: --if-exists'* ]]
    cmp file first
    chmod 644 file
    "${short[@]}" --if-exists append -e minor-faults
    [[ $(stat -c %a file) == 600 ]]
    cmp -n "$(stat -c %s first)" file first
    replayed file -e minor-faults >out
    holds out 'map(.total.counts.minor_faults == null) == [true, true, true, false, false, false]'
    replayed file --summary -e minor-faults >summary
    holds summary '.[0].rows | length == 1 and (.[0] | marked("minor_faults"; "partial"))
        and .[0].counts.page_faults == ($parts | sum(rows.counts.page_faults))' --slurpfile parts out
    pmctop report file -e minor-faults | grep 'first and last runs differ'

    cp file both
    "${short[@]}" --if-exists archive
    cmp both file.[0-9]*T[0-9]*Z
    [[ $(replayed file | wc -l) == 3 ]]
    "${short[@]}" --if-exists overwrite -n 2
    [[ $(replayed file | wc -l) == 2 ]]

    echo 'my notes' >notes
    run -1 pmctop record notes --if-exists append -n 1
    [[ $output == *'not a pmctop recording'* && $(<notes) == 'my notes' ]]
    run -127 pmctop record new -- no-such-command
    [[ ! -e new ]]
}

@test "rotation keeps the sizes and the number, and a set replays as one" {
    pmctop record file -d 0.01 -n 120 --max-size 6K --format json -- load forever [ faults 9 sleep 1 ] >live || (($? == 143))
    [[ -e file.000002 && -z $(find . -name 'file*' \( -size +6144c -o ! -perm 600 \)) ]]
    replayed file | cmp live -
    replayed file --from "$(jq -r -s '.[70].time' live)" --to "$(jq -r -s '.[99].time' live)" | cmp <(sed -n 71,100p live) -
    replayed file.000002 >one
    grep -q -F -f one live
    rm file.000002
    replayed file >holed
    holds holed "sum(.[].lost.samples) == $(wc -l <one) and length == 120 - $(wc -l <one)"
    grep 'has a gap' messages

    pmctop record file --if-exists overwrite -d 0.01 -n 200 --max-size 4K --keep 2 --format json >live
    [[ $(find . -name 'file*' | wc -l) == 3 && ! -e file.000001 ]]
    replayed file >kept
    tail -n "$(wc -l <kept)" live | cmp kept -
    run -2 pmctop record other --keep 2
}

@test "replay follows a file that grows and rotates, until its recorder ends" {
    record file -d 0.02 --max-size 4K
    spawn pmctop replay file --format json -o followed
    follower=$pid
    await test -e file.000004
    replayed file --summary | jq -e '.type == "summary"'
    unwatch
    reap "$follower"
    cmp records followed
}

@test "after SIGKILL every finished interval replays, and appending goes on" {
    record file -d 0.02
    await has_records 5
    kill -KILL "$watcher"
    reap "$watcher" || true
    replayed file | head -n "$(wc -l <records)" | cmp <(head -n "$(wc -l <records)" records) -
    truncate -s -20 file
    replayed file >before
    grep 'cut short or damaged at its end' messages
    pmctop record file --if-exists append -d 0.02 -n 3 --format json >after
    replayed file | cmp <(cat before after) -
    grep 'has a gap before' messages
}

@test "out of disk: it says so, every finished interval replays, and appending goes on" {
    needs_namespaces
    mkdir disk
    unshare -m sh -ec 'mount -t tmpfs -o size=12k none disk
        pmctop record disk/file -d 0.01 --format json >live 2>cause || echo $? >status
        mount -o remount,size=1m disk
        pmctop record disk/file --if-exists append -d 0.01 -n 2 --format json >>live
        cp disk/file .'
    [[ $(<status) == 1 ]]
    grep 'cannot record to disk/file: No space left' cause
    replayed file | cmp live -
    run ! grep damaged messages
}

@test "a changed byte costs one interval, which is reported, and marks the summary" {
    pmctop record file -d 0.05 --format json -- "${JOB[@]}" >live
    python3 -c 'data = bytearray(open("file", "rb").read())
frames = [at for at in range(len(data)) if data.startswith(b"\x89PMCTOP\0", at)]
data[frames[4] + 70] ^= 4
open("file", "wb").write(data)'
    replayed file >out
    grep 'has a gap before .* 1 interval is missing' messages
    diff <(sed 2d live | jq -c '[.time, .rows]') <(jq -c '[.time, .rows]' out)
    holds out '.[1].lost.samples == 1'
    replayed file --summary >summary
    holds summary '.[0].total | marked("page_faults"; "partial")'
    pmctop report file --format json | jq -e '.lost | .samples == 1 and .damaged_bytes > 56'
}

@test "a newer format, some other file, an empty one and a missing one each get a message" {
    printf '\x89PMCTOP\0\x07\0\xf8\xffand what format 7 has here' >newer
    head -c 100000 /dev/urandom >other
    : >empty
    for command in replay report; do
        run -1 pmctop $command newer
        [[ $output == *'format 7'*'format 1'* ]]
        run -1 pmctop $command other
        [[ $output == *'other: it is not a pmctop recording'* ]]
        run -1 pmctop $command empty
        [[ $output == *'empty: it is empty'* ]]
        run -1 pmctop $command missing
        [[ $output == *'missing: cannot open it: No such file'* ]]
        run -1 pmctop $command .
        run -1 pmctop $command /dev/zero
        [[ $output == *'not a pmctop recording'* ]]
        run -2 pmctop $command
    done
    run -1 pmctop record newer --if-exists append -n 1
    [[ $output == *'format 7'* ]]
}

@test "a second recorder on a file is refused, whatever it would do with it" {
    record file -d 0.02
    for choice in fail append archive overwrite; do
        run -1 pmctop record file --if-exists $choice -n 1 -d 10ms
        [[ $output == *'another pmctop is recording to it'* ]]
    done
    unwatch
    replayed file | cmp records -
}

@test "a link in FILE's place, before or during the run, has nothing overwritten" {
    pmctop record precious -n 1 -d 10ms
    cp precious copy
    ln -s precious soft
    ln -s nowhere dangling
    for choice in fail append archive overwrite; do
        run -1 pmctop record soft --if-exists $choice -n 1 -d 10ms
        [[ $output == *'symbolic link'* ]]
        run -1 pmctop record dangling --if-exists $choice -n 1 -d 10ms
    done
    ln precious hard
    run -1 pmctop record hard --if-exists append -n 1 -d 10ms
    pmctop record hard --if-exists overwrite -n 1 -d 10ms

    record file -d 0.02 --max-size 4K
    stop "$watcher"
    ln -s -f precious file
    kill -CONT "$watcher"
    reap "$watcher" || status=$?
    [[ $status == 1 && ! -e nowhere ]]
    grep -E 'something else has been put in its place|File exists' messages
    cmp precious copy
}

@test "each recording that is kept in the tests opens, with its expected output" {
    for file in "$TESTS"/recordings/*.pmc; do
        # Fields may be added, so only those of the expected output are compared.
        { replayed "$file" -c; replayed "$file" -H -i; replayed "$file" -g command --summary; } >out
        holds out 'def like($old): if ($old | type) == "object" then . as $new | $old | to_entries
                | all(.[]; .value as $value | $new[.key] | like($value))
            elif ($old | type) == "array" then length == ($old | length)
                and all([., $old] | transpose[]; .[1] as $value | .[0] | like($value))
            else . == $old end; length > 0 and like($expected)' --slurpfile expected "${file%.pmc}.json"
        pmctop report "$file" --full | grep -E '^  IPC +0\.[45]'
    done
}

@test "the format's specification is enough to read one" {
    python3 "$TESTS/system/read_format.py" "$TESTS/recordings/format-1.pmc" >theirs
    replayed "$TESTS/recordings/format-1.pmc" | jq -c '[.rows[] | [.pid, .command, .counts.instructions]] | sort' | diff theirs -
}

# bats test_tags=quiet
@test "report names the consumers, the change, the overlap and the suspect of a real run" {
    pmctop record file -d 0.1 -- load cpu 0 children 1 [ name victim forever [ spin 10 sleep 5 ] ] \
        sleep 1500 in-child [ name hog spin 900 ] sleep 1000
    pmctop report file --format json >page
    jq -e '.consumers[:2] | map(.command) | sort == ["hog", "victim"]' page
    jq -e 'any(.changes[]; .who.name == "hog" and .metric == "cpu_percent" and .after > .before)' page
    jq -e '.overlaps[0] | [.first.name, .second.name, .shared_cpus] | sort == ["0", "hog", "victim"]' page
    jq -e 'any(.falls[]; .who.name == "victim" and .suspects[0].who.name == "hog")' page
    jq -e '(.environment | has("cpu", "topology", "kernel", "governor")) and (.command_line | test("record file"))' page
    jq -e 'any(.percentiles[]; .who.name == "victim" and .metric == "cpu_percent" and .p5 < .p95)' page
    pmctop report - --full <file | grep -E 'victim \([0-9]+\) +RAN%.* neighbour .*: hog \([0-9]+\) (took|r=)'
}

@test "report --diff finds more page faults, not the same number, and warns of another engine" {
    pmctop record before -d 0.05 -- load faults 50000
    pmctop record same -d 0.05 -- load faults 50000
    pmctop record after -d 0.05 -- load faults 55000
    pmctop report --diff before after --columns page-faults | grep -E 'load +page-faults.* \+10\.0% +±5\.0% +HIGHER'
    pmctop report --diff before same --columns page-faults --format json >page
    jq -c '.differences, .rows' page
    jq -e '.changed == 0 and .differences == []' page
    pmctop report --diff before "$TESTS/recordings/format-1.pmc" >page
    grep 'Warning: the two environments differ' page
    grep -E '^  kernel .*aarch64' page
    run -2 pmctop report before after
}

@test "--diff takes no part of a job for the whole, and no process that was left out for an idle one" {
    verdicts() {
        pmctop report --diff "$@" --columns page-faults --format json | jq -r '[.rows[] | .metric, .verdict] | join(" ")'
    }
    job=(-d 0.05 -- load repeat 20 '[' faults 1000 sleep 20 ']')
    pmctop record whole "${job[@]}"
    pmctop record rotated --max-size 1K --keep 1 "${job[@]}"
    record interrupted -d 0.05 --name load -- load forever [ faults 1000 sleep 20 ]
    await has_records 2
    unwatch || true
    [[ $(verdicts whole whole) == 'page_faults same' ]]
    [[ $(verdicts whole rotated) == page_faults_per_sec* && $(verdicts whole whole --from +0.1s) == page_faults_per_sec* ]]
    [[ $(verdicts whole interrupted) == page_faults_per_sec* ]]

    spawn load name beta forever [ faults 1000 spin 5 sleep 5 ]
    pmctop record with --name beta -d 0.05 -n 6
    pmctop record without --name alpha -d 0.05 -n 6
    [[ $(verdicts with without -F beta) == 'page_faults_per_sec unknown' ]]
    pmctop report --diff with without | grep -E 'scope +--name beta +--name alpha'
}

@test "no slip of the user's costs a recording" {
    pmctop record file -n 2 -d 10ms -e mine=minor-faults
    cp file copy
    run -1 pmctop replay file -o file
    run -1 pmctop report file -o file
    [[ $output == *'file is a recording'* ]]
    run -127 pmctop record file --if-exists overwrite -- no-such-command
    cmp file copy
    run -1 pmctop record new -o /no/such/folder
    [[ ! -e new ]]
    pmctop replay file --strict --columns minor-faults,cs

    record live -d 0.02
    rm live
    await_intervals 2
    unwatch
    replayed live | tail -n 1 | cmp - <(tail -n 1 records)
}

@test "unlike events of two runs are never added, and each can be shown" {
    pmctop record file -d 0.05 -e x=minor-faults -- load faults 20000 repeat 30 [ sleep 1 ]
    pmctop record file --if-exists append -d 0.05 -e x=context-switches,y=cpu-clock -- load faults 9000 repeat 50 [ sleep 1 ]
    replayed file --summary >first
    holds first '.[0] | .events.x.bound_to == "minor-faults" and (.total | marked("x"; "partial") and (.counts.x | near(20000; 2)))'
    grep 'other events, which -e NAME shows: x-2=context-switches, y=cpu-clock' messages
    pmctop replay - --summary --format json -e x-2,y <file >both 2>messages
    holds both '.[0].total.counts | .x_2 >= 80 and .x_2 < 5000 and .y > 0'
    run ! grep 'cannot count' messages
    pmctop replay - --summary --format json < <(cat file) | jq -e '.total.counts.x < 21000'
    replayed file --summary --from "$(replayed file | jq -r -s '.[-1].time')" >last
    holds last '.[0].events.x.bound_to == "context-switches"'
}

@test "an event of a last run is found behind long runs and rotated files" {
    pmctop record short -d 0.02 -n 3 -p $$
    stretch short 5000 >file.000001
    stretch short 5000 >file
    chmod 600 file
    pmctop record file --if-exists append -d 0.02 -e late=minor-faults -- load faults 100
    replayed file --summary --strict -e late | jq -e '.total.counts.late >= 100'
}

@test "after FILE is emptied, as by logrotate's copytruncate, the recording starts afresh" {
    for output in file -; do
        rm -f file
        if [[ $output == file ]]; then record file -d 0.02; else record - -d 0.02 >file; fi
        await has_records 3
        stop "$watcher"
        : >file
        kill -CONT "$watcher"
        await_intervals 4
        unwatch
        (($(grep -c 'was truncated' messages) == 1))
        replayed file | tail -n 3 | cmp - <(tail -n 3 records)
    done
}

@test "a CSV file that is emptied gets its header again, and no hole" {
    spawn pmctop --format csv -o records -d 0.02 -p $$
    await test -s records
    stop "$pid"
    : >records
    kill -CONT "$pid"
    await grep -q '^time,interval' records
}

@test "--diff judges by the whole runs, and says how many it left out" {
    for side in before:25000 after:4000; do
        for run in 1 2 3 4 5; do
            # On proc, children that nobody waits for make the total partial.
            setting=$([[ $run == 2 ]] && echo '""' || echo -)
            pmctop record "${side%:*}" --if-exists append --engine proc -d 0.05 -- \
                bash -c "trap $setting CHLD; exec load faults ${side#*:} sleep 60"
        done
    done
    record before --if-exists append --engine proc -d 0.05 -- load idle
    await has_records 1
    unwatch || true
    pmctop report --diff before after --columns page-faults --min-cpu 1000 --format json >page
    holds page '.[0].rows[0] | .metric == "page_faults" and .verdict == "lower" and (.change_percent | . < -80 and . > -85)
        and .runs_left_out_before == 2 and .runs_left_out_after == 1'
    pmctop report --diff before after --columns page-faults --min-cpu 1000 >page
    grep -F 'LOWER (runs left out: 2 before, 1 after)' page
    run ! grep 'To tell' page
}
