#!/usr/bin/env bats
# scripts/check-cpus.py compares the table of CPUs with the vendors' files, and must be able to fail.

load helpers

INTEL=perfmon/SKL/core.json
AMD=linux/tools/perf/pmu-events/arch/x86
PERFSPECT=PerfSpect/cmd/metrics/resources/legacy
ARM=telemetry-solution/data/pmu/cpu/neoverse/v1.json

# check_cpus FOLDER OPTION...
check_cpus() {
    "$TESTS/../scripts/check-cpus.py" "$1"/{perfmon,telemetry-solution,PerfSpect,linux} "${@:2}"
}

put() {
    mkdir -p "$(dirname "$1")"
    cat >"$1"
}

# Made-up files in the vendors' formats, and a table that agrees with them.
write_files() {
    put perfmon/mapfile.csv <<'END'
Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name
GenuineIntel-6-1-[01],V1,/SKL/core.json,hybridcore,,,Core
GenuineIntel-6-1-[01],V1,/SKL/metrics.json,metrics,,,Core
GenuineIntel-6-1-[01],V1,/SKL/atom.json,hybridcore,,,Atom
END
    put $INTEL <<'END'
{"Events": [
 {"EventName": "A.B", "EventCode": "0x11", "UMask": "0x22", "CounterMask": "3", "Invert": "0",
  "EdgeDetect": "0", "MSRIndex": "0x00", "Deprecated": "0", "Counter": "0,1"},
 {"EventName": "C", "EventCode": "0x33", "UMask": "0x00", "Counter": "0,1", "CounterHTOff": "0,1,2"}]}
END
    put perfmon/SKL/atom.json <<<'{"Events": [{"EventName": "D", "EventCode": "0x44", "Counter": "0"}]}'
    put perfmon/SKL/metrics.json <<'END'
{"Metrics": [
 {"MetricName": "Frontend_Bound", "Formula": "a / (2 if smt_on else 4)", "Events": [{"Alias": "a", "Name": "A.B"}]},
 {"MetricName": "Retiring", "Formula": "a / 4", "Events": [{"Alias": "a", "Name": "C"}]}]}
END
    printf '%s\n' Family-model,Version,Filename,EventType 'AuthenticAMD-25-1[[:xdigit:]],v1,amdzen4,core' |
        put $AMD/mapfile.csv
    put $AMD/amdzen4/core.json <<'END'
[{"EventName": "fill.near", "EventCode": "0x55", "UMask": "0x01"},
 {"EventName": "fill.far", "EventCode": "0x55", "UMask": "0x04"},
 {"EventName": "ops", "EventCode": "0x01"}]
END
    put $PERFSPECT/events/x86_64/AuthenticAMD/genoa.txt <<<"cpu/event=0x166,umask=0x2,name='ops1'/,"
    jq -n '["Frontend Bound", "Bad Speculation", "Backend Bound", "Backend Bound - Memory", "Retiring"] |
        to_entries | map({name: "Pipeline Utilization - \(.value) (%)", expression: "\(.key + 1) * [ops1]"})' |
        put $PERFSPECT/metrics/x86_64/AuthenticAMD/genoa.json
    put $ARM <<'END'
{"product_configuration": {"product_name": "Neoverse V1", "implementer": "0x41", "part_num": "0x123",
  "major_revision": "0", "minor_revision": "0"},
 "events": {"OPS": {"code": "0x0077"}},
 "metrics": {"retiring": {"formula": "OPS / CPU_CYCLES"}, "backend_bound": {"formula": "1 - OPS / CPU_CYCLES"}}}
END
    put cpus.ini <<'END'
[cpu large_smt]
like = large
match = GenuineIntel-6-1
pmu = cpu_core
smt = yes
counters = 2
[cpu large]
match = GenuineIntel-6-1
pmu = cpu_core
counters = 3
counter.A.B = r3002211 on 0-1 rare
counter.C = r0033
event.frontend_bound_slots = A.B
event.retiring_slots = C
[cpu small]
match = GenuineIntel-6-1
pmu = cpu_atom
counters = 1
counter.D = r0044
event.l2_misses = D
[cpu zen]
title = Zen 4
match = AuthenticAMD-25-1?
counter.fill.near.far = r0555
counter.ops = r100000266
event.llc_misses = fill.near.far
event.frontend_bound_slots = ops
event.bad_speculation_slots = 2 * ops
event.backend_bound_slots = 3 * ops
event.memory_bound_slots = 4 * ops
event.retiring_slots =
    frontend_bound_slots + memory_bound_slots
[cpu neoverse]
title = Neoverse V1
match = 0x41?f123?
counter.OPS = r0077
event.retiring_slots = OPS
event.backend_bound_slots = cycles - OPS
END
}

