#!/usr/bin/env bats
# The dashboard's ways to who, since when and because of whom: open rows, rewind, suspects, mouse.
# shellcheck disable=SC2016,SC2154

load helpers
# shellcheck source=tests/system/dashboard.bash
. "$TESTS/system/dashboard.bash"

DOTS='⡀|⢀|⣀|⣤|⣶|⣿'

# The timeline says how long the history is.
history_seconds() {
    screen | sed -n -E 's/^.* -([0-9]+)(\.[0-9]+)?s [^ ]+ [^ ]+$/\1/p' | tail -n 1
}

history_reaches() {
    (($(history_seconds) + 0 >= $1))
}

@test "Enter goes from a command to its processes, to threads, to one thread; Esc comes back" {
    spawn load name pool children 2 [ threads 2 [ name worker forever [ spin 2 sleep 10 ] ] idle ] \
        forever [ sleep 10 ]
    spawn load name other forever [ sleep 10 ]
    dashboard --name pool,other -g command -s command --color never
    await table_has ' 3 .* pool'
    keys / o Enter Down Enter
    await screen_has '^All › command pool '
    await screen_has '^3 processes ran'
    table_lacks other
    keys P Home Enter
    await screen_has '^All › command pool › pool \([0-9]+\) '
    await screen_has '^2 threads ran'
    screen_has "^Parent +pool \([0-9]+\) ‹ "
    tid=$(table | awk '/worker/ {print $2; exit}')
    keys / "pid:$tid" Enter Enter
    await screen_has "› thread worker \($tid\)"
    await selected_is " $tid "
    keys Escape
    await screen_has "^Filter: pid:$tid"
    keys Escape
    await screen_lacks '^Filter'
    keys Escape
    await screen_has '^3 processes ran'
    keys Escape
    await screen_has 'PROCS'
    screen_has '^Filter: o '
    selected_is pool
}

@test "a user and a cgroup open to their processes, and a CPU to those that ran on it" {
    spawn load name member cpu 0 forever [ spin 1 sleep 10 ]
    for grouping in user cgroup cpu; do
        [[ $grouping != cpu ]] || needs bpf
        READY=' alive' dashboard --name member -g $grouping
        await screen_has '[▁▂▃]{2}'
        keys Enter
        await screen_has "› $grouping"
        await table_has "^ *$pid .* member"
        close_terminal
    done
}

@test "the tree sums each subtree, also under a parent that never runs, and folds" {
    for engine in $(usable_engines bpf perf); do
        rm -f first second
        steps='await faults 5000 ready'
        # shellcheck disable=SC2086
        spawn load name maker children 1 [ name shell children 1 [ name coder ready first $steps done1 idle ] idle ] \
            children 1 [ name linker ready second $steps done2 idle ] idle
        await test -e first -a -e second
        HEIGHT=50 dashboard --engine "$engine" --columns page-faults,command -s page-faults --color never \
            --name maker,shell,coder,linker
        kill -USR1 "$(<first)" "$(<second)"
        keys S t
        await screen_has ' 10\.[0-9]k .*maker'
        await screen_has ' 5\.[0-9]+k .*─shell'
        screen_has ' 5\.[0-9]+k .*└─coder'
        screen_has ' 5\.[0-9]+k .*─linker'
        keys End Up Up Up
        await selected_is '─maker'
        keys -
        await screen_has ' 10\.[0-9]k .*\+maker'
        screen_lacks '─coder'
        keys + Enter
        await screen_has "^All › tree of maker \($pid\)"
        await screen_has '└─coder'
        close_terminal
        kill "$pid"
        reap "$pid" || true
    done
}

@test "the details have the command line, parent, cgroup, CPUs, memory, and each count's quality" {
    spawn load name holder cpu 0 hold 40 ready up forever [ faults 100 sleep 10 ]
    await test -e up
    for engine in auto $(usable_engines bpf); do
        dashboard -p "$pid" --engine "$engine"
        keys Enter 2
        await screen_has '^Memory +resident 4[0-9.]+M · peak 4[0-9.]+M · swapped 0$'
        screen_has '^Command +load name holder cpu 0 hold 40'
        screen_has "^Parent +[^ ]+ \($(awk '/^PPid/ {print $2}' "/proc/$pid/status")\)"
        screen_has '^Cgroup +/'
        await screen_has '^CPUs +(seen on )?0$'
        await screen_has '^page-faults +[0-9,]+ +exact$'
        await screen_has '^task-clock +[0-9,]+ ns +exact$'
        close_terminal
    done
    dashboard -p "$pid" --engine proc
    keys Enter 2
    await screen_has '^cycles +- +(not available here|no permission)$'
}

# The lowest line of the first chart, which has a dot wherever there is a value.
baseline() {
    screen | grep -m 1 -E '^ +0┤' | sed -E 's/^ +0┤//; s/ +0┤.*//'
}

baseline_is() {
    [[ $(baseline) =~ $1 ]]
}

