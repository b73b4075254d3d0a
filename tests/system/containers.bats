#!/usr/bin/env bats
# Containers' names. The cgroups are real, and pmctop finds the test's files in a mount namespace.
# shellcheck disable=SC2016,SC2034,SC2154

load helpers
# shellcheck source=tests/system/dashboard.bash
. "$TESTS/system/dashboard.bash"

PODMAN=containers/storage/overlay-containers
USERS=user.slice/user-54321.slice/user@54321.service/user.slice

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    group=pmctop-containers-$$
    needs_namespaces
    hierarchy=$(findmnt -n -t cgroup2 -o TARGET | head -n 1)
    [[ $hierarchy && -w $hierarchy ]] || skip "no cgroups of version 2 can be made here"
    mkdir -p "$hierarchy/$group" bin log/containers "lib/$PODMAN" "home/.local/share/$PODMAN"
    chown -R 54321 home
    chmod 700 home
    printf '%s\n' root:x:0:0::/root:/bin/sh "rootless:x:54321:54321::$PWD/home:/bin/sh" >passwd
    cat >bin/pmctop <<END
#!/bin/sh
exec unshare -m sh -c 'mount --bind $PWD/lib /var/lib && mount --bind $PWD/log /var/log &&
    mount --bind $PWD/passwd /etc/passwd && exec $BUILD/pmctop "\$@"' - "\$@"
END
    chmod +x bin/pmctop
    PATH=$PWD/bin:$PATH
}

remove_cgroups() {
    local mount
    for mount in $(findmnt -n -t cgroup,cgroup2 -o TARGET); do
        [[ ! -d $mount/$group ]] || find "$mount/$group" -depth -type d -delete || return
    done
}

teardown() {
    cd "$BATS_TEST_TMPDIR" || return
    [[ -z ${storage:-} ]] || podman rm --all --force --time 0 || true
    end_all
    await remove_cgroups
}

id_of() {
    sha256sum <<<"$1" | cut -c 1-64
}

short_id_of() {
    id_of "$1" | cut -c 1-12
}

