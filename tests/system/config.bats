#!/usr/bin/env bats
# Formulas and screens, and the files that define them.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load helpers
# shellcheck source=tests/system/dashboard.bash
. "$TESTS/system/dashboard.bash"

write_clean() {
    cat >clean.ini <<'INI'
# Größe
[event touched]
use = no_such_event | minor-faults

[formula touched_bytes]
value = 4096 * touched
heading = TOUCHED
unit = bytes
help = Memory that was touched for the first time
bad_above = 1e6

[formula margin]
value = if(touched_bytes > 0, 0 - 2.5, 7)
bad_below = -0.5

[screen mine]
columns = touched_bytes, margin
sort = margin
INI
}

result_with() {
    pmctop --config "$1" -S mine --format csv --summary -- load faults 5000 | tr -d '\r' |
        awk -F, 'NR == 1 {print} NR == 2 {printf "%.0f %s\n", $(NF - 2) / 4096 / 1000, $(NF - 1)}'
}

@test "a formula is a column in the table, CSV, JSON and the dashboard" {
    write_clean
    [[ $(result_with clean.ini) == *",task_clock,touched,touched_bytes,margin,quality"$'\n'"5 -2.5" ]]
    pmctop --config clean.ini --format json --summary --columns margin,touched-bytes -o records -- load faults 5000
    holds records 'rows | .metrics.margin == -2.5 and .metrics.touched_bytes == 4096 * .counts.touched'
    pmctop --config clean.ini --summary -S mine -- load faults 5000 | grep -q -E ' (19|20)\.[0-9]M +-2\.50 .*load'
    pmctop --config clean.ini --list-columns | grep -q 'touched_bytes .* touched for the first time'
    READY=Totals dashboard --config clean.ini -S mine -- load faults 5000
    await screen_has 'TOUCHED +▲MARGIN'
    screen_has ' (19|20)\.[0-9]M\* +-2\.50\*.* load'
}

@test "a user's sections keep their meaning where a later version has the same names" {
    printf '[formula %s]\nvalue = 7\n' program container user_percent irq_time >old.ini
    printf '[screen time]\ncolumns = program, container, user_percent\n' >>old.ini
    pmctop --config old.ini -S time --summary -- load faults 1 >table
    grep -E ' PROGRAM +CONTAINER +USER_PERCENT .*COMMAND$' table
    grep -E '( +7(\.0+)?){3} .*load' table
    pmctop --config old.ini -S time --summary --format csv -- load faults 1 >table
    grep ',command,cgroup,exited,task_clock,program,container,user_percent,quality' table
    pmctop record file --config old.ini -- load spin 20
    pmctop replay file --summary --format json --columns user_time >records
    holds records '.[0].total.counts.user_time != null'
    printf '[formula user_percent]\nbad_above = 50\n' >amended.ini
    pmctop --config amended.ini -S time --summary -- load faults 1 | grep USER%
}

@test "a file gives the same result as people save it" {
    write_clean
    result_with clean.ini >expected
    sed 's/$/\r/' clean.ini >crlf.ini
    tr '\n' '\r' <clean.ini >cr.ini
    { printf '\xef\xbb\xbf'; tail -n +2 clean.ini; } >bom.ini
    iconv -t UTF-16 crlf.ini >utf16.ini
    iconv -t LATIN1 clean.ini >latin1.ini
    tr '[:lower:]' '[:upper:]' <clean.ini >upper.ini
    sed 's/$/  \t/' clean.ini >spaces.ini
    sed 's/^[a-z]/    &/; s/ = /=/; s/1e6/1e6 ; a comment/; s/-0.5/-0,5/; s/TOUCHED/"TOUCHED"/' clean.ini >styled.ini
    sed "s/4096 \*/4096$(printf '%3000s' '')*/; s/^# .*/#$(printf 'x%.0s' {1..3000})/" clean.ini >long.ini
    sed 's/4096 \* /4096\n  * /; s/columns = touched_bytes,/&\n\t/' clean.ini >continued.ini
    head -c -1 clean.ini >unended.ini
    for form in crlf cr bom utf16 latin1 upper spaces styled long continued unended; do
        echo "$form"
        result_with $form.ini | diff expected -
    done
}

# fault SED-COMMAND MESSAGE
fault() {
    sed "$1" clean.ini >bad.ini
    run -2 --separate-stderr pmctop --config bad.ini -n 1 -d 10ms -p $$
    echo "$stderr"
    [[ $stderr == "pmctop: bad.ini"$2 && -z $output ]]
}

