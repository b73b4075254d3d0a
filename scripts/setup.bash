# shellcheck shell=bash
# What scripts/run and scripts/test share: installing packages, and building.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# shellcheck disable=SC2034
BUILD_PACKAGES=(gcc libc6-dev make autoconf automake pkg-config
    libncurses-dev libnl-3-dev libpapi-dev libpfm4-dev libinih-dev libjansson-dev libzstd-dev zlib1g-dev
    libcap-dev libmicrohttpd-dev libbpf-dev clang bpftool libdw-dev libelf-dev liblzma-dev libseccomp-dev
    libiberty-dev)

say() {
    echo "${0##*/}: $*" >&2
}

# Installs those of the given Debian packages that are missing. This is the only use of sudo.
install_packages() {
    local package missing=() sudo=()
    if ! command -v apt-get >/dev/null; then
        say "without apt, nothing is installed. This needs your system's equivalents of: $*"
        return
    fi
    for package; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    say "installing with apt-get: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || { say "there is no sudo; install them as root"; return 1; }
        sudo=(sudo)
    fi
    "${sudo[@]}" apt-get update -qq >&2 || say "some package lists did not load; going on"
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" </dev/null >&2 || return
    # Debian starts the servers that it installs, on every address. The tests start their own.
    for package in "${missing[@]}"; do
        [[ -d /run/systemd/system && $package =~ ^(openssh-server|postgresql|prometheus)$ ]] || continue
        say "turning off the service that came with $package"
        "${sudo[@]}" systemctl disable --now "${package/openssh-server/ssh}" >&2
    done
}

# Once configure exists, make keeps it up to date.
generate_configure() {
    [[ -x $TOP/configure && -e $TOP/Makefile.in ]] || (cd "$TOP" && autoreconf -i >&2)
}

# configure_build NAME [CONFIGURE OPTION...] sets up build/NAME, unless it has these options.
configure_build() {
    local folder=$TOP/build/$1
    shift
    generate_configure
    if [[ -e $TOP/config.status ]]; then
        say "$TOP is configured in place, which rules out a second build; run 'make distclean' there"
        return 1
    fi
    [[ -e $folder/Makefile && -e $folder/options && $(<"$folder/options") == "$*" ]] && return
    rm -rf "$folder"
    mkdir -p "$folder"
    (cd "$folder" && "$TOP/configure" -q "$@" >&2) && echo "$*" >"$folder/options"
}
