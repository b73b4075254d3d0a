#!/usr/bin/env bats
# Spellings of events, event files, the planner's output, and `pmctop events`.
# shellcheck disable=SC2016,SC2154

load helpers

FILE=$TESTS/system/events.json

file_events() {
    pmctop events --format json --events-db "$1" | jq -c 'select(.source == "file") | [.name, .type, .config, .config1]'
}

@test "events lists names with descriptions, and marks those that really open" {
    pmctop events --format json >all
    holds all 'all(.[]; has("name") and has("source") and has("description") and has("type") and has("config1"))'
    holds all '.[] | select(.name == "page_faults") | .available and .type == 1 and .config == "0x2"'
    for name in cycles branch_misses llc_misses; do
        counted=$(pmctop --format json -n 1 -d 10ms -p $$ -e $name 2>/dev/null | jq ".events.$name | has(\"reason\") | not")
        holds all ".[] | select(.name == \"$name\") | .available == $counted"
    done
    [[ $(pmctop events 'M*_FAULTS' | awk '$2 == "generic" {print $1, $3}' | xargs) == "yes minor_faults yes major_faults" ]]
    pmctop events 'another CPU' | grep -q cpu_migrations
    run -2 pmctop events page-fualts
    [[ $output == *"did you mean page_faults"* ]]
}

@test "levels, raw codes and PMU terms count on every engine that has counters" {
    needs_engines bpf perf
    for engine in $engines; do
        pmctop --engine "$engine" --format json -o records --summary --columns pid \
            -e 'page-faults,page-faults:u,page-faults:k,software/config=2,name=again/,task-clock:u,cs:u' -- load faults 5000
        holds records '.[0].total.counts | (.page_faults_u | near(5100; 3)) and (.page_faults_k // 0) < 100 and .page_faults == .again'
        holds records '.[0].total | marked("task_clock_u"; "unsupported") and .counts.cs_u == null'
    done
}

# Prints the type, config and config1 that perf gives an event.
perf_encoding() {
    perf stat -vv -e "$1" true 2>&1 | sed -n '/^perf_event_attr:/,/^--/p' | sed '/^--/q' | awk '
        $1 == "type" {type = $2} $1 == "config" {config = $2} /config1/ {extra = $NF}
        END {print type + 0, config ? config : "0x0", extra ? extra : "0x0"}'
}

compare_with_perf() {
    for spec; do
        ours=$(pmctop events --format json "$spec" | jq -r '"\(.type) \(.config) \(.config1)"' | head -n 1)
        echo "$spec: $ours; perf: $(perf_encoding "$spec")"
        [[ $ours == "$(perf_encoding "$spec")" ]]
    done
}

@test "a time cannot be split by level, and that is the reason given" {
    pmctop --format json -n 1 -d 10ms -p $$ -e wait_time:u,task-clock:k >records
    holds records '.[0].events | [.wait_time_u, .task_clock_k] | all(.reason == "the kernel does not split a time by level")'
}

@test "pmu/term=value/ forms agree with perf stat -vv" {
    needs_namespaces
    command -v perf >/dev/null || skip "perf is not installed"
    # Both read this made-up PMU. It has the formats of Intel's cores, and AMD's event code in two parts.
    mkdir -p devices/cpu/{format,events}
    echo 4 >devices/cpu/type
    for format in event=config:0-7,32-35 umask=config:8-15 edge=config:18 any=config:21 inv=config:23 \
        cmask=config:24-31 offcore_rsp=config1:0-63 ldlat=config1:0-15; do
        echo "${format#*=}" >"devices/cpu/format/${format%=*}"
    done
    echo event=0xcd,umask=0x1,ldlat=3 >devices/cpu/events/mem-loads
    export -f compare_with_perf perf_encoding
    unshare -m bash -ec 'mount --bind devices /sys/bus/event_source/devices; compare_with_perf "$@"' - \
        cpu/event=0xd1,umask=0x20/ cpu/event=0x1c2,edge,inv=1,cmask=16,any/ cpu/mem-loads/ \
        cpu/event=0xb7,umask=1,offcore_rsp=0x3f803c0001/ cpu/config=0x1a8,config1=7/ cpu/r1a8/ r01c2 \
        L1-dcache-load-misses dTLB-store-misses
    [[ ! -e /sys/bus/event_source/devices/msr/events/tsc ]] || compare_with_perf msr/tsc/ msr/event=0/
}

