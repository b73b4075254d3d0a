#!/usr/bin/env bats
# The table of CPUs: --cpu-model, sections of the user's own, and the topdown screen in each output.
# shellcheck disable=SC2016,SC2154

load helpers
# shellcheck source=tests/system/dashboard.bash
. "$TESTS/system/dashboard.bash"

plan() {
    pmctop --plan --format json --cpu-model "$@" >plan
}

# as FAMILY COMMAND...: runs a command on the simulated PMU.
as() {
    BUILD=$BUILD "$TESTS/sim/run" "$@"
}

start_loads() {
    spawn load name td-memory ready first forever [ spin 10 sleep 30 ]
    pids=$pid
    spawn load name td-branchy ready second forever [ spin 5 sleep 35 ]
    pids+=,$pid
    await test -e first -a -e second
}

@test "the manual's table is current, and has a code or a reason for every column on every CPU" {
    python3 -B "$TESTS/../scripts/cpu_tables.py" "$BUILD/pmctop" | diff "$TESTS/../doc/cpus.md" -
}

@test "the formulas of --plan use only its counters and each other, and give the published shares" {
    plan GenuineIntel-6-5E -S topdown
    python3 - <<'END'
import json, re
plan = json.load(open("plan"))
counts = {"0x0": 5364230382, "0x19c": 2928793077, "0x10e": 14613100390, "0x2c2": 10194062626, "0x10d": 608066701}
values = {counter["name"]: counts[counter["config"]] for counter in plan["counters"] if counter["group"]}
def value(name):
    if name in values:
        return values[name]
    return eval(re.sub("[a-z_]{4,}", lambda word: str(value(word[0])), plan["formulas"][name]))
for name, share in ("frontend_bound", 14), ("bad_speculation", 32), ("backend_bound", 7), ("retiring", 48):
    assert abs(value(name + "_percent") - share) < 1, name
END
    jq -e '.not_counted == {memory_bound_slots: "this CPU does not count the slots that wait for memory"}' plan
    plan GenuineIntel-6-8F -e frontend_bound_slots:u,frontend_bound_slots:k
    jq -e '[.counters[] | select(.group).name] | unique | length == 4' plan
}

@test "a model that the table lacks gets the architectural events, and a line that says so" {
    run -0 pmctop --plan --cpu-model GenuineIntel-6-FF
    [[ ${lines[0]} == *"not in pmctop's table"*architectural* && $output == *cache_misses* && $output != *"Not counted"* ]]
    run -0 --separate-stderr pmctop events --cpu-model AuthenticAMD-27-1 --format json branch_misses
    [[ $stderr == *architectural* && $output == *'"available":true'* ]]
    run -0 --separate-stderr as future-intel pmctop -b -S topdown -n 1 -d 10ms -p $$
    [[ $stderr == *"this CPU is not in pmctop's table"* && $output == *IPC*BR/ki* && $stderr != *stalled* ]]
    as future-intel pmctop doctor --format json | jq -e '.findings.events | .note and (.text | test("architectural"))'
}

@test "where a hypervisor filters the table's events, doctor says so, and a rare event is unknown, not 0" {
    start_loads
    as sapphire-rapids --allow cycles,instructions pmctop -S tlb --format json -n 1 -d 0.2 -p "$pids" >records
    holds records '.[0] | .total.metrics.ipc > 0 and .total.metrics.itlb_mpki == null and (.events.itlb_load_misses.reason | test("hypervisor"))'
    as sapphire-rapids --hypervisor pmctop -S tlb --format json -n 1 -d 0.2 -p "$pids" >records
    holds records '.[0].total.metrics.itlb_mpki > 0'
    as sapphire-rapids --allow cycles,instructions pmctop doctor | grep -E 'note +events +The hypervisor filters'
    as sapphire-rapids pmctop doctor | grep -E 'ok +events .*Sapphire'
}

@test "--cpu-model refuses what it cannot answer" {
    run -2 pmctop --cpu-model GenuineIntel-6-8F -n 1
    [[ $output == *"needs --plan"* ]]
    run -2 pmctop --plan --cpu-model "Xeon Gold"
    [[ $output == *"not the id of a CPU, such as"* ]]
    run -2 pmctop --plan --cpu-model CentaurHauls-6-F
    [[ $output == *"neither the CPU CentaurHauls-6-F nor its vendor"* ]]
    printf '[event unused]\nuse = cpu/event=2/\n' >own.ini
    run -0 pmctop --plan --cpu-model GenuineIntel-6-8F -e cpu/event=1/ --config own.ini
    [[ $output == *"Not counted: cpu_event_1, since --cpu-model knows only raw codes"* ]]
}

