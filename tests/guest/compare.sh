# shellcheck shell=sh
# The gate of `pmctop compare` on the emulated PMU. compare.bats judges the files.

scenario_compare() { # perf
    for _ in $(seq "${TRIES:-2}"); do
        for other in 50000000 51000000; do
            status=0
            pmctop compare --fail-above instructions=1 --format json "load instructions 50000000" \
                "load instructions $other" >>"pages.$other" || status=$?
            echo $status >>"statuses.$other"
        done
    done
}