# Prints the exclude flags that perf gives an event.
perf_exclusions() {
    perf stat -vv -e "$1" true 2>&1 | sed -n '/^perf_event_attr:/,/^--/p' | sed '/^--/q' |
        awk '$1 ~ /^exclude_(user|kernel|host|guest)$/ {print $1}' | sort | xargs
}

our_exclusions() {
    pmctop events --format json "$1" | jq -r 'to_entries[] | select(.value == true) | .key | select(startswith("exclude_"))' | sort | xargs
}

@test "modifiers agree with perf stat -vv, except that a guest counts unless :H is given" {
    needs_root
    command -v perf >/dev/null || skip "perf is not installed"
    for modifiers in G H GH uG Gk kH Hu ukH Gpp HP uGHp; do
        echo "$modifiers: $(our_exclusions "r3c:$modifiers"); perf: $(perf_exclusions "r3c:$modifiers")"
        [[ $(our_exclusions "r3c:$modifiers") == "$(perf_exclusions "r3c:$modifiers")" ]]
    done
    [[ $(our_exclusions r3c:uG) == "exclude_host exclude_kernel" ]]
    [[ $(our_exclusions r3c:ppp) == "" && $(our_exclusions r3c:u) == exclude_kernel ]]
}

# simulate FAMILY ARGUMENT...: a summary of pmctop on the simulated PMU, in `records`.
simulate() {
    BUILD=$BUILD "$TESTS/sim/run" "$1" pmctop --engine perf --format json -o records --summary "${@:2}"
}

@test "a VM's work counts for its vCPU thread, and :G and :H divide it" {
    simulate zen4 --columns cycles,cycles:G,cycles:H -- load name vcpu spin 100
    holds records '.[0].total.counts | .cycles as $all | (.cycles_g | near($all * 0.95; 1)) and (.cycles_h | near($all * 0.05; 5))'
}

@test "where KVM hands the PMU to its guests, counters leave them out, and pmctop says so" {
    needs_namespaces
    mkdir -p module/kvm_amd/parameters
    echo Y >module/kvm_amd/parameters/enable_mediated_pmu
    export -f simulate
    export BUILD
    unshare -m bash -ec 'mount --bind module /sys/module; simulate "$@"' - \
        zen4 --columns cycles,cycles:G,cycles:H -- load name vcpu spin 100 2>messages
    holds records '.[0].total.counts | .cycles_h as $host | .cycles_g == null and (.cycles | near($host; 1))'
    grep -q 'does not count inside virtual machines' messages
}

@test "on big.LITTLE, Linux 6.1 counts what later kernels do, also beside an event of one kind of core" {
    for family in big-little big-little-6.1; do
        simulate $family --columns ipc,mpki,miss_percent -- load name memory spin 100
        mv records $family
        simulate $family --columns armv8_cortex_a55/event=8/ -- load name memory spin 100
        holds records '.[0].total.counts.armv8_cortex_a55_event_8 > 0'
    done
    holds big-little-6.1 '.[0].total.metrics as $old | $new[0].total.metrics as $new |
        all("ipc", "mpki", "miss_percent"; . as $key | $old[$key] > 0 and ($old[$key] | near($new[$key]; 2)))' --slurpfile new big-little
}

@test "a group is counted together, and one that does not fit ends the run before its command" {
    BUILD=$BUILD "$TESTS/sim/run" zen4 pmctop --plan --format json -e 'r1,r2,r3,r4,{r5,r6,r7}:u' >plan
    holds plan '.[0] | .multiplexed and ([.counters[] | select(.name | endswith("_u")) | .group] | length == 3 and min == max)'
    run ! simulate zen4 -e '{r1,r2,r3,r4,r5,r6,r7}' -- touch ran
    [[ $output == *"needs 7 counters at once"* && ! -e ran ]]
    run -2 pmctop -b -n 1 --columns '{cs,faults}'
    [[ $output == *"only in the list of -e"* ]]
}