write_section() {
    sed -n '/^```ini/,/^```/ {/```/!p}' "$TESTS/../doc/cpus.md" | sed s/r0864/r0964/ >own.ini
}

@test "a configuration adds a CPU, and changes a built-in one; its [event] still comes first" {
    write_section
    plan AuthenticAMD-26-50 -S cache --config own.ini
    jq -e '.cpu.in_table and (.counters[] | select(.name == "l2_misses").config == "0x964") and .not_counted == {}' plan
    printf '[cpu zen3]\nevent.backend_stalls = stalls / 2\ncounter.stalls = r1234\n[event llc_misses]\nuse = r99\n' >own.ini
    plan AuthenticAMD-25-1 --columns backend_percent,llc_mpki --config own.ini
    jq -e '.formulas.backend_stalls == "stalls / 2" and ([.counters[] | select(.type == 4).config] | sort) == ["0x1234", "0x99"]' plan
    printf '[cpu sapphire_rapids]\nevent.retiring_slots.missing = it is broken\n' >own.ini
    plan GenuineIntel-6-8F -S topdown --config own.ini
    jq -e '.not_counted == {retiring_slots: "it is broken", bad_speculation_slots: "it is broken"}' plan
}

@test "a mistake in a [cpu] section gets its file and line, also on another CPU" {
    fault() {
        write_section
        sed -i "$1" own.ini
        run -2 pmctop --config own.ini -n 1 -d 10ms -p $$
        echo "$output"
        [[ $output == "pmctop: own.ini"$2 ]]
    }
    fault s/zen5/zen9/ ":2: there is no ?cpu zen9?"
    fault s/zen5/zen6/ ":2: *circle*"
    fault s/r0964/0x964/ ":4: a counter is a code such as*"
    fault 's/r0964/& on/' ":4: a counter is a code such as*"
    fault '5s/loads/laods/' ":5: *did you mean l2_misses_of_loads?"
    fault '5s/= .*/= 7/' ":5: the event l2_misses uses no counter"
    fault '5s/$/ \/ interval/' ":5: the event l2_misses is a count, and so cannot use the interval"
    fault '5s/ = .*/.missing =/' ":5: *needs a reason"
    fault '5s/event/evnet/' ":5: *has no key 'evnet.l2_misses'*"
    fault '5p' ":6: event.l2_misses is set already, at own.ini:5"
    fault s/bad_above/bad_abvoe/ ":6: *did you mean bad_above*"
    fault 's/= 10/= ten/' ":6: bad_above needs a number*"
    fault s/formula.l2/formula.l9/ ":6: there is no ?formula l9_mpki?"
    fault '3a counters = 99' ":4: counters is a number from 1 to 31"
    fault '3a fixed = slots' ":4: fixed lists *"
    fault "3a $(printf 'counter.c%d = r1\\n' {1..300})" ":*too many keys: the limit is 192"
}

@test "a configuration from before the topdown screen keeps its own columns of those names" {
    printf '[formula %s]\nvalue = 7\n' bottleneck topdown retiring_slots >own.ini
    pmctop --config own.ini --columns bottleneck,topdown,retiring_slots --format json -n 1 -d 10ms -p $$ >records
    holds records '.[0].rows[0].metrics == {bottleneck: 7, topdown: 7, retiring_slots: 7}'
    pmctop -e bottleneck=page-faults --columns bottleneck --format json -n 1 -d 10ms -p $$ >records
    holds records '.[0].rows[0].metrics | keys == ["bottleneck_per_sec"]'
}

@test "thresholds and help are those of the CPU, also in a replay elsewhere, unless the user sets them" {
    as neoverse-v2 pmctop --list-columns | grep -E '^  mpki +Misses of the L1 data cache'
    printf '[formula mpki]\nhelp = Mine\n' >own.ini
    as neoverse-v2 pmctop --config own.ini --list-columns | grep -E '^  mpki +Mine'
    as neoverse-v2 pmctop record arm.pmc -n 2 -d 10ms -p $$
    term_start 100 200 "pmctop replay arm.pmc"
    await screen_has MPKI
    keys '?'
    await screen_has "Above 50, the task's memory accesses are widely scattered"
}

