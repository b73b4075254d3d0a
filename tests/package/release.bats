#!/usr/bin/env bats
# Builds as others make them: from the tarball, from a clone, and as a Debian package.
# shellcheck disable=SC2016,SC2154

load ../system/helpers

TOP=$(cd "$TESTS/.." && pwd)
export BATS_TEST_TIMEOUT=900

setup_file() {
    make -s -C "$BUILD" dist
    export TARBALL
    TARBALL=$BUILD/pmctop-$(pmctop -V | cut -d ' ' -f 2).tar.gz
}

unpack() {
    mkdir source
    tar -x -f "$TARBALL" -C source --strip-components 1
}

# counts COMMAND...: that pmctop counts a load of known size.
counts() {
    "$@" --summary --format json -- /usr/bin/dd if=/dev/zero of=/dev/null bs=1M count=1 >records
    holds records '.[0].total.counts.page_faults | . > 50 and . < 2000'
}

# shows_and_profiles PMCTOP: that shell command draws the dashboard, and the functions of a row.
shows_and_profiles() {
    term_start 120 40 "TERM=xterm $1 -d 0.2 -- dd if=/dev/zero of=/dev/null bs=1"
    await screen_has ' dd if=/dev/zero'
    term send-keys j 5
    await screen_has __libc_start
    term send-keys q
    await eval '! term has-session 2>/dev/null'
}

@test "what the tarball installs shows the dashboard and a profile" {
    needs perf
    unpack
    (cd source && ./configure -q --prefix="$PWD/../prefix" CFLAGS=-O0 && make -s -j"$(nproc)" install)
    rm -r source
    shows_and_profiles prefix/bin/pmctop
    grep -q -x "$(prefix/bin/pmctop -V)" prefix/share/doc/pmctop/NEWS
}

@test "the tarball builds without autotools, libbpf, libmicrohttpd and elfutils, passes make check, and runs by itself" {
    unpack
    mkdir broken
    for tool in aclocal{,-1.16,-1.17} automake{,-1.16,-1.17} autoconf autoheader autoreconf; do
        ln -s /bin/false "broken/$tool"
    done
    # A new column takes one file, and no test of make check minds it.
    printf '[formula doubled]\nvalue = 2 * page_faults\nhelp = Twice the faults\n' >>source/data/builtin.ini
    chmod -R a-w source
    mkdir built
    (cd built && PATH=$PWD/../broken:$PATH && ../source/configure -q --enable-strict --without-libbpf \
        --without-libmicrohttpd --without-elfutils --prefix="$PWD/../prefix" CFLAGS=-O0 &&
        make -s -j"$(nproc)" check && make -s install && make -s distclean)
    [[ -z $(find built -type f | tee /dev/stderr) ]]
    chmod -R u+w source
    rm -r source
    counts prefix/bin/pmctop --columns +doubled
    holds records '.[0].total | .metrics.doubled == 2 * .counts.page_faults'
    grep -q doubled prefix/share/man/man1/pmctop.1
    run -1 prefix/bin/pmctop serve --listen 0
    [[ $output == *'built without libmicrohttpd'* ]]
    [[ -z $(find prefix -name pmctop-unwinder) ]]
}

# Has a build use PAPI 7.1 or later, where that can be had.
newer_papi() {
    papi=$TOP/build/papi
    [[ -e $papi/include/papi.h ]] || micromamba create -q -y -p "$papi" -c conda-forge 'papi>=7.1' || return
    export CPPFLAGS="-isystem $papi/include" LDFLAGS="-L$papi/lib -Wl,-rpath,$papi/lib"
}

@test "a clone builds with clang without a warning, and runs by itself" {
    [[ -e $TOP/.git ]] || skip "this is no clone"
    git clone -q "file://$TOP" source
    (
        newer_papi || true
        cd source && autoreconf -i && ./configure -q --enable-strict --without-libiberty CC=clang CFLAGS=-O0 &&
            make -s -j"$(nproc)" pmctop pmctop-unwinder
    )
    mv source/pmctop source/pmctop-unwinder "$BATS_FILE_TMPDIR"
    rm -rf source
    counts "$BATS_FILE_TMPDIR/pmctop" -e PAPI_TOT_INS
    ! has perf || shows_and_profiles "$BATS_FILE_TMPDIR/pmctop"
}

@test "that build is against PAPI 7.1 or later" {
    [[ -e $TOP/.git ]] || skip "this is no clone"
    [[ -e $TOP/build/papi/include/papi.h ]] || skip "Debian's PAPI is older, and micromamba did not get conda-forge's"
    "$BATS_FILE_TMPDIR/pmctop" doctor --format json | jq -e '.environment.papi | split(".") | map(tonumber) >= [7, 1]'
}

IN_ROOT=(unshare -m sh -ec 'mount -t proc proc root/proc; mount --rbind /sys root/sys; exec chroot root "$@"' -)

in_root() {
    "${IN_ROOT[@]}" "$@"
}

files_in_root() {
    find root -xdev -path root/var/cache/apt -prune -o -iname '*pmctop*' -print
}

@test "the Debian package passes lintian, and in a bare system installs, counts and is removed cleanly" {
    needs_namespaces
    # shellcheck source=/dev/null
    release=$(. /etc/os-release && [[ $ID == debian ]] && echo "$VERSION_CODENAME") || skip "this is not Debian"
    mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $release" 'Label: Debian' | head -n 1)
    bare=$TOP/build/$release.tar
    if [[ ! -e $bare ]]; then
        unshare -m debootstrap --variant=minbase "$release" root ${mirror:+"$mirror"} >debootstrap.log ||
            { tail debootstrap.log; false; }
        tar -c -f "$bare.new" root
        mv "$bare.new" "$bare"
    else
        tar -x -f "$bare"
        in_root apt-get update -qq
    fi
    unpack
    (cd source && DEB_BUILD_OPTIONS="nocheck noopt parallel=$(nproc)" dpkg-buildpackage -b --no-sign >../build.log 2>&1) ||
        { tail -n 30 build.log; false; }
    lintian --allow-root --fail-on error pmctop_*.changes

    cp pmctop_*.deb root/tmp/package.deb
    in_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends /tmp/package.deb
    counts in_root pmctop
    in_root sh -ec 'pmctop record /tmp/file -n 3 -d 0.1; pmctop report /tmp/file' | grep 'Largest consumers'
    in_root pmctop --format folded --frequency 999 -- dd if=/dev/zero of=/dev/null count=500000 | grep -F ';__libc_start_main;'
    shows_and_profiles "${IN_ROOT[*]@Q} pmctop"
    [[ $(in_root pmctop -V) == "pmctop $(dpkg-deb -f pmctop_*.deb Version)" ]]
    [[ -e root/lib/systemd/system/pmctop-exporter.service.d/paranoid.conf && -z $(find root/etc -name 'pmctop*') ]]
    in_root apt-get purge -y -qq pmctop
    [[ -z $(files_in_root | tee /dev/stderr) ]]
}
