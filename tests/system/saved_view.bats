#!/usr/bin/env bats
# What the dashboard remembers: each screen's changes, the saved view and [settings]. And the filter's values.
# shellcheck disable=SC2016,SC2034,SC2154

load helpers
# shellcheck source=tests/system/dashboard.bash
. "$TESTS/system/dashboard.bash"

WIDTH=130
SAMPLE=$TESTS/recordings/causes/causes.pmc

headings() {
    screen | grep -E '^ *(▲|▼)?(PID|PROCS) '
}

headings_have() {
    headings | grep -q -E -e "$1"
}

headings_are() {
    [[ $(headings) == "$1" ]]
}

# Starts a dashboard without the -d that `dashboard` adds.
start() {
    term_start "$WIDTH" 24 "sh -c 'echo \$\$ >watcher; exec pmctop \"\$@\"' - $*; echo \$? >status_file; cat"
    await screen_has ' Quit'
    watcher=$(<watcher)
}

save_and_close() {
    keys W
    await screen_has 'Saved the view in '
    close_terminal
}

@test "each screen keeps its columns and order, and W brings them back with the rest of the view" {
    three_rates
    pmctop replay "$SAMPLE" -b >before.txt
    pmctop replay "$SAMPLE" --format json >before.json
    dashboard -S scheduler -p "$all" --columns +swap
    keys f Space Escape Escape '>' R
    await headings_have '▲'
    scheduler=$(headings)
    keys Tab
    await headings_have 'USER%'
    keys BTab
    await headings_are "$scheduler"
    keys Tab g g g c / 'cpu>0' Enter
    await headings_have 'PROCS .*USER%'
    time=$(headings)
    save_and_close

    start -p "$all"
    await headings_are "$time"
    await screen_has 'Filter: cpu>0'
    screen_has 'every 200ms'
    keys g
    keys H H BTab
    await headings_have 'SWAP'
    [[ $(headings | xargs) == "$(xargs <<<"$scheduler")" ]]
    close_terminal

    start -p "$all" -g process -S memory -d 0.3 -F light -s pid
    await headings_have '[▲▼]PID.* RSS'
    await screen_has 'Filter: light'
    screen_has 'every 300ms'
    pmctop replay "$SAMPLE" -b | cmp - before.txt
    pmctop replay "$SAMPLE" --format json | cmp - before.json
}

@test "the columns of --columns come back, and an open row's own table is not what is saved" {
    three_rates
    dashboard -p "$all" --columns cpu,rss
    keys t
    await screen_has 'rows sum their subtrees'
    wanted=$(headings)
    keys Enter
    await screen_has '1 Charts'
    save_and_close
    start -p "$all"
    await screen_has 'rows sum their subtrees'
    headings_are "$wanted"
}

@test "a view by CPU that was saved does not keep another engine from starting" {
    needs bpf
    READY=' cpus?$' dashboard --engine bpf -g cpu -p $$
    save_and_close
    start --engine proc -p $$
    await headings_have 'PID .*PROGRAM'
}

@test "a damaged or unwritable saved view costs one line, and the configuration is never written" {
    file=$XDG_STATE_HOME/pmctop/view.json
    dashboard -p $$
    save_and_close
    [[ $(stat -c %a "$file") == 600 ]]
    good=$(<"$file")
    for text in "${good:0:40}" '[]' '' "${good/\"process\"/\"function\"}" "${good/\"0.2\"/\"never\"}"; do
        printf %s "$text" >"$file"
        start -p $$
        await screen_has '^The saved view is not used; W replaces it'
        screen_has 'every 1s'
        close_terminal
        pmctop -b -n 1 -d 10ms -p $$ 2>&1 | (! grep saved)
    done
    printf '\xef\xbb\xbf%s\r\n' "${good//$'\n'/$'\r\n'}" >"$file"
    start -p $$
    await screen_has 'every 200ms'
    close_terminal

    rm -r "$XDG_STATE_HOME"
    touch "$XDG_STATE_HOME"
    dashboard -p $$
    keys W
    await screen_has '^Cannot save the view: Not a directory'
    keys q
    exits_with 0
}