# finds FILE SED_SCRIPT TEXT: with that change to the file, the script fails and prints the text.
finds() {
    sed -i.right "$2" "$1"
    run -1 check_cpus . --table cpus.ini
    mv "$1.right" "$1"
    [[ $output == *"$3"* ]] || { echo "$2 gave: $output" && false; }
}

@test "check-cpus finds no difference where there is none, and says how much it compared" {
    write_files
    run -0 check_cpus . --table cpus.ini
    [[ $output == "Compared 6 counters 69 times, and the top-down formulas of 3 sections. Differences: 0" ]]
    run -2 check_cpus nowhere
    [[ $output == *nowhere/perfmon/mapfile.csv* ]]
}

@test "check-cpus finds each kind of difference from Intel's files" {
    write_files
    finds $INTEL 's/0x11/0x12/' "[cpu large_smt] A.B is r3002211, and the vendor has r3002212: GenuineIntel-6-1-0, GenuineIntel-6-1-1"
    finds $INTEL 's/0x22/0x23/; s/"3"/"4"/; s/\(Invert\|Detect\)": "0/\1": "1/' "the vendor has r4842311"
    finds $INTEL 's/Index": "0x00/Index": "0x1a6,0x1a7/' "A.B has MSRIndex set"
    finds $INTEL 's/Deprecated": "0/Deprecated": "1/' "A.B has Deprecated set"
    finds $INTEL 's/"A.B"/"A.E"/' "A.B is not in the vendor's file"
    finds perfmon/SKL/atom.json 's/0x44/0x45/' "[cpu small] D is r0044, and the vendor has r0045"
    finds cpus.ini 's/ on 0-1//' "[cpu large] A.B is on [0, 1, 2], and the vendor has [0, 1]"
    finds cpus.ini 's/counters = 2/counters = 3/' "[cpu large_smt] has 3 counters, and the vendor has 2"
    finds cpus.ini 's/slots = C/slots = 2 * C/' "[cpu large] has top-down formulas that differ"
}

@test "check-cpus finds each kind of difference from the files for AMD and Arm" {
    write_files
    finds $AMD/amdzen4/core.json 's/0x04/0x08/' "fill.near.far is r0555, and the vendor has r0955"
    finds $PERFSPECT/events/x86_64/AuthenticAMD/genoa.txt 's/0x166/0x66/' "ops is r100000266, and the vendor has r0266"
    finds cpus.ini 's/3 \* ops/5 * ops/' "[cpu zen] has top-down formulas that differ"
    finds cpus.ini 's/Zen 4/Zen 3/' "[cpu zen] matches a Zen 4"
    finds $ARM 's/0x0077/0x0078/' "OPS is r0077, and the vendor has r0078"
    finds $ARM 's/1 - OPS/2 - OPS/' "[cpu neoverse] has top-down formulas that differ"
    finds $ARM 's/0x123/0x124/' "[cpu neoverse] match was compared with nothing"
}

@test "check-cpus finds what the table leaves out, and what it could not compare" {
    write_files
    finds cpus.ini 's/cpu_atom/cpu_lowpower/' "no section matches the PMU cpu_atom: GenuineIntel-6-1-0"
    finds cpus.ini 's/GenuineIntel-6-1/GenuineIntel-6-[12]/' "[cpu large] matches a model without a file: GenuineIntel-6-2"
    finds cpus.ini '/^event.l2_misses/d' "[cpu small] counter.D was compared with nothing"
}

@test "the table of CPUs agrees with the vendors' files" {
    [[ -d ${VENDOR_FILES:-} ]] || skip "VENDOR_FILES names no folder with perfmon, telemetry-solution, PerfSpect and linux"
    check_cpus "$VENDOR_FILES"
}