# start NAME CGROUP [STEP...]: a process in that cgroup, where @ID stands for the id of NAME.
start() {
    local name=$1 folder
    folder=$hierarchy/$group/${2//@ID/$(id_of "$1")}
    shift 2
    (($# > 0)) || set -- forever [ faults 10 sleep 20 ]
    mkdir -p "$folder"
    spawn load join "$folder" name "$name" ready "$name.up" "$@"
    await test -e "$name.up"
}

link() {
    local name
    name=$2-$(id_of "$1")
    ln -s /var/log/pods/none/0.log "log/containers/${name:0:251}.log"
}

# docker_file NAME CONTAINER [FOLDER]: sets `file`.
docker_file() {
    file=${3:-lib}/docker/containers/$(id_of "$1")/config.v2.json
    mkdir -p "${file%/*}"
    jq -n -c --arg id "$(id_of "$1")" --arg name "/$2" '{State: {Running: true}, ID: $id,
        Config: {Env: ["PASSWORD=hunter2"], Labels: {Name: "label"}}, Name: $name}' >"$file"
}

# podman_list NAME CONTAINER...
podman_list() {
    while (($# > 0)); do
        jq -n --arg id "$(id_of "$1")" --arg name "$2" '{id: $id, names: [$name], flags: {}}'
        shift 2
    done | jq -s -c .
}

# has_named NAME CONTAINER...: each process's latest row has that container.
has_named() {
    while (($# > 0)); do
        holds records '[rows | select(.command == $name)] | length > 0 and (last.container // "null") == $container' \
            --arg name "$1" --arg container "$2" || return
        shift 2
    done
}

@test "each runtime's containers have their names, under either driver of cgroups, on every engine" {
    long=$(printf 'p%.0s' {1..200})
    start containerd kubepods.slice/kubepods-pod12_34.slice/cri-containerd-@ID.scope
    link containerd web-7d9f.x_shop_side-car
    start cut kubepods/burstable/pod12-34/@ID
    link cut "${long}_shop_app"
    start pause kubepods/burstable/pod12-34/@ID
    start docker system.slice/docker-@ID.scope/init.scope
    docker_file docker my_db.1
    start dockershim docker/@ID
    docker_file dockershim k8s_app_cart_shop_12-34_0
    start podman machine.slice/libpod-@ID.scope/container
    start crio kubepods.slice/crio-@ID.scope
    podman_list other other podman cache crio k8s_POD_pay_shop_12-34_0 >"lib/$PODMAN/containers.json"
    start removed libpod_parent/libpod-@ID
    podman_list removed once >"lib/$PODMAN/volatile-containers.json"
    start conmon "machine.slice/libpod-conmon-$(id_of podman).scope"
    start rootless "$USERS/libpod-@ID.scope/container"
    podman_list rootless toolbox >"home/.local/share/$PODMAN/containers.json"
    start userdocker "$USERS/docker-@ID.scope"
    docker_file userdocker mine home/.local/share
    chown -R 54321 home
    for ENGINE in $(usable_engines bpf perf); do
        watch -d 0.1 -G "/$group"
        await has_named containerd shop/web-7d9f.x/side-car cut "shop/$long/app" docker my_db.1 \
            dockershim shop/cart/app podman cache crio shop/pay/POD removed once rootless toolbox \
            userdocker mine pause "$(short_id_of pause)" conmon null >/dev/null
        unwatch
        run ! grep hunter2 records
    done
}

@test "a file that is missing, damaged, huge, deep, a FIFO or a link leaves the short id" {
    bad=(missing damaged huge deep fifo link escape number zero)
    for name in good "${bad[@]}"; do
        start "$name" docker/@ID
        docker_file "$name" named
        case $name in
        good) good=$file ;;
        missing) rm "$file" ;;
        damaged) truncate -s -2 "$file" ;;
        huge) printf '%2097152s' '' >>"$file" ;;
        deep) python3 -c 'print("{\"Name\": \"/named\", \"a\": " + "[" * 500000 + "]" * 500000 + "}")' >"$file" ;;
        fifo) rm "$file" && mkfifo "$file" ;;
        link) ln -s -f "$PWD/$good" "$file" ;;
        escape) docker_file "$name" $'\e[31m' ;;
        number) echo '{"Name": 1}' >"$file" ;;
        zero) printf '%s\n' '{"Name": "/named\u0000"}' >"$file" ;;
        esac
    done
    watch -d 0.1 -G "/$group"
    await has_named good named >/dev/null
    await_intervals 2
    for name in "${bad[@]}"; do
        await has_named "$name" "$(short_id_of "$name")"
    done
}

@test "a user's files name only that user's containers, and no other file names those" {
    start system machine.slice/libpod-@ID.scope
    start own "$USERS/libpod-@ID.scope"
    start neighbour "${USERS//54321/54322}/libpod-@ID.scope"
    start nested "machine.slice/libpod-$(id_of system).scope/$USERS"
    start copy "$USERS/docker-@ID.scope"
    podman_list system forged neighbour forged own own >"home/.local/share/$PODMAN/containers.json"
    chown -R 54321 home
    docker_file copy secret
    ln -s /var/lib/docker home/.local/share/docker
    watch -d 0.1 -G "/$group"
    await has_named own own >/dev/null
    await_intervals 2
    await has_named system "$(short_id_of system)" nested "$(short_id_of system)" \
        neighbour "$(short_id_of neighbour)" copy "$(short_id_of copy)"
}

@test "a search that hangs holds up neither the intervals, another owner's names nor the exit" {
    touch hang
    start stuck "${USERS//54321/60001}/libpod-@ID.scope"
    # LeakSanitizer says that it cannot stop the stuck worker, which has a capability of its own.
    # Anything that a sanitizer finds still fails this test, through the exit status.
    export {ASAN,UBSAN}_OPTIONS=log_path=stderr
    # shellcheck disable=SC2046
    spawn env $(stalling) pmctop -d 0.1 -G "/$group" --format json -o records
    watcher=$pid
    await has_named stuck "$(short_id_of stuck)" >/dev/null 2>&1
    docker_file docker billing
    start docker docker/@ID
    await has_named docker billing >/dev/null
    unwatch
}

