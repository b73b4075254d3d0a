#!/usr/bin/env bats
# pmctop doctor --verify: without a PMU, and on the simulated PMU of tests/sim.
# shellcheck disable=SC2016,SC2154

load helpers

export BUILD
SIM=$TESTS/sim/run

# Some have the watchdog or a busy SMT sibling, so that no family needs a second run.
MACHINES=('skylake --sibling 0.8 --watchdog' skylake-server ice-lake 'sapphire-rapids --sibling 0.8' granite-rapids
    alder-lake meteor-lake lunar-lake arrow-lake sierra-forest zen2 zen3 'zen4 --sibling 0.8 --watchdog' zen5
    neoverse-n1 neoverse-n2-r0p0 neoverse-n2 'neoverse-v1 --watchdog' neoverse-v2)

# verify_on FILE FAMILY [OPTION...]
verify_on() {
    "$SIM" "${@:2}" pmctop doctor --verify --engine perf --format json >"$1"
}

# columns_are FILE VERDICT NAMES: exactly these columns have that verdict, in the last run.
columns_are() {
    local names
    names=$(jq -r --arg verdict "$2" '.runs[-1].columns | map_values(select(.verdict == $verdict)) | keys | join(" ")' "$1")
    [[ $names == "$3" ]] || { echo "in $1 these are $2: $names"; return 1; }
}

# Only a column that the CPU lacks, or that no load can raise, may be left unchecked.
passes_on() {
    local machine
    for machine; do
        # shellcheck disable=SC2086
        verify_on "${machine%% *}" $machine || {
            jq -c '.runs[].columns | map_values(.checks[] | select(.verdict == "wrong"))' "${machine%% *}"
            echo "on $machine"
            return 1
        }
        holds "${machine%% *}" '.[0] | .verdict == "passed" and all(.runs[];
            ([.columns[] | select(.verdict == "passed")] | length >= 23) and
            all(.columns[].checks[]; .verdict == "passed" or .got == null))'
        holds "${machine%% *}" '.[0] | .unchecked as $all | all(.runs[].columns | to_entries[];
            .value.verdict == "passed" or $all[.key] or .value.reason == "this kind of core cannot count it")'
    done
}

@test "without a PMU, --verify says so and passes nothing; with --strict it fails" {
    needs_no_pmu
    run -0 pmctop doctor --verify
    [[ ${lines[-1]} == 'Nothing was checked: this machine has no PMU.'* && $output != *' ok '* ]]
    run -1 pmctop doctor --verify --strict --format json -o verified
    holds verified '.[0] | .verdict == "unchecked" and .runs == [] and (.unchecked | has("ipc") and has("bottleneck"))'
    holds verified '.[0].unchecked | has("cpu_percent") or has("page_faults") | not'
    run -2 pmctop doctor --engine perf
}

@test "each family passes, on each of its kinds of core" {
    needs perf
    spawn passes_on "${MACHINES[@]:0:8}"
    passes_on "${MACHINES[@]:8}"
    reap "$pid"
    columns_are sapphire-rapids unchecked node_load_misses
    holds sapphire-rapids '.[0].unchecked == {node_load_misses: "no load is sure to raise it"}'
    holds alder-lake '[.[0].runs[] | [.pmu, .columns.memory_bound_percent.verdict, .columns.bottleneck.verdict]] ==
        [["cpu_core", "passed", "passed"], ["cpu_atom", "unchecked", "passed"]]'
}

@test "one wrong event fails the columns that use it, and no others" {
    needs perf
    run -1 verify_on dead zen4 --wrong llc_misses=0
    columns_are dead wrong 'llc_misses llc_mpki'
    # The first level of the TLB in place of page walks, as the kernel's generic event has it.
    run -1 verify_on level neoverse-v2 --wrong dtlb_walks=l1_dtlb_misses
    columns_are level wrong 'dtlb_load_misses dtlb_mpki'
    # Only the E-cores have this code.
    run -1 verify_on small alder-lake --wrong 73/00=retiring_slots
    holds small '[.[0].runs[].columns.bad_speculation_percent.verdict] == ["passed", "wrong"]'
}

@test "the text gives expected and got, the counters for a bug report, and the user's own formulas" {
    needs perf
    printf '[formula branch_mpki]\nvalue = 100 * branch_misses / instructions\n' >mine.ini
    run -1 "$SIM" zen3 pmctop doctor --verify --config mine.ini -o text
    [[ $output == *'a column is wrong'* ]]
    grep -E '^  WRONG branch_mpki +random +40 to 65 +5\.00$' text
    grep -E '^  ok +branch_misses +random +40 to 65 +50\.0$' text
    grep -E '^ +node_load_misses +l2 ' text
    grep -x '  every column, with bpf:' text
    sed '1,/^For a bug report/d' text >report
    grep -F 'WRONG branch_mpki on verify-random: expected 40 to 65, got 5.00' report
    grep -E 'branch_misses = [0-9]+, from .*config=0x' report
    grep -F '[formula branch_mpki]' report
}
