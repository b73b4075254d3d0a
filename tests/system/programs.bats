#!/usr/bin/env bats
# The names of programs, with real interpreters.
# shellcheck disable=SC2016,SC2034,SC2154

load helpers

# Other tests may be running, so each script has a name of its own. It runs a little all the time.
python_script() {
    printf 'import time\nopen("%s.up", "w")\nwhile True: time.sleep(0.01)\n' "$1" >"$1"
}

# started FILE COMMAND...: spawns a service, waits for its FILE.up, and adds it to `pids`.
started() {
    rm -f "$1.up"
    spawn "${@:2}"
    pids+=$pid,
    await test -e "$1.up"
}

# Writes over its arguments when the file `retitle` appears, and keeps its command.
spawn_retitler() {
    started before perl -e 'open F, ">before.up"; select undef, undef, undef, 0.01 until -e "retitle";
        $0 = $ARGV[0]; open C, ">/proc/self/comm"; syswrite C, "perl"; open F, ">after.up";
        select undef, undef, undef, 0.01 while 1' "$1"
}

retitle() {
    touch retitle
    await test -e after.up
}

@test "services that share an interpreter are separate rows and series, and no argument shows" {
    command -v node >/dev/null || skip "node is not installed"
    command -v javac >/dev/null || skip "javac is not installed"
    mkdir shop
    for script in orders.py stock.py shop/mail.py; do python_script $script; done
    for script in api.js push.js; do
        echo "require('fs').writeFileSync('$script.up', ''); setInterval(() => {}, 10)" >$script
    done
    echo "process.title = 'order-service-europe'" | cat - api.js >titled.js
    echo 'public class Till { public static void main(String[] a) throws Exception {
        new java.io.File("Till.up").createNewFile(); for (;;) Thread.sleep(10); } }' >Till.java
    javac Till.java
    jar cfe shop.jar Till Till.class
    echo 'open F, ">job.pl.up"; select undef, undef, undef, 0.01 while 1' >job.pl
    printf '#!/usr/bin/env bash\n: >backup.up; while read -r -t 0.01 || :; do :; done <>fifo\n' >nightly-database-backup
    chmod +x nightly-database-backup
    mkfifo fifo

    started orders.py python3 -u -W ignore "$PWD/orders.py" --password SECRET
    started stock.py env KEY=SECRET nice python3 stock.py SECRET
    started shop/mail.py python3 -Bm shop.mail SECRET
    started stock.py python3 -c "$(<stock.py) # SECRET" SECRET
    started api.js node --max-old-space-size=99 api.js SECRET
    started push.js node -r fs push.js SECRET
    started api.js node titled.js SECRET SECRET SECRET
    started Till java -Xmx32m -Dkey=SECRET -jar shop.jar SECRET
    started Till java -Xmx32m -cp "$(printf 'SECRET%d.jar:' {1..600})." Till SECRET
    started job.pl perl -w -I SECRET job.pl SECRET
    started backup ./nightly-database-backup SECRET
    expected='["Till","api.js","job.pl","nightly-database-backup","order-service-europe","orders.py","push.js","python3","shop.jar","shop.mail","stock.py"]'

    for engine in $(usable_engines); do
        pmctop --engine "$engine" --format json -n 3 -d 0.1 -p "$pids" -g program >records
        holds records "[last.rows[].program] | sort == $expected"
    done
    pmctop record file -n 3 -d 0.1 -p "$pids"
    pmctop replay file --format json >records
    holds records "[last.rows[].program] | sort == $expected"
    holds records '[last.rows[] | select(.command == "java")] | length == 2'
    python3 "$TESTS/system/read_format.py" file names | grep -x "$pid nightly-database-backup "
    pmctop replay file -b -F shop.jar | grep -E ' PROGRAM$'
    pmctop replay file -b -F program:shop.jar | grep -E ' shop.jar$'
    pmctop report file | grep -E 'shop.jar \([0-9]+, '
    [[ $(pmctop replay file --format csv | head -n 1) != *program* ]]
    [[ $(pmctop replay file --format csv --columns +program | head -n 1) == *,command,program,* ]]

    spawn pmctop serve --listen 0 -d 0.1 -p "$pids" -g program 2>messages
    await_exporter
    for program in $(jq -r '.[]' <<<"$expected"); do
        await eval "scrape | grep -q -F 'program=\"$program\"'"
    done
    scrape >page
    run ! grep SECRET page
}

