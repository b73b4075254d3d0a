#!/usr/bin/env bats
# pmctop serve, with a real Prometheus.
# shellcheck disable=SC2016,SC2154

load helpers

DATA=$TESTS/../data

# Sets `address` and `exporter`.
serve() {
    rm -f messages
    spawn pmctop serve --listen 0 -d 0.1 "$@" 2>messages
    exporter=$pid
    await_exporter
}

ask() {
    get "http://127.0.0.1:$port/api/v1/query" --data-urlencode "query=$1"
}

answers() {
    ask "$1" 2>/dev/null | jq -e '.data.result | length > 0' >/dev/null
}

@test "Prometheus sums two exporters to the known number, through restarts, and answers the dashboard" {
    # Software events stand in, so that the ratios have values without a PMU.
    bound=(-e 'instructions=page-faults,cycles=minor-faults,cache-misses=minor-faults'
        -e 'backend-bound-slots=page-faults,retiring-slots=minor-faults')
    serve --name left "${bound[@]}"
    left=$address
    ! has bpf || bound+=(--engine bpf -e irq_time)
    serve --name right "${bound[@]}"
    port=$(free_port)
    cat >prometheus.yml <<END
global: {scrape_interval: 200ms, evaluation_interval: 500ms}
rule_files: [$DATA/prometheus/rules.yml]
scrape_configs: [{job_name: pmctop, static_configs: [{targets: ['$left', '$address']}]}]
END
    spawn prometheus --config.file prometheus.yml --storage.tsdb.path tsdb --web.listen-address "127.0.0.1:$port" 2>prometheus.log
    for name in left right left right; do
        spawn load name $name sleep 300 faults 25000 sleep 300
        reap "$pid"
    done
    await_next_intervals
    await answers 'sum(pmctop_events_total{event="page_faults"}) > 99000'
    ask 'sum(pmctop_events_total{event="page_faults"})' | jq -e '.data.result[0].value[1] | tonumber < 101000'
    answers 'count(pmctop_events_total{event="page_faults", command=~"left|right"} > 49500 < 50500) == 2'

    spawn load name left cpu 0 forever [ faults 1000 spin 10 ]
    await answers 'pmctop:ipc:rate5m{command="left"} > 0.99 < 1.01'
    answers 'sum(resets(pmctop_events_total[1h])) == 0'
    jq -r '.panels[].targets[].expr' "$DATA/grafana/dashboard.json" |
        sed 's/$by/command/g; s/$instance/.*/g; s/$__rate_interval/10s/g' >queries
    sed -n '/^```promql/,/^```/ {/```/!p}' "$TESTS/../doc/prometheus.md" | xargs -d '\n' >>queries
    (($(wc -l <queries) > 10))
    has bpf || sed -i -E '/contention|interrupt|io_wait/d' queries
    # On the same CPU, right has to wait for left.
    spawn load name right cpu 0 forever [ spin 10 sleep 10 ]
    while read -r query; do
        await answers "$query"
    done <queries
    answers 'count(pmctop_info) == 2'
}

@test "promtool accepts the page under each label, and the rules pass their tests" {
    for label in command program user cgroup container; do
        serve -g $label
        await_next_intervals
        scrape >page
        promtool check metrics <page
        grep -q "^pmctop_events_total{event=\"task_clock\",$label=\"\([^[]\|\[host\)" page
    done
    promtool test rules "$TESTS/system/rules.yml"
    while read -r _ _ name _; do
        grep -q -F "\`$name" "$TESTS/../doc/prometheus.md"
    done < <(grep '^# TYPE' page)
}

@test "an event that cannot be counted has no series, and a gauge says so" {
    serve --engine proc
    await_next_intervals
    scrape >page
    grep -x 'pmctop_event_available{event="cycles"} 0' page
    grep -x 'pmctop_event_available{event="page_faults"} 1' page
    run ! grep -E '^pmctop_(events_total|counted|multiplexed).*"cycles"' page
    run ! grep -E '^pmctop_(contention|idle_interrupt)|"irq_time"' page
    grep -E '^process_resident_memory_bytes [1-9]' page
}

@test "it exports the parts of time and the machine's time, and traces no interrupts unasked" {
    serve -g program
    spawn load name parted forever [ spin 10 sleep 10 ]
    await has_reached 'pmctop_events_total{event="user_time",program="parted"}' 100000000
    await has_reached pmctop_machine_cpu_seconds_total 2
    scrape >page
    for part in system_time throttled_time io_wait_time; do
        grep "^pmctop_event_available{event=\"$part\"}" page
    done
    run ! grep -E 'irq_time|idle_interrupt' page
    [[ $(sed -n 's/^pmctop_machine_cpu_seconds_total{state="\(.*\)".*/\1/p' page | xargs) == 'user system irq steal guest idle' ]]
}

@test "a wait is exported under the neighbour that caused it, which need not be counted" {
    needs bpf
    serve --engine bpf --name victim -g program
    spawn load name victim cpu 0 forever [ spin 10 ]
    spawn load name neighbour cpu 0 forever [ spin 10 ]
    await has_reached 'pmctop_contention_seconds_total{program="victim",runner="neighbour"}' 1
    scrape >page
    promtool check metrics <page
    run ! grep 'program="neighbour"' page
}

