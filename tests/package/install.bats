#!/usr/bin/env bats
# What `make install` installs: the manual pages, completion and the units.
# shellcheck disable=SC2016,SC2154

load ../system/helpers

setup_file() {
    export PREFIX=$BATS_FILE_TMPDIR/prefix
    make -s -C "$BUILD" install prefix="$PREFIX"
}

@test "install honours DESTDIR and the prefix, and uninstall leaves no file" {
    make -s -C "$BUILD" install DESTDIR="$PWD/stage" prefix=/opt/p
    [[ $(ls stage) == opt && $(ls stage/opt) == p ]]
    stage/opt/p/bin/pmctop -V
    [[ -x stage/opt/p/libexec/pmctop/pmctop-unwinder ]]
    grep -x 'ExecStart=/opt/p/bin/pmctop serve $OPTIONS' stage/opt/p/lib/systemd/system/pmctop-exporter.service
    make -s -C "$BUILD" uninstall DESTDIR="$PWD/stage" prefix=/opt/p
    [[ -z $(find stage ! -type d) ]]
}

@test "the program is hardened" {
    readelf -d -l --dyn-syms -W "$PREFIX/bin/pmctop" >elf
    for sign in 'Flags: NOW PIE' GNU_RELRO __stack_chk_fail __vsnprintf_chk; do
        grep -q -F "$sign" elf
    done
}

@test "only the unwinder loads libdw, and it is hardened too" {
    run -0 ldd "$PREFIX/bin/pmctop"
    [[ $output != *libdw* ]]
    readelf -d -l --dyn-syms -W "$PREFIX/libexec/pmctop/pmctop-unwinder" >elf
    for sign in libdw 'Flags: NOW PIE' GNU_RELRO __stack_chk_fail; do
        grep -q -F "$sign" elf
    done
}

@test "the manual pages are well formed, and have every option, column and key of the configuration" {
    mandoc -T lint -W warning "$PREFIX"/share/man/man[15]/*
    mandoc -T ascii -O width=200 "$PREFIX"/share/man/man[15]/* | sed 's/.\x08//g' >pages
    for word in $(pmctop --help | grep -o -E -e '--[a-z][a-z-]+') Shift-Tab implausible_above \
        $(pmctop --list-columns | awk '/^$/ {exit} /^  / {print $1}'); do
        grep -q -F -e "$word" pages || { echo "not in the pages: $word"; false; }
    done
}

# completes TYPED EXPECTED, in the shell on the terminal.
completes() {
    term send-keys C-u C-l
    term send-keys -l -- "$1"
    term send-keys Tab
    await screen_has "$2"
}

completes_all() {
    await screen_has READY
    completes 'pmctop rec' 'pmctop record'
    completes 'pmctop record --if-e' 'record --if-exists'
    completes 'pmctop record --if-exists ar' 'if-exists archive'
    completes 'pmctop -s miss_p' ' miss_percent'
    completes 'pmctop --columns=+ipc,my_o' '=\+ipc,my_own'
    completes 'pmctop -e cycles,a=context-sw' 'cycles,a=context-switches'
    completes 'pmctop -bS sch' 'S scheduler'
    completes 'pmctop replay nig' 'replay night.pmc'
    completes 'pmctop --config=nig' 'config=night.pmc'
    completes 'pmctop -b -- sha256s' ' -- sha256sum'
}

start_shell() {
    touch night.pmc
    mkdir -p home/pmctop
    printf '[formula my_own]\nvalue = 1\n' >home/pmctop/config.ini
    term_start 100 20 "HOME=$PWD/home XDG_CONFIG_HOME=$PWD/home $1"
}

@test "bash completes subcommands, options, choices, columns, events and files" {
    echo "PS1='READY '; . $PREFIX/share/bash-completion/completions/pmctop" >rc
    start_shell 'bash --noprofile --rcfile rc'
    completes_all
}

@test "zsh completes the same" {
    echo "PS1='READY '; bindkey -e; fpath+=($PREFIX/share/zsh/site-functions); autoload compinit; compinit -u -D" >.zshrc
    start_shell "ZDOTDIR=$PWD zsh -d"
    completes_all
}

@test "fish completes the same" {
    echo "function fish_prompt; echo 'READY '; end; set fish_autosuggestion_enabled 0
        set -p fish_complete_path $PREFIX/share/fish/vendor_completions.d" >rc
    mkdir -p home/.local/share/fish/generated_completions
    start_shell 'fish -C "source rc"'
    completes_all
}

@test "systemd-analyze accepts the units, with the drop-in too" {
    cp "$PREFIX"/lib/systemd/system/* .
    for unit in *.service; do
        run -0 env MANPATH="$PREFIX/share/man" systemd-analyze verify "./$unit"
        [[ $output != *pmctop* ]]
        mkdir "$unit.d"
        cp "$PREFIX/share/pmctop/paranoid.conf" "$unit.d"
        run -0 env MANPATH="$PREFIX/share/man" systemd-analyze verify "./$unit"
        [[ $output != *pmctop* ]]
    done
}

setting() {
    sed -n "s/^$1=//p" "$PREFIX/lib/systemd/system/pmctop-exporter.service"
}

# The system calls of a filter, with its groups spelled out.
calls_of() {
    local name
    for name; do
        # shellcheck disable=SC2046
        if [[ $name == @* ]]; then calls_of $(systemd-analyze syscall-filter "$name" | awk 'NR > 1 && $1 != "#" {print $1}'); else echo "$name"; fi
    done
}

@test "the units' capabilities are enough to count another user's work, and their filter has each call" {
    needs_root
    needs bpf
    (($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "above level 2 they need the drop-in, which the guest tests"
    capabilities=$(setting AmbientCapabilities | sed 's/CAP_/+/g; y/ /,/' | tr '[:upper:]' '[:lower:]')
    mkdir -m 777 logs
    cp "$PREFIX/bin/pmctop" logs
    cd logs
    spawn strace -f -o calls setpriv --reuid 61234 --regid 61234 --clear-groups --no-new-privs --inh-caps "-all,$capabilities" \
        --ambient-caps "$capabilities" --bounding-set "-all,$capabilities" \
        ./pmctop serve --listen 0 -d 0.1 --record file --max-size 4K --keep 99 2>messages
    tracer=$pid
    await grep -q serving messages
    load name known faults 30000
    await test -e file.000002
    curl -s --noproxy '*' "$(grep -o 'http://.*' messages)" | grep 'engine="bpf",levels="user+kernel"'
    kill -TERM "$(awk 'NR == 1 {print $1}' calls)"
    reap "$tracer"
    pmctop replay file --summary -g command -F known --format json >records
    holds records 'rows | .counts.page_faults | near(30000; 1)'
    # shellcheck disable=SC2046
    calls_of $(setting SystemCallFilter) | sort -u >allowed
    sed -n '/execve("\.\/pmctop/,$ s/^[0-9]* *\([a-z_0-9]*\)(.*/\1/p' calls | sort -u >used
    grep -q -x bpf used
    [[ -z $(comm -23 used allowed | tee /dev/stderr) ]]
}