# bats test_tags=quiet
@test "charts have axes and units; an idle time is zero, and the time after an exit is a gap" {
    prepare spin 400 ready finished await
    dashboard --name subject,bystander -i
    keys Enter
    await screen_has '^CPU% 0\.0 .* WAIT% .* FAULTS/s '
    screen_has '└─.* -[0-9]+s ─.* now'
    await baseline_is '⣀⣀$'
    go
    await test -e finished
    await baseline_is '⣿.*⣀⣀$'
    screen_has '^ +(60|80|100|150)┤'
    go
    await screen_has '^Started .* exited by [0-9:]+$'
    # Trailing blanks are cut, so a gap shows as a line that ends before the axis does.
    await screen_has "^ +0┤.*($DOTS) {9,}0┤"
    screen_has '^CPU% - '
}

@test "a spike that ended 20 s ago is found by rewinding, and opened down to its thread" {
    spawn load name steady forever [ faults 100 sleep 20 ]
    dashboard --name steady,spiker -d 0.5 -s page-faults
    await history_reaches 2
    load name spiker threads 1 [ name calm forever [ sleep 50 ] ] \
        in-thread [ name guilty repeat 30 [ faults 3000 sleep 50 ] sleep 600 ]
    await table_lacks spiker
    await history_reaches $(($(history_seconds) + 21))
    screen_has '^FAULTS/s .*█.* live$'

    keys p
    await screen_has 'REWOUND'
    screen_has '◆.* ◆-2[0-9]s$'
    table | head -n 1 | grep -q ' spiker'
    keys Enter
    await screen_has '^All › spiker '
    await table_has guilty
    table | head -n 1 | grep -q ' guilty'
    keys Enter
    await screen_has '› thread guilty '
    screen_has '^FAULTS/s [0-9.]+k '

    # Sorting and filtering work here too, and sampling has gone on.
    keys R
    await screen_has '▲FAULTS/s'
    table | head -n 1 | grep -q -v ' guilty'
    keys / "pid:$(table | awk '/ calm/ {print $2}')" Enter
    await table_lacks guilty
    table_has calm
    await history_reaches $(($(history_seconds) + 1))
    keys L
    await screen_has ' live$'
    screen_has '^Started .* exited by '
}

shown_age() {
    screen | grep -o -E '◆-[0-9.ms]+$' | sed 's/.*-//'
}

age_is() {
    [[ $(shown_age) =~ ^$1$ ]]
}

@test "[ and ] step by an interval, { goes to the start, and the past outlasts --history" {
    prepare faults 20000 idle
    dashboard -p "$target" --history 2s --columns pid,page-faults,command
    await history_reaches 2
    keys Space
    await screen_has PAUSED
    keys d 1 h Enter L '[' '['
    await screen_has 'every 1h'
    await age_is '[0-9]+ms'
    first=$(shown_age)
    keys '[' ']' S
    await screen_has 'Totals over'
    age_is "$first"
    keys S ']' ']'
    await screen_has ' live$'
    keys '{' '['
    await screen_has 'The history begins here'
    keys d 0 . 2 Enter
    go
    await history_reaches 5
    table_has 'Nothing ran'
    keys '}'
    await screen_has ' live$'
    await screen_has ' -2(\.[0-9])?s '
}

# A victim and an antagonist share the first CPU. The others are busy on the rest.
# bats test_tags=quiet
@test "s names the process that takes its CPU, shows both curves, and calls it a correlation" {
    (($(nproc) >= 2)) || skip "it needs two CPUs"
    spawn load name victim cpu 0 forever [ spin 100 ]
    for name in one two three; do
        spawn load name $name cpu 1 forever [ spin 5 sleep 20 ]
    done
    prepare name antagonist cpu 0 spin 600 sleep 1500 spin 600 ready twice forever [ sleep 1500 spin 600 ]
    dashboard --name victim,one,two,three,subject,antagonist -F victim
    keys s
    await screen_has '^(No slowdown stands out|Cause: unknown)'
    go
    await screen_has "^ 1\. antagonist \($target\), correlation (0\.[7-9]|1\.0)"
    # A hypervisor's pause counts as CPU time for the task that was running. Within the first
    # intervals of a burst, one such pause is enough to make a bystander correlate.
    await test -e twice
    keys Space
    await screen_has PAUSED
    screen_has "^ 1\. antagonist \($target\), correlation (0\.[7-9]|1\.0)"
    screen_has '^(Slowed|IPC fell) at [0-9:]+, for '
    screen_has '^Cause: (neighbour|cache) \(correlated\)'
    screen_has 'a correlation, and no proof'
    screen_has '^(■ user .* wait|IPC) .* victim '
    screen_has '^(CPU%|MISSES/s) .* antagonist '
    screen_lacks '^ 2\.'
    keys s
    await screen_has "› antagonist \($target\) "
}

@test "a value that is usually bad has a mark, and not only a colour" {
    spawn load name rival cpu 0 forever [ spin 100 ]
    spawn load name victim cpu 0 forever [ spin 100 ]
    dashboard -p "$pid" --color never --columns wait,cpu,command
    await screen_has '^ +[0-9.]+\* +[0-9.]+ victim'
}