@test "10,000 names, awkward ones among them, stay within the bound, and the page parses" {
    needs bpf
    serve --max-groups 200
    AWKWARD_NAMES+=($'bad\xfe\xc3' 'back\slash' '[other]' '')
    spawn_awkward
    await_next_intervals
    before=$(value 'pmctop_events_total{event="page_faults"')
    load repeat 10000 [ in-child [ numbered n faults 10 ] ]
    await_next_intervals
    scrape >page
    promtool check metrics <page
    has_no_control_codes page
    [[ -z $(grep -v '^#' page | sed 's/ [^ ]*$//' | sort | uniq -d) ]]
    (($(grep -c '^pmctop_events_total{event="task_clock"' page) <= 202))
    (($(value 'pmctop_events_total{event="page_faults"') >= before + 100000))
    (($(value 'pmctop_events_total{event="page_faults",command="[other]"') >= 98000))
    grep -F 'command="new\nline"' page
    grep -F 'command="co,m\"ma"' page
}

@test "clients that stall, however many, block neither a scrape nor the counting" {
    serve
    spawn python3 -c 'import signal, socket, sys
clients = [socket.create_connection(("127.0.0.1", int(sys.argv[1]))) for _ in range(300)]
for number, client in enumerate(clients):
    try:
        client.send([b"", b"GET /met", b"GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n" * 1000][number % 3], socket.MSG_DONTWAIT)
    except OSError:
        pass
open("stalled", "w").close()
signal.pause()' "${address#*:}"
    await test -e stalled
    await_next_intervals
    page_has 'pmctop_lost_total{what="samples"} 0'
    run -22 get "http://$address/other"
    run -22 get -d x "http://$address/metrics"
    get "http://$address/" | grep /metrics
}

@test "it records at the same time, and the two agree" {
    serve --name exported --record file
    SUBJECT=exported prepare faults 20000 ready finished idle
    await_next_intervals
    go
    await test -e finished
    await_next_intervals
    exported=$(value 'pmctop_events_total{event="page_faults"')
    kill -TERM "$exporter"
    reap "$exporter"
    pmctop replay file --summary --format json >records
    holds records ".[0].total.counts.page_faults | . == $exported and near(20000; 1)"
}

@test "whatever it exports, its recording has what a plain recording has" {
    # On a whole machine, any cgroup that is removed can make an interval's throttled time unknown.
    spawn load forever [ spin 5 sleep 5 ]
    scope=(-p "$pid" --engine "$(usable_engines bpf perf | head -n 1)")
    serve --columns cpu --record served "${scope[@]}"
    await_next_intervals
    kill -TERM "$exporter"
    reap "$exporter"
    pmctop record plain -n 2 -d 0.1 "${scope[@]}"
    for name in served plain; do
        pmctop replay $name -S time --format json -n 1 |
            jq -c '[(.total.counts | map_values(. != null)), (.machine.cpus | length)]' >$name.known
    done
    diff served.known plain.known
    grep '"user_time":true' served.known
}

@test "it goes on serving when the recording fails, and tells of work that it could not see" {
    needs_namespaces
    spawn env GCOV_PREFIX=. unshare -n sh -c 'ip link set lo up; exec prlimit --fsize=3000 pmctop serve -d 0.1 --engine proc --record file' 2>messages
    exporter=$pid
    scrape() {
        nsenter -t "$exporter" -n curl -s --noproxy '*' http://127.0.0.1:9977/metrics
    }
    await grep -q 'File too large; serving goes on' messages
    grep 'between two ticks is missed' messages
    load repeat 20 [ in-child [ faults 10 ] ]
    await has_reached 'pmctop_incomplete_intervals_total{event="page_faults"}' 1
    scrape | grep -x 'pmctop_recording 0'
    scrape | grep 'discovery="scan"'
}

@test "it is on loopback unless told otherwise, and a bad or busy address gets a message" {
    serve --record file
    [[ $address == 127.0.0.1:* ]]
    run -1 pmctop serve --listen "$address" --record other
    [[ $output == *"cannot listen on $address: Address already in use"* && ! -e other ]]
    for wrong in example 127.0.0.1 1.2.3:80 :99999 ::1:80 '[::1]'; do
        run -2 pmctop serve --listen "$wrong"
        [[ $output == *'is not ADDRESS:PORT'* ]]
    done
    run -2 pmctop serve -g thread
    run -2 pmctop serve --max-size 1M

    needs_namespaces
    spawn unshare -n sh -c 'ip link set lo up; exec pmctop serve' 2>usual
    spawn unshare -n pmctop serve --listen :80 2>open
    await grep -q 'serving http://127.0.0.1:9977/metrics' usual
    await grep -q 'no authentication' open
}

@test "counts that cannot be right are exported as implausible, with one warning" {
    spawn load forever [ spin 100 ]
    serve -p "$pid" -e instructions=context-switches,cycles=context-switches
    await has_reached 'pmctop_counted_seconds_total{event="instructions",quality="implausible"}' 1
    (($(value 'pmctop_counted_seconds_total{event="instructions",quality="exact"}') == 0))
    (($(grep -c implausible messages) == 1))
}
