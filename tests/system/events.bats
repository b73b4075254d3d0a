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
