#!/usr/bin/env bats
# Each limit that the manual states is refused by name, within 2 s of CPU time and 256 MB.
# shellcheck disable=SC2016,SC2154

load helpers

setup_file() {
    ! ldd "$BUILD/pmctop" | grep -q 'lib.san' || skip "a sanitizer takes more address space than the cap"
}

# refused MESSAGE ARGUMENT...
refused() {
    run prlimit --cpu=2 --as=$((256 << 20)) --stack=$((8 << 20)) pmctop "${@:2}"
    echo "$status: ${output:0:300}"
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

@test "the limits of the command line" {
    refused 'limit is 64' -e "$(repeated 5000 'r%.0f,')"
    refused 'at most 191' -e "$(printf 'a%.0s' {1..100000})"
    refused '101' -e "$(printf 'a%.0s' {1..102})=cycles"
    refused 'limit is 64' --name "$(repeated 10000 'n%.0f,')"
    refused 'below 8192' -C 0-99999999999
    refused 'limit is 255' -F "$(printf 'a%.0s' {1..100000})"
    refused 'bytes' -G "$(printf '/a%.0s' {1..50000})"
    refused '100000' serve --max-groups 100001
    refused 'from 10ms' -d 9ms
    repeated 200 $'[formula f%.0f]\nvalue = 1\n' >own.ini
    refused 'limit is 96' --config own.ini --columns "$(repeated 200 'f%.0f,')"
}

@test "the limit of counters on bpf" {
    needs_engine bpf
    refused 'at most 24' --engine bpf -n 1 -e "$(seq -s , -f 'software/config=2,config1=%.0f/' 25)"
}

@test "the limits of a configuration" {
    truncate -s 1G huge
    refused 'limit is 1 MiB' --config huge
    refused 'limit is 1 MiB' --config /dev/zero
    repeated 20000 $'[formula f%.0f]\nvalue = 1\n' | configured 'limit is 256'
    repeated 200 $'[screen s%.0f]\ncolumns = pid\n' | configured 'limit is 32'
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
