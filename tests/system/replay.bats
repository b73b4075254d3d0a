#!/usr/bin/env bats
# The dashboard on recordings, and on another machine.
# shellcheck disable=SC2016,SC2034,SC2154

load helpers
# shellcheck source=tests/system/dashboard.bash
. "$TESTS/system/dashboard.bash"

export TZ=UTC

replay() {
    term_start 100 30 "${ENVIRONMENT:-} pmctop replay $*; echo \$? >status_file; cat"
    await screen_has ' ran'
}

go_to() {
    keys T
    keys -l -- "$1"
    keys Enter
}

title_has() {
    screen | head -n 1 | grep -q -E -e "$1"
}

# bats test_tags=quiet
@test "the sample with programs, the machine, interrupts, quotas and runners opens whole" {
    local sample=$TESTS/recordings/causes/causes.pmc
    pmctop report "$sample" -g program --format json >page
    holds page '.[0] | .lost.damaged_bytes == 0 and .machine.user_percent > 0 and .interrupts.counts.task_clock > 0
        and ([.falls[] | select(.who.name == "shop.py").cause | [.kind, .evidence, .who.name // .cgroup]]
            == [["neighbour", "measured", "sha256sum"], ["quota", "measured", "/shop"]])'
}

@test "w saves the history, and a spike in it is found and opened down to its thread" {
    prepare in-thread [ name sprinter spin 700 ] ready finished idle
    dashboard -p "$target"
    await screen_has '[-][2-9][.0-9]*s '
    go
    await test -e finished
    await table_has '^ +[0-9]+ +[^ ]+ +0\.0 '
    await screen_has '[-]([5-9]|[1-9][0-9])[.0-9]*s '
    keys w
    await screen_has 'Saved .*pmctop replay pmctop-.*\.pmc'
    close_terminal
    [[ $(stat -c %a pmctop-*.pmc) == 600 ]]
    replay pmctop-*.pmc
    keys '{' n Enter
    await title_has PAUSED
    await table_has sprinter
    keys q
    exits_with 0
}

@test "a day plays, pauses, speeds up, and jumps to any time" {
    pmctop record short -d 0.02 -n 5 -- load name steady forever [ faults 100 sleep 2 ] || (($? == 143))
    stretch short 86400 >day
    replay day
    await title_has 'PLAYING x1 .* 00:00:0[2-9]'
    keys . . . . . . . .
    await title_has 'PLAYING x256 .* 00:[1-9][0-9]:'
    keys Space
    await title_has PAUSED
    go_to 13:37:05
    await title_has 'PAUSED .* 13:37:05'
    table_has steady
    keys '[' '{'
    await title_has '13:36:04'
    go_to -2h
    await title_has '11:36:04'
    go_to 25:00
    await screen_has 'is not a time'
    keys d
    await screen_has "The interval is the recorder's"
    keys g g S
    await screen_has 'Totals over 10m0[01]s'
    keys L
    await title_has 'END .* 00:00:00'
    go_to '2001-01-01 00:00'
    await screen_has 'nothing from that time'
    title_has '00:00:01'
    keys '['
    await screen_has 'The recording begins here'
}

@test "the dashboard follows a file that grows, and steps from one run to the next" {
    pmctop record file -d 0.05 -- load name earlier spin 30
    spawn pmctop record file --if-exists append -d 0.1 --name first,second
    recorder=$pid
    spawn load name first forever [ spin 5 sleep 5 ]
    replay file
    await table_has first
    keys L
    await title_has FOLLOWING
    spawn load name second forever [ spin 5 sleep 5 ]
    await table_has second
    kill -TERM "$recorder"
    await title_has END
    keys '{' '{' '{'
    await table_has earlier
}

@test "replay - takes the recording from a pipe, and the keys from the terminal" {
    spawn load name steady forever [ spin 5 sleep 5 ]
    term_start 80 24 "pmctop record - -d 0.1 -p $pid 2>/dev/null | pmctop replay -; echo \$? >status_file; cat"
    await table_has steady
    keys g
    await screen_has TID
    keys q
    exits_with 0
}

@test "random keys and clicks do no harm to a replay" {
    for run in 1 2; do
        pmctop record short$run -d 0.02 -- load threads 2 [ spin 20 ] repeat 9 [ in-child [ spin 5 ] ]
        stretch short$run 300 >>long
    done
    python3 "$TESTS/system/monkey.py" "${SEED:-1}" 2500 pmctop replay long --history 20
}

listens() {
    grep -q 'Server listening' sshd.log || ! kill -0 "$server"
}

# A real OpenSSH server on loopback, which `ssh box` reaches. Sets `server`.
start_server() {
    needs_root
    [[ -d /run/sshd ]] || mkdir /run/sshd
    ssh-keygen -q -t ed25519 -N '' -f host_key
    ssh-keygen -q -t ed25519 -N '' -f key
    port=$(free_port)
    cat >sshd_config <<END
ListenAddress 127.0.0.1:$port
HostKey $PWD/host_key
AuthorizedKeysFile $PWD/key.pub
PidFile none
StrictModes no
UsePAM yes
PermitRootLogin prohibit-password
SetEnv PATH=$PWD/there:/usr/bin:/bin HOME=$PWD
END
    cat >ssh_config <<END
Host box
Port $port
Host *
HostName 127.0.0.1
IdentityFile $PWD/key
UserKnownHostsFile $PWD/known_hosts
StrictHostKeyChecking accept-new
BatchMode yes
END
    mkdir here there
    printf '#!/bin/sh\nexec %s -F %s/ssh_config "$@"\n' "$(command -v ssh)" "$PWD" >here/ssh
    printf '#!/bin/sh\necho $$ >%s/far\necho Welcome\nexec %s "$@"\n' "$PWD" "$(command -v pmctop)" >there/pmctop
    # A sanitizer's runtime may need what the test was started with.
    sed -i "s|^exec |exec setarch -R env ASAN_OPTIONS='${ASAN_OPTIONS:-}' |" there/pmctop
    chmod +x here/ssh there/pmctop
    PATH=$PWD/here:$PATH
    run_server
}

run_server() {
    : >sshd.log
    spawn /usr/sbin/sshd -D -f "$PWD/sshd_config" -E "$PWD/sshd.log"
    server=$pid
    await listens
}

# The server's process for the one connection.
connection() {
    awk '/^PPid/ {print $2}' "/proc/$(<far)/status"
}

@test "--host counts there and shows here, with this side's formulas, and quotes what it sends" {
    start_server
    spawn load name "a'b; \$(c) d" forever [ faults 100 sleep 5 ]
    printf '[formula double]\nvalue = 2 * minor_faults\n' >mine.ini
    pmctop --host box --name "a'b; \$(c) d,x;touch $PWD/injected" -d 0.1 -n 3 -e mine=major-faults \
        --config mine.ini --columns +double --format json >records 2>messages
    holds records "length == 3 and (.[2].rows[0] | .pid == $pid and .counts.mine == 0
        and .metrics.double == 2 * .counts.minor_faults and .metrics.double > 0)"
    run ! grep damaged messages
    [[ ! -e injected ]]
    await is_gone "$(<far)"
    pmctop record file --host root@box -p "$pid" -d 0.05 -n 2
    pmctop report file --full -c | grep 'command line .*record -'
}

@test "--host carries profiles, which an export asks for" {
    needs perf
    start_server
    printf '#!/bin/sh\nexec pmctop "$@" -- %s time 200\n' "$(command -v stacks)" >there/launch
    chmod +x there/launch
    pmctop record file --host box --remote-pmctop launch --format folded -o folded
    grep '^stacks;.*;main;major_caller;spin ' folded
    pmctop replay file --format folded | cmp - folded
}

@test "--host survives its server being stopped and killed, and says how old the screen is" {
    start_server
    spawn load name steady forever [ spin 5 sleep 5 ]
    term_start 80 24 "pmctop --host box -d 0.2 -p $pid; echo \$? >status_file; cat"
    await table_has steady
    link=$(connection)
    echo "$link" >>started
    stop "$link"
    await title_has 'SILENT, [0-9]+s old'
    table_has steady
    kill -CONT "$link"
    await screen_lacks SILENT
    kill -KILL "$server" "$link"
    await title_has 'LINK DOWN, [2-9]s old'
    screen_has '^Reconnecting: '
    await is_gone "$(<far)"
    keys '['
    table_has steady
    keys q
    exits_with 0
}

@test "--host as text: a long interval is no silence, and a dead link is an error after the summary" {
    start_server
    pmctop --host box -d 4 -n 1 -p $$ --format json >records 2>messages
    run ! grep silent messages
    spawn pmctop record file --host box -d 0.05 -p $$ --summary --format json -o records 2>messages
    await pmctop report file >/dev/null 2>&1
    kill -KILL "$(connection)"
    reap "$pid" || status=$?
    [[ $status == 1 ]]
    grep 'the link to box has died' messages
    run ! grep 'has died: pmctop' messages
    holds records '.[0].type == "summary"'
}

@test "--host: a missing, older or newer pmctop, a fault there, and no server each get a message" {
    start_server
    run -1 pmctop --host box -b -p 4000000
    [[ $output == *'on box: pmctop: no process has the PID 4000000'* ]]
    run -2 pmctop --host box -b --columns ipcc
    [[ $output == *'did you mean ipc?'* ]]
    run -1 pmctop --host box -b --remote-pmctop /no/such/pmctop
    [[ $output == *'pmctop cannot be run on box'*'Fix: install it there'* ]]
    printf '#!/bin/sh\necho "pmctop: unexpected %srecord%s" >&2; exit 2\n' "'" "'" >there/pmctop
    run -1 pmctop --host box -b
    [[ $output == *'the pmctop on box is too old'* ]]
    printf '#!/bin/sh\nprintf "\\211PMCTOP\\0\\2\\0\\375\\377"\n' >there/pmctop
    run -1 pmctop --host box -b
    [[ $output == *'box: it has format 2'*'format 1'* ]]
    kill "$server"
    reap "$server" || true
    run -1 pmctop --host box -b
    [[ $output == *'cannot reach box'*'Connection refused'* ]]
}

@test "a host name cannot bring options or commands to ssh" {
    printf '#!/bin/sh\ntouch called\n' >ssh
    chmod +x ssh
    for host in '-oProxyCommand=touch x' '-V' 'a@-b' 'a b' 'a;b' '$(a)' '`a`' $'a\nb' 'ssh://-a' '' 'a@'; do
        PATH=$PWD:$PATH run -2 pmctop -b --host "$host"
        [[ $output == *'is not [USER@]HOST'* && ! -e called ]]
    done
    run -1 env PATH=/nonexistent "$(command -v pmctop)" -b --host box
    [[ $output == *'cannot run ssh'* ]]
}

@test "the dashboard of --host survives a restart of sshd, keeps its history, and marks the gap" {
    start_server
    spawn load name steady forever [ spin 5 sleep 5 ]
    steady=$pid
    spawn load name earlier forever [ spin 5 sleep 5 ]
    earlier=$pid
    term_start 100 24 "pmctop --host box -d 0.2 --name steady,earlier -F 'pid:$steady|$earlier'; echo \$? >status_file; cat"
    await table_has earlier
    kill -KILL "$server" "$(connection)" "$earlier"
    await screen_has '^Reconnecting: cannot reach box: .*Connection refused'
    title_has 'LINK DOWN'
    run_server
    await screen_has '^Connected again\. The history has a gap of [0-9.]+m?s'
    screen_has '×.* live$'
    await table_lacks earlier
    keys S
    await table_has '>.* earlier'
    [[ $(table | grep -c steady) == 1 ]]
    keys S '{'
    await table_has earlier
    keys w
    await screen_has 'Saved '
    keys q
    exits_with 0
    await is_gone "$(<far)"
    pmctop replay pmctop-*.pmc --format json >records
    holds records 'map(select(.lost.samples > 0)) | length == 1'
}

@test "the timeline and its spikes cover the whole recording" {
    pmctop record short -d 0.2 -- load name steady repeat 60 [ sleep 9 ]
    pmctop record burst -d 5 -- load name sprinter faults 20000
    stretch short 7200 >long
    stretch burst 3 7200 >>long
    stretch short 7200 7203 >>long
    ENVIRONMENT=TERM=xterm-256color replay long -s page-faults
    await screen_has '^4h00m +00:00:00 ◆▁+█+▁+ 04:00:03$'
    keys n
    await title_has 'PAUSED .* 02:00:0[123]'
    table_has sprinter
    keys n
    await screen_has 'No later spike\.'
    keys L p
    await title_has 'PAUSED .* 02:00:0[123]'
    keys L
    await title_has END
    before=$(screen | sed -n 's/█.*04:00:03$//; 28p')
    press_button 0 $((${#before} + 1)) 28
    await table_has sprinter
}

@test "--host counts the columns of the saved view, and stops once the processes of -p are gone" {
    start_server
    spawn load name steady forever [ faults 10 sleep 5 ]
    steady=$pid
    dashboard -p "$steady" --columns +minor-faults
    keys W
    await screen_has 'Saved the view'
    close_terminal
    term_start 120 24 "pmctop --host box -p $steady"
    await screen_has ' MINOR/s '
    await table_has steady
    table_lacks ' - '
    link=$(connection)
    echo "$link" >>started
    stop "$link"
    kill -KILL "$steady"
    reap "$steady" || true
    kill -KILL "$link"
    await screen_has 'The recording has ended'
}
