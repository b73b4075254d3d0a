# shellcheck shell=sh
# `pmctop doctor --verify` on the emulated PMU. verify.bats judges the files.

scenario_verify() { # bpf papi perf
    pmctop doctor --verify --strict --engine "$ENGINE" --format json >verified
}
