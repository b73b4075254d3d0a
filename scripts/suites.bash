# shellcheck shell=bash
# How scripts/test runs each kind of test. Every result goes to the log as a line of TAP, and is
# counted from there.

LOG=$TOP/build/test.log

begin_log() {
    mkdir -p build
    : >"$LOG"
    # A sanitizer's report is a failure even where a test did not look at pmctop's exit status.
    REPORTS=$(mktemp -d)
    chmod 1777 "$REPORTS"
    export {ASAN,UBSAN,TSAN}_OPTIONS="log_path=$REPORTS/report"
    export LSAN_OPTIONS="suppressions=$TOP/tests/system/leaks.supp:print_suppressions=0"
}

no_reports() {
    ! find "$REPORTS" -type f -exec head -n 60 {} + | grep .
}

# no_other_skips PATTERNS LOG: prints each skip that no pattern matches, and fails if there is one.
no_other_skips() {
    local patterns
    patterns=$(grep -v -E '^(#|$)' "$1") || return
    ! awk '/^# .*, from [0-9]+ to [0-9]+ s$/ {suite = substr($0, 3); sub(/, from [0-9]+ to .*/, "", suite)}
        /^ok / && tolower($0) ~ /# skip/ {sub(/^ok [0-9]* ?(- )?/, ""); print suite ": " $0}' "$2" |
        grep -v -E -e "$patterns"
}

end_log() {
    local failed skipped passed
    rm -r "$REPORTS"
    failed=$(grep -c '^not ok' "$LOG")
    skipped=$(grep -c -i -E '^ok .*# skip' "$LOG")
    passed=$(($(grep -c '^ok' "$LOG") - skipped))
    # Each failure is repeated with the start of its output, since the log is long.
    awk '/^not ok/ {left = 9} /^ok|^1\.\./ {left = 0} left-- > 0' "$LOG"
    echo "# $SECONDS s"
    echo "$passed passed, $failed failed, $skipped skipped"
    ((failed == 0 && passed > 0))
}

# Whole, since several suites run at once.
record() {
    printf '%s\n' "$@" | flock "$LOG" tee -a "$LOG"
}

# check NAME COMMAND...: one test, which passes if the command does.
check() {
    local output
    if output=$("${@:2}" 2>&1); then
        record "ok - $1, at $SECONDS s"
    else
        record "not ok - $1" "$(tail -n 80 <<<"$output" | sed 's/^/# /')"
        return 1
    fi
}

# suite NAME COMMAND...: a program that prints TAP. If it fails without saying so, that counts too.
suite() {
    local output status=0 began=$SECONDS
    output=$(mktemp)
    # A background job starts with SIGINT and SIGQUIT ignored. Older sanitizers cannot cope with
    # the address randomization of newer kernels.
    env --default-signal=INT,QUIT setarch -R "${@:2}" >"$output" 2>&1 </dev/null || status=$?
    grep -q '^not ok' "$output" || { ((status == 0)) && grep -q '^ok' "$output"; } ||
        echo "not ok - $1 ended with status $status" >>"$output"
    record "# $1, from $began to $SECONDS s" "$(grep -a -v -E '^(# )?(not )?ok - tests$' "$output")"
    rm "$output"
}

unit_tests() {
    local source
    for source in tests/unit/test_*.c; do
        suite "$1: ${source##*/}" env CMOCKA_MESSAGE_OUTPUT=TAP "build/$1/${source%.c}"
    done
}

# bats_suite BUILD FILE
bats_suite() {
    suite "$1: $2${ENGINE:+ on $ENGINE}" env BUILD="build/$1" bats --tap --filter-tags '!quiet' "tests/$2.bats"
}

# quiet_tests BUILD FILE...: those that need a CPU to themselves. Root gets them one on a busy machine
# too, where the scheduler may share it out by session.
quiet_tests() {
    local files=("${@:2}")
    files=("${files[@]/#/tests/system/}")
    suite "$1: quiet tests" env BUILD="build/$1" setsid -w sh -c '{ echo -20 >/proc/self/autogroup
        renice -n -20 $$; } >/dev/null 2>&1; exec "$@"' - bats --tap --filter-tags quiet "${files[@]/%/.bats}"
}

# system_tests BUILD FILE...
system_tests() {
    local file
    for file in "${@:2}"; do
        bats_suite "$1" "system/$file"
    done
}

# conformance BUILD ENGINE...
conformance() {
    local engine
    for engine in "${@:2}"; do
        ENGINE=$engine bats_suite "$1" system/conformance
    done
}