@test "-e keeps the kernel's generic event where there is one, and a column has the table's" {
    as zen4 pmctop --plan --format json -e L1-dcache-load-misses,llc-misses >plan
    jq -e '[.counters[] | select(.group) | "\(.type) \(.config)"] == ["3 0x10000", "4 0x4843"]' plan
    as zen4 pmctop --plan --format json --columns l1d_mpki >plan
    jq -e '.counters[] | select(.name == "l1_dcache_load_misses").type == 4' plan
    as zen4 pmctop events --format json | jq -e -s 'map(select(.name | test("^(llc|l1_dcache_load)_misses$")) | [.name, .source, .available])
        | sort == [["l1_dcache_load_misses", "generic", true], ["llc_misses", "cpu", true]]'
    as neoverse-v2 pmctop --plan --format json -e dTLB-load-misses,branch-misses >plan
    jq -e '[.counters[] | select(.group).config] == ["0x34", "0x22"]' plan
}

@test "topdown is in text, CSV, a recording, its report, over --host and in the exporter" {
    start_loads
    as sapphire-rapids pmctop record td.pmc -b -S topdown -s bottleneck -n 2 -d 0.3 -p "$pids" >live
    grep -E ' F?M{12,}B+R? +memory .* td-memory' live
    grep -E ' F+S{8,}M?B+R+ +speculation .* td-branchy' live
    pmctop replay td.pmc -S topdown -s bottleneck -r --format csv --summary >table.csv
    csv_to_json table.csv | jq -e -s 'map(.bottleneck) == ["speculation", "memory"]'
    pmctop replay td.pmc -S topdown -g command -s topdown -F td-memory --format json >records
    holds records 'all(.rows[0].metrics | .bottleneck == "memory" and .memory_bound_percent > 60)'
    pmctop replay td.pmc -S topdown -F 'bottleneck:spec|front' --format json >records
    holds records 'all([.rows[].command] == ["td-branchy"])'
    pmctop report td.pmc -S topdown | grep -E ' memory +td-memory'

    mkdir bin
    printf '#!/bin/sh\nshift 3; BUILD=%s exec %s/sim/run $FAMILY sh -c "$1"\n' "$BUILD" "$TESTS" >bin/ssh
    chmod +x bin/ssh
    FAMILY=zen5 PATH=$PWD/bin:$PATH pmctop --host box -b -S topdown -n 1 -d 0.3 -p "$pids" | grep -E 'memory .* td-memory'
    FAMILY=zen3 PATH=$PWD/bin:$PATH pmctop --host box -b -S topdown -n 1 -d 0.3 -p "$pids" | grep FRONT%

    spawn env BUILD="$BUILD" "$TESTS/sim/run" zen5 pmctop serve --listen 0 -S topdown -d 0.1 -p "$pids" 2>messages
    await_exporter
    await has_reached 'pmctop_events_total{event="memory_bound_slots",command="td-memory"}' 100000000
}

@test "a CPU without slot events shows stalled cycles, and never calls them top-down" {
    start_loads
    run -0 --separate-stderr as neoverse-n1 pmctop -b -S topdown -n 1 -d 0.3 -p "$pids"
    [[ $output == *FRONT%*BACK%* && $output != *TOP-DOWN* && $output != *BE%* && $stderr == *"shows stalled cycles"* ]]
    as neoverse-n1 pmctop record td.pmc -S topdown -n 1 -d 0.3 -p "$pids"
    pmctop replay td.pmc -S topdown --format json -F td-memory >records
    holds records '.[0].rows[0].metrics | .backend_percent > 50 and .backend_bound_percent == null and .bottleneck == null'
}

@test "the dashboard has a bar that needs no colour, and an open row says what limits it" {
    start_loads
    term_start 80 24 "NO_COLOR=1 BUILD=$BUILD $TESTS/sim/run sapphire-rapids pmctop -d 0.2 -p $pids"
    await screen_has td-memory
    keys Tab
    await table_has 'M{6,}B*R? +memory +td-memory'
    await table_has 'F+S{4,}M?B*R+ +speculation +td-branchy'
    keys / td-memory Enter Enter
    await screen_has 'Memory limits it: 8[0-9]% of its slots'
    screen_has 'cache and tlb screens'
    screen_has 'FE% .*SPEC% .*BE% .*RET% '
}