# Writes the script `with-tracefs`, which runs a command in a mount namespace that has tracefs.
needs_tracefs() {
    needs_namespaces
    cat >with-tracefs <<'SCRIPT'
#!/bin/bash
exec unshare -m bash -ec 'mountpoint -q /sys/kernel/tracing || mount -t tracefs tracefs /sys/kernel/tracing; exec "$@"' - "$@"
SCRIPT
    chmod +x with-tracefs
    ./with-tracefs test -e /sys/kernel/tracing/events/syscalls/sys_enter_write || skip "this kernel has no tracepoints of system calls"
}

WRITES=(dd if=/dev/zero of=/dev/null bs=1 count=5000 status=none)

@test "tracepoints count exactly on bpf and perf, for a command and for a running process" {
    needs_tracefs
    needs_engines bpf perf
    events='{syscalls:sys_enter_write,w=syscalls:sys-exit-WRITE}:H,syscalls:sys_enter_write:u,sched:sched_switch,sched:sched_switch:u'
    exactly='exact("syscalls_sys_enter_write_h") and (.counts | [.syscalls_sys_enter_write_h, .w, .syscalls_sys_enter_write_u] == [5000, 5000, 5000])'
    for engine in $engines; do
        ./with-tracefs pmctop --engine "$engine" --format json -o records --summary -e "$events" -- \
            load repeat 20 [ sleep 1 ] in-child [ exec "${WRITES[@]}" ]
        holds records ".[0].total | $exactly"
        holds records '.[0].total | .counts.sched_sched_switch >= 20 and .counts.sched_sched_switch == .counts.context_switches'
        holds records '.[0].total | marked("sched_sched_switch_u"; "unsupported")'

        prepare exec "${WRITES[@]}"
        rm records
        spawn ./with-tracefs pmctop --engine "$engine" --format json -o records --summary -e "$events" -p "$target"
        await test -e records
        go
        reap "$pid"
        holds records "rows | $exactly"
    done
}

@test "a tracepoint serves as a column, a sort key and a formula's input, also over --host and in a replay" {
    needs_tracefs
    needs_engines perf
    printf '[formula doubled]\nvalue = 2 * "syscalls:sys_enter_write"\n' >config
    shown=(--config config --columns 'doubled,syscalls:sys_enter_write' --sort syscalls:sys_enter_write --format json --summary)
    ./with-tracefs pmctop record file --engine perf -e '{w=syscalls:sys_enter_write,cs}' -- "${WRITES[@]}"
    without_tracefs pmctop replay file "${shown[@]}" >replayed
    holds replayed '.[0].total | .metrics.doubled == 10000 and .counts.w == 5000'

    # This ssh runs its command here, with the tracefs that the local pmctop lacks.
    mkdir bin
    printf '#!/bin/sh\nfor last; do :; done\numount /sys/kernel\nexec %s sh -c "$last"\n' "$PWD/with-tracefs" >bin/ssh
    chmod +x bin/ssh
    prepare exec "${WRITES[@]}"
    PATH=$PWD/bin:$PATH spawn without_tracefs pmctop --host there --engine perf -p "$target" -o remote -e '{cs,faults}:H' "${shown[@]}"
    await test -e remote
    go
    reap "$pid"
    holds remote '.[0].total | .metrics.doubled == 10000 and .counts.cs_h > 0'
}

@test "events lists every tracepoint without opening one, with perf's encoding, and a typo gets a suggestion" {
    needs_tracefs
    ./with-tracefs pmctop events --format json >all
    holds all "map(select(.source == \"tracefs\" and .available)) | length == $(./with-tracefs wc -l /sys/kernel/tracing/available_events | cut -d ' ' -f 1)"
    if command -v perf >/dev/null; then
        export -f compare_with_perf perf_encoding
        ./with-tracefs bash -ec 'compare_with_perf sched:sched_switch syscalls:sys_enter_write'
    fi
    for option in -e --columns; do
        run -2 ./with-tracefs pmctop -b -n 1 $option sched:sched_swich
        [[ $output == *"did you mean sched:sched_switch?"* ]]
    done
    run -2 ./with-tracefs pmctop -b -n 1 -e ftrace:function
    # No tracepoint has this id, so only a listing that does not open it can call it available.
    fake_tracepoint sched/made_up 999999
    without_tracefs pmctop events --format json 'sched:*' >listed
    holds listed 'map([.name, .available]) == [["sched:made_up", true]]'
    without_tracefs pmctop --format json -n 1 -d 10ms -p $$ -e sched:made_up >records
    holds records '.[0].total | marked("sched_made_up"; "unsupported") and .counts.task_clock != null'
}

