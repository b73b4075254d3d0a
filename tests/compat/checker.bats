#!/usr/bin/env bats
# The compatibility check must fail on each kind of break, and pass what is allowed. Each test runs
# a copy of it on a few command lines, and changes either pmctop's output or the release's.

load ../system/helpers

REPLAY_JSON='replay .* format-1.pmc --format json'
REPLAY_CSV='replay .* format-1.pmc --format csv'
LIVE='-i -g process --format'
SERVE='serve .* -g command --record'

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p compat/releases build/tests
    cp "$TESTS"/compat/*.py compat
    cp -r "$TESTS/compat/releases/0.1.0" compat/releases
    chmod -R u+w compat
    : >compat/corrections
    ln -s "$TESTS/recordings" .
    ln -s "$BUILD/tests/loads" build/tests
    program ''
}

# program SHELL_CODE: the pmctop under test runs this code first, which finds the real one in $real.
program() {
    printf '#!/usr/bin/env bash\nreal=%q\n%s\n%s\n' "$BUILD/pmctop" "$1" "exec \"\$real\" \"\$@\"" >build/pmctop
    chmod +x build/pmctop
}

edit_output() {
    program "set -o pipefail; \"\$real\" \"\$@\" | sed -E $(printf %q "$1"); exit"
}

edit_release() {
    zcat "$TESTS/compat/releases/0.1.0/transcript.gz" | sed -E "$1" | gzip >compat/releases/0.1.0/transcript.gz
}

passes() {
    run -0 compat/check.py build "$1"
    [[ $output == "ok - "* ]]
}

# fails PATTERN TEXT: the check of those command lines fails, and says this.
fails() {
    run -1 compat/check.py build "$1"
    echo "$output"
    [[ $output == *"not ok - "*"$2"* ]]
}

@test "an option that one command no longer takes fails" {
    passes ' (-r|--reverse)$'
    program "[[ \$1 != report || \${*: -1} != -r ]] || exit 2"
    fails ' (-r|--reverse)$' 'format-1.pmc -r | exit status was 0, is 2'
}

@test "a removed key of the dashboard or the configuration fails, and reworded help passes" {
    edit_output 's/\t[^\t]*$/\tOther words/'
    passes __tables
    edit_output 's/\tq F10\t/\tq\t/; /\tbad_below\t/d'
    fails __tables 'keys: F10 is missing'
    [[ $output == *'settings: bad_below is missing'* ]]
}

@test "a JSON key that is removed or has another type fails" {
    edit_output 's/"ppid":[0-9]+,//g'
    fails "$REPLAY_JSON" '[0].rows[0].ppid is missing'
    fails "$LIVE json" '.rows[].ppid is missing'
    edit_output 's/"pid":([0-9]+)/"pid":"\1"/g'
    fails "$REPLAY_JSON" "pid was 'number', is 'string'"
    fails "$LIVE json" "pid was 'number', is 'string'"
}

@test "an added JSON key and a reworded reason pass" {
    edit_output 's/"(counts|quality)":\{"/"\1":{"new":null,"/g; s/"reason":"/&Sadly, /g'
    passes "$REPLAY_JSON|$LIVE json"
}

@test "a CSV header with a renamed or an added field fails" {
    passes "$REPLAY_CSV|$LIVE csv"
    for edit in '1s/ppid/parent/' 's/\r/,new\r/'; do
        edit_output "$edit"
        fails "$REPLAY_CSV" 'header was'
        fails "$LIVE csv" 'header was'
    done
}

@test "a renamed metric or label fails, and an added one passes" {
    edit_release '/pmctop_groups_limit/d; s/,discovery="[a-z]*"//'
    passes "$SERVE"
    edit_release 's/pmctop_groups_limit/pmctop_groups_max/; s/,discovery=/,found_by=/'
    fails "$SERVE" 'gauge pmctop_groups_max is missing'
    [[ $output == *'pmctop_info{found_by} is missing'* ]]
}

@test "a changed value or quality, a lost interval and lost output fail" {
    edit_output 's/44822461/44822462/'
    fails "$REPLAY_JSON" '[0].rows[0].counts.instructions was 44822461, is 44822462'
    fails "$REPLAY_CSV" "[0].instructions was '44822461', is '44822462'"
    edit_output 's/"quality":\{/&"cycles":["partial"],/'
    fails "$REPLAY_JSON" '[0].rows[0].quality was'
    edit_output 7d
    fails "$REPLAY_JSON" '.length was 7, is 6'
    edit_output d
    fails "$REPLAY_JSON" 'output cannot be parsed'
}

@test "a correction excuses only the value that it names, and needs a reason" {
    echo '0.1.0 | *replay* | [0].rows[*].counts.instructions | It was one too low.' >compat/corrections
    edit_output 's/44822461/44822462/'
    passes "$REPLAY_JSON"
    edit_output 's/89644906/89644907/'
    fails "$REPLAY_JSON" 'counts.cycles was'
    edit_output 's/"instructions":44822461,//'
    fails "$REPLAY_JSON" 'counts.instructions is missing'
    echo '0.1.0 | * | *' >compat/corrections
    run -1 compat/check.py build "$REPLAY_JSON"
    [[ $output == *'a correction needs'* ]]
}

@test "a correction that excuses nothing fails, and so does a check of nothing" {
    edit_release '1!d'
    passes ''
    echo '0.1.0 | * | [0].schema | It was wrong.' >compat/corrections
    fails '' 'each listed correction is needed'
    run -1 compat/check.py build 'no such command line'
    [[ $output == *'nothing to check'* ]]
}
