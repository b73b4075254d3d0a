#!/usr/bin/env bats
# The commands that the manual shows, and its links.
# shellcheck disable=SC2016,SC2154

load helpers

TOP=$TESTS/..

# What would run for ever gets two short intervals, and what needs another machine gets this one.
# A profile gets a process of the test's own, since it copies stacks.
stand_ins() {
    mkdir bin
    cat >bin/pmctop <<END
#!/bin/bash
real=$(command -v pmctop)
case " \$* " in
" serve "*)
    \$real "\$@" --listen 0 2>served & until grep -q serving served; do kill -0 \$! || exit; sleep 0.05; done
    kill \$!; wait \$!; status=\$?; rm served; exit \$status ;;
" compare --runs "*) exec \$real "\$@" ;;
" compare "*) exec \$real "\$@" --runs 3 ;;
*" -- "* | " doctor "* | " events "* | " replay "* | " report "* | *" --list-columns "*) exec \$real "\$@" ;;
*" --profile "* | *" -g function "*) exec \$real "\$@" -n 2 -d 50ms -p \$PPID ;;
*) exec \$real "\$@" -n 2 -d 50ms ;;
esac
END
    printf '#!/bin/sh\nexec "$@"\n' >bin/sudo
    printf '#!/bin/sh\nshift 3; PATH=%s exec sh -c "$1"\n' "$PATH" >bin/ssh
    chmod +x bin/*
    printf 'all:\n\t@true\n' >Makefile
    PATH=$PWD/bin:$PATH
}

# Those in a page's blocks and in the tables of peers.md. Installing has its own tests.
commands_of() {
    sed -n '/^```sh/,/^```/ {/```/!p}' "$1" | grep -E '^(echo |sudo pmctop|([A-Z_]+=[^ ]+ )*pmctop)' || true
    [[ $1 != */peers.md ]] || grep -o -E '`pmctop [^`]+`' "$1" | tr -d '`'
}

run_page() {
    local command
    while read -r command; do
        echo "$command"
        bash -e -o pipefail -c "$command" </dev/null >>output
        ran=$((ran + 1))
    done < <(commands_of "$1")
}

@test "each command that the manual shows runs" {
    needs bpf
    pmctop record before.pmc -- true
    cp before.pmc after.pmc
    stand_ins
    ran=0
    for page in "$TOP"/README.md "$TOP"/doc/*.md; do
        [[ $page == */cases.md ]] || run_page "$page"
        rm -f night.pmc
    done
    ((ran > 35))
}

# bats test_tags=quiet
@test "the worked cases come out as the manual says" {
    needs bpf
    run_page "$TOP/doc/cases.md"
    grep -E 'xz \([0-9]+\) slowed down, because sha256sum \([0-9]+\) took the CPU' output
    grep -E 'peak memory +\+10% .* FAILED +python3 change.py' output
    grep -x 'exit status 3' output
    # Where huge pages are always on, a buffer has few faults to save.
    grep -q -F '[always]' /sys/kernel/mm/transparent_hugepage/enabled || grep -E 'python3 +page-faults, in all .* LOWER' output
    grep -E '^ *[0-9]{3,} .* basename$' output
}

@test "the worked case of a profile leads to the line that the manual names" {
    needs perf
    sed -n '/^```c/,/^```$/ {/```/!p}' "$TOP/doc/cases.md" >sessions.c
    cc -O2 -g -fno-inline -o sessions sessions.c
    term_start 90 22 'pmctop -g command -- ./sessions'
    await screen_has ' sessions$'
    term send-keys 4
    await screen_has '^ *(9[0-9]|100)\.[0-9] .* find_session$'
    term send-keys Enter
    await screen_has 'sessions\.c:10$'
    screen_has 'handle_request'
    term send-keys q
}

@test "each link in the manual leads to a page and a heading, and each page is installed" {
    for page in "$TOP"/README.md "$TOP"/doc/*.md; do
        while IFS='#' read -r file anchor; do
            target=${file:+${page%/*}/$file}
            echo "$page: $file#$anchor"
            [[ -e ${target:-$page} ]]
            [[ -z $anchor ]] || sed -n 's/^#\+ //p' "${target:-$page}" | tr 'A-Z ' 'a-z-' | tr -d '`,?' | grep -q -x "$anchor"
        done < <(grep -o -E '\]\([^)]+\)' "$page" | sed 's/^](//; s/)$//' | grep -v '^https:')
        [[ $page == */README.md ]] || grep -q "doc/${page##*/}" "$TOP/Makefile.am"
    done
}
