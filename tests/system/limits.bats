#!/usr/bin/env bats
# Each limit that the manual states is refused by name, within 2 s of CPU time and 256 MB.
# shellcheck disable=SC2016,SC2154

load helpers

setup_file() {
    ! ldd "$BUILD/pmctop" | grep -q 'lib.san' || skip "a sanitizer takes more address space than the cap"
}

MIB=$((1 << 20))

capped() {
    run prlimit --cpu=2 --as=$((256 * MIB)) --stack=$((8 * MIB)) pmctop "$@"
    echo "$status: ${output:0:300}"
}

# refused MESSAGE ARGUMENT...
refused() {
    capped "${@:2}"
    [[ $status == [12] && $output == *"$1"* ]]
}

# repeated COUNT FORMAT: once for each number up to that.
repeated() {
    seq -s '' -f "$2" "$1"
}

configured() {
    cat >own.ini
    refused "$1" --config own.ini -n 1 -S own
}

formula() {
    printf '[formula own]\nvalue = %s\n[screen own]\ncolumns = own\n' "$2" | configured "$1"
}

# craft FILE...: recordings of three snapshots, whose names say what is in them.
craft() {
    python3 "$TESTS/system/write_format.py" "$@"
}

# replays FILE INTERVALS
replays() {
    echo "in $1"
    capped replay "$1" --format json
    [[ $status == 0 && $(grep -c '"type":"interval"' <<<"$output") == "$2" ]]
}

loses_snapshot() {
    replays "$1" 2
    [[ $output == *'bytes are damaged, and 1 interval is missing'* ]]
}

loses_header() {
    echo "in $1"
    refused 'too damaged to tell what was counted' replay "$1"
}

# limits CHECK FIELD=MOST...: each is read whole, so it is the limit that makes one more fail.
limits() {
    local check=$1 file past=()
    shift
    for file; do past+=("${file%=*}=$((${file##*=} + 1))"); done
    craft "$@" "${past[@]}"
    for file; do replays "$file" 3; done
    for file in "${past[@]}"; do $check "$file"; done
}

@test "the limits of the command line" {
    refused 'limit is 64' -e "$(repeated 5000 'r%.0f,')"
    refused 'at most 191' -e "$(printf 'a%.0s' {1..100000})"
    refused "aaa...' is too long: the limit is 101" -e "$(printf 'a%.0s' {1..102})=cycles"
    refused 'limit is 64' --name "$(repeated 10000 'n%.0f,')"
    refused 'limit is 64' -u "$(repeated 10000 '%.0f,')"
    refused 'below 8192' -C 0-99999999999
    refused 'limit is 255' -F "$(printf 'a%.0s' {1..100000})"
    refused 'bytes' -G "$(printf '/a%.0s' {1..50000})"
    refused '100000' serve --max-groups 100001
    refused 'from 10ms' -d 9ms
    repeated 200 $'[formula f%.0f]\nvalue = 1\n' >own.ini
    refused 'limit is 96' --config own.ini --columns "$(repeated 200 'f%.0f,')"
}

@test "the limit of counters on bpf" {
    needs bpf
    refused 'at most 24' --engine bpf -n 1 -e "$(seq -s , -f 'software/config=2,config1=%.0f/' 25)"
}

@test "the limits of a configuration" {
    truncate -s 1G huge
    refused 'limit is 1 MiB' --config huge
    refused 'limit is 1 MiB' --config /dev/zero
    repeated 20000 $'[formula f%.0f]\nvalue = 1\n' | configured 'limit is 512'
    repeated 200 $'[screen s%.0f]\ncolumns = pid\n' | configured 'limit is 40'
    printf '[formula %s]\nvalue = 1\n' "$(printf 'a%.0s' {1..60})" | configured '48'
    formula 'limit is 65536' "$(printf '1+%.0s' {1..200000})1"
    formula '32' "$(printf '(%.0s' {1..10000})1$(printf ')%.0s' {1..10000})"
    formula '128' "$(printf 'cycles+%.0s' {1..5000})1"
    formula '24' "$(repeated 30 '%.0f+')1"
    # Each doubles the one before.
    {
        printf '[formula f0]\nvalue = cycles\n'
        for i in {1..30}; do printf '[formula f%d]\nvalue = f%d + f%d\n' "$i" $((i - 1)) $((i - 1)); done
    } | configured '128'
}