@test "--name matches a long name whole, and a script, on every engine" {
    cp "$(type -P load)" payment-service-web
    cp "$(type -P load)" payment-service-worker
    python_script wanted.py
    python_script unwanted.py
    started unwanted.py python3 unwanted.py wanted.py
    spawn ./payment-service-worker forever [ sleep 10 ]
    started wanted.py python3 wanted.py
    script=$pid
    for ENGINE in $(usable_engines); do
        watch -d 0.1 --name payment-service-web,wanted.py
        started web ./payment-service-web ready web.up await faults 3000 ready done.up forever [ sleep 10 ]
        await_intervals 2
        kill -USR1 "$pid"
        await test -e done.up
        await_intervals 2
        unwatch
        holds records "[rows.pid] | unique == ([$script, $pid] | sort)"
        holds records "sum(rows | select(.pid == $pid) | .counts.page_faults) >= 3000"
        kill "$pid"
        reap "$pid" || true
        rm done.up
    done
}

@test "a total is partial if a process that may have had the name was gone too soon" {
    needs bpf
    cp "$(type -P load)" settlement-service-a
    printf 'pass\n' >brief.py
    for name in settlement-service-a brief.py; do
        pmctop --engine bpf --format json -o records -d 1h --name $name -- sh -c './settlement-service-a faults 1; python3 brief.py'
        holds records '.[0] | .rows == [] and (.total | marked("task_clock"; "partial"))'
    done
    pmctop --engine bpf --format json -o records -d 1h --name other -- sh -c './settlement-service-a faults 1; python3 brief.py'
    holds records '.[0].total | exact("task_clock")'
}

@test "an old zombie leaves no doubt about the total" {
    spawn python3 -c 'import os, time
child = os.fork() or os._exit(0)
os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
print(child, file=open("zombie", "w"), flush=True)
time.sleep(999)'
    await test -s zombie
    for engine in $(usable_engines); do
        pmctop --engine "$engine" --format json -n 1 -d 0.1 -p "$pid,$(<zombie)" --name a.py >records
        holds records '.[0].total | exact("task_clock")'
    done
}

@test "the title of a process that was gone too soon has no arguments" {
    needs bpf
    pmctop --engine bpf --format json -o records -d 1h -g program -- \
        sh -c 'perl -e "\$0 = q(npm view secret-pkg)"; :'
    holds records '[rows.program] | index("npm") and all(contains(" ") | not)'
}

@test "a profile is partial while a program is awaited, and has its samples after that" {
    needs perf
    printf 'open("awaited.py.up", "w")\nwhile True: pass\n' >awaited.py
    started awaited.py python3 awaited.py
    stuck=$pid
    touch hang
    # shellcheck disable=SC2046
    spawn env $(stalling) pmctop --format json -o records --profile -d 0.2 --name awaited.py
    await grep -q '"flags":[^]]*"partial"' records
    run ! grep '"samples":[1-9]' records
    rm hang
    await grep -q '"samples":[1-9]' records
}

@test "an exec with the same command gives the new script's name" {
    python_script second.py
    printf 'import os, sys, time\nopen("first.py.up", "w")\nwhile not os.path.exists("go"): time.sleep(0.01)
os.execv(sys.executable, ["python3", "second.py"])\n' >first.py
    for ENGINE in $(usable_engines); do
        rm -f go second.py.up
        started first.py python3 first.py
        service=$pid
        watch -d 0.1 --name second.py
        await_intervals 1
        holds records '[rows] == []'
        touch go
        await test -e second.py.up
        await_intervals 2
        unwatch
        holds records "[rows | [.pid, .program]] | unique == [[$service, \"second.py\"]]"
        kill "$service"
    done
}