@test "a typo gets its file, its line and the nearest name, also where it is not used" {
    write_clean
    fault s/heading/haeding/ ":7: *no key 'haeding'; did you mean heading?"
    fault 's/\[formula margin/[formla margin/' ":12: *did you mean formula?"
    fault 's/4096 \* touched/4096 * tuoched/' ":6: the formula touched_bytes: 'tuoched' *did you mean touched?"
    fault 's/no_such_event | minor-faults/minor-fualts/' ":3: unknown event *did you mean minor_faults?*"
    fault 's/sort = margin/sort = margn/' ":18: unknown column 'margn'; did you mean margin?*"
    fault 's/unit = bytes/unit = kg/' ":8: unit is one of *"
    fault 's/1e6/1,000/' ":10: bad_above needs a number*"
    fault 's/^help = /help /' ":9: this is no *KEY = VALUE*"
    fault '/4096/d' ":5: *needs a line*value*"
    fault 's/formula margin/formula cycles/' ":12: the name cycles is taken*"
    fault 's/formula margin/formula exited/' ":12: the name exited is taken*"
    fault '8p' ":9: unit is set already, at bad.ini:8"
    fault 's/4096 \* touched/margin/' ":13: the formula margin: it uses touched_bytes, and so itself"
    fault "s/4096/$(printf '(%.0s' {1..10000})/" ":6: *the limit is 32"
    fault '1s/.*/[settings]\npalette = 2/' ":2: *has no key 'palette'; it has: screen, columns, *"
    run -2 pmctop -S cahce
    [[ $output == *"did you mean cache"* ]]
    run -2 pmctop -e time=cs
    [[ $output == *"the name time is taken"* ]]
    truncate -s 1G huge.ini
    run -2 pmctop --config huge.ini
    [[ $output == *"the limit is 1 MiB"* ]]
    run -2 pmctop --config missing.ini
    [[ $output == *"missing.ini: No such file"* ]]
}

value_of_answer() {
    env "$@" pmctop --format json -n 1 -d 10ms -p $$ --columns answer 2>/dev/null | jq .rows[0].metrics.answer
}

@test "the user's file overrides the system's; it may be read-only or a link, and HOME may be unset" {
    mkdir -p home/.config/pmctop {xdg,first,second}/pmctop
    for pair in real:1 xdg/pmctop/config:2 first/pmctop/config:3 second/pmctop/config:4; do
        printf '[formula answer]\nvalue = %s\n' "${pair#*:}" >"${pair%:*}.ini"
    done
    chmod 444 real.ini
    ln -s "$PWD/real.ini" home/.config/pmctop/config.ini
    before=$(stat -c '%y %i %s' real.ini)
    system=XDG_CONFIG_DIRS=$PWD/first:$PWD/second
    [[ $(value_of_answer -u XDG_CONFIG_HOME HOME="$PWD/home" "$system") == 1 ]]
    [[ $(value_of_answer XDG_CONFIG_HOME="$PWD/xdg" HOME="$PWD/home" "$system") == 2 ]]
    [[ $(value_of_answer -u XDG_CONFIG_HOME -u HOME "$system") == 3 ]]
    [[ $(stat -c '%y %i %s' real.ini) == "$before" && -L home/.config/pmctop/config.ini ]]
    needs_namespaces
    unshare -m sh -ec 'mount -t tmpfs none /etc; cp -r second/pmctop /etc; pmctop --list-columns' | grep -q '^  answer  *4$'
}

@test "a file can change one key of a built-in formula, and the first screen" {
    printf '[formula cpu_percent]\nheading = BUSY\n[settings]\nscreen = memory\n' >own.ini
    pmctop --config own.ini -n 1 -d 10ms -p $$ | grep -q -E 'BUSY +RSS +SWAP'
    printf '[event cache_misses]\nuse = page-faults\n' >own.ini
    pmctop --config own.ini -n 1 -d 10ms -p $$ | grep -q cache-misses=page-faults
}

@test "the built-in file passes the checks of a user's, and each screen has the same keys everywhere" {
    for screen in overview cache cycles branches tlb scheduler time memory; do
        pmctop --config "$TESTS/../data/builtin.ini" -S $screen --format json -n 1 -d 10ms -p $$ >records 2>messages
        holds records 'sound and (.[0].rows[0].metrics | length >= 5)'
    done
    run -1 pmctop --engine proc -S cache --strict -n 1
    [[ $output == *"lacks"*l1d_mpki* ]]
}

@test "Tab changes screens without a restart: new events are counted, and the history stays" {
    printf '[screen levels]\ncolumns = cpu, page-faults:u\n' >own.ini
    spawn load name toucher forever [ faults 100 sleep 10 ]
    needs_engines bpf perf
    for engine in $engines; do
        WIDTH=120 dashboard --config own.ini --engine "$engine" -p "$pid" -S memory
        await screen_has '▼RSS +SWAP +MINOR/s'
        await table_has ' [0-9.]+k +0 .*[▁▂▃▄▅▆]{4} toucher'
        keys Tab
        await screen_has ' levels'
        await table_has '[0-9] +[0-9.]+k +[▁▂▃▄▅▆]{5,} toucher'
        screen_has 'EVENTS.* page-faults-u'
        keys '{'
        await screen_has REWOUND
        await table_has '[0-9] +- +[▁▂▃▄▅▆] toucher'
        keys L BTab
        await screen_has ' memory$'
        close_terminal
    done
    dashboard --engine proc -p "$pid"
    keys BTab
    await screen_has '^Not counted here: ipc, dtlb_mpki, itlb_mpki\.'
}

@test "a formula does not take an event's column, and a screen that cannot be counted says so" {
    needs bpf
    printf '%s\n' '[formula page_faults_percent]' 'value = 1' '[screen greedy]' \
        "columns = $(printf 'software/config=2,config1=%d/ ' {1..30})" >own.ini
    dashboard --config own.ini --engine bpf -p $$ -S memory
    pmctop --config own.ini --format csv -n 1 -d 10ms -p $$ | grep -q ,page_faults_per_sec,
    keys Tab
    await screen_has '^bpf cannot count all these columns'
    keys Tab
    await screen_lacks 'cannot count all'
}