@test "a late name is recorded, and the totals keep a container whole through that and a restart" {
    start early "kubepods/$(id_of first)" await faults 5000
    early=$pid
    start first kubepods/@ID
    spawn pmctop record file -d 0.1 -G "/$group" --batch --format json -o records
    watcher=$pid
    await test -s records
    kill -USR1 "$early"
    reap "$early"
    await_intervals 1
    link first web_shop_app
    await has_named first shop/web/app >/dev/null
    link second web_shop_app
    start second kubepods/@ID
    await has_named second shop/web/app >/dev/null
    unwatch
    rm log/containers/*
    pmctop replay file --format json >records
    has_named early "$(short_id_of first)" first shop/web/app
    pmctop replay file --format json --summary -g container >records
    holds records '[rows | select(.container) | [.container, .processes, .counts.page_faults > 4900]] == [["shop/web/app", 3, true]]'
}

@test "people see a cgroup under its container's name, and scripts get its unit as before" {
    start docker system.slice/docker-@ID.scope/worker
    docker_file docker billing
    watch -d 0.1 -G "/$group" -g cgroup
    await_intervals 1
    holds records '[rows.unit] | unique == [$unit]' --arg unit "$(short_id_of docker)/worker"
    pmctop -b -n 3 -d 0.1 -G "/$group" -g cgroup | grep ' billing/worker$'
    pmctop -b -n 3 -d 0.1 -G "/$group" --columns pid,cgroup | grep ' billing/worker'
    start pod kubepods/@ID
    link pod checkout-7d9f6c5b8-x2x4q_production_envoy
    dashboard -G "/$group" -g cgroup
    await screen_has ' billing/worker'
    await screen_has ' prod.*….*/envoy'
    close_terminal
    HEIGHT=40 dashboard -G "/$group/system.slice"
    await screen_has docker
    keys Down Enter
    await screen_has 'Details'
    keys 2
    await screen_has 'Cgroup +container billing '
}

@test "an exported series goes on when its container restarts under the same name" {
    spawn pmctop serve --listen 0 -d 0.1 -G "/$group" -g container 2>messages
    await_exporter
    for name in first second; do
        docker_file $name billing
        start $name docker/@ID await faults 5000 idle
        await page_has 'pmctop_groups 1'
        await_next_intervals
        kill -USR1 "$pid"
        await has_reached 'pmctop_events_total{event="page_faults",container="billing"}' $((total += 5000))
        kill "$pid"
    done
}

@test "no runtime's file is opened while no process is in a container" {
    start plain plain.service
    opens() {
        ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 strace -f -o calls -e trace=openat pmctop -b -n 2 -d 0.1 -p "$pid" >/dev/null
        grep -c -E '/containers|/docker"' calls
    }
    [[ $(opens) == 0 ]]
    start docker docker/@ID
    (($(opens) > 0))
}

# Runs in the namespaces that hold Podman's storage and mounts.
podman() {
    nsenter -t "$storage" -m -n "$(type -P podman)" --runtime runc --cgroup-manager cgroupfs --events-backend none "$@" 3>&-
}

@test "real Podman containers have their names, also with --rm" {
    type -P podman runc || skip "Podman and runc are not installed"
    spawn unshare -m -n sh -c 'for folder in /var/lib /run /dev/shm; do mount -t tmpfs none $folder || exit; done
        exec load ready storage.up idle'
    await test -e storage.up
    storage=$pid
    mkdir image
    cp "$(command -v load)" image
    ldd image/load | grep -o '/[^ ]*' | xargs cp --parents -L -t image
    tar -C image -c . | podman import --quiet - localhost/load
    options=(--pull never --network none --cgroup-parent "/$group" --ulimit nofile=1024 --ulimit nproc=1024)
    podman run "${options[@]}" --rm localhost/load /load sleep 1 2>refusal ||
        skip "Podman cannot start a container here: $(tail -n 1 refusal)"

    spawn nsenter -t "$storage" -m "$BUILD/pmctop" -d 0.1 --format json -G "/$group" >records
    podman run "${options[@]}" -d --name web localhost/load /load name kept forever [ sleep 20 ]
    podman run "${options[@]}" -d --name job --rm localhost/load /load name removed forever [ sleep 20 ]
    await has_named kept web removed job >/dev/null
}
