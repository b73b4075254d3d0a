#!/usr/bin/env bats
# The stacks and the names of real programs, from several compilers and linkers.
# shellcheck disable=SC2016,SC2154

load helpers

PROGRAMS=$TESTS/system/programs
FLAGS=(-O2 -g -fomit-frame-pointer -fno-inline -fno-optimize-sibling-calls)

setup_file() {
    gcc "${FLAGS[@]}" -rdynamic -pthread -o "$BATS_FILE_TMPDIR/calls" "$PROGRAMS/calls.c"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    needs perf
    cp "$BATS_FILE_TMPDIR/calls" .
}

# Leaves the command's folded stacks in `stacks`.
sample() {
    pmctop --profile-event task-clock --frequency 999 --format folded -o stacks -- "$@"
}

# has_share PERCENT PATTERN: at least this much of the weight is in stacks that match.
has_share() {
    PATTERN=$2 awk -v least="$1" '{weight = $NF; all += weight; sub(/ [0-9]+$/, "")}
        $0 ~ ENVIRON["PATTERN"] {part += weight} END {exit !(all > 0 && 100 * part >= least * all)}' stacks && return
    echo "less than $1% matches $2"
    cat stacks
    return 1
}

# has_line SOURCE PATTERN: the program of that source has a sample on the first line that matches.
has_line() {
    pmctop --profile-event task-clock --frequency 999 --format pprof -o profile -- "./${1%.*}"
    command go tool pprof -symbolize=none -top -lines profile >top
    grep -F "$1:$(grep -n -m 1 -e "$2" "$PROGRAMS/$1" | cut -d : -f 1)" top
}

address_of() {
    printf '%#x' "0x$(nm "$BATS_FILE_TMPDIR/calls" | awk -v name="$1" '$3 == name {print $1}')"
}

@test "stacks are whole and have lines, whatever the compiler, the linker and the kind of program" {
    for build in 'gcc -static' 'gcc -no-pie -fuse-ld=gold' 'gcc -fno-asynchronous-unwind-tables -fno-unwind-tables' \
        'clang -fuse-ld=lld'; do
        $build "${FLAGS[@]}" -pthread -o calls "$PROGRAMS/calls.c"
        sample ./calls
        has_share 90 '^calls;_start;.*;main;exported;inner'
    done
    # clang writes no .debug_aranges.
    has_line calls.c 'sink++'
}

@test "a stripped program has its exported names, and else the start of each function" {
    strip calls
    sample ./calls
    has_share 90 "^calls;_start;.*;main;exported;calls\\+$(address_of inner)"
}

@test "a debug file gives names and lines, but not if it is from another build" {
    for id in sha1 none; do
        gcc "${FLAGS[@]}" -pthread -Wl,--build-id=$id -o calls "$PROGRAMS/calls.c"
        objcopy --only-keep-debug --compress-debug-sections calls calls.debug
        objcopy --strip-all --add-gnu-debuglink=calls.debug calls
        sample ./calls
        has_share 90 ';main;exported;inner'
        [[ $id == none ]] || has_line calls.c 'sink++'
        gcc "${FLAGS[@]}" -pthread -Wl,--build-id=$id -Dinner=wrong -o calls.debug "$PROGRAMS/calls.c"
        sample ./calls
        has_share 90 ';calls\+0x[0-9a-f]+;calls\+0x[0-9a-f]+;calls\+0x'
    done
}

@test "names come from .gnu_debugdata and .dynsym together" {
    objcopy --only-keep-debug calls symbols
    objcopy --strip-all --keep-symbol=inner symbols
    xz symbols
    objcopy --strip-all --add-section .gnu_debugdata=symbols.xz calls
    sample ./calls
    has_share 90 ';main;exported;inner'
}

@test "stacks lead through a signal handler, out of the vDSO, and to the start of a thread" {
    sample ./calls signal
    has_share 90 '^calls;_start;.*;main;(.*;)?raise;.*;handler;inner'
    sample ./calls clock
    has_share 90 '^calls;_start;.*;main;read_clock'
    has_share 10 ';read_clock;clock_gettime;(.*vdso|__kernel_)'
    run -1 grep ';read_clock;calls+0x' stacks
    sample ./calls thread
    has_share 90 '^calls;[^[]*;thread;inner'
}

@test "a stack that is too deep is marked as truncated" {
    sample ./calls deep
    has_share 90 '^calls;\[truncated\];recurse;.*;recurse;inner'
}

@test "JIT code has the latest name in its map, and stacks lead through it" {
    sample ./calls jit
    has_share 90 '^calls;_start;.*;main;run_jit_code;JS:tier_[12];inner'
    has_share 1 ';JS:tier_1;'
    has_share 40 ';JS:tier_2;'
}

@test "C++ names are demangled, without their parameters" {
    g++ "${FLAGS[@]}" -o names "$PROGRAMS/names.cc"
    sample ./names
    has_share 90 '^names;_start;.*;main;shop::Basket<long>::add(;|$)'
}

@test "Rust names are demangled, without their hashes" {
    for mangling in '' -Csymbol-mangling-version=v0; do
        rustc -O ${mangling:+"$mangling"} -o names "$PROGRAMS/names.rs"
        sample ./names
        has_share 80 '^names;_start;.*;names::main;<?names::shop::Basket>?::add(;|$)'
    done
}

@test "Go has whole stacks, names and lines, even when it is stripped" {
    export GOCACHE=$PWD/cache
    for options in '' -ldflags=-s; do
        command go build ${options:+"$options"} -o names "$PROGRAMS/names.go"
        sample ./names
        has_share 80 '^names;runtime.goexit;runtime.main;main.main;main.shop;main.\(\*basket\).add'
    done
    has_line names.go 'b.sum = '
}