# Runs a command with the folder `kernel`, by default an empty one, in place of /sys/kernel.
without_tracefs() {
    mkdir -p kernel
    unshare -m sh -ec 'mount --bind kernel /sys/kernel; exec "$@"' - "$@"
}

# fake_tracepoint SYSTEM/NAME ID
fake_tracepoint() {
    mkdir -p "kernel/tracing/events/$1"
    echo "$2" >"kernel/tracing/events/$1/id"
    echo "${1/\//:}" >>kernel/tracing/available_events
}

@test "without tracefs or permission, a tracepoint is unknown and the message has the fix" {
    needs_namespaces
    chmod 755 .
    cp "$BUILD/pmctop" . # where another user can reach it
    count=(./pmctop --format json -n 1 -d 10ms --name nobody-has-it -e sched:sched_switch)
    without_tracefs "${count[@]}" >records 2>messages
    holds records '.[0].total.counts | has("sched_sched_switch") and .sched_sched_switch == null'
    grep -q 'sudo mount -t tracefs tracefs /sys/kernel/tracing' messages
    without_tracefs pmctop events 2>&1 >/dev/null | grep -q 'sudo mount -t tracefs'
    run -1 without_tracefs "${count[@]}" --strict
    term_start 80 24 "unshare -m sh -c 'mount --bind kernel /sys/kernel; exec pmctop -p $$ -e sched:sched_switch'"
    await screen_has 'Fix: sudo mount -t tracefs tracefs /sys/kernel/tracing'

    fake_tracepoint sched/sched_switch 1
    chmod 700 kernel/tracing
    without_tracefs load user 65534 exec "${count[@]}" 2>&1 >/dev/null | grep -q 'may not read tracefs (fix: run pmctop with sudo)'
    chmod -R a+rX kernel
    if (($(</proc/sys/kernel/perf_event_paranoid) >= 2)); then
        without_tracefs load user 65534 exec "${count[@]}" 2>&1 >/dev/null | grep -q 'would read 0 at user level (fix: '
    fi
}

@test "an event file gives masks, modifiers, extra registers and fixed counters" {
    file_events "$FILE" | diff - <(printf '%s\n' '["TEST.FIXED_CYCLES",4,"0x20003c","0x0"]' \
        '["TEST.FIXED_REFERENCE",4,"0x300","0x0"]' '["TEST.FIXED_TOPDOWN",4,"0x19c","0x0"]' '["TEST.EDGES",4,"0x108404a3","0x0"]' \
        '["TEST.ALSO_ON_TWO",4,"0x148","0x0"]' '["TEST.OFFCORE",4,"0x1b7","0x3f803c0001"]' \
        '["TEST.LATENCY",4,"0x1cd","0x20"]')
}

@test "an event file reads the same in its old shape, and as people save it" {
    file_events "$FILE" >expected
    jq .Events "$FILE" >old.json
    sed 's/$/\r/' "$FILE" >crlf.json
    { printf '\xef\xbb\xbf'; cat "$FILE"; } >bom.json
    iconv -t UTF-16 crlf.json >utf16.json
    iconv -t UTF-16BE "$FILE" >utf16be.json
    iconv -t LATIN1 "$FILE" >latin1.json
    jq -c 'walk(if type == "object" then with_entries(.key |= ascii_downcase) else . end)' "$FILE" >lower.json
    for form in old crlf bom utf16 utf16be latin1 lower; do
        file_events $form.json | diff expected -
    done
}