@test "the limits of an event file and of a recording" {
    truncate -s 1G huge
    refused 'limit is 16 MiB' events --events-db huge
    refused 'limit is 16 MiB' events --events-db /dev/zero
    for file in huge /dev/zero; do
        refused 'not a pmctop recording' replay $file
        refused 'not a pmctop recording' report $file
    done
    refused 'not a pmctop recording' record huge --if-exists append
}

@test "an event file that takes more memory than there is fails as pmctop's own fault" {
    { echo '['; yes '{},' | head -n 3000000; echo '{}]'; } >large.json
    run -1 prlimit --as=$((128 << 20)) pmctop --events-db large.json
    run -125 prlimit --as=$((128 << 20)) pmctop --events-db large.json -- touch launched
    [[ $output == *'--events-db: out of memory' && ! -e launched ]]
}

@test "the limits of a recording's frames" {
    limits loses_snapshot content=$((64 * MIB)) body=$((65 * MIB)) time=$((2 ** 62 - 1))
    craft preamble=$((16 * MIB - 1)) preamble=$((16 * MIB))
    replays preamble=$((16 * MIB - 1)) 3
    refused 'not a pmctop recording' replay preamble=$((16 * MIB))
    refused 'not a pmctop recording' record preamble=$((16 * MIB)) --if-exists append
}

@test "damaged frames that overlap are not each read whole" {
    limits loses_snapshot torn=7
    for file in torn=200000,claim={$((4 * MIB)),$((65 * MIB))}; do
        craft "$file"
        for words in replay 'replay --from +2s' report; do
            # shellcheck disable=SC2086
            capped $words "$file" --format json
            echo "$file, $words: $status ${output:0:300}"
            [[ $status == [01] && $output == *damaged* ]]
        done
    done
}

@test "the limits of a recording's run header" {
    limits loses_header header_content=$((64 * MIB)) events=64 notices=8 cpus=65535 interval=$((86400 * 10 ** 9))
    craft events=2,event_name=0
    loses_header events=2,event_name=0
}

@test "the limits of a recording's snapshots" {
    # Padding gives the frame the size that so many real tasks would have.
    limits loses_snapshot body=$MIB,tasks=$((2 ** 20)) {name,user,cgroup,cmdline}=4095 cpu=8191 \
        {duration,cost}=$((2 ** 52)) {start,gap}=$((2 ** 62 - 1)) id=$((2 ** 39 - 1)) \
        {tid,ppid,open_pid}=$((2 ** 31 - 1)) {uid,alive,ticks}=$((2 ** 32 - 1))
    # The shell cannot count to 2^64.
    local most=count=18446744073709551615 past=(count=18446744073709551616 "rows=$((2 ** 20 + 1))" quality=256)
    craft $most "${past[@]}"
    replays $most 3
    for file in "${past[@]}"; do loses_snapshot "$file"; done
}

@test "a recording may have more ancestors, facts and text than are kept" {
    craft ancestors=20000,facts=1000,header_text=10000
    replays ancestors=* 3
    capped report ancestors=* --format json
    echo "${lines[-1]}" >report.json
    holds report.json '.[0] | (.environment | length) == 32 and (.command_line | length) == 4095'
}

@test "a small recording may decompress to the most that is allowed, but not ask for more memory" {
    local padded=header_content=$((64 * MIB)),content=$((64 * MIB))
    local full=$padded,tasks=$((2 ** 20)),rows=$((2 ** 20))
    craft "$padded" "$full"
    (($(cat "$padded" "$full" | wc -c) < 20000))
    replays "$padded" 3
    for file in "$full" rows=$((2 ** 20)) rows=100000,name=4095,cgroup=4095 events=64,rows=400000; do
        craft "$file"
        refused 'the limit is 16 MiB, plus 4096 times its size' replay "$file" --format json
        refused 'the limit is 16 MiB, plus 4096 times its size' report "$file"
    done
}
