# shellcheck shell=sh
# The guest's main program: runs the scenarios listed in `plan`, one "ENGINE NAME" on each line,
# and prints their folders as an archive.
export IN_GUEST=1 TESTS=/payload/tests FAULTS=10000 FORKS=300 AWAIT_TRIES=100 LANG=C.UTF-8 SHELL=/applets/sh
set -a
# shellcheck source=/dev/null
. ./settings
set +a
mkdir /tmp/results
while read -r ENGINE name; do
    export ENGINE
    folder=/tmp/results/$ENGINE.$name
    mkdir -m 777 "$folder"
    # At Debian's 3, PAPI is disabled even for root.
    echo 2 >/proc/sys/kernel/perf_event_paranoid
    (cd "$folder" && sh -ec ". $TESTS/system/lib.sh; . $TESTS/system/scenarios.sh
        . $TESTS/guest/scenarios.sh; . $TESTS/guest/profiles.sh; . $TESTS/guest/verify.sh
        . $TESTS/guest/probes.sh; . $TESTS/guest/compare.sh; trap end_all EXIT; scenario_$name") </dev/null >"$folder/log" 2>&1
    echo $? >"$folder/status"
    echo "ran $ENGINE $name"
done <plan
echo "results begin"
rm -f /tmp/results/*/tmux.socket
tar -C /tmp/results -cz . | base64
echo "results end"