@test "[settings] has the options of the view, below the saved view and the command line, and not for scripts" {
    three_rates
    printf '[settings]\ndelay = 0.3\ngroup_by = thread\ncolumns = cpu, rss\nsort = rss\nreverse = yes\nfilter = !medium\n' >mine.ini
    start -p "$all" --config mine.ini
    await table_has heavy
    headings_have '^ *PID +TID +CPU% +▲RSS'
    table_lacks medium
    screen_has 'every 300ms'
    keys H d 0.4 Enter
    await screen_has 'every 400ms'
    save_and_close
    start -p "$all" --config mine.ini
    await headings_have '^ *PID +CPU% +▲RSS'
    screen_has 'every 400ms'

    pmctop replay "$SAMPLE" --config mine.ini -n 1 | grep -E '^ *PID +TID +CPU% +RSS '
    pmctop replay "$SAMPLE" --config mine.ini -n 1 -g program -S time | grep -E '^ *PROCS .*USER%'
    pmctop replay "$SAMPLE" --config mine.ini --format csv | cmp - <(pmctop replay "$SAMPLE" --format csv)
    for line in 'delay = soon' 'sort = rsss' 'cmdline = maybe'; do
        printf '[settings]\n%s\n' "$line" >bad.ini
        run -2 pmctop -b --config bad.ini
        [[ $output == *bad.ini:2:* ]]
    done
}

@test "a filter compares any numeric column, and takes regular expressions" {
    names() {
        pmctop replay "$SAMPLE" --summary --format json -F "$1" "${@:2}" | jq -r '[.rows[].program] | unique | join(" ")'
    }
    [[ $(names 'cpu>5') == 'sha256sum shop.py' && $(names 'CPU% >= 50%') == shop.py ]]
    [[ $(names 'cpu>5 cpu<50|re:^shop') == 'sha256sum shop.py' && $(names '!cpu<50') == shop.py ]]
    [[ $(names 'page-faults>0.5k') == shop.py && $(names 'task-clock>300ms task-clock<2s') == sha256sum ]]
    [[ $(names 'program:re:^(SH|timeout)$') == 'sh timeout' && $(names 'cpu>50' -g program) == shop.py ]]
    [[ $(names 'ipc<100' 2>messages) == '' ]]
    grep 'cannot count' messages
    spawn load name large hold 40 ready held forever [ sleep 5 ]
    await test -e held
    pmctop -p "$pid,$$" -i -n 1 -d 0.1 -F 'rss>=40M rss<0.1G' --format json >records
    holds records '.[0].rows | map(.command) == ["large"]'
    pmctop replay "$TESTS/recordings/profiles/profile.pmc" -g function --summary -F 'self>20' --format json >records
    holds records '.[0].rows | length > 0 and all(.metrics.self_percent > 20)'
}

@test "a faulty filter says so" {
    for fault in 're:(a/is no regular expression' 'cpu>high/cpu needs a number after >, not' 'rss>5%/needs a number' \
        're:((a{99}){99}){99}/at most 1000' 're:(a*)\1/refers back'; do
        run -2 pmctop replay "$SAMPLE" -F "${fault%/*}"
        [[ $output == *"${fault##*/}"* ]]
    done
    run -2 pmctop replay "$SAMPLE" -F 'cpu>5' --format folded
    run -0 pmctop replay "$SAMPLE" -F 'cpuu>5'
    [[ $output == *"no numeric column is called 'cpuu', so that word is matched as text"* ]]
    three_rates
    dashboard -p "$all"
    keys / 're:^(heavy'
    await screen_has "Filter: '\^\(heavy' is no regular expression"
    table_has medium
    keys '|light)$ faults>2k' Enter
    await table_lacks 'medium|light'
    await table_has heavy
}