@test "a new title is followed at the next interval where it is shown or asked for" {
    spawn_retitler 'retitled: idle SECRET'
    service=$pid
    # A young process is always read again, so this one must be older.
    await eval '(($(ps -o etimes= -p $service) > 5))'
    for engine in $(usable_engines); do
        spawn pmctop --engine "$engine" --format json -o "$engine.shown" -d 0.2 -c -p "$service"
        spawn pmctop --engine "$engine" --format json -o "$engine.asked" -d 0.2 --name retitled
        await test -s "$engine.shown" -a -s "$engine.asked"
    done
    term_start 80 24 "pmctop -d 0.2 -p $service --columns program"
    await screen_has '^.? *perl -e'
    retitle
    now=$(date +%s.%N)
    later='[.[] | select(.timestamp - .interval > $now)]'
    for file in *.shown *.asked; do
        await eval "head -n -1 $file >records; holds records '$later | length > 2' --argjson now $now >/dev/null"
        holds records "$later | .[1:] | all(rows; .program == \"retitled\" and .command == \"perl\")" --argjson now "$now"
    done
    await screen_has '^.? *retitled'
}

@test "the dashboard shows the program at 80 columns, and its open view goes on through a restart" {
    python_script restarted.py
    started restarted.py python3 -u restarted.py --port 1
    term_start 80 24 "pmctop -d 0.2 --name restarted.py"
    await screen_has 'PID USER.*PROGRAM$'
    await screen_has "^.? *$pid .* restarted.py"
    term send-keys g g g
    await screen_has 'PROCS.*PROGRAM$'
    await screen_has ' restarted.py$'
    term send-keys Down Enter
    await screen_has 'program restarted.py'
    await screen_has "^.? *$pid "
    kill "$pid"
    started restarted.py python3 restarted.py --port 2
    await screen_has "^.? *$pid "
    screen_has 'program restarted.py'
}

@test "a long program is shown whole at 80 columns, and a longer one by its ends" {
    for script in payment-service-eu-1.py payment-service-for-all-of-europe-2.py; do
        python_script $script
        started $script python3 $script
    done
    term_start 80 24 "pmctop -d 0.2 -p $pids"
    await screen_has ' payment-service-eu-1.py$'
    await screen_has ' payment.*….*europe-2.py$'
}

@test "a profile of a script has its name, and no other script's samples" {
    needs perf
    for script in sampled.py unsampled.py; do
        printf 'open("%s.up", "w")\nwhile True: pass\n' $script >$script
        started $script python3 $script
    done
    pmctop --format folded --name sampled.py -n 2 -d 0.5 >stacks
    [[ $(cut -d ';' -f 1 stacks | sort -u) == sampled.py ]]
    term_start 100 30 "pmctop -d 0.2 -g program -F unsampled.py -p $pids"
    await screen_has ' unsampled.py$'
    term send-keys Down Enter 4
    await screen_has 'SELF%.*FUNCTION'
    await screen_has '[0-9] .*python'
}

@test "users add their own names and interpreters" {
    cat >rules.ini <<'END'
[program Billing.EU]
match = own[.]py .*--queue[ =]billing
[interpreter loader]
names = loader
flags = ready *.up
END
    python_script own.py
    cp "$(type -P load)" loader
    started own.py python3 own.py --queue billing
    started own.py python3 own.py --queue mail
    started loader ./loader ready loader.up forever [ sleep 10 ]
    pmctop --config rules.ini --format json -n 3 -d 0.1 -p "$pids" >records
    holds records '[last.rows[].program] | sort == ["Billing.EU", "forever", "own.py"]'
    pmctop --config rules.ini --format json -n 3 -d 0.1 --name Billing.EU >records
    holds records "[rows.pid] | unique == [${pids%%,*}]"
}

@test "a wrong rule or name is refused with its place and cause" {
    refused() {
        printf '%s\n' "${@:2}" >bad.ini
        run -2 pmctop --config bad.ini -n 1
        [[ $output == *"$1"* ]]
    }
    refused 'bad.ini:2: match of [program a] is no regular expression' '[program a]' 'match = (x'
    refused 'bad.ini:1: [program a] needs a line `match = ...`' '[program a]'
    refused 'needs a NAME without commas' '[program a,b]' 'match = x'
    refused 'needs a NAME without commas' '[program a:b]' 'match = x'
    refused 'may multiply to at most 1000' '[program a]' 'match = ((x{999}){999}){999}'
    refused 'may multiply to at most 1000' '[program a]' "match = x$(printf '+%.0s' {1..40})"
    refused 'needs a line `names = ...`' '[interpreter lua]' 'flags = -W'
    run -2 pmctop --name "$(printf 'x%.0s' {1..256})"
    [[ $output == *'the limit is 255 bytes'* ]]
}