@test "a bad event file is refused with its cause, and one of 1 GB by its size" {
    sed 's/"0xA3"/"0xA3G"/' "$FILE" >code.json
    head -c 300 "$FILE" >cut.json
    echo '{"Metrics": []}' >other.json
    truncate -s 1G huge.json
    printf '[%.0s' {1..10000} >deep.json
    for pair in "code=TEST.EDGES: its EventCode is '0xA3G'" 'cut=cut.json:6: it is not JSON' 'other=no array of events' \
        'huge=the limit is 16 MiB' 'deep=maximum parsing depth' 'missing=No such file'; do
        run -2 pmctop events --events-db "${pair%%=*}.json"
        echo "$output"
        [[ $output == *"${pair#*=}"* ]]
    done
}

@test "--plan keeps apart the events that need the same counter" {
    needs_no_pmu
    pmctop --plan --format json --events-db "$FILE" -e test.edges,test:offcore,cycles,page-faults >plan
    holds plan '.[0] | (.multiplexed | not) and [.counters[].group] == [1, 1, 1, null]'
    pmctop events --plan --events-db "$FILE" -e test.edges,TEST.ALSO_ON_TWO | grep -q 'The 2 groups take turns'
    pmctop --plan -e cycles | grep -q 'Not counted: cycles, since this machine has no PMU'
}

# Intel's own files are not a part of pmctop. PERFMON names a folder that has these two.
@test "Intel's files load whole, and agree with libpfm4" {
    [[ -e ${PERFMON:-}/skylakex_core.json ]] || skip "PERFMON names no folder with Intel's event files"
    for pair in skx:skylakex glm:goldmont; do
        path=$PERFMON/${pair#*:}_core.json
        LIBPFM_FORCE_PMU=${pair%:*} pmctop events --format json --events-db "$path" >"${pair%:*}"
        holds "${pair%:*}" "[.[] | select(.source == \"file\" and .config)] | length == $(jq '.Events | length' "$path")"
    done
    both='group_by(.name | ascii_upcase | gsub("[:.]"; "_")) | map(select(map(.source) | sort == ["file", "libpfm4"]))'
    different='map(select(map([.config, .config1]) | .[0] != .[1]) | .[] | select(.source == "file") | .name)'
    # libpfm4 has the mask 1 for both, where Intel has 2, and for TOTAL_CYCLES the threshold 10 for 16.
    holds skx "$both | length > 250 and $different == [\"UOPS_RETIRED.STALL_CYCLES\", \"UOPS_RETIRED.TOTAL_CYCLES\"]"
    # For CORE, libpfm4 keeps the fixed counter's code. For the other two it lacks the event code 0x3c.
    holds glm "$both | length > 75 and $different == [\"CPU_CLK_UNHALTED.CORE\", \"CPU_CLK_UNHALTED.CORE_P\", \"CPU_CLK_UNHALTED.REF\"]"

    # Those with an extra register have other names in libpfm4. It fills in a supplier or snoop
    # results where a name has none, so such pairs are not the same event.
    while read -r pmu ours theirs; do
        encoding=$(LIBPFM_FORCE_PMU=$pmu pmctop events --format json "$theirs" | jq -c '[.config, .config1]')
        holds "$pmu" ".[] | select(.name == \"$ours\") | [.config, .config1] == $encoding"
    done <<'PAIRS'
skx OFFCORE_RESPONSE.DEMAND_DATA_RD.ANY_RESPONSE OFFCORE_RESPONSE_0:DMND_DATA_RD:ANY_RESPONSE
skx OFFCORE_RESPONSE.DEMAND_RFO.L3_HIT.ANY_SNOOP OFFCORE_RESPONSE_0:DMND_RFO:L3_HIT:SNP_ANY
skx MEM_TRANS_RETIRED.LOAD_LATENCY_GT_32 MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=32
skx CPU_CLK_UNHALTED.THREAD_ANY UNHALTED_CORE_CYCLES:t
glm OFFCORE_RESPONSE.ANY_REQUEST.ANY_RESPONSE OFFCORE_RESPONSE_0:ANY_REQUEST:ANY_RESPONSE
PAIRS
}