@test "each CPU has a meter, and 256 of them fit" {
    spawn load cpu 0 forever [ spin 100 ]
    for engine in auto proc; do
        dashboard --engine "$engine"
        await screen_has '^cpu0 +(■|[sigx]){8,}·* +(9[0-9]|100)%'
        close_terminal
    done
    needs_namespaces
    # These CPUs never tick, so their load is unknown.
    for cpu in '' {0..255}; do echo "cpu$cpu 1 0 0 1 0 0 0 0 0 0"; done >stat
    ENVIRONMENT="unshare -m sh -c 'mount --bind stat /proc/stat && exec \"\$@\"' -" dashboard --engine proc
    await screen_has '^192 (·){64}$'
    [[ $(screen | grep -c -E '^ *[0-9]+ (·){64}$') == 4 ]]
    await table_has load
    term resize-window -x 200 -y 50
    await screen_has '^224 (· - *){32}$'
}

# Goes to an item of the open menu, which must have room for all of them.
menu_to() {
    await screen_has "│ .{3} $1 "
    keys Home
    for _ in $(seq 2 "$(screen | grep '^ *.*│ .. *' | grep -n -E "│ .{3} $1 " | cut -d: -f1)"); do
        keys Down
    done
}

@test "the menus choose the sort column and the columns" {
    three_rates
    HEIGHT=50 dashboard -p "$all"
    keys F6
    await screen_has '\(•\) (CPU%|MISSES/s)'
    menu_to PID
    keys Enter
    await screen_has '▼PID'
    keys F2
    menu_to PPID
    keys Space Down Space
    await screen_has '\[ \] USER'
    screen_has '\[x\] PPID'
    menu_to SWAP
    keys Space Escape
    await screen_has '^ +▼PID +PPID +CPU%.* SWAP '
    await table_has '^ *[0-9]+ .* 0 +([▁▂▃▄▅▆]+ +)?heavy'
}

@test "an escape sequence that TERM does not describe is not taken for keys" {
    three_rates
    ENVIRONMENT=TERM=xterm-256color dashboard -p "$all" -s command --color never
    await history_reaches 1
    term send-keys -l $'\e[I\e[200~\e[1;9P\e[4~'
    await selected_is medium
    screen_has ' live$'
    screen_has 'COMMAND▲'
}

@test "an ancestor that is not counted has no zeros, and threads that were missed have a row" {
    spawn load name elder children 1 [ name young forever [ in-thread [ spin 10 ] sleep 15 ] ] \
        forever [ spin 10 sleep 10 ]
    HEIGHT=40 dashboard --name young --engine proc --columns cpu,command --color never
    keys t End Up
    await screen_has '^ *>[0-9.]+ .*elder'
    keys Enter Home Enter 2
    await screen_has '^task-clock +- +it had no counter'
    keys Escape End Enter 1
    await screen_has '^ *[1-9][0-9]\.[0-9] \[unattributed\]'
}

@test "the mouse selects, opens, sorts, scrolls, presses keys, and moves in time" {
    three_rates
    ENVIRONMENT=TERM=xterm-256color dashboard -p "$all" --color never -s page-faults
    click_on PROGRAM
    await screen_order_is "$RATES" "heavy light medium"
    click_on medium
    await selected_is medium
    press_button 64 5 12
    await selected_is heavy
    click_on heavy
    await screen_has "^All › heavy \($heavy\)"
    click_on Details
    await screen_has '^Counted in'
    click_on All
    await screen_has 'EVENTS'
    click_on 'o Sort'
    await screen_has 'Sort by'
    click_on '( ) RSS'
    await screen_has '▼RSS'
    await history_reaches 2
    press_button 0 66 22
    await screen_has REWOUND
    click_on 'L Live'
    await screen_has ' live$'
    keys q
    exits_with 0
    [[ $(term display-message -p '#{mouse_any_flag}') == 0 ]]
}

@test "a release of a button, and a button that does nothing, do not hold up the dashboard" {
    ENVIRONMENT=TERM=xterm-256color dashboard -p $$
    for event in '0;1;1m' '2;1;1M'; do
        term send-keys -l $'\e'"[<$event"
        shown=$(clock)
        await clock_has_left "$shown"
    done
}

@test "--no-mouse leaves the mouse to the terminal" {
    for option in -c:1 --no-mouse:0; do
        ENVIRONMENT=TERM=xterm-256color dashboard -p $$ "${option%:*}"
        [[ $(term display-message -p '#{mouse_any_flag}') == "${option#*:}" ]]
        close_terminal
    done
}

@test "a change repaints only what changed" {
    three_rates
    dashboard -p "$all" -d 1h -s command --color never
    term pipe-pane 'cat >sent'
    keys Down
    await selected_is light
    await grep -q light sent
    run ! grep -q -E 'pmctop|EVENTS|PROGRAM|medium|Help' sent
    keys C-l
    await grep -q Help sent
}
